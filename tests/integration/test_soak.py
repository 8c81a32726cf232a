"""The soak can tell a leak and a lie, and it can be resumed."""

import json
import signal
import subprocess
import sys
import uuid
from types import SimpleNamespace

import pytest

from soak import checks, usage
from support import pb, wait_until
from support.money import at_rest, finished_ride
from support.programs import ROOT, environment, run

STEPS = 48
# It runs each line that it is sent, and answers with what it says that its heap is.
PUPPET = """
import os, sys, threading
kept, heap_bytes = [], 0
for line in sys.stdin:
    exec(line)
    print(heap_bytes, flush=True)
"""


def figures_that_grow(statement_of_step):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", PUPPET], **pipes) as puppet:
        samples = []
        for step in range(STEPS):
            print(statement_of_step(step), file=puppet.stdin, flush=True)
            samples.append(usage.measure(puppet.pid, heap_bytes=puppet.stdout.readline()))
    return [name for name, figure in usage.judge(samples).items() if not figure["flat"]]


@pytest.mark.parametrize(
    ("figure", "leak"),
    [
        ("heap_kib", "heap_bytes += 200_000"),
        ("memory_kib", "kept.append(b'x' * (2 << 20))"),
        ("descriptors", "os.dup(0), os.dup(0)"),
        ("threads", "threading.Thread(target=threading.Event().wait, daemon=True).start()"),
    ],
)
def test_a_process_that_leaks_is_not_flat(figure, leak):
    assert figures_that_grow(lambda step: leak) == [figure]


def test_a_cache_that_fills_in_the_warm_up_and_a_late_burst_are_flat():
    def statement_of_step(step):
        if step in {2, STEPS - 2}:
            return "kept.append(b'x' * (32 << 20))"
        return "kept.pop()" if step == STEPS - 1 else "pass"

    assert figures_that_grow(statement_of_step) == []


def test_each_untruth_that_a_user_was_told_is_found(world, here, tmp_path):
    first = checks.first_ride_id()
    rider, driver, ride = finished_ride(world, here, idempotency_key="key")
    assert at_rest(world, ride).state == pb.PAYMENT_STATE_PAID
    blank = dict.fromkeys(
        ["unix_ms", "what", "who", "town", "ride_id", "version", "state", "payment_state"], ""
    )
    blank |= dict.fromkeys(["driver_id", "price", "bill", "detail"], "") | {"ride_id": ride.ride_id}
    booked = {"what": "requested", "who": rider.id, "version": 1, "state": "REQUESTED", "detail": "key"}
    done = {"what": "completed", "who": driver.id, "version": ride.version, "state": "COMPLETED"}
    done |= {"driver_id": driver.id, "bill": ride.final_price.minor_units, "payment_state": "PAID"}
    stored = world.sql(
        f"SELECT version, state, driver_id FROM ride_events WHERE ride_id = '{ride.ride_id}' ORDER BY 1"
    )
    events = [{"what": "published", "version": v, "state": s, "driver_id": d} for v, s, d in stored]

    def kinds(*lines):
        (told := tmp_path / "told").write_text(
            "".join("\t".join(map(str, (blank | it).values())) + "\n" for it in lines)
        )
        return {violation.kind for violation in checks.told_is_stored(world, told, first, riders=rider.id)}

    truth, stranger = [booked, done, *events, events[0]], {"ride_id": uuid.uuid4(), "version": 0}
    assert kinds(*truth) == set()
    assert kinds(*truth[1:]) == {"ride_unasked"}
    assert kinds(booked, *events[1:]) == {"event_lost"}
    assert kinds(booked, *reversed(events)) == {"events_out_of_order"}
    lies = {
        "ride_lost": booked | {"detail": "another key"},
        "step_lost": done | {"what": "declined"},
        "untrue_view": done | {"driver_id": "another"},
        "untrue_event": events[0] | {"state": "CANCELLED"},
        "untrue_offer": {"what": "offer", "who": driver.id, "detail": uuid.uuid4()},
        "wrong_bill": done | {"bill": 1},
        "payment_lost": stranger | {"what": "seen", "payment_state": "PAID"},
        "unexpected_answer": {"what": "surprise"},
    }
    assert {kind: kinds(*truth, lie) for kind, lie in lies.items()} == {kind: {kind} for kind in lies}


def test_a_charge_that_is_made_twice_or_not_stored_is_found():
    def kinds(at_stripe, stored):
        stack = SimpleNamespace(sql=lambda query: stored if "payment_steps" in query else [("ride", "700")])
        stripe = SimpleNamespace(movements=lambda: at_stripe, complaints=[])
        return {violation.kind for violation in checks.stripe_agrees(stack, stripe, "")}

    once, again = ("ride", "ch_1", 700), ("ride", "ch_2", 700)
    assert kinds([once], [once]) == set()
    assert kinds([once], []) == {"payment_lost"}
    assert kinds([], [once]) == {"untrue_payment", "wrong_charge"}
    assert kinds([once, again], [once, again]) == {"wrong_charge"}


def test_a_table_that_keeps_rows_or_bloats_is_not_flat():
    tables = {"drivers": (100, 0), "outbox": (0, 1 << 30), "fares": (1, 0), "pushes": (1000, 0)}
    found = checks.tables_are_flat(tables, people=100, largest_part=1000)
    assert [message.split()[0] for _, message in found] == ["outbox", "fares", "pushes"]


def test_a_pause_is_the_longest_of_any_one_town(tmp_path):
    accepts = [(0, "a"), (0, "b"), (1000, "a"), (2000, "a"), (9000, "b"), (9500, "a"), (11_000, "b")]
    (told := tmp_path / "told").write_text("".join(f"{ms}\taccepted\t\t{town}\t\n" for ms, town in accepts))
    assert checks.longest_pauses_s(told, [500, 10_000, 13_000]) == [9, 3.5]


@pytest.mark.long
def test_an_interrupted_part_loses_only_itself(tmp_path):
    search_path = ":".join(str(ROOT / folder) for folder in ("tests", "tests/integration", "deploy/local"))
    variables = environment() | {"PYTHONPATH": search_path}
    command = [sys.executable, "-m", "soak", "--state", tmp_path, "--rate", "30", "--part-s", "12"]
    with subprocess.Popen(command, env=variables) as soak:
        try:
            wait_until((tmp_path / "parts/2/timeline.txt").exists, "the second part's fault", timeout_s=300)
        finally:
            soak.send_signal(signal.SIGINT)
    first_part = json.loads((tmp_path / "parts/1.json").read_text())

    summary = json.loads(run(*command, "--parts", 1, "--audit", env=variables).stdout.splitlines()[-1])
    assert (summary["parts"], summary["violations"], summary["reached"]) == (2, 0, False)
    assert all(0 < it["heap_kib"] < 1 << 20 for it in first_part["usage"].values())
    assert first_part["mix"]["rides"] < summary["rides"] < summary["rides_audited"]
