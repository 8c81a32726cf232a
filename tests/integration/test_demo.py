"""`flagfall demo`, as its user runs it."""

import contextlib
import itertools
import json
import os
import pty
import re
import select
import signal
import subprocess
from pathlib import Path

import pyarrow.dataset
import pytest

from support import in_city, pb, wait_until
from support.money import audited
from support.programs import COMMAND_LIMIT_S, FLAGFALL, environment, flagfall
from support.rest import Rest, trip

# The generated city spans about (44.000, -30.000) to (44.027, -29.949). The file's last row is cut short.
TRIPS = """Trips of the north fleet

Start Time;Start Lat;Start Lon;End Lat;End Lon;Passengers
2024-01-22 08:00:00;44,010;-29,990;44,020;-29,960;6
2024-01-13 08:00:00;44,005;-29,995;44,015;-29,985;1
2024-01-13 08:00:20;44,020;-29,960;44,004;-29,955;2
2024-01-13 08:00:30;44,020;-29,960;48,137;11,575;1
2024-01-22 08:00:10;44,01
"""


def processes_in(folder):
    """Every process of a stack works in its folder, or names it."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if str(folder) in f"{(process / 'cwd').readlink()} {(process / 'cmdline').read_bytes()}":
                found.append(process.name)
    return found


@contextlib.contextmanager
def demo_on_a_terminal(scratch, *flags):
    """In a process group of its own, which Ctrl-C signals as a whole. Yields it and the terminal."""
    terminal, its_end = pty.openpty()
    options = {"stdout": its_end, "stderr": its_end, "env": environment() | {"TMPDIR": str(scratch)}}
    with subprocess.Popen([FLAGFALL, "demo", *flags], start_new_session=True, **options) as demo:
        try:
            yield demo, Screen(terminal)
        finally:
            demo.kill()
            os.close(terminal)
            os.close(its_end)


class Screen:
    def __init__(self, terminal):
        self._terminal = terminal
        self._shown = b""

    def text(self):
        while select.select([self._terminal], [], [], 0)[0]:
            self._shown += os.read(self._terminal, 65536)
        return self._shown.decode(errors="replace")

    def await_text(self, pattern):
        wait_until(lambda: re.search(pattern, self.text()), pattern, COMMAND_LIMIT_S)

    def await_exit(self, demo):
        wait_until(lambda: self.text() is not None and demo.poll() is not None, "its end", COMMAND_LIMIT_S)
        return demo.returncode


def read_trails(folder):
    return pyarrow.dataset.dataset(folder, partitioning="hive").to_table().to_pylist()


def book_from_the_console(screen):
    """As its booking form does. Returns the operator and the id of the ride."""
    url, token = re.search(r"^(http://\S+)/console/#token=(\S+)", screen.text(), re.MULTILINE).groups()
    operator = Rest(url, token)
    fare = operator.call("POST", "/v1/fares", trip(in_city(4, 4), in_city(4, 14))).ok
    booking = {"fareId": fare["fareId"], "idempotencyKey": "one"}
    cars = itertools.cycle(f"demo-driver-{number + 1}" for number in range(20))

    def book_a_car():
        answer = operator.call("POST", "/v1/rides", booking | {"driverId": next(cars)})
        assert answer.status == 200 or answer.refusal[1] == "DRIVER_UNAVAILABLE"
        return answer.json.get("rideId")

    return operator, wait_until(book_a_car, "a free car")


def test_it_shows_rides_until_ctrl_c_and_leaves_only_its_data(tmp_path):
    with demo_on_a_terminal(tmp_path, "--dir", tmp_path, "--speed=50", "--drivers=20") as (demo, screen):
        screen.await_text(r"[1-9]\d* completed")
        assert len(processes_in(tmp_path)) >= 8

        operator, ride_id = book_from_the_console(screen)
        with operator.open("GET", f"/v1/rides/{ride_id}:watch") as watch:
            ride = json.loads(watch.readlines()[-1])["ride"]
        assert ride["state"] == "RIDE_STATE_COMPLETED" and ride["driver"]["displayName"].startswith("Driver ")
        wait_until(lambda: operator.get(f"/v1/fleet/rides/{ride_id}/trail").ok.get("points"), "its trail")

        os.killpg(demo.pid, signal.SIGINT)
        screen.await_text("Stopping")
        os.killpg(demo.pid, signal.SIGINT)
        assert screen.await_exit(demo) == 0, screen.text()
        assert "unfinished" in screen.text()
    assert processes_in(tmp_path) == []
    assert read_trails(tmp_path / "trails")


@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["to its group", "to it alone"])
def test_an_interruption_during_start_up_leaves_nothing(tmp_path, send):
    with demo_on_a_terminal(tmp_path) as (demo, screen):
        wait_until(lambda: list(tmp_path.glob("*/run/*.json")), "a first process")
        send(demo.pid, signal.SIGINT)
        assert screen.await_exit(demo) == 130, screen.text()
        assert "interrupted" in screen.text()
    assert processes_in(tmp_path) == []
    assert list(tmp_path.iterdir()) == []


def test_a_bad_trip_file_is_refused_before_anything_starts(tmp_path):
    trips = tmp_path / "trips.csv"
    trips.write_text("pickup_time,zone\n2024-01-13 08:00,4\n")
    result = flagfall("demo", "--dir", tmp_path / "stack", "--trips", trips, "--json", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "--column pickup_lat=NAME" in result.stderr
    assert not (tmp_path / "stack").exists()


@pytest.fixture(scope="module")
def stack(start_module_stack):
    return start_module_stack(
        router="osrm", own_kafka=True, DISPATCH_DEADLINE_MS=60000, DRIVER_SILENCE_MS=60000
    )


def demo_on(stack, *flags):
    return json.loads(flagfall("demo", "--dir", stack.folder, "--json", *flags).stdout)


def rides_of(stack):
    return stack.operator().ListRides(page_size=500).rides


def test_a_trip_file_is_played_to_its_end_along_the_roads(stack, tmp_path):
    trips = tmp_path / "trips.csv"
    trips.write_text(TRIPS)
    result = demo_on(stack, "--trips", trips, "--drivers=4", "--speed=100")
    expected = {"rows_read": 5, "rows_skipped": 1, "off_map": 1, "requested": 3, "completed": 3, "offered": 3}
    assert {key: result[key] for key in expected} == expected
    assert result["unmatched"] == result["pings_refused"] == result["straight_legs"] == 0
    assert 0 < result["first_offer_p99_s"] <= result["duration_s"]
    assert stack.refresh()["running"]

    def trails():
        points = read_trails(stack.trails)
        return points if {point["ride_id"] for point in points} >= completed else None

    completed = {ride.ride_id for ride in rides_of(stack) if ride.state == pb.RIDE_STATE_COMPLETED}
    assert len(completed) == 3
    for point in wait_until(trails, "a trail of each ride"):
        assert 43.999 < point["latitude"] < 44.03 and -30.001 < point["longitude"] < -29.94


def test_generated_riders_book_ahead_stop_change_and_have_needs_and_codes(stack, tmp_path):
    with demo_on_a_terminal(tmp_path, "--dir", stack.folder, "--speed=50", "--drivers=12") as (demo, screen):
        for kind in ("booked ahead", "with a stop", "changed", "shared", "with a need", "with a code"):
            screen.await_text(rf"[1-9]\d* {kind}")
        demo.terminate()
        assert screen.await_exit(demo) == 0, screen.text()
    kinds = {kind for (kind,) in stack.sql("SELECT DISTINCT kind FROM ride_events")}
    assert {"scheduled", "stop_reached", "changed"} <= kinds and "wrong_code" not in kinds
    audited(stack)


def test_the_duration_is_wall_time(stack):
    assert demo_on(stack, "--drivers=1", "--speed=0.1", "--duration=0.5")["duration_s"] >= 0.5


def test_a_stack_that_stays_up_is_left_with_no_ride_open(stack):
    before = len(rides_of(stack))
    command = [FLAGFALL, "demo", "--dir", stack.folder, "--speed=1", "--drivers=10", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment()) as demo:
        try:
            wait_until(lambda: any(ride.HasField("driver") and not ride.ended for ride in rides_of(stack)))
            stranger = stack.operator().book(in_city(4, 4), in_city(9, 20))
            wait_until(lambda: stack.operator().get(stranger).HasField("driver"), "a demo's car to accept")
            stack.operator().CancelRide(ride_id=stranger.ride_id)
        finally:
            demo.terminate()
        result = json.loads(demo.communicate(timeout=COMMAND_LIMIT_S)[0])
    rides = rides_of(stack)
    assert len(rides) - before - 1 == result["requested"] >= result["unfinished"] > 0
    assert result["cancelled"] == result["failed_calls"] == 0, "the stranger's ride is not counted"
    assert all(ride.ended for ride in rides)


def test_trips_from_another_city_are_refused(stack, tmp_path):
    trips = tmp_path / "trips.csv"
    trips.write_text(TRIPS.replace("44,", "48,"))
    result = flagfall("demo", "--dir", stack.folder, "--trips", trips, "--speed=1", "--json", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "do not lie on the map" in result.stderr
    assert stack.refresh()["running"]
