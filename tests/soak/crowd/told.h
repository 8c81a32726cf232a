/* What the users were told, as the lines that ../checks.sql reads. From any thread. */
#pragma once

#include "tests/soak/crowd/crowd.h"

struct told {
    /* The kind of the event that an acknowledged call made, or "seen", "offer", "published" or "surprise". */
    const char *what;
    const char *who, *ride_id;
    int town;
    int64_t version; /* 0 if no ride was shown. */
    Flagfall__V1__RideState state;
    Flagfall__V1__PaymentState payment_state;
    const char *driver_id, *detail;
    int64_t price, bill;
};

void told_open(const char *path);
void told_flush(void);
/* Fills in the ride, unless that is NULL. */
void tell(struct told told, const Ride *ride);
/* This thread's latest failure is an answer that the API does not allow there. */
void tell_surprise(const char *who, const char *ride_id, const char *call);
