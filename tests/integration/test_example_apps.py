"""The ride by curl, and the driver's and rider's apps, of examples/."""

import json
import re
import subprocess
import sys

import pytest

from support import BUILD, Point, pb, wait_until
from support.by_hand import from_now, history
from support.examples import follow_readme
from support.programs import ROOT, environment, run


def app(name, stack, token, *flags):
    """The arguments and options of a process."""
    command = [sys.executable, ROOT / f"examples/{name}_app.py", "--ride", stack.endpoints["ride"], *flags]
    variables = {"PYTHONPATH": str(BUILD / "python"), "TOKEN": token, "no_proxy": "127.0.0.1"}
    return command, {"env": environment() | variables}


def flag(name, point):
    return f"--{name}={point.latitude},{point.longitude}"


def test_curl_alone_carries_a_ride(world, tmp_path):
    *steps, last = follow_readme("A ride by curl", world, tmp_path).splitlines()
    assert [step for step in steps if step.startswith("RIDE_STATE_")] == [
        f"RIDE_STATE_{state}" for state in ("ACCEPTED", "ARRIVED", "IN_PROGRESS", "COMPLETED")
    ]
    ride = world.operator().get(json.loads(last)["rideId"])
    assert (ride.state, ride.rider_id, ride.driver.plate) == (pb.RIDE_STATE_COMPLETED, "rider-1", "T 707")


def test_the_two_apps_carry_a_ride(world, tmp_path):
    printed = follow_readme("A driver's app and a rider's app", world, tmp_path)
    assert "RIDE_STATE_COMPLETED: END_REASON_DROPPED_OFF" in printed
    assert "The ride is over: RIDE_STATE_COMPLETED" in printed and "refused" not in printed
    ride = world.rider("rider-2").ListRides().rides[0]
    assert (ride.state, ride.driver.driver_id) == (pb.RIDE_STATE_COMPLETED, "car-8")

    assert re.search(r"Changed: RIDE_STATE_SCHEDULED for .* 08:00, stops: 1", printed)
    assert printed.count("Repeats on") == 5
    assert {ride.state for ride in world.rider("rider-3").ListRides().rides} == {pb.RIDE_STATE_CANCELLED}


def test_the_driver_follows_a_plan_with_a_code_a_stop_and_a_next_job(world, here):
    driver, desk = world.driver_app(here, max_rides=2), world.operator()
    command, options = app(
        "driver", world, driver.token, "--gateway", world.endpoints["gateway"], flag("at", here)
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, **options) as car:
        try:
            wait_until(lambda: driver.id in desk.drivers_near(here), "the car")
            fare = desk.quote(here, here.moved(north_m=10), [here.moved(east_m=10)])
            first = desk.await_state(desk.request(fare, use_pickup_code=True), pb.RIDE_STATE_ARRIVED)
            second = desk.request(desk.quote(here, here.moved(north_m=10)), driver_id=driver.id)
            desk.await_state(second, pb.RIDE_STATE_ACCEPTED)
            printed = car.communicate(f"wrong\n{first.pickup_code}\n", timeout=60)[0]
        finally:
            car.kill()
    assert car.returncode == 0 and "Tries left: 4" in printed
    assert history(world, first)[-4:] == ["wrong_code", "started", "stop_reached", "completed"]
    assert (desk.get(second).state, desk.get(second).next_job) == (pb.RIDE_STATE_COMPLETED, True)


def test_an_app_that_knows_no_plan_still_carries_a_ride_even_one_booked_ahead_with_a_stop(world, here):
    """It works as the last release's driver_app.py did, from `state.ride` alone."""
    steps = {
        pb.RIDE_STATE_ACCEPTED: ("pickup", "ARRIVE"),
        pb.RIDE_STATE_ARRIVED: ("pickup", "START"),
        pb.RIDE_STATE_IN_PROGRESS: ("destination", "COMPLETE"),
    }
    driver, rider = world.driver(here), world.rider()
    booked = rider.book(here, stops=[here.moved(east_m=900)], pickup_time=from_now(minutes=1))
    driver.accept(driver.await_offer())
    for ride_state, (place, action) in steps.items():
        ride = driver.await_state(lambda state, wanted=ride_state: state.ride.state == wanted).ride
        driver.drive_to(Point.of(getattr(ride, place).location))
        driver.advance(ride, action)
    last = driver.await_state(lambda state: not state.HasField("ride")).last_ride
    assert (last.ride_id, last.state) == (booked.ride_id, pb.RIDE_STATE_COMPLETED)
    assert 0 < last.final_price.minor_units < booked.fare.price.minor_units, "it never went by the stop"


def test_the_rider_sees_nearby_cars_and_how_far_away_theirs_is(world, here):
    driver = world.driver(here.moved(north_m=800))
    places = [flag("pickup", here), flag("destination", here.moved(east_m=900))]
    command, options = app("rider", world, world.rider().token, *places)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as rider:
        try:
            ride = driver.accept(driver.await_offer())
            car = re.fullmatch(r"A free car is near (.*), (.*)\n", rider.stdout.readline())
            eta_s = next(int(line.split()[3]) for line in rider.stdout if line.startswith("The car is"))
            world.operator().CancelRide(ride_id=ride.ride_id)
            assert rider.stdout.read().endswith("RIDE_STATE_CANCELLED: END_REASON_OPERATOR\n")
            assert rider.wait() == 1
        finally:
            rider.kill()
    assert driver.position.distance_m(Point(*map(float, car.groups()))) < 100
    assert 30 < eta_s < 600


@pytest.mark.parametrize(
    ("has_token", "complaint"),
    [(True, "PERMISSION_DENIED: "), (False, "Set TOKEN")],
    ids=["unknown", "no token"],
)
def test_a_driver_who_cannot_work_is_told_why(world, here, has_token, complaint):
    token = world.user("driver").token if has_token else ""
    command, options = app("driver", world, token, "--gateway", world.endpoints["gateway"], flag("at", here))
    result = run(*command, check=False, **options)
    assert result.returncode == 1 and complaint in result.stderr and "Traceback" not in result.stderr
