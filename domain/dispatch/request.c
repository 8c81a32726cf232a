#include "domain/dispatch/request.h"

void request_clear(struct request *request) {
    g_clear_pointer(&request->refused, g_strfreev);
    g_clear_pointer(&request->unreached, g_strfreev);
}

int64_t request_waited_ms(const struct request *request, int64_t now_ms) {
    return now_ms -
           (request->pickup_ms != 0 ? request->received_ms : MIN(request->booked_ms, request->received_ms));
}

int64_t request_seniority_ms(const struct request *request, int64_t now_ms) {
    int64_t claim_ms = request->pickup_ms != 0 ? now_ms - request->pickup_ms
                       : request->gives_way    ? request->deadline_ms - now_ms
                                               : request_waited_ms(request, now_ms);
    return CLAMP(claim_ms, -REQUEST_MAX_SENIORITY_MS, REQUEST_MAX_SENIORITY_MS);
}

int request_compare(const struct request *one, const struct request *other, int64_t now_ms) {
    if ((one->pickup_ms != 0) != (other->pickup_ms != 0)) {
        return one->pickup_ms != 0 ? -1 : 1;
    }
    int64_t one_ms = request_seniority_ms(one, now_ms), other_ms = request_seniority_ms(other, now_ms);
    return (one_ms < other_ms) - (one_ms > other_ms);
}

size_t request_refusal_count(const struct request *request) {
    return request->refused == NULL ? 0 : g_strv_length(request->refused);
}

static bool lists(GStrv driver_ids, const char *driver_id) {
    return driver_ids != NULL && g_strv_contains((const char *const *)driver_ids, driver_id);
}

bool request_was_refused_by(const struct request *request, const char *driver_id) {
    return lists(request->refused, driver_id);
}

bool request_failed_to_reach(const struct request *request, const char *driver_id) {
    return lists(request->unreached, driver_id);
}
