-- A database as a ride service with one migration left it, from pg_dump. Never edit it.
SELECT pg_catalog.set_config('search_path', '', false);
CREATE FUNCTION public.from_unix_ms(bigint) RETURNS timestamp with time zone
    LANGUAGE sql IMMUTABLE
    RETURN to_timestamp(((NULLIF($1, 0))::double precision / (1000)::double precision));
CREATE FUNCTION public.unix_ms(timestamp with time zone) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN COALESCE((round((date_part('epoch'::text, $1) * (1000)::double precision)))::bigint, (0)::bigint);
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
    fare_expire_time timestamp with time zone NOT NULL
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
CREATE TABLE public.ride_details (
    ride_id uuid NOT NULL,
    pickup_address text NOT NULL,
    pickup_note text NOT NULL,
    destination_address text NOT NULL,
    destination_note text NOT NULL,
    passenger_name text NOT NULL,
    passenger_phone text NOT NULL
);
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
    actor_id text
);
CREATE TABLE public.ride_notes (
    ride_id uuid NOT NULL,
    version bigint NOT NULL,
    note text NOT NULL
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
    CONSTRAINT rides_open_ones_have_a_timer CHECK (((end_time IS NULL) = (due_time IS NOT NULL))),
    CONSTRAINT rides_payment_method_check CHECK ((payment_method = ANY (ARRAY['CASH'::text, 'CARD'::text, 'ACCOUNT'::text])))
)
WITH (fillfactor='80');
INSERT INTO public.drivers VALUES
	('car-2', 'standard', 4, 0, '', '', false, 'AVAILABLE', 0, 3, '2026-12-26 08:25:34.019755+00'),
	('car-1', 'standard', 4, 0, 'Car one', 'T 1', false, 'AVAILABLE', 0, 10, '2026-12-26 08:25:34.014435+00');
INSERT INTO public.fares VALUES
	('01a2b174-8845-7481-98c6-afd1f7dfca72', 'rider', 'rider-1', 40.758, -73.985, '', '', 40.766093881749015, -73.985, '', '', 'standard', 1, 'USD', 700, 1169.9999999999966, 140400, true, '2026-12-26 08:30:34.021+00'),
	('01a2b174-885c-7cc7-a5d4-c9ba4f59cdca', 'rider', 'rider-1', 40.758, -73.985, '', '', 40.766093881749015, -73.985, '', '', 'standard', 1, 'USD', 700, 1169.9999999999966, 140400, true, '2026-12-26 08:30:34.044+00'),
	('01a2b174-886d-746e-8c5e-97c7a7c9b263', 'operator', 'operator-1', 40.758, -73.985, '', '', 40.766093881749015, -73.985, '', '', 'standard', 1, 'USD', 700, 1169.9999999999966, 140400, true, '2026-12-26 08:30:34.061+00');
INSERT INTO public.migrations VALUES
	(1, '2026-12-26 08:25:30.960592+00');
INSERT INTO public.offers OVERRIDING SYSTEM VALUE VALUES
	('980fa12d-8420-4720-9e0e-17da512d9a15', 1, '01a2b174-8847-70c9-85d8-c0d8101c99a5', 'car-2', 90000, 'DECLINED', 3, '2026-12-26 08:25:34.028+00', NULL, '2026-12-26 08:25:34.032+00'),
	('2962d2d6-76a4-4e88-b64b-562e35a3ef80', 2, '01a2b174-8847-70c9-85d8-c0d8101c99a5', 'car-1', 90000, 'FINISHED', 8, '2026-12-26 08:25:34.035+00', '2026-12-26 08:25:34.037+00', '2026-12-26 08:25:34.042+00'),
	('0e0eca22-d687-41d8-a436-ab90ce2c295e', 3, '01a2b174-885d-7c74-817d-f3dc21725d93', 'car-1', 90000, 'ACCEPTED', 3, '2026-12-26 08:25:34.047+00', '2026-12-26 08:25:34.048+00', NULL);
INSERT INTO public.ride_details VALUES
	('01a2b174-8847-70c9-85d8-c0d8101c99a5', '', '', '', '', '', ''),
	('01a2b174-885d-7c74-817d-f3dc21725d93', '', '', '', '', '', ''),
	('01a2b174-886e-795b-b85b-1ba05af39f63', '', '', '', '', 'Guest é', '+1 555 0100');
INSERT INTO public.ride_events VALUES
	('01a2b174-8847-70c9-85d8-c0d8101c99a5', 1, '2026-12-26 08:25:34.023+00', 'requested', NULL, 'REQUESTED', NULL, NULL, 'rider', 'rider-1'),
	('01a2b174-8847-70c9-85d8-c0d8101c99a5', 2, '2026-12-26 08:25:34.028+00', 'offered', 'REQUESTED', 'OFFERED', 'car-2', '980fa12d-8420-4720-9e0e-17da512d9a15', 'matcher', 'matcher-5dfb313dca88'),
	('01a2b174-8847-70c9-85d8-c0d8101c99a5', 3, '2026-12-26 08:25:34.032+00', 'declined', 'OFFERED', 'REQUESTED', 'car-2', '980fa12d-8420-4720-9e0e-17da512d9a15', 'driver', 'car-2'),
	('01a2b174-8847-70c9-85d8-c0d8101c99a5', 4, '2026-12-26 08:25:34.035+00', 'offered', 'REQUESTED', 'OFFERED', 'car-1', '2962d2d6-76a4-4e88-b64b-562e35a3ef80', 'matcher', 'matcher-c13eb206b08f'),
	('01a2b174-8847-70c9-85d8-c0d8101c99a5', 5, '2026-12-26 08:25:34.037+00', 'accepted', 'OFFERED', 'ACCEPTED', 'car-1', '2962d2d6-76a4-4e88-b64b-562e35a3ef80', 'driver', 'car-1'),
	('01a2b174-8847-70c9-85d8-c0d8101c99a5', 6, '2026-12-26 08:25:34.039+00', 'arrived', 'ACCEPTED', 'ARRIVED', 'car-1', '2962d2d6-76a4-4e88-b64b-562e35a3ef80', 'driver', 'car-1'),
	('01a2b174-8847-70c9-85d8-c0d8101c99a5', 7, '2026-12-26 08:25:34.041+00', 'started', 'ARRIVED', 'IN_PROGRESS', 'car-1', '2962d2d6-76a4-4e88-b64b-562e35a3ef80', 'driver', 'car-1'),
	('01a2b174-8847-70c9-85d8-c0d8101c99a5', 8, '2026-12-26 08:25:34.042+00', 'completed', 'IN_PROGRESS', 'COMPLETED', 'car-1', '2962d2d6-76a4-4e88-b64b-562e35a3ef80', 'driver', 'car-1'),
	('01a2b174-885d-7c74-817d-f3dc21725d93', 1, '2026-12-26 08:25:34.045+00', 'requested', NULL, 'REQUESTED', NULL, NULL, 'rider', 'rider-1'),
	('01a2b174-885d-7c74-817d-f3dc21725d93', 2, '2026-12-26 08:25:34.047+00', 'offered', 'REQUESTED', 'OFFERED', 'car-1', '0e0eca22-d687-41d8-a436-ab90ce2c295e', 'matcher', 'matcher-756912fd5eab'),
	('01a2b174-885d-7c74-817d-f3dc21725d93', 3, '2026-12-26 08:25:34.048+00', 'accepted', 'OFFERED', 'ACCEPTED', 'car-1', '0e0eca22-d687-41d8-a436-ab90ce2c295e', 'driver', 'car-1'),
	('01a2b174-885d-7c74-817d-f3dc21725d93', 4, '2026-12-26 08:25:34.056+00', 'arrived', 'ACCEPTED', 'ARRIVED', 'car-1', '0e0eca22-d687-41d8-a436-ab90ce2c295e', 'driver', 'car-1'),
	('01a2b174-885d-7c74-817d-f3dc21725d93', 5, '2026-12-26 08:25:34.059+00', 'started', 'ARRIVED', 'IN_PROGRESS', 'car-1', '0e0eca22-d687-41d8-a436-ab90ce2c295e', 'driver', 'car-1'),
	('01a2b174-886e-795b-b85b-1ba05af39f63', 1, '2026-12-26 08:25:34.062+00', 'requested', NULL, 'REQUESTED', NULL, NULL, 'operator', 'operator-1'),
	('01a2b174-886e-795b-b85b-1ba05af39f63', 2, '2026-12-26 08:25:34.063+00', 'operator_cancelled', 'REQUESTED', 'CANCELLED', NULL, NULL, 'operator', 'operator-1');
INSERT INTO public.ride_notes VALUES
	('01a2b174-886e-795b-b85b-1ba05af39f63', 2, 'Rang back');
INSERT INTO public.rides VALUES
	('01a2b174-8847-70c9-85d8-c0d8101c99a5', 'rider-1', 'rider', 'rider-1', 'first', 'CASH', '2026-12-26 08:25:34.023+00', '01a2b174-8845-7481-98c6-afd1f7dfca72', 40.758, -73.985, 40.766093881749015, -73.985, 'standard', 1, 'USD', 700, 1169.9999999999966, 140400, true, '2026-12-26 08:30:34.021+00', 'COMPLETED', 8, '2026-12-26 08:25:34.042+00', NULL, '2026-12-26 08:35:34.023+00', true, 'car-1', '2962d2d6-76a4-4e88-b64b-562e35a3ef80', NULL, NULL, '2026-12-26 08:25:34.037+00', '2026-12-26 08:25:34.039+00', '2026-12-26 08:25:34.041+00', '2026-12-26 08:25:34.042+00', NULL, 'DROPPED_OFF', 700),
	('01a2b174-885d-7c74-817d-f3dc21725d93', 'rider-1', 'rider', 'rider-1', 'second', 'CASH', '2026-12-26 08:25:34.045+00', '01a2b174-885c-7cc7-a5d4-c9ba4f59cdca', 40.758, -73.985, 40.766093881749015, -73.985, 'standard', 1, 'USD', 700, 1169.9999999999966, 140400, true, '2026-12-26 08:30:34.044+00', 'IN_PROGRESS', 5, '2026-12-26 08:25:34.059+00', '2026-12-26 08:35:34.059+00', '2026-12-26 08:35:34.045+00', true, 'car-1', '0e0eca22-d687-41d8-a436-ab90ce2c295e', NULL, NULL, '2026-12-26 08:25:34.048+00', '2026-12-26 08:25:34.056+00', '2026-12-26 08:25:34.059+00', NULL, NULL, NULL, NULL),
	('01a2b174-886e-795b-b85b-1ba05af39f63', 'guest-01a2b174-886e-795b-b85b-1ba05af39f63', 'operator', 'operator-1', 'third', 'CASH', '2026-12-26 08:25:34.062+00', '01a2b174-886d-746e-8c5e-97c7a7c9b263', 40.758, -73.985, 40.766093881749015, -73.985, 'standard', 1, 'USD', 700, 1169.9999999999966, 140400, true, '2026-12-26 08:30:34.061+00', 'CANCELLED', 2, '2026-12-26 08:25:34.063+00', NULL, '2026-12-26 08:35:34.062+00', false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-26 08:25:34.063+00', NULL, 'OPERATOR', 0);
SELECT pg_catalog.setval('public.offers_number_seq', 3, true);
SELECT pg_catalog.setval('public.outbox_number_seq', 19, true);
ALTER TABLE ONLY public.drivers
    ADD CONSTRAINT drivers_pkey PRIMARY KEY (driver_id);
ALTER TABLE ONLY public.fares
    ADD CONSTRAINT fares_pkey PRIMARY KEY (fare_id);
ALTER TABLE ONLY public.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.offers
    ADD CONSTRAINT offers_pkey PRIMARY KEY (offer_id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.ride_details
    ADD CONSTRAINT ride_details_pkey PRIMARY KEY (ride_id);
ALTER TABLE ONLY public.ride_events
    ADD CONSTRAINT ride_events_pkey PRIMARY KEY (ride_id, version);
ALTER TABLE ONLY public.ride_notes
    ADD CONSTRAINT ride_notes_pkey PRIMARY KEY (ride_id, version);
ALTER TABLE ONLY public.rides
    ADD CONSTRAINT rides_one_per_key UNIQUE (booker_role, booker_id, idempotency_key);
ALTER TABLE ONLY public.rides
    ADD CONSTRAINT rides_pkey PRIMARY KEY (ride_id);
CREATE INDEX fares_by_expiry ON public.fares USING btree (fare_expire_time);
CREATE INDEX offers_by_ride ON public.offers USING btree (ride_id);
CREATE INDEX offers_held ON public.offers USING btree (driver_id, number) WHERE ((end_time IS NULL) OR (accept_time IS NOT NULL));
CREATE INDEX rides_by_driver ON public.rides USING btree (driver_id, ride_id) WHERE (accept_time IS NOT NULL);
CREATE INDEX rides_by_due_time ON public.rides USING btree (due_time) WHERE (due_time IS NOT NULL);
CREATE INDEX rides_by_rider ON public.rides USING btree (rider_id, ride_id);
CREATE UNIQUE INDEX rides_one_per_driver ON public.rides USING btree (driver_id) WHERE ((end_time IS NULL) AND (driver_id IS NOT NULL));
CREATE UNIQUE INDEX rides_one_per_rider ON public.rides USING btree (rider_id) WHERE (end_time IS NULL);
CREATE INDEX rides_open ON public.rides USING btree (ride_id) WHERE (end_time IS NULL);
ALTER TABLE ONLY public.rides
    ADD CONSTRAINT rides_driver_id_fkey FOREIGN KEY (driver_id) REFERENCES public.drivers(driver_id);
