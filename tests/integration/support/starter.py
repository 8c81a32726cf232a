"""Starts the stacks that are not shared, and stops them."""

import os
import uuid

from support import shared
from support.producer import delete_topics
from support.stack import Stack


class StackStarter:
    """start_stack(OFFER_WINDOW_MS=500, replicas=2, without=["matching"], router="osrm", map=path)

    Names in capitals are settings, without their FLAGFALL_. The router is "none" unless there is a map.
    Give a `folder` to have the launcher start from nothing, or from what you have put there.
    Its topics are on the shared Kafka, under a prefix. With `own_kafka` it has a broker to kill or freeze.
    """

    def __init__(self, tmp_path_factory):
        self._tmp_path_factory = tmp_path_factory
        self.started = []

    def __call__(
        self,
        *,
        router=None,
        map=None,
        replicas=1,
        redis_cluster=False,
        without=(),
        folder=None,
        own_kafka=False,
        **settings,
    ):
        flags = ["--router", router or ("osrm" if map else "none"), "--replicas", str(replicas)]
        flags += ["--map", os.fspath(map)] if map else []
        flags += ["--redis-cluster"] if redis_cluster else []
        folder = folder or shared.with_server_files(self._tmp_path_factory.mktemp("stack"))
        prefix = {} if own_kafka else {"KAFKA_PREFIX": f"{uuid.uuid4().hex[:8]}."}
        stack = Stack(
            folder, flags, prefix | settings, without, brokers=None if own_kafka else shared.kafka()
        )
        self.started.append(stack)
        stack.up()
        return stack

    def stop_all(self):
        # Every stack goes down, even if one of them raises.
        if self.started:
            try:
                (stack := self.started.pop()).down()
                if stack.shares_kafka and stack.status:
                    delete_topics(stack)
            finally:
                self.stop_all()


def stack_starter(tmp_path_factory):
    """The body of a fixture, of any scope."""
    starter = StackStarter(tmp_path_factory)
    yield starter
    starter.stop_all()
