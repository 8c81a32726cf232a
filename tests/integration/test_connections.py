"""Servers that demand TLS and credentials: a ride through them, and what is said of each mistake."""

import base64
import contextlib
import functools
import http.client
import http.server
import json
import shutil
import subprocess
import threading
import uuid

import pyarrow.parquet
import pytest

from launcher import ports
from support import BUILD, SERVICES, User, pb, refused, wait_until
from support.programs import environment, run
from support.secured import CANARY, TOKEN_KEY, SecuredStack
from support.stack import SANITIZER_REPORT

RIDE = BUILD / "bin/flagfall-ride"
WRONG = f"wrong-{CANARY}"


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    timers = {"DISPATCH_DEADLINE_MS": 60_000, "OFFER_WINDOW_MS": 30_000, "RECEIPT_WINDOW_MS": 30_000}
    stack = SecuredStack(tmp_path_factory.mktemp("secured"), DRIVER_SILENCE_MS=60_000, **timers)
    try:
        stack.up()
        yield stack
    finally:
        stack.down()


def ride_with_live_positions(stack, driver):
    """Offers and positions reach their streams by pub/sub, so this needs every kind of Redis connection."""
    rider = stack.rider()
    ride = rider.book(driver.position)
    watch = rider.watch(ride)
    driver.accept(driver.await_offer())
    driver.await_state(lambda state: state.HasField("ride"))
    driver.move_to(driver.position.moved(north_m=10))
    wait_until(
        lambda: any(driver.position.distance_m(at.location) < 1 for at in watch.all("driver_position"))
    )
    assert driver.advance(ride, "ARRIVE", "START", "COMPLETE").state == pb.RIDE_STATE_COMPLETED
    return ride


def test_a_ride_goes_through_to_its_trail_and_so_does_one_after_a_crash(stack, here):
    driver = stack.driver(here)
    rides = [ride_with_live_positions(stack, driver)]
    stack.kill("redis")
    stack.kill("postgres")
    wait_until(lambda: all(stack.http_get(name, "/readyz")[0] == 503 for name in SERVICES[:3]), "the outage")
    stack.up()
    rides.append(ride_with_live_positions(stack, driver))

    def stored():
        return set(pyarrow.parquet.read_table(stack.trails).to_pydict().get("ride_id", []))

    wait_until(lambda: stored() == {ride.ride_id for ride in rides}, "both trails")


def test_idle_connections_are_used_again(stack, here):
    """Under TLS 1.3, a session ticket that was left unread would make each one look closed."""

    operator = stack.operator()

    def logins():
        return [stack.log("redis").count("Accepted"), stack.log("postgres").count("connection authorized")]

    before = logins()
    for _ in range(40):
        operator.drivers_near(here)
        with refused("NOT_FOUND"):
            operator.get(str(uuid.uuid4()))
    assert all(0 < old <= new < old + 20 for old, new in zip(before, logins(), strict=True))


class Stray:
    """One more ride service, with some settings changed."""

    def __init__(self, stack, name, changes):
        self._log = stack.folder / f"{name}.log"
        self._port = ports.choose()
        addresses = {
            "LISTEN": f"{ports.HOST}:{ports.choose()}",
            "METRICS_LISTEN": f"{ports.HOST}:{self._port}",
            "TRAIL_WRITER": stack.process("trail-writer")["address"],
        }
        settings = environment(**stack.right_settings() | addresses | changes)
        with self._log.open("w") as log:
            self._process = subprocess.Popen([RIDE], env=settings, cwd=stack.folder, stdout=log, stderr=log)

    def get(self, path):
        with contextlib.closing(http.client.HTTPConnection(ports.HOST, self._port, timeout=30)) as connection:
            try:
                connection.request("GET", path)
            except ConnectionRefusedError:
                return ""
            return connection.getresponse().read().decode()

    def says(self, dependency, cause):
        """At /readyz, and in the log at a level that is on by default."""
        ready = dict(line.split(": ", 1) for line in self.get("/readyz").splitlines())
        if cause == "up":
            return ready.get(dependency) == "up"
        lines = map(json.loads, self._log.read_text().split("\n")[:-1])
        warnings = [
            line["error"]
            for line in lines
            if line.get("dependency") == dependency and line["level"] == "warn"
        ]
        return cause in ready.get(dependency, "") and any(cause in warning for warning in warnings)

    def await_saying(self, **causes):
        for dependency, cause in causes.items():
            wait_until(functools.partial(self.says, dependency, cause), f'"{cause}" in {self._log}', 60)
        assert CANARY not in self.get("/readyz") + self.get("/metrics")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.terminate()
        status, log = self._process.wait(), self._log.read_text()
        assert status == 0 and not SANITIZER_REPORT.search(log), log
        assert CANARY not in log


def both(**settings):
    return {f"{server}_{name}": value for server in ("REDIS", "KAFKA") for name, value in settings.items()}


def mistakes(stack):
    """What is changed, and then what should be said of each server."""
    no_certificate = both(CERT_FILE="", KEY_FILE="")
    no_tls = no_certificate | both(TLS="false", CA_FILE="")
    by_name = {
        "REDIS_ADDRESS": stack.redis_address("localhost"),
        "KAFKA_BROKERS": stack.kafka_address(host="localhost"),
    }
    return {
        "wrong password": (
            both(PASSWORD=WRONG) | {"POSTGRES_URL": stack.postgres_url(WRONG)},
            {
                "Redis": "WRONGPASS",
                "Kafka": "invalid credentials",
                "PostgreSQL": "password authentication failed",
            },
        ),
        "no password": (
            both(USER="", PASSWORD="") | {"KAFKA_SASL": "", "POSTGRES_URL": stack.postgres_url("")},
            {"Redis": "NOAUTH", "Kafka": "Does it need kafka-sasl?", "PostgreSQL": "no password supplied"},
        ),
        "unknown authority": (
            both(CA_FILE="other-ca.pem") | {"POSTGRES_URL": stack.postgres_url(sslrootcert="other-ca.pem")},
            {
                "Redis": "certificate is not trusted",
                "Kafka": "unable to get local issuer",
                "PostgreSQL": "certificate verify failed",
            },
        ),
        "public authorities": (
            both(CA_FILE="") | {"POSTGRES_URL": stack.postgres_url(sslrootcert="system")},
            {
                "Redis": "certificate is not trusted",
                "Kafka": "unable to get local issuer",
                "PostgreSQL": "certificate verify failed",
            },
        ),
        "another host's certificate": (
            by_name | {"POSTGRES_URL": stack.postgres_url(host="localhost")},
            {
                "Redis": "hostname mismatch",
                "Kafka": "hostname mismatch",
                "PostgreSQL": "does not match host name",
            },
        ),
        "no client certificate": (
            no_certificate | {"POSTGRES_URL": stack.postgres_url(sslcertmode="disable")},
            {
                "Redis": "certificate required",
                "Kafka": "certificate required",
                "PostgreSQL": "requires a valid client certificate",
            },
        ),
        "no TLS": (
            no_tls | {"POSTGRES_URL": stack.postgres_url(sslmode="disable")},
            {
                "Redis": "Does it need redis-tls?",
                "Kafka": "Does it need kafka-tls?",
                "PostgreSQL": "no encryption",
            },
        ),
        "too few rights, and SASL without TLS": (
            {name: value for name, value in no_tls.items() if name.startswith("KAFKA")}
            | {"KAFKA_BROKERS": stack.kafka_address("SASL"), "REDIS_USER": "no-channels"},
            {"Redis": "NOPERM", "Kafka": "up", "PostgreSQL": "up"},
        ),
    }


def test_each_mistake_is_named_and_no_secret_is(stack):
    cases = mistakes(stack)
    with contextlib.ExitStack() as running:  # All at once, because Kafka's check takes seconds to give up.
        strays = [running.enter_context(Stray(stack, name, changes)) for name, (changes, _) in cases.items()]
        for stray, (_, causes) in zip(strays, cases.values(), strict=True):
            stray.await_saying(**causes)


def test_a_new_cause_is_logged_and_mended_files_need_no_restart(stack):
    trusted = stack.folder / "trusted.pem"
    trusted.write_text("not PEM")
    changes = {"REDIS_CA_FILE": trusted, "POSTGRES_URL": stack.postgres_url(sslrootcert=trusted.name)}
    with Stray(stack, "mended", changes) as stray:
        stray.await_saying(Redis="redis-ca-file is not PEM", PostgreSQL="could not read root certificate")
        shutil.copy(stack.folder / "other-ca.pem", trusted)
        stray.await_saying(Redis="certificate is not trusted")
        shutil.copy(stack.folder / "ca.pem", trusted)
        stray.await_saying(Redis="up", PostgreSQL="up")


class LockedRouter(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.logins.append(self.headers["Authorization"])
        self.send_error(401)

    def log_message(self, *_):
        pass


def test_servers_that_refuse_a_login_do_not_get_it_logged(stack):
    """A Redis without AUTH quotes the password in its answer."""
    port = ports.choose()
    flags = ["--bind", ports.HOST, "--port", str(port), "--save", "", "--rename-command", "AUTH", ""]
    with contextlib.ExitStack() as running:
        redis = running.enter_context(
            subprocess.Popen(
                [BUILD / "deps/main/bin/redis-server", *flags], cwd=stack.folder, stdout=subprocess.DEVNULL
            )
        )
        running.callback(redis.kill)
        router = running.enter_context(http.server.ThreadingHTTPServer((ports.HOST, 0), LockedRouter))
        router.logins = []
        threading.Thread(target=router.serve_forever).start()
        running.callback(router.shutdown)
        wait_until(lambda: not ports.is_free(port), "Redis to listen")

        changes = dict.fromkeys(["REDIS_TLS", "REDIS_CA_FILE", "REDIS_CERT_FILE", "REDIS_KEY_FILE"], "")
        changes["REDIS_ADDRESS"] = f"{ports.HOST}:{port}"
        changes["OSRM_URL"] = f"http://maps:{WRONG}@{ports.HOST}:{router.server_port}"
        running.enter_context(Stray(stack, "echoed", changes)).await_saying(
            Redis="unknown command", OSRM="401"
        )
        assert router.logins[0] == f"Basic {base64.b64encode(f'maps:{WRONG}'.encode()).decode()}"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"POSTGRES_URL": f"postgresql://me:a@{CANARY}@127.0.0.1:1/db"}, "write @ as %40"),
        ({"POSTGRES_URL": f"postgresql://localhost:1/{CANARY}@127.0.0.1:1/db"}, "/ as %2F"),
        ({"POSTGRES_URL": f"postgresql://me:{CANARY}%@127.0.0.1:1/db"}, "% as %25"),
        ({"POSTGRES_URL": f"postgresql://localhost:{CANARY}/db"}, "must be like"),
        ({"POSTGRES_URL": f"host=127.0.0.1 port=1 password=a {CANARY}"}, "must be like"),
        ({"REDIS_TLS": "false"}, "redis-ca-file is set, so redis-tls must be too"),
        ({"REDIS_KEY_FILE": f"-----BEGIN {CANARY}"}, "FLAGFALL_REDIS_KEY_FILE cannot be read"),
        ({"KAFKA_SASL": "none"}, "kafka-password is set, so kafka-sasl must be too"),
        ({"KAFKA_PREFIX": "eu/"}, "kafka-prefix must be at most 100 letters"),
        ({"KAFKA_PASSWORD": ""}, "kafka-user is set, so kafka-password must be too"),
        ({"KAFKA_KEY_FILE": "server.key"}, "key values mismatch"),
    ],
)
def test_a_bad_setting_stops_the_service_without_showing_it(stack, changes, message):
    result = run(
        RIDE, env=environment(**stack.right_settings() | changes), cwd=stack.folder, check=False, timeout=30
    )
    assert result.returncode in (1, 2) and message in result.stderr
    assert CANARY not in result.stdout + result.stderr


def test_no_secret_or_token_is_anywhere_to_be_seen(stack, here):
    """Last, so that the logs have all that the other tests caused, at the level debug."""
    tokens = [
        stack.token("rider", "someone", secret=WRONG * 4),
        stack.token("rider", "someone", exp=1),
        stack.token("rider", "someone", aud="elsewhere"),
        f"{CANARY}.{CANARY}.{CANARY}",
        TOKEN_KEY,
    ]
    seen = []
    for user in (User(stack, "someone", token) for token in tokens):
        with refused("UNAUTHENTICATED") as by_ride:
            user.GetRide(ride_id="any")
        with refused("UNAUTHENTICATED") as by_gateway:
            next(user.Connect(iter([])))
        seen += [
            repr((error.details(), error.trailing_metadata())) for error in (by_ride.value, by_gateway.value)
        ]

    operator = stack.operator()
    operator.drivers_near(here)
    stack.kill("redis")
    stack.kill("postgres")
    with refused("UNAVAILABLE") as outage:
        operator.drivers_near(here)
    seen.append(outage.value.details())

    for name in SERVICES:
        seen += [stack.log(name), *(stack.http_get(name, path)[1] for path in ("/readyz", "/metrics"))]
        seen.append(
            run(BUILD / f"bin/flagfall-{name}", "--help", env=environment(**stack.right_settings())).stdout
        )
    everything = "\n".join(seen)
    assert '"level":"debug"' in everything
    # Every token begins with the same few letters, the services' own included.
    secrets = [CANARY, "eyJ", *(token.split(".")[-1] for token in [*tokens, operator.token])]
    assert [secret for secret in secrets if secret in everything] == []
