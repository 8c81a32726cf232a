-- By its deadline a ride has been accepted, or has ended. By its time, a booking ahead has gone out.
SELECT 'past_deadline', ride_id, format('it is still %s, and its deadline was %s', state, deadline_time)
FROM rides
WHERE state IN ('REQUESTED', 'OFFERED') AND deadline_time < now() - current_setting('audit.grace')::interval
UNION ALL
SELECT 'past_deadline', ride_id, format('it was accepted at %s, and its deadline was %s', accept_time, deadline_time)
FROM rides
WHERE accept_time > deadline_time
UNION ALL
SELECT 'booking_missed', ride_id,
       format('it is still SCHEDULED for %s, and its timer is set for %s', pickup_time, due_time)
FROM rides
WHERE state = 'SCHEDULED'
  AND greatest(pickup_time, update_time) + current_setting('audit.grace')::interval
      < CASE WHEN pickup_time > now() THEN due_time ELSE now() END
