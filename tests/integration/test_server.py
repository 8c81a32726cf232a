"""`flagfall up --domain`: a fleet's one server."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

from chaos.disk import SmallDisk
from launcher import ports
from launcher.layout import Folder
from launcher.programs import read_records
from launcher.records import Identity
from support import SERVICES, flagfall, pb, reason_of, refused, shared, tool, wait_until
from support.by_hand import holding
from support.keys import Certificate
from support.programs import BUILD, FLAGFALL, environment, run
from support.rest import GRPC_WEB, framed, trip
from support.server import DOMAIN, Pebble, Server
from support.server_steps import (
    HERE,
    as_systemd,
    assert_kept,
    await_rides,
    children_of,
    grpcurl,
    kill,
    take_a_ride,
    unit_of,
)

LOG_BYTES, OLD_LOGS = 10_000_000, 3
CONNECTIONS = 4
EVERY_PROCESS = [*SERVICES, "envoy", "redis", "kafka", "postgres"]


@contextlib.contextmanager
def running(folder, **options):
    server = Server(shared.with_server_files(folder / "100% a $server"), folder, **options)
    (server.folder / "postgres/data/postgresql.auto.conf").write_text("")  # With fsync, as it would be.
    server._killed = set(SERVICES)
    try:
        server.up()
        yield server
    finally:
        server.down()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its services doze between one step of a test and the next, so that each has to wake them."""
    settings = {"DOZE_AFTER_MS": 500, "POSTGRES_CONNECTIONS": CONNECTIONS}
    with running(tmp_path_factory.mktemp("server"), settings=settings) as started:
        yield started


def test_one_port_serves_grpc_grpc_web_rest_and_the_pages(server):
    ride = take_a_ride(server)
    assert ride.state == pb.RIDE_STATE_COMPLETED

    rider = server.rider()
    bearer = {"authorization": f"Bearer {rider.token}"}
    status, body = server.https("POST", "/v1/fares", json.dumps(trip(HERE, HERE.moved(north_m=900))), bearer)
    assert status == 200 and json.loads(body)["fareId"]
    asked = framed(pb.ListRidesRequest())
    status, body = server.https("POST", "/flagfall.v1.RideService/ListRides", asked, bearer | GRPC_WEB)
    assert status == 200 and b"grpc-status:0" in body
    assert b"<html" in server.https("GET", "/console/")[1]
    url = f"https://{DOMAIN}:{server.port}"
    assert url.encode() in server.https("GET", "/v1/public/site")[1]
    assert f"Console: {url}/console/" in flagfall("status", "--dir", server.folder).stdout


def test_grpc_keeps_its_errors_and_its_limits_and_hides_the_internal_services(server):
    rider = server.rider()
    with refused("NOT_FOUND", "RIDE_NOT_FOUND"):
        rider.get("0" * 8 + "-0000" * 3 + "-" + "0" * 12)
    with refused("RESOURCE_EXHAUSTED"):
        rider.GetRide(ride_id="x" * (2 << 20))
    with refused("UNIMPLEMENTED", "UNKNOWN_ROUTE"):
        server.user("matcher").ProposeOffers()
    with refused("UNAUTHENTICATED"):
        next(server.user("driver", secret="not the key" * 4).Connect(iter([pb.ConnectRequest()])))

    list_rides = server.channel().unary_unary("/flagfall.v1.RideService/ListRides")
    bearer = [("authorization", f"Bearer {rider.token}")]
    packed = pb.GetRideRequest().SerializeToString() + b"\xfa\x7f\x64" + bytes(100)  # An unknown field.
    assert list_rides(packed, metadata=bearer, compression=grpc.Compression.Gzip) == b""

    listed = grpcurl(server, "list").stdout.split()
    assert {"flagfall.v1.RideService", "flagfall.v1.LocationService", "grpc.health.v1.Health"} <= {*listed}
    assert not [name for name in listed if "internal" in name]
    assert "rpc Connect" in grpcurl(server, "describe", "flagfall.v1.LocationService").stdout
    assert '"SERVING"' in grpcurl(server, "grpc.health.v1.Health/Check").stdout
    watch = server.channel().unary_stream("/grpc.health.v1.Health/Watch")(b"")
    assert next(watch) == b"\x08\x01", "SERVING"
    watch.cancel()


def test_all_else_is_on_loopback_behind_passwords_that_no_command_line_shows(server):
    status, plan = server.refresh(), json.loads((server.folder / "stack.json").read_text())
    assert {process["address"].split(":")[0] for process in status["processes"]} == {ports.HOST}
    assert "NOAUTH" in server.redis("PING", check=False)
    for port in (plan["ports"]["kafka"], plan["ports"]["kafka/controller"]):
        with socket.create_connection((ports.HOST, port), 30) as kafka:
            kafka.sendall(bytes.fromhex("0000000e 0003 0000 00000001 0000 00000000"))  # Metadata, version 0.
            assert kafka.recv(100) == b""
    guessed = f"postgresql://flagfall:guess@{server.process('postgres')['address']}/postgres"
    assert "password authentication failed" in tool("psql", guessed, "-c", "", check=False).stderr

    secrets = [value for name, value in plan.items() if name.endswith(("_password", "_secret"))]
    assert len(secrets) >= 4
    commands = "".join(Path(f"/proc/{pid}/cmdline").read_text() for pid in children_of(status["supervisor"]))
    assert "redis-server" in commands and not any(secret in commands for secret in secrets)
    holders = run("grep", "-rlF", *(f"--regexp={secret}" for secret in secrets), server.folder).stdout
    assert {oct(Path(file).stat().st_mode)[-3:] for file in holders.splitlines()} == {"600"}

    durability = ", ".join(f"current_setting('{name}')" for name in ("fsync", "synchronous_commit"))
    assert server.sql(f"SELECT {durability}") == [["on", "on"]]


def test_a_renewed_certificate_file_is_served_without_a_restart(server):
    before = server.shown_certificate()["serialNumber"]
    server.authority.issue(f"DNS:{DOMAIN}").copy_to(server.certificate)
    wait_until(lambda: server.shown_certificate()["serialNumber"] != before, "the new certificate")


def test_logs_are_rotated(server):
    log = Path(server.process("redis")["log"])
    with open(f"/proc/{server.process('redis')['pid']}/fd/1", "wb") as output:
        output.write((b"x" * 999 + b"\n") * (LOG_BYTES // 1000 * (OLD_LOGS + 2)))
    server.log("redis")
    sizes = [file.stat().st_size for file in log.parent.glob("redis.log*")]
    assert len(sizes) == OLD_LOGS + 1 and max(sizes) < 1.1 * LOG_BYTES


def test_killed_processes_come_back_even_a_postmaster_whose_backend_lingers(server):
    before = take_a_ride(server, HERE.moved(north_m=20_000))
    pids = server.refresh()["pids"]
    lingering = Identity.of(children_of(pids["postgres"][0])[-1])
    lingering.send(signal.SIGSTOP)
    since = kill(*pids["postgres"], *pids["ride"], *pids["envoy"])
    after = await_rides(server, since, HERE.moved(north_m=40_000))
    assert not lingering.is_alive() and server.status["pids"]["matching"] == pids["matching"]
    assert_kept(server, [before, after])


@pytest.mark.long
def test_rides_flow_again_after_any_one_process_is_killed(server):
    rides = []
    for number, name in enumerate([*EVERY_PROCESS, "watchdog", "supervisor", "all"]):
        status = server.refresh()
        pids = status["pids"] | {"supervisor": [status["supervisor"]]}
        pids["watchdog"] = [read_records(Folder(server.folder))["watchdog"].process.pid]
        pids["all"] = [pid for some in status["pids"].values() for pid in some]
        print(f"Killing {name}")
        since = kill(*pids[name])
        if name == "supervisor":
            wait_until(lambda old=status["supervisor"]: server.refresh()["supervisor"] not in (None, old))
        rides.append(await_rides(server, since, HERE.moved(east_m=20_000 * (number + 1))))
    assert_kept(server, rides)


def test_a_burst_waits_for_the_connections_that_there_are(server):
    def count(condition):
        return int(server.sql(f"SELECT count(*) FROM pg_stat_activity WHERE {condition}")[0][0])

    operator = server.operator()
    with ThreadPoolExecutor(8) as threads, holding(server, "LOCK rides, drivers"):
        for call in [operator.ListRides, operator.ListDrivers] * 4:
            threads.submit(call)
        wait_until(lambda: count("wait_event_type = 'Lock'") >= CONNECTIONS, "a burst")
    assert take_a_ride(server, HERE.moved(east_m=-40_000)).state == pb.RIDE_STATE_COMPLETED
    assert count("backend_type = 'client backend' AND application_name <> 'psql'") <= CONNECTIONS + 3


def test_the_unit_is_one_that_systemd_accepts(server, tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("needs systemd-analyze")
    unit = shutil.copy(server.folder / "flagfall.service", tmp_path)
    assert "flagfall.service" not in run("systemd-analyze", "verify", "--man=no", unit).stderr


@pytest.mark.long
def test_the_units_commands_bring_rides_back_after_everything_is_killed_at_once(server):
    as_systemd(server, "ExecStartPre", "ExecStart")
    before = await_rides(server, time.monotonic(), HERE.moved(north_m=-20_000))
    booked = (rider := server.rider()).book(HERE.moved(north_m=-60_000))
    main = int(Path(unit_of(server)["PIDFile"]).read_text())
    assert main == server.refresh()["supervisor"]
    assert "watchdog" not in read_records(Folder(server.folder)), "that is systemd's part"
    backends = children_of(server.process("postgres")["pid"])
    since = kill(main, *children_of(main), *backends)

    as_systemd(server, "ExecStop", "ExecStartPre", "ExecStart")
    assert_kept(server, [before, await_rides(server, since, HERE.moved(north_m=-40_000))])
    assert rider.get(booked).create_time == booked.create_time


@pytest.mark.long
def test_only_the_front_door_keeps_the_units_capability(server):
    def is_capable(pid):
        return "CapPrm:\t0000000000000000" not in Path(f"/proc/{pid}/status").read_text()

    entry = ["unshare", "--map-user=65534", "--map-group=65534", "--keep-caps"]
    as_systemd(server, "ExecStartPre", "ExecStart", entry=entry)
    pids = server.refresh()["pids"]
    assert [name for name in EVERY_PROCESS if is_capable(pids[name][0])] == ["envoy"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--domain", "https://taxi.test/"], "must be a name"),
        (["--domain", "taxi.test"], "no public authority gives a certificate for taxi.test"),
        (["--domain", "taxi.test", "--public-cert-file", "cert.pem"], "need each other"),
        (["--domain", "taxi.test", "--redis-cluster"], "cannot go with --domain"),
        (["--domain", "taxi.test", "--acme-url", "https://127.0.0.1:1", "--public-listen", "443"], ":PORT"),
    ],
)
def test_a_mistake_is_named_before_anything_starts(tmp_path, flags, cause):
    result = flagfall("up", "--dir", tmp_path, "--owner-pid", os.getpid(), *flags, check=False)
    assert result.returncode == 1 and cause in result.stderr
    assert not list(tmp_path.glob("run/*"))


def test_a_public_port_that_is_taken_is_named(tmp_path):
    with socket.create_server((ports.HOST, 0)) as taken:
        address = f"{ports.HOST}:{taken.getsockname()[1]}"
        flags = ["--domain", DOMAIN, "--acme-url", "https://127.0.0.1:1", "--public-listen", address]
        result = flagfall("up", "--dir", tmp_path, "--owner-pid", os.getpid(), *flags, check=False)
    assert f"cannot listen on {address}: Address already in use. Stop the program" in result.stderr


def test_a_certificate_for_another_name_is_refused(tmp_path):
    certificate = Certificate.authority(tmp_path).issue("DNS:other.test")
    flags = ["--domain", DOMAIN, "--public-cert-file", certificate.file]
    flags += ["--public-key-file", certificate.key_file]
    result = run(BUILD / "bin/flagfall-http", *flags, check=False)
    assert result.returncode == 2 and f"valid for other.test, not {DOMAIN}" in result.stderr


@contextlib.contextmanager
def front_alone(folder, pebble):
    """flagfall-http with no services behind it, and a view of its public port."""
    view = Server(folder, folder, pebble=pebble)
    flags = {"listen": f"{ports.HOST}:{ports.choose()}", "metrics-listen": "", "domain": DOMAIN}
    flags |= {"public-listen": f"{ports.HOST}:{view.port}", "ride": "127.0.0.1:1", "gateway": "127.0.0.1:1"}
    flags |= {"acme-url": pebble.url, "acme-ca-file": pebble.authority.file}
    command = [BUILD / "bin/flagfall-http", *(f"--{name}={value}" for name, value in flags.items())]
    with subprocess.Popen(command, cwd=folder, env={}) as front:
        try:
            yield view
        finally:
            front.kill()


def serial_of(server):
    with contextlib.suppress(OSError):
        return server.shown_certificate()["serialNumber"]


def test_a_certificate_is_obtained_by_acme_and_kept_for_when_the_authority_is_away(tmp_path):
    with (
        contextlib.closing(Pebble(tmp_path, lifetime_s=86_400)) as pebble,
        front_alone(tmp_path, pebble) as view,
    ):
        first = wait_until(lambda: serial_of(view), "a certificate")
        assert "set VALID by completed challenge" in pebble.log.read_text()
    pebble.root = lambda: view.roots
    with front_alone(tmp_path, pebble) as view:
        assert wait_until(lambda: serial_of(view), "the certificate") == first


@pytest.mark.long
def test_a_server_gets_its_certificate_by_acme_and_renews_it_as_it_runs(tmp_path):
    with (
        contextlib.closing(Pebble(tmp_path, lifetime_s=90)) as pebble,
        running(tmp_path, pebble=pebble) as server,
    ):
        first, pids = server.shown_certificate()["serialNumber"], server.status["pids"]
        driver = server.driver(HERE)
        # Every handshake has to succeed, so the first certificate never lapses.
        wait_until(
            lambda: time.sleep(1) or server.shown_certificate()["serialNumber"] != first, "renewal", 120
        )
        assert server.refresh()["pids"] == pids and (server.folder / "certificates").is_dir()
        ride = server.rider().book(HERE)
        assert driver.await_offer().ride_id == ride.ride_id, "the stream outlasted the renewal"


def test_bookings_stop_before_the_disk_is_full_and_rides_under_way_go_on(start_stack, tmp_path):
    with contextlib.closing(SmallDisk(tmp_path / "disk")) as disk:
        stack = start_stack(DISK_DIR=disk.path, MIN_FREE_DISK_MB=10, without=["trail-writer"])
        driver, rider, late = stack.driver(HERE), stack.rider(), stack.rider()
        ride, fare = rider.book(HERE), late.quote(HERE, HERE.moved(north_m=900))
        disk.fill()
        with refused("RESOURCE_EXHAUSTED", "DISK_FULL", naming="disk is full"):
            late.request(fare)
        driver.accept(driver.await_offer())
        assert driver.advance(ride, "ARRIVE", "START", "COMPLETE").state == pb.RIDE_STATE_COMPLETED
        disk.free()
        assert late.request(fare).ride_id


class ServerOnDisk(Server):
    """Its commands run where the disk is mounted."""

    def __init__(self, disk, mount_point, keys):
        super().__init__(mount_point, keys, settings={"MIN_FREE_DISK_MB": 10})
        self._entry, self._killed = disk.entry, set(SERVICES)

    def _command(self, command, *flags, settings=None):
        words = [*self._entry, FLAGFALL, command, "--dir", self.folder, "--json", *flags]
        return json.loads(run(*words, env=environment(**settings or {})).stdout)


@pytest.mark.long
def test_a_disk_that_fills_to_its_last_byte_corrupts_nothing_and_is_recovered_from(tmp_path):
    def answer(call):
        try:
            call()
        except grpc.RpcError as error:
            return reason_of(error)

    with contextlib.closing(SmallDisk(tmp_path / "disk", "400m")) as disk:
        shutil.copytree(shared.with_server_files(tmp_path / "blank"), disk.path, dirs_exist_ok=True)
        (disk.path / "postgres/data/postgresql.auto.conf").write_text("")
        server = ServerOnDisk(disk, tmp_path / "disk", tmp_path)
        try:
            server.up()
            before, pids = take_a_ride(server), server.status["pids"]
            server.driver(HERE.moved(north_m=30_000))  # Its pings go on filling Kafka's files.
            filler = "CREATE TABLE filler AS SELECT repeat('x', 1000) FROM generate_series(1, 100000)"
            disk.fill()
            assert "No space" in tool("psql", "-c", filler, server.endpoints["postgres"], check=False).stderr

            def has_stopped_the_servers():
                disk.fill()
                # The log has to move to a new file, for which there is no room.
                switch = "SELECT pg_logical_emit_message(true, 'x', repeat('x', 20000000))"
                tool("psql", "-c", switch, server.endpoints["postgres"], check=False)
                return all(server.refresh()["pids"][name] != pids[name] for name in ("postgres", "kafka"))

            wait_until(has_stopped_the_servers, "PostgreSQL and Kafka to give up", 120)
            assert answer(lambda: server.rider().book(HERE)) == "DISK_FULL"
            supervisor = server.status["supervisor"]

            disk.free()
            after = await_rides(server, time.monotonic(), HERE.moved(north_m=60_000))
            assert server.status["supervisor"] == supervisor
            assert_kept(server, [before, after])
            tool("pg_dump", "--file=/dev/null", server.endpoints["postgres"])  # Checks every page's sum.
        finally:
            disk.free()
            server.down()
