"""TLS on the listeners, mutual TLS between the services, and the renewal of certificates."""

import contextlib
import json
import os
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import grpc
import pytest

from launcher import ports
from support import User, flagfall, pb, refused, wait_until
from support.api import open_channel
from support.keys import Certificate, SigningKey, key_set
from support.lone import Lone
from support.rest import Rest
from support.waiting import PATIENCE_S

NAME = "dispatch.example"
NOT_RELOADED = "TLS files not reloaded"


class Connections:
    """Stands in for a stack, for users who call over TLS, with a certificate or without."""

    def __init__(self, stack, authority, certificate=None):
        own = [path.read_bytes() for path in (certificate.key_file, certificate.file)] if certificate else []
        credentials = grpc.ssl_channel_credentials(authority.file.read_bytes(), *own)
        options = [("grpc.default_authority", NAME), ("grpc.enable_http_proxy", 0)]
        self._channels = {
            name: grpc.secure_channel(stack.endpoints[name], credentials, options)
            for name in ("ride", "gateway")
        }

    def channel(self, endpoint, replica=0):
        return self._channels[endpoint]

    def close(self):
        for channel in self._channels.values():
            channel.close()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    public_ca, inner_ca = Certificate.authority(folder), Certificate.authority(folder)
    provider = SigningKey(folder, "ES256")
    (folder / "jwks.json").write_text(key_set(provider))
    (folder / "client-cas.pem").write_bytes(inner_ca.file.read_bytes())
    return SimpleNamespace(
        folder=folder,
        public_ca=public_ca,
        inner_ca=inner_ca,
        server=public_ca.issue(f"DNS:{NAME}"),
        client=inner_ca.issue("DNS:services.example"),
        client_cas=folder / "client-cas.pem",
        provider=provider,
        jwks=folder / "jwks.json",
    )


@pytest.fixture(scope="module")
def stack(start_module_stack, files):
    stack = start_module_stack(
        TLS_CERT_FILE=os.path.relpath(files.server.file),
        TLS_KEY_FILE=files.server.key_file,
        TLS_CLIENT_CA_FILE=files.client_cas,
        RIDE_CA_FILE=files.public_ca.file,
        RIDE_SERVER_NAME=NAME,
        RIDE_CERT_FILE=files.client.file,
        RIDE_KEY_FILE=files.client.key_file,
        JWKS_FILE=files.jwks,
        JWT_ALGORITHMS="ES256, HS256",
    )
    with contextlib.closing(Connections(stack, files.public_ca)) as connections:
        stack.channel = connections.channel
        yield stack


def shake_hands(address, authority, version=ssl.TLSVersion.TLSv1_3):
    """Returns the server's certificate, as PEM."""
    context = ssl.create_default_context(cafile=authority.file)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.set_ciphers("ALL:@SECLEVEL=0")
    context.minimum_version = context.maximum_version = version
    context.set_alpn_protocols(["h2"])
    host, port = address.split(":")
    with (
        socket.create_connection((host, int(port)), PATIENCE_S) as connection,
        context.wrap_socket(connection, server_hostname=NAME) as secured,
    ):
        return ssl.DER_cert_to_PEM_cert(secured.getpeercert(binary_form=True))


def serves(stack, files, certificate_pem):
    addresses = [stack.endpoints["ride"], stack.endpoints["gateway"]]
    return all(shake_hands(address, files.public_ca) == certificate_pem for address in addresses)


def complete_a_ride(stack, driver):
    ride = stack.rider().book(driver.position.moved(north_m=200))
    driver.accept(driver.await_offer())
    assert driver.advance(ride, "ARRIVE", "START", "COMPLETE").state == pb.RIDE_STATE_COMPLETED


def test_apps_need_no_certificate_of_their_own(stack, here):
    complete_a_ride(stack, stack.driver(here))


def test_messages_far_larger_than_the_gateways_buffers_pass_both_ways_up_to_the_limit(stack, here):
    driver = stack.driver_app(here)
    unplaced = [pb.Ping(sequence=n) for n in range(1, 5001)]
    refusals = driver.ReportLocation(backlog=pb.Backlog(pings=unplaced)).ping_refusals
    assert sorted(refusal.sequence for refusal in refusals) == list(range(1, 5001))
    with refused("RESOURCE_EXHAUSTED", naming="1048576"):
        driver.ReportLocation(backlog=pb.Backlog(pings=[pb.Ping(location=here.lat_lng)] * 60_000))


def test_the_http_address_calls_both_services_over_tls(stack, here):
    driver = Rest.of(stack.driver_app(here))
    assert driver.call("POST", "/v1/drivers/location", {"ping": {"location": here._asdict()}}).ok["state"]
    assert driver.get("/v1/rides").ok == {}


def test_a_trail_is_read_over_tls_all_the_way_to_the_writer(stack, here):
    ride = stack.rider().book(here)
    assert json.loads(flagfall("trail", ride.ride_id, "--dir", stack.folder).stdout)["features"] == []


@pytest.mark.parametrize("endpoint", ["ride", "gateway"])
def test_plaintext_is_not_served(stack, endpoint):
    with open_channel(stack.endpoints[endpoint]) as channel, refused("UNAVAILABLE"):
        channel.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=PATIENCE_S)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_oldest_version_is_1_2(stack, files):
    assert shake_hands(stack.endpoints["ride"], files.public_ca, ssl.TLSVersion.TLSv1_2)
    with pytest.raises(ssl.SSLError, match=r"ALERT_PROTOCOL_VERSION|UNEXPECTED_EOF"):
        shake_hands(stack.endpoints["ride"], files.public_ca, ssl.TLSVersion.TLSv1_1)


@pytest.mark.parametrize(("role", "method"), [("gateway", "ReadDrivers"), ("matcher", "GiveUpRides")])
def test_a_services_token_is_not_enough_without_a_certificate(stack, role, method):
    with refused("UNAUTHENTICATED", "CLIENT_CERTIFICATE_MISSING"):
        getattr(stack.user(role), method)()


def test_a_service_needs_its_token_and_a_certificate_of_the_client_ca(stack, files):
    def read_drivers(certificate, token):
        with contextlib.closing(Connections(stack, files.public_ca, certificate)) as connections:
            User(connections, "gateway", token).ReadDrivers()

    token = stack.token("gateway", "gateway")
    read_drivers(files.client, token)
    with refused("UNAUTHENTICATED", "TOKEN_MISSING"):
        read_drivers(files.client, None)
    with refused("UNAVAILABLE"):
        read_drivers(files.public_ca.issue(), token)


def test_a_renewal_serves_new_connections_and_leaves_streams_open(stack, files, here):
    driver = stack.driver(here)
    renewed = files.public_ca.issue(f"DNS:{NAME}", "-days", "90")
    renewed.copy_to(files.server)
    wait_until(lambda: serves(stack, files, renewed.file.read_text()), "the new certificate")

    complete_a_ride(stack, driver)
    assert driver.inbox.ended is None
    expiry_s = stack.metrics("ride")['flagfall_tls_certificate_expiry_seconds{setting="tls-cert-file"}']
    assert round((expiry_s - time.time()) / 86400) == 90


def test_the_old_certificate_serves_until_a_renewal_is_whole(stack, files):
    def await_complaint(why):
        def has_complained(name):
            return any(NOT_RELOADED in line and why in line for line in stack.log(name).splitlines())

        wait_until(lambda: has_complained("ride") and has_complained("location-gateway"), why)
        assert serves(stack, files, old)

    old, renewed = files.server.file.read_text(), files.public_ca.issue(f"DNS:{NAME}")
    chain = renewed.file.read_text() + files.public_ca.file.read_text()
    files.server.file.write_text(chain[:-200])
    await_complaint("cut short")
    files.server.file.write_text(chain)
    await_complaint("is not the key of")
    files.server.key_file.unlink()
    await_complaint("cannot read tls-key-file")

    files.server.key_file.write_bytes(renewed.key_file.read_bytes())
    wait_until(lambda: serves(stack, files, renewed.file.read_text()), "the new certificate")


def test_handshakes_go_on_through_renewals(stack, files):
    renewing = threading.Event()
    renewing.set()

    def keep_connecting():
        seen = set()
        while renewing.is_set():
            seen.add(shake_hands(stack.endpoints["gateway"], files.public_ca))
            time.sleep(0.01)
        return seen

    with ThreadPoolExecutor(4) as threads:
        clients = [threads.submit(keep_connecting) for _ in range(4)]
        try:
            for _ in range(2):
                renewed = files.public_ca.issue(f"DNS:{NAME}")
                renewed.copy_to(files.server)
                wait_until(lambda new=renewed: serves(stack, files, new.file.read_text()), "the renewal")
        finally:
            renewing.clear()
    assert len(set().union(*(client.result() for client in clients))) > 1


def test_the_key_and_the_certificate_can_be_in_one_file(stack, files):
    renewed = files.public_ca.issue(f"DNS:{NAME}")
    for path in files.server:
        path.write_text(renewed.key_file.read_text() + renewed.file.read_text())
    wait_until(lambda: serves(stack, files, renewed.file.read_text()), "the new certificate")


def test_files_can_be_as_windows_saves_them(stack, files):
    renewed = files.public_ca.issue(f"DNS:{NAME}")
    for source, target in zip(renewed, files.server, strict=True):
        target.write_text(source.read_text().strip(), encoding="utf-8-sig", newline="\r\n")
    wait_until(lambda: serves(stack, files, renewed.file.read_text()), "the new certificate")


def test_the_services_move_to_a_new_client_ca_without_a_restart(stack, files, here):
    def readiness():
        return {stack.http_get(name, "/readyz")[0] for name in ("location-gateway", "matching")}

    new_ca = Certificate.authority(files.folder)
    new_ca.issue().copy_to(files.client)
    wait_until(lambda: readiness() == {503}, "the ride service to refuse the new certificates")
    files.client_cas.write_bytes(new_ca.file.read_bytes())
    wait_until(lambda: readiness() == {200}, "the ride service to trust them")
    complete_a_ride(stack, stack.driver(here))


def test_users_can_have_both_kinds_of_token_and_a_key_file_is_read_again(stack, files):
    own = flagfall("token", "--dir", stack.folder, "--role", "rider", "--subject", "ada").stdout.strip()
    for token in (own, files.provider.token("rider")):
        User(stack, "ada", token).ListRides()

    successor = SigningKey(files.folder, "ES256")
    files.jwks.write_text(key_set(successor), encoding="utf-8-sig")
    rider = User(stack, "ada", successor.token("rider"))

    def is_admitted():
        with contextlib.suppress(grpc.RpcError):
            return rider.ListRides() is not None

    wait_until(is_admitted, "the new key")


def test_the_demo_plays_over_tls(stack, tmp_path):
    trips = tmp_path / "trips.csv"
    trips.write_text(
        "Start Time,Start Lat,Start Lon,End Lat,End Lon\n2024-01-13 08:00:00,44.005,-29.995,44.006,-29.994\n"
    )
    flags = ["--trips", trips, "--drivers", 1, "--speed", 1, "--duration", 1, "--json"]
    result = flagfall("demo", "--dir", stack.folder, *flags)
    assert json.loads(result.stdout)["requested"] == 1


def test_a_list_of_replicas_is_known_by_its_first_host(stack, files):
    files.public_ca.issue(f"DNS:{NAME},IP:127.0.0.1").copy_to(files.server)
    ride = stack.endpoints["ride"]
    stack.settings |= {"RIDE_ADDRESS": f"ipv4:{ride},{ride}", "RIDE_SERVER_NAME": ""}
    stack.stop("matching")
    stack.up()
    assert "ride service: up" in stack.http_get("matching", "/readyz")[1]


@pytest.mark.parametrize(
    ("name", "host"),
    [("ride", "0.0.0.0"), ("location-gateway", "[::]"), ("matching", ""), ("trail-writer", "192.0.2.1")],
)
def test_plaintext_is_not_served_beyond_loopback(tmp_path, name, host):
    service = Lone(tmp_path, name, LISTEN=f"{host}:7400", TRAIL_DIR=tmp_path)
    assert service.wait() == 2
    assert "tls-cert-file" in service.log and "tls-ends-in-front" in service.log


def test_tls_here_or_in_front_allows_any_address(tmp_path, files):
    """It gets as far as the address, which is one for examples, and no machine's."""
    own = {"TLS_CERT_FILE": files.server.file, "TLS_KEY_FILE": files.server.key_file}
    for settings in (own, {"TLS_ENDS_IN_FRONT": "true"}):
        service = Lone(tmp_path, LISTEN="192.0.2.1:7400", **settings)
        assert service.wait() == 1 and "cannot listen on 192.0.2.1" in service.log


@pytest.mark.parametrize("host", ["localhost", "127.0.0.2"])
def test_plaintext_is_served_on_loopback(tmp_path, host):
    with Lone(tmp_path, LISTEN=f"{host}:{ports.choose()}") as service:
        assert service.lines("listening")[0]["address"].startswith(host)
