"""Drivers who work for a few seconds on connections of their own, and leave in every way that a phone can."""

import contextlib
import itertools
import queue
import threading
import time

from soak.crowd import Handset, somewhere
from support import pb
from support.apps import Inbox
from support.gateway import StallingProxy, late_ping, phone_time

PING_PERIOD_S = 0.5
SHIFT_PINGS = range(3, 12)
OVERTIME_PINGS = 10
STALL_S = 40  # The gateway must give up first, which takes it 30 s.
NEXT_ACTION = {
    pb.RIDE_STATE_ACCEPTED: pb.RIDE_ACTION_ARRIVE,
    pb.RIDE_STATE_ARRIVED: pb.RIDE_ACTION_START,
    pb.RIDE_STATE_IN_PROGRESS: pb.RIDE_ACTION_COMPLETE,
}


class Poller:
    def __init__(self, driver):
        self._driver = driver

    def report(self, **fields):
        return self._driver.ReportLocation(**fields).state


class Stream:
    def __init__(self, driver):
        self._outbox = queue.SimpleQueue()
        self.inbox = Inbox(driver.Connect(iter(self._outbox.get, None)))

    def report(self, **fields):
        """Returns the newest state."""
        for name, value in fields.items():
            self._outbox.put(pb.ConnectRequest(**{name: value}))
        state = max(self.inbox.all("state"), key=lambda state: state.version, default=pb.DriverState())
        if state.HasField("offer"):
            self._outbox.put(pb.ConnectRequest(offer_receipt={"offer_id": state.offer.offer_id}))
        return state

    def close(self):
        self._outbox.put(None)


def respond(driver, state, chance):
    if state.HasField("offer"):
        action = pb.OFFER_ACTION_ACCEPT if chance.random() < 0.9 else pb.OFFER_ACTION_DECLINE
        driver.AnswerOffer(ride_id=state.offer.ride_id, offer_id=state.offer.offer_id, action=action)
    elif state.HasField("ride"):
        driver.AdvanceRide(ride_id=state.ride.ride_id, action=NEXT_ACTION[state.ride.state])


def work(driver, link, chance):
    """Most drivers stay to finish a ride. The rest leave it to the timers."""
    position, pings = somewhere(chance), chance.choice(SHIFT_PINGS)
    overtime = OVERTIME_PINGS if chance.random() < 0.95 else 0
    answered_version = None
    for sequence in range(1, pings + overtime):
        position = position.moved(north_m=4)
        location = position.lat_lng if chance.random() < 0.98 else None
        fields = {"ping": pb.Ping(sequence=sequence, location=location, fix_time=phone_time(time.time()))}
        if chance.random() < 0.02:
            fields["backlog"] = pb.Backlog(pings=[late_ping(n, position, time.time() - n) for n in range(20)])
        state = link.report(**fields)
        if sequence >= pings and not state.HasField("ride"):
            return
        if state.version != answered_version:
            answered_version = state.version
            respond(driver, state, chance)
        time.sleep(PING_PERIOD_S)


# The kinds of shift


@contextlib.contextmanager
def streaming(driver, **addresses):
    """Afterwards the stream is cancelled, unless it has ended."""
    handset = Handset(driver, **addresses)
    with contextlib.closing(Stream(driver)) as stream, contextlib.closing(handset):
        yield stream


def polled(driver, chance):
    with contextlib.closing(Handset(driver)):
        work(driver, Poller(driver), chance)


def closed(driver, chance):
    with streaming(driver) as stream:
        work(driver, stream, chance)
        stream.close()
        stream.inbox.await_end()


def cancelled(driver, chance):
    with streaming(driver) as stream:
        work(driver, stream, chance)


def replaced(driver, chance):
    with streaming(driver) as stream:
        work(driver, stream, chance)
        with contextlib.closing(Stream(driver)) as newer:
            work(driver, newer, chance)


def work_and_fall_silent(driver, proxy, chance):
    with streaming(driver, gateway=proxy.address) as stream:
        try:
            work(driver, stream, chance)
        finally:
            proxy.stall()


def cut(driver, chance):
    """The connection ends with no word from gRPC."""
    with contextlib.closing(StallingProxy(driver.stack.endpoints["gateway"])) as proxy:
        work_and_fall_silent(driver, proxy, chance)


def stalled(driver, chance):
    """The connection carries nothing more, and stays open."""
    proxy = StallingProxy(driver.stack.endpoints["gateway"])

    def end():
        proxy.close()
        ROOM_TO_STALL.release()

    try:
        work_and_fall_silent(driver, proxy, chance)
    finally:
        ending = threading.Timer(STALL_S, end)
        ending.daemon = True
        ending.start()


SHIFTS = itertools.cycle([closed, cancelled, cut, polled] * 4 + [replaced])
# A fixed number, so that the gateway's descriptors do not follow the speed of the machine.
ROOM_TO_STALL = threading.Semaphore(8)


def drive(crowd, chance):
    driver = crowd.hire(chance)
    shift = stalled if ROOM_TO_STALL.acquire(blocking=False) else next(SHIFTS)
    try:
        shift(driver, chance)
    finally:
        crowd.count("shifts")
        crowd.count(f"shifts_{shift.__name__}")
        crowd.send_home(driver)
