"""The tariff's page, an agreed price, and the lines on a ride's page."""

import json
import re

import pytest

from console.steps import markup
from support import pb
from support.browser import expect
from support.by_hand import from_now
from support.money import at_rest


@pytest.fixture
def stack(office):
    """With its tariff put back afterwards."""
    before = office.stack.operator().GetTariff()
    yield office.stack
    office.stack.operator().PutTariff(json=before.json)


def test_a_tariff_is_previewed_published_and_shown_on_a_ride(open_console, stack, here):
    console = open_console(stack)
    page, preview = console.page, console.region("Preview")
    console.link("Prices").click()
    text = page.get_by_label("The tariff, in JSON")
    expect(text).to_have_value(re.compile("12345"))
    text.fill('{"currency": "USD",\n}')
    console.button("Preview").click()
    expect(console.alert("line 2")).to_be_visible()

    tariff = {
        "currency": "USD",
        "shared_discount_percent": 10,
        "max_tolls": 500,
        "surcharges": [{"name": markup("fee"), "amount": 150}],
        "vehicle_types": {"standard": {"base": 300}},
    }
    text.fill(json.dumps(tariff))
    console.field("Base, standard").fill("8.50")
    expect(console.button("Publish")).to_be_disabled()
    page.get_by_label("Shared").check()
    console.button("Preview").click()
    expect(preview).to_contain_text(f"Base $8.50 · Discount for sharing -$0.85 · {markup('fee')} $1.50")
    expect(preview).to_contain_text("currency would change")

    stack.operator().PutTariff(json=json.dumps(tariff))
    console.button("Publish").click()
    expect(console.alert("Someone else has changed the tariff")).to_be_visible()
    newest = console.region("Versions").get_by_role("row").filter(has_text=re.compile("In force.*operator-"))
    newest.get_by_role("button").click()
    expect(console.field("Base, standard")).to_have_value("3.00")
    console.field("Base, standard").fill("8.50")
    console.button("Preview").click()
    expect(preview).to_contain_text("Up 117.9%")
    console.button("Publish").click()
    expect(newest).to_contain_text(console.operator.id)

    rider, driver = stack.rider(), stack.driver(here)
    rider.book(here)
    ride = driver.advance(driver.accept(driver.await_offer()), "ARRIVE", "START")
    tolls, tip = (pb.Money(currency_code="USD", minor_units=units) for units in (275, 200))
    at_rest(stack, driver.AdvanceRide(ride_id=ride.ride_id, action=pb.RIDE_ACTION_COMPLETE, tolls=tolls))
    driver.disconnect()
    rider.TipRide(ride_id=ride.ride_id, amount=tip)
    console.open_ride(ride)
    bill = console.region("Payment")
    expect(bill.get_by_role("listitem")).to_have_text(["Base$8.50", f"{markup('fee')}$1.50", "Tolls$2.75"])
    expect(bill).to_contain_text("Tip $2.00 Paid")
    console.button("Refund the tip…").click()
    console.button("Refund").click()
    expect(bill).to_contain_text("Tip $2.00 Refunded")
    expect(page.locator("img[src=planted]")).to_have_count(0)


def test_a_dispatcher_agrees_a_price_and_a_change_keeps_it(open_console, world, here):
    console = open_console(world, role="dispatcher")
    console.type_trip(here, here.moved(north_m=900))
    console.more_options()
    console.field("Agreed price, in USD").fill("45")
    expect(console.page.locator(".quote")).to_contain_text("Agreed price $45.00")
    console.page.get_by_role("radio", name="Later").check()
    console.page.get_by_label("Date", exact=True).fill(f"{from_now(days=3):%Y-%m-%d}")
    console.page.get_by_label("Time, in").fill("12:00")
    console.button("Book").click()
    ride_id = console.open_booked()
    expect(console.page.locator(".summary")).to_contain_text(f"agreed by {console.operator.id}")
    console.button("Change…").click()
    expect(console.field("Agreed price, in USD")).to_have_value("45.00")
    console.operator.CancelRide(ride_id=ride_id)
