#include "services/trail-writer/shard.h"

#include "common/log/log.h"
#include "common/metrics/metrics.h"
#include "common/wire/wire.h"
#include "services/trail-writer/archive.h"

#include <flagfall/events/v1/events.pb-c.h>

METRIC(COUNTER, trail_fixes_total, "Fixes read from location.pings, by what they were.");
METRIC(COUNTER, trail_bad_records_total, "Records in location.pings that were not batches of fixes.");

static const char *const verdict_names[TRAIL_VERDICT_COUNT] = {
    [TRAIL_ON_RIDE] = "on_ride",
    [TRAIL_IDLE] = "idle",
    [TRAIL_TOO_LATE] = "too_late",
    [TRAIL_INVALID] = "invalid",
};

struct shard {
    struct archive *archive;
    struct downsampler *downsampler;
    int32_t partition;
    int64_t next_offset;
};

static enum err resume(struct shard *shard, const struct downsample_rules *rules, int64_t now_ms) {
    int64_t horizon_ms = 0;
    TRY(archive_find_horizon(shard->archive, &horizon_ms));
    /* An earlier horizon is as safe, and a clock that was once far ahead must not shut out every fix. */
    horizon_ms = MIN(horizon_ms, now_ms - rules->backlog_ms);
    shard->downsampler = downsampler_new(rules, horizon_ms);
    return archive_recall(shard->archive, horizon_ms, shard->downsampler);
}

enum err shard_open(const char *root, int32_t partition, const struct downsample_rules *rules, int64_t now_ms,
                    struct shard **out) {
    struct shard *shard = g_new(struct shard, 1);
    *shard = (struct shard){.archive = archive_new(root, partition), .partition = partition};
    enum err err = resume(shard, rules, now_ms);
    if (err != ERR_OK) {
        shard_free(shard);
        return err;
    }
    *out = shard;
    return ERR_OK;
}

void shard_free(struct shard *shard) {
    if (shard != NULL) {
        archive_free(shard->archive);
        downsampler_free(shard->downsampler);
        g_free(shard);
    }
}

void shard_add(struct shard *shard, const void *record, size_t size, int64_t offset, int64_t now_ms) {
    shard->next_offset = offset + 1;
    g_auto(Arena) arena = {0};
    const Flagfall__Events__V1__PingBatch *batch =
        wire_unpack(&arena, &flagfall__events__v1__ping_batch__descriptor, record, size);
    if (batch == NULL) {
        metric_add(&trail_bad_records_total, 1);
        log_warn("skipped a record of location.pings that is not a PingBatch",
                 LOG_NUMBER("partition", shard->partition), LOG_NUMBER("offset", offset));
        return;
    }

    int64_t counts[TRAIL_VERDICT_COUNT] = {0};
    for (size_t i = 0; i < batch->n_fixes; i++) {
        const Flagfall__Events__V1__Fix *message = batch->fixes[i];
        struct trail_fix fix = {
            .driver_id = message->driver_id,
            .ride_id = message->ride_id,
            .unix_ms = message->unix_ms,
            .position = {.lat_deg = message->latitude, .lng_deg = message->longitude},
            .current = !message->late && !message->ride_unknown,
            .offset = offset,
        };
        counts[downsampler_add(shard->downsampler, &fix, now_ms)]++;
    }
    for (size_t i = 0; i < TRAIL_VERDICT_COUNT; i++) {
        metric_add(metric_with(&trail_fixes_total, "kind", verdict_names[i]), counts[i]);
    }
}

enum err shard_flush(struct shard *shard, int64_t now_ms, int64_t *resume_offset) {
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct trail_point));
    int64_t held_offset = downsampler_take(shard->downsampler, now_ms, points);
    TRY(archive_append(shard->archive, points, downsampler_progress(shard->downsampler)));
    *resume_offset = MIN(held_offset, shard->next_offset);
    return ERR_OK;
}
