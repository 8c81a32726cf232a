"""The parent of one of the stack's processes, and the record that it keeps of it.

The launcher exits, so a keeper stays to reap its process and to note how it ended. It restarts nothing.
It runs as a script, and so imports nothing from its package.
"""

import contextlib
import ctypes
import json
import os
import signal
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

STOP_LIMIT_S = 30
PR_SET_CHILD_SUBREAPER = 36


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
    keeper: Identity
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
        unfinished = path.with_suffix(".unfinished")
        unfinished.write_text(json.dumps(self._asdict()))
        unfinished.rename(path)

    def ask_to_stop(self) -> None:
        self.process.send(self.stop_signal)
        self.process.send(signal.SIGCONT)

    def has_ended(self) -> bool:
        """With all its children, so that its ports and files are free."""
        return not self.process.is_alive() and not self.keeper.is_alive()


def stop_after(owner: Identity, record: Record) -> None:
    while owner.is_alive():
        time.sleep(1)
    record.ask_to_stop()
    time.sleep(STOP_LIMIT_S)
    record.process.send(signal.SIGKILL)


def reap_all(pid: int) -> int | None:
    """Waits for every descendant, and returns the exit status of `pid`."""
    statuses = {}
    with contextlib.suppress(ChildProcessError):
        while True:
            reaped, status = os.wait()
            statuses[reaped] = os.waitstatus_to_exitcode(status)
    return statuses.get(pid)


def main(path: str, descriptors: str, stop_signal: str, owner_pid: str, *command: str) -> None:
    # A killed PostgreSQL cannot start again until its backends have gone too, so adopt them.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    lock, *port_reservations = json.loads(descriptors)
    for descriptor in (lock, *port_reservations):
        os.set_inheritable(descriptor, False)
    pid = os.posix_spawnp(command[0], command, os.environ, setsigmask=(), setsigdef=signal.valid_signals())
    record = Record(Identity.of(pid), Identity.of(os.getpid()), int(stop_signal))
    signal.signal(signal.SIGTERM, lambda *_: record.ask_to_stop())
    record.write(Path(path))
    # Until now the folder stayed locked, so no command can miss a process, even if the launcher was killed.
    os.close(lock)

    if owner_pid:
        threading.Thread(target=stop_after, args=(Identity.of(int(owner_pid)), record), daemon=True).start()
    ended = record._replace(exit_status=reap_all(pid))
    with contextlib.suppress(FileNotFoundError):  # The folder has been deleted.
        ended.write(Path(path))


if __name__ == "__main__":
    main(*sys.argv[1:])
