"""One ride, and what staff can do about it."""

import re
import uuid

import pytest

from console.steps import accepted_ride, click_while_accepting, listed_for_attention, refund, write_tariff
from support import pb, wait_until
from support.browser import expect
from support.money import at_rest, finished_ride


def test_a_ride_is_resolved_only_as_the_operator_saw_it(open_console, world, here):
    driver, ride = accepted_ride(world, here)
    console = open_console(world)
    page = console.page
    console.open_ride(ride)
    expect(console.region("Explanation")).to_contain_text("1 car considered within 3 km")
    console.button("Resolve…").click()
    page.get_by_label("Cancel the ride").check()
    driver.advance(ride, "ARRIVE")
    console.button("Resolve").click()
    expect(console.alert("The ride changed")).to_be_visible()
    assert console.operator.get(ride).state == pb.RIDE_STATE_ARRIVED
    page.keyboard.press("Escape")
    expect(console.button("Resolve…")).to_be_focused()

    def resolve(option, bill=None):
        console.button("Resolve…").click()
        page.get_by_label(option).check()
        if bill:
            page.get_by_label("Bill, in USD").fill(bill)
        console.button("Resolve").click()

    expect(console.region("Timeline")).to_contain_text("Arrived")
    resolve("Complete the ride", "4.1")
    ended = console.operator.await_state(ride, pb.RIDE_STATE_COMPLETED)
    assert ended.final_price.minor_units == 410
    expect(console.region("Timeline")).to_contain_text(f"by {console.operator.id}")
    expect(console.button("Resolve…")).to_be_hidden()

    console.button("Promote…").click()
    console.button("Promote").click()
    expect(console.region("Trail")).to_contain_text("Every ping is kept")
    assert console.operator.GetTrail(ride_id=ride.ride_id).HasField("promote_time")
    console.button("Release…").click()
    console.button("Release").click()
    expect(console.button("Release…")).to_be_hidden()
    assert not console.operator.GetTrail(ride_id=ride.ride_id).HasField("promote_time")

    for option, kind in {
        "Find another driver": "redispatched",
        "Cancel the ride": "operator_cancelled",
    }.items():
        _, ride = accepted_ride(world, here, driver)
        console.open_ride(ride)
        resolve(option)
        expect(page.get_by_text("The ride is resolved.")).to_be_visible()
        assert kind in [event.kind for event in console.operator.ListRideEvents(ride_id=ride.ride_id).events]
        if kind == "redispatched":
            console.operator.CancelRide(ride_id=ride.ride_id)

    console.visit(f"/rides/{uuid.uuid4()}")
    expect(console.alert("There is no ride with this id")).to_be_visible()


@pytest.mark.parametrize("ending", ["COMPLETE", "END_EARLY"])
def test_an_operator_sets_a_held_bill(open_console, world, here, ending):
    console = open_console(world)
    rider, driver = world.rider(), world.driver(here)
    console.operator.SetRiderAccount(
        rider_id=rider.id, credit_limit=pb.Money(currency_code="USD", minor_units=10_000)
    )
    rider.request(rider.quote(here, here.moved(north_m=900)), payment_method=pb.PAYMENT_METHOD_ACCOUNT)
    ride = driver.advance(driver.accept(driver.await_offer()), "ARRIVE", "START")
    reason = "A flat tyre" if ending == "END_EARLY" else ""
    driver.AdvanceRide(ride_id=ride.ride_id, action=f"RIDE_ACTION_{ending}", reason=reason)

    listed_for_attention(console, ride).filter(has_text="Bill held").click()
    console.button("Set the bill…").click()
    console.page.get_by_label("Bill, in USD").fill("2.5")
    console.button("Set the bill").click()
    expect(console.region("Payment")).to_contain_text("$2.50 · Account Paid")
    expect(console.region("Timeline")).to_contain_text("Bill set")
    expect(console.button("Set the bill…")).to_be_hidden()
    console.link(rider.id).click()
    expect(console.region("Account")).to_contain_text("Owes $2.50")


def test_a_redispatch_in_mid_trip_sends_a_car_to_the_passenger_and_splits_the_fare(open_console, world, here):
    first, ride = accepted_ride(world, here)
    first.advance(ride, "ARRIVE", "START")
    second = world.driver(here.moved(north_m=450))
    console = open_console(world)
    page = console.page
    console.open_ride(ride)
    ends = console.pin("Pickup"), console.pin("Destination")
    console.button("Resolve…").click()
    page.get_by_label("Find another driver").check()
    page.get_by_label("This driver's part").fill("1.25")
    console.field("The passenger's position").fill("the station")
    console.button("Resolve").click()
    expect(console.alert("latitude and longitude")).to_be_visible()
    console.button("Point on the map").click()
    page.mouse.click(**{axis: (ends[0][axis] + ends[1][axis]) / 2 for axis in "xy"})
    expect(console.field("The passenger's position")).to_have_value(re.compile(r"^-?\d"))
    click_while_accepting(console.button("Resolve"), second)

    ride = console.operator.get(ride)
    assert ride.driver.driver_id == second.id and second.position.distance_m(ride.pickup.location) < 30
    expect(page.locator(".summary")).to_contain_text(f"First pickup{here.latitude:.5f}")
    second.carry(ride)
    expect(console.region("Payment")).to_contain_text(f"Earlier drivers$1.25 for {first.id}")


@pytest.mark.long
def test_refunds_are_exact_and_made_once_and_an_outage_is_shown(open_console, office, here):
    stack = office.stack
    _, driver, ride = finished_ride(stack, here)
    driver.SetAvailability(availability=pb.AVAILABILITY_OFF_DUTY)
    console = open_console(stack)
    console.open_ride(ride)
    console.button("Refund…").click()
    expect(console.page.get_by_role("dialog")).to_contain_text("Up to ¥12,345")
    refund(console, "10.5")
    expect(console.alert("no decimals")).to_be_visible()
    refund(console, "345")
    expect(console.region("Payment")).to_contain_text("Refunded¥345")
    assert at_rest(stack, ride).refunded.minor_units == 345

    stack.stop("ride")
    expect(console.alert("The connection to Flagfall is lost")).to_be_visible()
    latecomer = open_console(stack, signed_in=False)
    latecomer.visit(f"token={latecomer.operator.token}")
    expect(latecomer.page.get_by_role("heading")).to_have_text("No connection")
    # Stripe cannot take every amount of a currency that has three decimals.
    write_tariff(office.tariff, "KWD")
    stack.settings["STRIPE_SECRET_KEY"] = ""
    stack.up()
    expect(console.alert("lost")).to_be_hidden()
    expect(latecomer.region("Waiting")).to_be_visible()
    latecomer.close()

    *_, ride = finished_ride(stack, here)
    console.open_ride(ride)
    console.button("Refund…").click()
    expect(console.page.get_by_label("Amount, in KWD")).to_have_value("12.345")
    for amount, complaint in [("1,250", "like 1.250"), ("13", "left"), ("0.0005", "at most 3 decimals")]:
        refund(console, amount)
        expect(console.alert(complaint)).to_be_visible()
    # While the page cannot see the first refund, a new dialog is still a retry of it.
    console.page.route("**/payment", lambda route: route.abort())
    with console.losing_one_answer(":refund"):
        refund(console, "1.005")
    console.button("Close").click()
    console.button("Refund…").click()
    refund(console, "1.005")
    expect(console.page.get_by_role("dialog")).to_be_hidden()
    console.page.unroute("**/payment")
    expect(console.region("Payment")).to_contain_text("RefundedKWD 1.005")
    assert at_rest(stack, ride).refunded.minor_units == 1005
    console.button("Refund…").click()
    refund(console, "1.005")
    expect(console.region("Payment")).to_contain_text("RefundedKWD 2.010")


def test_a_street_hail_shows_its_meter_and_no_destination(open_console, world, here):
    """This stack has no map, so the meter goes by straight lines."""
    driver = world.driver(here)
    ride = driver.HailRide(pickup=here.place, idempotency_key=str(uuid.uuid4()))
    driver.await_ride(ride)
    for north_m in range(100, 900, 100):
        driver.move_to(here.moved(north_m=north_m))
    wait_until(lambda: driver.ReadMeter(ride_id=ride.ride_id).meter.distance_meters == 800, "the meter")
    driver.advance(ride, "COMPLETE")
    console = open_console(world)
    console.open_ride(ride)
    for text in ("Not given", "Hailed in the street", "800 m in"):
        expect(console.page.get_by_text(text)).to_be_visible()
