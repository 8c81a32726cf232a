"""Riders who each book one ride on a connection of their own, and the operator who looks on."""

import contextlib
import uuid

import grpc

from soak.crowd import Handset, somewhere
from support import pb

PATIENCE_S = 15


def watch(rider, ride, chance):
    """Until it ends, or the rider cancels or gives up. Returns the ride as last seen."""
    cancels = chance.random() < 0.1
    try:
        for update in rider.WatchRide(ride_id=ride.ride_id, timeout=PATIENCE_S):
            ride = update.ride if update.HasField("ride") else ride
            if cancels:
                return rider.CancelRide(ride_id=ride.ride_id)
    except grpc.RpcError as error:
        if error.code() not in (grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.FAILED_PRECONDITION):
            raise
    return ride


def travel(crowd, chance):
    rider, pickup = crowd.stack.rider(), somewhere(chance)
    with contextlib.closing(Handset(rider)):
        fare = rider.quote(pickup, somewhere(chance))
        ride = rider.RequestRide(fare_id=fare.fare_id, idempotency_key=str(uuid.uuid4()))
        crowd.count("rides")
        ride = watch(rider, ride, chance)
        rider.ListRides()
    if not ride.ended:
        ride = crowd.operator.CancelRide(ride_id=ride.ride_id)
    crowd.count(pb.RideState.Name(ride.state).replace("RIDE_STATE", "rides").lower())
    crowd.operator.ExplainRide(ride_id=ride.ride_id)
    crowd.operator.drivers_near(pickup)
