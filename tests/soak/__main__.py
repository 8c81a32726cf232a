"""Runs a stack while drivers and riders come and go, and fails if any service grows.

The first quarter of the run is a warm-up, and soak/usage.py has the rule for the rest. Some memory is meant
to grow for a while: the gateway remembers a poller or a stalled stream for 30 s, and the trail writer
remembers each ride for trail-backlog-ms. That is an hour by default, so the soak sets it to its least, a
minute. Every such window is then full before the warm-up ends, and a run under 5 minutes cannot pass.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from soak import drivers, riders, usage
from soak.crowd import Crowd
from support import SERVICES, Stack

SETTINGS = {"TRAIL_BACKLOG_MS": 60_000, "TRAIL_FLUSH_MS": 5000}
LEAST_MINUTES = 5
SAMPLES = 240
SAMPLES_PER_LINE = 12
# Flat figures mean nothing unless these went on throughout.
SIGNS_OF_WORK = ("shifts", "rides_completed")


def parse_arguments():
    parser = argparse.ArgumentParser(
        "soak", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--drivers", type=int, default=40, help="how many are at work at once")
    parser.add_argument("--riders", type=int, default=12, help="how many are riding at once")
    return parser.parse_args()


def observe(crowd, minutes, people):
    """Returns each service's samples, and the crowd's counts at the time of each."""
    pids = {name: crowd.stack.process(name)["pid"] for name in SERVICES}
    samples, counts = {name: [] for name in SERVICES}, []
    began = time.monotonic()
    for taken in range(1, SAMPLES + 1):
        time.sleep(max(0, began + minutes * 60 * taken / SAMPLES - time.monotonic()))
        for person in people:
            if person.done():
                person.result()  # Raises what stopped them.
        for name, pid in pids.items():
            samples[name].append(usage.measure(pid))
        counts.append(crowd.counts())
        if taken % SAMPLES_PER_LINE == 0:
            show_progress(time.monotonic() - began, counts[-1], samples)
    return samples, counts


def show_progress(elapsed_s, counts, samples):
    held = ("{} {} KiB, {} fds, {} threads".format(name, *series[-1]) for name, series in samples.items())
    work = f"{elapsed_s:.0f} s, {counts['shifts']} shifts, {counts['rides']} rides"
    print(" | ".join([work, *held]), file=sys.stderr)


def soak(stack, arguments):
    crowd = Crowd(stack)
    visits = [drivers.drive] * arguments.drivers + [riders.travel] * arguments.riders
    with ThreadPoolExecutor(len(visits)) as pool:
        people = [pool.submit(crowd.repeat, visit, random.Random(seed)) for seed, visit in enumerate(visits)]
        try:
            return observe(crowd, arguments.minutes, people)
        finally:
            crowd.closing.set()


def summarise(minutes, samples, counts):
    services = {name: usage.judge(series) for name, series in samples.items()}
    faults = [
        f"{name}: {what} grew by {figure['growth']}"
        for name, figures in services.items()
        for what, figure in figures.items()
        if not figure["flat"]
    ]
    faults += [
        f"a third of the run had no {sign}"
        for sign in SIGNS_OF_WORK
        if any(part[0][sign] == part[-1][sign] for part in usage.thirds(counts))
    ]
    if minutes < LEAST_MINUTES:
        faults.append(f"a run under {LEAST_MINUTES} minutes is too short to judge")
    return {
        "minutes": minutes,
        "passed": not faults,
        "faults": faults,
        "load": dict(sorted(counts[-1].items())),
        "allowed_growth": usage.ALLOWED_GROWTH._asdict(),
        "services": services,
    }


def main():
    arguments = parse_arguments()
    folder = Path(tempfile.mkdtemp(prefix="flagfall-soak-"))
    print(f"The stack is in {folder}, which stays if the run fails.", file=sys.stderr)
    stack = Stack(folder, ["--router", "osrm"], SETTINGS)
    stack.up()
    try:
        summary = summarise(arguments.minutes, *soak(stack, arguments))
    finally:
        stack.down()
    if summary["passed"]:
        shutil.rmtree(folder)
    print(json.dumps(summary))
    return 0 if summary["passed"] else 1


if __name__ == "__main__":
    sys.exit(main())
