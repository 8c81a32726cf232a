"""Servers of the toolchain that run for the length of a check."""

import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from check.tools import TOOLS, Refused

START_LIMIT_S = 180


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        servers = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    log: Path

    def await_success(self, ask: Callable[[], object]) -> None:
        deadline = time.monotonic() + START_LIMIT_S
        while self.process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.5)
            with suppress(Refused, OSError):
                ask()
                return
        raise Refused(f"{self.log.stem} did not start. Its log ends:\n{self.log.read_text()[-2000:]}")


@contextmanager
def running(folder: Path, program: str, flags: Mapping[str, str]) -> Iterator[Server]:
    command = [str(TOOLS / program), *(f"--{name}={value}" for name, value in flags.items())]
    log = folder / f"{program}.log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=folder, env={}, stdout=output, stderr=output) as process,
    ):
        try:
            yield Server(process, log)
        finally:
            process.kill()  # Its data is thrown away.
