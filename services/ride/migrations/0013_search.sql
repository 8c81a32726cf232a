-- Replicas that are still writing lock rides before the rest. The other order would deadlock.
LOCK TABLE rides;

-- Each index below has a condition of its own, so only a statement that names it can use it. Any that asks for a state
-- could otherwise be planned to read every booking ahead.
CREATE FUNCTION is_for_now(pickup_time timestamptz) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN num_nulls(pickup_time) = 1;
CREATE FUNCTION is_ahead(pickup_time timestamptz) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN num_nulls(pickup_time) = 0;
CREATE FUNCTION is_timed(pickup_time timestamptz) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN num_nonnulls(pickup_time) = 1;

-- A ride for now is in only the first. Its id starts with when it was booked, so that is an index by date too.
DROP INDEX rides_open;
CREATE INDEX rides_for_now_by_state ON rides (state, ride_id) WHERE is_for_now(pickup_time);
CREATE INDEX rides_ahead_by_state ON rides (state, ride_id) WHERE is_ahead(pickup_time);
CREATE INDEX rides_ahead_by_time ON rides (state, pickup_time, ride_id) INCLUDE (driver_id) WHERE is_timed(pickup_time);

CREATE FUNCTION first_id_at(ms bigint) RETURNS uuid LANGUAGE sql IMMUTABLE
    RETURN rpad(lpad(to_hex(greatest(ms, 0)), 12, '0'), 32, '0')::uuid;
CREATE FUNCTION id_digits(id uuid) RETURNS text LANGUAGE sql IMMUTABLE
    RETURN encode(uuid_send(id), 'hex');
CREATE FUNCTION id_ms(id uuid) RETURNS bigint LANGUAGE sql IMMUTABLE
    RETURN ('x' || left(id_digits(id), 12))::bit(48)::bigint;

-- The database's own locale may know only ASCII's letters.
DO $$ BEGIN
    EXECUTE format('CREATE FUNCTION any_upper(text) RETURNS text LANGUAGE sql IMMUTABLE RETURN upper($1 COLLATE %I)',
        (SELECT name FROM unnest('{pg_c_utf8, und-x-icu, default}'::text[]) WITH ORDINALITY AS choice (name, place)
         WHERE to_regcollation(quote_ident(name)) IS NOT NULL ORDER BY place LIMIT 1));
END $$;

-- Text as it is compared: without case, accents, spaces, and the punctuation of names, addresses and phone numbers.
CREATE FUNCTION search_fold(words text) RETURNS text LANGUAGE sql IMMUTABLE
    RETURN regexp_replace(
        CASE WHEN octet_length(words) = length(words) THEN upper(words COLLATE "C")
             ELSE translate(replace(replace(replace(
                 any_upper(regexp_replace(normalize(words, NFKD), '[\u0300-\u036f\u200b-\u201f\u202a-\u202e]', '', 'g')),
                 'ß', 'SS'), 'Æ', 'AE'), 'Œ', 'OE'), 'ØŁĐ', 'OLD') COLLATE "C" END,
        '[- \t\r\n.,;:/()+#''"]+', '', 'g');

-- Three parts: what a driver is shown before accepting, what they are shown after, and what they never are. A query has
-- no control characters, so it cannot match across two fields.
CREATE FUNCTION search_text_of(details ride_details) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    stops text;
    name text := details.passenger_name;
    profile_phone text;
BEGIN
    IF details.stop_addresses IS NOT NULL THEN
        stops := (SELECT string_agg(address, E'\x1f') FROM jsonb_array_elements_text(details.stop_addresses) AS address);
    END IF;
    IF name = '' THEN
        SELECT display_name, phone INTO name, profile_phone FROM riders
        WHERE rider_id = (SELECT rider_id FROM rides WHERE ride_id = details.ride_id);
    END IF;
    RETURN search_fold(concat(details.pickup_address, E'\x1f', details.destination_address, E'\x1f' || stops, E'\x1e',
                              name, E'\x1f', details.passenger_phone, E'\x1e', profile_phone));
END $$;

-- One rewrite of the table, where an UPDATE would leave it twice the size.
ALTER TABLE ride_details ADD COLUMN search_text text;
ALTER TABLE ride_details ALTER COLUMN search_text TYPE text USING search_text_of(ride_details);

CREATE FUNCTION set_search_text() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.search_text := search_text_of(NEW);
    RETURN NEW;
END $$;
CREATE TRIGGER ride_details_are_searched BEFORE INSERT OR UPDATE ON ride_details FOR EACH ROW
    EXECUTE FUNCTION set_search_text();

-- The limit keeps a change of profile quick. Rides before those are still found by the profile that they had.
CREATE FUNCTION renew_search_text() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (OLD.display_name, OLD.phone) IS DISTINCT FROM (NEW.display_name, NEW.phone) THEN
        UPDATE ride_details SET search_text = NULL WHERE passenger_name = '' AND ride_id = ANY (ARRAY (
            SELECT ride_id FROM rides WHERE rider_id = NEW.rider_id ORDER BY ride_id DESC LIMIT 1000));
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER riders_are_searched AFTER INSERT OR UPDATE OF display_name, phone ON riders FOR EACH ROW
    EXECUTE FUNCTION renew_search_text();

-- A number for each three bytes in a row, unless they span two fields. pg_trgm would need installing, and leaves out the
-- letters that the database's locale does not know.
CREATE FUNCTION trigrams(words text) RETURNS integer[] LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    field text;
    bytes bytea;
    keys integer[] := '{}';
BEGIN
    FOREACH field IN ARRAY string_to_array(replace(words, E'\x1e', E'\x1f'), E'\x1f') LOOP
        bytes := convert_to(field, 'SQL_ASCII');
        FOR at IN 0 .. length(bytes) - 3 LOOP
            keys := keys || (get_byte(bytes, at) * 65536 + get_byte(bytes, at + 1) * 256 + get_byte(bytes, at + 2));
        END LOOP;
    END LOOP;
    RETURN keys;
END $$;
-- Writing the index costs by the number of different keys, and ids are random, so theirs share a few small numbers.
-- Only every other place has one, so a part of an id is looked for from both its first digit and its second.
CREATE FUNCTION id_trigrams(digits text) RETURNS integer[] LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    bytes bytea := decode(rpad(digits, length(digits) + length(digits) % 2, '0'), 'hex');
    keys integer[] := '{}';
BEGIN
    FOR at IN 0 .. (length(digits) - 3) / 2 LOOP
        keys := keys || (1 + (get_byte(bytes, at) * 16 + get_byte(bytes, at + 1) / 16) % 509);
    END LOOP;
    RETURN keys;
END $$;
CREATE FUNCTION search_keys(id uuid, search_text text) RETURNS integer[] LANGUAGE sql IMMUTABLE
    RETURN trigrams(search_text) || id_trigrams(id_digits(id));

SET LOCAL maintenance_work_mem = '128MB';
CREATE INDEX ride_details_by_trigram ON ride_details USING gin (search_keys(ride_id, search_text));
ALTER INDEX ride_details_by_trigram ALTER COLUMN 1 SET STATISTICS 0; -- They would be dear, and decide no plan.
