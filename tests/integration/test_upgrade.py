"""What an earlier release stored opens whole. stored/ has each schema's dump, and its ListRides."""

import json
from pathlib import Path

import pytest
from google.protobuf.json_format import MessageToDict

from support import SERVICES, Point, flagfall, pb
from support.by_hand import SLOW_TIMERS, offer
from support.money import at_rest, audited
from support.programs import tool

DUMPS = sorted((Path(__file__).parent / "stored").glob("schema-*.sql"))
# The timer of a trip that began long ago flags it at once.
MOVED_BY_TIME = {"version", "attention"}


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_an_older_database_is_migrated_and_its_rides_go_on(start_stack, dump):
    stack = start_stack(without=SERVICES, **SLOW_TIMERS)
    tool("psql", "-Xq1", "--set=ON_ERROR_STOP=1", f"--file={dump}", stack.endpoints["postgres"])
    assert "has not migrated" in flagfall("audit", "--dir", stack.folder, check=False).stderr
    stack.without.remove("ride")
    stack.up()

    stored = json.loads(dump.with_suffix(".json").read_text())["rides"]
    for then, now in zip(stored, MessageToDict(stack.operator().ListRides())["rides"], strict=True):
        keys = then.keys() - (set() if then.get("ended") else MOVED_BY_TIME)
        assert {key: now.get(key) for key in keys} == {key: then[key] for key in keys}

    _, under_way, completed = stored
    rider, place = stack.rider("rider-1"), Point(40.758, -73.985)
    retried = rider.RequestRide(fare_id=completed["fare"]["fareId"], idempotency_key="first")
    assert retried.ride_id == completed["rideId"]
    driver = stack.driver_app(place, "car-1")
    assert driver.advance(under_way["rideId"], "COMPLETE").state == pb.RIDE_STATE_COMPLETED
    newer = rider.request(rider.quote(place, place.moved(north_m=900)), metadata=[("x-request-id", "newer")])
    driver.accept(offer(stack, newer, driver))
    assert stack.sql("SELECT ride_id FROM rides WHERE request_id IS NOT NULL") == [[newer.ride_id]]
    assert f'"request_id":"","ride_id":"{under_way["rideId"]}"' in stack.log("ride")

    # A ride that was quoted without a commission bears none. One that had ended is paid only on request.
    paid = at_rest(stack, pb.Ride(ride_id=under_way["rideId"]))
    assert (paid.state, paid.commission.minor_units) == (pb.PAYMENT_STATE_PAID, 0)
    assert rider.get(retried).payment_state == pb.PAYMENT_STATE_PENDING
    assert audited(stack)["rides"] == 4
    stack.operator().ResolvePayment(ride_id=retried.ride_id, resolution=pb.PAYMENT_RESOLUTION_RETRY)
    assert rider.GetReceipt(ride_id=retried.ride_id).total == retried.final_price
    audited(stack)
