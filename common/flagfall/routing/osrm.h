/* OSRM's HTTP interface, for the rest of this folder. For any thread. */
#pragma once

#include "common/base/err.h"
#include "domain/tracking/point.h"

#include <glib.h>
#include <jansson.h>

/* An option, without which OSRM keeps every point to the roads where the profile lets a ride start. */
#define ON_ANY_ROAD "&snapping=any"

struct osrm;

struct osrm *osrm_new(const char *url, int64_t timeout_ms);
void osrm_free(struct osrm *osrm); /* Takes NULL. */

enum osrm_outcome {
    OSRM_OK,
    OSRM_NO_ROUTE,
    OSRM_NO_SEGMENT, /* One point is further from a road than the server's --default-radius. */
    OSRM_FAILED,     /* Away, not configured, or refused. It has been logged. */
};

typedef struct osrm_reply {
    enum osrm_outcome outcome;
    json_t *json;
    size_t unsnapped; /* With OSRM_NO_SEGMENT, that point's index. */
} OsrmReply;

void osrm_reply_clear(struct osrm_reply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OsrmReply, osrm_reply_clear)

/* Asks a service, such as "table", about some points. Fails at once if `osrm` is NULL or away. */
struct osrm_reply osrm_ask(struct osrm *osrm, const char *service, const struct point *points, size_t count,
                           const char *options);

/* For a question that can be slow. It waits until `deadline_ms`, on the steady clock, and a failure does not
 * make others take OSRM to be away. The caller owns the reply, which has a `code` of any kind. */
MUST_USE enum err osrm_ask_until(struct osrm *osrm, const char *service, const struct point *points,
                                 size_t count, const char *options, int64_t deadline_ms, json_t **out);

/* For an answer that is not JSON. It too may be slow. The caller owns `out`. */
MUST_USE enum err osrm_download(struct osrm *osrm, const char *service, const char *path, int64_t timeout_ms,
                                GString **out);

/* Logs that a reply could not be used, at most once a second. */
void osrm_complain(struct osrm *osrm, const char *trouble);

/* A reply's number, or `otherwise` for null and anything else. jansson would say 0. */
double osrm_number(const json_t *value, double otherwise);
