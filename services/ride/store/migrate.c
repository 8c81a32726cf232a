/* The main tables, and what each has a row for:
 *
 * - drivers: Registered driver, with name, car, licence and insurance.
 * - fares: Quote, with its addresses, until a day after it expires.
 * - rides: Ride, with its fare's figures, its turn in a plan, and its timer.
 * - offers: Driver asked about a ride, with what came of it, how long they held it, and their name and
 *   plate at the end.
 * - ride_legs: Driver who was relieved in mid-trip, with their part of the fare.
 * - dispatch_rounds: Round of a search that is over, until it expires.
 * - zones, ranks, rank_places: Zone, queue, and car in a queue.
 * - tracker_keys: Driver who has a key for a tracker, with its hash.
 * - places, place_vocabulary, map_tiles: Address, word of one, and tile of the street map.
 * - bans: Ban on a rider or a phone number.
 * - ride_events: Version of a ride, with who caused it. The audit checks them.
 * - ride_details, ride_notes: Ride's names, phones, addresses and notes, kept apart so that they can be
 *   erased.
 * - office_notes, cases: Note that staff keep on a ride, and complaint, lost property or low rating.
 * - payments, payment_steps, payment_timers: Bill, each step of paying it, and bill with work to do. A
 *   trigger sets the timer when a ride gets its price.
 * - lost_payments: Payment that Stripe made after the moment that a backup was restored to.
 * - tariffs, charges: Version of the tariff, and tip or further charge, which has a payment of its own.
 * - ledger, settlements: Entry in the books, and sum that changed hands outside Flagfall.
 * - accounts, invoices, rents: Company, invoice, and driver's rent.
 * - balances, takings: Sum of the ledger, up to the entry in tally.
 * - riders, payout_accounts, ratings: Rider's profile and credit limit, driver's Stripe account, and
 *   rating.
 * - staff, sessions, ended_sessions: Dispatcher or operator, sign-in link or the session that it became,
 *   and session whose tokens are refused.
 * - outbox, payment_outbox: Kafka record that has not been sent.
 * - webhooks, pushes, texts: Notification that has not been delivered.
 * - webhook_endpoints, devices: Endpoint, with its pause, and phone, with its FCM token. */
#include "services/ride/store/migrate.h"

#include "common/runtime/log.h"

enum { MIGRATION_TIMEOUT_MS = 60 * 60 * 1000 };

/* Built in from migrations/ by CMakeLists.txt. A released one is never edited: add another. */
#include <migrations.inc>

static const char begin[] = "BEGIN; SET LOCAL statement_timeout = '60min';"
                            "SELECT pg_advisory_xact_lock(hashtext('flagfall migrations'));"
                            "CREATE TABLE IF NOT EXISTS migrations (number integer PRIMARY KEY, time "
                            "timestamptz NOT NULL DEFAULT now())";

enum err migrate(struct connection *connection) {
    TRY(connection_run_script(connection, begin, MIGRATION_TIMEOUT_MS));
    g_autoptr(Rows) rows = NULL;
    TRY(connection_run(connection, "SELECT max(number) AS newest FROM migrations", NO_PARAMETERS, &rows));

    int64_t done = row_integer(rows_at(rows, 0), "newest");
    for (; done < (int64_t)G_N_ELEMENTS(migrations); done++) {
        log_info("migrating the database", LOG_NUMBER("migration", done + 1));
        TRY(connection_run_script(connection, (const char *)migrations[done], MIGRATION_TIMEOUT_MS));
        TRY(connection_run(connection, "INSERT INTO migrations (number) VALUES (@number)",
                           PARAMETERS(sql_integer("number", done + 1)), NULL));
    }
    return connection_run_script(connection, "COMMIT", MIGRATION_TIMEOUT_MS);
}
