"""The desk's map and lists, its sounds, and the dispatch figures."""

import re
import time
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from console.steps import (
    accepted_ride,
    assert_accessible,
    click_while_accepting,
    listed_for_attention,
    markup,
)
from support import Point, pb, wait_until
from support.browser import expect
from support.money import at_rest, finished_ride, steps_of

LISTS = ("Needs attention", "Waiting", "Due within the hour", "Active")
RECORD_DRAWING = """() => {
    const pen = document.querySelector("canvas.dots").getContext("2d");
    window.drawnAt = new Set();
    pen.drawImage = (sprite, x, y) => {
        drawnAt.add(x);
        CanvasRenderingContext2D.prototype.drawImage.call(pen, sprite, x, y);
    };
}"""
# The oscillators that have been started, and those of them that nothing has told to stop.
RECORD_SOUND = """() => {
    const { start, stop } = AudioScheduledSourceNode.prototype;
    [window.started, window.endless] = [[], new Set()];
    OscillatorNode.prototype.start = function (when) {
        started.push(this);
        endless.add(this);
        start.call(this, when);
    };
    OscillatorNode.prototype.stop = function (when) {
        endless.delete(this);
        stop.call(this, when);
    };
}"""
SIREN_IS_HEARD = "[...endless].some((each) => each.context.state === 'running')"
# Worse than any browser: the tab's timers do not fire at all.
HIDE_AND_THROTTLE = """() => {
    const realTimeout = setTimeout;
    window.timersDropped = 0;
    Object.defineProperty(document, "hidden", { value: true, configurable: true });
    window.setTimeout = () => -++timersDropped;
    window.showAgain = () => {
        window.setTimeout = realTimeout;
        delete document.hidden;
        document.dispatchEvent(new Event("visibilitychange"));
    };
}"""
# As a browser does until the page is touched. A driven one counts the test's own calls as touches.
BLOCK_SOUND = """window.AudioContext = class extends AudioContext {
    constructor() {
        super();
        this.suspend();
    }
}"""
RECORD_TAGS = """{
    const { fillText } = CanvasRenderingContext2D.prototype;
    const { drawImage } = CanvasRenderingContext2D.prototype;
    window.tags = new Set();
    CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
        this.canvas.text = text;
        fillText.call(this, text, ...rest);
    };
    CanvasRenderingContext2D.prototype.drawImage = function (image, ...rest) {
        if (this.canvas.matches(".dots") && image.text) tags.add(image.text);
        drawImage.call(this, image, ...rest);
    };
}"""


def listed_in(console, name, ride):
    return (
        console.region(name)
        .get_by_role("listitem")
        .filter(has=console.page.locator(f"a[href$='{ride.ride_id}']"))
    )


def test_a_ride_goes_from_list_to_list_with_its_eta_and_its_cars_call_sign(open_console, world, here):
    sign, far = uuid.uuid4().hex[:4], here.moved(east_m=2000)
    car = world.driver(far, display_name="Ana Costa", call_sign=sign)
    console = open_console(world, signed_in=False, role="dispatcher")
    page, operator = console.page, console.operator
    page.add_init_script(RECORD_TAGS)
    console.sign_in(operator.token)
    # More than a screen holds, and yet the list below them must stay in sight.
    *crowd, soon, later = (
        operator.request(
            operator.quote(here.moved(north_m=30_000), here, pickup_time=datetime.now(UTC) + ahead)
        )
        for ahead in (timedelta(minutes=minutes) for minutes in [55] * 12 + [50, 90])
    )
    expect(listed_in(console, "Due within the hour", soon)).to_contain_text(re.compile(r"in (49|50) min"))
    expect(listed_in(console, "Due within the hour", later)).to_have_count(0)

    _, ride = accepted_ride(world, here, car)
    row = listed_in(console, "Active", ride)
    world.rider(ride.rider_id).PutRider(display_name="Lee Chan")
    expect(row).to_contain_text("Lee Chan")

    def minutes(field):
        [eta] = operator.ListEtas(ride_ids=[ride.ride_id]).etas
        return round(getattr(eta, field).ToMilliseconds() / 60_000)

    expect(row).to_contain_text(re.compile(f"^\\d+ minto pickup.*{sign} Ana Costa"))
    at_first = minutes("pickup_eta")
    expect(row).to_contain_text(f"{at_first} minto pickup")
    console.type_trip(here, far)
    wait_until(lambda: console.shape_at(console.pin("Destination")) == "on the way", "a car on its way")
    assert sign in page.evaluate("[...tags]")
    for width, height in [(1920, 1080), (1366, 768), (1024, 768), (768, 1024)]:
        page.set_viewport_size({"width": width, "height": height})
        for part in (
            console.field("Phone"),
            console.button("Book"),
            console.region("Map"),
            *(console.region(name).get_by_role("heading") for name in LISTS),
        ):
            expect(part).to_be_in_viewport(ratio=0.99)
        assert page.evaluate("document.documentElement.scrollWidth") == width
    assert_accessible(page)
    for each in crowd:
        operator.CancelRide(ride_id=each.ride_id)

    row.get_by_role("link").click()
    car.drive_to(halfway := here.moved(east_m=800))
    wait_until(lambda: minutes("pickup_eta") < at_first, "the car to come nearer")
    expect(page.locator(".eta")).to_contain_text(f"will be at the pickup in {minutes('pickup_eta')} min, at")
    for part in ("Timeline", "Explanation"):
        expect(console.region(part)).to_contain_text(f"{sign} Ana Costa")
    expect(page.get_by_role("main")).not_to_contain_text(car.id)
    assert_accessible(page)
    console.button("Passenger's link…").click()
    expect(console.field("Link")).to_have_value(
        re.compile(f"/ride/.*{operator.GetRideLink(ride_id=ride.ride_id).code}$")
    )
    console.button("Close").click()

    car.advance(ride, "ARRIVE", "START")
    console.type_trip(here, halfway)
    expect(row).to_contain_text(f"{minutes('arrival_eta')} minto drop-off")
    wait_until(lambda: console.shape_at(console.pin("Destination")) == "carrying", "a car with a passenger")


def test_two_dispatchers_cannot_both_give_a_ride_away(open_console, world, here):
    first, ride = accepted_ride(world, here)
    # Neither the order in which they came nor that of their names is the order of their times.
    cars = {
        name: world.driver(here.moved(north_m=meters), display_name=name)
        for name, meters in {"Abe": 2500, "Cy": 500, "Bo": 1500}.items()
    }
    one, other = (open_console(world, role="dispatcher") for _ in range(2))
    world.operator().PutStaffMember(staff_id=one.operator.id, display_name="Dee", role="dispatcher")
    for console, name in ((one, "Bo"), (other, "Abe")):
        listed_in(console, "Active", ride).get_by_role("button", name="Give to…").click()
        dialog = console.page.get_by_role("dialog")
        expect(dialog).to_contain_text(f"This takes the ride from {first.id}")
        expect(dialog.locator(".choice")).to_have_text(
            [re.compile(f"min {each}") for each in ("Cy", "Bo", "Abe")]
        )
        dialog.get_by_role("radio", name=f"min {name}").check()
    assert_accessible(one.page)
    click_while_accepting(one.button("Send the offer"), cars["Bo"])
    other.button("Send the offer").click()
    expect(other.alert("nothing was done")).to_contain_text("by Dee")
    assert (one.operator.get(ride).driver.driver_id, cars["Abe"].offers) == (cars["Bo"].id, [])


def test_dispatchs_own_offers_do_not_stop_a_dispatcher_from_giving_a_ride(open_console, world, here):
    console = open_console(world, role="dispatcher")
    operator = console.operator
    chosen = world.driver(here.moved(north_m=40_000), display_name=(name := uuid.uuid4().hex[:8]))
    ride = operator.request(operator.quote(here, here.moved(east_m=900)), max_wait=timedelta(minutes=5))
    listed_in(console, "Waiting", ride).get_by_role("button", name="Give to…").click()
    console.page.get_by_role("dialog").get_by_role("searchbox").fill(name)
    console.page.get_by_role("radio", name=name).check()
    unwilling = world.driver(here)
    unwilling.decline(unwilling.await_offer())
    click_while_accepting(console.button("Send the offer"), chosen)
    expect(listed_in(console, "Active", ride)).to_contain_text(name)


def test_blocked_sound_a_caller_with_no_car_and_a_silent_connection_are_all_plain(open_console, world, here):
    console = open_console(world, signed_in=False, role="dispatcher")
    page, operator = console.page, console.operator
    page.add_init_script(BLOCK_SOUND)
    console.sign_in(operator.token)
    console.button("Sound is blocked: click to hear alarms").click()
    expect(console.button("Test sound")).to_be_visible()
    expect(console.region("Needs attention")).not_to_contain_text("Loading")

    page.evaluate(RECORD_SOUND)
    caller = pb.Passenger(phone="+12125550100")
    ride = operator.request(
        operator.quote(here, here.moved(900)), passenger=caller, max_wait=timedelta(seconds=1)
    )
    expect(listed_for_attention(console, ride)).to_contain_text("Unmatched")
    wait_until(lambda: page.evaluate("started.length"), "a chime")
    assert not page.evaluate(SIREN_IS_HEARD)

    # As with a pulled cable, no call fails: they only go unanswered.
    held = []
    page.route("**/v1/**", lambda route: held.append(route))
    expect(console.alert("The connection to Flagfall is lost")).to_be_visible()
    expect(page).to_have_title(re.compile("OFFLINE"))
    page.unroute("**/v1/**")
    expect(console.alert("lost")).to_be_hidden()


def test_cars_glide_and_turn_paused_and_stale(open_console, world, here):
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
    expect(legend).to_contain_text("1 free0 on the way0 carrying0 paused0 no signal")

    car.SetAvailability(availability=pb.AVAILABILITY_PAUSED)
    wait_until(lambda: console.shape_at(end) == "paused", "a paused car")
    car.pinging = False
    expect(legend).to_contain_text("0 free0 on the way0 carrying0 paused1 no signal")
    assert console.shape_at(end) == "stale"


def test_a_new_fleet_gets_its_tiles_its_funnel_and_its_lists(open_console, office):
    stack, place = office.stack, Point(10, 20)
    console = open_console(stack)
    expect(console.region("Map")).to_contain_text("There are no rides yet")
    expect(console.region("Map")).to_contain_text(markup("credit"))
    expect(console.page.locator("img.leaflet-tile-loaded").first).to_be_visible()
    assert "/2/2/1.svg" in office.tile_paths
    expect(console.group("Lease conflicts")).to_have_count(0)
    console.visit("/admin/figures")
    expect(console.group("First-offer acceptance")).to_contain_text("\N{EN DASH}0 of 0 offers")
    console.link("Desk").click()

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

    console.visit("/admin/figures")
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
    page.evaluate(RECORD_SOUND)
    expect(listed_for_attention(console, newer)).to_contain_text("Not moving")
    console.link("Drivers").click()
    page.evaluate(HIDE_AND_THROTTLE)
    wait_until(lambda: page.evaluate("timersDropped") > 0, "the page's own timers to stop")
    driver.RaiseAlarm(ride_id=ride.ride_id, note=markup("help"))
    expect(page).to_have_title("ALARM · Drivers · Flagfall")
    expect(console.alert("Alarm from the driver")).to_contain_text("Pat")
    assert page.evaluate(SIREN_IS_HEARD)
    page.evaluate("showAgain()")
    assert_accessible(page)
    console.button("Acknowledge").click()
    assert not page.evaluate(SIREN_IS_HEARD)
    expect(console.alert("Alarm from the driver")).to_be_visible()

    console.link("Desk").click()
    first = console.region("Needs attention").get_by_role("listitem").first
    expect(first).to_contain_text(re.compile("Alarm.*Pat"))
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
    wait_until(lambda: page.evaluate(SIREN_IS_HEARD), "the siren again")
    driver.AdvanceRide(ride_id=ride.ride_id, action=pb.RIDE_ACTION_END_EARLY, reason=markup("threats"))
    expect(console.group("Alarm")).to_contain_text("from the driver and the rider")
    expect(page.locator(".summary")).to_contain_text(f"Ended early by the driver · {markup('threats')}")
    expect(page.locator(".title .badge")).to_have_text(["Alarm", "Cancelled", "Bill held"])

    console.button("Clear the alarm…").click()
    console.field("What was done").fill("Called both")
    console.button("Clear the alarm").click()
    expect(console.region("Timeline")).to_contain_text(re.compile("Alarm cleared.*Called both"))
    expect(console.alert("Alarm from")).to_have_count(0)
    assert not page.evaluate(SIREN_IS_HEARD)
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

    console.link("Desk").click()
    expect(row(late)).to_be_visible()
    for ride in (standing, silent, late):
        console.operator.CancelRide(ride_id=ride.ride_id)
    expect(console.region("Needs attention")).to_contain_text("Nothing needs attention")


def test_the_desk_is_reminded_of_a_low_rating_and_of_a_licence_that_runs_out(open_console, office, here):
    stack, operator = office.stack, office.stack.operator()
    last_day = (datetime.now(UTC) + timedelta(days=10)).date().isoformat()
    driver = stack.driver(here, display_name="Ana Costa", licence_expiry_date=last_day)
    rider, _, ride = finished_ride(stack, here, driver=driver)
    driver.SetAvailability(availability=pb.AVAILABILITY_OFF_DUTY)
    rider.RateRide(ride_id=ride.ride_id, stars=1, comment=markup("rude"))
    console = open_console(stack, role="dispatcher")
    reminder = console.page.get_by_role("link", name="1 case is open")
    expect(reminder).to_contain_text(markup("rude"))
    expect(reminder).to_be_in_viewport()
    expect(console.page.get_by_role("link", name="licence")).to_contain_text("Ana Costa")
    assert_accessible(console.page)

    reminder.click()
    expect(console.page.locator("tbody tr")).to_contain_text(markup("rude"))
    operator.CloseCase(case_id=operator.ListCases().cases[0].case_id, outcome="Rang both")
    with console.page.expect_response(re.compile("/cases.*pageSize=1")):
        console.link("Desk").click()
    expect(reminder).to_have_count(0)
