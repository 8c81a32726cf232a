"""A driver's stream: pings and backlogs go up, and states come down, through whichever gateway answers."""

import asyncio
import collections
import itertools
import math
import random

import grpc

from chaos.phone import TRANSIENT
from chaos.record import Fix, Screen, now_ms
from chaos.wishes import somewhere
from support import pb, reason_of

PING_PERIOD_S = 1
CIRCUIT_RADIUS_M, SPEED_M_PER_S = 150, 8
STREAM_LIFE_S = (5, 40)
LONGEST_BACKLOG = 200

# How often...
ENTERS_TUNNEL = 0.3  # the end of a stream is the start of some seconds offline,
MISSES_OFFER = 0.01  # and a phone neither confirms an offer nor shows it.


class Car:
    """It drives in circles, whatever its ride. `state` is the newest, and `news` is set when that changes."""

    def __init__(self, phone, record, chance, max_rides):
        self.max_rides = max_rides
        self._phone, self._record, self._chance = phone, record, chance
        self.center = somewhere(chance)
        self._clock_error_ms = chance.choice([0, 0, 0, -3_600_000, 90_000])
        self._offer_chance = random.Random(chance.random())
        self._sequence = itertools.count(1)
        self._last_fix_ms = 0
        self._backlog = collections.deque(maxlen=LONGEST_BACKLOG)
        self._outbox = None  # Of the stream, while there is one.
        self._last_offer_id = ""
        self.missed_offer_id = ""
        self.state = pb.DriverState()
        self.news = asyncio.Event()

    async def keep_pinging(self):
        await asyncio.sleep(self._chance.uniform(0, PING_PERIOD_S))
        while True:
            self.ping()
            await asyncio.sleep(PING_PERIOD_S)

    def ping(self):
        time_ms = now_ms()
        if time_ms == self._last_fix_ms:
            return
        self._last_fix_ms = time_ms
        angle = time_ms / 1000 * SPEED_M_PER_S / CIRCUIT_RADIUS_M
        position = self.center.moved(CIRCUIT_RADIUS_M * math.sin(angle), CIRCUIT_RADIUS_M * math.cos(angle))
        self._record.fixes.append(Fix(self._phone.user_id, time_ms, position))
        ping = pb.Ping(sequence=next(self._sequence), location=position.lat_lng)
        ping.fix_time.FromMilliseconds(time_ms + self._clock_error_ms)
        if self._outbox:
            self._outbox.put_nowait(pb.ConnectRequest(ping=ping))
        else:
            self._backlog.append(ping)

    async def stay_connected(self):
        failures = 0
        for connect in self._phone.replicas("Connect"):
            life_s = self._chance.uniform(*STREAM_LIFE_S)
            tunnel_s = self._chance.uniform(1, 8) if self._chance.random() < ENTERS_TUNNEL else 0
            try:
                async with asyncio.timeout(life_s):
                    await self._stream(connect)
            except TimeoutError:
                failures = 0
                await asyncio.sleep(tunnel_s)
            except grpc.aio.AioRpcError as error:
                if not _may_end_a_stream(error):
                    self._phone.complain("Connect", error)
                await self._phone.back_off(failures)
                failures += 1

    async def _stream(self, connect):
        outbox = self._outbox = asyncio.Queue()
        stream = connect(_until_none(outbox))
        try:
            self.ping()
            async for response in stream:
                if response.HasField("state"):
                    self._send_backlog()
                    self._show(response.state)
        finally:
            self._outbox = None
            outbox.put_nowait(None)
            stream.cancel()

    def _send_backlog(self):
        if self._backlog:
            self._outbox.put_nowait(pb.ConnectRequest(backlog=pb.Backlog(pings=self._backlog)))
            self._backlog.clear()

    def _show(self, state):
        offer = state.offer
        shown = offer.offer_id, offer.ride_id, len(state.rides), state.last_ride.ride_id
        self._record.screens.append(Screen(self._phone.user_id, now_ms(), *shown))
        for ride in (*state.rides, state.last_ride):
            if ride.ride_id:
                self._record.saw(ride)
        if state.version < self.state.version:
            return
        if offer.offer_id and offer.offer_id != self._last_offer_id:
            self._last_offer_id = offer.offer_id
            if self._offer_chance.random() < MISSES_OFFER:
                self.missed_offer_id = offer.offer_id
            else:
                receipt = pb.OfferReceipt(offer_id=offer.offer_id)
                self._outbox.put_nowait(pb.ConnectRequest(offer_receipt=receipt))
        self.state = state
        self.news.set()


def _may_end_a_stream(error):
    # A stream that was given up in a stall can still arrive, and replace its successor.
    replaced = reason_of(error) == "STREAM_REPLACED"
    # What grpc.aio itself says, in place of the status, if a stream ends during a write.
    write_failed = (error.code().name, error.details()) == ("INTERNAL", "Internal error from Core")
    return error.code().name in TRANSIENT or replaced or write_failed


async def _until_none(queue):
    while (item := await queue.get()) is not None:
        yield item
