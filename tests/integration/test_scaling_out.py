"""Replicas that join and leave while rides wait and are under way, and regions that share nothing."""

import pytest

from chaos import checks
from chaos.history import History
from chaos.rig import PARTITIONS
from support import Point, pb, refused, wait_until

SHARERS = ("matching", "trail-writer")
AREAS = 8


@pytest.fixture(scope="module")
def region(start_module_stack):
    """The last test spoils it."""
    return start_module_stack(
        own_kafka=True,
        replicas=2,
        KAFKA_PARTITIONS=PARTITIONS,
        DISPATCH_DEADLINE_MS=120_000,
        OFFER_WINDOW_MS=60_000,
        RECEIPT_WINDOW_MS=60_000,
        DRIVER_SILENCE_MS=60_000,
    )


def await_waiting(region, count, replicas):
    """Until each of those matchers holds some of the rides. One that was served may have been read again."""

    def are_shared():
        held = [region.metrics("matching", r).get("flagfall_matching_waiting_rides", 0) for r in replicas]
        return all(held) and sum(held) >= count

    wait_until(are_shared, f"matchers {replicas} to hold {count} rides")


def await_seen_moving(driver, watch):
    """Then the ride has a fix. The first position that a watch shows may be from before the ride."""

    def is_shown():
        return any(driver.position.distance_m(seen.location) < 1 for seen in watch.all("driver_position"))

    wait_until(is_shown, "the move")


@pytest.mark.long
def test_rebalances_lose_no_request_and_no_trail_point(region):
    """Each area has riders and no car. After each change, one more car comes to each area."""
    areas = [Point.anywhere(seed=f"area {number}") for number in range(AREAS)]
    changes = [
        (lambda name: region.stop(name, replica=0), [1]),
        (lambda name: region.up(), [0, 1]),
        (lambda name: region.kill(name, replica=1), [0]),
    ]
    waiting = {region.rider(replica=n % 2).book(area).ride_id for n in range(len(changes)) for area in areas}
    await_waiting(region, len(waiting), [0, 1])

    trips = {}
    for number, (change, replicas) in enumerate(changes):
        for name in SHARERS:
            change(name)
        for driver in region.drivers(*areas, replica=number % 2):
            offer = driver.await_offer()
            waiting.remove(offer.ride_id)
            trips[driver] = driver.advance(driver.accept(offer), "ARRIVE", "START")
        if waiting:
            await_waiting(region, len(waiting), replicas)
    assert not waiting

    watches = {driver: region.operator().watch(ride) for driver, ride in trips.items()}
    for driver in trips:
        driver.await_state(lambda state: state.ride.state == pb.RIDE_STATE_IN_PROGRESS)
        driver.move_to(driver.position.moved(north_m=15))
    for driver, ride in trips.items():
        await_seen_moving(driver, watches[driver])
        driver.advance(ride, "COMPLETE")
    for replica in (0, 1):
        region.stop("location-gateway", replica)  # Kafka now has every ping that it ever will.

    history = History.read(region)
    assert len(history.offers) == len(history.rides) == len(trips)
    assert {fix.ride_id for fix in history.fixes} == history.rides.keys()
    assert list(checks.audit_passes(None, history)) == []

    def trails_are_whole():
        history.read_trails(region.trails)
        return not list(checks.trails_are_whole(None, history))

    wait_until(trails_are_whole, "every trail to be stored", timeout_s=60)
    assert list(checks.points_appear_once(None, history)) == []
    assert set(history.points) <= set(history.fixes)


def complete_a_ride(stack, driver):
    ride = stack.rider().book(driver.position)
    assert driver.accept(driver.await_offer()).ride_id == ride.ride_id
    assert driver.advance(ride, "ARRIVE", "START", "COMPLETE").state == pb.RIDE_STATE_COMPLETED


@pytest.mark.long
def test_regions_share_no_token_car_or_failure(region, world, here):
    region.close()
    region.up()
    ours, theirs = region.driver(here), world.driver(here.moved(north_m=500))
    assert region.operator().drivers_near(here) == [ours.id]
    assert world.operator().drivers_near(here) == [theirs.id]
    for home, abroad in ((region, world), (world, region)):
        visitor = abroad.rider()
        visitor.token = home.token("rider", visitor.id)
        with refused("UNAUTHENTICATED"):
            visitor.book(here)

    under_way = world.rider().book(here)
    theirs.accept(theirs.await_offer())
    for server in ("redis", "kafka"):
        region.kill(server)
    region.stop("postgres")
    with refused("UNAVAILABLE"):
        region.rider().book(here)

    assert theirs.advance(under_way, "ARRIVE", "START", "COMPLETE").state == pb.RIDE_STATE_COMPLETED
    complete_a_ride(world, theirs)
    assert ours.offers == []
