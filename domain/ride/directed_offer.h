/* Whether the driver whom an operator has chosen can be offered a ride. Where the car is does not matter. */
#pragma once

#include "common/base/err.h"
#include "domain/ride/fields.h"

/* Why a driver may start no ride, in the order of the API's enum. */
enum hindrance {
    HINDRANCE_NONE,
    HINDRANCE_SUSPENDED,
    HINDRANCE_LICENCE_EXPIRED,
    HINDRANCE_INSURANCE_EXPIRED
};

/* A driver as the register has them. */
struct driver_standing {
    bool is_registered, is_paused, is_off_duty;
    enum hindrance hindrance;
    bool holds_offer;
    int64_t rides_held, max_rides;
    const char *vehicle_type;
    int64_t seats;
    struct texts features;
};

/* These fail with ERR_WRONG_STATE and the reason DRIVER_UNAVAILABLE. Of several causes, the message names the
 * one that will last longest. */

MUST_USE enum err hindrance_check(enum hindrance hindrance);
/* Whether the ride can be kept for them, whatever they are doing now. */
MUST_USE enum err directed_offer_check_fit(const struct driver_standing *driver, const struct fare *fare);
/* That, and whether they are at work. */
MUST_USE enum err directed_offer_check_duty(const struct driver_standing *driver, const struct fare *fare);
/* That, and whether they can be asked now. */
MUST_USE enum err directed_offer_check(const struct driver_standing *driver, const struct fare *fare);
