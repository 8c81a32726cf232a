/* A service's HTTP endpoint: /metrics, /healthz and /readyz. */
#pragma once

#include "common/base/err.h"

#include <event2/event.h>
#include <event2/http.h>

/* It answers while `events` runs. Free it with evhttp_free. */
MUST_USE enum err monitor_listen(struct event_base *events, const char *address, struct evhttp **out);
