/* RateRide. A person's ratings are numbered, so of two that come at once one clashes, and is made again. */
#include "services/ride/administering/ratings.h"

#include "domain/ride/rating.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/store/rides.h"
#include "services/ride/store/snapshots.h"

#include <flagfall/v1/people_service.pb-c.h>

enum { MAX_ATTEMPTS = 8 };

struct verdict {
    const char *ride_id, *role, *subject; /* Of the one who is rated. */
    const char *author_role, *author_id, *comment;
    int stars;
};

#define VERDICT_PARAMETERS(verdict)                                                                          \
    sql_text("ride_id", (verdict)->ride_id), sql_text("role", (verdict)->role),                              \
        sql_text("subject", (verdict)->subject)

static enum err save(struct db *db, const struct verdict *verdict, int64_t number, struct rating rating) {
    static const char sql[] =
        "WITH new_rating AS ("
        "  INSERT INTO ratings (role, subject, number, ride_id, stars, rating, weight)"
        "  VALUES (@role, @subject, @number, @ride_id::uuid, @stars, @rating, @weight)),"
        "new_case AS (INSERT INTO cases (ride_id, kind, text, stars, author_role, author_id)"
        "  SELECT @ride_id::uuid, 'LOW_RATING', @comment::text, @stars, @author_role::text, @author_id::text "
        "WHERE @is_low),"
        "new_note AS (INSERT INTO office_notes (ride_id, text, stars, author_role, author_id)"
        "  SELECT @ride_id::uuid, @comment, @stars, @author_role, @author_id WHERE NOT @is_low AND @comment "
        "<> '') "
        "UPDATE drivers SET rating = @rating, version = version + 1"
        " WHERE driver_id = @subject AND @role = 'driver'";
    enum err err = db_run(
        db, sql,
        PARAMETERS(VERDICT_PARAMETERS(verdict), sql_integer("number", number),
                   sql_integer("stars", verdict->stars), sql_real("rating", rating.stars),
                   sql_integer("weight", rating.weight), sql_text("comment", verdict->comment),
                   sql_text("author_role", verdict->author_role), sql_text("author_id", verdict->author_id),
                   sql_boolean("is_low", verdict->stars <= MAX_LOW_STARS)),
        NULL);
    return err == ERR_WRONG_STATE ? FAIL(ERR_STALE, "RATING_CHANGED", "other ratings kept coming: try again")
                                  : err;
}

static enum err add(struct db *db, const struct verdict *verdict) {
    static const char sql[] =
        "SELECT last.*, (SELECT stars FROM ratings WHERE ride_id = @ride_id AND role = @role) AS given,"
        "  coalesce((SELECT rating FROM drivers WHERE driver_id = @subject AND @role = 'driver'), rating) AS "
        "shown "
        "FROM (VALUES (true)) AS always LEFT JOIN (SELECT number, rating, weight FROM ratings"
        "  WHERE role = @role AND subject = @subject ORDER BY number DESC LIMIT 1) AS last ON true";
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql, PARAMETERS(VERDICT_PARAMETERS(verdict)), &rows));
    struct row row = rows_at(rows, 0);
    int given = (int)row_integer(row, "given");
    if (given != 0) {
        return given == verdict->stars ? ERR_OK
                                       : FAIL(ERR_WRONG_STATE, "ALREADY_RATED",
                                              "you have rated this ride already, with %d", given);
    }
    struct rating earned = {(float)row_real(row, "rating"), row_integer(row, "weight")};
    return save(db, verdict, row_integer(row, "number") + 1,
                rating_add(earned, (float)row_real(row, "shown"), verdict->stars));
}

enum err ratings_give(const struct context *context, const struct ride *ride, enum role by, int stars,
                      const char *comment) {
    TRY(check_range("stars", stars, MIN_STARS, MAX_STARS));
    if (ride->state != RIDE_COMPLETED) {
        return FAIL(ERR_WRONG_STATE, "WRONG_STATE", "the ride is %s, and only a COMPLETED one can be rated",
                    ride_state_names[ride->state]);
    }
    bool rates_driver = by == ROLE_RIDER;
    g_autofree char *trimmed = g_strstrip(g_strdup(comment));
    const struct verdict verdict = {
        .ride_id = ride->ride_id,
        .role = role_name(rates_driver ? ROLE_DRIVER : ROLE_RIDER),
        .subject = rates_driver ? ride->driver_id : ride->rider_id,
        .author_role = role_name(by),
        .author_id = rates_driver ? ride->rider_id : ride->driver_id,
        .comment = trimmed,
        .stars = stars,
    };
    enum err err = ERR_STALE;
    for (int attempt = 0; attempt < MAX_ATTEMPTS && err == ERR_STALE; attempt++) {
        err = add(context->db, &verdict);
    }
    TRY(err);
    return rates_driver ? snapshot_refresh(context->db, context->redis, verdict.subject) : ERR_OK;
}

enum err handle_rate_ride(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__RateRideRequest *request = call->request;
    struct ride ride;
    TRY(store_load_for(context->db, &call->caller, request->ride_id, call->arena, &ride));
    return ratings_give(context, &ride, call->caller.role, request->stars, request->comment);
}
