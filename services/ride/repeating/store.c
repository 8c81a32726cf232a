#include "services/ride/repeating/store.h"

#include "services/ride/fields.h"
#include "services/ride/store/rides.h"

/* clang-format off */
#define AS_DATE(day) "(date '1970-01-01' + " day "::integer)"
#define AS_DAY(date) "(" date " - date '1970-01-01')"

#define COLUMNS_OF_SERIES \
    "series_id, rider_id, time_zone, request_digest, content, booker_role, editor_role, version, turn," \
    " create_time, end_time, " AS_DAY("checked_date") " AS checked_day"
/* The first bound is looser than any zone's, and is for the index. */
#define PROBLEMS \
    "FROM occurrences WHERE problem_reason IS NOT NULL AND (@for_staff OR problem_reason <> '" DRIVER_PROBLEM "')" \
    " AND date >= current_date - @days::integer - 2 AND pickup_time > now() - @days::integer * interval '1 day'"
#define SELECT_SERIES \
    "SELECT " COLUMNS_OF_SERIES ", EXISTS (SELECT " PROBLEMS " AND series_id = series.series_id) AS needs_attention" \
    " FROM series "
#define SELECT_PAGE(condition) \
    SELECT_SERIES "WHERE " condition " AND series_id < @before AND (@include_ended OR end_time > now())" \
    " ORDER BY series_id DESC LIMIT @limit"
#define VIEWER_PARAMETERS(for_staff) sql_boolean("for_staff", for_staff), sql_integer("days", SERIES_ATTENTION_DAYS)

/* Whoever saves a series works on it next. Should they die, it falls to the keeper. */
#define DUE_SOON "now() + interval '5 s'"
/* clang-format on */

static enum err no_such_series(void) {
    return FAIL(ERR_NOT_FOUND, "SERIES_NOT_FOUND", "you have no series with that series_id");
}

static enum err series_changed(void) {
    return FAIL(ERR_STALE, "SERIES_CHANGED", "the series changed while this call was under way");
}

static enum err read_series(const Rows *rows, int index, struct arena *arena, struct series *out) {
    if (index >= rows_count(rows)) {
        return no_such_series();
    }
    struct row row = rows_at(rows, index);
    ProtobufCBinaryData content = row_bytes(row, "content");
    *out = (struct series){
        .series_id = row_copy(row, "series_id", arena),
        .rider_id = row_copy(row, "rider_id", arena),
        .time_zone = row_copy(row, "time_zone", arena),
        .request_digest = row_copy(row, "request_digest", arena),
        .content = wire_unpack(arena, &flagfall__v1__series__descriptor, content.data, content.len),
        .booker_role = role_parse(row_text(row, "booker_role")),
        .editor_role = role_parse(row_text(row, "editor_role")),
        .version = row_integer(row, "version"),
        .turn = row_integer(row, "turn"),
        .create_ms = row_unix_ms(row, "create_time"),
        .end_ms = row_unix_ms(row, "end_time"),
        .checked_day = row_integer(row, "checked_day"),
        .needs_attention = row_boolean(row, "needs_attention"),
    };
    return out->content != NULL && out->content->n_terms > 0
               ? ERR_OK
               : FAIL(ERR_INTERNAL, "INTERNAL", "the stored terms of series %s cannot be read",
                      out->series_id);
}

enum err series_load_for(struct db *db, const struct identity *caller, const char *series_id,
                         struct arena *arena, struct series *out) {
    static const char sql[] =
        SELECT_SERIES "WHERE series_id = @series_id AND (@for_staff OR rider_id = @caller)";
    if (*series_id == '\0') {
        return INVALID_FIELD("series_id is required");
    }
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql,
               PARAMETERS(VIEWER_PARAMETERS(role_is_staff(caller->role)), sql_uuid("series_id", series_id),
                          sql_text("caller", caller->subject)),
               &rows));
    return read_series(rows, 0, arena, out);
}

enum err series_load_by_key(struct db *db, const struct identity *booker, const char *key,
                            struct arena *arena, struct series *out) {
    static const char sql[] =
        SELECT_SERIES "WHERE booker_role = @role AND booker_id = @id AND idempotency_key = @key";
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql,
               PARAMETERS(VIEWER_PARAMETERS(role_is_staff(booker->role)),
                          sql_text("role", role_name(booker->role)), sql_text("id", booker->subject),
                          sql_text("key", key)),
               &rows));
    return read_series(rows, 0, arena, out);
}

/* One for each index. */
static const char *page_statement(struct series_filter filter) {
    if (filter.needs_attention) {
        return SELECT_PAGE("series_id = ANY (ARRAY (SELECT series_id " PROBLEMS
                           ")) AND @rider_id IN ('', rider_id)");
    }
    return *filter.rider_id != '\0' ? SELECT_PAGE("rider_id = @rider_id")
                                    : SELECT_PAGE("@rider_id::text = ''");
}

enum err series_list(struct db *db, struct series_filter filter, struct arena *arena, struct series **out,
                     size_t *count) {
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, page_statement(filter),
               PARAMETERS(VIEWER_PARAMETERS(filter.for_staff), sql_text("rider_id", filter.rider_id),
                          sql_uuid("before", filter.before), sql_integer("limit", filter.limit),
                          sql_boolean("include_ended", filter.include_ended || filter.needs_attention)),
               &rows));
    *count = rows_count(rows);
    *out = arena_array(arena, struct series, *count);
    for (int i = 0; i < rows_count(rows); i++) {
        TRY(read_series(rows, i, arena, &(*out)[i]));
    }
    return ERR_OK;
}

enum err series_count_own(struct db *db, const char *rider_id, int64_t *out) {
    static const char sql[] = "SELECT count(*) FROM series WHERE rider_id = @rider_id AND booker_role = "
                              "'rider' AND end_time > now()";
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql, PARAMETERS(sql_text("rider_id", rider_id)), &rows));
    *out = row_integer(rows_at(rows, 0), "count");
    return ERR_OK;
}

enum err series_insert(struct db *db, const struct identity *booker, const char *key,
                       const struct series *series) {
    /* clang-format off */
    static const char sql[] =
        "INSERT INTO series (series_id, rider_id, booker_role, booker_id, idempotency_key, request_digest, time_zone,"
        "  create_time, content, version, editor_role, end_time, due_time, checked_date) "
        "VALUES (@series_id, @rider_id, @role, @id, @key, @request_digest, @time_zone,"
        "  @create_time, @content, 1, @role, @end_time, " DUE_SOON ", " AS_DATE("@checked_day") ") "
        "ON CONFLICT ON CONSTRAINT series_one_per_key DO NOTHING";
    /* clang-format on */
    g_auto(Arena) arena = {0};
    return db_run(
        db, sql,
        PARAMETERS(sql_uuid("series_id", series->series_id), sql_text("rider_id", series->rider_id),
                   sql_text("role", role_name(booker->role)), sql_text("id", booker->subject),
                   sql_text("key", key), sql_text("request_digest", series->request_digest),
                   sql_text("time_zone", series->time_zone), sql_time("create_time", series->create_ms),
                   sql_bytes("content", wire_pack(&arena, series->content)),
                   sql_time("end_time", series->end_ms), sql_integer("checked_day", series->checked_day)),
        NULL);
}

enum err series_update(struct db *db, const struct series *series) {
    static const char sql[] =
        "UPDATE series SET content = @content, editor_role = @role, end_time = @end_time,"
        "  version = version + 1, turn = turn + 1, due_time = " DUE_SOON
        " WHERE series_id = @series_id AND version = @version RETURNING version";
    g_auto(Arena) arena = {0};
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql,
               PARAMETERS(sql_uuid("series_id", series->series_id), sql_integer("version", series->version),
                          sql_bytes("content", wire_pack(&arena, series->content)),
                          sql_text("role", role_name(series->editor_role)),
                          sql_time("end_time", series->end_ms)),
               &rows));
    return rows_count(rows) > 0 ? ERR_OK : series_changed();
}

enum err series_begin_turn(struct db *db, const char *series_id, struct arena *arena, struct series *out) {
    static const char sql[] =
        "UPDATE series SET turn = turn + 1, due_time = now() + interval '20 s'"
        " WHERE series_id = @series_id RETURNING false AS needs_attention, " COLUMNS_OF_SERIES;
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql, PARAMETERS(sql_uuid("series_id", series_id)), &rows));
    return read_series(rows, 0, arena, out);
}

enum err series_end_turn(struct db *db, const struct series *series, int64_t due_ms, bool overrule) {
    /* clang-format off */
    static const char sql[] =
        "UPDATE series SET turn = turn + 1, due_time = CASE WHEN turn = @turn THEN @due_time ELSE now() END,"
        "  checked_date = CASE WHEN turn = @turn THEN " AS_DATE("@checked_day") " ELSE checked_date END "
        "WHERE series_id = @series_id AND (turn = @turn OR @overrule)";
    /* clang-format on */
    return db_run(db, sql,
                  PARAMETERS(sql_uuid("series_id", series->series_id), sql_integer("turn", series->turn),
                             sql_time("due_time", due_ms), sql_integer("checked_day", series->checked_day),
                             sql_boolean("overrule", overrule)),
                  NULL);
}

static void read_date(struct row row, struct arena *arena, struct series_date *out) {
    out->pickup_ms = row_unix_ms(row, "planned_time");
    out->ride_id = row_copy(row, "ride_id", arena);
    out->terms_digest = row_copy(row, "terms_digest", arena);
    out->problem_reason = row_copy(row, "problem_reason", arena);
    out->problem_message = row_copy(row, "problem_message", arena);
    out->was_changed = row_boolean(row, "was_changed");
    if (*out->ride_id != '\0' && !row_boolean(row, "was_withdrawn")) {
        out->ride = arena_alloc(arena, sizeof *out->ride);
        *out->ride = store_read_ride(row, arena);
    }
}

enum err series_load_dates(struct db *db, const char *series_id, int64_t first_day, int64_t last_day,
                           struct arena *arena, struct series_date **out) {
    /* clang-format off */
    static const char sql[] =
        "SELECT ride.*, " AS_DAY("date") " AS day, occurrences.pickup_time AS planned_time, terms_digest,"
        "  problem_reason, problem_message,"
        "  (SELECT first_fare_id IS NOT NULL FROM rides WHERE ride_id = ride.ride_id) AS was_changed,"
        "  (SELECT true FROM ride_events WHERE ride_id = ride.ride_id AND state = 'CANCELLED'"
        "     AND actor_id = '" SERIES_ACTOR "' || occurrences.series_id LIMIT 1) AS was_withdrawn "
        "FROM occurrences LEFT JOIN LATERAL (" SELECT_RIDES "WHERE ride_id = occurrences.ride_id LIMIT 1) AS ride ON true "
        "WHERE occurrences.series_id = @series_id AND date BETWEEN " AS_DATE("@first") " AND " AS_DATE("@last");
    /* clang-format on */
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql,
               PARAMETERS(sql_uuid("series_id", series_id), sql_integer("first", first_day),
                          sql_integer("last", last_day)),
               &rows));
    struct series_date *dates = arena_array(arena, struct series_date, last_day - first_day + 1);
    for (int64_t day = first_day; day <= last_day; day++) {
        dates[day - first_day] = (struct series_date){day, .ride_id = "", .terms_digest = "",
                                                      .problem_reason = "", .problem_message = ""};
    }
    for (int i = 0; i < rows_count(rows); i++) {
        read_date(rows_at(rows, i), arena, &dates[row_integer(rows_at(rows, i), "day") - first_day]);
    }
    *out = dates;
    return ERR_OK;
}

enum err series_save_date(struct db *db, const struct series *series, const struct series_date *date) {
    /* clang-format off */
    static const char sql[] =
        "INSERT INTO occurrences "
        "SELECT series_id, " AS_DATE("@day") ", @pickup_time, @ride_id, @terms_digest::text, turn, @reason::text,"
        "  @message::text FROM series WHERE series_id = @series_id AND turn = @turn FOR SHARE "
        "ON CONFLICT (series_id, date) DO UPDATE SET pickup_time = excluded.pickup_time, ride_id = excluded.ride_id,"
        "  terms_digest = excluded.terms_digest, turn = excluded.turn, problem_reason = excluded.problem_reason,"
        "  problem_message = excluded.problem_message RETURNING turn";
    /* clang-format on */
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql,
               PARAMETERS(sql_uuid("series_id", series->series_id), sql_integer("turn", series->turn),
                          sql_integer("day", date->day), sql_time("pickup_time", date->pickup_ms),
                          sql_uuid("ride_id", date->ride_id), sql_text("terms_digest", date->terms_digest),
                          sql_text_or_null("reason", date->problem_reason),
                          sql_text_or_null("message", date->problem_message)),
               &rows));
    return rows_count(rows) > 0 ? ERR_OK : series_changed();
}
