"""A stack without a gateway, and trials in which a fresh server takes the gateway's place under load."""

import contextlib
import itertools
import re
import resource
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness.cpu import cpu_s
from ingest_rig.ledger import first_sequence
from ingest_rig.phones import PROGRAMS, Phones
from launcher import ports
from support.api import pb
from support.keys import Certificate
from support.programs import BUILD, environment
from support.stack import Stack
from support.waiting import wait_until

PARTITIONS = 8
SETTLING_S = 2
SPARE_FILES = 200
KB_AT_BOTH_ENDS = 200  # Of a stream, with room to spare.


@dataclass
class Trial:
    number: int
    server: subprocess.Popen
    phones: Phones
    pids: dict
    metrics_port: int
    dropped: int = 0  # As the gateway counted them. This and `counts` are known once the trial is over.
    counts: dict | None = None

    def cpu_s(self):
        return {name: cpu_s(pid) for name, pid in self.pids.items()}

    def cores(self, seconds):
        """What each process uses over the next seconds, and the pings sent in a second."""
        before, sent, start = self.cpu_s(), self.phones.ask()["sent"], time.monotonic()
        time.sleep(seconds)
        after, sent, elapsed_s = self.cpu_s(), self.phones.ask()["sent"] - sent, time.monotonic() - start
        return {name: (after[name] - before[name]) / elapsed_s for name in after}, sent / elapsed_s

    def us_per_ping(self, seconds, connects_per_second=None):
        """Connects the phones, and gives each process's CPU time for a ping once they have settled."""
        self.phones.connect(connects_per_second)
        time.sleep(SETTLING_S)
        cores, rate = self.cores(seconds)
        return {name: 1e6 * share / rate for name, share in cores.items()}

    def resident_kb(self):
        status = Path(f"/proc/{self.server.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) * 1024 / 1000

    def fates(self):
        """How many pings the gateway has logged, refused and dropped."""
        page = _get(self.metrics_port, "/metrics")
        return {
            fate: sum(map(int, re.findall(rf"^flagfall_pings_{fate}_total\S* (\d+)", page, re.MULTILINE)))
            for fate in ("logged", "refused", "dropped")
        }

    def settled_fates(self):
        """Once they add up to what was sent, or after ten seconds."""
        deadline = time.monotonic() + 10
        while sum((fates := self.fates()).values()) < self.counts["sent"] and time.monotonic() < deadline:
            time.sleep(0.1)
        return fates

    def unaccounted(self, logged):
        return self.counts["sent"] - self.counts["refused"] - self.dropped - logged[self.number]


def _get(port, path):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"http://{ports.HOST}:{port}{path}"
    ) as page:
        return page.read().decode()


def _succeeds(attempt):
    with contextlib.suppress(OSError):
        attempt()
        return True
    return False


class Rig:
    def __init__(self, stack, streams, gather_ms):
        self.stack, self._gather_ms = stack, gather_ms
        self._numbers = itertools.count(1)
        self._authority = Certificate.authority(stack.folder)
        self._certificate = self._authority.issue()
        self._pem = stack.folder / "server.pem"
        self._pem.write_bytes(b"".join(path.read_bytes() for path in self._certificate))
        self._tokens = {f"driver-{n:05}": stack.token("driver", f"driver-{n:05}") for n in range(streams)}
        operator = stack.operator()
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda id: operator.PutDriver(driver=pb.Driver(driver_id=id)), self._tokens))

    @contextlib.contextmanager
    def trial(self, kind, streams, tls=True):
        """`kind` is "gateway", "textbook" or "floor", of which only the first can do without TLS.

        The phones have not connected yet.
        """
        self.stack.redis("FLUSHALL")
        number, port, metrics_port = next(self._numbers), ports.choose(), ports.choose()
        with contextlib.ExitStack() as cleanup:
            server = cleanup.enter_context(self._serve(kind, port, metrics_port, tls))
            phones = self._phones(kind, streams, port, number, tls)
            cleanup.callback(phones.close)
            pids = {name: self.stack.process(name)["pid"] for name in ("redis", "kafka")}
            pids |= {"server": server.pid, "phones": phones.process.pid}
            trial = Trial(number, server, phones, pids, metrics_port)
            yield trial
            trial.counts = phones.fall_silent()
            if kind == "gateway":
                trial.dropped = trial.settled_fates()["dropped"]

    def _phones(self, kind, streams, port, number, tls):
        file = self.stack.folder / "tokens"
        drivers = itertools.islice(self._tokens.items(), streams)
        file.write_text("".join(f"{id} {id if kind == 'textbook' else token}\n" for id, token in drivers))
        trust = [self._authority.file] if tls else []
        return Phones(streams, port, self.stack.endpoints["redis"], file, first_sequence(number), *trust)

    @contextlib.contextmanager
    def _serve(self, kind, port, metrics_port, tls):
        at, jwt, address = self.stack.endpoints, self.stack.status["jwt"], f"{ports.HOST}:{port}"
        command = {
            "gateway": [BUILD / "bin/flagfall-location-gateway"],
            "textbook": [
                PROGRAMS / "ingest-textbook",
                address,
                at["redis"].rpartition(":")[2],
                at["kafka"],
                self._pem,
            ],
            "floor": [PROGRAMS / "ingest-floor", address, self._pem, str(self._gather_ms)],
        }[kind]
        settings = environment(
            LISTEN=address,
            METRICS_LISTEN=f"{ports.HOST}:{metrics_port}",
            REDIS_ADDRESS=at["redis"],
            KAFKA_BROKERS=at["kafka"],
            RIDE_ADDRESS=at["ride"],
            JWT_SECRET=jwt["secret"],
            JWT_ISSUER=jwt["issuer"],
            JWT_AUDIENCE=jwt["audience"],
            GATHER_MS=self._gather_ms,
            LOG_LEVEL="warn",
            **{"TLS_CERT_FILE": self._certificate.file, "TLS_KEY_FILE": self._certificate.key_file}
            if tls
            else {},
        )
        with subprocess.Popen(command, env=settings, stdout=sys.stderr) as server:
            try:
                wait_until(
                    lambda: _succeeds(lambda: socket.create_connection((ports.HOST, port)).close()), kind
                )
                if kind == "gateway":
                    wait_until(
                        lambda: _succeeds(lambda: _get(metrics_port, "/readyz")), "the gateway to be ready"
                    )
                yield server
            finally:
                server.kill()


def most_streams():
    """How many one gateway and the phones can have on this machine, and what bounds that."""
    free_kb = int(re.search(r"MemAvailable:\s+(\d+)", Path("/proc/meminfo").read_text())[1])
    return min(
        (resource.getrlimit(resource.RLIMIT_NOFILE)[1] - SPARE_FILES, "open files"),
        (free_kb // KB_AT_BOTH_ENDS, "memory"),
    )


@contextlib.contextmanager
def running_rig(streams, gather_ms):
    most, bound = most_streams()
    if streams > most:
        raise SystemExit(f"This machine has {bound} for {most} streams, and not for {streams}.")
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with tempfile.TemporaryDirectory(prefix="flagfall-ingest-") as folder:
        absent = ("location-gateway", "matching", "trail-writer")
        stack = Stack(folder, ["--router=none"], {"KAFKA_PARTITIONS": PARTITIONS}, without=absent)
        try:
            stack.up()
            yield Rig(stack, streams, gather_ms)
        finally:
            stack.down()
