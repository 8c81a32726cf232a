#include "common/clients/postgres/postgres.h"

#include "common/runtime/libraries.h"

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>

/* A URL's lists. Each is empty or has an item for every host, but one port can stand for all. */
typedef struct {
    GStrv names, addresses, ports;
    guint count;
} Hosts;

static _Atomic guint first_host; /* A process has one database. */

static GStrv list_of(const PQconninfoOption *option, const char *keyword) {
    while (strcmp(option->keyword, keyword) != 0) {
        option++;
    }
    return g_strsplit(option->val != NULL ? option->val : "", ",", 0);
}

static Hosts hosts_of(const char *url) {
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    Hosts hosts = {list_of(options, "host"), list_of(options, "hostaddr"), .ports = list_of(options, "port")};
    hosts.count = MAX(g_strv_length(hosts.names), g_strv_length(hosts.addresses));
    PQconninfoFree(options);
    return hosts;
}

static void hosts_clear(Hosts *hosts) {
    g_strfreev(hosts->names);
    g_strfreev(hosts->addresses);
    g_strfreev(hosts->ports);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Hosts, hosts_clear)

static char *rotated(GStrv list, guint first) {
    GString *text = g_string_new(NULL);
    for (guint i = 0, count = g_strv_length(list); i < count; i++) {
        g_string_append_printf(text, "%s%s", i > 0 ? "," : "", list[(first + i) % count]);
    }
    return g_string_free(text, false);
}

static bool allows(GStrv list, guint place, const char *value) {
    return place >= g_strv_length(list) || *list[place] == '\0' || strcmp(list[place], value) == 0;
}

static guint place_of(const Hosts *hosts, const PGconn *pg) {
    for (guint i = 0; i < hosts->count; i++) {
        if (allows(hosts->names, i, PQhost(pg)) && allows(hosts->addresses, i, PQhostaddr(pg)) &&
            allows(hosts->ports, i, PQport(pg))) {
            return i;
        }
    }
    return 0;
}

static bool has_numeric_ports(const PQconninfoOption *options) {
    for (const PQconninfoOption *option = options; option->keyword != NULL; option++) {
        if (strcmp(option->keyword, "port") == 0 && option->val != NULL) {
            return option->val[strspn(option->val, "0123456789, ")] == '\0';
        }
    }
    return true;
}

static bool has_stray_at(const char *url) {
    return g_regex_match_simple("^postgres(ql)?://[^@/]*[@/][^?]*@", url, 0, 0);
}

/* Whether any stray @ is in the database's name, and no port or second name follows to show that it came
 * before the real host. */
static bool has_plain_database(const char *url) {
    return g_regex_match_simple("^postgres(ql)?://([^@/]*@)?[^@/?]*/[^/:?]*(\\?|$)", url, 0, 0);
}

/* libpq's complaints quote a URL that it cannot parse. They also quote the host, the port and the database,
 * and an @ or a / in a password would put the rest of it there. */
static enum err check_url(const char *url) {
    bool is_misread = has_stray_at(url) && !has_plain_database(url);
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool is_sound = options != NULL && has_numeric_ports(options) && !is_misread;
    PQconninfoFree(options);
    if (!is_sound) {
        return FAIL(
            ERR_INVALID, "INVALID_SETTING",
            "FLAGFALL_POSTGRES_URL must be like postgresql://user:password@host:5432/database. "
            "Within a password or a name, write @ as %%40, / as %%2F, %% as %%25 and a space as %%20");
    }
    return ERR_OK;
}

enum err postgres_prepare(const char *url) {
    TRY(check_url(url));
    /* Otherwise an encrypted sslkey without its sslpassword would wait for an answer on the terminal. */
    PQsetSSLKeyPassHook_OpenSSL(PQdefaultSSLKeyPassHook_OpenSSL);
    return ERR_OK;
}

/* libpq has a line for each address that it tried, with hints indented below. The first may be only a refusal
 * over IPv6, and the second a wrong password. */
static enum err not_connected(const PGconn *pg, const char *url) {
    if (has_stray_at(url)) { /* What libpq took for the database could still be the end of a password. */
        return FAIL(ERR_UNAVAILABLE, "POSTGRES_UNAVAILABLE",
                    "PostgreSQL is unavailable. To be told why, write @ as %%40 within a name or a password, "
                    "and / as %%2F");
    }
    g_auto(GStrv) lines = g_strsplit(PQerrorMessage(pg), "\n", -1);
    g_autoptr(GString) attempts = g_string_new(NULL);
    for (char **line = lines; *line != NULL; line++) {
        if (**line != '\t' && **line != '\0') {
            g_string_append_printf(attempts, "%s%s", attempts->len > 0 ? "; " : "", *line);
        }
    }
    return FAIL(ERR_UNAVAILABLE, "POSTGRES_UNAVAILABLE", "PostgreSQL is unavailable: %s", attempts->str);
}

/* It leaves out the notice's detail, which can quote a row. */
static void on_notice(G_GNUC_UNUSED void *context, const PGresult *notice) {
    const char *text = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
    bool warns = g_strcmp0(PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED), "WARNING") == 0;
    log_library(warns ? LOG_LEVEL_WARN : LOG_LEVEL_DEBUG, "libpq", "", text != NULL ? text : "");
}

enum err postgres_connect(const char *url, const char *application_name, PGconn **out) {
    g_auto(Hosts) hosts = hosts_of(url);
    guint first = first_host;
    g_autofree char *names = rotated(hosts.names, first), *addresses = rotated(hosts.addresses, first);
    g_autofree char *ports = rotated(hosts.ports, first);
    /* The URL can override what comes before it. libpq passes over an empty value. */
    const char *const keys[] = {"connect_timeout",
                                "application_name",
                                "target_session_attrs",
                                "dbname",
                                "client_encoding",
                                "host",
                                "hostaddr",
                                "port",
                                NULL};
    const char *const values[] = {
        "3", application_name, hosts.count > 1 ? "primary" : "", url, "UTF8", names, addresses, ports, NULL};
    PGconn *pg = PQconnectdbParams(keys, values, true);
    if (PQstatus(pg) != CONNECTION_OK) {
        enum err err = not_connected(pg, url);
        PQfinish(pg);
        return err;
    }
    PQsetNoticeReceiver(pg, on_notice, NULL);
    first_host = place_of(&hosts, pg);
    *out = pg;
    return ERR_OK;
}

void postgres_pass_over(const char *url, const PGconn *pg) {
    g_auto(Hosts) hosts = hosts_of(url);
    first_host = place_of(&hosts, pg) + 1;
}
