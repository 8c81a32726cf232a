"""What the users were told. Times are Unix milliseconds, on the clock that the services share."""

import dataclasses
import json
import time
from typing import NamedTuple

from support import pb


def now_ms():
    return time.time_ns() // 1_000_000


def state_name(state):
    return pb.RideState.Name(state).removeprefix("RIDE_STATE_")


class Booking(NamedTuple):
    """One answer to RequestRide. A refusal has no ride, and is noted only if no try was left in doubt."""

    rider_id: str
    key: str
    ride_id: str | None
    time_ms: int


class View(NamedTuple):
    """A ride as some answer or stream showed it."""

    ride_id: str
    version: int
    state: str
    driver_id: str
    price: int = 0  # Of its fare, if that was shown.


class Terms(NamedTuple):
    """What a ride was booked with."""

    ride_id: str
    needs: tuple[str, ...]
    has_code: bool


class Change(NamedTuple):
    """One answer to ChangeRide. A refusal is noted only if no try was left in doubt."""

    ride_id: str
    old_price: int
    fare_id: str
    price: int
    refusal: str


class RightCode(NamedTuple):
    """The driver was about to send it."""

    ride_id: str


class Vehicle(NamedTuple):
    driver_id: str
    max_rides: int
    features: tuple[str, ...]


class Step(NamedTuple):
    """A change that a user asked for, and that was acknowledged. The kind is a RideEvent's."""

    ride_id: str
    kind: str
    user_id: str


class Screen(NamedTuple):
    """A driver's state, as their stream showed it. What it lacks is empty."""

    driver_id: str
    time_ms: int
    offer_id: str
    offered_ride_id: str
    rides_held: int
    last_ride_id: str


class Fix(NamedTuple):
    """No two have the same position."""

    driver_id: str
    time_ms: int
    position: tuple[float, float]


class Surprise(NamedTuple):
    """An answer that the API does not allow, or a call that never got one."""

    user_id: str
    message: str


@dataclasses.dataclass
class Record:
    bookings: list[Booking] = dataclasses.field(default_factory=list)
    views: list[View] = dataclasses.field(default_factory=list)
    terms: list[Terms] = dataclasses.field(default_factory=list)
    changes: list[Change] = dataclasses.field(default_factory=list)
    right_codes: list[RightCode] = dataclasses.field(default_factory=list)
    vehicles: list[Vehicle] = dataclasses.field(default_factory=list)
    steps: list[Step] = dataclasses.field(default_factory=list)
    screens: list[Screen] = dataclasses.field(default_factory=list)
    fixes: list[Fix] = dataclasses.field(default_factory=list)
    surprises: list[Surprise] = dataclasses.field(default_factory=list)

    def saw(self, ride):
        shown = state_name(ride.state), ride.driver.driver_id, ride.fare.price.minor_units
        self.views.append(View(ride.ride_id, ride.version, *shown))

    def __len__(self):
        return sum(map(len, vars(self).values()))

    def save(self, path):
        """As a line of JSON for each entry."""
        with path.open("w") as file:
            for entries in vars(self).values():
                for entry in entries:
                    print(json.dumps({"entry": type(entry).__name__} | entry._asdict()), file=file)
