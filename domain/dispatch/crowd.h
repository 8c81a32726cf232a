/* Which of the waiting rides a round weighs. Thousands of rides at one place would all list the same few
 * cars, so most of them wait in line, and a round's work grows with the cars there and not with the requests.
 */
#pragma once

#include "domain/dispatch/rules.h"

enum {
    CROWD_FRONT = 64, /* More like rides than this at one place are a crowd, and this many are its front. */
    CROWD_MAX_WEIGHED = 10000, /* It bounds a round's time and memory. */
};

/* How many cars a ride lists. The front of a crowd shares one list,
 * which must be long enough to serve all of it in one round. */
static inline size_t crowd_breadth(const struct request *request, size_t usual) {
    return request->at_front ? MAX(usual, (size_t)CROWD_FRONT) : usual;
}

/* A new array of the requests to weigh now. Up to its bound, it has every ride that is in
 * no crowd, and every ride that is within `last_call_ms` of its deadline, which is also widened.
 * Updates what the requests remember. */
GPtrArray *crowd_thin(const struct dispatch_rules *rules, struct request *const *requests, size_t count,
                      int64_t now_ms, int64_t last_call_ms);
