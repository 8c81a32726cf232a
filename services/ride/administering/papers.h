/* Keeps `drivers.lapse` true as the fleet's days turn, and tells each driver whose licence or insurance runs
 * out. Dispatch goes by that column alone, so no ride has to ask what day it is. */
#pragma once

#include "common/base/worker.h"
#include "services/ride/context.h"

/* End it with worker_stop. Any number of replicas can run it. */
struct worker *papers_start(struct context *context);
