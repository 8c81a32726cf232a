"""Travel times inside the process against OSRM's table service, and what it takes to build them.

Both time the same tables, in two shapes: 20 cars to one pickup, as a round of dispatch asks, and 100 by 100,
which suits OSRM best. A table's points are within 3 km of one spot, and are up to 30 m from a road. No point
comes twice, so all are snapped. OSRM's cost is its own CPU time, and its caller's for asking and reading.
"""

import argparse
import math
import os
import random
import socket
import statistics
import struct
import subprocess
import sys
import tarfile
import tempfile
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from harness.cpu import cpu_s
from harness.figures import Target, arguments, percentile, progress, report
from launcher import osrm, ports
from support import wait_until

BUILD, ROADS = Path(os.environ["FLAGFALL_BUILD"]), Path(os.environ["SHARED"], "data/roads")
OSRM = BUILD / "deps/osrm/osrm"
CITIES = ("manhattan", "monaco")
SHAPES = {"20x1": (20, 1, 1000), "100x100": (100, 100, 30)}  # Rows, columns, and how many tables.
METERS_PER_DEGREE = 111_195
TARGETS = [
    Target("vs_osrm", at_least=50),
    Target("median_error_s", at_most=10),
    Target("p99_error_s", at_most=60),
]
# A child's peak memory starts from its parent's, so each gets a small one.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""

type Point = tuple[float, float]
type Figures = dict[str, float]


def spend(*command: str | Path, cwd: Path) -> tuple[float, float]:
    """Its CPU seconds, and its peak memory in MB."""
    measured = [sys.executable, "-I", "-S", "-c", MEASURE, *command]
    last_line = subprocess.run(measured, cwd=cwd, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1]
    spent_s, peak_mb = map(float, last_line.split())
    return spent_s, peak_mb


def build(folder: Path, source: Path) -> Figures:
    for file in (OSRM / "share/profiles/car.lua", OSRM / "share/profiles/lib", osrm.PROFILE):
        (folder / file.name).symlink_to(file)
    extract = (OSRM / "bin/osrm-extract", "--verbosity=ERROR", "--profile=taxi.lua", "--output=map", source)
    extract_s, extract_mb = spend(*extract, cwd=folder)
    build_s, build_mb = spend(
        BUILD / "bin/flagfall", "travel-times", "--osrm=map.osrm", "--out=times", cwd=folder
    )
    return {
        "osrm_extract_s": extract_s,
        "osrm_extract_mb": extract_mb,
        "build_s": build_s,
        "build_mb": build_mb,
        "file_mb": (folder / "times").stat().st_size / 2**20,
    }


def road_points(folder: Path) -> list[Point]:
    """One end of each of OSRM's segments."""
    with tarfile.open(folder / "map.osrm.nbg_nodes") as archive:
        member = archive.extractfile("/common/nbn_data/coordinates")
        assert member is not None
        degrees = array("i", member.read())
    segments = struct.iter_unpack("<5I", (folder / "map.osrm.fileIndex").read_bytes())
    return [(degrees[2 * end + 1] / 1e6, degrees[2 * end] / 1e6) for _, _, end, _, _ in segments]


def draw_table(roads: list[Point], count: int, chance: random.Random) -> Iterator[float]:
    middle = chance.choice(roads)
    narrowing = math.cos(math.radians(middle[0]))
    while count > 0:
        lat, lng = chance.choice(roads)
        if math.hypot(lat - middle[0], (lng - middle[1]) * narrowing) * METERS_PER_DEGREE <= 2970:
            count -= 1
            aside, angle = chance.uniform(0, 30) / METERS_PER_DEGREE, chance.uniform(0, math.tau)
            yield round(lat + aside * math.cos(angle), 6)
            yield round(lng + aside * math.sin(angle) / narrowing, 6)


def time_tables(by: str | Path, rows: int, columns: int, points: bytes) -> tuple[list[float], float, float]:
    """Each pair's seconds, then the program's CPU seconds and its peak memory in MB."""
    command = [BUILD / "bin/bench_travel", by, str(rows), str(columns)]
    answer = subprocess.run(command, input=points, stdout=subprocess.PIPE, check=True).stdout
    *seconds, spent_s, peak_mb = array("d", answer)
    return seconds, spent_s, peak_mb


@contextmanager
def serving(folder: Path) -> Iterator[tuple[str, int]]:
    for tool in ("partition", "customize"):
        spend(OSRM / f"bin/osrm-{tool}", "--verbosity=ERROR", "map.osrm", cwd=folder)
    port = ports.choose()
    flags = [f"--ip={ports.HOST}", f"--port={port}", "--algorithm=MLD", "--verbosity=WARNING", "map.osrm"]
    with subprocess.Popen(
        [OSRM / "bin/osrm-routed", *flags], cwd=folder, stdout=subprocess.DEVNULL
    ) as server:
        try:
            wait_until(lambda: is_listening(port), "OSRM")
            yield f"http://{ports.HOST}:{port}", server.pid
        finally:
            server.terminate()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((ports.HOST, port)) == 0


def compare(folder: Path, url: str, pid: int, seed: int) -> Figures:
    figures, errors = {}, []
    roads, chance = road_points(folder), random.Random(seed)
    for shape, (rows, columns, tables) in SHAPES.items():
        points = array("d", (x for _ in range(tables) for x in draw_table(roads, rows + columns, chance)))
        began_s = cpu_s(pid)
        truths, caller_s, _ = time_tables(url, rows, columns, points.tobytes())
        server_s = cpu_s(pid) - began_s
        ours, ours_s, _ = time_tables(folder / "times", rows, columns, points.tobytes())
        # A route where the other has none is an infinite error.
        errors += [
            0 if one == truth else round(abs(one - truth), 2) for one, truth in zip(ours, truths, strict=True)
        ]
        figures |= {
            f"{shape}_us": ours_s / len(ours) * 1e6,
            f"{shape}_vs_osrm": (server_s + caller_s) / ours_s,
            f"{shape}_vs_osrm_server_alone": server_s / ours_s,
        }
    return figures | {"median_error_s": statistics.median(errors), "p99_error_s": percentile(errors, 0.99)}


def write_big_map(path: Path, side: int) -> None:
    """Uneven blocks of 100 m. Streets are one-way in turn, each tenth is an avenue, and each hundredth a
    trunk road. A river runs between each two trunk roads, and only those two kinds cross it."""
    chance = random.Random(1)

    def way(number: int, line: int, nodes: range) -> str:
        kind, speed = (
            ("trunk", 80) if line % 100 == 0 else ("primary", 50) if line % 10 == 0 else ("tertiary", 30)
        )
        tags = {"highway": kind, "maxspeed": speed, "oneway": "no" if speed > 30 else ("yes", "-1")[line % 2]}
        refs = "".join(f'<nd ref="{node}"/>' for node in nodes)
        labels = "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
        return f'<way id="{number}">{refs}{labels}</way>\n'

    ways = [(column, range(1 + column, 1 + side * side, side)) for column in range(side)]
    for row in range(side):
        banks = [0, *(range(55, side - 1, 100) if row % 10 else ()), side]
        ways += [(row, range(1 + row * side + west, 1 + row * side + east)) for west, east in pairwise(banks)]
    with path.open("w") as file:
        file.write('<osm version="0.6">\n')
        for node in range(side * side):
            north, east = (
                (line + chance.uniform(-0.2, 0.2)) * 100 / METERS_PER_DEGREE for line in divmod(node, side)
            )
            file.write(f'<node id="{1 + node}" lat="{1 + north:.6f}" lon="{east - 30:.6f}"/>\n')
        file.writelines(way(number, *each) for number, each in enumerate(ways, start=1))
        file.write("</osm>\n")


def measure_big_map(folder: Path, junctions: int) -> Figures:
    """Without OSRM's server, whose own preparation takes several times as long."""
    write_big_map(folder / "big.osm", math.isqrt(junctions - 1) + 1)
    figures = build(folder, folder / "big.osm")
    roads, chance = road_points(folder), random.Random(1)
    for shape, (rows, columns, tables) in SHAPES.items():
        points = array(
            "d", (x for _ in range(tables // 5) for x in draw_table(roads, rows + columns, chance))
        )
        seconds, spent_s, figures["process_mb"] = time_tables(
            folder / "times", rows, columns, points.tobytes()
        )
        figures[f"{shape}_us"] = spent_s / len(seconds) * 1e6
    return figures


def named(prefix: str, figures: Figures) -> Figures:
    return {f"{prefix}_{key}": value for key, value in figures.items()}


def measure(options: argparse.Namespace) -> list[Figures]:
    runs: list[Figures] = [{} for _ in range(options.runs)]
    for city in CITIES:
        progress(f"Timing drives in {city}")
        with tempfile.TemporaryDirectory() as name:
            built = build(Path(name), ROADS / f"{city}.osm.pbf")
            with serving(Path(name)) as (url, pid):
                for seed, run in enumerate(runs):
                    run |= named(city, built | compare(Path(name), url, pid, seed))
    big = {}
    if options.junctions > 0:
        progress(f"Building a map of {options.junctions} junctions, once")
        with tempfile.TemporaryDirectory() as name:
            big = named("big", measure_big_map(Path(name), options.junctions))
    for run in runs:
        run["vs_osrm"] = min(run[f"{city}_{shape}_vs_osrm"] for city in CITIES for shape in SHAPES)
        run |= {
            key: max(run[f"{city}_{key}"] for city in CITIES) for key in ("median_error_s", "p99_error_s")
        } | big
    return runs


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument(
        "--junctions", type=int, default=500_000, help="of the big map, or 0 (default: %(default)s)"
    )
    options = parser.parse_args()
    if not all((ROADS / f"{city}.osm.pbf").exists() for city in CITIES):
        sys.exit(f"This benchmark needs the maps in {ROADS}. Set SHARED to the folder that holds data/.")
    fits = [Target(key, at_most=2000) for key in ("big_build_mb", "big_process_mb") if options.junctions > 0]
    report(measure(options), [*TARGETS, *fits], junctions=options.junctions)


if __name__ == "__main__":
    main()
