"""A selector or a target that matches nothing is valid to Kubernetes, and does nothing."""

from collections.abc import Iterator

from check.objects import Objects, Pod
from check.tools import Json


def _alternatives(selector: Json) -> list[dict[str, str]]:
    """Each of these sets of labels is meant to find a pod."""
    labels = selector.get("matchLabels", {})
    choices = [each for each in selector.get("matchExpressions", []) if each["operator"] == "In"]
    return [labels | {each["key"]: value} for each in choices for value in each["values"]] or [labels]


def _selection_problems(pods: list[Pod], selector: Json) -> Iterator[str]:
    for labels in _alternatives(selector):
        if not any(pod.has(labels) for pod in pods):
            yield f"no pod has the labels {labels}"


def _port_problems(pods: list[Pod], selector: Json, ports: list[int | str]) -> Iterator[str]:
    chosen = [pod for pod in pods if any(map(pod.has, _alternatives(selector)))]
    declared = {value for pod in chosen for port in pod.container.get("ports", []) for value in port.values()}
    yield from (f"its pods have no port {port}" for port in ports if port not in declared)


def _policy_problems(pods: list[Pod], policy: Json) -> Iterator[str]:
    yield from _selection_problems(pods, policy["podSelector"])
    for rule in policy.get("ingress", []) + policy.get("egress", []):
        ports = [port["port"] for port in rule.get("ports", [])]
        if "from" in rule:
            yield from _port_problems(pods, policy["podSelector"], ports)
        for peer in rule.get("from", []) + rule.get("to", []):
            if peer.keys() == {"podSelector"}:
                yield from _selection_problems(pods, peer["podSelector"])
                if "to" in rule:
                    yield from _port_problems(pods, peer["podSelector"], ports)


def _problems(objects: Objects, item: Json) -> Iterator[str]:
    pods = objects.pods()
    match item:
        case {"kind": "Service", "spec": {"selector": labels, "ports": ports}}:
            yield from _selection_problems(pods, {"matchLabels": labels})
            yield from _port_problems(pods, {"matchLabels": labels}, [port["targetPort"] for port in ports])
        case {"kind": "PodDisruptionBudget", "spec": {"selector": selector}}:
            yield from _selection_problems(pods, selector)
        case {"kind": "NetworkPolicy", "spec": policy}:
            yield from _policy_problems(pods, policy)
        case {"kind": "HorizontalPodAutoscaler", "spec": {"scaleTargetRef": {"kind": kind, "name": name}}}:
            if name not in objects.named(kind):
                yield f"there is no {kind} {name}"


def problems(objects: Objects) -> Iterator[str]:
    for item in objects.items:
        yield from (f"{item['kind']} {item['metadata']['name']}: {text}" for text in _problems(objects, item))
