"""Kubernetes objects, as the API server returns them."""

from collections.abc import Mapping
from dataclasses import dataclass

from check.tools import Json


@dataclass(frozen=True)
class Pod:
    """The template of a Deployment or a Job, with that one's name."""

    name: str
    namespace: str
    labels: Mapping[str, str]
    spec: Json

    @property
    def container(self) -> Json:
        """Flagfall's is the first. The rest, such as an overlay's sidecars, are left to the API server."""
        first: Json = self.spec["containers"][0]
        return first

    def port_number(self, port: int | str) -> int | None:
        numbers = {each.get("name"): each["containerPort"] for each in self.container.get("ports", [])}
        return port if isinstance(port, int) else numbers.get(port)

    def has(self, labels: Mapping[str, str]) -> bool:
        return labels.items() <= self.labels.items()


@dataclass(frozen=True)
class Objects:
    items: list[Json]

    def named(self, kind: str) -> dict[str, Json]:
        return {item["metadata"]["name"]: item for item in self.items if item["kind"] == kind}

    def pods(self) -> list[Pod]:
        pods = []
        for name, workload in (self.named("Deployment") | self.named("Job")).items():
            template = workload["spec"]["template"]
            labels = template["metadata"]["labels"]
            pods.append(Pod(name, workload["metadata"]["namespace"], labels, template["spec"]))
        return pods

    def data(self, kind: str, name: str) -> dict[str, str]:
        """Of a ConfigMap or a Secret."""
        if name not in self.named(kind):
            raise Missing(f"there is no {kind} {name}")
        return dict(self.named(kind)[name].get("data", {}))

    def value(self, kind: str, name: str, key: str) -> str:
        if key not in self.data(kind, name):
            raise Missing(f"the {kind} {name} has no key {key}")
        return self.data(kind, name)[key]


class Missing(Exception):
    """A reference leads nowhere."""
