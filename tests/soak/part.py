"""One part:  tidy -> load and faults -> drain -> check. It leaves the stack running, with nothing to do."""

import random
import sys
import time

from chaos.checks import Violation
from chaos.record import now_ms
from chaos.waiting import await_flow, patiently
from soak import checks, usage
from soak.crowd import Crowd
from support import SERVICES
from support.outcomes import outcome

QUEUES = "SELECT FROM outbox UNION ALL SELECT FROM payment_outbox UNION ALL SELECT FROM payment_timers"
# In the words of the index that has them.
OPEN_RIDES = """SELECT ride_id FROM rides WHERE is_for_now(pickup_time)
    AND state IN ('REQUESTED', 'OFFERED', 'ACCEPTED', 'ARRIVED', 'IN_PROGRESS')"""


def await_queues(stack):
    patiently(lambda: stack.sql(f"SELECT EXISTS ({QUEUES})") == [["f"]], "the outboxes and payments to drain")


def tidy(stack):
    """Ends whatever an interrupted part has left."""
    operator = stack.operator()

    def none_is_open():
        open_rides = stack.sql(OPEN_RIDES)
        for (ride_id,) in open_rides:
            outcome(lambda ride_id=ride_id: operator.CancelRide(ride_id=ride_id))
        return not open_rides

    patiently(none_is_open, "the last part's rides to end")
    await_queues(stack)


class Part:
    def __init__(self, seed, folder, rig, stripe):
        self._seed, self._folder, self._rig, self._stripe = seed, folder, rig, stripe
        self._stack = rig.stack
        self._marks = []  # Each fault's name, and when it began.

    def play(self, rate, seconds, largest_part):
        """Returns its report. Raises AssertionError if the stack does not recover."""
        began = time.monotonic()
        tidy(self._stack)
        self._stripe.forget()
        first = checks.first_ride_id()
        with Crowd(self._stack, self._seed, rate, self._folder) as crowd:
            patiently(lambda: crowd.ask()["offline"] == 0, "the drivers to connect")
            opened_ms = now_ms()
            crowd.ask("open")
            await_flow(crowd)
            self._strike(crowd, seconds)
            closed_ms = now_ms()
            crowd.ask("close")
            self._drain(crowd, first)

        self._note("checking")
        mix, tables = checks.mix(self._stack, first), checks.measure_tables(self._stack, first)
        pauses_s = checks.longest_pauses_s(crowd.told, [*(ms for _, ms in self._marks), closed_ms])
        faults = [(name, pause_s) for (name, _), pause_s in zip(self._marks, pauses_s, strict=True)]
        people = int(self._stack.sql("SELECT (SELECT count(*) FROM drivers) + count(*) FROM riders")[0][0])
        limit_s = self._rig.pause_limit_s
        violations = [
            *checks.told_is_stored(self._stack, crowd.told, first),
            *checks.stripe_agrees(self._stack, self._stripe, first),
            *checks.tables_are_flat(tables, people, max(largest_part, mix["rides"])),
            *(Violation("too_little_load", f"no ride {name}") for name, count in mix.items() if count == 0),
            *(Violation("dispatch_paused", f"{s} s after {name}") for name, s in faults if s > limit_s),
        ]
        # A fare is kept for a day. These are aged by one, so that the next part can see them go.
        self._stack.sql(f"""UPDATE fares SET fare_expire_time = now() - interval '1 day'
            WHERE fare_id >= '{first}'""")
        with crowd.told.open("rb") as lines:
            records = sum(1 for _ in lines)
        return {
            "mix": mix,
            "records_checked": records,
            "load_s": (closed_ms - opened_ms) / 1000,
            "seconds": round(time.monotonic() - began, 1),
            "faults": faults,
            "tables": tables,
            "usage": {name: self._usage_of(name)._asdict() for name in SERVICES},
            "violations": violations,
        }

    def _strike(self, crowd, seconds):
        chance = random.Random(f"{self._seed}/faults")
        for name in self._rig.programme(self._seed, chance, seconds):
            self._marks.append((name, now_ms()))
            self._note(name)
            self._rig.strike(name, chance, crowd)
            await_flow(crowd)

    def _drain(self, crowd, first):
        self._note("draining")
        patiently(lambda: crowd.ask()["riding"] == 0, "the riders to get home")
        await_queues(self._stack)
        ((stored,),) = self._stack.sql(f"SELECT count(*) FROM ride_events WHERE ride_id >= '{first}'")
        counts = []

        def has_read_all():
            """Some can have come twice."""
            counts.append(crowd.ask()["published"])
            return counts[-1] >= int(stored) and counts[-5:].count(counts[-1]) == 5

        patiently(has_read_all, f"{stored} events to come from Kafka")

    def _usage_of(self, name):
        heap_bytes = self._stack.metrics(name)["flagfall_heap_bytes"]
        return usage.measure(self._stack.process(name)["pid"], heap_bytes)

    def _note(self, text):
        with (self._folder / "timeline.txt").open("a") as timeline:
            print(now_ms(), text, file=timeline)
        if sys.stderr.isatty():
            print(f"seed {self._seed}: {text}", file=sys.stderr)
