"""The geo index beside Redis GEO, and beside Tile38 wherever tile38-server is on the PATH.

Half of the drivers are busy. They are in countryside, in a city at 33 to the square kilometre, or in crowds
of 4,000 in one. Costs include the clients'.

Textbook Redis GEO has a round trip for each ping, and a GEOSEARCH for 40 cars with no check of which are
free. Tuned GEO is pipelined, keeps free cars in a set of their own, and searches for 20. Moving cars
between sets is not charged. Tile38 is pipelined, with a `busy` field and no expiry, and has a NEARBY for 20
ids and positions, filtered on that field.
"""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from harness.figures import Target, arguments, progress, report
from launcher import ports

BUILD = Path(os.environ["FLAGFALL_BUILD"])
PLACES = ("countryside", "city", "crowd", "lone_crowd")
TARGETS = [
    Target("write_vs_geoadd", at_least=3),
    Target("writes_per_second", at_least=250_000),
    Target("search_vs_geosearch", at_least=10),
    Target("write_vs_tile38", at_least=1),
    Target("search_vs_tile38", at_least=1),
    Target("countryside_singly_us", at_most=300),
    Target("bytes_per_driver", at_most=150),
    Target("mismatches", at_most=0),
]


@contextlib.contextmanager
def empty_server(store, tile38):
    """None of them writes its data to disk."""
    port = ports.choose()
    if store == "tile38":
        command = [tile38, "-h", ports.HOST, "-p", str(port), "-q", "--appendonly", "no"]
    else:
        command = [
            BUILD / "deps/main/bin/redis-server",
            "--bind",
            ports.HOST,
            "--port",
            str(port),
            "--save",
            "",
        ]
    with (
        tempfile.TemporaryDirectory(prefix="flagfall-bench-") as folder,
        subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=folder) as server,
    ):
        try:
            for _ in range(100):
                with contextlib.suppress(OSError), socket.create_connection((ports.HOST, port)):
                    break
                time.sleep(0.1)
            yield f"{ports.HOST}:{port}"
        finally:
            server.kill()


def measure(drivers, turns, stores, tile38=None):
    """The figures of each store, by its name."""
    with contextlib.ExitStack() as servers:
        flags = [f"--{store}={servers.enter_context(empty_server(store, tile38))}" for store in stores]
        command = [BUILD / "bin/bench_index", *flags, f"--drivers={drivers}", f"--turns={turns}"]
        figures = json.loads(subprocess.check_output(command, timeout=1800))
    for store, own in figures.items():
        # An empty answer is cheap, so a store that lost its cars would win.
        if short := [key for key in own if key.endswith("_found") and "write" not in key and own[key] < 19.5]:
            raise SystemExit(f"{store} did not find 20 cars: {', '.join(short)}")
    return figures


def run(options):
    names = ["geo", "tuned-geo", "flagfall", *(["tile38"] if options.tile38 else [])]
    stores = measure(options.drivers, options.turns, names, options.tile38)
    ours = stores["flagfall"]

    def times_cheaper(store, *subjects):
        return min(stores[store][f"{subject}_us"] / ours[f"{subject}_us"] for subject in subjects)

    figures = {
        "write_vs_geoadd": times_cheaper("geo", "write"),
        "writes_per_second": ours["sustained_write_per_second"],
        "writes_per_redis_second": 1e6 / ours["sustained_write_server_us"],
        "search_vs_geosearch": times_cheaper("geo", "city", "crowd"),
        "search_vs_geosearch_singly": times_cheaper("geo", "city_singly", "crowd_singly"),
        "search_vs_geosearch_lone_crowd": times_cheaper("geo", "lone_crowd"),
        "countryside_singly_us": ours["countryside_singly_us"],
        "bytes_per_driver": ours["bytes_per_driver"],
        "mismatches": ours["mismatches"],
    }
    for store in ("tuned_geo", "tile38"):
        figures[f"write_vs_{store}"] = times_cheaper(store, "write") if store in stores else None
        figures[f"search_vs_{store}"] = times_cheaper(store, "city", "crowd") if store in stores else None
    for subject in ("write", *PLACES):
        figures |= {key: ours[key] for key in (f"{subject}_us", f"{subject}_server_us")}
        figures |= {
            f"{store}_{subject}_us": stores[store][f"{subject}_us"] for store in stores.keys() - {"flagfall"}
        }
    figures["geo_bytes_per_driver"] = stores["geo"]["bytes_per_driver"]

    tenth = measure(options.drivers // 10, options.turns, ["flagfall"])["flagfall"]
    figures["write_at_10x_drivers"] = ours["write_us"] / tenth["write_us"]
    figures["search_at_10x_drivers"] = ours["city_us"] / tenth["city_us"]
    return figures


def main():
    parser = arguments(__doc__)
    parser.add_argument("--drivers", type=int, default=1_000_000, help="from 500,000 (default: %(default)s)")
    parser.add_argument("--turns", type=int, default=10, help="at each kind of work (default: %(default)s)")
    parser.add_argument("--tile38", default="tile38-server", metavar="PROGRAM", help="(default: %(default)s)")
    options = parser.parse_args()
    found = shutil.which(options.tile38)
    if not found:
        progress(f"There is no {options.tile38}, so the targets against Tile38 count as missed.")
    options.tile38 = found and Path(found).absolute()
    runs = []
    for number in range(1, options.runs + 1):
        progress(f"Run {number} of {options.runs}, with {options.drivers:,} drivers")
        runs.append(run(options))
    report(runs, TARGETS, faults=["mismatches"], drivers=options.drivers)


if __name__ == "__main__":
    main()
