"""A rider's app: shows the cars nearby, books a ride, and follows it to its end."""

import argparse
import sys
import uuid
from typing import Any

import grpc
from app_support import lat_lng, run, signed_in
from flagfall.v1 import ride_pb2, ride_service_pb2_grpc, types_pb2
from flagfall.v1 import ride_service_pb2 as api

CALL_TIMEOUT_S = 10


def describe(ride: Any) -> str:
    state = ride_pb2.RideState.Name(ride.state)
    if ride.ended:
        return f"{state}: {ride_pb2.EndReason.Name(ride.end_reason)}"
    return f"{state}: {ride.driver.display_name}, {ride.driver.plate}" if ride.HasField("driver") else state


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ride", required=True, help="the ride service, as HOST:PORT")
    parser.add_argument("--pickup", required=True, type=lat_lng, metavar="LATITUDE,LONGITUDE")
    parser.add_argument("--destination", required=True, type=lat_lng, metavar="LATITUDE,LONGITUDE")
    given = parser.parse_args()
    rides = ride_service_pb2_grpc.RideServiceStub(grpc.insecure_channel(given.ride))
    call = {"metadata": signed_in(), "timeout": CALL_TIMEOUT_S}

    for car in rides.ListNearbyCars(api.ListNearbyCarsRequest(center=given.pickup), **call).cars:
        print(f"A free car is near {car.location.latitude:.4f}, {car.location.longitude:.4f}")

    pickup, destination = (types_pb2.Place(location=place) for place in (given.pickup, given.destination))
    fare = rides.QuoteFare(api.QuoteFareRequest(pickup=pickup, destination=destination), **call)
    print(f"The fare is {fare.price.minor_units} minor units of {fare.price.currency_code}")

    # One key for each tap of the button. A retry sends this very request, and cannot book twice.
    booking = api.RequestRideRequest(fare_id=fare.fare_id, idempotency_key=str(uuid.uuid4()))
    ride = rides.RequestRide(booking, **call)

    for news in rides.WatchRide(api.WatchRideRequest(ride_id=ride.ride_id), metadata=signed_in()):
        if news.HasField("ride"):
            ride = news.ride
            print(describe(ride), flush=True)
        elif news.HasField("pickup_eta"):
            print(f"The car is {news.pickup_eta.ToSeconds()} s away", flush=True)
    sys.exit(0 if ride.state == ride_pb2.RIDE_STATE_COMPLETED else 1)


if __name__ == "__main__":
    run(main)
