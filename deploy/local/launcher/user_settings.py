"""The FLAGFALL_* settings that the user gives to `up`. A secret NAME can be given as NAME_FILE instead."""

import functools
import os
import re
from collections.abc import Mapping

from launcher.failure import Failure

TOKEN_KEY = "FLAGFALL_JWT_SECRET"
TOKEN_KEY_FILE = f"{TOKEN_KEY}_FILE"
MAX_SECRET_BYTES = 16_384
ONE_LINE = re.compile(r"[\r\n]*(\S(?:[^\r\n]*\S)?)(?:[\r\n][\r\n \t]*)?")
# Given the first, the stack's own gateways and matchers cannot call its ride service without the second.
NEEDS = {
    "FLAGFALL_TLS_CERT_FILE": "FLAGFALL_RIDE_CA_FILE",
    "FLAGFALL_TLS_CLIENT_CA_FILE": "FLAGFALL_RIDE_CERT_FILE",
}


def from_environment() -> dict[str, str]:
    given = {name: value for name, value in os.environ.items() if name.startswith("FLAGFALL_")}
    # The status has to show the key that the services hold, whatever becomes of its file.
    if path := given.pop(TOKEN_KEY_FILE, None):
        if given.get(TOKEN_KEY):
            raise Failure(f"set {TOKEN_KEY} or {TOKEN_KEY_FILE}, not both")
        given[TOKEN_KEY] = _read_token_key(path)
    # The services work in the stack's folder, where a relative path would lead somewhere else.
    return {
        name: os.path.abspath(value) if name.endswith("_FILE") and os.path.exists(value) else value
        for name, value in given.items()
    }


def merged(remembered: Mapping[str, str], given: Mapping[str, str]) -> dict[str, str]:
    """An empty setting is forgotten, and a secret in one form replaces the same secret in the other."""
    replaced = {name.removesuffix("_FILE") for name, value in given.items() if value}
    kept = {name: value for name, value in remembered.items() if name.removesuffix("_FILE") not in replaced}
    return {name: value for name, value in {**kept, **given}.items() if value}


def check(settings: Mapping[str, str]) -> None:
    for given, needed in NEEDS.items():
        if given in settings and needed not in settings:
            raise Failure(f"{given} needs {needed}, or the stack's services cannot call each other")


@functools.cache  # A pipe can be read only once.
def _read_token_key(path: str) -> str:
    """Accepts what common/config/secret_file.c does, and like it quotes neither the path nor the text."""
    subject = f"the file named by {TOKEN_KEY_FILE}"
    try:
        with open(path, "rb") as file:
            contents = file.read(MAX_SECRET_BYTES + 1)
    except OSError as error:
        raise Failure(f"{subject} cannot be read: {error.strerror}") from None
    if len(contents) > MAX_SECRET_BYTES:
        raise Failure(f"{subject} is over {MAX_SECRET_BYTES} bytes, too long for a secret")
    text = contents.decode("utf-8-sig", errors="replace")
    if "\0" in text or "\N{REPLACEMENT CHARACTER}" in text:
        raise Failure(f"{subject} must be text in UTF-8, not UTF-16, another encoding or raw bytes")
    if not text.strip():
        raise Failure(f"{subject} is empty")
    if not (line := ONE_LINE.fullmatch(text)):
        raise Failure(f"{subject} must have one line, with no space at its start or its end")
    return line[1]
