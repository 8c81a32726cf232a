"""Stops a writer dead at each place where it changes the store, and lets another take over.

tests/trails/rehearsal.c is the writer's own code without Kafka, whose group takes seconds to notice a death.
"""

import contextlib
import os
import signal
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor

from support.api import pb
from support.programs import BUILD, environment, run
from support.seaweed import BUCKET
from support.trails import stored

REHEARSAL = BUILD / "tests/trails/trail_rehearsal"
START_MS = 1773144000000
AT_ONCE = 3


@contextlib.contextmanager
def frozen(place, arguments, settings):
    """False if the writer finished before that place. Otherwise it goes on afterwards."""
    command = [REHEARSAL, f"--freeze-at={place}", *arguments]
    # In a group of its own, or the kernel would hang it up if the shell that started the tests went away.
    with subprocess.Popen(
        command, env=settings, stdout=subprocess.PIPE, text=True, process_group=0
    ) as writer:
        try:
            change = os.waitid(os.P_PID, writer.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            yield (is_frozen := change.si_code == os.CLD_STOPPED)
            writer.send_signal(signal.SIGCONT)
            said = writer.communicate(timeout=60)[0]
            assert writer.returncode == 0, (place, said)
            assert said == "done\n" or (is_frozen and "has taken over" in said), (place, said)
        finally:
            writer.kill()


class Rehearsal:
    """Three rides make three files, and then the first two are merged."""

    def __init__(self, folder, s3=None):
        self.folder, self.s3 = folder, s3
        self.points, self.records = [], [folder / f"record-{number}" for number in range(3)]
        self.ride_ids = [str(uuid.uuid4()) for _ in self.records]
        for record, ride_id in zip(self.records, self.ride_ids, strict=True):
            self.points += (ride := [(ride_id, START_MS + i * 20_000, 45.0 + i, 7.0) for i in range(3)])
            fields = ("ride_id", "unix_ms", "latitude", "longitude")
            fixes = [pb.Fix(driver_id=ride_id, **dict(zip(fields, point, strict=True))) for point in ride]
            record.write_bytes(pb.PingBatch(fixes=fixes).SerializeToString())
        self.points.sort()

    def read(self, name):
        return stored(f"{BUCKET}/{name}", self.s3.files) if self.s3 else stored(self.folder / name)

    def settings(self, name):
        return environment(**self.s3.settings(name) if self.s3 else {"TRAIL_DIR": self.folder / name})

    def interrupt(self, place):
        """How many points a reader found meanwhile, or None if the writer finished before that place."""
        settings = self.settings(name := f"place-{place}")
        with frozen(place, self.records, settings) as is_frozen:
            if not is_frozen:
                return None
            meanwhile = self.read(name)
            assert len(set(meanwhile)) == len(meanwhile) and set(meanwhile) <= set(self.points), name
            assert not list((self.folder / name).rglob("[._]*.parquet")), "a draft looks like a trail"
            assert run(REHEARSAL, *self.records, env=settings).stdout == "done\n", name
            assert self.read(name) == self.points, name
        assert self.read(name) == self.points, name
        return len(meanwhile)

    def interrupt_erasure(self, place):
        """The same for one that erases a ride of the merged file, while another writer erases the other."""
        settings = self.settings(name := f"erasure-{place}")
        run(REHEARSAL, *self.records, env=settings)
        first, second, third = self.ride_ids
        with frozen(place, [f"--erase={first}"], settings) as is_frozen:
            if not is_frozen:
                return None
            meanwhile = self.read(name)
            assert run(REHEARSAL, f"--erase={second}", env=settings).stdout == "done\n", name
        left = [point for point in self.read(name) if point[0] != first]
        assert left == [point for point in self.points if point[0] == third], name
        return len(meanwhile)

    @staticmethod
    def everywhere(interrupt):
        seen = []
        with ThreadPoolExecutor(AT_ONCE) as threads:
            while None not in seen:
                seen += threads.map(interrupt, range(len(seen) + 1, len(seen) + 1 + AT_ONCE))
        return seen[: seen.index(None)]
