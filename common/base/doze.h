/* A process that has had nothing to do for a while dozes: it looks for work, and checks on what it needs,
 * only every few seconds. The first work that reaches it ends that at once. So dozing suits a process that is
 * told of its work, and not one of several replicas, which find each other's work only by looking. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How often to look while dozing: for what is cheap, and for what asks another process. */
enum { DOZE_LIGHT_MS = 1000, DOZE_DEEP_MS = 5000 };

/* All are for any thread. Until this is called, and with 0, the process never dozes. It wakes nobody. */
void doze_after(int64_t quiet_ms);
bool is_dozing(void);
/* Says that there is work. */
void doze_stir(void);

/* `wake` is called whenever a stir ends dozing, on that thread. It must not call these. */
void doze_subscribe(void (*wake)(void *sleeper), void *sleeper);
void doze_unsubscribe(void *sleeper);
