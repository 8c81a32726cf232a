"""Rides that repeat. The shared stack's zone is UTC."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from support import pb, refused, wait_until
from support.by_hand import holding
from support.lone import Lone
from support.money import audited
from support.rest import Rest

EVERY_DAY = range(1, 8)


def day(offset):
    return str(datetime.now(UTC).date() + timedelta(days=offset))


def terms(place, first=2, last=4, **fields):
    """From the day after tomorrow, so that midnight can pass during a test."""
    usual = {"weekdays": EVERY_DAY, "local_time": "08:00", "first_date": day(first), "last_date": day(last)}
    trip = {"pickup": place.place, "destination": place.moved(north_m=900).place}
    return pb.SeriesTerms(**usual | trip | fields)


def create(user, given, **fields):
    return user.CreateSeries(terms=given, **{"idempotency_key": str(uuid.uuid4())} | fields)


def dates(user, series, **fields):
    return list(user.ListOccurrences(series_id=series.series_id, **fields).occurrences)


def states(user, series, **fields):
    names = [pb.OccurrenceState.Name(each.state) for each in dates(user, series, **fields)]
    return [name.removeprefix("OCCURRENCE_STATE_") for name in names]


def ride_ids(user, series):
    return [each.ride.ride_id for each in dates(user, series)]


def open_rides(stack, series):
    rows = stack.sql(f"SELECT ride_id FROM rides WHERE series_id = '{series.series_id}' AND end_time IS NULL")
    return {ride_id for (ride_id,) in rows}


def flagged(user, **fields):
    return [each.series_id for each in user.ListSeries(needs_attention=True, **fields).series]


def make_due(stack, series, also=""):
    stack.sql(f"UPDATE series SET due_time = now() {also} WHERE series_id = '{series.series_id}'")


def await_keeper(stack, series):
    """Until a turn has ended well, which puts the next at midnight or later."""
    done = "due_time >= date_trunc('day', now() + interval '1 day', 'UTC')"
    query = f"SELECT 1 FROM series WHERE series_id = '{series.series_id}' AND {done}"
    wait_until(lambda: stack.sql(query), "the keeper")


def test_each_occurrence_is_an_ordinary_booking_ahead(world, here):
    desk, need = world.user("dispatcher"), f"ramp {uuid.uuid4().hex[:8]}"
    driver, stop = world.driver_app(here, features=[need]), here.moved(east_m=700)
    weekday = date.fromisoformat(day(3)).isoweekday()
    extras = {"stops": [stop.place], "needs": [need], "driver_id": driver.id, "use_pickup_code": True}
    series = create(desk, terms(here, last=20, weekdays=[weekday], passenger={"name": "Zoë"}, **extras))
    assert (series.time_zone, series.rider_id) == ("UTC", f"guest-{series.series_id}")

    found = dates(desk, series)
    assert [each.pickup_time.ToJsonString() for each in found] == [f"{day(n)}T08:00:00Z" for n in (3, 10, 17)]
    assert states(desk, series) == ["BOOKED", "BOOKED", "PLANNED"]
    ride, quoted = desk.get(found[1].ride), desk.quote(here, here.moved(north_m=900), [stop])
    assert (ride.state, ride.series_id, ride.rider_id) == (
        pb.RIDE_STATE_SCHEDULED,
        series.series_id,
        series.rider_id,
    )
    assert (ride.fare.price, ride.fare.stops, ride.fare.needs) == (quoted.price, quoted.stops, [need])
    assert (ride.reserved_driver_id, ride.passenger.name, len(ride.pickup_code)) == (driver.id, "Zoë", 4)

    path = f"/v1/series/{series.series_id}"
    assert Rest.of(desk).get(f"{path}/occurrences?firstDate={day(10)}").ok["occurrences"][0]["date"] == day(
        10
    )
    assert Rest.of(desk).call("POST", f"{path}:cancel", {}).ok["ended"]
    assert open_rides(world, series) == set() and desk.get(ride).final_price.minor_units == 0


def test_retries_and_racing_workers_book_each_date_once(world, here):
    rider, given = world.rider(), terms(here, last=9)
    with ThreadPoolExecutor(4) as threads:
        made = list(threads.map(lambda _: create(rider, given, idempotency_key="one"), range(4)))
        (series,) = rider.ListSeries().series
        assert {each.series_id for each in made} == {series.series_id}
        changes = [terms(here, last=9, local_time=f"09:0{minute}") for minute in range(4)]
        list(threads.map(lambda each: rider.ChangeSeries(series_id=series.series_id, terms=each), changes))
    await_keeper(world, series)
    (final,) = rider.GetSeries(series_id=series.series_id).terms
    assert [each.pickup_time.ToDatetime().strftime("%H:%M") for each in dates(rider, series)] == [
        final.local_time
    ] * 8
    assert open_rides(world, series) == set(ride_ids(rider, series))
    with refused("INVALID_ARGUMENT", "IDEMPOTENCY_KEY_REUSED"):
        create(rider, terms(here), idempotency_key="one")


def test_postgres_refuses_a_booking_whose_turn_has_ended(world, here):
    rider, driver = world.rider(), world.driver_app(here)
    given, desk = terms(here, last=2, driver_id=driver.id), world.operator()
    waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE 'WITH vetted%'"
    named = f"SELECT ride_id FROM occurrences JOIN series USING (series_id) WHERE rider_id = '{rider.id}'"
    with ThreadPoolExecutor(1) as thread:
        with holding(world, f"SELECT FROM drivers WHERE driver_id = '{driver.id}' FOR UPDATE"):
            creating = thread.submit(create, desk, given, rider_id=rider.id)
            wait_until(lambda: world.sql(named) and world.sql(waiting), "the booking to be held up")
            assert rider.CancelSeries(series_id=rider.ListSeries().series[0].series_id).ended
        creating.result()
    assert not rider.ListRides().rides


def test_changing_the_rest_spares_what_was_done_singly(world, here):
    rider = world.rider()
    series = create(rider, terms(here, last=6))
    early, cancelled, moved, plain, dropped = ride_ids(rider, series)
    rider.CancelRide(ride_id=cancelled)
    later = datetime.fromisoformat(f"{day(4)}T11:00Z")
    rider.change(moved, rider.quote(here, here.moved(east_m=500), pickup_time=later))

    change = {
        "series_id": series.series_id,
        "terms": terms(here, 3, 5, local_time="07:30"),
        "expected_version": 1,
    }
    changed = rider.ChangeSeries(**change)
    assert [(each.first_date, each.last_date) for each in changed.terms] == [
        (day(2), day(2)),
        (day(3), day(5)),
    ]
    *kept, new = ride_ids(rider, series)
    assert kept == [early, cancelled, moved] and new != plain
    assert open_rides(world, series) == {early, moved, new} and rider.get(dropped).ended
    assert rider.get(new).fare.pickup_time.ToJsonString() == f"{day(5)}T07:30:00Z"
    assert rider.ChangeSeries(**change) == changed, "a retry"
    with refused("ABORTED", "SERIES_CHANGED"):
        rider.ChangeSeries(**change | {"terms": terms(here)})

    rider.ChangeSeries(series_id=series.series_id, terms=terms(here, 3, 6, local_time="07:30"))
    assert ride_ids(rider, series)[:4] == [*kept, new], "more dates replace no ride"
    assert len(open_rides(world, series)) == 4
    assert not rider.CancelSeries(series_id=series.series_id, first_date=day(4)).ended
    assert open_rides(world, series) == {early}
    assert rider.CancelSeries(series_id=series.series_id).ended
    with refused("FAILED_PRECONDITION", "WRONG_STATE", naming="ended"):
        rider.ChangeSeries(series_id=series.series_id, terms=terms(here))
    assert not rider.ListSeries().series and rider.ListSeries(include_ended=True).series


def test_dates_can_be_skipped_near_or_far_and_restored(world, here):
    rider = world.rider()
    series = create(rider, terms(here, 12, 90))
    skip = {"series_id": series.series_id, "first_date": day(12)}
    first, far = ride_ids(rider, series)[0], {"first_date": day(59), "last_date": day(62)}
    rider.SkipOccurrences(**skip)
    skipped = rider.SkipOccurrences(series_id=series.series_id, first_date=day(60), last_date=day(61))
    assert skipped.skipped_dates == [day(12), day(60), day(61)] and rider.get(first).ended
    assert states(rider, series)[:2] == ["SKIPPED", "BOOKED"]

    rider.SkipOccurrences(**skip, restore=True)
    assert ride_ids(rider, series)[0] in open_rides(world, series)
    rider.ChangeSeries(series_id=series.series_id, terms=terms(here, 30, 90, local_time="10:00"))
    assert states(rider, series, **far) == ["PLANNED", "SKIPPED", "SKIPPED", "PLANNED"]


def test_a_date_that_is_refused_is_put_before_the_desk_and_tried_again(world, here):
    rider, desk = world.rider(), world.operator()
    price = rider.quote(here, here.moved(north_m=900)).price

    def allow(rides):
        limit = {"currency_code": price.currency_code, "minor_units": price.minor_units * rides}
        desk.SetRiderAccount(rider_id=rider.id, credit_limit=limit)

    given = terms(here, payment_method=pb.PAYMENT_METHOD_ACCOUNT)
    with refused("FAILED_PRECONDITION", "PAYMENT_METHOD_UNAVAILABLE"):
        create(rider, given)
    allow(1)
    series = create(rider, given)
    assert states(rider, series) == ["BOOKED", "FAILED", "FAILED"] and series.needs_attention
    assert dates(desk, series)[1].problem_reason == "CREDIT_LIMIT_EXCEEDED"
    assert flagged(desk, rider_id=rider.id) == [series.series_id]
    assert world.sql(
        f"SELECT due_time < now() + interval '31 min' FROM series WHERE rider_id = '{rider.id}'"
    ) == [["t"]]

    allow(2)
    make_due(world, series)
    wait_until(lambda: states(rider, series) == ["BOOKED", "BOOKED", "FAILED"], "the second try")
    assert not rider.SkipOccurrences(series_id=series.series_id, first_date=day(4)).needs_attention


def test_a_date_whose_driver_is_taken_is_booked_for_anyone_and_only_staff_are_told(world, here):
    rider, desk, driver = world.rider(), world.operator(), world.driver_app(here)
    create(desk, terms(here, 3, 3, driver_id=driver.id))
    with refused("FAILED_PRECONDITION", "DRIVER_UNAVAILABLE"):
        create(desk, terms(here, 3, 4, driver_id=driver.id))
    series = create(desk, terms(here, driver_id=driver.id), rider_id=rider.id)
    found = [(each.ride.reserved_driver_id, each.problem_reason) for each in dates(desk, series)]
    assert found == [(driver.id, ""), ("", "DRIVER_UNAVAILABLE"), (driver.id, "")]
    assert series.needs_attention and len(open_rides(world, series)) == 3
    assert flagged(rider) == [] and not any(each.problem_message for each in dates(rider, series))

    changed = rider.ChangeSeries(series_id=series.series_id, terms=terms(here, local_time="15:00"))
    assert changed.terms[0].driver_id == "" and flagged(desk, rider_id=rider.id) == []
    assert {each.ride.reserved_driver_id for each in dates(desk, series)} == {driver.id}


def test_after_an_outage_it_books_what_it_still_can_and_owns_up_to_the_rest(world, here):
    rider, weekday = world.rider(), date.fromisoformat(day(-3)).isoweekday()
    series = create(rider, terms(here, 40, 60))
    content = pb.Series(terms=[terms(here, -20, 60, weekdays=[weekday])]).SerializeToString().hex()
    make_due(world, series, f", content = '\\x{content}', checked_date = '{day(-20)}'")
    await_keeper(world, series)
    span = {"first_date": day(-20), "last_date": day(20)}
    assert states(rider, series, **span) == ["MISSED"] * 3 + ["BOOKED"] * 2 + ["PLANNED"]
    assert [each.problem_reason for each in dates(rider, series, **span)[:3]] == ["TIME_PASSED"] * 3
    assert flagged(rider) == [series.series_id]
    assert not rider.SkipOccurrences(series_id=series.series_id, first_date=day(-3)).needs_attention


def test_a_series_is_its_riders_and_is_erased_with_them(world, here):
    rider, other, desk = world.rider(), world.rider(), world.operator()
    series = create(rider, terms(here, last=2, passenger={"name": "Ada", "phone": "555 0100"}))
    far = create(rider, terms(here, 40, 60))
    for name in ("GetSeries", "ListOccurrences", "ChangeSeries", "CancelSeries", "SkipOccurrences"):
        with refused("NOT_FOUND", "SERIES_NOT_FOUND"):
            getattr(other, name)(series_id=series.series_id)
    assert not other.ListSeries().series
    page = desk.ListSeries(rider_id=rider.id, page_size=1)
    rest = desk.ListSeries(rider_id=rider.id, page_token=page.next_page_token)
    assert [*page.series, *rest.series] == [far, series] and not rest.next_page_token
    for given, fields in [(terms(here), {"rider_id": rider.id}), (terms(here, driver_id="someone"), {})]:
        with refused("PERMISSION_DENIED", "ROLE_NOT_ALLOWED"):
            create(other, given, **fields)

    rider.CancelSeries(series_id=series.series_id)
    with refused("FAILED_PRECONDITION", "PERSON_BUSY", naming="series"):
        desk.ErasePerson(rider_id=rider.id)
    rider.CancelSeries(series_id=far.series_id)
    desk.ErasePerson(rider_id=rider.id)
    assert not desk.ListSeries(rider_id=rider.id, include_ended=True).series
    assert world.sql(f"SELECT 1 FROM occurrences WHERE series_id = '{series.series_id}'") == []


@pytest.mark.parametrize(
    ("fields", "naming"),
    [
        ({"weekdays": []}, "weekdays must have"),
        ({"weekdays": [99]}, "weekdays has 99"),
        ({"local_time": "8am"}, "local_time"),
        ({"first": -2}, "first_date is"),
        ({"last_date": ""}, "last_date must be a date"),
        ({"last_date": "2027-02-30"}, "last_date must be a date"),
        ({"first": 5}, "last_date is"),
        ({"last": 800}, "two years"),
        ({"pickup": None}, "pickup.location"),
        ({"stops": [{"location": {"latitude": 1, "longitude": 1}}] * 9}, "stops has 9"),
        ({"passenger": {"name": "a\nb"}}, "passenger.name"),
    ],
)
def test_impossible_terms_are_refused_with_the_cause(world, here, fields, naming):
    with refused("INVALID_ARGUMENT", "INVALID_FIELD", naming=naming):
        create(world.rider(), terms(here, **fields))


def test_a_time_that_has_passed_today_begins_tomorrow(world, here):
    rider, today = world.rider(), day(0)
    series = create(rider, terms(here, first_date="", local_time="00:00"))
    assert series.terms[0].first_date > today and set(states(rider, series)) == {"BOOKED"}
    with refused("INVALID_ARGUMENT", naming="none of the weekdays"):
        create(rider, terms(here, 3, 3, weekdays=[date.fromisoformat(day(5)).isoweekday()]))


def test_an_unknown_zone_stops_the_service_by_name(tmp_path):
    service = Lone(tmp_path, "ride", TIME_ZONE="Europe/Atlantis")
    assert service.wait() != 0 and "Europe/Atlantis" in service.log


def test_the_fleets_zone_and_limit_hold_across_replicas(start_stack, here):
    without = ["location-gateway", "matching", "trail-writer"]
    stack = start_stack(replicas=2, without=without, TIME_ZONE="America/New_York", MAX_BOOKINGS_AHEAD=2)
    rider, zone = stack.rider(), ZoneInfo("America/New_York")
    create(rider, terms(here, 40, 60))
    series = create(rider, terms(here, last=380, local_time="02:30"))
    assert series.time_zone == rider.ListSeries().time_zone == "America/New_York"
    assert stack.operator().GetFleet().time_zone == "America/New_York"
    with refused("FAILED_PRECONDITION", "TOO_MANY_BOOKINGS"):
        create(rider, terms(here))

    stack.kill("ride")
    rider = stack.rider(rider.id, replica=1)
    year = dates(rider, series, first_date=day(2), last_date=day(368))
    expected = [datetime.combine(date.fromisoformat(day(n)), time(2, 30), zone) for n in range(2, 369)]
    assert [each.pickup_time.seconds for each in year] == [each.timestamp() for each in expected]
    assert [each.problem_reason for each in year[:4]] == ["", "", "TOO_MANY_BOOKINGS", "TOO_MANY_BOOKINGS"]

    rider.CancelRide(ride_id=year[0].ride.ride_id)
    make_due(stack, series)
    wait_until(lambda: states(rider, series)[:4] == ["BOOKED"] * 3 + ["FAILED"], "the next date")
    assert ride_ids(rider, series)[0] == year[0].ride.ride_id
    rider.CancelSeries(series_id=series.series_id, first_date=day(4))
    audited(stack)
