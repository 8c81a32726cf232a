"""Where things are: the programs in a build, and one stack's state in its folder."""

import asyncio
import fcntl
import os
import shutil
import sys
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from launcher.failure import Failure

LOCK_LIMIT_S = 600


@dataclass(frozen=True)
class Build:
    root: Path

    def service(self, name: str) -> Path:
        executable = self.root / "bin" / f"flagfall-{name}"
        if not executable.exists():
            raise Failure(f"{executable} is missing. Run `make build`")
        return executable

    def tool(self, name: str) -> Path:
        return self.root / "deps/main/bin" / name

    @property
    def java(self) -> Path:
        return self.root / "deps/main/lib/jvm/bin/java"

    @property
    def kafka(self) -> Path:
        return self.root / "deps/kafka"

    @property
    def osrm(self) -> Path:
        return self.root / "deps/osrm/osrm"

    @property
    def supervisor(self) -> Path:
        return self.root / "deps/supervisor"

    @property
    def zones(self) -> Path:
        """The system's are kept up to date, so ours are only for one that has none."""
        system = Path("/usr/share/zoneinfo")
        return system if (system / "UTC").exists() else self.root / "deps/main/share/zoneinfo"

    @property
    def share(self) -> Path:
        return self.root / "share"

    @property
    def map_cache(self) -> Path:
        """An unpacked archive may belong to another user."""
        if os.access(self.root, os.W_OK):
            return self.root / "maps"
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "flagfall/maps")


@dataclass(frozen=True)
class Folder:
    root: Path

    @classmethod
    def at(cls, path: Path) -> "Folder":
        root = Path(os.path.realpath(path))
        if not str(root).isprintable():
            raise Failure(f"the folder's name must be printable UTF-8, which {str(root)!r} is not")
        if root.exists() and not root.is_dir():
            raise Failure(f"{root} is not a folder")
        return cls(root)

    @property
    def plan(self) -> Path:
        return self.root / "stack.json"

    @property
    def records(self) -> Path:
        return self.root / "run"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def maps(self) -> Path:
        return self.root / "maps"

    @property
    def travel_times(self) -> Path:
        return self.root / "travel-times"

    @property
    def certificates(self) -> Path:
        return self.root / "certificates"

    @property
    def health(self) -> Path:
        return self.root / "health.json"

    @property
    def import_failure(self) -> Path:
        return self.root / "import-failure.json"

    @property
    def unit(self) -> Path:
        return self.root / "flagfall.service"

    def log(self, label: str) -> Path:
        return self.logs / f"{label}.log"

    def create(self) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.records.mkdir(exist_ok=True)
        self.logs.mkdir(exist_ok=True)


@asynccontextmanager
async def locked(folder: Path) -> AsyncIterator[int]:
    """Yields a descriptor. A child that inherits it keeps the lock, even if this process is killed."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if not _try_lock(descriptor):
            print(f"Waiting for another command that is using {folder}", file=sys.stderr)
            deadline = time.monotonic() + LOCK_LIMIT_S
            while not _try_lock(descriptor):
                if time.monotonic() > deadline:
                    raise Failure(f"another command has been using {folder} for over {LOCK_LIMIT_S} s")
                await asyncio.sleep(0.1)
        yield descriptor
    finally:
        os.close(descriptor)


def is_locked(folder: Path) -> bool:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        return not _try_lock(descriptor)
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yields an empty folder that becomes `target` on success, so that a target which exists is whole."""
    staging = target.with_name(f"{target.name}.unfinished")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(mode=0o700)
    try:
        yield staging
        staging.rename(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
