"""Each check of `make chaos` can fail: here it meets a good history with one thing doctored."""

import pyarrow
import pyarrow.parquet
import pytest

from chaos import checks, mix
from chaos.history import Event, History, Offer, Point, Ride
from chaos.record import Booking, Change, Fix, Record, RightCode, Screen, Step, Surprise, Terms, Vehicle, View

STEPS = [
    ("requested", "REQUESTED"),
    ("offered", "OFFERED"),
    ("accepted", "ACCEPTED"),
    ("arrived", "ARRIVED"),
    ("started", "IN_PROGRESS"),
    ("completed", "COMPLETED"),
]


def add_ride(record, history, ride_id, start_ms):
    """Of Ruth with Dan. It is accepted after 2 s and ends after 70 s, with a fix every 10 s between."""
    offer_id, key, end_ms = f"offer-{ride_id}", f"key-{ride_id}", start_ms + 70_000
    history.rides[ride_id] = Ride(
        ride_id, "ruth", key, "COMPLETED", len(STEPS), start_ms, end_ms, 1, "new", 900
    )
    history.offers[offer_id] = Offer(offer_id, ride_id, "dan", start_ms + 2000, end_ms)
    events = [
        Event(ride_id, version, *step, "dan", "dan", 900) for version, step in enumerate(STEPS, start=1)
    ]
    history.events += events
    history.published += events + events[2:]  # At least once.

    record.bookings += [Booking("ruth", key, ride_id, start_ms + 10)] * 2
    record.views.append(View(ride_id, 3, "ACCEPTED", "dan", 900))
    record.terms.append(Terms(ride_id, ("ramp",), has_code=True))
    record.right_codes.append(RightCode(ride_id))
    record.changes.append(Change(ride_id, 700, "new", 900, ""))
    record.steps.append(Step(ride_id, "completed", "dan"))
    record.screens.append(Screen("dan", start_ms + 1000, offer_id, ride_id, 0, ""))
    record.screens.append(Screen("dan", end_ms + 1000, "", "", 0, ride_id))
    for number, time_ms in enumerate(range(start_ms + 5000, end_ms, 10_000)):
        add_fix(record, history, ride_id, "dan", time_ms, stored=number % 2 == 0)


def add_fix(record, history, ride_id, driver_id, time_ms, stored=True):
    point = Point(ride_id, time_ms, (time_ms / 1e4, 0.0))
    record.fixes.append(Fix(driver_id, time_ms, point.position))
    history.fixes.append(point)
    history.points += [point] if stored else []


def change(table, at, **fields):
    table[at] = table[at]._replace(**fields)


@pytest.fixture
def run():
    record, history = Record(), History({}, {}, [], [], [], audit={"rides": 2, "violations": []})
    record.vehicles += [Vehicle(name, 1, ("ramp",)) for name in ("dan", "dora")]
    add_ride(record, history, "a", 100_000)
    add_ride(record, history, "b", 200_000)
    return record, history


def kinds(record, history):
    return {violation.kind for violation in checks.check(record, history)}


DOCTORED = [
    ("unexpected_answer", lambda r, h: r.surprises.append(Surprise("ruth", "GetRide ended INTERNAL"))),
    ("ride_lost", lambda r, h: r.bookings.append(Booking("rob", "key", "c", 1))),
    ("refused_but_booked", lambda r, h: setattr(r, "bookings", [Booking("ruth", "key-a", None, 1)])),
    ("key_with_two_rides", lambda r, h: (r.bookings.clear(), change(h.rides, "b", key="key-a"))),
    ("step_lost", lambda r, h: r.steps.append(Step("a", "cancelled", "ruth"))),
    ("step_lost", lambda r, h: r.steps.append(Step("a", "accepted", "dora"))),
    ("untrue_view", lambda r, h: r.views.append(View("a", 7, "CANCELLED", ""))),
    ("untrue_view", lambda r, h: r.views.append(View("a", 2, "CANCELLED", ""))),
    ("untrue_view", lambda r, h: r.views.append(View("a", 3, "ACCEPTED", "dora"))),
    ("untrue_offer", lambda r, h: r.screens.append(Screen("dan", 1, "offer-c", "a", 0, ""))),
    ("untrue_offer", lambda r, h: r.screens.append(Screen("dora", 101_000, "offer-a", "a", 0, ""))),
    ("ride_left_open", lambda r, h: change(h.rides, "b", end_ms=0)),
    ("driver_double_booked", lambda r, h: change(r.screens, 2, rides_held=1)),
    (
        "two_open_offers",
        lambda r, h: (change(r.vehicles, 0, max_rides=2), change(r.screens, 2, time_ms=101_500)),
    ),
    ("untrue_view", lambda r, h: change(r.views, 0, price=700)),
    ("untrue_change", lambda r, h: change(h.rides, "a", fare_id="old")),
    ("untrue_change", lambda r, h: change(r.changes, 0, refusal="WRONG_STATE")),
    ("wrong_bill", lambda r, h: change(h.rides, "a", bill=700)),
    ("wrong_bill", lambda r, h: change(h.rides, "a", bill=901)),
    ("date_booked_twice", lambda r, h: [change(h.rides, ride, occurrence="s at 8") for ride in "ab"]),
    ("need_unmet", lambda r, h: change(r.vehicles, 0, features=())),
    ("started_without_code", lambda r, h: r.right_codes.pop()),
    ("driver_double_booked", lambda r, h: change(h.offers, "offer-a", end_ms=201_500)),
    ("driver_double_booked", lambda r, h: (r.screens.clear(), change(h.offers, "offer-a", end_ms=0))),
    ("ride_with_two_drivers", lambda r, h: h.offers.update(c=Offer("c", "a", "dora", 110_000, 120_000))),
    ("rider_double_booked", lambda r, h: change(h.rides, "a", end_ms=200_020)),
    ("untrue_event", lambda r, h: change(h.published, 0, kind="cancelled")),
    ("event_lost", lambda r, h: h.published.pop(1)),
    ("events_out_of_order", lambda r, h: h.published.insert(0, h.published[1])),
    ("trail_point_twice", lambda r, h: h.points.append(h.points[0])),
    ("stray_trail_point", lambda r, h: h.points.append(h.points[0]._replace(ride_id="b"))),
    ("stray_trail_point", lambda r, h: add_fix(r, h, "a", "dora", 110_000)),
    ("stray_trail_point", lambda r, h: add_fix(r, h, "a", "dan", 101_000)),
    ("stray_trail_point", lambda r, h: add_fix(r, h, "a", "dan", 172_000)),
    ("trail_lost", lambda r, h: h.points.pop(1)),
    ("trail_lost", lambda r, h: add_fix(r, h, "a", "dan", 103_000, stored=False)),
    ("trail_lost", lambda r, h: add_fix(r, h, "a", "dan", 169_000, stored=False)),
    ("audit_gap", lambda r, h: h.audit.update(violations=[{"kind": "gap", "ride_id": "a", "message": ""}])),
    ("audit_incomplete", lambda r, h: h.audit.update(rides=1)),
]


def test_a_good_history_passes(run):
    assert kinds(*run) == set()


@pytest.mark.parametrize(("kind", "doctor"), DOCTORED, ids=[kind for kind, _ in DOCTORED])
def test_a_doctored_one_fails(run, kind, doctor):
    doctor(*run)
    assert kinds(*run) == {kind}


def test_a_booking_that_was_stamped_early_and_committed_late_is_no_overlap(run):
    change(run[1].rides, "b", create_ms=160_000)
    assert kinds(*run) == set()


def test_a_next_job_and_a_desks_ride_are_no_overlap(run):
    record, history = run
    change(history.offers, "offer-a", end_ms=205_000)
    change(history.rides, "a", end_ms=205_000)
    assert kinds(*run) == {"driver_double_booked", "rider_double_booked"}
    change(record.vehicles, 0, max_rides=2)
    change(history.rides, "a", is_exclusive=0)
    assert kinds(*run) == set()


def test_a_run_that_left_something_out_fails():
    violations = mix.lacking({"stops": 0, "needs": 1, "overruns": 0})
    assert [violation.message for violation in violations] == ["the run had no stops"]


def test_a_torn_trail_file_fails_and_a_draft_does_not(run, tmp_path):
    record, history = run
    rows = [
        {"ride_id": ride_id, "time": time_ms, "latitude": latitude, "longitude": longitude}
        for ride_id, time_ms, (latitude, longitude) in history.points
    ]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "whole.parquet")
    torn = (tmp_path / "whole.parquet").read_bytes()[:-20]
    (tmp_path / ".draft").write_bytes(torn)
    history.read_trails(tmp_path)
    assert kinds(record, history) == set()

    (tmp_path / "torn.parquet").write_bytes(torn)
    history.read_trails(tmp_path)
    assert kinds(record, history) == {"unreadable_trail_file"}


def test_a_load_that_did_not_flow_fails(run):
    _, history = run

    def shortfalls(healed_ms=150_000, **changes):
        goal = checks.Goal(rides=2, completed=2, completed_after_healing=1)._replace(**changes)
        return [violation.message for violation in checks.load_flowed(history, goal, healed_ms)]

    assert shortfalls() == []
    assert shortfalls(rides=3) == ["2 rides, where 3 are needed"]
    assert shortfalls(completed=3) == ["2 completed rides, where 3 are needed"]
    assert shortfalls(healed_ms=250_000) == [
        "0 rides booked and completed after the faults, where 1 are needed"
    ]
    history.points.clear()
    assert shortfalls() == ["0 completed rides with a trail, where 1 are needed"]
