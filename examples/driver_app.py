"""A driver's app: streams the car's position, accepts offers, and follows its plan until that is done."""

import argparse
import asyncio
import itertools
import math
import time
from typing import Any

import grpc
from app_support import lat_lng, run, signed_in
from flagfall.v1 import driver_pb2, location_service_pb2_grpc, ride_pb2, ride_service_pb2_grpc
from flagfall.v1 import location_service_pb2 as locations
from flagfall.v1 import ride_service_pb2 as rides

CALL_TIMEOUT_S = 10
TICK_S = 0.25
SPEED_M_PER_S = 25
METERS_PER_DEGREE = 111_195
# What to say at each kind of visit. A pickup then also needs a START.
ACTIONS = {
    driver_pb2.VISIT_KIND_PICKUP: rides.RIDE_ACTION_ARRIVE,
    driver_pb2.VISIT_KIND_STOP: rides.RIDE_ACTION_REACH_STOP,
    driver_pb2.VISIT_KIND_DROP_OFF: rides.RIDE_ACTION_COMPLETE,
}


def drive(position: Any, goal: Any) -> bool:
    """Stands in for a car: moves `position` for one tick, in a straight line. Returns whether it is there."""
    north, east = goal.latitude - position.latitude, goal.longitude - position.longitude
    left_m = METERS_PER_DEGREE * math.hypot(north, east * math.cos(math.radians(goal.latitude)))
    step_m = SPEED_M_PER_S * TICK_S
    share = step_m / max(left_m, step_m)
    position.latitude += share * north
    position.longitude += share * east
    return left_m <= step_m


class DriverApp:
    """It does whatever its newest state calls for. Every call is safe to repeat until the next one comes."""

    def __init__(self, gateway: Any, ride_service: Any, position: Any) -> None:
        self.stream = location_service_pb2_grpc.LocationServiceStub(gateway).Connect(metadata=signed_in())
        self.rides = ride_service_pb2_grpc.RideServiceStub(ride_service)
        self.call = {"metadata": signed_in(), "timeout": CALL_TIMEOUT_S}
        self.position = position
        self.state = driver_pb2.DriverState(ping_interval={"seconds": 4})

    async def listen(self) -> None:
        """Returns when its last ride has ended."""
        has_had_ride = False
        async for response in self.stream:
            if response.HasField("ping_refusal"):
                print(f"A ping was refused: {response.ping_refusal.reason}")
            elif response.state.version >= self.state.version:
                self.state = response.state
                if self.state.plan:
                    has_had_ride = True
                elif has_had_ride:
                    print(f"The ride is over: {ride_pb2.RideState.Name(self.state.last_ride.state)}")
                    return

    async def ping(self) -> None:
        for sequence in itertools.count(1):
            ping = locations.Ping(sequence=sequence, location=self.position)
            await self.stream.write(locations.ConnectRequest(ping=ping))
            pinged = time.monotonic()
            while time.monotonic() - pinged < self.state.ping_interval.ToSeconds():
                await asyncio.sleep(TICK_S)

    async def work(self) -> None:
        while True:
            await asyncio.sleep(TICK_S)
            try:
                await self.act(self.state)
            except grpc.RpcError as error:
                # The offer has closed, or the ride was cancelled, and a new state is on its way.
                if error.code() != grpc.StatusCode.FAILED_PRECONDITION:
                    raise

    async def act(self, state: Any) -> None:
        if (offer := state.offer).offer_id:  # With a plan, it is for the next job.
            # An app that asks a person first sends an offer_receipt on the stream, at once.
            print(f"Accepting a pickup that is {offer.pickup_eta.ToSeconds()} s away")
            answer = rides.AnswerOfferRequest(
                ride_id=offer.ride_id, offer_id=offer.offer_id, action=rides.OFFER_ACTION_ACCEPT
            )
            await self.rides.AnswerOffer(answer, **self.call)
        elif state.plan and drive(self.position, state.plan[0].place.location):
            await self.report(state.plan[0], state.ride)

    async def report(self, visit: Any, ride: Any) -> None:
        step = rides.AdvanceRideRequest(
            ride_id=visit.ride_id, action=ACTIONS[visit.kind], stop_index=visit.stop_index
        )
        if ride.state == ride_pb2.RIDE_STATE_ARRIVED:
            step.action = rides.RIDE_ACTION_START
            if ride.needs_pickup_code:
                step.pickup_code = await asyncio.to_thread(input, "The passenger's code: ")
        try:
            ride.CopyFrom(
                await self.rides.AdvanceRide(step, **self.call)
            )  # So as not to ask for a code twice.
        except grpc.RpcError as error:
            if not (ride.needs_pickup_code and error.code() == grpc.StatusCode.INVALID_ARGUMENT):
                raise
            print(error.details())


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gateway", required=True, help="a location gateway, as HOST:PORT")
    parser.add_argument("--ride", required=True, help="the ride service, as HOST:PORT")
    parser.add_argument("--at", required=True, type=lat_lng, metavar="LATITUDE,LONGITUDE")
    given = parser.parse_args()
    async with (
        grpc.aio.insecure_channel(given.gateway) as gateway,
        grpc.aio.insecure_channel(given.ride) as ride_service,
    ):
        app = DriverApp(gateway, ride_service, given.at)
        tasks = [asyncio.create_task(job) for job in (app.listen(), app.ping(), app.work())]
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*ended)  # Raises whatever stopped it.


if __name__ == "__main__":
    run(lambda: asyncio.run(main()))
