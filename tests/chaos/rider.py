"""A rider, who books one ride after another, and sometimes two at once."""

import asyncio
import contextlib
import itertools
import time

import grpc

from chaos.phone import GIVE_UP_AFTER_S, TRANSIENT, Refused
from chaos.record import Booking, Step, Surprise, now_ms
from launcher import city
from support import in_city, pb

WATCH_TIMEOUT_S = 6  # A stalled stream says nothing, so each is replaced after this long.

# How often a rider...
TAPS_TWICE = 0.2  # sends one key in two calls at once,
BOOKS_TWICE = 0.05  # or two keys,
CANCELS = 0.08
PHONES = 0.25  # has an operator book, for a driver of the operator's choice,
ASKS_AGAIN = 0.1  # and repeats the key after the ride has ended.


def somewhere(chance):
    return in_city(chance.uniform(0, city.ROWS - 1), chance.uniform(0, city.COLUMNS - 1))


class Rider:
    def __init__(self, phone, desk, record, chance, tally):
        self._desk = desk
        self._phone, self._record, self._chance, self._tally = phone, record, chance, tally
        self._keys = (f"key-{number}" for number in itertools.count())

    async def live(self, closing):
        while not closing.is_set():
            await asyncio.sleep(self._chance.uniform(0.1, 1))
            with contextlib.suppress(Refused):
                await self._travel()

    async def _travel(self):
        # Every choice is made first, so that the answers cannot shift those of the next ride.
        chance = self._chance
        pickup, destination = somewhere(chance), somewhere(chance)
        keys = [next(self._keys)] * (2 if chance.random() < TAPS_TWICE else 1)
        keys += [next(self._keys)] if chance.random() < BOOKS_TWICE else []
        cancel_after_s = chance.uniform(0, 2) if chance.random() < CANCELS else None
        asks_again = chance.random() < ASKS_AGAIN
        phones = chance.random() < PHONES and len(keys) == 1

        booker = self._desk.phone if phones else self._phone
        fare = await booker.call("QuoteFare", pickup=pickup.place, destination=destination.place)
        request = {"fare_id": fare.fare_id}
        if phones:
            request |= {"rider_id": self._phone.user_id, "driver_id": self._desk.choose_driver()}
        ride_ids = await asyncio.gather(*(self._book(booker, request, key) for key in keys))
        booked = {ride_id: key for ride_id, key in zip(ride_ids, keys, strict=True) if ride_id}
        for ride_id, key in booked.items():
            await asyncio.gather(self._watch(ride_id), self._cancel(ride_id, cancel_after_s))
            if asks_again:
                await self._book(booker, request, key)

    async def _book(self, booker, request, key):
        """The ride's id, or None."""
        allowed = {"RIDER_HAS_OPEN_RIDE"} | ({"DRIVER_UNAVAILABLE"} if "driver_id" in request else set())
        try:
            ride = await booker.call("RequestRide", allowed, idempotency_key=key, **request)
        except Refused as refusal:
            if not refusal.in_doubt:
                self._record.bookings.append(Booking(self._phone.user_id, key, None, now_ms()))
            return None
        self._record.bookings.append(Booking(self._phone.user_id, key, ride.ride_id, now_ms()))
        self._saw(ride)
        return ride.ride_id

    async def _cancel(self, ride_id, after_s):
        if after_s is None:
            return
        await asyncio.sleep(after_s)
        with contextlib.suppress(Refused):
            ride = await self._phone.call("CancelRide", {"WRONG_STATE"}, ride_id=ride_id)
            self._saw(ride)
            if ride.end_reason != pb.END_REASON_NO_SHOW:  # Then the driver had cancelled it first.
                self._record.steps.append(Step(ride_id, "cancelled", self._phone.user_id))

    async def _watch(self, ride_id):
        """Until it ends."""
        give_up_at = time.monotonic() + GIVE_UP_AFTER_S
        for tries, watch in enumerate(self._phone.replicas("WatchRide")):
            try:
                await self._follow(watch(pb.WatchRideRequest(ride_id=ride_id), timeout=WATCH_TIMEOUT_S))
                return
            except grpc.aio.AioRpcError as error:
                if error.code().name not in TRANSIENT or time.monotonic() > give_up_at:
                    self._phone.complain(f"WatchRide of {ride_id}", error)
                    return
            await self._phone.back_off(tries)

    async def _follow(self, stream):
        ride = pb.Ride()
        async for message in stream:
            if message.HasField("ride"):
                if message.ride.version < ride.version:
                    self._surprised(f"WatchRide of {ride.ride_id} went back from version {ride.version}")
                self._saw(ride := message.ride)
        if not ride.ended:
            self._surprised(f"WatchRide ended OK, and the ride {ride.ride_id} had not")

    def _saw(self, ride):
        self._record.saw(ride)
        self._tally.note(ride)

    def _surprised(self, message):
        self._record.surprises.append(Surprise(self._phone.user_id, message))
