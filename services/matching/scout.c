/* Rides pile up when cars are scarce, and then each search would walk past every busy car in its radius. So a
 * neighbourhood with many rides is surveyed once a round, for the nearest cars that any ride could use. Its
 * rides search the survey, and go to the index only if they would look past the survey's edge. */
#include "services/matching/scout.h"

#include "common/flagfall/geoindex/search.h"
#include "common/flagfall/live/lease.h"
#include "common/runtime/log.h"
#include "domain/dispatch/car_list.h"

#include <math.h>

enum {
    BENCH_MS = 2000,
    /* Then the leased cars of the last search are simply left out, and the next round looks further. */
    MAX_SEARCHES = 16,

    SEARCHES_WORTH_A_SURVEY = 16,
    NEIGHBOURHOOD_M = 2000,
    SURVEY_LIMIT = 256,
};

/* For the pickups within NEIGHBOURHOOD_M of its center. */
struct survey {
    struct point center;
    size_t searches;
    struct car_list *cars; /* NULL until it is taken. */
    double edge_m;         /* It has every car of use whose way to the center is shorter than this. */
};

struct scout {
    struct redis *redis;
    struct geoindex_reader *index;
    const struct dispatch_rules *rules;
    GHashTable *benched; /* Driver id to until when. */

    int64_t now_ms;
    struct geoindex_view *view;
    GHashTable *checked, *leased; /* Sets of the view's cars. */
    GArray *surveys;
};

static void survey_clear(void *survey) {
    car_list_free(((struct survey *)survey)->cars);
}

struct scout *scout_new(struct redis *redis, const struct dispatch_rules *rules) {
    struct scout *scout = g_new(struct scout, 1);
    *scout = (struct scout){
        .redis = redis,
        .index = geoindex_reader_new(redis),
        .rules = rules,
        .benched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .checked = g_hash_table_new(NULL, NULL),
        .leased = g_hash_table_new(NULL, NULL),
        .surveys = g_array_new(false, false, sizeof(struct survey)),
    };
    g_array_set_clear_func(scout->surveys, survey_clear);
    return scout;
}

void scout_free(struct scout *scout) {
    if (scout != NULL) {
        g_clear_pointer(&scout->view, geoindex_view_free);
        geoindex_reader_free(scout->index);
        g_hash_table_unref(scout->benched);
        g_hash_table_unref(scout->checked);
        g_hash_table_unref(scout->leased);
        g_array_unref(scout->surveys);
        g_free(scout);
    }
}

void scout_bench(struct scout *scout, const char *driver_id) {
    int64_t until_ms = scout->now_ms + BENCH_MS;
    g_hash_table_insert(scout->benched, g_strdup(driver_id), g_memdup2(&until_ms, sizeof until_ms));
}

static gboolean has_passed(G_GNUC_UNUSED void *driver_id, void *until_ms, void *now_ms) {
    return *(const int64_t *)until_ms <= *(const int64_t *)now_ms;
}

void scout_begin_round(struct scout *scout, int64_t now_ms) {
    scout->now_ms = now_ms;
    g_array_set_size(scout->surveys, 0);
    g_hash_table_foreach_remove(scout->benched, has_passed, &now_ms);
    g_hash_table_remove_all(scout->checked);
    g_hash_table_remove_all(scout->leased);
    g_clear_pointer(&scout->view, geoindex_view_free);
    scout->view = geoindex_view_new(scout->index, now_ms);
}

enum err scout_outage(const struct scout *scout) {
    return failure_raise(&scout->view->outage);
}

/* As far as the scout has learned. */
static enum outcome screen_claims(const struct scout *scout, const struct car *car) {
    if (g_hash_table_contains(scout->leased, car)) {
        return OUTCOME_LEASED;
    }
    bool benched =
        g_hash_table_size(scout->benched) > 0 && g_hash_table_contains(scout->benched, car->driver_id);
    return benched ? OUTCOME_DRIVER_UNAVAILABLE : OUTCOME_ELIGIBLE;
}

/* Each car's lease is read once a round. One that was abandoned would keep a free car idle until it ran out.
 * One that cannot be read counts as free, since PostgreSQL has the last word. */
static void check_leases(struct scout *scout, const struct car **cars, size_t count) {
    const struct car *asked[CAR_SEARCH_MAX_LIMIT];
    size_t asked_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (g_hash_table_add(scout->checked, (void *)cars[i])) {
            asked[asked_count++] = cars[i];
        }
    }
    if (asked_count == 0) {
        return;
    }
    g_autoptr(RedisBatch) batch = redis_batch_new();
    for (size_t i = 0; i < asked_count; i++) {
        lease_check(batch, asked[i]->driver_id);
    }
    if (redis_run(scout->redis, batch) != ERR_OK) {
        log_debug("leases not read", LOG_ERROR);
    }

    g_autoptr(RedisBatch) releases = redis_batch_new();
    for (size_t i = 0; i < asked_count; i++) {
        const struct car *car = asked[i];
        const redisReply *lease = redis_batch_answer(batch, i);
        if (lease == NULL) {
            continue;
        }
        if (car_can_take_ride(car) && lease_is_abandoned(lease, scout->now_ms)) {
            lease_release(releases, car->driver_id, lease->str);
        } else if (lease_is_held(lease)) {
            g_hash_table_add(scout->leased, (void *)car);
        }
    }
    if (redis_run(scout->redis, releases) != ERR_OK) {
        log_debug("leases not released", LOG_ERROR);
    }
}

static bool is_of_use(const struct car *car, void *context) {
    const struct scout *scout = context;
    return dispatch_could_use(scout->rules, car, scout->now_ms) &&
           screen_claims(scout, car) == OUTCOME_ELIGIBLE;
}

/* A cluster's outage fails one search, and not the round. */
static enum err unless_partly_away(const struct scout *scout, enum err err) {
    return scout->view->outage.err != ERR_OK ? ERR_OK : err;
}

static enum err take_survey(struct scout *scout, struct survey *survey) {
    double radius_m = (double)MAX(scout->rules->radius_m, scout->rules->wide_radius_m) + NEIGHBOURHOOD_M;
    struct geoindex_query query = {survey->center, radius_m, SURVEY_LIMIT, is_of_use, scout, .by_way = true};
    struct geoindex_hit hits[SURVEY_LIMIT];
    size_t count = 0;
    TRY(geoindex_nearest(scout->view, &query, hits, &count));

    survey->edge_m = count == SURVEY_LIMIT ? hits[count - 1].distance_m : radius_m;
    survey->cars = car_list_new();
    for (size_t i = 0; i < count; i++) {
        car_list_add(survey->cars, hits[i].car);
    }
    return ERR_OK;
}

/* Good until the next call. */
static struct survey *survey_around(struct scout *scout, struct point pickup) {
    GArray *surveys = scout->surveys;
    size_t at = 0;
    while (at < surveys->len &&
           point_distance_m(g_array_index(surveys, struct survey, at).center, pickup) > NEIGHBOURHOOD_M) {
        at++;
    }
    if (at == surveys->len) {
        struct survey survey = {.center = pickup};
        g_array_append_val(surveys, survey);
    }
    return &g_array_index(surveys, struct survey, at);
}

/* False if the survey cannot tell. */
static bool search_survey(const struct survey *survey, const struct car_search *search,
                          const struct car **cars, size_t *count) {
    double room_m = survey->edge_m - point_distance_m(survey->center, search->center);
    if (survey->cars == NULL || room_m <= 0 || search->en_route) {
        return false;
    }
    *count = car_list_find(survey->cars, search, cars);
    bool is_full = *count == search->limit;
    return (is_full ? car_way_m(cars[*count - 1], search->center) : search->radius_m) < room_m;
}

static enum err search_index(struct scout *scout, const struct car_search *search, const struct car **cars,
                             size_t *count) {
    struct geoindex_query query = {search->center,    search->radius_m, search->limit,
                                   search->accepts,   search->context,  .by_way = !search->en_route,
                                   .takes_part = true};
    struct geoindex_hit hits[CAR_SEARCH_MAX_LIMIT];
    TRY(geoindex_nearest(scout->view, &query, hits, count));
    for (size_t i = 0; i < *count; i++) {
        cars[i] = hits[i].car;
    }
    return ERR_OK;
}

struct wanted_cars {
    const struct scout *scout;
    const struct car_search *search;
};

static bool is_wanted(const struct car *car, void *context) {
    const struct wanted_cars *wanted = context;
    return wanted->search->accepts(car, wanted->search->context) &&
           screen_claims(wanted->scout, car) == OUTCOME_ELIGIBLE;
}

/* The index knows nothing of leases, so the search is repeated until none of what it finds is leased. */
enum err scout_find_cars(void *context, const struct car_search *search, const struct car **cars,
                         size_t *count) {
    struct scout *scout = context;
    struct survey *survey = survey_around(scout, search->center);
    if (++survey->searches == SEARCHES_WORTH_A_SURVEY) {
        TRY(unless_partly_away(scout, take_survey(scout, survey)));
    }
    struct wanted_cars wanted = {scout, search};
    struct car_search unclaimed = {search->center, search->radius_m, search->limit,
                                   is_wanted,      &wanted,          search->en_route};

    for (int searches = 1;; searches++) {
        size_t found = 0;
        if (!search_survey(survey, &unclaimed, cars, &found)) {
            found = 0;
            TRY(unless_partly_away(scout, search_index(scout, &unclaimed, cars, &found)));
        }
        check_leases(scout, cars, found);
        *count = 0;
        for (size_t i = 0; i < found; i++) {
            if (!g_hash_table_contains(scout->leased, cars[i])) {
                cars[(*count)++] = cars[i];
            }
        }
        if (*count == found || found < search->limit || searches == MAX_SEARCHES) {
            return ERR_OK;
        }
    }
}

struct dropped_cars {
    const struct scout *scout;
    const struct round *round;
    const struct choice *choice;
};

static enum outcome why_dropped(const struct dropped_cars *dropped, const struct car *car) {
    const struct round *round = dropped->round;
    enum outcome outcome = dispatch_screen(round->rules, dropped->choice->request, car, round->now_ms);
    outcome = outcome == OUTCOME_ELIGIBLE ? screen_claims(dropped->scout, car) : outcome;
    return outcome == OUTCOME_ELIGIBLE && car->engaged ? OUTCOME_BUSY : outcome; /* Its plan leads too far. */
}

static bool was_dropped(const struct car *car, void *context) {
    const struct dropped_cars *dropped = context;
    for (size_t i = 0; i < dropped->choice->candidate_count; i++) {
        if (dropped->choice->candidates[i].car == car) {
            return false;
        }
    }
    return why_dropped(dropped, car) != OUTCOME_ELIGIBLE;
}

/* A car beyond a full list of candidates would have had no part, whatever its state. */
static double radius_of_interest_m(const struct choice *choice) {
    if (!choice->search_was_full) {
        return choice->radius_m;
    }
    double radius_m = 0;
    for (size_t i = 0; i < choice->candidate_count; i++) {
        radius_m =
            fmax(radius_m, point_distance_m(choice->request->pickup, choice->candidates[i].car->position));
    }
    return radius_m;
}

enum err scout_find_dropped(struct scout *scout, const struct round *round, const struct choice *choice,
                            struct candidate *dropped, size_t *count) {
    struct dropped_cars context = {scout, round, choice};
    struct geoindex_query query = {choice->request->pickup,
                                   radius_of_interest_m(choice),
                                   (size_t)round->rules->candidates,
                                   was_dropped,
                                   .context = &context,
                                   .takes_part = true};
    struct geoindex_hit hits[DISPATCH_MAX_CANDIDATES];
    TRY(geoindex_nearest(scout->view, &query, hits, count));
    for (size_t i = 0; i < *count; i++) {
        const struct car *car = hits[i].car;
        dropped[i] =
            (struct candidate){.car = car, .placing.drive_s = NAN, .outcome = why_dropped(&context, car)};
    }
    return ERR_OK;
}
