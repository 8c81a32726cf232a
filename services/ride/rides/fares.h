/* Quotes in PostgreSQL. */
#pragma once

#include "common/auth/auth.h"
#include "services/ride/db/batch.h"
#include "services/ride/rides/record.h"

void fares_insert(struct db_batch *batch, const struct identity *owner, const struct fare *fare,
                  struct failure *outcome);
/* Someone else's fare is ERR_NOT_FOUND. */
void fares_load(struct db_batch *batch, const struct identity *owner, const char *fare_id,
                struct arena *arena, struct fare *out, struct failure *outcome);
/* Deletes some of those that expired over a day ago. Until then, booking one gets the clearer refusal. */
MUST_USE enum err fares_purge(struct db *db);
