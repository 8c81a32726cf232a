#include "cli/stack/ride_service.h"

enum err stack_find_ride_service(const char *dir, struct stack_status *stack, struct peer_settings *out) {
    TRY(stack_read_status(dir, stack));
    const json_t *processes = json_object_get(stack->json, "processes");
    for (size_t i = 0; i < json_array_size(processes); i++) {
        const char *name = NULL, *address = NULL;
        json_int_t pid = 0; /* Null, so the unpacking fails, unless it is running. */
        if (json_unpack(json_array_get(processes, i), "{ss ss sI}", "name", &name, "address", &address, "pid",
                        &pid) == 0 &&
            strcmp(name, "ride") == 0) {
            *out = (struct peer_settings){address, stack->ca_file, .cert_file = "", .key_file = "",
                                          .server_name = stack->server_name};
            return ERR_OK;
        }
    }
    return FAIL(ERR_UNAVAILABLE, "STACK_DOWN",
                "the stack's ride service is not running. Start it with `flagfall up --dir %s`", dir);
}
