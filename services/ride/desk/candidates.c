/* ListCandidates: whom a dispatcher could send, and how soon each would be there. */
#include "common/base/clock.h"
#include "common/flagfall/wire/values.h"
#include "common/wire/wire.h"
#include "services/ride/dispatching/directing.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/replies.h"
#include "services/ride/store/bans.h"
#include "services/ride/store/rides.h"
#include "services/ride/store/sightings.h"
#include "services/ride/store/snapshots.h"
#include "services/ride/watching/pickup_eta.h"

#include <flagfall/v1/desk_service.pb-c.h>

enum { MAX_CANDIDATES = 50 };

/* What the cars are wanted for. Without a ride, it has only a pickup. */
struct job {
    struct point pickup;
    const struct ride *ride;
    struct bans bans;
};

static enum err read_job(struct rpc_call *call, struct job *out) {
    const struct context *context = call->context;
    const Flagfall__V1__ListCandidatesRequest *request = call->request;
    if ((*request->ride_id == '\0') == (request->pickup == NULL)) {
        return INVALID_FIELD("give one of ride_id and pickup");
    }
    if (request->pickup != NULL) {
        return wire_read_point(request->pickup, "pickup", &out->pickup);
    }
    struct ride *ride = arena_alloc(call->arena, sizeof *ride);
    TRY(store_load(context->db, request->ride_id, call->arena, ride));
    struct track track = sightings_track(context->redis, ride, MOVE_REDISPATCH, call->arena);
    bool is_aboard = ride->state == RIDE_IN_PROGRESS && track.count > 0;
    *out = (struct job){is_aboard ? track_last(track).position : ride_pickup(ride), .ride = ride};
    return bans_load(context->db, ride, call->arena, &out->bans);
}

/* The one that will last longest. What a driver is doing now is no bar to a booking ahead. */
static char *hindrance_of(const struct driver_standing *driver, const char *driver_id,
                          const struct job *job) {
    if (driver->hindrance != HINDRANCE_NONE) {
        return "SUSPENDED";
    }
    if (job->ride != NULL && (directed_offer_check_fit(driver, &job->ride->fare) != ERR_OK ||
                              bans_check_driver(&job->bans, driver_id) != ERR_OK)) {
        return "UNSUITABLE";
    }
    if (job->ride != NULL && job->ride->state == RIDE_SCHEDULED) {
        return "";
    }
    if (driver->is_off_duty || driver->is_paused) {
        return driver->is_off_duty ? "OFF_DUTY" : "PAUSED";
    }
    return driver->holds_offer || driver->rides_held >= driver->max_rides ? "BUSY" : "";
}

static enum err weigh(struct rpc_call *call, const struct job *job, const struct car *car,
                      const Flagfall__Internal__V1__DriverSnapshot *snapshot,
                      Flagfall__V1__DeskCandidate *out) {
    const struct context *context = call->context;
    struct driver_standing standing = directing_standing(snapshot);
    struct plan plan = {0};
    TRY(standing.rides_held > 0 ? store_load_plan(context->db, car->driver_id, call->arena, &plan) : ERR_OK);
    int64_t eta_ms =
        pickup_eta_after_plan_ms(context->router, &plan, road_place_or(car->road, car->position),
                                 car->road.heading, job->ride != NULL ? job->ride->ride_id : "", job->pickup);
    out->pickup_eta = wire_duration(call->arena, eta_ms);
    out->rides_held = (uint32_t)standing.rides_held;
    out->hindrance = hindrance_of(&standing, car->driver_id, job);
    return ERR_OK;
}

static int best_first(const void *a, const void *b) {
    const Flagfall__V1__DeskCandidate *one = *(Flagfall__V1__DeskCandidate *const *)a;
    const Flagfall__V1__DeskCandidate *other = *(Flagfall__V1__DeskCandidate *const *)b;
    int64_t later_ms = wire_duration_ms(one->pickup_eta) - wire_duration_ms(other->pickup_eta);
    int by_hindrance = (*one->hindrance != '\0') - (*other->hindrance != '\0');
    return by_hindrance != 0 ? by_hindrance : (later_ms > 0) - (later_ms < 0);
}

static size_t index_of(char *const *driver_ids, const char *driver_id) {
    size_t index = 0;
    while (strcmp(driver_ids[index], driver_id) != 0) {
        index++;
    }
    return index;
}

enum err handle_list_candidates(struct rpc_call *call) {
    static const char names_sql[] = "SELECT driver_id, display_name, call_sign, plate FROM drivers"
                                    " WHERE driver_id = ANY (@driver_ids::text[])";
    const struct context *context = call->context;
    struct job job = {0};
    TRY(read_job(call, &job));

    g_autoptr(GeoindexView) view = geoindex_view_new(context->index, clock_unix_ms());
    struct geoindex_query query = {job.pickup, GEOINDEX_MAX_RADIUS_M, .limit = MAX_CANDIDATES};
    struct geoindex_hit hits[MAX_CANDIDATES];
    char *driver_ids[MAX_CANDIDATES] = {0};
    size_t count = 0;
    TRY(geoindex_nearest(view, &query, hits, &count));
    for (size_t i = 0; i < count; i++) {
        driver_ids[i] = arena_text(call->arena, hits[i].car->driver_id);
    }

    /* Drivers are never deleted, so each snapshot has a row among the names that are read after it. */
    Flagfall__Internal__V1__DriverSnapshots snapshots = FLAGFALL__INTERNAL__V1__DRIVER_SNAPSHOTS__INIT;
    g_autoptr(Rows) names = NULL;
    TRY(snapshots_read(context->db, driver_ids, count, call->arena, &snapshots));
    TRY(db_run(context->db, names_sql, PARAMETERS(sql_array(call->arena, "driver_ids", driver_ids, count)),
               &names));
    Flagfall__V1__DeskCandidate *named[MAX_CANDIDATES] = {0};
    for (int i = 0; i < rows_count(names); i++) {
        Flagfall__V1__DeskCandidate *candidate =
            wire_new(call->arena, &flagfall__v1__desk_candidate__descriptor);
        fill_from_row(candidate, rows_at(names, i), call->arena);
        named[index_of(driver_ids, candidate->driver_id)] = candidate;
    }

    Flagfall__V1__ListCandidatesResponse *reply = call->reply;
    reply->candidates = arena_array(call->arena, Flagfall__V1__DeskCandidate *, MAX_CANDIDATES);
    for (size_t i = 0; i < snapshots.n_drivers; i++) {
        size_t at = index_of(driver_ids, snapshots.drivers[i]->driver_id);
        g_assert(named[at] != NULL);
        TRY(weigh(call, &job, hits[at].car, snapshots.drivers[i], named[at]));
        reply->candidates[reply->n_candidates++] = named[at];
    }
    qsort((void *)reply->candidates, reply->n_candidates, sizeof *reply->candidates, best_first);
    return ERR_OK;
}
