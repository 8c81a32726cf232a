"""Turns several runs' figures into a table, and the JSON line that every benchmark ends with."""

import argparse
import json
import math
import statistics
import sys
from dataclasses import dataclass

from harness.cpu import machine_ticks

TICKS_AT_START = machine_ticks()


@dataclass
class Target:
    key: str
    at_least: float = -math.inf
    at_most: float = math.inf

    def is_met(self, value):
        return value is not None and self.at_least <= value <= self.at_most

    def __str__(self):
        return f">= {self.at_least:g}" if self.at_most == math.inf else f"<= {self.at_most:g}"


def arguments(description):
    """A parser that has --runs. Make passes it BENCH_FLAGS."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=3, help="how often to measure (default: %(default)s)")
    return parser


def progress(text):
    print(text, file=sys.stderr, flush=True)


def percentile(values, share):
    """By nearest rank, so it is a value that occurred."""
    return sorted(values)[math.ceil(len(values) * share) - 1]


def _rounded(value):
    return value if isinstance(value, int) else float(f"{value:.4g}")


def _stolen_share():
    """Of the CPU time that the machine has wanted. Rates and waits suffer by it."""
    worked, stolen = (now - then for now, then in zip(machine_ticks(), TICKS_AT_START, strict=True))
    return round(stolen / max(worked + stolen, 1), 3)


def report(runs, targets, *, faults=(), **facts):
    """Each run is a dict of numbers, and each key is reported as their median, with the least and the most.

    The keys in `faults` count things that must never happen. They are summed, since a median would hide one.
    A figure that a run could not measure is None, which misses its target.
    """
    figures, spread = {}, {}
    for key in runs[0]:
        values = [run[key] for run in runs]
        if None in values:
            figures[key], spread[key] = None, None
        else:
            figures[key] = _rounded(sum(values) if key in faults else statistics.median(values))
            spread[key] = [_rounded(min(values)), _rounded(max(values))]
    missed = [target.key for target in targets if not target.is_met(figures[target.key])]

    verdicts = {target.key: f"{target}: {'MISSED' if target.key in missed else 'met'}" for target in targets}
    width = max(map(len, figures))
    print(f"{f'Of {len(runs)} runs':{width}} {'median':>10} {'least':>10} {'most':>10}  target")
    for key, value in figures.items():
        cells = "".join(f" {cell!s:>10}" for cell in (value, *(spread[key] or ("", ""))))
        print(f"{key:{width}}{cells}  {verdicts.get(key, '')}".rstrip())
    facts |= {"runs": len(runs), "stolen_share": _stolen_share()}
    print(json.dumps(figures | facts | {"missed": missed, "spread": spread}))
