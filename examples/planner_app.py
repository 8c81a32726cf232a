"""A rider's app for later: books tomorrow's ride, gives it a stop, and repeats it on weekdays."""

import argparse
import uuid
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import grpc
from app_support import lat_lng, run, signed_in
from flagfall.v1 import ride_pb2, ride_service_pb2_grpc, series_service_pb2_grpc, types_pb2
from flagfall.v1 import ride_service_pb2 as api
from flagfall.v1 import series_service_pb2 as repeats

CALL_TIMEOUT_S = 10
WORKDAYS = [f"WEEKDAY_{day}" for day in ("MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY")]


def place(text: str) -> Any:
    return types_pb2.Place(location=lat_lng(text))


def describe(ride: Any, zone: ZoneInfo) -> str:
    when = ride.fare.pickup_time.ToDatetime(UTC).astimezone(zone)
    state, price = ride_pb2.RideState.Name(ride.state), ride.fare.price
    return f"{state} for {when:%a %F %R}, stops: {len(ride.stops)}, {price.minor_units} minor units"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ride", required=True, help="the ride service, as HOST:PORT")
    for name in ("--pickup", "--stop", "--destination"):
        parser.add_argument(name, required=True, type=place, metavar="LATITUDE,LONGITUDE")
    given = parser.parse_args()
    channel = grpc.insecure_channel(given.ride)
    rides = ride_service_pb2_grpc.RideServiceStub(channel)
    series = series_service_pb2_grpc.SeriesServiceStub(channel)
    call = {"metadata": signed_in(), "timeout": CALL_TIMEOUT_S}

    # The fleet's clock, which need not be the phone's.
    zone = ZoneInfo(series.ListSeries(repeats.ListSeriesRequest(), **call).time_zone)
    tomorrow = (datetime.now(zone) + timedelta(days=1)).replace(hour=8, minute=0, second=0, microsecond=0)
    trip = {"pickup": given.pickup, "destination": given.destination}

    fare = rides.QuoteFare(api.QuoteFareRequest(**trip, pickup_time=tomorrow), **call)
    booking = api.RequestRideRequest(
        fare_id=fare.fare_id, idempotency_key=str(uuid.uuid4()), use_pickup_code=True
    )
    ride = rides.RequestRide(booking, **call)
    print(f"Booked: {describe(ride, zone)}. Tell the driver {ride.pickup_code}")

    # A change is a new quote for the whole ride. An app shows its price before it goes on.
    trip["stops"] = [given.stop]
    fare = rides.QuoteFare(api.QuoteFareRequest(**trip, pickup_time=tomorrow), **call)
    change = api.ChangeRideRequest(ride_id=ride.ride_id, fare_id=fare.fare_id, expected_version=ride.version)
    print(f"Changed: {describe(rides.ChangeRide(change, **call), zone)}")

    first, last = (f"{tomorrow + timedelta(days=days):%F}" for days in (1, 7))
    terms = repeats.SeriesTerms(
        **trip, weekdays=WORKDAYS, local_time="08:00", first_date=first, last_date=last
    )
    made = series.CreateSeries(
        repeats.CreateSeriesRequest(terms=terms, idempotency_key=str(uuid.uuid4())), **call
    )
    for each in series.ListOccurrences(
        repeats.ListOccurrencesRequest(series_id=made.series_id), **call
    ).occurrences:
        print(f"Repeats on {each.date}: {repeats.OccurrenceState.Name(each.state)}")

    # So that no car comes for an example.
    series.CancelSeries(repeats.CancelSeriesRequest(series_id=made.series_id), **call)
    print(
        f"Cancelled: {describe(rides.CancelRide(api.CancelRideRequest(ride_id=ride.ride_id), **call), zone)}"
    )


if __name__ == "__main__":
    run(main)
