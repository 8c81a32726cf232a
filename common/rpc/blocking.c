/* Blocking methods. The request goes from the loop to a pool, and the answer comes back to the loop. */
#include "common/metrics/metrics.h"
#include "common/rpc/call_log.h"
#include "common/wire/wire.h"

METRIC(HISTOGRAM, rpc_seconds, "How long unary calls took, with their wait for a thread, by method.");

struct blocking_job {
    struct rpc_stream *stream; /* Held. The pool reads only the parts that no longer change. */
    struct arena arena;
    struct rpc_call call;
    int64_t start_us;
    atomic_bool abandoned;
    struct blocking_job *next; /* Of those that are answered together. */
};

static void answer(struct blocking_job *job) {
    struct rpc_stream *stream = job->stream;
    metric_observe(metric_with(&rpc_seconds, "method", stream->route->method->name),
                   (double)(g_get_monotonic_time() - job->start_us) / G_USEC_PER_SEC);
    enum err err = failure_raise(&job->call.outcome);
    if (err != ERR_OK && stream->finishing) { /* The caller has gone, so no status will tell of it. */
        call_log_failure(stream, err);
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

static enum err overloaded(void) {
    return FAIL(ERR_EXHAUSTED, "OVERLOADED", "too many calls are waiting: try again shortly");
}

static void run_handler(void *context) {
    struct blocking_job *job = context;
    const struct rpc_method *method = job->stream->route->method;
    job->call.outcome = failure_capture(admit(job));
    if (job->call.outcome.err == ERR_OK && method->batched != NULL) {
        method->batched(&(struct rpc_call *){&job->call}, 1);
    } else if (job->call.outcome.err == ERR_OK) {
        job->call.outcome = failure_capture(method->blocking(&job->call));
    }
    loop_post(job->stream->set->loop, answer_all, job);
}

/* False if the pool has no room, which is then the job's outcome. */
static bool run_again_alone(struct blocking_job *job) {
    const struct route_entry *route = job->stream->route;
    job->call.reply = wire_new(&job->arena, route->types->output);
    job->call.outcome = failure_capture(overloaded());
    return pool_submit(route->pool, run_handler, job);
}

void blocking_run_batch(void *const *jobs, size_t count) {
    const struct rpc_stream *stream = ((const struct blocking_job *)jobs[0])->stream;
    struct loop *loop = stream->set->loop;
    struct rpc_call *calls[BATCH_MAX_ITEMS];
    bool admitted[BATCH_MAX_ITEMS];
    size_t call_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct blocking_job *job = jobs[i];
        job->call.outcome = failure_capture(admit(job));
        admitted[i] = job->call.outcome.err == ERR_OK;
        if (admitted[i]) {
            calls[call_count++] = &job->call;
        }
    }
    if (call_count > 0) {
        stream->route->method->batched(calls, call_count);
    }
    struct blocking_job *finished = NULL, **last = &finished;
    for (size_t i = 0; i < count; i++) {
        struct blocking_job *job = jobs[i];
        bool is_left_over = call_count > 1 && admitted[i] && job->call.outcome.err != ERR_OK;
        if (!is_left_over || !run_again_alone(job)) {
            *last = job;
            last = &job->next;
        }
    }
    if (finished != NULL) {
        loop_post(loop, answer_all, finished);
    }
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
        .request_id = call_log_id(stream),
        .request = request,
        .reply = wire_new(&job->arena, stream->route->types->output),
        .arena = &job->arena,
    };
    if (!submit(stream->route, job)) {
        arena_clear(&job->arena);
        g_free(job);
        return overloaded();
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
