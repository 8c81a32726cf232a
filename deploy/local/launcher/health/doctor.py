"""Makes every check, and leaves the findings where the ride service can give them to the console."""

import asyncio
import contextlib
import dataclasses
import os
import re
import shlex
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from launcher import front, lifecycle, notes, probes, programs, steward, upgrade, user_settings, web
from launcher.backup import afterwards, keeper
from launcher.failure import Failure
from launcher.health import certificate, machine
from launcher.health.alerts import Alerts
from launcher.health.findings import SEVERITIES, Finding, found
from launcher.health.machine import DAY_S, History
from launcher.layout import Build, Folder
from launcher.plan import SERVICES, Plan
from launcher.programs import Program

RESTARTS_SPAN_S, MOST_STARTS = 15 * 60, 3
BACKUP_LATE_S = 120
OLD_MAP_DAYS = 180
DISPATCH_LAG_S, DISPATCH_LAG_RECORDS, OTHER_LAG_RECORDS = 30, 1000, 50_000


async def _probe(running: list[Program]) -> list[str | None]:
    return await asyncio.gather(*(program.probe() for program in running))


def _processes(build: Build, folder: Folder, plan: Plan, history: History, now: float) -> list[Finding]:
    records = programs.read_records(folder)
    alive = {label: record.process for label, record in records.items() if record.process.is_alive()}
    if not alive:
        history.starts = {}
        return [found("processes_stopped")]
    wanted = lifecycle.programs_of(build, folder, plan, lifecycle.unwanted_kafka(folder, plan))
    wanted += [steward.program(build, folder)] if steward.is_wanted(folder, plan) else []
    running = [program for program in wanted if program.label in alive]

    def about(code: str, label: str, **values: object) -> Finding:
        return found(code, name=label, log=folder.log(label), **values)

    causes = [about("processes_dead", program.label) for program in wanted if program.label not in alive]
    effects = []
    for program, reason in zip(running, asyncio.run(_probe(running)), strict=True):
        if reason and (reason == probes.SILENT or program.label == "postgres"):
            causes.append(about("processes_silent", program.label, pid=alive[program.label].pid))
        elif reason:
            effects.append(about("processes_unready", program.label, reason=reason))
    starts = note_starts(history, {label: record.process.pid for label, record in records.items()}, now)
    restarting = [
        about("processes_restarting", label, count=n) for label, n in starts.items() if n >= MOST_STARTS
    ]
    return [*(causes or effects), *restarting] or [found("processes_ok", count=len(running))]


def note_starts(history: History, pids: dict[str, int], now: float) -> dict[str, int]:
    """How many of each the checks have met lately. A process's first start is not a restart."""
    for label, pid in pids.items():
        seen = history.starts.setdefault(label, {})
        seen.setdefault(str(pid), now if seen else 0)
        recent = {each: met for each, met in seen.items() if 0 <= now - met < RESTARTS_SPAN_S}
        history.starts[label] = recent or {str(pid): 0}
    return {label: sum(met > 0 for met in history.starts[label].values()) for label in pids}


def _metrics(plan: Plan) -> list[str]:
    """Of each service that answers."""
    pages = []
    for member in plan.members():
        with contextlib.suppress(Failure):
            if member.name in SERVICES:
                url = f"http://{plan.address(member.port_names[1])}/metrics"
                pages.append(web.call(url, limit_s=probes.LIMIT_S).decode(errors="replace"))
    return pages


def _values(pages: list[str], series: str) -> list[float]:
    return [float(value) for value in re.findall(rf"^flagfall_{series}\S* (\S+)$", "\n".join(pages), re.M)]


def lag(pages: list[str]) -> list[Finding]:
    waited_s = max(_values(pages, "outbox_age_seconds"), default=0)
    behind = {
        group: round(sum(_values(pages, rf"kafka_consumer_lag{{\S*flagfall-{group}")))
        for group in ("matching", "trail-writer")
    }
    if waited_s > DISPATCH_LAG_S or behind["matching"] > DISPATCH_LAG_RECORDS:
        return [found("lag_dispatch", seconds=round(waited_s), count=behind["matching"])]
    if behind["trail-writer"] > OTHER_LAG_RECORDS:
        return [found("lag_behind", name="trail-writer", count=behind["trail-writer"])]
    return [found("lag_ok")] if _values(pages, "outbox_age_seconds") else []


def examine_map(folder: Folder, plan: Plan, pages: list[str], now: float) -> Finding:
    # A file that has loaded is still in use, and some real maps only seem to differ from OSRM's.
    unloaded = [page for page in pages if not any(_values([page], "travel_times_loaded_unix_seconds"))]
    if any(_values(unloaded, "travel_times_file_failing")):
        return found("map_unreadable")
    if plan.router == "none" or not plan.map_file:
        return found("map_none")
    if reason := notes.read(folder.import_failure, ""):
        return found("map_unimported", reason=reason.rstrip("."))
    if not os.path.isfile(plan.map_file):
        return found("map_gone", name=plan.map_file)
    days = int(now - os.path.getmtime(plan.map_file)) // DAY_S
    return found("map_old" if days > OLD_MAP_DAYS else "map_ok", name=Path(plan.map_file).name, days=days)


def _backup(folder: Folder, now: float) -> Finding:
    state = keeper.State.load(keeper.home_of(folder))
    if state is None:
        return found("backup_none")
    about = {"place": state.access.address, "whole_time": notes.time_text(state.whole_time)}
    if state.errors:
        return found("backup_failing", **about, reason=next(iter(state.errors.values())))
    if not state.base_time:
        return found("backup_unfinished", **about)
    if now - state.whole_time > BACKUP_LATE_S:
        return found("backup_late", **about)
    place = state.access.folder
    is_beside = place and place.exists() and place.stat().st_dev == folder.root.stat().st_dev
    return found("backup_same_disk" if is_beside else "backup_ok", **about)


def _leftovers(folder: Folder, now: float) -> Iterator[Finding]:
    for path in upgrade.old_backups(folder, now):
        yield found("backup_left_over", path=path)
    if people := notes.read(afterwards.erasures_file(folder), []):
        yield found("backup_erasing", count=len(people), path=afterwards.erasures_file(folder))


def _settings(plan: Plan) -> list[Finding]:
    missing = user_settings.missing_files(plan.settings).items()
    return [found("settings_file_gone", name=name, path=file) for name, file in missing] or [
        found("settings_ok")
    ]


def _alerts(folder: Folder, plan: Plan) -> Finding:
    if user_settings.ALERT_URL not in plan.settings:
        return found("alerts_none")
    error = Alerts.load(folder).error
    return found("alerts_failing", reason=error) if error else found("alerts_ok")


def examine(build: Build, folder: Folder) -> list[Finding]:
    """The worst first."""
    plan, now, history = Plan.load(folder), time.time(), History()
    with contextlib.suppress(Failure, TypeError):  # It only holds what the checks can learn again.
        history = History(**notes.read(folder.health, {}).get("history", {}))
    processes = _processes(build, folder, plan, history, now)
    is_running = processes[0].code != "processes_stopped"
    pages, usage = _metrics(plan) if is_running else [], shutil.disk_usage(folder.root)
    findings = [
        *processes,
        *certificate.examine(plan, folder.log(front.LABEL), now),
        machine.disk(history, usage.used, usage.free, now),
        _backup(folder, now),
        *_leftovers(folder, now),
        *_settings(plan),
        machine.clock(history, machine.clock_is_synchronised(), now),
        *lag(pages),
        examine_map(folder, plan, pages, now),
        _alerts(folder, plan),
    ]
    where = {"dir": shlex.quote(str(folder.root)), "logs": str(folder.logs)}
    findings = [Finding(each.code, each.values | where) for each in findings]
    findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    with contextlib.suppress(OSError):  # On a full disk, the console says that the last check is stale.
        notes.write(folder.health, report(findings, now) | {"history": dataclasses.asdict(history)})
    return findings


def report(findings: list[Finding], now: float) -> dict[str, object]:
    return {
        "ok": all(finding.severity != SEVERITIES[0] for finding in findings),
        "check_unix_ms": int(now * 1000),
        "findings": [finding.described() for finding in findings],
    }
