#include "common/health/health.h"

#include "common/base/lock.h"
#include "common/log/log.h"
#include "common/metrics/metrics.h"

#include <assert.h>

METRIC(GAUGE, dependency_up, "Whether each dependency answered its latest call.");

enum { MAX_DEPENDENCIES = 8 };

struct dependency {
    const char *name;
    bool required, reported, up;
    char trouble[ERR_MESSAGE_SIZE];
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

/* True if that is news. */
static bool record(const char *name, bool up) {
    LOCKED(&mutex);
    struct dependency *dependency = find_or_add(name);
    bool changed = !dependency->reported || dependency->up != up;
    dependency->reported = true;
    dependency->up = up;
    if (!up) {
        g_strlcpy(dependency->trouble, err_message(), sizeof dependency->trouble);
    }
    if (changed) {
        metric_set(metric_with(&dependency_up, "dependency", name), up);
    }
    return changed;
}

enum err health_report(const char *dependency, enum err err) {
    bool up = err != ERR_UNAVAILABLE;
    if (!record(dependency, up)) {
        return err;
    }
    if (up) {
        log_info("dependency is up", LOG_TEXT("dependency", dependency));
    } else {
        log_warn("dependency is away; retrying", LOG_TEXT("dependency", dependency), LOG_ERROR);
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
