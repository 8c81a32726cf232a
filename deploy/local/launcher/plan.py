"""What a stack's folder remembers, and how a new `up` changes it."""

import dataclasses
import json
import os
import secrets
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from launcher import osrm, ports, user_settings
from launcher.failure import Failure
from launcher.layout import Build, Folder

SERVICES = ("location-gateway", "matching", "ride", "trail-writer")
SERVERS = ("redis", "kafka", "postgres", "osrm", "envoy")
REDIS_CLUSTER_SIZE = 6

TOKEN_SETTINGS = ("FLAGFALL_JWT_SECRET", "FLAGFALL_JWT_ISSUER", "FLAGFALL_JWT_AUDIENCE")
# Each has a default of the stack's own, and all of the processes must agree on it.
LASTING_SETTINGS = (*TOKEN_SETTINGS, "FLAGFALL_TRAIL_DIR")


@dataclass(frozen=True)
class Request:
    """The arguments of `up`. None keeps what is remembered."""

    map: Path | None
    tariff: Path | None
    router: str | None
    redis: str | None
    replicas: int | None
    owner_pid: int | None
    without: Sequence[str]
    forget: Sequence[str]
    until_down: Sequence[str]  # Each is "FLAGFALL_NAME=value".
    setting: Sequence[str] = ()  # In the same form: the flags that stand for a setting.

    def settings(self) -> dict[str, str]:
        """The environment's, and over them the flags'."""
        given = user_settings.given(dict(setting.split("=", 1) for setting in self.setting))
        if self.tariff is None:
            return given
        if not self.tariff.is_file():
            raise Failure(f"--tariff is {self.tariff}, which is not a file")
        flagged = {user_settings.TARIFF_FILE: os.path.abspath(self.tariff)}
        if not user_settings.without(flagged, self.forget):
            raise Failure("--tariff cannot go with --forget tariff")
        return given | flagged


@dataclass(frozen=True)
class Member:
    """One process of the stack."""

    name: str
    label: str
    replica: int = 0

    @property
    def port_names(self) -> list[str]:
        if self.name == "redis" and self.label != "redis":  # A node of a cluster.
            return [self.label, f"{self.label}/bus"]
        second = "metrics" if self.name in SERVICES else "controller" if self.name == "kafka" else None
        return [self.label, f"{self.label}/{second}"] if second else [self.label]


@dataclass(frozen=True)
class Plan:
    """Stored as JSON, so a new field needs a default."""

    jwt_secret: str = field(default_factory=lambda: secrets.token_hex(32))
    postgres_password: str = field(default_factory=lambda: secrets.token_hex(16))
    # Only a server asks for these two.
    redis_password: str = field(default_factory=lambda: secrets.token_hex(16))
    kafka_password: str = field(default_factory=lambda: secrets.token_hex(16))
    ports: dict[str, int] = field(default_factory=dict)
    router: str = "osrm"
    map_file: str | None = None
    map_fingerprint: str = ""
    replicas: int = 1
    redis_cluster: bool = False
    settings: dict[str, str] = field(default_factory=dict)
    settings_until_down: dict[str, str] = field(default_factory=dict)  # The demo's, over the user's.

    @classmethod
    def load(cls, folder: Folder) -> "Plan":
        try:
            return cls(**json.loads(folder.plan.read_bytes()))
        except FileNotFoundError:
            raise Failure(f"there is no stack in {folder.root}. Start one with `flagfall up`") from None
        except (ValueError, TypeError) as error:
            raise Failure(f"{folder.plan} is not a stack's file, or is damaged: {error}") from None

    def save(self, folder: Folder) -> None:
        unfinished = folder.plan.with_suffix(".unfinished")
        with open(os.open(unfinished, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            print(json.dumps(dataclasses.asdict(self), indent=2), file=file, flush=True)
            os.fsync(file.fileno())
        unfinished.rename(folder.plan)

    @property
    def domain(self) -> str | None:
        """A stack that has one is a server, and not a trial."""
        return self.settings.get("FLAGFALL_DOMAIN")

    @property
    def public_listen(self) -> tuple[str, int]:
        """A server's one public port. An empty host is every address."""
        given = self.settings.get("FLAGFALL_PUBLIC_LISTEN", ":443")
        host, colon, port = given.rpartition(":")
        if not (colon and port.isascii() and port.isdigit() and 0 < int(port) < 65_536):
            raise Failure(f'--public-listen is "{given}", but must be HOST:PORT or :PORT')
        return host.strip("[]"), int(port)

    @property
    def public_url(self) -> str:
        if url := self.settings.get("FLAGFALL_PUBLIC_URL"):
            return url
        if not self.domain:
            return f"http://{self.address('envoy')}"
        return f"https://{self.domain}:{self.public_listen[1]}".removesuffix(":443")

    def members(self) -> Iterator[Member]:
        # The slowest to start come first.
        yield Member("kafka", "kafka")
        yield Member("postgres", "postgres")
        yield from self.redis_members()
        if self.router == "osrm":
            yield Member("osrm", "osrm")
        for name in SERVICES:
            for replica in range(self.replicas):
                yield Member(name, f"{name}-{replica + 1}", replica)
        yield Member("envoy", "envoy")

    def redis_members(self) -> list[Member]:
        if not self.redis_cluster:
            return [Member("redis", "redis")]
        return [Member("redis", f"redis-{node + 1}", node) for node in range(REDIS_CLUSTER_SIZE)]

    def redis_addresses(self) -> list[str]:
        return [self.address(member.label) for member in self.redis_members()]

    def address(self, port_name: str) -> str:
        return f"{ports.HOST}:{self.ports[port_name]}"

    def roads(self, build: Build, folder: Folder) -> osrm.Map:
        file = Path(self.map_file) if self.map_file else None
        return osrm.Map(build, file, self.map_fingerprint or osrm.fingerprint(None), folder.maps)

    def lasting_settings(self, folder: Folder) -> dict[str, str]:
        defaults = (self.jwt_secret, "flagfall", "flagfall", str(folder.root / "trails"))
        pairs = zip(LASTING_SETTINGS, defaults, strict=True)
        return {name: self.settings.get(name, default) for name, default in pairs}

    def amended(self, request: Request) -> "Plan":
        """With the request's arguments, and the environment's settings."""
        for name in request.without:
            if name not in (*SERVICES, "kafka"):
                raise Failure(f'--without is "{name}", but must be {" | ".join(SERVICES)} | kafka')
        if request.map and request.router == "none":
            raise Failure("--map needs a router, so it cannot go with --router none")
        given = request.settings()
        until_down = user_settings.without(self.settings_until_down, [*given, *request.forget])
        plan = dataclasses.replace(
            self,
            router=request.router or self.router,
            replicas=request.replicas or self.replicas,
            redis_cluster=self.redis_cluster if request.redis is None else request.redis == "cluster",
            settings=user_settings.without(user_settings.merged(self.settings, given), request.forget),
            settings_until_down=until_down | dict(setting.split("=", 1) for setting in request.until_down),
        )
        if request.map is None:
            return plan
        map_file, fingerprint = str(request.map.absolute()), osrm.fingerprint(request.map)
        return dataclasses.replace(plan, router="osrm", map_file=map_file, map_fingerprint=fingerprint)

    def with_ports(self, may_move: bool) -> "Plan":
        """With a port for everything. If they `may_move`, those that have been taken are replaced."""
        chosen = dict(self.ports)
        for name in (name for member in self.members() for name in member.port_names):
            if may_move or name not in chosen:
                chosen[name] = ports.choose(preferred=chosen.get(name), avoid=chosen.values())
        return dataclasses.replace(self, ports=chosen)

    def changes_that_need_down(self, new: "Plan", folder: Folder) -> Collection[str]:
        """What the processes that are running and those that would be started could not disagree about."""

        def essentials(plan: Plan) -> dict[str, str]:
            return {
                "the router": plan.router,
                "the domain": f"{plan.domain} {plan.public_listen}",
                "the kind of Redis": "cluster" if plan.redis_cluster else "single",
                **plan.lasting_settings(folder),
            }

        return [name for name, value in essentials(self).items() if essentials(new)[name] != value]
