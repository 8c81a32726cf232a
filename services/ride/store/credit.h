/* Who may book by card or on account. PostgreSQL decides that as it inserts the ride, and leaves out one that
 * it refuses. */
#pragma once

#include "common/clients/postgres/db.h"
#include "services/ride/store/change.h"

/* For a ride that was left out. Fails with the reason, if that is the way it was to be paid. */
MUST_USE enum err credit_explain_refusal(struct db *db, const struct change *booking);
