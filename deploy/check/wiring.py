"""What the API server does not check: that manifests fit Flagfall's programs, and one another."""

import contextlib
from collections.abc import Collection, Iterator

from check import pod_inputs, selection, travel_times
from check.objects import Missing, Objects, Pod
from check.programs import Behaviour, ServiceRun, host_of, port_of

PROBES = ("startupProbe", "readinessProbe", "livenessProbe")
FLUSH_S = 20  # As docs/fleet/operations.md asks.


def _probe_problems(pod: Pod, behaviour: Behaviour) -> Iterator[str]:
    for kind in PROBES:
        match pod.container.get(kind):
            case {"httpGet": {"port": port, "path": path}}:
                if path not in behaviour.paths_at(pod.port_number(port) or 0):
                    yield f"its {kind} asks for {path} on port {port}, which does not serve that"
            case {"grpc": {"port": port}} if port not in map(port_of, behaviour.grpc):
                yield f"its {kind} calls port {port}, which does not serve gRPC"
            case {"tcpSocket": {"port": port}} if pod.port_number(port) not in behaviour.public_ports():
                yield f"its {kind} connects to port {port}, where nothing listens"


def _behaviour_problems(objects: Objects, pod: Pod, behaviour: Behaviour) -> Iterator[str]:
    for port in pod.container.get("ports", []):
        if port["containerPort"] not in behaviour.public_ports():
            yield f"nothing listens for other pods on its port {port['containerPort']}"
    yield from _probe_problems(pod, behaviour)

    for peer in behaviour.peers:
        service = objects.named("Service").get(host_of(peer))
        if service is None or port_of(peer) not in [port["port"] for port in service["spec"]["ports"]]:
            yield f"it calls {peer}, which is no Service's name and port"

    sleep_s = pod.container.get("lifecycle", {}).get("preStop", {}).get("sleep", {}).get("seconds", 0)
    needed_s = sleep_s + behaviour.drain_s + FLUSH_S
    if pod.spec["terminationGracePeriodSeconds"] < needed_s:
        yield f"it can take {needed_s:g} s to stop, which is more than its terminationGracePeriodSeconds"


def _pod_problems(objects: Objects, pod: Pod, targets: Collection[str]) -> Iterator[str]:
    try:
        environment, files = pod_inputs.environment(objects, pod), pod_inputs.files(objects, pod)
    except Missing as missing:
        yield str(missing)
        return
    image = pod.container["image"].partition("@")[0].rpartition("/")[2].partition(":")[0]
    command = pod.container.get("command", []) + pod.container.get("args", [])
    if image not in targets:
        yield f"its image {image} is not a target of the Dockerfile"
    elif not command:
        yield "it has no command"
    elif command[:2] == ["flagfall", "import-map"]:
        if environment.get("FLAGFALL_POSTGRES_URL_FILE") not in files:
            yield "its FLAGFALL_POSTGRES_URL_FILE names no file that it has"
    elif not travel_times.is_job(command):
        service = ServiceRun(command, environment, files)
        yield from service.problems() or _behaviour_problems(objects, pod, service.behaviour())


def _parties(objects: Objects) -> Iterator[travel_times.Party]:
    for pod in objects.pods():
        claims = {
            volume["name"]: claim
            for volume in pod.spec.get("volumes", [])
            if (claim := volume.get("persistentVolumeClaim", {}).get("claimName"))
        }
        mounts = [mount for mount in pod.container.get("volumeMounts", []) if mount["name"] in claims]
        volumes = {mount["mountPath"]: claims[mount["name"]] for mount in mounts}
        with contextlib.suppress(Missing):  # That is among the pod's own problems.
            environment = pod_inputs.environment(objects, pod)
            yield travel_times.Party(pod.name, pod.container.get("command", []), environment, volumes)


def problems(objects: Objects, targets: Collection[str]) -> Iterator[str]:
    for pod in objects.pods():
        yield from (f"{pod.name}: {problem}" for problem in _pod_problems(objects, pod, targets))
    yield from selection.problems(objects)
    yield from travel_times.problems(list(_parties(objects)))
