"""The Redis Cluster of a stack that was started with redis_cluster=True."""

import json
from typing import NamedTuple

from support.programs import tool


class Node(NamedTuple):
    id: str
    address: str
    slots: frozenset[int]


def ask(address, *command):
    """Of that node alone: redirects are not followed."""
    return json.loads(tool("redis-cli", "-2", "--json", "-u", f"redis://{address}", *command).stdout)


class Cluster:
    def __init__(self, stack):
        self._stack = stack

    def _processes(self):
        return [process for process in self._stack.status["processes"] if process["name"] == "redis"]

    def _living(self):
        return next(process["address"] for process in self._processes() if process["pid"])

    def primaries(self):
        nodes = {}
        for first, last, (host, port, id, *_), *_ in ask(self._living(), "CLUSTER", "SLOTS"):
            slots = nodes[id].slots if id in nodes else frozenset()
            nodes[id] = Node(id, f"{host}:{port}", slots.union(range(first, last + 1)))
        return list(nodes.values())

    def owner(self, key):
        slot = ask(self._living(), "CLUSTER", "KEYSLOT", key)
        return next(node for node in self.primaries() if slot in node.slots)

    def subscribers(self, channel):
        return ask(self.owner(channel).address, "PUBSUB", "SHARDNUMSUB", channel)[1]

    def move_slot_of(self, key):
        """With its keys, to another primary, by the steps that `redis-cli --cluster reshard` takes."""
        slot, source = ask(self._living(), "CLUSTER", "KEYSLOT", key), self.owner(key)
        target, third = (node for node in self.primaries() if node.id != source.id)
        assert ask(target.address, "CLUSTER", "SETSLOT", slot, "IMPORTING", source.id) == "OK"
        assert ask(source.address, "CLUSTER", "SETSLOT", slot, "MIGRATING", target.id) == "OK"
        while keys := ask(source.address, "CLUSTER", "GETKEYSINSLOT", slot, 100):
            ask(source.address, "MIGRATE", *target.address.split(":"), "", 0, 30_000, "KEYS", *keys)
        for node in (target, source, third):
            assert ask(node.address, "CLUSTER", "SETSLOT", slot, "NODE", target.id) == "OK"

    def reshard(self, source, target, slot_count):
        flags = ["--cluster-from", source.id, "--cluster-to", target.id, "--cluster-slots", slot_count]
        tool("redis-cli", "--cluster", "reshard", source.address, *flags, "--cluster-yes")

    def kill(self, node):
        self._stack.kill("redis", [process["address"] for process in self._processes()].index(node.address))
        self._stack.refresh()
