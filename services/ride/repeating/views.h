#pragma once

#include "common/rpc/server.h"
#include "services/ride/repeating/store.h"

/* Makes the call's reply the series as it is now, if the caller may see it. */
MUST_USE enum err reply_with_series(struct rpc_call *call, const char *series_id);
