-- Older replicas are still writing, and they lock rides before ride_events. The other order would deadlock.
LOCK TABLE rides;

-- An event takes its number while its driver's row is locked. So the numbers say whether one offer ended before
-- the next began, which the replicas' clocks cannot. Older events have none.
CREATE SEQUENCE ride_events_number;
ALTER TABLE ride_events ADD COLUMN number bigint;
ALTER TABLE ride_events ALTER COLUMN number SET DEFAULT nextval('ride_events_number');
