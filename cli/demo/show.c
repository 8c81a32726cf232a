#include "cli/demo/show.h"

#include "cli/demo/interrupt.h"
#include "cli/demo/report.h"
#include "cli/stack/terminal.h"
#include "common/base/clock.h"

#include <unistd.h>

enum { LOOK_EVERY_MS = 200, LOG_EVERY_S = 5, PATIENCE_MS = 30000, WIND_UP_PATIENCE_MS = 10000 };

static void rest_and_look(struct simulation *simulation, struct snapshot *snapshot) {
    g_usleep(LOOK_EVERY_MS * 1000);
    simulation_look(simulation, snapshot);
}

static size_t cars_online(const struct snapshot *snapshot) {
    return snapshot->drivers - snapshot->cars[ACTIVITY_OFFLINE];
}

static enum err refuse_stalled(const struct snapshot *snapshot) {
    return FAIL(ERR_UNAVAILABLE, "STACK_FAILED", "%zu of %zu drivers have been offline for %d s%s%s",
                snapshot->cars[ACTIVITY_OFFLINE], snapshot->drivers, PATIENCE_MS / 1000,
                snapshot->tally.errors > 0 ? ". The last failure was in " : "", snapshot->tally.last_error);
}

static enum err await_drivers(struct simulation *simulation, struct snapshot *snapshot) {
    size_t most_online = 0;
    int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS;
    do {
        TRY(interrupts_check());
        rest_and_look(simulation, snapshot);
        terminal_progress("%zu of %zu drivers are online", cars_online(snapshot), snapshot->drivers);
        if (cars_online(snapshot) > most_online) {
            most_online = cars_online(snapshot);
            deadline_ms = clock_steady_ms() + PATIENCE_MS;
        }
    } while (most_online < snapshot->drivers && clock_steady_ms() < deadline_ms);
    return most_online == snapshot->drivers ? ERR_OK : refuse_stalled(snapshot);
}

static void show_progress(const struct snapshot *snapshot, FILE *log, double *next_line_s) {
    if (isatty(STDERR_FILENO)) {
        g_autofree char *summary = report_summary(snapshot);
        terminal_progress("\n%s\nCtrl-C stops the demo.", summary);
    } else if (snapshot->elapsed_s >= *next_line_s) {
        g_autofree char *line = report_line(snapshot);
        fprintf(log, "%s\n", line);
        fflush(log);
        *next_line_s += LOG_EVERY_S;
    }
}

static enum err play(struct simulation *simulation, double duration_s, FILE *log, struct snapshot *snapshot) {
    double next_line_s = 0;
    int64_t deadline_ms = 0;
    bool is_over = false;
    while (!is_over && interrupts_seen() == 0 && !ferror(log)) { /* As after `flagfall demo | head`. */
        rest_and_look(simulation, snapshot);
        show_progress(snapshot, log, &next_line_s);
        if (cars_online(snapshot) > 0 || deadline_ms == 0) {
            deadline_ms = clock_steady_ms() + PATIENCE_MS;
        } else if (clock_steady_ms() >= deadline_ms) {
            return refuse_stalled(snapshot);
        }
        is_over = (duration_s > 0 && snapshot->elapsed_s >= duration_s) ||
                  (snapshot->demand_is_over && snapshot->riders == 0);
    }
    return ERR_OK;
}

/* Goes on for as long as rides keep ending, or until one more Ctrl-C. */
static void wind_up(struct simulation *simulation, struct snapshot *snapshot) {
    int interrupts = MIN(interrupts_seen(), 1);
    int64_t deadline_ms = clock_steady_ms() + WIND_UP_PATIENCE_MS;
    simulation_look(simulation, snapshot);
    while (snapshot->riders > 0 && interrupts_seen() == interrupts && clock_steady_ms() < deadline_ms) {
        size_t riders = snapshot->riders;
        terminal_progress("Cancelling %zu open rides", riders);
        rest_and_look(simulation, snapshot);
        deadline_ms = snapshot->riders < riders ? clock_steady_ms() + WIND_UP_PATIENCE_MS : deadline_ms;
    }
}

static enum err run(struct simulation *simulation, double duration_s, FILE *log, struct snapshot *snapshot) {
    TRY(await_drivers(simulation, snapshot));
    simulation_open(simulation);
    TRY(play(simulation, duration_s, log, snapshot));
    simulation_close(simulation);
    wind_up(simulation, snapshot);
    return ERR_OK;
}

enum err show_run(const struct simulation_plan *plan, double duration_s, FILE *log, struct snapshot *out) {
    struct simulation *simulation = NULL;
    TRY(simulation_start(plan, &simulation));
    enum err err = run(simulation, duration_s, log, out);
    simulation_free(simulation);
    terminal_clear_progress();
    return err;
}
