"""Prints Envoy's configuration for a deployment, as JSON. Start Envoy with `envoy -c FILE.json`."""

import argparse
import json
import re
from pathlib import Path

from envoy_config import clusters, overload, statistics
from envoy_config.listener import Front, listener
from envoy_config.message import Message

SMALLEST_HEAP_MIB = 128


def host_and_port(text: str) -> str:
    if not re.fullmatch(r"([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}", text):
        raise argparse.ArgumentTypeError(f'"{text}" is not HOST:PORT')
    return text


def share_folder(text: str) -> Path:
    if not Path(text, "api.pb").is_file():
        raise argparse.ArgumentTypeError(f"{text} has no api.pb. Give the share folder of a build")
    return Path(text).absolute()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("share", type=share_folder, help="the folder with api.pb, openapi.json and console/")
    add("--installed-at", type=Path, help="where Envoy will find that folder, if it is somewhere else")
    add("--listen", type=host_and_port, default="0.0.0.0:8080", help="for REST, gRPC-Web and the console")
    add("--metrics-listen", type=host_and_port, default="0.0.0.0:9901", help="for /stats/prometheus")
    add("--ride", type=host_and_port, default="ride:7400", help="the ride service")
    add("--gateway", type=host_and_port, default="location-gateway:7401", help="the location gateways")
    add("--ca-file", help="the CA of the services' certificates, which turns on TLS to them")
    add("--server-name", help="the name in those certificates, if it is not the host that is called")
    add("--heap-mib", type=int, default=overload.USUAL_HEAP_MIB, help="over this, it closes connections")
    given = parser.parse_args()
    if given.heap_mib < SMALLEST_HEAP_MIB:
        parser.error(f"--heap-mib must be at least {SMALLEST_HEAP_MIB}")
    if given.server_name and not given.ca_file:
        parser.error("--server-name needs --ca-file")
    return given


def bootstrap(given: argparse.Namespace) -> Message:
    front = Front(given.listen, given.share, given.installed_at or given.share)
    upstreams = [
        clusters.Upstream(name, [address], given.ca_file, given.server_name)
        for name, address in ((clusters.RIDE, given.ride), (clusters.GATEWAY, given.gateway))
    ]
    return {
        "admin": statistics.admin(given.metrics_listen),
        "overload_manager": overload.manager(given.heap_mib),
        "static_resources": {
            "listeners": [listener(front)],
            "clusters": [clusters.cluster(upstream) for upstream in upstreams],
        },
    }


if __name__ == "__main__":
    print(json.dumps(bootstrap(parse_arguments()), indent=1))
