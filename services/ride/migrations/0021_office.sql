-- Replicas that are still writing lock drivers, then rides, then offers. Another order would deadlock.
LOCK TABLE drivers, rides, offers;

ALTER TABLE drivers
    ADD COLUMN call_sign             text NOT NULL DEFAULT '',
    ADD COLUMN phone                 text NOT NULL DEFAULT '',
    ADD COLUMN vehicle_description   text NOT NULL DEFAULT '',
    ADD COLUMN licence_number        text NOT NULL DEFAULT '',
    ADD COLUMN licence_expiry_date   date, -- Its last good day.
    ADD COLUMN insurance_expiry_date date,
    ADD COLUMN lapse                 text, -- lapse_of those two, today. administering/papers.h keeps it so.
    ADD COLUMN revision              bigint NOT NULL DEFAULT 1; -- Unlike `version`, it rises only with an edit.

CREATE FUNCTION lapse_of(licence date, insurance date, today date) RETURNS text LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN licence < today THEN 'LICENCE_EXPIRED' WHEN insurance < today THEN 'INSURANCE_EXPIRED' END;
-- NULL for a driver who may start a ride.
CREATE FUNCTION hindrance_of(suspended boolean, lapse text) RETURNS text LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN suspended THEN 'SUSPENDED' ELSE lapse END;

-- As driver_name and driver_plate are: what held when the driver's part ended. They can be erased.
ALTER TABLE offers ADD COLUMN driver_call_sign text, ADD COLUMN driver_vehicle text, ADD COLUMN driver_licence text;

CREATE INDEX riders_by_name ON riders (lower(display_name), rider_id);

-- Notes on a ride as a whole. `ride_notes` has those on its events.
CREATE TABLE office_notes (
    note_id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    ride_id         uuid NOT NULL,
    idempotency_key text, -- NULL for a rating's comment.
    text            text NOT NULL,
    stars           integer,
    author_role     text NOT NULL,
    author_id       text NOT NULL,
    create_time     timestamptz NOT NULL DEFAULT now(),
    UNIQUE (ride_id, idempotency_key)
);

CREATE TABLE cases (
    case_id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    ride_id         uuid NOT NULL,
    idempotency_key text, -- NULL for a rating.
    kind            text NOT NULL CHECK (kind IN ('COMPLAINT', 'LOST_PROPERTY', 'LOW_RATING')),
    text            text NOT NULL,
    stars           integer,
    author_role     text NOT NULL,
    author_id       text NOT NULL,
    create_time     timestamptz NOT NULL DEFAULT now(),
    outcome         text,
    closer_id       text,
    close_time      timestamptz,
    UNIQUE (ride_id, idempotency_key)
);
CREATE INDEX cases_open ON cases (case_id) WHERE close_time IS NULL;

-- Two dispatchers can each find a driver free, and then both reserve them. A save holds the driver's row by now, so
-- this sees whichever came first.
CREATE FUNCTION check_reservation() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM refuse('reservations_keep_apart') FROM rides
    WHERE reserved_driver_id = NEW.reserved_driver_id AND state = 'SCHEDULED' AND ride_id <> NEW.ride_id
      AND pickup_time <= NEW.pickup_time + NEW.duration_ms * interval '1 ms'
      AND NEW.pickup_time <= pickup_time + duration_ms * interval '1 ms';
    RETURN NEW;
END $$;
CREATE TRIGGER rides_reserve_a_driver BEFORE UPDATE OF reserved_driver_id ON rides FOR EACH ROW
    WHEN (OLD.reserved_driver_id IS NULL AND NEW.reserved_driver_id IS NOT NULL) EXECUTE FUNCTION check_reservation();
