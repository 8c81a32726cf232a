"""A ride for later: when it goes out, who is warned, and whom it is kept for."""

import uuid
from datetime import timedelta

import pytest

from support import pb, refused, wait_until
from support.by_hand import bring_forward, direct, from_now, history


def book_ahead(booker, place, pickup_time, **fields):
    return booker.request(booker.quote(place, place.moved(north_m=900), pickup_time=pickup_time), **fields)


def await_look(stack, ride):
    """Until its timer has looked, and has put itself off by more than a claim does."""
    later = f"SELECT 1 FROM rides WHERE ride_id = '{ride.ride_id}' AND due_time > now() + interval '5 s'"
    wait_until(lambda: stack.sql(later), "the timer to look")


def test_it_waits_until_the_nearest_car_would_just_make_it(world, here):
    driver, rider = world.driver(here.moved(east_m=2000)), world.rider()
    ride = book_ahead(rider, here, from_now(days=364))
    assert (ride.state, ride.ended) == (pb.RIDE_STATE_SCHEDULED, False)
    drive_min = rider.quote(driver.position, here).duration.ToSeconds() / 60

    bring_forward(world, ride, drive_min + 3 + 2)
    await_look(world, ride)
    assert rider.get(ride).state == pb.RIDE_STATE_SCHEDULED and driver.offers == []

    bring_forward(world, ride, drive_min + 3 - 0.5)
    offer = driver.await_offer()
    assert offer.pickup_time == rider.get(ride).fare.pickup_time and offer.price == ride.fare.price
    accepted = driver.accept(offer)
    assert accepted.attention == pb.ATTENTION_UNSPECIFIED
    assert accepted.promised_pickup_time.seconds == offer.pickup_time.seconds + 120

    driver.fetch(accepted)
    with refused("FAILED_PRECONDITION", "NO_SHOW_TOO_EARLY") as caught:
        driver.advance(ride, "NO_SHOW")
    assert int(caught.value.details().split()[1]) > 120, "the wait counts from the booked time"
    assert driver.carry(accepted).final_price == ride.fare.price
    assert history(world, ride)[:4] == ["scheduled", "fell_due", "offered", "accepted"]


def test_the_desk_is_warned_in_time_and_the_warning_passes_when_a_car_appears(world, here):
    operator = world.operator()
    ride = book_ahead(operator, here, from_now(minutes=14, seconds=50))
    wait_until(lambda: operator.get(ride).attention == pb.ATTENTION_PICKUP_AT_RISK, "the warning")
    assert operator.get(ride).state == pb.RIDE_STATE_SCHEDULED
    assert ride.ride_id in [
        each.ride_id for each in operator.ListRides(needs_attention=True, page_size=500).rides
    ]
    world.driver(here)
    bring_forward(world, ride, 14)
    wait_until(lambda: operator.get(ride).attention == pb.ATTENTION_UNSPECIFIED, "the warning to pass")
    assert operator.CancelRide(ride_id=ride.ride_id).final_price.minor_units == 0


def test_one_that_fell_due_in_an_outage_goes_out_and_keeps_looking(world, here):
    rider = world.rider()
    ride = book_ahead(rider, here, from_now(days=1))
    bring_forward(world, ride, -120)
    assert rider.await_state(ride, pb.RIDE_STATE_REQUESTED).attention == pb.ATTENTION_PICKUP_AT_RISK
    left = f"SELECT deadline_time > now() + interval '14 min' FROM rides WHERE ride_id = '{ride.ride_id}'"
    assert world.sql(left) == [["t"]]
    driver = world.driver(here)
    assert driver.accept(driver.await_offer()).ride_id == ride.ride_id
    rider.CancelRide(ride_id=ride.ride_id)


def test_only_a_riders_own_rides_for_now_exclude_each_other(world, here):
    rider, operator = world.rider(), world.operator()
    fare = operator.quote(here, here.moved(north_m=900))
    rides = [operator.request(fare, rider_id=rider.id) for _ in range(3)]
    rides += [rider.book(here), book_ahead(rider, here, from_now(hours=5))]
    with refused("FAILED_PRECONDITION", "RIDER_HAS_OPEN_RIDE"):
        rider.book(here)
    bring_forward(world, rides[-1], 1)
    rider.await_state(rides[-1], pb.RIDE_STATE_REQUESTED)
    for ride in rides:
        rider.CancelRide(ride_id=ride.ride_id)


def test_a_rider_can_make_only_so_many(world, here):
    rider, operator = world.rider(), world.operator()
    fare = rider.quote(here, here.moved(north_m=900), pickup_time=from_now(days=30))
    rides = [rider.request(fare) for _ in range(50)]
    with refused("FAILED_PRECONDITION", "TOO_MANY_BOOKINGS", naming="50"):
        rider.request(fare)
    for ride in [*rides, book_ahead(operator, here, from_now(days=30), rider_id=rider.id)]:
        rider.CancelRide(ride_id=ride.ride_id)


@pytest.mark.parametrize(
    ("span", "cause"), [({"minutes": -1}, "in the past"), ({"days": 367}, "more than a year")]
)
def test_an_impossible_time_is_refused(world, here, span, cause):
    with refused("INVALID_ARGUMENT", "INVALID_FIELD", naming=cause):
        book_ahead(world.rider(), here, from_now(**span))


def test_a_reserved_driver_is_told_is_kept_free_and_gets_the_offer(world, here):
    near, reserved = world.drivers(here, here.moved(east_m=1000))
    rider, operator = world.rider(), world.operator()
    ride = book_ahead(operator, here, from_now(minutes=20), driver_id=reserved.id, rider_id=rider.id)
    assert (ride.reserved_driver_id, rider.get(ride).reserved_driver_id) == (reserved.id, "")
    told = reserved.await_state(lambda state: state.HasField("next_reservation")).next_reservation
    assert (told.ride_id, told.pickup_time) == (ride.ride_id, ride.fare.pickup_time)

    with refused("FAILED_PRECONDITION", "DRIVER_UNAVAILABLE", naming=ride.ride_id):
        book_ahead(operator, here, from_now(minutes=21), driver_id=reserved.id)
    with refused("FAILED_PRECONDITION", "DRIVER_UNAVAILABLE", naming="late for their reservation"):
        operator.request(operator.quote(here, here.moved(north_m=9000)), driver_id=reserved.id)

    bring_forward(world, ride, 4)
    reserved.accept(reserved.await_offer())
    assert history(world, ride) == ["scheduled", "offered", "accepted"] and near.offers == []
    reserved.await_state(lambda state: not state.HasField("next_reservation"))
    operator.CancelRide(ride_id=ride.ride_id)


@pytest.mark.parametrize("hindrance", ["off duty", "far away with another ride"])
def test_another_car_goes_if_the_reserved_driver_cannot(world, here, hindrance):
    other, reserved = world.drivers(here, here.moved(east_m=9000))
    operator = world.operator()
    rides = [direct(operator, reserved.position, reserved)]
    reserved.accept(reserved.await_offer())
    if hindrance == "off duty":
        reserved.SetAvailability(availability=pb.AVAILABILITY_OFF_DUTY)
    rides.append(book_ahead(operator, here, from_now(minutes=10), driver_id=reserved.id))
    wait_until(lambda: operator.get(rides[1]).attention == pb.ATTENTION_PICKUP_AT_RISK, "the warning")
    bring_forward(world, rides[1], 2)
    assert other.accept(other.await_offer()).ride_id == rides[1].ride_id
    for ride in rides:
        operator.CancelRide(ride_id=ride.ride_id)


def test_three_cars_for_one_hotel_go_out_in_time_for_the_third(world, here):
    drivers = world.drivers(here, here.moved(east_m=5000), here.moved(north_m=-5000))
    operator = world.operator()
    far_min = operator.quote(drivers[1].position, here).duration.ToSeconds() / 60
    pickup_time = from_now(minutes=far_min + 2)
    rides = [book_ahead(operator, here, pickup_time) for _ in range(3)]
    ids = ", ".join(f"'{ride.ride_id}'" for ride in rides)
    look_again = f"UPDATE rides SET due_time = now() WHERE ride_id IN ({ids}) AND state = 'SCHEDULED'"
    wait_until(lambda: not world.sql(f"WITH due AS ({look_again} RETURNING 1) TABLE due"), "all to go out")
    assert {driver.await_offer().ride_id for driver in drivers} == {ride.ride_id for ride in rides}
    for ride in rides:
        operator.CancelRide(ride_id=ride.ride_id)


def test_a_driver_gets_their_reservations_in_order(world, here):
    driver, operator, far = world.driver(here), world.operator(), here.moved(east_m=9000)
    far_min = operator.quote(here, far).duration.ToSeconds() / 60
    first = book_ahead(operator, here, from_now(minutes=8), driver_id=driver.id)
    second = book_ahead(operator, far, from_now(minutes=far_min + 2), driver_id=driver.id)
    looked = f"SELECT 1 FROM rides WHERE ride_id = '{second.ride_id}' AND due_time > update_time"
    wait_until(lambda: world.sql(looked), "the timer to look")
    bring_forward(world, first, 2)
    assert driver.await_offer().ride_id == first.ride_id
    for ride in (second, first):
        operator.CancelRide(ride_id=ride.ride_id)


def test_a_reserved_driver_who_has_since_been_kept_from_the_rider_is_not_asked(world, here):
    reserved, other = world.drivers(here, here.moved(east_m=500))
    rider, operator = world.rider(), world.operator()
    ride = book_ahead(operator, here, from_now(days=1), driver_id=reserved.id, rider_id=rider.id)
    operator.PutBan(ban=pb.Ban(rider_id=rider.id, driver_id=reserved.id))
    bring_forward(world, ride, 2)
    wait_until(lambda: reserved.offers or other.offers, "an offer")
    assert (reserved.offers, other.await_offer().ride_id) == ([], ride.ride_id)
    operator.CancelRide(ride_id=ride.ride_id)


def test_max_wait_sets_how_long_a_ride_looks(world, here):
    rider, operator = world.rider(), world.operator()
    fare = rider.quote(here, here.moved(north_m=900))
    for wait in (timedelta(seconds=3601), timedelta(seconds=-5)):
        with refused("INVALID_ARGUMENT", "INVALID_FIELD", naming="max_wait"):
            rider.request(fare, max_wait=wait)
    patient = rider.request(fare, max_wait=timedelta(hours=1))
    hasty = operator.request(operator.quote(here, here.moved(north_m=900)), max_wait=timedelta(seconds=1))
    operator.await_state(hasty, pb.RIDE_STATE_UNMATCHED)
    waits = f"SELECT deadline_time - create_time FROM rides WHERE ride_id = '{patient.ride_id}'"
    assert world.sql(waits) == [["01:00:00"]]
    driver = world.driver(here)
    assert driver.await_offer().ride_id == patient.ride_id
    rider.CancelRide(ride_id=patient.ride_id)


def test_needs_are_matched_whatever_their_case_and_refused_if_no_car_has_them(world, here):
    ramp, cage = f"ramp {uuid.uuid4().hex[:8]}", f"cage {uuid.uuid4().hex[:8]}"
    operator, destination = world.operator(), here.moved(north_m=900)
    with refused("FAILED_PRECONDITION", "NEEDS_UNMET", naming=ramp):
        operator.quote(here, destination, needs=[ramp])
    fitted, plain = (
        world.driver_app(here, features=[f" {ramp.upper()} ", ramp]),
        world.driver_app(here, features=[cage]),
    )
    assert operator.GetDriver(driver_id=fitted.id).features == [ramp]
    with refused("FAILED_PRECONDITION", "NEEDS_UNMET", naming="all the needs"):
        operator.quote(here, destination, needs=[ramp, cage])

    fare = operator.quote(here, destination, needs=[ramp.title()])
    with refused("FAILED_PRECONDITION", "DRIVER_UNAVAILABLE", naming=ramp):
        operator.request(fare, driver_id=plain.id)
    ride = operator.request(fare, driver_id=fitted.id)
    assert fitted.connect().await_offer().needs == [ramp]
    operator.CancelRide(ride_id=ride.ride_id)


def test_the_only_driver_is_asked_again_after_missing_its_offer(world, here):
    driver, rider = world.driver(here), world.rider()
    ride = book_ahead(rider, here, from_now(minutes=2))
    driver.await_offer()
    driver.accept(driver.await_offer())
    assert "offer_timed_out" in history(world, ride)
    rider.CancelRide(ride_id=ride.ride_id)
