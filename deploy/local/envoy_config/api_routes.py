"""The routes to the services.

They match gRPC's paths, which REST calls have too once they are transcoded. Only flagfall.v1 has any, so no
path or content type leads to an internal service.
"""

from envoy_config.clusters import GATEWAY, RIDE
from envoy_config.message import Message, extension

PACKAGE = "flagfall.v1"
RIDE_SERVICES = [
    f"{PACKAGE}.{name}Service" for name in ("Fleet", "Notification", "Overview", "Payment", "People", "Ride")
]
LOCATION_SERVICE = f"{PACKAGE}.LocationService"

IS_GRPC = {"name": "content-type", "string_match": {"prefix": "application/grpc"}}
# These are the failures after which the call is known not to have begun.
NEXT_REPLICA = {
    "retry_on": "connect-failure,refused-stream,reset-before-request",
    "num_retries": 7,
    "retry_back_off": {"base_interval": "0.005s", "max_interval": "0.05s"},
    "retry_host_predicate": [extension("others", "retry.host.previous_hosts.v3.PreviousHostsPredicate")],
    "host_selection_retry_max_attempts": 8,
}
UNARY = {"timeout": "30s"}
# A ride can go without a change for as long as it likes. The service ends the stream with the token.
STREAM = {"timeout": "0s", "idle_timeout": "0s"}


def _route(match: dict[str, str], cluster: str, limits: dict[str, str]) -> Message:
    return {
        "match": {**match, "headers": [IS_GRPC]},
        "route": {"cluster": cluster, "retry_policy": NEXT_REPLICA, **limits},
    }


def routes() -> list[Message]:
    return [
        _route({"path": f"/{LOCATION_SERVICE}/ReportLocation"}, GATEWAY, UNARY),
        _route({"path": f"/{PACKAGE}.RideService/WatchRide"}, RIDE, STREAM),
        *(_route({"prefix": f"/{service}/"}, RIDE, UNARY) for service in RIDE_SERVICES),
    ]
