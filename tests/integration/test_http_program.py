"""flagfall-http by itself, before a stand-in that shows what it passes on."""

import base64
import contextlib
import gzip
import http.client
import json
import re
import select
import socket
import ssl
import struct
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2

from launcher import ports
from support import BUILD, pb, wait_until
from support.keys import Certificate
from support.programs import ROOT, run
from support.rest import GRPC_WEB, Rest, framed

PROGRAM = BUILD / "bin/flagfall-http"
SILENCE_S = 70  # Past every time limit that it has.
NOW = {"seconds": 1_773_126_000, "nanos": 123_000_000}
PLACE = {"latitude": 40.123456789012, "longitude": -73.123456789012}
DRIVER = "/v1/fleet/drivers/1"
TILE = "/v1/public/map/tiles/0/0/0"
PROXY = "127.0.0.9"
# With these, an address has 50 connections and 100 requests.
SMALL = ("--max-connections=400", f"--trusted-proxies={PROXY},10.0.0.0/8")
TOO_MANY = (429, "TOO_MANY_REQUESTS")


def refuse_token(context):
    status = status_pb2.Status(code=16, message="no")
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason="TOKEN_INVALID", domain="flagfall"))
    context.set_trailing_metadata([("grpc-status-details-bin", status.SerializeToString())])
    context.abort(grpc.StatusCode.UNAUTHENTICATED, status.message)


@pytest.fixture(scope="module")
def ride():
    """Gives the largest answers that docs/apps/rest.md allows, to any token that begins with "good"."""
    calls = []
    car = pb.DriverPosition(driver_id="x" * 128, location=PLACE, time=NOW, available=True)
    answers = {
        "GetDriver": pb.Driver(plate="T 1"),
        "PutDriver": pb.Driver(),
        "SearchDrivers": pb.SearchDriversResponse(drivers=[car] * 10_000),
        "GetTrail": pb.Trail(points=[pb.TrailPoint(location=PLACE, time=NOW)] * 50_000),
    }

    def handler(answer):
        def answer_call(_request, context):
            calls.append(headers := dict(context.invocation_metadata()))
            if not headers["authorization"].startswith("Bearer good"):
                refuse_token(context)
            return answer.SerializeToString()

        return grpc.unary_unary_rpc_method_handler(answer_call)

    def stay_silent(_request, context):
        wait_until(lambda: not context.is_active(), "the call to end", SILENCE_S + 1)

    def watch(_request, context):
        yield pb.WatchRideResponse(ride={}).SerializeToString()
        deadline = time.monotonic() + SILENCE_S
        while context.is_active() and time.monotonic() < deadline:
            time.sleep(0.1)
        yield pb.WatchRideResponse(ride={"version": SILENCE_S}).SerializeToString()

    server = grpc.server(ThreadPoolExecutor(4))
    server.add_registered_method_handlers(
        "flagfall.v1.FleetService", {name: handler(answer) for name, answer in answers.items()}
    )
    server.add_registered_method_handlers(
        "flagfall.v1.RideService",
        {
            "WatchRide": grpc.unary_stream_rpc_method_handler(watch),
            "GetRide": grpc.unary_unary_rpc_method_handler(stay_silent),
            "ListRides": grpc.unary_unary_rpc_method_handler(lambda *_: open("/srv/private")),  # noqa: SIM115
        },
    )
    server.add_registered_method_handlers(
        "flagfall.v1.MapService", {"GetMapTile": grpc.unary_unary_rpc_method_handler(lambda *_: b"")}
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    yield SimpleNamespace(address=f"localhost:{port}", calls=calls)
    server.stop(None)


@contextlib.contextmanager
def running(ride, folder, *flags):
    listen, metrics, gateway = (f"127.0.0.1:{ports.choose()}" for _ in range(3))  # No gateway is there.
    places = [f"--listen={listen}", f"--metrics-listen={metrics}", f"--gateway={gateway}"]
    log = folder / "log"
    with (
        log.open("w") as file,
        subprocess.Popen(
            [PROGRAM, *places, f"--ride={ride.address}", *flags], env={}, stderr=file
        ) as process,
    ):
        try:
            wait_until(lambda: "listening" in log.read_text(), "it to listen")
            api = Rest(listen, "good", timeout_s=2 * SILENCE_S)
            yield SimpleNamespace(
                api=api, address=listen, gateway=gateway, metrics=Rest(metrics), log=log, process=process
            )
        finally:
            process.kill()


@pytest.fixture(scope="module")
def front(ride, tmp_path_factory):
    with running(ride, tmp_path_factory.mktemp("http")) as started:
        yield started


@pytest.fixture
def small(ride, tmp_path):
    with running(ride, tmp_path, *SMALL) as started:
        yield started


def test_a_request_id_goes_both_ways_and_is_made_if_there_is_none(front, ride):
    for given in ({"x-request-id": str(uuid.uuid4())}, {"x-request-id": "app-7"}, {}):
        request_id = front.api.get(DRIVER, given).headers["x-request-id"]
        assert ride.calls[-1]["x-request-id"] == request_id == given.get("x-request-id", request_id)
    assert uuid.UUID(request_id) and ride.calls[-1]["authorization"] == "Bearer good"


def test_a_query_cannot_give_a_field_under_both_its_names(front):
    answer = front.api.get("/v1/fleet/drivers:search?radius_meters=1&radiusMeters=2")
    assert answer.refusal == (400, "MALFORMED_REQUEST") and "more than once" in answer.json["message"]


def test_no_other_header_reaches_a_service(front, ride):
    assert front.api.get(DRIVER, {"cookie": "a=b", "x-forwarded-for": "10.0.0.1", "grpc-timeout": "soon"}).ok
    assert ride.calls[-1].keys() == {"authorization", "x-request-id", "user-agent"}
    assert front.api.get(DRIVER, {"idempotency-key": "k" * 8000}).refusal == (431, "MALFORMED_REQUEST")


def test_the_largest_answers_fit_and_are_compressed(front):
    assert len(front.api.get("/v1/fleet/rides/1/trail").ok["points"]) == 50_000
    cars = front.api.get("/v1/fleet/drivers:search", {"accept-encoding": "gzip"})
    assert len(json.loads(gzip.decompress(cars.body))["drivers"]) == 10_000


def test_http_2_needs_no_tls(front):
    """A load balancer that ends TLS passes on whichever version its client chose."""
    curl = ["curl", "-sS", "--noproxy", "*", "--http2-prior-knowledge", "-w", " %{http_version}"]
    answer = run(*curl, "-H", "authorization: Bearer good", f"http://{front.address}{DRIVER}")
    assert answer.stdout == '{"plate":"T 1"} 2'


def test_grpc_web_as_text_can_come_in_pieces(front):
    request = framed(pb.GetDriverRequest(driver_id="car-7"))
    pieces = base64.b64encode(request[:5]) + base64.b64encode(request[5:])
    as_text = {"content-type": "application/grpc-web-text"}
    answer = front.api.call("POST", "/flagfall.v1.FleetService/GetDriver", pieces, as_text)
    decoded = b"".join(map(base64.b64decode, re.findall(rb"[^=]+=*", answer.body)))
    assert decoded == framed(pb.Driver(plate="T 1")) + b"\x80\0\0\0\x0fgrpc-status:0\r\n"


def test_its_errors_name_no_address_or_library_and_the_log_has_the_cause(front):
    away = front.api.call("POST", "/v1/drivers/location", {})
    crashed = front.api.get("/v1/rides")
    late = front.api.get("/v1/rides/1", {"grpc-timeout": "50m"})
    assert [answer.refusal for answer in (away, crashed, late)] == [
        (503, "SERVICE_UNAVAILABLE"),
        (500, "PROXY_FAILED"),
        (504, "SERVICE_TIMEOUT"),
    ]
    causes = {line.get("request_id"): line for line in map(json.loads, front.log.read_text().splitlines())}
    for answer, private in ((away, front.gateway), (crashed, "/srv/private")):
        assert private in causes[answer.headers["x-request-id"]]["error"]
        assert private not in answer.json["message"]
    assert front.api.get("/healthz").status == 200


def peak_mib(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) >> 10


def test_what_would_unpack_to_far_more_than_its_size_is_refused_first(small, ride):
    calls = len(ride.calls)
    empty_pings = b'{"backlog": {"pings": [' + b"{}," * 1_000_000 + b"{}]}}"
    assert small.api.call("POST", "/v1/drivers/location", empty_pings).refusal == (413, "REQUEST_TOO_LARGE")
    bomb = gzip.compress(b" " * (16 << 20))
    assert "compressed" in small.api.call("PUT", DRIVER, bomb, {"content-encoding": "gzip"}).json["message"]
    for head in (struct.pack("!BI", 1, len(bomb)), struct.pack("!BI", 0, 1 << 31)):
        answer = small.api.call("POST", "/flagfall.v1.FleetService/PutDriver", head + bomb, GRPC_WEB)
        assert answer.headers["grpc-status"] == "3"
    over = small.api.call("PUT", DRIVER, {"plate": "x" * (1 << 20)})
    assert over.status == 429 and "1 MiB" in over.json["message"] and "details" not in over.json
    assert len(ride.calls) == calls and peak_mib(small.process) < 100


def test_the_longest_backlog_is_passed_on(front):
    ping = {
        "location": PLACE,
        "fixTime": "2026-03-10T07:00:00.123Z",
        "accuracyMeters": 5,
        "headingDegrees": 1,
    }
    backlog = {"backlog": {"pings": [ping | {"speedMetersPerSecond": 9}] * 5000}}
    assert front.api.call("POST", "/v1/drivers/location", backlog).refusal == (503, "SERVICE_UNAVAILABLE")


def connect(front, source):
    host, port = front.address.split(":")
    return socket.create_connection((host, int(port)), 30, (source, 0))


def begin_upload(front, source, body=b"", headers="", token="made-up"):
    """Its last two bytes never come."""
    upload = connect(front, source)
    head = f"PUT {DRIVER} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {token}\r\n{headers}"
    upload.sendall(f"{head}Content-Length: {len(body) + 2}\r\n\r\n".encode() + body)
    return upload


def metric(front, name):
    found = re.search(
        rf"^{re.escape(name)} (\d+)$", front.metrics.get("/metrics").body.decode(), re.MULTILINE
    )
    return int(found[1]) if found else 0


def refusals(front):
    return metric(front, 'flagfall_http_refusals_total{reason="TOO_MANY_REQUESTS"}')


def flood_until_refused(flooder, headers=None):
    """With made-up tokens."""
    for count in range(5000):
        answer = flooder.get(DRIVER, {"authorization": f"Bearer made-up-{count}", **(headers or {})})
        if answer.refusal == TOO_MANY:
            return count
        assert answer.refusal == (401, "TOKEN_INVALID")
    pytest.fail("the flood was never refused")


def test_made_up_tokens_have_only_their_own_address_refused(small, ride):
    neighbour = Rest(small.address, "good-neighbour", source="127.0.0.2")
    assert neighbour.get(DRIVER).ok
    flooder = Rest(small.address, source="127.0.0.2")
    assert flood_until_refused(flooder) >= 500

    for count in range(5):
        flood_until_refused(flooder, {"x-forwarded-for": f"192.0.2.{count}"})
        assert neighbour.get(DRIVER).ok and Rest(small.address, f"good-{count}").get(DRIVER).ok
    assert Rest(small.address, "expired").get(DRIVER).refusal == (401, "TOKEN_INVALID")

    calls = len(ride.calls)
    assert flooder.get(DRIVER).refusal == (401, "TOKEN_MISSING") and len(ride.calls) == calls
    assert flooder.get("/console/").status == 200


def test_many_honest_users_can_share_an_address(small):
    assert {Rest(small.address, f"good-{user}").get(DRIVER).status for user in range(800)} == {200}


def test_a_maps_tiles_and_made_up_tokens_are_counted_apart(small):
    office = Rest(small.address, source="127.0.0.2")
    flood_until_refused(office)
    assert {office.get(TILE).status for _ in range(600)} == {200}


def test_a_compressed_request_counts_as_what_it_unpacks_to(small):
    with grpc.insecure_channel(small.address, compression=grpc.Compression.Gzip) as channel:
        unanswered = channel.unary_unary("/flagfall.v1.RideService/GetRide")
        calls = [
            unanswered.future(bytes(1 << 20), metadata=[("authorization", "Bearer a")]) for _ in range(40)
        ]
        wait_until(lambda: refusals(small) >= 5, "the requests past 32 MiB to be refused")
        assert not all(call.done() for call in calls)


def test_idle_connections_give_way_to_new_ones_but_a_users_does_not(small):
    with contextlib.ExitStack() as held:
        user = http.client.HTTPConnection(small.address, timeout=30, source_address=("127.0.0.2", 0))
        held.callback(user.close)

        def is_served():
            user.request("GET", DRIVER, headers={"authorization": "Bearer good"})
            return json.load(user.getresponse())["plate"]

        assert is_served()
        elsewhere = held.enter_context(connect(small, "127.0.0.1"))
        idle = [held.enter_context(connect(small, "127.0.0.2")) for _ in range(450)]
        assert all(connection.recv(1) == b"" for connection in idle[:400])
        assert is_served() and select.select([elsewhere, *idle[400:]], [], [], 0)[0] == []
        assert Rest(small.address, "good-neighbour", source="127.0.0.2").get(DRIVER).ok


def test_strangers_at_many_addresses_leave_room_for_users(small):
    with contextlib.ExitStack() as held:
        for count in range(450):
            held.enter_context(connect(small, f"127.0.1.{count % 250 + 1}"))
        assert small.api.get(DRIVER).ok
        assert metric(small, "flagfall_http_connections") <= 201


def test_unfinished_uploads_fill_only_their_own_addresss_share(small):
    body = b" " * (3 << 20)
    with contextlib.ExitStack() as held:
        for _ in range(45):
            held.enter_context(begin_upload(small, "127.0.0.2", body))
        wait_until(lambda: refusals(small) >= 35, "the uploads past 32 MiB to be refused")
        assert Rest(small.address, "good-stranger").call("PUT", DRIVER, body + b"{}").ok == {}
        assert Rest(small.address, "good-neighbour", source="127.0.0.2").call("PUT", DRIVER, {}).ok == {}
        assert peak_mib(small.process) < 45 * 3
    flooder = Rest(small.address, "made-up", source="127.0.0.2")
    wait_until(lambda: flooder.call("PUT", DRIVER, body + b"{}").status == 401, "its share to be free again")


def token_of(subject, number):
    claims = base64.urlsafe_b64encode(json.dumps({"sub": subject, "jti": number}).encode())
    return f"good.{claims.decode().rstrip('=')}.signature"


def test_a_user_has_one_share_however_many_tokens_they_have(small):
    tokens = [token_of("greedy", number) for number in range(4)]
    neighbour = Rest(small.address, token_of("neighbour", 0))
    assert all(user.get(DRIVER).ok for user in (neighbour, *(Rest(small.address, each) for each in tokens)))
    with contextlib.ExitStack() as held:
        for count in range(220):
            held.enter_context(begin_upload(small, PROXY, token=tokens[count % len(tokens)]))
        wait_until(lambda: refusals(small) == 20, "the requests past 200 to be refused")
        assert neighbour.get(DRIVER).ok
        # A name proves nothing until a service has accepted its token.
        forged = token_of("greedy", 0).replace("good", "made-up")
        assert Rest(small.address, forged).get(DRIVER).refusal == (401, "TOKEN_INVALID")


def test_long_headers_count_as_bodies_do(front):
    padding = "x" * (56 << 10)
    flooder = Rest(front.address, "made-up", source="127.0.0.3")
    with contextlib.ExitStack() as held:
        for _ in range(850):
            held.enter_context(begin_upload(front, "127.0.0.3", headers=f"X-Padding: {padding}\r\n"))
        wait_until(lambda: refusals(front) >= 25, "the requests past 32 MiB to be refused")
        assert flooder.get(DRIVER, {"x-padding": padding + "x" * 1000}).refusal == TOO_MANY
        assert Rest(front.address, "good-neighbour", source="127.0.0.3").get(DRIVER).ok


@pytest.mark.parametrize(
    ("flooder", "same", "other"),
    [
        ("192.0.2.1", "198.51.100.7, 192.0.2.1:5000, 10.1.1.1", "192.0.2.1, 192.0.2.2"),
        ("2001:db8:0:1::1", "2001:db8:0:1:ffff::2", "2001:db8:0:2::1"),
    ],
    ids=["IPv4", "IPv6"],
)
def test_behind_a_trusted_proxy_slow_requests_count_for_the_client(small, flooder, same, other):
    def call_as(client):
        return Rest(small.address, "made-up", source=PROXY).get(DRIVER, {"x-forwarded-for": client}).refusal

    with contextlib.ExitStack() as held:
        for _ in range(120):
            held.enter_context(begin_upload(small, PROXY, headers=f"X-Forwarded-For: {flooder}\r\n"))
        wait_until(lambda: refusals(small) == 20, "the requests past 100 to be refused")
        assert (call_as(same), call_as(other)) == (TOO_MANY, (401, "TOKEN_INVALID"))
        assert metric(small, "flagfall_http_connections_shed_total") == 0


@pytest.mark.long
def test_a_silent_call_sender_or_reader_times_out_but_a_silent_watch_does_not(front):
    with (
        front.api.open("GET", "/v1/rides/1:watch") as watch,
        begin_upload(front, "127.0.0.1") as upload,
        connect(front, "127.0.0.1") as idle,
        front.api.open("GET", "/v1/fleet/rides/1/trail") as unread,
    ):
        assert front.api.get("/v1/rides/1").refusal == (504, "SERVICE_TIMEOUT")
        assert [json.loads(line)["ride"] for line in watch] == [{}, {"version": str(SILENCE_S)}]
        assert upload.recv(100).startswith(b"HTTP/1.1 408") and idle.recv(1) == b""
        with pytest.raises((http.client.IncompleteRead, ConnectionError)):
            unread.read()


def test_it_ends_its_streams_and_exits_when_asked(small):
    with small.api.open("GET", "/v1/rides/1:watch") as watch:
        small.process.terminate()
        assert watch.read() == b'{"ride":{}}\n' and small.process.wait(30) == 0


def test_it_serves_tls_and_follows_a_renewal(ride, tmp_path):
    authority = Certificate.authority(tmp_path)
    own, renewed = authority.issue(), authority.issue()
    trusting = ssl.create_default_context(cafile=authority.file)
    with running(ride, tmp_path, f"--tls-cert-file={own.file}", f"--tls-key-file={own.key_file}") as front:

        def shows(certificate):
            with contextlib.closing(http.client.HTTPSConnection(front.address, context=trusting)) as secured:
                secured.request("GET", DRIVER, headers={"authorization": "Bearer good"})
                assert secured.getresponse().status == 200
                return secured.sock.getpeercert(True) == ssl.PEM_cert_to_DER_cert(
                    certificate.file.read_text()
                )

        assert shows(own)
        own.key_file.write_text("cut short")
        wait_until(lambda: "keeping the old certificate" in front.log.read_text(), "a warning")
        assert shows(own)
        renewed.copy_to(own)
        wait_until(lambda: shows(renewed), "the new certificate")
        assert metric(front, 'flagfall_http_requests_total{code="200"}') >= 2
        # The alert of a certificate's end selects by this label.
        assert b'_certificate_expiry_seconds{setting="tls-cert-file"}' in front.metrics.get("/metrics").body


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--listen=0.0.0.0:8080"], "in plaintext. Give --tls-cert-file"),
        (["--listen=:8080"], "--tls-ends-in-front"),
        (["--listen=[::]:8080", "--tls-ends-in-front", f"--share={ROOT}"], "has no api.pb"),
        (["--ride", "ride"], '"ride" is not HOST:PORT'),
        (["--max-connections", "0"], "--max-connections must be at least"),
        (["--server-name", "ride"], "--server-name needs --ca-file"),
        (["--oidc-issuer", "https://login.example; script-src *"], "must be URLs"),
        (["--trusted-proxies", "10.0.0.0/8,lb"], '"lb", which is not an address'),
        (["--tls-cert-file", "none.pem", "--tls-key-file", "none.key"], "none.pem"),
    ],
)
def test_a_bad_argument_is_named(arguments, complaint):
    result = run(PROGRAM, *arguments, check=False)
    assert (result.returncode, result.stdout) == (2, "") and complaint in result.stderr
