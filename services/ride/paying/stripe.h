/* Stripe, for steps by card. From any thread.
 *
 * A charge is a PaymentIntent for a card or Link, confirmed off session and captured at once, with the
 * ride's id as its transfer_group. A payout is a transfer with the charge as its source_transaction, so
 * that it need not wait for the funds. A refund or a reversal is a refund. Each step's idempotency key is
 * flagfall-RIDE_ID-STEP, and its body is stored before the first try. stripe_reply.c fails a step only
 * when it is certain that no money moved. */
#pragma once

#include "common/runtime/settings.h"
#include "services/ride/paying/bill.h"

struct stripe_settings {
    const char *secret_key, *url;
    int64_t threads, timeout_ms, retry_ms, retry_window_ms;
};
extern const struct setting stripe_setting_rows[];

struct stripe;

/* Whether it can charge any amount of the currency's minor unit. */
bool stripe_takes(const char *currency);
/* Minor units, as Stripe counts them. */
int64_t stripe_amount(int64_t amount, const char *currency);

/* Gives NULL if there is no key. It borrows the settings. */
MUST_USE enum err stripe_new(const struct stripe_settings *settings, const char *currency,
                             struct stripe **out);
/* Ends the tries that are under way, and all later ones, as if they had timed out. Both take NULL. */
void stripe_interrupt(struct stripe *stripe);
void stripe_free(struct stripe *stripe);

/* What every try of a step will send. NULL for a charge when the rider has no card. */
char *stripe_write_request(const struct bill *bill, const struct step *step, struct arena *arena);
/* Sends the step's request, or asks after what an earlier try began. It blocks for up to timeout_ms. */
struct try_outcome stripe_try(struct stripe *stripe, const struct bill *bill, const struct step *step,
                              struct arena *arena);
