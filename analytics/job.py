"""Counts supply and demand, and learns travel-time corrections.

On a cluster, submit this file from a copy of its folder. The driver and executors need Python 3.12 with
NumPy, pandas and PyArrow. Checkpoints need a file system that renames atomically, and keep the
spark.sql.shuffle.partitions that they began with. A batch takes all that waits in Kafka, so a big fleet
should use Spark's RocksDB state store.

    spark-submit --master spark://spark:7077 --packages \\
        org.apache.spark:spark-sql-kafka-0-10_2.13:4.1.4,org.apache.spark:spark-protobuf_2.13:4.1.4 \\
        analytics/job.py stream --descriptors build/generated/descriptors.pb \\
        --kafka-brokers kafka:9092 --osrm-url http://osrm:5000 --time-zone Europe/Paris \\
        --out hdfs:///flagfall --corrections-file /srv/flagfall/corrections.json
"""

import argparse
import json
import logging
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from flagfall_analytics import batch
from flagfall_analytics.failure import Failure
from flagfall_analytics.router import Router
from flagfall_analytics.table import Table

BUILD = Path(os.environ.get("FLAGFALL_BUILD") or Path(__file__).resolve().parents[1] / "build")


def time_zone(name: str) -> ZoneInfo:
    if name not in available_timezones() or ("/" not in name and name != "UTC"):
        raise argparse.ArgumentTypeError(f"{name!r} is not a name such as America/New_York, or UTC")
    return ZoneInfo(name)


def within(least: int, most: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most}")
        return int(text)

    return whole_number


def shared_setting(parser: argparse.ArgumentParser, name: str, text: str, **options: Any) -> None:
    """One that the services have too, and that is read from the same variable."""
    variable = f"FLAGFALL_{name.upper().replace('-', '_')}"
    options["default"] = os.environ.get(variable) or options.get("default")
    parser.add_argument(f"--{name}", help=f"{text} Or set {variable}.", **options)


def parse_arguments(arguments: list[str]) -> argparse.Namespace:
    both = argparse.ArgumentParser(add_help=False)
    flag = both.add_argument
    flag("--time-zone", type=time_zone, required=True, help="The city's, such as America/New_York.")
    shared_setting(both, "corrections-file", "Where to publish the table.", type=Path)
    flag("--least-trips", type=within(1, 500_000), default=200, help="For a table. The default is 200.")
    shared_setting(both, "osrm-url", "The OSRM that the services use.")
    shared_setting(both, "osrm-url-file", "A file to read that from instead.", type=Path)
    shared_setting(both, "max-snap-m", "As the services have it.", type=within(10, 100_000), default=500)
    flag("--router", choices=["osrm", "none"], default="osrm", help="none if the services have no OSRM.")

    parser = argparse.ArgumentParser(prog="analytics/run", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("stream", parents=[both], help="Follow the Kafka topics.")
    command.set_defaults(run=run_stream)
    flag = command.add_argument
    flag("--dir", type=Path, help="A local stack, whose Kafka and OSRM to use. --out is then DIR/analytics.")
    flag("--out", help="A folder or a Hadoop URL, for supply_demand/ and checkpoints/.")
    shared_setting(command, "kafka-brokers", "host:port, with commas between.")
    shared_setting(command, "kafka-prefix", "What goes before the topics' names.", default="")
    flag("--kafka-config", type=Path, help="A file of Java client properties, for TLS and SASL.")
    flag(
        "--descriptors", type=Path, default=BUILD / "generated/descriptors.pb", help="The build's, if moved."
    )
    flag("--cell-level", type=within(1, 20), default=13, help="Of supply and demand. The default is 13.")
    flag("--lateness-s", type=within(180, 86400), default=300, help="A window's wait. The default is 300.")
    flag("--period-s", type=within(1, 86400), default=300, help="Between batches. The default is 300.")
    flag("--once", action="store_true", help="Stop at the end of the topics.")

    command = commands.add_parser("fit", parents=[both], help="Fit the table on a trip file.")
    command.set_defaults(run=run_fit)
    flag = command.add_argument
    flag("--trips", required=True, help="A CSV or Parquet file, with drop-off times or durations.")
    flag(
        "--times",
        choices=["local", "utc"],
        required=True,
        help="local if the file's times are on the city's clock and name no zone. "
        "utc if they are UTC, Unix time, or end in an offset such as -05:00.",
    )
    flag("--map", help="An OpenStreetMap file to start OSRM on, instead of --osrm-url.")
    flag("--column", action="append", default=[], metavar="FIELD=NAME", help="For an unusual column name.")
    flag("--date-order", choices=["auto", "month-first", "day-first"], default="auto", help="For 01/02/2024.")
    flag("--json", action="store_true", help="Print the counts as one JSON object.")
    return parser.parse_args(arguments)


def osrm_url(given: argparse.Namespace, otherwise: str) -> str:
    """Factors learnt against one router are wrong for another, so none is assumed."""
    if given.router == "none":
        return ""
    url: str = given.osrm_url_file.read_text("utf-8-sig").strip() if given.osrm_url_file else given.osrm_url
    if not url:
        raise Failure(f"give --osrm-url or {otherwise}, or --router none if the services have no OSRM")
    if not url.startswith(("http://", "https://")):
        raise Failure("--osrm-url must start with http:// or https://")
    return url


def table_of(given: argparse.Namespace) -> Table:
    if given.corrections_file is None:
        raise Failure("give --corrections-file, to say where the table goes")
    if given.corrections_file.is_dir():
        raise Failure(f"--corrections-file is {given.corrections_file}, which is a folder")
    given.corrections_file.parent.mkdir(parents=True, exist_ok=True)
    return Table(given.corrections_file.absolute(), given.time_zone, given.least_trips)


def run_fit(given: argparse.Namespace) -> None:
    if given.map and given.router == "none":
        raise Failure("--map cannot go with --router none")
    # In the environment, a password in the URL stays out of the list of processes.
    os.environ.pop("FLAGFALL_OSRM_URL_FILE", None)
    os.environ["FLAGFALL_OSRM_URL"] = "" if given.map else osrm_url(given, otherwise="--map")
    table = table_of(given)
    flags = [f"--trips={given.trips}", f"--map={given.map or ''}", f"--max-snap-m={given.max_snap_m}"]
    flags += [f"--date-order={given.date_order}", *(f"--column={column}" for column in given.column)]
    trips = batch.read_trips(BUILD, flags, local_to=table.zone if given.times == "local" else None)
    counts = batch.learn(trips, table)
    lines = [*(f"{name:14}{count}" for name, count in counts.items()), f"Published {table.path}"]
    print(json.dumps(counts) if given.json else "\n".join(lines))


def adopt_stack(given: argparse.Namespace) -> None:
    command = [BUILD / "bin/flagfall", "status", "--json", "--dir", given.dir]
    result = subprocess.run(command, stdout=subprocess.PIPE)
    if result.returncode != 0:
        raise SystemExit(1)  # It has said why.
    status = json.loads(result.stdout)
    if not status["pids"]["kafka"]:
        raise Failure(f"the stack's Kafka is not running. Start it with `flagfall up --dir {given.dir}`")
    given.kafka_brokers = status["endpoints"]["kafka"]
    given.kafka_prefix = status["settings"].get("FLAGFALL_KAFKA_PREFIX", "")
    given.osrm_url, given.osrm_url_file = status["endpoints"].get("osrm"), None
    given.router = "osrm" if given.osrm_url else "none"
    given.out = given.out or str(given.dir.absolute() / "analytics")
    given.corrections_file = given.corrections_file or given.dir / "analytics/corrections.json"


def read_properties(path: Path) -> dict[str, str]:
    properties = {}
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        name, equals, value = line.strip().partition("=")
        if name and not name.startswith(("#", "!")):
            if not equals or value.endswith("\\"):
                raise Failure(f"line {number} of {path} must be a whole NAME=VALUE")
            properties[name.strip()] = value.strip()
    return properties


def run_stream(given: argparse.Namespace) -> None:
    from flagfall_analytics import stream  # Only now, since the batch fit does without PySpark.

    if given.dir:
        adopt_stack(given)
    if not (given.kafka_brokers and given.out):
        raise Failure("give --dir for a local stack, or --kafka-brokers and --out")
    job = stream.Job(
        brokers=given.kafka_brokers,
        prefix=given.kafka_prefix,
        client_properties=read_properties(given.kafka_config) if given.kafka_config else {},
        descriptors=given.descriptors,
        out=given.out,
        cell_level=given.cell_level,
        lateness_s=given.lateness_s,
        period_s=None if given.once else given.period_s,
        router=Router(osrm_url(given, otherwise="--dir"), given.max_snap_m),
        table=table_of(given),
    )
    stream.run(job)


def main(arguments: list[str]) -> int:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("py4j").setLevel(logging.CRITICAL)
    given = parse_arguments(arguments)
    try:
        given.run(given)
    except (Failure, OSError, UnicodeError) as failure:
        print(f"flagfall analytics: {failure}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
