"""ListRides' filters: by text, by date and by driver."""

import itertools
import random
import uuid
from datetime import timedelta

import pytest

from support import pb, refused
from support.by_hand import direct, from_now

SCHEDULED, CANCELLED = pb.RIDE_STATE_SCHEDULED, pb.RIDE_STATE_CANCELLED


def word():
    """One that no other test has."""
    return "".join(random.SystemRandom().choices("ghijklmnopqrstuvwxyz", k=10))


def at(point, address):
    return pb.Place(location=point.lat_lng, address=address)


def book(booker, here, start="", end="", stops=(), days=30, **fields):
    fare = booker.QuoteFare(
        pickup=at(here, start),
        destination=at(here.moved(north_m=900), end),
        stops=[at(here.moved(east_m=300), stop) for stop in stops],
        pickup_time=from_now(days=days) if days else None,
    )
    return booker.request(fare, **fields)


def listed(user, **fields):
    """The ids on every page."""
    ids, token = [], None
    while token != "":
        page = user.ListRides(page_token=token, **fields)
        ids, token = ids + [ride.ride_id for ride in page.rides], page.next_page_token
    return ids


def test_a_ride_is_found_by_any_part_however_it_is_written(world, here):
    operator = world.operator()
    passenger = pb.Passenger(name="Zoë O’Brien-Søndergaard", phone="+44 (7700) 900-123")  # noqa: RUF001
    stops = ["Улица Ленина 5", '50%_off "C:\\shop"', "東京駅"]
    ride = book(operator, here, "12 Große Straße", "JFK, Terminal 4", stops, passenger=passenger)

    def finds(query):
        return ride.ride_id in listed(operator, query=query)

    names = ["zoe", "ZOË O'BRIEN", "brien sonder", "7700900123", "07700 900 123", "900.123", "+447700"]
    places = ["grosse strasse", "jfk terminal", "ЛЕНИНА", "50%_off", "c:\\sh", "東京"]
    ids = [ride.ride_id, ride.ride_id.upper(), ride.ride_id[-8:], ride.ride_id[:8], ride.ride_id[15:23]]
    assert [query for query in names + places + ids if not finds(query)] == []
    others = ["z%e", "z_e", "%%%", "___", "50off", "\\\\\\", "strassejfk", "7700900124", "' OR true --"]
    assert [query for query in others if finds(query)] == []


def test_it_follows_a_change_of_place_or_profile_and_forgets_what_is_erased(world, here):
    operator, rider = world.operator(), world.rider()
    old_name, name, guest, old_street, street = (word() for _ in range(5))
    operator.PutRider(rider_id=rider.id, display_name=old_name, phone="555 867 5309")
    own, for_guest = book(rider, here, old_street), book(rider, here, passenger=pb.Passenger(name=guest))
    assert listed(operator, query=old_name) == listed(rider, query="8675309") == [own.ride_id]

    operator.PutRider(rider_id=rider.id, display_name=name)
    assert listed(operator, query=name) == [own.ride_id]
    there = here.moved(north_m=900).place
    rider.change(
        own, rider.QuoteFare(pickup=at(here, street), destination=there, pickup_time=from_now(days=9))
    )
    assert listed(operator, query=name) == listed(operator, query=street) == [own.ride_id]
    assert listed(operator, query=old_name) == listed(operator, query=old_street) == []
    assert listed(world.rider(), query=street) == listed(world.rider(), query=own.ride_id) == []

    for ride in (own, for_guest):
        rider.CancelRide(ride_id=ride.ride_id)
    operator.ErasePerson(rider_id=rider.id)
    assert [listed(operator, query=query) for query in (name, guest, street)] == [[], [], []]
    assert listed(operator, query=own.ride_id) == [own.ride_id]


def test_a_driver_finds_a_ride_only_by_what_they_are_shown(world, here):
    operator, rider, driver = world.operator(), world.rider(), world.driver(here)
    name, street = word(), word()
    operator.PutRider(rider_id=rider.id, display_name=name, phone="555 246 8101")
    ride = book(operator, here, street, days=0, rider_id=rider.id, driver_id=driver.id)

    def found(*queries):
        return [listed(driver, query=query) == [ride.ride_id] for query in queries]

    assert found(name, street, ride.ride_id) == [False, False, False], "it is only an offer"
    driver.accept(driver.await_offer())
    assert found(name, street, "2468101") == [True, True, False]
    operator.CancelRide(ride_id=ride.ride_id)
    assert found(name, street) == [True, True]
    world.sql(f"UPDATE rides SET end_time = end_time - interval '2 days' WHERE ride_id = '{ride.ride_id}'")
    assert driver.GetRide(ride_id=ride.ride_id).pickup.address == ""
    assert found(name, street, ride.ride_id[-8:]) == [False, False, True]
    assert listed(operator, query=name, driver_id=driver.id) == [ride.ride_id]


def test_a_drivers_day_is_in_order_of_pickup(world, here):
    operator, rider, driver = world.operator(), world.rider(), world.driver(here)
    name, street = word(), word()
    fields = {"rider_id": rider.id, "driver_id": driver.id, "passenger": pb.Passenger(name=name)}
    third, first, second = (book(operator, here, street, days=days, **fields) for days in (3, 1, 2))
    now = direct(operator, here, driver)
    driver.accept(driver.await_offer())
    ahead = [ride.ride_id for ride in (first, second, third)]

    his = {"driver_id": driver.id, "page_size": 1}
    assert listed(operator, start_time=now.create_time, **his) == [now.ride_id, *ahead]
    assert listed(operator, end_time=now.create_time, **his) == []
    between = {"start_time": second.fare.pickup_time, "end_time": third.fare.pickup_time}
    assert listed(operator, **between, **his) == listed(rider, **between) == [second.ride_id]

    assert listed(driver) == [now.ride_id], "reservations come only when they are asked for"
    assert listed(driver, states=[SCHEDULED], start_time=from_now(), query=street) == ahead
    assert listed(driver, states=[SCHEDULED], query=name) == []
    assert not any(ride.HasField("passenger") for ride in driver.ListRides(states=[SCHEDULED]).rides)
    assert listed(rider, driver_id=driver.id) == [], "a rider is not told whom a booking is kept for"
    with refused("PERMISSION_DENIED", naming="driver_id"):
        driver.ListRides(driver_id="another")
    operator.CancelRide(ride_id=now.ride_id)


@pytest.mark.parametrize(
    ("fields", "naming"),
    [
        ({"query": "ab"}, "at least 3"),
        ({"query": "+1 (2) - ."}, "at least 3"),
        ({"query": "a\x1fbc"}, "query"),
        ({"driver_id": "x" * 200}, "driver_id"),
        ({"start_time": from_now(days=1), "end_time": from_now()}, "end_time is before"),
        ({"start_time": {"seconds": 2**62}}, "start_time"),
        ({"end_time": {"seconds": -1}}, "end_time"),
        ({"start_time": from_now(), "page_token": str(uuid.UUID(int=1))}, "page_token"),
        ({"page_token": f"{uuid.UUID(int=1)}.1700000000000"}, "page_token"),
    ],
)
def test_a_filter_that_makes_no_sense_is_refused(world, fields, naming):
    with refused("INVALID_ARGUMENT", naming=naming):
        world.operator().ListRides(**fields)


def test_every_mix_of_filters_agrees_with_brute_force_among_more_rides_than_a_walk_reaches(start_stack, here):
    stack = start_stack(without=["trail-writer", "matching", "location-gateway"])
    operator = stack.operator()
    for name in ("d0", "d1"):
        operator.PutDriver(driver=pb.Driver(driver_id=name))
    operator.CancelRide(ride_id=book(operator, here).ride_id)
    start = from_now(days=-400)
    stack.sql(f"""
        CREATE TABLE made AS SELECT n, t, overlay(first_id_at(unix_ms(t))::text PLACING left(md5(n::text), 12)
            FROM 25)::uuid AS id FROM generate_series(1, 8000) AS n,
            LATERAL (SELECT '{start}'::timestamptz + n / 2 * interval '1 min' AS t) AS _;
        INSERT INTO rides SELECT copy.* FROM made, rides, jsonb_populate_record(rides, jsonb_build_object(
            'ride_id', id, 'idempotency_key', n, 'create_time', t, 'accept_time', t,
            'driver_id', 'd' || n % 2,
            'pickup_time', CASE WHEN n % 3 = 0 THEN t + n % 7 * interval '1 hour' END,
            'state', CASE WHEN n % 5 = 0 THEN 'CANCELLED' ELSE 'COMPLETED' END)) AS copy;
        INSERT INTO ride_details SELECT id, 'Main Street', '', '', '',
            CASE WHEN n % 197 = 0 THEN 'Rare' WHEN n < 90 THEN 'Early' ELSE '' END, '' FROM made;
        DELETE FROM rides WHERE ride_id NOT IN (SELECT id FROM made); ANALYZE""")
    rides = stack.sql(
        "SELECT ride_id, unix_ms(coalesce(pickup_time, create_time)), state, driver_id,"
        " concat(pickup_address, passenger_name, id_digits(ride_id))"
        " FROM rides JOIN ride_details USING (ride_id)"
    )
    middle = sorted(rides)[1000][0]
    queries = ["", "Street", "Rare", "Early", "Nobody", middle[-8:], middle[-9:-2]]
    dates = [
        None,
        (start, start + timedelta(days=9)),
        (start + timedelta(hours=9), start + timedelta(hours=14)),
    ]
    for query, driver, states, span in itertools.product(queries, ["", "d1"], [[], [CANCELLED]], dates):
        start_ms, end_ms = (time.timestamp() * 1000 for time in span) if span else (0, 2**62)
        passing = [
            (int(ms) if span else 0, ride_id)
            for ride_id, ms, state, its_driver, text in rides
            if query in text and driver in ("", its_driver) and (not states or state == "CANCELLED")
            if start_ms <= int(ms) < end_ms
        ]
        expected = [ride_id for _, ride_id in sorted(passing, reverse=not span)]
        fields = {"query": query, "driver_id": driver, "states": states, "page_size": 25}
        fields |= dict(zip(("start_time", "end_time"), span or (), strict=False))
        pages = [operator.ListRides(**fields)]
        if token := pages[0].next_page_token:
            pages.append(operator.ListRides(page_token=token, **fields))
        assert [ride.ride_id for page in pages for ride in page.rides] == expected[:50], fields
        assert bool(pages[-1].next_page_token) == (len(expected) > 50), fields
