"""Brings a stack up and takes it down."""

import dataclasses
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from importer import importing
from launcher import (
    boot,
    front,
    map_switch,
    notes,
    osrm,
    ports,
    programs,
    redis_cluster,
    servers,
    services,
    steward,
    supervision,
    user_settings,
)
from launcher.failure import Failure
from launcher.layout import Build, Folder, locked
from launcher.plan import SERVICES, Plan, Request
from launcher.programs import Program, Starter
from launcher.records import Identity, Record

# Each stage can still hand what it holds to the next: the last pings to the trail writer, and trails to disk.
# All the rest come last.
STOP_ORDER = ((boot.WATCHDOG, "location-gateway", "matching"), ("ride", "trail-writer"), (steward.LABEL,))

# What an upgrade does with the programs, once all is prepared and before what is dead is started.
type Renewal = Callable[[Starter, Plan, list[Program]], Awaitable[None]]


async def up(build: Build, folder: Folder, request: Request, renew: Renewal | None = None) -> None:
    Plan().amended(request)  # A mistake in the arguments should not leave a folder behind.
    if "kafka" in request.without and not request.settings().get("FLAGFALL_KAFKA_BROKERS"):
        raise Failure("--without kafka needs FLAGFALL_KAFKA_BROKERS, to name another")
    if request.owner_pid and not Identity.of(request.owner_pid).is_alive():
        raise Failure(f"--owner-pid is {request.owner_pid}, but there is no such process")
    folder.create()
    async with locked(folder.root) as lock:
        _stop_orphans(folder)
        was_running = any(record.process.is_alive() for record in programs.read_records(folder).values())
        old = Plan.load(folder) if folder.plan.exists() else Plan()
        if not was_running:
            old = dataclasses.replace(old, settings_until_down={})
        plan = old.amended(request).with_ports(may_move=not was_running)
        user_settings.check_remembered(old.settings | old.settings_until_down, request.forget)
        user_settings.check_files(old.settings, plan.settings)
        user_settings.check(plan.settings)
        if was_running:
            _check_change(folder, old, plan)
        if plan.domain:
            boot.check(folder)
            front.check_public(plan, is_listening=was_running)
        try:
            plan.save(folder)
            starter = Starter(build, folder, lock, request.owner_pid, restarts=bool(plan.domain))
            _note_owner(folder, request.owner_pid)
            await _start(starter, plan, request.without, renew)
        except BaseException:
            # A bad map or setting must not spoil the next try, and a failed repair stops nothing that worked.
            restored = dataclasses.replace(old, ports=plan.ports).with_ports(may_move=False)
            restored.save(folder)
            front.list_replicas(folder, restored)
            _stop_all_but(folder, _labels(old) if was_running else [])
            raise
        if plan.map_fingerprint != old.map_fingerprint:
            map_switch.remove_all_but(folder, [plan.roads(build, folder), old.roads(build, folder)])
        if forgotten := user_settings.without(old.settings, plan.settings):
            print(f"The folder has forgotten {', '.join(sorted(forgotten))}.", file=sys.stderr)


def _labels(plan: Plan) -> list[str]:
    return [boot.WATCHDOG, steward.LABEL, *(member.label for member in plan.members())]


def _note_owner(folder: Folder, pid: int | None) -> None:
    (folder.records / "owner").unlink(missing_ok=True)
    if pid:
        notes.write(folder.records / "owner", pid)


def owner_of(folder: Folder) -> int | None:
    """The last `up`'s --owner-pid, which also holds for what other commands start."""
    pid: int | None = notes.read(folder.records / "owner", None)
    return pid if pid and Identity.of(pid).is_alive() else None


def unwanted_kafka(folder: Folder, plan: Plan) -> list[str]:
    """The --without that the stack was started with, if it uses another Kafka."""
    has_own = "FLAGFALL_KAFKA_BROKERS" not in plan.settings or programs.record_path(folder, "kafka").exists()
    return [] if has_own else ["kafka"]


def _stop_orphans(folder: Folder) -> None:
    """Their supervisor has been killed, so nothing would restart them, or keep what they log."""
    records = programs.read_records(folder)
    if boot.WATCHDOG in records and records[boot.WATCHDOG].is_orphan():
        # It has become an `up`, perhaps this very one.
        programs.record_path(folder, boot.WATCHDOG).unlink()
        del records[boot.WATCHDOG]
    if any(record.is_orphan() for record in records.values()):
        _stop_all_but(folder, [])


def _check_change(folder: Folder, old: Plan, new: Plan) -> None:
    if changes := old.changes_that_need_down(new, folder):
        raise Failure(
            f"the stack is running, so {' and '.join(changes)} can change only after `flagfall down`"
        )
    # The steward reads that one at each check.
    if changes := {name for name, _ in old.settings.items() ^ new.settings.items()} - {
        user_settings.ALERT_URL
    }:
        names = ", ".join(sorted(changes))
        print(f"Processes that are running keep their old {names} until `flagfall down`.", file=sys.stderr)


def _servers(build: Build, folder: Folder, plan: Plan) -> list[Program]:
    required = [
        servers.kafka(
            build, plan.ports["kafka"], plan.ports["kafka/controller"], plan.domain and plan.kafka_password
        ),
        servers.postgres(build, plan.ports["postgres"], plan.postgres_password, is_server=bool(plan.domain)),
        front.program(build, plan),
        *(
            redis_cluster.nodes(build, plan)
            if plan.redis_cluster
            else [servers.redis(build, plan.ports["redis"], plan.domain and plan.redis_password)]
        ),
    ]
    if plan.router == "none":
        return required
    return [*required, osrm.program(plan.roads(build, folder), plan.ports["osrm"])]


async def _import_map(build: Build, folder: Folder, plan: Plan) -> None:
    """Rides can be booked without addresses, so a failure here stops nothing."""
    roads = plan.roads(build, folder)
    try:
        url = importing.postgres_url(plan.settings) or str(services.endpoints(plan)["postgres"])
        await importing.MapImport(build, roads.file, roads.fingerprint).into(url, folder.root)
        folder.import_failure.unlink(missing_ok=True)
    except (Failure, OSError) as failure:
        print(f"The addresses and the street map are not up to date: {failure}", file=sys.stderr)
        with suppress(OSError):
            notes.write(folder.import_failure, str(failure))


def programs_of(build: Build, folder: Folder, plan: Plan, without: Collection[str]) -> list[Program]:
    health_path = "/healthz" if "ride" in without else "/readyz"  # The others are not ready without it.
    ours = [
        services.program(build, folder, plan, member, health_path)
        for member in plan.members()
        if member.name in SERVICES and member.name not in without
    ]
    return [*(server for server in _servers(build, folder, plan) if server.label not in without), *ours]


async def _prepare_roads(roads: osrm.Map, starter: Starter, port: int) -> None:
    """Running services take up a new map's travel times by themselves."""
    await roads.prepare(starter, starter.folder.travel_times)
    old = programs.read_records(starter.folder).get("osrm")
    if old and old.process.is_alive() and not roads.is_served_by(old.process.pid):
        await map_switch.switch(starter, osrm.program(roads, port))


async def _start(starter: Starter, plan: Plan, without: Collection[str], renew: Renewal | None) -> None:
    build, folder = starter.build, starter.folder
    # Whoever starts the supervisor settles who would start it again.
    is_watched = programs.record_path(folder, boot.WATCHDOG).exists()
    is_watched |= not supervision.record(folder) and not boot.is_under_systemd(folder)
    wanted = programs_of(build, folder, plan, without)
    front.list_replicas(folder, plan)
    _stop_all_but(folder, _labels(plan))
    if plan.router == "osrm":
        await _prepare_roads(plan.roads(build, folder), starter, plan.ports["osrm"])
    if plan.redis_cluster:
        await redis_cluster.form(build, starter, plan)
    if renew:
        await renew(starter, plan, wanted)
    await starter.bring_up(wanted)
    # A service may have answered before it noticed that a server, now restarted, had died.
    await starter.bring_up([program for program in wanted if _name(program.label) in SERVICES])
    await steward.tend(starter, plan)
    if plan.router == "osrm" and "ride" not in without:  # The ride service makes the tables.
        await _import_map(build, folder, plan)
    if plan.domain:
        boot.write_unit(build, folder)
        if is_watched:
            await starter.bring_up([boot.watchdog(folder, starter.owner_pid)])
        await front.await_certificate(folder, plan)


def _name(label: str) -> str:
    name, _, number = label.rpartition("-")
    return name if number.isdigit() else label


def _stop_all_but(folder: Folder, kept: Collection[str]) -> Mapping[str, Record]:
    """Returns the last records of those that it stopped or found dead, and forgets them."""
    records = programs.read_records(folder).keys() - kept
    stages = [{label for label in records if _name(label) in stage} for stage in STOP_ORDER]
    for stage in [*stages, records.difference(*stages)]:
        programs.stop(folder, stage)
    if not kept:
        supervision.stop(folder)
    ended = {label: record for label, record in programs.read_records(folder).items() if label in records}
    for label in ended:
        programs.record_path(folder, label).unlink()
    return ended


async def down(folder: Folder) -> dict[str, object]:
    if not folder.records.exists():
        print(f"There is no stack in {folder.root}.", file=sys.stderr)
        return {"stopped": []}
    async with locked(folder.root):
        ended = _stop_all_but(folder, [])
    for label, record in ended.items():
        if _name(label) in SERVICES and record.exit_status:
            how = programs.describe_exit(record.exit_status)
            print(f"{label} {how}. Its log is {folder.log(label)}", file=sys.stderr)
    return {
        "stopped": [
            {"name": _name(label), "pid": record.process.pid, "exit_status": record.exit_status}
            for label, record in ended.items()
            if label not in (boot.WATCHDOG, steward.LABEL)
        ]
    }


@asynccontextmanager
async def lone_osrm(build: Build, scratch: Folder, map_file: Path | None) -> AsyncIterator[dict[str, str]]:
    roads = osrm.Map(build, map_file, osrm.fingerprint(map_file), build.map_cache)
    port, travel_times = ports.choose(), Folder(roads.prepared).travel_times
    scratch.create()
    roads.cache.mkdir(parents=True, exist_ok=True)
    try:
        async with locked(scratch.root if roads.prepared.exists() else roads.cache) as lock:
            starter = Starter(build, scratch, lock, owner_pid=os.getpid())
            await roads.prepare(starter, travel_times)
            await starter.bring_up([osrm.program(roads, port)])
        yield {
            "url": f"http://{ports.HOST}:{port}",
            "places": str(roads.prepared / osrm.PLACES_FILE),
            "travel_times": str(travel_times),
        }
    finally:
        _stop_all_but(scratch, [])
