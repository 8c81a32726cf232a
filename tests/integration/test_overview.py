"""What a console reads: the funnel, the map, the list of drivers, and the cars near a rider."""

import math
import time
import uuid
from datetime import timedelta

import pytest

from support import BUILD, in_city, pb, refused, wait_until
from support.by_hand import SLOW_TIMERS, accepted_ride, bring_forward, from_now, offer
from support.programs import environment, run

TILES = "http://127.0.0.1:9/{z}/{x}/{y}.png"


@pytest.fixture(scope="module")
def stack(start_module_stack):
    """Its drivers never connect, so the matcher holds the first ride for ever, and reads no others."""
    tiles = {"MAP_TILE_URL": TILES, "MAP_TILE_ATTRIBUTION": "© Example"}
    return start_module_stack(without=["trail-writer"], MAX_WAITING_RIDES=1, **SLOW_TIMERS, **tiles)


def seconds(percentiles):
    return [
        round(value.ToMilliseconds() / 1000) for value in (percentiles.p50, percentiles.p90, percentiles.p99)
    ]


def test_a_new_fleet_has_an_empty_funnel_and_no_center(stack):
    funnel = stack.operator().GetFunnel()
    assert funnel == pb.Funnel(start_time=funnel.start_time, matchers=pb.MatcherCounts())
    assert time.time() - funnel.start_time.ToSeconds() == pytest.approx(15 * 60, abs=60)
    assert stack.operator().GetFleet() == pb.Fleet(
        role="operator",
        currency_code="USD",
        vehicle_types=["standard", "xl", "premium"],
        tile_url=TILES,
        tile_attribution="© Example",
        time_zone="UTC",
    )
    with refused("FAILED_PRECONDITION", "ROUTER_NOT_CONFIGURED"):
        stack.operator().GetRoadTile(zoom=12)


def test_the_funnel_counts_what_became_of_each_ride(stack, here):
    operator = stack.operator()
    _, driver, completed = accepted_ride(stack, here)
    driver.advance(completed, "ARRIVE", "START", "COMPLETE")

    second_choice, refuser = operator.book(here), stack.driver_app(here)
    refuser.decline(offer(stack, second_choice, refuser))
    driver.accept(offer(stack, operator.get(second_choice), driver))

    offer(stack, still_offered := operator.book(here), refuser)
    operator.CancelRide(ride_id=operator.book(here).ride_id)
    for ride in (operator.book(here), operator.book(here)):
        stack.user("matcher").GiveUpRides(
            rides=[pb.GiveUpRequest(ride_id=ride.ride_id, ride_version=ride.version)]
        )
    overdue = operator.book(here.moved(north_m=50))
    stack.sql(f"UPDATE rides SET deadline_time = now(), due_time = now() WHERE ride_id = '{overdue.ride_id}'")
    operator.await_state(overdue, pb.RIDE_STATE_UNMATCHED)

    # Each ride's offers came, and were accepted, at a known time after it.
    for ride, offer_s, accept_s in [(completed, 1, 10), (second_choice, 2, 20), (still_offered, 3, None)]:
        accepted = (
            f"CASE WHEN offers.accept_time IS NOT NULL THEN rides.create_time + '{accept_s or 0} s' END"
        )
        stack.sql(
            f"UPDATE offers SET create_time = rides.create_time + '{offer_s} s', accept_time = {accepted}"
            f" FROM rides WHERE rides.ride_id = offers.ride_id AND rides.ride_id = '{ride.ride_id}'"
        )

    funnel = operator.GetFunnel()
    assert (funnel.requested, funnel.offered, funnel.accepted, funnel.completed) == (7, 3, 2, 1)
    assert (funnel.cancelled, funnel.waiting) == (1, 1)
    assert [(count.reason, count.rides) for count in funnel.unmatched] == [
        (pb.END_REASON_NO_CAR_IN_REACH, 2),
        (pb.END_REASON_DISPATCH_UNAVAILABLE, 1),
    ]
    assert (funnel.first_offers_closed, funnel.first_offers_accepted) == (2, 1)
    assert (seconds(funnel.time_to_first_offer), seconds(funnel.time_to_match)) == ([2, 3, 3], [10, 20, 20])
    assert operator.GetFunnel(window=timedelta(milliseconds=1)).requested == 0
    assert operator.GetFleet().center == overdue.pickup.location

    counted = {series: value for series, value in stack.metrics("ride").items() if "first_offers" in series}
    assert counted == {
        f'flagfall_first_offers_total{{result="{kind}"}}': 1 for kind in ("accepted", "declined")
    }


def test_a_booking_ahead_joins_the_funnel_when_it_goes_out(stack, here):
    operator = stack.operator()
    before = operator.GetFunnel()
    ride, dropped = (operator.book(here, pickup_time=from_now(minutes=90)) for _ in range(2))
    operator.CancelRide(ride_id=dropped.ride_id)
    assert operator.GetFunnel().requested == before.requested

    stack.sql(f"UPDATE rides SET create_time = now() - interval '1 day' WHERE ride_id = '{ride.ride_id}'")
    bring_forward(stack, ride, 1)
    offer(stack, operator.await_state(ride, pb.RIDE_STATE_REQUESTED), stack.driver_app(here))
    funnel = operator.GetFunnel()
    assert (funnel.requested, funnel.offered) == (before.requested + 1, before.offered + 1)
    assert funnel.time_to_first_offer.p99.seconds < 3600, "the day since it was booked is no wait"
    operator.CancelRide(ride_id=ride.ride_id)


def test_the_funnel_adds_up_the_matchers_minutes(stack):
    minute = int(time.time() // 60)
    stack.redis("HSET", f"tally:{minute - 1}", "conflicts", 1, "1", 60, "4", 5)
    stack.redis("HSET", f"tally:{minute - 5}", "conflicts", 2, "4", 30, "9", 5)
    stack.redis("HSET", f"tally:{minute - 30}", "conflicts", 100, "30", 100)
    counts = stack.operator().GetFunnel().matchers
    assert (counts.lease_attempts, counts.lease_conflicts, seconds(counts.position_age)) == (
        100,
        3,
        [1, 4, 9],
    )
    assert stack.operator().GetFunnel(window=timedelta(days=1)).matchers.lease_conflicts == 103


def test_a_matcher_that_has_stopped_reading_shows_its_lag(stack, here):
    def lag():
        return stack.metrics("matching")['flagfall_kafka_consumer_lag{group="flagfall-matching"}']

    operator = stack.operator()
    held = operator.ListRides().rides[-1:] or [operator.book(here)]
    for _ in range(30):
        operator.request(operator.QuoteFare(pickup=held[0].pickup, destination=held[0].destination))
    wait_until(lambda: lag() >= 30, "the lag to show")


def test_the_database_can_be_migrated_without_serving(stack):
    stack.sql("CREATE DATABASE fresh")
    settings = {
        "JWT_SECRET": "s" * 32,
        "POSTGRES_URL": stack.endpoints["postgres"].removesuffix("postgres") + "fresh",
    }

    def migrate(**changes):
        return run(
            BUILD / "bin/flagfall-ride", "--migrate-only", env=environment(**settings | changes), check=False
        )

    first, again = migrate(), migrate()
    assert (first.returncode, again.returncode) == (0, 0)
    assert first.stderr.count("migrating") == int(stack.sql("SELECT count(*) FROM migrations")[0][0])
    assert "migrating" not in again.stderr
    missing = migrate(POSTGRES_URL=settings["POSTGRES_URL"] + "er")
    assert missing.returncode == 1 and "fresher" in missing.stderr


def test_the_funnel_does_without_redis(stack):
    stack.kill("redis")
    funnel = stack.operator().GetFunnel()
    assert funnel.HasField("start_time") and not funnel.HasField("matchers")


def test_a_tile_server_needs_a_place_for_each_number():
    settings = environment(JWT_SECRET="s" * 32, POSTGRES_URL="postgresql://127.0.0.1:9/none")
    flag = "--map-tile-url=http://127.0.0.1:9/tiles"
    result = run(BUILD / "bin/flagfall-ride", flag, env=settings, check=False)
    assert result.returncode == 1 and "map-tile-url must be like" in result.stderr


@pytest.mark.parametrize("window", [timedelta(0), timedelta(seconds=-5), timedelta(days=1, seconds=1)])
def test_a_bad_window_is_refused(world, window):
    with refused("INVALID_ARGUMENT", "INVALID_FIELD", naming="window"):
        world.operator().GetFunnel(window=window)


def test_the_matcher_tallies_its_leases(world, here):
    operator, driver = world.operator(), world.driver(here)
    before = operator.GetFunnel(window=timedelta(hours=1)).matchers.lease_attempts
    world.rider().book(here)
    driver.accept(driver.await_offer())
    wait_until(
        lambda: operator.GetFunnel(window=timedelta(hours=1)).matchers.lease_attempts > before, "a tally"
    )
    assert operator.GetFunnel().matchers.position_age.p50.seconds <= 30


def tile_at(point, zoom):
    northing = math.asinh(math.tan(math.radians(point.latitude))) / math.pi
    return {
        "zoom": zoom,
        "x": int((point.longitude / 360 + 0.5) * 2**zoom),
        "y": int((1 - northing) / 2 * 2**zoom),
    }


def test_the_roads_are_those_of_the_stacks_map(city):
    operator = city.operator()
    fleet = operator.GetFleet()
    assert fleet.has_roads and in_city(10, 13).distance_m(fleet.center) < 3000
    tile = operator.GetRoadTile(**tile_at(in_city(10, 5), 14))
    assert tile.content_type == "application/vnd.mapbox-vector-tile" and b"speeds" in tile.data
    assert len(operator.GetRoadTile(zoom=14, x=5, y=5).data) * 10 < len(tile.data)


@pytest.mark.parametrize("bad", [{"zoom": 11}, {"zoom": 20}, {"zoom": 40}, {"x": 4096}, {"y": 2**32 - 1}])
def test_a_bad_tile_names_its_field(world, bad):
    with refused("INVALID_ARGUMENT", "INVALID_FIELD", naming=next(iter(bad))):
        world.operator().GetRoadTile(**{"zoom": 12} | bad)


def test_drivers_are_listed_in_pages_with_their_rides(world, here):
    operator, mark = world.operator(), uuid.uuid4().hex
    by_id = world.driver_app(here, f"a-{mark}")
    by_name = world.driver_app(here, f"b-{uuid.uuid4()}", display_name=f"Car {mark.upper()}")
    by_plate = world.driver(here, f"c-{uuid.uuid4()}", plate=f"100%_{mark}")
    ride = world.rider().book(here)
    by_plate.accept(by_plate.await_offer())

    first = operator.ListDrivers(query=mark, page_size=2)
    assert [(listed.driver.driver_id, listed.ride_id) for listed in first.drivers] == [
        (by_id.id, ""),
        (by_name.id, ""),
    ]
    assert operator.ListDrivers(
        query=mark, page_size=2, page_token=first.next_page_token
    ) == pb.ListDriversResponse(
        drivers=[
            pb.ListedDriver(
                driver=operator.GetDriver(driver_id=by_plate.id),
                ride_id=ride.ride_id,
                ride_state=pb.RIDE_STATE_ACCEPTED,
                ride_count=1,
            )
        ]
    )
    assert len(operator.ListDrivers(query=f"%_{mark}").drivers) == 1  # They are not wildcards.
    assert len(operator.ListDrivers(page_size=3).drivers) == 3


def test_the_fleet_names_each_feature_that_a_ride_could_need_once(world):
    operator, mark = world.operator(), f"0 {uuid.uuid4().hex[:8]}"
    for number, features in enumerate(["ba", "b", "c"]):
        car = pb.Driver(driver_id=f"{mark}{number}", features=[mark + each for each in features])
        car.suspended = number == 2
        operator.PutDriver(driver=car)
    assert [each for each in operator.GetFleet().features if mark in each] == [f"{mark}a", f"{mark}b"]


def test_a_rider_sees_free_cars_but_not_whose_they_are(world, here):
    rider = world.rider()
    near, paused, _ = world.drivers(here.moved(north_m=300), here.moved(east_m=100), here.moved(east_m=3200))
    van = world.driver(here.moved(north_m=-900), vehicle_type="xl")
    paused.SetAvailability(availability=pb.AVAILABILITY_PAUSED)

    def cars(**fields):
        return rider.ListNearbyCars(center=here.lat_lng, **fields).cars

    wait_until(lambda: len(cars()) == 2, "two free cars")
    for car, driver in zip(cars(), (near, van), strict=True):
        assert 0 < driver.position.distance_m(car.location) < 40
        assert [field.name for field, _ in car.ListFields()] == ["location"]
    assert cars(vehicle_type="xl")[:] == cars()[1:]
    with refused("INVALID_ARGUMENT", naming="vehicle_type"):
        cars(vehicle_type="zeppelin")
    with refused("INVALID_ARGUMENT", naming="center"):
        rider.ListNearbyCars()

    # An exact heading would tell a waiting car from the others.
    near.pinging = False

    def heading_after_a_ping():
        near.ping(heading_degrees={"value": 137.28431})
        return cars()[0].heading_degrees.value

    assert wait_until(heading_after_a_ping, "a heading") == 150

    world.drivers(*(here.moved(east_m=-100 * step) for step in range(1, 10)))
    assert len(cars()) == 10


def test_a_search_tells_the_servers_time(world, here):
    world.driver(here)
    found = world.operator().SearchDrivers(center=here.lat_lng)
    assert -1000 < found.search_time.ToMilliseconds() - found.drivers[0].time.ToMilliseconds() < 30_000
