#include "services/ride/rides/fares.h"

enum err fares_insert(struct db *db, const struct identity *owner, const struct fare *fare) {
    static const char sql[] =
        "INSERT INTO fares (fare_id, owner_role, owner_id,"
        "  pickup_latitude, pickup_longitude, pickup_address, pickup_note,"
        "  destination_latitude, destination_longitude, destination_address, destination_note,"
        "  vehicle_type, passengers, currency, price, distance_m, duration_ms, estimated, fare_expire_time)"
        "VALUES (@fare_id, @role, @owner_id, @from_lat, @from_lng, @from_address, @from_note,"
        "  @to_lat, @to_lng, @to_address, @to_note, @vehicle_type, @passengers, @currency, @price,"
        "  @distance_m, @duration_ms, @estimated, from_unix_ms(@expire))";
    const struct parameter parameters[] = {
        sql_text("fare_id", fare->fare_id),
        sql_text("role", role_name(owner->role)),
        sql_text("owner_id", owner->subject),
        sql_real("from_lat", fare->pickup.point.lat_deg),
        sql_real("from_lng", fare->pickup.point.lng_deg),
        sql_text("from_address", fare->pickup.address),
        sql_text("from_note", fare->pickup.note),
        sql_real("to_lat", fare->destination.point.lat_deg),
        sql_real("to_lng", fare->destination.point.lng_deg),
        sql_text("to_address", fare->destination.address),
        sql_text("to_note", fare->destination.note),
        sql_text("vehicle_type", fare->vehicle_type),
        sql_integer("passengers", fare->passengers),
        sql_text("currency", fare->currency),
        sql_integer("price", fare->price),
        sql_real("distance_m", fare->distance_m),
        sql_integer("duration_ms", fare->duration_ms),
        sql_boolean("estimated", fare->estimated),
        sql_integer("expire", fare->expire_ms),
        {0},
    };
    return db_run(db, sql, parameters, NULL);
}

enum err fares_load(struct db *db, const struct identity *owner, const char *fare_id, struct arena *arena,
                    struct fare *out) {
    static const char sql[] = "SELECT " FARE_COLUMNS " FROM fares"
                              " WHERE fare_id = @fare_id AND owner_role = @role AND owner_id = @owner_id";
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, sql,
               PARAMETERS(sql_if(uuid_is_valid(fare_id), sql_text("fare_id", fare_id)),
                          sql_text("role", role_name(owner->role)), sql_text("owner_id", owner->subject)),
               &rows));
    if (rows_count(rows) == 0) {
        return FAIL(ERR_NOT_FOUND, "FARE_NOT_FOUND", "you have no fare with that fare_id");
    }
    *out = fare_read(rows_at(rows, 0), arena);
    return ERR_OK;
}

enum err fares_purge(struct db *db) {
    static const char sql[] = "DELETE FROM fares WHERE fare_id = ANY (ARRAY ("
                              "  SELECT fare_id FROM fares WHERE fare_expire_time < now() - interval '1 day'"
                              "  ORDER BY fare_expire_time LIMIT 10000 FOR UPDATE SKIP LOCKED))";
    return db_run(db, sql, NO_PARAMETERS, NULL);
}
