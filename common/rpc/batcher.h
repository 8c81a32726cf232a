/* Hands items to a pool's threads several at a time. An item that comes by itself starts at once. While items
 * overlap, a batch starts every BATCH_SPACING_MS, or as soon as it is full, with all that have come. */
#pragma once

#include "common/base/pool.h"

enum { BATCH_MAX_ITEMS = 32, BATCH_SPACING_MS = 20, BATCHER_MAX_WAITING = 4096 };

struct batcher;

/* Borrows the pool. `run` is called on it. */
struct batcher *batcher_new(struct pool *pool, void (*run)(void *const *items, size_t count));
/* Once the pool is idle. */
void batcher_free(struct batcher *batcher);

/* False if too many are waiting. */
bool batcher_submit(struct batcher *batcher, void *item);
