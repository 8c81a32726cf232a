"""What a ride costs at one rate: at first, with ten times the stored rides, then ten times the drivers.

A fleet that only cruises has a cost of its own, which is measured apart and taken out of the rides'.

It books 300 rides a second without OSRM, from 100,000 stored rides and 1,000 drivers. The stages follow one
another, so a change in the machine's speed shows in the ratios. The ratio for streams is of `ingest` with
1,000 and 10,000, and that for the index of `index` with 100,000 drivers and a million.
"""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from harness.figures import arguments, percentile, progress, report
from harness.rides import city, cpu_by_process, durable_stack, play_wave
from harness.traffic import Traffic
from launcher.city import COLUMNS, ROWS, position
from support.programs import tool
from support.stack import SERVICES

PAYERS = {"services": SERVICES, "postgres": ["postgres"]}
IDLE_S = 10  # The longest period of a gateway's routine work.
WARM_UP_S = 3


def store_history(stack, options, first, last, now_ms):
    progress(f"Storing rides {first:,} to {last:,}")
    numbers = {"first": first, "last": last, "total": 10 * options.rides, "drivers": options.drivers}
    flags = [f"--set={name}={value}" for name, value in (numbers | {"now_ms": now_ms}).items()]
    flags += ["-Xq", "--set=ON_ERROR_STOP=1", f"--file={Path(__file__).with_name('history.sql')}"]

    def store(rides):
        tool("psql", *flags, f"--set=rides={rides}", stack.endpoints["postgres"], timeout=3600)

    with ThreadPoolExecutor() as threads:
        list(threads.map(store, (True, False)))
    stack.sql("CHECKPOINT")


def idle_us_per_s(stack, traffic):
    stack.sql("VACUUM (ANALYZE)")  # Or autovacuum's work after the rides would pass for the fleet's cost.
    before, began_s = cpu_by_process(stack, traffic), time.monotonic()
    time.sleep(IDLE_S)
    after, elapsed_s = cpu_by_process(stack, traffic), time.monotonic() - began_s
    return {name: (after[name] - before[name]) / elapsed_s * 1e6 for name in after}


def measure(stack, traffic, district, stage, options):
    """A dict for each run."""
    progress(f"Measuring: {stage}")
    play_wave(stack, traffic, district, options.rate, WARM_UP_S)
    waves = [play_wave(stack, traffic, district, options.rate, options.seconds) for _ in range(options.runs)]
    idle, drivers = idle_us_per_s(stack, traffic), len(traffic.status()["drivers"])
    runs = []
    for wave in waves:
        p99_s = percentile(wave.first_offers_s, 0.99)
        run = {"unserved": len(wave.fates) - wave.rides, "p99_s": p99_s if math.isfinite(p99_s) else None}
        for payer, names in PAYERS.items():
            gross_us, fleet_us = (sum(costs[name] for name in names) for costs in (wave.cpu_us, idle))
            run[f"{payer}_us"] = gross_us - fleet_us * wave.seconds / wave.rides if wave.rides else None
            run[f"{payer}_gross_us"] = gross_us if wave.rides else None
            run[f"{payer}_us_per_driver_s"] = fleet_us / drivers
        runs.append({f"{key}_{stage}": value for key, value in run.items()})
    return runs


def ratio(cost, earlier):
    return cost / earlier if cost and earlier else None


def with_ratios(run):
    steps = {"10x_rides": ("10x_rides", "base"), "10x_drivers": ("10x_both", "10x_rides")}
    ratios = {
        f"{payer}_at_{step}": ratio(run[f"{payer}_us_{stage}"], run[f"{payer}_us_{before}"])
        for step, (stage, before) in steps.items()
        for payer in PAYERS
    }
    return ratios | run


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rides", type=int, default=100_000, help="stored at first (default: %(default)s)")
    parser.add_argument("--drivers", type=int, default=1000, help="at first (default: %(default)s)")
    parser.add_argument("--rate", type=int, default=300, help="rides a second (default: %(default)s)")
    parser.add_argument("--seconds", type=float, default=8, help="of each wave (default: %(default)s)")
    options = parser.parse_args()

    places = [position(row, column) for row in range(ROWS) for column in range(COLUMNS)]
    district = city("city", places, options.drivers, answer_s=0.5, trip_s=0.5, completes=False)
    now_ms = round(time.time() * 1000)
    with durable_stack("--router", "none") as stack, Traffic(stack) as traffic:
        traffic.hire(district)
        store_history(stack, options, 1, options.rides, now_ms)
        stages = [measure(stack, traffic, district, "base", options)]
        store_history(stack, options, options.rides + 1, 10 * options.rides, now_ms)
        stages.append(measure(stack, traffic, district, "10x_rides", options))
        traffic.hire(replace(district, drivers=9 * options.drivers))
        stages.append(measure(stack, traffic, district, "10x_both", options))

    runs = [with_ratios(base | rides | both) for base, rides, both in zip(*stages, strict=True)]
    faults = [key for key in runs[0] if key.startswith("unserved")]
    report(runs, [], faults=faults, rate=options.rate, stored_rides=options.rides, drivers=options.drivers)


if __name__ == "__main__":
    main()
