#include "services/ride/store/bans.h"

#include "common/clients/postgres/batch.h"

static enum err read_bans(const struct row *row, struct arena *arena, void *context) {
    struct bans *out = context;
    *out = (struct bans){.refuse_booking = row_boolean(*row, "refuse_booking")};
    /* No id has a NUL, so one ends each. */
    ProtobufCBinaryData ids = row_bytes(*row, "driver_ids");
    out->driver_ids = arena_array(arena, char *, row_integer(*row, "driver_count"));
    for (size_t at = 0; at < ids.len; at += strlen((const char *)ids.data + at) + 1) {
        out->driver_ids[out->driver_count++] = arena_text(arena, (const char *)ids.data + at);
    }
    return ERR_OK;
}

enum err bans_load(struct db *db, const struct ride *ride, struct arena *arena, struct bans *out) {
    static const char sql[] =
        "SELECT place, bans.* FROM (@given) AS given, LATERAL ("
        "  SELECT bool_or(id = '') AS refuse_booking, count(*) AS driver_count,"
        "    string_agg(convert_to(id, 'UTF8') || '\\x00'::bytea, ''::bytea) AS driver_ids"
        "  FROM (" SELECT_BANNED_DRIVERS ") AS banned (id)) AS bans";
    return db_run_shared(
        db, sql,
        PARAMETERS(sql_text("rider_id", ride->rider_id), sql_text("passenger_phone", ride->passenger_phone)),
        (struct db_answer){read_bans, arena, out, NULL});
}

enum err bans_check_booking(const struct bans *bans, const char *driver_id) {
    if (bans->refuse_booking) {
        return FAIL(ERR_WRONG_STATE, "RIDER_BANNED", "the fleet takes no bookings for this rider or phone");
    }
    return bans_check_driver(bans, driver_id);
}

enum err bans_check_driver(const struct bans *bans, const char *driver_id) {
    for (size_t i = 0; i < bans->driver_count; i++) {
        if (strcmp(bans->driver_ids[i], driver_id) == 0) {
            return FAIL(ERR_WRONG_STATE, "DRIVER_UNAVAILABLE", "the driver is kept from this rider");
        }
    }
    return ERR_OK;
}
