"""A ride's history, its trail and its promotion, through the public API and `flagfall trail`."""

import datetime
import time
import uuid
from contextlib import closing, suppress
from typing import NamedTuple

import grpc
import pyarrow.parquet
import pytest

from support import Point, flagfall, in_city, pb, refused, stays_true, wait_until
from support.by_hand import history, offer, snapshot
from support.examples import read_geojson, read_gpx
from support.gateway import PingLog, late_ping, offer_ride, phone_time, start_ride
from support.money import at_rest
from support.producer import produce, topic_settings
from support.trails import stored

PARTITIONS = 2
NEVER_MS = 600_000


@pytest.fixture(scope="module")
def stack(start_module_stack):
    timers = ("OFFER_WINDOW_MS", "RECEIPT_WINDOW_MS", "DISPATCH_DEADLINE_MS", "DRIVER_SILENCE_MS")
    return start_module_stack(
        router="osrm",
        without=["matching"],
        KAFKA_PARTITIONS=PARTITIONS,
        TRAIL_FLUSH_MS=200,
        TRAIL_SETTLE_MS=200,
        **dict.fromkeys(timers, NEVER_MS),
    )


@pytest.fixture(scope="module")
def log(stack):
    with closing(PingLog(stack, PARTITIONS)) as log:
        yield log


def new_driver(stack):
    return stack.driver_app(in_city(0, 1), pinging=False).connect()


def long_ride(driver, seconds, **quote_fields):
    """A ride that the driver accepted so long ago. The gateway learns that from a new stream."""
    ride = driver.stack.rider().book(driver.position, **quote_fields)
    offer(driver.stack, ride, driver, pickup_eta_ms=0, needs_receipt=True)
    driver.accept(driver.await_offer())
    earlier = f"accept_time = accept_time - interval '{seconds} s' WHERE ride_id = '{ride.ride_id}'"
    driver.stack.sql(
        f"UPDATE offers SET {earlier} AND driver_id = '{driver.id}'; UPDATE rides SET {earlier};"
        f" UPDATE drivers SET version = version + 1 WHERE driver_id = '{driver.id}'"
    )
    driver.connect().await_state(lambda state: state.ride.ride_id == ride.ride_id)
    return ride


def finish(driver, ride):
    driver.advance(ride, "ARRIVE", "START", "COMPLETE")
    driver.await_state(lambda state: state.last_ride.ride_id == ride.ride_id)


def ping_now(driver, position):
    return driver.ping(location=position.lat_lng, fix_time=phone_time(time.time()))


def send_backlog(driver, positions, first_s, period_s):
    pings = [late_ping(i + 1, at, first_s + i * period_s) for i, at in enumerate(positions)]
    driver.send(backlog=pb.Backlog(pings=pings))


def path(points):
    return [Point.of(point.location) for point in points]


def ride_along(stack, positions, driver=None):
    """A finished ride with a point at each position, 25 s apart, once its trail can be read."""
    driver = driver or new_driver(stack)
    ride = long_ride(driver, seconds=25 * len(positions) + 60)
    began_s = time.time() - 25 * len(positions)
    finish(driver, ride)
    ping_now(driver, positions[-1])
    send_backlog(driver, positions, began_s, period_s=25)
    operator = stack.operator()
    wait_until(lambda: path(operator.GetTrail(ride_id=ride.ride_id).points) == positions, "the whole trail")
    return ride.ride_id


def await_trail_writer(stack):
    """The ride service takes a moment to reconnect to one that has restarted."""
    ride_id = stack.rider().book(in_city(0, 1)).ride_id

    def answers():
        with suppress(grpc.RpcError):
            return stack.operator().GetTrail(ride_id=ride_id) is not None

    wait_until(answers, "the trail writer")


class Drive(NamedTuple):
    ride_id: str
    positions: list[Point]


@pytest.fixture(scope="module")
def drive(stack):
    """Ten metres off the ring road, round its corner, and at last into the middle of a block."""
    blocks = [(0, 4.5), (0, 2.5), (0, 0.5), (1.5, 0), (3.5, 0), (5.5, 0), (6.5, 0.5)]
    positions = [in_city(*block).moved(north_m=10, east_m=10) for block in blocks]
    return Drive(ride_along(stack, positions), positions)


def trail(stack, *arguments, **options):
    return flagfall("trail", *arguments, "--dir", stack.folder, **options)


# History


def test_the_history_says_who_did_what_and_why(stack):
    driver, operator = new_driver(stack), stack.operator()
    rider, ride = start_ride(driver)
    note = "«Wrong way», said the rider'); --\n<b>"
    operator.ResolveRide(ride_id=ride.ride_id, resolution=pb.RESOLUTION_REDISPATCH, note=note)
    stack.sql(f"UPDATE rides SET deadline_time = now(), due_time = now() WHERE ride_id = '{ride.ride_id}'")
    ended = rider.await_state(ride, pb.RIDE_STATE_UNMATCHED)

    events = operator.ListRideEvents(ride_id=ride.ride_id).events
    assert [(e.ride_version, e.kind, e.actor_role, e.driver_id, e.note) for e in events] == [
        (1, "requested", "rider", "", ""),
        (2, "offered", "matcher", driver.id, ""),
        (3, "accepted", "driver", driver.id, ""),
        (4, "redispatched", "operator", driver.id, note),
        (5, "deadline_passed", "", "", ""),
    ]
    assert [events[i].actor_id for i in (0, 2, 3, 4)] == [rider.id, driver.id, operator.id, ""]
    assert events[2].offer_id == driver.offers[0].offer_id
    assert [e.previous_state for e in events] == [pb.RIDE_STATE_UNSPECIFIED, *(e.state for e in events[:-1])]
    assert (events[0].time, events[-1].time) == (ended.create_time, ended.end_time)

    pages = [operator.ListRideEvents(ride_id=ride.ride_id, page_size=2)]
    while token := pages[-1].next_page_token:
        pages.append(operator.ListRideEvents(ride_id=ride.ride_id, page_size=2, page_token=token))
    assert [list(page.events) for page in pages] == [events[:2], events[2:4], events[4:]]
    assert not operator.ListRideEvents(ride_id=ride.ride_id, page_token="5").events

    stack.sql(f"DELETE FROM ride_notes WHERE ride_id = '{ride.ride_id}'")
    assert [e.note for e in operator.ListRideEvents(ride_id=ride.ride_id).events] == [""] * 5


def test_a_bad_request_is_told_why(stack):
    operator = stack.operator()
    for method in (operator.ListRideEvents, operator.GetTrail, operator.PromoteRide):
        with refused("INVALID_ARGUMENT", "INVALID_FIELD", naming="ride_id"):
            method()
        for ride_id in (str(uuid.uuid4()), "../ride"):
            with refused("NOT_FOUND", "RIDE_NOT_FOUND"):
                method(ride_id=ride_id)
    for field, value in {"page_size": -1, "page_token": "next"}.items():
        with refused("INVALID_ARGUMENT", "INVALID_FIELD", naming=field):
            operator.ListRideEvents(ride_id=str(uuid.uuid4()), **{field: value})


# Trails


def test_a_finished_rides_trail_becomes_readable(stack, log):
    driver, operator = new_driver(stack), stack.operator()
    ride = long_ride(driver, seconds=10)
    first, last = driver.position, driver.position.moved(east_m=5)
    log.await_fix(driver, ping_now(driver, first))
    log.await_fix(driver, ping_now(driver, last))
    finish(driver, ride)
    ping_now(driver, last.moved(east_m=5))

    wait_until(lambda: path(operator.GetTrail(ride_id=ride.ride_id).points)[-1:] == [last], "the end", 60)
    found = operator.GetTrail(ride_id=ride.ride_id)
    assert path(found.points)[0] == first
    assert found.points[-1].time.ToMilliseconds() == log.of(driver)[1].unix_ms
    assert not found.stretches and not found.HasField("promote_time")


def test_a_snapped_trail_turns_the_corner_and_marks_what_is_off_the_road(stack, drive):
    found = stack.operator().GetTrail(ride_id=drive.ride_id, snap_to_roads=True)
    assert path(found.points) == drive.positions
    road, yard = found.stretches
    assert road.snapped and not yard.snapped
    assert path(yard.points) == drive.positions[-len(yard.points) :]

    corner = in_city(0, 0)
    assert all(min(abs(a - b) for a, b in zip(at, corner, strict=True)) < 1e-5 for at in path(road.points))
    assert min(corner.distance_m(at) for at in path(road.points)) < 1
    ends = [corner.distance_m(road.points[i].location) for i in (0, -1)]
    assert road.distance_meters == pytest.approx(sum(ends), abs=2)
    times = [point.time for point in road.points if point.HasField("time")]
    assert times + [point.time for point in yard.points[1:]] == [point.time for point in found.points]


def test_snapping_without_a_router_is_refused(world, here):
    ride = world.rider().book(here)
    with refused("FAILED_PRECONDITION", "ROUTER_NOT_CONFIGURED", naming="osrm-url"):
        world.operator().GetTrail(ride_id=ride.ride_id, snap_to_roads=True)


# The command


def unix_ms(text):
    return text and round(datetime.datetime.fromisoformat(text).timestamp() * 1000)


def as_printed(point):
    degrees = [pytest.approx(value, abs=1e-7) for value in Point.of(point.location)]
    return [*degrees, point.time.ToMilliseconds() or None]


@pytest.mark.parametrize("snap", [False, True])
def test_the_command_prints_what_the_api_gives(stack, drive, snap):
    found = stack.operator().GetTrail(ride_id=drive.ride_id, snap_to_roads=snap)
    lines = [(stretch.snapped, stretch.points) for stretch in found.stretches] or [(False, found.points)]
    expected = [(snapped, [as_printed(point) for point in points]) for snapped, points in lines]
    flags = ["--snap"] if snap else []

    printed = trail(stack, drive.ride_id, "--json", *flags)
    assert ("no road fits 1 of 2" in printed.stderr) == snap
    for feature, (snapped, points) in zip(read_geojson(printed.stdout), expected, strict=True):
        times = feature["properties"].pop("times")
        assert feature["properties"] == {"ride_id": drive.ride_id, "snapped": snapped, "promoted": False}
        positions = zip(feature["geometry"]["coordinates"], times, strict=True)
        assert [[latitude, longitude, unix_ms(at)] for (longitude, latitude), at in positions] == points

    tracks = read_gpx(trail(stack, drive.ride_id, "--format=gpx", *flags).stdout)
    assert tracks == [["snapped" if snapped else "reported", points] for snapped, points in expected]


def test_a_trail_keeps_the_way_to_a_stop_and_the_wait_there_and_marks_it(stack):
    driver, operator, tip = new_driver(stack), stack.operator(), in_city(0, 3.5)
    stops = [pb.Place(location=tip.lat_lng, address='<"Chemist">'), in_city(1, 1).place]
    ride = long_ride(driver, seconds=300, stops=stops)
    way_there = [in_city(0, 1 + step / 12) for step in range(30)]
    positions = way_there + [tip] * 35 + way_there[::-1]
    began_s = time.time() - 2 * len(positions) - 20
    reached = driver.advance(ride, "ARRIVE", "START", "REACH_STOP").stops
    finish(driver, ride)
    ping_now(driver, positions[-1])
    send_backlog(driver, positions, began_s, period_s=2)
    ride_id = ride.ride_id
    wait_until(
        lambda: path(operator.GetTrail(ride_id=ride_id).points)[1:][-1:] == positions[-1:], "its end", 60
    )

    found = operator.GetTrail(ride_id=ride_id, snap_to_roads=True)
    assert found.stops == reached and len(found.points) < 13
    snapped = [point for stretch in found.stretches for point in stretch.points]
    for points, near_m in ((found.points, 1), (snapped, 31)):
        times_s = [
            at.time.seconds for at in points if at.time.seconds and tip.distance_m(at.location) < near_m
        ]
        assert max(times_s) - min(times_s) >= 39, "a wait of 70 s has at least three points"

    *_, first, second = read_geojson(trail(stack, ride_id).stdout)
    assert first["geometry"]["coordinates"] == pytest.approx([tip.longitude, tip.latitude], abs=1e-7)
    reach_ms = reached[0].reach_time.ToMilliseconds()
    assert [
        (each["stop_index"], each["address"], unix_ms(each["reach_time"]))
        for each in (first["properties"], second["properties"])
    ] == [(0, '<"Chemist">', reach_ms), (1, "", None)]
    marks = read_gpx(trail(stack, ride_id, "--format=gpx").stdout)[:2]
    assert [(name, at[2]) for name, (at,) in marks] == [("Stop 1", reach_ms), ("Stop 2", None)]


def test_an_empty_trail_is_a_valid_document(stack):
    ride = stack.rider().book(in_city(0, 1))
    printed = trail(stack, ride.ride_id, "--snap")
    assert read_geojson(printed.stdout) == [] and "no stored points" in printed.stderr
    assert read_gpx(trail(stack, ride.ride_id, "--format=gpx").stdout) == []


def test_a_line_is_cut_at_the_antimeridian_and_one_point_is_a_point(stack):
    ride_id = ride_along(stack, [Point(-16.8, 180), Point(-16.8, -179.999), Point(-16.8, -179.998)])
    assert [feature["geometry"] for feature in read_geojson(trail(stack, ride_id).stdout)] == [
        {"type": "Point", "coordinates": [180, -16.8]},
        {"type": "LineString", "coordinates": [[-179.999, -16.8], [-179.998, -16.8]]},
    ]
    tracks = read_gpx(trail(stack, ride_id, "--format=gpx").stdout)
    assert [[point[1] for point in points] for _, points in tracks] == [[-180], [-179.999, -179.998]]


def test_the_command_reaches_a_deployment_with_a_token_or_the_key(stack, drive):
    local = trail(stack, drive.ride_id).stdout
    address = {"RIDE_ADDRESS": stack.endpoints["ride"]}
    key = {f"JWT_{name.upper()}": value for name, value in stack.status["jwt"].items()}
    for credentials in (key, {"OPERATOR_TOKEN": stack.operator().token}):
        assert flagfall("trail", drive.ride_id, settings=address | credentials).stdout == local

    for credentials, naming in (({}, "--dir"), ({"OPERATOR_TOKEN": stack.rider().token}, "rider")):
        failed = flagfall("trail", drive.ride_id, settings=address | credentials, check=False)
        assert (failed.returncode, failed.stdout) == (1, "") and naming in failed.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "naming"),
    [
        ([], 2, "RIDE_ID"),
        (["one", "two"], 2, "RIDE_ID"),
        (["one", "--format=kml"], 2, "geojson"),
        (["one", "--format=gpx", "--json"], 2, "--json"),
        (["one"], 1, "no ride"),
    ],
)
def test_the_command_explains_a_mistake(stack, arguments, status, naming):
    failed = trail(stack, *arguments, check=False)
    assert (failed.returncode, failed.stdout) == (status, "") and naming in failed.stderr


# Promotion


def test_a_promoted_ride_has_every_accepted_ping(stack, log):
    driver, operator = new_driver(stack), stack.operator()
    ride = long_ride(driver, seconds=7200)
    now_s = time.time()
    street = [driver.position.moved(east_m=i / 10) for i in range(400)]
    oldest, tunnel, live = street[:100], street[100:390], street[390:]
    for position in live:
        sequence = ping_now(driver, position)
    log.await_fix(driver, sequence)
    finish(driver, ride)

    # The gateway remembers only a driver's last three rides, so it cannot say whose this backlog is.
    for _ in range(3):
        finish(driver, start_ride(driver)[1])
    ping_now(driver, live[-1].moved(north_m=1))
    send_backlog(driver, [*tunnel, Point(91, 0)], now_s - 600, period_s=2)
    wait_until(lambda: sum(fix.late for fix in log.of(driver)) == len(tunnel), "the backlog in Kafka")
    assert [refusal.reason for refusal in driver.refusals] == ["INVALID_LOCATION"]

    def promote():
        return wait_until(
            lambda: not (p := operator.PromoteRide(ride_id=ride.ride_id)).copying and p, "the copy"
        )

    promotion = promote()
    assert promotion.ping_count == len(tunnel + live)
    found = operator.GetTrail(ride_id=ride.ride_id)
    assert (path(found.points), found.promote_time) == (tunnel + live, promotion.promote_time)

    # This one comes after the promotion, and is too old for an ordinary trail.
    send_backlog(driver, oldest, now_s - 7000, period_s=2)
    wait_until(lambda: path(operator.GetTrail(ride_id=ride.ride_id).points) == street, "the second backlog")
    again = promote()
    assert (again.ping_count, again.promote_time) == (len(street), promotion.promote_time)
    file = pyarrow.parquet.read_table(stack.trails / "_promoted" / ride.ride_id / "pings.parquet")
    assert file["late"].to_pylist() == [True] * len(oldest + tunnel) + [False] * len(live)
    assert read_geojson(trail(stack, ride.ride_id).stdout)[0]["properties"]["promoted"]


@pytest.mark.parametrize("numbered", [True, False])
def test_a_backlog_sent_on_two_streams_and_in_a_call_is_promoted_once(stack, log, numbered):
    driver, operator = new_driver(stack), stack.operator()
    ride = long_ride(driver, seconds=120)
    finish(driver, ride)
    street, now_s = [driver.position.moved(east_m=i) for i in range(20)], time.time()
    backlog = pb.Backlog(
        pings=[late_ping((i + 1) * numbered, at, now_s - 90 + 2 * i) for i, at in enumerate(street)]
    )
    backlog.pings.append(late_ping(21, street[-1].moved(east_m=30), now_s - 45))
    backlog.pings[-1].accuracy_meters.value = 3000  # From a phone mast, so it is in no trail.

    for sent in (1, 2, 3):
        # Each live ping is delayed by another amount, so each copy is placed at other times.
        live = pb.Ping(sequence=99, location=street[-1].lat_lng, fix_time=phone_time(time.time() - sent / 3))
        if sent == 2:
            driver.ReportLocation(ping=live, backlog=backlog)
        else:
            driver.connect().send(ping=live)
            driver.send(backlog=backlog)
        wait_until(lambda n=sent: sum(fix.late for fix in log.of(driver)) == n * len(street), "the backlog")
        if sent > 1:
            assert operator.PromoteRide(ride_id=ride.ride_id).ping_count == len(street)

    assert path(operator.GetTrail(ride_id=ride.ride_id).points) == street
    assert len(read_geojson(trail(stack, ride.ride_id).stdout)[0]["geometry"]["coordinates"]) == len(street)
    file = pyarrow.parquet.read_table(stack.trails / "_promoted" / ride.ride_id / "pings.parquet")
    assert file.num_rows == len(street)


def test_a_promoted_ride_has_the_pings_of_each_driver_while_they_had_it(stack, log):
    first, second, operator = new_driver(stack), new_driver(stack), stack.operator()
    ride = long_ride(first, seconds=10)
    spots = [first.position.moved(east_m=i) for i in range(4)]
    log.await_fix(first, ping_now(first, spots[0]))
    ride = operator.ResolveRide(ride_id=ride.ride_id, resolution=pb.RESOLUTION_REDISPATCH)
    with refused("FAILED_PRECONDITION", "RIDE_NOT_ENDED"):
        operator.PromoteRide(ride_id=ride.ride_id)
    first.await_state(lambda state: not state.HasField("ride"))
    ping_now(first, spots[1])
    log.await_fix(second, ping_now(second, spots[2]))

    offer(stack, ride, second)
    second.accept(second.await_offer())
    second.await_state(lambda state: state.HasField("ride"))
    log.await_fix(second, ping_now(second, spots[3]))
    finish(second, ride)
    wait_until(lambda: not operator.PromoteRide(ride_id=ride.ride_id).copying, "the copy")
    assert path(operator.GetTrail(ride_id=ride.ride_id).points) == [spots[0], spots[3]]


def test_a_next_jobs_trail_never_holds_the_way_of_the_ride_before_it(stack, log):
    driver = stack.driver_app(in_city(0, 1), pinging=False, max_rides=2).connect()
    operator, spots = stack.operator(), [driver.position.moved(east_m=i) for i in range(7)]

    def queue(ride):
        version = snapshot(stack, driver).plan_version
        return driver.accept(offer(stack, operator.get(ride), driver, plan_version=version))

    def pass_by(spot, holding):
        held = [ride.ride_id for ride in holding]
        driver.await_state(lambda state: [ride.ride_id for ride in state.rides] == held)
        assert log.await_fix(driver, ping_now(driver, spot)).ride_id == (held[0] if held else "")

    first, cancelled, second = (stack.rider().book(driver.position) for _ in range(3))
    pass_by(spots[0], holding=[queue(first)])
    pass_by(spots[1], holding=[first, queue(cancelled)])
    operator.CancelRide(ride_id=cancelled.ride_id)
    pass_by(spots[2], holding=[first, queue(second)])
    stack.sql(f"UPDATE rides SET promised_time = now(), due_time = now() WHERE ride_id = '{second.ride_id}'")
    assert operator.await_state(second, pb.RIDE_STATE_REQUESTED) and history(stack, second)[-1] == "overran"
    pass_by(spots[3], holding=[first, queue(second)])
    assert not operator.GetTrail(ride_id=second.ride_id).points
    finish(driver, first)
    pass_by(spots[4], holding=[second])
    pass_by(spots[5], holding=[second])
    finish(driver, second)
    pass_by(spots[6], holding=[])

    for ride, way in ((first, spots[:4]), (second, spots[4:6])):
        wait_until(lambda r=ride, w=way: w[-1] in points_in_files(stack, r.ride_id), "its last point")
        thinned = path(operator.GetTrail(ride_id=ride.ride_id).points)
        assert (thinned[0], thinned[-1]) == (way[0], way[-1]) and set(thinned) <= set(way)
        wait_until(lambda r=ride: not operator.PromoteRide(ride_id=r.ride_id).copying, "the copy")
        assert path(operator.GetTrail(ride_id=ride.ride_id).points) == way
    assert points_in_files(stack, cancelled.ride_id) == []
    with refused("FAILED_PRECONDITION", "RIDE_NEVER_ACCEPTED"):
        operator.PromoteRide(ride_id=cancelled.ride_id)

    # The first rider's way is then nowhere, though the second's ride is still promoted.
    operator.ReleaseRide(ride_id=first.ride_id)
    at_rest(stack, first)
    operator.ErasePerson(rider_id=first.rider_id)
    wait_until(lambda: not points_in_files(stack, first.ride_id), "the trail to go")
    assert path(operator.GetTrail(ride_id=second.ride_id).points) == spots[4:6]
    assert points_in_files(stack, second.ride_id) == spots[4:6]


def test_a_ride_that_nobody_accepted_cannot_be_promoted(stack):
    rider, ride = offer_ride(new_driver(stack))
    rider.CancelRide(ride_id=ride.ride_id)
    with refused("FAILED_PRECONDITION", "RIDE_NEVER_ACCEPTED"):
        stack.operator().PromoteRide(ride_id=ride.ride_id)


def test_after_24_hours_only_a_repeat_succeeds(stack):
    driver, operator = new_driver(stack), stack.operator()
    finish(driver, ride := start_ride(driver)[1])

    def end_it(at):
        stack.sql(f"UPDATE rides SET end_time = {at} WHERE ride_id = '{ride.ride_id}'")

    end_it("'2026-03-10 07:15:02.25Z'")
    with refused("FAILED_PRECONDITION", "PROMOTION_TOO_LATE", naming="2026-03-10T07:15:02.250Z") as caught:
        operator.PromoteRide(ride_id=ride.ride_id)
    assert "until 2026-03-11T07:15:02.250Z" in caught.value.details()
    end_it("now() - interval '24 h 1 s'")
    with refused("FAILED_PRECONDITION", "PROMOTION_TOO_LATE"):
        operator.PromoteRide(ride_id=ride.ride_id)

    end_it("now() - interval '23 h 58 min'")
    promotion = operator.PromoteRide(ride_id=ride.ride_id)
    end_it("now() - interval '25 h'")
    assert operator.PromoteRide(ride_id=ride.ride_id).promote_time == promotion.promote_time


def points_in_files(stack, ride_id):
    return [Point(*point[2:]) for point in stored(stack.trails) if point[0] == ride_id]


def street_from(north_m):
    return [in_city(0, 1).moved(north_m=north_m + 40 * i) for i in range(4)]


def test_an_erased_riders_trail_goes_and_a_backlog_does_not_bring_it_back(stack):
    driver, operator = new_driver(stack), stack.operator()
    ride_id, others = ride_along(stack, street_from(0), driver), ride_along(stack, street_from(5))
    at_rest(stack, ride := operator.get(ride_id))
    assert not operator.ErasePerson(rider_id=ride.rider_id).held_ride_ids
    for method in (operator.GetTrail, operator.PromoteRide):
        with refused("FAILED_PRECONDITION", "TRAIL_ERASED"):
            method(ride_id=ride_id)
    wait_until(lambda: not points_in_files(stack, ride_id), "the trail to go")

    def erased():
        return stack.metrics("trail-writer")["flagfall_trail_erased_points_total"]

    before = wait_until(lambda: "carried out an erasure" in stack.log("trail-writer") and erased())
    send_backlog(driver, [in_city(0, 1)], ride.accept_time.seconds + 1, period_s=1)
    wait_until(lambda: erased() > before and not points_in_files(stack, ride_id), "the late point to go")
    assert points_in_files(stack, others) == street_from(5)


@pytest.mark.parametrize("role", ["rider", "driver"])
def test_a_promoted_ride_is_held_until_it_is_released(stack, role):
    driver, operator = new_driver(stack), stack.operator()
    ride_id = ride_along(stack, street := street_from(0), driver)
    at_rest(stack, ride := operator.get(ride_id))
    promotion = operator.PromoteRide(ride_id=ride_id)
    person = {"rider_id": ride.rider_id} if role == "rider" else {"driver_id": driver.id}
    for _ in range(2):
        assert operator.ErasePerson(**person).held_ride_ids == [ride_id]
    assert operator.get(ride_id).pickup.location == ride.pickup.location
    assert operator.PromoteRide(ride_id=ride_id).promote_time == promotion.promote_time
    assert set(path(operator.GetTrail(ride_id=ride_id).points)) == set(street)
    assert points_in_files(stack, ride_id) == street

    for _ in range(2):
        operator.ReleaseRide(ride_id=ride_id)
    assert (operator.get(ride_id).pickup.location == ride.pickup.location) == (role == "driver")
    wait_until(lambda: not points_in_files(stack, ride_id), "the trail to go")
    assert not list(stack.trails.glob(f"_*/*{ride_id}"))
    assert not operator.ErasePerson(**person).held_ride_ids


def test_releasing_a_ride_of_people_who_stay_leaves_its_trail(stack):
    ride_id, operator = ride_along(stack, street_from(0)), stack.operator()
    ride = operator.get(ride_id)
    operator.PromoteRide(ride_id=ride_id)
    operator.ReleaseRide(ride_id=ride_id)
    found = operator.GetTrail(ride_id=ride_id)
    assert path(found.points) == street_from(0) and not found.HasField("promote_time")
    assert operator.get(ride_id).pickup == ride.pickup
    with refused("NOT_FOUND"):
        operator.ReleaseRide(ride_id=str(uuid.uuid4()))


def test_an_erasure_that_lacks_the_trail_writer_says_so_and_can_be_repeated(stack):
    ride_id, operator = ride_along(stack, street_from(0)), stack.operator()
    at_rest(stack, ride := operator.get(ride_id))
    operator.PutRider(rider_id=ride.rider_id, display_name="Ada")
    stack.stop("trail-writer")
    with refused("UNAVAILABLE", "TRAILS_UNAVAILABLE"):
        operator.ErasePerson(rider_id=ride.rider_id)
    assert operator.GetRider(rider_id=ride.rider_id).display_name == ""
    stack.up()
    await_trail_writer(stack)
    operator.ErasePerson(rider_id=ride.rider_id)
    wait_until(lambda: not points_in_files(stack, ride_id), "the trail to go")


@pytest.mark.parametrize(
    ("topic", "hours"), [("location.pings", 30), ("ride.requests", 30), ("ride.events", 7 * 24 + 6)]
)
def test_kafka_lets_go_of_positions_soon_after_their_time(stack, topic, hours):
    settings = topic_settings(stack, topic)
    assert int(settings[b"retention.ms"]) + int(settings[b"segment.ms"]) == hours * 3_600_000


def test_an_old_trail_is_kept_until_a_limit_is_set_and_then_is_not_an_empty_one(stack):
    driver, operator = new_driver(stack), stack.operator()
    finish(driver, ride := start_ride(driver)[1])
    stack.sql(
        "UPDATE offers SET accept_time = accept_time - interval '40 d', end_time = end_time - interval '40 d'"
        f" WHERE ride_id = '{ride.ride_id}'"
    )
    day = stack.trails / time.strftime("date=%Y-%m-%d", time.gmtime(time.time() - 40 * 86400))
    day.mkdir()
    assert not operator.GetTrail(ride_id=ride.ride_id).points
    stays_true(day.exists, 4, "the day, through a round of upkeep")

    stack.stop("trail-writer")
    stack.settings["TRAIL_RETENTION_DAYS"] = 30
    stack.up()
    wait_until(lambda: not day.exists(), "the day to expire")
    await_trail_writer(stack)
    with refused("FAILED_PRECONDITION", "TRAIL_EXPIRED"):
        operator.GetTrail(ride_id=ride.ride_id)


def test_the_longest_trail_fits_a_stock_client_and_a_longer_one_is_refused(stack, log):
    driver, operator = new_driver(stack), stack.operator()
    ride = long_ride(driver, seconds=7200)
    finish(driver, ride)
    log.await_fix(driver, ping_now(driver, driver.position))
    (partition,) = log.partitions[driver.id]
    fix = {"driver_id": driver.id, "late": True, **driver.position._asdict()}
    began_ms = int(time.time() - 7000) * 1000

    def promote_with(*ranges):
        batches = [pb.PingBatch(fixes=[pb.Fix(unix_ms=began_ms + i * 101, **fix) for i in r]) for r in ranges]
        produce(stack, "location.pings", partition, [b.SerializeToString() for b in batches])
        wait_until(
            lambda: operator.PromoteRide(ride_id=ride.ride_id).ping_count == ranges[-1].stop, "the copy"
        )

    promote_with(*(range(i, i + 5000) for i in range(0, 50_000, 5000)))
    assert len(operator.GetTrail(ride_id=ride.ride_id).points) == 50_000
    promote_with(range(50_000, 50_001))
    with refused("FAILED_PRECONDITION", "TRAIL_TOO_LONG", naming="50000"):
        operator.GetTrail(ride_id=ride.ride_id)


# Outages. These come last, and leave the stack in pieces.


def test_what_is_away_is_named_and_stops_nothing_else(stack, drive):
    operator = stack.operator()
    stack.stop("osrm")
    with refused("UNAVAILABLE", "OSRM_UNAVAILABLE"):
        operator.GetTrail(ride_id=drive.ride_id, snap_to_roads=True)
    assert path(operator.GetTrail(ride_id=drive.ride_id).points) == drive.positions

    stack.stop("trail-writer")
    for method in (operator.GetTrail, operator.PromoteRide):
        with refused("UNAVAILABLE", "TRAILS_UNAVAILABLE", naming="trail writer"):
            method(ride_id=drive.ride_id)
    assert operator.ListRideEvents(ride_id=drive.ride_id).events

    stack.stop("ride")
    assert "flagfall up --dir" in trail(stack, drive.ride_id, check=False).stderr
