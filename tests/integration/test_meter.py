"""Cars on their roads, the meter and street hails, on the city's map. test_meter.c has the noisy fixes."""

import json
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import pairwise

import grpc
import pytest

from launcher import city
from support import Point, in_city, pb, refused, wait_until
from support.by_hand import SLOW_TIMERS, history
from support.money import at_rest, audited, balance

RATE = {"base": 300, "per_km": 200}
TARIFF = {"currency": "USD", "vehicle_types": {"standard": RATE | {"metered": True}, "fixed": RATE}}
PINGS_PER_BLOCK = 6


@pytest.fixture(scope="module")
def stack(start_module_stack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("meter")
    (folder / "tariff.json").write_text(json.dumps(TARIFF))
    (folder / "city.osm").write_text(city.osm_xml())
    settings = SLOW_TIMERS | {"TARIFF_FILE": folder / "tariff.json", "MAX_SPEED_KMH": 2000}
    stack = start_module_stack(map=folder / "city.osm", without=["trail-writer"], **settings)
    yield stack
    audited(stack)


@pytest.fixture(autouse=True)
def empty_streets(stack):
    yield
    stack.clear_streets()


def way(*corners):
    """A point every 25 m along the streets between junctions, each 6 m to one side."""
    for (row, column), (next_row, next_column) in pairwise(corners):
        count = PINGS_PER_BLOCK * (abs(next_row - row) + abs(next_column - column))
        for i in range(1, count + 1):
            spot = in_city(row + (next_row - row) * i / count, column + (next_column - column) * i / count)
            yield spot.moved(north_m=6 * (row == next_row), east_m=6 * (row != next_row))


def drive(driver, *corners):
    for spot in way(*corners):
        driver.move_to(spot)


def await_meter(user, ride, distance_m):
    def reading():
        now = user.ReadMeter(ride_id=ride.ride_id)
        return now if now.meter.distance_meters == pytest.approx(distance_m, abs=15) else None

    return wait_until(reading, f"the meter to show {distance_m} m")


def price_of(meter):
    return pytest.approx(RATE["base"] + RATE["per_km"] * meter.distance_meters / 1000, abs=1)


def hail(driver, **fields):
    ride = driver.HailRide(**{"pickup": driver.position.place, "idempotency_key": str(uuid.uuid4())} | fields)
    driver.stack.booked.append(ride.ride_id)
    return ride


def hailed(stack, junction, **fields):
    driver = stack.driver(in_city(*junction))
    ride = hail(driver, **fields)
    driver.await_ride(ride)
    return driver, ride


def test_a_car_that_is_driving_away_is_not_taken_for_near(stack):
    """All on the southern ring road, which is two-way."""
    leaving, coming = stack.driver(in_city(0, 3)), stack.driver(in_city(0, 0))
    drive(leaving, (0, 3), (0, 5))
    leaving.move_to(in_city(0, 5.2).moved(north_m=6))
    drive(coming, (0, 0), (0, 3))
    operator, pickup = stack.operator(), in_city(0, 4.6)

    def seen(driver):
        found = operator.SearchDrivers(center=driver.position.lat_lng, radius_meters=1).drivers
        return found and found[0]

    position = wait_until(lambda: seen(leaving), "the car in the index")
    assert leaving.position.distance_m(position.location) < 0.1
    assert in_city(0, 5.2).distance_m(position.road_location) < 5
    assert position.road_location.latitude == pytest.approx(city.SOUTH_DEG, abs=2e-6)
    assert position.road_heading_degrees.value == pytest.approx(90, abs=1)
    wait_until(lambda: seen(coming), "the other car in the index")

    rider = stack.rider()
    ride = rider.book(pickup, in_city(5, 5))
    made = coming.await_offer()  # From 240 m, where the other is 90 m away.
    coming.decline(made)
    turning = leaving.await_offer()
    assert turning.pickup_eta.ToSeconds() > made.pickup_eta.ToSeconds() + 5
    leaving.accept(turning)
    watch = rider.watch(ride)
    turning_s = pytest.approx(turning.pickup_eta.ToSeconds(), abs=2)
    wait_until(
        lambda: any(each.pickup_eta.ToSeconds() == turning_s for each in list(watch.messages)), "the ETA"
    )
    assert watch.all("driver_position")[-1].HasField("road_location")


def test_a_booked_ride_is_billed_by_its_meter_across_a_tunnel_and_a_gateways_death(stack):
    rider, operator, driver = stack.rider(), stack.operator(), stack.driver(in_city(0, 1))
    operator.SetRiderAccount(rider_id=rider.id, credit_limit=pb.Money(currency_code="USD", minor_units=9999))
    fare = rider.quote(in_city(0, 1), in_city(0, 6))
    assert fare.metered
    ride = rider.request(fare, payment_method=pb.PAYMENT_METHOD_ACCOUNT)
    driver.accept(driver.await_offer())
    with refused("FAILED_PRECONDITION", "METER_NOT_RUNNING"):
        rider.ReadMeter(ride_id=ride.ride_id)
    driver.advance(driver.fetch(ride), "START")
    driver.await_state(lambda state: state.ride.state == pb.RIDE_STATE_IN_PROGRESS)
    drive(driver, (0, 1), (0, 3))
    running = await_meter(rider, ride, 300)
    assert running.price.minor_units == price_of(running.meter)
    with refused("NOT_FOUND"):
        stack.rider().ReadMeter(ride_id=ride.ride_id)

    stack.kill("location-gateway")
    stack.up()
    driver.position = in_city(3, 10)  # 1,142 m in a line, and 1,500 m by road.
    driver.connect().await_ride(ride)
    drive(driver, (3, 10), (3, 12))
    await_meter(driver, ride, 2100)
    done = driver.advance(ride, "COMPLETE")
    assert done.meter.bridged_meters >= 1450 and not done.meter.incomplete
    assert fare.price.minor_units < done.final_price.minor_units == price_of(done.meter)
    at_rest(stack, ride)
    assert balance(rider) == -done.final_price.minor_units
    assert rider.ReadMeter(ride_id=ride.ride_id).meter == rider.get(ride).meter == done.meter
    assert stack.redis("KEYS", f"track:meter:{ride.ride_id}*") == ""


def test_a_backlog_counts_once_however_often_it_is_sent(stack):
    driver, ride = hailed(stack, (0, 0))
    times = "accept_time", "arrive_time", "start_time"
    earlier = ", ".join(f"{each} = {each} - interval '220 s'" for each in times)
    stack.sql(f"UPDATE rides SET {earlier} WHERE ride_id = '{ride.ride_id}'")
    began_ms = ride.start_time.ToMilliseconds() - 220_000
    spots = [in_city(0, 0), *way((0, 0), (0, 4), (0, 0))]
    pings = [pb.Ping(sequence=1000 + i, location=spot.lat_lng) for i, spot in enumerate(spots)]
    for i, ping in enumerate(pings):
        ping.fix_time.FromMilliseconds(began_ms + 1000 + 4000 * i)
    for _ in range(2):
        driver.connect().await_ride(ride)
        driver.ping(fix_time={"seconds": int(time.time())})
        driver.send(backlog=pb.Backlog(pings=pings))
        once = wait_until(
            lambda: [m for m in [driver.ReadMeter(ride_id=ride.ride_id).meter] if m.distance_meters]
        )
    key = f"track:meter:{ride.ride_id}:{driver.id}"
    wait_until(lambda: int(stack.redis("STRLEN", key)) >= 2 * 40 * len(pings), "both copies")
    meter = driver.ReadMeter(ride_id=ride.ride_id).meter
    assert (
        meter.distance_meters == pytest.approx(once[0].distance_meters, abs=15) == pytest.approx(1200, abs=60)
    )
    # The passenger got out at the far end, where the phone had no signal.
    age_ms = int(time.time() * 1000) - pings[len(pings) // 2].fix_time.ToMilliseconds() - 2000
    ended = driver.AdvanceRide(
        ride_id=ride.ride_id, action=pb.RIDE_ACTION_COMPLETE, age=timedelta(milliseconds=age_ms)
    )
    assert ended.meter.distance_meters == pytest.approx(600, abs=60)
    assert ended.final_price.minor_units == price_of(ended.meter)


@pytest.mark.parametrize("has_destination", [True, False])
def test_without_its_fixes_a_bill_is_the_estimate_or_is_held(stack, has_destination):
    driver, ride = hailed(stack, (0, 0), **{"destination": in_city(0, 5).place} if has_destination else {})
    drive(driver, (0, 0), (0, 9))
    await_meter(driver, ride, 1350)
    stack.sql(f"UPDATE rides SET start_time = start_time - interval '5 min' WHERE ride_id = '{ride.ride_id}'")
    stack.redis("DEL", *(f"track:{kind}{ride.ride_id}:{driver.id}" for kind in ("", "meter:")))
    driver.disconnect()
    done = driver.advance(ride, "COMPLETE")
    assert done.meter.incomplete and done.bill_held != has_destination
    assert done.final_price == (ride.fare.price if has_destination else pb.Money())


def test_a_street_hail_with_no_destination_goes_by_the_meter_whatever_the_tariff(stack):
    driver = stack.driver(in_city(0, 0), vehicle_type="fixed", max_rides=2)
    driver.SetAvailability(availability=pb.AVAILABILITY_PAUSED)
    ride = hail(driver, idempotency_key="one", passengers=3)
    assert (ride.state, ride.hailed, ride.fare.metered) == (pb.RIDE_STATE_IN_PROGRESS, True, True)
    assert ride.fare.price.minor_units == RATE["base"] and not ride.HasField("destination")
    assert ride.rider_id.startswith("guest-") and ride.driver.driver_id == driver.id
    driver.await_ride(ride)
    assert [(visit.kind, visit.HasField("place")) for visit in driver.state.plan] == [
        (pb.VISIT_KIND_DROP_OFF, False)
    ]

    drive(driver, (0, 0), (0, 6))
    await_meter(driver, ride, 900)
    done = driver.advance(ride, "COMPLETE")
    assert done.final_price.minor_units == price_of(done.meter)
    at_rest(stack, ride)
    assert history(stack, ride) == ["requested", "offered", "accepted", "arrived", "started", "completed"]
    again = hail(driver, idempotency_key="one")
    assert (again.ride_id, again.state) == (ride.ride_id, pb.RIDE_STATE_COMPLETED)


def test_a_hail_that_changes_cars_pays_each_driver_for_what_their_meter_ran(stack):
    first, ride = hailed(stack, (0, 0))
    drive(first, (0, 0), (0, 6))
    so_far = await_meter(first, ride, 900).price.minor_units
    first.SetAvailability(availability=pb.AVAILABILITY_PAUSED)
    second = stack.driver(in_city(0, 6))
    stack.operator().ResolveRide(ride_id=ride.ride_id, resolution=pb.RESOLUTION_REDISPATCH)
    second.accept(second.await_offer())
    second.fetch(ride)
    second.advance(ride, "START")
    drive(second, (0, 6), (0, 8))
    wait_until(lambda: second.ReadMeter(ride_id=ride.ride_id).meter.distance_meters > 1100, "both legs")
    whole = second.advance(ride, "COMPLETE").final_price.minor_units
    at_rest(stack, ride)
    earned = [driver.ListEarnings().earnings[0].price.minor_units for driver in (first, second)]
    assert so_far > RATE["base"] + 150 and earned == [so_far, whole - so_far]


def test_a_street_hail_with_a_destination_has_the_tariffs_price(stack):
    driver = stack.driver(in_city(0, 0), vehicle_type="fixed")
    ride = hail(driver, destination=in_city(0, 6).place)
    assert ride.fare.price == stack.rider().quote(in_city(0, 0), in_city(0, 6), vehicle_type="fixed").price
    with refused("FAILED_PRECONDITION", "METER_NOT_RUNNING"):
        driver.ReadMeter(ride_id=ride.ride_id)
    driver.await_ride(ride)
    driver.drive_to(Point.of(ride.destination.location))
    assert driver.advance(ride, "COMPLETE").final_price == ride.fare.price


def test_a_hail_is_refused_with_its_cause(stack):
    driver = stack.driver(in_city(0, 0), max_rides=2)
    for fields, cause in [({"pickup": None}, "pickup"), ({"idempotency_key": ""}, "idempotency")]:
        with refused("INVALID_ARGUMENT", naming=cause):
            hail(driver, **fields)
    with refused("FAILED_PRECONDITION", "DRIVER_UNAVAILABLE", naming="seats"):
        hail(driver, passengers=5)
    stack.rider().book(in_city(0, 1), in_city(0, 5))
    made = driver.await_offer()
    with refused("FAILED_PRECONDITION", "DRIVER_UNAVAILABLE", naming="an offer"):
        hail(driver)
    driver.accept(made)
    with refused("FAILED_PRECONDITION", "DRIVER_UNAVAILABLE", naming="a ride"):
        hail(driver)
    driver.SetAvailability(availability=pb.AVAILABILITY_OFF_DUTY)
    with refused("FAILED_PRECONDITION", "DRIVER_UNAVAILABLE", naming="off duty"):
        hail(driver)


def test_hails_and_an_offer_that_race_leave_the_driver_one_ride(stack):
    operator = stack.operator()

    def attempt(call):
        try:
            return call().ride_id
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.FAILED_PRECONDITION
            return None

    with ThreadPoolExecutor(5) as pool:
        for _ in range(4):
            driver = stack.driver_app(in_city(0, 0), max_rides=3)
            fare = operator.quote(in_city(0, 1), in_city(0, 5))
            calls = [lambda key=key, d=driver: hail(d, idempotency_key=key) for key in "aabb"]
            one, same, other, twin = pool.map(attempt, calls)
            assert (one, other) == (same, twin) and (one is None) != (other is None)

            driver = stack.driver_app(in_city(0, 0))
            calls = [lambda d=driver: hail(d), lambda d=driver, f=fare: operator.request(f, driver_id=d.id)]
            assert list(pool.map(attempt, calls)).count(None) == 1
