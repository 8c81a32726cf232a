"""A matcher beside a ride service from before the batch methods, as in the middle of an upgrade."""

import contextlib
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc

from launcher import ports
from support.programs import BUILD, environment
from support.waiting import PATIENCE_S

NEWER_METHODS = ("ProposeOffers", "GiveUpRides")


class _Relay(grpc.GenericRpcHandler):
    def __init__(self, channel):
        self._channel = channel
        self.refused_methods = set()

    def service(self, call):
        if (name := call.method.rpartition("/")[2]) in NEWER_METHODS:
            self.refused_methods.add(name)
            return None
        forward = self._channel.unary_unary(call.method)
        token = [pair for pair in call.invocation_metadata if pair[0] == "authorization"]
        return grpc.unary_unary_rpc_method_handler(lambda request, _: forward(request, PATIENCE_S, token))


@contextlib.contextmanager
def older_ride_service(stack):
    """Passes the older methods on to the stack's. Yields its address, and the methods that it has refused."""
    relay = _Relay(stack.channel("ride"))
    server = grpc.server(ThreadPoolExecutor(4), [relay])
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        yield address, relay.refused_methods
    finally:
        server.stop(None).wait()


@contextlib.contextmanager
def matcher_calling(stack, ride_address):
    settings = environment(
        **{f"JWT_{key.upper()}": value for key, value in stack.status["jwt"].items()},
        KAFKA_BROKERS=stack.endpoints["kafka"],
        REDIS_ADDRESS=stack.endpoints["redis"],
        RIDE_ADDRESS=ride_address,
        LISTEN=f"127.0.0.1:{ports.choose()}",
        METRICS_LISTEN=f"127.0.0.1:{ports.choose()}",
    )
    with subprocess.Popen([BUILD / "bin/flagfall-matching"], env=settings) as matcher:
        try:
            yield
        finally:
            matcher.terminate()
    assert matcher.returncode == 0
