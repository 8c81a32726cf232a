"""The store of trails, mostly on a real S3 server: crashes, merges, retention, searches and promotions."""

import contextlib
import itertools
import os
import re
import shutil
import time
import uuid

import pyarrow.fs
import pyarrow.parquet
import pytest

from support import BUILD, SERVICES, pb, refused, stays_true, wait_until
from support.producer import drop_records, partition_of, produce
from support.programs import ROOT, environment, run
from support.rehearsal import Rehearsal
from support.seaweed import BUCKET, seaweed
from support.trails import stored

PARTITIONS = 2
PREFIX = "region-1/trails"
FOLDER = f"{BUCKET}/{PREFIX}"
HOUR_MS, DAY_MS = 3_600_000, 86_400_000
# A day with one ride, as the first release's writer left it. See test_upgrade.py.
RELEASED = ROOT / "tests/integration/stored/0c47d06/stack/trails/date=2026-03-10"


@pytest.fixture(scope="module", autouse=True)
def starting_s3(tmp_path_factory):
    with seaweed(tmp_path_factory.mktemp("seaweed")) as server:
        yield server


@pytest.fixture(scope="module")
def s3(starting_s3):
    return starting_s3.await_ready()


@pytest.fixture(scope="module")
def stack(starting_s3, start_module_stack, request):
    """Two trail writers, which find the first release's files in their store."""
    stack = start_module_stack(
        replicas=2,
        without=SERVICES,
        KAFKA_PARTITIONS=PARTITIONS,
        TRAIL_FLUSH_MS=100,
        TRAIL_SETTLE_MS=0,
        TRAIL_HISTORY="true",
        TRAIL_RETENTION_DAYS=30,
        **starting_s3.settings(PREFIX),
    )
    s3 = request.getfixturevalue("s3")
    for file in RELEASED.iterdir():
        s3.write(f"{PREFIX}/{RELEASED.name}/{file.name}", file.read_bytes())
    s3.write(f"{PREFIX}/{RELEASED.name}/_keep", b"")
    stack.without.remove("trail-writer")
    stack.up()
    return stack


class Ride:
    """A ride's fixes, one every 2 s, for putting straight into Kafka."""

    def __init__(self, stack, minutes, ago_ms=None, partition=0):
        self.stack, self.partition, self.id = stack, partition, str(uuid.uuid4())
        drivers = (f"driver-{uuid.uuid4()}" for _ in itertools.count())
        self.driver_id = next(name for name in drivers if partition_of(name, PARTITIONS) == partition)
        start_ms = (int(time.time() * 1000) - (ago_ms or (minutes + 5) * 60_000)) // 60_000 * 60_000
        self.fixes = [self.fix(start_ms + i * 2000, ride_id=self.id, sequence=i) for i in range(minutes * 30)]
        self.end_ms = self.fixes[-1].unix_ms
        self.stint = pb.Stint(driver_id=self.driver_id, accept_unix_ms=start_ms, end_unix_ms=self.end_ms)
        self.thinned = [*self.fixes[::10], self.fixes[-1]]

    def fix(self, unix_ms, **fields):
        position = {"latitude": 45 + unix_ms % HOUR_MS / 7e7, "longitude": 7.0}
        return pb.Fix(driver_id=self.driver_id, unix_ms=unix_ms, **position, **fields)

    def send(self, fixes):
        batch = pb.PingBatch(fixes=fixes).SerializeToString()
        produce(self.stack, "location.pings", self.partition, [batch])

    def drive(self, fixes=None):
        """To its end, and waits for its last point."""
        self.send([*(fixes or self.fixes), self.fix(self.end_ms + 2000)])
        self.await_point(self.fixes[-1])

    def await_point(self, fix):
        wait_until(lambda: places([fix])[0] in places(self.read().points), "a point")

    def read(self, replica=0):
        return self.stack.user("ride", replica=replica).ReadTrail(ride_id=self.id, stints=[self.stint])

    def erase(self, replica=0):
        """The ids that were held."""
        trail = pb.ErasedTrail(
            ride_id=self.id, from_unix_ms=self.stint.accept_unix_ms, to_unix_ms=self.end_ms
        )
        return self.stack.user("ride", replica=replica).EraseTrails(trails=[trail]).ride_ids

    def promote(self, replica=0):
        return self.stack.user("ride", replica=replica).PromoteTrail(ride_id=self.id, stints=[self.stint])


def day_of(unix_ms):
    return time.strftime("date=%Y-%m-%d", time.gmtime(unix_ms / 1000))


def released_points():
    return [point for point in stored(RELEASED.parent) if day_of(point[1]) == RELEASED.name]


def places(points):
    return [(point.unix_ms, point.latitude, point.longitude) for point in points]


def names(s3, folder=""):
    selector = pyarrow.fs.FileSelector(f"{FOLDER}/{folder}", recursive=True, allow_not_found=True)
    files = [info for info in s3.files.get_file_info(selector) if info.is_file]
    return sorted(info.path.removeprefix(f"{FOLDER}/") for info in files)


def seen_outside(s3, an_id, folder=FOLDER, id_column="ride_id"):
    """By pyarrow, which must begin again if a file that it has listed is merged away, or replaced."""

    def read():
        with contextlib.suppress(OSError, pyarrow.ArrowInvalid):
            return [stored(folder, s3.files, id_column)]

    (points,) = wait_until(read, "a reading of the store")
    assert len(set(points)) == len(points)
    return [point[1:] for point in points if point[0] == an_id]


def assert_interrupted_at_every_stage(seen):
    """Between the three files, with the merge's sources gone, and with the merge done."""
    stages = [count for count, _ in itertools.groupby(seen)]
    assert stages[:4] == [0, 3, 6, 9] and stages[-2:] == [3, 9], seen


def test_a_writer_killed_or_paused_anywhere_leaves_each_point_once_on_disk(tmp_path):
    assert_interrupted_at_every_stage(Rehearsal.everywhere(Rehearsal(tmp_path).interrupt))


def test_an_eraser_that_was_paused_brings_back_nothing_that_another_has_erased(tmp_path):
    assert Rehearsal.everywhere(Rehearsal(tmp_path).interrupt_erasure).count(9) >= 3


@pytest.mark.parametrize(
    ("settings", "naming"),
    [
        ({"TRAIL_DIR": "gs://fleet/trails"}, "trail-dir must be a folder, or s3://"),
        ({"TRAIL_DIR": "s3://key:hunter2@fleet"}, "trail-dir must be s3://bucket"),
        ({"TRAIL_S3_ENDPOINT": "127.0.0.1:9000"}, "trail-s3-endpoint must be"),
        ({"TRAIL_S3_ACCESS_KEY": None, "TRAIL_S3_SECRET_KEY": None}, "trail-s3-access-key"),
    ],
)
def test_a_bad_setting_for_s3_is_named(starting_s3, settings, naming):
    given = {name: value for name, value in (starting_s3.settings(PREFIX) | settings).items() if value}
    result = run(
        BUILD / "bin/flagfall-trail-writer", env=environment(JWT_SECRET="k" * 32, **given), check=False
    )
    assert result.returncode == 1 and naming in result.stderr and "hunter2" not in result.stderr


def test_the_default_times_store_a_finished_ride_within_a_minute():
    usage = run(BUILD / "bin/flagfall-trail-writer", "--help").stdout
    waits = re.findall(r"--trail-(?:silence|settle|flush)-ms, .*default (\d+)", usage)
    assert len(waits) == 3 and sum(map(int, waits)) < 60_000


def test_the_first_releases_files_are_found_and_left_as_they_are(stack, s3):
    released = released_points()
    assert len(released) == 13
    day = ["date=2026-03-10/_keep", *sorted(f"{RELEASED.name}/{file.name}" for file in RELEASED.iterdir())]
    wait_until(lambda: names(s3, "date=2026-03-10") == day, "a hold")
    stays_true(lambda: names(s3, "date=2026-03-10") == day, 3, "the files, through two rounds of merging")
    assert stored(FOLDER, s3.files) == released

    stint = pb.Stint(driver_id="early-driver", accept_unix_ms=released[0][1], end_unix_ms=released[-1][1])
    outline = pb.RideOutline(ride_id=released[0][0], stints=[stint])
    assert places(stack.user("ride").ReadTrail(outline).points) == [point[1:] for point in released]
    # This Kafka has dropped nothing, and yet it never had them.
    with refused("FAILED_PRECONDITION", "PINGS_EXPIRED"):
        stack.user("ride").PromoteTrail(outline)


def test_an_old_day_expires_but_not_its_promoted_ride(stack, s3):
    ride, promoted = (Ride(stack, minutes=1, ago_ms=32 * DAY_MS, partition=1) for _ in range(2))
    day = day_of(ride.end_ms)
    s3.write(f"{PREFIX}/{day}/_keep", b"")
    ride.drive()
    promoted.drive(kept := promoted.fixes[:10] + promoted.fixes[20:])
    promoted.promote()
    wait_until(lambda: not names(s3, "_followed"), "a ride that can gain no pings to be let go")
    assert not promoted.promote().incomplete
    promoted.send(promoted.fixes[10:20])
    promoted.await_point(promoted.fixes[10])
    assert promoted.promote().incomplete

    s3.files.delete_file(f"{FOLDER}/{day}/_keep")
    wait_until(lambda: not names(s3, day) and not names(s3, f"_history/{day}"), "the day to expire")
    assert ride.read() == pb.StoredTrail(expired=True)
    assert places(promoted.read().points) == places(kept)
    assert names(s3, "date=2026-03-10")
    assert promoted.promote().ping_count == len(kept)


def test_a_ride_that_has_lost_its_first_day_has_expired(stack):
    ride = Ride(stack, minutes=1, ago_ms=29 * DAY_MS, partition=1)
    ride.drive()
    ride.stint.accept_unix_ms -= 3 * DAY_MS
    assert ride.read() == pb.StoredTrail(expired=True)


def test_a_ride_is_read_whole_while_its_files_are_merged(stack, s3):
    ride = Ride(stack, minutes=2, ago_ms=int(time.time() * 1000) % HOUR_MS + 5 * HOUR_MS)
    for first in range(0, 50, 10):
        ride.send(ride.fixes[first : first + 10])
        ride.await_point(ride.fixes[first])
    ride.drive(ride.fixes[50:])

    def is_merged():
        assert places(ride.read(replica=1).points) == places(ride.thinned)
        merged = any("/part-0000-0000000000-" in name for name in names(s3) if name.startswith("date="))
        return merged and seen_outside(s3, ride.id) == places(ride.thinned)

    wait_until(is_merged, "the files to be merged")


def test_history_has_an_idle_drivers_first_fix_of_each_minute(stack, s3):
    idle = Ride(stack, minutes=3, partition=1)
    fixes = [idle.fix(fix.unix_ms) for fix in idle.fixes]
    idle.send(fixes + fixes)
    wait_until(
        lambda: seen_outside(s3, idle.driver_id, f"{FOLDER}/_history", "driver_id") == places(fixes[::30]),
        "the history",
    )
    assert seen_outside(s3, "") == seen_outside(s3, idle.driver_id) == []


def test_a_promoted_ride_has_every_ping_however_late(stack, s3):
    ride = Ride(stack, minutes=3)
    live, before, after = ride.fixes[:30] + ride.fixes[70:], ride.fixes[30:50], ride.fixes[50:70]
    for fix in before + after:
        fix.late = True
    after[0].ride_id = ""  # The gateway no longer knew of the ride.
    ride.drive(live)
    ride.send([ride.fix(ride.stint.accept_unix_ms - 2000), *before, *live[:5]])

    first = ride.promote()
    assert first.caught_up and first.ping_count == len(live + before)
    assert ride.promote(replica=1) == first

    ride.send(after + before)
    wait_until(lambda: places(ride.read(replica=1).points) == places(ride.fixes), "the later backlog")
    assert ride.read().promote_unix_ms == first.promote_unix_ms
    rows = pyarrow.parquet.read_table(f"{FOLDER}/_promoted/{ride.id}/pings.parquet", filesystem=s3.files)
    assert rows.select(["ride_id", "driver_id", "sequence", "late"]).to_pylist() == [
        {"ride_id": ride.id, "driver_id": ride.driver_id, "sequence": fix.sequence, "late": fix.late}
        for fix in ride.fixes
    ]
    assert len(seen_outside(s3, ride.id)) < len(ride.fixes) / 5


@pytest.mark.parametrize("lacking", ["phone_unix_ms", "sequence"])
def test_a_backlog_that_is_sent_again_is_promoted_once(stack, s3, lacking):
    """As by a gateway that gave no phone's time, or an app that numbers nothing. The car is parked."""
    ride = Ride(stack, minutes=1)
    for fix in ride.fixes:
        fix.MergeFrom(pb.Fix(latitude=45, late=True, sequence=fix.sequence + 1, phone_unix_ms=fix.unix_ms))
        fix.ClearField(lacking)

    def send_again(shift_ms):
        again = pb.PingBatch(fixes=ride.fixes).fixes
        for fix in again:
            fix.unix_ms += shift_ms
        ride.send([*again, ride.fix(ride.end_ms + 2000)])

    ride.send(ride.fixes)
    ride.await_point(ride.fixes[20])
    send_again(-1300)
    if lacking == "phone_unix_ms":  # Then the thinned trail has a repeat, which the promotion must allow for.
        wait_until(lambda: ride.read().points[0].unix_ms < ride.fixes[0].unix_ms, "a new first point")
    assert ride.promote().ping_count == len(ride.fixes)
    send_again(40)
    again = ride.promote(replica=1)
    assert (again.ping_count, again.incomplete) == (len(ride.fixes), False)
    assert places(ride.read().points) == places(ride.fixes)
    rows = pyarrow.parquet.read_table(f"{FOLDER}/_promoted/{ride.id}/pings.parquet", filesystem=s3.files)
    assert rows.num_rows == len(ride.fixes)


def test_a_promotion_has_the_pings_of_both_drivers(stack):
    first, second = Ride(stack, minutes=1, ago_ms=600_000), Ride(stack, minutes=1, partition=1)
    second.id = first.id
    for fix in second.fixes:
        fix.ride_id = first.id
    first.drive()
    second.drive()
    outline, caller = pb.RideOutline(ride_id=first.id, stints=[first.stint, second.stint]), stack.user("ride")
    assert places(caller.ReadTrail(outline).points) == places(first.thinned + second.thinned)
    caller.PromoteTrail(outline)
    assert places(caller.ReadTrail(outline).points) == places(first.fixes + second.fixes)


def test_a_trail_is_erased_from_files_that_it_shares_and_others_stay_whole(stack, s3):
    gone, held, kept = (Ride(stack, minutes=1, ago_ms=ago_ms) for ago_ms in (300_000, 300_000, 360_000))
    gone.send(gone.fixes[:1])  # A file of its own, which is left empty.
    gone.await_point(gone.fixes[0])
    gone.send([*gone.fixes, *held.fixes, *kept.fixes])
    for ride in (gone, held, kept):
        ride.drive()
    held.promote()
    assert (gone.erase(replica=1), held.erase()) == ([], [held.id])
    wait_until(lambda: not seen_outside(s3, gone.id), "the trail to go")
    for ride in (held, kept):
        assert seen_outside(s3, ride.id) == places(ride.thinned)
    assert places(kept.read().points) == places(kept.thinned)

    gone.promote()  # As one that was under way when the order came.
    stack.user("ride").ReleaseTrail(ride_id=held.id)
    assert not held.erase()
    wait_until(lambda: not [name for name in names(s3) if gone.id in name or held.id in name], "no copies")
    wait_until(lambda: not seen_outside(s3, held.id), "the released trail to go")
    with refused("INVALID_ARGUMENT", "BAD_OUTLINE"):
        stack.user("ride").ReleaseTrail(ride_id="..")


def test_a_drivers_history_is_erased(stack, s3):
    gone, kept = (Ride(stack, minutes=2, partition=1) for _ in range(2))

    def history(idle):
        return seen_outside(s3, idle.driver_id, f"{FOLDER}/_history", "driver_id")

    gone.send([idle.fix(fix.unix_ms) for idle in (gone, kept) for fix in idle.fixes])
    wait_until(lambda: len(history(gone) + history(kept)) == 4, "the history")
    stack.user("ride").EraseTrails(driver_id=gone.driver_id)
    wait_until(lambda: not history(gone), "the history to go")
    assert len(history(kept)) == 2


def test_an_erasure_reaches_a_kept_day_outlasts_a_damaged_file_and_ends_after_a_day(start_stack, tmp_path):
    trails = tmp_path / "trails"
    shutil.copytree(RELEASED, trails / RELEASED.name)
    (trails / RELEASED.name / "_keep").touch()
    (damaged := trails / "date=2026-03-10/part-0000-0000000000.parquet").write_text("PAR1")
    stack = start_stack(without=set(SERVICES) - {"trail-writer"}, TRAIL_DIR=trails, TRAIL_FLUSH_MS=50)
    (ride_id, first_ms, *_), *_, (_, last_ms, *_) = released_points()
    trail = pb.ErasedTrail(ride_id=ride_id, from_unix_ms=first_ms, to_unix_ms=last_ms)
    for _ in range(2):
        stack.user("ride").EraseTrails(trails=[trail])
    old, recent = trails.glob("_erasures/*")
    os.utime(old, (0, time.time() - 26 * 3600))

    wait_until(lambda: stack.metrics("trail-writer").get("flagfall_trail_erased_points_total") == 13)
    wait_until(
        lambda: 'flagfall_trail_upkeep_failures_total{task="erasure"}' in stack.metrics("trail-writer")
    )
    assert damaged.name in stack.log("trail-writer")
    damaged.unlink()
    wait_until(lambda: not old.exists(), "the old order to end")
    assert recent.exists() and (trails / "date=2026-03-10/_keep").exists()
    assert stored(trails) == []


def test_a_promotion_that_cannot_be_whole_is_refused(stack):
    halved, unseen = Ride(stack, minutes=1), Ride(stack, minutes=1)
    halved.send(halved.fixes[:15])
    halved.await_point(halved.fixes[10])
    drop_records(stack, "location.pings", halved.partition)
    halved.drive(halved.fixes[15:])
    for ride in (halved, unseen):
        with refused("FAILED_PRECONDITION", "PINGS_EXPIRED", naming="24 hours"):
            ride.promote()
        assert ride.read().promote_unix_ms == 0

    unseen.stint.end_unix_ms = 0
    with refused("FAILED_PRECONDITION", "RIDE_NOT_ENDED"):
        unseen.promote()
    with refused("FAILED_PRECONDITION", "RIDE_NEVER_ACCEPTED"):
        stack.user("ride").PromoteTrail(ride_id=unseen.id)
    with refused("INVALID_ARGUMENT", "BAD_OUTLINE"):
        stack.user("ride").ReadTrail(ride_id="ride 7", stints=[unseen.stint])


def test_every_ping_can_be_kept(stack, s3):
    for replica in range(2):
        stack.stop("trail-writer", replica)
    stack.settings |= {"TRAIL_EVERY_PING": "true", "TRAIL_FLUSH_MS": 1000}
    stack.up()
    ride = Ride(stack, minutes=1)
    ride.drive(ride.fixes + ride.fixes)
    assert seen_outside(s3, ride.id) == places(ride.fixes)


def test_a_server_that_knows_no_newer_checksum_refused_nothing(stack, s3):
    """Of all that the writers did above, which includes removing a day."""
    # Two writers that remove one folder at once can leave Arrow a bulk delete, which is tried again.
    assert [refusal for refusal in s3.door.refusals if not refusal[1].endswith("?delete")] == []


@pytest.mark.long
def test_a_writer_killed_or_paused_anywhere_leaves_each_point_once_on_s3(tmp_path, s3):
    assert_interrupted_at_every_stage(Rehearsal.everywhere(Rehearsal(tmp_path, s3).interrupt))
    assert set(Rehearsal.everywhere(Rehearsal(tmp_path, s3).interrupt_erasure)) == {9, 6}
