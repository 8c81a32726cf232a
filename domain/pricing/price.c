#include "domain/pricing/price.h"

#include <math.h>

enum { WHOLE_IN_BP = 10000 };

/* Five miles are 25 fifths of one, whatever the division's last digit says. */
static const double step_slack = 1e-6;

static bool is_in(struct names wanted, struct names zones) {
    for (size_t i = 0; i < zones.count; i++) {
        if (names_have(wanted, zones.items[i])) {
            return true;
        }
    }
    return wanted.count == 0;
}

static bool fits_zones(const struct condition *condition, const struct trip *trip, enum line_kind kind,
                       const char *name) {
    struct names from = condition->from_zones, to = condition->to_zones;
    if (trip->quoted != NULL) {
        return from.count + to.count == 0 || lines_find(trip->quoted, kind, name).name != NULL;
    }
    return (is_in(from, trip->pickup_zones) && is_in(to, trip->destination_zones)) ||
           (condition->both_ways && is_in(to, trip->pickup_zones) && is_in(from, trip->destination_zones));
}

static bool fits_time(const struct tariff *tariff, const struct condition *condition, int64_t local_minute) {
    for (size_t i = 0; i < condition->window_count; i++) {
        if (window_has(&condition->windows[i], tariff->holidays, local_minute)) {
            return true;
        }
    }
    return condition->window_count == 0;
}

/* The kind and the name are those of the line that it would make. */
static bool fits(const struct tariff *tariff, const struct condition *condition, const struct trip *trip,
                 enum line_kind kind, const char *name) {
    return trip->passengers >= condition->min_passengers && fits_zones(condition, trip, kind, name) &&
           (condition->vehicle_types.count == 0 || names_have(condition->vehicle_types, trip->type->name)) &&
           fits_time(tariff, condition, trip->local_minute);
}

const struct rate *price_find_rate(const struct tariff *tariff, const struct trip *trip) {
    for (size_t i = 0; i < trip->type->rate_count; i++) {
        const struct rate *rate = &trip->type->rates[i];
        if (fits(tariff, &rate->condition, trip, LINE_BASE, rate->name)) {
            return rate;
        }
    }
    return &trip->type->usual;
}

/* It is the price of going straight there, so it does not cover stops. */
static const struct fixed_amount *find_zone_price(const struct tariff *tariff, const struct trip *trip) {
    for (size_t i = 0; i < tariff->zone_price_count && !trip->has_stops; i++) {
        const struct fixed_amount *price = &tariff->zone_prices[i];
        if (fits(tariff, &price->condition, trip, LINE_ZONE_PRICE, price->name)) {
            return price;
        }
    }
    return NULL;
}

static double cost_of_distance(const struct rate *rate, double distance_m) {
    double unbanded_m = rate->band_count > 0 ? MIN(distance_m, rate->bands[0].from_m) : distance_m;
    double cost = (double)rate->per_km * unbanded_m / 1000;
    for (size_t i = 0; i < rate->band_count && distance_m > rate->bands[i].from_m; i++) {
        const struct band *band = &rate->bands[i];
        double until_m = i + 1 < rate->band_count ? MIN(distance_m, band[1].from_m) : distance_m;
        double steps = (until_m - band->from_m) / band->step_m;
        cost += (double)band->price * (band->counts_begun_steps ? ceil(steps - step_slack) : steps);
    }
    return cost;
}

/* The running sum is rounded, and not each line, so that splitting a price into lines does not change it. */
static void add_rate(const struct rate *rate, const struct trip *trip, struct lines *lines) {
    struct travel travel = trip->travel;
    double slow_m = rate->slow_m_per_s == 0
                        ? 0
                        : MAX(trip->slow_m, rate->slow_m_per_s * travel.duration_s - travel.distance_m);
    double by_distance = cost_of_distance(rate, travel.distance_m);
    double by_time = (double)rate->per_minute * travel.duration_s / 60;
    int64_t distance = llround(by_distance), with_time = llround(by_distance + by_time);
    int64_t with_slow = llround(cost_of_distance(rate, travel.distance_m + slow_m) + by_time);
    double shown = trip->is_read_from_meter ? 1 : 0;
    double seconds = MAX(travel.duration_s, 1); /* So a bill that went by the meter always says so. */

    lines_add(lines, (struct line){LINE_BASE, rate->base, .name = rate->name});
    lines_add(lines, (struct line){LINE_DISTANCE, distance, .quantity = llround(travel.distance_m * shown)});
    lines_add(lines, (struct line){LINE_TIME, with_time - distance, .quantity = llround(seconds * shown)});
    lines_add(lines, (struct line){LINE_SLOW_TRAFFIC, with_slow - with_time,
                                   .quantity = llround(trip->slow_m * shown)});
    lines_add(lines, (struct line){LINE_MINIMUM, .amount = MAX(rate->minimum - lines_total(lines), 0)});
}

static void add_surcharges(const struct tariff *tariff, const struct trip *trip, bool has_zone_price,
                           struct lines *lines) {
    for (size_t i = 0; i < tariff->surcharge_count; i++) {
        const struct fixed_amount *surcharge = &tariff->surcharges[i];
        if ((has_zone_price ? surcharge->goes_with_zone_price : surcharge->goes_with_rate) &&
            fits(tariff, &surcharge->condition, trip, LINE_SURCHARGE, surcharge->name)) {
            lines_add(lines, (struct line){LINE_SURCHARGE, surcharge->amount, .name = surcharge->name});
        }
    }
}

static int64_t to_pay(const struct tariff *tariff, int64_t amount) {
    const int64_t lifts[] = {
        [ROUND_NEAREST] = tariff->round_to / 2, [ROUND_UP] = tariff->round_to - 1, [ROUND_DOWN] = 0};
    return (tax_add(amount, tariff->tax) + lifts[tariff->rounding]) / tariff->round_to * tariff->round_to;
}

void price_trip(const struct tariff *tariff, const struct trip *trip, struct price *out) {
    struct lines *lines = &out->lines;
    lines->count = 0;
    out->surge_percent = 0;
    out->is_metered = false;
    if (trip->has_agreed_price) {
        out->total = trip->agreed_price;
        lines_settle(lines, out->total, tariff->tax, LINE_AGREED_PRICE);
        return;
    }
    const struct fixed_amount *zone_price = find_zone_price(tariff, trip);
    if (zone_price != NULL) {
        lines_add(lines, (struct line){LINE_ZONE_PRICE, zone_price->amount, .name = zone_price->name});
    } else {
        const struct rate *rate = price_find_rate(tariff, trip);
        add_rate(rate, trip, lines);
        out->is_metered = rate->is_metered && !trip->is_shared; /* Another's detour would be on the meter. */
        out->surge_percent = trip->surge > 1 ? llround((MIN(trip->surge, tariff->max_surge) - 1) * 100) : 0;
        lines_add(lines, (struct line){LINE_SURGE,
                                       .amount = fraction_of(lines_total(lines), out->surge_percent, 100)});
    }
    int64_t discount =
        trip->is_shared ? fraction_of(lines_total(lines), tariff->shared_discount_bp, WHOLE_IN_BP) : 0;
    lines_add(lines, (struct line){LINE_SHARED_DISCOUNT, .amount = -discount});
    add_surcharges(tariff, trip, zone_price != NULL, lines);
    out->total = to_pay(tariff, lines_total(lines));
    lines_settle(lines, out->total, tariff->tax, LINE_ROUNDING);
}

/* The price stays as it was rounded, and so do the tolls. */
void price_add(const struct tariff *tariff, const struct rate *rate, const struct additions *additions,
               struct lines *lines) {
    int64_t before = lines_total(lines);
    int64_t waiting = (rate->waiting_per_minute * additions->waiting_s + 30) / 60;
    lines_add(lines, (struct line){LINE_WAITING, waiting, .quantity = additions->waiting_s});
    for (size_t i = 0; i < tariff->extra_count; i++) {
        int64_t count = additions->extra_counts[i];
        if (count > 0) {
            lines_add(lines, (struct line){LINE_EXTRA, tariff->extras[i].amount * count, count,
                                           tariff->extras[i].name});
        }
    }
    int64_t total = before + to_pay(tariff, lines_total(lines) - before) + additions->tolls;
    lines_add(lines, (struct line){LINE_TOLL, .amount = additions->tolls});
    lines_settle(lines, total, tariff->tax, LINE_ROUNDING);
}

struct additions price_additions_in(const struct tariff *tariff, const struct lines *lines) {
    struct additions additions = {.waiting_s = lines_find(lines, LINE_WAITING, NULL).quantity,
                                  .tolls = lines_find(lines, LINE_TOLL, NULL).amount};
    for (size_t i = 0; i < tariff->extra_count; i++) {
        additions.extra_counts[i] = lines_find(lines, LINE_EXTRA, tariff->extras[i].name).quantity;
    }
    return additions;
}
