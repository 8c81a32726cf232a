/* GetServerHealth. The launcher's doctor makes the checks, since it can see the machine, and leaves them in a
 * file. */
#include "common/base/clock.h"
#include "common/flagfall/wire/values.h"
#include "common/runtime/json_file.h"
#include "common/wire/wire.h"
#include "services/ride/context.h"
#include "services/ride/methods.h"

#include <flagfall/v1/server_service.pb-c.h>

enum { MAX_FILE_BYTES = 1 << 20, STALE_AFTER_MS = 3 * 60 * 1000 };

static char *text_of(struct arena *arena, const json_t *value) {
    return arena_text(arena, json_is_string(value) ? json_string_value(value) : "");
}

static Flagfall__V1__Severity severity_of(const char *name) {
    if (strcmp(name, "ok") == 0) {
        return FLAGFALL__V1__SEVERITY__SEVERITY_OK;
    }
    return strcmp(name, "warning") == 0 ? FLAGFALL__V1__SEVERITY__SEVERITY_WARNING
                                        : FLAGFALL__V1__SEVERITY__SEVERITY_PROBLEM;
}

static Flagfall__V1__Finding *view_finding(struct arena *arena, const json_t *found) {
    Flagfall__V1__Finding *finding = wire_new(arena, &flagfall__v1__finding__descriptor);
    finding->check = text_of(arena, json_object_get(found, "check"));
    finding->severity = severity_of(text_of(arena, json_object_get(found, "severity")));
    finding->code = text_of(arena, json_object_get(found, "code"));
    finding->summary = text_of(arena, json_object_get(found, "summary"));
    finding->advice = text_of(arena, json_object_get(found, "advice"));

    json_t *values = json_object_get(found, "values"), *value = NULL;
    const char *name = NULL;
    finding->values = arena_array(arena, Flagfall__V1__FindingValue *, json_object_size(values));
    json_object_foreach(values, name, value) {
        Flagfall__V1__FindingValue *pair = wire_new(arena, &flagfall__v1__finding_value__descriptor);
        pair->name = arena_text(arena, name);
        pair->value = text_of(arena, value);
        finding->values[finding->n_values++] = pair;
    }
    return finding;
}

enum err handle_get_server_health(struct rpc_call *call) {
    const struct context *context = call->context;
    Flagfall__V1__ServerHealth *reply = call->reply;
    if (!g_file_test(context->health_file, G_FILE_TEST_EXISTS)) {
        return ERR_OK;
    }
    json_auto_t *report = NULL;
    if (json_file_read(context->health_file, MAX_FILE_BYTES, &report) != ERR_OK) {
        return FAIL(ERR_UNAVAILABLE, "HEALTH_UNREADABLE",
                    "the last check cannot be read: run `flagfall doctor` on the server");
    }
    int64_t check_ms = json_integer_value(json_object_get(report, "check_unix_ms"));
    reply->check_time = wire_timestamp(call->arena, check_ms);
    reply->stale = check_ms < clock_unix_ms() - STALE_AFTER_MS;

    const json_t *findings = json_object_get(report, "findings");
    reply->findings = arena_array(call->arena, Flagfall__V1__Finding *, json_array_size(findings));
    for (; reply->n_findings < json_array_size(findings); reply->n_findings++) {
        reply->findings[reply->n_findings] =
            view_finding(call->arena, json_array_get(findings, reply->n_findings));
    }
    return ERR_OK;
}
