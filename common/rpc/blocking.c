/* Blocking methods. The request goes from the loop to a pool, and the answer comes back to the loop. */
#include "common/log/log.h"
#include "common/metrics/metrics.h"
#include "common/rpc/stream.h"
#include "common/wire/wire.h"

METRIC(HISTOGRAM, rpc_seconds, "How long unary calls took, with their wait for a thread, by method.");

struct blocking_job {
    struct rpc_stream *stream; /* Held. The pool reads only the parts that no longer change. */
    struct arena arena;
    struct rpc_call call;
    int64_t start_us;
    atomic_bool abandoned;
    struct blocking_job *next; /* In its batch. */
};

static void answer(struct blocking_job *job) {
    struct rpc_stream *stream = job->stream;
    metric_observe(metric_with(&rpc_seconds, "method", stream->route->method->name),
                   (double)(g_get_monotonic_time() - job->start_us) / G_USEC_PER_SEC);
    enum err err = failure_raise(&job->call.outcome);
    if (err == ERR_INTERNAL) {
        log_error("call failed", LOG_TEXT("method", stream->route->method->name), LOG_ERROR);
    }
    stream_answer(stream, err, job->call.reply);
    stream->data = NULL;
    stream_release(stream);
    arena_clear(&job->arena);
    g_free(job);
}

static void answer_all(void *first) {
    for (struct blocking_job *job = first, *next = NULL; job != NULL; job = next) {
        next = job->next;
        answer(job);
    }
}

static enum err pass_gate(const struct route_entry *route) {
    return route->gate.check == NULL ? ERR_OK : route->gate.check(route->gate.context);
}

static enum err admit(const struct blocking_job *job) {
    /* Under overload, work for callers who have given up would keep the queue long. */
    if (job->abandoned) {
        return FAIL(ERR_UNAVAILABLE, "ABANDONED", "the caller has gone");
    }
    return pass_gate(job->stream->route);
}

static void run_handler(void *context) {
    struct blocking_job *job = context;
    enum err err = admit(job);
    job->call.outcome =
        failure_capture(err == ERR_OK ? job->stream->route->method->blocking(&job->call) : err);
    loop_post(job->stream->set->loop, answer_all, job);
}

void blocking_run_batch(void *const *jobs, size_t count) {
    struct rpc_call *admitted[BATCH_MAX_ITEMS];
    size_t admitted_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct blocking_job *job = jobs[i];
        job->next = i + 1 < count ? jobs[i + 1] : NULL;
        job->call.outcome = failure_capture(admit(job));
        if (job->call.outcome.err == ERR_OK) {
            admitted[admitted_count++] = &job->call;
        }
    }
    struct blocking_job *first = jobs[0];
    if (admitted_count > 0) {
        first->stream->route->method->batched(admitted, admitted_count);
    }
    loop_post(first->stream->set->loop, answer_all, first);
}

static bool submit(const struct route_entry *route, struct blocking_job *job) {
    return route->batcher != NULL ? batcher_submit(route->batcher, job)
                                  : pool_submit(route->pool, run_handler, job);
}

static enum err on_request(struct rpc_stream *stream, const void *request) {
    TRY(pass_gate(stream->route));
    struct blocking_job *job = g_new(struct blocking_job, 1);
    *job = (struct blocking_job){
        .stream = stream,
        .arena = stream->message_arena, /* It holds the request, which must outlive this callback. */
        .start_us = g_get_monotonic_time(),
    };
    stream->message_arena = (struct arena){0};
    job->call = (struct rpc_call){
        .context = stream->route->context,
        .caller = stream->caller,
        .idempotency_key = stream->idempotency_key == NULL ? "" : stream->idempotency_key,
        .request = request,
        .reply = wire_new(&job->arena, stream->route->types->output),
        .arena = &job->arena,
    };
    if (!submit(stream->route, job)) {
        arena_clear(&job->arena);
        g_free(job);
        return FAIL(ERR_EXHAUSTED, "OVERLOADED", "too many calls are waiting: try again shortly");
    }
    stream_hold(stream);
    stream->working = true;
    stream->data = job;
    return ERR_OK;
}

static void on_close(struct rpc_stream *stream) {
    struct blocking_job *job = stream->data;
    if (job != NULL) {
        job->abandoned = true;
    }
}

const struct rpc_stream_handlers blocking_handlers = {.on_message = on_request, .on_close = on_close};
