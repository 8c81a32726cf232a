"""What holds on every page: signing in, roles, and users' text."""

import re
import time
import uuid

from console.steps import (
    click_while_accepting,
    markup,
)
from support import pb, wait_until
from support.browser import expect
from support.money import at_rest, finished_ride
from support.programs import ROOT


def test_only_a_live_token_of_staff_signs_in(open_console, world):
    console = open_console(world, signed_in=False)
    console.visit()
    expect(console.page.get_by_role("heading", name="Sign in")).to_be_visible()
    expect(console.page.locator("input")).to_have_count(0)
    for token, complaint in {
        "pässword": "was refused",
        world.token("operator", "op", exp=int(time.time()) - 3600): "expired",
        world.token("operator", "op", secret="another stack's key"): "not signed with",
        world.rider().token: "another role",
    }.items():
        console.visit(f"token={token}")
        expect(console.alert(complaint)).to_be_visible()
    console.sign_in(console.operator.token)
    expect(console.page.get_by_role("banner")).to_contain_text(console.operator.id)

    other = world.operator()
    console.visit(f"token={other.token}")
    expect(console.page.get_by_role("banner")).to_contain_text(other.id)
    assert console.page.url == f"{console.origin}/console/"
    console.page.reload()
    expect(console.page.get_by_role("banner")).to_contain_text(other.id)
    console.button("Sign out").click()
    console.page.reload()
    expect(console.page.get_by_role("heading", name="Sign in")).to_be_visible()

    # The token is good when the console opens, and has expired by a later refresh.
    console.sign_in(other.token)
    expired = {"authorization": f"Bearer {world.token('operator', other.id, exp=int(time.time()) - 3600)}"}
    console.page.route("**/v1/**", lambda route: route.continue_(headers=route.request.headers | expired))
    expect(console.alert("expired")).to_be_visible()
    assert console.page.evaluate("sessionStorage.length") == 0


def test_a_dispatcher_moves_rides_and_meets_nothing_of_money_or_records(open_console, world, here):
    _, driver, paid = finished_ride(world, here)
    at_rest(world, paid)
    console = open_console(world, role="dispatcher")
    page, refusals = console.page, []
    page.on("response", lambda answer: answer.status == 403 and refusals.append(answer.url))
    expect(page.get_by_role("banner")).to_contain_text(f"{console.operator.id} · Dispatcher")
    tabs = page.get_by_role("navigation", name="Main").get_by_role("link")
    expect(tabs).to_have_text(["Desk", "Rides", "Bookings", re.compile(r"^Cases\d*$"), "Drivers", "Ranks"])
    console.visit("/riders")
    expect(console.region("Active")).not_to_contain_text("Loading")
    console.open_ride(paid)
    expect(console.region("Payment")).to_contain_text("Cash Paid")
    actions = page.locator(".actions").get_by_role("button")
    expect(actions).to_have_text(["Book another…", "Passenger's link…"])

    driver.drive_to(here)
    console.type_trip(here, here.moved(north_m=900))
    click_while_accepting(console.button("Book"), driver)
    driver.advance(console.open_booked(), "ARRIVE", "START")
    expect(console.region("Timeline")).to_contain_text("Trip started")
    expect(actions).to_have_text(
        ["Give to a driver…", "Change…", "Book another…", "Resolve…", "Passenger's link…"]
    )
    console.button("Resolve…").click()
    for option in ("Find another driver", "Complete the ride", "Cancel the ride"):
        page.get_by_label(option).check()
        expect(page.get_by_label("USD")).to_have_count(0)
    console.button("Resolve").click()
    expect(console.region("Payment")).to_contain_text("held until an operator sets it")
    expect(console.region("Timeline")).to_contain_text(f"by {console.operator.id}")
    expect(actions).to_have_text(["Book another…", "Passenger's link…"])
    assert refusals == []


def test_users_text_stays_text(open_console, world, here):
    tag = uuid.uuid4().hex[:8]
    car = world.driver(here, markup(f"car {tag}"), display_name=markup("name"), plate=markup("plate"))
    rider = world.rider(markup(f"rider {tag}"))
    ends = {
        end: pb.Place(location=point.lat_lng, address=markup(end), note=markup(f"{end} note"))
        for end, point in {"pickup": here.moved(east_m=300), "destination": here.moved(east_m=-300)}.items()
    }
    console = open_console(world, operator=markup("operator"))
    page = console.page

    def shows(where, *labels):
        for label in labels:
            expect(where.first).to_contain_text(markup(label))
        assert page.locator("img[src=planted]").count() == 0

    console.type_trip(here, here.moved(north_m=500))
    shows(console.group("First offer"), "name", "plate")
    ride = rider.request(
        rider.QuoteFare(**ends), passenger=pb.Passenger(name=markup("who"), phone=markup("tel"))
    )
    car.accept(car.await_offer())
    console.button("Clear").click()
    shows(console.region("Active").locator(f"a[href$='{ride.ride_id}']"), "who", "tel", "pickup", "name")

    # The ride's page puts the car, which is midway between the two ends, in the middle of the map.
    console.open_ride(ride)
    shows(page.get_by_role("main"), "pickup note", "destination note", "who", "tel", f"rider {tag}", "name")
    shows(console.region("Explanation"), "name")
    console.link("Desk").click()
    expect(console.region("Active")).to_contain_text(markup("who"))
    surface = console.region("Map")
    wait_until(lambda: surface.hover() or page.get_by_role("tooltip").count(), "a tooltip")
    shows(page.get_by_role("tooltip"), "name")
    surface.click()
    shows(page.locator(".card"), "name", "plate", "who", "pickup", "destination")
    console.link("Open the ride").click()

    console.button("Resolve…").click()
    page.get_by_label("Complete the ride").check()
    console.field("Note").fill(markup("resolved"))
    console.button("Resolve").click()
    console.button("Refund…").click()
    console.field("Note").fill(markup("refunded"))
    console.button("Refund").click()
    shows(console.region("Timeline"), "resolved", "operator", "name")
    shows(console.region("Payment"), "refunded", "operator")
    shows(page.get_by_role("banner"), "operator")
    console.link(markup("name")).first.click()
    shows(page.locator("tbody tr"), "name", "plate")


def test_the_console_gives_each_currency_the_decimals_that_the_ledger_does():
    def currencies(path):
        lists = re.findall(
            r"_decimals(?:\[\])? = (.*?);", (ROOT / path).read_text(), re.DOTALL | re.IGNORECASE
        )
        return [re.findall(r"\b[A-Z]{3}\b", text) for text in lists]

    assert currencies("console/src/ui/money.ts") == currencies("domain/money/money.c") != []
