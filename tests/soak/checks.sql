-- What one part's users were told, on the standard input, against what is stored. Each row is a violation.
-- Ride ids begin with their time, so those from :first on are the part's, and no check reads an older one.
SET work_mem = '128MB';
SET temp_buffers = '256MB';
CREATE TEMPORARY TABLE told (
    unix_ms bigint, what text, who text, town integer, ride_id uuid, version bigint, state text, payment_state text,
    driver_id text, price bigint, bill bigint, detail text, number bigint GENERATED ALWAYS AS IDENTITY
);
\copy told (unix_ms, what, who, town, ride_id, version, state, payment_state, driver_id, price, bill, detail) FROM PSTDIN (NULL '')
CREATE TEMPORARY TABLE part_rides AS
    SELECT ride_id, rider_id, idempotency_key, state, version, final_price, end_time FROM rides
    WHERE ride_id >= :'first' AND rider_id LIKE :'riders';
CREATE TEMPORARY TABLE part_events AS
    SELECT ride_id, version, kind, state, driver_id, actor_id, price FROM ride_events WHERE ride_id >= :'first';
ANALYZE told, part_rides, part_events;

SELECT 'unexpected_answer', concat_ws(' ', who, ride_id, detail) FROM told WHERE what = 'surprise';

SELECT 'ride_lost', told FROM told WHERE what = 'requested' AND NOT EXISTS (
    SELECT FROM part_rides WHERE (ride_id, rider_id, idempotency_key) = (told.ride_id, who, detail));

-- Riders try until they are answered, so a ride that none was told of is a second one for some key.
SELECT 'ride_unasked', part_rides FROM part_rides WHERE NOT EXISTS (
    SELECT FROM told WHERE what = 'requested' AND ride_id = part_rides.ride_id);

SELECT 'ride_left_open', part_rides FROM part_rides WHERE end_time IS NULL;

SELECT 'step_lost', told FROM told WHERE what NOT IN ('seen', 'offer', 'published', 'surprise') AND NOT EXISTS (
    SELECT FROM part_events WHERE (ride_id, kind, actor_id) = (told.ride_id, what, who));

SELECT CASE what WHEN 'published' THEN 'untrue_event' ELSE 'untrue_view' END, concat(told, ' is stored as ', event)
FROM told LEFT JOIN part_events event USING (ride_id, version)
WHERE told.version > 0 AND ride_id >= :'first' AND (
    event.state IS DISTINCT FROM told.state OR told.price NOT IN (0, event.price)
    OR told.state IN ('ACCEPTED', 'ARRIVED', 'IN_PROGRESS', 'COMPLETED') AND told.driver_id IS DISTINCT FROM event.driver_id);

SELECT 'untrue_offer', told FROM told WHERE what = 'offer' AND NOT EXISTS (
    SELECT FROM offers WHERE offer_id = detail::uuid AND (ride_id, driver_id) = (told.ride_id, who) OFFSET 0);

SELECT 'wrong_bill', concat(told, ' is stored as ', ride) FROM told JOIN part_rides ride USING (ride_id)
WHERE bill > 0 AND bill IS DISTINCT FROM final_price;

SELECT 'payment_lost', told FROM told WHERE payment_state = 'PAID' AND NOT EXISTS (
    SELECT FROM payments WHERE ride_id = told.ride_id AND state = 'PAID' OFFSET 0);

SELECT 'bill_unpaid', part_rides FROM part_rides WHERE final_price > 0 AND NOT EXISTS (
    SELECT FROM payments WHERE ride_id = part_rides.ride_id AND state = 'PAID' OFFSET 0);

-- A record can come again, so only first deliveries count.
WITH firsts AS (SELECT ride_id, version, min(number) AS number FROM told WHERE what = 'published' GROUP BY 1, 2),
     lists AS (SELECT ride_id, array_agg(version ORDER BY number) AS versions FROM firsts GROUP BY 1)
SELECT CASE WHEN cardinality(versions) = version THEN 'events_out_of_order' ELSE 'event_lost' END,
       concat(ride, ' has the versions ', versions, ' in Kafka')
FROM part_rides ride LEFT JOIN lists USING (ride_id)
WHERE versions IS DISTINCT FROM ARRAY (SELECT generate_series(1, version));
