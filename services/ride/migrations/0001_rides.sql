-- Flagfall's code counts time in Unix milliseconds, with 0 for none.
CREATE FUNCTION unix_ms(timestamptz) RETURNS bigint LANGUAGE sql STABLE
    RETURN coalesce(round(date_part('epoch', $1) * 1000)::bigint, 0);
CREATE FUNCTION from_unix_ms(bigint) RETURNS timestamptz LANGUAGE sql IMMUTABLE
    RETURN to_timestamp(nullif($1, 0)::float8 / 1000);

CREATE TABLE drivers (
    driver_id    text PRIMARY KEY,
    vehicle_type text NOT NULL,
    seats        integer NOT NULL,
    rating       real NOT NULL,
    display_name text NOT NULL,
    plate        text NOT NULL,
    suspended    boolean NOT NULL,
    availability text NOT NULL CHECK (availability IN ('AVAILABLE', 'PAUSED', 'OFF_DUTY')),
    epoch        bigint NOT NULL DEFAULT 0, -- Of the newest stream.
    version      bigint NOT NULL DEFAULT 1, -- Rises with this row, and with the driver's offers and rides.
    create_time  timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 80);

-- Quotes. They are deleted a day after they expire: a ride keeps its own copy.
CREATE TABLE fares (
    fare_id               uuid PRIMARY KEY,
    owner_role            text NOT NULL,
    owner_id              text NOT NULL,
    pickup_latitude       float8 NOT NULL,
    pickup_longitude      float8 NOT NULL,
    pickup_address        text NOT NULL,
    pickup_note           text NOT NULL,
    destination_latitude  float8 NOT NULL,
    destination_longitude float8 NOT NULL,
    destination_address   text NOT NULL,
    destination_note      text NOT NULL,
    vehicle_type          text NOT NULL,
    passengers            integer NOT NULL,
    currency              text NOT NULL,
    price                 bigint NOT NULL, -- Money is always in minor units.
    distance_m            float8 NOT NULL,
    duration_ms           bigint NOT NULL,
    estimated             boolean NOT NULL,
    fare_expire_time      timestamptz NOT NULL
);
CREATE INDEX fares_by_expiry ON fares (fare_expire_time);

CREATE TABLE rides (
    ride_id               uuid PRIMARY KEY,
    rider_id              text NOT NULL,
    booker_role           text NOT NULL,
    booker_id             text NOT NULL,
    idempotency_key       text NOT NULL,
    payment_method        text NOT NULL CHECK (payment_method IN ('CASH', 'CARD', 'ACCOUNT')),
    create_time           timestamptz NOT NULL,

    fare_id               uuid NOT NULL,
    pickup_latitude       float8 NOT NULL,
    pickup_longitude      float8 NOT NULL,
    destination_latitude  float8 NOT NULL,
    destination_longitude float8 NOT NULL,
    vehicle_type          text NOT NULL,
    passengers            integer NOT NULL,
    currency              text NOT NULL,
    price                 bigint NOT NULL,
    distance_m            float8 NOT NULL,
    duration_ms           bigint NOT NULL,
    estimated             boolean NOT NULL,
    fare_expire_time      timestamptz NOT NULL,

    state                 text NOT NULL,
    version               bigint NOT NULL,
    update_time           timestamptz NOT NULL,
    due_time              timestamptz, -- The ride's timer.
    deadline_time         timestamptz NOT NULL,
    was_offered           boolean NOT NULL DEFAULT false,
    driver_id             text REFERENCES drivers,
    offer_id              uuid,
    offer_expire_time     timestamptz,
    receipt_due_time      timestamptz,
    accept_time           timestamptz,
    arrive_time           timestamptz,
    start_time            timestamptz,
    end_time              timestamptz,
    attention             text,
    end_reason            text,
    final_price           bigint,

    CONSTRAINT rides_one_per_key UNIQUE (booker_role, booker_id, idempotency_key),
    CONSTRAINT rides_open_ones_have_a_timer CHECK ((end_time IS NULL) = (due_time IS NOT NULL))
) WITH (fillfactor = 80);

-- These two are what prevents a double booking.
CREATE UNIQUE INDEX rides_one_per_driver ON rides (driver_id) WHERE end_time IS NULL AND driver_id IS NOT NULL;
CREATE UNIQUE INDEX rides_one_per_rider ON rides (rider_id) WHERE end_time IS NULL;

CREATE INDEX rides_by_due_time ON rides (due_time) WHERE due_time IS NOT NULL;
CREATE INDEX rides_by_rider ON rides (rider_id, ride_id);
CREATE INDEX rides_by_driver ON rides (driver_id, ride_id) WHERE accept_time IS NOT NULL;
CREATE INDEX rides_open ON rides (ride_id) WHERE end_time IS NULL;

-- What identifies a person. A ride reads the same without its row, but with empty text.
CREATE TABLE ride_details (
    ride_id             uuid PRIMARY KEY,
    pickup_address      text NOT NULL,
    pickup_note         text NOT NULL,
    destination_address text NOT NULL,
    destination_note    text NOT NULL,
    passenger_name      text NOT NULL,
    passenger_phone     text NOT NULL
);

-- One driver's part in one ride. The driver holds it from create_time to end_time.
CREATE TABLE offers (
    offer_id      uuid PRIMARY KEY,
    number        bigint GENERATED ALWAYS AS IDENTITY, -- Orders offers, whatever the replicas' clocks say.
    ride_id       uuid NOT NULL,
    driver_id     text NOT NULL,
    pickup_eta_ms bigint NOT NULL,
    state         text NOT NULL,
    ride_version  bigint NOT NULL, -- The ride's, when the offer came to that state.
    create_time   timestamptz NOT NULL,
    accept_time   timestamptz,
    end_time      timestamptz
);
CREATE INDEX offers_by_ride ON offers (ride_id);
CREATE INDEX offers_held ON offers (driver_id, number) WHERE end_time IS NULL OR accept_time IS NOT NULL;

-- One for each version of each ride.
CREATE TABLE ride_events (
    ride_id        uuid NOT NULL,
    version        bigint NOT NULL,
    time           timestamptz NOT NULL,
    kind           text NOT NULL,
    previous_state text,
    state          text NOT NULL,
    driver_id      text,
    offer_id       uuid,
    actor_role     text, -- NULL for a timer.
    actor_id       text,
    PRIMARY KEY (ride_id, version)
);

-- What someone wrote about an event. It can be erased too.
CREATE TABLE ride_notes (
    ride_id uuid NOT NULL,
    version bigint NOT NULL,
    note    text NOT NULL,
    PRIMARY KEY (ride_id, version)
);

-- Kafka records, written with the change that they tell of and deleted once Kafka has them.
CREATE TABLE outbox (
    number      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    topic       text NOT NULL,
    key         text NOT NULL,
    value       bytea NOT NULL,
    create_time timestamptz NOT NULL DEFAULT now()
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
