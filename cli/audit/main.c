#include "cli/audit/audit.h"
#include "cli/audit/kinds.h"
#include "cli/stack/stack.h"
#include "cli/stack/terminal.h"

enum { EXIT_VIOLATION = 1, EXIT_NOT_CHECKED = 2 };

struct flags {
    const char *dir, *postgres_url;
    int64_t grace_s;
    bool json;
};

#define FIELD(name) .offset = offsetof(struct flags, name)
static const struct setting flag_rows[] = {
    {"dir", SETTING_TEXT, FIELD(dir), .fallback = "", .help = "The folder of a local stack that is running."},
    {"grace-s", SETTING_INTEGER, FIELD(grace_s), .fallback = "5", .min = 0, .max = 86400,
     .help = "How many seconds a ride's timer may be late."},
    {"json", SETTING_SWITCH, FIELD(json), .help = "Print one JSON object, with `rides` and `violations`."},
    {0},
};
static const struct setting deployment_rows[] = {
    {"postgres-url", SETTING_SECRET, FIELD(postgres_url), .fallback = "",
     .help = "Without --dir, the database to check. A standby, or a user who can only read, will do."},
    {0},
};

static const char usage[] =
    "Usage: flagfall audit [--dir FOLDER] [FLAGS]\n\n"
    "Checks the stored history: no driver was double-booked, no ride was lost, and the ledger is right.\n"
    "Exits with 0 if all is well, 1 on a violation, and 2 if it could not check.\n\n" AUDIT_KINDS_HELP;

static enum err audit(const struct flags *flags, json_t **out) {
    if (*flags->dir == '\0') {
        return *flags->postgres_url != '\0'
                   ? audit_run(flags->postgres_url, flags->grace_s, out)
                   : INVALID_SETTING("give --dir for a local stack, or set FLAGFALL_POSTGRES_URL");
    }
    g_auto(StackStatus) stack = {0};
    TRY(stack_read_status(flags->dir, &stack));
    if (json_array_size(stack_pids(&stack, "postgres")) == 0) {
        return FAIL(ERR_UNAVAILABLE, "POSTGRES_UNAVAILABLE",
                    "the stack's PostgreSQL is not running. Start it with `flagfall up --dir %s`",
                    flags->dir);
    }
    return audit_run(stack.postgres_url, flags->grace_s, out);
}

static long long count_of(const json_t *report, const char *key) {
    return json_integer_value(json_object_get(report, key));
}

static const char *text_of(const json_t *violation, const char *key) {
    return json_string_value(json_object_get(violation, key));
}

static void print_for_people(const json_t *report) {
    terminal_clear_progress();
    const json_t *violations = json_object_get(report, "violations");
    for (size_t i = 0; i < json_array_size(violations); i++) {
        const json_t *violation = json_array_get(violations, i);
        const char *ride_id = text_of(violation, "ride_id");
        printf("%s%s%s: %s\n", text_of(violation, "kind"), *ride_id != '\0' ? "  ride " : "", ride_id,
               text_of(violation, "message"));
    }
    printf("Rides       %lld, with %lld offers and %lld events\n", count_of(report, "rides"),
           count_of(report, "offers"), count_of(report, "events"));
    printf("Still open  %lld\n", count_of(report, "open_rides"));
    printf("Ended late  %lld\n", count_of(report, "ended_late"));
    printf("Bills       %lld, %s\n", count_of(report, "bills"),
           json_is_true(json_object_get(report, "ledger_checked"))
               ? "checked against the ledger"
               : "NOT CHECKED, because this user may not read the ledger");
    printf("Violations  %lld\n", count_of(report, "violation_count"));
}

int main(int argc, char **argv) {
    struct flags flags = {0};
    const struct setting_table tables[] = {
        {flag_rows, &flags, .flags_only = true}, {deployment_rows, .values = &flags}, {0}};
    settings_parse_or_exit(&(struct command_line){.usage = usage, .tables = tables}, "flagfall audit", argc,
                           argv);

    json_auto_t *report = NULL;
    enum err err = audit(&flags, &report);
    if (err == ERR_OK) {
        (flags.json ? terminal_print_json : print_for_people)(report);
    }
    if (terminal_exit_status("flagfall audit", err) != 0) {
        return EXIT_NOT_CHECKED;
    }
    return count_of(report, "violation_count") == 0 ? 0 : EXIT_VIOLATION;
}
