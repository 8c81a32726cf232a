-- By its deadline a ride has been accepted, or has ended.
SELECT 'past_deadline', ride_id, format('it is still %s, and its deadline was %s', state, deadline_time)
FROM rides
WHERE state IN ('REQUESTED', 'OFFERED') AND deadline_time < now() - current_setting('audit.grace')::interval
UNION ALL
SELECT 'past_deadline', ride_id, format('it was accepted at %s, and its deadline was %s', accept_time, deadline_time)
FROM rides
WHERE accept_time > deadline_time
