/* The statements behind store_list_rides. Each walks at most @reach rides of one index, in the list's order
 * from the place
 * (@rank, @after), and tests them until @limit have passed.
 *
 * A plan is made once for all values, so each is written to fit one index only. That is why a state is
 * compared as part of a row: with `state =`, the primary key would give the same order. */
#pragma once

#include "services/ride/store/columns.h"

/* clang-format off */

#define HAS_ID_PART "(@id_part::text <> '' AND strpos(id_digits(walked.ride_id), @id_part) > 0)"
#define DETAILS_HAVE_QUERY(text) \
    "(SELECT strpos(" text ", @needle) > 0 FROM ride_details WHERE ride_id = walked.ride_id)"
/* search_text_of says what the parts are. */
#define SHOWN_TO_DRIVER \
    "split_part(search_text, E'\\x1e', 1) || E'\\x1e' ||" \
    " CASE WHEN accept_time IS NULL THEN '' ELSE split_part(search_text, E'\\x1e', 2) END"

#define PASSES \
    "(@needle::text = '' OR " HAS_ID_PART " OR " DETAILS_HAVE_QUERY("search_text") ") AND (" \
    "  SELECT state = ANY (@states::text[]) AND @rider_id::text IN ('', rider_id)" \
    "    AND (@driver_id::text = '' OR driver_id = @driver_id AND accept_time IS NOT NULL" \
    "      OR @with_reservations AND state = 'SCHEDULED' AND reserved_driver_id = @driver_id)" \
    "    AND (NOT @needs_attention OR attention IS NOT NULL OR @is_staff AND alarm_time IS NOT NULL)" \
    "    AND (NOT @booked_ahead OR pickup_time IS NOT NULL)" \
    "    AND unix_ms(coalesce(pickup_time, create_time)) BETWEEN @start_ms AND @end_ms - 1" \
    "    AND (NOT @is_driver OR @needle = '' OR " HAS_ID_PART \
    "      OR (end_time IS NULL OR end_time > @past) AND " DETAILS_HAVE_QUERY(SHOWN_TO_DRIVER) ")" \
    "  FROM rides WHERE ride_id = walked.ride_id)"

/* The rides that passed, and then, if the index has more, a row with only the place where the walk stopped. */
#define WALK(source, DIRECTION) \
    "WITH walked AS MATERIALIZED (SELECT * FROM (" source ") AS source (rank, ride_id)" \
    "  WHERE (rank, ride_id) " DIRECTION##_BEYOND " (@rank, @after) ORDER BY " DIRECTION##_ORDER " LIMIT @reach) " \
    "SELECT rank, id, ride.* FROM (" \
    "  (SELECT rank, ride_id AS id, true AS passed FROM walked WHERE " PASSES " LIMIT @limit) UNION ALL" \
    "  (SELECT rank, ride_id, false FROM walked OFFSET @reach - 1)) AS found " \
    "LEFT JOIN LATERAL (" SELECT_RIDES "WHERE ride_id = id AND passed LIMIT 1) AS ride ON true " \
    "WHERE @ids::uuid[] IS NOT NULL ORDER BY passed DESC, rank " DIRECTION##_SENSE ", id " DIRECTION##_SENSE

#define NEWEST_BEYOND   "<"
#define NEWEST_SENSE    "DESC"
#define NEWEST_ORDER    "rank DESC, ride_id DESC"
#define EARLIEST_BEYOND ">"
#define EARLIEST_SENSE  "ASC"
#define EARLIEST_ORDER  "rank, ride_id"

#define FOR_EACH_STATE(walks) "SELECT walk.* FROM unnest(@states::text[]) AS wanted, LATERAL (" walks ") AS walk"
#define RIDERS      "rider_id = @rider_id::text"
#define DRIVERS     "driver_id = @driver_id::text AND accept_time IS NOT NULL"
#define RESERVED    "reserved_driver_id = @driver_id::text AND state = 'SCHEDULED' AND @with_reservations"
#define FLAGGED     "(attention IS NOT NULL OR alarm_time IS NOT NULL)"

#define NEWEST_OF(condition) \
    "(SELECT 0::bigint, ride_id FROM rides WHERE " condition " AND ride_id < @after ORDER BY ride_id DESC LIMIT @reach)"
#define NEWEST_IN_STATE(kind) \
    "(SELECT 0::bigint, ride_id FROM rides WHERE " kind "(pickup_time) AND state >= wanted" \
    "  AND (state, ride_id) < (wanted, @after) ORDER BY state DESC, ride_id DESC LIMIT @reach)"

#define NEWEST_OF_ALL     WALK(NEWEST_OF("true"), NEWEST)
#define NEWEST_BY_STATE   WALK(FOR_EACH_STATE(NEWEST_IN_STATE("is_for_now") " UNION ALL " NEWEST_IN_STATE("is_ahead")), NEWEST)
#define NEWEST_OF_RIDER   WALK(NEWEST_OF(RIDERS), NEWEST)
#define NEWEST_OF_DRIVER  WALK(NEWEST_OF(DRIVERS) " UNION ALL (SELECT 0, ride_id FROM rides WHERE " RESERVED " OFFSET 0)", NEWEST)
#define NEWEST_OF_FLAGGED WALK("SELECT (alarm_time IS NOT NULL)::integer::bigint, ride_id FROM rides WHERE " FLAGGED, NEWEST)
#define NEWEST_OF_IDS     WALK("SELECT 0::bigint, unnest(@ids::uuid[])", NEWEST)

/* A ride for now is ranked by the time in its id, which is made a moment before its create_time. */
#define DATE_RANK "CASE WHEN pickup_time IS NULL THEN id_ms(ride_id) ELSE unix_ms(pickup_time) END"
#define ALL_OF(condition) "(SELECT " DATE_RANK ", ride_id FROM rides WHERE " condition " OFFSET 0)"
#define AFTER_FOR_NOW \
    "(SELECT CASE WHEN id_ms(@after) = @rank THEN @after WHEN id_ms(@after) > @rank THEN first_id_at(@rank + 1)" \
    "  ELSE first_id_at(@rank) END)"
#define EARLIEST_FOR_NOW_IN_STATE \
    "(SELECT id_ms(ride_id), ride_id FROM rides WHERE is_for_now(pickup_time) AND NOT @booked_ahead" \
    "  AND (state, ride_id) > (wanted, " AFTER_FOR_NOW ") AND (state, ride_id) < (wanted, (SELECT first_id_at(@end_ms)))" \
    "  ORDER BY state, ride_id LIMIT @reach)"
#define EARLIEST_AHEAD_IN_STATE(condition) \
    "(SELECT unix_ms(pickup_time), ride_id FROM rides WHERE is_timed(pickup_time) AND " condition \
    "  AND (state, pickup_time, ride_id) > (wanted, @rank_time, @after) AND (state, pickup_time) < (wanted, @end_time)" \
    "  ORDER BY state, pickup_time, ride_id LIMIT @reach)"

#define EARLIEST_BY_STATE WALK(FOR_EACH_STATE(EARLIEST_FOR_NOW_IN_STATE " UNION ALL " EARLIEST_AHEAD_IN_STATE("true")), EARLIEST)
#define EARLIEST_OF_DRIVER WALK( \
    "(SELECT id_ms(ride_id), ride_id FROM rides WHERE " DRIVERS " AND pickup_time IS NULL" \
    "  AND ride_id > " AFTER_FOR_NOW " AND ride_id < (SELECT first_id_at(@end_ms)) ORDER BY ride_id LIMIT @reach) UNION ALL " \
    ALL_OF(RESERVED) " UNION ALL " \
    FOR_EACH_STATE(EARLIEST_AHEAD_IN_STATE("wanted <> 'SCHEDULED' AND driver_id = @driver_id")), EARLIEST)
#define EARLIEST_OF_RIDER   WALK(ALL_OF(RIDERS), EARLIEST)
#define EARLIEST_OF_FLAGGED WALK(ALL_OF(FLAGGED), EARLIEST)
#define EARLIEST_OF_IDS     WALK(ALL_OF("ride_id = ANY (@ids::uuid[])"), EARLIEST)

/* Up to @limit of the rides that have the query, in no order. */
#define HAS_KEYS(keys) "search_keys(ride_id, search_text) @> (SELECT " keys ")"
#define ID_KEYS(part)  "id_trigrams(nullif(" part ", ''))"
#define SELECT_MATCHES \
    "SELECT count(*), coalesce(array_agg(ride_id), '{}')::text AS ids FROM (" \
    "  SELECT ride_id FROM ride_details AS walked WHERE (" HAS_KEYS("trigrams(@needle)") \
    "    OR " HAS_KEYS(ID_KEYS("@id_part::text")) " OR " HAS_KEYS(ID_KEYS("substr(@id_part, 2)")) ")" \
    "    AND (strpos(search_text, @needle) > 0 OR " HAS_ID_PART ") LIMIT @limit) AS matches"

/* clang-format on */
