"""`flagfall backup`, `restore`, `upgrade` and `doctor`. An answer's "text" is what a person is shown."""

import argparse
import asyncio
import shlex
import signal
import textwrap
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from launcher import lifecycle, notes, programs, steward, upgrade, user_settings
from launcher.backup import belongings, database, keeper, restore
from launcher.backup.place import Access, Place
from launcher.failure import Failure
from launcher.health import doctor
from launcher.layout import Build, Folder, locked
from launcher.plan import Plan, Request
from launcher.programs import Starter

USUAL_KEEP_DAYS = 7

type Answer = dict[str, object]


@contextmanager
def _holding(folder: Folder) -> Iterator[int]:
    """The folder's lock, outside an event loop."""
    with asyncio.Runner() as runner:
        lock = locked(folder.root)
        descriptor = runner.run(lock.__aenter__())
        try:
            yield descriptor
        finally:
            runner.run(lock.__aexit__(None, None, None))


def _is_running(folder: Folder) -> bool:
    return any(record.process.is_alive() for record in programs.read_records(folder).values())


def _paragraphs(*texts: str) -> str:
    """A command is indented, and stays on one line."""
    return "\n".join(
        text
        if text.startswith(" ")
        else textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)
        for text in texts
    )


def _access(folder: Folder, given: argparse.Namespace, state: keeper.State | None) -> Access:
    remembered = state.access if state else Access("")
    if not given.place and not state:
        raise Failure("the stack has no backup. Give a folder or an S3 address with --to")
    access = Access.given(given.place or remembered.address, remembered)
    for own in (folder.root, belongings.trail_folder(folder, Plan.load(folder))):
        if own and access.folder and access.folder.is_relative_to(own.resolve()):
            raise Failure(f"the place is inside {own}, and would be lost with it")
    if access.folder and access.folder.is_file():
        raise Failure(f"{access.folder} is not a folder")
    return access


def _back_up(build: Build, folder: Folder, given: argparse.Namespace) -> Answer:
    home = keeper.home_of(folder)
    plan, state = Plan.load(folder), keeper.State.load(home)
    if given.stop and (given.place or not state):
        raise Failure("--stop cannot go with --to" if given.place else "the stack has no backup to stop")
    access = _access(folder, given, state)
    keep_days = given.keep_days or (state.keep_days if state else USUAL_KEEP_DAYS)
    with _holding(folder) as lock, database.reached(build, folder, plan) as reached:
        backup = keeper.Keeper(folder, reached, home)
        try:
            backup.end() if given.stop else backup.begin(access, keep_days)
            if not given.stop:
                backup.take()
        finally:
            if _is_running(folder):
                asyncio.run(steward.tend(Starter(build, folder, lock, lifecycle.owner_of(folder)), plan))
    kept = "It holds people's records and the stack's keys, so delete it when it is no longer needed."
    if given.stop:
        return {
            "place": access.address,
            "text": _paragraphs(f"Stopped. {access.address} is as it was. {kept}"),
        }
    told = [
        f"Backed up to {access.address}. While the stack runs, it sends what has changed every 20 s, and any "
        f"moment of the last {keep_days} days can be restored.",
        "Keep the password away from this server: nothing can be restored without it."
        if access.password
        else "It holds the stack's keys unencrypted, so let nobody else read it.",
    ]
    if state and state.access.address != access.address:
        told.append(f"{state.access.address} gets nothing more. {kept}")
    if not belongings.trail_folder(folder, plan):
        told.append("Trails are in their own bucket, and are not copied.")
    return {"place": access.address, "keep_days": keep_days, "text": _paragraphs(*told)}


def _restore(build: Build, folder: Folder, given: argparse.Namespace) -> Answer:
    wanted, access = restore.parse_moment(given.at) if given.at else None, Access.given(given.place)
    if access.folder and folder.root.is_relative_to(access.folder):
        raise Failure(f"{folder.root} is inside the backup. Restore into a folder of its own")
    place = Place(build, access)
    contents, moment = restore.choose(place, wanted)
    folder.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _holding(folder):
        told = restore.restore(build, folder, place, contents, moment)
    where = shlex.quote(str(folder.root))
    text = _paragraphs(
        f"Restored to {notes.time_text(moment)}.",
        *told,
        "Be sure that the old stack has stopped, since both would dispatch and charge the same rides. Then:",
        f"    flagfall up --dir {where}",
        f"    flagfall backup --dir {where} --to NEW_PLACE",
        f"Nothing prunes {access.address} any more, so delete it once the new backup is a week old.",
    )
    return {"time": notes.time_text(moment), "notes": told, "text": text}


def _way_back(build: Build, folder: Folder, place: Path) -> list[str]:
    flagfall, old, new, backup = (
        shlex.quote(str(path))
        for path in (build.root / "bin/flagfall", folder.root, f"{folder.root}-restored", place)
    )
    return [
        f"To go back within {upgrade.KEEP_DAYS} days, which loses all that has happened since:",
        f"    {flagfall} down --dir {old}",
        f"    {flagfall} restore --dir {new} --from {backup}",
        f"    OLD_RELEASE/bin/flagfall up --dir {new}",
    ]


def _upgrade(build: Build, folder: Folder, _: argparse.Namespace) -> Answer:
    plan = Plan.load(folder)
    user_settings.check_files(plan.settings, plan.settings)
    with _holding(folder), database.reached(build, folder, plan) as reached:
        try:
            place = upgrade.back_up(folder, reached)
            upgrade.migrate(folder, reached, plan)
        except Failure as failure:
            raise Failure(f"{failure}. The stack is as it was") from None
        without, owner_pid = lifecycle.unwanted_kafka(folder, plan), lifecycle.owner_of(folder)
        programs.stop(folder, [steward.LABEL])
    request = Request(None, None, None, None, None, owner_pid, without, [], [])
    try:
        asyncio.run(lifecycle.up(build, folder, request, upgrade.restart_in_turn))
    except Failure as failure:
        failure.show_log()
        advice = _paragraphs("Mend that, and run `flagfall upgrade` again.", *_way_back(build, folder, place))
        raise Failure(f"{failure}\n{advice}") from None
    done = "Upgraded, and running. Keep the old release's folder until the stack has next been stopped."
    return {"backup": str(place), "text": _paragraphs(done, *_way_back(build, folder, place))}


def _examine(build: Build, folder: Folder, _: argparse.Namespace) -> Answer:
    findings, lines = doctor.examine(build, folder), []
    for each in (finding.described() for finding in findings):
        severity = str(each["severity"])
        lines.append(
            f"{severity if severity == 'ok' else severity.upper():<9}{each['check']:<13}{each['summary']}"
        )
        lines += [f"{'':<22}{each['advice']}"] if each["advice"] else []
    return doctor.report(findings, time.time()) | {"text": "\n".join(lines)}


COMMANDS = {"backup": _back_up, "restore": _restore, "upgrade": _upgrade, "doctor": _examine}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name in ("--place", "--at", "--stop"):
        parser.add_argument(name)
    parser.add_argument("--keep-days", type=int)


def run(build: Build, folder: Folder, given: argparse.Namespace) -> Answer:
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, signal.default_int_handler)
    return COMMANDS[given.command](build, folder, given)
