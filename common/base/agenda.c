#include "common/base/agenda.h"

enum { FIRST_CAPACITY = 64 };

struct agenda_row {
    int64_t due_ms;
    struct appointment *appointment;
};

void agenda_clear(struct agenda *agenda) {
    g_free(agenda->rows);
    *agenda = (struct agenda){0};
}

void agenda_add(struct agenda *agenda, struct appointment *appointment, void *owner) {
    if (agenda->count == agenda->capacity) {
        agenda->capacity = MAX(2 * agenda->capacity, FIRST_CAPACITY);
        agenda->rows = g_renew(struct agenda_row, agenda->rows, agenda->capacity);
    }
    *appointment = (struct appointment){agenda, agenda->count++, owner};
    agenda->rows[appointment->row] = (struct agenda_row){INT64_MIN, appointment};
}

void agenda_visit(struct agenda *agenda, int64_t now_ms, void (*visit)(void *owner, int64_t now_ms)) {
    for (size_t i = 0; i < agenda->count; i++) {
        if (agenda->rows[i].due_ms <= now_ms) {
            visit(agenda->rows[i].appointment->owner, now_ms);
        }
    }
}

void appointment_move(struct appointment *appointment, int64_t due_ms) {
    if (appointment->agenda != NULL) {
        appointment->agenda->rows[appointment->row].due_ms = due_ms;
    }
}

void appointment_cancel(struct appointment *appointment) {
    struct agenda *agenda = g_steal_pointer(&appointment->agenda);
    if (agenda != NULL) {
        struct agenda_row last = agenda->rows[--agenda->count];
        last.appointment->row = appointment->row;
        agenda->rows[appointment->row] = last;
    }
}
