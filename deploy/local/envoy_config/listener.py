"""The one HTTP address: its filters, and its routes."""

from dataclasses import dataclass
from pathlib import Path

from envoy_config import api_routes, errors, file_routes
from envoy_config.message import Message, extension, packed, set_headers, socket_address

# As JSON, the services' largest request and their largest answers are several times their size.
MAX_REQUEST_BYTES = 4 << 20
MAX_ANSWER_BYTES = 64 << 20
COMPRESSED = [
    "application/json",
    "application/grpc-web+proto",
    "application/vnd.mapbox-vector-tile",
    "application/x-protobuf",
    "image/svg+xml",
    "text/css",
    "text/html",
    "text/javascript",
]
# Any page may call. Only a bearer token opens anything, and a browser never adds one by itself.
CORS = packed(
    "extensions.filters.http.cors.v3.CorsPolicy",
    allow_origin_string_match=[{"safe_regex": {"regex": ".*"}}],
    allow_methods="GET, POST, PUT, PATCH",
    allow_headers="authorization, content-type, idempotency-key, x-request-id, "
    "grpc-timeout, x-grpc-web, x-user-agent",
    expose_headers="x-request-id, grpc-status, grpc-message, grpc-status-details-bin",
    max_age="7200",
)
# A REST call has this route until it is transcoded. It would be a direct response, but CORS passes those by.
NOT_FOUND = {
    "match": {"prefix": "/"},
    "route": {"cluster": "nowhere", "cluster_not_found_response_code": "NOT_FOUND"},
}
# The services read none of these, and gRPC resets a call for their size, their encoding or their names.
UNWANTED_HEADERS = r"cookie|.*-bin|[^:]*[^:\w.-].*"


@dataclass(frozen=True)
class Front:
    address: str  # host:port
    share: Path  # With api.pb, openapi.json and console/.
    installed_share: Path  # The same folder, where Envoy runs.


def _transcoder(descriptors: Path) -> Message:
    return extension(
        "transcoder",
        "filters.http.grpc_json_transcoder.v3.GrpcJsonTranscoder",
        proto_descriptor=str(descriptors),
        services=[*api_routes.RIDE_SERVICES, api_routes.LOCATION_SERVICE],
        print_options={"stream_newline_delimited": True},
        convert_grpc_status=True,
        url_unescape_spec="ALL_CHARACTERS",
        query_param_unescape_plus=True,
        request_validation_options={"reject_unknown_query_parameters": True},
        max_request_body_size=MAX_REQUEST_BYTES,
        max_response_body_size=MAX_ANSWER_BYTES,
    )


def _header_remover() -> Message:
    removal = {"remove_on_match": {"key_matcher": {"safe_regex": {"regex": UNWANTED_HEADERS}}}}
    return extension(
        "headers",
        "filters.http.header_mutation.v3.HeaderMutation",
        mutations={"request_mutations": [removal]},
    )


def _compressor() -> Message:
    return extension(
        "gzip",
        "filters.http.compressor.v3.Compressor",
        response_direction_config={
            "common_config": {
                "min_content_length": 1024,
                "content_type_matcher": [{"exact": kind} for kind in COMPRESSED],
            }
        },
        compressor_library=extension(
            "gzip", "compression.gzip.compressor.v3.Gzip", compression_level="BEST_SPEED", window_bits=15
        ),
    )


def _routes(front: Front) -> Message:
    return {
        "virtual_hosts": [
            {
                "name": "flagfall",
                "domains": ["*"],
                "routes": [
                    *api_routes.routes(),
                    *file_routes.routes(front.share, front.installed_share),
                    NOT_FOUND,
                ],
                "typed_per_filter_config": {"cors": CORS},
            }
        ],
        "validate_clusters": False,
        "response_headers_to_add": set_headers({"x-content-type-options": "nosniff"}),
        "max_direct_response_body_size_bytes": file_routes.MAX_FILE_BYTES,
    }


def listener(front: Front) -> Message:
    manager = extension(
        "http",
        "filters.network.http_connection_manager.v3.HttpConnectionManager",
        stat_prefix="http",
        route_config=_routes(front),
        http_filters=[
            extension("cors", "filters.http.cors.v3.Cors"),
            _header_remover(),
            _compressor(),
            extension("grpc_web", "filters.http.grpc_web.v3.GrpcWeb"),
            # The transcoder alone would keep reading a long string without end.
            extension("buffer", "filters.http.buffer.v3.Buffer", max_request_bytes=MAX_REQUEST_BYTES),
            _transcoder(front.installed_share / "api.pb"),
            extension("router", "filters.http.router.v3.Router", suppress_envoy_headers=True),
        ],
        local_reply_config=errors.local_replies(),
        # No caller is one of ours, so none may steer Envoy with x-envoy-* headers.
        use_remote_address=True,
        preserve_external_request_id=True,
        always_set_request_id_in_response=True,
        http_protocol_options={"accept_http_10": True, "default_host_for_http_10": "flagfall"},
        http2_protocol_options={"max_concurrent_streams": 1000},
        request_headers_timeout="30s",
        request_timeout="60s",
        stream_idle_timeout="60s",
    )
    return {
        "name": "http",
        "address": socket_address(front.address),
        # Or two servers could be given one port, and neither would say so.
        "enable_reuse_port": False,
        "filter_chains": [{"filters": [manager]}],
    }
