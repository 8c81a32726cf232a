/* Makes a series' rides agree with its terms, for the dates up to SERIES_WINDOW_DAYS ahead.
 *
 * It compares what is wanted with what is there, so it can stop anywhere and be run again. Workers take
 * turns, and PostgreSQL refuses the booking of one whose turn is over. */
#pragma once

#include "common/clients/postgres/claimer.h"
#include "services/ride/context.h"

/* Does it now, for a few seconds at most. What is left, or fails, falls to the claimer. From any thread. */
void keeper_work_on(struct context *context, const char *series_id, const char *request_id);

/* Does it for each series once a day, and more often while one of its bookings is being refused. */
struct claimer *keeper_start(struct context *context);
