"""Starts programs, waits until they are ready, and stops them."""

import asyncio
import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from launcher import keeper, ports
from launcher.failure import Failure
from launcher.keeper import STOP_LIMIT_S, Record
from launcher.layout import Folder
from launcher.progress import Progress

READY_LIMIT_S = 120
POLL_S = 0.1

type Command = Sequence[str | Path]


def bare_environment() -> dict[str, str]:
    """For the servers, which a user's PGPORT or JAVA_TOOL_OPTIONS must not steer."""
    return {"PATH": os.defpath}


@dataclass(frozen=True)
class Program:
    label: str  # Names its log and its record: "redis", "ride-2".
    command: Command
    ports: Sequence[int]
    probe: Callable[[], Awaitable[str | None]]  # Says why it is not ready, if it is not.
    prepare: Callable[["Starter"], Awaitable[None]] | None = None
    environment: Mapping[str, str] = field(default_factory=bare_environment)
    cwd: Path | None = None  # The stack's folder, unless this says otherwise.
    stop_signal: int = signal.SIGTERM


def record_path(folder: Folder, label: str) -> Path:
    return folder.records / f"{label}.json"


def read_records(folder: Folder) -> dict[str, Record]:
    paths = sorted(folder.records.glob("*.json"))
    return {path.stem: record for path in paths if (record := Record.read(path))}


def describe_exit(status: int | None) -> str:
    if status is None:
        return "ended"
    return f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"


@dataclass(frozen=True)
class Starter:
    folder: Folder
    lock: int  # The folder's, held by the caller.
    owner_pid: int | None

    async def bring_up(self, programs: Sequence[Program]) -> None:
        """All at once. The first failure abandons the others."""
        with Progress("Starting", [program.label for program in programs]) as progress:
            try:
                async with asyncio.TaskGroup() as group:
                    for program in programs:
                        group.create_task(self._bring_up_one(program, progress))
            except ExceptionGroup as failures:
                raise failures.exceptions[0] from None

    async def run_step(
        self,
        label: str,
        complaint: str,
        command: Command,
        cwd: Path,
        environment: Mapping[str, str] = {},
        shows_progress: bool = False,
    ) -> None:
        """Runs one step of a program's preparation to its end, with the program's log."""
        with self.folder.log(label).open("ab") as log:
            step = await asyncio.create_subprocess_exec(
                *command,
                cwd=cwd,
                env={**bare_environment(), **environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=None if shows_progress and sys.stderr.isatty() else log,
                pass_fds=[self.lock],
                start_new_session=True,
            )
        try:
            if await step.wait() != 0:
                raise Failure(complaint, self.folder.log(label))
        finally:
            if step.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(step.pid, signal.SIGTERM)
                await step.wait()

    async def _bring_up_one(self, program: Program, progress: Progress) -> None:
        # One that was killed a moment ago can look alive, so only an answer shows that it needs no start.
        record = Record.read(record_path(self.folder, program.label))
        if record is None or not await self._await_ready(program, record):
            record = await self._start(program)
            if not await self._await_ready(program, record):
                ended = Record.read(record_path(self.folder, program.label)) or record
                how = describe_exit(ended.exit_status)
                raise Failure(f"{program.label} {how} while starting", self.folder.log(program.label))
        progress.finish(program.label)

    async def _await_ready(self, program: Program, record: Record) -> bool:
        """False if it ends first."""
        deadline = time.monotonic() + READY_LIMIT_S
        while not record.has_ended():
            problem = await program.probe() if record.process.is_alive() else "it is still ending"
            if problem is None:
                return True
            if time.monotonic() > deadline:
                message = f"{program.label} is not ready after {READY_LIMIT_S} s: {problem}"
                raise Failure(message, self.folder.log(program.label))
            await asyncio.sleep(POLL_S)
        return False

    async def _start(self, program: Program) -> Record:
        if program.prepare:
            await program.prepare(self)
        for port in program.ports:
            if not ports.is_free(port):
                raise Failure(
                    f"{program.label} needs port {port}, which another program has taken. "
                    "Free it, or run `flagfall down` and then `up` to move to a new one"
                )
        return self._spawn(program)

    def _spawn(self, program: Program) -> Record:
        """Does not yield to the event loop, so an interruption finds every process recorded."""
        path = record_path(self.folder, program.label)
        path.unlink(missing_ok=True)
        descriptors = [self.lock, *ports.reservation_descriptors()]
        orders = [
            str(path),
            json.dumps(descriptors),
            str(int(program.stop_signal)),
            str(self.owner_pid or ""),
        ]
        with self.folder.log(program.label).open("ab") as log:
            child = subprocess.Popen(
                [sys.executable, "-I", "-S", keeper.__file__, *orders, *program.command],
                cwd=program.cwd or self.folder.root,
                env=program.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=descriptors,
                start_new_session=True,
            )
        while child.poll() is None and not path.exists():
            time.sleep(0.005)
        record = Record.read(path)
        if record is None:
            raise Failure(f"{program.label} could not be started", self.folder.log(program.label))
        return record


def stop(records: Mapping[str, Record]) -> None:
    """All at once. Whatever outlasts the limit is killed."""
    with Progress("Stopping", records) as progress:
        for record in records.values():
            record.ask_to_stop()
        if late := _await_ended(records, progress):
            for label in late:
                records[label].process.send(signal.SIGKILL)
            if late := _await_ended(records, progress):
                raise Failure(f"could not stop {', '.join(late)}")


def _await_ended(records: Mapping[str, Record], progress: Progress) -> Iterable[str]:
    """Returns the labels of those that have not ended in time."""
    deadline = time.monotonic() + STOP_LIMIT_S
    while progress.pending and time.monotonic() < deadline:
        time.sleep(POLL_S / 4)
        for label in [label for label in progress.pending if records[label].has_ended()]:
            progress.finish(label)
    return list(progress.pending)
