/* Checks the history in PostgreSQL against Flagfall's promises.
 *
 * It shares no code with the ride service or with domain/, so that a mistake in them cannot hide itself. The
 * checks are the queries in checks/. Each returns a kind, a ride and a message for every violation. */
#pragma once

#include "common/base/err.h"

#include <jansson.h>
#include <stdint.h>

/* It only reads, from one snapshot, so the deployment can be running. A waiting ride may be `grace_s` past
 * its deadline. The caller owns `out`, which is what --json prints. */
MUST_USE enum err audit_run(const char *postgres_url, int64_t grace_s, json_t **out);
