"""A service finds the ride replicas that are added to the name, or to the file, that it was given.

The caller is a real matcher, which greets the ride service every second. It needs no stack.
"""

import socket
import socketserver
import struct
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from support import BUILD, wait_until
from support.programs import environment

NAME = "ride.flagfall.test"
SERVING = b"\x08\x01"
REDISCOVER_PERIOD_S = 10
TYPE_A, ANSWERED, SERVER_FAILURE = 1, 0x8580, 0x8582


class NameServer(socketserver.UDPServer):
    """Gives `hosts` for any name, as a headless Service gives its pods. With no hosts, it is out of order."""

    hosts = ()

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)

    def finish_request(self, request, client_address):
        query, connection = request
        question = query[12 : query.index(b"\0", 12) + 5]
        hosts = self.hosts if int.from_bytes(question[-4:-2]) == TYPE_A else ()
        header = query[:2] + struct.pack(
            "!5H", ANSWERED if self.hosts else SERVER_FAILURE, 1, len(hosts), 0, 0
        )
        # Each record points back at the question's name, and may not be cached.
        records = [struct.pack("!3HIH", 0xC00C, TYPE_A, 1, 0, 4) + socket.inet_aton(host) for host in hosts]
        connection.sendto(header + question + b"".join(records), client_address)


class Replica:
    """Answers greetings, and counts them."""

    def __init__(self, host, port=0):
        self.host, self.calls = host, 0
        methods = {"Greet": grpc.unary_unary_rpc_method_handler(self._greet)}
        service = grpc.method_handlers_generic_handler("flagfall.internal.v1.PeerService", methods)
        self.server = grpc.server(ThreadPoolExecutor(1), [service])
        self.port = self.server.add_insecure_port(f"{host}:{port}")
        self.server.start()

    def _greet(self, request, context):
        self.calls += 1
        return SERVING

    def await_call(self):
        before = self.calls
        wait_until(lambda: self.calls > before, f"a call to {self.host}", timeout_s=90)


@pytest.fixture
def names():
    with NameServer() as server:
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture
def replicas():
    """Two hosts with one port, as pods have."""
    first = Replica("127.0.0.2")
    both = first, Replica("127.0.0.3", first.port)
    yield both
    for replica in both:
        replica.server.stop(0).wait()


@pytest.fixture
def ride_address(request, names, replicas, tmp_path):
    """With only the first replica."""
    first, _ = replicas
    names.hosts = [first.host]
    (tmp_path / "address").write_text(f"{first.host}:{first.port}\n")
    by_name = f"dns://127.0.0.1:{names.server_address[1]}/{NAME}:{first.port}"
    return f"file:{tmp_path / 'address'}" if getattr(request, "param", "") == "file" else by_name


@pytest.fixture
def matcher_log(ride_address, tmp_path):
    """Runs a matcher. Nothing serves its Redis or Kafka."""
    with socket.socket() as unserved, (tmp_path / "log").open("w") as log:
        unserved.bind(("127.0.0.1", 0))
        port = unserved.getsockname()[1]
        settings = environment(
            RIDE_ADDRESS=ride_address,
            JWT_SECRET="a secret that is long enough for HS256",
            REDIS_ADDRESS=f"127.0.0.1:{port}",
            KAFKA_BROKERS=f"127.0.0.1:{port}",
            LISTEN=f"127.0.0.4:{port}",
            METRICS_LISTEN=f"127.0.0.5:{port}",
        )
        with subprocess.Popen([BUILD / "bin/flagfall-matching"], env=settings, stderr=log) as matcher:
            yield tmp_path / "log"
            matcher.terminate()
    assert matcher.returncode == 0, (tmp_path / "log").read_text()


@pytest.mark.parametrize("ride_address", ["name", "file"], indirect=True)
def test_an_added_replica_shares_the_calls(names, replicas, matcher_log, tmp_path):
    first, second = replicas
    first.await_call()
    (tmp_path / "address").write_text(",".join(f"{it.host}:{it.port}" for it in replicas))
    names.hosts = [first.host, second.host]
    second.await_call()
    first.await_call()


@pytest.mark.long
def test_calls_go_on_while_dns_is_away(names, replicas, matcher_log):
    first, _ = replicas
    first.await_call()
    names.hosts = []
    time.sleep(3 * REDISCOVER_PERIOD_S)
    first.await_call()
    assert "the ride service" not in matcher_log.read_text()
