"""Runs seeds of load and faults, and checks every promise. The last line of its output is JSON."""

import argparse
import asyncio
import json
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from chaos.run import Outcome, Run

SHOWN_OF_EACH_KIND = 5


def parse_arguments():
    parser = argparse.ArgumentParser(prog="chaos", description=__doc__)
    parser.add_argument("--seeds", type=int, default=1, help="how many to run")
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--short", action="store_true", help="a smaller town, and only the quick faults")
    parser.add_argument("--disable-plan-check", action="store_true", help="turn check_plan off, to fail")
    parser.add_argument("--keep", action="store_true", help="keep the folders of seeds that pass, too")
    arguments = parser.parse_args()
    if arguments.seeds < 1:
        parser.error("--seeds must be at least 1")
    return arguments


def run_seed(seed, arguments):
    folder = Path(tempfile.mkdtemp(prefix=f"flagfall-chaos-{seed}-"))
    began = time.monotonic()
    run = Run(seed, folder, short=arguments.short, disable_plan_check=arguments.disable_plan_check)
    try:
        outcome = asyncio.run(run.play())
    except KeyboardInterrupt:
        sys.exit(f"seed {seed}: interrupted. Its stack is in {folder}")

    shown = Counter()
    for kind, message in outcome.violations:
        shown[kind] += 1
        if shown[kind] <= SHOWN_OF_EACH_KIND:
            print(f"seed {seed}: {kind}: {message}")
    print(
        f"seed {seed}: {outcome.figures['rides']} rides, {outcome.figures['completed']} completed, "
        f"{outcome.faults.total()} faults, {len(outcome.violations)} violations, "
        f"{time.monotonic() - began:.0f} s"
    )
    if outcome.violations or arguments.keep:
        lines = (f"{kind}: {message}\n" for kind, message in outcome.violations)
        (folder / "violations.txt").write_text("".join(lines))
        print(f"seed {seed}: the stack, the record and all violations are in {folder}")
    else:
        shutil.rmtree(folder)
    return outcome


def main():
    arguments = parse_arguments()
    sys.stdout.reconfigure(line_buffering=True)
    began = time.monotonic()
    total, failed_seeds = Outcome(), []
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
        outcome = run_seed(seed, arguments)
        total.figures += outcome.figures
        total.faults += outcome.faults
        total.mix.update(outcome.mix)
        total.retries += outcome.retries
        total.violations += outcome.violations
        failed_seeds += [seed] if outcome.violations else []
    summary = {
        "rides": total.figures["rides"],
        "faults": total.faults.total(),
        "violations": len(total.violations),
        **total.figures,
        "seeds": arguments.seeds,
        "failed_seeds": failed_seeds,
        "seconds": round(time.monotonic() - began),
        "mix": total.mix,
        "faults_by_kind": dict(sorted(total.faults.items())),
        "retries_by_status": total.retries,
        "violations_by_kind": Counter(violation.kind for violation in total.violations),
    }
    print(json.dumps(summary))
    return 1 if total.violations else 0


sys.exit(main())
