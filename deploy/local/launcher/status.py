"""What `flagfall status --json` prints. Scripts depend on every key."""

from collections.abc import Mapping

from launcher import osrm, programs, services, supervision, user_settings
from launcher.layout import Build, Folder
from launcher.plan import SERVERS, SERVICES, TOKEN_SETTINGS, Member, Plan
from launcher.records import Record


def _process(folder: Folder, plan: Plan, member: Member, record: Record | None) -> dict[str, object]:
    return {
        "name": member.name,
        "pid": record.process.pid if record and record.process.is_alive() else None,
        "exit_status": record.exit_status if record else None,
        "address": plan.address(member.label),
        "metrics": f"http://{plan.address(member.port_names[1])}" if member.name in SERVICES else None,
        "log": str(folder.log(member.label)),
    }


def _tls(settings: Mapping[str, str]) -> dict[str, str | None] | None:
    """How to check the services' certificate, if they have one."""
    if "FLAGFALL_TLS_CERT_FILE" not in settings:
        return None
    return {
        "ca_file": settings.get("FLAGFALL_RIDE_CA_FILE"),
        "server_name": settings.get("FLAGFALL_RIDE_SERVER_NAME"),
    }


def _jwt(settings: Mapping[str, str]) -> dict[str, str]:
    """What to sign a token with."""
    secret, issuer, audiences = (settings[name] for name in TOKEN_SETTINGS)
    return {"secret": secret, "issuer": issuer, "audience": audiences.split(",")[0].strip()}


def _jwks(settings: Mapping[str, str]) -> dict[str, str | None] | None:
    url, file = settings.get("FLAGFALL_JWKS_URL"), settings.get("FLAGFALL_JWKS_FILE")
    if not url and not file:
        return None
    return {"url": url, "file": file, "algorithms": settings.get("FLAGFALL_JWT_ALGORITHMS")}


def describe(build: Build, folder: Folder) -> dict[str, object]:
    plan = Plan.load(folder)
    members = list(plan.members())
    records = programs.read_records(folder)
    pids = {label: record.process.pid for label, record in records.items() if record.process.is_alive()}
    settings = plan.lasting_settings(folder)
    places = plan.roads(build, folder).prepared / osrm.PLACES_FILE
    endpoints = services.endpoints(plan)
    if "kafka" not in records:  # As after --without kafka.
        endpoints["kafka"] = plan.settings.get("FLAGFALL_KAFKA_BROKERS", endpoints["kafka"])
    supervisor = supervision.record(folder)
    return {
        "running": all(member.label in pids for member in members),
        "endpoints": endpoints,
        "pids": {
            name: [pids[member.label] for member in members if member.name == name and member.label in pids]
            for name in SERVICES + SERVERS
        },
        "supervisor": supervisor.process.pid if supervisor else None,
        "domain": plan.domain,
        "public_url": plan.public_url,
        "logs": str(folder.logs),
        "trails": settings["FLAGFALL_TRAIL_DIR"],
        "jwt": _jwt(settings),
        "tls": _tls(plan.settings),
        "jwks": _jwks(plan.settings),
        "map": user_settings.printable(plan.map_file) if plan.map_file and plan.router == "osrm" else None,
        "settings": user_settings.shown(plan.settings | (plan.settings_until_down if pids else {})),
        "places": str(places) if plan.router == "osrm" and places.exists() else None,
        "processes": [_process(folder, plan, member, records.get(member.label)) for member in members],
    }
