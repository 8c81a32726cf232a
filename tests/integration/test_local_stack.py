"""`flagfall up` and `down`."""

import contextlib
import json
import os
import re
import shlex
import signal
import socket
import stat
import subprocess
from pathlib import Path

import pyarrow.parquet
import pytest

from launcher import city, user_settings
from support import BUILD, SERVICES, Rider, Stack, flagfall, in_city, pb, tool, wait_until
from support.programs import FLAGFALL, environment, run
from support.rest import Rest

ODD_NAME = "a stack, with 'quotes' \"$HOME\" *;\\ é 車 " + "long" * 40
TOKEN_KEY = "a key from a file, with an é, of enough bytes"


def processes_in(folder):
    """Every process of a stack works in its folder."""
    pids = set()
    for cwd in Path("/proc").glob("[0-9]*/cwd"):
        with contextlib.suppress(OSError):
            if cwd.readlink().is_relative_to(folder):
                pids.add(int(cwd.parent.name))
    return pids


def environment_of(pid):
    return Path(f"/proc/{pid}/environ").read_text().split("\0")


def bare_up(stack, *flags, **options):
    """With none of the flags and settings that it began with."""
    return flagfall("up", "--dir", stack.folder, "--owner-pid", os.getpid(), *flags, **options)


def currency_of(stack):
    stack.refresh()
    stack.close()  # A channel that saw the service stop may not have reconnected.
    return stack.rider().quote(in_city(4, 4), in_city(9, 20)).price.currency_code


@pytest.fixture(scope="module")
def stack(start_module_stack, tmp_path_factory):
    parent = tmp_path_factory.mktemp("odd")
    (parent / "my city.osm").write_text(city.osm_xml())
    settings = {"POLICY": "greedy", "TRAIL_FLUSH_MS": 600_000}  # So that only `down` stores trails.
    (parent / "key.txt").write_text(f"{TOKEN_KEY}\n", encoding="utf-8-sig", newline="\r\n")
    settings["JWT_SECRET_FILE"] = parent / "key.txt"
    settings["TARIFF_FILE"] = parent / "tariff.json"
    settings["TARIFF_FILE"].write_text('{"currency": "JPY", "vehicle_types": {"standard": {"base": 500}}}')
    return start_module_stack(
        own_kafka=True, folder=parent / ODD_NAME, map=parent / "my city.osm", **settings
    )


def test_only_its_owner_and_only_this_machine_can_get_in(stack):
    assert stat.S_IMODE((stack.folder / "stack.json").stat().st_mode) == 0o600
    guessed = f"postgresql://flagfall:guess@{stack.process('postgres')['address']}/postgres"
    assert "password authentication failed" in tool("psql", guessed, "-c", "", check=False).stderr
    assert stack.sql("SELECT current_setting('fsync'), current_setting('synchronous_commit')") == [
        ["on", "on"]
    ]

    descriptors = [fd for pid in processes_in(stack.folder) for fd in Path(f"/proc/{pid}/fd").glob("*")]
    sockets = {os.path.basename(os.path.realpath(descriptor)) for descriptor in descriptors}
    rows = [
        line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()
    ]
    listening = [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]
    assert len(listening) == 14
    assert {host.removeprefix("0000000000000000FFFF0000")[:8] for host in listening} == {"0100007F"}


def test_up_again_restarts_only_what_is_dead_as_it_was(stack):
    before = stack.refresh()
    assert json.loads(bare_up(stack, "--json").stdout) == before

    stack.stop("matching")
    stack.kill("osrm")
    assert not stack.refresh()["running"] and stack.status["pids"]["matching"] == []
    (stack.folder.parent / "my city.osm").unlink()
    bare_up(stack)

    after = stack.refresh()
    assert [name for name in after["pids"] if after["pids"][name] != before["pids"][name]] == [
        "matching",
        "osrm",
    ]
    assert after["running"] and (after["endpoints"], after["jwt"]) == (before["endpoints"], before["jwt"])
    assert "FLAGFALL_POLICY=greedy" in environment_of(after["pids"]["matching"][0])


def test_a_failed_repair_says_why_and_leaves_the_rest_running(stack):
    stack.stop("matching")
    survivors = stack.refresh()["pids"]

    bad_setting = bare_up(stack, settings={"POLICY": "psychic"}, check=False)
    assert bad_setting.returncode == 1 and "matching-1 exited with status 2" in bad_setting.stderr
    assert 'FLAGFALL_POLICY is "psychic"' in bad_setting.stderr

    host, port = stack.process("matching")["address"].split(":")
    with socket.create_server((host, int(port))):
        assert f"matching-1 needs port {port}" in bare_up(stack, check=False).stderr

    assert "only after `flagfall down`" in bare_up(stack, "--router", "none", check=False).stderr
    assert stack.refresh()["pids"] == survivors
    bare_up(stack)
    assert "FLAGFALL_POLICY=greedy" in environment_of(stack.refresh()["pids"]["matching"][0])


def test_secrets_can_come_from_files(stack, tmp_path):
    def ride_after_up(**settings):
        stack.stop("ride")
        bare_up(stack, settings=settings, cwd=tmp_path)
        return [line for line in environment_of(stack.refresh()["pids"]["ride"][0]) if "_POSTGRES_" in line]

    url = f"{stack.endpoints['postgres']}?connect_timeout=9"
    (tmp_path / "url.txt").write_text(f"{url}\n")
    assert ride_after_up(POSTGRES_URL_FILE="url.txt") == [f"FLAGFALL_POSTGRES_URL_FILE={tmp_path}/url.txt"]

    (stack.folder.parent / "key.txt").write_text("The services still hold the key that was here.")
    assert ride_after_up(POSTGRES_URL=url) == [f"FLAGFALL_POSTGRES_URL={url}"]
    assert stack.status["jwt"]["secret"] == TOKEN_KEY
    token = flagfall("token", "--dir", stack.folder, "--role", "rider", "--subject", "r").stdout.strip()
    assert Rider(stack, "r", token).quote(in_city(4, 4), in_city(9, 20)).fare_id


@pytest.mark.parametrize(
    ("contents", "settings", "cause"),
    [
        (None, {}, "cannot be read: No such file"),
        (b"\r\n", {}, "is empty"),
        (b"hush" * 5000, {}, "which is too long"),
        ("hush".encode("utf-16"), {}, "not UTF-16"),
        (b"hush\nhush\n", {}, "has more than one line"),
        (b"hush \n", {}, "a space at the start or the end"),
        (b"hush", {"JWT_SECRET": "hush"}, "not both"),
    ],
    ids=["missing", "empty", "huge", "UTF-16", "two lines", "a space", "twice"],
)
def test_a_bad_key_file_is_refused_before_anything_starts(tmp_path, contents, settings, cause):
    if contents:
        (tmp_path / "key").write_bytes(contents)
    settings = {"JWT_SECRET_FILE": tmp_path / "key", **settings}
    result = flagfall(
        "up", "--dir", tmp_path / "d", "--owner-pid", os.getpid(), settings=settings, check=False
    )
    assert result.returncode == 1 and "FLAGFALL_JWT_SECRET_FILE" in result.stderr and cause in result.stderr
    assert "hush" not in result.stderr and not (tmp_path / "d").exists()


def test_a_certificate_that_the_services_could_not_check_is_refused(stack):
    result = bare_up(stack, settings={"TLS_CERT_FILE": "server.pem"}, check=False)
    assert result.returncode == 1 and "FLAGFALL_TLS_CERT_FILE needs FLAGFALL_RIDE_CA_FILE" in result.stderr


def test_the_http_address_follows_the_replicas_and_passes_over_a_dead_one(stack):
    operator, envoy = Rest.of(stack.operator()), stack.refresh()["pids"]["envoy"]
    bare_up(stack, "--replicas", "2", *(f"--without={name}" for name in SERVICES if name != "ride"))
    stack.refresh()
    stack.stop("ride", replica=0)
    wait_until(lambda: operator.get("/v1/rides").status == 200, "the HTTP address to know the new replica")
    assert {operator.get("/v1/rides").status for _ in range(20)} == {200}

    bare_up(stack, "--replicas", "1", "--without=ride")
    assert operator.get("/v1/rides").refusal == (503, "SERVICE_UNAVAILABLE")
    bare_up(stack)
    assert operator.get("/v1/rides").status == 200 and stack.refresh()["pids"]["envoy"] == envoy


def test_up_says_how_to_sign_in_to_the_console(stack):
    shown = bare_up(stack).stdout
    assert f"Console: {stack.endpoints['http']}/console/" in shown
    signing_in = shlex.split(shown.partition("Sign in with the link from: flagfall ")[2])
    page, secret = flagfall(*signing_in).stdout.strip().split("#invite=")
    assert page == f"{stack.endpoints['http']}/console/"
    token = (
        Rest(stack.endpoints["http"])
        .call("POST", "/v1/public/invitations:redeem", {"secret": secret})
        .ok["token"]
    )
    assert Rest(stack.endpoints["http"], token).get("/v1/fleet/payments").status == 200


def test_down_flushes_trails_keeps_the_data_and_the_settings_and_leaves_no_process(stack):
    driver, rider = stack.driver(in_city(20, 27)), stack.rider()
    ride = rider.book(driver.position, in_city(9, 20))
    watch = rider.watch(ride)
    driver.accept(driver.await_offer())
    driver.await_state(lambda state: state.HasField("ride"))
    driver.move_to(driver.position.moved(east_m=-10))
    wait_until(
        lambda: any(driver.position.distance_m(at.location) < 1 for at in watch.all("driver_position"))
    )
    completed = driver.advance(ride, "ARRIVE", "START", "COMPLETE")
    flagfall("demo", "--dir", stack.folder, "--drivers=1", "--speed=2", "--duration=0.5", "--json")
    before = stack.refresh()
    assert "FLAGFALL_MAX_SPEED_KMH=400" in environment_of(before["pids"]["location-gateway"][0])
    stack.send_signal("matching", signal.SIGSTOP)  # Even one that is paused must stop cleanly.

    stack.down()
    assert ride.ride_id in pyarrow.parquet.read_table(stack.trails)["ride_id"].to_pylist()
    assert processes_in(stack.folder) == set()
    assert not any(stack.refresh()["pids"].values())
    assert json.loads(flagfall("down", "--dir", stack.folder, "--json").stdout) == {"stopped": []}

    host, port = before["endpoints"]["redis"].split(":")
    with socket.create_server((host, int(port))):
        bare_up(stack)
    after = stack.refresh()
    assert after["endpoints"]["redis"] != before["endpoints"]["redis"], "its port had been taken"
    assert after["jwt"] == before["jwt"] and after["places"] == before["places"]
    assert (rider.get(ride).state, rider.get(ride).end_time) == (pb.RIDE_STATE_COMPLETED, completed.end_time)
    assert "FLAGFALL_POLICY=greedy" in environment_of(after["pids"]["matching"][0])
    assert currency_of(stack) == "JPY"
    assert "MAX_SPEED" not in str(environment_of(after["pids"]["location-gateway"][0])), "it was the demo's"


def test_a_tariff_that_has_moved_stops_up_until_it_is_found_or_forgotten(stack, tmp_path):
    stack.stop("ride")
    old = stack.folder.parent / "tariff.json"
    old.rename(tmp_path / "moved.json")
    refusal = bare_up(stack, check=False)
    assert refusal.returncode == 1 and f"FLAGFALL_TARIFF_FILE={old}, which is not there" in refusal.stderr
    assert stack.refresh()["pids"]["ride"] == []

    assert f"Tariff: {tmp_path}/moved.json" in bare_up(stack, "--tariff", "moved.json", cwd=tmp_path).stdout
    assert currency_of(stack) == "JPY"

    stack.stop("ride")
    assert "remembers FLAGFALL_" in bare_up(stack, "--forget", "tarif", check=False).stderr
    result = bare_up(stack, "--forget", "tariff", "--forget", "FLAGFALL_POLICY", settings={"POLICY": "batch"})
    assert "Tariff: built in" in result.stdout
    assert "has forgotten FLAGFALL_POLICY, FLAGFALL_TARIFF_FILE" in result.stderr
    assert currency_of(stack) == "USD" and "FLAGFALL_POLICY" not in stack.status["settings"]


def test_up_shows_its_settings_and_keeps_secrets_private(stack):
    shown = bare_up(stack).stdout
    assert "  FLAGFALL_TRAIL_FLUSH_MS=600000\n" in shown and f"Map:    {stack.folder.parent}/my city" in shown
    assert "  FLAGFALL_JWT_SECRET=(not shown)\n" in shown and TOKEN_KEY not in shown
    assert run("grep", "-rlF", TOKEN_KEY[:17], stack.folder).stdout == f"{stack.folder}/stack.json\n"

    helps = "".join(run(BUILD / f"bin/flagfall-{name}", "--help").stdout for name in SERVICES)
    secrets = re.findall(r"(FLAGFALL_\w+) +\(secret", helps)
    misplaced = {f"{name}{form}": "hush" for name in secrets for form in ("", "_FILE")}
    assert len(set(secrets)) >= 7 and set(user_settings.shown(misplaced).values()) == {"(not shown)"}


@pytest.mark.long
def test_another_stack_keeps_off_the_port_of_a_stopped_process(stack, start_stack, tmp_path):
    def port_in(folder):
        return json.loads((folder / "stack.json").read_text())["ports"]["matching-1"]

    stack.stop("matching")
    (tmp_path / "stack.json").write_text(json.dumps({"ports": {"matching-1": port_in(stack.folder)}}))
    start_stack(folder=tmp_path, without=SERVICES)  # It would like that very port.
    bare_up(stack)
    assert port_in(tmp_path) != port_in(stack.folder)


@pytest.mark.long
def test_two_replicas_serve_one_ride_and_cover_for_each_other(stack):
    """The first gateway was running before the ride replica that it comes to need."""
    gateway = stack.refresh()["pids"]["location-gateway"][0]
    bare_up(stack, "--replicas", "2")
    assert stack.refresh()["pids"]["location-gateway"][0] == gateway
    assert [len(stack.refresh()["pids"][name]) for name in SERVICES] == [2, 2, 2, 2]
    pickup = in_city(4, 4)
    driver = stack.driver(pickup, replica=0)
    stack.kill("ride", replica=0)
    driver.replica = 1  # For its calls. Its stream stays with the first gateway.
    rider = stack.rider(replica=1)

    ride = rider.book(pickup, in_city(9, 20))
    watch = rider.watch(ride)
    driver.accept(driver.await_offer())
    wait_until(lambda: watch.all("driver_position"), "the car's position")
    assert driver.advance(ride, "ARRIVE", "START", "COMPLETE").state == pb.RIDE_STATE_COMPLETED

    driver.disconnect()
    bare_up(stack, "--replicas", "1")
    assert [len(stack.refresh()["pids"][name]) for name in SERVICES] == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("name", "contents"),
    [("junk.osm.pbf", "not a map"), ("roadless.osm", '<osm version="0.6"></osm>'), ("city", city.osm_xml())],
    ids=["damaged", "roadless", "without a suffix"],
)
def test_a_bad_map_is_named_and_nothing_is_left_running(tmp_path, name, contents):
    (tmp_path / name).write_text(contents)
    flags = ["--map", tmp_path / name, "--json", *(f"--without={service}" for service in SERVICES)]
    result = flagfall("up", "--dir", tmp_path / "d", *flags, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert f"OSRM cannot use the map {tmp_path / name}" in result.stderr and "osrm.log" in result.stderr
    assert processes_in(tmp_path) == set()
    assert name not in (tmp_path / "d/stack.json").read_text()


def begin_up(folder, owner_pid, under=()):
    flags = ["--dir", folder, "--router", "none", "--owner-pid", str(owner_pid), "--json"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "env": environment()}
    return subprocess.Popen([*under, FLAGFALL, "up", *flags], start_new_session=True, **options)


def signal_during_start(up, folder, number):
    wait_until((folder / "run/redis.json").exists, "the start to be under way")
    os.killpg(up.pid, number)


@pytest.mark.long
def test_up_survives_interruptions_and_rivals_and_ends_with_its_owner(tmp_path):
    def interrupt_up(number):
        with begin_up(tmp_path, owner.pid) as up:
            signal_during_start(up, tmp_path, number)
            assert up.wait() == -number

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as owner:
        interrupt_up(signal.SIGINT)
        assert processes_in(tmp_path) == set()

        interrupt_up(signal.SIGKILL)
        rivals = [begin_up(tmp_path, owner.pid), begin_up(tmp_path, owner.pid)]
        outputs = [rival.communicate() for rival in rivals]
        assert [rival.returncode for rival in rivals] == [0, 0], outputs
        first, second = (json.loads(stdout) for stdout, _ in outputs)
        assert first == second and first["running"] and first["endpoints"]["osrm"] is None

    wait_until(lambda: not processes_in(tmp_path), "the stack to follow its owner", timeout_s=60)
    orphan = Stack(tmp_path)
    orphan.refresh()
    orphan.down()  # Checks how the services ended.


@pytest.mark.long
def test_up_under_nohup_outlasts_a_hangup(tmp_path):
    with begin_up(tmp_path, os.getpid(), under=["nohup"]) as up:
        signal_during_start(up, tmp_path, signal.SIGHUP)
        output = up.communicate()
    assert up.returncode == 0, output
    stack = Stack(tmp_path)
    stack.refresh()
    stack.down()
