"""A ride's link, and the text messages that carry it."""

from datetime import UTC, datetime, timedelta

import pytest

from support import pb, refused, wait_until
from support.apps import Inbox, User
from support.carrier import UNREACHABLE, Carrier
from support.money import at_rest, finished_ride

PUBLIC_URL = "https://taxi.example"


@pytest.fixture(scope="module")
def carrier():
    started = Carrier()
    yield started
    started.close()


@pytest.fixture(scope="module")
def texting(start_module_stack, carrier):
    named = {"PUBLIC_URL": PUBLIC_URL, "FLEET_NAME": "Taxis & Fils", "LOCALE": "fr-MC"}
    return start_module_stack(LINK_LIFETIME_MS=0, **named, **carrier.settings)


def stranger(stack):
    return User(stack, "nobody", token=None)


def book_for(booker, here, phone, **quote_fields):
    fare = booker.quote(here, here.moved(north_m=900), **quote_fields)
    return booker.request(fare, passenger=pb.Passenger(name="Mme Blanc", phone=phone))


def code_of(stack, ride):
    return stack.operator().GetRideLink(ride_id=ride.ride_id).code


def test_a_link_follows_a_ride_to_its_receipt_and_rating(world, here):
    driver, desk, anyone = world.driver(here.moved(north_m=300)), world.operator(), stranger(world)
    ride = book_for(desk, here, "+37799000001")
    code = code_of(world, ride)
    seen = Inbox(anyone.WatchLinkedRide(code=code))
    ride = driver.accept(driver.await_offer())
    wait_until(lambda: [each for each in seen.messages if each.pickup_eta.seconds], "the car and its ETA")
    with refused("FAILED_PRECONDITION", "WRONG_STATE"):
        anyone.RateLinkedRide(code=code, stars=5)

    ended = driver.carry(ride)
    assert seen.await_end() == "OK" and seen.all("ride")[-1].final_price == ended.final_price
    wait_until(lambda: desk.get(ride).payment_state == pb.PAYMENT_STATE_PAID, "the payment")
    receipt = anyone.GetLinkedReceipt(code=code)
    assert receipt.total == ended.final_price
    for private in (driver.id, ride.rider_id, "37799000001"):
        assert private not in str([*seen.messages, receipt])

    anyone.RateLinkedRide(code=code, stars=1, comment="Left my bags in the road")
    (case,) = desk.ListCases(ride_id=ride.ride_id).cases
    assert case.text == "Left my bags in the road"


def test_a_link_cancels_as_the_rider_would(world, here):
    ride = book_for(world.operator(), here, "+37799000002")
    cancelled = stranger(world).CancelLinkedRide(code=code_of(world, ride))
    assert cancelled.end_reason == pb.END_REASON_RIDER_CANCELLED
    assert not cancelled.rider_id and not cancelled.HasField("passenger")


def test_a_code_opens_only_its_own_ride(world, here):
    rider = world.rider()
    mine, other = rider.book(here), world.rider().book(here)
    code = rider.GetRideLink(ride_id=mine.ride_id).code
    with refused("NOT_FOUND", "RIDE_NOT_FOUND"):
        rider.GetRideLink(ride_id=other.ride_id)
    borrowed = other.ride_id.replace("-", "") + code[32:]
    altered = code[:-1] + ("1" if code[-1] == "0" else "0")
    for wrong in ("", code[:32], code[:-1], code + "0", altered, borrowed, "é" * 28):
        with refused("NOT_FOUND", "LINK_NOT_FOUND"):
            next(stranger(world).WatchLinkedRide(code=wrong))
        with refused("NOT_FOUND", "LINK_NOT_FOUND"):
            rider.CancelLinkedRide(code=wrong)


def test_a_link_expires(texting, here):
    ride = texting.rider().book(here)
    code, anyone = code_of(texting, ride), stranger(texting)
    anyone.CancelLinkedRide(code=code)
    for call in (lambda **fields: next(anyone.WatchLinkedRide(**fields)), anyone.GetLinkedReceipt):
        with refused("NOT_FOUND", "LINK_NOT_FOUND"):
            call(code=code)


def test_a_link_shows_no_address_once_the_desk_has_cancelled(world, here):
    desk, anyone = world.user("dispatcher"), stranger(world)
    home = pb.Place(location=here.lat_lng, address="7 rue Basse", note="Key under the mat")
    ride = desk.request(desk.QuoteFare(pickup=home, destination=here.moved(north_m=900).place))
    code = code_of(world, ride)
    assert next(anyone.WatchLinkedRide(code=code)).ride.pickup == home
    desk.CancelRide(ride_id=ride.ride_id)
    for seen in (next(anyone.WatchLinkedRide(code=code)).ride, anyone.CancelLinkedRide(code=code)):
        assert seen.state == pb.RIDE_STATE_CANCELLED
        assert home.address not in str(seen) and home.note not in str(seen)
    assert desk.get(ride).pickup == home


def test_a_link_goes_with_its_rider_and_not_with_its_driver(world, here):
    rider, driver, ride = finished_ride(world, here)
    at_rest(world, ride)
    code, anyone, operator = code_of(world, ride), stranger(world), world.operator()
    operator.ErasePerson(driver_id=driver.id)
    assert next(anyone.WatchLinkedRide(code=code)).ride.ended and anyone.GetLinkedReceipt(code=code).total

    operator.ErasePerson(rider_id=rider.id)
    for call in (
        lambda: next(anyone.WatchLinkedRide(code=code)),
        lambda: anyone.GetLinkedReceipt(code=code),
        lambda: anyone.RateLinkedRide(code=code, stars=1, comment="Mme Blanc here"),
        lambda: operator.GetRideLink(ride_id=ride.ride_id),
    ):
        with refused("NOT_FOUND", "LINK_NOT_FOUND"):
            call()
    assert next(operator.WatchRide(ride_id=ride.ride_id)).ride.ended


def test_the_desks_passenger_is_told_of_their_car(texting, carrier, here):
    driver = texting.driver(here.moved(north_m=300), plate="MC 42")
    ride = book_for(texting.user("dispatcher"), here, "0033 (0)6.12.34.56.78")
    driver.accept(driver.await_offer())
    link = f"{PUBLIC_URL}/ride/#{code_of(texting, ride)}"
    assert (
        carrier.await_text("+33612345678", "route")
        == f"Taxis & Fils: Votre voiture MC 42 est en route. {link}"
    )
    driver.fetch(ride)
    carrier.await_text("+33612345678", "est là")
    assert len(carrier.texts_to("+33612345678")) == 2


def test_a_rider_cannot_have_a_number_texted_but_staff_can(texting, carrier, here):
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    desk = texting.operator()
    ride = book_for(texting.rider(), here, "+37799000003", pickup_time=tomorrow)
    book_for(desk, here, "+37799000004", pickup_time=tomorrow)
    carrier.await_text("+37799000004", "est réservée")
    assert desk.TextRideLink(ride_id=ride.ride_id).can_text
    assert [carrier.await_text("+37799000003", "Suivez")] == carrier.texts_to("+37799000003")


def test_a_number_that_cannot_be_texted_is_named_as_such(world, texting, here):
    for stack, cause in ((texting, "country's code"), (world, "sms-account")):
        ride = book_for(stack.operator(), here, "06 12 34 56 78")
        assert not stack.operator().GetRideLink(ride_id=ride.ride_id).can_text
        with refused("FAILED_PRECONDITION", "CANNOT_TEXT", naming=cause):
            stack.operator().TextRideLink(ride_id=ride.ride_id)


def test_a_carriers_outage_is_tried_again_and_its_refusal_is_not(texting, carrier, here):
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    book_for(texting.operator(), here, UNREACHABLE, pickup_time=tomorrow)
    carrier.await_text(UNREACHABLE, "réservée")
    carrier.failures = 1
    ride = book_for(texting.operator(), here, "+37799000005", pickup_time=tomorrow)
    hurry = f"UPDATE texts SET due_time = now() WHERE attempts = 1 AND ride_id = '{ride.ride_id}' RETURNING 1"
    wait_until(lambda: texting.sql(hurry), "the failure")
    carrier.await_text("+37799000005", "réservée")
    assert len(carrier.texts_to(UNREACHABLE)) == 1
    assert "21211" in texting.recent_warnings() and UNREACHABLE not in texting.recent_warnings()
