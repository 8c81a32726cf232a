"""A region on one machine: servers that fail over, and a stack that is pointed at them by its settings.

- Three PostgreSQL nodes under Patroni, with one etcd. A commit always waits for one of the two standbys, so
  it takes the third node for writes to go on after a failover.
- Three Kafka brokers, which are also the controllers.
- Redis Cluster, with three primaries and a replica of each.

The faults are "kill" and "freeze", of PostgreSQL's primary, Kafka's active controller and a Redis primary.
The victim stays away until rides flow without it, and then comes back to a cluster that has replaced it.
There is also "kill standby", for the synchronous one, and "depose postgres". That freezes Patroni alone, so
its PostgreSQL goes on as a second primary.
"""

import contextlib
import json
import secrets
import shutil
import time
import urllib.request

from chaos.nodes import Node
from chaos.waiting import await_flow, patiently
from launcher import ports, servers
from launcher.layout import Build
from launcher.ports import HOST
from support import BUILD, Stack, tool
from support.programs import run

THREE, SIX = range(3), range(6)
PROGRAMMES = [
    ["kill kafka", "freeze kafka", "kill redis", "freeze redis", "kill standby"],
    ["kill postgres", "freeze postgres", "depose postgres"],
]
FAILOVER_TOOLS = BUILD / "deps/failover/bin"

# The least ttl that Patroni allows. The pause after a primary's death is that, and a few seconds more.
PATRONI_RULES = {
    "ttl": 20,
    "loop_wait": 1,
    "retry_timeout": 5,
    "synchronous_mode": True,
    "synchronous_mode_strict": True,
    "postgresql": {"use_pg_rewind": True, "parameters": {"max_connections": 400, "wal_keep_size": "1GB"}},
}
# Kafka's timeouts are its defaults, but for one. A broker gets its ids for new producers from the controller,
# and would wait 30 s for a frozen one. Seed 2 finds that, when neither survivor has any in hand.
KAFKA_PROPERTIES = """\
process.roles=broker,controller
node.id={number}
listeners=PLAINTEXT://{address},CONTROLLER://{controller}
advertised.listeners=PLAINTEXT://{address},CONTROLLER://{controller}
controller.listener.names=CONTROLLER
controller.quorum.voters={voters}
controller.socket.timeout.ms=5000
log.dirs=data
auto.create.topics.enable=false
offsets.topic.num.partitions=3
leader.imbalance.check.interval.seconds=5
log.cleaner.dedupe.buffer.size=4194304
num.network.threads=2
num.io.threads=2
metric.reporters=
"""
KAFKA_SESSION_S = 9
REDIS_SETTINGS = {
    "bind": HOST,
    "save": "",
    "cluster-enabled": "yes",
    "cluster-announce-ip": HOST,
    "cluster-node-timeout": 5000,
    "cluster-require-full-coverage": "no",
    "cluster-replica-validity-factor": 0,
    "cluster-allow-replica-migration": "no",
    "repl-diskless-sync-delay": 0,
}


class Addresses:
    """By name. The folder keeps them, and the password, for a soak that is resumed."""

    def __init__(self, folder):
        self._path = folder / "addresses.json"
        self._kept = json.loads(self._path.read_text()) if self._path.exists() else {}

    def _keep(self, name, make):
        if name not in self._kept:
            self._kept[name] = make()
            self._path.write_text(json.dumps(self._kept))
        return self._kept[name]

    def port(self, name):
        return self._keep(name, ports.choose)

    def secret(self, name):
        return self._keep(name, lambda: secrets.token_hex(11))

    def __getitem__(self, name):
        return f"{HOST}:{self.port(name)}"


class Postgres:
    def __init__(self, folder, at):
        self._at = at
        hosts = ",".join(at[f"postgres-{n}"] for n in THREE)
        self.url = f"postgresql://flagfall:{at.secret('password')}@{hosts}/postgres"
        self.url += "?target_session_attrs=read-write"
        client, peer = f"http://{at['etcd']}", f"http://{at['etcd/peer']}"
        flags = [f"--listen-client-urls={client}", f"--advertise-client-urls={client}", "--data-dir=data"]
        flags += [f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"]
        self.etcd = Node(
            folder / "etcd", [FAILOVER_TOOLS / "etcd", *flags, f"--initial-cluster=default={peer}"]
        )
        self.nodes = [
            Node(folder / f"postgres-{n}", [FAILOVER_TOOLS / "patroni", "patroni.yml"]) for n in THREE
        ]
        for node in self.nodes:
            (node.folder / "patroni.yml").write_text(json.dumps(self._settings(node)))

    def _settings(self, node):
        at, name = self._at, node.folder.name
        login = {"username": "flagfall", "password": at.secret("password")}
        return {
            "scope": "flagfall",
            "name": name,
            "etcd3": {"host": at["etcd"]},
            "restapi": dict.fromkeys(["listen", "connect_address"], at[f"{name}/patroni"]),
            "bootstrap": {"dcs": PATRONI_RULES, "initdb": [{"encoding": "UTF8"}, {"locale": "C"}]},
            "watchdog": {"mode": "off"},
            "postgresql": dict.fromkeys(["listen", "connect_address"], at[name])
            | {
                "data_dir": str(node.folder / "data"),
                "bin_dir": str(BUILD / "deps/main/bin"),
                "pgpass": str(node.folder / "pgpass"),
                "authentication": {"superuser": login, "replication": login | {"username": "standby"}},
                "pg_hba": [f"host {kind} all {HOST}/32 scram-sha-256" for kind in ("all", "replication")],
                "basebackup": {"checkpoint": "fast"},
                # Its shared memory then ends with the node.
                "parameters": {"unix_socket_directories": "", "dynamic_shared_memory_type": "sysv"},
            },
        }

    def start(self, node):
        (node.folder / "data/postmaster.pid").unlink(missing_ok=True)  # Its pids start afresh.
        node.start()

    def roles(self):
        """{role: node} of those that run, as any Patroni that answers has them."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for node in (node for node in self.nodes if node.is_well):
            url = f"http://{self._at[f'{node.folder.name}/patroni']}/cluster"
            with contextlib.suppress(OSError), opener.open(url, timeout=3) as answer:
                members = json.load(answer).get("members", [])
                running = [it for it in members if it.get("state") in {"running", "streaming"}]
                return {
                    it["role"]: self.nodes[int(it["name"][-1])]
                    for it in running
                    if it["role"] == "leader" or it["state"] == "streaming"
                }
        return {}

    def is_whole(self, _=None):
        return len(self.roles()) == 3

    def primary(self, _):
        return self.roles()["leader"]

    def has_replaced(self, victim):
        roles = self.roles()
        return all(roles.get(role, victim) is not victim for role in ("leader", "sync_standby"))


class Kafka:
    def __init__(self, folder, at):
        self.brokers = ",".join(at[f"kafka-{n}"] for n in THREE)
        voters = ",".join(f"{n}@{at[f'kafka-{n}/controller']}" for n in THREE)
        launched = servers.kafka(Build(BUILD), 0, 0).command
        java = [*launched[: launched.index("-cp") + 2], "-Djava.io.tmpdir=."]
        self.nodes = [Node(folder / f"kafka-{n}", [*java, "kafka.Kafka", "server.properties"]) for n in THREE]
        for n, node in enumerate(self.nodes):
            own = {"address": at[f"kafka-{n}"], "controller": at[f"kafka-{n}/controller"]}
            (node.folder / "server.properties").write_text(
                KAFKA_PROPERTIES.format(number=n, voters=voters, **own)
            )
            if not (node.folder / "data").exists():
                flags = ["--config=server.properties", f"--cluster-id={at.secret('cluster')}"]
                run(*java, "kafka.tools.StorageTool", "format", *flags, cwd=node.folder)

    def start(self, node):
        node.start()

    def is_whole(self, crowd):
        return crowd.ask("brokers")["in_sync"] == 3

    def primary(self, _=None):
        """The active controller. It also leads a third of the partitions."""
        files = (node.folder / "data/__cluster_metadata-0/quorum-state" for node in self.nodes)
        latest = max((json.loads(file.read_text()) for file in files), key=lambda it: it["leaderEpoch"])
        return self.nodes[latest["leaderId"]] if latest["leaderId"] >= 0 else None

    def has_replaced(self, victim):
        """Its partitions move only when its session has run out."""
        return self.primary() not in {victim, None} and time.monotonic() > victim.struck_at + KAFKA_SESSION_S


class Redis:
    def __init__(self, folder, at):
        self.addresses = [at[f"redis-{n}"] for n in SIX]
        self.nodes = []
        for n in SIX:
            shutil.rmtree(folder / f"redis-{n}", ignore_errors=True)
            own = {"port": at.port(f"redis-{n}"), "cluster-port": at.port(f"redis-{n}/bus")}
            flags = [word for name, value in (REDIS_SETTINGS | own).items() for word in (f"--{name}", value)]
            self.nodes.append(Node(folder / f"redis-{n}", [BUILD / "deps/main/bin/redis-server", *flags]))

    def start(self, node):
        node.start()

    def form(self):
        patiently(lambda: all(self._ask(node, "PING") for node in self.nodes), "the Redis nodes")
        tool("redis-cli", "--cluster", "create", *self.addresses, "--cluster-replicas", 1, "--cluster-yes")

    def _ask(self, node, *command):
        url = f"redis://{self.addresses[self.nodes.index(node)]}"
        return tool("redis-cli", "-u", url, *command, check=False).stdout

    def _primaries(self):
        return [node for node in self.nodes if node.is_well and self._ask(node, "ROLE").startswith("master")]

    def is_whole(self, _=None):
        views = [self._ask(node, "CLUSTER", "NODES") for node in self.nodes]
        linked = sum("master_link_status:up" in self._ask(node, "INFO", "replication") for node in self.nodes)
        return linked == 3 and all(view.count("slave") == 3 and "fail" not in view for view in views)

    def primary(self, chance):
        return chance.choice(self._primaries())

    def has_replaced(self, _):
        return len(self._primaries()) == 3


class PointedStack(Stack):
    @property
    def endpoints(self):
        return super().endpoints | {"postgres": self.settings["POSTGRES_URL"]}


class Region:
    pause_limit_s = 30

    def __init__(self, folder, flags, settings):
        folder.mkdir(exist_ok=True)
        at = Addresses(folder)
        self._postgres, self._kafka, self._redis = Postgres(folder, at), Kafka(folder, at), Redis(folder, at)
        self._clusters = {"postgres": self._postgres, "kafka": self._kafka, "redis": self._redis}
        own = {"POSTGRES_URL": self._postgres.url, "REDIS_CLUSTER_NODES": ",".join(self._redis.addresses)}
        own["KAFKA_REPLICAS"] = 3
        self.stack = PointedStack(folder / "stack", flags, settings | own, brokers=self._kafka.brokers)

    @contextlib.contextmanager
    def running(self):
        with contextlib.ExitStack() as cleanup:
            self._postgres.etcd.start()
            cleanup.callback(self._postgres.etcd.kill)
            for cluster in self._clusters.values():
                for node in cluster.nodes:
                    cluster.start(node)
                    cleanup.callback(node.kill)
            self._redis.form()
            patiently(self._postgres.is_whole, "PostgreSQL's standbys")
            cleanup.callback(self.stack.down)
            self.stack.up()
            yield

    def programme(self, seed, chance, _):
        """Any two seeds in a row have every fault, however long they take."""
        names = PROGRAMMES[seed % len(PROGRAMMES)]
        return chance.sample(names, len(names))

    def strike(self, name, chance, crowd):
        action, target = name.split()
        cluster = self._clusters.get(target, self._postgres)
        patiently(lambda: cluster.is_whole(crowd), f"a whole cluster before {name}")
        victim = cluster.roles()["sync_standby"] if target == "standby" else cluster.primary(chance)
        if action == "kill":
            victim.kill()
        else:
            victim.freeze(only="patroni.yml" if action == "depose" else "")
        patiently(lambda: cluster.has_replaced(victim), f"a successor after {name}")
        await_flow(crowd)
        cluster.start(victim) if action == "kill" else victim.thaw()
        patiently(lambda: cluster.is_whole(crowd), f"the victim of {name} to rejoin")
