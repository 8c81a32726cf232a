"""The generated stubs, tokens, and the API's errors."""

import base64
import contextlib
import hmac
import importlib
import json
import os
import sys
from types import SimpleNamespace
from typing import NamedTuple

import pytest
from google.protobuf.message_factory import GetMessageClass
from google.rpc import error_details_pb2, status_pb2

from support.programs import BUILD

# gRPC reads these on import. Without them it writes a notice into the output of each program that we run.
os.environ.update(GRPC_ENABLE_FORK_SUPPORT="0", GRPC_VERBOSITY="ERROR")
import grpc


class Method(NamedTuple):
    stub: type
    request: type
    endpoint: str  # For Stack.channel.
    streams: bool
    path: str


# Every message and enum value of proto/flagfall: pb.QuoteFareRequest, pb.RIDE_STATE_ACCEPTED.
pb = SimpleNamespace()
METHODS = {}
ENDPOINTS = {"LocationService": "gateway", "TrailService": "trail-writer"}


def _load_stubs():
    stubs = BUILD / "python"
    sys.path.insert(0, str(stubs))
    names = [".".join(path.relative_to(stubs).with_suffix("").parts) for path in stubs.rglob("*_pb2.py")]
    if not names:
        raise pytest.UsageError(f"There are no stubs in {stubs}. Run `make build`.")
    # The public API comes last, so that its names win.
    modules = [importlib.import_module(name) for name in sorted(names)]
    for module in modules:
        vars(pb).update({name: value for name, value in vars(module).items() if name[0].isupper()})
    for module in modules:
        for service in module.DESCRIPTOR.services_by_name.values():
            stub = getattr(importlib.import_module(f"{module.__name__}_grpc"), f"{service.name}Stub")
            endpoint = ENDPOINTS.get(service.name, "ride")
            for method in service.methods:
                request = GetMessageClass(method.input_type)
                path = f"/{service.full_name}/{method.name}"
                METHODS[method.name] = Method(stub, request, endpoint, method.server_streaming, path)


_load_stubs()


def channel_options():
    options = {
        "grpc.enable_http_proxy": 0,
        "grpc.use_local_subchannel_pool": 1,
        "grpc.initial_reconnect_backoff_ms": 100,
        "grpc.max_reconnect_backoff_ms": 200,
    }
    return list(options.items())


def open_channel(address):
    return grpc.insecure_channel(address, channel_options())


def sign_token(secret, claims):
    """HS256. A claim of None is left out."""

    def encode(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=").decode()

    parts = [{"alg": "HS256", "typ": "JWT"}, {k: v for k, v in claims.items() if v is not None}]
    signed = ".".join(encode(json.dumps(part).encode()) for part in parts)
    return f"{signed}.{encode(hmac.digest(secret.encode(), signed.encode(), 'sha256'))}"


def reason_of(error):
    """The reason in a failed call's ErrorInfo, or None."""
    details = dict(list(error.trailing_metadata() or ())).get("grpc-status-details-bin", b"")
    info = error_details_pb2.ErrorInfo()
    found = any(detail.Unpack(info) for detail in status_pb2.Status.FromString(details).details)
    return info.reason if found else None


@contextlib.contextmanager
def refused(code, reason=None, naming=""):
    """with refused("INVALID_ARGUMENT", "INVALID_FIELD", naming="pickup.location"): ..."""
    __tracebackhide__ = True
    with pytest.raises(grpc.RpcError) as caught:
        yield caught
    error = caught.value
    assert error.code().name == getattr(code, "name", code), error.details()
    assert reason is None or reason_of(error) == reason, error.details()
    assert naming in error.details()
