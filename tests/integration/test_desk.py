"""What a dispatcher on the phone asks for: the caller, the cars, and a ride for one of them."""

import random
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from support import pb, refused
from support.outcomes import at_once


@pytest.fixture
def desk(world):
    return world.user("dispatcher")


@pytest.fixture
def digits(request):
    """The last eight of a phone number that no other test has."""
    return str(random.Random(request.node.nodeid).randrange(10**7, 10**8))


def tomorrow():
    return datetime.now(UTC) + timedelta(days=1)


def book(booker, start, end, phone="", **fields):
    fare = booker.QuoteFare(pickup=start, destination=end, pickup_time=tomorrow())
    return booker.request(
        fare, passenger=pb.Passenger(name="Mrs Okafor" * bool(phone), phone=phone), **fields
    )


def named(point, address):
    return pb.Place(location=point.lat_lng, address=address)


def test_a_caller_is_known_in_any_spelling(desk, here, digits):
    home, shop, clinic = (named(here.moved(east_m=500 * n), name) for n, name in enumerate("HSC"))
    first = book(desk, home, clinic, f"+336{digits}")
    desk.CancelRide(ride_id=first.ride_id)
    book(desk, home, shop, f"06 {digits[:4]} {digits[4:]}")
    book(desk, home, shop, f"(06) {digits[:2]}.{digits[2:]}")
    last = book(desk, clinic, home, f"00336-{digits}")
    book(desk, shop, clinic, f"+336{digits}0")  # It has those digits, and is another number.

    for spelling in (f"+33 6 {digits}", f"06{digits}", f"tel:{'-'.join(digits)}"):
        caller = desk.LookUpCaller(phone=spelling)
        assert (caller.name, caller.rider_id, len(caller.open_rides)) == ("Mrs Okafor", last.rider_id, 3)
        assert [place.address for place in caller.usual_places] == ["H", "C", "S"]
        trips = [trip.pickup.address + trip.destination.address for trip in caller.usual_trips]
        assert trips == ["HS", "CH", "HC"]


def test_a_customer_is_known_by_their_record_and_not_by_who_booked_for_them(world, desk, here, digits):
    hotel, customer = world.rider(), world.rider()
    book(hotel, named(here, "Hotel"), named(here.moved(east_m=900), "Port"), digits)
    assert desk.LookUpCaller(phone=digits).rider_id == ""

    world.operator().PutRider(rider_id=customer.id, display_name="Ada Okafor", phone=f"+377 {digits}")
    book(customer, named(here, "Home"), named(here.moved(east_m=900), "Port"))
    world.operator().PutBan(ban=pb.Ban(rider_id=customer.id))
    caller = desk.LookUpCaller(phone=digits)
    assert (caller.name, caller.rider_id, caller.banned) == ("Ada Okafor", customer.id, True)
    assert [place.address for place in caller.usual_places] == ["Port", "Home", "Hotel"]


def test_a_caller_is_booked_under_a_customer_only_on_an_operators_word(world, desk, digits):
    operator, customer, other = world.operator(), world.rider(), world.rider()
    other.PutRider(display_name="Bo", phone=digits)
    assert desk.LookUpCaller(phone=digits) == pb.Caller(name="Bo")

    operator.PutRider(rider_id=customer.id, display_name="Ada", phone=digits)
    customer.PutRider(display_name="Ada Okafor", phone=f"+377 {digits}")
    assert desk.LookUpCaller(phone=digits) == pb.Caller(name="Ada Okafor", rider_id=customer.id)

    operator.PutRider(rider_id=other.id, phone=digits)
    assert desk.LookUpCaller(phone=digits).rider_id == ""
    customer.PutRider(phone=digits[::-1])
    assert desk.LookUpCaller(phone=digits[::-1]).rider_id == ""
    assert desk.LookUpCaller(phone=digits).rider_id == other.id


def test_a_stranger_has_nothing_and_a_fragment_is_refused(desk, digits):
    assert desk.LookUpCaller(phone=digits) == pb.Caller()
    with refused("INVALID_ARGUMENT", naming="6 digits"):
        desk.LookUpCaller(phone="withheld")


def test_those_who_can_come_are_first_and_in_order_of_time(world, desk, here):
    far = world.driver(here.moved(north_m=900), display_name="Far", call_sign="9")
    near = world.driver(here.moved(north_m=500))
    small = world.driver(here.moved(north_m=200), seats=1)
    busy = world.driver(here.moved(north_m=100))
    desk.request(desk.quote(here, here.moved(east_m=3000)), driver_id=busy.id)
    busy.accept(busy.await_offer())
    ride = desk.request(desk.quote(here, here.moved(east_m=900), passengers=2), driver_id=far.id)
    far.accept(far.await_offer())

    listed = desk.ListCandidates(ride_id=ride.ride_id).candidates
    assert [(each.driver_id, each.hindrance) for each in listed] == [
        (near.id, ""),
        (small.id, "UNSUITABLE"),
        (far.id, "BUSY"),
        (busy.id, "BUSY"),  # Nearest of all, with a long trip to make first.
    ]
    assert (listed[2].display_name, listed[2].call_sign, listed[2].rides_held) == ("Far", "9", 1)
    assert desk.ListCandidates(pickup=here.lat_lng).candidates[0].driver_id == small.id


@pytest.mark.parametrize("steps", [None, (), ("ARRIVE",), ("ARRIVE", "START")])
def test_a_ride_is_taken_from_one_driver_and_given_to_another(world, desk, here, steps):
    first, chosen = world.driver(here), world.driver(here.moved(north_m=20_000))
    ride = desk.request(desk.quote(here, here.moved(east_m=900)), driver_id=first.id)
    if steps is not None:
        ride = first.accept(first.await_offer())
        first.await_ride(ride)
        first.drive_to(here)
        ride = first.advance(ride, *steps)
    for _ in range(2):
        desk.AssignRide(ride_id=ride.ride_id, driver_id=chosen.id, expected_version=ride.version)
    assert chosen.accept(chosen.await_offer()).ride_id == ride.ride_id
    first.await_state(lambda state: not state.rides and not state.HasField("offer"))
    events = desk.ListRideEvents(ride_id=ride.ride_id).events[ride.version :]
    assert [(each.kind, each.actor_id) for each in events[:2]] == [
        ("redispatched", desk.id),
        ("offered", desk.id),
    ]


def test_a_waiting_ride_goes_to_a_car_that_the_matcher_would_not_reach(world, desk, here):
    chosen = world.driver(here.moved(north_m=50_000))
    ride = desk.request(desk.quote(here, here.moved(east_m=900)), max_wait=timedelta(minutes=5))
    assert desk.AssignRide(ride_id=ride.ride_id, driver_id=chosen.id).version == ride.version + 1
    assert chosen.await_offer().ride_id == ride.ride_id


def test_a_refusal_leaves_the_ride_with_its_driver(world, desk, here):
    first, small, free = (world.driver(here, seats=seats) for seats in (4, 1, 4))
    booked = desk.request(desk.quote(here, here.moved(east_m=900), passengers=2), driver_id=first.id)
    ride = first.accept(first.await_offer())
    with refused("FAILED_PRECONDITION", "DRIVER_UNAVAILABLE", naming="seats"):
        desk.AssignRide(ride_id=ride.ride_id, driver_id=small.id)
    with refused("ABORTED"):
        desk.AssignRide(ride_id=ride.ride_id, driver_id=free.id, expected_version=booked.version)
    world.operator().PutBan(ban=pb.Ban(rider_id=booked.rider_id, driver_id=free.id))
    with refused("FAILED_PRECONDITION", "DRIVER_UNAVAILABLE", naming="kept from"):
        desk.AssignRide(ride_id=ride.ride_id, driver_id=free.id)
    assert desk.get(ride).version == ride.version


def test_a_reservation_moves_between_drivers(world, desk, here):
    first, second = world.driver(here), world.driver(here)
    ride = book(desk, here.place, here.moved(east_m=900).place)
    for driver in (first, second):
        assert desk.AssignRide(ride_id=ride.ride_id, driver_id=driver.id).reserved_driver_id == driver.id
        driver.await_state(lambda state: state.next_reservation.ride_id == ride.ride_id)
    first.await_state(lambda state: not state.HasField("next_reservation"))
    kinds = [event.kind for event in desk.ListRideEvents(ride_id=ride.ride_id).events]
    assert kinds == ["scheduled", "reserved", "unreserved", "reserved"]

    other = book(desk, here.place, here.moved(east_m=900).place)
    with refused("FAILED_PRECONDITION", "DRIVER_UNAVAILABLE", naming=ride.ride_id):
        desk.AssignRide(ride_id=other.ride_id, driver_id=second.id)


def test_dispatchers_at_once_cannot_reserve_a_driver_twice(world, desk, here):
    for _ in range(3):
        driver = world.driver(here)
        rides = [book(desk, here.place, here.moved(east_m=900).place) for _ in range(6)]
        calls = [partial(desk.AssignRide, ride_id=ride.ride_id, driver_id=driver.id) for ride in rides]
        assert at_once(*calls).count("DRIVER_UNAVAILABLE") == len(rides) - 1
        assert [desk.get(ride).reserved_driver_id for ride in rides].count(driver.id) == 1
