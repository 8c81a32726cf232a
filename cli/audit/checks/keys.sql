-- However often a booking is retried, it makes one ride. The key is the caller's text, so it is not shown.
SELECT 'key_with_two_rides', ride_id,
       format('%s %s booked ride %s with the same idempotency key', booker_role, to_json(booker_id), first_ride_id)
FROM (SELECT ride_id, booker_role, booker_id,
             first_value(ride_id) OVER (PARTITION BY booker_role, booker_id, idempotency_key
                                        ORDER BY create_time, ride_id) AS first_ride_id
      FROM rides) AS booking
WHERE ride_id <> first_ride_id
