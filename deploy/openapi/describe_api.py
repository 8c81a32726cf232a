"""Writes the REST API's OpenAPI description, from the descriptors of the protos and their comments."""

import argparse
import json
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from operations import Binding, as_json
from schemas import Comments, Proto, Schema, Types, described, reference

PACKAGE = "flagfall.v1"
INTRODUCTION = """\
Dispatch for taxi, ride-hailing and courier fleets. This is Flagfall's gRPC API, as JSON.

A field that has its default value (0, false, "" or an empty list) is left out of an answer. Clients must
tolerate fields, enum values and reasons that they do not know. Descriptions use the protos' names, so
`ride_id` there is `rideId` here."""
TOKEN = {
    "type": "http",
    "scheme": "bearer",
    "bearerFormat": "JWT",
    "description": "With the claims sub, role (rider, driver or operator), iss, aud and exp.",
}
ERROR_INFO = {
    "type": "object",
    "properties": {
        "@type": {"type": "string"},
        "reason": {"type": "string", "description": "A stable word for programs, such as FARE_EXPIRED."},
        "domain": {"type": "string"},
    },
}
STATUS = {
    "type": "object",
    "properties": {
        "code": {"type": "integer", "description": "gRPC's status code."},
        "message": {"type": "string", "description": "For people."},
        "details": {"type": "array", "items": reference("ErrorInfo")},
    },
}


def describe(files: list[Proto], version: str) -> Schema:
    types = Types(files)
    tags: list[Schema] = []
    paths: dict[str, Schema] = {}
    for file in files:
        comments = Comments(file)
        for index, service in enumerate(file.service):
            tags.append(described({"name": service.name}, comments.before(("service", index))))
            for number, method in enumerate(service.method):
                if Binding.exists(method):
                    binding = Binding(types, method)
                    comment = comments.before(("service", index), ("method", number))
                    paths.setdefault(binding.path, {})[binding.verb] = binding.operation(
                        service.name, comment
                    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "Flagfall", "version": version, "description": INTRODUCTION},
        "servers": [{"url": "/"}],
        "security": [{"token": []}],
        "tags": tags,
        "paths": paths,
        "components": {
            "securitySchemes": {"token": TOKEN},
            "responses": {
                "Error": {"description": "A refusal or a failure.", **as_json(reference("Status"))}
            },
            "schemas": {**types.schemas, "ErrorInfo": ERROR_INFO, "Status": STATUS},
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("descriptors", type=Path, help="what protoc --include_source_info wrote")
    parser.add_argument("version")
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    descriptors = FileDescriptorSet.FromString(given.descriptors.read_bytes())
    files = [file for file in descriptors.file if file.package == PACKAGE]
    given.output.write_text(json.dumps(describe(files, given.version), indent=2) + "\n")


if __name__ == "__main__":
    main()
