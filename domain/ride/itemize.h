/* The lines of a ride's fare and of its bill. billing.h says what the car's fixes bear out of the fare, and
 * this brings in the tariff: the meter, the waiting, and what the driver adds. */
#pragma once

#include "domain/pricing/price.h"
#include "domain/ride/fields.h"

/* These two add up to the fare's price, and to the ride's final_price or what a held bill would be. */
void itemize_fare(const struct fare *fare, struct arena *arena, struct lines *out);
void itemize_bill(const struct ride *ride, struct arena *arena, struct lines *out);

/* What a completed ride comes to, unless an operator says otherwise. */
int64_t itemize_usual_price(const struct ride *ride);
/* The part of final_price that pays its driver back. */
int64_t itemize_tolls(const struct ride *ride);

/* The trip as it was quoted. `tariff` is the fare's version, here and below. */
MUST_USE enum err itemize_trip(const struct tariff *tariff, const struct fare *fare, struct arena *arena,
                               struct trip *out);
/* That trip's price with a meter's figures. */
void itemize_meter(const struct tariff *tariff, struct trip trip, struct meter_reading reading,
                   struct price *out);

/* For a ride that has just changed cars, and has no destination and so no fare to take a part of. It raises
 * carried_price to what the meter has come to. */
MUST_USE enum err itemize_carried(const struct tariff *tariff, struct arena *arena, struct ride *ride);

struct closing {
    const struct tariff *tariff;
    struct track track;
    struct additions claimed; /* By the driver. Its waiting is that since the start. */
    bool is_vouched_for;      /* An operator has completed it. */
};

/* For a ride that has just been completed, with billing_price's verdict in its final_price. It sets that and
 * bill_lines, or refuses a claim that is beyond the tariff's limits. */
MUST_USE enum err itemize_close(const struct closing *closing, struct arena *arena, struct ride *ride);
