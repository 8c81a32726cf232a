/* A try is saved before it is sent, with a timer for after its timeout. So whenever this process dies,
 * another sends the same request with the same key, and Stripe acts on it once. */
#include "services/ride/paying/cashier.h"

#include "common/base/backoff.h"
#include "common/base/clock.h"
#include "common/clients/postgres/claimer.h"
#include "common/runtime/log.h"
#include "services/ride/paying/lost.h"
#include "services/ride/paying/save.h"

enum {
    POLL_MS = 500,
    BATCH_SIZE = 64,
    CLAIM_MS = 2000,  /* If this replica dies before it saves, another takes over that much later. */
    MARGIN_MS = 1000, /* To save what a try found, after its timeout. */
    LONGEST_WAIT_MS = 10 * 60 * 1000,
    ORPHAN_MS = 10 * 60 * 1000, /* A replica without Stripe leaves cards to the others for this long. */
};

struct cashier {
    struct context *context;
    const struct stripe_settings *settings;
    struct claimer *books, *cards;
};

static const char claim_sql[] =
    CLAIM_DUE_ROWS("payment_timers", "ride_id", "by_card = (@queue = 'cards')") "RETURNING ride_id";

/* Its timer is still set, so it will be tried again. */
static void report(enum err err) {
    if (err != ERR_OK) {
        log_at(err == ERR_INTERNAL ? LOG_LEVEL_ERROR : LOG_LEVEL_DEBUG, "a payment must wait", LOG_ERROR);
    }
}

static enum err keep_books(void *context, struct claimed *claimed) {
    const struct cashier *cashier = context;
    struct db *db = cashier->context->db;
    g_auto(Arena) arena = {0};
    struct bills bills;
    TRY(bills_load(db, claimed->rows, rows_count(claimed->rows), &arena, &bills));

    g_auto(DbBatch) saves = {0};
    struct failure *outcomes = arena_array(&arena, struct failure, bills.count);
    int64_t now_ms = clock_unix_ms();
    for (size_t i = 0; i < bills.count; i++) {
        bool needs_stripe = payment_advance(&bills.items[i].payment, now_ms) != NULL;
        bill_save_together(&saves, &bills.items[i], needs_stripe ? now_ms : 0, &outcomes[i]);
    }
    db_batch_run(db, &saves);
    for (size_t i = 0; i < bills.count; i++) {
        report(failure_raise(&outcomes[i]));
    }
    return ERR_OK;
}

/* Leaves the step finished, in doubt, or open for another try. */
static enum err try_step(const struct cashier *cashier, struct bill *bill, struct step *step,
                         struct arena *arena) {
    int64_t now_ms = clock_unix_ms();
    const char *request = step->tries > 0 ? step->request : stripe_write_request(bill, step, arena);
    TRY(step->tries > 0 ? ERR_OK : lost_payments_recall(cashier->context->db, bill, step, arena));
    if (step->state == STEP_IN_DOUBT) {
        return ERR_OK;
    }
    request = step_is_lookup(step) && request == NULL ? "" : request;
    if (request == NULL || (step->tries == 0 && cashier->context->stripe == NULL)) {
        const char *problem = request == NULL ? "no_card_on_file" : "stripe_not_set_up";
        step_end_try(step, (struct try_outcome){STEP_FAILED, .problem = problem}, now_ms);
        return ERR_OK;
    }
    step->request = request;
    if (step_begin_try(step, cashier->settings->retry_window_ms, now_ms)) {
        TRY(bill_save(cashier->context->db, bill, now_ms + cashier->settings->timeout_ms + MARGIN_MS));
        struct try_outcome outcome = stripe_try(cashier->context->stripe, bill, step, arena);
        step_end_try(step, outcome, clock_unix_ms());
    }
    return ERR_OK;
}

/* What one try found is saved together with the start of the next step's. */
static enum err settle(const struct cashier *cashier, struct bill *bill, struct arena *arena) {
    struct db *db = cashier->context->db;
    for (struct step *step = NULL; (step = payment_advance(&bill->payment, clock_unix_ms())) != NULL;) {
        TRY(try_step(cashier, bill, step, arena));
        if (step->state == STEP_OPEN) {
            struct backoff backoff = {cashier->settings->retry_ms, LONGEST_WAIT_MS};
            return bill_save(db, bill,
                             clock_unix_ms() + backoff_delay_ms(backoff, step->tries, g_random_double()));
        }
    }
    return bill_save(db, bill, 0);
}

static enum err take_card(void *context, struct claimed *claimed) {
    const struct cashier *cashier = context;
    g_auto(Arena) arena = {0};
    struct bills bills;
    TRY(bills_load(cashier->context->db, claimed->rows, 1, &arena, &bills));
    report(bills.count == 0 ? ERR_OK : settle(cashier, bills.items, &arena));
    return ERR_OK;
}

struct cashier *cashier_start(struct context *context, const struct stripe_settings *settings) {
    struct cashier *cashier = g_new(struct cashier, 1);
    *cashier = (struct cashier){context, .settings = settings};
    struct claim_rules books = {
        .sql = claim_sql, .claim_ms = CLAIM_MS, .poll_ms = POLL_MS, .context = cashier};
    struct claim_rules cards = books;

    books.name = books.queue = "books";
    books.limit = BATCH_SIZE;
    books.work = keep_books;
    cashier->books = claimer_start(context->db, books);

    cards.name = cards.queue = "cards";
    cards.limit = 1;
    cards.work = take_card;
    /* Without Stripe one thread still runs, to flag the cards that were booked while there was a key. */
    cards.threads = context->stripe == NULL ? 1 : settings->threads;
    cards.grace_ms = context->stripe == NULL ? ORPHAN_MS : 0;
    cashier->cards = claimer_start(context->db, cards);
    return cashier;
}

void cashier_stop(struct cashier *cashier) {
    claimer_halt(cashier->cards);
    stripe_interrupt(cashier->context->stripe);
    claimer_stop(cashier->cards);
    claimer_stop(cashier->books);
    g_free(cashier);
}
