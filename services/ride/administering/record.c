/* ExportBookings. Ride ids sort by when they were booked, so a page's token is its last id. */
#include "common/base/id.h"
#include "services/ride/accounting/requests.h"
#include "services/ride/paying/csv.h"

#include <flagfall/v1/case_service.pb-c.h>

enum { MAX_PAGE_RIDES = 1000 };

static const struct csv_column columns[] = {
    {"booking", CSV_WORD, "ride_id"},
    {"create_time", CSV_TIME, "booked_at"},
    {"customer", .kind = CSV_TEXT},
    {"customer_phone", .kind = CSV_TEXT},
    {"rider_id", .kind = CSV_TEXT},
    {"account_id", .kind = CSV_TEXT},
    {"booker_id", CSV_TEXT, "taken_by"},
    {"taken_by_name", .kind = CSV_TEXT},
    {"booker_role", CSV_WORD, "taken_by_role"},
    {"pickup_time", CSV_TIME, "booked_for"},
    {"pickup", .kind = CSV_TEXT},
    {"via", .kind = CSV_TEXT},
    {"destination", .kind = CSV_TEXT},
    {"passengers", .kind = CSV_NUMBER},
    {"dispatched_at", .kind = CSV_TIME},
    {"dispatched_by", .kind = CSV_TEXT},
    {"dispatched_by_name", .kind = CSV_TEXT},
    {"dispatched_by_role", .kind = CSV_WORD},
    {"driver_id", .kind = CSV_TEXT},
    {"driver", .kind = CSV_TEXT},
    {"licence_number", .kind = CSV_TEXT},
    {"call_sign", .kind = CSV_TEXT},
    {"plate", .kind = CSV_TEXT},
    {"car", .kind = CSV_TEXT},
    {"earlier_drivers", .kind = CSV_TEXT},
    {"start_time", CSV_TIME, "picked_up_at"},
    {"end_time", CSV_TIME, "ended_at"},
    {"state", .kind = CSV_WORD},
    {"end_reason", .kind = CSV_WORD},
    {"currency", .kind = CSV_WORD},
    {"price", CSV_MONEY, "quoted_price"},
    {"final_price", CSV_MONEY, "price"},
    {"payment_method", .kind = CSV_WORD},
    {0},
};

/* clang-format off */

/* A place with no address is given by its coordinates. */
#define PLACE(address, latitude, longitude) \
    "coalesce(nullif(" address ", ''), format('(%s, %s)', round((" latitude ")::numeric, 5), round((" longitude ")::numeric, 5)))"

/* The offer has it once the driver's part has ended. */
#define AT_THE_TIME(then, now) "CASE WHEN offers.end_time IS NULL THEN " now " ELSE " then " END"

#define STAFF_NAME(role, id) \
    "(SELECT display_name FROM staff WHERE staff_id = " id " AND " role " IN ('dispatcher', 'operator'))"

static const char sql[] =
    /* An id is made just before or after its ride's create_time, hence the slack. */
    "WITH page AS (SELECT * FROM ("
    "  (SELECT ride_id FROM rides WHERE ride_id > greatest(@after, first_id_at(unix_ms(@from) - 60000))"
    "     AND ride_id < first_id_at(unix_ms(@until) + 60000) AND create_time >= @from AND create_time < @until"
    "   ORDER BY ride_id LIMIT @limit)"
    "  UNION"
    "  (SELECT ride_id FROM rides WHERE is_timed(pickup_time) AND state = ANY (@states::text[])"
    "     AND pickup_time >= @from AND pickup_time < @until AND ride_id > @after"
    /* As text, which keeps the planner off the index of ids. */
    "   ORDER BY ride_id::text COLLATE \"C\" LIMIT @limit)) AS found ORDER BY ride_id LIMIT @limit) "
    "SELECT ride_id::text AS booking, ride_id::text AS page_token, ride.create_time, rider_id, account_id, booker_id,"
    "  booker_role, pickup_time, passengers, start_time, ride.end_time, state, end_reason, currency, price,"
    "  final_price, payment_method, who.*, driver.*, dispatch.*,"
    "  " STAFF_NAME("booker_role", "booker_id") " AS taken_by_name,"
    "  " STAFF_NAME("dispatched_by_role", "dispatched_by") " AS dispatched_by_name,"
    "  " PLACE("pickup_address", "pickup_latitude", "pickup_longitude") " AS pickup,"
    "  CASE WHEN (metered AND stops IS NULL"
    "      AND (pickup_latitude, pickup_longitude) = (destination_latitude, destination_longitude)) IS NOT TRUE"
    "    THEN " PLACE("destination_address", "destination_latitude", "destination_longitude") " END AS destination,"
    "  (SELECT string_agg(" PLACE("stop_addresses ->> (place::integer - 1)", "point -> 0", "point -> 1") ", ' / ' ORDER BY place)"
    "   FROM jsonb_array_elements(stops) WITH ORDINALITY AS stop (point, place)) AS via,"
    "  (SELECT string_agg(concat_ws(', ', coalesce(nullif(driver_name, ''), driver_id), nullif(driver_licence, ''),"
    "     nullif(driver_plate, '')), ' / ' ORDER BY number) FROM offers"
    "   WHERE ride_id = ride.ride_id AND accept_time IS NOT NULL AND offer_id IS DISTINCT FROM ride.offer_id) AS earlier_drivers "
    "FROM (SELECT whole.* FROM page, LATERAL ("
    "  SELECT * FROM rides LEFT JOIN ride_details USING (ride_id) WHERE ride_id = page.ride_id LIMIT 1) AS whole) AS ride "
    "LEFT JOIN LATERAL ("
    "  SELECT coalesce(nullif(passenger_name, ''), (SELECT display_name FROM riders WHERE rider_id = ride.rider_id)) AS customer,"
    "    coalesce(nullif(passenger_phone, ''), (SELECT phone FROM riders WHERE rider_id = ride.rider_id)) AS customer_phone"
    "  ) AS who ON true "
    "LEFT JOIN LATERAL ("
    "  SELECT driver_id, " AT_THE_TIME("driver_name", "display_name") " AS driver,"
    "    " AT_THE_TIME("driver_licence", "licence_number") " AS licence_number,"
    "    " AT_THE_TIME("driver_call_sign", "call_sign") " AS call_sign,"
    "    " AT_THE_TIME("driver_plate", "plate") " AS plate,"
    "    " AT_THE_TIME("driver_vehicle", "vehicle_description") " AS car"
    "  FROM offers JOIN drivers USING (driver_id)"
    "  WHERE offer_id = ride.offer_id AND accept_time IS NOT NULL LIMIT 1) AS driver ON true "
    /* A timer makes the offer of a reservation, but it was whoever reserved the driver who chose them. */
    "LEFT JOIN LATERAL ("
    "  SELECT time AS dispatched_at, chooser.actor_id AS dispatched_by,"
    "    coalesce(chooser.actor_role, 'automatic') AS dispatched_by_role"
    "  FROM (SELECT * FROM ride_events"
    "    WHERE ride_id = ride.ride_id AND offer_id = ride.offer_id AND ride.accept_time IS NOT NULL"
    "    ORDER BY version LIMIT 1) AS offered"
    "  LEFT JOIN LATERAL (SELECT actor_id, actor_role FROM ride_events WHERE ride_id = ride.ride_id"
    "    AND (version = offered.version AND actor_role IN ('dispatcher', 'operator', 'driver')"
    "      OR version < offered.version AND offered.previous_state = 'SCHEDULED' AND (kind = 'reserved' OR version = 1))"
    "    ORDER BY version DESC LIMIT 1) AS chooser ON true) AS dispatch ON true "
    "ORDER BY ride_id";

/* clang-format on */

enum err handle_export_bookings(struct rpc_call *call) {
    const Flagfall__V1__ExportBookingsRequest *request = call->request;
    int64_t first = 0, last = 0;
    int page_size = 0;
    TRY(read_day("first_date", request->first_date, NO_DAY, &first));
    TRY(read_day("last_date", request->last_date, NO_DAY, &last));
    if (last < first) {
        return INVALID_FIELD("last_date must not be before first_date");
    }
    TRY(page_read_size(request->page_size, MAX_PAGE_RIDES, MAX_PAGE_RIDES, &page_size));
    bool is_first = *request->page_token == '\0';
    TRY(is_first || uuid_is_valid(request->page_token) ? ERR_OK : page_bad_token());

    char *const *states = (char *const *)ride_state_names;
    const struct parameter parameters[] = {
        sql_time("from", fleet_midnight_ms(call->context, first)),
        sql_time("until", fleet_midnight_ms(call->context, last + 1)),
        sql_uuid("after", is_first ? "00000000-0000-0000-0000-000000000000" : request->page_token),
        sql_array(call->arena, "states", states, g_strv_length((char **)states)),
        sql_integer("limit", page_size + 1),
        {0},
    };
    return reply_with_csv(call, sql, parameters, (struct csv_page){columns, is_first, page_size});
}
