#include "common/flagfall/dispatch/settings.h"

#define FIELD(name) .offset = offsetof(struct dispatch_rules, name)
const struct setting dispatch_setting_rows[] = {
    {"dispatch-tick-ms", SETTING_INTEGER, FIELD(tick_ms), .fallback = "250", .min = 10, .max = 2000,
     .help = "The time between rounds of dispatch, while rides are waiting."},
    {"batch-window-ms", SETTING_INTEGER, FIELD(batch_window_ms), .fallback = "1500", .min = 0, .max = 2000,
     .help = "How long after booking a ride that competes for a car may wait for more requests."},
    {"waited-weight", SETTING_NUMBER, FIELD(waited_weight), .fallback = "3", .min = 0, .max = 1000,
     .help = "When cars are short, how many seconds of driving one second already waited makes up for."},
    {"spread-weight", SETTING_NUMBER, FIELD(spread_weight), .fallback = "0.7", .min = 0, .max = 1,
     .help =
         "How much batch and lookahead favour a car that leaves others behind it. With 0, the soonest wins."},
    {"lookahead-s", SETTING_INTEGER, FIELD(lookahead_s), .fallback = "45", .min = 0, .max = 600,
     .help = "The policy lookahead counts cars that will drop off within this time."},
    {"search-candidates", SETTING_INTEGER, FIELD(candidates), .fallback = "20", .min = 1,
     .max = DISPATCH_MAX_CANDIDATES, .help = "How many of the nearest cars are ranked for a ride."},
    {"search-radius-m", SETTING_INTEGER, FIELD(radius_m), .fallback = "3000", .min = 100, .max = 50000,
     .help = "How far from the pickup, in a straight line, cars are sought."},
    {"wide-search-radius-m", SETTING_INTEGER, FIELD(wide_radius_m), .fallback = "6000", .min = 100,
     .max = 50000, .help = "How far they are sought after refusals, or with nobody in reach."},
    {"widen-after-refusals", SETTING_INTEGER, FIELD(widen_after_refusals), .fallback = "5", .min = 1,
     .max = 1000, .help = "How many drivers must refuse a ride before its search is widened."},
    {"max-pickup-s", SETTING_INTEGER, FIELD(max_pickup_s), .fallback = "1800", .min = 1, .max = 86400,
     .help = "A driver who would take longer than this to reach the pickup gets no offer."},
    {"min-driver-rating", SETTING_NUMBER, FIELD(min_rating), .fallback = "0", .min = 0, .max = 5,
     .help = "Drivers rated below this get no offers. Those not rated yet do."},
    {0},
};
