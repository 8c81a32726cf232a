"""Starts programs, waits until they are ready, and stops them."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from launcher import ports, supervision
from launcher.failure import Failure
from launcher.layout import Build, Folder
from launcher.progress import Progress
from launcher.records import STOP_LIMIT_S, Orders, Record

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
    stops_first: bool = False  # When the supervisor itself is told to stop.
    postgres_data: Path | None = None  # What a killed server leaves there is cleared away.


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
    build: Build
    folder: Folder
    lock: int  # The folder's, held by the caller.
    owner_pid: int | None
    restarts: bool = False  # Whether what this starts is started again when it dies.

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
        while not record.has_ended(record_path(self.folder, program.label)):
            problem = await program.probe() if record.process.is_alive() else "it is still ending"
            if problem is None:
                return True
            if time.monotonic() > deadline:
                message = f"{program.label} is not ready after {READY_LIMIT_S} s: {problem}"
                raise Failure(message, self.folder.log(program.label))
            await asyncio.sleep(POLL_S)
        return False

    async def _start(self, program: Program) -> Record:
        stop(self.folder, [program.label])  # Or the supervisor might start it meanwhile, as it was.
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
        orders = Orders(
            label=program.label,
            command=[str(word) for word in program.command],
            environment=dict(program.environment),
            cwd=str(program.cwd or self.folder.root),
            ports=list(program.ports),
            stop_signal=program.stop_signal,
            stops_first=program.stops_first,
            restarts=self.restarts,
            owner_pid=self.owner_pid,
            postgres_data=str(program.postgres_data) if program.postgres_data else None,
        )
        supervision.start(self.build, self.folder, self.lock)
        supervision.launch(self.folder, orders)
        record = Record.read(path)
        if record is None:
            raise Failure(f"{program.label} could not be recorded in {path}. Is the disk full?")
        return record


def stop(folder: Folder, labels: Collection[str]) -> None:
    """All at once, and they stay dead until they are brought up. Whatever outlasts the limit is killed."""
    if not any(record_path(folder, label).exists() for label in labels):
        return
    supervision.release(folder, labels)
    records = {label: record for label, record in read_records(folder).items() if label in labels}
    with Progress("Stopping", records) as progress:
        for record in records.values():
            record.ask_to_stop()
        if late := _await_ended(folder, records, progress):
            for label in late:
                records[label].process.send(signal.SIGKILL)
            if late := _await_ended(folder, records, progress):
                raise Failure(f"could not stop {', '.join(late)}")


def _await_ended(folder: Folder, records: Mapping[str, Record], progress: Progress) -> Iterable[str]:
    """Returns the labels of those that have not ended in time."""
    deadline = time.monotonic() + STOP_LIMIT_S
    while progress.pending and time.monotonic() < deadline:
        time.sleep(POLL_S / 4)
        for label in list(progress.pending):
            if records[label].has_ended(record_path(folder, label)):
                progress.finish(label)
    return list(progress.pending)
