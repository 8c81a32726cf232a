"""Stores that answer, and cannot do what Flagfall needs: a real Redis or PgBouncer, set up wrongly."""

import contextlib
import http.client
import json
import os
import re
import socket
import subprocess
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from launcher import ports, servers
from support import BUILD, User, pb, refused, tool, wait_until
from support.api import open_channel
from support.programs import ROOT, environment, run
from support.secured import REDIS_RIGHTS, TOKEN_KEY
from support.stack import SANITIZER_REPORT
from support.waiting import PATIENCE_S

PGBOUNCER = Path(os.environ.get("PGBOUNCER") or BUILD / "deps/pgbouncer/pgbouncer")
POOLED = "behind a pooler in transaction mode"


@contextlib.contextmanager
def running(command, log, **options):
    with log.open("a") as file, subprocess.Popen(command, stdout=file, stderr=file, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class Service:
    """One more process, which reaches only the stores that its test gives it."""

    def __init__(self, log, address, metrics_port):
        self.log, self._address, self._metrics_port = log, address, metrics_port

    def channel(self, *_):
        return open_channel(self._address)

    def saying(self, dependency):
        connection = http.client.HTTPConnection(ports.HOST, self._metrics_port, timeout=PATIENCE_S)
        with contextlib.closing(connection), contextlib.suppress(ConnectionError):
            connection.request("GET", "/readyz")
            lines = connection.getresponse().read().decode().splitlines()
            return dict(line.split(": ", 1) for line in lines).get(dependency, "")
        return ""

    def warnings(self, message):
        lines = map(json.loads, self.log.read_text().split("\n")[:-1])
        return [line["error"] for line in lines if line["level"] == "warn" and message in line["message"]]

    def await_up(self, dependency):
        wait_until(lambda: self.saying(dependency) == "up", f"{dependency} to be up in {self.log}")

    def await_lack(self, dependency, lack):
        wait_until(lambda: lack in self.saying(dependency), f'"{lack}" at /readyz')
        wait_until(
            lambda: any(lack in text for text in self.warnings("dependency")), f'"{lack}" in {self.log}'
        )


@pytest.fixture
def start(tmp_path):
    @contextlib.contextmanager
    def service(name, **settings):
        address, metrics_port, log = (
            f"{ports.HOST}:{ports.choose()}",
            ports.choose(),
            tmp_path / f"{name}.log",
        )
        usual = dict.fromkeys(["REDIS_ADDRESS", "KAFKA_BROKERS", "RIDE_ADDRESS", "TRAIL_WRITER"], nowhere)
        usual |= {"LISTEN": address, "METRICS_LISTEN": f"{ports.HOST}:{metrics_port}"}
        usual |= {"JWT_SECRET": TOKEN_KEY, "POSTGRES_URL": f"postgresql://{nowhere}/x"}
        variables = environment(**usual | settings) | {"no_proxy": ports.HOST}
        with running([BUILD / f"bin/flagfall-{name}"], log, env=variables) as process:
            yield Service(log, address, metrics_port)
        assert process.returncode == 0 and not SANITIZER_REPORT.search(log.read_text()), log.read_text()

    with socket.socket() as closed, contextlib.ExitStack() as services:
        closed.bind((ports.HOST, 0))
        nowhere = f"{ports.HOST}:{closed.getsockname()[1]}"
        yield lambda name, **settings: services.enter_context(service(name, **settings))


# Redis


@contextlib.contextmanager
def redis_on(port, folder, *flags):
    command = [BUILD / "deps/main/bin/redis-server", "--bind", ports.HOST, "--port", str(port), "--save", ""]
    with running([*command, *flags], folder / "redis.log", cwd=folder):
        wait_until(lambda: not ports.is_free(port), "Redis to listen")
        yield lambda *words: tool("redis-cli", "-h", ports.HOST, "-p", port, *words).stdout.strip()


def test_each_service_names_a_redis_without_hsetex_that_comes_late_or_takes_anothers_place(start, tmp_path):
    port = ports.choose()
    names = ("location-gateway", "matching", "ride")
    services = [start(name, REDIS_ADDRESS=f"{ports.HOST}:{port}") for name in names]
    for service in services:
        service.await_lack("Redis", "Connection refused")
    for missing in ("HSETEX", None, "EVAL"):
        with redis_on(port, tmp_path, *(["--rename-command", missing, ""] if missing else [])):
            for service in services:
                if missing:
                    service.await_lack(
                        "Redis", f"refuses {missing}, which Flagfall needs: ERR unknown command"
                    )
                else:
                    service.await_up("Redis")
    (first, *_) = services[0].warnings("Redis refused a command")
    assert first.endswith("unknown command 'HSETEX'"), "the index's own write, without its arguments"


def test_every_right_that_the_manual_lists_is_checked(start, tmp_path):
    port, rights = ports.choose(), REDIS_RIGHTS.split()
    login = {"REDIS_ADDRESS": f"{ports.HOST}:{port}", "REDIS_USER": "fleet", "REDIS_PASSWORD": "word"}
    with redis_on(port, tmp_path, "--user", "fleet", "on", ">word", *rights) as redis:
        service = start("ride", **login)
        service.await_up("Redis")
        assert redis("DBSIZE") == "0"

        def keep_only(kept):
            assert redis("ACL", "SETUSER", "fleet", "resetkeys", "resetchannels", "-@all", *kept) == "OK"
            redis("CLIENT", "KILL", "USER", "fleet")

        commands = [right for right in rights if right[0] == "+" and right != "+ping"]
        keep_only(right for right in rights if right not in commands)
        lack = wait_until(lambda: re.search("refuses (.*), which", service.saying("Redis")), "the lack")
        assert set(lack[1].split(", ")) == {command[1:].upper() for command in commands}

        # In this order, each lack reads differently from the one before it.
        patterns = {"&driver:*": "SUBSCRIBE", "&ride:*": "PUBLISH", "~*": "HSETEX", "&trip:*": "SUBSCRIBE"}
        assert set(patterns) == {right for right in rights if right[0] != "+"}
        for pattern, command in patterns.items():
            keep_only(right for right in rights if right != pattern)
            wait_until(
                lambda c=command: f"refuses {c}," in service.saying("Redis"), f"{pattern} to be missed"
            )


def test_every_command_in_the_source_is_one_that_is_checked():
    sources = [path.read_text() for folder in ("common", "services") for path in (ROOT / folder).rglob("*.c")]
    sending = r'redis_batch_add\(\w+,\s*"(\w+)|redis\.call\(\'(\w+)|(?:arguments\[\] = |\[\]\))\{"([A-Z]+)"'
    sent = {
        "".join(names) for text in sources if "redis_batch" in text for names in re.findall(sending, text)
    }
    checked = set(re.findall(r'\{"([A-Z]+)', (ROOT / "common/clients/redis/needs.c").read_text()))
    assert {"HSETEX", "HGETALL", "DEL", "EVAL"} <= sent and sent - checked == {"CLUSTER"}


def test_a_redis_that_takes_no_writes_is_named(start, tmp_path):
    port = ports.choose()
    with redis_on(port, tmp_path, "--maxmemory", "1"):
        start("matching", REDIS_ADDRESS=f"{ports.HOST}:{port}").await_lack("Redis", "OOM")


# PostgreSQL


@pytest.fixture
def database(world):
    """The URL of an empty one, on the shared stack's server."""
    assert world.folder  # A deployed stack has none, which skips the test.
    name = f"needs_{uuid.uuid4().hex}"
    world.sql(f"CREATE DATABASE {name}")
    yield urlsplit(world.endpoints["postgres"])._replace(path=f"/{name}")
    world.sql(f"DROP DATABASE {name} WITH (FORCE)")


def psql(url, statement):
    return tool("psql", "-XAtq", "-c", statement, url).stdout.strip()


@contextlib.contextmanager
def pooler(database, port, folder, *settings):
    if not PGBOUNCER.exists():
        pytest.skip("needs PgBouncer, which make installs only where there is apt-get")
    (folder / "users").write_text(f'"{database.username}" "{database.password}"\n')
    lines = ["[databases]", f"* = host={database.hostname} port={database.port}", "[pgbouncer]"]
    lines += [f"listen_addr = {ports.HOST}", f"listen_port = {port}", "unix_socket_dir =", *settings]
    lines += ["auth_type = scram-sha-256", "auth_file = users"]
    (folder / "pgbouncer.ini").write_text("\n".join(lines))
    command = [*servers.not_as_root([PGBOUNCER]), "pgbouncer.ini"]
    with running(
        command, folder / "pgbouncer.log", cwd=folder, env={"LD_LIBRARY_PATH": PGBOUNCER.parent}
    ) as process:
        try:
            wait_until(lambda: not ports.is_free(port), "PgBouncer to listen")
            yield through(database, port)
        finally:
            process.kill()  # After SIGTERM, a newer one would wait for its clients to leave.


def through(database, port):
    return database._replace(netloc=f"{database.username}:{database.password}@{ports.HOST}:{port}").geturl()


def migrate(url):
    settings = environment(POSTGRES_URL=url, JWT_SECRET=TOKEN_KEY)
    return run(BUILD / "bin/flagfall-ride", "--migrate-only", env=settings, check=False, timeout=PATIENCE_S)


@pytest.mark.parametrize(
    ("settings", "backends"),
    [
        (["pool_mode = transaction", "default_pool_size = 1"], 1),
        (["pool_mode = transaction"], 3),
        (["pool_mode = transaction", "server_round_robin = 1"], 2),
        (["pool_mode = transaction", "server_round_robin = 1"], 3),
        (["pool_mode = statement"], 1),
    ],
)
def test_an_idle_pooler_that_shares_sessions_is_refused_before_any_migration(
    database, tmp_path, settings, backends
):
    with pooler(database, ports.choose(), tmp_path, *settings) as url:
        command = [BUILD / "deps/main/bin/psql", "-Xqc", "SELECT pg_sleep(0.5)", url]
        sleepers = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(backends)]
        assert [sleeper.wait(PATIENCE_S) for sleeper in sleepers] == [0] * backends
        result = migrate(url)
    assert result.returncode == 1 and POOLED in result.stderr
    assert psql(database.geturl(), "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == "0"


def test_session_mode_serves_and_a_pooler_that_changes_mode_is_noticed(world, start, database, tmp_path):
    port = ports.choose()
    service = start("ride", POSTGRES_URL=through(database, port))
    token = world.token("operator", "olga", secret=TOKEN_KEY)

    def register():
        return User(service, "olga", token).PutDriver(driver=pb.Driver(driver_id="car-7"))

    with pooler(database, port, tmp_path, "pool_mode = session", "default_pool_size = 50"):
        service.await_up("PostgreSQL")
        assert register().driver_id == "car-7"
    with pooler(database, port, tmp_path, "pool_mode = transaction", "default_pool_size = 1"):
        service.await_lack("PostgreSQL", POOLED)
        with refused("UNAVAILABLE"):
            register()
    with pooler(database, port, tmp_path, "pool_mode = session", "default_pool_size = 50"):
        service.await_up("PostgreSQL")
        assert register().driver_id == "car-7"


def test_a_database_that_turns_read_only_is_named_until_it_takes_writes(world, start, database):
    name = database.path[1:]
    service = start("ride", POSTGRES_URL=database.geturl())
    service.await_up("PostgreSQL")
    world.sql(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    world.sql(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'")
    service.await_lack("PostgreSQL", "is read-only")
    world.sql(f"ALTER DATABASE {name} RESET default_transaction_read_only")
    service.await_up("PostgreSQL")


def test_shared_connections_are_replaced_as_they_age(world, start, database):
    start("ride", POSTGRES_URL=database.geturl(), POSTGRES_LIFETIME_S=1).await_up("PostgreSQL")

    def claimers():
        """The outboxes keep theirs, for their locks."""
        is_claim = f"datname = '{database.path[1:]}' AND query LIKE '%SKIP LOCKED%'"
        return wait_until(lambda: world.sql(f"SELECT pid FROM pg_stat_activity WHERE {is_claim}"))

    first = ", ".join(pid for (pid,) in claimers())
    wait_until(lambda: not world.sql(f"SELECT 1 FROM pg_stat_activity WHERE pid IN ({first})"), "them to go")
    assert claimers()
