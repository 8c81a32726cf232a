/* A round:  decide (domain/dispatch) -> bid, if there are other matchers -> lease -> write down -> propose ->
 * acknowledge to Kafka.
 *
 * Whatever fails, the rides stay, and the next round starts over from the index. */
#include "services/matching/matcher.h"

#include "common/base/clock.h"
#include "common/base/doze.h"
#include "common/base/worker.h"
#include "common/flagfall/dispatch/roads.h"
#include "common/flagfall/geoindex/feeding.h"
#include "common/runtime/log.h"
#include "common/runtime/metrics.h"
#include "domain/dispatch/crowd.h"
#include "services/matching/inbox.h"
#include "services/matching/journal.h"
#include "services/matching/offers.h"
#include "services/matching/peers.h"

METRIC(HISTOGRAM, matching_round_seconds, "How long each round of dispatch took.");
METRIC(COUNTER, matching_failed_rounds_total, "Rounds cut short by Redis or the ride service.");
METRIC(COUNTER, matching_proposals_total, "Drivers chosen for a ride, by what came of it.");
METRIC(HISTOGRAM, matching_first_offer_seconds, "From booking to the first offer, for rides now.");

enum {
    IDLE_WAIT_MS = 200,
    LONGEST_REST_MS = 500,
    GIVE_UP_MARGIN_MS = 1500, /* Before the deadline, when the ride service would blame dispatch instead. */
    LONGEST_NOTICE_MS = 2500, /* Slow rounds add their own length to that margin, up to this. */
    STALL_MS = 5000,          /* A gap this long between rounds is a break in the search. */
    COMPLAINT_PERIOD_MS = 10000,
};

#define FIELD(name) .offset = offsetof(struct matcher_settings, name)
const struct setting matcher_setting_rows[] = {
    {"policy", SETTING_CHOICE, FIELD(rules.policy), .fallback = "batch", .choices = policy_names,
     .help = "How cars are shared among waiting rides."},
    {"travel-scale", SETTING_NUMBER, FIELD(rules.travel_scale), .fallback = "1", .min = 0.01, .max = 100,
     .help = "How many times longer than the router says a drive to a pickup takes."},
    {"index-refill-ms", SETTING_INTEGER, FIELD(index_refill_ms), .fallback = "20000", .min = 0, .max = 600000,
     .help = "How long searches must have worked before a ride can end as NO_CAR_IN_REACH. Keep it above "
             "the longest ping interval, and well below the dispatch deadline."},
    {"max-waiting-rides", SETTING_INTEGER, FIELD(max_waiting_rides), .fallback = "200000", .min = 1,
     .max = 1000000, .help = "How many waiting rides one matcher holds. The rest wait in Kafka."},
    {"explain-ttl-s", SETTING_INTEGER, FIELD(explain_ttl_s), .fallback = "21600", .min = 1, .max = 2592000,
     .help = "How long a ride's rounds are kept for ExplainRide."},
    {0},
};

struct matcher {
    const struct matcher_settings *settings;
    struct dispatch_rules rules; /* Those of the settings, in the traffic of this round. */
    struct corrections *corrections;
    struct redis *redis;
    struct waiting *waiting;
    struct inbox *inbox;
    struct scout *scout;
    struct city city;
    struct fairness *fairness;
    struct peers peers;
    struct offers *offers;
    struct journal journal;
    struct worker *worker;

    int64_t working_since_ms; /* Since when rounds have searched without a break, or 0. */
    int64_t last_call_ms; /* A ride that is this close to its deadline may not see another round in time. */

    /* On the steady clock. */
    int64_t next_round_ms, last_round_ms, decided_ms, next_complaint_ms;
};

/* "No car in reach" is a finding, so it takes searches that worked, in an index that had time to fill. The
 * ride service words it as "not accepted" if drivers were asked. */
static bool search_is_exhausted(const struct matcher *matcher, const struct waiting_ride *ride,
                                int64_t now_ms) {
    int64_t since_ms = MAX(ride->searched_since_ms, matcher->working_since_ms);
    return ride->request.deadline_ms - now_ms <= matcher->last_call_ms &&
           now_ms - since_ms > matcher->settings->index_refill_ms;
}

static void decide_give_ups(const struct matcher *matcher, const struct round *round,
                            struct action *actions) {
    int64_t fed_since_ms = -1;
    for (struct action *action = actions; action < actions + round->ride_count; action++) {
        if (action->choice->found_no_car && search_is_exhausted(matcher, action->ride, round->now_ms)) {
            if (fed_since_ms < 0 && geoindex_fed_since(matcher->redis, &fed_since_ms) != ERR_OK) {
                return;
            }
            action->gives_up =
                fed_since_ms > 0 && round->now_ms - fed_since_ms > matcher->settings->index_refill_ms;
        }
    }
}

static struct action *list_actions(struct round *round) {
    struct action *actions = arena_array(&round->arena, struct action, round->ride_count);
    for (size_t i = 0; i < round->ride_count; i++) {
        const struct choice *choice = &round->choices[i];
        struct waiting_ride *ride = waiting_ride_of(choice->request);
        if (ride->searched_since_ms == 0) {
            ride->searched_since_ms = round->now_ms;
        }
        actions[i] = (struct action){.choice = choice, .ride = ride, .offer = choice_offer(choice)};
    }
    return actions;
}

/* Returns whether any offer met a conflict. */
static bool learn_from_offers(struct matcher *matcher, const struct action *actions, size_t count) {
    bool conflict = false;
    for (const struct action *action = actions; action < actions + count; action++) {
        if (action->offer == NULL) {
            continue;
        }
        enum outcome outcome = action->offer->outcome;
        const struct request *request = &action->ride->request;
        metric_add(metric_with(&matching_proposals_total, "outcome", outcome_code(outcome)), 1);
        log_info("chose a driver", LOG_TEXT("request_id", action->ride->request_id),
                 LOG_TEXT("ride_id", action->ride->ride_id),
                 LOG_TEXT("driver_id", action->offer->car->driver_id),
                 LOG_TEXT("outcome", outcome_code(outcome)));
        conflict |= outcome != OUTCOME_OFFERED;
        if (outcome == OUTCOME_OFFERED && action->ride->version == 1) {
            double waited_ms = (double)request_waited_ms(request, clock_unix_ms());
            metric_observe(&matching_first_offer_seconds, waited_ms / 1000);
        } else if (outcome == OUTCOME_DRIVER_UNAVAILABLE) {
            scout_bench(matcher->scout, action->offer->car->driver_id);
        } else if (outcome == OUTCOME_PROPOSAL_FAILED) {
            action->ride->searched_since_ms = 0;
        }
    }
    return conflict;
}

/* The part of a round that needs Redis. */
static enum err prepare(struct matcher *matcher, struct round *round, struct action **actions) {
    int64_t now_ms = clock_unix_ms();
    const GPtrArray *rides = waiting_rides(matcher->waiting);
    struct dispatch_rules *rules = &matcher->rules;
    rules->typical_delay = corrections_typical(matcher->corrections, now_ms) - 1;
    g_autoptr(GPtrArray) weighed =
        crowd_thin(rules, (struct request *const *)rides->pdata, rides->len, now_ms, matcher->last_call_ms);
    roads_refresh(&matcher->city.roads, now_ms);
    scout_begin_round(matcher->scout, now_ms);
    bool has_peers = inbox_is_shared(matcher->inbox);
    fairness_note(matcher->fairness, weighed, now_ms);
    /* Without the other matchers' word, a round is only less fair, and meets more conflicts. */
    if (!has_peers || peers_confer(&matcher->peers, matcher->fairness, now_ms) != ERR_OK) {
        fairness_forget_reports(matcher->fairness);
    }
    TRY(fairness_weigh(matcher->fairness, rules, &matcher->city, weighed, now_ms));
    TRY(round_decide(rules, &matcher->city, (struct request *const *)weighed->pdata, weighed->len, now_ms,
                     round));
    if (has_peers && peers_bid(&matcher->peers, round) != ERR_OK) {
        log_debug("cars not bid for", LOG_ERROR);
    }
    /* A search that could not read all of the index is a break in the search. */
    if (matcher->working_since_ms == 0 || scout_outage(matcher->scout) != ERR_OK) {
        matcher->working_since_ms = now_ms;
    }
    *actions = list_actions(round);
    decide_give_ups(matcher, round, *actions);
    offers_claim(matcher->offers, *actions, round->ride_count);
    return ERR_OK;
}

/* Sets *hurry if another round, at once, would serve more rides. */
static enum err run_round(struct matcher *matcher, bool *hurry) {
    g_auto(Round) round = {0};
    struct action *actions = NULL;
    enum err err = prepare(matcher, &round, &actions);
    matcher->decided_ms = clock_steady_ms();
    if (err != ERR_OK) {
        matcher->working_since_ms = 0;
        return err;
    }
    struct journal_page *page = journal_write(&matcher->journal, &round, actions);
    struct failure sent = failure_capture(offers_send(matcher->offers, actions, round.ride_count));
    journal_correct(&matcher->journal, page);
    fairness_count_offers(matcher->fairness, &round);
    bool conflict = learn_from_offers(matcher, actions, round.ride_count);
    *hurry = sent.err == ERR_OK && (conflict || round.crowded);
    TRY(failure_raise(&sent));
    return scout_outage(matcher->scout);
}

static void complain(struct matcher *matcher) {
    metric_add(&matching_failed_rounds_total, 1);
    if (clock_steady_ms() >= matcher->next_complaint_ms) {
        matcher->next_complaint_ms = clock_steady_ms() + COMPLAINT_PERIOD_MS;
        log_warn("a round of dispatch failed; retrying", LOG_ERROR);
    }
}

/* Under load, rounds space themselves out: each then does more, for less work a ride. The wait for the
 * ride service counts as rest. Otherwise a slow answer would make the next round larger, and slower still. */
static void run_and_schedule(struct matcher *matcher) {
    int64_t start_ms = clock_steady_ms(), began_unix_ms = clock_unix_ms();
    if (start_ms - matcher->last_round_ms > STALL_MS) {
        matcher->working_since_ms = 0;
    }
    bool hurry = false;
    if (run_round(matcher, &hurry) != ERR_OK) {
        complain(matcher);
    }
    int64_t end_ms = clock_steady_ms(), took_ms = end_ms - start_ms;
    metric_observe(&matching_round_seconds, (double)took_ms / 1000);
    int64_t work_ms = matcher->decided_ms - start_ms;
    int64_t period_ms = MAX(matcher->settings->rules.tick_ms, work_ms + MIN(work_ms, LONGEST_REST_MS));
    int64_t rest_ms = MAX(period_ms - took_ms, 0);
    if (inbox_is_shared(matcher->inbox)) {
        rest_ms = peers_rest_ms(&matcher->peers, began_unix_ms, clock_unix_ms());
        hurry = false;
    }
    matcher->last_call_ms = GIVE_UP_MARGIN_MS + MIN(took_ms + rest_ms, LONGEST_NOTICE_MS);
    matcher->last_round_ms = start_ms;
    matcher->next_round_ms = end_ms + (hurry ? 0 : rest_ms);
}

/* The first round comes one tick after the first request, so requests made together are weighed together.
 * Between rounds, requests gather in the Kafka client, and do not wake this thread one by one.
 * A matcher that takes over behind a ride of an hour has that hour's requests to read, and does not rest. */
static int64_t step(void *context) {
    struct matcher *matcher = context;
    const GPtrArray *rides = waiting_rides(matcher->waiting);
    bool was_idle = rides->len == 0;
    bool is_behind = inbox_receive(matcher->inbox, was_idle ? IDLE_WAIT_MS : 0);
    if (rides->len > 0) {
        doze_stir();
    }
    waiting_sweep(matcher->waiting, clock_unix_ms());

    if (was_idle) {
        int64_t now_ms = clock_unix_ms();
        matcher->next_round_ms = clock_steady_ms() + (inbox_is_shared(matcher->inbox)
                                                          ? peers_rest_ms(&matcher->peers, now_ms, now_ms)
                                                          : matcher->settings->rules.tick_ms);
    } else if (rides->len > 0) {
        run_and_schedule(matcher);
        waiting_sweep(matcher->waiting, clock_unix_ms());
    }
    inbox_acknowledge(matcher->inbox);
    return rides->len == 0 || is_behind ? 0 : MAX(matcher->next_round_ms - clock_steady_ms(), 0);
}

enum err matcher_start(const struct matcher_settings *settings, struct matcher_parts parts,
                       struct matcher **out) {
    struct matcher *matcher = g_new(struct matcher, 1);
    struct scout *scout = scout_new(parts.redis, &matcher->rules);
    *matcher = (struct matcher){
        .settings = settings,
        .rules = settings->rules,
        .corrections = router_corrections(parts.router),
        .redis = parts.redis,
        .last_call_ms = GIVE_UP_MARGIN_MS + settings->rules.tick_ms,
        .waiting = waiting_new(),
        .scout = scout,
        .city = {.context = scout, .find_cars = scout_find_cars, .roads = roads_open(parts.router)},
        .fairness = fairness_new(),
        .peers = {.redis = parts.redis, .tick_ms = settings->rules.tick_ms},
        .offers = offers_new(parts.redis, parts.ride_service),
        .journal = {.redis = parts.redis, .scout = scout, .ttl_s = settings->explain_ttl_s},
    };
    uuid_make(matcher->peers.id);
    enum err err =
        inbox_new(parts.kafka, matcher->waiting, (size_t)settings->max_waiting_rides, &matcher->inbox);
    if (err != ERR_OK) {
        matcher_stop(matcher);
        return err;
    }
    matcher->worker = worker_start("matcher", step, matcher);
    *out = matcher;
    return ERR_OK;
}

void matcher_stop(struct matcher *matcher) {
    if (matcher != NULL) {
        worker_stop(matcher->worker);
        inbox_free(matcher->inbox);
        offers_free(matcher->offers);
        fairness_free(matcher->fairness);
        roads_close(&matcher->city.roads);
        scout_free(matcher->scout);
        waiting_free(matcher->waiting);
        g_free(matcher);
    }
}
