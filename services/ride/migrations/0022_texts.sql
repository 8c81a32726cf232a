-- One text message on its way to a passenger. It is deleted once it is sent, refused or stale.
CREATE TABLE texts (
    number       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    ride_id      uuid NOT NULL,
    ride_version bigint NOT NULL,
    type         text NOT NULL,
    event_time   timestamptz NOT NULL,
    due_time     timestamptz NOT NULL,
    attempts     integer NOT NULL DEFAULT 0,
    UNIQUE (ride_id, ride_version)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
CREATE INDEX texts_by_due_time ON texts (due_time);

-- An operator gave the number. A rider can give anyone's.
ALTER TABLE riders ADD COLUMN phone_is_vouched boolean NOT NULL DEFAULT false;
CREATE INDEX riders_by_phone ON riders (phone_key(phone));
