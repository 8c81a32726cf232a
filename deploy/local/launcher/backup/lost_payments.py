"""What Stripe did after the restored moment. services/ride/paying/lost.h keeps it from recurring."""

import csv
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from launcher import notes, web
from launcher.backup.database import Database, literal
from launcher.failure import Failure

API_VERSION = "2026-08-26.dahlia"
KINDS = {"payment_intents": "CHARGE", "transfers": "PAYOUT", "refunds": "REFUND"}
MOVED_NO_MONEY = {"requires_payment_method", "requires_action", "canceled", "failed"}
CLOCK_MARGIN_S = 3600
MOST_PAGES = 10_000
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
REPORT = "lost-payments.csv"
COLUMNS = ("time", "ride_id", "ride_is_known", "kind", "amount", "currency", "stripe_id")

# A try is saved before it is sent, so a step that has been tried is already in the books.
RECORD = """
BEGIN;
CREATE TEMPORARY TABLE found AS SELECT * FROM json_to_recordset({found}) AS found (
    ride_id uuid, bill_id uuid, step integer, kind text, source text, amount bigint, currency text,
    stripe_id text, result_id text, created bigint);
UPDATE payment_steps SET stripe_id = found.stripe_id FROM found
WHERE (payment_steps.ride_id, number) = (bill_id, step) AND state = 'OPEN' AND tries > 0
  AND found.kind = replace(payment_steps.kind, 'REVERSAL', 'REFUND');
DELETE FROM found USING payment_steps AS known
WHERE (known.ride_id, number) = (bill_id, step) AND tries > 0 AND state = 'IN_DOUBT'
   OR known.ride_id = bill_id AND known.stripe_id IN (found.stripe_id, found.result_id);
{insert}
SELECT created, ride_id, EXISTS (SELECT FROM rides WHERE ride_id = found.ride_id)::text,
       kind, amount, currency, stripe_id
FROM found ORDER BY created, step;
COMMIT;
"""
INSERT = """
INSERT INTO lost_payments
SELECT ride_id, kind, source, amount, stripe_id, result_id, to_timestamp(created) FROM found
WHERE NOT EXISTS (SELECT FROM lost_payments WHERE ride_id = found.ride_id AND stripe_id = found.stripe_id);
"""
# Every bill that the lost history could have gone on to pay.
SUSPECT = """
INSERT INTO lost_payments (ride_id, kind, source, time)
SELECT ride_id, 'UNKNOWN', bill_id, to_timestamp({moment}) FROM (
    SELECT ride_id, ride_id FROM rides WHERE payment_method = 'CARD' AND final_price IS NULL UNION ALL
    SELECT bills.ride_id, bill_id FROM bills LEFT JOIN payments ON payments.ride_id = bill_id
    WHERE payment_method = 'CARD' AND state IS DISTINCT FROM 'PAID') AS unpaid (ride_id, bill_id);
"""


def _listed(url: str, key: str, path: str, since: float) -> Iterator[dict[str, Any]]:
    headers = {"Authorization": f"Bearer {key}", "Stripe-Version": API_VERSION}
    query: dict[str, object] = {"created[gte]": int(since), "limit": 100}
    for _ in range(MOST_PAGES):
        page = json.loads(web.call(f"{url}/v1/{path}?{urlencode(query)}", headers, limit_s=30))
        yield from page["data"]
        if not page["has_more"]:
            return
        query["starting_after"] = page["data"][-1]["id"]
    raise Failure("it has too many payments to list")


def _ask(url: str, key: str, since: float) -> Iterator[dict[str, object]]:
    for path, kind in KINDS.items():
        for thing in _listed(url, key, path, since):
            tags = thing.get("metadata") or {}
            ride_id, charge_id = tags.get("flagfall_ride_id", ""), tags.get("flagfall_charge_id")
            if not UUID.fullmatch(ride_id) or thing.get("status") in MOVED_NO_MONEY:
                continue
            bill = "FURTHER" if charge_id else "FARE"
            yield {
                **{name: thing[name] for name in ("amount", "currency", "created")},
                "ride_id": ride_id,
                "bill_id": charge_id or ride_id,
                "step": int(tags["flagfall_step"]),
                "kind": kind,
                "source": bill if kind == "CHARGE" else thing.get("source_transaction") or thing["charge"],
                "stripe_id": thing["id"],
                "result_id": thing.get("latest_charge") or thing["id"],
            }


def record(database: Database, settings: Mapping[str, str], moment: float, folder: Path) -> list[str]:
    """Returns what to tell the user."""
    key, key_file = (settings.get(f"FLAGFALL_STRIPE_SECRET_KEY{form}") for form in ("", "_FILE"))
    if not (key or key_file) or not database.has("payments"):
        return []
    is_guarded = database.has("lost_payments")
    unguarded = (
        "This database is of a release that cannot be told what Stripe has done since. "
        "Compare its open card rides with Stripe's dashboard before they end."
    )
    try:
        url = settings.get("FLAGFALL_STRIPE_URL", "https://api.stripe.com")
        found = list(_ask(url, key or Path(str(key_file)).read_text().strip(), moment - CLOCK_MARGIN_S))
    except (Failure, OSError, ValueError, LookupError, TypeError) as error:
        if not is_guarded:
            return [unguarded]
        database.sql(SUSPECT.format(moment=moment), limit_s=3600)
        return [
            f"Stripe could not be asked what it has done since ({error}). For 23 hours from that moment, it "
            "refuses a repeat by itself. After that, the cards of rides that were unpaid wait for an "
            "operator. Look in Stripe's dashboard before entering a tip, a charge or a refund again."
        ]
    script = RECORD.format(found=literal(json.dumps(found)), insert=INSERT if is_guarded else "")
    if not (rows := database.sql(script, limit_s=3600)):
        return ["Stripe has moved no money that these books lack."]
    with (folder / REPORT).open("w", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *([notes.time_text(int(row[0])), *row[1:]] for row in rows)])
    strangers = sum(row[2] == "false" for row in rows)
    return [
        f"Stripe has made {len(rows)} payments that these books lack, listed in {folder / REPORT}. "
        f"{strangers} of them are for rides that were booked later, and must be accounted for by hand.",
        "The others are taken into the books when their rides are billed again." if is_guarded else unguarded,
    ]
