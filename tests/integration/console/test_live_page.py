"""Live: the map, the funnel, and what needs attention."""

import re
import time

import pytest

from console.steps import accepted_ride, listed_for_attention, markup
from support import Point, pb, wait_until
from support.browser import expect
from support.money import at_rest, finished_ride, steps_of

RECORD_DRAWING = """() => {
    const pen = document.querySelector("canvas.dots").getContext("2d");
    window.drawnAt = new Set();
    pen.drawImage = (sprite, x, y) => {
        drawnAt.add(x);
        CanvasRenderingContext2D.prototype.drawImage.call(pen, sprite, x, y);
    };
}"""


def test_cars_glide_and_turn_busy_and_stale(open_console, world, here):
    there = here.moved(east_m=120)
    car = world.driver(here)
    console = open_console(world)
    console.type_trip(here, there)
    start, end = console.pin("Pickup"), console.pin("Destination")
    wait_until(lambda: console.shape_at(start) == "free", "a free car")

    console.page.emulate_media(reduced_motion="no-preference")
    console.page.evaluate(RECORD_DRAWING)
    for step_m in range(20, 121, 20):
        car.move_to(here.moved(east_m=step_m))
        time.sleep(0.5)
    wait_until(lambda: console.shape_at(end) == "free", "the car to move")
    assert console.shape_at(start) is None
    # A car that only jumped could have been drawn at no more than the 7 places that it reported.
    wait_until(lambda: console.page.evaluate("drawnAt.size") > 7, "the car to glide")
    expect(console.region("Map")).to_contain_text("No map has been imported")
    legend = console.page.get_by_role("list", name="Cars in view")
    expect(legend).to_contain_text("1 free0 busy or paused0 stale")

    car.SetAvailability(availability=pb.AVAILABILITY_PAUSED)
    wait_until(lambda: console.shape_at(end) == "busy", "a paused car")
    car.pinging = False
    expect(legend).to_contain_text("0 free0 busy or paused1 stale")
    assert console.shape_at(end) == "stale"


def test_a_new_fleet_gets_its_tiles_its_funnel_and_its_lists(open_console, office):
    stack, place = office.stack, Point(10, 20)
    console = open_console(stack)
    expect(console.region("Map")).to_contain_text("There are no rides yet")
    expect(console.region("Map")).to_contain_text(markup("credit"))
    expect(console.page.locator("img.leaflet-tile-loaded").first).to_be_visible()
    assert "/2/2/1.svg" in office.tile_paths
    expect(console.group("First-offer acceptance")).to_contain_text("\N{EN DASH}0 of 0 offers")

    first, second = stack.drivers(place, place.moved(east_m=500))
    finished_ride(stack, place, driver=first)
    rider = stack.rider()
    ride = rider.book(place)
    first.decline(first.await_offer())
    second.accept(second.await_offer())
    rider.CancelRide(ride_id=ride.ride_id)
    expect(console.page.get_by_role("list", name="Cars in view")).to_contain_text("2 free")
    lonely = stack.rider().book(far := place.moved(north_m=40_000), passengers=2)
    console.operator.await_state(lonely, pb.RIDE_STATE_UNMATCHED)

    expect(console.group("Unmatched")).to_have_text("UnmatchedNo car in reach1")
    expect(console.group("Rides")).to_have_text("RidesRequested3Offered2Accepted2Completed1")
    expect(console.group("First-offer acceptance")).to_contain_text("50%1 of 2 offers")
    funnel = console.operator.GetFunnel()
    shown_s = re.search(r"([\d.]+) s median", console.group("Time to match").inner_text())[1]
    assert float(shown_s) == pytest.approx(
        funnel.time_to_match.p50.ToMilliseconds() / 1000, abs=0.06, rel=0.06
    )
    expect(console.group("Lease conflicts")).to_contain_text(re.compile(r"0%0 of \d+ claims"))
    expect(console.group("Position age")).to_contain_text(re.compile(r"\d s medianp90"))

    console.link("Rides").click()
    rows = console.page.locator("tbody tr")
    expect(rows).to_contain_text(["No car in reach", "Rider cancelled", "Completed"])
    console.link("Unmatched").click()
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text(f"{far.latitude:.5f}, {far.longitude:.5f}")
    console.page.get_by_label("Search by name").fill(f" {ride.ride_id} ")
    console.page.keyboard.press("Enter")
    expect(console.region("Explanation").locator("summary")).to_contain_text(["Accepted", "Declined"])


def test_an_alarm_is_on_every_page_and_first_in_the_list_until_it_is_cleared(open_console, office, here):
    stack = office.stack
    driver, ride = accepted_ride(stack, here, passenger=pb.Passenger(name="Pat"))
    _, newer = accepted_ride(stack, here.moved(north_m=20_000))
    driver.advance(ride, "ARRIVE", "START")
    driver.drive_to(spot := here.moved(east_m=400))
    console = open_console(stack, role="dispatcher")
    page = console.page
    expect(listed_for_attention(console, newer)).to_contain_text("Not moving")
    console.link("Drivers").click()
    page.evaluate("Object.defineProperty(document, 'hidden', {value: true, configurable: true})")
    driver.RaiseAlarm(ride_id=ride.ride_id, note=markup("help"))
    expect(page).to_have_title("ALARM · Drivers · Flagfall")
    expect(console.alert("Alarm from the driver")).to_contain_text("Pat")
    page.evaluate("delete document.hidden")

    console.link("Live").click()
    first = console.region("Needs attention").get_by_role("listitem").first
    expect(first).to_contain_text(re.compile("^Alarm.*Pat.*from the driver"))
    console.region("Map").get_by_title("Alarm").click()
    expect(console.group("Alarm")).to_contain_text(markup("help"))
    expect(console.group("Alarm")).to_contain_text(f"{spot.latitude:.5f}, {spot.longitude:.5f}")
    pickup, alarm = console.pin("Pickup"), console.pin("Alarm")
    assert alarm["x"] > pickup["x"] + 30 and alarm["y"] == pytest.approx(pickup["y"], abs=3)

    # A second alarm cannot be cleared unseen.
    console.button("Clear the alarm…").click()
    stack.rider(ride.rider_id).RaiseAlarm(ride_id=ride.ride_id)
    console.button("Clear the alarm").click()
    expect(console.alert("The ride changed")).to_be_visible()
    console.button("Close").click()
    driver.AdvanceRide(ride_id=ride.ride_id, action=pb.RIDE_ACTION_END_EARLY, reason=markup("threats"))
    expect(console.group("Alarm")).to_contain_text("from the driver and the rider")
    expect(page.locator(".summary")).to_contain_text(f"Ended early by the driver · {markup('threats')}")
    expect(page.locator(".title .badge")).to_have_text(["Alarm", "Cancelled", "Bill held"])

    console.button("Clear the alarm…").click()
    console.field("What was done").fill("Called both")
    console.button("Clear the alarm").click()
    expect(console.region("Timeline")).to_contain_text(re.compile("Alarm cleared.*Called both"))
    expect(console.alert("Alarm from")).to_have_count(0)
    expect(console.region("Map").get_by_title("Alarm")).to_have_count(0)
    expect(page).to_have_title(re.compile("^Ride"))
    for each in (ride, newer):
        stack.operator().ResolveRide(ride_id=each.ride_id, resolution=pb.RESOLUTION_CANCEL)


def test_rides_and_payments_in_trouble_are_listed_until_they_are_resolved(open_console, office, here):
    stack = office.stack
    (_, standing), (quiet, silent), (slow, late) = (
        accepted_ride(stack, here.moved(north_m=20_000 * number)) for number in range(3)
    )
    quiet.advance(silent, "ARRIVE", "START")
    quiet.pinging = False
    slow.advance(late, "ARRIVE", "START")
    stack.sql(
        f"UPDATE rides SET start_time = start_time - interval '1 hour' WHERE ride_id = '{late.ride_id}'"
    )
    payer = stack.rider()
    card = pb.Card(stripe_customer_id="cus_1", stripe_payment_method_id="pm_declined")
    stack.operator().SetRiderCard(rider_id=payer.id, card=card)
    *_, unpaid = finished_ride(stack, here.moved(east_m=20_000), payer, payment_method=pb.PAYMENT_METHOD_CARD)

    console = open_console(stack)

    def row(ride):
        return listed_for_attention(console, ride)

    troubles = {"Not moving": standing, "Driver silent": silent, "Overdue": late, "Payment stopped": unpaid}
    for trouble, ride in troubles.items():
        expect(row(ride)).to_contain_text(trouble)

    row(unpaid).click()
    console.button("Resolve payment…").click()
    console.page.get_by_label("Use accounts").check()
    console.button("Resolve").click()
    expect(console.region("Payment")).to_contain_text("Paid")
    assert steps_of(at_rest(stack, unpaid))[:2] == ["CHARGE CARD FAILED", "CHARGE ACCOUNT DONE"]

    console.link("Live").click()
    expect(row(late)).to_be_visible()
    for ride in (standing, silent, late):
        console.operator.CancelRide(ride_id=ride.ride_id)
    expect(console.region("Needs attention")).to_contain_text("Nothing needs attention")
