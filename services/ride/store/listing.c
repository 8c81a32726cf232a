/* A common query soon fills a page from a walk down the list, and a rare one is quick to look up by its
 * trigrams. Which it is cannot be known beforehand, so the two take turns, each going further than before. */
#include "services/ride/store/listing.h"

#include "services/ride/store/listing_statements.h"

enum {
    SHORTEST_QUERY_BYTES = 3,
    SHORTEST_ID_PART = 6, /* Fewer digits would be in some id by chance. */
    SHORTEST_PHONE = 7,
    ID_DIGITS = 32,
    FIRST_REACH = 512,
    SECOND_REACH = 4000, /* What does not fill a page by then is in about 1% of rides at most. */
    MATCHES_PER_REACH = 8,
    MOST_WALKED = 150000,
    BOOKING_MS = 10000, /* The most by which an id is older than its ride's create_time. */
};

struct listing {
    struct db *db;
    struct arena *arena;
    const struct ride_filter *filter;
    char *states[RIDE_STATE_COUNT];
    size_t state_count;
    const char *needle, *id_part; /* The query, as text and as digits of an id. Each can be "". */
    const char *ids;              /* Once they are known, all the rides that have the query, as an array. */

    int size;
    struct ride_page page;
    struct list_place place; /* How far it has looked. */
    bool is_done;
};

static void name_states(struct listing *listing) {
    const bool *wanted = listing->filter->states;
    bool wants_any = memchr(wanted, true, RIDE_STATE_COUNT) == NULL;
    for (int state = RIDE_NONE + 1; state < RIDE_STATE_COUNT; state++) {
        if (wants_any || wanted[state]) {
            listing->states[listing->state_count++] = (char *)ride_state_names[state];
        }
    }
}

static enum err read_query(struct listing *listing) {
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(listing->db, "SELECT search_fold(@query) AS needle",
               PARAMETERS(sql_text("query", listing->filter->query)), &rows));
    char *needle = row_copy(rows_at(rows, 0), "needle", listing->arena);
    size_t length = strlen(needle);
    if (length < SHORTEST_QUERY_BYTES) {
        return FAIL(ERR_INVALID, "INVALID_FIELD",
                    "query needs at least %d characters besides spaces and punctuation",
                    SHORTEST_QUERY_BYTES);
    }
    if (length >= SHORTEST_ID_PART && strspn(needle, G_CSET_DIGITS "ABCDEF") == length) {
        g_autofree char *digits = g_ascii_strdown(needle, -1);
        listing->id_part = arena_text(listing->arena, digits);
    }
    if (strlen(listing->id_part) == ID_DIGITS) { /* It finds an erased ride too, which has no trigrams. */
        listing->ids = arena_printf(listing->arena, "{%s}", listing->id_part);
    }
    /* A number is dialled with zeros in front, which are not there when it is stored with its country's code.
     */
    size_t zeros = strspn(needle, "0");
    bool is_phone = strspn(needle, G_CSET_DIGITS) == length && length - zeros >= SHORTEST_PHONE;
    listing->needle = is_phone ? needle + zeros : needle;
    return ERR_OK;
}

static bool puts_alarms_first(const struct ride_filter *filter) {
    return filter->needs_attention && role_is_staff(filter->role);
}

/* That of the index which is likely to have the fewest rides. */
static const char *choose_statement(const struct listing *listing) {
    const struct ride_filter *filter = listing->filter;
    bool by_date = filter->is_by_date;
    if (puts_alarms_first(filter)) {
        return by_date ? EARLIEST_OF_FLAGGED : NEWEST_OF_FLAGGED;
    }
    if (listing->ids != NULL) {
        return by_date ? EARLIEST_OF_IDS : NEWEST_OF_IDS;
    }
    if (*filter->rider_id != '\0') {
        return by_date ? EARLIEST_OF_RIDER : NEWEST_OF_RIDER;
    }
    if (*filter->driver_id != '\0') {
        return by_date ? EARLIEST_OF_DRIVER : NEWEST_OF_DRIVER;
    }
    if (by_date) {
        return EARLIEST_BY_STATE;
    }
    return listing->state_count == RIDE_STATE_COUNT - 1 ? NEWEST_OF_ALL : NEWEST_BY_STATE;
}

static enum err run_walk(const struct listing *listing, int reach, Rows **out) {
    const struct ride_filter *filter = listing->filter;
    int64_t rank = listing->place.rank, end_ms = filter->end_ms;
    return db_run(listing->db, choose_statement(listing),
                  PARAMETERS(sql_integer("rank", rank), sql_time("rank_time", MAX(rank, 1)),
                             sql_uuid("after", listing->place.ride_id), sql_integer("reach", reach),
                             sql_integer("limit", listing->size + 1 - listing->page.count),
                             sql_array(listing->arena, "states", listing->states, listing->state_count),
                             sql_text("rider_id", filter->rider_id), sql_text("driver_id", filter->driver_id),
                             sql_boolean("with_reservations", filter->with_reservations),
                             sql_boolean("needs_attention", filter->needs_attention),
                             sql_boolean("booked_ahead", filter->booked_ahead),
                             sql_integer("start_ms", filter->start_ms), sql_integer("end_ms", end_ms),
                             sql_time("end_time", MAX(end_ms, 1)), sql_text("needle", listing->needle),
                             sql_text("id_part", listing->id_part),
                             sql_text("ids", listing->ids != NULL ? listing->ids : "{}"),
                             sql_boolean("is_staff", role_is_staff(filter->role)),
                             sql_boolean("is_driver", filter->role == ROLE_DRIVER),
                             sql_time("past", filter->past_ms)),
                  out);
}

static enum err walk(struct listing *listing, int reach) {
    g_autoptr(Rows) rows = NULL;
    TRY(run_walk(listing, reach, &rows));
    struct ride_page *page = &listing->page;
    listing->is_done = true;
    for (int i = 0; i < rows_count(rows); i++) {
        struct row row = rows_at(rows, i);
        bool is_ride = !row_is_null(row, "ride_id");
        if (is_ride && page->count == listing->size) {
            page->next = listing->place;
            break;
        }
        listing->place = (struct list_place){row_integer(row, "rank"), row_copy(row, "id", listing->arena)};
        if (is_ride) {
            page->rides[page->count++] = store_read_ride(row, listing->arena);
        } else {
            listing->is_done = false;
        }
    }
    return ERR_OK;
}

/* It learns nothing if there are more than the `most`. */
static enum err look_up_matches(struct listing *listing, int most) {
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(listing->db, SELECT_MATCHES,
               PARAMETERS(sql_text("needle", listing->needle), sql_text("id_part", listing->id_part),
                          sql_integer("limit", most + 1)),
               &rows));
    if (row_integer(rows_at(rows, 0), "count") <= most) {
        listing->ids = row_copy(rows_at(rows, 0), "ids", listing->arena);
    }
    return ERR_OK;
}

static struct list_place start_of(const struct ride_filter *filter) {
    if (filter->is_by_date) {
        return (struct list_place){filter->start_ms - BOOKING_MS, "00000000-0000-0000-0000-000000000000"};
    }
    return (struct list_place){1, "ffffffff-ffff-ffff-ffff-ffffffffffff"};
}

enum err store_list_rides(struct db *db, const struct ride_filter *filter, struct list_place after, int size,
                          struct arena *arena, struct ride_page *out) {
    struct listing listing = {
        .db = db,
        .arena = arena,
        .filter = filter,
        .needle = "",
        .id_part = "",
        .size = size,
        .page.rides = arena_array(arena, struct ride, size),
        .place = after.ride_id != NULL ? after : start_of(filter),
    };
    name_states(&listing);
    bool has_query = *filter->query != '\0';
    TRY(has_query ? read_query(&listing) : ERR_OK);
    /* Only for staff, since the time that it takes tells of other people's rides. */
    bool may_look_up = has_query && role_is_staff(filter->role) && !filter->needs_attention;

    TRY(walk(&listing, MAX(size + 1, has_query ? FIRST_REACH : 0)));
    for (int reach = SECOND_REACH, walked = 0; !listing.is_done && walked < MOST_WALKED; reach *= 3) {
        TRY(walk(&listing, listing.ids != NULL ? MOST_WALKED : reach));
        walked += reach;
        if (!listing.is_done && may_look_up && listing.ids == NULL) {
            TRY(look_up_matches(&listing, MIN(reach * MATCHES_PER_REACH, MOST_WALKED)));
        }
    }
    *out = listing.page;
    out->next = listing.is_done ? out->next : listing.place;
    return ERR_OK;
}
