#include "domain/ride/directed_offer.h"

#include <inttypes.h>
#include <string.h>

#define REFUSE(...) FAIL(ERR_WRONG_STATE, "DRIVER_UNAVAILABLE", __VA_ARGS__)

static bool has_feature(const struct driver_standing *driver, const char *need) {
    for (size_t i = 0; i < driver->features.count; i++) {
        if (strcmp(driver->features.items[i], need) == 0) {
            return true;
        }
    }
    return false;
}

enum err hindrance_check(enum hindrance hindrance) {
    switch (hindrance) {
    case HINDRANCE_NONE:              break;
    case HINDRANCE_SUSPENDED:         return REFUSE("the driver is suspended");
    case HINDRANCE_LICENCE_EXPIRED:   return REFUSE("the driver's licence has expired");
    case HINDRANCE_INSURANCE_EXPIRED: return REFUSE("the driver's insurance has expired");
    }
    return ERR_OK;
}

enum err directed_offer_check_fit(const struct driver_standing *driver, const struct fare *fare) {
    if (!driver->is_registered) {
        return REFUSE("the driver is not registered");
    }
    TRY(hindrance_check(driver->hindrance));
    if (strcmp(driver->vehicle_type, fare->vehicle_type) != 0) {
        return REFUSE("the driver's vehicle type is %s, and the fare is for %s", driver->vehicle_type,
                      fare->vehicle_type);
    }
    if (driver->seats < fare->passengers) {
        return REFUSE("the driver's car has too few seats: %" PRId64 ", for %" PRId64 " passengers",
                      driver->seats, fare->passengers);
    }
    for (size_t i = 0; i < fare->needs.count; i++) {
        if (!has_feature(driver, fare->needs.items[i])) {
            return REFUSE("the driver's car lacks the feature \"%s\"", fare->needs.items[i]);
        }
    }
    return ERR_OK;
}

enum err directed_offer_check_duty(const struct driver_standing *driver, const struct fare *fare) {
    TRY(directed_offer_check_fit(driver, fare));
    bool is_away = driver->is_off_duty || driver->is_paused;
    return is_away ? REFUSE("the driver is %s", driver->is_off_duty ? "off duty" : "paused") : ERR_OK;
}

enum err directed_offer_check(const struct driver_standing *driver, const struct fare *fare) {
    TRY(directed_offer_check_duty(driver, fare));
    bool is_full = driver->rides_held >= driver->max_rides;
    return is_full || driver->holds_offer
               ? REFUSE("the driver is busy with another %s", is_full ? "ride" : "offer")
               : ERR_OK;
}
