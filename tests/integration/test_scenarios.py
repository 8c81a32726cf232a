"""Dispatch from end to end, through the public API alone."""

import threading
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from launcher.city import EAST_BANK, ROWS, WEST_BANK
from support import in_city, pb, refused, wait_until


def all_at_once(action, items):
    """The results of action(item), from threads that are released together."""
    barrier = threading.Barrier(len(items))

    def released(item):
        barrier.wait()
        return action(item)

    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(released, items))


def test_a_whole_ride_with_live_positions(world, here):
    destination = here.moved(east_m=2000)
    driver, rider = world.driver(here.moved(north_m=60), plate="FLAG 1"), world.rider()
    ride = rider.book(here, destination)
    watch = rider.watch(ride)

    def drive_in_sight(position):
        driver.move_to(position)
        seen = lambda: any(position.distance_m(at.location) < 1 for at in watch.all("driver_position"))  # noqa: E731
        wait_until(seen, "the rider to see the car move")

    def await_shown(state):
        wait_until(lambda: state in [shown.state for shown in watch.all("ride")], pb.RideState.Name(state))

    offer = driver.await_offer()
    assert (offer.ride_id, offer.price) == (ride.ride_id, ride.fare.price)
    assert here.distance_m(offer.pickup.location) < 1
    assert watch.all("driver_position") == [], "the car is not the rider's to see until it accepts"

    driver.accept(offer)
    await_shown(pb.RIDE_STATE_ACCEPTED)
    drive_in_sight(here.moved(north_m=45))
    driver.advance(ride, "ARRIVE")
    await_shown(pb.RIDE_STATE_ARRIVED)
    driver.advance(ride, "START")
    await_shown(pb.RIDE_STATE_IN_PROGRESS)
    drive_in_sight(here.moved(north_m=45, east_m=15))
    driver.advance(ride, "COMPLETE")

    assert watch.await_end() == "OK"
    versions = [shown.version for shown in watch.all("ride")]
    assert versions == sorted(set(versions))
    ended = watch.all("ride")[-1]
    assert (ended.state, ended.end_reason) == (pb.RIDE_STATE_COMPLETED, pb.END_REASON_DROPPED_OFF)
    assert (ended.driver.driver_id, ended.driver.plate) == (driver.id, "FLAG 1")
    assert ended.final_price == ride.fare.price and ended.final_price.minor_units > 0

    assert not driver.await_state(lambda state: state.last_ride.ride_id == ride.ride_id).HasField("ride")
    assert rider.book(here).ride_id == driver.await_offer().ride_id, "both are free again"


def test_eight_riders_for_five_drivers(world, here):
    drivers = world.drivers(*(here.moved(north_m=200 + 50 * i) for i in range(5)))
    riders = [world.rider() for _ in range(8)]

    with ThreadPoolExecutor(len(drivers)) as pool:
        accepting = pool.map(lambda driver: driver.accept(driver.await_offer()), drivers)
        rides = all_at_once(lambda rider: rider.book(here), riders)
        accepted = list(accepting)

    def outcomes():
        now = [rider.get(ride) for rider, ride in zip(riders, rides, strict=True)]
        return now if all(ride.ended or ride.state == pb.RIDE_STATE_ACCEPTED for ride in now) else None

    settled = wait_until(outcomes, "every ride to be accepted or to end")
    assert Counter((ride.state, ride.end_reason) for ride in settled) == {
        (pb.RIDE_STATE_ACCEPTED, pb.END_REASON_UNSPECIFIED): 5,
        (pb.RIDE_STATE_UNMATCHED, pb.END_REASON_NO_CAR_IN_REACH): 3,
    }
    assert {ride.ride_id: ride.driver.driver_id for ride in settled if ride.HasField("driver")} == {
        ride.ride_id: driver.id for ride, driver in zip(accepted, drivers, strict=True)
    }
    assert [len(driver.offers) for driver in drivers] == [1] * 5


def test_fifty_concurrent_retries_make_one_ride(world, here):
    first, second = world.drivers(here.moved(north_m=100), here.moved(north_m=900))
    rider = world.rider()
    fare, key = rider.quote(here, here.moved(east_m=2000)), str(uuid.uuid4())

    with ThreadPoolExecutor(1) as pool:
        accepting = pool.submit(lambda: first.accept(first.await_offer()))
        rides = all_at_once(lambda _: rider.request(fare, idempotency_key=key), range(50))

    assert {ride.ride_id for ride in rides} == {accepting.result().ride_id}
    assert [ride.ride_id for ride in rider.ListRides().rides] == [rides[0].ride_id]
    assert (len(first.offers), second.offers) == (1, [])


def test_a_decline_and_a_silence_each_move_on_to_the_next_driver(world, here):
    declining, silent, willing = world.drivers(*(here.moved(north_m=m) for m in (200, 700, 1200)))
    rider = world.rider()
    ride = rider.book(here)

    declining.decline(declining.await_offer())
    ignored = silent.await_offer()
    assert willing.offers == [], "a ride has one offer at a time"
    willing.accept(willing.await_offer())

    assert rider.await_state(ride, pb.RIDE_STATE_ACCEPTED).driver.driver_id == willing.id
    silent.await_state(lambda state: not state.HasField("offer"), "the ignored offer to be withdrawn")
    with refused("FAILED_PRECONDITION", "OFFER_CLOSED"):
        silent.accept(ignored)
    assert [len(driver.offers) for driver in (declining, silent, willing)] == [1, 1, 1]


def test_an_accept_of_an_expired_offer_loses_a_race_and_is_told_why(world, here):
    late, prompt = world.drivers(here.moved(north_m=200), here.moved(north_m=700))
    rider = world.rider()
    ride = rider.book(here)
    expired, current = late.await_offer(), prompt.await_offer()

    def lose():
        with refused("FAILED_PRECONDITION", "OFFER_CLOSED", naming="TIMED_OUT"):
            late.accept(expired)

    all_at_once(lambda answer: answer(), [lose, lambda: prompt.accept(current)])
    assert rider.get(ride).driver.driver_id == prompt.id


@pytest.mark.parametrize("first", ["cancel", "accept"])
def test_a_cancel_before_or_after_the_accept_frees_the_driver(world, here, first):
    driver, rider = world.driver(here), world.rider()
    ride = rider.book(here)
    offer = driver.await_offer()
    if first == "accept":
        driver.accept(offer)
        driver.await_state(lambda state: state.HasField("ride"))
    cancelled = rider.CancelRide(ride_id=ride.ride_id)
    if first == "cancel":
        with refused("FAILED_PRECONDITION", "OFFER_CLOSED"):
            driver.accept(offer)

    driver.await_state(lambda state: not state.HasField("offer") and not state.HasField("ride"))
    assert (cancelled.state, rider.get(ride)) == (pb.RIDE_STATE_CANCELLED, cancelled)
    assert world.rider().book(here).ride_id == driver.await_offer().ride_id


def test_a_far_car_on_the_same_bank_beats_a_near_one_across_the_river(city):
    middle = ROWS // 2
    pickup = in_city(middle, WEST_BANK)
    across, same_bank = city.drivers(in_city(middle, EAST_BANK), in_city(middle + 5, WEST_BANK))
    assert city.operator().drivers_near(pickup) == [across.id, same_bank.id]

    ride = city.rider().book(pickup, in_city(2, 2))

    near_offer = same_bank.await_offer()
    assert near_offer.ride_id == ride.ride_id and across.offers == []
    assert not ride.fare.estimated
    # The other car was in the running, and lost by its way round over a bridge.
    same_bank.decline(near_offer)
    assert across.await_offer().pickup_eta.seconds > 2 * near_offer.pickup_eta.seconds


def test_a_silent_driver_vanishes(world, here):
    silent, pinging = world.drivers(here.moved(north_m=10), here.moved(north_m=40))
    operator = world.operator()
    assert operator.drivers_near(here) == [silent.id, pinging.id]

    silent.pinging = False  # Its stream stays open, as in a tunnel.
    wait_until(lambda: operator.drivers_near(here) == [pinging.id], "the silent driver to be passed over")
    world.rider().book(here)
    pinging.accept(pinging.await_offer())
    assert silent.offers == []

    everyone = lambda: operator.drivers_near(here, include_busy=True)  # noqa: E731
    wait_until(lambda: everyone() == [pinging.id], "the silent driver to leave the index", timeout_s=60)
    silent.ping()
    wait_until(lambda: operator.drivers_near(here) == [silent.id], "one ping to bring the driver back")


def test_nobody_else_can_see_or_touch_a_ride(world, here):
    driver, other_driver = world.drivers(here.moved(north_m=100), here.moved(north_m=2000))
    rider, other_rider = world.rider(), world.rider()
    ride = rider.book(here)
    offer = driver.await_offer()
    with refused("NOT_FOUND"):
        other_driver.accept(offer)
    before = driver.accept(offer)

    # A token's subject means nothing under another role.
    namesakes = [world.user("driver", rider.id), world.user("rider", driver.id)]
    for stranger in [other_rider, other_driver, *namesakes]:
        with refused("NOT_FOUND"):
            stranger.GetRide(ride_id=ride.ride_id)
        assert list(stranger.ListRides().rides) == []
    assert other_rider.watch(ride).await_end() == "NOT_FOUND"
    with refused("NOT_FOUND"):
        other_rider.CancelRide(ride_id=ride.ride_id)
    with refused("NOT_FOUND"):
        other_rider.request(ride.fare)
    with refused("NOT_FOUND"):
        other_driver.advance(ride, "ABANDON")
    with refused("PERMISSION_DENIED"):
        other_rider.ResolveRide(ride_id=ride.ride_id, resolution=pb.RESOLUTION_CANCEL)
    with refused("UNAUTHENTICATED"):
        world.rider(rider.id, secret="another deployment's key, of 32 bytes or more").get(ride)

    after = rider.get(ride)
    assert (after.state, after.version) == (pb.RIDE_STATE_ACCEPTED, before.version)
