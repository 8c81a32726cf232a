"""The rider's page, on a phone: a ride's link, and booking."""

from datetime import datetime, timedelta

import pytest

from console.steps import ZONE, assert_accessible, markup
from support import pb
from support.browser import expect


@pytest.fixture
def open_phone(open_console):
    def open_one(stack, address):
        phone = open_console(stack, signed_in=False)
        phone.page.set_viewport_size({"width": 375, "height": 667})
        phone.page.goto(address)
        return phone

    return open_one


def link_to(stack, ride):
    return stack.operator().GetRideLink(ride_id=ride.ride_id).url


def heading(phone):
    return phone.page.get_by_role("heading", level=1)


def test_a_link_shows_the_car_come_and_then_a_receipt_and_a_rating(open_phone, world, here):
    about = {name: markup(name) for name in ("display_name", "plate", "vehicle_description")}
    driver, desk = world.driver(here.moved(north_m=2000), **about), world.operator()
    home = pb.Place(location=here.lat_lng, address=markup("home"))
    fare = desk.QuoteFare(pickup=home, destination=here.moved(east_m=900).place)
    booked = desk.request(fare, use_pickup_code=True)
    ride = driver.accept(driver.await_offer())
    phone = open_phone(world, link_to(world, ride))
    page = phone.page

    expect(heading(phone)).to_contain_text("min away")
    for text in (*about.values(), home.address, booked.pickup_code):
        expect(page.get_by_role("main")).to_contain_text(text)
    car = page.get_by_role("img", name="Your car")
    expect(car).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert_accessible(page)
    driver.drive_to(here.moved(north_m=100))
    expect(heading(phone)).to_have_text("Your car is 1 min away")
    expect(car).to_be_in_viewport()

    driver.fetch(ride)
    expect(heading(phone)).to_have_text("Your car is here")
    driver.AdvanceRide(ride_id=ride.ride_id, action=pb.RIDE_ACTION_START, pickup_code=booked.pickup_code)
    expect(phone.button("Cancel ride")).to_be_hidden()
    driver.drive_to(here.moved(east_m=900))
    ended = driver.advance(ride, "COMPLETE")
    expect(phone.button("Print or save")).to_be_visible()
    expect(phone.region("Receipt")).to_contain_text(f"Total${ended.final_price.minor_units / 100:.2f}")

    page.get_by_role("radio", name="2 stars").check()
    phone.field("Anything to tell us?").fill("He smoked")
    assert_accessible(page)
    phone.button("Send").click()
    expect(page.get_by_role("status")).to_contain_text("Thank you")
    assert [(case.stars, case.text) for case in desk.ListCases(ride_id=ride.ride_id).cases] == [
        (2, "He smoked")
    ]
    assert not page.locator("img[src=planted]").count()


def test_a_link_outlasts_a_lost_connection_and_cancels(open_phone, world, here):
    desk = world.operator()
    ride = desk.request(desk.quote(here, here.moved(east_m=900)), max_wait=timedelta(minutes=5))
    phone = open_phone(world, link_to(world, ride))
    phone.page.route("**/link:watch", lambda route: route.abort(), times=1)
    phone.page.reload()
    expect(phone.alert("No connection")).to_be_visible()
    expect(heading(phone)).to_have_text("Finding you a car…")

    phone.button("Cancel ride").click()
    expect(phone.page.get_by_role("dialog")).to_contain_text("It costs nothing")
    phone.button("Yes, cancel").click()
    expect(heading(phone)).to_have_text("This ride was cancelled")
    assert desk.get(ride).end_reason == pb.END_REASON_RIDER_CANCELLED

    phone.page.goto(phone.page.url[:-1])
    expect(heading(phone)).to_contain_text("expired, or is incomplete")


def test_a_rider_books_ahead_once_though_the_answer_is_lost(open_phone, world, here):
    rider = world.rider()
    phone = open_phone(world, f"{world.endpoints['http']}/ride/#token={rider.token}")
    for name, point in (("Pickup", here), ("Destination", here.moved(east_m=4000))):
        field = phone.page.get_by_role("combobox", name=name)
        field.fill(f"{point.latitude:.6f}, {point.longitude:.6f}")
        field.press("Enter")
    due = (datetime.now(ZONE) + timedelta(days=2)).replace(hour=8, minute=30, second=0, microsecond=0)
    phone.page.get_by_label("When").select_option("Later")
    phone.page.get_by_label("Date and time").fill(f"{due:%Y-%m-%dT%H:%M}")
    book = phone.page.get_by_role("button", name="Book for $")
    expect(book).to_be_visible()
    assert_accessible(phone.page)

    with phone.losing_one_answer("/v1/rides"):
        book.click()
    book.click()
    expect(heading(phone)).to_contain_text("08:30")
    (ride,) = rider.ListRides().rides
    assert ride.fare.pickup_time.ToDatetime(ZONE) == due

    phone.link("Book another ride").click()
    phone.region("Your rides").get_by_role("button").click()
    expect(heading(phone)).to_contain_text("Booked for")
