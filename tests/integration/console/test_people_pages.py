"""Drivers, Customers, Cases and the booking record."""

import csv
import re
import uuid
from datetime import datetime, timedelta

import pytest

from console.steps import ZONE, assert_accessible, markup
from support import pb, refused, wait_until
from support.browser import expect
from support.money import finished_ride


def in_days(days):
    return datetime.now(ZONE).date() + timedelta(days)


def test_an_operator_gives_a_rider_an_account_and_bans_and_lifts(open_console, world, here):
    rider, phone = world.rider(f"a/b {uuid.uuid4().hex[:8]}"), f"+1 {uuid.uuid4().int % 10**10:010}"
    console = open_console(world)
    page = console.page
    console.link("Customers").click()
    page.get_by_role("searchbox").fill(rider.id)
    page.get_by_role("link", name="Open it as the id").click()
    for limit, shown, units in [("50", "May owe up to $50.00", 5000), ("", "No account", 0)]:
        expect(console.region("Account")).to_contain_text("Owes nothing")
        console.button("Set the account…").click()
        page.get_by_label("Limit, in USD").fill(limit)
        console.button("Save").click()
        expect(console.region("Account")).to_contain_text(shown)
        assert rider.GetRider().credit_limit.minor_units == units

    def ban(who, what):
        console.button("Ban…").click()
        for option in (who, what):
            page.get_by_role("radio", name=option).check()
        console.field("Note").fill(markup(who))
        console.button("Ban").click()
        expect(page.get_by_role("dialog")).to_be_hidden()

    ban("A customer", "Refuse their bookings")
    with refused("FAILED_PRECONDITION", "RIDER_BANNED"):
        rider.book(here)
    row = console.region("Bans").get_by_role("row", name=rider.id)
    expect(row).to_contain_text(f"All bookings{markup('A customer')}{console.operator.id}")
    row.get_by_role("button", name="Lift…").click()
    console.button("Lift").click()
    expect(row).to_have_count(0)

    driver = world.driver(here)
    rider.request(rider.quote(here, here.moved(north_m=900)), passenger=pb.Passenger(phone=phone))
    console.open_ride(ride := driver.accept(driver.await_offer()))
    ban("A customer", "Keep one driver from them")
    ban("A phone number", "Refuse their bookings")
    rider.CancelRide(ride_id=ride.ride_id)
    console.link("Customers").click()
    console.link("Bans").click()
    expect(page.get_by_role("row", name=rider.id)).to_contain_text(driver.id)
    expect(page.get_by_role("row", name=phone)).to_contain_text("All bookings")
    assert_accessible(page)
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
    (offer := rows.nth(1).get_by_role("link", name="Offer a ride")).focus()
    console.operator.PutDriver(driver=pb.Driver(driver_id=f"{team}/01", plate="NEW 1"))
    expect(rows.nth(1)).to_contain_text("NEW 1")
    expect(offer).to_be_focused()

    console.button("Next").click()
    expect(rows).to_have_text([re.compile("/50.*On duty.*Offer a ride"), re.compile("/51.*Suspended$")])
    expect(console.button("Next")).to_be_disabled()
    console.button("Previous").click()
    expect(rows).to_have_count(50)


def test_an_operator_adds_edits_suspends_and_erases_a_driver(open_console, world):
    console, name = open_console(world), markup(uuid.uuid4().hex[:8])
    page, operator = console.page, console.operator
    console.link("Drivers").click()
    console.button("Add a driver…").click()
    typed = {
        "Name": name,
        "Call sign": "42",
        "Phone": "001 212 555 0123",
        "Licence valid until": str(in_days(3)),
    }
    for label, text in typed.items():
        page.get_by_role("dialog").get_by_label(label, exact=True).fill(text)
    assert_accessible(page)
    console.button("Save").click()
    expect(page.get_by_role("heading", name=name)).to_be_visible()
    expect(console.region("Licence and insurance")).to_contain_text("3 days left")
    assert_accessible(page)
    driver_id = page.url.rpartition("=")[2]
    added = operator.GetDriver(driver_id=driver_id)
    assert (added.phone, added.availability) == ("+12125550123", pb.AVAILABILITY_OFF_DUTY)
    console.button("Sign-in link…").click()
    expect(page.get_by_role("dialog").get_by_role("textbox")).to_have_value(re.compile("/driver/#"))
    console.button("Close").click()
    console.button("Tracker…").click()
    page.get_by_role("dialog").get_by_role("button", name="Make").click()
    wait_until(lambda: operator.GetTrackerKey(driver_id=driver_id).HasField("create_time"), "a key")
    console.button("Close").click()

    console.button("Edit…").click()
    console.field("Plate").fill("MINE")
    operator.PutDriver(driver={"driver_id": driver_id, "plate": "THEIRS"})
    console.button("Save").click()
    expect(console.alert("Someone else has just edited")).to_be_visible()
    console.button("Close").click()
    console.button("Edit…").click()
    expect(console.field("Plate")).to_have_value("THEIRS")
    console.field("Call sign").fill("")
    page.get_by_label("Insurance valid until").fill(str(in_days(-1)))
    with console.losing_one_answer(f"/drivers/{driver_id}?*"):
        console.button("Save").click()
    console.button("Save").click()
    expect(page.locator(".title")).to_contain_text("Insurance expired")
    saved = operator.GetDriver(driver_id=driver_id)
    assert (saved.call_sign, saved.plate, saved.licence_expiry_date) == ("", "THEIRS", str(in_days(3)))

    console.link("Drivers").click()
    console.link("Expiring").click()
    expect(page.get_by_role("row", name=name)).to_contain_text("Expired")
    assert_accessible(page)
    console.link(name).click()
    for step, suspended in (("Suspend", True), ("Lift the suspension", False)):
        console.button(f"{step}…").click()
        console.button(step).click()
        expect(page.get_by_role("dialog")).to_be_hidden()
        assert operator.GetDriver(driver_id=driver_id).suspended == suspended
    console.button("Erase…").click()
    page.get_by_label("cannot be undone").check()
    console.button("Erase").click()
    expect(page.get_by_role("heading", name=driver_id)).to_be_visible()


def choose_sheet(console, content):
    console.visit("/drivers/import")
    console.page.get_by_label("CSV file").set_input_files(
        {"name": "d.csv", "mimeType": "text/csv", "buffer": content}
    )


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8-sig", ","), ("cp1252", ";"), ("utf-16", "\t")])
def test_a_sheet_is_previewed_row_by_row_and_then_saved(open_console, world, encoding, delimiter):
    console, mark = open_console(world), uuid.uuid4().hex[:8]
    page, operator = console.page, console.operator
    for name in ("Old", "Same"):
        known = {"display_name": f"{name} {mark}", "licence_number": f"{name}-{mark}", "plate": "A1"}
        operator.PutDriver(
            driver={"driver_id": f"{name}-{mark}", "insurance_expiry_date": "2040-01-01", **known}
        )
    rows = [
        ["Our drivers"],
        [],
        ["REG", "License No.", " name ", "Shoe size", "Insurance Expiry Date", "Seats"],
        ["B2", f"old {mark}", f"Old {mark}", "9", "", ""],
        ["A1", "", f"Same {mark}", "", "1 Jan 2040", "4"],
        ["C3", f"z{mark}", f'"Zoë, ""Z"" {mark}"', "", "03/04/2041", "6"],
        ["D4", "", f"Bad {mark}", "", "31/02/2041", "many"],
        ["E5", f"Z-{mark}", f"Twin {mark}", "", "", ""],
    ]
    choose_sheet(console, "\r\n".join(map(delimiter.join, rows)).encode(encoding))
    if encoding == "cp1252":
        page.get_by_label("Where was it saved?").select_option("windows-1252")
    expect(page.get_by_role("row", name="Zoë")).to_contain_text(
        "“03/04/2041” could begin with the day or the month"
    )
    page.get_by_label("How is 03/04/2041 meant?").select_option("dayFirst")
    expected = [
        "^7Wrong.*“31/02/2041” is not a date.*“many” is not a whole number",
        "^8Wrong.*Row 6 is about the same driver",
        "^4Changed.*Plate A1 → B2",
        "^6New.*Apr 3, 2041",
        "^5Up to date",
    ]
    expect(page.locator("tbody tr")).to_have_text([re.compile(each) for each in expected])
    expect(page.get_by_text("not imported: Shoe size")).to_be_visible()
    assert_accessible(page)

    def register():
        found = [each.driver for each in operator.ListDrivers(query=mark).drivers]
        return sorted((each.display_name[:-9], each.plate, each.insurance_expiry_date) for each in found)

    before = [("Old", "A1", "2040-01-01"), ("Same", "A1", "2040-01-01")]
    assert register() == before
    with console.losing_one_answer("/drivers/driver-*"):
        console.button("Save 2 drivers").click()
    console.button("Save 2 drivers").click()
    expect(page.get_by_text("0 new, 0 changed, 3 up to date.")).to_be_visible()
    assert register() == [("Old", "B2", "2040-01-01"), before[1], ('Zoë, "Z"', "C3", "2041-04-03")]


def test_a_sheet_that_cannot_be_read_says_why(open_console, world):
    console, mark = open_console(world), uuid.uuid4().hex[:8]
    console.operator.PutDriver(driver={"driver_id": mark, "display_name": mark, "licence_number": f"L{mark}"})
    for content, why in (
        (b"Name\n" + b"x" * 2_000_000, "larger than 2 MB"),
        (b"Name\n" + b"x\n" * 5001, "5,001 rows, and the limit is 5,000"),
        (b"PK\x03\x04\x00\x00", "not a CSV file"),
        (b"Ana,42\n", "No heading"),
        (b"Name,Plate\n", "no rows"),
        (b"Name,Reg,Plate\nAna,A,B\n", "“Reg” and “Plate” mean the same"),
        (b'Name,Plate\nAna,A\n"Bo,B\nCy,C\n', "Row 3 has a stray quotation mark"),
        (b"Name,Plate\nSmith, Ana,A\n", "more cells than there are headings"),
        (b"Name,Phone\nAna,4.47701E+11\n", "has lost digits"),
        (b"Name,Seats\nTotal:,16\n", "“Total:” is not a driver"),
        (b"Name,Licence expiry\nAna,27-01-31\n", "is not a date"),
        (f"Name,Licence\n{mark},another\n".encode(), "not clear which driver"),
        (f"Id,Name,Licence\nnew,Ana,L{mark}\n".encode(), "has this licence number"),
    ):
        choose_sheet(console, content)
        expect(console.page.get_by_role("main")).to_contain_text(why)
        expect(console.page.get_by_role("button", name="Save")).to_have_count(0)


def test_an_operator_keeps_a_customer_who_books_for_a_company(open_console, world):
    console, mark = open_console(world), uuid.uuid4().hex[:8]
    page, operator, digits = console.page, console.operator, f"{uuid.uuid4().int:040}"[-7:]
    limit = {"currency_code": "USD", "minor_units": 5000}
    company = operator.PutAccount(
        account_id=mark, name=f"Hotel {mark}", credit_limit=limit, booker_ids=["another"]
    )

    def add(name):
        console.link("Customers").click()
        console.button("Add a customer…").click()
        console.field("Name").fill(name)
        console.field("Phone").fill(f"+1 212 {digits}")
        console.button("Save").click()

    add(markup(mark))
    expect(page.get_by_role("heading", name=markup(mark))).to_be_visible()
    rider_id = page.url.rpartition("=")[2]
    add("Twin")
    expect(console.alert("has this number already")).to_be_visible()
    console.button("Close").click()
    page.get_by_role("searchbox").fill(f"(212) {digits}")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert_accessible(page)
    console.link(markup(mark)).click()

    console.button("Edit…").click()
    console.field("Name").fill(f"Ana {mark}")
    operator.PutRider(rider_id=rider_id, display_name=markup(mark), phone="555")
    console.button("Save").click()
    expect(page.get_by_role("heading", name=f"Ana {mark}")).to_be_visible()
    assert operator.GetRider(rider_id=rider_id).phone == "555"

    console.button("Add to a company…").click()
    page.get_by_role("dialog").get_by_role("combobox").select_option(mark)
    console.button("Save").click()
    expect(console.region("Account")).to_contain_text(f"Books forHotel {mark}")
    assert [each.account_id for each in world.rider(rider_id).ListAccounts().accounts] == [mark]
    assert_accessible(page)
    console.link(f"Hotel {mark}").click()
    console.link(f"Ana {mark}").click()
    console.button("Remove from a company…").click()
    console.button("Save").click()
    expect(console.region("Account")).not_to_contain_text("Books for")
    assert operator.GetAccount(account_id=mark) == company

    console.button("Erase…").click()
    page.get_by_label("cannot be undone").check()
    console.button("Erase").click()
    expect(page.get_by_role("heading", name=rider_id)).to_be_visible()


def test_a_dispatcher_writes_a_note_and_opens_and_closes_cases(open_console, world, here):
    rider, _, ride = finished_ride(world, here)
    rider.RateRide(ride_id=ride.ride_id, stars=1, comment=markup("rude"))
    console = open_console(world, role="dispatcher")
    page, section = console.page, console.region("Notes and cases")
    already = console.operator.ListCases().open_count
    console.open_ride(ride)
    expect(section).to_contain_text(f"1 star · {markup('rude')}")
    console.field("New note").fill(markup("rang back"))
    with console.losing_one_answer("/notes"):
        console.button("Add the note").click()
    console.button("Add the note").click()
    expect(console.field("New note")).to_be_empty()
    console.button("Open a case…").click()
    page.get_by_label("Lost property").check()
    console.field("What happened").fill("A red bag")
    console.button("Open a case").click()
    expect(section.get_by_role("listitem")).to_contain_text(["A red bag", "rude", console.operator.id])
    expect(section.get_by_role("listitem")).to_have_count(3)
    assert_accessible(page)

    tab = page.get_by_role("link", name="Cases")
    expect(tab).to_have_text(f"Cases{already + 1}")
    tab.click()
    page.get_by_role("row", name="A red bag").get_by_role("button").click()
    console.field("Outcome").fill("Returned")
    console.button("Close the case").click()
    expect(tab).to_have_text(f"Cases{already}")
    expect(page.get_by_role("row", name="A red bag")).to_have_count(0)
    assert_accessible(page)
    console.link("Closed").click()
    expect(page.get_by_role("row", name="A red bag")).to_contain_text(
        f"ReturnedClosed by {console.operator.id}"
    )


def test_the_booking_record_is_downloaded_in_the_fleets_time(open_console, world, here):
    console = open_console(world)
    ride = console.operator.CancelRide(ride_id=console.operator.book(here).ride_id)
    booked = ride.create_time.ToDatetime(ZONE).replace(microsecond=0)
    console.visit("/admin/record")
    for label in ("First day", "Last day"):
        console.page.get_by_label(label).fill(str(booked.date()))
    assert_accessible(console.page)
    with console.page.expect_download() as download:
        console.button("Download CSV").click()
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        (row,) = [row for row in csv.DictReader(file) if row["ride_id"] == ride.ride_id]
    assert (row["booked_at"], row["taken_by"]) == (str(booked), console.operator.id)
