-- Stores :total rides that were booked over the past year, for harness/year.py. With :all_ahead each is a booking for
-- the coming year. Otherwise a fifth were booked up to a month ahead, and all whose time has come have ended.
-- Names and streets are made of syllables, and some are far commoner than others.
SET synchronous_commit = off;
INSERT INTO drivers (driver_id, vehicle_type, seats, rating, display_name, plate, suspended, availability)
SELECT 'veteran-' || n, 'standard', 4, 5, '', '', false, 'OFF_DUTY' FROM generate_series(0, :drivers - 1) AS n;
ANALYZE drivers;

CREATE FUNCTION pg_temp.die(n bigint, throw integer) RETURNS float8 LANGUAGE sql IMMUTABLE
    RETURN (hashint8extended(n, throw) & 1073741823) / 1073741824::float8;
CREATE FUNCTION pg_temp.pick(words text[], die float8) RETURNS text LANGUAGE sql IMMUTABLE
    RETURN words[1 + floor(die * die * cardinality(words))];
SELECT (array_agg(initcap(a || b || c) ORDER BY md5(a || b || c)))[1:600] AS words
FROM unnest('{al,bar,chen,dor,el,fitz,gar,ham,is,jo,kow,lin,mac,nor,ol,pet,quin,ros,sul,tho,ur,van,wil,yam}'::text[]) AS a,
     unnest('{a,e,i,o,u,an,er,il,om,us}'::text[]) AS b,
     unnest('{son,ley,ton,ski,dez,berg,ford,ni,ra,wood,man,s}'::text[]) AS c \gset

CREATE TEMPORARY VIEW year AS
SELECT n, (lpad(to_hex(ms), 12, '0') || '7' || substr(noise, 1, 3) || '8' || substr(noise, 4, 15))::uuid AS ride_id,
       noise::uuid AS fare_id, from_unix_ms(ms) AS t, 'veteran-' || floor(pg_temp.die(n, 1) * :drivers) AS driver,
       CASE WHEN :all_ahead THEN from_unix_ms(:now_ms) + (1 + 364 * pg_temp.die(n, 2)) * interval '1 day'
            WHEN n % 5 = 0 THEN from_unix_ms(ms) + 30 * pg_temp.die(n, 2) * interval '1 day' END::timestamptz(0) AS pickup_time
FROM (SELECT n, md5(n::text) AS noise, :now_ms - (:total - n + 1) * 31536000000 / :total AS ms
      FROM generate_series(1::bigint, :total) AS n OFFSET 0) AS _ OFFSET 0;

INSERT INTO rides (ride_id, rider_id, booker_role, booker_id, idempotency_key, payment_method, create_time, fare_id,
    pickup_latitude, pickup_longitude, destination_latitude, destination_longitude, vehicle_type, passengers, currency,
    price, distance_m, duration_ms, estimated, fare_expire_time, state, version, update_time, deadline_time, area,
    pickup_time, due_time, reserved_driver_id, driver_id, accept_time, end_time, final_price)
SELECT ride_id, 'customer-' || n % 250000, 'rider', 'customer-' || n % 250000, fare_id, 'CASH', t, fare_id,
    44, -30, 44.01, -30.02, 'standard', 1, 'USD',
    900, 2400, 420000, false, t + '5 min', state, 1, t, t + '1 min', '0b5f4',
    pickup_time, CASE state WHEN 'SCHEDULED' THEN pickup_time - interval '63 min' END,
    CASE WHEN state = 'SCHEDULED' AND pg_temp.die(n, 3) < 0.1 THEN driver END,
    CASE state WHEN 'COMPLETED' THEN driver END, CASE state WHEN 'COMPLETED' THEN t END,
    CASE WHEN state <> 'SCHEDULED' THEN coalesce(pickup_time, t) + '10 min' END,
    CASE WHEN state <> 'SCHEDULED' THEN 0 END
FROM (SELECT *, CASE WHEN pickup_time > from_unix_ms(:now_ms) + '6 hours' THEN 'SCHEDULED'
                     WHEN pg_temp.die(n, 4) < 0.001 THEN 'UNMATCHED'
                     WHEN pg_temp.die(n, 4) < 0.1 THEN 'CANCELLED' ELSE 'COMPLETED' END AS state
      FROM year OFFSET 0) AS _;

INSERT INTO ride_details
SELECT ride_id,
    floor(pg_temp.die(n, 5) * 900) + 1 || ' ' || pg_temp.pick(:'words', pg_temp.die(n, 6)) || ' Street', '',
    CASE WHEN pg_temp.die(n, 7) < 0.05 THEN 'Airport, Terminal 2'
         WHEN pg_temp.die(n, 7) < 0.3 AND n < :total / 10 THEN 'Hotel Bygone'
         ELSE floor(pg_temp.die(n, 8) * 900) + 1 || ' ' || pg_temp.pick(:'words', pg_temp.die(n, 9)) || ' Avenue' END, '',
    pg_temp.pick(:'words', pg_temp.die(n % 250000, 10)) || ' ' || pg_temp.pick(:'words', pg_temp.die(n % 250000, 11)),
    '+1 (212) ' || to_char(floor(pg_temp.die(n % 250000, 12) * 1e7), 'FM000-0000')
FROM year;
