/* The trails of one partition of location.pings: its files, and the points on their way into them.
 *
 * Each point is stored once, whatever crashes or pauses:
 * - A shard opens by reading its recent files, and then never gives a point that is in them. So fixes can be
 *   read again from Kafka, from any offset.
 * - A point's day decides its folder. There, a partition's files are numbered, and a shard may create only
 * the number after those that it knows. So of two owners, the one that is behind fails with ERR_STALE. */
#pragma once

#include "common/base/err.h"
#include "domain/downsample.h"

struct shard;

/* Borrows `root`, the store's. */
MUST_USE enum err shard_open(const char *root, int32_t partition, const struct downsample_rules *rules,
                             int64_t now_ms, struct shard **out);
void shard_free(struct shard *shard);

/* Takes in a record of the partition. One that is not a PingBatch is counted and passed over. */
void shard_add(struct shard *shard, const void *record, size_t size, int64_t offset, int64_t now_ms);

/* Stores the points that are due, and gives the offset from which a successor must read. After a failure the
 * shard is of no more use: open another, and read again from the last offset that was given. */
MUST_USE enum err shard_flush(struct shard *shard, int64_t now_ms, int64_t *resume_offset);
