"""Redis Cluster: three primaries with a replica each. A node keeps nothing on disk but its place in it."""

import dataclasses
import shutil
from collections.abc import Collection
from pathlib import Path

from launcher import probes, programs, servers
from launcher.layout import Build, Folder
from launcher.plan import Member, Plan
from launcher.ports import HOST
from launcher.programs import Program, Starter

HOME = "redis-cluster"
SETTINGS = {
    "cluster-enabled": "yes",
    "cluster-announce-ip": HOST,
    "cluster-node-timeout": "3000",
    # The other primaries go on while one is away, and its replica takes over however far behind it is.
    "cluster-require-full-coverage": "no",
    "cluster-replica-validity-factor": "0",
    "cluster-allow-replica-migration": "no",
    "repl-diskless-sync-delay": "0",
    "repl-diskless-load": "swapdb",
}


def _node(build: Build, plan: Plan, member: Member) -> Program:
    port, bus_port = (plan.ports[name] for name in member.port_names)
    own = {"cluster-port": str(bus_port), "dir": HOME, "cluster-config-file": f"{member.label}.conf"}
    flags = [word for name, value in (SETTINGS | own).items() for word in (f"--{name}", value)]
    alone = servers.redis(build, port)
    return dataclasses.replace(
        alone, label=member.label, command=[*alone.command, *flags], ports=[port, bus_port]
    )


def nodes(build: Build, plan: Plan) -> list[Program]:
    """Each is ready once it has joined, and a replica could take over."""
    addresses = plan.redis_addresses()

    def joined(node: Program) -> Program:
        return dataclasses.replace(node, probe=lambda: _why_not_joined(node.ports[0], addresses))

    return [joined(_node(build, plan, member)) for member in plan.redis_members()]


async def _why_not_joined(port: int, addresses: Collection[str]) -> str | None:
    answer = await probes.redis_answers(port, "CLUSTER INFO", "INFO replication", "CLUSTER NODES")
    if "cluster_state:ok" not in answer:
        return "the cluster is down" if answer else probes.SILENT
    if "master_link_status:down" in answer:
        return "it has not caught up with its primary"
    # A line of CLUSTER NODES: id, address@bus, flags, its primary, ping, pong, epoch, link, slots.
    for fields in (line.split() for line in answer.splitlines() if "@" in line):
        address = fields[1].partition("@")[0]
        if address in addresses and ("fail" in fields[2] or fields[7] != "connected"):
            return f"it has not heard from {address}"
    return None


def _formed(folder: Folder) -> Path:
    return folder.root / HOME / "formed"


async def form(build: Build, starter: Starter, plan: Plan) -> None:
    """Makes a new cluster, unless part of one is running. After `down`, its ports may have changed."""
    folder, members = starter.folder, plan.redis_members()
    labels = [member.label for member in members]
    records = {label: record for label, record in programs.read_records(folder).items() if label in labels}
    if _formed(folder).exists() and any(record.process.is_alive() for record in records.values()):
        return
    programs.stop(folder, records)
    shutil.rmtree(folder.root / HOME, ignore_errors=True)
    (folder.root / HOME).mkdir()

    strangers = [_node(build, plan, member) for member in members]
    await starter.bring_up(strangers)
    create = ["--cluster", "create", *plan.redis_addresses(), "--cluster-replicas", "1", "--cluster-yes"]
    complaint = "the Redis nodes could not form a cluster"
    await starter.run_step(labels[0], complaint, [build.tool("redis-cli"), *create], folder.root)

    def introduced(node: Program) -> Program:
        return dataclasses.replace(node, probe=lambda: _why_not_paired(node.ports[0], len(members) // 2))

    await starter.bring_up([introduced(node) for node in strangers])
    _formed(folder).touch()


async def _why_not_paired(port: int, replica_count: int) -> str | None:
    """A primary votes only for a node that it knows to be a replica."""
    known = (await probes.redis_answers(port, "CLUSTER NODES")).count("slave")
    return None if known == replica_count else f"it knows of {known} replicas"
