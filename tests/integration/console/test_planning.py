"""Bookings ahead, stops, changes and series, across the pages that they touch."""

import re
import uuid
from datetime import UTC, datetime, time, timedelta

from console.steps import ZONE, assert_accessible, click_while_accepting, markup
from support import pb
from support.browser import expect


def days_ahead(count):
    return datetime.now(ZONE).date() + timedelta(days=count)


def at(day, hour, minute=0, fold=0):
    return datetime.combine(day, time(hour, minute, fold=fold), ZONE).astimezone(UTC)


def day_that_lasts(hours):
    """The next on which the clocks change so."""
    days = map(days_ahead, range(1, 372))
    return next(day for day in days if at(day + timedelta(days=1), 0) - at(day, 0) == timedelta(hours=hours))


def type_time(console, day, clock):
    console.page.get_by_role("radio", name="Later").check()
    console.page.get_by_label("Date", exact=True).fill(str(day))
    console.page.get_by_label(f"Time, in {ZONE.key}").fill(clock)


def quote(console):
    return console.page.locator(".quote")


def dollars(fare):
    return f"${fare.price.minor_units / 100:.2f}"


def test_cars_are_booked_ahead_across_a_change_of_the_clocks_and_found_again(open_console, world, here):
    tag = uuid.uuid4().hex[:8]
    ramp = f"<b>ramp {tag}"
    fitted, plain = world.driver(here, features=[ramp]), world.driver(here.moved(east_m=200))
    console = open_console(world, role="dispatcher")
    page, operator = console.page, console.operator
    expect(page.get_by_role("banner")).to_contain_text(f"Times are in {ZONE.key}")
    console.type_trip(here, here.moved(north_m=900))
    expect(console.group("First offer")).to_contain_text(plain.id)
    page.get_by_role("checkbox", name=ramp).check()
    expect(console.group("First offer")).not_to_contain_text(plain.id)

    for _ in range(8):
        console.button("Add a stop").click()
    expect(console.button("A ride has at most 8 stops")).to_be_disabled()
    stops = [here.moved(300 * number, 300) for number in range(3)]
    for number, stop in enumerate(stops, 1):
        console.type_place(f"Stop {number}", stop)
    console.group("Stop 3").get_by_label("Note").fill(markup("chemist"))
    for number in (8, 7, 6, 5, 4, 1):
        console.group(f"Stop {number}").get_by_role("button", name="Remove").click()
    console.button("Move up").click()
    assert console.pin("Stop 1")["y"] < console.pin("Stop 2")["y"] < console.pin("Pickup")["y"]

    short_day, long_day = day_that_lasts(23), day_that_lasts(25)
    for day, cause in {days_ahead(-1): "The pickup time is in the past.", short_day: "skip it"}.items():
        type_time(console, day, "02:30")
        expect(console.alert(cause)).to_be_visible()
    type_time(console, long_day, "01:30")
    page.get_by_label("comes twice").select_option(label="The second, 01:30 EST")
    console.field("Name").fill(markup(f"Hotel {tag}"))
    console.more_options()
    page.get_by_label("Minutes to look").fill("20")
    page.get_by_label("Cars, each").fill("3")
    page.get_by_label("pickup code").check()
    console.group("Reserve for").get_by_role("radio", name=fitted.id).check()
    expect(quote(console)).to_contain_text("01:30 EST")
    with console.losing_one_answer("/v1/rides"):
        console.button("Book").click()
    console.button("Book").click()

    expect(console.group("Just booked")).to_contain_text("3 cars booked")
    console.link("Rides").click()
    page.get_by_label("Search by name").fill(tag)
    rows = page.locator("tbody tr")
    expect(rows).to_contain_text([markup(f"Hotel {tag}")] * 3)
    rides = operator.ListRides(query=tag).rides
    world.booked += [ride.ride_id for ride in rides]
    assert [ride.reserved_driver_id for ride in rides] == ["", "", fitted.id]
    ride = rides[-1]
    assert (ride.fare.pickup_time.ToDatetime(UTC), ride.fare.needs) == (at(long_day, 1, 30, fold=1), [ramp])
    assert [round(here.distance_m(stop.location), -1) for stop in ride.fare.stops] == [670, 420]
    assert world.sql(f"SELECT deadline_time - pickup_time FROM rides WHERE ride_id = '{ride.ride_id}'") == [
        ["00:20:00"]
    ]

    page.get_by_label("Driver's name").fill(fitted.id[:-1])
    expect(rows).to_have_count(1)
    rows.get_by_role("link").click()
    for text in (
        "01:30 EST",
        f"Stop 1{stops[2].latitude:.5f}, {stops[2].longitude:.5f}{markup('chemist')}",
        ramp,
        ride.pickup_code,
        f"Reserved for{fitted.id}",
    ):
        expect(page.locator(".summary")).to_contain_text(text)
    expect(console.region("Timeline")).to_contain_text(f"Booked ahead reserved for {fitted.id}")

    # The day has 25 hours, and its last is not the next day's first.
    console.button("Book another…").click()
    expect(console.field("Name")).to_have_value(markup(f"Hotel {tag}"))
    type_time(console, long_day, "23:30")
    console.button("Book").click()
    expect(console.group("Just booked")).to_contain_text("23:30")
    world.booked.append(console.open_booked())
    expect(page.locator(".summary")).to_contain_text(re.compile(f"23:30 EST.*chemist.*{tag}"))
    for when in (
        at(long_day + timedelta(days=1), 0),
        at(long_day, 0),
        at(long_day, 0) - timedelta(minutes=1),
    ):
        operator.request(operator.quote(here, stops[0], pickup_time=when), passenger=pb.Passenger(name=tag))
    console.link("Rides").click()
    console.link("Booked ahead").click()
    page.get_by_label("Search by name").fill(tag)
    page.get_by_label("Date").fill(str(long_day))
    times = [re.compile(f"{each}$") for each in ["00:00 EDT", *["01:30 EST"] * 3, "23:30 EST"]]
    expect(rows.locator("b")).to_have_text(times)
    page.reload()
    expect(rows.locator("b")).to_have_text(times)

    console.link("Bookings").click()
    page.get_by_label("Date").fill(str(long_day + timedelta(days=1)))
    theirs = rows.filter(has_text=tag).locator("b")
    expect(theirs).to_have_text(["00:00 EST"])
    console.button("Day before").click()
    operator.CancelRide(ride_id=rides[0].ride_id)
    expect(rows.filter(has_text=tag).filter(has_text="Cancelled")).to_have_count(1)
    expect(theirs).to_have_text(times)
    assert_accessible(page)
    assert page.locator("img[src=planted]").count() == 0


def test_a_trip_is_changed_only_as_it_was_seen_and_its_driver_takes_a_next_job(open_console, world, here):
    stop, first, second = here.moved(east_m=400), here.moved(400, 400), here.moved(900, 400)
    driver, rider = world.driver(here, max_rides=2, features=["pet"]), world.rider()
    rider.request(rider.quote(here, first, [stop]), use_pickup_code=True)
    ride = driver.fetch(driver.accept(driver.await_offer()))
    console = open_console(world, role="dispatcher")
    page, operator = console.page, console.operator
    console.open_ride(ride)
    console.button("Waive the code…").click()
    console.button("Waive the code").click()
    expect(console.region("Timeline")).to_contain_text("Pickup code waived")

    console.button("Change…").click()
    type_time(console, days_ahead(2), "09:00")
    expect(quote(console)).to_contain_text("takes the ride from its driver")
    driver.advance(ride, "START")
    console.button("Change the ride").click()
    expect(console.alert("The ride changed after this quote")).to_be_visible()
    assert not operator.get(ride).fare.HasField("pickup_time")
    driver.drive_to(stop)
    driver.AdvanceRide(ride_id=ride.ride_id, action=pb.RIDE_ACTION_REACH_STOP)
    console.link("Close").click()
    expect(page.locator(".summary")).to_contain_text(re.compile(r"Stop 1Reached \d\d:"))
    expect(console.region("Timeline")).to_contain_text("Stop 1 reached")
    expect(console.region("Map").get_by_title("Stop 1, reached")).to_be_visible()

    # Another dispatcher gets in first.
    console.button("Change…").click()
    expect(console.address("Stop 1")).to_be_disabled()
    expect(quote(console)).to_contain_text("If changed")
    theirs = operator.change(ride, operator.quote(here, second, [stop])).fare
    console.button("Change the ride").click()
    expect(console.alert("Someone else has changed this trip")).to_be_visible()
    console.link("Close").click()
    console.button("Change…").click()
    console.button("Add a stop").click()
    console.type_place("Stop 2", detour := here.moved(400, 1200))
    wanted = operator.quote(here, second, [stop, detour])
    prices = f"As booked{re.escape(dollars(theirs))}.*If changed{re.escape(dollars(wanted))}"
    expect(quote(console)).to_contain_text(re.compile(prices))
    assert operator.get(ride).fare == theirs
    with console.losing_one_answer(":change"):
        console.button("Change the ride").click()
    console.button("Change the ride").click()
    expect(console.region("Timeline").get_by_text("Trip changed")).to_have_count(2)
    changed = operator.get(ride).fare
    assert (changed.price, changed.pickup, changed.destination) == (wanted.price, here.place, second.place)

    console.visit(f"/drivers?q={driver.id}")
    expect(page.locator("tbody tr")).to_contain_text(re.compile("pet.*1 of 2"))
    console.link("Offer the next job").click()
    expect(page.get_by_role("radio", name=re.compile("pet.*As the next job"))).to_be_checked()
    console.type_place("Pickup", second)
    console.type_place("Destination", here)
    click_while_accepting(console.button("Book"), driver)
    world.booked.insert(0, next_id := console.open_booked())
    expect(page.locator(".title .badge")).to_have_text(["To pickup", "Next job"])
    promised = operator.get(next_id).promised_pickup_time.ToDatetime(UTC).astimezone(ZONE)
    expect(page.locator(".summary")).to_contain_text(re.compile(f"Promised by[^:]*{promised:%H:%M:%S}"))
    console.visit(f"/desk?driver={driver.id}")
    expect(page.get_by_role("radio", name="Has 2 rides")).to_be_checked()


def test_a_series_is_booked_and_one_ride_or_the_rest_is_changed_or_cancelled(open_console, world, here):
    console = open_console(world, role="dispatcher")
    page, operator = console.page, console.operator
    days = [days_ahead(2 + number) for number in (0, 1, 7, 8)]
    console.type_trip(here, here.moved(north_m=900))
    type_time(console, days[0], "08:15")
    for day in days[:2]:
        console.group("Repeat on").get_by_label(f"{day:%a}").check()
    page.get_by_label("Until").fill(str(days[-1]))
    console.field("Name").fill(name := markup(uuid.uuid4().hex[:8]))
    expect(quote(console)).to_contain_text(f"at 08:15 ({ZONE.key})")
    console.button("Book").click()
    series_id = console.open_booked()
    rows = console.region("Dates").locator("tbody tr")
    expect(rows).to_contain_text(["Booked ahead"] * 4)

    def pickups():
        occurrences = operator.ListOccurrences(series_id=series_id).occurrences
        rides = [each.ride for each in occurrences if each.ride.state == pb.RIDE_STATE_SCHEDULED]
        return [ride.fare.pickup_time.ToDatetime(UTC) for ride in rides]

    def act_on(index, action):
        console.visit(f"/series/{series_id}")
        rows.nth(index).get_by_role("link").click()
        console.button(action).click()

    assert pickups() == [at(day, 8, 15) for day in days]
    act_on(0, "Change…")
    page.get_by_label("Time, in").fill("07:00")
    expect(quote(console)).to_contain_text(re.compile("As booked.*08:15.*If changed.*07:00"))
    console.button("Change the ride").click()
    console.link("One of a series").click()
    act_on(2, "Change the rest…")
    page.get_by_label("Time, in").fill("09:45")
    expect(quote(console)).to_contain_text(re.compile(r"As booked\$.*08:15.*If changed\$.*09:45"))
    console.button("Change the rest").click()
    expect(rows).to_contain_text(["07:00", "08:15", "09:45", "09:45"])
    assert pickups() == [at(days[0], 7), at(days[1], 8, 15), at(days[2], 9, 45), at(days[3], 9, 45)]
    assert operator.GetSeries(series_id=series_id).terms[-1].passenger.name == name

    console.button("Change the rest…").click()
    expect(quote(console)).to_contain_text("If changed")
    operator.SkipOccurrences(series_id=series_id, first_date=str(days[1]))
    console.button("Change the rest").click()
    expect(console.alert("The series changed")).to_be_visible()
    console.link("Bookings").click()
    console.link("Repeats").click()
    page.get_by_role("row", name=name).get_by_role("link").click()
    console.button("Restore dates…").click()
    page.get_by_label("From", exact=True).fill(str(days[1]))
    console.button("Restore dates").click()
    expect(rows).to_contain_text(["Booked ahead"] * 4)

    for index, scope, left in [(0, "Only this ride", 3), (2, "This ride and the rest", 1)]:
        act_on(index, "Cancel…")
        page.get_by_label(scope).check()
        console.button("Cancel the ride").click()
        expect(page.locator(".outcome")).to_contain_text("cancelled")
        assert len(pickups()) == left
    console.link("One of a series").click()
    console.button("Cancel the rest…").click()
    console.button("Cancel the rest").click()
    expect(page.locator(".title .badge")).to_have_text(["Ended"])
    assert pickups() == [] and page.locator("img[src=planted]").count() == 0


def test_a_shared_ride_is_booked_for_less_and_shows_its_promise(open_console, world, here):
    console, there = open_console(world, role="dispatcher"), here.moved(north_m=3000)
    console.type_trip(here, there)
    console.page.get_by_label("Shared with other riders").check()
    expect(quote(console)).to_contain_text(dollars(console.operator.quote(here, there, shared=True)))
    console.button("Book").click()
    console.open_booked()
    expect(console.page.get_by_text("With a detour of at most 5 min")).to_be_visible()
