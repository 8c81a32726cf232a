"""A real Prometheus, on loopback."""

import json
import urllib.parse
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from check.servers import free_ports, running
from check.tools import Json


@dataclass(frozen=True)
class Prometheus:
    address: str

    def get(self, path: str, **parameters: str) -> Json:
        """The `data` of an answer of its API."""
        url = f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with without_proxy.open(url, timeout=60) as answer:
            data: Json = json.load(answer)["data"]
        return data


@contextmanager
def prometheus(config: Path, folder: Path) -> Iterator[Prometheus]:
    server = Prometheus(f"127.0.0.1:{free_ports(1)[0]}")
    flags = {"config.file": str(config), "web.listen-address": server.address}
    with running(folder, "prometheus", flags) as process:
        process.await_success(lambda: server.get("status/config"))
        yield server
