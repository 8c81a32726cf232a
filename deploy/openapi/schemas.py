"""Protobuf's messages and enums, as JSON Schema for their JSON form."""

import inspect
from collections.abc import Iterable
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field

type Schema = dict[str, Any]
type Proto = Any  # A part of a FileDescriptorProto.

SCALARS: dict[int, Schema] = {
    Field.TYPE_BOOL: {"type": "boolean"},
    Field.TYPE_DOUBLE: {"type": "number", "format": "double"},
    Field.TYPE_FLOAT: {"type": "number", "format": "float"},
    Field.TYPE_INT32: {"type": "integer", "format": "int32"},
    Field.TYPE_UINT32: {"type": "integer", "format": "int64", "minimum": 0},
    # JSON's numbers cannot hold these.
    Field.TYPE_INT64: {"type": "string", "format": "int64"},
    Field.TYPE_UINT64: {"type": "string", "format": "uint64"},
    Field.TYPE_STRING: {"type": "string"},
}
# Messages that are written as one value.
WELL_KNOWN: dict[str, Schema] = {
    ".google.protobuf.Duration": {"type": "string", "pattern": r"^-?\d+(\.\d+)?s$", "examples": ["90s"]},
    ".google.protobuf.FieldMask": {"type": "string", "examples": ["displayName,plate"]},
    ".google.protobuf.FloatValue": SCALARS[Field.TYPE_FLOAT],
    ".google.protobuf.Timestamp": {"type": "string", "format": "date-time"},
}


class Comments:
    """Those that stand before the declarations of one file."""

    def __init__(self, file: Proto) -> None:
        self._file = file
        self._by_path = {tuple(at.path): at.leading_comments for at in file.source_code_info.location}

    def before(self, *steps: tuple[str, int]) -> str:
        """before(("message_type", 2), ("field", 0)) is that of the third message's first field."""
        parent, path = self._file, []
        for name, index in steps:
            path += [parent.DESCRIPTOR.fields_by_name[name].number, index]
            parent = getattr(parent, name)[index]
        return inspect.cleandoc("\n" + self._by_path.get(tuple(path), ""))


def described(schema: Schema, text: str) -> Schema:
    return {**schema, "description": text} if text else schema


def reference(type_name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{short_name(type_name)}"}


def short_name(type_name: str) -> str:
    return type_name.rpartition(".")[2]


def _of_field(field: Proto) -> Schema:
    is_named = field.type in (Field.TYPE_MESSAGE, Field.TYPE_ENUM)
    one = WELL_KNOWN.get(field.type_name, reference(field.type_name)) if is_named else SCALARS[field.type]
    return {"type": "array", "items": one} if field.label == Field.LABEL_REPEATED else one


def _of_enum(file: Proto, comments: Comments, index: int) -> Schema:
    names = [value.name for value in file.enum_type[index].value]
    notes = [comments.before(("enum_type", index), ("value", number)) for number in range(len(names))]
    meanings = [f"- `{name}`: {note}" for name, note in zip(names, notes, strict=True) if note]
    text = "\n".join([comments.before(("enum_type", index)), "", *meanings]).strip()
    return described({"type": "string", "enum": names}, text)


def _of_message(file: Proto, comments: Comments, index: int) -> Schema:
    properties = {
        field.json_name: described(
            _of_field(field), comments.before(("message_type", index), ("field", number))
        )
        for number, field in enumerate(file.message_type[index].field)
    }
    return described({"type": "object", "properties": properties}, comments.before(("message_type", index)))


class Types:
    """The messages and enums of one package."""

    def __init__(self, files: Iterable[Proto]) -> None:
        self.schemas: dict[str, Schema] = {}
        self._messages: dict[str, Proto] = {}
        for file in files:
            comments = Comments(file)
            for index, enum in enumerate(file.enum_type):
                self.schemas[enum.name] = _of_enum(file, comments, index)
            for index, message in enumerate(file.message_type):
                self.schemas[message.name] = _of_message(file, comments, index)
                self._messages[f".{file.package}.{message.name}"] = message

    def fields(self, type_name: str) -> dict[str, Proto]:
        """Empty for anything but one of these messages."""
        message = self._messages.get(type_name)
        return {field.name: field for field in message.field} if message else {}

    def schema_of(self, type_name: str, field: Proto) -> Schema:
        return dict(self.schemas[short_name(type_name)]["properties"][field.json_name])
