-- Replaces the imported map with those in the folder :files. Until it commits, searches see the old one, and
-- nothing waits for it but another import.
\cd :files
BEGIN;
SET LOCAL statement_timeout = 0;
SET LOCAL work_mem = '64MB';
SET LOCAL jit = off;
LOCK TABLE street_map IN EXCLUSIVE MODE;

DELETE FROM street_map;
DELETE FROM map_tiles;
DELETE FROM places WHERE kind <> 'own';
DELETE FROM place_vocabulary WHERE place_id IS NULL;

\copy street_map (version, attribution, west, south, east, north, longitude, latitude, min_zoom, max_zoom) FROM map.tsv
\copy map_tiles FROM tiles.tsv

CREATE TEMPORARY TABLE given (
    latitude double precision, longitude double precision,
    kind text, address text, number text, name text, street text, town text, postcode text
) ON COMMIT DROP;
\copy given FROM places.tsv
ANALYZE given (kind, number, name, street, town, postcode);

-- Most texts come many times, so each is folded once.
CREATE TEMPORARY TABLE folded ON COMMIT DROP AS
    SELECT text, nullif(words, '') AS words, name_keys(words), context_keys(words), uses
    FROM (SELECT text, count(*) AS uses FROM given, unnest(ARRAY[number, name, street, town, postcode]) AS text
          WHERE kind <> 'kerb' GROUP BY text) AS texts,
         place_words(text) AS words;
ANALYZE folded (text);

INSERT INTO places (latitude, longitude, kind, address) SELECT latitude, longitude, kind, address FROM given
    WHERE kind = 'kerb';
INSERT INTO places (latitude, longitude, kind, address, words, street, context, keys)
    SELECT latitude, longitude, kind, address, concat_ws(' ', number.words, name.words),
           CASE kind WHEN 'house' THEN name.words END, concat_ws(' ', street.words, town.words, postcode.words),
           number.name_keys || name.name_keys || street.context_keys || town.context_keys || postcode.context_keys ||
           square_keys(latitude, longitude)
    FROM given JOIN folded AS number ON number.text = given.number JOIN folded AS name ON name.text = given.name
        JOIN folded AS street ON street.text = given.street JOIN folded AS town ON town.text = given.town
        JOIN folded AS postcode ON postcode.text = given.postcode
    WHERE kind <> 'kerb' AND name.words IS NOT NULL;
INSERT INTO place_vocabulary (word, uses)
    SELECT word, sum(uses) FROM folded, string_to_table(words, ' ') AS word GROUP BY word;
COMMIT;

-- It also moves the new entries out of the indexes' waiting lists, which every search would read whole.
VACUUM (ANALYZE) places, place_vocabulary, map_tiles;
