"""The stacks that all workers share. The first test to need one starts it; the run's end stops it."""

import asyncio
import contextlib
import fcntl
import json
import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from launcher import servers
from launcher.layout import Build, Folder, locked, staged
from launcher.plan import Plan
from launcher.programs import Starter
from support import deployed
from support.programs import BUILD
from support.stack import SERVICES, Stack

# The workers inherit these from the process that runs the session.
RUN_FOLDER, RUN_PID = "INTEGRATION_RUN_FOLDER", "INTEGRATION_RUN_PID"


def begin_run():
    os.environ.update({RUN_FOLDER: tempfile.mkdtemp(prefix="flagfall-tests-"), RUN_PID: str(os.getpid())})


def run_name():
    return Path(os.environ[RUN_FOLDER]).name


def _path(name):
    return Path(os.environ[RUN_FOLDER], name)


@contextlib.contextmanager
def exclusive(name):
    with _path(f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def with_server_files(folder):
    """Spares a new stack initdb and Kafka's formatting, a quarter of its start, by copying what they made."""
    with exclusive("blank"):
        if not _path("blank").exists():
            # A browser's test has an event loop on this thread.
            with staged(_path("blank")) as blank, ThreadPoolExecutor() as thread:
                thread.submit(asyncio.run, _prepare_servers(Folder(blank))).result()
    return shutil.copytree(_path("blank"), folder, dirs_exist_ok=True)


async def _prepare_servers(folder):
    plan, build = Plan(), Build(BUILD)
    folder.create()
    # Without the token key, which each stack then makes for itself.
    folder.plan.write_text(json.dumps({"postgres_password": plan.postgres_password}))
    programs = servers.postgres(build, 0, plan.postgres_password), servers.kafka(build, 1, 2)
    async with locked(folder.root) as lock:
        await asyncio.gather(*(program.prepare(Starter(build, folder, lock, None)) for program in programs))
    # Only a power cut would lose what is not synced. A killed server loses nothing.
    (folder.root / "postgres/data/postgresql.auto.conf").write_text("fsync = off\n")


def stack(name):
    """A context manager. The name "city" has OSRM and the generated city, and "world" has no router."""
    return contextlib.closing(_deployed(name) if deployed.is_named() else _local(name))


def _deployed(name):
    view = deployed.DeployedStack()
    if name != ("city" if view.has_router else "world"):
        pytest.skip(
            f"needs a stack like `{name}`, and this one has {'a' if view.has_router else 'no'} router"
        )
    return view


def kafka():
    """The address of the broker that most stacks use. A broker costs more than all the rest of a stack."""
    return _started("city", _city(without=SERVICES)).endpoints["kafka"]


def _city(without=()):
    """It is whole, so the broker is its own. Its services wait until a test needs them."""
    return Stack(_path("city"), [], {"KAFKA_PREFIX": "city."}, without, owner_pid=os.environ[RUN_PID])


def _local(name):
    if name == "city":
        return _started(name, _city())
    # The one stack whose topics have their usual names.
    world = Stack(_path(name), ["--router", "none"], owner_pid=os.environ[RUN_PID], brokers=kafka())
    return _started(name, world)


def _started(name, view):
    status = _path(f"{name}.json")
    with exclusive(name):
        if not view.folder.exists():
            with_server_files(view.folder)
        known = json.loads(status.read_text()) if status.exists() else None
        if not known or not (view.without or known["pids"]["ride"]):
            view.up()
            status.write_text(json.dumps(known := view.status))
    view.status = known
    return view


def end_run(keep_logs):
    with contextlib.ExitStack() as endings:
        # The city, which has the broker, goes down last.
        for status in sorted(_path(".").glob("*.json")):
            view = Stack(status.with_suffix(""))
            view.status = json.loads(status.read_text())
            endings.callback(view.down)
    if not keep_logs:
        shutil.rmtree(_path("."))
