"""docker-compose.yml, as compose reads it, and how it fits the images and Flagfall's programs."""

import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from check import images, travel_times
from check.images import Image
from check.programs import Behaviour, ServiceRun, services, settings_of
from check.tools import TOOLS, Json, Refused, run

# Of the stack, and of the stack that the tests use.
VARIABLE_FILES = (os.devnull, "deploy/compose/test.env")
TEST_PREFIX = "FLAGFALL_TEST_"


@dataclass(frozen=True)
class Container:
    described: Json
    image: Image | None  # None if it is somebody else's.
    secrets: list[str]  # The names of the files in the volume `secrets`.

    @property
    def environment(self) -> dict[str, str]:
        return {name: value or "" for name, value in self.described.get("environment", {}).items()}

    @property
    def command(self) -> list[str]:
        image = self.image or Image()
        return image.entrypoint + (self.described.get("command") or image.command)

    @property
    def health_check(self) -> list[str]:
        return list(self.described.get("healthcheck", {}).get("test", [])[1:])

    def mounted(self) -> set[str]:
        volumes = self.described.get("volumes", [])
        folders = [volume["target"] for volume in volumes if volume.get("source") == "secrets"]
        secrets = {f"{folder}/{name}" for folder in folders for name in self.secrets}
        return secrets | {volume["target"] for volume in volumes}

    def is_service(self) -> bool:
        return bool(self.command) and self.command[0] in services()

    def reads(self, variable: str) -> bool:
        """The services share one list of settings, and each passes over those of the others."""
        return not self.is_service() or variable in settings_of(self.command[0])

    def party(self, name: str) -> travel_times.Party:
        volumes = {volume["target"]: volume.get("source") for volume in self.described.get("volumes", [])}
        environment = self.environment if self.reads(travel_times.SETTING) else {}
        return travel_times.Party(name, self.command, environment, volumes)

    def service_run(self) -> ServiceRun | None:
        if not self.is_service():
            return None
        own = {name: value for name, value in self.environment.items() if self.reads(name)}
        return ServiceRun(self.command, own, self.mounted())

    def behaviour(self) -> Behaviour | None:
        service = self.service_run()
        return service.behaviour() if service else None

    def listens_on(self, port: int) -> bool:
        """Somebody else's image is believed."""
        if behaviour := self.behaviour():
            return port in behaviour.public_ports()
        return self.image is None or port in self.image.ports


def _secret_names(root: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        run(root / "deploy/compose/make-secrets.sh", folder, environment={"PATH": os.environ["PATH"]})
        return os.listdir(folder)


def _is_known(root: Path, variable: str) -> bool:
    if not variable.startswith(TEST_PREFIX):
        return any(variable in settings_of(program) for program in services())
    name = variable.removeprefix(TEST_PREFIX).removesuffix("_FILE").removesuffix("_METRICS")
    return f'"{name}"' in (root / "tests/integration/support/deployed.py").read_text().upper()


def _own_problems(root: Path, container: Container) -> Iterator[str]:
    if container.image is not None:
        programs = container.command[:1] + container.health_check[:1]
        yield from (
            f"its image has no command {name}" for name in programs if not container.image.can_run(name)
        )
    elif "build" in container.described:
        yield f"{container.described['build'].get('target')} is not a target of the Dockerfile"
    for variable, value in container.environment.items():
        if variable.startswith("FLAGFALL_") and not _is_known(root, variable):
            yield f"{variable} is not a setting of any service, or of the tests"
        elif variable == travel_times.SETTING:
            continue  # It is not there until its job has run.
        elif value.startswith("/") and value not in container.mounted() and container.reads(variable):
            yield f"{variable} names {value}, which is not mounted"
    if service := container.service_run():
        yield from service.problems()


def _port_problems(container: Container, everyone: Mapping[str, Container]) -> Iterator[str]:
    for port in container.described.get("ports", []):
        if not container.listens_on(port["target"]):
            yield f"nothing listens on its port {port['target']}"
        has_tls = container.environment.get("FLAGFALL_TLS_CERT_FILE")
        if port.get("host_ip") not in ("127.0.0.1", "::1") and not has_tls:
            yield f"its port {port['target']} is published beyond loopback, in plaintext"

    behaviour = container.behaviour()
    match container.health_check:
        case ["http-ok", port, path] if not container.listens_on(int(port)) or (
            behaviour and path not in behaviour.paths_at(int(port))
        ):
            yield f"its health check asks for {path} on port {port}, which does not serve that"

    settings = {name: value for name, value in container.environment.items() if name.startswith("FLAGFALL_")}
    settings.pop("FLAGFALL_PUBLIC_URL", None)  # Only browsers call it.
    for value in {*settings.values(), *(behaviour.peers if behaviour else ())}:
        if address := re.fullmatch(r"(?:http://)?([\w.-]+):(\d+)", value):
            host, port = address[1], int(address[2])
            if host not in everyone or not everyone[host].listens_on(port):
                yield f"it calls {value}, where nothing listens"


def problems(root: Path, variable_file: str) -> Iterator[str]:
    flags = [f"--project-directory={root}", f"--env-file={root / variable_file}", "--profile=*"]
    try:
        described = json.loads(run(TOOLS / "docker-compose", *flags, "config", "--format=json"))["services"]
    except Refused as refusal:
        yield str(refusal)
        return
    targets, secrets = images.targets(root), _secret_names(root)
    everyone = {
        name: Container(each, targets.get(each.get("build", {}).get("target")), secrets)
        for name, each in described.items()
    }
    found = [f"{name}: {text}" for name, each in everyone.items() for text in _own_problems(root, each)]
    found += travel_times.problems([each.party(name) for name, each in everyone.items()])
    # Only a container that would start has ports.
    yield from found or (
        f"{name}: {text}" for name, each in everyone.items() for text in _port_problems(each, everyone)
    )
