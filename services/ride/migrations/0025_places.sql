-- Both are trusted extensions, so the right to create in the database is enough to install them.
CREATE EXTENSION IF NOT EXISTS pg_trgm;
CREATE EXTENSION IF NOT EXISTS unaccent;

-- deploy/local/importer fills the next four tables, and replaces its rows in one transaction.
CREATE TABLE street_map (
    is_only boolean PRIMARY KEY DEFAULT true CHECK (is_only),
    version text NOT NULL,
    attribution text NOT NULL,
    south double precision NOT NULL,
    west double precision NOT NULL,
    north double precision NOT NULL,
    east double precision NOT NULL,
    latitude double precision NOT NULL, -- Of a road in the thick of the map.
    longitude double precision NOT NULL,
    min_zoom integer NOT NULL,
    max_zoom integer NOT NULL
);

CREATE TABLE map_tiles (
    zoom integer,
    x integer,
    y integer,
    data bytea NOT NULL,
    PRIMARY KEY (zoom, x, y)
);

-- A place with several names has a row for each. A `kerb` is a point along a street, and is found only by where it is.
CREATE TABLE places (
    latitude double precision NOT NULL,
    longitude double precision NOT NULL,
    kind text NOT NULL CHECK (kind IN ('own', 'major', 'named', 'street', 'house', 'junction', 'kerb')),
    address text NOT NULL,
    words text COLLATE "C",    -- Of its name. A house's begin with its number.
    context text COLLATE "C",  -- The words of what it is in: its street, its town and its postcode.
    street text COLLATE "C",   -- A house's words after its number.
    keys tsvector,
    place_id text,             -- The fleet's own places have these.
    own_name text,
    own_address text,
    note text
);
ALTER TABLE places ALTER COLUMN keys SET STATISTICS 0;
CREATE UNIQUE INDEX places_by_id ON places (place_id) WHERE place_id IS NOT NULL;
CREATE INDEX places_by_point ON places USING spgist (point(longitude, latitude)) WHERE kind <> 'junction';
-- Apart, so that a street's houses and junctions never stand between a search and the street.
CREATE INDEX places_foremost ON places USING gin (keys) WITH (fastupdate = off) WHERE kind IN ('own', 'major');
CREATE INDEX places_named ON places USING gin (keys) WHERE kind IN ('named', 'street');
CREATE INDEX places_houses ON places USING gin (keys) WHERE kind = 'house';
CREATE INDEX places_along_street ON places (street, latitude) WHERE kind = 'house';
CREATE INDEX places_junctions ON places USING gin (keys) WHERE kind = 'junction';

-- Typos are looked for here, since a map has far fewer words than places.
CREATE TABLE place_vocabulary (
    word text COLLATE "C" NOT NULL,
    uses integer NOT NULL,
    place_id text -- Set for a word of one of the fleet's own places.
);

-- Upper case, without accents, and with one space between words. "5th" is 5, "12b" is 12 B, and "John's" is JOHNS.
CREATE FUNCTION place_words(name text) RETURNS text LANGUAGE sql STABLE STRICT
    RETURN btrim(regexp_replace(regexp_replace(regexp_replace(
        regexp_replace(any_upper(unaccent('unaccent'::regdictionary, name)) COLLATE "C",
                       '(?<=[0-9])(ST|ND|RD|TH|ER|ERE|EME)\M|''(?=S\M)', '', 'g'),
        '[&/]', ' & ', 'g'),
        '(?<=[0-9])(?=[^0-9])|(?<=[^0-9])(?=[0-9])', ' ', 'g'),
        '[^A-Z0-9&\u00c0-\u1fff\u2070-\u2fff\u3040-\U0010ffff]+', ' ', 'g'));

-- Two words are a letter apart, or have two letters swapped, only if they share one of these.
CREATE FUNCTION less_a_letter(word text) RETURNS text[] LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
    forms text[] := ARRAY[word];
BEGIN
    FOR at IN 1 .. least(length(word), 30) LOOP
        forms := forms || overlay(word PLACING '' FROM at FOR 1);
    END LOOP;
    RETURN forms;
END $$;
-- pg_trgm skips the letters that the database's locale does not know, so those are spelt as their bytes.
CREATE FUNCTION in_ascii(word text) RETURNS text LANGUAGE sql IMMUTABLE
    RETURN replace(encode(decode(word, 'escape'), 'escape'), '\', '');

CREATE INDEX place_vocabulary_by_word ON place_vocabulary (word) INCLUDE (uses);
CREATE INDEX place_vocabulary_by_id ON place_vocabulary (place_id) WHERE place_id IS NOT NULL;
CREATE INDEX place_vocabulary_by_typo ON place_vocabulary USING gin (less_a_letter(word));
CREATE INDEX place_vocabulary_by_trigram ON place_vocabulary USING gin (in_ascii(word) gin_trgm_ops);

-- A word stands for each of the others in its row. One that is only the start of another, as AVE is, needs no row.
CREATE TABLE place_synonyms (words text[] COLLATE "C" NOT NULL);
INSERT INTO place_synonyms SELECT string_to_array(words, ' ') FROM unnest(ARRAY[
    '& AND AT ET UND X Y', 'STREET ST STR', 'SAINT ST', 'SAINTE STE ST', 'SANKT ST', 'STRASSE STR', 'ROAD RD',
    'AVENUE AVE AV', 'AVENIDA AVDA AV', 'BOULEVARD BLVD BVD BLD BD', 'LANE LN', 'DRIVE DR', 'DOCTOR DOCTEUR DR',
    'COURT CT', 'PLACE PL', 'SQUARE SQ', 'CRESCENT CRES', 'GARDENS GDNS', 'GREEN GRN', 'TERRACE TER TCE',
    'HIGHWAY HWY', 'PARKWAY PKWY', 'EXPRESSWAY EXPY', 'FREEWAY FWY', 'TURNPIKE TPKE', 'PARK PK', 'MOUNT MT',
    'FORT FT', 'HEIGHTS HTS', 'BRIDGE BRG', 'STATION STN', 'CENTRE CENTER CTR', 'INTERNATIONAL INTL', 'JUNIOR JR',
    'NORTH N', 'SOUTH S', 'EAST E', 'WEST W', 'NORTHEAST NE', 'NORTHWEST NW', 'SOUTHEAST SE', 'SOUTHWEST SW',
    'ROUTE RTE RT', 'CHEMIN CHE', 'FAUBOURG FBG FG', 'GENERAL GAL', 'MARECHAL MAL', 'PRINCE PCE', 'PRINCESSE PSSE',
    'GRAND GD', 'GRANDE GDE', 'HAUPTBAHNHOF HBF', 'BAHNHOF BHF', 'PLAZA PZA', 'PIAZZA PZA', 'CARRETERA CTRA',
    'SANTA STA', 'FIRST PREMIER 1', 'SECOND 2', 'THIRD 3', 'FOURTH 4', 'FIFTH 5', 'SIXTH 6', 'SEVENTH 7', 'EIGHTH 8',
    'NINTH 9', 'TENTH 10', 'ELEVENTH 11', 'TWELFTH 12']) AS words;

-- A place's keys are =WORD for each word of its name, *W, *WO and *WOR for how those begin, +WORD for each word of its
-- context, and the squares that it is in. domain/places/terms.c asks for them.
CREATE FUNCTION name_keys(words text) RETURNS tsvector LANGUAGE sql IMMUTABLE
    RETURN array_to_tsvector(ARRAY (
        SELECT unnest(ARRAY['=' || word] || CASE WHEN word !~ '^[0-9&]' THEN
                      ARRAY['*' || left(word, 1), '*' || left(word, 2), '*' || left(word, 3)] END)
        FROM string_to_table(words, ' ') AS word));
CREATE FUNCTION context_keys(words text) RETURNS tsvector LANGUAGE sql IMMUTABLE
    RETURN array_to_tsvector(ARRAY (SELECT '+' || word FROM string_to_table(words, ' ') AS word));

CREATE FUNCTION square_key(per_degree integer, latitude double precision, longitude double precision, north integer,
                           east integer) RETURNS text LANGUAGE sql IMMUTABLE
    RETURN per_degree::text || '/' || (floor(latitude * per_degree)::integer + north)::text || '/' ||
           (floor(longitude * per_degree)::integer + east)::text;
CREATE FUNCTION square_keys(latitude double precision, longitude double precision) RETURNS tsvector
    LANGUAGE sql IMMUTABLE
    RETURN array_to_tsvector(ARRAY[square_key(200, latitude, longitude, 0, 0), square_key(40, latitude, longitude, 0, 0),
                                   square_key(8, latitude, longitude, 0, 0)]);
CREATE FUNCTION squares_around(per_degree integer, latitude double precision, longitude double precision)
    RETURNS tsquery LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN (SELECT string_agg(square_key(per_degree, latitude, longitude, north, east), '|')
            FROM generate_series(-1, 1) AS north, generate_series(-1, 1) AS east)::tsquery;
END $$;

CREATE FUNCTION meters_apart(latitude_a double precision, longitude_a double precision, latitude_b double precision,
                             longitude_b double precision) RETURNS double precision LANGUAGE sql IMMUTABLE
    RETURN 111195 * (point((longitude_a - longitude_b) * cosd(latitude_b), latitude_a - latitude_b) <-> point(0, 0));

-- The words of the map that each word of a query may stand for. The first row of each is the word as typed.
CREATE FUNCTION place_spellings(query text, most_terms integer)
    RETURNS TABLE (term bigint, likeness text, spelling text, count integer)
    LANGUAGE plpgsql STABLE SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    typed text COLLATE "C";
    is_known boolean;
BEGIN
    FOR typed, term IN SELECT * FROM string_to_table(place_words(query), ' ') WITH ORDINALITY LIMIT most_terms LOOP
        RETURN QUERY SELECT term, 'same', typed, coalesce(sum(uses), 0)::integer FROM place_vocabulary WHERE word = typed;
        RETURN QUERY SELECT term, 'synonym', word COLLATE "default", uses FROM place_vocabulary
            WHERE word = ANY (ARRAY (SELECT unnest(words) FROM place_synonyms WHERE typed = ANY (words))) AND word <> typed;
        CONTINUE WHEN typed ~ '^[0-9&]' OR length(typed) < 3;

        RETURN QUERY SELECT term, 'start', word COLLATE "default", uses FROM place_vocabulary
            WHERE length(typed) > 3 AND word > typed AND word < typed || chr(1114111) ORDER BY uses DESC LIMIT 60;
        is_known := FOUND;
        RETURN QUERY SELECT term, 'typo', word COLLATE "default", uses FROM place_vocabulary
            WHERE less_a_letter(word) && less_a_letter(typed) AND NOT starts_with(word, typed)
            ORDER BY uses DESC LIMIT 30;
        CONTINUE WHEN is_known OR FOUND OR length(typed) < 5 OR EXISTS (SELECT FROM place_vocabulary WHERE word = typed);

        RETURN QUERY SELECT term, 'similar', word COLLATE "default", uses FROM place_vocabulary
            WHERE in_ascii(word) % in_ascii(typed) ORDER BY in_ascii(word) <-> in_ascii(typed) LIMIT 8;
    END LOOP;
END $$;

-- Of the places that match, those with short names that are near. Where many may match, it looks in ever larger
-- squares until it has enough, so the work does not grow with the map.
CREATE FUNCTION places_matching(kinds text[], pattern tsquery, may_be_many boolean, near_latitude double precision,
                                near_longitude double precision) RETURNS SETOF places
    LANGUAGE plpgsql STABLE SET enable_seqscan = off SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    per_degree integer;
    squares tsquery;
    taken integer;
BEGIN
    FOREACH per_degree IN ARRAY CASE WHEN may_be_many THEN '{200, 40, 8, NULL}' ELSE '{NULL}' END::integer[] LOOP
        squares := squares_around(per_degree, near_latitude, near_longitude);
        -- As two conditions, the index skips by whichever is rarer. As one tsquery it takes three times as long.
        RETURN QUERY SELECT * FROM (SELECT * FROM places WHERE kind = ANY (kinds) AND keys @@ pattern
                                        AND (squares IS NULL OR keys @@ squares) LIMIT 1500) AS some_
            ORDER BY ln(500 + meters_apart(latitude, longitude, near_latitude, near_longitude)) + length(words) / 6.0
            LIMIT 100;
        GET DIAGNOSTICS taken = ROW_COUNT;
        EXIT WHEN taken >= 20;
    END LOOP;
END $$;

CREATE FUNCTION index_own_place() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM place_vocabulary WHERE place_id = coalesce(NEW.place_id, OLD.place_id);
    INSERT INTO place_vocabulary SELECT DISTINCT word, 1, NEW.place_id
        FROM string_to_table(btrim(NEW.words || ' ' || NEW.context), ' ') AS word;
    RETURN NULL;
END $$;
CREATE TRIGGER own_places_are_indexed AFTER INSERT OR UPDATE ON places FOR EACH ROW WHEN (NEW.kind = 'own')
    EXECUTE FUNCTION index_own_place();
CREATE TRIGGER own_places_are_forgotten AFTER DELETE ON places FOR EACH ROW WHEN (OLD.kind = 'own')
    EXECUTE FUNCTION index_own_place();
