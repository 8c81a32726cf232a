"""Trails as pyarrow reads them: from a real ride, and from writers that are killed or paused."""

import http.client
import re
import resource
import signal
import subprocess
import time
import uuid
from contextlib import closing

import pyarrow
import pyarrow.parquet
import pytest

from launcher import ports
from support import BUILD, SERVICES, Point, pb, wait_until
from support.producer import produce
from support.programs import environment
from support.stack import SANITIZER_REPORT
from support.trails import stored

STEP_MS = 20_000
PARTITIONS = 2
FIXES_PER_RIDE = 300


def test_a_ride_leaves_its_first_and_last_points(world, here):
    driver, rider = world.driver(here), world.rider()
    ride = rider.book(here)
    driver.accept(driver.await_offer())
    watch = rider.watch(ride)
    driver.ping()
    wait_until(lambda: watch.all("driver_position"), "a position during the ride")

    end = here.moved(north_m=15)
    driver.move_to(end)
    wait_until(lambda: end.distance_m(watch.all("driver_position")[-1].location) < 1, "the move")
    driver.advance(ride, "ARRIVE", "START", "COMPLETE")

    def path():
        return [Point(*point[2:]) for point in stored(world.trails) if point[0] == ride.ride_id]

    wait_until(lambda: path()[-1:] == [end], "the last point")
    assert path()[0] == here

    schema = pyarrow.parquet.read_schema(next(world.trails.glob("date=*/*.parquet")))
    assert dict(zip(schema.names, schema.types, strict=True)) == {
        "ride_id": pyarrow.string(),
        "time": pyarrow.timestamp("ms", "UTC"),
        "latitude": pyarrow.float64(),
        "longitude": pyarrow.float64(),
    }


class Pipeline:
    """A real Kafka, trail writers of this test's own, and the points that they should store."""

    def __init__(self, stack, folder):
        self.stack, self.folder = stack, folder
        self.expected = []
        self.writers = []

    def start_writer(self):
        listen, metrics = (f"127.0.0.1:{ports.choose()}" for _ in range(2))
        settings = environment(
            JWT_SECRET=self.stack.status["jwt"]["secret"],
            **self.stack.kafka_settings,
            KAFKA_PARTITIONS=PARTITIONS,
            TRAIL_DIR=self.folder,
            TRAIL_FLUSH_MS=100,
            TRAIL_SETTLE_MS=500,
            TRAIL_SILENCE_MS=3_600_000,
        )
        command = [BUILD / "bin/flagfall-trail-writer", "--listen", listen, "--metrics-listen", metrics]
        self.writers.append(
            writer := subprocess.Popen(command, env=settings, stderr=subprocess.PIPE, text=True)
        )
        return writer

    def drive(self, rides, ended=True):
        """Ten minutes of fixes for each ride. Returns the points that need no SIGTERM to be stored."""
        # In mid-step, so that the last fix is never a step's point, and a ride that goes on has one held.
        start_ms = int(time.time() - 700) * 1000 // STEP_MS * STEP_MS + STEP_MS // 2
        times_ms = range(start_ms, start_ms + FIXES_PER_RIDE * 2000, 2000)
        due = []
        for partition in range(PARTITIONS):
            fixes = []
            for ride_id in (str(uuid.uuid4()) for _ in range(rides)):
                points = [(ride_id, ms, 45 + i / 7000, 7 + i / 3000) for i, ms in enumerate(times_ms)]
                kept = [p for p in points if p is points[0] or p[1] % STEP_MS < 2000]
                self.expected += (whole := {*kept, points[-1]})
                due += whole if ended else kept
                idle = [("", times_ms.stop, 45, 7)] if ended else []
                fixes += [
                    pb.Fix(
                        driver_id=f"driver-{ride_id}", ride_id=ride, unix_ms=ms, latitude=lat, longitude=lng
                    )
                    for ride, ms, lat, lng in points + idle
                ]
            fixes.sort(key=lambda fix: fix.unix_ms)
            batches = (pb.PingBatch(fixes=fixes[i : i + 100]) for i in range(0, len(fixes), 100))
            values = [batch.SerializeToString() for batch in batches]
            produce(self.stack, "location.pings", partition, values)
        return due

    def await_stored(self, points):
        wait_until(lambda: set(points) <= set(stored(self.folder)), "the points", timeout_s=60)

    def stop(self, writer):
        writer.terminate()
        log = writer.communicate(timeout=60)[1]
        assert writer.returncode == 0 and not SANITIZER_REPORT.search(log), log


def await_log(writer, text):
    assert any(text in line for line in writer.stderr), f"the writer ended without saying: {text}"


def fixes_read(writer):
    """Of rides, by a writer that is listening."""
    with closing(http.client.HTTPConnection(writer.args[-1], timeout=30)) as connection:
        connection.request("GET", "/metrics")
        found = re.search(
            r'trail_fixes_total\{kind="on_ride"\} (\d+)', connection.getresponse().read().decode()
        )
    return int(found[1]) if found else 0


@pytest.fixture(scope="module")
def one_pipeline(start_module_stack, tmp_path_factory):
    return Pipeline(start_module_stack(without=SERVICES), tmp_path_factory.mktemp("trails"))


@pytest.fixture
def pipeline(one_pipeline):
    yield one_pipeline
    while one_pipeline.writers:
        with one_pipeline.writers.pop() as writer:
            writer.kill()


def test_kills_mid_file_and_before_the_commit_leave_each_point_once(pipeline):
    writer = pipeline.start_writer()
    await_log(writer, "took a share")
    # The kernel kills a process that writes past this size.
    resource.prlimit(writer.pid, resource.RLIMIT_CORE, (0, 0))
    resource.prlimit(writer.pid, resource.RLIMIT_FSIZE, (300, 300))
    # While these go on, no commit can pass their last fixes, so what follows is sure to be read again.
    pipeline.drive(rides=1, ended=False)
    due = pipeline.drive(rides=10)
    assert writer.wait(60) == -signal.SIGXFSZ
    assert [path.stat().st_size for path in pipeline.folder.glob(".draft-*")] == [300]
    assert stored(pipeline.folder) == []

    writer = pipeline.start_writer()
    pipeline.await_stored(due)
    writer.kill()

    writer = pipeline.start_writer()
    await_log(writer, "took a share")
    published_fixes = PARTITIONS * 10 * FIXES_PER_RIDE
    wait_until(lambda: fixes_read(writer) >= published_fixes, "what was not committed to be read again")
    pipeline.await_stored(pipeline.drive(rides=10))
    pipeline.stop(writer)
    assert stored(pipeline.folder) == sorted(pipeline.expected)


@pytest.mark.long
def test_a_writer_that_was_paused_adds_nothing_twice(pipeline):
    sleeper = pipeline.start_writer()
    pipeline.await_stored(pipeline.drive(rides=3, ended=False))
    sleeper.send_signal(signal.SIGSTOP)

    successor = pipeline.start_writer()
    pipeline.await_stored(pipeline.drive(rides=3))
    pipeline.stop(successor)

    # It still holds the last points of the first rides, which its successor has now stored.
    sleeper.terminate()
    sleeper.send_signal(signal.SIGCONT)
    pipeline.stop(sleeper)
    assert stored(pipeline.folder) == sorted(pipeline.expected)


def test_a_folder_that_fails_is_named_and_nothing_is_lost(pipeline):
    writer = pipeline.start_writer()
    await_log(writer, "took a share")
    aside = pipeline.folder.rename(pipeline.folder.with_name("aside"))
    pipeline.folder.touch()
    due = pipeline.drive(rides=3)
    await_log(writer, str(pipeline.folder))

    pipeline.folder.unlink()
    aside.rename(pipeline.folder)
    pipeline.await_stored(due)
    pipeline.stop(writer)
    assert stored(pipeline.folder) == sorted(pipeline.expected)
