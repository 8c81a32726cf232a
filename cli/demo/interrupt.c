#include "cli/demo/interrupt.h"

#include <glib.h>
#include <signal.h>
#include <stdatomic.h>

static atomic_int seen;

static void on_signal(G_GNUC_UNUSED int number) {
    seen++;
}

void interrupts_catch(void) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
}

int interrupts_seen(void) {
    return seen;
}

enum err interrupts_check(void) {
    return seen == 0 ? ERR_OK : FAIL(ERR_UNAVAILABLE, "INTERRUPTED", "interrupted while starting");
}
