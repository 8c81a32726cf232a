"""conda writes the folder that it installs to into some programs. A package must not look there again."""

import re
from pathlib import Path

PARTS = ("main", "s2", "protobuf-c", "maps", "rclone")  # The toolchain's parts that a package takes from.
# What is kept up to date on the user's system, and what was in conda's prefix in its place.
SYSTEM_PATHS = {
    b"/ssl/cacert.pem": b"/etc/ssl/certs/ca-certificates.crt",
    b"/ssl/cert.pem": b"/etc/ssl/certs/ca-certificates.crt",
    b"/ssl/certs": b"/etc/ssl/certs",
    b"/share/zoneinfo": b"/usr/share/zoneinfo",
}
# The rest is optional, or found from the program's own path. It moves to where only root can put things.
HOME = b"/opt/flagfall/deps/main"
# PostgreSQL finds its files from its own path only if the prefix has the length that it was compiled with.
POSTGRES_PROGRAMS = (
    *("postgres", "initdb", "psql", "pg_dump", "pg_restore"),
    *("pg_basebackup", "pg_receivewal", "pg_verifybackup"),
)
FULL_LENGTH_HOME = HOME.ljust(255, b"/")


def _moved(text: bytes, prefix: bytes, home: bytes) -> bytes:
    for path, replacement in SYSTEM_PATHS.items():
        text = text.replace(prefix + path, replacement)
    return text.replace(prefix, home)


def _in_binary(data: bytes, prefix: bytes, home: bytes) -> bytes:
    """Nothing may shift. There is room, because conda pads each such string to fit a prefix of 255 bytes."""

    def rewrite(string: re.Match[bytes]) -> bytes:
        moved = _moved(string[0].rstrip(b"\0"), prefix, home)
        assert len(moved) < len(string[0]), f"no room for {moved!r}"
        return moved.ljust(len(string[0]), b"\0")

    return re.sub(re.escape(prefix) + rb"[^\0]*\0+", rewrite, data)


def replace(file: Path, deps: Path) -> None:
    original = data = file.read_bytes()
    home = FULL_LENGTH_HOME if file.name in POSTGRES_PROGRAMS else HOME
    for part in PARTS:
        prefix = bytes((deps / part).resolve())
        data = _in_binary(data, prefix, home) if b"\0" in data else _moved(data, prefix, home)
    if data != original:
        file.write_bytes(data)
