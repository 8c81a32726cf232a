"""The geo index beside Redis GEO, and beside Tile38 if one is given.

docs/fleet/performance.md has the method.
"""

import contextlib
import json
import os
import socket
import subprocess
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
    Target("countryside_singly_us", at_most=300),
    Target("bytes_per_driver", at_most=150),
    Target("mismatches", at_most=0),
]


@contextlib.contextmanager
def empty_redis():
    port = ports.choose()
    command = [BUILD / "deps/main/bin/redis-server", "--bind", ports.HOST, "--port", str(port), "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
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
        flags = [f"--{store}={servers.enter_context(empty_redis())}" for store in stores]
        flags += [f"--drivers={drivers}", f"--turns={turns}", f"--tile38={tile38 or ''}"]
        command = [BUILD / "bin/bench_index", *flags]
        figures = json.loads(subprocess.check_output(command, timeout=1800))
    for store, own in figures.items():
        # An empty answer is cheap, so a store that lost its cars would win.
        if short := [key for key in own if key.endswith("_found") and "write" not in key and own[key] < 19.5]:
            raise SystemExit(f"{store} did not find 20 cars: {', '.join(short)}")
    return figures


def run(options):
    stores = measure(options.drivers, options.turns, ["geo", "tuned-geo", "flagfall"], options.tile38)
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
    for store in [store for store in ("tuned_geo", "tile38") if store in stores]:
        figures[f"write_vs_{store}"] = times_cheaper(store, "write")
        figures[f"search_vs_{store}"] = times_cheaper(store, "city", "crowd")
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
    parser.add_argument(
        "--tile38", metavar="HOST:PORT", help="a Tile38 on this machine, with nothing else to do"
    )
    options = parser.parse_args()
    runs = []
    for number in range(1, options.runs + 1):
        progress(f"Run {number} of {options.runs}, with {options.drivers:,} drivers")
        runs.append(run(options))
    report(runs, TARGETS, faults=["mismatches"], drivers=options.drivers)


if __name__ == "__main__":
    main()
