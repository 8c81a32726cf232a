"""The OsmAnd protocol, as trackers send it, and the keys that they send it with."""

import hashlib
import time
from datetime import UTC, datetime
from urllib.parse import urlencode

import pytest

from support import pb, refused, stays_true, wait_until
from support.gateway import PingLog, await_sighting, sighting
from support.rest import Rest

FORM = {"content-type": "application/x-www-form-urlencoded"}
JSON = {"content-type": "application/json; charset=utf-8"}


class Tracker:
    def __init__(self, driver):
        self.key = driver.MakeTrackerKey().key
        self.http = Rest(driver.stack.endpoints["http"])

    def send(self, at, seconds=None, **fields):
        """As Traccar Client did until version 9: a POST with a query and no body."""
        usual = {"id": self.key, "timestamp": int(seconds or time.time()), "lat": at[0], "lon": at[1]}
        answer = self.http.call("POST", f"/osmand?{urlencode(usual | fields)}")
        return answer.status, answer.body.decode()


@pytest.fixture
def driver(world, here):
    return world.driver_app(here)


def is_at(place):
    return lambda position: place.distance_m(position.location) < 1


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def test_each_trackers_request_is_read_in_its_own_units(world, driver, here):
    tracker = Tracker(driver)
    key, spots = tracker.key, [here.moved(north_m=20 * i) for i in range(6)]

    def traccar_json(at, now):
        coords = at._asdict() | {"accuracy": 5, "speed": 10, "heading": 90, "altitude": 5, "floor": None}
        return {"location": {"timestamp": iso(now), "coords": coords, "extras": {}}, "device_id": key}

    def fields(at, **others):
        return urlencode({"id": key, "lat": at[0], "lon": at[1], "bearing": 90, "batt": 87} | others)

    def other_names(at, now):
        when = datetime.fromtimestamp(now, UTC).strftime("%Y-%m-%d %H:%M:%S")
        named = {"deviceid": key, "location": f"{at[0]},{at[1]}", "heading": 90, "speed": 19.44}
        return urlencode(named | {"timestamp": when})

    requests = [
        lambda at, now: ("POST", f"/osmand?{fields(at, timestamp=int(now), speed=19.44)}"),
        lambda at, now: ("GET", f"/osmand/?{other_names(at, now)}"),
        lambda at, now: ("POST", "/osmand", fields(at, timestamp=int(now), speed=19.44).encode(), FORM),
        lambda at, now: ("POST", "/osmand/", traccar_json(at, now), JSON),
        lambda at, now: ("GET", f"/osmand?{fields(at, timestamp=int(now * 1000), speed_mps=10)}"),  # OsmAnd
        lambda at, now: ("GET", f"/osmand?{fields(at, timestamp=iso(now), speed_mps=10)}"),  # GPSLogger
    ]
    log = PingLog(world, partitions=8)
    for request, spot in zip(requests, spots, strict=True):
        now = time.time()
        answer = tracker.http.call(*request(spot, now))
        assert (answer.status, answer.body) == (200, b"ok")
        position = await_sighting(driver, is_at(spot))
        assert position.heading_degrees.value == 90
        assert position.time.ToMilliseconds() / 1000 == pytest.approx(now, abs=1.01)
    fixes = wait_until(lambda: len(found := log.of(driver)) == len(spots) and found, "the fixes in Kafka")
    log.close()
    assert [round(fix.speed_meters_per_second, 1) for fix in fixes] == [10] * len(spots)


def test_a_buffered_fix_neither_moves_the_car_nor_makes_it_fresh(driver, here):
    tracker, far = Tracker(driver), here.moved(east_m=80)
    assert tracker.send(far, time.time() - 300) == (200, "late")
    stays_true(lambda: not sighting(driver), 0.5)

    now = int(time.time())
    assert tracker.send(here, now) == (200, "ok")
    seen = await_sighting(driver)
    assert [tracker.send(far, now - age) for age in (1, 300)] == [(200, "late")] * 2
    stays_true(lambda: sighting(driver) == seen, 0.5)


@pytest.mark.parametrize(
    ("fields", "naming"),
    [
        ({"lat": "{0}"}, "must be numbers"),
        ({"lon": "NaN"}, "must be numbers"),
        ({"lat": 91}, "INVALID_LOCATION"),
        ({"lat": 0, "lon": 0}, "NO_LOCATION"),
        ({"timestamp": "%TIME"}, "timestamp must be"),
        ({"timestamp": "1e30"}, "timestamp must be"),
        ({"timestamp": 1377177267}, "FIX_TIME_OUT_OF_RANGE"),
        ({"valid": "false"}, "no valid fix"),
    ],
)
def test_a_fix_that_is_no_use_does_not_hold_up_the_trackers_queue(driver, here, fields, naming):
    tracker = Tracker(driver)
    status, text = tracker.send(here, **fields)
    assert status == 200
    assert text.startswith("not used: ") and naming in text
    assert tracker.send(here, speed="1e99", bearing="", accuracy="?") == (200, "ok")


def test_a_request_without_a_key_or_past_the_limit_is_refused(driver, here):
    tracker = Tracker(driver)
    assert tracker.send(here, id="")[0] == 400
    assert tracker.http.call("POST", "/osmand", b"[1, 2", JSON).status == 400
    assert tracker.http.call("POST", f"/osmand?id={tracker.key}", b"x" * 20_000, FORM).status == 413


def test_a_key_is_kept_hashed_and_ends_when_it_is_replaced_revoked_or_erased(world, driver, here):
    operator = world.operator()
    assert not driver.GetTrackerKey().HasField("create_time")
    endings = [
        driver.MakeTrackerKey,
        driver.RevokeTrackerKey,
        lambda: operator.RevokeTrackerKey(driver_id=driver.id),
        lambda: operator.ErasePerson(driver_id=driver.id),
    ]
    for end in endings:
        tracker = Tracker(driver)
        assert not driver.GetTrackerKey().HasField("use_time")
        assert tracker.send(here) == (200, "ok")
        shown = operator.GetTrackerKey(driver_id=driver.id)
        assert shown.HasField("use_time") and not shown.key
        stored = world.sql(f"SELECT key_hash FROM tracker_keys WHERE driver_id = '{driver.id}'")
        assert stored == [[hashlib.sha256(tracker.key.encode()).hexdigest()]]
        end()
        wait_until(lambda t=tracker: t.send(here)[0] == 401, "the key to be refused")
        # What was kept under the old key must not block what follows under a new one.
        assert tracker.send(here, time.time() - 90)[0] == 200
    assert not world.sql(f"SELECT 1 FROM tracker_keys WHERE driver_id = '{driver.id}'")


def test_a_key_is_its_own_drivers_and_is_no_token(world, driver, here):
    other = world.driver_app(here)
    with refused("PERMISSION_DENIED"):
        other.MakeTrackerKey(driver_id=driver.id)
    with refused("NOT_FOUND"):
        world.operator().MakeTrackerKey(driver_id="nobody")
    tracker = Tracker(driver)
    assert tracker.send(here) == (200, "ok")
    as_token = Rest(world.endpoints["http"], tracker.key).call("POST", "/v1/drivers/location", {})
    assert as_token.refusal == (401, "TOKEN_INVALID")


def test_a_driver_who_is_off_duty_is_not_followed(driver, here):
    driver.SetAvailability(availability=pb.AVAILABILITY_OFF_DUTY)
    assert Tracker(driver).send(here) == (200, "not used: OFF_DUTY")
    assert not sighting(driver)


def test_a_car_gets_offers_only_while_something_can_show_them(world, driver, here):
    tracker = Tracker(driver)
    assert tracker.send(here) == (200, "ok")
    assert not await_sighting(driver).available
    rider = world.rider()
    ride = rider.book(here)
    stays_true(lambda: rider.get(ride).state == pb.RIDE_STATE_REQUESTED, 1)

    state = driver.ReportLocation(ping=pb.Ping(location=here.lat_lng)).state
    assert tracker.send(here.moved(east_m=30)) == (200, "not used: APP_REPORTING")
    while not state.HasField("offer") and not rider.get(ride).ended:
        state = driver.ReportLocation(wait_past_version=state.version).state
    assert state.offer.ride_id == ride.ride_id
    rider.CancelRide(ride_id=ride.ride_id)


def test_an_app_with_no_position_of_its_own_can_show_the_offers_of_a_trackers_car(driver, here):
    tracker = Tracker(driver)
    for shows_offers in (True, False):
        driver.ReportLocation(shows_offers=shows_offers)
        assert tracker.send(here) == (200, "ok")
        await_sighting(driver, lambda position, wanted=shows_offers: position.available == wanted)
    assert here.distance_m(driver.ReportLocation().tracker_location) < 1


def test_a_tracker_does_not_unseat_an_app_that_streams(world, here):
    driver = world.driver(here)
    assert Tracker(driver).send(here.moved(east_m=30), time.time() + 1) == (200, "ok")
    stays_true(lambda: is_at(here)(position := sighting(driver)) and position.available, 1)
