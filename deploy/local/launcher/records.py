"""What is noted of each process, so that it can be found and stopped if its supervisor dies."""

import contextlib
import errno
import json
import os
import signal
from pathlib import Path
from typing import NamedTuple

STOP_LIMIT_S = 30


class Identity(NamedTuple):
    """A process. Its pid alone could have passed to another, since it ended or since a reboot."""

    pid: int
    birth: str | None

    @classmethod
    def of(cls, pid: int) -> "Identity":
        try:
            # The second field is the program's name, which may hold any character.
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
        except (FileNotFoundError, ProcessLookupError):
            return cls(pid, None)
        state, start_ticks = fields[0], fields[19]
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return cls(pid, None if state in "ZX" else f"{boot}/{start_ticks}")

    def is_alive(self) -> bool:
        return self.birth is not None and self == Identity.of(self.pid)

    def send(self, number: int) -> None:
        if self.is_alive():
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)


class Record(NamedTuple):
    process: Identity
    keeper: Identity  # Its parent, which notes how it ends.
    stop_signal: int
    exit_status: int | None = None  # Negative for the signal that ended it.

    @classmethod
    def read(cls, path: Path) -> "Record | None":
        try:
            fields = json.loads(path.read_bytes())
        except (FileNotFoundError, json.JSONDecodeError):  # A power cut can leave it empty.
            return None
        process, keeper = Identity(*fields["process"]), Identity(*fields["keeper"])
        return cls(process, keeper, fields["stop_signal"], fields["exit_status"])

    def write(self, path: Path) -> None:
        text, unfinished = json.dumps(self._asdict()), path.with_suffix(".unfinished")
        try:
            unfinished.write_text(text)
            unfinished.rename(path)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            with path.open("r+") as old:  # Its block is all the room that there is.
                old.write(text.ljust(path.stat().st_size))

    def ask_to_stop(self) -> None:
        self.process.send(self.stop_signal)
        self.process.send(signal.SIGCONT)

    def has_ended(self, path: Path) -> bool:
        """And has been reaped, so that its ports are free, and its log and its record at `path` are whole."""
        if self.process.is_alive():
            return False
        return self.exit_status is not None or not self.keeper.is_alive() or Record.read(path) != self

    def is_orphan(self) -> bool:
        return self.process.is_alive() and not self.keeper.is_alive()


class Orders(NamedTuple):
    """How the supervisor is to run a process. They hold secrets, so they are sent to it, and never stored."""

    label: str
    command: list[str]
    environment: dict[str, str]
    cwd: str
    ports: list[int]
    stop_signal: int
    stops_first: bool
    restarts: bool
    owner_pid: int | None
    postgres_data: str | None
