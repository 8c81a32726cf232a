"""A fleet's first shift, from `flagfall invite` on, with nothing but its three pages."""

import contextlib
import csv
import re

import pytest

from console.desk_steps import Typist
from console.driver_steps import DriverPhone
from console.steps import ZONE, assert_accessible
from launcher import city
from support import flagfall, in_city, wait_until
from support.apps import DriverApp
from support.browser import expect
from support.by_hand import SLOW_TIMERS
from support.carrier import Carrier
from support.money import audited

PHONE, TABLET, DESK = ({"width": w, "height": h} for w, h in ((390, 760), (820, 1100), (1440, 900)))
CALLER = "+12125550142"


@pytest.fixture
def carrier():
    with contextlib.closing(Carrier()) as started:
        yield started


@pytest.fixture
def fleet(start_stack, carrier, tmp_path):
    (tmp_path / "city.osm").write_text(city.osm_xml())
    site = {"FLEET_NAME": "Harbour Cars", "LOCALE": "en-US", "TIME_ZONE": ZONE.key, "MAX_SPEED_KMH": 100_000}
    return start_stack(map=tmp_path / "city.osm", **SLOW_TIMERS | site | carrier.settings)


def check(page):
    """At every size, ending with its own."""
    own = page.viewport_size
    for size in sorted((PHONE, TABLET, DESK), key=own.__eq__):
        page.set_viewport_size(size)
        page.wait_for_function(f"() => document.documentElement.scrollWidth <= {size['width']}")
        assert_accessible(page)


def copy_link(console):
    console.button("Copy the link").click()
    expect(console.button("Copied")).to_be_visible()
    link = console.page.evaluate("navigator.clipboard.readText()")
    console.button("Close").click()
    return link


def add_driver(office, **fields):
    office.visit("/drivers")
    office.button("Add a driver…").click()
    for label, text in fields.items():
        office.page.get_by_role("dialog").get_by_label(label, exact=True).fill(text)
    office.button("Save").click()
    expect(office.page.get_by_role("heading", name=fields["Name"])).to_be_visible()
    check(office.page)
    office.button("Sign-in link…").click()
    return office.page.url.rpartition("=")[2], copy_link(office)


def test_a_whole_shift(fleet, carrier, browser, open_console):
    def open_link(link, size, *, signs_in=True):
        device = open_console(fleet, signed_in=False)
        device.page.set_viewport_size(size)
        device.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        device.page.goto(link)
        if signs_in:
            device.button("Sign in").click()
            expect(device.button("Sign out")).to_be_visible()
        return device

    def newest_ride():
        return fleet.operator().ListRides().rides[0]

    # The owner takes on a dispatcher and a driver, and gives a customer a way in.
    invited = flagfall("invite", "--dir", fleet.folder, "--role", "operator", "--subject", "owner")
    office = open_link(re.search(r"http\S+", invited.stdout)[0], TABLET)
    office.visit("/admin/sign-ins")
    office.button("Add someone…").click()
    office.field("Name").fill("Night desk")
    office.button("Add").click()
    desk = open_link(copy_link(office), DESK)
    car = {"Name": "Ana Silva", "Call sign": "42", "Plate": "T 4821"}
    driver_id, link = add_driver(office, **car)
    office.visit("/riders?id=regular")
    office.button("Sign-in link…").click()
    regular = open_link(copy_link(office), PHONE)

    driver = DriverPhone(browser, DriverApp(fleet, driver_id, None, in_city(5, 5)))
    with contextlib.closing(driver):
        driver.sign_in(link).go_on_duty()

        # A stranger rings, and follows the car by the link in a text message.
        desk.field("Phone").focus()
        Typist(desk).book_new_caller("(212) 555-0142", "Maria Rossi", "9 high st", "central stat")
        ride = newest_ride()
        expect(driver.button("Accept")).to_be_visible()
        check(driver.page)
        driver.accept()
        text = carrier.await_text(CALLER, "Your car T 4821 is on its way")
        caller = open_link(text.split()[-1], PHONE, signs_in=False)
        headline = caller.page.get_by_role("heading", level=1)
        expect(headline).to_contain_text("min away")
        expect(caller.page.get_by_role("main")).to_contain_text("T 4821")
        expect(desk.region("Active")).to_contain_text(re.compile(r"\d+ min.*42 Ana Silva"))
        for page in (caller.page, desk.page, driver.page):
            check(page)

        driver.fetch(ride)
        expect(headline).to_have_text("Your car is here")
        driver.start()
        driver.finish(ride)
        fare = driver.page.locator(".figure").inner_text()
        expect(caller.region("Receipt")).to_contain_text(f"Total{fare}")
        check(caller.page)
        driver.press("Done")
        caller.page.get_by_role("radio", name="1 star").check()
        caller.field("Anything to tell us?").fill("I left my bag in the boot")
        caller.button("Send").click()

        # The customer books without the desk.
        for end, words in (("Pickup", "grand hotel"), ("Destination", "airport")):
            field = regular.page.get_by_role("combobox", name=end)
            field.fill(words)
            field.press("Enter")
        book = regular.page.get_by_role("button", name="Book for $")
        expect(book).to_be_visible()
        check(regular.page)
        book.click()
        driver.accept()
        driver.expect_heading(re.compile("Grand Hotel"))
        driver.fetch(ride := newest_ride())
        driver.start()
        driver.finish(ride)
        expect(regular.button("Print or save")).to_be_visible()
        driver.press("Done", "Go off duty")
        driver.expect_heading("Hello, Ana Silva")
    assert driver.faults == []

    # The desk finds the bag, and the owner takes the licensing office's record.
    desk.page.get_by_role("link", name="Cases").click()
    desk.page.get_by_role("row", name="I left my bag").get_by_role("button").click()
    desk.field("Outcome").fill("Returned")
    desk.button("Close the case").click()
    wait_until(lambda: fleet.operator().ListCases().open_count == 0, "the case to close")
    office.visit("/admin/record")
    with office.page.expect_download() as download:
        office.button("Download CSV").click()
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        phoned, own = (" ".join(row.values()) for row in csv.DictReader(file))
    for words in ("Maria Rossi", "9 High Street", "Night desk", *car.values()):
        assert words in phoned
    for words in ("Grand Hotel", "Atlantic Airport", "T 4821"):
        assert words in own
    audited(fleet)
