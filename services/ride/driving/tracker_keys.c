/* Trackers' keys: making, showing and revoking one, and telling a gateway whose it is.
 *
 * A change of key raises the driver's version, which is how a gateway knows to ask about the key again. */
#include "common/auth/secret.h"
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/replies.h"
#include "services/ride/store/snapshots.h"

#include <flagfall/v1/tracker_service.pb-c.h>

#define CHANGE_DRIVER                                                                                        \
    "WITH changed AS (UPDATE drivers SET version = version + 1 WHERE driver_id = @id RETURNING driver_id)"

static enum err choose_driver(const struct rpc_call *call, const char **out) {
    const Flagfall__V1__TrackerKeyRequest *request = call->request;
    return choose_subject(call, "driver_id", request->driver_id, out);
}

enum err handle_make_tracker_key(struct rpc_call *call) {
    static const char sql[] = CHANGE_DRIVER
        " INSERT INTO tracker_keys (driver_id, key_hash) SELECT driver_id, @hash FROM changed"
        " ON CONFLICT (driver_id) DO UPDATE SET key_hash = @hash, create_time = now(), use_time = NULL"
        " RETURNING driver_id, create_time";
    const struct context *context = call->context;
    const char *id = NULL;
    TRY(choose_driver(call, &id));
    char *key = secret_make(call->arena);
    const char *hash = secret_hash(call->arena, key);
    TRY(reply_with_row(call, sql, PARAMETERS(sql_text("id", id), sql_text("hash", hash)), no_such_driver));
    ((Flagfall__V1__TrackerKey *)call->reply)->key = key;
    return snapshot_refresh(context->db, context->redis, id);
}

enum err handle_get_tracker_key(struct rpc_call *call) {
    static const char sql[] = "SELECT driver_id, tracker_keys.create_time, use_time FROM drivers"
                              " LEFT JOIN tracker_keys USING (driver_id) WHERE driver_id = @id";
    const char *id = NULL;
    TRY(choose_driver(call, &id));
    return reply_with_row(call, sql, PARAMETERS(sql_text("id", id)), no_such_driver);
}

enum err handle_revoke_tracker_key(struct rpc_call *call) {
    static const char sql[] = CHANGE_DRIVER
        ", revoked AS (DELETE FROM tracker_keys WHERE driver_id = (TABLE changed)) TABLE changed";
    const struct context *context = call->context;
    const char *id = NULL;
    TRY(choose_driver(call, &id));
    TRY(reply_with_row(call, sql, PARAMETERS(sql_text("id", id)), no_such_driver));
    return snapshot_refresh(context->db, context->redis, id);
}

static enum err nobody(void) {
    return ERR_OK;
}

enum err handle_find_tracker(struct rpc_call *call) {
    static const char sql[] =
        "WITH used AS (UPDATE tracker_keys SET use_time = now()"
        "  WHERE key_hash = @hash AND (use_time IS NULL OR use_time < now() - interval '30 s'))"
        " SELECT driver_id, version FROM tracker_keys JOIN drivers USING (driver_id) WHERE key_hash = @hash";
    const Flagfall__Internal__V1__FindTrackerRequest *request = call->request;
    return reply_with_row(call, sql, PARAMETERS(sql_text("hash", request->key_hash)), nobody);
}
