"""Envoy's own refusals, in the shape of the services': a google.rpc.Status with an ErrorInfo."""

from http import HTTPStatus
from typing import NamedTuple

from envoy_config.message import TYPE_PREFIX, Message

DOMAIN = "flagfall"
ENVOYS_WORDS = "%LOCAL_REPLY_BODY%"
INVALID_ARGUMENT, DEADLINE_EXCEEDED, NOT_FOUND, RESOURCE_EXHAUSTED, INTERNAL, UNAVAILABLE = 3, 4, 5, 8, 13, 14


class Refusal(NamedTuple):
    comparison: str
    status: HTTPStatus
    code: int
    reason: str
    message: str


# The first that matches is used.
REFUSALS = [
    Refusal(
        "EQ",
        HTTPStatus.NOT_FOUND,
        NOT_FOUND,
        "UNKNOWN_ROUTE",
        "nothing has this method and path. See /openapi.json",
    ),
    Refusal(
        "EQ",
        HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
        RESOURCE_EXHAUSTED,
        "REQUEST_TOO_LARGE",
        "the request's body is over 4 MiB",
    ),
    Refusal(
        "EQ",
        HTTPStatus.SERVICE_UNAVAILABLE,
        UNAVAILABLE,
        "SERVICE_UNAVAILABLE",
        "the service cannot be reached",
    ),
    Refusal(
        "EQ",
        HTTPStatus.GATEWAY_TIMEOUT,
        DEADLINE_EXCEEDED,
        "SERVICE_TIMEOUT",
        "the service did not answer in time",
    ),
    Refusal("GE", HTTPStatus.INTERNAL_SERVER_ERROR, INTERNAL, "PROXY_FAILED", ENVOYS_WORDS),
    Refusal("GE", HTTPStatus.BAD_REQUEST, INVALID_ARGUMENT, "MALFORMED_REQUEST", ENVOYS_WORDS),
]


def _mapper(refusal: Refusal) -> Message:
    status = {"default_value": refusal.status.value, "runtime_key": f"refusal.{refusal.reason}"}
    details = {"@type": f"{TYPE_PREFIX}google.rpc.ErrorInfo", "reason": refusal.reason, "domain": DOMAIN}
    return {
        "filter": {"status_code_filter": {"comparison": {"op": refusal.comparison, "value": status}}},
        "body_format_override": {
            "json_format": {"code": refusal.code, "message": refusal.message, "details": [details]}
        },
    }


def local_replies() -> Message:
    return {"mappers": [_mapper(refusal) for refusal in REFUSALS]}
