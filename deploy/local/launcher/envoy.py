"""Envoy, the stack's HTTP address. It watches two files, and so follows a change without a restart."""

import json
from collections.abc import Iterable
from pathlib import Path

from envoy_config import clusters, overload
from envoy_config.listener import Front, listener
from envoy_config.message import Message, packed
from launcher import probes
from launcher.failure import Failure
from launcher.layout import Build, Folder
from launcher.plan import Plan
from launcher.programs import Program

# Relative to the stack's folder, where it works.
LISTENERS = Path("envoy/listeners.json")
CLUSTERS = Path("envoy/clusters.json")
# It has no admin interface, which any user of this machine could stop it by.
BOOTSTRAP = {
    "node": {"id": "local", "cluster": "flagfall"},
    "dynamic_resources": {
        "lds_config": {"path_config_source": {"path": f"./{LISTENERS}"}},
        "cds_config": {"path_config_source": {"path": f"./{CLUSTERS}"}},
    },
    "overload_manager": overload.manager(),
    "stats_config": {"stats_matcher": {"reject_all": True}},
}


def _publish(file: Path, kind: str, resources: Iterable[Message]) -> None:
    """Envoy notices only a file that is moved into place."""
    file.parent.mkdir(exist_ok=True)
    unfinished = file.with_suffix(".unfinished")
    unfinished.write_text(json.dumps({"resources": [packed(kind, **one) for one in resources]}, indent=1))
    unfinished.rename(file)


def _upstream(plan: Plan, name: str) -> clusters.Upstream:
    addresses = [plan.address(member.label) for member in plan.members() if member.name == name]
    # The stack's services share one certificate, so they are all called in the same way.
    has_tls = "FLAGFALL_TLS_CERT_FILE" in plan.settings
    ca_file = plan.settings["FLAGFALL_RIDE_CA_FILE"] if has_tls else None
    return clusters.Upstream(name, addresses, ca_file, plan.settings.get("FLAGFALL_RIDE_SERVER_NAME"))


def configure(build: Build, folder: Folder, plan: Plan) -> None:
    upstreams = [_upstream(plan, name) for name in (clusters.RIDE, clusters.GATEWAY)]
    front = Front(plan.address("envoy"), build.share, build.share)
    _publish(folder.root / CLUSTERS, "config.cluster.v3.Cluster", map(clusters.cluster, upstreams))
    _publish(folder.root / LISTENERS, "config.listener.v3.Listener", [listener(front)])


def program(build: Build, plan: Plan) -> Program:
    for needed in (build.envoy, build.share / "api.pb"):
        if not needed.exists():
            raise Failure(f"{needed} is missing. Run `make build`")
    port = plan.ports["envoy"]
    return Program(
        label="envoy",
        command=[
            build.envoy,
            *("--config-yaml", json.dumps(BOOTSTRAP)),
            *("--concurrency", "1"),
            *("--log-level", "warn"),
            "--disable-hot-restart",  # Which would need a name of its own among the machine's Envoys.
        ],
        ports=[port],
        probe=lambda: probes.http(port, "/healthz"),
    )
