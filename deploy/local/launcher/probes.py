"""Whether a server is ready, asked in its own protocol. Each probe returns what is wrong, or None."""

import asyncio
import ssl
import struct

from launcher.ports import HOST

LIMIT_S = 3
SILENT = "it does not answer"


async def _exchange(port: int, request: bytes, whole: bool = False) -> bytes:
    """The start of the answer, or with `whole` all that comes until the server closes. Empty for none."""
    try:
        async with asyncio.timeout(LIMIT_S):
            reader, writer = await asyncio.open_connection(HOST, port)
            try:
                writer.write(request)
                return await reader.read(-1 if whole else 65_536)
            finally:
                writer.close()
    except OSError:
        return b""


async def http(port: int, path: str) -> str | None:
    answer = await _exchange(port, f"GET {path} HTTP/1.0\r\nConnection: close\r\n\r\n".encode(), whole=True)
    head, _, body = answer.decode(errors="replace").partition("\r\n\r\n")
    return None if head.split()[1:2] == ["200"] else "; ".join(body.splitlines()) or SILENT


async def tls(host: str, port: int) -> str | None:
    """Any certificate will do, since nothing is sent."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    try:
        async with asyncio.timeout(LIMIT_S):
            (await asyncio.open_connection(host, port, ssl=context))[1].transport.abort()
    except OSError:
        return "it shows no certificate"
    return None


async def redis(port: int) -> str | None:
    return None if (await _exchange(port, b"PING\r\n")).startswith((b"+PONG", b"-NOAUTH")) else SILENT


async def redis_answers(port: int, *commands: str) -> str:
    """As they come, end to end."""
    request = "".join(f"{command}\r\n" for command in (*commands, "QUIT"))
    return (await _exchange(port, request.encode(), whole=True)).decode(errors="replace")


async def postgres(port: int, user: str) -> str | None:
    """Sends a StartupMessage. Only a server that takes connections goes on to ask for a password."""
    startup = struct.pack("!HH", 3, 0) + f"user\0{user}\0\0".encode()
    answer = await _exchange(port, struct.pack("!I", 4 + len(startup)) + startup)
    return None if answer.startswith(b"R") else "it takes no connections"


async def kafka(port: int) -> str | None:
    """Sends ApiVersions, version 0. A broker answers nothing until it has joined its cluster."""
    request = struct.pack("!hhih", 18, 0, 1, 0)
    return None if await _exchange(port, struct.pack("!I", len(request)) + request) else SILENT
