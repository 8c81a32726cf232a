"""Flagfall's own services, wired to the stack's servers."""

import os

from launcher import front, probes, servers
from launcher.layout import Build, Folder
from launcher.plan import Member, Plan
from launcher.ports import HOST
from launcher.programs import Program

CALLING_BY_TLS = ("CA_FILE", "SERVER_NAME", "CERT_FILE", "KEY_FILE")
SERVER_SETTINGS = {
    "FLAGFALL_DISK_DIR": "postgres",
    "FLAGFALL_KAFKA_LONG_POLLS": "true",
    "FLAGFALL_POSTGRES_CONNECTIONS": "8",
    "FLAGFALL_POSTGRES_LIFETIME_S": "120",
}


def endpoints(plan: Plan) -> dict[str, str | None]:
    return {
        "gateway": plan.address("location-gateway-1"),
        "ride": plan.address("ride-1"),
        "redis": plan.redis_addresses()[0],
        "kafka": plan.address("kafka"),
        "postgres": servers.postgres_url(plan.ports["postgres"], plan.postgres_password),
        "osrm": f"http://{plan.address('osrm')}" if plan.router == "osrm" else None,
        "http": f"http://{plan.address('envoy')}",
    }


def _replicas(plan: Plan, name: str, caller: Member) -> str:
    """A replica calls the one of its own number while that one lives, and otherwise the next."""
    numbers = [(caller.replica + i) % plan.replicas + 1 for i in range(plan.replicas)]
    return "ipv4:" + ",".join(plan.address(f"{name}-{number}") for number in numbers)


def _logins(plan: Plan) -> dict[str, str]:
    """To those of the stack's own servers that the services use."""
    logins = {}
    if plan.domain and "FLAGFALL_REDIS_ADDRESS" not in plan.settings:
        logins["FLAGFALL_REDIS_PASSWORD"] = plan.redis_password
    if plan.domain and "FLAGFALL_KAFKA_BROKERS" not in plan.settings:
        logins["FLAGFALL_KAFKA_SASL"] = "PLAIN"
        logins["FLAGFALL_KAFKA_USER"] = servers.KAFKA_USER
        logins["FLAGFALL_KAFKA_PASSWORD"] = plan.kafka_password
    return logins


def _environment(folder: Folder, plan: Plan, member: Member) -> dict[str, str]:
    """The user's settings come last, so that a service can be pointed at another server."""
    at = endpoints(plan)
    uses_cluster = plan.redis_cluster and "FLAGFALL_REDIS_ADDRESS" not in plan.settings
    wiring = {
        "FLAGFALL_REDIS_ADDRESS": at["redis"],
        "FLAGFALL_REDIS_CLUSTER_NODES": ",".join(plan.redis_addresses()) if uses_cluster else None,
        "FLAGFALL_KAFKA_BROKERS": at["kafka"],
        "FLAGFALL_POSTGRES_URL": at["postgres"],
        "FLAGFALL_OSRM_URL": at["osrm"],
        "FLAGFALL_TRAVEL_TIMES_FILE": str(folder.travel_times) if plan.router == "osrm" else None,
        "FLAGFALL_HEALTH_FILE": str(folder.health),
        "FLAGFALL_PUBLIC_URL": plan.public_url,
        **(SERVER_SETTINGS if plan.domain else {}),
        "FLAGFALL_DOZE_AFTER_MS": "10000" if plan.domain and plan.replicas == 1 else None,
        "FLAGFALL_RIDE_ADDRESS": f"file:{folder.root / front.REPLICA_LISTS['--ride']}",
        "FLAGFALL_TRAIL_WRITER": _replicas(plan, "trail-writer", member),
        **_logins(plan),
        # The stack's services share one certificate, so they are all called in the same way.
        **{
            f"FLAGFALL_TRAIL_WRITER_{name}": plan.settings.get(f"FLAGFALL_RIDE_{name}")
            for name in CALLING_BY_TLS
        },
    }
    # gRPC and libcurl would send even loopback calls to a proxy, and libpq obeys PGSSLMODE and the like.
    unproxied = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(("PG", "FLAGFALL_"))},
        "no_proxy": f"{unproxied},{HOST}" if unproxied else HOST,
        **{name: value for name, value in wiring.items() if value and f"{name}_FILE" not in plan.settings},
        **plan.lasting_settings(folder),
        **plan.settings,
        **plan.settings_until_down,
    }


def program(build: Build, folder: Folder, plan: Plan, member: Member, health_path: str) -> Program:
    executable = build.service(member.name)
    grpc, metrics = member.port_names
    return Program(
        label=member.label,
        command=[executable, "--listen", plan.address(grpc), "--metrics-listen", plan.address(metrics)],
        ports=[plan.ports[grpc], plan.ports[metrics]],
        probe=lambda: probes.http(plan.ports[metrics], health_path),
        environment={"TZDIR": str(build.zones)} | _environment(folder, plan, member),
        stops_first=True,
    )
