"""A method's HTTP binding, as an OpenAPI operation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from google.api import annotations_pb2
from schemas import Proto, Schema, Types, described, reference

VARIABLE = re.compile(r"\{([\w.]+)\}")
RAW_BODY = ".google.api.HttpBody"
PUBLIC_ROUTES = "/v1/public/"  # These need no token.
KEY_FIELD = "idempotency_key"
STREAM_NOTE = "A stream, with one such object on each line."


def as_json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}


@dataclass(frozen=True)
class Leaf:
    """A field of a request that holds values, however deep."""

    path: str  # As the binding would name it: "driver.driver_id".
    json_path: str
    schema: Schema

    @property
    def json_name(self) -> str:
        return self.json_path.rpartition(".")[2]

    def parameter(self, name: str, place: str) -> Schema:
        schema = {key: value for key, value in self.schema.items() if key != "description"}
        parameter = {"name": name, "in": place, "required": place == "path", "schema": schema}
        return described(parameter, self.schema.get("description", ""))


def _leaves(types: Types, type_name: str, path: str = "", json_path: str = "") -> Iterator[Leaf]:
    for field in types.fields(type_name).values():
        inner, json_inner = path + field.name, json_path + field.json_name
        if types.fields(field.type_name):
            yield from _leaves(types, field.type_name, f"{inner}.", f"{json_inner}.")
        else:
            yield Leaf(inner, json_inner, types.schema_of(type_name, field))


class Binding:
    def __init__(self, types: Types, method: Proto) -> None:
        rule = method.options.Extensions[annotations_pb2.http]
        self.verb: str = rule.WhichOneof("pattern")
        self._template: str = getattr(rule, self.verb)
        self._body: str = rule.body  # "", "*" or a field's name.
        self._method = method
        self._fields = types.fields(method.input_type)
        self._leaves = {leaf.path: leaf for leaf in _leaves(types, method.input_type)}

    @staticmethod
    def exists(method: Proto) -> bool:
        return bool(method.options.HasExtension(annotations_pb2.http))

    @property
    def path(self) -> str:
        return VARIABLE.sub(lambda found: f"{{{self._leaves[found[1]].json_name}}}", self._template)

    def _parameters(self) -> Iterator[Schema]:
        in_path = VARIABLE.findall(self._template)
        for leaf in self._leaves.values():
            if leaf.path in in_path:
                yield leaf.parameter(leaf.json_name, "path")
            elif leaf.path == KEY_FIELD:
                yield leaf.parameter("Idempotency-Key", "header")
            elif self._body not in ("*", leaf.path.partition(".")[0]):
                yield leaf.parameter(leaf.json_path, "query")

    def _request_body(self) -> Schema:
        if not self._body:
            return {}
        type_name = self._method.input_type if self._body == "*" else self._fields[self._body].type_name
        return {"requestBody": {"required": True, **as_json(reference(type_name))}}

    def _success(self) -> Schema:
        if self._method.output_type == RAW_BODY:
            return {"description": "Bytes, of the type in Content-Type.", "content": {"*/*": {}}}
        description = STREAM_NOTE if self._method.server_streaming else "Success."
        return {"description": description, **as_json(reference(self._method.output_type))}

    def operation(self, service: str, comment: str) -> Schema:
        operation = {
            "operationId": self._method.name,
            "tags": [service],
            "parameters": list(self._parameters()),
            **self._request_body(),
            "responses": {"200": self._success(), "default": {"$ref": "#/components/responses/Error"}},
        }
        if self._template.startswith(PUBLIC_ROUTES):
            operation["security"] = []
        return described(operation, comment)
