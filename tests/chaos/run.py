"""One seed:  start -> load and faults -> load alone -> drain -> read what is stored -> stop -> check."""

import asyncio
import dataclasses
import sys
import time
import traceback
from collections import Counter
from typing import NamedTuple

import pytest

from chaos import checks, mix
from chaos.checks import Goal, Violation
from chaos.faults import Faults, Missed
from chaos.history import History
from chaos.load import Load
from chaos.record import now_ms
from chaos.rig import REPLICAS, running_rig
from chaos.schedule import lanes_for
from chaos.waiting import eventually

# How the tests' Stack says that a command failed, or that a service crashed or would not stop.
STACK_TROUBLE = (AssertionError, pytest.fail.Exception)
# The trigger also gives rides their turns, which the constraint asks for.
NO_PLAN_CHECK = """ALTER TABLE rides DISABLE TRIGGER rides_join_a_plan, DISABLE TRIGGER rides_change_a_plan,
    DISABLE TRIGGER rides_change_their_visits, DROP CONSTRAINT rides_held_are_whole"""
UNFINISHED_WORK = "SELECT FROM rides WHERE end_time IS NULL UNION ALL SELECT FROM outbox"


class Size(NamedTuple):
    drivers: int
    riders: int
    goal: Goal


FULL = Size(drivers=90, riders=170, goal=Goal(rides=1100, completed=600, completed_after_healing=30))
SHORT = Size(drivers=24, riders=36, goal=Goal(rides=100, completed=50, completed_after_healing=10))


@dataclasses.dataclass
class Outcome:
    figures: Counter = dataclasses.field(default_factory=Counter)
    faults: Counter = dataclasses.field(default_factory=Counter)
    mix: Counter = dataclasses.field(default_factory=Counter)
    retries: Counter = dataclasses.field(default_factory=Counter)
    violations: list[Violation] = dataclasses.field(default_factory=list)


class Run:
    def __init__(self, seed, folder, *, short, disable_plan_check):
        self._seed, self._folder, self._disable_plan_check = seed, folder, disable_plan_check
        self._size, self._lanes = SHORT if short else FULL, lanes_for(seed, short)
        self._began = time.monotonic()
        self._outcome = Outcome()

    async def play(self):
        try:
            await self._play()
        except* STACK_TROUBLE as troubles:
            self._outcome.violations += [Violation("stack_failed", str(t)) for t in _leaves(troubles)]
        except* Exception as errors:
            self._outcome.violations.append(
                Violation("run_failed", "".join(traceback.format_exception(errors)))
            )
        return self._outcome

    async def _play(self):
        async with running_rig(self._folder) as rig:
            if self._disable_plan_check:
                rig.stack.sql(NO_PLAN_CHECK)
            load = Load(rig, self._seed)
            try:
                healed_ms = await self._apply_load(rig, load)
            finally:
                load.record.save(self._folder / "record.jsonl")
            history = await self._read_history(rig, load.record)
            self._outcome.mix.update(mix.counted(rig.stack, load.record))
        # The writers have stopped, so this includes whatever they stored on their way out.
        history.read_trails(self._folder / "trails")
        self._outcome.violations += checks.check(load.record, history)
        self._outcome.violations += checks.load_flowed(history, self._size.goal, healed_ms)
        self._outcome.violations += mix.lacking(self._outcome.mix)
        self._outcome.retries = load.network.retries
        self._outcome.figures.update(
            rides=len(history.rides),
            completed=sum(ride.state == "COMPLETED" for ride in history.rides.values()),
            directed=sum(e.kind == "offered" and e.actor_id.startswith("desk-") for e in history.events),
            events=len(history.events),
            trail_points=len(history.points),
            records_checked=len(load.record),
        )

    async def _apply_load(self, rig, load):
        """Returns when the last fault was undone."""
        async with load.running(self._size.drivers, self._size.riders):
            await eventually(lambda: load.tally.completed)
            self._note("the load flows")
            async with asyncio.TaskGroup() as group:
                for lane in self._lanes:
                    group.create_task(self._follow(lane, Faults(rig, load)))
            healed_ms = now_ms()
            self._note(f"healed, after {len(load.tally.booked)} rides")
            await eventually(lambda: load.tally.has_reached(self._size.goal, healed_ms))
            if not self._disable_plan_check:  # Plans then have no versions, so nothing counts as a next job.
                await eventually(lambda: asyncio.to_thread(_has_done_all, rig.stack, load.record), period_s=1)
            self._note("draining")
            await load.wind_down()
            await eventually(lambda: asyncio.to_thread(_is_idle, rig.stack))
        return healed_ms

    async def _follow(self, lane, faults):
        for fault in lane:
            await asyncio.sleep(fault.after_s)
            self._note(f"{fault.name} begins")
            try:
                await getattr(faults, fault.action)(fault.target, fault.replica, fault.lasts_s)
            except Missed as missed:
                self._outcome.violations.append(Violation("fault_missed", f"{fault.name}: {missed}"))
            else:
                self._outcome.faults[fault.name] += 1
                self._note(f"{fault.name} is over")

    async def _read_history(self, rig, record):
        self._note("checking")
        # Once the gateways have flushed, Kafka has every fix that it ever will.
        await asyncio.gather(
            *(asyncio.to_thread(rig.stack.stop, "location-gateway", r) for r in range(REPLICAS))
        )
        history = await asyncio.to_thread(History.read, rig.stack)

        def trails_have_caught_up():
            history.read_trails(rig.stack.trails)
            return not any(checks.trails_are_whole(record, history))

        if not await eventually(lambda: asyncio.to_thread(trails_have_caught_up), period_s=0.5):
            self._outcome.violations.append(Violation("trails_stuck", "running writers did not catch up"))
        return history

    def _note(self, text):
        line = f"seed {self._seed} {time.monotonic() - self._began:5.1f} s  {text}"
        with (self._folder / "timeline.txt").open("a") as timeline:
            print(now_ms(), line, file=timeline)
        if sys.stderr.isatty():
            print(line, file=sys.stderr)


def _has_done_all(stack, record):
    return not mix.lacking(mix.counted(stack, record))


def _is_idle(stack):
    return stack.sql(f"SELECT EXISTS ({UNFINISHED_WORK})") == [["f"]]


def _leaves(error):
    if isinstance(error, BaseExceptionGroup):
        return [leaf for inner in error.exceptions for leaf in _leaves(inner)]
    return [error]
