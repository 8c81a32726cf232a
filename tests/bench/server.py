"""What a fleet's one server costs: its CPU with nothing to do, and its memory with 500 cars at work.

It is a stack with a domain, on Manhattan if that is at hand. Every driver and rider has a TLS connection of
their own to the public port. Cars ping every 4 s, and four in five are on a trip, which its rider watches.
Trips last a minute, so rides come about fifteen times as often as in life. Every process is counted.
"""

import asyncio
import contextlib
import itertools
import random
import tempfile
import time
import uuid
from collections import Counter
from pathlib import Path

import grpc

from harness.cpu import family_cpu_s
from harness.figures import Target, arguments, progress, report
from harness.memory import family, resident_mb
from harness.rides import manhattan, road_places
from support import Point, pb
from support.api import METHODS
from support.server import Server

CARS, RIDERS = 500, 400
PING_S, TRIP_S, SETTLE_S = 4, 60, 30
TARGETS = [
    Target("memory_mb", at_most=750),
    Target("idle_core_share", at_most=0.03),
    Target("cars_on_trips", at_least=0.7 * CARS),
    Target("failed_calls", at_most=0),
]


class Phone:
    def __init__(self, server, role, subject):
        self._channel = grpc.aio.secure_channel(*server.channel_arguments())
        self._bearer = [("authorization", f"Bearer {server.token(role, subject)}")]

    def call(self, name, requests=None, **fields):
        method = METHODS[name]
        return getattr(method.stub(self._channel), name)(
            requests or method.request(**fields), metadata=self._bearer
        )


class Fleet:
    def __init__(self, server):
        self._server, self._random = server, random.Random(1)
        self._places = [Point(*place) for place in road_places(server)]
        self.counts = Counter()
        self._trips = set()

    async def drive(self, number):
        await asyncio.sleep(number / CARS * 2 * PING_S)
        phone, home = Phone(self._server, "driver", f"car-{number}"), self._places[number * 3]
        seen = set()

        async def pings():
            for sequence in itertools.count(1):
                here = home.moved(east_m=20 * (sequence % 2))
                yield pb.ConnectRequest(ping=pb.Ping(sequence=sequence, location=here.lat_lng))
                await asyncio.sleep(PING_S)

        async for response in phone.call("Connect", pings()):
            if (offer := response.state.offer).offer_id and offer.offer_id not in seen:
                seen.add(offer.offer_id)
                self._trips.add(asyncio.create_task(self._carry(phone, offer)))

    async def _carry(self, phone, offer):
        with self._counting_failure():
            which = {"ride_id": offer.ride_id, "offer_id": offer.offer_id}
            await phone.call("AnswerOffer", **which, action=pb.OFFER_ACTION_ACCEPT)
            self.counts["on_trips"] += 1
            for action, pause_s in (("ARRIVE", TRIP_S / 6), ("START", 1), ("COMPLETE", TRIP_S * 5 / 6)):
                await asyncio.sleep(pause_s)
                await phone.call("AdvanceRide", ride_id=offer.ride_id, action=f"RIDE_ACTION_{action}")
            self.counts.update(on_trips=-1, completed=1)

    async def ride(self, number):
        await asyncio.sleep(2 * PING_S + number / RIDERS * TRIP_S)
        phone = Phone(self._server, "rider", f"rider-{number}")
        while True:
            with self._counting_failure():
                pickup, destination = (place.place for place in self._random.sample(self._places, 2))
                fare = await phone.call("QuoteFare", pickup=pickup, destination=destination)
                ride = await phone.call(
                    "RequestRide", fare_id=fare.fare_id, idempotency_key=str(uuid.uuid4())
                )
                async for _ in phone.call("WatchRide", ride_id=ride.ride_id):
                    pass
            await asyncio.sleep(1)

    @contextlib.contextmanager
    def _counting_failure(self):
        try:
            yield
        except grpc.RpcError as error:
            # A place that no road serves is the map's doing, and another is tried.
            if error.code() not in (grpc.StatusCode.FAILED_PRECONDITION, grpc.StatusCode.INVALID_ARGUMENT):
                progress(f"{error.code().name}: {error.details()}")
                self.counts["failed"] += 1


def processes(server):
    named = {name: family(pids[0]) for name, pids in server.refresh()["pids"].items() if pids}
    known = {pid for pids in named.values() for pid in pids}
    return named | {"supervisor": [pid for pid in family(server.status["supervisor"]) if pid not in known]}


def idle_core_shares(server, seconds):
    def reading():
        parts = {name: family_cpu_s(pids[0]) for name, pids in server.status["pids"].items() if pids}
        return parts | {"all": family_cpu_s(server.status["supervisor"])}

    before, began_s = reading(), time.monotonic()
    time.sleep(seconds)
    return {name: (now - before[name]) / (time.monotonic() - began_s) for name, now in reading().items()}


async def at_work(server, seconds):
    """The parts of the memory when it was greatest, and the fleet's counts at the end."""
    fleet, peak = Fleet(server), {}
    work = [*map(fleet.drive, range(CARS)), *map(fleet.ride, range(RIDERS))]
    tasks, deadline = [asyncio.create_task(each) for each in work], time.monotonic() + seconds
    while time.monotonic() < deadline:
        await asyncio.sleep(10)
        parts = await asyncio.to_thread(lambda: resident_mb(processes(server)))
        peak = max(peak, parts, key=lambda each: sum(each.values()))
        progress(f"{sum(parts.values()):.0f} MB, {dict(fleet.counts)}")
    for task in filter(asyncio.Task.done, tasks):
        task.result()  # A driver's stream has ended.
    return peak, fleet.counts.copy()


def database_kb(server):
    """Without the explanations and the outbox, which do not last."""
    lasting = "relkind = 'r' AND relname NOT IN ('dispatch_rounds', 'outbox')"
    return (
        int(server.sql(f"SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE {lasting}")[0][0]) / 1e3
    )


def run(idle_s, work_s):
    with tempfile.TemporaryDirectory(prefix="flagfall-bench-") as folder:
        server = Server(Path(folder, "server"), Path(folder), ["--map", manhattan()] if manhattan() else [])
        server.settings = {}
        try:
            server.up()
            operator = server.operator()
            for number in range(CARS):
                operator.PutDriver(driver=pb.Driver(driver_id=f"car-{number}"))
            server.close()
            time.sleep(SETTLE_S)
            shares, idle_mb = idle_core_shares(server, idle_s), sum(resident_mb(processes(server)).values())
            before_kb = database_kb(server)
            parts, counts = asyncio.run(at_work(server, work_s))
            kb_per_ride = (database_kb(server) - before_kb) / (counts["completed"] + counts["on_trips"])
        finally:
            server.down()
    figures = {
        "memory_mb": sum(parts.values()),
        "idle_core_share": shares.pop("all"),
        "idle_memory_mb": idle_mb,
    }
    figures |= {
        "cars_on_trips": counts["on_trips"],
        "rides": counts["completed"],
        "failed_calls": counts["failed"],
        "database_kb_per_ride": kb_per_ride,
    }
    figures |= {f"{name}_mb": size for name, size in parts.items()}
    return figures | {f"{name}_idle_share": share for name, share in shares.items()}


def main():
    parser = arguments(__doc__)
    parser.set_defaults(runs=1)
    parser.add_argument("--idle-s", type=int, default=60, help="how long it idles (default: %(default)s)")
    parser.add_argument("--work-s", type=int, default=300, help="how long cars work (default: %(default)s)")
    given = parser.parse_args()
    report([run(given.idle_s, given.work_s) for _ in range(given.runs)], TARGETS, faults=["failed_calls"])


if __name__ == "__main__":
    main()
