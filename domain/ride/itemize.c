#include "domain/ride/itemize.h"

#include "domain/ride/billing.h"

#include <inttypes.h>
#include <math.h>

#define BEYOND_LIMIT(...) FAIL(ERR_INVALID, "BEYOND_TARIFF_LIMIT", __VA_ARGS__)

enum {
    MOST_TIMES_ESTIMATE = 3, /* A meter that has run further than this may have been left on. */
    LONGEST_GAP_MS = 30000,  /* Between fixes that say how fast the car went. */
};

static bool has_text(const char *text) {
    return text != NULL && *text != '\0';
}

static struct tax tax_of(const struct fare *fare, const struct lines *lines) {
    return (struct tax){fare->tax_ppm, .is_included = lines_find(lines, LINE_TAX, NULL).amount == 0};
}

static void make_total(const struct fare *fare, int64_t total, enum line_kind kind, struct lines *lines) {
    if (lines_total(lines) != total) {
        lines_settle(lines, total, tax_of(fare, lines), kind);
    }
}

void itemize_fare(const struct fare *fare, struct arena *arena, struct lines *out) {
    lines_unpack(fare->lines, arena, out);
    make_total(fare, fare->price, LINE_FARE, out);
}

void itemize_bill(const struct ride *ride, struct arena *arena, struct lines *out) {
    bool was_carried = ride->state == RIDE_COMPLETED || ride->start_ms != 0 || ride->carried_price > 0;
    out->count = 0;
    if (ride->final_price == 0 || (ride->final_price == NO_BILL && ride->state != RIDE_COMPLETED)) {
        return;
    }
    if (has_text(ride->bill_lines)) {
        lines_unpack(ride->bill_lines, arena, out);
    } else {
        itemize_fare(&ride->fare, arena, out);
    }
    if (!was_carried) {
        struct tax tax = tax_of(&ride->fare, out);
        out->count = 0;
        lines_settle(out, ride->final_price, tax,
                     ride->end == END_NO_SHOW ? LINE_NO_SHOW_FEE : LINE_CANCELLATION_FEE);
    } else if (ride->final_price != NO_BILL) {
        make_total(&ride->fare, ride->final_price, LINE_ADJUSTMENT, out);
    }
}

int64_t itemize_usual_price(const struct ride *ride) {
    g_auto(Arena) arena = {0};
    struct lines lines;
    lines_unpack(ride->bill_lines, &arena, &lines);
    return lines.count > 0 ? lines_total(&lines) : ride->fare.price;
}

int64_t itemize_tolls(const struct ride *ride) {
    g_auto(Arena) arena = {0};
    struct lines lines;
    lines_unpack(ride->bill_lines, &arena, &lines);
    return MIN(lines_find(&lines, LINE_TOLL, NULL).amount, ride->final_price);
}

enum err itemize_trip(const struct tariff *tariff, const struct fare *fare, struct arena *arena,
                      struct trip *out) {
    struct lines *quoted = arena_alloc(arena, sizeof *quoted);
    lines_unpack(fare->lines, arena, quoted);
    *out = (struct trip){
        .travel = {fare->distance_m, (double)fare->duration_ms / 1000},
        .local_minute = fare->local_minute,
        .passengers = fare->passengers,
        .is_shared = fare->shared,
        .has_stops = fare->stops.count > 0,
        .surge = 1 + (double)fare->surge_percent / 100,
        .quoted = quoted,
        .has_agreed_price = has_text(fare->agreed_by),
        .agreed_price = fare->price,
    };
    return tariff_find(tariff, fare->vehicle_type, "vehicle_type", &out->type);
}

void itemize_meter(const struct tariff *tariff, struct trip trip, struct meter_reading reading,
                   struct price *out) {
    trip.travel = (struct travel){(double)reading.distance_m, (double)reading.duration_ms / 1000};
    trip.is_read_from_meter = true;
    price_trip(tariff, &trip, out);
}

enum err itemize_carried(const struct tariff *tariff, struct arena *arena, struct ride *ride) {
    struct trip trip;
    struct price price;
    TRY(itemize_trip(tariff, &ride->fare, arena, &trip));
    itemize_meter(tariff, trip, ride->meter, &price);
    ride->carried_price = MAX(ride->carried_price, price.total);
    return ERR_OK;
}

/* A parked phone's wandering counts as driving here, which errs in the rider's favour. */
static double slow_m_of(struct track track, int64_t from_ms, double slow_m_per_s) {
    double slow_m = 0;
    for (size_t i = 1; i < track.count; i++) {
        struct car_sighting last = track.fixes[i - 1], next = track.fixes[i];
        double would_go_m = slow_m_per_s * (double)(next.seen_ms - last.seen_ms) / 1000;
        if (last.seen_ms >= from_ms && next.seen_ms - last.seen_ms <= LONGEST_GAP_MS) {
            slow_m += MAX(would_go_m - point_distance_m(last.position, next.position), 0);
        }
    }
    return floor(slow_m);
}

/* A rider hands cash over only for a ride that they had. */
static bool needs_evidence(const struct closing *closing, const struct ride *ride) {
    return ride->payment_method != PAY_CASH && !closing->is_vouched_for;
}

static bool goes_by_meter(const struct closing *closing, const struct ride *ride) {
    bool has_driven =
        billing_was_at_pickup(ride, closing->track) && ride->meter.distance_m >= RIDE_LEAST_TRIP_M;
    return ride->fare.metered && ride->meter.is_read && !ride->meter.is_incomplete &&
           (has_driven || !needs_evidence(closing, ride));
}

/* The drive's own lines. Gives whether the bill can be charged without an operator. */
static bool itemize_drive(const struct closing *closing, const struct ride *ride, struct trip trip,
                          struct arena *arena, struct lines *out) {
    if (!goes_by_meter(closing, ride)) {
        bool is_borne_out = ride->final_price != NO_BILL;
        itemize_fare(&ride->fare, arena, out);
        make_total(&ride->fare, is_borne_out ? ride->final_price : ride->fare.price, LINE_NOT_DRIVEN, out);
        return is_borne_out && (!fare_lacks_destination(&ride->fare) || closing->is_vouched_for);
    }
    struct price price;
    trip.slow_m =
        slow_m_of(closing->track, ride->start_ms, price_find_rate(closing->tariff, &trip)->slow_m_per_s);
    itemize_meter(closing->tariff, trip, ride->meter, &price);
    *out = price.lines;
    return !needs_evidence(closing, ride) || fare_lacks_destination(&ride->fare) ||
           price.total <= MOST_TIMES_ESTIMATE * ride->fare.price;
}

static enum err check_claims(const struct closing *closing, const struct rate *rate,
                             const struct ride *ride) {
    const struct tariff *tariff = closing->tariff;
    const struct additions *claimed = &closing->claimed;
    if (claimed->tolls > tariff->max_tolls) {
        return BEYOND_LIMIT("tolls are %" PRId64 " minor units, and the tariff allows %" PRId64,
                            claimed->tolls, tariff->max_tolls);
    }
    for (size_t i = 0; i < tariff->extra_count; i++) {
        if (claimed->extra_counts[i] > tariff->extras[i].max_count) {
            return BEYOND_LIMIT("the tariff allows at most %" PRId64 " of the extra \"%s\"",
                                tariff->extras[i].max_count, tariff->extras[i].name);
        }
    }
    if (claimed->waiting_s > 0 && ride->fare.shared) {
        return BEYOND_LIMIT("waiting cannot be added to a shared ride, which waits only for others");
    }
    if (claimed->waiting_s > 0 && (rate->waiting_per_minute == 0 || ride->fare.metered)) {
        return BEYOND_LIMIT("waiting cannot be added, since %s", ride->fare.metered
                                                                     ? "the ride is metered"
                                                                     : "the ride's rate has no price for it");
    }
    int64_t most_s = MIN(tariff->max_waiting_s, (ride->end_ms - ride->start_ms) / 1000);
    return claimed->waiting_s == 0 || claimed->waiting_s <= most_s
               ? ERR_OK
               : BEYOND_LIMIT("waiting is %" PRId64 " s, and the tariff and the trip's length allow %" PRId64
                              " s",
                              claimed->waiting_s, most_s);
}

static int64_t waiting_s_of(const struct closing *closing, const struct rate *rate, const struct ride *ride) {
    const struct tariff *tariff = closing->tariff;
    if (rate->waiting_per_minute == 0) {
        return 0;
    }
    int64_t at_pickup_s = MAX(billing_waited_ms(ride, closing->track) / 1000 - tariff->free_waiting_s, 0);
    return MIN(at_pickup_s + closing->claimed.waiting_s, tariff->max_waiting_s);
}

enum err itemize_close(const struct closing *closing, struct arena *arena, struct ride *ride) {
    struct trip trip;
    TRY(itemize_trip(closing->tariff, &ride->fare, arena, &trip));
    const struct rate *rate = price_find_rate(closing->tariff, &trip);
    TRY(check_claims(closing, rate, ride));

    struct lines lines;
    struct additions additions = closing->claimed;
    additions.waiting_s = waiting_s_of(closing, rate, ride);
    bool is_borne_out = itemize_drive(closing, ride, trip, arena, &lines);
    price_add(closing->tariff, rate, &additions, &lines);

    char *packed = lines_pack(&lines, arena);
    ride->bill_lines = g_strcmp0(packed, ride->fare.lines) == 0 ? "" : packed;
    ride->final_price = is_borne_out ? lines_total(&lines) : NO_BILL;
    ride->attention = is_borne_out ? ATTENTION_NONE : ATTENTION_BILL_HELD;
    return ERR_OK;
}
