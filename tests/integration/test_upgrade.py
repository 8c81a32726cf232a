"""What an earlier release stored opens whole. stored/ has its dump, and the answers that it gave."""

import json
from pathlib import Path

import pytest
from google.protobuf.json_format import MessageToDict, ParseDict

from support import SERVICES, Point, flagfall, pb
from support.api import METHODS
from support.by_hand import SLOW_TIMERS, offer
from support.money import at_rest, audited
from support.programs import tool

STORED = Path(__file__).parent / "stored"
# The timer of a trip that began long ago flags it at once.
MOVED_BY_TIME = {"version", "attention"}


@pytest.fixture(scope="module")
def servers(start_module_stack):
    return start_module_stack(without=SERVICES, **SLOW_TIMERS)


@pytest.fixture
def stack(servers):
    yield servers
    servers.stop("ride")
    servers.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")


def restore(stack, dump):
    tool("psql", "-Xq1", "--set=ON_ERROR_STOP=1", f"--file={STORED / dump}", stack.endpoints["postgres"])


def start_ride_service(stack):
    stack.without = [name for name in SERVICES if name != "ride"]
    stack.up()


def test_a_database_from_before_the_ledger_is_migrated_and_its_rides_go_on(stack):
    restore(stack, "schema-1.sql")
    assert "has not migrated" in flagfall("audit", "--dir", stack.folder, check=False).stderr
    start_ride_service(stack)

    stored = json.loads((STORED / "schema-1.json").read_text())["rides"]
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


def test_a_database_with_money_and_people_gives_the_answers_that_it_gave(stack):
    restore(stack, "schema-5.sql")
    start_ride_service(stack)
    operator = stack.operator("operator-1")
    calls = json.loads((STORED / "schema-5.json").read_text())
    for call in calls:
        request = ParseDict(call["request"], METHODS[call["method"]].request())
        assert MessageToDict(getattr(operator, call["method"])(request)) == call["answer"], call["method"]

    fetching = calls[0]["answer"]["rides"][0]["rideId"]
    ended = stack.driver_app(Point(40.758, -73.985), "car-1").advance(fetching, "ARRIVE", "START", "COMPLETE")
    assert at_rest(stack, ended).state == pb.PAYMENT_STATE_PAID
    assert operator.GetReceipt(ride_id=fetching).number == 3
    assert audited(stack)["rides"] == 3
