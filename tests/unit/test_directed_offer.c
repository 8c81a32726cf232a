#include "domain/ride/directed_offer.h"
#include "tests/unit/support/unit.h"

#define STANDARD(seat_count)                                                                                 \
    .is_registered = true, .vehicle_type = "standard", .seats = (seat_count), .max_rides = 1

static const struct fare fare = {.vehicle_type = "standard", .passengers = 4};

static const struct {
    struct driver_standing driver;
    const char *cause;
} unfit[] = {
    {{.is_registered = false}, "not registered"},
    {{STANDARD(4), .hindrance = HINDRANCE_SUSPENDED}, "suspended"},
    {{STANDARD(4), .hindrance = HINDRANCE_LICENCE_EXPIRED}, "licence has expired"},
    {{STANDARD(4), .hindrance = HINDRANCE_INSURANCE_EXPIRED}, "insurance has expired"},
    {{STANDARD(4), .is_paused = true}, "paused"},
    {{STANDARD(4), .is_off_duty = true}, "off duty"},
    {{STANDARD(4), .holds_offer = true}, "another offer"},
    {{STANDARD(4), .rides_held = 1}, "another ride"},
    {{.is_registered = true, .vehicle_type = "xl", .seats = 6}, "type is xl, and the fare is for standard"},
    {{STANDARD(3)}, "too few seats: 3, for 4"},
    {{STANDARD(3), .rides_held = 1}, "too few seats"}, /* Waiting for this driver would not help. */
};

START_TEST(a_refusal_names_its_cause) {
    ck_assert_int_eq(directed_offer_check(&unfit[_i].driver, &fare), ERR_WRONG_STATE);
    ck_assert_str_eq(err_reason(), "DRIVER_UNAVAILABLE");
    ck_assert_ptr_nonnull(strstr(err_message(), unfit[_i].cause));
}
END_TEST

START_TEST(a_free_driver_with_just_enough_seats_is_fit) {
    ck_assert_ok(directed_offer_check(&(struct driver_standing){STANDARD(4)}, &fare));
}
END_TEST

void add_tests(TCase *tests) {
    add_row_test(tests, a_refusal_names_its_cause, unfit);
    tcase_add_test(tests, a_free_driver_with_just_enough_seats_is_fit);
}
