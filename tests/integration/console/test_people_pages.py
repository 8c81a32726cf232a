"""Drivers and Riders."""

import re
import uuid

from console.steps import (
    markup,
)
from support import pb, refused
from support.browser import expect


def test_an_operator_gives_a_rider_an_account_and_bans_and_lifts(open_console, world, here):
    rider, phone = world.rider(f"a/b {uuid.uuid4().hex[:8]}"), f"+1 {uuid.uuid4().int % 10**10:010}"
    console = open_console(world)
    page = console.page
    console.link("Customers").click()
    console.field("A rider's id").fill(rider.id)
    console.button("Open").click()
    for limit, shown, units in [("50", "May owe up to $50.00", 5000), ("", "AccountNone", 0)]:
        expect(console.region("Rider")).to_contain_text("Owes nothing")
        console.button("Set the account…").click()
        page.get_by_label("Limit, in USD").fill(limit)
        console.button("Save").click()
        expect(console.region("Rider")).to_contain_text(shown)
        assert rider.GetRider().credit_limit.minor_units == units

    def ban(who, what):
        console.button("Ban…").click()
        for option in (who, what):
            page.get_by_role("radio", name=option).check()
        console.field("Note").fill(markup(who))
        console.button("Ban").click()
        expect(page.get_by_role("dialog")).to_be_hidden()

    ban("A rider", "Refuse their bookings")
    with refused("FAILED_PRECONDITION", "RIDER_BANNED"):
        rider.book(here)
    row = console.region("Bans").get_by_role("row", name=rider.id)
    expect(row).to_contain_text(f"All bookings{markup('A rider')}{console.operator.id}")
    row.get_by_role("button", name="Lift…").click()
    console.button("Lift").click()
    expect(row).to_have_count(0)

    driver = world.driver(here)
    rider.request(rider.quote(here, here.moved(north_m=900)), passenger=pb.Passenger(phone=phone))
    console.open_ride(ride := driver.accept(driver.await_offer()))
    ban("A rider", "Keep one driver from them")
    ban("A phone number", "Refuse their bookings")
    rider.CancelRide(ride_id=ride.ride_id)
    console.link("Customers").click()
    expect(row).to_contain_text(driver.id)
    expect(console.region("Bans").get_by_role("row", name=phone)).to_contain_text("All bookings")
    console.type_trip(here, here.moved(north_m=900))
    console.field("Phone").fill(phone)
    console.button("Book").click()
    expect(console.alert("is banned")).to_be_visible()


def test_drivers_are_searched_and_paged(open_console, world):
    console = open_console(world)
    team = f"a+b &{uuid.uuid4().hex[:8]}"
    for number in range(52):
        console.operator.PutDriver(driver=pb.Driver(driver_id=f"{team}/{number:02}", suspended=number == 51))
    console.link("Drivers").click()
    expect(console.page.get_by_role("searchbox")).to_be_focused()
    console.page.keyboard.insert_text(team)
    rows = console.page.locator("tbody tr")
    expect(rows).to_contain_text([f"{team}/{number:02}" for number in range(50)])

    # A refresh changes a row where it stands, and leaves the keyboard where it was.
    (offer := rows.nth(1).get_by_role("link")).focus()
    console.operator.PutDriver(driver=pb.Driver(driver_id=f"{team}/01", plate="NEW 1"))
    expect(rows.nth(1)).to_contain_text("NEW 1")
    expect(offer).to_be_focused()

    console.button("Next").click()
    expect(rows).to_have_text([re.compile("/50.*On duty.*Offer a ride"), re.compile("/51.*Suspended0 of 1$")])
    expect(console.button("Next")).to_be_disabled()
    console.button("Previous").click()
    expect(rows).to_have_count(50)
