/* For commands that call a local stack. */
#pragma once

#include "cli/stack/stack.h"
#include "common/flagfall/peer/peer.h"

/* Reads the stack's status, and finds a ride service that is running. `out` borrows from `stack`. */
MUST_USE enum err stack_find_ride_service(const char *dir, struct stack_status *stack,
                                          struct peer_settings *out);
