/* The register of drivers: PutDriver, GetDriver, ListDrivers and SetAvailability. */
#include "services/ride/accounting/requests.h"
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/paging.h"
#include "services/ride/pricing/tariffs.h"
#include "services/ride/replies.h"
#include "services/ride/store/refusals.h"
#include "services/ride/store/rides.h"
#include "services/ride/store/snapshots.h"

#include <flagfall/v1/fleet_service.pb-c.h>
#include <flagfall/v1/ride_service.pb-c.h>

#define AVAILABILITY(name) FLAGFALL__V1__AVAILABILITY__AVAILABILITY_##name
#define SHOWN_AS_STORED                                                                                      \
    "driver_id, vehicle_type, seats, rating, display_name, plate, suspended, availability, features, "       \
    "max_rides, call_sign, phone, vehicle_description, licence_number"
#define DRIVER_COLUMNS SHOWN_AS_STORED ", revision, " HINDRANCE_COLUMNS

enum { DEFAULT_SEATS = 4, MAX_CALL_SIGN_LENGTH = 16, MAX_EXPIRING_DAYS = 366 };

enum err handle_get_driver(struct rpc_call *call) {
    const Flagfall__V1__GetDriverRequest *request = call->request;
    TRY(check_subject("driver_id", request->driver_id));
    return reply_with_row(call, "SELECT " DRIVER_COLUMNS " FROM drivers WHERE driver_id = @driver_id",
                          PARAMETERS(sql_text("driver_id", request->driver_id)), no_such_driver);
}

/* A page's token is this, and then its last id. */
#define TOKEN_PREFIX "after:"

static enum err read_page_token(const char *token, const char **out_after) {
    bool is_ours = g_str_has_prefix(token, TOKEN_PREFIX);
    *out_after = is_ours ? token + strlen(TOKEN_PREFIX) : "";
    return *token == '\0' || **out_after != '\0' ? ERR_OK : page_bad_token();
}

enum err handle_list_drivers(struct rpc_call *call) {
    static const char sql[] =
        "SELECT page.*, ride_id, state AS ride_state, ride_count,"
        "  '" TOKEN_PREFIX "' || page.driver_id AS page_token FROM ("
        "  SELECT " DRIVER_COLUMNS " FROM drivers WHERE driver_id > @after"
        "  AND (@days = 0 OR NOT suspended"
        "    AND least(licence_expiry_date, insurance_expiry_date) <= " SQL_DATE(
            "@today + @days") ")"
                              "  AND (@query = '' OR strpos(search_fold(concat_ws(chr(31), driver_id, "
                              "display_name, plate, call_sign,"
                              "    phone, licence_number)), search_fold(@query)) > 0)"
                              "  ORDER BY driver_id LIMIT @limit) AS page"
                              " LEFT JOIN LATERAL (SELECT ride_id, state, count(*) OVER () AS ride_count "
                              "FROM rides"
                              "  WHERE holder(driver_id, end_time) = page.driver_id"
                              "  ORDER BY pickup_turn LIMIT 1) AS first ON true ORDER BY page.driver_id";
    const Flagfall__V1__ListDriversRequest *request = call->request;
    int page_size = 0;
    TRY(page_read_size(request->page_size, USUAL_PAGE_SIZE, MAX_PAGE_SIZE, &page_size));
    const char *after = NULL;
    TRY(read_page_token(request->page_token, &after));
    TRY(check_range("expiring_days", request->expiring_days, 0, MAX_EXPIRING_DAYS));
    return reply_with_list(call, sql,
                           PARAMETERS(sql_text("after", after), sql_text("query", request->query),
                                      sql_integer("days", request->expiring_days),
                                      sql_integer("today", fleet_today(call->context)),
                                      sql_integer("limit", page_size + 1)),
                           page_size);
}

typedef Google__Protobuf__FieldMask FieldMask;

static bool has(const FieldMask *mask, const char *field) {
    for (size_t i = 0; mask != NULL && i < mask->n_paths; i++) {
        if (strcmp(mask->paths[i], field) == 0) {
            return true;
        }
    }
    return false;
}

/* The fields to write, each by its name. A program that says "*" may know only the first of Driver's fields,
 * and must not remove an expiry date that it has never heard of. */
static enum err choose_fields(const Flagfall__V1__PutDriverRequest *request, struct arena *arena,
                              FieldMask *out) {
    const Flagfall__V1__Driver *driver = request->driver;
    const FieldMask *mask = request->update_mask;
    size_t path_count = mask == NULL ? 0 : mask->n_paths;
    for (size_t i = 0; i < path_count; i++) {
        const char *path = mask->paths[i];
        if (strcmp(path, "*") != 0 &&
            protobuf_c_message_descriptor_get_field_by_name(driver->base.descriptor, path) == NULL) {
            return INVALID_FIELD("update_mask has \"%s\", which is not a field of Driver", path);
        }
    }
    bool is_all = has(mask, "*");
    const struct {
        char *name;
        bool is_implied;
    } fields[] = {
        {"vehicle_type", is_all || *driver->vehicle_type != '\0'},
        {"seats", is_all || driver->seats != 0},
        {"rating", is_all || driver->rating != 0},
        {"display_name", is_all || *driver->display_name != '\0'},
        {"plate", is_all || *driver->plate != '\0'},
        {"suspended", is_all || driver->suspended},
        {"availability", is_all || driver->availability != AVAILABILITY(UNSPECIFIED)},
        {"features", is_all || driver->n_features != 0},
        {"max_rides", is_all || driver->max_rides != 0},
        {"call_sign", *driver->call_sign != '\0'},
        {"phone", *driver->phone != '\0'},
        {"vehicle_description", *driver->vehicle_description != '\0'},
        {"licence_number", *driver->licence_number != '\0'},
        {"licence_expiry_date", *driver->licence_expiry_date != '\0'},
        {"insurance_expiry_date", *driver->insurance_expiry_date != '\0'},
    };
    out->paths = arena_array(arena, char *, G_N_ELEMENTS(fields));
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (has(mask, fields[i].name) || (fields[i].is_implied && (is_all || path_count == 0))) {
            out->paths[out->n_paths++] = fields[i].name;
        }
    }
    return ERR_OK;
}

static enum err check_expiry(const char *field, const char *date) {
    return *date == '\0' ? ERR_OK : read_day(field, date, NO_DAY, &(int64_t){0});
}

#define TEXT_IF_CHOSEN(field) out->field = has(mask, #field) ? given->field : ""

static enum err complete_texts(const Flagfall__V1__Driver *given, const FieldMask *mask,
                               Flagfall__V1__Driver *out) {
    TEXT_IF_CHOSEN(display_name);
    TEXT_IF_CHOSEN(plate);
    TEXT_IF_CHOSEN(call_sign);
    TEXT_IF_CHOSEN(phone);
    TEXT_IF_CHOSEN(vehicle_description);
    TEXT_IF_CHOSEN(licence_number);
    TEXT_IF_CHOSEN(licence_expiry_date);
    TEXT_IF_CHOSEN(insurance_expiry_date);

    TRY(check_name("driver.display_name", out->display_name));
    TRY(check_name("driver.plate", out->plate));
    TRY(check_name("driver.call_sign", out->call_sign));
    if (g_utf8_strlen(out->call_sign, -1) > MAX_CALL_SIGN_LENGTH) {
        return INVALID_FIELD("driver.call_sign must have at most %d characters", MAX_CALL_SIGN_LENGTH);
    }
    TRY(check_name("driver.phone", out->phone));
    TRY(check_name("driver.vehicle_description", out->vehicle_description));
    TRY(check_name("driver.licence_number", out->licence_number));
    TRY(check_expiry("driver.licence_expiry_date", out->licence_expiry_date));
    return check_expiry("driver.insurance_expiry_date", out->insurance_expiry_date);
}

static enum err check_availability(const char *field, Flagfall__V1__Availability availability) {
    bool is_known = availability >= AVAILABILITY(AVAILABLE) && availability <= AVAILABILITY(OFF_DUTY);
    return is_known ? ERR_OK : INVALID_FIELD("%s must be available, paused or off duty", field);
}

/* The driver as it is to be written: checked, and with defaults for what is unset or outside the mask. */
static enum err complete_driver(const struct tariff *tariff, const Flagfall__V1__Driver *given,
                                const FieldMask *mask, struct arena *arena, Flagfall__V1__Driver *out) {
    const struct vehicle_type *type = NULL;
    TRY(tariff_find(tariff, has(mask, "vehicle_type") ? given->vehicle_type : "", "driver.vehicle_type",
                    &type));
    out->driver_id = given->driver_id;
    out->vehicle_type = (char *)type->name;
    out->seats = has(mask, "seats") && given->seats != 0 ? given->seats : DEFAULT_SEATS;
    out->rating = has(mask, "rating") ? given->rating : 0;
    out->suspended = has(mask, "suspended") && given->suspended;
    out->availability = has(mask, "availability") && given->availability != AVAILABILITY(UNSPECIFIED)
                            ? given->availability
                            : AVAILABILITY(AVAILABLE);
    out->max_rides = has(mask, "max_rides") ? MAX(given->max_rides, 1) : 1;
    struct texts features = {given->features, has(mask, "features") ? given->n_features : 0};
    TRY(read_features("driver.features", features, MAX_FEATURES, arena, &features));
    out->features = features.items;
    out->n_features = features.count;

    TRY(check_range("driver.max_rides", out->max_rides, 1, PLAN_MAX_RIDES));
    TRY(check_subject("driver.driver_id", out->driver_id));
    TRY(complete_texts(given, mask, out));
    TRY(check_range("driver.seats", out->seats, 1, MAX_SEATS));
    TRY(out->rating == 0 ? ERR_OK : check_range("driver.rating", out->rating, 1, 5));
    return check_availability("driver.availability", out->availability);
}

static enum err driver_exists(void) {
    return FAIL(ERR_STALE, "DRIVER_EXISTS", "a driver has that driver_id already");
}

static enum err driver_changed(void) {
    return FAIL(ERR_STALE, "DRIVER_CHANGED",
                "the driver is not at expected_revision: someone else has edited them");
}

#define CHOSEN(column)                                                                                       \
    "CASE WHEN '" #column "' = ANY (@fields::text[]) THEN excluded." #column " ELSE drivers." #column " END"
#define SET_IF_CHOSEN(column) #column " = " CHOSEN(column) ", "

static enum err write_driver(struct rpc_call *call, const Flagfall__V1__Driver *driver,
                             const FieldMask *mask) {
    const Flagfall__V1__PutDriverRequest *request = call->request;
    /* clang-format off */
    static const char sql[] =
        "INSERT INTO drivers (" SHOWN_AS_STORED ", licence_expiry_date, insurance_expiry_date, lapse)"
        "SELECT @driver_id::text, @vehicle_type, @seats, @rating, @display_name, @plate, @suspended, @availability,"
        "  @features, @max_rides, @call_sign, @phone, @vehicle_description, @licence_number, @licence::date,"
        "  @insurance::date, lapse_of(@licence::date, @insurance::date, " SQL_DATE("@today") ") "
        "WHERE @expected = 0 OR EXISTS (SELECT FROM drivers WHERE driver_id = @driver_id::text) "
        "ON CONFLICT (driver_id) DO UPDATE SET "
        SET_IF_CHOSEN(vehicle_type) SET_IF_CHOSEN(seats) SET_IF_CHOSEN(rating) SET_IF_CHOSEN(display_name)
        SET_IF_CHOSEN(plate) SET_IF_CHOSEN(suspended) SET_IF_CHOSEN(availability) SET_IF_CHOSEN(features)
        SET_IF_CHOSEN(max_rides) SET_IF_CHOSEN(call_sign) SET_IF_CHOSEN(phone) SET_IF_CHOSEN(vehicle_description)
        SET_IF_CHOSEN(licence_number) SET_IF_CHOSEN(licence_expiry_date) SET_IF_CHOSEN(insurance_expiry_date)
        "lapse = lapse_of(" CHOSEN(licence_expiry_date) ", " CHOSEN(insurance_expiry_date) ", " SQL_DATE("@today") "),"
        "version = drivers.version + 1, revision = drivers.revision + 1 "
        "WHERE NOT @create_only AND @expected IN (0, drivers.revision) RETURNING " DRIVER_COLUMNS;
    /* clang-format on */
    const struct parameter parameters[] = {
        sql_text("driver_id", driver->driver_id),
        sql_text("vehicle_type", driver->vehicle_type),
        sql_integer("seats", driver->seats),
        sql_real("rating", driver->rating),
        sql_text("display_name", driver->display_name),
        sql_text("plate", driver->plate),
        sql_boolean("suspended", driver->suspended),
        sql_text("availability", availability_names[driver->availability]),
        sql_texts(call->arena, "features", (struct texts){driver->features, driver->n_features}),
        sql_integer("max_rides", driver->max_rides),
        sql_text("call_sign", driver->call_sign),
        sql_text("phone", driver->phone),
        sql_text("vehicle_description", driver->vehicle_description),
        sql_text("licence_number", driver->licence_number),
        sql_text_or_null("licence", driver->licence_expiry_date),
        sql_text_or_null("insurance", driver->insurance_expiry_date),
        sql_integer("today", fleet_today(call->context)),
        sql_integer("expected", request->expected_revision),
        sql_boolean("create_only", request->create_only),
        sql_array(call->arena, "fields", mask->paths, mask->n_paths),
        {0},
    };
    struct failure outcome = failure_capture(
        reply_with_row(call, sql, parameters, request->create_only ? driver_exists : driver_changed));
    return refusal_of_driver(&outcome);
}

enum err handle_put_driver(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__PutDriverRequest *request = call->request;
    if (request->driver == NULL) {
        return INVALID_FIELD("driver is required");
    }
    if (request->create_only && request->expected_revision != 0) {
        return INVALID_FIELD("create_only and expected_revision cannot both be set");
    }
    FieldMask mask = GOOGLE__PROTOBUF__FIELD_MASK__INIT;
    Flagfall__V1__Driver driver = FLAGFALL__V1__DRIVER__INIT;
    TRY(choose_fields(request, call->arena, &mask));
    const struct tariff *tariff = NULL;
    TRY(tariffs_current(context->tariffs, &tariff));
    TRY(complete_driver(tariff, request->driver, &mask, call->arena, &driver));
    TRY(write_driver(call, &driver, &mask));
    return snapshot_refresh(context->db, context->redis, driver.driver_id);
}

enum err handle_set_availability(struct rpc_call *call) {
    static const char sql[] = "UPDATE drivers SET availability = @availability, version = version + 1"
                              " WHERE driver_id = @driver_id AND availability <> @availability";
    const struct context *context = call->context;
    const Flagfall__V1__SetAvailabilityRequest *request = call->request;
    const char *driver_id = NULL;
    TRY(choose_subject(call, "driver_id", request->driver_id, &driver_id));
    TRY(check_availability("availability", request->availability));
    TRY(db_run(context->db, sql,
               PARAMETERS(sql_text("driver_id", driver_id),
                          sql_text("availability", availability_names[request->availability])),
               NULL));

    Flagfall__Internal__V1__DriverSnapshot *snapshot = NULL;
    enum err err = snapshot_read(context->db, driver_id, call->arena, &snapshot);
    if (err == ERR_NOT_FOUND && call->caller.role == ROLE_DRIVER) {
        return FAIL(ERR_DENIED, err_reason(), "an operator must register this driver first");
    }
    TRY(err);
    snapshots_announce(context->redis, &snapshot, 1);
    call->reply = snapshot->state;
    return ERR_OK;
}
