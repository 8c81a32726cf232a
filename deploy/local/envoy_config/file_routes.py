"""The routes that Envoy answers itself: the console, the OpenAPI description and its own health.

Each file has a route, and is read once. So no request's path ever reaches the file system.
"""

import hashlib
import mimetypes
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from envoy_config.message import Message, set_headers

MAX_FILE_BYTES = 8 << 20
CONSOLE = "/console/"
# The console holds an operator's token, so it runs no script but its own files, and calls no other server.
# A map's tiles are images, and can come from anywhere.
CONSOLE_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data: blob: http: https:; "
    "object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-frame-options": "DENY",
    "referrer-policy": "strict-origin",
}
# Python's own table, whatever this machine's /etc/mime.types says.
CONTENT_TYPES = mimetypes.MimeTypes().types_map[True]


def _content_type(file: Path) -> str:
    kind = CONTENT_TYPES.get(file.suffix, "application/octet-stream")
    return f"{kind}; charset=utf-8" if kind.startswith("text/") else kind


def _file(path: str, file: Path, installed: Path, headers: dict[str, str]) -> Iterator[Message]:
    tag = f'W/"{hashlib.sha256(file.read_bytes()).hexdigest()[:20]}"'
    headers = {**headers, "etag": tag, "cache-control": "no-cache"}
    reading = {"name": ":method", "string_match": {"safe_regex": {"regex": "GET|HEAD"}}}
    cached = {"name": "if-none-match", "string_match": {"contains": tag}}
    yield {
        "match": {"path": path, "headers": [reading, cached]},
        "direct_response": {"status": 304},
        "response_headers_to_add": set_headers(headers),
    }
    yield {
        "match": {"path": path, "headers": [reading]},
        "direct_response": {"status": 200, "body": {"filename": str(installed)}},
        "response_headers_to_add": set_headers({**headers, "content-type": _content_type(file)}),
    }


def _to_console(path: str) -> Message:
    """Relative, because a load balancer in front may speak another scheme."""
    return {
        "match": {"path": path},
        "direct_response": {"status": 302},
        "response_headers_to_add": set_headers({"location": CONSOLE}),
    }


def routes(share: Path, installed_share: Path) -> Iterator[Message]:
    """The files are in `share` now, and in `installed_share` when Envoy reads them."""
    yield {
        "match": {"path": "/healthz"},
        "direct_response": {"status": 200, "body": {"inline_string": "ok\n"}},
    }
    yield from map(_to_console, ("/", CONSOLE.rstrip("/")))
    for file in share.glob("openapi.json"):
        yield from _file("/openapi.json", file, installed_share / file.name, {})
    for file in sorted(filter(Path.is_file, (share / "console").rglob("*"))):
        name = file.relative_to(share)
        path = f"/{quote(name.as_posix())}"
        for alias in dict.fromkeys([path, path.removesuffix("index.html")]):
            yield from _file(alias, file, installed_share / name, CONSOLE_HEADERS)
