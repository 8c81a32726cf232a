"""The whole town: more riders than cars, so that they contend."""

import asyncio
import contextlib
import random

from chaos.car import Car
from chaos.desk import Desk
from chaos.driver import Driver
from chaos.phone import Network, Phone
from chaos.record import Record, Vehicle
from chaos.rider import Rider
from chaos.wishes import RAMP
from support import pb

# Drivers take these in turn.
MAX_RIDES = (1, 2, 1, 3)
FEATURES = ((RAMP,), (), ())


class Tally:
    """How far the load has come, by what the riders have seen."""

    def __init__(self):
        self.booked = {}  # When, in Unix milliseconds, by ride id.
        self.completed = set()
        self.codes = {}

    def note(self, ride):
        self.booked.setdefault(ride.ride_id, ride.create_time.ToMilliseconds())
        if ride.pickup_code:
            self.codes[ride.ride_id] = ride.pickup_code
        if ride.state == pb.RIDE_STATE_COMPLETED:
            self.completed.add(ride.ride_id)

    def has_reached(self, goal, healed_ms):
        after_healing = sum(self.booked[ride_id] > healed_ms for ride_id in self.completed)
        reached = len(self.booked), len(self.completed), after_healing
        return all(count >= needed for count, needed in zip(reached, goal, strict=True))

    def newest_ride_id(self):
        return next(reversed(self.booked), None)


class Load:
    def __init__(self, rig, seed):
        self.record, self.tally = Record(), Tally()
        self.drivers = []
        self._cars = {}
        self._stack, self._seed = rig.stack, seed
        self.network = Network(rig.links)
        self._closing = asyncio.Event()
        self._riding = []

    def phone(self, role, user_id):
        token = self._stack.token(role, user_id)
        return Phone(self.network, self.record, user_id, token, self._chance(user_id, "phone"))

    def _chance(self, user_id, purpose):
        return random.Random(f"{self._seed}/{user_id}/{purpose}")

    @contextlib.asynccontextmanager
    async def running(self, driver_count, rider_count):
        async with contextlib.aclosing(self.network), asyncio.TaskGroup() as group:
            driving = [
                task for number in range(driver_count) for task in await self._add_driver(number, group)
            ]
            self._riding = [self._add_rider(number, group) for number in range(rider_count)]
            yield
            for task in driving + self._riding:
                task.cancel()

    async def _add_driver(self, number, group):
        driver_id = f"driver-{number}"
        vehicle = Vehicle(driver_id, MAX_RIDES[number % len(MAX_RIDES)], FEATURES[number % len(FEATURES)])
        self.record.vehicles.append(vehicle)
        phone, desk_phone = self.phone("driver", driver_id), self.phone("operator", f"operator-{number}")
        await desk_phone.call("PutDriver", driver=pb.Driver(**vehicle._asdict()))
        self._cars[driver_id] = car = Car(
            phone, self.record, self._chance(driver_id, "car"), vehicle.max_rides
        )
        habits = self._chance(driver_id, "habits")
        self.drivers.append(driver := Driver(phone, desk_phone, car, self.record, habits, self.tally.codes))
        jobs = car.keep_pinging(), car.stay_connected(), driver.answer_offers(), driver.drive(self._closing)
        return [group.create_task(job) for job in jobs]

    def _add_rider(self, number, group):
        rider_id = f"rider-{number}"
        desk = Desk(self.phone("operator", f"desk-{number}"), self._cars, self._chance(rider_id, "desk"))
        phone = self.phone("rider", rider_id)
        rider = Rider(phone, desk, self.record, self._chance(rider_id, "habits"), self.tally)
        return group.create_task(rider.live(self._closing))

    async def wind_down(self):
        """Riders book no more, and see their rides through. Each of their waits has its own bound."""
        self._closing.set()
        await asyncio.wait(self._riding)
