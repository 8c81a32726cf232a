-- The rounds of searches that are over, for ExplainRide. They come from Redis, where a day's would not fit, and are worth
-- no more here than there: they cost no log, and a crash or a failover empties the table.
CREATE UNLOGGED TABLE dispatch_rounds (
    ride_id     uuid NOT NULL,
    round       bytea NOT NULL, -- A flagfall.v1.DispatchRound.
    expire_time timestamptz NOT NULL
);
CREATE INDEX dispatch_rounds_by_ride ON dispatch_rounds (ride_id);
CREATE INDEX dispatch_rounds_by_expiry ON dispatch_rounds (expire_time);
