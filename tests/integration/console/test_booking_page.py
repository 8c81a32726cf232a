"""The desk's form, by mouse."""

import re
import time
import uuid

from console.steps import (
    click_while_accepting,
    refund,
)
from support import in_city, pb, wait_until
from support.browser import expect


def test_a_ride_is_booked_for_a_chosen_driver_and_followed_to_its_trail(open_console, city):
    pickup, destination = in_city(8, 4), in_city(10, 7)
    nearest = city.driver(pickup)
    chosen = city.driver(in_city(8, 6), display_name=(name := f"Chosen {uuid.uuid4().hex[:6]}"))
    console = open_console(city)
    page = console.page

    # Typing both ends shows where they are on screen. They are then wiped, and clicked for.
    console.type_trip(pickup, destination)
    spots = [console.pin("Pickup"), console.pin("Destination")]
    for end in ("Destination", "Pickup"):
        console.address(end).clear()
    for spot in spots:
        page.mouse.click(**spot)
    expect(console.group("First offer")).to_contain_text(nearest.id)

    page.get_by_label("Find a driver").fill(name.upper())
    expect(console.group("First offer")).not_to_contain_text(nearest.id)
    page.get_by_role("radio", name=name).check()
    console.field("Name").fill("By phone")
    console.field("Name").press("Enter")
    expect(console.button("Book")).to_be_focused()
    click_while_accepting(console.button("Book"), chosen, clicks=2)

    ride = console.operator.get(console.open_booked())
    city.booked.append(ride.ride_id)
    assert (ride.driver.driver_id, ride.passenger.name, nearest.offers) == (chosen.id, "By phone", [])
    assert pickup.distance_m(ride.pickup.location) < 30 > destination.distance_m(ride.destination.location)
    expect(console.region("Explanation").get_by_role("row", name=name)).to_contain_text("Accepted")
    expect(console.region("Explanation")).to_contain_text("an operator chose the driver")

    chosen.advance(ride, "ARRIVE", "START")
    for _ in range(3):
        chosen.move_to(chosen.position.moved(east_m=20))
        time.sleep(0.5)
    chosen.advance(ride, "COMPLETE")
    events = ["Booked", "Offered", "Accepted", "Arrived", "Trip started", "Completed"]
    expect(console.region("Timeline").get_by_role("listitem")).to_contain_text(events)
    expect(console.region("Payment")).to_contain_text(f"${ride.fare.price.minor_units / 100:.2f} · Cash Paid")
    expect(console.region("Trail")).to_contain_text(re.compile(r"\d+ points\."))
    wait_until(lambda: page.locator("path.trip").evaluate("path => path.getTotalLength()") > 2, "the line")
    page.get_by_label("Snap to roads").check()
    expect(console.region("Trail")).to_contain_text(re.compile(r"points, over \d+ m"))
    console.button("Refund…").click()
    refund(console, "1")
    expect(page.get_by_text("hand the money over yourself")).to_be_visible()
    expect(console.region("Payment")).to_contain_text("paid by hand")
    assert [url for url in console.requests if not url.startswith(f"{console.origin}/")] == []


def test_a_booking_whose_answer_is_lost_is_made_once(open_console, world, here):
    rider, resting = world.rider(), world.driver_app(here)
    console = open_console(world)
    console.visit("/drivers")
    console.page.get_by_role("searchbox").fill(resting.id)
    console.page.get_by_role("row", name=resting.id).get_by_role("link", name="Offer a ride").click()
    expect(console.page.get_by_role("radio", name=resting.id)).to_be_checked()
    console.operator.SetAvailability(driver_id=resting.id, availability=pb.AVAILABILITY_PAUSED)
    expect(console.page.get_by_role("radio", name=resting.id)).to_have_accessible_name(re.compile("Paused$"))
    console.type_place("Pickup", here)
    console.address("Destination").fill("95.5, 10.5")
    console.button("Book").click()
    expect(console.alert("Destination: choose an address")).to_be_visible()

    console.type_place("Destination", here.moved(900))
    console.more_options()
    console.field("Rider's id").fill(rider.id)
    console.button("Book").click()
    expect(console.alert("paused")).to_be_visible()
    assert not rider.ListRides().rides

    console.page.get_by_role("radio", name="The best driver").check()
    with console.losing_one_answer("/v1/rides"):
        console.button("Book").click()
    # Were it still open, the rule of one ride to a rider would hide a second booking.
    [ride] = rider.ListRides().rides
    rider.CancelRide(ride_id=ride.ride_id)
    console.button("Book").click()
    assert console.open_booked() == ride.ride_id
    assert len(rider.ListRides().rides) == 1
