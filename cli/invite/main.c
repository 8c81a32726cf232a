#include "cli/stack/ride_service.h"
#include "cli/stack/terminal.h"
#include "common/flagfall/wire/values.h"

#include <flagfall/v1/sign_in_service.pb-c.h>

#define COMMAND "flagfall invite"

enum { TIMEOUT_MS = 15000, TOKEN_LIFETIME_S = 60 };

struct flags {
    const char *dir, *subject;
    int role; /* An index into role_names. */
    int64_t lifetime_s;
    bool json;
    struct peer_settings deployment;
};

static const char *const role_names[] = {"rider", "driver", "dispatcher", "operator", NULL};

#define FIELD(name) .offset = offsetof(struct flags, name)
static const struct setting rows[] = {
    {"dir", SETTING_TEXT, FIELD(dir), .fallback = "", .help = "The folder of a local stack that is running."},
    {"role", SETTING_CHOICE, FIELD(role), .choices = role_names, .help = "What the person may do."},
    {"subject", SETTING_TEXT, FIELD(subject), .help = "The person's id, such as a driver_id."},
    {"lifetime-s", SETTING_INTEGER, FIELD(lifetime_s), .fallback = "86400", .min = 1, .max = 30 * 86400,
     .help = "For how many seconds the link can be used."},
    {"json", SETTING_SWITCH, FIELD(json), .help = "Print one JSON object, with `url` and `expire_time`."},
    {0},
};

static const char usage[] =
    "Usage: flagfall invite [--dir FOLDER] --role ROLE --subject ID [FLAGS]\n\n"
    "Prints a link that signs one person in, once. Without --dir, it asks the deployment at\n"
    "FLAGFALL_RIDE_ADDRESS, with FLAGFALL_JWT_SECRET.";

static enum err create_invitation(const struct flags *flags, struct arena *arena,
                                  Flagfall__V1__Invitation **out) {
    g_auto(StackStatus) stack = {0};
    struct peer_settings service = flags->deployment;
    TRY(*flags->dir != '\0' ? stack_find_ride_service(flags->dir, &stack, &service)
                            : stack_read_deployed_keys(&stack));
    g_autoptr(RpcClient) client = NULL;
    TRY(peer_dial(&service, &client));

    /* A session's token is taken even where users' other tokens must come from an identity provider. */
    char session_id[UUID_SIZE];
    uuid_make(session_id);
    g_autofree char *token =
        auth_sign_session(&stack.auth, ROLE_OPERATOR, "flagfall-invite", session_id, TOKEN_LIFETIME_S);

    Flagfall__V1__CreateInvitationRequest message = FLAGFALL__V1__CREATE_INVITATION_REQUEST__INIT;
    message.role = (char *)role_names[flags->role];
    message.subject = (char *)flags->subject;
    message.lifetime = wire_duration(arena, flags->lifetime_s * 1000);
    const struct rpc_request request = {&flagfall__v1__sign_in_service__descriptor, "CreateInvitation", token,
                                        &message, TIMEOUT_MS};
    return rpc_client_call(client, &request, arena, out);
}

static enum err invite(const struct flags *flags) {
    g_auto(Arena) arena = {0};
    Flagfall__V1__Invitation *invitation = NULL;
    TRY(create_invitation(flags, &arena, &invitation));

    const char *url = invitation->url;
    if (*url == '/') {
        fputs(COMMAND ": the ride service has no public-url, so put the site's address before this\n",
              stderr);
    }
    if (flags->json) {
        json_auto_t *object = json_pack("{ss ss}", "url", url, "expire_time",
                                        wire_time_text(&arena, wire_timestamp_ms(invitation->expire_time)));
        terminal_print_json(object);
    } else {
        puts(url);
    }
    return ERR_OK;
}

int main(int argc, char **argv) {
    struct flags flags = {0};
    const struct setting_table tables[] = {
        {rows, &flags, .flags_only = true}, {peer_setting_rows, .values = &flags.deployment}, {0}};
    settings_parse_or_exit(&(struct command_line){.usage = usage, .tables = tables}, COMMAND, argc, argv);
    return terminal_exit_status(COMMAND, invite(&flags));
}
