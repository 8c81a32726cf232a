#include "services/ride/linking/link.h"

#include "common/auth/auth.h"
#include "common/base/clock.h"
#include "services/ride/store/views.h"

#include <openssl/crypto.h>

/* In hex digits. The signature has 96 bits, and the link still fits one text message. */
enum { ID_DIGITS = 32, SIGNATURE_DIGITS = 24, CODE_DIGITS = ID_DIGITS + SIGNATURE_DIGITS };

/* What is signed has a space, which no token's signed part can have. */
char *link_code(const struct context *context, const char *ride_id, struct arena *arena) {
    const char *secret = context->auth->secret;
    g_autofree char *signature =
        g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)secret, strlen(secret),
                                  arena_printf(arena, "ride link %s", ride_id), -1);
    return arena_printf(arena, "%.8s%.4s%.4s%.4s%.12s%.*s", ride_id, ride_id + 9, ride_id + 14, ride_id + 19,
                        ride_id + 24, SIGNATURE_DIGITS, signature);
}

/* A browser sends no fragment to any server. */
char *link_url(const struct context *context, const char *ride_id, struct arena *arena) {
    return arena_printf(arena, "%s/ride/#%s", context->site.public_url, link_code(context, ride_id, arena));
}

enum err link_not_found(void) {
    return FAIL(ERR_NOT_FOUND, "LINK_NOT_FOUND", "the link is incomplete, or has expired");
}

enum err link_read(const struct context *context, const char *code, char ride_id[UUID_SIZE]) {
    if (strlen(code) != CODE_DIGITS) {
        return link_not_found();
    }
    g_auto(Arena) arena = {0};
    g_snprintf(ride_id, UUID_SIZE, "%.8s-%.4s-%.4s-%.4s-%.12s", code, code + 8, code + 12, code + 16,
               code + 20);
    return CRYPTO_memcmp(code, link_code(context, ride_id, &arena), CODE_DIGITS) == 0 ? ERR_OK
                                                                                      : link_not_found();
}

enum err link_check_age(const struct context *context, int64_t end_ms) {
    return end_ms == 0 || clock_unix_ms() < end_ms + context->site.link_lifetime_ms ? ERR_OK
                                                                                    : link_not_found();
}

enum err link_check(const struct context *context, const struct ride *ride) {
    g_autoptr(Rows) erased = NULL;
    TRY(link_check_age(context, ride->end_ms));
    TRY(db_run(context->db, "SELECT WHERE " RIDER_IS_ERASED("@ride_id"),
               PARAMETERS(sql_uuid("ride_id", ride->ride_id)), &erased));
    return rows_count(erased) == 0 ? ERR_OK : link_not_found();
}

/* A desk that has mistyped a number cancels and books again, and a stranger still has the first link. */
static bool is_withdrawn(const Flagfall__V1__Ride *ride) {
    return ride->state == FLAGFALL__V1__RIDE_STATE__RIDE_STATE_CANCELLED &&
           ride->end_reason == FLAGFALL__V1__END_REASON__END_REASON_OPERATOR && ride->final_price != NULL &&
           ride->final_price->minor_units == 0;
}

void link_trim(Flagfall__V1__Ride *ride) {
    if (is_withdrawn(ride)) {
        view_hide_passenger(ride);
    }
    ride->rider_id = ride->account_id = ride->reference = ride->series_id = "";
    ride->passenger = NULL;
    if (ride->driver != NULL) {
        ride->driver->driver_id = "";
    }
}
