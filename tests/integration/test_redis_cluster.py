"""Three primaries with a replica each. Slots move and nodes die while rides go on."""

import contextlib
import json
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import Point, pb, wait_until
from support.outcomes import outcome
from support.programs import flagfall
from support.redis_cluster import Cluster, ask

# Far apart, so that each has cells of its own, and its rides can go only to its one driver.
TOWNS = [Point.anywhere(seed=f"cluster-{town}") for town in range(8)]
USERS_OF_REDIS = ("location-gateway", "matching", "ride")
SILENCE_S = 6


@pytest.fixture(scope="module")
def stack(start_module_stack):
    # An offer has to outlast a failover.
    windows = {"RECEIPT_WINDOW_MS": 25_000, "OFFER_WINDOW_MS": 30_000, "DISPATCH_DEADLINE_MS": 60_000}
    return start_module_stack(
        redis_cluster=True, own_kafka=True, DRIVER_SILENCE_MS=SILENCE_S * 1000, **windows
    )


@pytest.fixture(scope="module")
def drivers(stack):
    """Their ids decide their shards, and a test needs some on each side of an outage."""
    return [stack.driver(town, f"cluster-driver-{number}") for number, town in enumerate(TOWNS)]


@pytest.fixture
def cluster(stack):
    return Cluster(stack)


def accepted(driver):
    ride = driver.stack.rider().book(driver.position)
    assert driver.accept(driver.await_offer()).ride_id == ride.ride_id
    return ride


def complete(driver, ride):
    assert driver.advance(ride, "ARRIVE", "START", "COMPLETE").state == pb.RIDE_STATE_COMPLETED


@contextlib.contextmanager
def traffic(drivers):
    """Each driver takes ride after ride, from before the block until one that is booked after it."""
    stopping = threading.Event()
    begun = threading.Barrier(len(drivers) + 1)

    def work(driver):
        complete(driver, accepted(driver))
        begun.wait(60)
        while not stopping.wait(0.2):
            complete(driver, accepted(driver))
        complete(driver, accepted(driver))

    with ThreadPoolExecutor(len(drivers)) as pool:
        shifts = [pool.submit(work, driver) for driver in drivers]
        try:
            begun.wait(60)
            yield
        finally:
            stopping.set()
            for shift in shifts:
                shift.result()


def assert_whole(stack, cluster, drivers):
    operator = stack.operator()
    for driver in drivers:
        assert driver.inbox.ended is None
        wait_until(lambda d=driver: operator.drivers_near(d.position) == [d.id], "the driver in the index")
        wait_until(lambda d=driver: cluster.subscribers(f"driver:{d.id}") == 1, "one sharded subscription")
    assert stack.sql("SELECT state, count(*) FROM rides GROUP BY 1") == [
        ["COMPLETED", str(len(stack.booked))]
    ]
    assert json.loads(flagfall("audit", "--json", "--dir", stack.folder).stdout)["violations"] == []


def redis_health(stack, service):
    return dict(line.split(": ", 1) for line in stack.http_get(service, "/readyz")[1].splitlines())["Redis"]


@pytest.mark.long
def test_up_starts_three_primaries_with_a_replica_each(stack, cluster):
    addresses = [process["address"] for process in stack.status["processes"] if process["name"] == "redis"]
    assert len(stack.status["pids"]["redis"]) == 6
    assert stack.endpoints["redis"] == addresses[0]
    roles = [ask(node.address, "ROLE") for node in cluster.primaries()]
    assert [(role, len(replicas)) for role, _, replicas in roles] == [("master", 1)] * 3

    refusal = flagfall("up", "--dir", stack.folder, "--single-redis", check=False)
    assert refusal.returncode == 1 and "the kind of Redis can change only after" in refusal.stderr


@pytest.mark.long
def test_rides_go_on_while_slots_move(stack, cluster, drivers):
    with traffic(drivers):
        cells = [key for node in cluster.primaries() for key in ask(node.address, "KEYS", "geo:*")]
        assert len(cells) >= len(drivers)
        for key in [*cells, *(f"driver:{driver.id}" for driver in drivers)]:
            cluster.move_slot_of(key)
        cluster.reshard(*cluster.primaries()[:2], slot_count=200)
    assert_whole(stack, cluster, drivers)
    for service in USERS_OF_REDIS:
        lines = map(json.loads, stack.log(service).split("\n")[:-1])
        levels = [line["level"] for line in lines if line.get("dependency") == "Redis"]
        assert "warn" not in levels[levels.index("info") :], f"{service} took resharding for an outage"


@pytest.mark.long
def test_rides_go_on_when_a_primary_is_killed(stack, cluster, drivers):
    victim = cluster.owner(f"driver:{drivers[0].id}")
    others = {name: pids for name, pids in stack.status["pids"].items() if name != "redis"}
    with traffic(drivers):
        cluster.kill(victim)
        wait_until(lambda: victim.address in redis_health(stack, "ride"), "the dead node to be named")
        for service in USERS_OF_REDIS:
            wait_until(lambda s=service: victim.address not in redis_health(stack, s), "the failover")
    assert_whole(stack, cluster, drivers)
    assert not stack.status["running"]

    survivors = set(stack.status["pids"]["redis"])
    stack.up()
    assert survivors < set(stack.status["pids"]["redis"])
    assert others.items() < stack.status["pids"].items()
    assert ask(victim.address, "ROLE")[0] == "slave"


@pytest.mark.long
def test_shards_that_lose_their_keys_take_no_ride_from_its_driver(stack, cluster, drivers):
    """The gateway goes on marking the index as fed on the third, and the drivers never fall silent."""
    rides = [accepted(driver) for driver in drivers]
    spared = cluster.owner("geo:fed-since")
    wiped = [node for node in cluster.primaries() if node.id != spared.id]
    deadline = time.monotonic() + SILENCE_S + 2
    while time.monotonic() < deadline:
        for node in wiped:
            ask(node.address, "FLUSHALL")
        time.sleep(0.2)
    for driver, ride in zip(drivers, rides, strict=True):
        complete(driver, ride)
    assert_whole(stack, cluster, drivers)


@pytest.mark.long
def test_while_a_shard_is_away_other_towns_ride_and_its_own_do_not_blame_the_cars(stack, cluster, drivers):
    operator, shard = stack.operator(), cluster.owner(f"driver:{drivers[0].id}")
    ((host, port, _),) = ask(shard.address, "ROLE")[2]
    addresses = [process["address"] for process in stack.status["processes"] if process["name"] == "redis"]
    nodes = [addresses.index(address) for address in (f"{host}:{port}", shard.address)]
    reachable = [driver for driver in drivers if cluster.owner(f"driver:{driver.id}") != shard]
    for node in nodes:
        stack.send_signal("redis", signal.SIGSTOP, node)
    try:
        answers = {d: outcome(lambda d=d: operator.drivers_near(d.position)) for d in drivers}
        assert set(answers.values()) == {"OK", "REDIS_UNAVAILABLE"}
        hidden = next(driver for driver in drivers if answers[driver] != "OK")
        rider = stack.rider()
        fare = rider.quote(hidden.position, hidden.position.moved(north_m=900))
        waiting = rider.request(fare, max_wait={"seconds": 12})
        driver = next(driver for driver in reachable if answers[driver] == "OK")
        complete(driver, accepted(driver))
        ended = rider.await_state(waiting, pb.RIDE_STATE_UNMATCHED)
        assert ended.end_reason == pb.END_REASON_DISPATCH_UNAVAILABLE
    finally:
        for node in nodes:
            stack.send_signal("redis", signal.SIGCONT, node)


@pytest.mark.long
def test_the_folder_remembers_the_cluster_after_down(stack, here):
    stack.down()
    flagfall("up", "--dir", stack.folder, "--owner-pid", os.getpid())
    assert len(stack.refresh()["pids"]["redis"]) == 6
    driver = stack.driver(here)
    complete(driver, accepted(driver))
