/* One owner for the many small allocations of one piece of work, such as a call. They are freed together.
 * Like all of Flagfall's allocation, running out of memory aborts. An arena is for one thread at a time. */
#pragma once

#include <glib.h>
#include <stddef.h>

/* `g_auto(Arena) arena = {0};` makes an empty one that is freed with its scope. */
typedef struct arena {
    struct arena_block *newest;
} Arena;

/* Zeroed, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
#define arena_array(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

char *arena_text(struct arena *arena, const char *text) __attribute__((returns_nonnull));
char *arena_printf(struct arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Frees everything, and leaves the arena ready for use. */
void arena_clear(struct arena *arena);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arena, arena_clear)
