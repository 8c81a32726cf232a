"""Corrected travel times against OSRM's, raw and scaled by one factor, on New York's taxis of March 2016.

`analytics/run fit` sees only the trips that began before 22 March. The later ones are then timed by the code
that quotes them, with the table that it published, and all three are scored on the same trips.

Of the 7,623 later rows, 126 lack a coordinate, 1,156 are off the map or have no duration, and 32 took under
a minute or over 3 hours. The model was chosen by cross-validation within the first three weeks. The ratio
is the same with those 32 trips, and against the best factor for the test days themselves.
"""

import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from pathlib import Path
from zoneinfo import ZoneInfo

BUILD, DATA = Path(os.environ["FLAGFALL_BUILD"]), Path(os.environ["SHARED"], "data")
TRIPS, MAP = DATA / "trips/nyc_yellow_2016-03_sample.csv", DATA / "roads/manhattan.osm.pbf"
ZONE = ZoneInfo("America/New_York")
FIRST_TEST_DAY = "2016-03-22"
PICKUP, DROPOFF = "tpep_pickup_datetime", "tpep_dropoff_datetime"
SHORTEST_S, LONGEST_S = 60, 3 * 3600
TARGET = 0.9

Row = dict[str, str]


@dataclass(frozen=True)
class Trip:
    duration_s: float
    routed_s: float
    corrected_s: float


def write_rows(path: Path, rows: list[Row]) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0].keys())
        writer.writeheader()
        writer.writerows(rows)
    return path


def with_offsets(row: Row) -> Row:
    """The quoting code takes instants, and finds the local hour for itself."""
    times = {name: datetime.fromisoformat(row[name]).replace(tzinfo=ZONE) for name in (PICKUP, DROPOFF)}
    return row | {name: time.isoformat() for name, time in times.items()}


def output_of(*command: str | Path) -> str:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("FLAGFALL_")}
    environment["FLAGFALL_BUILD"] = str(BUILD)
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, env=environment).stdout


def quote(rows: list[Row], table: Path) -> list[Trip]:
    """Those that are on the map, and have a duration."""
    path = write_rows(table.with_name("quoted.csv"), [with_offsets(row) for row in rows])
    lines = output_of(
        BUILD / "libexec/flagfall-route-trips", "--trips", path, "--map", MAP, "--corrections-file", table
    )
    return [
        Trip(float(line["duration_s"]), float(line["routed_s"]), float(line["corrected_s"]))
        for line in csv.DictReader(lines.splitlines())
        if line["routed_s"] and float(line["duration_s"]) > 0
    ]


def plausible(trips: list[Trip]) -> list[Trip]:
    return [trip for trip in trips if SHORTEST_S <= trip.duration_s <= LONGEST_S]


def best_factor(trips: list[Trip]) -> float:
    """The one with the least percentage error: the median of the ratios, weighted by their inverses."""
    ratios = sorted(trip.duration_s / trip.routed_s for trip in trips if trip.routed_s > 0)
    weights = list(accumulate(1 / ratio for ratio in ratios))
    return next(ratio for ratio, weight in zip(ratios, weights, strict=True) if weight >= weights[-1] / 2)


def error(trips: list[Trip], guess_s: Callable[[Trip], float]) -> float:
    return statistics.fmean(abs(guess_s(trip) / trip.duration_s - 1) for trip in trips)


def scaled_error(trips: list[Trip], factor: float) -> float:
    return error(trips, lambda trip: factor * trip.routed_s)


def corrected_error(trips: list[Trip]) -> float:
    return error(trips, lambda trip: trip.corrected_s)


def score(all_earlier: list[Trip], all_later: list[Trip]) -> dict[str, float]:
    earlier, later = plausible(all_earlier), plausible(all_later)
    factor, corrected = best_factor(earlier), corrected_error(later)
    return {
        "test_trips": len(later),
        "test_trips_left_out": len(all_later) - len(later),
        "osrm_factor": factor,
        "raw_osrm_mape": scaled_error(later, 1),
        "scaled_osrm_mape": scaled_error(later, factor),
        "corrected_mape": corrected,
        "error_vs_scaled_osrm": corrected / scaled_error(later, factor),
        "error_vs_raw_osrm": corrected / scaled_error(later, 1),
        "error_vs_osrm_scaled_on_test_days": corrected / scaled_error(later, best_factor(later)),
        "error_vs_scaled_osrm_unfiltered": corrected_error(all_later)
        / scaled_error(all_later, best_factor(all_earlier)),
        "raw_osrm_median_bias": statistics.median(t.routed_s / t.duration_s - 1 for t in later),
        "scaled_osrm_median_bias": statistics.median(factor * t.routed_s / t.duration_s - 1 for t in later),
        "corrected_median_bias": statistics.median(t.corrected_s / t.duration_s - 1 for t in later),
    }


def main() -> None:
    for path in (TRIPS, MAP):
        if not path.exists():
            sys.exit(f"This benchmark needs {path}. Set SHARED to the folder that holds data/.")
    with TRIPS.open(newline="") as file:
        rows = list(csv.DictReader(file))
    earlier = [row for row in rows if row[PICKUP] < FIRST_TEST_DAY]
    later = [row for row in rows if row[PICKUP] >= FIRST_TEST_DAY]

    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "corrections.json")
        fitted = output_of(
            *(Path(__file__).parents[2] / "analytics/run", "fit", "--json", "--corrections-file", table),
            *("--trips", write_rows(Path(folder, "earlier.csv"), earlier), "--map", MAP),
            *("--time-zone", ZONE.key, "--times", "local"),
        )
        figures = score(quote(earlier, table), quote(later, table))

    figures = {name: round(figure, 4) for name, figure in figures.items()}
    for name, figure in figures.items():
        print(f"{name:36}{figure}")
    met = figures["error_vs_scaled_osrm"] <= TARGET
    print(json.dumps(figures | {"test_rows": len(later), "fit": json.loads(fitted), "target_met": met}))


if __name__ == "__main__":
    main()
