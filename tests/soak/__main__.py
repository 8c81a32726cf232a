"""Plays seeded parts of rides and faults on one stack, and checks each. The last line of its output is JSON.

Run it again with the same --state to go on. It stops at the first part that fails, and the summary keeps that
part's violations. A run of four parts or more ends by judging whether the services have grown. An audit
reads every ride so far, so it follows only when the rides have doubled, or have reached --rides.
"""

import argparse
import json
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from chaos.checks import Violation
from chaos.region import Region
from chaos.run import STACK_TROUBLE
from soak import crowd, usage
from soak.part import Part
from soak.rig import OneMachine
from soak.state import State
from support import SERVICES, flagfall
from support.stripe import Stripe

FLAGS = ["--router", "none", "--replicas", "2"]
SETTINGS = {
    # A ride must outlast a failover, and a failed offer must not hold it up for long.
    "DISPATCH_DEADLINE_MS": 60_000,
    "DRIVER_SILENCE_MS": 60_000,
    "OFFER_WINDOW_MS": 6000,
    "RECEIPT_WINDOW_MS": 4000,
    "BATCH_WINDOW_MS": 0,
    "SHARE_HOLD_MS": 0,
    "SEARCH_CANDIDATES": 8,
    "STRIPE_TIMEOUT_MS": 5000,
    "STRIPE_RETRY_MS": 200,
    "LOG_LEVEL": "warn",
    # What is meant to be kept for longer is kept for a minute, so that the warm-up fills it.
    "POSTGRES_LIFETIME_S": 60,
    "TRAIL_BACKLOG_MS": 60_000,
    "TRAIL_FLUSH_MS": 20_000,
    "EXPLAIN_TTL_S": 60,
    "AFTERMATH_MS": 10_000,
}
LOST_ANSWERS = 0.02  # Of Stripe's, after it has acted.
SHORTEST_PART_S = 20
AUDIT_LIMIT_S = 3600
SHOWN_OF_EACH_KIND = 5


def parse_arguments():
    parser = argparse.ArgumentParser(
        "soak", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add(
        "--state", type=Path, help="the folder to resume from; without it, one that is kept only on a failure"
    )
    add("--rides", type=int, default=1_000_000, help="begin no part once the state has this many")
    add("--minutes", type=float, default=120, help="end the load by then; the checks follow")
    add("--parts", type=int, default=sys.maxsize, help="play at most this many")
    add("--first-seed", type=int, help="by default, the one after the state's last")
    add("--part-s", type=float, default=180, help="how long a part's load lasts, without --failover")
    add("--rate", type=int, default=400, help="rides a second, as far as the machine keeps up")
    add("--audit", action="store_true", help="end with an audit, even if none is due")
    add("--failover", action="store_true", help="use the servers and the faults of chaos/region.py")
    arguments = parser.parse_args()
    if min(arguments.rate, arguments.parts, arguments.part_s) <= 0:
        parser.error("--rate, --parts and --part-s must be above 0")
    return arguments


def act_and_sometimes_hang_up(call):
    answer = call.act()
    return None if random.random() < LOST_ANSWERS else answer


def show(title, violations):
    shown = Counter()
    for kind, message in violations:
        shown[kind] += 1
        if shown[kind] <= SHOWN_OF_EACH_KIND:
            print(f"{title}: {kind}: {message}")


def play_part(state, seed, rig, stripe, rate, seconds):
    """Returns its report."""
    folder = state.folder / "parts" / str(seed)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    largest = max((part.get("mix", {}).get("rides", 0) for part in state.read("parts").values()), default=0)
    try:
        report = Part(seed, folder, rig, stripe).play(rate, seconds, largest)
    except STACK_TROUBLE as trouble:
        report = {"violations": [Violation("stack_failed", str(trouble))]}
    state.save("parts", seed, report)
    show(f"seed {seed}", report["violations"])
    if "mix" in report:
        pauses = ", ".join(f"{name} {pause_s:.1f} s" for name, pause_s in report["faults"])
        print(f"seed {seed}: {report['mix']['rides']} rides in {report['seconds']:.0f} s. Pauses: {pauses}")
    if report["violations"]:
        print(f"seed {seed}: its timeline and what was told are in {folder}")
    else:
        shutil.rmtree(folder)
    return report


def audit(stack):
    database = {"POSTGRES_URL": stack.endpoints["postgres"]}
    result = flagfall("audit", "--json", settings=database, check=False, timeout=AUDIT_LIMIT_S)
    assert result.stdout, f"flagfall audit exited with {result.returncode}: {result.stderr}"
    found = json.loads(result.stdout)
    violations = [
        Violation(f"audit_{it['kind']}", f"{it['ride_id']}: {it['message']}") for it in found["violations"]
    ]
    return {"rides_audited": found["rides"], "violations": violations}


def judge_run(stack, parts, is_audited):
    samples = [part["usage"] for part in parts if "usage" in part]
    services = {
        name: usage.judge([usage.Usage(**sample[name]) for sample in samples])
        for name in (SERVICES if len(samples) >= usage.LEAST_SAMPLES else ())
    }
    report = audit(stack) if is_audited else {"violations": []}
    report["violations"] += [
        Violation("service_grows", f"{name}'s {what} grew by {figure['growth']}")
        for name, figures in services.items()
        for what, figure in figures.items()
        if not figure["flat"]
    ]
    return report | {"services": services}


def soak(state, arguments):
    stop_at = time.monotonic() + arguments.minutes * 60
    first_seed = arguments.first_seed or max(state.read("parts"), default=0) + 1
    with closing(Stripe()) as stripe:
        stripe.fault = act_and_sometimes_hang_up
        kind, name = (Region, "region") if arguments.failover else (OneMachine, "one")
        rig = kind(state.folder / name, FLAGS, SETTINGS | stripe.settings)
        with rig.running():
            crowd.register(rig.stack, arguments.rate)
            parts = []
            for seed in range(first_seed, first_seed + arguments.parts):
                seconds = min(arguments.part_s, max(stop_at - time.monotonic(), SHORTEST_PART_S))
                parts.append(play_part(state, seed, rig, stripe, arguments.rate, seconds))
                is_late = time.monotonic() + SHORTEST_PART_S > stop_at
                if parts[-1]["violations"] or is_late or state.summary()["rides"] >= arguments.rides:
                    break
            summary = state.summary()
            is_due = summary["rides"] >= min(arguments.rides, 2 * summary["rides_audited"])
            report = judge_run(rig.stack, parts, is_due or arguments.audit)
            state.save("runs", seed, report)
            show("the run", report["violations"])


def main():
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout.reconfigure(line_buffering=True)
    state = State(arguments.state or Path(tempfile.mkdtemp(prefix="flagfall-soak-")))
    print(f"The state is in {state.folder}", file=sys.stderr)
    try:
        if state.summary()["rides"] < arguments.rides:
            soak(state, arguments)
    except KeyboardInterrupt:
        sys.exit("soak: interrupted. Only the part that was under way is lost")
    summary = state.summary()
    if arguments.state:
        summary["reached"] = summary["rides"] >= arguments.rides
    elif not summary["violations"]:
        shutil.rmtree(state.folder)
    print(json.dumps(summary))
    return 1 if summary["violations"] else 0


if __name__ == "__main__":
    sys.exit(main())
