"""The archive of `make package`, as a user gets it: read-only, with no checkout and no toolchain."""

import contextlib
import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urljoin

import pytest

from launcher import city
from support import BUILD, SERVICES, in_city, wait_until
from support.browser import Console, chromium, expect
from support.programs import COMMAND_LIMIT_S, ROOT, run
from support.server import Pebble, Server
from support.server_steps import as_systemd, assert_kept, await_rides, children_of, kill, take_a_ride

# Each command gets a mount namespace, where these folders are empty, and runs there as an ordinary user.
HIDDEN = sorted({ROOT, BUILD.resolve(), (BUILD / "deps").resolve()}, reverse=True)
CONFINE = """
set -e
mount --bind -o ro "$PACKAGE" "$PACKAGE"
while [ "$1" != -- ]; do mount -t tmpfs none "$1" && shift; done
exec unshare --map-user=65534 --map-group=65534 "$@"
"""
GLIBC = re.compile(r"(ld-linux-x86-64|lib(c|m|dl|rt|pthread|resolv|util|nss_\w+))\.so")

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    if re.search(r"^SANITIZE:\w+=.", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE):
        pytest.skip("a sanitized build is not shipped")
    # Under "make test-long" this is a nested make, whose last line would name its folder.
    made = run(
        "make", "--silent", "--no-print-directory", "package", f"BUILD={BUILD}", cwd=ROOT, timeout=1800
    )
    archive = Path(made.stdout.splitlines()[-1])
    assert re.fullmatch(r"flagfall-[\d.]+\.tar\.gz", archive.name) and archive.parent == BUILD.resolve()
    folder = tmp_path_factory.mktemp("package") / "my fleet, é"
    folder.mkdir()
    run("tar", "--extract", "--file", archive, "--directory", folder)
    (unpacked,) = folder.iterdir()
    return unpacked


def confinement(package, home):
    variables = [f"PATH={os.defpath}", f"HOME={home}", f"TMPDIR={home}", f"PACKAGE={package}"]
    namespace = ["unshare", "--map-root-user", "--mount", "sh", "-c", CONFINE, "sh", *HIDDEN, "--"]
    return ["env", "--ignore-environment", f"--chdir={home}", *variables, *namespace]


def confined(package, home, program="bin/flagfall"):
    """The start of a command line that runs one of the package's programs."""
    return [*confinement(package, home), package / program]


@pytest.fixture
def packaged(package, tmp_path):
    def command(*arguments, program="bin/flagfall"):
        return run(*confined(package, tmp_path, program), *arguments).stdout

    return command


def files_of(package):
    return [path for path in package.rglob("*") if path.is_file()]


def test_the_checkout_is_hidden_from_these_tests(packaged, package):
    seen = "import os, sys; print(os.getuid(), *(os.access(path, os.W_OK) for path in sys.argv[1:]))"
    paths = [ROOT / "Makefile", (BUILD / "deps/main").resolve(), package]
    assert packaged("-c", seen, *paths, program="deps/main/bin/python").split() == ["65534", *["False"] * 3]


def test_it_names_no_folder_of_this_machine(package):
    ours = [os.fsencode(f"{folder}/") for folder in HIDDEN] + [b"conda.anaconda.org"]
    assert [file for file in files_of(package) if any(map(file.read_bytes().__contains__, ours))] == []


def test_it_holds_nothing_to_build_with(package):
    names = {file.name for file in files_of(package)}
    for_building = re.compile(r"\.(a|h|o|jmod)$|^(javac|cmake|ninja|.*gcc)$")
    assert set(filter(for_building.search, names)) == set()
    assert not list(package.rglob("conda-meta"))


def test_it_has_time_zones_for_a_system_without_them(package):
    assert (package / "deps/main/share/zoneinfo/America/New_York").read_bytes().startswith(b"TZif")


def test_what_it_bundles_has_its_licence(package):
    rows = re.findall(r"^(\S+) +(conda-forge|PyPI|Go) +\S", (package / "licences/README").read_text(), re.M)
    for wanted in ("postgresql", "redis", "openjdk", "python", "libgrpc", "s2geometry", "osrm", "go1."):
        assert any(name.startswith(wanted) for name, _ in rows), wanted
    without_text = [name for name, _ in rows if not files_of(package / "licences" / name)]
    assert [name for name in without_text if "sqlite-" not in name] == [], "SQLite is in the public domain"


@pytest.mark.parametrize("library", ["libcurl.so.4", "libcrypto.so.3"])
def test_it_trusts_the_systems_authorities(package, library):
    assert b"/etc/ssl/certs/ca-certificates.crt\0" in (package / "deps/main/lib" / library).read_bytes()


def fetch(url, path):
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=30)
    connection.request("GET", path)
    return connection.getresponse()


def libraries_loaded_by(pid):
    paths = (line.split(maxsplit=5)[-1] for line in Path(f"/proc/{pid}/maps").read_text().splitlines())
    return {Path(path) for path in paths if re.search(r"\.so[.\d]*$", path)}


def test_a_ride_is_booked_in_the_demos_console_and_explained_and_traced(package, tmp_path):
    with (output := tmp_path / "output").open("w") as file:
        demo = subprocess.Popen([*confined(package, tmp_path), "demo"], stdout=file, stderr=file)
    try:
        # Until the first line of progress, the cars may not be online.
        wait_until(lambda: "requested" in output.read_text() or demo.poll(), "the demo", COMMAND_LIMIT_S)
        link = re.search(r"(http://\S+)/console/#token=(\S+)", output.read_text())
        assert link, output.read_text()
        with chromium() as browser:
            console = Console(browser, SimpleNamespace(endpoints={"http": link[1]}))
            console.sign_in(link[2])
            console.type_trip(in_city(8, 4), in_city(10, 9))
            console.field("Name").fill("By phone")
            console.field("Name").press("Enter")
            console.button("Book").click()
            console.open_booked()
            expect(console.region("Explanation")).to_contain_text("Accepted")
            expect(console.region("Timeline")).to_contain_text("Completed", timeout=COMMAND_LIMIT_S * 1000)
            expect(console.region("Trail")).to_contain_text(re.compile(r"\d+ points\."))
            assert console.faults == []
    finally:
        demo.send_signal(signal.SIGTERM)
        demo.wait(COMMAND_LIMIT_S)
    assert demo.returncode == 0, output.read_text()


def test_a_demo_runs_and_its_rides_can_be_audited_and_traced(packaged, package):
    demo = json.loads(
        packaged("demo", "--dir=fleet", "--drivers=40", "--speed=30", "--duration=30", "--json")
    )
    assert demo["completed"] > 0

    status = json.loads(packaged("up", "--dir=fleet", f"--owner-pid={os.getpid()}", "--json"))
    try:
        for path in ("/console/", "/openapi.json"):
            assert fetch(status["endpoints"]["http"], path).status == 200
        assert b"version" in fetch(status["endpoints"]["http"], "/v1/public/map").read()  # Imported.
        loaded = {path for process in status["processes"] for path in libraries_loaded_by(process["pid"])}
        from_system = {path.name for path in loaded if not path.is_relative_to(package)}
        assert "libc.so.6" in from_system and all(map(GLIBC.match, from_system)), from_system
        audit = json.loads(packaged("audit", "--dir=fleet", "--json"))
        assert audit["violations"] == [] and audit["rides"] >= demo["completed"]
        finished = "SELECT ride_id FROM rides WHERE state = 'COMPLETED' LIMIT 1"
        ride = packaged("-XAtc", finished, status["endpoints"]["postgres"], program="deps/main/bin/psql")
        assert "LineString" in packaged("trail", ride.strip(), "--dir=fleet")
    finally:
        stopped = json.loads(packaged("down", "--dir=fleet", "--json"))["stopped"]
    assert {process["exit_status"] for process in stopped if process["name"] != "kafka"} == {0}


def test_a_replay_runs_and_keeps_its_map_in_the_users_cache(packaged, tmp_path):
    (tmp_path / "trips.csv").write_text(
        "pickup_time,pickup_lat,pickup_lng,dropoff_lat,dropoff_lng\n"
        "2024-01-31 08:15:00,44.005,-29.995,44.015,-29.985\n"
    )
    assert json.loads(packaged("replay", "--trips=trips.csv", "--drivers=3", "--json"))["served"] == 1
    assert list(tmp_path.glob(".cache/flagfall/maps/*/places.json"))


class PackagedServer(Server):
    def __init__(self, package, home, name, **options):
        super().__init__(home / name, home, **options)
        self.entry, self._program = confinement(package, home), package / "bin/flagfall"
        self._killed = set(SERVICES)

    def flagfall(self, command, *flags, **options):
        return run(*self.entry, self._program, command, "--dir", self.folder, *flags, **options)

    def _command(self, command, *flags, settings=None):
        """It keeps every default."""
        return json.loads(self.flagfall(command, "--json", *flags).stdout)


@pytest.fixture(scope="module")
def server(package, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "city.osm").write_text(city.osm_xml())
    with contextlib.closing(Pebble(home, lifetime_s=86_400)) as pebble:
        server = PackagedServer(package, home, "fleet", flags=["--map", "city.osm"], pebble=pebble)
        try:
            server.up()
            yield server
        finally:
            server.down()


def test_a_server_has_its_certificate_its_pages_and_its_maps_addresses(server):
    for page in ("/console/", "/driver/", "/ride/"):
        status, html = server.https("GET", page)
        (script, *_) = re.findall(r'<script[^>]* src="([^"]+)"', html.decode())
        assert (status, server.https("GET", urljoin(page, script))[0]) == (200, 200)
    assert server.rider().SearchPlaces(query="centrl station").places[0].address.startswith("Central Station")
    link = server.flagfall("invite", "--role=operator", "--subject=owner").stdout
    assert server.status["public_url"] in link


def test_a_server_recovers_by_its_supervisor_and_by_its_unit(server):
    rides = [take_a_ride(server, in_city(2, 2))]
    rides.append(await_rides(server, kill(*server.status["pids"]["postgres"]), in_city(12, 2)))

    as_systemd(server, "ExecStartPre", "ExecStart", entry=server.entry)
    main = server.refresh()["supervisor"]
    since = kill(main, *children_of(main), *children_of(server.process("postgres")["pid"]))
    as_systemd(server, "ExecStop", "ExecStartPre", "ExecStart", entry=server.entry)
    assert_kept(server, [*rides, await_rides(server, since, in_city(2, 12))])


def test_a_server_is_backed_up_upgraded_examined_lost_and_restored(server, tmp_path):
    server.flagfall("backup", "--to", tmp_path / "backup")
    server.down()  # Each command has a user namespace of its own, and cannot look into another's processes.
    server.flagfall("upgrade")
    ride = await_rides(server, time.monotonic(), in_city(12, 12))
    findings = json.loads(server.flagfall("doctor", "--json", check=False).stdout)["findings"]
    codes = {each["code"] for each in findings}
    assert {"map_ok", "lag_ok", "backup_same_disk"} <= codes, findings
    assert codes & {"processes_ok", "processes_restarting"}, findings  # The last test killed them all.

    server.down()
    shutil.rmtree(server.folder)
    server.flagfall("restore", "--from", tmp_path / "backup")
    server.flagfall("up", "--owner-pid", os.getpid())
    assert_kept(server, [ride, await_rides(server, time.monotonic(), in_city(7, 7))])
