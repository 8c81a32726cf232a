"""An operator books a ride for a driver of their choice."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from support import in_city, pb, refused, wait_until
from support.by_hand import accepted_ride, direct, history, holding, propose
from support.money import audited
from support.outcomes import at_once
from support.topics import Topic


def booked_by(stack, operator):
    return stack.sql(f"SELECT ride_id FROM rides WHERE booker_id = '{operator.id}'")


def published(stack, topic, message, ride):
    with contextlib.closing(Topic(stack, topic, partitions=8)) as reader:
        records = [message.FromString(value) for _, value in reader.records_to_end()]
    return [record for record in records if record.ride_id == ride.ride_id]


def test_the_chosen_driver_is_asked_first_however_far_away(world, here):
    near, far = world.drivers(here, here.moved(east_m=20_000))
    operator = world.operator()
    ride = direct(operator, here, far, metadata=[("x-request-id", "by-phone")])
    assert (ride.state, ride.version) == (pb.RIDE_STATE_OFFERED, 2)

    offer = far.await_offer()
    assert far.accept(offer).driver.driver_id == far.id
    drive = operator.quote(far.position, here).duration
    assert offer.pickup_eta.ToSeconds() == pytest.approx(drive.ToSeconds(), abs=1)
    far.advance(ride, "ARRIVE", "START", "COMPLETE")
    assert near.offers == []

    offered = operator.ListRideEvents(ride_id=ride.ride_id).events[1]
    assert (offered.kind, offered.driver_id, offered.offer_id) == ("offered", far.id, offer.offer_id)
    assert (offered.actor_role, offered.actor_id) == ("operator", operator.id)
    (only,) = operator.ExplainRide(ride_id=ride.ride_id).rounds
    assert [(asked.driver_id, asked.outcome) for asked in only.candidates] == [(far.id, "ACCEPTED")]

    wait_until(lambda: not world.sql(f"SELECT 1 FROM outbox WHERE key = '{ride.ride_id}'"), "the relay")
    events = published(world, "ride.events", pb.RideEvent, ride)
    assert [event.kind for event in events[:3]] == ["requested", "offered", "accepted"]
    assert not events[1].driver_polls
    assert {event.request_id for event in events} == {"by-phone"}
    assert published(world, "ride.requests", pb.DispatchRequest, ride) == []


@pytest.mark.parametrize("kind", ["declined", "offer_timed_out", "offer_undelivered"])
def test_an_offer_that_is_not_accepted_leaves_the_ride_to_the_matcher(world, here, kind):
    other = world.driver(here)
    far = here.moved(east_m=9000)
    # A driver who has never connected owes no receipt.
    chosen = world.driver_app(far) if kind == "offer_timed_out" else None
    chosen = chosen or world.driver(far, sending_receipts=kind == "declined")
    ride = direct(world.operator(), here, chosen)
    if kind == "declined":
        chosen.decline(chosen.await_offer())
    other.accept(other.await_offer())
    assert history(world, ride) == ["requested", "offered", kind, "offered", "accepted"]
    other.advance(ride, "ARRIVE", "START", "COMPLETE")


def test_a_driver_with_no_position_is_offered_it_with_no_eta(world, here):
    driver, operator = world.driver_app(here), world.operator()
    ride = direct(operator, here, driver)
    offer = driver.connect().await_offer()
    assert offer.ride_id == ride.ride_id and not offer.HasField("pickup_eta")
    operator.CancelRide(ride_id=ride.ride_id)


def test_the_eta_is_by_road(city):
    driver, operator, pickup = city.driver(in_city(2, 2)), city.operator(), in_city(9, 9)
    operator.request(operator.quote(pickup, in_city(4, 4)), driver_id=driver.id)
    drive = operator.quote(driver.position, pickup)
    assert not drive.estimated
    assert driver.await_offer().pickup_eta.ToSeconds() == pytest.approx(drive.duration.ToSeconds(), abs=2)


@pytest.mark.parametrize(
    ("cause", "fields"),
    [
        ("suspended", {"suspended": True}),
        ("vehicle type is xl", {"vehicle_type": "xl"}),
        ("too few seats", {"seats": 2}),
    ],
)
def test_an_unfit_driver_is_refused_and_nothing_is_booked(world, here, cause, fields):
    driver, operator = world.driver_app(here, **fields), world.operator()
    with refused("FAILED_PRECONDITION", "DRIVER_UNAVAILABLE", naming=cause):
        operator.request(operator.quote(here, here.moved(north_m=900), passengers=3), driver_id=driver.id)
    assert booked_by(world, operator) == []


def test_a_driver_who_is_not_free_is_refused_and_the_key_is_not_spent(world, here):
    operator = world.operator()
    book = partial(operator.request, operator.quote(here, here.moved(north_m=900)), idempotency_key="one")
    _, busy, _ = accepted_ride(world, here)
    paused, off_duty = world.driver_app(here), world.driver_app(here)
    paused.SetAvailability(availability=pb.AVAILABILITY_PAUSED)
    off_duty.SetAvailability(availability=pb.AVAILABILITY_OFF_DUTY)
    causes = {busy.id: "another ride", paused.id: "paused", off_duty.id: "off duty", "no one": "registered"}
    for driver_id, cause in causes.items():
        with refused("FAILED_PRECONDITION", "DRIVER_UNAVAILABLE", naming=cause):
            book(driver_id=driver_id)
    assert booked_by(world, operator) == []
    assert book(driver_id=world.driver_app(here).id).state == pb.RIDE_STATE_OFFERED


def test_a_refused_booking_leaves_the_driver_free(world, here):
    rider, driver, operator = world.rider(), world.driver_app(here), world.operator()
    with refused("FAILED_PRECONDITION", "PAYMENT_METHOD_UNAVAILABLE"):
        direct(operator, here, driver, rider_id=rider.id, payment_method=pb.PAYMENT_METHOD_ACCOUNT)
    assert direct(operator, here, driver).state == pb.RIDE_STATE_OFFERED


def test_only_an_operator_names_a_driver(world, here):
    with refused("PERMISSION_DENIED", "ROLE_NOT_ALLOWED", naming="driver_id"):
        direct(world.rider(), here, world.driver_app(here))
    with refused("INVALID_ARGUMENT", "INVALID_FIELD", naming="driver_id"):
        direct(world.operator(), here, world.user("driver", "d" * 129))


def test_retries_make_one_ride_and_one_offer(world, here):
    driver, operator = world.driver_app(here), world.operator()
    fare = operator.quote(here, here.moved(north_m=900))
    book = partial(operator.request, fare, driver_id=driver.id, idempotency_key="one")
    (ride_id,) = {ride.ride_id for ride in at_once(*[book] * 12)}
    operator.CancelRide(ride_id=ride_id)
    assert book().state == pb.RIDE_STATE_CANCELLED
    assert world.sql(f"SELECT ride_id FROM offers WHERE driver_id = '{driver.id}'") == [[ride_id]]


def test_a_driver_who_changes_during_the_call_is_judged_again(world, here):
    driver, operator = world.driver_app(here), world.operator()
    suspension = f"UPDATE drivers SET suspended = true, version = version + 1 WHERE driver_id = '{driver.id}'"
    waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE 'WITH vetted%'"
    with ThreadPoolExecutor() as threads:
        with holding(world, suspension):
            booking = threads.submit(direct, operator, here, driver)
            wait_until(lambda: world.sql(waiting), "the booking to wait for the driver")
        with refused("FAILED_PRECONDITION", "DRIVER_UNAVAILABLE", naming="suspended"):
            booking.result()
    assert booked_by(world, operator) == []


def test_of_operators_and_matchers_who_race_for_a_driver_one_holds_them(world, here):
    operator = world.operator()
    for _ in range(5):
        driver = world.driver_app(here)
        fares = [operator.quote(here, here.moved(north_m=900)) for _ in range(4)]
        rides = [world.rider().book(here) for _ in range(2)]
        calls = [partial(operator.request, fare, driver_id=driver.id) for fare in fares]
        calls += [lambda ride=ride, driver=driver: propose(world, ride, driver)[0] for ride in rides]
        winners = [result for result in at_once(*calls) if result != "DRIVER_UNAVAILABLE"]
        # On a machine that stalls, one offer can lapse before the last call. The audit finds any overlap.
        assert len(world.sql(f"SELECT 1 FROM offers WHERE driver_id = '{driver.id}'")) == len(winners) >= 1
    audited(world)
