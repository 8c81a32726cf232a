"""The steps that move a stack to this release."""

import shutil
import time
from pathlib import Path

from launcher import front, notes, programs, redis_cluster, servers, supervision
from launcher.backup import keeper, tools
from launcher.backup.catalog import DAY_S
from launcher.backup.database import Database
from launcher.backup.place import Access
from launcher.layout import Folder
from launcher.plan import Plan
from launcher.programs import Command, Program, Starter

KEEP_DAYS = 7
# As for a deployment, after the servers: older replicas work with the new schema.
ORDER = ("location-gateway", "matching", "trail-writer", "ride", front.LABEL)


def _backups(folder: Folder) -> Path:
    return folder.root / "before-upgrade"


def old_backups(folder: Folder, now: float) -> list[Path]:
    return [path for path in _backups(folder).glob("*") if now - path.stat().st_mtime > KEEP_DAYS * DAY_S]


def back_up(folder: Folder, database: Database) -> Path:
    """Apart from any continuous backup, whose settings will soon be ones that the old release cannot read."""
    place = _backups(folder) / notes.time_text(time.time()).replace(":", "")
    backup = keeper.Keeper(folder, database, folder.root / "upgrading")
    try:
        backup.begin(Access(str(place)), KEEP_DAYS)
        backup.take()
    except BaseException:
        shutil.rmtree(place, ignore_errors=True)
        raise
    finally:
        backup.end()
    return place


def migrate(folder: Folder, database: Database, plan: Plan) -> None:
    """In one transaction."""
    settings = plan.lasting_settings(folder) | plan.settings
    settings |= {"FLAGFALL_POSTGRES_URL": servers.postgres_url(database.port, database.password)}
    tools.run([database.build.service("ride"), "--migrate-only"], settings)


def _save_and_stop_redis(starter: Starter, plan: Plan, program: Program) -> None:
    """It has the fixes that bear out the bills of open rides, and reads this file as it starts."""
    supervision.release(starter.folder, [program.label])
    password = {"REDISCLI_AUTH": plan.redis_password} if plan.domain else {}
    command: Command = [starter.build.tool("redis-cli"), "-p", str(program.ports[0]), "SHUTDOWN", "SAVE"]
    tools.run(command, password, limit_s=tools.QUICK_LIMIT_S)


async def restart_in_turn(starter: Starter, plan: Plan, wanted: list[Program]) -> None:
    """Each is ready before the next is stopped."""
    folder, names = starter.folder, {member.label: member.name for member in plan.members()}

    def turn(program: Program) -> int:
        return ORDER.index(names[program.label]) if names.get(program.label) in ORDER else -1

    running = {label for label, record in programs.read_records(folder).items() if record.process.is_alive()}
    if not running:
        return
    # What was dead is started first, since the others would not be ready without it.
    await starter.bring_up([program for program in wanted if program.label not in running])
    for program in sorted((program for program in wanted if program.label in running), key=turn):
        try:
            if names.get(program.label) == "redis":
                _save_and_stop_redis(starter, plan, program)
            programs.stop(folder, [program.label])
            await starter.bring_up([program])
        finally:
            for home in (folder.root, folder.root / redis_cluster.HOME):
                (home / "dump.rdb").unlink(missing_ok=True)  # After a crash, it would be out of date.
