-- What Stripe did after the moment that the database was restored to. Only `flagfall restore` writes here. A step
-- looks here before its first try, since Stripe forgets an idempotency key after a day.
CREATE TABLE lost_payments (
    ride_id   uuid NOT NULL,
    kind      text NOT NULL, -- CHARGE, PAYOUT or REFUND. Or UNKNOWN, if Stripe could not be asked.
    source    text NOT NULL, -- FARE or FURTHER for a charge, the bill's id for UNKNOWN, and otherwise the charge's.
    amount    bigint,        -- As Stripe counts it.
    stripe_id text,
    result_id text,          -- What a step that is done keeps. For a PaymentIntent, that is its charge.
    time      timestamptz NOT NULL
);
CREATE INDEX lost_payments_by_ride ON lost_payments (ride_id);
