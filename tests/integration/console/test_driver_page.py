"""The driver's page, on a phone."""

import json
import re
import time
from datetime import UTC, datetime, timedelta

import pytest

from console.driver_steps import DriverPhone
from console.steps import ZONE, assert_accessible, markup
from launcher import city
from support import Point, in_city, pb, stays_true, wait_until
from support.browser import expect
from support.by_hand import SLOW_TIMERS, offer, snapshot
from support.gateway import await_sighting, sighting
from support.money import audited
from support.rest import Rest
from support.sign_ins import invite

RATE = {"base": 300, "per_km": 200, "no_show_fee": 600, "metered": False}
TARIFF = {
    "currency": "USD",
    "commission_percent": 20,
    "max_tolls": 2000,
    "extras": [{"name": "Luggage", "amount": 150, "max_count": 3}],
    "vehicle_types": {"standard": RATE},
}


@pytest.fixture(scope="module")
def stack(start_module_stack, tmp_path_factory):
    """The tests make the offers."""
    tariff = tmp_path_factory.mktemp("tariff") / "tariff.json"
    tariff.write_text(json.dumps(TARIFF))
    settings = {"TARIFF_FILE": tariff, "MAX_SPEED_KMH": 100_000, "TIME_ZONE": ZONE.key, "NO_SHOW_WAIT_MS": 0}
    site = {"FLEET_NAME": "Harbour Cars", "FLEET_PHONE": "+12125550100"}
    stack = start_module_stack(without=["matching", "trail-writer"], **SLOW_TIMERS | settings | site)
    yield stack
    audited(stack)


@pytest.fixture
def new_phone(browser, stack, here):
    phones = []

    def make(driver_fields=None, **options):
        fields = {"display_name": "Ana Silva", "plate": "T 4821"} | (driver_fields or {})
        phones.append(DriverPhone(browser, stack.driver_app(here, **fields), **options))
        return phones[-1]

    yield make
    for phone in phones:
        phone.close()
    assert [fault for phone in phones for fault in phone.faults] == []


def check(phone):
    assert_accessible(phone.page)
    assert phone.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def offered(phone, pickup, *, name="Grace Hopper", stops=(), shared=False, on_account=False, **fields):
    stack = phone.driver.stack
    rider = stack.rider()
    if on_account:
        limit = pb.Money(currency_code="USD", minor_units=10_000)
        stack.operator().SetRiderAccount(rider_id=rider.id, credit_limit=limit)
        fields["payment_method"] = pb.PAYMENT_METHOD_ACCOUNT
    fare = rider.QuoteFare(
        pickup=pb.Place(location=pickup.lat_lng, address="12 Harbour Street", note="Side entrance"),
        destination=pb.Place(location=pickup.moved(north_m=1500).lat_lng, address="Central Station"),
        stops=[stop.place for stop in stops],
        shared=shared,
    )
    ride = rider.request(fare, passenger=pb.Passenger(name=name, phone="+12125550123"), **fields)
    # A next job that is promised sooner would be taken back, because the ride in hand overruns.
    offer(stack, ride, phone.driver, plan_version=plan_version(phone.driver), pickup_eta_ms=720_000)
    return rider, ride


def plan_version(driver):
    return driver.stack.user("gateway").ReadDrivers(driver_ids=[driver.id]).drivers[0].plan_version


def dollars(minor_units):
    return f"${minor_units / 100:.2f}"


def hardware(phone, expression):
    return phone.page.evaluate(f"hardware.{expression}")


def test_a_cash_ride_from_going_on_duty_to_the_days_earnings(new_phone, here):
    phone = new_phone().sign_in()
    page = phone.page
    phone.expect_heading("Hello, Ana Silva")
    check(phone)
    assert not sighting(phone.driver) and not hardware(phone, "locks.length")
    phone.go_on_duty()
    check(phone)
    # As when the page has been hidden.
    hardware(phone, "locks[0].release()")
    wait_until(lambda: hardware(phone, "locks.at(-1).released") is False, "another wake lock")

    stop = here.moved(north_m=700, east_m=300)
    rider, ride = offered(phone, here.moved(east_m=300), stops=[stop], use_pickup_code=True)
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"\d+ s"))
    assert hardware(phone, "notes") and hardware(phone, "vibrations.length")
    check(phone)
    phone.accept()
    phone.expect_heading("12 Harbour Street")
    expect(page.get_by_role("link", name="Call")).to_have_attribute("href", "tel:+12125550123")
    pickup = f"{ride.pickup.location.latitude:.6f},{ride.pickup.location.longitude:.6f}"
    assert pickup in page.get_by_role("link", name="Navigate").get_attribute("href")
    check(phone)

    phone.fetch(ride)
    phone.start(f"{(int(ride.pickup_code) + 1) % 10_000:04}")
    phone.expect_notice("The code is wrong")
    check(phone)
    phone.press("OK")
    phone.start(ride.pickup_code)
    page.get_by_role("button", name="Tolls and extras").tap()
    page.get_by_role("textbox", name="Tolls").fill("25")
    phone.press("Luggage: one more", "Luggage: one more", "Save")
    phone.expect_notice("at most $20.00")
    check(phone)
    page.get_by_role("textbox", name="Tolls").fill("2.50")
    phone.press("Save")
    phone.drive_to(stop)
    phone.press("I am at the stop")
    # The sheet's button comes up under the same thumb.
    expect(phone.button("Finish the trip")).to_be_enabled()
    page.evaluate("""() => {
        document.querySelector(".next").click();
        document.querySelector("dialog .primary").click();
    }""")
    expect(page.get_by_role("dialog")).to_contain_text("Finishing here may lower the fare")
    phone.press("Back")
    phone.finish(ride)
    total = ride.fare.price.minor_units + 250 + 2 * 150
    phone.expect_heading("Collect in cash")
    expect(page.locator(".figure")).to_have_text(dollars(total))
    assert rider.get(ride).final_price.minor_units == total
    check(phone)

    phone.press("Receipt")
    receipt = page.get_by_role("dialog", name="Receipt")
    expect(receipt).to_contain_text(
        re.compile(f"Harbour Cars.*12 Harbour Street.*T 4821.*Total.{total // 100}")
    )
    check(phone)
    phone.press("Back", "Done")
    (earning,) = phone.driver.ListEarnings().earnings
    phone.press(f"Today {dollars(earning.earned.minor_units)}")
    expect(page.get_by_role("dialog")).to_contain_text(f"Cash taken{dollars(total)}")
    check(phone)
    phone.press("Back", "More", "Today\u2019s earnings")
    expect(page.get_by_role("dialog")).to_contain_text("1 ride.")
    phone.press("Back", "Take a break")
    await_sighting(phone.driver, lambda car: not car.available)
    phone.press("Go off duty")
    phone.expect_heading("Hello, Ana Silva")
    assert hardware(phone, "locks.every((lock) => lock.released)")


def test_a_whole_trip_without_a_network_is_kept_across_a_reload_and_billed_in_full(new_phone, here):
    phone = new_phone(color_scheme="dark").sign_in().go_on_duty()
    page, pickup = phone.page, here.moved(east_m=900)
    rider, ride = offered(phone, pickup, on_account=True)
    phone.accept()
    page.evaluate("navigator.serviceWorker.ready.then(() => true)")
    # So that the silence has a beginning, the ride has a live fix.
    phone.drive_to(here.moved(east_m=100))
    # The ride is older than the tunnel, however quickly the test goes.
    phone.driver.stack.sql(
        f"UPDATE rides SET accept_time = now() - interval '1 min' WHERE ride_id = '{ride.ride_id}'"
    )
    phone.set_offline(True)
    expect(page.get_by_role("status")).to_contain_text("No connection")
    entered = time.monotonic()

    def pass_by(place):
        phone.move_to(place)
        kept = "(id) => JSON.parse(localStorage[`flagfall.driver.${id}`]).fixes.map((fix) => fix.location)"
        wait_until(
            lambda: phone.driver.position._asdict() in page.evaluate(kept, phone.driver.id), "a kept fix"
        )

    pass_by(pickup)
    phone.press("I have arrived", "Start the trip")
    assert page.reload().from_service_worker
    phone.expect_heading("Central Station")
    # A fix and a step are each dated to within their call's delay, so a car's last fix may not count.
    pass_by(Point.of(ride.destination.location).moved(north_m=-40))
    pass_by(ride.destination.location)
    phone.press("Finish the trip")
    finished = datetime.now(UTC)
    phone.expect_heading("Quoted fare")
    expect(page.get_by_role("status")).to_contain_text("3 steps are kept")
    check(phone)
    pass_by(here)
    # A backlog fills only a silence of over 15 s.
    left_s = max(entered + 17 - time.monotonic(), 0.1)
    stays_true(lambda: rider.get(ride).state == pb.RIDE_STATE_ACCEPTED, left_s)

    phone.set_offline(False)
    phone.expect_heading("Fare")
    ended = rider.get(ride)
    assert (ended.final_price, ended.bill_held) == (ride.fare.price, False)
    assert ended.arrive_time.ToDatetime() < ended.start_time.ToDatetime() < ended.end_time.ToDatetime()
    assert ended.end_time.ToDatetime(UTC) < finished + timedelta(seconds=2)


def test_a_kept_step_that_is_refused_is_explained_and_an_alarm_is_discreet(new_phone, stack, here):
    phone = new_phone(color_scheme="dark").sign_in().go_on_duty()
    page = phone.page
    rider, ride = offered(phone, here, name=markup("name"))
    phone.accept()
    expect(page.get_by_text(markup("name"))).to_be_visible()
    shield = page.get_by_role("button", name="Hold for two seconds")
    shield.tap()
    stays_true(lambda: not stack.operator().get(ride).HasField("alarm"), 2.5)
    before = page.locator("body").inner_text(), hardware(phone, "notes")
    shield.hover()
    page.mouse.down()
    expect(shield).to_have_accessible_name(re.compile("Sent"))
    page.mouse.up()
    assert stack.operator().get(ride).alarm.by_driver
    assert (page.locator("body").inner_text(), hardware(phone, "notes")) == before

    phone.set_offline(True)
    phone.press("I have arrived", "Start the trip")
    phone.expect_heading("Central Station")
    rider.CancelRide(ride_id=ride.ride_id)
    phone.set_offline(False)
    phone.expect_notice("“I have arrived” was sent late, and did not count")
    phone.expect_heading("Waiting for an offer")
    check(phone)


@pytest.mark.long
def test_a_next_job_a_no_show_and_a_street_hail(new_phone, stack, here):
    phone = new_phone({"max_rides": 2}).sign_in().go_on_duty()
    page = phone.page
    rider, ride = offered(phone, here)
    phone.press("Decline")
    rider.await_state(ride, pb.RIDE_STATE_REQUESTED)

    rider, ride = offered(phone, here)
    phone.accept()
    next_rider, next_ride = offered(phone, here.moved(east_m=500), name="Alan Turing")
    phone.expect_heading("Next job")
    phone.accept()
    expect(page.get_by_role("region", name="Then")).to_contain_text("Pickup · Alan Turing")
    phone.fetch(ride)
    check(phone)
    phone.press("More")
    check(phone)
    phone.press("Report a no-show", "Report a no-show")
    phone.expect_heading("No-show fee")
    phone.press("Done")
    next_rider.CancelRide(ride_id=next_ride.ride_id)
    phone.expect_notice("Alan Turing: the ride has been cancelled")

    phone.press("OK", "Street hail", "Start the meter")
    meter = page.get_by_role("region", name="Meter")
    expect(meter).to_contain_text("$3.00")
    phone.drive_to(here.moved(north_m=1000))
    expect(meter).to_contain_text("$5.00")
    check(phone)
    phone.press("Finish the trip")
    phone.expect_heading("Collect in cash")
    expect(page.locator(".figure")).to_have_text("$5.00")


def test_it_says_why_no_offer_comes_and_can_leave_the_position_to_a_tracker(new_phone, stack, here):
    soon = (datetime.now(ZONE) + timedelta(days=9)).date().isoformat()
    phone = new_phone(
        {"insurance_expiry_date": soon}, permissions=[], viewport={"width": 320, "height": 568}
    ).sign_in()
    page, driver = phone.page, phone.driver
    phone.press("Go on duty")
    phone.expect_heading("You are getting no offers")
    expect(page.get_by_role("status")).to_contain_text("Location is blocked")
    expect(page.get_by_text("Your insurance is valid only until")).to_be_visible()
    check(phone)

    phone.press("More", "Settings")
    check(phone)
    phone.press("Tracker", "Make a key")
    template = page.get_by_label("Or, in GPSLogger").input_value()
    check(phone)
    phone.press("Back")
    path = template.removeprefix(phone.origin).replace("%LAT", str(here[0])).replace("%LON", str(here[1]))

    def report():
        now = str(int(datetime.now(UTC).timestamp()))
        assert Rest(phone.origin).get(path.replace("%TIMESTAMP", now)).body == b"ok"
        return (car := sighting(driver)) and car.available

    wait_until(report, "the tracker's car to be available")
    phone.expect_heading("Waiting for an offer")
    stack.operator().PutDriver(driver=pb.Driver(driver_id=driver.id, licence_expiry_date="2020-01-31"))
    expect(page.get_by_text("Your licence has expired")).to_be_visible()


def test_it_can_be_installed_and_a_second_tab_takes_over(new_phone):
    phone = new_phone().sign_in()
    phone.expect_heading("Hello, Ana Silva")
    manifest = phone.context.new_cdp_session(phone.page).send("Page.getAppManifest")
    assert manifest["errors"] == []
    for icon in json.loads(manifest["data"])["icons"]:
        picture = Rest(phone.origin).get(f"/driver/{icon['src']}").body
        assert f"{int.from_bytes(picture[16:20])}x{int.from_bytes(picture[20:24])}" == icon["sizes"]
    phone.context.new_page().goto(f"{phone.origin}/driver/")
    phone.expect_heading("This page is open in another tab")


def test_a_page_left_to_a_tracker_never_asks_for_its_position_and_rings_from_behind(new_phone, stack, here):
    phone = new_phone()
    page, driver = phone.page, phone.driver
    page.add_init_script(
        "navigator.geolocation.watchPosition = () => { throw new Error('asked for a position') }"
    )
    phone.sign_in(invite(stack, "driver", driver.id).url.replace("#", "?tracker#"))
    page.reload()
    phone.press("Go on duty")
    expect(page.get_by_role("status")).to_contain_text("Your tracker has not been heard")
    page.evaluate("Object.defineProperty(document, 'hidden', { value: true })")
    key = driver.MakeTrackerKey().key

    def report():
        assert Rest(phone.origin).get(f"/osmand?id={key}&lat={here[0]}&lon={here[1]}").body == b"ok"
        return (car := sighting(driver)) and car.available

    with page.expect_request("**/v1/drivers/location") as call:
        wait_until(report, "the tracker's car to be available")
    assert call.value.post_data_json["showsOffers"]
    offered(phone, here)
    wait_until(lambda: hardware(phone, "notes"), "the offer to ring")

    stack.operator().EndSessions(role="driver", subject=driver.id)
    phone.expect_heading("Sign in")


@pytest.mark.long
def test_a_shared_ride_on_the_map_in_french(browser, start_stack, tmp_path):
    (tmp_path / "city.osm").write_text(city.osm_xml())
    settings = SLOW_TIMERS | {"LOCALE": "fr-FR", "MAX_SPEED_KMH": 100_000}
    stack = start_stack(map=tmp_path / "city.osm", without=["matching", "trail-writer"], **settings)
    driver = stack.driver_app(in_city(2, 1), display_name="Ana Silva", max_rides=2)
    phone = DriverPhone(browser, driver, viewport={"width": 390, "height": 844}).sign_in()
    page = phone.page

    def share(name, first, last, **fields):
        rider = stack.rider()
        fare = rider.quote(in_city(2, first), in_city(2, last), shared=True)
        ride = rider.request(fare, passenger=pb.Passenger(name=name))
        offer(stack, ride, driver, pickup_eta_ms=600_000, **fields)
        phone.expect_heading("Course partagée")
        expect(page.locator(".route b")).to_have_text([re.compile("^Vers ")] * 2)
        check(phone)
        phone.press("Accepter")
        expect(page.get_by_role("main")).to_contain_text(name)
        return rider, ride

    def visit(place, *steps):
        phone.drive_to(place.location)
        expect(page.get_by_role("main")).to_contain_text("Vous y êtes")
        phone.press(*steps)

    phone.press("Prendre mon service")
    car = page.get_by_role("region", name="Carte").get_by_role("img", name="Votre")
    expect(car).to_be_in_viewport()
    expect(page.locator("canvas.leaflet-tile-loaded").first).to_be_visible()
    check(phone)
    rider, ride = share("Grace", 2, 8)
    check(phone)
    seen = snapshot(stack, driver)
    start, end = (visit.turn for visit in seen.visits)
    turns = {"pickup_turn": start + 0.3 * (end - start), "drop_off_turn": start + 0.6 * (end - start)}
    other_rider, other = share("Alan", 3, 6, plan_version=seen.plan_version, added_ms=120_000, **turns)
    later = page.get_by_role("region", name="Ensuite").locator("small")
    expect(later).to_have_text(["Départ · Alan", "Arrivée · Alan", "Arrivée"])
    check(phone)

    phone.press("Faire en premier")
    visit(other.pickup, "Je suis sur place", "Démarrer la course")
    other_rider.await_state(other, pb.RIDE_STATE_IN_PROGRESS)
    visit(ride.pickup, "Je suis sur place", "Démarrer la course")
    visit(other.destination, "Terminer la course")
    phone.expect_heading("À encaisser en espèces")
    paid = other_rider.get(other).final_price.minor_units
    expect(page.locator(".figure")).to_contain_text(f"{paid // 100},{paid % 100:02}")
    check(phone)
    phone.press("Terminé")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_class("night")
    check(phone)
    expect(car).to_be_in_viewport()  # The map gave way to the longer plan, and is back.
    visit(ride.destination, "Terminer la course")
    rider.await_state(ride, pb.RIDE_STATE_COMPLETED)
    phone.close()
    assert phone.faults == []
