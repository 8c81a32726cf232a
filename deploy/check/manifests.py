"""A kustomization, as the API server judges it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from check import images, wiring
from check.api_server import ApiServer
from check.objects import Objects
from check.tools import TOOLS, Refused, run

ENFORCED_LEVEL = "pod-security.kubernetes.io/enforce"


def kustomizations(root: Path) -> list[str]:
    folder = root / "deploy/k8s"
    return ["base", *sorted(str(path.relative_to(folder)) for path in folder.glob("overlays/*/"))]


def _admit(server: ApiServer, root: Path, kustomization: str) -> Objects:
    rendered = run(TOOLS / "kustomize", "build", root / "deploy/k8s" / kustomization)
    secrets = (root / "deploy/k8s/secrets.example.yaml").read_text()
    documents = f"{rendered}\n---\n{secrets}".split("\n---\n")
    namespaces = [text for text in documents if re.search("^kind: Namespace$", text, re.MULTILINE)]
    # Even a dry run needs its namespace to exist.
    objects = Objects(
        server.apply(namespaces) + server.dry_run([d for d in documents if d not in namespaces])
    )

    # A Deployment that breaks the level is admitted with a warning. Only its pods are refused.
    pods = [
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": pod.name, "namespace": pod.namespace}}
        | {"spec": pod.spec}
        for pod in objects.pods()
    ]
    server.dry_run([json.dumps(pod) for pod in pods])
    return objects


def problems(root: Path, kustomization: str, server: ApiServer) -> Iterator[str]:
    try:
        objects = _admit(server, root, kustomization)
    except Refused as refusal:
        yield str(refusal)
        return
    for name, namespace in objects.named("Namespace").items():
        if namespace["metadata"].get("labels", {}).get(ENFORCED_LEVEL) != "restricted":
            yield f"the namespace {name} lacks the label {ENFORCED_LEVEL}=restricted"
    yield from wiring.problems(objects, images.targets(root))
