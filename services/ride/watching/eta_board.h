/* The pickup ETAs of watched rides. A ride's watchers share one route, which is renewed on other threads, so
 * the loop never waits for the router. */
#pragma once

#include "common/rpc/loop.h"
#include "services/ride/context.h"

struct eta_board;

/* Borrows both. */
struct eta_board *eta_board_new(struct loop *loop, const struct context *context);
/* After the last eta_board_ms, and before the loop stops. */
void eta_board_stop(struct eta_board *board);
/* After the loop has stopped. */
void eta_board_free(struct eta_board *board);

/* A ride as it was accepted. */
struct awaited_car {
    char ride_id[UUID_SIZE], driver_id[SUBJECT_SIZE];
    int64_t accept_ms;
    struct point pickup;
    bool is_next_job;
    int64_t expected_ms; /* At the pickup, by the offer. 0 if that was not known. */
};

/* For the loop. It answers from the last route, and asks for another if that is due. It can be
 * PICKUP_ETA_UNKNOWN. */
int64_t eta_board_ms(struct eta_board *board, const struct awaited_car *awaited, struct point car);
