"""The variables and files that a pod's container gets from ConfigMaps and Secrets. Raises objects.Missing."""

from collections.abc import Iterator

from check.objects import Objects, Pod
from check.tools import Json

# The example Secrets are empty, and an empty variable counts as unset.
SECRET_STAND_IN = "secret"


def _variable(objects: Objects, entry: Json) -> str:
    match entry.get("valueFrom"):
        case None:
            return str(entry.get("value", ""))
        case {"configMapKeyRef": {"name": name, "key": key}}:
            return objects.value("ConfigMap", name, key)
        case {"secretKeyRef": {"name": name, "key": key}}:
            return objects.value("Secret", name, key) or SECRET_STAND_IN
        case _:
            return ""  # The kubelet fills it in.


def environment(objects: Objects, pod: Pod) -> dict[str, str]:
    variables: dict[str, str] = {}
    for source in pod.container.get("envFrom", []):
        if "configMapRef" in source:
            variables |= objects.data("ConfigMap", source["configMapRef"]["name"])
        else:
            variables |= dict.fromkeys(objects.data("Secret", source["secretRef"]["name"]), SECRET_STAND_IN)
    return variables | {entry["name"]: _variable(objects, entry) for entry in pod.container.get("env", [])}


def _file_names(objects: Objects, volume: Json) -> Iterator[str]:
    for source in volume.get("projected", {}).get("sources", []):
        yield from _file_names(objects, source)
    for field, kind in (("configMap", "ConfigMap"), ("secret", "Secret")):
        if source := volume.get(field):
            name = source.get("name") or source["secretName"]
            for item in source.get("items") or [
                {"key": key, "path": key} for key in objects.data(kind, name)
            ]:
                objects.value(kind, name, item["key"])
                yield item["path"]


def files(objects: Objects, pod: Pod) -> set[str]:
    names = {volume["name"]: list(_file_names(objects, volume)) for volume in pod.spec.get("volumes", [])}
    return {
        mount["mountPath"] if "subPath" in mount else f"{mount['mountPath']}/{name}"
        for mount in pod.container.get("volumeMounts", [])
        for name in names[mount["name"]]
    }
