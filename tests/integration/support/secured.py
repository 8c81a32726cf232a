"""A stack whose PostgreSQL, Redis and Kafka demand TLS, a client certificate and a password."""

import asyncio
import dataclasses
import os
import re
import urllib.parse

from launcher import ports, probes, servers, services
from launcher.layout import Build, Folder, locked
from launcher.plan import Member, Plan
from launcher.programs import Starter
from support.keys import Certificate
from support.programs import BUILD, ROOT
from support.stack import SERVICES, Stack

# In every secret, right or wrong, so that one search finds any of them.
CANARY = "canary"
USER = "flagfall"
PASSWORD = f"{CANARY} p@ss/w%rd:{CANARY}"
TOKEN_KEY = f"{CANARY}-key-" * 4

# The least that the manual asks for, so that a ride fails if it needs a command that is not there.
REDIS_RIGHTS = re.search(r">PASSWORD (.*)", (ROOT / "docs/fleet/security.md").read_text())[1]
KAFKA_LISTENERS = {"BOTH": "SASL_SSL", "TLS": "SSL", "SASL": "SASL_PLAINTEXT"}


def make_certificates(folder):
    """NAME.pem and NAME.key, for two authorities, and for a server and a client that "ca" vouches for."""
    authority = Certificate.authority(folder)
    made = {"ca": authority, "other-ca": Certificate.authority(folder)}
    for name, certificate in (made | {"server": authority.issue(), "client": authority.issue()}).items():
        certificate.file.rename(folder / f"{name}.pem")
        certificate.key_file.rename(folder / f"{name}.key")


def _listening(port):
    async def probe():
        try:
            (await asyncio.open_connection(ports.HOST, port))[1].close()
        except OSError:
            return probes.SILENT

    return probe


def _taking_connections(build, port):
    """PostgreSQL listens while it recovers from a crash, and turns every client away."""

    async def probe():
        flags = ["--quiet", f"--host={ports.HOST}", f"--port={port}"]
        asking = await asyncio.create_subprocess_exec(build.tool("pg_isready"), *flags)
        return "it takes no connections" if await asking.wait() else None

    return probe


class SecuredStack(Stack):
    """The launcher's own programs, with the servers locked. `flagfall status` and `down` work on it."""

    def __init__(self, folder, **settings):
        super().__init__(folder, settings=settings)
        self._build, self._folder = Build(BUILD), Folder(self.folder)
        self._folder.create()
        make_certificates(self.folder)
        self._plan = Plan(jwt_secret=TOKEN_KEY, postgres_password=PASSWORD, router="none").with_ports(True)
        self._plan.save(self._folder)
        self._kafka_ports = {name: ports.choose() for name in KAFKA_LISTENERS}
        self._kafka_ports["BOTH"] = self._plan.ports["kafka"]

    def up(self):
        async def start():
            async with locked(self.folder) as lock:
                starter = Starter(self._build, self._folder, lock, os.getpid())
                await starter.bring_up([self._kafka(), self._postgres(), self._redis()])
                await starter.bring_up([self._service(name) for name in SERVICES])

        try:
            asyncio.run(start())
        finally:
            self.refresh()

    # Its clients

    def postgres_url(self, password=PASSWORD, host=ports.HOST, **changes):
        tls = {
            "sslmode": "verify-full",
            "sslrootcert": "ca.pem",
            "sslcert": "client.pem",
            "sslkey": "client.key",
        }
        login = f"{USER}:{urllib.parse.quote(password, safe='')}"
        query = urllib.parse.urlencode(tls | changes)
        return f"postgresql://{login}@{host}:{self._plan.ports['postgres']}/postgres?{query}"

    def redis_address(self, host=ports.HOST):
        return f"{host}:{self._plan.ports['redis']}"

    def kafka_address(self, listener="BOTH", host=ports.HOST):
        return f"{host}:{self._kafka_ports[listener]}"

    def right_settings(self):
        """For a service that works in the stack's folder."""
        each = {"USER": USER, "PASSWORD": PASSWORD, "TLS": "true", "CA_FILE": "ca.pem"}
        each |= {"CERT_FILE": "client.pem", "KEY_FILE": "client.key"}
        return {
            f"{server}_{name}": value for server in ("REDIS", "KAFKA") for name, value in each.items()
        } | {
            "KAFKA_SASL": "SCRAM-SHA-512",
            "KAFKA_BROKERS": self.kafka_address(),
            "REDIS_ADDRESS": self.redis_address(),
            "POSTGRES_URL": self.postgres_url(),
            "JWT_SECRET": TOKEN_KEY,
            "LOG_LEVEL": "debug",
        }

    def _service(self, name):
        """Each has its secrets in files, and logs in to Kafka in a way of its own."""
        settings = {"RIDE_ADDRESS": self._plan.address("ride-1")} | self.settings | self.right_settings()
        settings |= {
            "location-gateway": {"KAFKA_SASL": "PLAIN"},
            "matching": {"KAFKA_SASL": "SCRAM-SHA-256"},
            "trail-writer": {"KAFKA_BROKERS": self.kafka_address("TLS")}
            | dict.fromkeys(["KAFKA_SASL", "KAFKA_USER", "KAFKA_PASSWORD"], ""),
        }.get(name, {})
        for secret in ("REDIS_PASSWORD", "KAFKA_PASSWORD", "POSTGRES_URL"):
            if value := settings.pop(secret):
                (self.folder / secret).write_text(f"{value}\n")
                settings[f"{secret}_FILE"] = secret
        plan = dataclasses.replace(
            self._plan, settings={f"FLAGFALL_{k}": str(v) for k, v in settings.items()}
        )
        return services.program(self._build, self._folder, plan, Member(name, f"{name}-1"), "/readyz")

    # Its servers

    def _postgres(self):
        port = self._plan.ports["postgres"]
        (self.folder / "hba.conf").write_text("hostssl all all all scram-sha-256 clientcert=verify-ca\n")
        files = {"hba": "hba.conf", "ssl_ca": "ca.pem", "ssl_cert": "server.pem", "ssl_key": "server.key"}
        flags = ["--ssl=on", "--log_connections=on", "--ssl_min_protocol_version=TLSv1.3"]
        flags += [f"--{name}_file={self.folder / file}" for name, file in files.items()]
        usual, probe = servers.postgres(self._build, port, PASSWORD), _taking_connections(self._build, port)
        return dataclasses.replace(usual, command=[*usual.command, *flags], probe=probe)

    def _redis(self):
        port = self._plan.ports["redis"]
        flags = [
            "--loglevel",
            "verbose",
            "--port",
            "0",
            "--tls-port",
            str(port),
            "--tls-ca-cert-file",
            "ca.pem",
        ]
        flags += ["--tls-cert-file", "server.pem", "--tls-key-file", "server.key", "--user", "default", "off"]
        flags += ["--user", USER, "on", f">{PASSWORD}", *REDIS_RIGHTS.split()]
        flags += ["--user", "no-channels", "on", f">{PASSWORD}", "~*", "+@all"]
        usual = servers.redis(self._build, port)
        return dataclasses.replace(usual, command=[*usual.command, *flags], probe=_listening(port))

    def _kafka(self):
        controller_port = self._plan.ports["kafka/controller"]
        usual = servers.kafka(self._build, self._kafka_ports["BOTH"], controller_port)
        java = usual.command[: usual.command.index("kafka.Kafka")]

        async def prepare(starter):
            (self.folder / "kafka").mkdir(exist_ok=True)
            pair = [(self.folder / name).read_text() for name in ("server.key", "server.pem")]
            (self.folder / "kafka/keystore.pem").write_text("".join(pair))
            (self.folder / "kafka/server.properties").write_text(self._kafka_properties(controller_port))
            options = ["--config=kafka/server.properties", f"--cluster-id={'A' * 21}Q", "--ignore-formatted"]
            options += [f"--add-scram=SCRAM-SHA-{n}=[name={USER},password={PASSWORD}]" for n in (256, 512)]
            command = [*java, "kafka.tools.StorageTool", "format", *options]
            await starter.run_step("kafka", "Kafka could not format its storage", command, self.folder)

        return dataclasses.replace(usual, prepare=prepare, probe=_listening(self._kafka_ports["BOTH"]))

    def _kafka_properties(self, controller_port):
        listeners = [f"{name}://{self.kafka_address(name)}" for name in KAFKA_LISTENERS]
        listeners.append(f"CONTROLLER://{ports.HOST}:{controller_port}")
        protocols = KAFKA_LISTENERS | {"CONTROLLER": "PLAINTEXT"}
        plain = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
        scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        logins = {"plain": plain, "scram-sha-256": scram, "scram-sha-512": scram}
        changes = {
            "listeners": ",".join(listeners),
            "advertised.listeners": ",".join(listeners),
            "listener.security.protocol.map": ",".join(f"{name}:{kind}" for name, kind in protocols.items()),
            "inter.broker.listener.name": "TLS",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": "kafka/keystore.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": "ca.pem",
            "listener.name.both.ssl.client.auth": "required",
            "listener.name.tls.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": ",".join(logins).upper(),
        } | {
            f"listener.name.{listener}.{mechanism}.sasl.jaas.config": login
            for listener in ("both", "sasl")
            for mechanism, login in logins.items()
        }
        usual = servers.KAFKA_PROPERTIES.format(
            host=ports.HOST, port=0, controller_port=controller_port, data="kafka/data"
        )
        return usual + "".join(f"{name}={value}\n" for name, value in changes.items())  # The last one counts.
