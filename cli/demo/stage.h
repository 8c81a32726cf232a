/* The stack that the demo plays on. It is left as it was found: up, down, or not there at all. */
#pragma once

#include "cli/stack/stack.h"

struct stage {
    char *dir;
    bool is_scratch, was_up;
    struct stack_status status;
};

/* An empty `dir` is a temporary one. Whether or not this fails, stage_leave must follow. */
MUST_USE enum err stage_enter(struct stage *stage, const char *dir, const char *map, double speed);
MUST_USE enum err stage_leave(struct stage *stage);
