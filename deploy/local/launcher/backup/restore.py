"""Makes a stack's folder from a backup. It only ever reads the place."""

import os
import shutil
import tarfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from launcher import notes
from launcher.backup import afterwards, belongings, catalog, database, lost_payments, tools
from launcher.backup.catalog import Catalog
from launcher.backup.database import Database
from launcher.backup.place import Place
from launcher.failure import Failure
from launcher.layout import Build, Folder
from launcher.progress import Progress

# Apps ignore a state whose version they have passed, and riders hold receipts that the database has lost.
# Kafka starts empty, so a waiting ride's timer must ask the matchers again.
MOVE_ON = """
UPDATE drivers SET version = version + 1000000, epoch = epoch + 1000000;
SELECT setval('receipt_numbers', {receipts} + 1000) WHERE {receipts} > 0;
UPDATE rides SET due_time = now() WHERE state = 'REQUESTED';
"""


def parse_moment(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise Failure(f'--at is "{text}", but must be a time such as 2026-03-10T07:15:00Z') from None
    if moment > time.time():
        raise Failure(f'--at is "{text}", which has not come yet')
    return moment


@contextmanager
def _recovered(
    build: Build, place: Place, contents: Catalog, moment: float, password: str, work: Path
) -> Iterator[Database]:
    """Leaves the database in work/data."""
    base, data = contents.base_for(moment), work / "data"
    shutil.rmtree(work, ignore_errors=True)
    place.get(f"base/{base.name}", work)
    data.mkdir(mode=0o700)
    try:
        with tarfile.open(work / "base.tar.gz") as archive:
            archive.extractall(data, filter="data")
        manifest = f"--manifest-path={work / 'backup_manifest'}"
        tools.run([build.tool("pg_verifybackup"), "--no-parse-wal", manifest, data])
    except Exception as error:  # Each layer of a damaged archive has its own kind.
        raise Failure(f"base/{base.name} cannot be restored: {error}. Try an earlier moment") from None
    (work / "base.tar.gz").unlink()

    wanted = range(base.first_segment, contents.last_segment_for(base, moment) + 1)
    place.get("wal", work / "wal", [n for n in place.names_in("wal") if catalog.segment_of(n) in wanted])
    # With a target, PostgreSQL fails at a missing or damaged segment, where it would otherwise just stop.
    target = f"--recovery_target_time={datetime.fromtimestamp(moment).astimezone().isoformat(' ')}"
    settings = [
        target if moment < base.last.time else f"--recovery_target_xid={base.last.xid}",
        "--restore_command=test -e ../wal/%f.gz && gzip --decompress --stdout ../wal/%f.gz >%p",
        "--recovery_target_action=promote",
        "--recovery_target_timeline=current",
    ]
    (data / "recovery.signal").touch()
    try:
        with database.alone(build, data, password, work / "recovery.log", *settings) as recovered:
            yield recovered
    except Failure as failure:
        if (data / "recovery.signal").exists():
            raise Failure(
                "the backup's WAL does not reach that moment, so a file in wal/ is missing or damaged. "
                "Give --at an earlier one, such as the last completed transaction in the log above",
                work / "recovery.log",
            ) from failure
        raise


def _fill(build: Build, folder: Folder, place: Place, contents: Catalog, moment: float) -> list[str]:
    settings, work = folder.root / "restoring-settings", folder.root / "restoring"
    place.get("settings", settings)
    plan = notes.read(settings / folder.plan.name, None)
    if plan is None:
        raise Failure(f"the backup in {place.access.address} has lost its settings/{folder.plan.name}")
    (settings / folder.plan.name).unlink()
    for path in settings.iterdir():
        path.rename(folder.root / path.name)
    settings.rmdir()
    belongings.rehome(plan, folder)
    place.get("trails", folder.root / "trails")

    told, latest, password = [], contents.bases[-1].last.time, plan["postgres_password"]
    later: afterwards.Facts | None = None
    if moment < latest:
        try:
            with _recovered(build, place, contents, latest, password, work) as newest:
                later = afterwards.read(newest)
        except Failure:
            later = afterwards.Facts()
            told.append(
                "The backup's end cannot be read, so every sign-in has been ended. "
                "Erase again anyone who was erased since."
            )
    with _recovered(build, place, contents, moment, password, work) as restored:
        if restored.has("drivers"):
            restored.sql(MOVE_ON.format(receipts=contents.receipts), limit_s=tools.SLOW_LIMIT_S)
            told += afterwards.apply(restored, later, folder)
            told += lost_payments.record(restored, plan["settings"], moment, folder.root)
    (folder.root / "postgres").mkdir(mode=0o700)
    (work / "data").rename(folder.root / "postgres/data")
    shutil.rmtree(work)
    if "://" in plan["settings"].get("FLAGFALL_TRAIL_DIR", ""):
        told.append("Trails are in their own bucket, which this stack will share with the old one.")
    notes.write(folder.plan, plan)
    return told


def choose(place: Place, wanted: float | None) -> tuple[Catalog, float]:
    """The moment that will be restored, which is no later than the backup's end."""
    contents = Catalog.read(place)
    if contents is None or not contents.bases:
        raise Failure(f"there is no finished backup in {place.access.address}")
    latest = contents.bases[-1].last.time
    moment = latest if wanted is None else min(wanted, latest)
    contents.base_for(moment)
    return contents, moment


def restore(build: Build, folder: Folder, place: Place, contents: Catalog, moment: float) -> list[str]:
    """Into an empty folder, which a failure leaves empty. Returns what to tell the user."""
    before = set(os.listdir(folder.root))
    if before - {"lost+found"}:
        raise Failure(f"{folder.root} is not empty. Restore into a new folder")
    folder.root.chmod(0o700)
    try:
        with Progress("Restoring", ["the backup"]):
            return _fill(build, folder, place, contents, moment)
    except BaseException:
        for path in [path for path in folder.root.iterdir() if path.name not in before]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        raise
