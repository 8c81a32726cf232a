"""One id finds a ride in the logs of every service that dealt with it."""

import json
import uuid

import pytest

from support import wait_until
from support.by_hand import history
from support.outcomes import outcome


def header(request_id):
    return [("x-request-id", request_id)]


def lines_with(stack, service, text):
    return [json.loads(line) for line in stack.log(service).split("\n")[:-1] if text in line]


def test_the_bookings_id_follows_its_ride(world, here):
    quitter, driver = world.drivers(here, here.moved(north_m=500))
    rider, request_id = world.rider(), f"booking-{uuid.uuid4()}"
    ride = rider.request(rider.quote(here, here.moved(east_m=900)), metadata=header(request_id))
    quitter.decline(quitter.await_offer())
    driver.accept(driver.await_offer())
    driver.advance(ride, "ARRIVE", "START", "COMPLETE")

    def story(service):
        lines = lines_with(world, service, request_id)
        assert {(line["request_id"], line["ride_id"]) for line in lines} <= {(request_id, ride.ride_id)}
        return lines

    def chosen():
        return [line["driver_id"] for line in story("matching") if line.get("outcome") == "OFFERED"]

    wait_until(lambda: chosen() == [quitter.id, driver.id], "the matcher's lines")
    assert [line["version"] for line in story("matching") if line["message"] == "seeking a driver"][:2] == [
        1,
        3,
    ]
    assert [line["driver_id"] for line in story("location-gateway")] == [quitter.id, driver.id]
    changes = sorted(story("ride"), key=lambda line: line["version"])
    assert [line["kind"] for line in changes] == history(world, ride)


@pytest.mark.parametrize("given", [None, "a private name", "private" * 10])
def test_a_booking_without_a_fit_id_is_given_one(world, here, given):
    rider = world.rider()
    ride = rider.request(rider.quote(here, here.moved(east_m=900)), metadata=header(given) if given else [])
    rider.CancelRide(ride_id=ride.ride_id, metadata=header("the-cancellations-own"))
    lines = lines_with(world, "ride", ride.ride_id)
    assert [line["kind"] for line in lines] == ["requested", "cancelled"]
    (request_id,) = {line["request_id"] for line in lines}
    assert uuid.UUID(request_id).version == 7


def test_a_retrys_id_leads_to_the_ride(world, here):
    rider, retry_id = world.rider(), str(uuid.uuid4())
    fare = rider.quote(here, here.moved(east_m=900))
    ride = rider.request(fare, idempotency_key="one")
    rider.request(fare, idempotency_key="one", metadata=header(retry_id))
    assert [line["ride_id"] for line in lines_with(world, "ride", retry_id)] == [ride.ride_id]


def await_failure_line(stack, service, call):
    """Other tests' refusals can use up the lines for a moment, so the call is repeated."""

    def logged():
        request_id = str(uuid.uuid4())
        assert outcome(lambda: call(metadata=header(request_id))) != "OK"
        return lines_with(stack, service, request_id)

    (line,) = wait_until(logged, "a line about the failure")
    return line


def test_a_failed_call_is_logged_by_its_own_id_without_its_text(world, here):
    rider = world.rider()

    def quote(**options):
        rider.quote(here, here.moved(east_m=900), vehicle_type="private-text", **options)

    line = await_failure_line(world, "ride", quote)
    told = [line[key] for key in ("method", "status", "reason", "role", "caller_id")]
    assert told == ["QuoteFare", "INVALID_ARGUMENT", "INVALID_FIELD", "rider", rider.id]
    assert "private" not in json.dumps(line)

    forger = world.user("driver", secret="not the key of this stack, but as long")
    line = await_failure_line(world, "location-gateway", forger.ReportLocation)
    assert (line["reason"], line["caller_id"]) == ("TOKEN_INVALID", "")
