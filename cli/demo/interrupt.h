/* Ctrl-C, SIGTERM and a closed terminal all ask the demo to end in good order. */
#pragma once

#include "common/base/err.h"

/* From now on, they are counted and do not kill the process. */
void interrupts_catch(void);
int interrupts_seen(void);
/* For start-up, where an interruption is a failure. */
MUST_USE enum err interrupts_check(void);
