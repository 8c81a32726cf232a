"""The stack's extension to supervisord, in whose process it runs.

supervisord starts, reaps and restarts the processes, and rotates their logs. This takes their definitions
over its socket in place of a file, and keeps their records.
"""

import contextlib
import ctypes
import json
import os
import shlex
import signal
import sys
import time
from pathlib import Path
from typing import Any

from supervisor import events
from supervisor.datatypes import RestartUnconditionally
from supervisor.medusa.asyncore_25 import file_dispatcher
from supervisor.options import ProcessConfig, ProcessGroupConfig
from supervisor.process import Subprocess
from supervisor.states import ProcessStates, SupervisorStates

from launcher import ports
from launcher.records import STOP_LIMIT_S, Identity, Orders, Record

LOG_BYTES, OLD_LOGS = 10_000_000, 3
# One that ends sooner than this restarts after a pause, which grows by a second each time, to a limit.
STEADY_S, LONGEST_PAUSE_S = 10, 5
PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL = 47, 4
# The front door has the public port, and the watchdog may have to start another.
BINDS_LOW_PORTS = ("envoy", "watchdog")


def _clear_after_postgres(data: Path) -> None:
    """A killed server can leave backends, each in a session of its own, and cannot start until they go."""
    if not (data / "postmaster.pid").exists():
        return
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "comm").read_bytes() == b"postgres\n" and (process / "cwd").samefile(data):
                backend, deadline = Identity.of(int(process.name)), time.monotonic() + 1
                backend.send(signal.SIGKILL)
                while backend.is_alive() and time.monotonic() < deadline:
                    time.sleep(0.005)
    # PostgreSQL would believe this pid, whoever has it now.
    (data / "postmaster.pid").unlink(missing_ok=True)


class Process(Subprocess):  # type: ignore[misc]
    def spawn(self) -> None:
        self._clear()
        pid = super().spawn()
        self.record = Record(Identity.of(pid or 0), Identity.of(os.getpid()), self.config.stopsignal)
        self._note(exit_status=None if pid else 127)

    def _spawn_as_child(self, filename: str, arguments: list[str]) -> None:
        """The unit's capability would hide a process's /proc from the same user's commands."""
        if self.config.name not in BINDS_LOW_PORTS:
            words = (PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
            ctypes.CDLL(None).prctl(*map(ctypes.c_ulong, words))
        super()._spawn_as_child(filename, arguments)

    def finish(self, pid: int, status: int) -> None:
        self.backoff: int = min(self.backoff, LONGEST_PAUSE_S - 1)
        super().finish(pid, status)
        self._clear()
        self._note(os.waitstatus_to_exitcode(status))

    def _clear(self) -> None:
        if data := self.config.orders.postgres_data:
            with contextlib.suppress(OSError):
                _clear_after_postgres(Path(data))

    def _note(self, exit_status: int | None) -> None:
        with contextlib.suppress(OSError):  # The folder has been deleted.
            self.record._replace(exit_status=exit_status).write(Path(f"run/{self.config.name}.json"))


class Definition(ProcessConfig):  # type: ignore[misc]
    def __init__(self, options: Any, orders: Orders) -> None:
        self.orders = orders
        self.owner = Identity.of(orders.owner_pid) if orders.owner_pid else None
        given = {
            "name": orders.label,
            "command": shlex.join(orders.command),
            "directory": orders.cwd,
            "environment": orders.environment,
            "priority": int(orders.stops_first),
            "autorestart": orders.restarts and RestartUnconditionally,
            "startsecs": STEADY_S if orders.restarts else 0,
            "startretries": sys.maxsize if orders.restarts else 0,
            "stopsignal": orders.stop_signal,
            "stopwaitsecs": STOP_LIMIT_S,
            "exitcodes": [0],
            "redirect_stderr": True,
            "stdout_logfile": f"logs/{orders.label}.log",
            "stdout_logfile_maxbytes": LOG_BYTES,
            "stdout_logfile_backups": OLD_LOGS,
        }
        super().__init__(options, **dict.fromkeys(self.req_param_names) | given)

    def make_process(self, group: Any = None) -> Process:
        process = Process(self)
        process.group = group
        return process


class Alarm(file_dispatcher):  # type: ignore[misc]
    """Ends supervisord's wait when a signal comes. It would notice a child's end up to a second later."""

    def __init__(self) -> None:
        heard, rung = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(rung, warn_on_full_buffer=False)
        super().__init__(heard)

    def writable(self) -> bool:
        return False

    def handle_read_event(self) -> None:
        self.recv(4096)


class Stack:
    """Its public methods are called over the socket."""

    def __init__(self, supervisord: Any) -> None:
        self._supervisord = supervisord
        events.subscribe(events.Tick5Event, self._look_round)
        Alarm()
        # It complains here when it cannot write a log, and on a full disk that would fail too, and end it.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())

    def is_running(self) -> bool:
        return bool(self._supervisord.options.mood == SupervisorStates.RUNNING)

    def launch(self, packed_orders: str) -> bool:
        """In place of one that has ended."""
        orders, supervisord = Orders(*json.loads(packed_orders)), self._supervisord
        if orders.label in supervisord.process_groups and not supervisord.remove_process_group(orders.label):
            return False
        definition = Definition(supervisord.options, orders)
        supervisord.add_process_group(
            ProcessGroupConfig(supervisord.options, orders.label, definition.priority, [definition])
        )
        self._processes()[orders.label].spawn()
        return True

    def release(self, labels: list[str]) -> bool:
        """When these end, they stay dead."""
        for label, process in self._processes().items():
            if label in labels:
                process.config.autorestart, process.config.startsecs = False, 0
                if process.state == ProcessStates.BACKOFF:
                    process.stop()
        return True

    def _processes(self) -> dict[str, Process]:
        return {name: group.processes[name] for name, group in self._supervisord.process_groups.items()}

    def _look_round(self, _: object) -> None:
        processes = self._processes()
        definitions = [process.config for process in processes.values()]
        for port in (port for definition in definitions for port in definition.orders.ports):
            ports.reserve(port)  # One that was chosen after this began, once its launcher has let it go.
        gone = {owner for owner in {each.owner for each in definitions} if owner and not owner.is_alive()}
        unwanted = [label for label, process in processes.items() if process.config.owner in gone]
        self.release(unwanted)
        for process in map(processes.__getitem__, unwanted):
            if process.pid and not process.killing:
                process.stop()
                process.record.process.send(signal.SIGCONT)
        if unwanted and not any(each.pid or each.config.autorestart for each in processes.values()):
            self._supervisord.options.mood = SupervisorStates.SHUTDOWN
