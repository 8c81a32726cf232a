#include "services/ride/administering/papers.h"

#include "common/base/clock.h"
#include "common/runtime/log.h"
#include "services/ride/accounting/requests.h"
#include "services/ride/store/snapshots.h"

/* It also looks between midnights, for an edit that was under way at one, and in case the clock is set. */
enum { LOOK_MS = 60000, RETRY_MS = 1000, DRIVERS_AT_ONCE = 200 };

#define LAPSE_TODAY "lapse_of(licence_expiry_date, insurance_expiry_date, " SQL_DATE("@today") ")"

static int64_t check_papers(void *given) {
    /* Rows are locked in one order, as everywhere. */
    static const char sql[] =
        "UPDATE drivers SET lapse = " LAPSE_TODAY ", version = version + 1 WHERE driver_id = ANY (ARRAY ("
        "  SELECT driver_id FROM drivers WHERE lapse IS DISTINCT FROM " LAPSE_TODAY
        "  ORDER BY driver_id LIMIT @limit FOR NO KEY UPDATE)) RETURNING driver_id";
    const struct context *context = given;
    int64_t today = fleet_today(context);
    g_autoptr(Rows) changed = NULL;
    if (db_run(context->db, sql,
               PARAMETERS(sql_integer("today", today), sql_integer("limit", DRIVERS_AT_ONCE)),
               &changed) != ERR_OK) {
        log_debug("cannot look for expired licences", LOG_ERROR);
        return RETRY_MS;
    }
    snapshots_refresh_rows(context->db, context->redis, changed);
    int64_t until_midnight_ms = fleet_midnight_ms(context, today + 1) - clock_unix_ms();
    return rows_count(changed) == DRIVERS_AT_ONCE ? 0 : CLAMP(until_midnight_ms, 1, LOOK_MS);
}

struct worker *papers_start(struct context *context) {
    return worker_start("papers", check_papers, context);
}
