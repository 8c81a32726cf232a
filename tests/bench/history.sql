-- Stores past rides :first to :last, of :total that span a day, for scale.py. Each was completed by one of the
-- drivers city-0 to city-N, where N is :drivers - 1. One psql runs this with rides=true, and another with false.
SET synchronous_commit = off;
SET enable_seqscan = off; -- Or the check of each ride's driver could read them all.
CREATE TEMPORARY VIEW past AS
SELECT (stamp || '7' || substr(noise, 1, 3) || '8' || substr(noise, 4, 15))::uuid AS ride_id,
       (stamp || '7' || substr(noise, 4, 3) || '9' || substr(noise, 7, 15))::uuid AS fare_id,
       (stamp || '7' || substr(noise, 7, 3) || 'a' || substr(noise, 10, 15))::uuid AS offer_id,
       md5((n % (:total / 4 + 1))::text)::uuid::text AS rider_id, 'city-' || n % :drivers AS driver_id,
       from_unix_ms(ms) AS t, 44 + n % 2700 / 1e5::float8 AS lat, -30 + n % 5003 / 1e5::float8 AS lng
FROM (SELECT n, ms, lpad(to_hex(ms), 12, '0') AS stamp, md5(n::text) AS noise
      FROM generate_series(:first::bigint, :last) AS n,
           LATERAL (SELECT :now_ms - 84000000 + n * 82000000 / :total AS ms) AS _ OFFSET 0) AS _;

\if :rides
INSERT INTO rides (ride_id, rider_id, booker_role, booker_id, idempotency_key, payment_method, create_time, fare_id,
    pickup_latitude, pickup_longitude, destination_latitude, destination_longitude, vehicle_type, passengers, currency,
    price, distance_m, duration_ms, estimated, fare_expire_time, state, version, update_time, deadline_time, was_offered,
    driver_id, offer_id, accept_time, arrive_time, start_time, end_time, end_reason, final_price, area)
SELECT ride_id, rider_id, 'rider', rider_id, fare_id, 'CASH', t, fare_id,
    lat, lng, lat + 0.01, lng + 0.02, 'standard', 1, 'USD',
    900, 2400, 420000, false, t + '5 min', 'COMPLETED', 6, t + '10 min', t + '1 min', true,
    driver_id, offer_id, t + '5 s', t + '2 min', t + '3 min', t + '10 min', 'DROPPED_OFF', 900, '0b5f4'
FROM past;

INSERT INTO ride_details
SELECT ride_id, '12 West Bank Avenue', '', '345 East Bridge Street', '', 'A. Passenger', '+1 555 0100' FROM past;

INSERT INTO fares
SELECT fare_id, 'rider', rider_id, lat, lng, '12 West Bank Avenue', '', lat + 0.01, lng + 0.02,
    '345 East Bridge Street', '', 'standard', 1, 'USD', 900, 2400, 420000, false, t + '5 min'
FROM past;

VACUUM (ANALYZE) rides, ride_details, fares;
\else
INSERT INTO offers (offer_id, ride_id, driver_id, pickup_eta_ms, state, ride_version, create_time, accept_time, end_time)
SELECT offer_id, ride_id, driver_id, 115000, 'FINISHED', 6, t + '1 s', t + '5 s', t + '10 min' FROM past;

INSERT INTO ride_events (ride_id, version, time, kind, previous_state, state, driver_id, offer_id, actor_role, actor_id)
SELECT ride_id, event.* FROM (SELECT * FROM past OFFSET 0) AS _, LATERAL (VALUES
    (1, t, 'requested', NULL, 'REQUESTED', NULL, NULL, 'rider', rider_id),
    (2, t + '1 s', 'offered', 'REQUESTED', 'OFFERED', driver_id, offer_id, 'matcher', 'matching'),
    (3, t + '5 s', 'accepted', 'OFFERED', 'ACCEPTED', driver_id, offer_id, 'driver', driver_id),
    (4, t + '2 min', 'arrived', 'ACCEPTED', 'ARRIVED', driver_id, offer_id, 'driver', driver_id),
    (5, t + '3 min', 'started', 'ARRIVED', 'IN_PROGRESS', driver_id, offer_id, 'driver', driver_id),
    (6, t + '10 min', 'completed', 'IN_PROGRESS', 'COMPLETED', driver_id, offer_id, 'driver', driver_id)) AS event;

VACUUM (ANALYZE) offers, ride_events;
\endif
