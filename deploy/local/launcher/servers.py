"""PostgreSQL, Redis and Kafka, sized for one machine. Each runs in the stack's folder."""

import os
import signal
import uuid
import zlib
from pathlib import Path

from launcher import probes
from launcher.layout import Build, staged
from launcher.ports import HOST
from launcher.programs import Command, Program, Starter, bare_environment

POSTGRES_USER = KAFKA_USER = "flagfall"

# Without this, Java cannot name a file in a folder whose name is not ASCII.
JAVA_ENVIRONMENT = {"LC_ALL": "C.UTF-8"}
JAVA_OPTIONS = [
    "-Xmx512m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-Xlog:cds*=off",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
]
# Java would start with a sixty-fourth of the machine's memory, and in time touch it all.
JAVA_SERVER_OPTIONS = ["-Xms32m", "-Xmn12m", "-XX:TrimNativeHeapInterval=60000"]
# These would wake it five times a second.
JAVA_SERVER_OPTIONS += ["-XX:+UnlockDiagnosticVMOptions", "-XX:GuaranteedSafepointInterval=0"]
JAVA_SERVER_OPTIONS += ["-XX:AsyncDeflationInterval=0"]
KAFKA_PROPERTIES = """\
# Written afresh each time that Kafka starts.
process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://{host}:{port},CONTROLLER://{host}:{controller_port}
advertised.listeners=PLAINTEXT://{host}:{port},CONTROLLER://{host}:{controller_port}
controller.listener.names=CONTROLLER
controller.quorum.voters=1@{host}:{controller_port}
log.dirs={data}
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=2
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
log.cleaner.dedupe.buffer.size=4194304
num.network.threads=2
num.io.threads=2
# Nothing reads JMX, whose beans are a tenth of the start.
metric.reporters=
# After a crash, the broker has to wait out its own old session.
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=4000
"""
KAFKA_SERVER_PROPERTIES = """\
# With no second broker, only the disk can keep what was acknowledged through a power cut.
log.flush.interval.messages=1
# Every thread and timer costs, even with nothing to do. Where a name is above too, the last one counts.
num.network.threads=1
background.threads=2
group.coordinator.threads=1
metadata.max.idle.interval.ms=0
broker.heartbeat.interval.ms=2000
broker.session.timeout.ms=6000
listener.security.protocol.map=PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT
inter.broker.listener.name=PLAINTEXT
sasl.enabled.mechanisms=PLAIN
sasl.mechanism.inter.broker.protocol=PLAIN
sasl.mechanism.controller.protocol=PLAIN
listener.name.plaintext.plain.sasl.jaas.config={login}
listener.name.controller.plain.sasl.jaas.config={login}
"""
KAFKA_LOGIN = (
    "org.apache.kafka.common.security.plain.PlainLoginModule required "
    'username="{user}" password="{password}" user_{user}="{password}";'
)


def _write_private(path: Path, text: str) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        os.fchmod(file.fileno(), 0o600)  # It may be there from a time when it held no password.
        file.write(text)


def postgres_url(port: int, password: str) -> str:
    return f"postgresql://{POSTGRES_USER}:{password}@{HOST}:{port}/postgres"


def not_as_root(command: Command) -> Command:
    """PostgreSQL refuses root. In a user namespace it sees itself as nobody, and still owns root's files."""
    return ["unshare", "--map-user=65534", "--map-group=65534", *command] if os.geteuid() == 0 else command


def postgres(build: Build, port: int, password: str, is_server: bool = False) -> Program:
    async def initialise(starter: Starter) -> None:
        data = starter.folder.root / "postgres"
        if data.exists():
            return
        complaint = "PostgreSQL could not make its database"
        if os.geteuid() == 0:
            complaint += ". Under root it needs user namespaces: if they are forbidden, run as another user"
        with staged(data) as folder:
            (folder / "password").write_text(password)
            options = ["--pwfile=password", "--auth=scram-sha-256", "--no-locale", "--encoding=UTF8"]
            initdb = not_as_root([build.tool("initdb"), f"--username={POSTGRES_USER}", *options, "data"])
            await starter.run_step("postgres", complaint, initdb, cwd=folder)
            (folder / "password").unlink()

    settings = [f"--listen_addresses={HOST}", f"--port={port}", "--unix_socket_directories="]
    settings += ["--max_connections=400", "--jit=off"]
    if is_server:  # The system caches the rest of the database, and gives that memory up when it is needed.
        settings += ["--shared_buffers=32MB", "--max_wal_size=256MB"]
    return Program(
        label="postgres",
        command=not_as_root([build.tool("postgres"), "-D", "postgres/data", *settings]),
        ports=[port],
        probe=lambda: probes.postgres(port, POSTGRES_USER),
        prepare=initialise,
        stop_signal=signal.SIGINT,  # After SIGTERM, it would wait for every client to leave.
        postgres_data=Path("postgres/data"),
    )


def redis(build: Build, port: int, password: str | None = None) -> Program:
    """Without persistence: all that Flagfall keeps in Redis can be lost."""

    async def prepare(starter: Starter) -> None:
        _write_private(starter.folder.records / "redis.conf", f"requirepass {password}\nhz 2\n")

    settings = ["run/redis.conf"] if password else []
    return Program(
        label="redis",
        command=[build.tool("redis-server"), *settings, "--bind", HOST, "--port", str(port), "--save", ""],
        ports=[port],
        probe=lambda: probes.redis(port),
        prepare=prepare if password else None,
    )


def kafka(build: Build, port: int, controller_port: int, password: str | None = None) -> Program:
    """One with a password is a server's."""
    # The first broker to stop leaves its classes parsed and linked, and later ones start faster for it.
    # Java ignores that archive for good once the jars' path has gone, so each real path has its own.
    jars = build.kafka.resolve()
    classes = f"-XX:SharedArchiveFile={jars}/classes-{zlib.crc32(bytes(jars)):08x}.jsa"
    java: Command = [build.java, *JAVA_OPTIONS, classes, "-cp", jars / "*"]
    # Its compression libraries unpack themselves into the temporary folder.
    broker = [
        *(JAVA_SERVER_OPTIONS if password else []),
        "-XX:+AutoCreateSharedArchive",
        "-Djava.io.tmpdir=kafka",
        "kafka.Kafka",
    ]

    def properties(data: str) -> str:
        # The path is relative, because Kafka would split a folder's name at its commas.
        return KAFKA_PROPERTIES.format(host=HOST, port=port, controller_port=controller_port, data=data)

    async def prepare(starter: Starter) -> None:
        home = starter.folder.root / "kafka"
        if not home.exists():
            with staged(home) as folder:
                (folder / "server.properties").write_text(properties("data"))
                options = ["--config=server.properties", f"--cluster-id={uuid.uuid4().hex[:22]}"]
                command = [*java, "kafka.tools.StorageTool", "format", *options]
                complaint = "Kafka could not format its storage"
                await starter.run_step("kafka", complaint, command, folder, JAVA_ENVIRONMENT)
        login = KAFKA_LOGIN.format(user=KAFKA_USER, password=password)
        more = KAFKA_SERVER_PROPERTIES.format(login=login) if password else ""
        _write_private(home / "server.properties", properties("kafka/data") + more)

    return Program(
        label="kafka",
        command=[*java, *broker, "kafka/server.properties"],
        ports=[port, controller_port],
        probe=lambda: probes.kafka(port),
        prepare=prepare,
        environment=bare_environment() | JAVA_ENVIRONMENT,
    )
