"""Drivers' licences and insurance, the list of customers, notes and cases, and the record of bookings."""

import contextlib
import csv
import io
import struct
import time
import uuid
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import grpc
import pytest

from support import User, pb, refused, wait_until
from support.by_hand import bring_forward, direct, from_now, propose
from support.lone import Lone
from support.money import finished_ride
from support.outcomes import at_once
from support.zones import line_up, put_zone, queue_of

LONG_AGO, FAR_OFF = "2020-01-31", "2999-01-31"
PAPERS = {"licence": pb.HINDRANCE_LICENCE_EXPIRED, "insurance": pb.HINDRANCE_INSURANCE_EXPIRED}


def put(world, driver, *paths, **fields):
    changes = {"driver_id": driver.id, **fields}
    return world.operator().PutDriver(driver=changes, update_mask={"paths": paths})


def in_days(days):
    return str(datetime.now(UTC).date() + timedelta(days))


def test_only_a_mask_that_names_an_expiry_date_removes_it(world, here):
    new = {"call_sign": "42", "licence_number": "L-1", "licence_expiry_date": LONG_AGO}
    driver = world.driver_app(here, insurance_expiry_date=FAR_OFF, **new)
    for paths in ([], ["*"], ["plate"]):
        kept = put(world, driver, *paths, plate="T-2")
        assert {field: getattr(kept, field) for field in new} == new
        assert (kept.insurance_expiry_date, kept.hindrance) == (FAR_OFF, pb.HINDRANCE_LICENCE_EXPIRED)
    assert put(world, driver, "*", call_sign="43").call_sign == "43"
    cleared = put(world, driver, "licence_expiry_date")
    assert (cleared.licence_expiry_date, cleared.hindrance) == ("", pb.HINDRANCE_UNSPECIFIED)
    for bad in (
        {"licence_expiry_date": "2027-02-30"},
        {"insurance_expiry_date": "1/2/27"},
        {"call_sign": "é" * 17},
    ):
        with refused("INVALID_ARGUMENT", naming=next(iter(bad))):
            put(world, driver, **bad)


def test_of_two_operators_who_edit_one_driver_the_second_is_told(world, here):
    driver, operator = world.driver(here), world.operator()
    seen = operator.GetDriver(driver_id=driver.id).revision
    driver.SetAvailability(availability=pb.AVAILABILITY_PAUSED)  # Work is no edit.
    operator.PutDriver(driver={"driver_id": driver.id, "plate": "A"}, expected_revision=seen)
    with refused("ABORTED", "DRIVER_CHANGED"):
        operator.PutDriver(driver={"driver_id": driver.id, "plate": "B"}, expected_revision=seen)
    with refused("ABORTED", "DRIVER_EXISTS"):
        operator.PutDriver(driver={"driver_id": driver.id, "plate": "C"}, create_only=True)
    with refused("ABORTED", "DRIVER_CHANGED"):
        operator.PutDriver(driver={"driver_id": f"not-{driver.id}"}, expected_revision=1)
    assert operator.GetDriver(driver_id=driver.id).plate == "A"


@pytest.mark.parametrize("paper", PAPERS)
def test_an_expired_driver_is_told_why_and_gets_no_ride_by_any_path(world, here, paper):
    field, operator, why = f"{paper}_expiry_date", world.operator(), f"{paper} has expired"
    expired, other = world.drivers(here, here.moved(east_m=500))
    reserved = operator.request(
        operator.quote(here, here.moved(north_m=900), pickup_time=from_now(hours=5)), driver_id=expired.id
    )
    offered = direct(operator, here, expired)
    offer = expired.await_offer()

    put(world, expired, **{field: LONG_AGO})
    state = expired.await_state(lambda state: state.hindrance == PAPERS[paper])
    assert getattr(state, field) == LONG_AGO
    with refused("FAILED_PRECONDITION", "OFFER_CLOSED"):
        expired.accept(offer)
    operator.CancelRide(ride_id=offered.ride_id)
    with refused("FAILED_PRECONDITION", "DRIVER_UNAVAILABLE", naming=why):
        direct(operator, here, expired)
    with refused("FAILED_PRECONDITION", "DRIVER_UNAVAILABLE", naming=why):
        later = operator.quote(here, here.moved(north_m=900), pickup_time=from_now(hours=9))
        operator.request(later, driver_id=expired.id)
    with refused("FAILED_PRECONDITION", "DRIVER_UNAVAILABLE", naming=why):
        expired.HailRide(pickup=here.place, destination=here.moved(north_m=900).place, idempotency_key="1")
    # A matcher that has not heard yet.
    assert propose(world, world.rider().book(here.moved(east_m=50_000)), expired)[0] == "DRIVER_UNAVAILABLE"

    bring_forward(world, reserved, 1)
    assert other.accept(other.await_offer()).ride_id == reserved.ride_id
    assert len(expired.offers) == 1

    put(world, expired, **{field: FAR_OFF})
    expired.await_state(lambda state: not state.hindrance)
    ride = world.rider().book(here)
    assert expired.await_offer().ride_id == ride.ride_id


def test_a_licence_is_good_until_the_fleets_midnight_and_then_expires_by_itself(world, tmp_path, monkeypatch):
    # A zone, in the format of RFC 8536, where midnight comes in a few seconds.
    midnight = int(time.time()) + 5
    offset_s = -midnight % 86_400
    zone = struct.pack(">4s16x6iiBB4s", b"TZif", 0, 0, 0, 0, 1, 4, offset_s, 0, 0, b"LAT")
    (tmp_path / "Late").write_bytes(zone)
    monkeypatch.setenv("TZDIR", str(tmp_path))
    today = datetime.fromtimestamp(midnight + offset_s - 1, UTC).date()

    name = f"midnight_{uuid.uuid4().hex}"
    world.sql(f"CREATE DATABASE {name}")
    url = urlsplit(world.endpoints["postgres"])._replace(path=f"/{name}").geturl()
    with Lone(tmp_path, "ride", POSTGRES_URL=url, TIME_ZONE="Late") as service:
        operator = User(service, "operator", service.token("operator", "operator"))

        def register(driver_id, last_day):
            with contextlib.suppress(grpc.RpcError):  # The database is being migrated.
                return operator.PutDriver(
                    driver={"driver_id": driver_id, "licence_expiry_date": str(last_day)}
                )

        early = wait_until(lambda: register("today", today), "the service")
        assert not early.hindrance or time.time() >= midnight
        register("tomorrow", today + timedelta(1))
        wait_until(lambda: operator.GetDriver(driver_id="today").hindrance, "the licence to expire")
        assert time.time() >= midnight
        assert not operator.GetDriver(driver_id="tomorrow").hindrance
    world.sql(f"DROP DATABASE {name} WITH (FORCE)")


def test_an_expired_driver_loses_their_place_in_a_rank(world, here):
    operator = world.operator()
    rank = put_zone(operator, here, rank=True)
    first, second = line_up(world, here, {}, {})
    put(world, first, licence_expiry_date=LONG_AGO)
    world.rider().book(here)
    second.await_offer()
    wait_until(lambda: first.id not in queue_of(operator, rank), "the place to be lost")
    assert not first.offers
    operator.DeleteZone(zone_id=rank.zone_id)


def test_a_ride_under_way_finishes_and_its_rider_sees_only_the_car(world, here):
    private = {"phone": "+44 7700 900123", "licence_number": "PH-998877"}
    driver = world.driver(here, call_sign="42", vehicle_description="Silver Prius", **private)
    rider = world.rider()
    ride = rider.book(here)
    driver.accept(driver.await_offer())
    assert rider.get(ride).driver.vehicle_description == "Silver Prius"
    put(world, driver, insurance_expiry_date=LONG_AGO)
    assert driver.carry(ride).state == pb.RIDE_STATE_COMPLETED
    put(world, driver, call_sign="7", vehicle_description="Black Octavia")
    seen = rider.get(ride)
    assert (seen.driver.call_sign, seen.driver.vehicle_description) == ("42", "Silver Prius")
    assert not [text for text in [*private.values(), LONG_AGO] if text in str(seen)]


def test_the_desk_finds_whose_papers_run_out_soon(world, here):
    mark = uuid.uuid4().hex
    expired, soon, _, _, _ = (
        world.driver_app(here, display_name=f"Zoë {mark}", **fields)
        for fields in (
            {"licence_expiry_date": LONG_AGO},
            {"licence_expiry_date": FAR_OFF, "insurance_expiry_date": in_days(20)},
            {"licence_expiry_date": in_days(40)},
            {"licence_expiry_date": LONG_AGO, "suspended": True},
            {},
        )
    )
    found = world.user("dispatcher").ListDrivers(query=f"ZOE{mark}", expiring_days=30).drivers
    assert {each.driver.driver_id for each in found} == {expired.id, soon.id}


def test_customers_are_listed_by_name_and_found_by_phone(world):
    operator, mark, digits = world.operator(), uuid.uuid4().hex, f"{uuid.uuid4().int:040}"[-8:]
    for name, phone in (("chloé", f"+33 6 {digits}"), ("Ana", ""), ("Bo", ""), ("Bo", "")):
        world.rider().PutRider(display_name=f"{name} {mark}", phone=phone)
    first = operator.ListRiders(query=mark, page_size=2)
    rest = operator.ListRiders(query=mark, page_size=2, page_token=first.next_page_token)
    assert [each.display_name.split()[0] for each in [*first.riders, *rest.riders]] == [
        "Ana",
        "Bo",
        "Bo",
        "chloé",
    ]
    assert not rest.next_page_token
    for query in (f"06{digits}", f"CHLOE {mark}"):
        assert list(operator.ListRiders(query=query).riders) == [rest.riders[1]]


def test_a_customers_bans_are_those_on_their_id_and_on_their_number(world):
    operator, rider, digits = world.operator(), world.rider(), f"{uuid.uuid4().int:040}"[-9:]
    rider.PutRider(phone=f"+33 {digits}")
    operator.PutBan(ban=pb.Ban(rider_id=world.rider().id))
    theirs = [operator.PutBan(ban=pb.Ban(phone=f"0{digits}")), operator.PutBan(ban=pb.Ban(rider_id=rider.id))]
    assert list(operator.ListBans(rider_id=rider.id).bans) == theirs[::-1]


def test_a_note_is_added_once_with_its_author_and_only_staff_see_it(world, here):
    rider, desk = world.rider(), world.user("dispatcher")
    ride = rider.book(here)
    note = {"ride_id": ride.ride_id, "text": " Ring twice\n", "idempotency_key": "1"}
    first, again = at_once(*[lambda: desk.AddRideNote(**note)] * 2)
    assert first == again
    assert (first.text, first.author_role, first.author_id) == ("Ring twice", "dispatcher", desk.id)
    second = world.operator().AddRideNote(**note | {"idempotency_key": "2"})
    assert list(desk.ListRideNotes(ride_id=ride.ride_id).notes) == [first, second]
    assert "Ring twice" not in str(rider.get(ride))
    with refused("INVALID_ARGUMENT", naming="text"):
        desk.AddRideNote(**note | {"text": " "})
    with refused("NOT_FOUND"):
        desk.AddRideNote(**note | {"ride_id": str(uuid.uuid4())})
    for key in range(3, 201):
        desk.AddRideNote(**note | {"idempotency_key": str(key)})
    with refused("FAILED_PRECONDITION", "TOO_MANY_NOTES"):
        desk.AddRideNote(**note | {"idempotency_key": "201"})
    assert desk.AddRideNote(**note) == first


def test_a_case_stays_open_until_one_person_closes_it(world, here):
    desk, other = world.user("dispatcher"), world.operator()
    ride = desk.request(desk.quote(here, here.moved(north_m=900)), passenger={"name": "Ana", "phone": "555"})
    desk.CancelRide(ride_id=ride.ride_id)
    about = {"ride_id": ride.ride_id, "text": "A red bag", "idempotency_key": "1"}
    bag = desk.OpenCase(kind=pb.CASE_KIND_LOST_PROPERTY, **about)
    assert desk.OpenCase(kind=pb.CASE_KIND_LOST_PROPERTY, **about) == bag
    assert (bag.state, bag.passenger_name, bag.passenger_phone) == (pb.CASE_STATE_OPEN, "Ana", "555")
    complaint = desk.OpenCase(kind=pb.CASE_KIND_COMPLAINT, **about | {"idempotency_key": "2"})
    with refused("INVALID_ARGUMENT", naming="kind"):
        desk.OpenCase(kind=pb.CASE_KIND_LOW_RATING, **about)

    with refused("INVALID_ARGUMENT", naming="outcome"):
        desk.CloseCase(case_id=bag.case_id)
    closed = desk.CloseCase(case_id=bag.case_id, outcome="Returned")
    assert (closed.state, closed.outcome, closed.closer_id) == (pb.CASE_STATE_CLOSED, "Returned", desk.id)
    assert desk.CloseCase(case_id=bag.case_id, outcome="Returned") == closed
    with refused("FAILED_PRECONDITION", "CASE_CLOSED", naming=desk.id):
        other.CloseCase(case_id=bag.case_id, outcome="Not found")
    with refused("NOT_FOUND", "CASE_NOT_FOUND"):
        desk.CloseCase(case_id=2**62, outcome="Returned")

    for state, expected in (
        ("UNSPECIFIED", [complaint, closed]),
        ("OPEN", [complaint]),
        ("CLOSED", [closed]),
    ):
        assert list(desk.ListCases(ride_id=ride.ride_id, state=f"CASE_STATE_{state}").cases) == expected
        everyones = desk.ListCases(state=f"CASE_STATE_{state}")
        assert [case for case in everyones.cases if case.ride_id == ride.ride_id] == expected
        assert everyones.open_count >= 1
    page = desk.ListCases(ride_id=ride.ride_id, page_size=1)
    assert list(desk.ListCases(ride_id=ride.ride_id, page_token=page.next_page_token).cases) == [closed]


def test_a_low_rating_opens_one_case_and_another_ratings_comment_is_a_note(world, here):
    rider, driver, ride = finished_ride(world, here)
    at_once(*[lambda: rider.RateRide(ride_id=ride.ride_id, stars=2, comment="He went the long way")] * 3)
    driver.RateRide(ride_id=ride.ride_id, stars=3, comment="Kept me waiting")
    desk = world.user("dispatcher")
    (case,) = desk.ListCases(ride_id=ride.ride_id).cases
    assert (case.kind, case.stars, case.text) == (pb.CASE_KIND_LOW_RATING, 2, "He went the long way")
    assert (case.author_role, case.author_id) == ("rider", rider.id)
    (note,) = desk.ListRideNotes(ride_id=ride.ride_id).notes
    assert (note.author_id, note.stars, note.text) == (driver.id, 3, "Kept me waiting")


def record(operator, first, last, **fields):
    """By ride id."""
    days = {"first_date": str(first), "last_date": str(last), **fields}
    pages = [operator.ExportBookings(**days)]
    while pages[-1].next_page_token:
        pages.append(operator.ExportBookings(page_token=pages[-1].next_page_token, **days))
    text = "".join(page.csv for page in pages).removeprefix("\ufeff")
    rows = list(csv.DictReader(io.StringIO(text, newline=""), strict=True))
    ids = [row["ride_id"] for row in rows]
    assert ids == sorted(set(ids))
    return dict(zip(ids, rows, strict=True))


def test_the_record_has_each_booking_as_it_was(world, here):
    desk, operator = world.user("dispatcher"), world.operator()
    car = {"display_name": "Sam", "licence_number": "PH-1", "plate": "AB1", "call_sign": "42"}
    driver = world.driver(here, vehicle_description="Silver Prius", **car)
    rider, _, automatic = finished_ride(world, here, driver=driver)
    rider.PutRider(display_name="Bo")
    stop = here.moved(north_m=400)
    fare = desk.QuoteFare(
        pickup={"location": here.lat_lng, "address": '1 High St, "Rear"'},
        stops=[stop.place],
        destination={"location": here.moved(north_m=900).lat_lng, "address": "Station"},
    )
    chosen = desk.request(fare, driver_id=driver.id, passenger={"name": "=1+1", "phone": "07700 900123"})
    driver.accept(driver.await_offer())
    operator.ResolveRide(ride_id=chosen.ride_id, resolution="RESOLUTION_COMPLETE")
    put(world, driver, display_name="Samuel", licence_number="PH-2", plate="CD2", vehicle_description="Van")
    ahead = desk.book(here, pickup_time=from_now(days=5))
    desk.CancelRide(ride_id=ahead.ride_id)

    rows = record(operator, in_days(-1), in_days(1))
    then = {
        "driver": "Sam",
        "licence_number": "PH-1",
        "plate": "AB1",
        "call_sign": "42",
        "car": "Silver Prius",
    }
    expected = then | {
        "booked_at": f"{chosen.create_time.ToDatetime():%F %T}+00:00",
        "customer": "'=1+1",
        "customer_phone": "07700 900123",
        "taken_by": desk.id,
        "pickup": '1 High St, "Rear"',
        "via": f"({stop.latitude:.5f}, {stop.longitude:.5f})",
        "destination": "Station",
        "dispatched_by": desk.id,
        "state": "COMPLETED",
        "price": f"{fare.price.minor_units / 100:.2f}",
    }
    assert expected.items() <= rows[chosen.ride_id].items()
    expected = then | {"customer": "Bo", "taken_by_role": "rider", "dispatched_by_role": "automatic"}
    assert expected.items() <= rows[automatic.ride_id].items()
    assert {"driver": "", "dispatched_at": "", "state": "CANCELLED"}.items() <= rows[ahead.ride_id].items()

    ours = {automatic.ride_id, chosen.ride_id, ahead.ride_id}
    assert ours & record(operator, in_days(4), in_days(6)).keys() == {ahead.ride_id}
    assert not ours & record(operator, in_days(-9), in_days(-2)).keys()
    assert ours <= record(operator, in_days(-1), in_days(6), page_size=max(len(rows) // 4, 1)).keys()
    for bad in ({"last_date": LONG_AGO}, {"first_date": ""}, {"page_token": "1"}):
        with refused("INVALID_ARGUMENT", naming=next(iter(bad))):
            operator.ExportBookings(**{"first_date": in_days(0), "last_date": in_days(0)} | bad)


@pytest.mark.parametrize("is_moved", [False, True])
def test_the_record_names_who_took_a_booking_and_who_reserved_its_driver(world, here, is_moved):
    operator, day, night = world.operator(), world.user("dispatcher"), world.user("dispatcher")
    for desk, name in ((day, "Day desk"), (night, "Night desk")):
        operator.PutStaffMember(staff_id=desk.id, display_name=name, role="dispatcher")
    driver = world.driver(here)
    fare = day.quote(here, here.moved(north_m=900), pickup_time=from_now(days=1))
    ride = day.request(fare, driver_id="" if is_moved else driver.id)
    night.AssignRide(ride_id=ride.ride_id, driver_id=driver.id)
    bring_forward(world, ride, 1)
    driver.accept(driver.await_offer())
    row = record(operator, in_days(-1), in_days(1))[ride.ride_id]
    assert (row["taken_by"], row["taken_by_name"]) == (day.id, "Day desk")
    chooser = (night.id, "Night desk") if is_moved else (day.id, "Day desk")
    assert (row["dispatched_by"], row["dispatched_by_name"]) == chooser
