-- The pickup's area, as in the key of ride.requests, so that each area's waiting rides can be counted and limited.
-- Older rides have none.
ALTER TABLE rides ADD COLUMN area text;
CREATE INDEX rides_waiting_by_area ON rides (area) WHERE accept_time IS NULL AND end_time IS NULL;
