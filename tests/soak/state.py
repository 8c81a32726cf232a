"""The folder that a soak is resumed from.

one/ or region/   the stack, whose database keeps every part's rides
parts/SEED.json   the report of each part that was played to its end, or that failed
parts/SEED/       its timeline, and what its users were told: removed if it passed
runs/SEED.json    the audit and the services' growth, of the run whose last part that was
"""

import fcntl
import json
import os
import sys
from collections import Counter


class State:
    def __init__(self, folder):
        self.folder = folder.absolute()
        for name in ("parts", "runs"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        try:
            fcntl.flock(os.open(self.folder, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            sys.exit(f"soak: another soak is using {folder}")

    def read(self, kind):
        """The reports, by seed."""
        paths = (self.folder / kind).glob("*.json")
        return dict(sorted((int(path.stem), json.loads(path.read_text())) for path in paths))

    def save(self, kind, seed, report):
        unfinished = self.folder / kind / f"{seed}.unfinished"
        unfinished.write_text(json.dumps(report))
        unfinished.rename(unfinished.with_suffix(".json"))

    def summary(self):
        parts, runs = self.read("parts"), self.read("runs")
        mix = sum((Counter(part.get("mix", {})) for part in parts.values()), Counter())
        faults = sorted(fault for part in parts.values() for fault in part.get("faults", []))
        violations = [
            kind for report in (*parts.values(), *runs.values()) for kind, _ in report["violations"]
        ]
        total = {key: sum(part.get(key, 0) for part in parts.values()) for key in ("seconds", "load_s")}
        judged = [run["services"] for run in runs.values() if run.get("services")]
        return {
            "rides": mix["rides"],
            "faults": len(faults),
            "violations": len(violations),
            **mix,
            "records_checked": sum(part.get("records_checked", 0) for part in parts.values()),
            "rides_audited": max((run.get("rides_audited", 0) for run in runs.values()), default=0),
            "parts": len(parts),
            "failed_seeds": [seed for seed, part in parts.items() if part["violations"]],
            "seconds": round(total["seconds"]),
            "rides_per_second": round(mix["rides"] / max(total["load_s"], 1), 1),
            "longest_pause_s": dict(faults),  # They are sorted, so each name keeps its longest.
            "faults_by_kind": Counter(name for name, _ in faults),
            "violations_by_kind": Counter(violations),
            "runs_judged_for_growth": len(judged),
            "services": judged[-1] if judged else None,
        }
