"""Envoy as configure_envoy.py sets it up for a deployment, before a stand-in that shows what it passes on."""

import contextlib
import gzip
import json
import select
import socket
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import grpc
import pytest

from launcher import ports
from support import BUILD, pb, wait_until
from support.programs import ROOT, run
from support.rest import Rest

CONFIGURE = ROOT / "deploy/local/configure_envoy.py"
HEAP_MIB = 128
SILENCE_S = 70  # Past every time limit that Envoy has.
NOW = {"seconds": 1_773_126_000, "nanos": 123_000_000}
PLACE = {"latitude": 40.123456789012, "longitude": -73.123456789012}


def stand_in(calls):
    """Gives the largest answers that docs/limits.md allows, and keeps each call's metadata."""
    car = pb.DriverPosition(driver_id="x" * 128, location=PLACE, time=NOW, available=True)
    answers = {
        "GetDriver": pb.Driver(),
        "SearchDrivers": pb.SearchDriversResponse(drivers=[car] * 10_000),
        "GetTrail": pb.Trail(points=[pb.TrailPoint(location=PLACE, time=NOW)] * 50_000),
    }

    def handler(answer):
        def answer_call(_request, context):
            calls.append(dict(context.invocation_metadata()))
            return answer.SerializeToString()

        return grpc.unary_unary_rpc_method_handler(answer_call)

    def watch(_request, _context):
        for pause_s in (0, SILENCE_S):
            time.sleep(pause_s)
            yield pb.WatchRideResponse(ride={"version": pause_s}).SerializeToString()

    server = grpc.server(ThreadPoolExecutor(2))
    server.add_registered_method_handlers(
        "flagfall.v1.FleetService", {name: handler(answer) for name, answer in answers.items()}
    )
    server.add_registered_method_handlers(
        "flagfall.v1.RideService",
        {
            "WatchRide": grpc.unary_stream_rpc_method_handler(watch),
            "GetRide": grpc.unary_unary_rpc_method_handler(lambda *_: time.sleep(SILENCE_S)),
        },
    )
    return server


def is_listening(address):
    host, port = address.split(":")
    with socket.socket() as connection:
        return connection.connect_ex((host, int(port))) == 0


@pytest.fixture(scope="module")
def envoy(tmp_path_factory):
    folder, calls = tmp_path_factory.mktemp("envoy"), []
    (folder / "share").symlink_to(BUILD / "share")
    ride = stand_in(calls)
    # No gateway is there.
    listen, metrics, gateway = (f"127.0.0.1:{ports.choose()}" for _ in range(3))
    flags = ["--listen", listen, "--metrics-listen", metrics, "--gateway", gateway, "--installed-at", "share"]
    flags += ["--ride", f"localhost:{ride.add_insecure_port('127.0.0.1:0')}", "--heap-mib", str(HEAP_MIB)]
    (folder / "envoy.json").write_text(run(sys.executable, CONFIGURE, BUILD / "share", *flags).stdout)
    command = [BUILD / "deps/envoy/envoy/_bin/envoy", "-c", "envoy.json", "-l", "warn", "--concurrency", "1"]
    ride.start()
    with subprocess.Popen([*command, "--disable-hot-restart"], cwd=folder) as process:
        try:
            wait_until(lambda: is_listening(listen), "Envoy to listen")
            api = Rest(listen, "a-token", timeout_s=2 * SILENCE_S)
            yield SimpleNamespace(api=api, address=listen, metrics=Rest(metrics), calls=calls)
        finally:
            process.kill()
            ride.stop(None)


def test_a_request_id_goes_both_ways_and_is_made_if_there_is_none(envoy):
    for given in ({"x-request-id": str(uuid.uuid4())}, {"x-request-id": "app-7"}, {}):
        request_id = envoy.api.get("/v1/fleet/drivers/1", given).headers["x-request-id"]
        assert envoy.calls[-1]["x-request-id"] == request_id == given.get("x-request-id", request_id)
    assert uuid.UUID(request_id) and envoy.calls[-1]["authorization"] == "Bearer a-token"


def test_a_caller_cannot_steer_envoy(envoy):
    hurried = envoy.api.get("/v1/fleet/rides/1/trail", {"x-envoy-upstream-rq-timeout-ms": "1"})
    assert hurried.status == 200


def test_the_largest_answers_fit_and_are_compressed(envoy):
    assert len(envoy.api.get("/v1/fleet/rides/1/trail").ok["points"]) == 50_000
    cars = envoy.api.get("/v1/fleet/drivers:search", {"accept-encoding": "gzip"})
    assert len(json.loads(gzip.decompress(cars.body))["drivers"]) == 10_000


def test_a_service_that_is_away_is_unavailable_while_envoy_stays_healthy(envoy):
    assert envoy.api.call("POST", "/v1/drivers/location", {}).refusal == (503, "SERVICE_UNAVAILABLE")
    assert envoy.api.get("/healthz").status == 200


def test_unfinished_uploads_cannot_fill_its_memory(envoy):
    host, port = envoy.address.split(":")
    body = b" " * (3 << 20)
    head = f"POST /v1/fares HTTP/1.1\r\nHost: {host}\r\nContent-Length: {len(body) + 2}\r\n\r\n".encode()
    with contextlib.ExitStack() as held:
        uploads = [held.enter_context(socket.create_connection((host, port), 30)) for _ in range(HEAP_MIB)]
        for upload in uploads:
            upload.sendall(head)
        for upload in uploads:
            with contextlib.suppress(ConnectionError):
                upload.sendall(body)
            time.sleep(0.02)  # Envoy looks at its heap only ten times a second.
        # No request is whole, so a connection is readable only once it has been closed.
        wait_until(lambda: select.select(uploads, [], [], 0)[0], "an upload to be cut off", 10)

    def has_recovered():
        with contextlib.suppress(ConnectionError):
            return envoy.api.get("/healthz").status == 200

    wait_until(has_recovered, "Envoy to recover")


@pytest.mark.long
def test_a_silent_call_times_out_but_a_silent_watch_does_not(envoy):
    with envoy.api.open("GET", "/v1/rides/1:watch") as watch:
        assert envoy.api.get("/v1/rides/1").refusal == (504, "SERVICE_TIMEOUT")
        assert [json.loads(line)["ride"] for line in watch] == [{}, {"version": str(SILENCE_S)}]


def test_the_metrics_port_can_change_nothing(envoy):
    assert b"envoy_http_downstream_rq_total" in envoy.metrics.get("/stats/prometheus").body
    for path in ("/quitquitquit", "/drain_listeners", "/logging?level=trace", "/config_dump"):
        assert envoy.metrics.call("POST", path).status == 403
    assert envoy.metrics.get("/ready").status == 200


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([ROOT], "has no api.pb"),
        ([BUILD / "share", "--ride", "ride"], '"ride" is not HOST:PORT'),
        ([BUILD / "share", "--heap-mib", "0"], "--heap-mib must be at least"),
        ([BUILD / "share", "--server-name", "ride"], "--server-name needs --ca-file"),
    ],
)
def test_a_bad_argument_is_named(arguments, complaint):
    result = run(sys.executable, CONFIGURE, *arguments, check=False)
    assert (result.returncode, result.stdout) == (2, "") and complaint in result.stderr
