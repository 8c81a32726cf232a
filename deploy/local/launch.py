"""What cli/stack runs for `flagfall up` and the other commands on a stack's folder, and for a lone OSRM.

The answer is one line of JSON on standard output: the result, or {"error": message}. Everything else goes to
standard error. cli/flagfall has checked the arguments.
"""

import argparse
import asyncio
import contextlib
import dataclasses
import json
import os
import signal
import sys
import tempfile
from collections.abc import Coroutine
from pathlib import Path

from importer import importing
from launcher import care, lifecycle, osrm, status, user_settings
from launcher.failure import Failure
from launcher.layout import Build, Folder
from launcher.plan import Request

INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("command", choices=["up", "status", "down", "osrm", "import-map", *care.COMMANDS])
    parser.add_argument("--dir", type=Path)
    care.add_arguments(parser)
    # The rest are the fields of a Request.
    parser.add_argument("--map", type=Path)
    parser.add_argument("--tariff", type=Path)
    parser.add_argument("--router", choices=["osrm", "none"])
    parser.add_argument("--redis", choices=["single", "cluster"])
    parser.add_argument("--replicas", type=int)
    parser.add_argument("--owner-pid", type=int)
    for name in ("--without", "--forget", "--until-down", "--setting"):
        parser.add_argument(name, action="append", default=[])
    return parser.parse_args()


def answer(result: object) -> None:
    with contextlib.suppress(BrokenPipeError):  # Whoever asked has been killed.
        os.write(sys.stdout.fileno(), f"{json.dumps(result)}\n".encode())


async def interruptible(work: Coroutine[None, None, None]) -> None:
    task = asyncio.create_task(work)
    for number in INTERRUPTS:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            # Only the first one cancels, so that nothing cuts the clean-up short.
            asyncio.get_running_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())
    await task


async def serve_osrm(build: Build, map_file: Path | None) -> None:
    """Runs until it is interrupted."""
    with tempfile.TemporaryDirectory(prefix="flagfall-osrm-") as scratch:
        async with lifecycle.lone_osrm(build, Folder(Path(scratch)), map_file) as description:
            answer(description)
            await asyncio.Event().wait()


async def import_map(build: Build, map_file: Path) -> None:
    if not (url := importing.postgres_url(os.environ)):
        raise Failure("set FLAGFALL_POSTGRES_URL or FLAGFALL_POSTGRES_URL_FILE, as for the ride service")
    job = importing.MapImport(build, map_file, osrm.fingerprint(map_file))
    answer({"imported": await job.into(url, Path.cwd())})


def run(given: argparse.Namespace) -> None:
    build = Build(given.build)
    if given.command == "osrm":
        asyncio.run(interruptible(serve_osrm(build, given.map)))
        return
    if given.command == "import-map":
        asyncio.run(interruptible(import_map(build, given.map)))
        return
    folder = Folder.at(given.dir)
    if given.command in care.COMMANDS:
        answer(care.run(build, folder, given))
        return
    if given.command == "down":
        for number in INTERRUPTS:
            signal.signal(number, signal.SIG_IGN)
        answer(asyncio.run(lifecycle.down(folder)))
        return
    if given.command == "up":
        request = Request(**{field.name: getattr(given, field.name) for field in dataclasses.fields(Request)})
        asyncio.run(interruptible(lifecycle.up(build, folder, request)))
    answer(status.describe(build, folder))


def main() -> int:
    try:
        run(parse_arguments())
        return 0
    except Failure as failure:
        failure.show_log()
        message = str(failure)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except (asyncio.CancelledError, KeyboardInterrupt):
        message = "interrupted"
    answer({"error": user_settings.printable(message)})
    return 1


if __name__ == "__main__":
    sys.exit(main())
