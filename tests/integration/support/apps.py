"""The apps of riders, operators and drivers."""

import itertools
import queue
import threading
import uuid

import grpc

from support.api import METHODS, pb
from support.places import Point
from support.waiting import PATIENCE_S, wait_until

PING_PERIOD_S = 1
FIXES_TO_CONFIRM_A_JUMP = 3


def _ride_id(ride):
    """Of a Ride, an Offer or an id."""
    return getattr(ride, "ride_id", ride)


class Inbox:
    """Reads a stream in the background. `ended` becomes its status code's name, such as "OK"."""

    def __init__(self, call, on_message=lambda message: None):
        self.call = call
        self.messages = []
        self.ended = None
        threading.Thread(target=self._read, args=(on_message,), daemon=True).start()

    def _read(self, on_message):
        try:
            for message in self.call:
                on_message(message)
                self.messages.append(message)
        except grpc.RpcError:
            pass  # The code says why.
        self.ended = self.call.code().name

    def all(self, kind):
        """The messages so far that are of one kind, such as "driver_position"."""
        return [getattr(message, kind) for message in list(self.messages) if message.HasField(kind)]

    def await_end(self):
        return wait_until(lambda: self.ended, "the stream to end")


class User:
    """Has every method of the API: user.GetRide(ride_id=id), or user.GetRide(request, timeout=1).

    Calls go to the replica of that number, from 0. A token of None sends no authorization.
    """

    def __init__(self, stack, subject, token, replica=0):
        self.stack, self.id, self.token, self.replica = stack, subject, token, replica

    def __getattr__(self, name):
        if name not in METHODS:
            raise AttributeError(name)
        method = METHODS[name]

        def call(request=None, *, timeout=None if method.streams else PATIENCE_S, metadata=(), **fields):
            stub = method.stub(self.stack.channel(method.endpoint, self.replica))
            request = method.request(**fields) if request is None else request
            bearer = [("authorization", f"Bearer {self.token}")] if self.token else []
            return getattr(stub, name)(request, timeout=timeout, metadata=[*bearer, *metadata])

        return call


class Rider(User):
    def quote(self, pickup, destination, stops=(), **fields):
        """Stops are Points or Places. A pickup_time can be a datetime."""
        stops = [getattr(stop, "place", stop) for stop in stops]
        return self.QuoteFare(pickup=pickup.place, destination=destination.place, stops=stops, **fields)

    def change(self, ride, fare, **fields):
        return self.ChangeRide(ride_id=_ride_id(ride), fare_id=fare.fare_id, **fields)

    def request(self, fare, **fields):
        ride = self.RequestRide(fare_id=fare.fare_id, **{"idempotency_key": str(uuid.uuid4())} | fields)
        self.stack.booked.append(ride.ride_id)
        return ride

    def book(self, pickup, destination=None, **quote_fields):
        return self.request(self.quote(pickup, destination or pickup.moved(north_m=900), **quote_fields))

    def get(self, ride):
        return self.GetRide(ride_id=_ride_id(ride))

    def watch(self, ride):
        return Inbox(self.WatchRide(ride_id=_ride_id(ride)))

    def await_state(self, ride, state):
        """Returns the ride. It polls, so use watch() for a state that may be brief."""
        __tracebackhide__ = True

        def settled():
            now = self.get(ride)
            return now if now.state == state or now.ended else None

        ride = wait_until(settled, pb.RideState.Name(state))
        assert pb.RideState.Name(ride.state) == pb.RideState.Name(state), pb.EndReason.Name(ride.end_reason)
        return ride


class Operator(Rider):
    def drivers_near(self, point, **fields):
        """Their ids, nearest first."""
        return [found.driver_id for found in self.SearchDrivers(center=point.lat_lng, **fields).drivers]


class DriverApp(User):
    """Pings from `position` every second while `pinging`, and confirms offers while `sending_receipts`.

    It never answers an offer, or reconnects, by itself.
    """

    def __init__(self, stack, subject, token, position, *, replica=0, pinging=True, sending_receipts=True):
        super().__init__(stack, subject, token, replica)
        self.position, self.pinging, self.sending_receipts = position, pinging, sending_receipts
        self.offers = []  # Each once, in order.
        self.inbox = None
        self._offers_taken = 0
        self._outbox = queue.SimpleQueue()
        self._sequence = itertools.count(1)

    def connect(self):
        """Opens a stream, in place of any that is open. It does not wait for an answer."""
        self.disconnect()
        self._outbox = queue.SimpleQueue()
        if self.pinging:
            self.ping()
        self.inbox = Inbox(self.Connect(self._requests(self._outbox)), self._on_response)
        return self

    def disconnect(self):
        if self.inbox:
            self.inbox.call.cancel()
            self._outbox.put(None)

    def _requests(self, outbox):
        while True:
            try:
                request = outbox.get(timeout=PING_PERIOD_S)
            except queue.Empty:
                if self.pinging:
                    self.ping()
                continue
            if request is None:
                return
            yield request

    def _on_response(self, response):
        offer = response.state.offer
        if offer.offer_id and all(offer.offer_id != seen.offer_id for seen in self.offers):
            if self.sending_receipts:
                self.send(offer_receipt=pb.OfferReceipt(offer_id=offer.offer_id))
            self.offers.append(offer)

    def send(self, **fields):
        """Any ConnectRequest."""
        self._outbox.put(pb.ConnectRequest(**fields))

    def ping(self, **fields):
        """Sends one now, and returns its sequence. Any field of Ping can be overridden."""
        ping = pb.Ping(**{"sequence": next(self._sequence), "location": self.position.lat_lng} | fields)
        self.send(ping=ping)
        return ping.sequence

    def move_to(self, position):
        """The gateway doubts a move that no car could make."""
        self.position = position
        self.ping()

    def drive_to(self, position):
        """However far it is. Returns once the index has the fix, and the track of a ride in its state."""
        operator = self.stack.operator(replica=self.replica)
        # The gateway writes the index and then the tracks, so the second spot shows the first to be in both.
        for spot in (position.moved(east_m=10), position):
            self.position = spot
            for _ in range(FIXES_TO_CONFIRM_A_JUMP):
                self.ping()
            search = {"radius_meters": 4, "limit": 10_000, "include_busy": True}
            wait_until(lambda s=spot, q=search: self.id in operator.drivers_near(s, **q), "the car to move")

    def await_ride(self, ride):
        """Connects if it never has. From then on, its fixes are evidence for the ride."""
        if not self.inbox:
            self.connect()
        self.await_state(lambda state: state.ride.ride_id == ride.ride_id, "the gateway to know of the ride")

    def fetch(self, ride):
        """Drives to an accepted ride's pickup, and returns the ride as ARRIVED."""
        self.await_ride(ride)
        self.drive_to(Point.of(ride.pickup.location))
        return self.advance(ride, "ARRIVE")

    def carry(self, ride):
        """Drives an accepted ride from its pickup to its destination, and returns it completed."""
        self.advance(self.fetch(ride), "START")
        self.drive_to(Point.of(ride.destination.location))
        return self.advance(ride, "COMPLETE")

    @property
    def states(self):
        return self.inbox.all("state")

    @property
    def refusals(self):
        return self.inbox.all("ping_refusal")

    @property
    def state(self):
        """The newest. It waits for the first."""
        return max(
            reversed(wait_until(lambda: self.states, "a first state")), key=lambda state: state.version
        )

    def await_state(self, condition, what="the driver's state"):
        """Returns the newest state, once it meets the condition."""
        return wait_until(lambda: [state for state in [self.state] if condition(state)], what)[0]

    def await_offer(self):
        """The next offer that this has not returned before."""
        wait_until(lambda: len(self.offers) > self._offers_taken, f"an offer to {self.id}")
        self._offers_taken += 1
        return self.offers[self._offers_taken - 1]

    def accept(self, offer):
        return self._answer(offer, pb.OFFER_ACTION_ACCEPT).ride

    def decline(self, offer):
        self._answer(offer, pb.OFFER_ACTION_DECLINE)

    def _answer(self, offer, action):
        return self.AnswerOffer(ride_id=offer.ride_id, offer_id=offer.offer_id, action=action)

    def advance(self, ride, *actions):
        """advance(ride, "ARRIVE", "START", "COMPLETE") returns the ride after the last."""
        for action in actions:
            ride = self.AdvanceRide(ride_id=_ride_id(ride), action=f"RIDE_ACTION_{action}")
        return ride
