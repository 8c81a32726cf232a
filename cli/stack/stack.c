#include "cli/stack/stack.h"

#include "cli/stack/launcher.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

/* "" for null. */
static const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

/* The answer's `places` names a file of [latitude, longitude] pairs, or is null. */
static GArray *read_places(const json_t *answer) {
    json_auto_t *pairs = json_load_file(text_at(answer, "places"), 0, NULL);
    GArray *places = g_array_new(FALSE, FALSE, sizeof(struct point));
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        struct point place;
        if (json_unpack(json_array_get(pairs, i), "[FF]", &place.lat_deg, &place.lng_deg) == 0) {
            g_array_append_val(places, place);
        }
    }
    return places;
}

static enum err launch_for_status(const struct launch *launch, struct stack_status *out) {
    json_t *answer = NULL;
    TRY(launcher_run(launch, &answer));
    const json_t *endpoints = json_object_get(answer, "endpoints");
    const json_t *jwt = json_object_get(answer, "jwt");
    const json_t *jwks = json_object_get(answer, "jwks");
    const json_t *tls = json_object_get(answer, "tls");
    *out = (struct stack_status){
        .gateway = text_at(endpoints, "gateway"),
        .ride = text_at(endpoints, "ride"),
        .http = text_at(endpoints, "http"),
        .postgres_url = text_at(endpoints, "postgres"),
        .osrm_url = text_at(endpoints, "osrm"),
        .trails = text_at(answer, "trails"),
        .ca_file = text_at(tls, "ca_file"),
        .server_name = text_at(tls, "server_name"),
        .auth = {text_at(jwt, "secret"), text_at(jwt, "issuer"), text_at(jwt, "audience")},
        .users = {.algorithms = text_at(jwks, "algorithms"),
                  .key_set = {.url = text_at(jwks, "url"), .file = text_at(jwks, "file")}},
        .places = read_places(answer),
        .json = answer,
    };
    return ERR_OK;
}

const json_t *stack_pids(const struct stack_status *status, const char *name) {
    return json_object_get(json_object_get(status->json, "pids"), name);
}

void stack_status_clear(struct stack_status *status) {
    g_clear_pointer(&status->places, g_array_unref);
    json_decref(status->json);
    *status = (struct stack_status){0};
}

static enum err add_dir(struct launch *launch, const char *dir) {
    if (dir == NULL || *dir == '\0') {
        return INVALID_SETTING("--dir must name a folder");
    }
    launch_add_flag(launch, "dir", dir);
    return ERR_OK;
}

static void add_count(struct launch *launch, const char *name, int64_t count) {
    g_autofree char *text = count > 0 ? g_strdup_printf("%" PRId64, count) : NULL;
    launch_add_flag(launch, name, text);
}

static void add_list(struct launch *launch, const char *name, const struct setting_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        launch_add_flag(launch, name, list->items[i]);
    }
}

static void add_setting(struct launch *launch, const char *variable, const char *value) {
    g_autofree char *setting = setting_has_text(value) ? g_strconcat(variable, "=", value, NULL) : NULL;
    launch_add_flag(launch, "setting", setting);
}

static void add_server_settings(struct launch *launch, const struct stack_options *options) {
    add_setting(launch, "FLAGFALL_DOMAIN", options->domain);
    add_setting(launch, "FLAGFALL_PUBLIC_LISTEN", options->public_listen);
    add_setting(launch, "FLAGFALL_PUBLIC_CERT_FILE", options->public_cert_file);
    add_setting(launch, "FLAGFALL_PUBLIC_KEY_FILE", options->public_key_file);
    add_setting(launch, "FLAGFALL_ACME_URL", options->acme_url);
    add_setting(launch, "FLAGFALL_ACME_CA_FILE", options->acme_ca_file);
    add_setting(launch, "FLAGFALL_ACME_EMAIL", options->acme_email);
}

/* The status has to show the key that the services hold, whatever becomes of its file. So the launcher is
 * given the key itself. The file is read only once, since it can be a pipe. */
static enum err take_key_from_file(void) {
    static const struct setting rows[] = {{"jwt-secret", SETTING_SECRET, .fallback = ""}, {0}};
    if (setting_has_text(g_getenv("FLAGFALL_JWT_SECRET_FILE"))) {
        const char *key = NULL;
        const struct setting_table tables[] = {{.rows = rows, .values = &key}, {0}};
        TRY(settings_parse(&(struct command_line){.tables = tables}, 0, NULL));
        g_setenv("FLAGFALL_JWT_SECRET", key, true);
    }
    g_unsetenv("FLAGFALL_JWT_SECRET_FILE");
    return ERR_OK;
}

enum err stack_up(const struct stack_options *options, struct stack_status *out) {
    static const char *const routers[] = {[STACK_ROUTER_OSRM] = "osrm", [STACK_ROUTER_NONE] = "none"};
    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
    struct launch launch = {.command = "up", .flags = flags};
    TRY(add_dir(&launch, options->dir));
    TRY(take_key_from_file());
    if (options->redis_cluster && options->single_redis) {
        return INVALID_SETTING("--redis-cluster cannot go with --single-redis");
    }
    if (options->redis_cluster || options->single_redis) {
        launch_add_flag(&launch, "redis", options->redis_cluster ? "cluster" : "single");
    }
    launch_add_flag(&launch, "map", options->map);
    launch_add_flag(&launch, "router", routers[options->router]);
    add_count(&launch, "replicas", options->replicas);
    add_count(&launch, "owner-pid", options->owner_pid);
    launch_add_flag(&launch, "tariff", options->tariff);
    add_server_settings(&launch, options);
    add_list(&launch, "without", &options->without);
    add_list(&launch, "forget", &options->forget);
    for (size_t i = 0; options->settings != NULL && options->settings[i] != NULL; i++) {
        launch_add_flag(&launch, "until-down", options->settings[i]);
    }
    return launch_for_status(&launch, out);
}

enum err stack_read_status(const char *dir, struct stack_status *out) {
    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
    struct launch launch = {.command = "status", .flags = flags};
    TRY(add_dir(&launch, dir));
    return launch_for_status(&launch, out);
}

enum err stack_read_deployed_keys(struct stack_status *out) {
    const struct setting_table tables[] = {{.rows = auth_setting_rows, .values = &out->auth},
                                           {.rows = verifier_setting_rows, .values = &out->users},
                                           {0}};
    if (settings_parse(&(struct command_line){.tables = tables}, 0, NULL) != ERR_OK) {
        return INVALID_SETTING("give --dir for a local stack, or a deployment's settings: %s", err_message());
    }
    return auth_check_settings(&out->auth);
}

enum err stack_down(const char *dir, json_t **report) {
    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
    struct launch launch = {.command = "down", .flags = flags, .steadfast = true};
    TRY(add_dir(&launch, dir));
    json_auto_t *unwanted = NULL;
    return launcher_run(&launch, report != NULL ? report : &unwanted);
}

enum err stack_make_scratch_dir(char **out) {
    g_autoptr(GError) error = NULL;
    char *dir = g_dir_make_tmp("flagfall-XXXXXX", &error);
    if (dir == NULL) {
        return FAIL(ERR_UNAVAILABLE, "STACK_FAILED", "%s", error->message);
    }
    *out = dir;
    return ERR_OK;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int type,
                        G_GNUC_UNUSED struct FTW *position) {
    return remove(path);
}

enum err stack_remove_scratch_dir(const char *dir) {
    enum { OPEN_FOLDER_LIMIT = 16 };
    if (nftw(dir, remove_entry, OPEN_FOLDER_LIMIT, FTW_DEPTH | FTW_PHYS) != 0) {
        return FAIL(ERR_UNAVAILABLE, "STACK_FAILED", "cannot delete %s: %s", dir, g_strerror(errno));
    }
    return ERR_OK;
}

enum err lone_osrm_start(const char *map, struct lone_osrm *out) {
    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
    struct launch launch = {.command = "osrm", .flags = flags};
    launch_add_flag(&launch, "map", map);
    json_auto_t *answer = NULL;
    TRY(launcher_start(&launch, &out->launcher, &answer));
    out->url = g_strdup(text_at(answer, "url"));
    out->travel_times_file = g_strdup(text_at(answer, "travel_times"));
    out->places = read_places(answer);
    return ERR_OK;
}

void lone_osrm_stop(struct lone_osrm *osrm) {
    if (osrm->launcher != 0) {
        kill(osrm->launcher, SIGTERM);
        launcher_wait(osrm->launcher);
    }
    g_free(osrm->url);
    g_free(osrm->travel_times_file);
    g_clear_pointer(&osrm->places, g_array_unref);
    *osrm = (struct lone_osrm){0};
}
