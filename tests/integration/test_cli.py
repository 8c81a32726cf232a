"""The `flagfall` command, where it needs no stack of its own."""

import base64
import json
import re
import signal
import subprocess

import pytest

from launcher.records import Identity, Record
from support import SERVICES, User, flagfall, refused

COMMANDS = ["demo", "up", "status", "down", "invite", "doctor", "backup", "restore", "upgrade", "token"]
COMMANDS += ["trail", "audit", "replay", "import-map", "travel-times"]
RIDER = ["--role", "rider", "--subject", "r1"]


def claims_of(token):
    return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))


def test_it_runs_from_anywhere_with_no_environment():
    assert re.fullmatch(r"flagfall \d+\.\d+\.\d+\n", flagfall("--version", cwd="/", env={}).stdout)
    assert re.findall(r"^  ([\w-]+)  ", flagfall("--help", cwd="/", env={}).stdout, re.MULTILINE) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command):
    text = flagfall(command, "--help", cwd="/", env={}).stdout
    assert f"flagfall {command}" in text and ("--json" in text or command == "import-map")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "Usage"),
        (["start"], 2, 'no command "start"'),
        (["up"], 2, "--dir is required"),
        (["up", "--dir", ""], 1, "--dir must name a folder"),
        (["up", "--dir", "d", "--replicas", "-1"], 2, "--replicas"),
        (["up", "--dir", "d", "--router", "google"], 2, "--router"),
        (["up", "--dir", "d", "--mpa", "x"], 2, "no flag --mpa"),
        (["up", "--dir", "d", "--without", "redis"], 1, '--without is "redis"'),
        (["up", "--dir", "d", "--without", "kafka"], 1, "needs FLAGFALL_KAFKA_BROKERS"),
        (["up", "--dir", "d", "--map", "absent.osm.pbf"], 1, "absent.osm.pbf does not exist"),
        (["up", "--dir", "d", "--map", "."], 1, "is not a file"),
        (["up", "--dir", "d", "--map", "file", "--router", "none"], 1, "--map needs a router"),
        (["up", "--dir", "file"], 1, "is not a folder"),
        (["up", "--dir", "file/d"], 1, "Not a directory"),
        (["up", "--dir", "two\nlines"], 1, "must be printable"),
        (["up", "--dir", "d", "--tariff", "gone.json"], 1, "--tariff is gone.json, which is not a file"),
        (["status", "--dir", "d", "--json"], 1, "there is no stack in"),
        (["token", "--dir", "d", *RIDER], 1, "there is no stack in"),
        (["token", *RIDER], 1, "FLAGFALL_JWT_SECRET"),
        (["token", "--role", "matcher", "--subject", "m"], 2, "rider | driver | dispatcher | operator"),
        (["token", "--role", "rider", "--subject", "x" * 129], 1, "--subject must be 1 to 128 bytes"),
        (["token", "--role", "rider", "--subject", ""], 1, "--subject must be"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(tmp_path, arguments, status, message):
    (tmp_path / "file").touch()
    result = flagfall(*arguments, cwd=tmp_path, check=False)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr and "Traceback" not in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_a_token_works_on_its_stack_with_its_role(world):
    token = flagfall("token", "--dir", world.folder, "--role", "driver", "--subject", 'é "1"').stdout.strip()
    assert claims_of(token)["sub"] == 'é "1"'
    driver = User(world, 'é "1"', token)
    assert list(driver.ListRides().rides) == []
    with refused("PERMISSION_DENIED"):
        driver.GetDriver(driver_id=driver.id)


def test_a_token_for_a_deployment_comes_from_its_settings(world):
    settings = {f"JWT_{name.upper()}": value for name, value in world.status["jwt"].items()}
    token = json.loads(flagfall("token", *RIDER, "--json", settings=settings).stdout)["token"]
    assert list(User(world, "r1", token).ListRides().rides) == []

    elsewhere = flagfall("token", *RIDER, settings=settings | {"JWT_AUDIENCE": "elsewhere"}).stdout.strip()
    assert claims_of(elsewhere)["aud"] == "elsewhere"
    with refused("UNAUTHENTICATED"):
        User(world, "r1", elsewhere).ListRides()
    assert "at least 32 bytes" in flagfall("token", *RIDER, settings={"JWT_SECRET": "x"}, check=False).stderr


def test_status_has_the_keys_that_scripts_read(city):
    status = json.loads(flagfall("status", "--dir", city.folder, "--json", cwd="/", env={}).stdout)
    shapes = dict.fromkeys(["gateway", "ride", "redis", "kafka"], r"127\.0\.0\.1:\d+")
    shapes |= {"postgres": r"postgresql://\w+:\w+@127\.0\.0\.1:\d+/\w+", "osrm": r"http://127\.0\.0\.1:\d+"}
    shapes |= {"http": r"http://127\.0\.0\.1:\d+"}
    assert status["endpoints"].keys() == shapes.keys()
    assert all(re.fullmatch(shape, status["endpoints"][name]) for name, shape in shapes.items())
    names = [*SERVICES, "redis", "kafka", "postgres", "osrm", "envoy"]
    assert {name: len(pids) for name, pids in status["pids"].items()} == dict.fromkeys(names, 1)
    assert status["trails"] == str(city.folder / "trails") and status["running"]
    assert status["jwt"].keys() == {"secret", "issuer", "audience"}

    table = flagfall("status", "--dir", city.folder).stdout
    assert re.search(
        rf"^ride +{status['pids']['ride'][0]} +{status['endpoints']['ride']}", table, re.MULTILINE
    )
    assert status["jwt"]["secret"] not in table


def test_down_where_there_is_no_stack_is_harmless(tmp_path):
    result = flagfall("down", "--dir", tmp_path, "--json")
    assert json.loads(result.stdout) == {"stopped": []} and "no stack" in result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("recycled", [True, False])
def test_down_signals_a_pid_only_while_it_is_the_same_process(tmp_path, recycled):
    (tmp_path / "run").mkdir()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        recorded = Identity.of(process.pid)
        recorded = recorded._replace(birth=f"{recorded.birth}0") if recycled else recorded
        Record(recorded, recorded, signal.SIGTERM).write(tmp_path / "run/redis.json")
        flagfall("down", "--dir", tmp_path)
    assert process.returncode == (0 if recycled else -signal.SIGTERM)
