/* LookUpCaller. A desk's callers mostly have no record, so what is known of one is read from their rides. */
#include "common/wire/wire.h"
#include "services/ride/booking/booking.h"
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/store/bans.h"
#include "services/ride/store/rides.h"
#include "services/ride/store/views.h"

#include <flagfall/v1/desk_service.pb-c.h>

enum { LEAST_DIGITS = 6, MAX_PLACES = 8, MAX_TRIPS = 5, MAX_OPEN_RIDES = 20 };

/* The index of ListRides finds them. search_text_of says why a profile's phone is in the third part. */
/* clang-format off */
#define THEIR_RIDES \
    "WITH found AS MATERIALIZED (" \
    "  SELECT ride_id FROM ride_details" \
    "  WHERE search_keys(ride_id, search_text) @> (SELECT trigrams(phone_key(@phone))) AND phone_key(@phone) =" \
    "    phone_key(coalesce(nullif(passenger_phone, ''), split_part(search_text, E'\\x1e', 3))) LIMIT 50000) "
/* clang-format on */

struct habit {
    Flagfall__V1__Place *pickup, *destination; /* A place alone has no destination. */
    int uses;
};

static bool is_same_place(const Flagfall__V1__Place *a, const Flagfall__V1__Place *b) {
    return a == NULL || b == NULL ? a == b : strcmp(a->address, b->address) == 0;
}

/* Rides come newest first, so a place keeps its latest note for the driver. */
static void count_use(GArray *habits, Flagfall__V1__Place *pickup, Flagfall__V1__Place *destination) {
    if (*pickup->address == '\0' || (destination != NULL && *destination->address == '\0')) {
        return;
    }
    for (guint i = 0; i < habits->len; i++) {
        struct habit *habit = &g_array_index(habits, struct habit, i);
        if (is_same_place(habit->pickup, pickup) && is_same_place(habit->destination, destination)) {
            habit->uses++;
            return;
        }
    }
    g_array_append_val(habits, ((struct habit){pickup, destination, 1}));
}

static int most_used_first(const void *a, const void *b) {
    return ((const struct habit *)b)->uses - ((const struct habit *)a)->uses;
}

static void add_habits(struct arena *arena, const struct ride *rides, int count, Flagfall__V1__Caller *out) {
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct habit));
    g_autoptr(GArray) trips = g_array_new(false, false, sizeof(struct habit));
    for (int i = 0; i < count; i++) {
        const struct fare *fare = &rides[i].fare;
        Flagfall__V1__Place *from = view_place(arena, fare->pickup, fare->pickup_address, fare->pickup_note);
        Flagfall__V1__Place *to =
            view_place(arena, fare->destination, fare->destination_address, fare->destination_note);
        count_use(places, from, NULL);
        count_use(places, to, NULL);
        count_use(trips, from, to);
    }
    g_array_sort(places, most_used_first); /* It is stable, so of equals the newest comes first. */
    g_array_sort(trips, most_used_first);

    out->n_usual_places = MIN(places->len, MAX_PLACES);
    out->usual_places = arena_array(arena, Flagfall__V1__Place *, out->n_usual_places);
    for (size_t i = 0; i < out->n_usual_places; i++) {
        out->usual_places[i] = g_array_index(places, struct habit, i).pickup;
    }
    out->n_usual_trips = MIN(trips->len, MAX_TRIPS);
    out->usual_trips = arena_array(arena, Flagfall__V1__UsualTrip *, out->n_usual_trips);
    for (size_t i = 0; i < out->n_usual_trips; i++) {
        out->usual_trips[i] = wire_new(arena, &flagfall__v1__usual_trip__descriptor);
        out->usual_trips[i]->pickup = g_array_index(trips, struct habit, i).pickup;
        out->usual_trips[i]->destination = g_array_index(trips, struct habit, i).destination;
    }
}

/* A rider who booked for this number, such as a hotel, is somebody else. A guest is not. */
static void add_ride(struct rpc_call *call, const struct ride *ride, Flagfall__V1__Caller *out) {
    if (*out->rider_id == '\0' && g_str_has_prefix(ride->rider_id, GUEST_PREFIX)) {
        out->rider_id = ride->rider_id;
    }
    out->name = *out->name == '\0' ? ride->passenger_name : out->name;
    out->completed_rides += ride->state == RIDE_COMPLETED;
    out->no_shows += ride->end == END_NO_SHOW;
    if (!ride_has_ended(ride->state) && out->n_open_rides < MAX_OPEN_RIDES) {
        out->open_rides[out->n_open_rides++] = view_ride_for(call, ride);
    }
}

static enum err check_phone(const char *phone) {
    int digits = 0;
    for (const char *at = phone; *at != '\0'; at++) {
        digits += g_ascii_isdigit(*at);
    }
    return digits >= LEAST_DIGITS ? ERR_OK : INVALID_FIELD("phone needs at least %d digits", LEAST_DIGITS);
}

/* The desk books under the rider_id that it is given, and that rider sees the ride and can be charged for it.
 * So it is given only on an operator's word, and never for a number that two share. */
static enum err find_customer(struct rpc_call *call, const char *phone, Flagfall__V1__Caller *out,
                              char **out_likeliest_id) {
    static const char sql[] =
        "SELECT rider_id, display_name, count(*) FILTER (WHERE phone_is_vouched) OVER () = 1 AS is_certain "
        "FROM riders WHERE phone_key(phone) = phone_key(@phone) ORDER BY NOT phone_is_vouched, rider_id "
        "LIMIT 1";
    const struct context *context = call->context;
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(context->db, sql, PARAMETERS(sql_text("phone", phone)), &rows));
    if (rows_count(rows) > 0) {
        struct row row = rows_at(rows, 0);
        *out_likeliest_id = row_copy(row, "rider_id", call->arena);
        out->rider_id = row_boolean(row, "is_certain") ? *out_likeliest_id : "";
        out->name = row_copy(row, "display_name", call->arena);
    }
    return ERR_OK;
}

enum err handle_look_up_caller(struct rpc_call *call) {
    static const char rides_sql[] =
        THEIR_RIDES "SELECT ride.* FROM (SELECT ride_id AS id FROM found ORDER BY id DESC LIMIT 200) AS last,"
                    " LATERAL (" SELECT_RIDES "WHERE ride_id = id LIMIT 1) AS ride ORDER BY id DESC";
    const struct context *context = call->context;
    const Flagfall__V1__LookUpCallerRequest *request = call->request;
    Flagfall__V1__Caller *caller = call->reply;
    g_autoptr(Rows) rows = NULL;
    char *customer_id = NULL;
    TRY(check_phone(request->phone));
    TRY(find_customer(call, request->phone, caller, &customer_id));
    TRY(db_run(context->db, rides_sql, PARAMETERS(sql_text("phone", request->phone)), &rows));

    struct ride *rides = arena_array(call->arena, struct ride, (size_t)rows_count(rows));
    caller->open_rides = arena_array(call->arena, Flagfall__V1__Ride *, MAX_OPEN_RIDES);
    for (int i = 0; i < rows_count(rows); i++) {
        rides[i] = store_read_ride(rows_at(rows, i), call->arena);
        add_ride(call, &rides[i], caller);
    }
    add_habits(call->arena, rides, rows_count(rows), caller);

    struct bans bans;
    const struct ride next = {.rider_id = customer_id != NULL ? customer_id : caller->rider_id,
                              .passenger_phone = request->phone};
    TRY(bans_load(context->db, &next, call->arena, &bans));
    caller->banned = bans.refuse_booking;
    return ERR_OK;
}
