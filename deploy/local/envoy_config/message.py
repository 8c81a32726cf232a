"""Envoy's messages, as JSON."""

type Message = dict[str, object]

TYPE_PREFIX = "type.googleapis.com/"


def packed(kind: str, **fields: object) -> Message:
    """A google.protobuf.Any."""
    return {"@type": f"{TYPE_PREFIX}envoy.{kind}", **fields}


def extension(name: str, kind: str, /, **fields: object) -> Message:
    return {"name": name, "typed_config": packed(f"extensions.{kind}", **fields)}


def socket_address(host_and_port: str) -> Message:
    host, _, port = host_and_port.rpartition(":")
    return {"socket_address": {"address": host.strip("[]"), "port_value": int(port)}}


def set_headers(headers: dict[str, str]) -> list[Message]:
    return [
        {"header": {"key": key, "value": value}, "append_action": "OVERWRITE_IF_EXISTS_OR_ADD"}
        for key, value in headers.items()
    ]
