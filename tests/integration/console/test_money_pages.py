"""The Money tab."""

import re
import uuid
from pathlib import Path

from console.steps import click_while_accepting, markup, refund
from support.browser import expect
from support.money import at_rest, balance, finished_ride


def fill(console, confirm, fields):
    for label, value in fields.items():
        console.field(label).fill(value)
    console.button(confirm).click()
    expect(console.page.get_by_role("dialog")).to_be_hidden()


def downloaded(console):
    with console.page.expect_download() as download:
        console.button("Download CSV").click()
    return Path(download.value.path()).read_text(encoding="utf-8")


def test_a_company_is_booked_for_invoiced_and_paid_by(open_console, world, here):
    console, firm, driver = open_console(world), f"firm-{uuid.uuid4().hex[:8]}", world.driver(here)
    page, name = console.page, markup(firm)
    console.link("Money").click()
    console.link("Invoices").click()
    console.button("Letterhead…").click()
    fill(console, "Save", {"Fleet's name": markup("Cabs"), "Address": "2 Yard\nPort", "How to pay": "IBAN 1"})
    console.link("Accounts").click()
    console.button("New account…").click()
    page.get_by_label("Each ride needs a reference").check()
    fill(
        console,
        "Save",
        {"Short code": firm, "Company's name": name, "Address": "1 Quay", "Limit, in USD": "500"},
    )
    expect(console.region("Account")).to_contain_text("$0.00 used of $500.00")

    console.type_trip(here, here.moved(north_m=900))
    page.get_by_role("combobox", name="Company").select_option(label=name)
    console.field("Reference").fill(f"={markup('PO')}")
    click_while_accepting(console.button("Book"), driver)
    ride = driver.carry(console.operator.GetRide(ride_id=console.open_booked()))
    at_rest(world, ride)
    earned = balance(driver)
    console.button("Refund…").click()
    page.get_by_role("combobox", name="Borne by").select_option(label="The driver")
    refund(console, "1")
    expect(console.region("Payment")).to_contain_text("borne by the driver")
    assert balance(driver) == earned - 100
    console.button("Add a charge…").click()
    fill(console, "Charge", {"Amount, in USD": "40", "What it is for": markup("Soiling")})

    console.link(firm).click()
    console.button("Invoice now…").click()
    console.button("Issue").click()
    paper, total = page.get_by_role("article"), (ride.final_price.minor_units + 3900) / 100
    for text in (
        markup("Cabs"),
        name,
        f"={markup('PO')}",
        "-$1.00",
        f"Total${total:.2f}",
        "IBAN 1",
        markup("Soiling"),
    ):
        expect(paper).to_contain_text(text)
    text = downloaded(console)
    assert text.startswith("\ufeffinvoice,") and ",\"'=<img" in text
    page.emulate_media(media="print")
    expect(page.get_by_role("navigation")).to_have_count(0)
    expect(paper).to_be_visible()
    page.emulate_media(media="screen")
    console.button("Record a payment…").click()
    fill(console, "Record", {})
    expect(page.get_by_text("$0.00 outstanding")).to_be_visible()
    console.visit(f"/money/accounts?id={firm}")
    expect(console.region("Invoices")).to_contain_text("Paid")
    console.visit("/money/report?by=ACCOUNT")
    expect(page.get_by_role("row", name=firm)).to_contain_text(f"{name}1${total + 1:.2f}$1.00")
    assert f'"{firm}",' in downloaded(console)
    assert page.locator("img[src=planted]").count() == 0


def test_a_drivers_week_is_kept_and_settled(open_console, world, here):
    _, driver, ride = finished_ride(world, here, driver=world.driver(here, display_name=markup("Bo")))
    at_rest(world, ride)
    console, owed = open_console(world), -balance(driver) / 100
    page = console.page
    console.visit("/money/drivers")
    page.get_by_role("searchbox").fill(driver.id)
    expect(page.locator("tbody tr")).to_have_count(1)
    console.link(markup("Bo")).click()
    console.button("Set the rent…").click()
    fill(console, "Save", {"Each week, in USD": "9000"})
    console.button("Fine or bonus…").click()
    page.get_by_role("radio", name="Fine").check()
    fill(console, "Add", {"Amount, in USD": "20", "Note, which the driver sees": markup("Bus lane")})
    paper = page.get_by_role("article")
    expect(paper).to_contain_text(f"The driver owes ${owed + 9020:,.2f}")
    paper.get_by_role("row", name=markup("Bus lane")).get_by_role("button").click()
    fill(console, "Undo", {})
    expect(paper).to_contain_text(f"The driver owes ${owed + 9000:,.2f}")
    assert ",FINE_REVERSAL," in downloaded(console)
    console.button("Week before").click()
    expect(paper).to_contain_text("Nothing was booked")

    console.link("Who owes what").click()
    row = page.get_by_role("row", name=markup("Bo"))
    expect(row).to_contain_text(f"Driver${owed + 9000:,.2f}")
    row.get_by_role("button").click()
    fill(console, "Record", {})
    expect(row).to_have_count(0)
    assert balance(driver) == 0

    console.link("Report").click()
    bars = page.get_by_role("img", name="Takings by day").locator("span")
    expect(bars).to_have_count(30)
    expect(bars.last).to_have_attribute("title", re.compile(r": \$[1-9]"))
    assert page.locator("img[src=planted]").count() == 0
