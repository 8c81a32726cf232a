-- The key with which a driver's tracker reports the car's position.
CREATE TABLE tracker_keys (
    driver_id   text PRIMARY KEY REFERENCES drivers,
    key_hash    text NOT NULL UNIQUE, -- SHA-256, in hexadecimal.
    create_time timestamptz NOT NULL DEFAULT now(),
    use_time    timestamptz
);
