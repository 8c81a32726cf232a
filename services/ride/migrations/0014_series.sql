-- Rides that repeat. Erasing a rider deletes these rows.
CREATE TABLE series (
    series_id       uuid PRIMARY KEY,
    rider_id        text NOT NULL,
    booker_role     text NOT NULL,
    booker_id       text NOT NULL,
    idempotency_key text NOT NULL,
    request_digest  text NOT NULL,
    time_zone       text NOT NULL,
    create_time     timestamptz NOT NULL,

    content         bytea NOT NULL, -- A flagfall.v1.Series, with only its terms and skipped dates.
    version         bigint NOT NULL,
    editor_role     text NOT NULL,
    end_time        timestamptz NOT NULL, -- The end of its last date.

    -- Rises with each edit, and as each worker begins. Only the newest worker can book.
    turn            bigint NOT NULL DEFAULT 0,
    due_time        timestamptz,
    checked_date    date NOT NULL, -- Every date before this has had its ride, or has its problem.

    CONSTRAINT series_one_per_key UNIQUE (booker_role, booker_id, idempotency_key)
);
CREATE INDEX series_by_due_time ON series (due_time) WHERE due_time IS NOT NULL;
CREATE INDEX series_by_rider ON series (rider_id, series_id);

-- A worker names a date's ride here, and then books it. So the ride may not exist.
CREATE TABLE occurrences (
    series_id       uuid NOT NULL REFERENCES series ON DELETE CASCADE,
    date            date NOT NULL,
    pickup_time     timestamptz,
    ride_id         uuid,
    terms_digest    text NOT NULL,
    turn            bigint NOT NULL,
    problem_reason  text,
    problem_message text,
    PRIMARY KEY (series_id, date)
);
CREATE INDEX occurrences_with_problems ON occurrences (date, series_id) WHERE problem_reason IS NOT NULL;

ALTER TABLE rides ADD COLUMN series_id uuid;

-- This is what books a date only once. The lock makes an edit, or the next worker, wait for a booking that is under
-- way, so that they see it. One that comes after them is refused.
CREATE FUNCTION check_series_turn() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM series JOIN occurrences USING (series_id, turn)
    WHERE series_id = NEW.series_id AND ride_id = NEW.ride_id FOR SHARE OF series;
    IF NOT FOUND THEN
        PERFORM refuse('series_book_a_date_once');
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER rides_take_their_series_turn BEFORE INSERT ON rides FOR EACH ROW
    WHEN (NEW.series_id IS NOT NULL) EXECUTE FUNCTION check_series_turn();
