#include "common/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
/* A block for each allocation, so that ASan sees one overrun the next. */
enum { FIRST_CAPACITY = 0, LARGEST_CAPACITY = 0 };
#else
/* With its header, the first block is small enough for those that malloc keeps at hand for each thread. */
enum { FIRST_CAPACITY = 992, LARGEST_CAPACITY = 16000 };
#endif

struct arena_block {
    struct arena_block *older;
    size_t used, capacity;
    alignas(max_align_t) unsigned char bytes[];
};

void *arena_alloc(struct arena *arena, size_t size) {
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct arena_block *block = arena->newest;
    if (block == NULL || block->capacity - block->used < size) {
        size_t usual = block == NULL ? FIRST_CAPACITY : MIN(2 * block->capacity, (size_t)LARGEST_CAPACITY);
        size_t capacity = MAX(size, usual);
        block = g_malloc(sizeof *block + capacity);
        *block = (struct arena_block){.older = arena->newest, .capacity = capacity};
        arena->newest = block;
    }
    void *memory = block->bytes + block->used;
    block->used += size;
    return memset(memory, 0, size);
}

char *arena_text(struct arena *arena, const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(arena_alloc(arena, size), text, size);
}

char *arena_printf(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_text(arena, text);
}

void arena_clear(struct arena *arena) {
    while (arena->newest != NULL) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        g_free(block);
    }
}
