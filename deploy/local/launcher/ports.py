"""Loopback ports."""

import contextlib
import random
import socket
from collections.abc import Collection

from launcher.failure import Failure

HOST = "127.0.0.1"
# Below those that Linux gives to outgoing connections, one of which could take a dead process's port.
CANDIDATES = range(10_000, 32_768)

# A port looks free until its process listens, and again while that process is dead. A socket named after the
# port keeps other launchers from choosing it. It lasts as long as this launcher, or its supervisor.
_reservations: list[socket.socket] = []


def is_free(port: int) -> bool:
    with contextlib.suppress(OSError), socket.create_server((HOST, port)):
        return True
    return False


def choose(preferred: int | None = None, avoid: Collection[int] = ()) -> int:
    others = [port for port in random.sample(CANDIDATES, 200) if port not in avoid]
    for port in [preferred, *others]:
        if port is not None and reserve(port) and is_free(port):
            return port
    raise Failure(f"found no free port on {HOST} from {CANDIDATES[0]} to {CANDIDATES[-1]}")


def reservation_descriptors() -> list[int]:
    return [reservation.fileno() for reservation in _reservations]


def reserve(port: int) -> bool:
    reservation = socket.socket(socket.AF_UNIX)
    try:
        reservation.bind(f"\0flagfall-port-{port}")
    except OSError:
        reservation.close()
        return False
    _reservations.append(reservation)
    return True
