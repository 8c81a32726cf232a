"""Starts a stack's supervisord, and gives it orders."""

import contextlib
import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import time
import xmlrpc.client
from collections.abc import Iterable
from pathlib import Path

from launcher import ports
from launcher.failure import Failure
from launcher.layout import Build, Folder
from launcher.records import STOP_LIMIT_S, Orders, Record

LABEL = "supervisor"
SCRIPT = Path(__file__).parent.parent / "supervise.py"
ANSWER_LIMIT_S = 60


def record(folder: Folder) -> Record | None:
    """While it lives."""
    found = Record.read(folder.records / LABEL)
    return found if found and found.process.is_alive() else None


def _ask(folder: Folder, method: str, *arguments: str | list[str]) -> bool:
    """False, too, if it is not there."""
    records = os.open(folder.records, os.O_PATH)  # The folder's own path can be too long for a socket.
    try:
        with contextlib.closing(http.client.HTTPConnection(LABEL)) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(ANSWER_LIMIT_S)
            connection.sock.connect(f"/proc/self/fd/{records}/supervisor.sock")
            connection.request("POST", "/RPC2", xmlrpc.client.dumps(arguments, f"stack.{method}").encode())
            return xmlrpc.client.loads(connection.getresponse().read())[0] == (True,)
    except (FileNotFoundError, ConnectionError):
        return False
    finally:
        os.close(records)


def is_running(folder: Folder) -> bool:
    """Once it has answered, the logs hold what the processes wrote before."""
    return _ask(folder, "is_running")


def start(build: Build, folder: Folder, lock: int) -> None:
    """Unless it is running."""
    if is_running(folder):
        return
    stop(folder)
    descriptors = [lock, *ports.reservation_descriptors()]
    with folder.log(LABEL).open("ab") as log:
        child = subprocess.Popen(
            [sys.executable, "-E", "-S", "-Xutf8", SCRIPT, build.supervisor, json.dumps(descriptors)],
            cwd=folder.root,
            env={"PATH": os.defpath},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=descriptors,
            start_new_session=True,
        )
    deadline = time.monotonic() + ANSWER_LIMIT_S
    while not is_running(folder):
        if child.poll() is not None or time.monotonic() > deadline:
            child.kill()
            raise Failure("supervisord could not be started", folder.log(LABEL))
        time.sleep(0.02)


def launch(folder: Folder, orders: Orders) -> None:
    if not _ask(folder, "launch", json.dumps(orders)):
        raise Failure(f"supervisord did not start {orders.label}", folder.log(LABEL))


def release(folder: Folder, labels: Iterable[str]) -> None:
    """When these end, they stay dead."""
    if found := record(folder):
        found.process.send(signal.SIGCONT)
        _ask(folder, "release", list(labels))


def stop(folder: Folder) -> None:
    """With whatever it still runs."""
    if found := record(folder):
        found.ask_to_stop()
        deadline = time.monotonic() + 2 * STOP_LIMIT_S
        while found.process.is_alive() and time.monotonic() < deadline:
            time.sleep(0.01)
        found.process.send(signal.SIGKILL)
