"""Envoy's metrics, for Prometheus."""

from envoy_config.message import Message, socket_address


def admin(address: str) -> Message:
    """The rest of the admin interface can change or stop Envoy, and is refused."""
    return {
        "address": socket_address(address),
        "allow_paths": [{"exact": "/stats/prometheus"}, {"exact": "/ready"}],
    }
