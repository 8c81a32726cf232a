"""What the desk asks of many cars and rides at once: labels, names and ETAs."""

import uuid
from datetime import UTC, datetime, timedelta

import pytest

from support import pb, refused, wait_until


def test_a_search_labels_each_car_and_drivers_are_named(world, here):
    staff = world.user("dispatcher")
    signs = [uuid.uuid4().hex[:6] for _ in range(4)]
    free, paused, coming, carrying = cars = [
        world.driver(here.moved(north_m=100 * index), call_sign=sign, display_name=f"Driver {index}")
        for index, sign in enumerate(signs)
    ]
    paused.SetAvailability(availability=pb.AVAILABILITY_PAUSED)
    for car in (coming, carrying):
        staff.request(staff.quote(here, here.moved(east_m=900)), driver_id=car.id)
        ride = car.accept(car.await_offer())
    carrying.advance(ride, "ARRIVE", "START")

    def labels(**fields):
        found = staff.SearchDrivers(center=here.lat_lng, include_busy=True, **fields)
        return [(label.call_sign, pb.CarActivity.Name(label.activity)) for label in found.labels]

    activities = [f"CAR_ACTIVITY_{name}" for name in ("FREE", "PAUSED", "ON_THE_WAY", "CARRYING")]
    wait_until(lambda: labels(with_labels=True) == list(zip(signs, activities, strict=True)), "the labels")
    assert labels() == []
    assert not staff.SearchDrivers(center=here.moved(20_000).lat_lng, with_labels=True).labels

    names = staff.NameDrivers(driver_ids=[free.id, 'no "one", {}', cars[3].id]).names
    assert {(name.call_sign, name.display_name) for name in names} == {
        (signs[0], "Driver 0"),
        (signs[3], "Driver 3"),
    }
    with refused("INVALID_ARGUMENT"):
        staff.NameDrivers(driver_ids=["x"] * 501)


def test_etas_agree_with_a_watch_and_count_stops_and_earlier_rides(world, here):
    staff, car = world.user("dispatcher"), world.driver(here.moved(east_m=1500), max_rides=2)
    there, detour = here.moved(north_m=1000), here.moved(east_m=-3000)

    def accepted(*trip):
        staff.request(staff.quote(*trip), driver_id=car.id)
        return car.accept(car.await_offer())

    def eta_s(ride, field):
        def timed():
            return [eta for eta in staff.ListEtas(ride_ids=[ride.ride_id]).etas if eta.HasField(field)]

        [eta] = wait_until(timed, field)
        assert eta.ride_id == ride.ride_id
        return getattr(eta, field).ToMilliseconds() / 1000

    ride = accepted(here, there, [detour])
    watch = staff.watch(ride)
    [watched, *_] = wait_until(
        lambda: [each for each in watch.messages if each.HasField("pickup_eta")], "an ETA"
    )
    assert eta_s(ride, "pickup_eta") == pytest.approx(watched.pickup_eta.ToMilliseconds() / 1000, rel=0.02)
    car.fetch(ride)
    assert not staff.ListEtas(ride_ids=[ride.ride_id, str(uuid.uuid4())]).etas
    car.advance(ride, "START")
    assert eta_s(ride, "arrival_eta") > 0.9 * ride.fare.duration.seconds
    assert eta_s(accepted(there, here), "pickup_eta") >= eta_s(ride, "arrival_eta")

    assert not staff.ListEtas().etas
    for ride_ids in (["not an id"], [ride.ride_id] * 201):
        with refused("INVALID_ARGUMENT"):
            staff.ListEtas(ride_ids=ride_ids)


def test_a_list_can_be_of_bookings_ahead_alone(world, here):
    staff, now = world.user("dispatcher"), datetime.now(UTC)
    passenger = pb.Passenger(name=uuid.uuid4().hex[:12])
    ahead, _ = (
        staff.request(staff.quote(here, here.moved(900), **when), passenger=passenger)
        for when in ({"pickup_time": now + timedelta(hours=3)}, {})
    )
    staff.CancelRide(ride_id=ahead.ride_id)
    for dates in ({}, {"start_time": now - timedelta(hours=1)}):
        assert len(staff.ListRides(query=passenger.name, **dates).rides) == 2
        found = staff.ListRides(query=passenger.name, booked_ahead=True, **dates).rides
        assert [ride.ride_id for ride in found] == [ahead.ride_id]


def test_only_staff_are_given_the_profiles_name_with_a_ride_that_names_nobody(world, here):
    staff, rider = world.user("dispatcher"), world.rider()
    rider.PutRider(display_name="Lee Chan")
    ride = rider.book(here)
    assert staff.get(ride).rider_name == "Lee Chan"
    assert rider.get(ride).rider_name == ""
    named = staff.request(
        staff.quote(here, here.moved(900)), rider_id=rider.id, passenger=pb.Passenger(name="Pat")
    )
    assert staff.get(named).rider_name == ""
