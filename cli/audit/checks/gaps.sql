-- A ride has one event for each of its versions, and nothing is left of a ride that is not there.
WITH history AS (
    SELECT ride_id, count(*) AS events, min(version) AS first, max(version) AS last FROM ride_events GROUP BY ride_id
)
SELECT 'event_gap', ride_id,
       format('it is at version %s, but has %s events', version, coalesce(events, 0))
           || coalesce(', numbered from ' || first || ' to ' || last, '')
FROM rides LEFT JOIN history USING (ride_id)
WHERE (events, first, last) IS DISTINCT FROM (version, 1::bigint, version)
UNION ALL
SELECT 'ride_lost', ride_id, 'it has events or offers, but the ride itself is gone'
FROM (SELECT ride_id FROM history UNION SELECT ride_id FROM offers) AS mentioned
WHERE NOT EXISTS (SELECT FROM rides WHERE rides.ride_id = mentioned.ride_id)
