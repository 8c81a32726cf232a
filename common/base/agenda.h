/* When each of many things next needs attention. For one thread.
 *
 * The times lie side by side, so a pass over thousands of them takes microseconds, and touches only the
 * things that are due. Asking each thing itself would cost several cache misses apiece. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define AGENDA_NEVER INT64_MAX

/* Starts zeroed. */
struct agenda {
    struct agenda_row *rows;
    size_t count, capacity;
};

/* A thing's place in an agenda. It lives in the thing, which must not move. */
struct appointment {
    struct agenda *agenda; /* NULL when it is in none. */
    size_t row;
    void *owner;
};

void agenda_clear(struct agenda *agenda);
/* It is due at once. */
void agenda_add(struct agenda *agenda, struct appointment *appointment, void *owner);
/* Calls `visit` with each owner that is due, which stays due until its appointment is moved. A visit may move
 * any appointment, but add or cancel none. */
void agenda_visit(struct agenda *agenda, int64_t now_ms, void (*visit)(void *owner, int64_t now_ms));

/* Both do nothing to one that is cancelled. */
void appointment_move(struct appointment *appointment, int64_t due_ms);
void appointment_cancel(struct appointment *appointment);
