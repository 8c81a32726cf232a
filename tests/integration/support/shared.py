"""The stacks that all workers share. The first test to need one starts it; the run's end stops it."""

import contextlib
import fcntl
import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support import deployed
from support.stack import Stack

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


def stack(name, *flags):
    """A context manager. The name "city" has OSRM and the generated city, and "world" has no router."""
    return contextlib.closing(_deployed(name) if deployed.is_named() else _local(name, flags))


def _deployed(name):
    view = deployed.DeployedStack()
    if name != ("city" if view.has_router else "world"):
        pytest.skip(
            f"needs a stack like `{name}`, and this one has {'a' if view.has_router else 'no'} router"
        )
    return view


def _local(name, flags):
    view = Stack(_path(name), flags, owner_pid=os.environ[RUN_PID])
    status = _path(f"{name}.json")
    with exclusive(name):
        if not status.exists():
            view.up()
            status.write_text(json.dumps(view.status))
    view.status = json.loads(status.read_text())
    return view


def end_run(keep_logs):
    with contextlib.ExitStack() as endings:
        for status in _path(".").glob("*.json"):
            view = Stack(status.with_suffix(""))
            view.status = json.loads(status.read_text())
            endings.callback(view.down)
    if not keep_logs:
        shutil.rmtree(_path("."))
