"""The stack's PostgreSQL, as its own tools reach it."""

import asyncio
import ctypes
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from launcher import ports, probes, programs, servers
from launcher.backup import tools
from launcher.failure import Failure
from launcher.layout import Build, Folder
from launcher.plan import Plan
from launcher.programs import Command, bare_environment

PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class Database:
    build: Build
    port: int
    password: str

    @classmethod
    def of(cls, build: Build, plan: Plan) -> "Database":
        return cls(build, plan.ports.get("postgres", 0), plan.postgres_password)

    def run(
        self, tool: str, *arguments: str | Path, given: str = "", limit_s: float = tools.SLOW_LIMIT_S
    ) -> str:
        environment = {
            "PGHOST": ports.HOST,
            "PGPORT": str(self.port),
            "PGUSER": servers.POSTGRES_USER,
            "PGPASSWORD": self.password,
            "PGDATABASE": "postgres",
            "PGCONNECT_TIMEOUT": "10",
            "PGSSLMODE": "disable",
            "PGGSSENCMODE": "disable",
            "PGCLIENTENCODING": "UTF8",
        }
        return tools.run([self.build.tool(tool), "--no-password", *arguments], environment, given, limit_s)

    def sql(self, script: str, limit_s: float = tools.QUICK_LIMIT_S) -> list[list[str]]:
        """The rows of all its statements, each of which commits by itself."""
        options = ["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1"]
        output = self.run("psql", *options, "--field-separator=\t", given=script, limit_s=limit_s)
        return [line.split("\t") for line in output.split("\n")[:-1]]

    def has(self, table: str) -> bool:
        """A backup can be of an earlier release."""
        return self.sql(f"SELECT to_regclass('{table}') IS NOT NULL") == [["t"]]

    def is_up(self) -> bool:
        return asyncio.run(probes.postgres(self.port, servers.POSTGRES_USER)) is None


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@contextmanager
def alone(build: Build, data: Path, password: str, log: Path, *settings: str) -> Iterator[Database]:
    """Runs a database that no stack is running, on a port that no service knows, and stops it afterwards."""
    database = Database(build, ports.choose(), password)
    own = [f"--listen_addresses={ports.HOST}", f"--port={database.port}", "--unix_socket_directories="]
    command: Command = [build.tool("postgres"), "-D", data, *own, "--hot_standby=off", *settings]
    with log.open("ab") as output:
        server = subprocess.Popen(
            servers.not_as_root(command),
            env=bare_environment(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            preexec_fn=lambda: ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGINT),
        )
    try:
        deadline = time.monotonic() + tools.SLOW_LIMIT_S
        while not database.is_up():
            if server.poll() is not None or time.monotonic() > deadline:
                raise Failure("PostgreSQL could not open the database", log)
            time.sleep(0.1)
        yield database
    finally:
        server.send_signal(signal.SIGINT)
        server.wait()


@contextmanager
def reached(build: Build, folder: Folder, plan: Plan) -> Iterator[Database]:
    """The stack's own, or else one that runs for as long as this. The caller holds the folder's lock."""
    if any(name.startswith("FLAGFALL_POSTGRES_URL") for name in plan.settings):
        raise Failure("the stack uses a PostgreSQL that is not its own, and that needs its own backups")
    records = programs.read_records(folder)
    if any(record.process.is_alive() for record in records.values()):
        if not Database.of(build, plan).is_up():
            raise Failure("the stack's PostgreSQL is not running. Run `flagfall up` first")
        yield Database.of(build, plan)
        return
    data = folder.root / "postgres/data"
    (data / "postmaster.pid").unlink(
        missing_ok=True
    )  # PostgreSQL would believe it, whoever has that pid now.
    folder.create()
    with alone(build, data, plan.postgres_password, folder.log("postgres")) as database:
        yield database
