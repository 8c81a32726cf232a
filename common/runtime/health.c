#include "common/runtime/health.h"

#include "common/base/clock.h"
#include "common/base/doze.h"
#include "common/base/lock.h"
#include "common/runtime/log.h"
#include "common/runtime/metrics.h"

#include <assert.h>

METRIC(GAUGE, dependency_up, "Whether each dependency answered its latest call.");

enum { MAX_DEPENDENCIES = 8, NEW_CAUSE_GAP_MS = 5000 };

struct dependency {
    const char *name;
    bool required, reported, up;
    char trouble[ERR_MESSAGE_SIZE], logged_trouble[ERR_MESSAGE_SIZE];
    int64_t logged_ms;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct dependency dependencies[MAX_DEPENDENCIES];
static size_t dependency_count;
static bool shutting_down;

static struct dependency *find_or_add(const char *name) {
    for (size_t i = 0; i < dependency_count; i++) {
        if (strcmp(dependencies[i].name, name) == 0) {
            return &dependencies[i];
        }
    }
    assert(dependency_count < MAX_DEPENDENCIES);
    dependencies[dependency_count] = (struct dependency){.name = name, .trouble = "not reached yet"};
    return &dependencies[dependency_count++];
}

void health_expect(const char *dependency) {
    LOCKED(&mutex);
    find_or_add(dependency);
}

void health_require(const char *dependency) {
    LOCKED(&mutex);
    find_or_add(dependency)->required = true;
}

void health_excuse(const char *dependency) {
    LOCKED(&mutex);
    find_or_add(dependency)->required = false;
}

enum news { NO_NEWS, CAME_BACK, WENT_AWAY, NEW_CAUSE };

static enum news note_trouble(struct dependency *dependency, bool just_left) {
    g_strlcpy(dependency->trouble, err_message(), sizeof dependency->trouble);
    int64_t now_ms = clock_steady_ms();
    if (!just_left && (now_ms - dependency->logged_ms < NEW_CAUSE_GAP_MS ||
                       strcmp(dependency->trouble, dependency->logged_trouble) == 0)) {
        return NO_NEWS;
    }
    g_strlcpy(dependency->logged_trouble, dependency->trouble, sizeof dependency->logged_trouble);
    dependency->logged_ms = now_ms;
    return just_left ? WENT_AWAY : NEW_CAUSE;
}

static enum news record(const char *name, bool up) {
    LOCKED(&mutex);
    struct dependency *dependency = find_or_add(name);
    bool changed = !dependency->reported || dependency->up != up;
    dependency->reported = true;
    dependency->up = up;
    if (changed) {
        metric_set(metric_with(&dependency_up, "dependency", name), up);
    }
    if (!up) {
        return note_trouble(dependency, changed);
    }
    return changed ? CAME_BACK : NO_NEWS;
}

enum err health_report(const char *dependency, enum err err) {
    if (err == ERR_UNAVAILABLE) {
        doze_stir(); /* So that its return is seen at once. */
    }
    switch (record(dependency, err != ERR_UNAVAILABLE)) {
    case CAME_BACK: log_info("dependency is up", LOG_TEXT("dependency", dependency)); break;
    case WENT_AWAY:
        log_warn("dependency is away; retrying", LOG_TEXT("dependency", dependency), LOG_ERROR);
        break;
    case NEW_CAUSE:
        log_warn("dependency is still away", LOG_TEXT("dependency", dependency), LOG_ERROR);
        break;
    case NO_NEWS: break;
    }
    return err;
}

void health_begin_shutdown(void) {
    LOCKED(&mutex);
    shutting_down = true;
}

bool health_is_serving(void) {
    LOCKED(&mutex);
    for (size_t i = 0; i < dependency_count; i++) {
        if (dependencies[i].required && !dependencies[i].up) {
            return false;
        }
    }
    return !shutting_down;
}

bool health_describe(GString *out) {
    LOCKED(&mutex);
    bool all_up = true;
    for (size_t i = 0; i < dependency_count; i++) {
        const struct dependency *dependency = &dependencies[i];
        g_string_append_printf(out, "%s: %s\n", dependency->name,
                               dependency->up ? "up" : dependency->trouble);
        all_up = all_up && dependency->up;
    }
    return all_up;
}
