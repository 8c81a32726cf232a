"""Processes that stand for machines."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

# In namespaces of its own, all that it starts ends with it, and it ends with this process. It is nobody
# there, because PostgreSQL refuses root.
ALONE = ["setpriv", "--pdeathsig=KILL", "unshare", "--map-user=65534", "--map-group=65534"]
ALONE += ["--ipc", "--pid", "--mount-proc", "--kill-child"]


def family(pid):
    """The process, and then its descendants. Each is given before its own children are listed."""
    yield pid
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            for child in listing.read_text().split():
                yield from family(int(child))


def signal_family(pid, number, only=""):
    """With `only`, those whose command line has it."""
    for member in family(pid):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if only in Path(f"/proc/{member}/cmdline").read_text():
                os.kill(member, number)


class Node:
    """It runs in its folder, and logs to `log` there."""

    def __init__(self, folder, command):
        self.folder, self._command = folder, [*ALONE, *map(str, command)]
        self.struck_at, self.is_well = 0, False
        folder.mkdir(exist_ok=True)

    def start(self):
        with (self.folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                self._command,
                cwd=self.folder,
                env={"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.is_well = True

    def kill(self):
        self.struck_at, self.is_well = time.monotonic(), False
        self._process.kill()
        self._process.wait()

    def freeze(self, only=""):
        self.struck_at, self.is_well = time.monotonic(), False
        signal_family(self._process.pid, signal.SIGSTOP, only)

    def thaw(self):
        signal_family(self._process.pid, signal.SIGCONT)
        self.is_well = True
