#include "services/ride/paying/stripe.h"

#include "common/clients/http/http.h"
#include "common/runtime/log.h"
#include "common/runtime/metrics.h"
#include "domain/money/money.h"
#include "domain/money/stripe_id.h"
#include "services/ride/paying/stripe_reply.h"

#include <inttypes.h>

METRIC(COUNTER, stripe_tries_total, "Calls to Stripe, by the state that they left their step in.");

#define API_VERSION "2026-08-26.dahlia"

enum { MAX_REPLY_BYTES = 1 << 20 };

#define FIELD(name) .offset = offsetof(struct stripe_settings, name)
const struct setting stripe_setting_rows[] = {
    {"stripe-secret-key", SETTING_SECRET, FIELD(secret_key), .fallback = "",
     .help = "A secret or restricted key of the fleet's Stripe account. Without it, cards are refused."},
    {"stripe-url", SETTING_TEXT, FIELD(url), .fallback = "https://api.stripe.com",
     .help = "Where Stripe's API is."},
    {"stripe-threads", SETTING_INTEGER, FIELD(threads), .fallback = "8", .min = 1, .max = 64,
     .help = "How many calls to Stripe a replica makes at once. Each can hold a PostgreSQL connection."},
    {"stripe-timeout-ms", SETTING_INTEGER, FIELD(timeout_ms), .fallback = "30000", .min = 100, .max = 120000,
     .help = "How long Stripe has to answer."},
    {"stripe-retry-ms", SETTING_INTEGER, FIELD(retry_ms), .fallback = "2000", .min = 10, .max = 600000,
     .help = "The wait before a second try. It doubles with each try, up to 10 minutes."},
    {"stripe-retry-window-ms", SETTING_INTEGER, FIELD(retry_window_ms), .fallback = "82800000", .min = 1000,
     .max = 82800000,
     .help = "How long a step is tried before it is in doubt. Stripe may forget its key after 24 hours."},
    {0},
};

static const char *const paths[] = {[STEP_CHARGE] = "payment_intents",
                                    [STEP_PAYOUT] = "transfers",
                                    [STEP_REVERSAL] = "refunds",
                                    [STEP_REFUND] = "refunds"};

struct stripe {
    const struct stripe_settings *settings;
    struct http_client *http;
};

bool stripe_takes(const char *currency) {
    return money_decimals(currency) != 3 && strcmp(currency, "MGA") != 0;
}

enum err stripe_new(const struct stripe_settings *settings, const char *currency, struct stripe **out) {
    *out = NULL;
    if (*settings->secret_key == '\0') {
        return ERR_OK;
    }
    if (!stripe_id_is_valid(settings->secret_key, "sk|rk")) {
        return INVALID_SETTING("stripe-secret-key must be a key that starts with sk_ or rk_");
    }
    if (!http_url_is_valid(settings->url) || g_str_has_suffix(settings->url, "/")) {
        return INVALID_SETTING("stripe-url must start with https:// or http://, and not end with /");
    }
    if (!stripe_takes(currency)) {
        return INVALID_SETTING(
            "stripe-secret-key is set, but Stripe cannot take every amount of %s's minor unit", currency);
    }
    *out = g_new(struct stripe, 1);
    **out = (struct stripe){settings,
                            http_client_new((struct http_settings){.timeout_ms = settings->timeout_ms,
                                                                   .max_reply_bytes = MAX_REPLY_BYTES})};
    return ERR_OK;
}

void stripe_interrupt(struct stripe *stripe) {
    if (stripe != NULL) {
        http_client_interrupt(stripe->http);
    }
}

void stripe_free(struct stripe *stripe) {
    if (stripe != NULL) {
        http_client_free(stripe->http);
        g_free(stripe);
    }
}

/* These two lost their decimals, and Stripe still counts them in hundredths. */
int64_t stripe_amount(int64_t amount, const char *currency) {
    return strcmp(currency, "ISK") == 0 || strcmp(currency, "UGX") == 0 ? amount * 100 : amount;
}

static size_t number_of(const struct bill *bill, const struct step *step) {
    return (size_t)(step - bill->payment.steps) + 1;
}

/* Every value is a number, a uuid or an id that has been checked, so none needs escaping. */
char *stripe_write_request(const struct bill *bill, const struct step *step, struct arena *arena) {
    const char *ride_id = bill->ride.ride_id;
    bool is_further = bill->charge.kind != CHARGE_NONE;
    g_autofree char *currency = g_ascii_strdown(bill->ride.fare.currency, -1);
    g_autofree char *shared =
        g_strdup_printf("amount=%" PRId64 "&metadata[flagfall_ride_id]=%s&metadata[flagfall_step]=%zu%s%s",
                        stripe_amount(step->amount, bill->ride.fare.currency), ride_id, number_of(bill, step),
                        is_further ? "&metadata[flagfall_charge_id]=" : "", is_further ? bill->id : "");
    if (step->kind == STEP_CHARGE) {
        /* A card that was saved through Link has the type `link`. */
        return *bill->stripe_payment_method_id == '\0'
                   ? NULL
                   : arena_printf(arena,
                                  "%s&currency=%s&transfer_group=%s&customer=%s&payment_method=%s"
                                  "&allowed_payment_method_types[0]=card&allowed_payment_method_types[1]=link"
                                  "&off_session=true&confirm=true&capture_method=automatic",
                                  shared, currency, ride_id, bill->stripe_customer_id,
                                  bill->stripe_payment_method_id);
    }
    const char *charge_id = payment_summarize(&bill->payment).charge->stripe_id;
    if (step->kind == STEP_PAYOUT) {
        /* With a source, the transfer need not wait for the charge's funds to become available. */
        return arena_printf(arena, "%s&currency=%s&destination=%s&source_transaction=%s", shared, currency,
                            bill->stripe_account_id, charge_id);
    }
    return arena_printf(arena, "%s&charge=%s", shared, charge_id);
}

static struct try_outcome ask(struct stripe *stripe, const struct bill *bill, const struct step *step,
                              struct arena *arena) {
    bool is_lookup = step_is_lookup(step);
    const char *headers[] = {
        arena_printf(arena, "Authorization: Bearer %s", stripe->settings->secret_key),
        "Stripe-Version: " API_VERSION,
        is_lookup ? NULL
                  : arena_printf(arena, "Idempotency-Key: flagfall-%s-%zu", bill->id, number_of(bill, step)),
        NULL,
    };
    struct http_request request = {
        .url = arena_printf(arena, "%s/v1/%s%s%s", stripe->settings->url, paths[step->kind],
                            is_lookup ? "/" : "", step->stripe_id),
        .headers = headers,
        .body = is_lookup ? NULL : step->request,
    };
    g_auto(HttpReply) reply = {0};
    if (http_send(stripe->http, request, &reply) != ERR_OK) {
        log_warn("Stripe did not answer", LOG_TEXT("ride_id", bill->ride.ride_id), LOG_ERROR);
        return (struct try_outcome){STEP_OPEN, .problem = "no_answer"};
    }
    return stripe_reply_read(&reply, step, arena);
}

struct try_outcome stripe_try(struct stripe *stripe, const struct bill *bill, const struct step *step,
                              struct arena *arena) {
    if (stripe == NULL) {
        return (struct try_outcome){STEP_OPEN, .problem = "stripe_not_set_up"};
    }
    struct try_outcome outcome = ask(stripe, bill, step, arena);
    metric_add(metric_with(&stripe_tries_total, "state", step_state_names[outcome.state]), 1);
    return outcome;
}
