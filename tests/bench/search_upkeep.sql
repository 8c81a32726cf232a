-- Writes :count rides as they are written in their lives, four to a statement, and takes it all back. Unless :indexed,
-- the tables are as they were before rides could be searched. It prints this session's nanoseconds of CPU for that.
\set cpu_ns 'split_part(pg_read_file(''/proc/self/schedstat''), '' '', 1)::bigint'
SET plan_cache_mode = force_generic_plan;
SET enable_seqscan = off;
BEGIN;
\if :indexed
SELECT FROM gin_clean_pending_list('ride_details_by_trigram');
\else
CREATE INDEX rides_open ON rides (ride_id) WHERE end_time IS NULL;
DROP INDEX rides_for_now_by_state, rides_ahead_by_state, rides_ahead_by_time, ride_details_by_trigram;
DROP TRIGGER ride_details_are_searched ON ride_details;
\endif
CREATE TEMPORARY TABLE model ON COMMIT DROP AS
SELECT (row_number() OVER () - 1) / 4 AS batch, ride, details,
       (left(first_id_at(unix_ms(now()) + row_number() OVER ())::text, 14) || right(gen_random_uuid()::text, 22))::uuid AS id
FROM (SELECT ride_id, rides AS ride FROM rides WHERE pickup_time IS NULL ORDER BY ride_id LIMIT :count) AS _,
     LATERAL (SELECT ride_details AS details FROM ride_details WHERE ride_id = _.ride_id LIMIT 1) AS its;
CREATE INDEX ON model (batch);

SELECT :cpu_ns AS before_ns \gset
DO $$
DECLARE
    ids uuid[];
    next_state text;
BEGIN
    FOR number IN 0 .. (SELECT max(batch) FROM model) LOOP
        ids := ARRAY (SELECT id FROM model WHERE batch = number);
        INSERT INTO rides SELECT copy.* FROM model, jsonb_populate_record(ride, jsonb_build_object(
            'ride_id', id, 'rider_id', id, 'idempotency_key', id, 'state', 'REQUESTED', 'due_time', now(),
            'end_time', NULL, 'driver_id', NULL, 'accept_time', NULL)) AS copy WHERE batch = number;
        INSERT INTO ride_details SELECT id, (details).pickup_address, '', (details).destination_address, '',
            (details).passenger_name, (details).passenger_phone FROM model WHERE batch = number;
        FOREACH next_state IN ARRAY '{OFFERED, OFFERED, ACCEPTED, ARRIVED, IN_PROGRESS, COMPLETED}'::text[] LOOP
            UPDATE rides SET state = next_state, end_time = CASE next_state WHEN 'COMPLETED' THEN now() END,
                due_time = CASE WHEN next_state <> 'COMPLETED' THEN clock_timestamp() END
            WHERE ride_id = ANY (ids);
        END LOOP;
    END LOOP;
    PERFORM gin_clean_pending_list(to_regclass('ride_details_by_trigram'));
END $$;
SELECT :cpu_ns - :before_ns;
ROLLBACK;
