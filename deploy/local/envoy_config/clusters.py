"""How Envoy reaches the replicas of a service."""

import ipaddress
from collections.abc import Sequence
from dataclasses import dataclass

from envoy_config.message import Message, extension, packed, socket_address

RIDE = "ride"
GATEWAY = "location-gateway"
# Every open WatchRide is a request, and Envoy's own bound of 1,024 would be a small town's worth.
MAX_OPEN_CALLS = 200_000


@dataclass(frozen=True)
class Upstream:
    name: str
    addresses: Sequence[str]  # host:port. A host's name stands for all of its addresses.
    ca_file: str | None = None  # Turns on TLS.
    server_name: str | None = None  # In its certificate, if that is not the first host.

    @property
    def first_host(self) -> str:
        return self.addresses[0].rpartition(":")[0].strip("[]")


def _is_ip_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _tls(ca_file: str, server_name: str) -> Message:
    """With no client certificate, which would lend the services' standing to any caller."""
    is_address = _is_ip_address(server_name)
    expected = {"san_type": "IP_ADDRESS" if is_address else "DNS", "matcher": {"exact": server_name}}
    return extension(
        "tls",
        "transport_sockets.tls.v3.UpstreamTlsContext",
        sni="" if is_address else server_name,
        common_tls_context={
            "alpn_protocols": ["h2"],
            "tls_params": {"tls_maximum_protocol_version": "TLSv1_3"},
            "validation_context": {
                "trusted_ca": {"filename": ca_file},
                "match_typed_subject_alt_names": [expected],
            },
        },
    )


def cluster(upstream: Upstream) -> Message:
    endpoints = [{"endpoint": {"address": socket_address(address)}} for address in upstream.addresses]
    bounds = dict.fromkeys(["max_requests", "max_pending_requests", "max_retries"], MAX_OPEN_CALLS)
    http2 = {"connection_keepalive": {"interval": "20s", "timeout": "10s"}}
    described: Message = {
        "name": upstream.name,
        "type": "STATIC" if _is_ip_address(upstream.first_host) else "STRICT_DNS",
        "dns_lookup_family": "V4_PREFERRED",
        "connect_timeout": "2s",
        "load_assignment": {"cluster_name": upstream.name, "endpoints": [{"lb_endpoints": endpoints}]},
        "circuit_breakers": {"thresholds": [bounds]},
        "typed_extension_protocol_options": {
            "envoy.extensions.upstreams.http.v3.HttpProtocolOptions": packed(
                "extensions.upstreams.http.v3.HttpProtocolOptions",
                explicit_http_config={"http2_protocol_options": http2},
            )
        },
    }
    if upstream.ca_file:
        described["transport_socket"] = _tls(upstream.ca_file, upstream.server_name or upstream.first_host)
    return described
