"""Each dependency goes away. The services name it, and carry on by themselves once it is back."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import grpc
import pytest

from support import SERVICES, in_city, pb, refused, stays_true, wait_until
from support.by_hand import accepted_ride, history
from support.gateway import PingLog, await_sighting, offer_ride
from support.topics import Topic

PICKUP, DESTINATION = in_city(5, 5), in_city(15, 22)
PARTITIONS = 2
BUFFER_BYTES = 8192
KAFKA_AWAY_S = 60
QUIET_S = 120


@pytest.fixture(scope="module")
def stack(start_module_stack):
    # A consumer can take some seconds to rejoin its group after Kafka's restart.
    return start_module_stack(
        own_kafka=True,
        router="osrm",
        DISPATCH_DEADLINE_MS=60_000,
        OFFER_WINDOW_MS=30_000,
        KAFKA_PARTITIONS=PARTITIONS,
        PING_BUFFER_BYTES=BUFFER_BYTES,
    )


def silent_stream(stack, keepalive_ms):
    """A driver who sends nothing but gRPC's keepalive pings, on a channel that the caller closes."""
    options = {
        "grpc.enable_http_proxy": 0,
        "grpc.keepalive_time_ms": keepalive_ms,
        "grpc.http2.max_pings_without_data": 0,
    }
    channel = grpc.insecure_channel(stack.endpoints["gateway"], list(options.items()))
    app = stack.driver_app(in_city(10, 2), pinging=False)
    app.stack = SimpleNamespace(channel=lambda *_: channel)
    app.connect().stack = stack
    wait_until(lambda: app.states, "a first state")
    return app, channel


@pytest.fixture(scope="module", autouse=True)
def quiet(stack):
    """It waits through the outages, which take about as long as it needs."""
    app, channel = silent_stream(stack, keepalive_ms=10_000)
    with channel:
        yield SimpleNamespace(driver=app, since=time.monotonic())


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


def takes_connections(address):
    host, port = address.rsplit(":", 1)
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) == 0


@pytest.mark.parametrize("wipe", ["flush", "restart"])
def test_matching_resumes_within_one_ping_of_redis_being_wiped(stack, driver, outage, monkeypatch, wipe):
    await_sighting(driver, lambda seen: seen.available)
    monkeypatch.setattr(driver, "pinging", False)
    rider = stack.rider()
    fare = rider.quote(PICKUP, DESTINATION)
    with ThreadPoolExecutor(1) as background:
        if wipe == "flush":
            stack.redis("FLUSHALL")
        else:
            outage("redis", "Redis", [])
            background.submit(stack.up)  # Not waited for, so the services' time to reconnect counts too.
            wait_until(lambda: takes_connections(stack.endpoints["redis"]), "Redis to start")
        ride = rider.request(fare)
        driver.ping()
        complete(driver, ride)


def moves_in_the_index(driver):
    """Drives a few metres. Returns the ping's sequence, once a search shows it."""
    driver.position = driver.position.moved(north_m=3 if driver.position.latitude < PICKUP.latitude else -3)
    sequence = driver.ping()
    await_sighting(driver, lambda seen: driver.position.distance_m(seen.location) < 1)
    return sequence


def test_without_postgres_pings_flow_and_ride_calls_are_unavailable(stack, driver, outage):
    rider, newcomer = stack.rider(), stack.driver_app(in_city(20, 27))
    fare = rider.quote(PICKUP, DESTINATION)
    outage("postgres", "PostgreSQL", ["ride"])

    with closing(PingLog(stack, PARTITIONS)) as log:
        assert not log.await_fix(driver, moves_in_the_index(driver)).ride_unknown
        assert log.await_fix(newcomer.connect(), 1).ride_unknown
    newcomer.disconnect()

    any_id = fare.fare_id
    for call in (
        lambda: rider.quote(PICKUP, DESTINATION),
        lambda: rider.request(fare),
        lambda: rider.get(any_id),
        lambda: rider.ListRides(),
        lambda: next(rider.WatchRide(ride_id=any_id, timeout=30)),
        lambda: rider.CancelRide(ride_id=any_id),
        lambda: driver.accept(pb.Offer(ride_id=any_id, offer_id=any_id)),
        lambda: driver.advance(any_id, "ARRIVE"),
    ):
        with refused("UNAVAILABLE", naming="PostgreSQL"):
            call()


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


def await_events(stack, ride):
    """The kinds of the ride's events in Kafka, once its last is there."""
    kinds = {}
    with closing(Topic(stack, "ride.events", PARTITIONS)) as topic:

        def has_ended():
            events = (pb.RideEvent.FromString(value) for _, value in topic.new_records())
            kinds.update(
                {event.ride_version: event.kind for event in events if event.ride_id == ride.ride_id}
            )
            return "completed" in kinds.values()

        wait_until(has_ended, "the ride's events")
    return list(kinds.values())


@pytest.mark.long
def test_a_minute_without_kafka_costs_only_pings_which_are_counted(stack, driver, outage):
    def gateway(series):
        return stack.metrics("location-gateway").get(f"flagfall_{series}", 0)

    def fresh_and_bounded():
        time.sleep(0.2)
        return moves_in_the_index(driver) and gateway("ping_buffer_bytes") <= BUFFER_BYTES

    under_way = stack.rider().book(PICKUP, DESTINATION)
    driver.accept(driver.await_offer())
    drops = 'pings_dropped_total{cause="idle_buffer_full"}'
    dropped_before = gateway(drops)
    outage("kafka", "Kafka", SERVICES)

    driver.advance(under_way, "ARRIVE", "START", "COMPLETE")
    stays_true(fresh_and_bounded, KAFKA_AWAY_S, "a fresh index and a bounded buffer")
    wait_until(lambda: fresh_and_bounded() and gateway(drops) > dropped_before, "drops to be counted")
    booked_meanwhile = stack.rider().book(PICKUP, DESTINATION)

    stack.up()
    complete(driver, booked_meanwhile)
    for ride in (under_way, booked_meanwhile):
        assert await_events(stack, ride) == history(stack, ride)
    wait_until(lambda: gateway("ping_buffer_bytes") < BUFFER_BYTES / 4, "the buffer to drain")
    with closing(PingLog(stack, PARTITIONS)) as log:
        log.await_fix(driver, driver.ping())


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


def test_minutes_of_nothing_but_keepalives_do_not_cost_a_later_offer(stack, quiet):
    # The gateway does count keepalives, and does end a client that sends them far too often.
    pest, channel = silent_stream(stack, keepalive_ms=1000)
    with channel:
        pest.inbox.await_end()
        assert "too many pings" in pest.inbox.call.details().lower().replace("_", " ")

    left_s = quiet.since + QUIET_S - time.monotonic()
    stays_true(lambda: quiet.driver.inbox.ended is None, left_s, "the quiet stream")
    assert len(quiet.driver.inbox.messages) == 1, "a message would have cleared the count of keepalives"
    _, ride = offer_ride(quiet.driver)
    assert quiet.driver.await_offer().ride_id == ride.ride_id
