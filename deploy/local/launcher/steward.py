"""Starts the steward, which keeps the backup and sends alerts. A trial that has neither does without it."""

import dataclasses
import sys
from pathlib import Path

from launcher import programs, web
from launcher.backup import afterwards, keeper
from launcher.layout import Build, Folder
from launcher.plan import Plan
from launcher.programs import Program, Starter, bare_environment
from launcher.user_settings import ALERT_URL

LABEL = "steward"
SCRIPT = Path(__file__).parent.parent / "steward.py"


def is_wanted(folder: Folder, plan: Plan) -> bool:
    has_work = afterwards.erasures_file(folder).exists() or keeper.State.load(keeper.home_of(folder))
    return bool(plan.domain or ALERT_URL in plan.settings or has_work)


def program(build: Build, folder: Folder) -> Program:
    async def is_ready() -> None:
        return None

    # Each thread would have a heap of its own.
    environment = bare_environment() | web.environment() | {"MALLOC_ARENA_MAX": "1"}
    command = [sys.executable, "-E", "-S", "-Xutf8", str(SCRIPT), str(build.root), str(folder.root)]
    return Program(LABEL, command, [], is_ready, environment=environment, stops_first=True)


async def tend(starter: Starter, plan: Plan) -> None:
    """Starts it or stops it. Even a trial's is restarted, since nobody would be told that it had died."""
    if is_wanted(starter.folder, plan):
        await dataclasses.replace(starter, restarts=True).bring_up([program(starter.build, starter.folder)])
    else:
        programs.stop(starter.folder, [LABEL])
        programs.record_path(starter.folder, LABEL).unlink(missing_ok=True)
