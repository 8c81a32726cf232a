-- A ride has one driver, a rider has one ride for now that they booked, and a driver whose max_rides is 1 holds one
-- offer or ride at a time.
WITH offer_span AS (
    SELECT offers.ride_id, offers.driver_id, offers.create_time, offers.end_time, opening.max_rides,
           opening.number AS first_number, closing.number AS last_number
    FROM offers
    LEFT JOIN ride_events opening
        ON (opening.offer_id, opening.kind, opening.time) = (offers.offer_id, 'offered', offers.create_time)
    LEFT JOIN ride_events closing
        ON (closing.ride_id, closing.version, closing.time) = (offers.ride_id, offers.ride_version, offers.end_time)
), own_event AS (
    -- A change of time can make a ride one for now, or a booking ahead, more than once.
    SELECT ride_id, rider_id, event.version, time, number, is_for_now,
           lag(is_for_now, 1, false) OVER (PARTITION BY ride_id ORDER BY event.version) AS was_for_now
    FROM rides JOIN ride_events event USING (ride_id),
         LATERAL (SELECT event.pickup_time IS NULL AND event.state NOT IN ('COMPLETED', 'CANCELLED', 'UNMATCHED'))
             AS rule (is_for_now)
    WHERE booker_role = 'rider'
), ride_span AS (
    SELECT ride_id, rider_id, is_for_now, time AS create_time, lead(time) OVER history AS end_time,
           number AS first_number, lead(number) OVER history AS last_number
    FROM own_event WHERE is_for_now <> was_for_now WINDOW history AS (PARTITION BY ride_id ORDER BY version)
), span (kind, holder, held, ride_id, create_time, end_time, first_number, last_number, is_exclusive) AS (
    SELECT 'driver_double_booked', 'driver ' || to_json(driver_id), 'ride ' || ride_id,
           ride_id, create_time, end_time, first_number, last_number, coalesce(max_rides, 1) = 1 FROM offer_span
    UNION ALL
    SELECT 'two_drivers_on_a_ride', 'ride ' || ride_id, 'driver ' || to_json(driver_id),
           ride_id, create_time, end_time, first_number, last_number, true FROM offer_span
    UNION ALL
    SELECT 'rider_double_booked', 'rider ' || to_json(rider_id), 'ride ' || ride_id,
           ride_id, create_time, end_time, first_number, last_number, true FROM ride_span WHERE is_for_now
), hold AS (
    -- Events' numbers are exact. Times, which come from several clocks, decide only where numbers are lacking.
    SELECT kind, holder, held, ride_id, create_time, first_number, is_exclusive,
           tstzrange(create_time, CASE WHEN end_time < create_time THEN create_time ELSE end_time END) AS times,
           CASE WHEN first_number < last_number OR (first_number IS NOT NULL AND end_time IS NULL)
                THEN int8range(first_number, last_number) END AS numbers
    FROM span
), neighbours AS (
    -- If any two overlap, then so do two that began one after the other.
    SELECT *, lag(held) OVER by_time AS other, lag(times) OVER by_time AS other_times,
           lag(numbers) OVER by_time AS other_numbers
    FROM hold WINDOW by_time AS (PARTITION BY kind, holder ORDER BY create_time, first_number)
    UNION ALL
    SELECT *, lag(held) OVER by_number, lag(times) OVER by_number, lag(numbers) OVER by_number
    FROM hold WHERE numbers IS NOT NULL WINDOW by_number AS (PARTITION BY kind, holder ORDER BY first_number)
)
SELECT DISTINCT kind, ride_id, format('%s had %s and %s at once, at %s', holder, other, held, create_time)
FROM neighbours
WHERE is_exclusive AND coalesce(numbers && other_numbers, times && other_times)
