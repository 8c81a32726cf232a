"""Short runs of `make chaos`, with and without the trigger that prevents a double booking."""

import json
import os
import sys

import pytest

from chaos.schedule import PROGRAMMES, lanes_for
from support import BUILD
from support.programs import ROOT, environment, run

RUN_LIMIT_S = 900


def short_run(tmp_path, *flags):
    """The summary, and the finished process."""
    search_path = os.pathsep.join(str(ROOT / part) for part in ("tests", "tests/integration", "deploy/local"))
    settings = environment(BUILD=BUILD) | {"PYTHONPATH": search_path, "TMPDIR": str(tmp_path)}
    result = run(
        sys.executable, "-m", "chaos", "--short", *flags, check=False, env=settings, timeout=RUN_LIMIT_S
    )
    assert result.stdout.endswith("}\n"), result.stdout + result.stderr
    return json.loads(result.stdout.splitlines()[-1]), result


def test_a_short_run_keeps_every_promise(tmp_path):
    summary, result = short_run(tmp_path)
    assert (summary["violations"], result.returncode) == (0, 0), result.stdout + result.stderr
    assert summary["faults"] == sum(map(len, lanes_for(1, short=True)))
    assert summary["rides"] >= 100
    assert summary["directed"] > 0
    assert summary["mix"]["third_jobs"] > 0
    assert list(tmp_path.iterdir()) == []


@pytest.mark.long
def test_without_the_plans_trigger_a_driver_is_double_booked(tmp_path):
    summary, result = short_run(tmp_path, "--disable-plan-check")
    assert result.returncode == 1
    assert "driver_double_booked" in summary["violations_by_kind"], result.stdout
    assert "audit_driver_double_booked" in summary["violations_by_kind"], result.stdout
    assert "seed 1: driver_double_booked: " in result.stdout
    (kept,) = tmp_path.iterdir()
    assert (kept / "record.jsonl").stat().st_size > 0
    assert list(kept.glob("trails/*/*.parquet"))


def test_a_seed_fixes_its_schedule():
    assert (
        lanes_for(7, short=False) == lanes_for(7, short=False) != lanes_for(7 + len(PROGRAMMES), short=False)
    )
