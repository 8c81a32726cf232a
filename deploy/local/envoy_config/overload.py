"""What Envoy does before it runs out of memory. It holds a body before any token is checked."""

from envoy_config.message import Message, extension

MAX_CONNECTIONS = 50_000
USUAL_HEAP_MIB = 640
HEAP = "envoy.resource_monitors.fixed_heap"
# Refusing new requests is not enough, because those that have begun can still send their bodies.
SHED_POINTS = ("http1_server_abort_dispatch", "http2_server_go_away_and_close_on_dispatch")


def _when_heap_is(share: float, name: str) -> Message:
    return {"name": name, "triggers": [{"name": HEAP, "threshold": {"value": share}}]}


def manager(heap_mib: int = USUAL_HEAP_MIB) -> Message:
    return {
        "refresh_interval": "0.1s",
        "resource_monitors": [
            extension(
                "envoy.resource_monitors.global_downstream_max_connections",
                "resource_monitors.downstream_connections.v3.DownstreamConnectionsConfig",
                max_active_downstream_connections=MAX_CONNECTIONS,
            ),
            extension(
                HEAP, "resource_monitors.fixed_heap.v3.FixedHeapConfig", max_heap_size_bytes=heap_mib << 20
            ),
        ],
        "actions": [_when_heap_is(0.9, "envoy.overload_actions.shrink_heap")],
        "loadshed_points": [_when_heap_is(1, f"envoy.load_shed_points.{point}") for point in SHED_POINTS],
    }
