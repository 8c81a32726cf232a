-- A database as a ride service with five migrations left it, from pg_dump. Never edit it.
SELECT pg_catalog.set_config('search_path', '', false);
CREATE FUNCTION public.check_postings() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF EXISTS (SELECT FROM added GROUP BY source_id, step, currency HAVING sum(amount) <> 0) THEN
        RAISE 'a posting must sum to 0';
    END IF;
    RETURN NULL;
END $$;
CREATE FUNCTION public.from_unix_ms(bigint) RETURNS timestamp with time zone
    LANGUAGE sql IMMUTABLE
    RETURN to_timestamp(((NULLIF($1, 0))::double precision / (1000)::double precision));
CREATE FUNCTION public.refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE 'the ledger is only ever added to';
END $$;
CREATE FUNCTION public.start_payment() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO payment_timers VALUES (NEW.ride_id, NEW.payment_method = 'CARD', NEW.end_time) ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
CREATE FUNCTION public.unix_ms(timestamp with time zone) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN COALESCE((round((date_part('epoch'::text, $1) * (1000)::double precision)))::bigint, (0)::bigint);
CREATE TABLE public.devices (
    device_id bigint NOT NULL,
    token text NOT NULL,
    role text NOT NULL,
    subject text NOT NULL,
    register_time timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT devices_role_check CHECK ((role = ANY (ARRAY['rider'::text, 'driver'::text])))
);
ALTER TABLE public.devices ALTER COLUMN device_id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.devices_device_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.drivers (
    driver_id text NOT NULL,
    vehicle_type text NOT NULL,
    seats integer NOT NULL,
    rating real NOT NULL,
    display_name text NOT NULL,
    plate text NOT NULL,
    suspended boolean NOT NULL,
    availability text NOT NULL,
    epoch bigint DEFAULT 0 NOT NULL,
    version bigint DEFAULT 1 NOT NULL,
    create_time timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT drivers_availability_check CHECK ((availability = ANY (ARRAY['AVAILABLE'::text, 'PAUSED'::text, 'OFF_DUTY'::text])))
)
WITH (fillfactor='80');
CREATE TABLE public.fares (
    fare_id uuid NOT NULL,
    owner_role text NOT NULL,
    owner_id text NOT NULL,
    pickup_latitude double precision NOT NULL,
    pickup_longitude double precision NOT NULL,
    pickup_address text NOT NULL,
    pickup_note text NOT NULL,
    destination_latitude double precision NOT NULL,
    destination_longitude double precision NOT NULL,
    destination_address text NOT NULL,
    destination_note text NOT NULL,
    vehicle_type text NOT NULL,
    passengers integer NOT NULL,
    currency text NOT NULL,
    price bigint NOT NULL,
    distance_m double precision NOT NULL,
    duration_ms bigint NOT NULL,
    estimated boolean NOT NULL,
    fare_expire_time timestamp with time zone NOT NULL,
    cancellation_fee bigint,
    free_cancellation_ms bigint,
    no_show_fee bigint,
    commission_bp integer
);
CREATE TABLE public.ledger (
    number bigint NOT NULL,
    "time" timestamp with time zone NOT NULL,
    source_id uuid NOT NULL,
    step integer NOT NULL,
    kind text NOT NULL,
    account text NOT NULL,
    holder_id text NOT NULL,
    currency text NOT NULL,
    amount bigint NOT NULL,
    CONSTRAINT ledger_amount_check CHECK ((amount <> 0))
);
ALTER TABLE public.ledger ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.ledger_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.migrations (
    number integer NOT NULL,
    "time" timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.offers (
    offer_id uuid NOT NULL,
    number bigint NOT NULL,
    ride_id uuid NOT NULL,
    driver_id text NOT NULL,
    pickup_eta_ms bigint NOT NULL,
    state text NOT NULL,
    ride_version bigint NOT NULL,
    create_time timestamp with time zone NOT NULL,
    accept_time timestamp with time zone,
    end_time timestamp with time zone
);
ALTER TABLE public.offers ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.offers_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.outbox (
    number bigint NOT NULL,
    topic text NOT NULL,
    key text NOT NULL,
    value bytea NOT NULL,
    create_time timestamp with time zone DEFAULT now() NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000');
ALTER TABLE public.outbox ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.outbox_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.payment_outbox (
    number bigint CONSTRAINT outbox_number_not_null NOT NULL,
    topic text CONSTRAINT outbox_topic_not_null NOT NULL,
    key text CONSTRAINT outbox_key_not_null NOT NULL,
    value bytea CONSTRAINT outbox_value_not_null NOT NULL,
    create_time timestamp with time zone DEFAULT now() CONSTRAINT outbox_create_time_not_null NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000');
ALTER TABLE public.payment_outbox ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.payment_outbox_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.payment_steps (
    ride_id uuid NOT NULL,
    number integer NOT NULL,
    kind text NOT NULL,
    state text NOT NULL,
    method text NOT NULL,
    amount bigint NOT NULL,
    create_time timestamp with time zone NOT NULL,
    end_time timestamp with time zone,
    tries integer NOT NULL,
    first_try_time timestamp with time zone,
    request text NOT NULL,
    problem text NOT NULL,
    stripe_id text NOT NULL,
    operator_id text NOT NULL,
    key text NOT NULL,
    note text NOT NULL
);
CREATE TABLE public.payment_timers (
    ride_id uuid NOT NULL,
    by_card boolean NOT NULL,
    due_time timestamp with time zone NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000');
CREATE TABLE public.payments (
    ride_id uuid NOT NULL,
    version bigint NOT NULL,
    state text NOT NULL,
    needs_attention boolean NOT NULL,
    event_count bigint NOT NULL,
    receipt_number bigint
);
CREATE TABLE public.payout_accounts (
    driver_id text NOT NULL,
    stripe_account_id text NOT NULL
);
CREATE TABLE public.pushes (
    number bigint NOT NULL,
    device_id bigint NOT NULL,
    role text NOT NULL,
    subject text NOT NULL,
    type text NOT NULL,
    ride_id uuid NOT NULL,
    ride_version bigint NOT NULL,
    event_time timestamp with time zone NOT NULL,
    due_time timestamp with time zone NOT NULL,
    attempts integer DEFAULT 0 NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='5000');
ALTER TABLE public.pushes ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.pushes_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.ratings (
    role text NOT NULL,
    subject text NOT NULL,
    number bigint NOT NULL,
    ride_id uuid NOT NULL,
    stars integer NOT NULL,
    rating real NOT NULL,
    weight integer NOT NULL,
    "time" timestamp with time zone DEFAULT now() NOT NULL
);
CREATE SEQUENCE public.receipt_numbers
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.ride_details (
    ride_id uuid NOT NULL,
    pickup_address text NOT NULL,
    pickup_note text NOT NULL,
    destination_address text NOT NULL,
    destination_note text NOT NULL,
    passenger_name text NOT NULL,
    passenger_phone text NOT NULL
);
CREATE SEQUENCE public.ride_events_number
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.ride_events (
    ride_id uuid NOT NULL,
    version bigint NOT NULL,
    "time" timestamp with time zone NOT NULL,
    kind text NOT NULL,
    previous_state text,
    state text NOT NULL,
    driver_id text,
    offer_id uuid,
    actor_role text,
    actor_id text,
    number bigint DEFAULT nextval('public.ride_events_number'::regclass)
);
CREATE TABLE public.ride_notes (
    ride_id uuid NOT NULL,
    version bigint NOT NULL,
    note text NOT NULL
);
CREATE TABLE public.riders (
    rider_id text NOT NULL,
    display_name text DEFAULT ''::text NOT NULL,
    phone text DEFAULT ''::text NOT NULL,
    stripe_customer_id text DEFAULT ''::text NOT NULL,
    stripe_payment_method_id text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.rides (
    ride_id uuid NOT NULL,
    rider_id text NOT NULL,
    booker_role text NOT NULL,
    booker_id text NOT NULL,
    idempotency_key text NOT NULL,
    payment_method text NOT NULL,
    create_time timestamp with time zone NOT NULL,
    fare_id uuid NOT NULL,
    pickup_latitude double precision NOT NULL,
    pickup_longitude double precision NOT NULL,
    destination_latitude double precision NOT NULL,
    destination_longitude double precision NOT NULL,
    vehicle_type text NOT NULL,
    passengers integer NOT NULL,
    currency text NOT NULL,
    price bigint NOT NULL,
    distance_m double precision NOT NULL,
    duration_ms bigint NOT NULL,
    estimated boolean NOT NULL,
    fare_expire_time timestamp with time zone NOT NULL,
    state text NOT NULL,
    version bigint NOT NULL,
    update_time timestamp with time zone NOT NULL,
    due_time timestamp with time zone,
    deadline_time timestamp with time zone NOT NULL,
    was_offered boolean DEFAULT false NOT NULL,
    driver_id text,
    offer_id uuid,
    offer_expire_time timestamp with time zone,
    receipt_due_time timestamp with time zone,
    accept_time timestamp with time zone,
    arrive_time timestamp with time zone,
    start_time timestamp with time zone,
    end_time timestamp with time zone,
    attention text,
    end_reason text,
    final_price bigint,
    area text,
    cancellation_fee bigint,
    free_cancellation_ms bigint,
    no_show_fee bigint,
    commission_bp integer,
    CONSTRAINT rides_open_ones_have_a_timer CHECK (((end_time IS NULL) = (due_time IS NOT NULL))),
    CONSTRAINT rides_payment_method_check CHECK ((payment_method = ANY (ARRAY['CASH'::text, 'CARD'::text, 'ACCOUNT'::text])))
)
WITH (fillfactor='80');
CREATE TABLE public.settlements (
    settlement_id uuid NOT NULL,
    account text NOT NULL,
    holder_id text NOT NULL,
    idempotency_key text NOT NULL,
    currency text NOT NULL,
    amount bigint NOT NULL,
    operator_id text NOT NULL,
    note text NOT NULL
);
CREATE TABLE public.webhook_endpoints (
    endpoint text NOT NULL,
    create_time timestamp with time zone NOT NULL,
    resume_time timestamp with time zone,
    is_gone boolean DEFAULT false NOT NULL
);
CREATE TABLE public.webhooks (
    number bigint NOT NULL,
    endpoint text NOT NULL,
    webhook_id text NOT NULL,
    payload text NOT NULL,
    queue_time timestamp with time zone NOT NULL,
    due_time timestamp with time zone NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    error text,
    give_up_time timestamp with time zone
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_threshold='5000');
ALTER TABLE public.webhooks ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.webhooks_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO public.devices OVERRIDING SYSTEM VALUE VALUES
	(1, 'phone-1', 'rider', 'rider-1', '2026-12-29 03:44:29.956678+00');
INSERT INTO public.drivers VALUES
	('car-1', 'standard', 4, 4, 'Car one', 'T 1', false, 'AVAILABLE', 0, 14, '2026-12-29 03:44:29.921277+00');
INSERT INTO public.fares VALUES
	('01a2bfe6-490d-7c1d-ab19-ebb946eca658', 'rider', 'rider-1', 40.758, -73.985, '', '', 40.79397280777339, -73.985, '', '', 'standard', 1, 'USD', 1470, 5200.00000000044, 624000, true, '2026-12-29 03:49:29.965+00', 0, 0, 0, 2000),
	('01a2bfe6-4acc-7c46-9896-44f7042116a8', 'rider', 'rider-2', 40.758, -73.985, '', '', 40.79397280777339, -73.985, '', '', 'standard', 1, 'USD', 1470, 5200.00000000044, 624000, true, '2026-12-29 03:49:30.412+00', 0, 0, 0, 2000),
	('01a2bfe6-4cc2-737e-ad31-ffe0002f466a', 'rider', 'rider-1', 40.758, -73.985, '', '', 40.79397280777339, -73.985, '', '', 'standard', 1, 'USD', 1470, 5200.00000000044, 624000, true, '2026-12-29 03:49:30.914+00', 0, 0, 0, 2000);
INSERT INTO public.ledger OVERRIDING SYSTEM VALUE VALUES
	(1, '2026-12-29 03:44:30.34+00', '01a2bfe6-4917-7fbc-a932-b906e04b4544', 1, 'CHARGE', 'DRIVER', 'car-1', 'USD', -1470),
	(2, '2026-12-29 03:44:30.34+00', '01a2bfe6-4917-7fbc-a932-b906e04b4544', 1, 'CHARGE', 'FARES', '', 'USD', 1470),
	(3, '2026-12-29 03:44:30.34+00', '01a2bfe6-4917-7fbc-a932-b906e04b4544', 2, 'PAYOUT', 'FARES', '', 'USD', -1470),
	(4, '2026-12-29 03:44:30.34+00', '01a2bfe6-4917-7fbc-a932-b906e04b4544', 2, 'PAYOUT', 'COMMISSION', '', 'USD', 294),
	(5, '2026-12-29 03:44:30.34+00', '01a2bfe6-4917-7fbc-a932-b906e04b4544', 2, 'PAYOUT', 'DRIVER', 'car-1', 'USD', 1176),
	(6, '2026-12-29 03:44:30.857+00', '01a2bfe6-4b25-76c0-a158-d840636373e0', 1, 'CHARGE', 'RIDER', 'rider-2', 'USD', -1470),
	(7, '2026-12-29 03:44:30.857+00', '01a2bfe6-4b25-76c0-a158-d840636373e0', 1, 'CHARGE', 'FARES', '', 'USD', 1470),
	(8, '2026-12-29 03:44:30.857+00', '01a2bfe6-4b25-76c0-a158-d840636373e0', 2, 'PAYOUT', 'FARES', '', 'USD', -1470),
	(9, '2026-12-29 03:44:30.857+00', '01a2bfe6-4b25-76c0-a158-d840636373e0', 2, 'PAYOUT', 'COMMISSION', '', 'USD', 294),
	(10, '2026-12-29 03:44:30.857+00', '01a2bfe6-4b25-76c0-a158-d840636373e0', 2, 'PAYOUT', 'DRIVER', 'car-1', 'USD', 1176),
	(11, '2026-12-29 03:44:30.888+00', '01a2bfe6-4b25-76c0-a158-d840636373e0', 3, 'REFUND', 'REFUNDS', '', 'USD', -150),
	(12, '2026-12-29 03:44:30.888+00', '01a2bfe6-4b25-76c0-a158-d840636373e0', 3, 'REFUND', 'RIDER', 'rider-2', 'USD', 150),
	(13, '2026-12-29 03:44:30.898+00', '01a2bfe6-4cb0-7755-9119-0d3e7ceb9c51', 0, 'SETTLEMENT', 'RIDER', 'rider-2', 'USD', 500),
	(14, '2026-12-29 03:44:30.898+00', '01a2bfe6-4cb0-7755-9119-0d3e7ceb9c51', 0, 'SETTLEMENT', 'BANK', '', 'USD', -500);
INSERT INTO public.migrations VALUES
	(1, '2026-12-29 03:44:26.612669+00'),
	(2, '2026-12-29 03:44:26.612669+00'),
	(3, '2026-12-29 03:44:26.612669+00'),
	(4, '2026-12-29 03:44:26.612669+00'),
	(5, '2026-12-29 03:44:26.612669+00');
INSERT INTO public.offers OVERRIDING SYSTEM VALUE VALUES
	('b69ac42c-39fa-489b-888a-b63f51e17223', 1, '01a2bfe6-4917-7fbc-a932-b906e04b4544', 'car-1', 90000, 'FINISHED', 6, '2026-12-29 03:44:30.012+00', '2026-12-29 03:44:30.036+00', '2026-12-29 03:44:30.053+00'),
	('a58c80a0-d370-4680-83db-21f1b2768bb7', 2, '01a2bfe6-4b25-76c0-a158-d840636373e0', 'car-1', 90000, 'FINISHED', 6, '2026-12-29 03:44:30.508+00', '2026-12-29 03:44:30.518+00', '2026-12-29 03:44:30.548+00'),
	('253ff47b-2538-4545-ace9-02fab75e62b3', 3, '01a2bfe6-4cc9-7bdc-a3de-675c61ed33ed', 'car-1', 90000, 'ACCEPTED', 3, '2026-12-29 03:44:30.928+00', '2026-12-29 03:44:30.94+00', NULL);
INSERT INTO public.payment_steps VALUES
	('01a2bfe6-4917-7fbc-a932-b906e04b4544', 1, 'CHARGE', 'DONE', 'CASH', 1470, '2026-12-29 03:44:30.34+00', '2026-12-29 03:44:30.34+00', 0, NULL, '', '', '', '', '', ''),
	('01a2bfe6-4917-7fbc-a932-b906e04b4544', 2, 'PAYOUT', 'DONE', 'CASH', 1176, '2026-12-29 03:44:30.34+00', '2026-12-29 03:44:30.34+00', 0, NULL, '', '', '', '', '', ''),
	('01a2bfe6-4b25-76c0-a158-d840636373e0', 1, 'CHARGE', 'DONE', 'ACCOUNT', 1470, '2026-12-29 03:44:30.857+00', '2026-12-29 03:44:30.857+00', 0, NULL, '', '', '', '', '', ''),
	('01a2bfe6-4b25-76c0-a158-d840636373e0', 2, 'PAYOUT', 'DONE', 'ACCOUNT', 1176, '2026-12-29 03:44:30.857+00', '2026-12-29 03:44:30.857+00', 0, NULL, '', '', '', '', '', ''),
	('01a2bfe6-4b25-76c0-a158-d840636373e0', 3, 'REFUND', 'DONE', 'ACCOUNT', 150, '2026-12-29 03:44:30.888+00', '2026-12-29 03:44:30.888+00', 0, NULL, '', '', '', 'operator-1', 'refund', 'A detour');
INSERT INTO public.payments VALUES
	('01a2bfe6-4917-7fbc-a932-b906e04b4544', 1, 'PAID', false, 1, 1),
	('01a2bfe6-4b25-76c0-a158-d840636373e0', 2, 'PAID', false, 2, 2);
INSERT INTO public.payout_accounts VALUES
	('car-1', 'acct_1');
INSERT INTO public.ratings VALUES
	('driver', 'car-1', 1, '01a2bfe6-4917-7fbc-a932-b906e04b4544', 4, 4, 1, '2026-12-29 03:44:30.906876+00'),
	('rider', 'rider-1', 1, '01a2bfe6-4917-7fbc-a932-b906e04b4544', 5, 5, 1, '2026-12-29 03:44:30.912846+00');
INSERT INTO public.ride_details VALUES
	('01a2bfe6-4917-7fbc-a932-b906e04b4544', '', '', '', '', '', ''),
	('01a2bfe6-4b25-76c0-a158-d840636373e0', '', '', '', '', '', ''),
	('01a2bfe6-4cc9-7bdc-a3de-675c61ed33ed', '', '', '', '', '', '');
INSERT INTO public.ride_events VALUES
	('01a2bfe6-4917-7fbc-a932-b906e04b4544', 1, '2026-12-29 03:44:29.98+00', 'requested', NULL, 'REQUESTED', NULL, NULL, 'rider', 'rider-1', 1),
	('01a2bfe6-4917-7fbc-a932-b906e04b4544', 2, '2026-12-29 03:44:30.012+00', 'offered', 'REQUESTED', 'OFFERED', 'car-1', 'b69ac42c-39fa-489b-888a-b63f51e17223', 'matcher', 'matcher-7552aa0df455', 2),
	('01a2bfe6-4917-7fbc-a932-b906e04b4544', 3, '2026-12-29 03:44:30.036+00', 'accepted', 'OFFERED', 'ACCEPTED', 'car-1', 'b69ac42c-39fa-489b-888a-b63f51e17223', 'driver', 'car-1', 3),
	('01a2bfe6-4917-7fbc-a932-b906e04b4544', 4, '2026-12-29 03:44:30.041+00', 'arrived', 'ACCEPTED', 'ARRIVED', 'car-1', 'b69ac42c-39fa-489b-888a-b63f51e17223', 'driver', 'car-1', 4),
	('01a2bfe6-4917-7fbc-a932-b906e04b4544', 5, '2026-12-29 03:44:30.047+00', 'started', 'ARRIVED', 'IN_PROGRESS', 'car-1', 'b69ac42c-39fa-489b-888a-b63f51e17223', 'driver', 'car-1', 5),
	('01a2bfe6-4917-7fbc-a932-b906e04b4544', 6, '2026-12-29 03:44:30.053+00', 'completed', 'IN_PROGRESS', 'COMPLETED', 'car-1', 'b69ac42c-39fa-489b-888a-b63f51e17223', 'driver', 'car-1', 6),
	('01a2bfe6-4b25-76c0-a158-d840636373e0', 1, '2026-12-29 03:44:30.502+00', 'requested', NULL, 'REQUESTED', NULL, NULL, 'rider', 'rider-2', 7),
	('01a2bfe6-4b25-76c0-a158-d840636373e0', 2, '2026-12-29 03:44:30.508+00', 'offered', 'REQUESTED', 'OFFERED', 'car-1', 'a58c80a0-d370-4680-83db-21f1b2768bb7', 'matcher', 'matcher-eca16cf211f1', 8),
	('01a2bfe6-4b25-76c0-a158-d840636373e0', 3, '2026-12-29 03:44:30.518+00', 'accepted', 'OFFERED', 'ACCEPTED', 'car-1', 'a58c80a0-d370-4680-83db-21f1b2768bb7', 'driver', 'car-1', 9),
	('01a2bfe6-4b25-76c0-a158-d840636373e0', 4, '2026-12-29 03:44:30.522+00', 'arrived', 'ACCEPTED', 'ARRIVED', 'car-1', 'a58c80a0-d370-4680-83db-21f1b2768bb7', 'driver', 'car-1', 10),
	('01a2bfe6-4b25-76c0-a158-d840636373e0', 5, '2026-12-29 03:44:30.534+00', 'started', 'ARRIVED', 'IN_PROGRESS', 'car-1', 'a58c80a0-d370-4680-83db-21f1b2768bb7', 'driver', 'car-1', 11),
	('01a2bfe6-4b25-76c0-a158-d840636373e0', 6, '2026-12-29 03:44:30.548+00', 'completed', 'IN_PROGRESS', 'COMPLETED', 'car-1', 'a58c80a0-d370-4680-83db-21f1b2768bb7', 'driver', 'car-1', 12),
	('01a2bfe6-4cc9-7bdc-a3de-675c61ed33ed', 1, '2026-12-29 03:44:30.922+00', 'requested', NULL, 'REQUESTED', NULL, NULL, 'rider', 'rider-1', 13),
	('01a2bfe6-4cc9-7bdc-a3de-675c61ed33ed', 2, '2026-12-29 03:44:30.928+00', 'offered', 'REQUESTED', 'OFFERED', 'car-1', '253ff47b-2538-4545-ace9-02fab75e62b3', 'matcher', 'matcher-e9208fbd8adc', 14),
	('01a2bfe6-4cc9-7bdc-a3de-675c61ed33ed', 3, '2026-12-29 03:44:30.94+00', 'accepted', 'OFFERED', 'ACCEPTED', 'car-1', '253ff47b-2538-4545-ace9-02fab75e62b3', 'driver', 'car-1', 15);
INSERT INTO public.riders VALUES
	('rider-1', 'Rider é', '+1 555 0100', 'cus_1', 'pm_1');
INSERT INTO public.rides VALUES
	('01a2bfe6-4917-7fbc-a932-b906e04b4544', 'rider-1', 'rider', 'rider-1', 'cash', 'CASH', '2026-12-29 03:44:29.98+00', '01a2bfe6-490d-7c1d-ab19-ebb946eca658', 40.758, -73.985, 40.79397280777339, -73.985, 'standard', 1, 'USD', 1470, 5200.00000000044, 624000, true, '2026-12-29 03:49:29.965+00', 'COMPLETED', 6, '2026-12-29 03:44:30.053+00', NULL, '2026-12-29 03:54:29.98+00', true, 'car-1', 'b69ac42c-39fa-489b-888a-b63f51e17223', NULL, NULL, '2026-12-29 03:44:30.036+00', '2026-12-29 03:44:30.041+00', '2026-12-29 03:44:30.047+00', '2026-12-29 03:44:30.053+00', NULL, 'DROPPED_OFF', 1470, '89c25c', 0, 0, 0, 2000),
	('01a2bfe6-4b25-76c0-a158-d840636373e0', 'rider-2', 'rider', 'rider-2', 'account', 'ACCOUNT', '2026-12-29 03:44:30.502+00', '01a2bfe6-4acc-7c46-9896-44f7042116a8', 40.758, -73.985, 40.79397280777339, -73.985, 'standard', 1, 'USD', 1470, 5200.00000000044, 624000, true, '2026-12-29 03:49:30.412+00', 'COMPLETED', 6, '2026-12-29 03:44:30.548+00', NULL, '2026-12-29 03:54:30.502+00', true, 'car-1', 'a58c80a0-d370-4680-83db-21f1b2768bb7', NULL, NULL, '2026-12-29 03:44:30.518+00', '2026-12-29 03:44:30.522+00', '2026-12-29 03:44:30.534+00', '2026-12-29 03:44:30.548+00', NULL, 'DROPPED_OFF', 1470, '89c25c', 0, 0, 0, 2000),
	('01a2bfe6-4cc9-7bdc-a3de-675c61ed33ed', 'rider-1', 'rider', 'rider-1', 'open', 'CASH', '2026-12-29 03:44:30.922+00', '01a2bfe6-4cc2-737e-ad31-ffe0002f466a', 40.758, -73.985, 40.79397280777339, -73.985, 'standard', 1, 'USD', 1470, 5200.00000000044, 624000, true, '2026-12-29 03:49:30.914+00', 'ACCEPTED', 3, '2026-12-29 03:44:30.94+00', '2026-12-29 03:54:30.94+00', '2026-12-29 03:54:30.922+00', true, 'car-1', '253ff47b-2538-4545-ace9-02fab75e62b3', NULL, NULL, '2026-12-29 03:44:30.94+00', NULL, NULL, NULL, NULL, NULL, NULL, '89c25c', 0, 0, 0, 2000);
INSERT INTO public.settlements VALUES
	('01a2bfe6-4cb0-7755-9119-0d3e7ceb9c51', 'RIDER', 'rider-2', 'invoice', 'USD', 500, 'operator-1', 'March');
SELECT pg_catalog.setval('public.devices_device_id_seq', 1, true);
SELECT pg_catalog.setval('public.ledger_number_seq', 14, true);
SELECT pg_catalog.setval('public.offers_number_seq', 3, true);
SELECT pg_catalog.setval('public.outbox_number_seq', 18, true);
SELECT pg_catalog.setval('public.payment_outbox_number_seq', 3, true);
SELECT pg_catalog.setval('public.pushes_number_seq', 1, false);
SELECT pg_catalog.setval('public.receipt_numbers', 2, true);
SELECT pg_catalog.setval('public.ride_events_number', 15, true);
SELECT pg_catalog.setval('public.webhooks_number_seq', 1, false);
ALTER TABLE ONLY public.devices
    ADD CONSTRAINT devices_pkey PRIMARY KEY (device_id);
ALTER TABLE ONLY public.devices
    ADD CONSTRAINT devices_token_key UNIQUE (token);
ALTER TABLE ONLY public.drivers
    ADD CONSTRAINT drivers_pkey PRIMARY KEY (driver_id);
ALTER TABLE ONLY public.fares
    ADD CONSTRAINT fares_pkey PRIMARY KEY (fare_id);
ALTER TABLE ONLY public.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.offers
    ADD CONSTRAINT offers_pkey PRIMARY KEY (offer_id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.payment_outbox
    ADD CONSTRAINT payment_outbox_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.payment_steps
    ADD CONSTRAINT payment_steps_pkey PRIMARY KEY (ride_id, number);
ALTER TABLE ONLY public.payment_timers
    ADD CONSTRAINT payment_timers_pkey PRIMARY KEY (ride_id);
ALTER TABLE ONLY public.payments
    ADD CONSTRAINT payments_pkey PRIMARY KEY (ride_id);
ALTER TABLE ONLY public.payout_accounts
    ADD CONSTRAINT payout_accounts_pkey PRIMARY KEY (driver_id);
ALTER TABLE ONLY public.pushes
    ADD CONSTRAINT pushes_device_id_ride_id_ride_version_key UNIQUE (device_id, ride_id, ride_version);
ALTER TABLE ONLY public.pushes
    ADD CONSTRAINT pushes_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.ratings
    ADD CONSTRAINT ratings_pkey PRIMARY KEY (role, subject, number);
ALTER TABLE ONLY public.ratings
    ADD CONSTRAINT ratings_ride_id_role_key UNIQUE (ride_id, role);
ALTER TABLE ONLY public.ride_details
    ADD CONSTRAINT ride_details_pkey PRIMARY KEY (ride_id);
ALTER TABLE ONLY public.ride_events
    ADD CONSTRAINT ride_events_pkey PRIMARY KEY (ride_id, version);
ALTER TABLE ONLY public.ride_notes
    ADD CONSTRAINT ride_notes_pkey PRIMARY KEY (ride_id, version);
ALTER TABLE ONLY public.riders
    ADD CONSTRAINT riders_pkey PRIMARY KEY (rider_id);
ALTER TABLE ONLY public.rides
    ADD CONSTRAINT rides_one_per_key UNIQUE (booker_role, booker_id, idempotency_key);
ALTER TABLE ONLY public.rides
    ADD CONSTRAINT rides_pkey PRIMARY KEY (ride_id);
ALTER TABLE ONLY public.settlements
    ADD CONSTRAINT settlements_account_holder_id_idempotency_key_key UNIQUE (account, holder_id, idempotency_key);
ALTER TABLE ONLY public.settlements
    ADD CONSTRAINT settlements_pkey PRIMARY KEY (settlement_id);
ALTER TABLE ONLY public.webhook_endpoints
    ADD CONSTRAINT webhook_endpoints_pkey PRIMARY KEY (endpoint);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_webhook_id_endpoint_key UNIQUE (webhook_id, endpoint);
CREATE INDEX dead_letters_by_age ON public.webhooks USING btree (give_up_time) WHERE (give_up_time IS NOT NULL);
CREATE INDEX dead_letters_by_endpoint ON public.webhooks USING btree (endpoint, number) WHERE (give_up_time IS NOT NULL);
CREATE INDEX devices_by_person ON public.devices USING btree (role, subject);
CREATE INDEX fares_by_expiry ON public.fares USING btree (fare_expire_time);
CREATE INDEX fares_by_rider ON public.fares USING btree (owner_id) WHERE (owner_role = 'rider'::text);
CREATE INDEX ledger_by_account ON public.ledger USING btree (account, holder_id, "time", number);
CREATE INDEX ledger_by_time ON public.ledger USING btree ("time", number);
CREATE INDEX offers_by_ride ON public.offers USING btree (ride_id);
CREATE INDEX offers_held ON public.offers USING btree (driver_id, number) WHERE ((end_time IS NULL) OR (accept_time IS NOT NULL));
CREATE INDEX payment_timers_by_due_time ON public.payment_timers USING btree (by_card, due_time);
CREATE INDEX payments_needing_attention ON public.payments USING btree (ride_id) WHERE needs_attention;
CREATE INDEX pushes_by_due_time ON public.pushes USING btree (role, due_time);
CREATE INDEX rides_by_driver ON public.rides USING btree (driver_id, ride_id) WHERE (accept_time IS NOT NULL);
CREATE INDEX rides_by_due_time ON public.rides USING btree (due_time) WHERE (due_time IS NOT NULL);
CREATE INDEX rides_by_rider ON public.rides USING btree (rider_id, ride_id);
CREATE UNIQUE INDEX rides_one_per_driver ON public.rides USING btree (driver_id) WHERE ((end_time IS NULL) AND (driver_id IS NOT NULL));
CREATE UNIQUE INDEX rides_one_per_rider ON public.rides USING btree (rider_id) WHERE (end_time IS NULL);
CREATE INDEX rides_open ON public.rides USING btree (ride_id) WHERE (end_time IS NULL);
CREATE INDEX rides_waiting_by_area ON public.rides USING btree (area) WHERE ((accept_time IS NULL) AND (end_time IS NULL));
CREATE INDEX webhooks_by_age ON public.webhooks USING btree (queue_time) WHERE (give_up_time IS NULL);
CREATE INDEX webhooks_by_due_time ON public.webhooks USING btree (endpoint, due_time) WHERE (give_up_time IS NULL);
CREATE TRIGGER ledger_balances AFTER INSERT ON public.ledger REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION public.check_postings();
CREATE TRIGGER ledger_only_grows BEFORE DELETE OR UPDATE OR TRUNCATE ON public.ledger FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
CREATE TRIGGER rides_start_payment AFTER UPDATE ON public.rides FOR EACH ROW WHEN (((old.end_time IS NULL) AND (new.end_time IS NOT NULL) AND (new.final_price > 0))) EXECUTE FUNCTION public.start_payment();
ALTER TABLE ONLY public.pushes
    ADD CONSTRAINT pushes_device_id_fkey FOREIGN KEY (device_id) REFERENCES public.devices(device_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.rides
    ADD CONSTRAINT rides_driver_id_fkey FOREIGN KEY (driver_id) REFERENCES public.drivers(driver_id);
