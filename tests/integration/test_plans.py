"""Stops, changes of mind, the next job and the pickup code."""

from functools import partial

import pytest

from support import Point, pb, refused, wait_until
from support.apps import Inbox
from support.by_hand import direct, from_now, history, propose, snapshot
from support.outcomes import at_once

PICKUP, STOP, DROP_OFF = pb.VISIT_KIND_PICKUP, pb.VISIT_KIND_STOP, pb.VISIT_KIND_DROP_OFF


def plan_of(state):
    return [(visit.ride_id, visit.kind) for visit in state.plan]


def reach(driver, ride, index):
    return driver.AdvanceRide(ride_id=ride.ride_id, action=pb.RIDE_ACTION_REACH_STOP, stop_index=index)


def started(world, here, destination, stops=(), **driver_fields):
    """The rider, the driver and the ride."""
    rider, driver = world.rider(), world.driver(here, **driver_fields)
    rider.book(here, destination, stops=stops)
    return rider, driver, driver.advance(driver.fetch(driver.accept(driver.await_offer())), "START")


def test_stops_are_priced_offered_planned_and_reached_in_order(world, here):
    rider, driver = world.rider(), world.driver(here)
    chemist, school, home = here.moved(east_m=900), here.moved(900, 900), here.moved(north_m=900)
    stops = [pb.Place(location=chemist.lat_lng, address='"Chemist"', note="two minutes"), school.place]
    ride = rider.book(here, home, stops=stops)
    assert ride.fare.distance_meters == pytest.approx(3 * rider.quote(here, home).distance_meters, rel=0.01)
    offer = driver.await_offer()
    assert list(offer.stops) == list(ride.fare.stops) == [stop.place for stop in ride.stops] == stops

    ride = driver.fetch(driver.accept(offer))
    assert [kind for _, kind in plan_of(driver.state)] == [PICKUP, STOP, STOP, DROP_OFF]
    with refused("FAILED_PRECONDITION", "WRONG_STATE"):
        reach(driver, ride, 0)
    driver.advance(ride, "START")
    with refused("FAILED_PRECONDITION", "OUT_OF_ORDER", naming="stop 0"):
        reach(driver, ride, 1)
    with refused("INVALID_ARGUMENT", naming="stop_index"):
        reach(driver, ride, 2)
    driver.drive_to(chemist)
    once = reach(driver, ride, 0)
    assert reach(driver, ride, 0) == once
    assert [stop.HasField("reach_time") for stop in once.stops] == [True, False]
    left = driver.await_state(lambda state: len(state.plan) == 2).plan
    assert (left[0].place, left[0].stop_index) == (stops[1], 1)

    driver.drive_to(school)
    driver.drive_to(home)
    assert driver.advance(ride, "COMPLETE").final_price == ride.fare.price
    last = driver.await_state(lambda state: not state.plan).last_ride
    assert last.stops[0].place.address == last.fare.stops[0].address == ""


def test_a_ninth_stop_is_refused(world, here):
    stops = [here.moved(east_m=100 * i) for i in range(1, 10)]
    assert len(world.rider().quote(here, here, stops[:8]).stops) == 8
    with refused("INVALID_ARGUMENT", "INVALID_FIELD", naming="stops has 9 items, and the limit is 8"):
        world.rider().quote(here, here, stops)


def test_a_change_in_mid_trip_reaches_the_driver_and_is_the_bill(world, here):
    stop, first, second = here.moved(north_m=2000), here.moved(north_m=3000), here.moved(2000, 4000)
    rider, driver, ride = started(world, here, first, [stop])
    driver.drive_to(stop)
    ride = reach(driver, ride, 0)
    for pickup, stops, cause in [(stop, [], "first pickup"), (here, [], "stop 0 has been reached")]:
        with refused("FAILED_PRECONDITION", "CHANGE_NOT_POSSIBLE", naming=cause):
            rider.change(ride, rider.quote(pickup, second, stops))
    fare = rider.quote(here, second, [stop])
    with refused("NOT_FOUND", "RIDE_NOT_FOUND"):
        world.rider().change(ride, fare)
    with refused("ABORTED", "RIDE_CHANGED"):
        rider.change(ride, fare, expected_version=ride.version - 1)

    changed = rider.change(ride, fare, expected_version=ride.version)
    assert rider.change(ride, fare, expected_version=ride.version) == changed == rider.get(ride)
    assert (changed.state, changed.fare, changed.stops) == (ride.state, fare, ride.stops)
    driver.await_state(lambda state: [visit.place for visit in state.plan] == [second.place])
    driver.drive_to(second)
    assert driver.advance(ride, "COMPLETE").final_price == fare.price != ride.fare.price


def test_a_rider_cannot_shrink_the_trip_that_is_behind_them(world, here):
    rider, driver, ride = started(world, here, here.moved(north_m=5000))
    driver.drive_to(here.moved(north_m=4000))
    with refused("FAILED_PRECONDITION", "CHANGE_NOT_POSSIBLE", naming="less than has been driven"):
        rider.change(ride, rider.quote(here, here.moved(north_m=200)))
    with refused("FAILED_PRECONDITION", "CHANGE_NOT_POSSIBLE", naming="more passengers than seats"):
        rider.change(ride, rider.quote(here, here.moved(north_m=5000), passengers=5))
    driver.advance(ride, "COMPLETE")


@pytest.mark.parametrize("ending", ["complete", "cancel"])
def test_a_change_that_races_an_ending_leaves_one_bill(world, here, ending):
    operator = world.operator()
    driver = world.driver_app(here)
    for _ in range(5):
        ride = direct(operator, here, driver)
        driver.advance(driver.accept(snapshot(world, driver).state.offer), "ARRIVE", "START")
        fare = operator.quote(here, here.moved(north_m=5000))
        end = (
            partial(driver.advance, ride, "COMPLETE")
            if ending == "complete"
            else partial(operator.CancelRide, ride_id=ride.ride_id)
        )
        change, ended = at_once(partial(operator.change, ride, fare), end)
        winner = ride.fare if change == "WRONG_STATE" else fare
        assert ended.fare == operator.get(ride).fare == winner
        assert ended.final_price.minor_units == (winner.price.minor_units if ending == "complete" else 0)
        assert ("changed" in history(world, ride)) == (winner is fare)


def test_a_change_of_time_takes_the_ride_from_its_driver_and_a_retried_booking_still_finds_it(world, here):
    rider, driver, destination = world.rider(), world.driver(here), here.moved(north_m=900)
    first = rider.quote(here, destination)
    ride = rider.request(first, idempotency_key="once")
    driver.accept(driver.await_offer())
    later = rider.change(ride, rider.quote(here, destination, pickup_time=from_now(hours=3)))
    assert (later.state, later.HasField("driver")) == (pb.RIDE_STATE_SCHEDULED, False)
    assert driver.await_state(lambda state: state.last_ride.ride_id == ride.ride_id).plan == []
    assert rider.request(first, idempotency_key="once") == later

    assert rider.change(ride, rider.quote(here, destination)).state == pb.RIDE_STATE_REQUESTED
    stale = driver.await_offer()
    fare = rider.quote(here, here.moved(north_m=3000))
    rider.change(ride, fare)
    with refused("FAILED_PRECONDITION", "OFFER_CLOSED"):
        driver.accept(stale)
    assert driver.await_offer().price == fare.price
    rider.CancelRide(ride_id=ride.ride_id)


def test_a_dearer_change_is_held_to_the_credit_limit(world, here):
    rider = world.rider()
    fare = rider.quote(here, here.moved(north_m=900), pickup_time=from_now(days=1))
    world.operator().SetRiderAccount(rider_id=rider.id, credit_limit=fare.price)
    ride = rider.request(fare, payment_method=pb.PAYMENT_METHOD_ACCOUNT)
    with refused("FAILED_PRECONDITION", "CREDIT_LIMIT_EXCEEDED"):
        rider.change(ride, rider.quote(here, here.moved(north_m=9000), pickup_time=from_now(days=1)))
    with refused("FAILED_PRECONDITION", "CREDIT_LIMIT_EXCEEDED"):
        rider.request(fare, payment_method=pb.PAYMENT_METHOD_ACCOUNT)
    rider.CancelRide(ride_id=ride.ride_id)


def test_a_next_job_waits_its_turn_and_its_eta_includes_the_ride_in_hand(world, here):
    drop_off, operator = here.moved(north_m=3000), world.operator()
    _, driver, first = started(world, here, drop_off, max_rides=2)
    second = direct(operator, here.moved(east_m=100), driver)
    offer = driver.await_offer()
    there_and_back_s = 2 * first.fare.duration.ToSeconds()
    assert offer.pickup_eta.ToSeconds() == pytest.approx(there_and_back_s, abs=30)
    second = driver.accept(offer)
    state = driver.await_state(lambda state: len(state.rides) == 2)
    assert plan_of(state) == [(first.ride_id, DROP_OFF), (second.ride_id, PICKUP), (second.ride_id, DROP_OFF)]
    assert state.ride.ride_id == first.ride_id

    watch = operator.watch(second)
    wait_until(lambda: len(watch.all("driver_position")) >= 2, "an ETA from the offer, and one from a route")
    etas_s = [
        each.pickup_eta.ToSeconds() for each in list(watch.messages) if each.HasField("driver_position")
    ]
    assert etas_s == pytest.approx([there_and_back_s] * len(etas_s), abs=45)

    with refused("FAILED_PRECONDITION", "OUT_OF_ORDER"):
        driver.advance(second, "ARRIVE")
    with refused("FAILED_PRECONDITION", "DRIVER_UNAVAILABLE", naming="busy with another ride"):
        direct(operator, here, driver)
    with refused("FAILED_PRECONDITION", "PERSON_BUSY", naming="max_rides"):
        operator.PutDriver(driver=pb.Driver(driver_id=driver.id, max_rides=1))
    driver.drive_to(drop_off)
    assert driver.advance(first, "COMPLETE").final_price == first.fare.price
    assert driver.carry(second).final_price == second.fare.price


def test_a_next_job_goes_back_to_dispatch_when_the_ride_in_hand_overruns(world, here):
    rider, driver, first = started(world, here, here.moved(north_m=900), max_rides=2)
    operator = world.operator()
    second = direct(operator, here.moved(north_m=1000), driver)
    driver.accept(driver.await_offer())
    other = world.driver(Point.of(second.pickup.location))
    rider.change(first, rider.quote(here, here.moved(north_m=9000)))
    assert other.accept(other.await_offer()).ride_id == second.ride_id
    assert history(world, second)[3] == "overran" and not operator.get(second).HasField("final_price")
    assert [ride.ride_id for ride in driver.await_state(lambda s: len(s.rides) == 1).rides] == [first.ride_id]
    for ride in (first, second):
        operator.CancelRide(ride_id=ride.ride_id)


def test_an_offer_against_an_older_plan_fails_cleanly(world, here):
    rider, driver, first = started(world, here, here.moved(north_m=900), max_rides=2)
    operator = world.operator()
    second = direct(operator, here.moved(east_m=50_000), driver)
    offer, old_version = driver.await_offer(), snapshot(world, driver).plan_version
    rider.change(first, rider.quote(here, here.moved(north_m=9000)))
    with refused("FAILED_PRECONDITION", "OFFER_CLOSED", naming="plan has changed"):
        driver.accept(offer)
    assert history(world, second) == ["requested", "offered", "offer_withdrawn"]

    second = operator.get(second)
    assert propose(world, second, driver, plan_version=old_version)[0] == "DRIVER_UNAVAILABLE"
    outcome, offer = propose(world, second, driver, plan_version=snapshot(world, driver).plan_version)
    driver.advance(first, "COMPLETE")  # A visit that is done breaks no insertion.
    assert (outcome, driver.accept(offer).state) == ("OFFERED", pb.RIDE_STATE_ACCEPTED)
    operator.CancelRide(ride_id=second.ride_id)


def arrived_with_code(world, here):
    rider, driver = world.rider(), world.driver(here)
    ride = rider.request(rider.quote(here, here.moved(north_m=900)), use_pickup_code=True)
    accepted = driver.accept(driver.await_offer())
    watch = Inbox(driver.WatchRide(ride_id=ride.ride_id))
    seen = [
        accepted,
        driver.advance(ride, "ARRIVE"),
        driver.GetRide(ride_id=ride.ride_id),
        *driver.ListRides().rides,
    ]
    seen += driver.await_state(lambda state: state.ride.state == pb.RIDE_STATE_ARRIVED).rides
    seen += wait_until(lambda: [r for r in watch.all("ride") if r.state == pb.RIDE_STATE_ARRIVED])
    assert {(each.pickup_code, each.needs_pickup_code) for each in seen} == {("", True)}
    assert len(ride.pickup_code) == 4 and rider.get(ride).pickup_code == ride.pickup_code
    return driver, ride, partial(driver.AdvanceRide, ride_id=ride.ride_id, action=pb.RIDE_ACTION_START)


def test_the_driver_needs_the_pickup_code_to_start(world, here):
    driver, ride, start = arrived_with_code(world, here)
    with refused("INVALID_ARGUMENT", "PICKUP_CODE_REQUIRED"):
        start()
    with refused("INVALID_ARGUMENT", "PICKUP_CODE_WRONG", naming="Tries left: 4"):
        start(pickup_code="guess")
    assert start(pickup_code=ride.pickup_code).state == pb.RIDE_STATE_IN_PROGRESS
    driver.advance(ride, "COMPLETE")


def test_guesses_at_once_gain_no_tries_and_staff_can_waive_the_code(world, here):
    driver, ride, start = arrived_with_code(world, here)
    answers = []
    while "PICKUP_CODE_LOCKED" not in answers:
        answers += at_once(*[partial(start, pickup_code=f"x{i}") for i in range(12)])
        assert len(answers) < 100
    assert answers.count("PICKUP_CODE_WRONG") == history(world, ride).count("wrong_code") == 5
    with refused("FAILED_PRECONDITION", "PICKUP_CODE_LOCKED"):
        start(pickup_code=ride.pickup_code)
    operator = world.operator()
    assert operator.get(ride).attention == pb.ATTENTION_PICKUP_CODE_LOCKED
    waived = operator.ResolveRide(ride_id=ride.ride_id, resolution=pb.RESOLUTION_WAIVE_PICKUP_CODE)
    assert (waived.attention, waived.needs_pickup_code) == (pb.ATTENTION_UNSPECIFIED, False)
    assert driver.advance(start(), "COMPLETE").ended


@pytest.mark.parametrize("was_driven", [True, False])
def test_the_next_driver_is_spared_only_the_stops_that_the_passenger_was_taken_to(world, here, was_driven):
    stop, operator = here.moved(east_m=900), world.operator()
    _, driver, ride = started(world, here, here.moved(north_m=900), [stop])
    if was_driven:
        driver.drive_to(stop)
    reach(driver, ride, 0)
    again = operator.ResolveRide(ride_id=ride.ride_id, resolution=pb.RESOLUTION_REDISPATCH)
    assert again.stops[0].HasField("reach_time") == was_driven
    operator.CancelRide(ride_id=ride.ride_id)
