"""The checks of one part, none of which reads an earlier part's rides. Each yields its violations."""

import itertools
import time
from collections import Counter, defaultdict
from pathlib import Path

from chaos.checks import Violation
from support import tool

# These keep something for each ride. Every other table must stay small, whatever its name.
HISTORY = {
    "rides",
    "ride_details",
    "ride_events",
    "ride_legs",
    "offers",
    "payments",
    "payment_steps",
    "ledger",
}
# Rows that are kept for a while, and those of them that should have gone by now.
OVERDUE = {
    "fares": "fare_expire_time < now() - interval '1 day' AND fare_id < '{first}'",
    "dispatch_rounds": "expire_time < now() - interval '30 s'",
}
ROWS_FOR_A_PERSON = 2
# Dead rows wait for a vacuum, so a table may be as large as a part's work. It may not grow with the parts.
SPARE_BYTES, BYTES_FOR_A_RIDE = 16 << 20, 4000

MIX = {
    "rides": "rides",
    "completed": "rides WHERE state = 'COMPLETED'",
    "cancelled": "rides WHERE state = 'CANCELLED'",
    "joined_a_plan": "rides WHERE state = 'COMPLETED' AND offered_plan_version > 0",
    "shared_a_leg": """(SELECT FROM (SELECT start_time < max(end_time) OVER (PARTITION BY driver_id
        ORDER BY start_time ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS joins
        FROM rides WHERE shared AND start_time IS NOT NULL) AS _ WHERE joins) AS _""",
    "paid_by_card": "rides WHERE payment_method = 'CARD' AND final_price > 0",
}


def first_ride_id():
    """Below the id of any ride that is booked from now on, and above those before."""
    digits = f"{time.time_ns() // 1_000_000:012x}"
    return f"{digits[:8]}-{digits[8:]}-0000-0000-000000000000"


def told_is_stored(stack, told, first, riders="soak-rider-%"):
    flags = ["-XAtq", "-F\t", "-vON_ERROR_STOP=1", f"-vfirst={first}", f"-vriders={riders}"]
    with told.open() as lines:
        script = Path(__file__).with_suffix(".sql")
        found = tool("psql", *flags, "-f", script, stack.endpoints["postgres"], stdin=lines).stdout
    return [Violation(*line.split("\t", 1)) for line in found.splitlines()]


def stripe_agrees(stack, stripe, first):
    """Each movement of money at Stripe is stored once, and a ride's card is charged its bill once."""
    steps = stack.sql(f"""SELECT ride_id, stripe_id, amount FROM payment_steps
        WHERE ride_id >= '{first}' AND (method, state) = ('CARD', 'DONE')""")
    stored = Counter((ride_id, stripe_id, int(amount)) for ride_id, stripe_id, amount in steps)
    moved = Counter(stripe.movements())
    yield from (Violation("payment_lost", f"Stripe has {it}, which is not stored") for it in moved - stored)
    yield from (Violation("untrue_payment", f"{it} is stored, and not at Stripe") for it in stored - moved)

    bills = stack.sql(f"""SELECT ride_id, final_price FROM rides
        WHERE ride_id >= '{first}' AND payment_method = 'CARD' AND final_price > 0""")
    due = Counter((ride_id, int(price)) for ride_id, price in bills)
    charged = Counter((ride_id, amount) for ride_id, name, amount in moved if name.startswith("ch_"))
    yield from (
        Violation("wrong_charge", f"{it} is not one bill's charge")
        for it in (charged - due) + (due - charged)
    )
    yield from (Violation("stripe_complaint", text) for text in stripe.complaints)


def mix(stack, first):
    counts = ", ".join(f"(SELECT count(*) FROM {rows})" for rows in MIX.values())
    (row,) = stack.sql(f"WITH rides AS (SELECT * FROM rides WHERE ride_id >= '{first}') SELECT {counts}")
    return dict(zip(MIX, map(int, row), strict=True))


def measure_tables(stack, first):
    """{name: (rows, bytes)} of those that must stay small, without the rows that are rightly kept."""
    listed = stack.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    queries = [
        f"SELECT '{name}', count(*), pg_total_relation_size('{name}') FROM {name} "
        f"WHERE {OVERDUE.get(name, 'true').format(first=first)}"
        for (name,) in listed
        if name not in HISTORY
    ]
    return {name: (int(rows), int(size)) for name, rows, size in stack.sql(" UNION ALL ".join(queries))}


def tables_are_flat(tables, people, largest_part):
    for name, (rows, size) in tables.items():
        if rows > (0 if name in OVERDUE else ROWS_FOR_A_PERSON * people):
            yield Violation("table_grows", f"{name} has {rows} rows too many, for {people} people")
        if size > SPARE_BYTES + BYTES_FOR_A_RIDE * largest_part:
            yield Violation("table_grows", f"{name} takes {size} bytes, after parts of {largest_part} rides")


def longest_pauses_s(told, marks_ms):
    """Between each mark and the next: the longest that any one town went without an accept."""
    accepts_ms = defaultdict(list)
    with told.open() as lines:
        for unix_ms, _, _, town, _ in (line.split("\t", 4) for line in lines if "\taccepted\t" in line):
            accepts_ms[town].append(int(unix_ms))
    gaps = [gap for times in accepts_ms.values() for gap in itertools.pairwise([*times, marks_ms[-1]])]
    return [
        max((end - start for start, end in gaps if start < until and end > since), default=0) / 1000
        for since, until in itertools.pairwise(marks_ms)
    ]
