"""A rider, who takes one ride after another, and has others booked beside them."""

import asyncio
import contextlib
import itertools
import random
import time
from datetime import timedelta

import grpc

from chaos.phone import GIVE_UP_AFTER_S, TRANSIENT, Refused
from chaos.record import Booking, Change, Step, Surprise, Terms, now_ms
from chaos.waiting import eventually
from chaos.wishes import Wish
from support import pb

WATCH_TIMEOUT_S = 6  # A stalled stream says nothing, so each is replaced after this long.

# How often a rider...
TAPS_TWICE = 0.2  # sends one key in two calls at once,
BOOKS_TWICE = 0.05  # or two keys,
PHONES = 0.25  # has an operator book, for a driver of the operator's choice,
ASKS_AGAIN = 0.1  # and repeats the key after the ride has ended.
# What else they begin at the same time, and how often.
ERRANDS = {None: 67, "book_soon": 6, "reserve": 7, "book_for_tomorrow": 6, "repeat": 3}
ERRANDS |= {"send_three_cars": 3, "share_a_car": 8}

LATE_QUOTE = {"INVALID_FIELD"}  # A stall can hold it up until its time is in the past.
CHANGE_REFUSALS = {"WRONG_STATE", "CHANGE_NOT_POSSIBLE", "RIDER_HAS_OPEN_RIDE"}


class Rider:
    def __init__(self, phone, desk, record, chance, tally):
        self._desk = desk
        self._phone, self._record, self._chance, self._tally = phone, record, chance, tally
        self._keys = (f"key-{number}" for number in itertools.count())

    async def live(self, closing):
        async with asyncio.TaskGroup() as errands:
            while not closing.is_set():
                await asyncio.sleep(self._chance.uniform(0.1, 1))
                (errand,) = self._chance.choices(list(ERRANDS), ERRANDS.values())
                if errand:
                    errands.create_task(self._attempt(getattr(self, f"_{errand}")))
                await self._attempt(self._travel)

    async def _attempt(self, activity):
        with contextlib.suppress(Refused):
            await activity(random.Random(self._chance.random()))

    async def _travel(self, chance):
        wish = Wish(chance)
        keys = [next(self._keys)] * (2 if chance.random() < TAPS_TWICE else 1)
        keys += [next(self._keys)] if chance.random() < BOOKS_TWICE else []
        asks_again = chance.random() < ASKS_AGAIN
        phones = chance.random() < PHONES and len(keys) == 1

        booker = self._desk.phone if phones else self._phone
        request = await self._quote(booker, wish)
        request |= {"driver_id": self._desk.choose_driver()} if phones else {}
        rides = await asyncio.gather(*(self._book(booker, request, key) for key in keys))
        booked = {ride.ride_id: (ride, key) for ride, key in zip(rides, keys, strict=True) if ride}
        for ride, key in booked.values():
            await self._see_through(ride, wish)
            if asks_again:
                await self._book(booker, request, key)

    async def _book_soon(self, chance):
        wish = Wish(chance)
        request = await self._quote(self._phone, wish, pickup_time=wish.soon())
        await self._take(self._phone, request, wish)

    async def _reserve(self, chance):
        wish = Wish(chance)
        driver_id, pickup = self._desk.choose_reservation()
        wish.trip["pickup"] = wish.other_trip["pickup"] = pickup
        request = await self._quote(self._desk.phone, wish, pickup_time=wish.soon())
        await self._take(self._desk.phone, request | {"driver_id": driver_id}, wish)

    async def _send_three_cars(self, chance):
        wish = Wish(chance)
        request = await self._quote(self._desk.phone, wish)
        await asyncio.gather(*(self._take(self._desk.phone, request, wish) for _ in range(3)))

    async def _share_a_car(self, chance):
        """Three who go the same way, so that any car which has one is the best for the next."""
        wish = Wish(chance, together=True)
        request = await self._quote(self._desk.phone, wish)
        await asyncio.gather(*(self._take(self._desk.phone, request, wish) for _ in range(3)))

    async def _book_for_tomorrow(self, chance):
        """And then wants it in a moment, or now."""
        wish = Wish(chance)
        request = await self._quote(self._phone, wish, pickup_time=wish.soon() + timedelta(days=1))
        if ride := await self._book(self._phone, request, next(self._keys)):
            await asyncio.sleep(chance.uniform(0, 2))
            await self._bring_forward(ride, wish, chance.choice([wish.soon(), wish.soon(), None]))

    async def _repeat(self, chance):
        """For three days. Then it moves to another hour as one day is skipped, and one ride is wanted now."""
        wish, call = Wish(chance), self._phone.call
        first, _, last = days = [str((wish.soon() + timedelta(days=n)).date()) for n in (2, 3, 4)]
        terms = {"weekdays": range(1, 8), "first_date": first, "last_date": last} | wish.trip | wish.options
        request = {"terms": terms | {"local_time": "08:00"}, "idempotency_key": next(self._keys)}
        series, twin = await asyncio.gather(call("CreateSeries", **request), call("CreateSeries", **request))
        if twin.series_id != series.series_id:
            self._surprised(f"one key made the series {series.series_id} and {twin.series_id}")
        its = {"series_id": series.series_id}
        await self._await_dates(its, days, hour=8)
        await asyncio.gather(
            call("ChangeSeries", **its, terms=terms | {"local_time": "09:00"}),
            call("SkipOccurrences", **its, first_date=last),
        )
        if rides := await self._await_dates(its, days[:2], hour=9):
            self._record.terms.append(
                Terms(rides[0].ride_id, tuple(wish.trip["needs"]), terms["use_pickup_code"])
            )
            await self._bring_forward(rides[0], wish, wish.soon())
        await call("CancelSeries", **its)

    async def _await_dates(self, series, days, hour):
        """The series' rides, once they are just those."""

        async def as_asked():
            found = (await self._phone.call("ListOccurrences", **series)).occurrences
            rides = [each.ride for each in found if each.ride.state == pb.RIDE_STATE_SCHEDULED]
            for ride in rides:
                self._record.saw(ride)
            times = [ride.fare.pickup_time.ToJsonString() for ride in rides]
            return rides if times == [f"{day}T{hour:02}:00:00Z" for day in days] else None

        if not (rides := await eventually(as_asked, period_s=0.5)):
            self._surprised(f"{series} never had one ride on each of {days} at {hour}")
        return rides

    async def _bring_forward(self, ride, wish, pickup_time):
        try:
            fare = await self._phone.call("QuoteFare", LATE_QUOTE, **wish.trip, pickup_time=pickup_time)
            await self._change(ride, fare)
        except Refused:
            await self._cancel(ride.ride_id, 0)
        await self._watch(ride.ride_id, asyncio.Event())

    async def _quote(self, booker, wish, **when):
        """The request that books it."""
        fare = await booker.call("QuoteFare", LATE_QUOTE if when else (), **wish.trip, **when)
        rider = {} if booker is self._phone else {"rider_id": self._phone.user_id}
        return {"fare_id": fare.fare_id, **wish.options, **rider}

    async def _take(self, booker, request, wish):
        if ride := await self._book(booker, request, next(self._keys)):
            await self._see_through(ride, wish)

    async def _book(self, booker, request, key):
        """The ride, or None."""
        allowed = {"RIDER_HAS_OPEN_RIDE"} if booker is self._phone else set()
        allowed |= {"DRIVER_UNAVAILABLE"} if "driver_id" in request else set()
        try:
            ride = await booker.call("RequestRide", allowed, idempotency_key=key, **request)
        except Refused as refusal:
            if not refusal.in_doubt:
                self._record.bookings.append(Booking(self._phone.user_id, key, None, now_ms()))
            return None
        self._record.bookings.append(Booking(self._phone.user_id, key, ride.ride_id, now_ms()))
        self._record.terms.append(Terms(ride.ride_id, tuple(ride.fare.needs), request["use_pickup_code"]))
        self._saw(ride)
        return ride

    async def _see_through(self, ride, wish):
        started = asyncio.Event()
        await asyncio.gather(
            self._watch(ride.ride_id, started),
            self._cancel(ride.ride_id, wish.cancels_after_s),
            self._change_mind(ride, wish, started),
        )

    async def _change_mind(self, ride, wish, started):
        after_s = wish.changes_after_s or wish.changes_after_start_s
        if after_s is None or (ride.fare.HasField("pickup_time") and wish.changes_after_s):
            return
        with contextlib.suppress(Refused):
            fare = await self._phone.call("QuoteFare", **wish.other_trip)
            if not wish.changes_after_s:
                await started.wait()
            await asyncio.sleep(after_s)
            await self._change(ride, fare)

    async def _change(self, ride, fare):
        """A ride is changed once at most."""
        asked = Change(ride.ride_id, ride.fare.price.minor_units, fare.fare_id, fare.price.minor_units, "")
        try:
            self._saw(
                await self._phone.call(
                    "ChangeRide", CHANGE_REFUSALS, ride_id=ride.ride_id, fare_id=fare.fare_id
                )
            )
        except Refused as refusal:
            if not refusal.in_doubt:
                self._record.changes.append(asked._replace(refusal=refusal.reason))
            raise
        self._record.changes.append(asked)
        self._record.steps.append(Step(ride.ride_id, "changed", self._phone.user_id))

    async def _cancel(self, ride_id, after_s):
        if after_s is None:
            return
        await asyncio.sleep(after_s)
        with contextlib.suppress(Refused):
            ride = await self._phone.call("CancelRide", {"WRONG_STATE"}, ride_id=ride_id)
            self._saw(ride)
            if ride.end_reason != pb.END_REASON_NO_SHOW:  # Then the driver had cancelled it first.
                self._record.steps.append(Step(ride_id, "cancelled", self._phone.user_id))

    async def _watch(self, ride_id, started):
        """Until it ends. `started` is set then at the latest."""
        give_up_at = time.monotonic() + GIVE_UP_AFTER_S
        for tries, watch in enumerate(self._phone.replicas("WatchRide")):
            try:
                await self._follow(
                    watch(pb.WatchRideRequest(ride_id=ride_id), timeout=WATCH_TIMEOUT_S), started
                )
                break
            except grpc.aio.AioRpcError as error:
                if error.code().name not in TRANSIENT or time.monotonic() > give_up_at:
                    self._phone.complain(f"WatchRide of {ride_id}", error)
                    break
            await self._phone.back_off(tries)
        started.set()

    async def _follow(self, stream, started):
        ride = pb.Ride()
        async for message in stream:
            if message.HasField("ride"):
                if message.ride.version < ride.version:
                    self._surprised(f"WatchRide of {ride.ride_id} went back from version {ride.version}")
                self._saw(ride := message.ride)
                if ride.HasField("start_time"):
                    started.set()
        if not ride.ended:
            self._surprised(f"WatchRide ended OK, and the ride {ride.ride_id} had not")

    def _saw(self, ride):
        self._record.saw(ride)
        self._tally.note(ride)

    def _surprised(self, message):
        self._record.surprises.append(Surprise(self._phone.user_id, message))
