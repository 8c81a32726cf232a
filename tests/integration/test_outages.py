"""Each dependency goes away. The services name it, and carry on by themselves once it is back."""

import json

import pytest

from support import SERVICES, in_city, pb, refused, wait_until
from support.by_hand import accepted_ride

PICKUP, DESTINATION = in_city(5, 5), in_city(15, 22)


@pytest.fixture(scope="module")
def stack(start_module_stack):
    # A consumer can take some seconds to rejoin its group after Kafka's restart.
    return start_module_stack(router="osrm", DISPATCH_DEADLINE_MS=60_000, OFFER_WINDOW_MS=30_000)


@pytest.fixture(scope="module")
def driver(stack):
    """One stream, which every outage must leave open."""
    return stack.driver(in_city(5, 6))


@pytest.fixture
def outage(stack, driver):
    """outage(process, what the services call it, those that need it)"""
    running = dict(stack.refresh()["pids"])

    def begin(process, dependency, users):
        del running[process]
        (stack.stop if process == "kafka" else stack.kill)(process)  # A killed Kafka is slow to come back.
        for service in users:
            await_named(stack, service, dependency)

    yield begin
    stack.up()
    assert {name: stack.status["pids"][name] for name in running} == running, "nothing else was restarted"
    assert driver.inbox.ended is None


def await_named(stack, service, dependency):
    def trouble():
        status, body = stack.http_get(service, "/readyz")
        return status == 503 and dict(line.split(": ", 1) for line in body.splitlines())[dependency] != "up"

    def logged():
        lines = map(json.loads, stack.log(service).split("\n")[:-1])
        return [line["level"] for line in lines if line.get("dependency") == dependency][-1] == "warn"

    wait_until(trouble, f"{service} to report that {dependency} is away")
    wait_until(logged, f"{service} to log that {dependency} is away")
    assert stack.http_get(service, "/healthz")[0] == 200


def complete(driver, ride):
    assert driver.accept(driver.await_offer()).ride_id == ride.ride_id
    assert driver.advance(ride, "ARRIVE", "START", "COMPLETE").state == pb.RIDE_STATE_COMPLETED


def test_a_ride_booked_without_redis_is_dispatched_afterwards(stack, driver, outage):
    outage("redis", "Redis", ["location-gateway", "matching", "ride"])
    with refused("UNAVAILABLE", naming="Redis"):
        stack.operator().drivers_near(PICKUP)
    ride = stack.rider().book(PICKUP, DESTINATION)
    stack.up()
    complete(driver, ride)


def test_a_ride_outlives_a_crash_of_postgres(stack, driver, outage):
    rider = stack.rider()
    ride = rider.book(PICKUP, DESTINATION)
    driver.accept(driver.await_offer())
    outage("postgres", "PostgreSQL", ["ride"])
    with refused("UNAVAILABLE", naming="PostgreSQL"):
        rider.get(ride)
    stack.up()
    assert driver.advance(ride, "ARRIVE", "START", "COMPLETE").state == pb.RIDE_STATE_COMPLETED
    complete(driver, rider.book(PICKUP, DESTINATION))


def test_a_ride_booked_without_kafka_is_dispatched_afterwards(stack, driver, outage):
    outage("kafka", "Kafka", SERVICES)
    ride = stack.rider().book(PICKUP, DESTINATION)
    stack.up()
    complete(driver, ride)


def test_rides_go_on_by_estimate_without_osrm(stack, driver, outage):
    rider = stack.rider()
    outage("osrm", "OSRM", ["matching", "ride"])
    ride = rider.book(PICKUP, DESTINATION)
    assert ride.fare.estimated
    complete(driver, ride)
    stack.up()
    assert not rider.quote(PICKUP, DESTINATION).estimated


def test_streams_outlive_a_crash_of_the_ride_service(stack, driver, outage):
    outage("ride", "ride service", ["location-gateway", "matching"])
    stack.up()
    complete(driver, stack.rider().book(PICKUP, DESTINATION))


def test_time_without_the_ride_service_is_not_a_drivers_silence(stack, driver, outage):
    stack.operator().PutDriver(driver=pb.Driver(driver_id=driver.id, suspended=True))  # Out of the way.
    rider, _, ride = accepted_ride(stack, PICKUP)
    outage("ride", "ride service", ["location-gateway"])
    long_ago = "now() - interval '1 hour'"
    stack.sql(f"UPDATE rides SET accept_time = {long_ago}, due_time = now() WHERE ride_id = '{ride.ride_id}'")
    stack.up()
    restarted = [line for line in stack.log("ride").splitlines() if '"listening"' in line][-1]
    wait_until(lambda: rider.get(ride).version > ride.version, "the driver's own silence to count")
    silence = f"SELECT time - '{json.loads(restarted)['time']}' > '5 s' FROM ride_events"
    assert stack.sql(f"{silence} WHERE ride_id = '{ride.ride_id}' AND kind = 'driver_silent'") == [["t"]]
