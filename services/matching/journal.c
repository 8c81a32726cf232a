#include "services/matching/journal.h"

#include "common/flagfall/explain/explain.h"
#include "common/flagfall/wire/values.h"
#include "common/runtime/log.h"
#include "common/wire/wire.h"

#include <math.h>

/* A ride that only waits has several rounds a second, nearly all alike. It is looked at this often, and then
 * after each such part of its wait, so that an hour takes fewer rounds than are kept. */
enum { QUIET_PERIOD_MS = 2000, QUIET_PARTS = 6 };

struct entry {
    const struct action *action;
    Flagfall__V1__DispatchRound *round;
    Flagfall__V1__Candidate *offer; /* NULL if the round made none. */
};

struct journal_page {
    struct entry *entries;
    size_t count;
};

static Flagfall__V1__Candidate *add_candidate(struct arena *arena, Flagfall__V1__DispatchRound *round,
                                              const struct candidate *candidate) {
    Flagfall__V1__Candidate *message = wire_new(arena, &flagfall__v1__candidate__descriptor);
    message->driver_id = (char *)candidate->car->driver_id;
    message->outcome = (char *)outcome_code(candidate->outcome);
    if (isfinite(candidate_eta_s(candidate))) {
        message->pickup_eta = wire_duration(arena, llround(candidate_eta_s(candidate) * 1000));
    }
    return round->candidates[round->n_candidates++] = message;
}

static void name_missing_features(struct arena *arena, const struct waiting_ride *ride, const struct car *car,
                                  Flagfall__V1__Candidate *message) {
    message->missing_features = arena_array(arena, char *, ride->request.need_count);
    for (size_t i = 0; i < ride->request.need_count; i++) {
        if (!car_has_feature(car, ride->request.needs[i])) {
            message->missing_features[message->n_missing_features++] = ride->need_names[i];
        }
    }
}

static enum err describe(const struct journal *journal, struct round *round, const struct action *action,
                         struct entry *entry) {
    const struct choice *choice = action->choice;
    struct candidate dropped[DISPATCH_MAX_CANDIDATES];
    size_t dropped_count = 0;
    TRY(scout_find_dropped(journal->scout, round, choice, dropped, &dropped_count));

    struct arena *arena = &round->arena;
    Flagfall__V1__DispatchRound *message = wire_new(arena, &flagfall__v1__dispatch_round__descriptor);
    message->time = wire_timestamp(arena, round->now_ms);
    message->search_radius_meters = choice->radius_m;
    message->candidates =
        arena_array(arena, Flagfall__V1__Candidate *, choice->candidate_count + dropped_count);
    *entry = (struct entry){.action = action, .round = message};
    for (size_t i = 0; i < choice->candidate_count; i++) {
        Flagfall__V1__Candidate *candidate = add_candidate(arena, message, &choice->candidates[i]);
        if (&choice->candidates[i] == choice_offer(choice)) {
            candidate->offer_id = (char *)action->offer_id;
            entry->offer = candidate;
        }
    }
    for (size_t i = 0; i < dropped_count; i++) {
        Flagfall__V1__Candidate *candidate = add_candidate(arena, message, &dropped[i]);
        if (dropped[i].outcome == OUTCOME_LACKS_FEATURE) {
            name_missing_features(arena, action->ride, dropped[i].car, candidate);
        }
    }
    return ERR_OK;
}

/* The same for rounds that tell the same story, whatever the order and the times. */
static unsigned digest(const Flagfall__V1__DispatchRound *round) {
    unsigned sum = (unsigned)round->search_radius_meters;
    for (size_t i = 0; i < round->n_candidates; i++) {
        sum += g_str_hash(round->candidates[i]->driver_id) * (g_str_hash(round->candidates[i]->outcome) | 1);
    }
    return sum;
}

static void store(const struct journal *journal, struct redis_batch *batch) {
    if (redis_run(journal->redis, batch) != ERR_OK) {
        log_debug("rounds not recorded", LOG_ERROR);
    }
}

/* Around a crowd the cars change all the time, and each of its rides would fill its list. */
static bool is_due(const struct action *action, int64_t now_ms) {
    const struct waiting_ride *ride = action->ride;
    if (action->offer != NULL || action->gives_up || ride->explained_ms == 0) {
        return true;
    }
    int64_t period_ms = MAX(QUIET_PERIOD_MS, (now_ms - ride->request.received_ms) / QUIET_PARTS);
    return !ride->request.in_crowd && now_ms - ride->explained_ms >= period_ms;
}

struct journal_page *journal_write(const struct journal *journal, struct round *round,
                                   const struct action *actions) {
    struct journal_page *page = arena_array(&round->arena, struct journal_page, 1);
    page->entries = arena_array(&round->arena, struct entry, round->ride_count);
    g_autoptr(RedisBatch) batch = redis_batch_new();

    for (const struct action *action = actions; action < actions + round->ride_count; action++) {
        struct waiting_ride *ride = action->ride;
        struct entry *entry = &page->entries[page->count];
        if (!is_due(action, round->now_ms) || describe(journal, round, action, entry) != ERR_OK) {
            continue;
        }
        ride->explained_ms = round->now_ms;
        unsigned story = digest(entry->round);
        if (story != ride->explained_digest || action->offer != NULL) {
            ride->explained_digest = story;
            explain_append(batch, ride->ride_id, entry->round, journal->ttl_s);
            page->count++;
        }
    }
    store(journal, batch);
    return page;
}

void journal_correct(const struct journal *journal, struct journal_page *page) {
    g_autoptr(RedisBatch) batch = redis_batch_new();
    for (struct entry *entry = page->entries; entry < page->entries + page->count; entry++) {
        const struct action *action = entry->action;
        if (entry->offer != NULL && action->offer->outcome != OUTCOME_OFFERED) {
            explain_retract(batch, action->ride->ride_id, entry->round);
            entry->offer->outcome = (char *)outcome_code(action->offer->outcome);
            if (action->offer->outcome != OUTCOME_PROPOSAL_FAILED) { /* That one may yet have taken effect. */
                entry->offer->offer_id = "";
            }
            explain_append(batch, action->ride->ride_id, entry->round, journal->ttl_s);
        }
    }
    store(journal, batch);
}
