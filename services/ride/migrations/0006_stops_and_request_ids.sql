-- With no default and no index, these rewrite nothing and lock the table only for a moment. Older replicas leave
-- them alone.
ALTER TABLE rides
    -- Where the car was when the timer last saw that it had moved, and when that was.
    ADD COLUMN stop_latitude  float8,
    ADD COLUMN stop_longitude float8,
    ADD COLUMN stop_time      timestamptz,
    -- Of the call that booked the ride, for the logs. Older rides have none.
    ADD COLUMN request_id     text;
