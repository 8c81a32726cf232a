/* The rides that this matcher has read from `ride.requests` and not yet finished with. */
#pragma once

#include "common/base/err.h"
#include "common/base/id.h"
#include "domain/dispatch/request.h"

#include <flagfall/events/v1/events.pb-c.h>

struct waiting_ride {
    struct request request; /* First, so that a choice leads back to its ride. */
    char ride_id[UUID_SIZE], request_id[REQUEST_ID_SIZE];
    GStrv need_names; /* In the order of the request's needs. NULL for none. */
    int64_t version;
    int32_t partition;
    int64_t offset;

    bool done;                 /* It was offered, or needs no driver any more. */
    bool goes_alone;           /* To the ride service, since a call that it was part of failed. */
    int64_t searched_since_ms; /* Since its first round, or the first after a failed proposal. */
    int64_t explained_ms;      /* These two are journal.c's. */
    unsigned explained_digest;
};

static inline struct waiting_ride *waiting_ride_of(struct request *request) {
    return (struct waiting_ride *)request;
}

struct waiting;

struct waiting *waiting_new(void);
void waiting_free(struct waiting *waiting);

/* Of struct waiting_ride, in the order read. Good until the next change. */
const GPtrArray *waiting_rides(const struct waiting *waiting);

/* A newer version of a ride replaces an older. A repeat and an older version are passed over, and one that is
 * past its deadline only removes the older. Fails for one that is not a request at all. */
MUST_USE enum err waiting_add(struct waiting *waiting, const Flagfall__Events__V1__DispatchRequest *message,
                              int32_t partition, int64_t offset, int64_t now_ms);
/* Removes the rides that are done, and those past their deadline, which the ride service ends. */
void waiting_sweep(struct waiting *waiting, int64_t now_ms);

/* Where a successor must start reading to miss nothing, if all before `next_offset` has been added. */
int64_t waiting_resume_offset(const struct waiting *waiting, int32_t partition, int64_t next_offset);
