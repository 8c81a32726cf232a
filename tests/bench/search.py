"""How long ListRides takes among a million rides, for each query with each mix of the other filters.

It stores a year of generated rides, and asks for a page of 50 with each mix of query, state, driver and
dates. PostgreSQL has its default 128 MB of buffers.
"""

import itertools
import statistics
import time
from pathlib import Path

from harness.figures import Target, arguments, progress, report
from harness.rides import durable_stack
from harness.year import postgres_cpu_s, psql, store_year
from support.api import pb
from support.by_hand import from_now

LIMIT_MS = 100
WRITTEN_RIDES = 6500  # They fill the trigram index's list of new keys twice.
STATES = ["", "COMPLETED", "UNMATCHED", "SCHEDULED"]
DRIVERS = ["", "veteran-7"]


def queries(stack, rides):
    """By what each stands for."""
    [[ride_id, name, phone, address]] = stack.sql(
        "SELECT ride_id, passenger_name, passenger_phone, pickup_address FROM ride_details"
        f" ORDER BY ride_id OFFSET {rides // 3} LIMIT 1"
    )
    return {
        "none": "",
        "id": ride_id,
        "id_part": ride_id[-8:],
        "full_name": name,
        "surname": name.split()[1],
        "phone": phone,
        "phone_part": phone[-4:],
        "address": address,
        "in_all": "street",
        "in_a_twentieth": "airport",
        "only_long_ago": "hotel bygone",
        "absent": "xylophone",
        "absent_of_common_words": "avenue street",
    }


def dates():
    return {
        "": {},
        "a past day": {"start_time": from_now(days=-100), "end_time": from_now(days=-99)},
        "tomorrow": {"start_time": from_now(days=1), "end_time": from_now(days=2)},
        "half a year": {"start_time": from_now(days=-180)},
    }


def first_page(stack, operator, fields):
    """Its milliseconds: on the clock, and of PostgreSQL's CPU. It follows a short page until it is full."""
    before_s, began_s = postgres_cpu_s(stack), time.perf_counter()
    page = operator.ListRides(**fields)
    found = len(page.rides)
    while found < 50 and page.next_page_token:
        page = operator.ListRides(page_token=page.next_page_token, page_size=50 - found, **fields)
        found += len(page.rides)
    return (time.perf_counter() - began_s) * 1000, (postgres_cpu_s(stack) - before_s) * 1000


def measure(stack, texts):
    operator, run, cpu_ms, wall_ms = stack.operator(), {}, [], []
    for kind, query in texts.items():
        for state, driver, (span, times) in itertools.product(STATES, DRIVERS, dates().items()):
            states = [pb.RideState.Value(f"RIDE_STATE_{state}")] if state else []
            fields = {"query": query, "states": states, "driver_id": driver} | times
            wall, cpu = first_page(stack, operator, fields)
            wall_ms.append(wall)
            cpu_ms.append(cpu)
            run.setdefault(f"{kind}_cpu_ms", cpu)  # The first mix has no other filter.
            run[f"{kind}_worst_cpu_ms"] = max(run.get(f"{kind}_worst_cpu_ms", 0), cpu)
            if cpu > LIMIT_MS:
                progress(f"{cpu:.0f} ms: {kind} {state} {driver} {span}")
    for clock, times in {"cpu": cpu_ms, "wall": wall_ms}.items():
        run |= {f"median_{clock}_ms": statistics.median(times), f"worst_{clock}_ms": max(times)}
        run[f"over_limit_by_{clock}"] = sum(ms > LIMIT_MS for ms in times)
    return run | {"mixes": len(cpu_ms)}


def upkeep(stack):
    """What the indexes add to a ride's writes."""
    script, costs_us = Path(__file__).with_name("search_upkeep.sql"), {True: 0, False: 0}
    for indexed in (True, False, False, True):
        cpu_ns = psql(stack, f"--set=indexed={indexed}", f"--set=count={WRITTEN_RIDES}", f"--file={script}")
        costs_us[indexed] += int(cpu_ns) / 1000 / (2 * WRITTEN_RIDES)
    return {
        "upkeep_us_per_ride": round(costs_us[True] - costs_us[False]),
        "writes_us": round(costs_us[False]),
    }


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rides", type=int, default=1_000_000, help="to store (default: %(default)s)")
    parser.add_argument("--dir", type=Path, help="keeps the stack, so that the next run need not store them")
    options = parser.parse_args()

    with durable_stack("--router", "none", keep_in=options.dir) as stack:
        is_stored = stack.sql("SELECT count(*) FROM rides") == [[str(options.rides)]]
        facts = {} if is_stored else store_year(stack, options.rides, all_ahead=False)
        [[index_mb]] = stack.sql("SELECT pg_relation_size('ride_details_by_trigram') / 1000000")
        texts = queries(stack, options.rides)
        runs = [measure(stack, texts) for _ in range(options.runs)]
        stack.stop("ride")  # It would wait for the tables that are locked.
        facts |= upkeep(stack)
    targets = [Target("worst_cpu_ms", at_most=LIMIT_MS), Target("worst_wall_ms", at_most=LIMIT_MS)]
    report(runs, targets, rides=options.rides, trigram_index_mb=int(index_mb), **facts)


if __name__ == "__main__":
    main()
