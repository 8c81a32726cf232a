#include "domain/dispatch/decide.h"

#include "domain/dispatch/crowd.h"
#include "domain/dispatch/policy.h"

#include <assert.h>
#include <math.h>

enum {
    /* A wide search also takes more cars, or it would find the same ones again when those cannot be used. */
    WIDE_LIMIT_FACTOR = 2,
    MAX_FINISHING_CARS = 4,
};

static_assert(WIDE_LIMIT_FACTOR * DISPATCH_MAX_CANDIDATES <= CAR_SEARCH_MAX_LIMIT, "a wide search must fit");

/* One ride's search, and the cars that it has found. */
struct search {
    const struct round *round;
    const struct city *city;
    struct choice *choice;
    const struct car *cars[CAR_SEARCH_MAX_LIMIT + MAX_FINISHING_CARS];
    size_t count;
    bool passed_coarse_car;
};

static enum outcome screen_if_free(const struct search *search, const struct car *car) {
    const struct round *round = search->round;
    return car->engaged ? OUTCOME_BUSY
                        : dispatch_screen(round->rules, search->choice->request, car, round->now_ms);
}

static bool is_free(const struct car *car, void *context) {
    struct search *search = context;
    enum outcome outcome = screen_if_free(search, car);
    search->passed_coarse_car |= outcome == OUTCOME_COARSE_POSITION;
    return outcome == OUTCOME_ELIGIBLE;
}

static bool is_free_but_coarse(const struct car *car, void *search) {
    return screen_if_free(search, car) == OUTCOME_COARSE_POSITION;
}

static bool is_finishing(const struct car *car, void *context) {
    const struct search *search = context;
    return dispatch_can_await(search->round->rules, search->choice->request, car, search->round->now_ms);
}

static enum err find_more(struct search *search, size_t limit, bool (*accepts)(const struct car *, void *)) {
    struct car_search query = {
        .center = search->choice->request->pickup,
        .radius_m = search->choice->radius_m,
        .limit = limit,
        .accepts = accepts,
        .context = search,
    };
    size_t found = 0;
    TRY(search->city->find_cars(search->city->context, &query, search->cars + search->count, &found));
    search->count += found;
    return ERR_OK;
}

static bool found_somebody(const struct search *search) {
    for (size_t i = 0; i < search->count; i++) {
        if (!request_failed_to_reach(search->choice->request, search->cars[i]->driver_id)) {
            return true;
        }
    }
    return false;
}

static enum err find_free_cars(struct search *search) {
    const struct dispatch_rules *rules = search->round->rules;
    struct request *request = search->choice->request;
    size_t limit = crowd_breadth(request, (size_t)rules->candidates);

    request->widened |= request_refusal_count(request) >= (size_t)rules->widen_after_refusals;
    if (!request->widened) {
        search->choice->radius_m = (double)rules->radius_m;
        TRY(find_more(search, limit, is_free));
        request->widened = !found_somebody(search);
    }
    if (request->widened) {
        search->choice->radius_m = (double)MAX(rules->wide_radius_m, rules->radius_m);
        search->count = 0;
        limit = crowd_breadth(request, WIDE_LIMIT_FACTOR * (size_t)rules->candidates);
        TRY(find_more(search, limit, is_free));
    }
    /* Every phone near a mast claims the same spot, so these take only the room that others have left. */
    if (search->passed_coarse_car && search->count < limit) {
        TRY(find_more(search, limit - search->count, is_free_but_coarse));
    }
    search->choice->search_was_full = search->count == limit;
    return ERR_OK;
}

static size_t number_car(GHashTable *numbers, const struct car *car) {
    void *number = NULL;
    if (!g_hash_table_lookup_extended(numbers, car, NULL, &number)) {
        number = GSIZE_TO_POINTER(g_hash_table_size(numbers));
        g_hash_table_insert(numbers, (void *)car, number);
    }
    return GPOINTER_TO_SIZE(number);
}

static enum err find_candidates(struct round *round, const struct city *city, struct choice *choice,
                                GHashTable *car_numbers) {
    struct search search = {.round = round, .city = city, .choice = choice};
    TRY(find_free_cars(&search));
    if (round->rules->policy == POLICY_LOOKAHEAD) {
        TRY(find_more(&search, MAX_FINISHING_CARS, is_finishing));
    }

    choice->candidates = arena_array(&round->arena, struct candidate, search.count);
    choice->candidate_count = search.count;
    for (size_t i = 0; i < search.count; i++) {
        const struct car *car = search.cars[i];
        struct candidate *candidate = &choice->candidates[i];
        *candidate = (struct candidate){
            .car = car,
            .car_number = number_car(car_numbers, car),
            .free_in_s = car->engaged ? dispatch_free_in_s(round->rules, car) : 0,
        };
        candidate->drive_s =
            round->rules->travel_scale *
            roads_seconds(&city->roads, candidate_origin(candidate), !car->engaged, choice->request->pickup);
    }
    return ERR_OK;
}

static enum outcome judge_drive(const struct dispatch_rules *rules, const struct candidate *candidate) {
    if (isinf(candidate->drive_s)) {
        return OUTCOME_NO_ROUTE;
    }
    return candidate->drive_s > (double)rules->max_pickup_s ? OUTCOME_TOO_FAR : OUTCOME_ELIGIBLE;
}

static void drop_unfit(const struct dispatch_rules *rules, struct choice *choice) {
    bool has_somebody = false, has_placed_car = false;
    for (size_t i = 0; i < choice->candidate_count; i++) {
        struct candidate *candidate = &choice->candidates[i];
        candidate->outcome = judge_drive(rules, candidate);
        bool is_somebody = candidate->outcome == OUTCOME_ELIGIBLE && !candidate->car->engaged &&
                           !request_failed_to_reach(choice->request, candidate->car->driver_id);
        has_somebody |= is_somebody;
        has_placed_car |= is_somebody && !candidate->car->coarse;
    }
    choice->request->widened |= !has_placed_car;

    for (size_t i = 0; has_somebody && i < choice->candidate_count; i++) {
        struct candidate *candidate = &choice->candidates[i];
        if (request_failed_to_reach(choice->request, candidate->car->driver_id)) {
            candidate->outcome = OUTCOME_UNREACHED_EARLIER;
        }
    }
}

static bool was_crowded_out(const struct choice *choice) {
    for (size_t i = 0; i < choice->candidate_count; i++) {
        if (choice->candidates[i].outcome != OUTCOME_GIVEN_TO_OTHER_RIDE) {
            return false;
        }
    }
    return choice->search_was_full;
}

/* When a crowd's whole front is served, the rides behind it have yet to look. */
static bool is_crowded(const struct round *round) {
    bool offered = false, crowded_out = false;
    for (const struct choice *choice = round->choices; choice < round->choices + round->ride_count;
         choice++) {
        bool offers = choice_offer(choice) != NULL;
        offered |= offers;
        crowded_out |=
            was_crowded_out(choice) || (offers && choice->request->in_crowd && choice->search_was_full);
    }
    return offered && crowded_out;
}

/* Others took cars that hid further ones. */
static bool may_have_missed_a_car(const struct choice *choice, const bool *taken) {
    for (size_t i = 0; choice->search_was_full && i < choice->candidate_count; i++) {
        if (taken[choice->candidates[i].car_number]) {
            return true;
        }
    }
    return false;
}

static void note_who_found_no_car(struct round *round) {
    bool *taken = arena_array(&round->arena, bool, round->car_count);
    for (const struct choice *choice = round->choices; choice < round->choices + round->ride_count;
         choice++) {
        if (choice->chosen != NULL) {
            taken[choice->chosen->car_number] = true;
        }
    }
    for (struct choice *choice = round->choices; choice < round->choices + round->ride_count; choice++) {
        bool found_none = choice->chosen == NULL && !may_have_missed_a_car(choice, taken);
        choice->found_no_car = found_none && choice->radius_m >= (double)round->rules->wide_radius_m;
        /* A crowd sees a few cars come free in every round, and would otherwise never look further. */
        choice->request->widened |= found_none && choice->request->in_crowd;
    }
}

static int by_seniority(const void *left, const void *right, void *now_ms) {
    int64_t left_ms = request_seniority_ms(((const struct choice *)left)->request, *(int64_t *)now_ms);
    int64_t right_ms = request_seniority_ms(((const struct choice *)right)->request, *(int64_t *)now_ms);
    return (left_ms < right_ms) - (left_ms > right_ms);
}

enum err round_decide(const struct dispatch_rules *rules, const struct city *city,
                      struct request *const *requests, size_t request_count, int64_t now_ms,
                      struct round *out) {
    assert(rules->candidates <= DISPATCH_MAX_CANDIDATES);
    *out = (struct round){.rules = rules, .now_ms = now_ms, .ride_count = request_count};
    out->choices = arena_array(&out->arena, struct choice, request_count);
    for (size_t i = 0; i < request_count; i++) {
        out->choices[i].request = requests[i];
    }
    g_sort_array(out->choices, request_count, sizeof *out->choices, by_seniority, &now_ms);

    g_autoptr(GHashTable) car_numbers = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < request_count; i++) {
        TRY(find_candidates(out, city, &out->choices[i], car_numbers));
    }
    out->car_count = g_hash_table_size(car_numbers);

    for (size_t i = 0; i < request_count; i++) {
        drop_unfit(rules, &out->choices[i]);
    }
    policy_choose(out);
    note_who_found_no_car(out);
    out->crowded = is_crowded(out);
    return ERR_OK;
}
