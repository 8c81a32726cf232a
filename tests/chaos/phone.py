"""Calls as a careful app makes them: with a deadline, and again at the other replica."""

import asyncio
import functools
import itertools
import time
from collections import Counter

import grpc

from chaos.record import Surprise
from support import reason_of
from support.api import METHODS, channel_options

CALL_TIMEOUT_S = 2
GIVE_UP_AFTER_S = 150
LONGEST_BACKOFF_S = 1
# Those that docs/apps/api.md says to retry.
TRANSIENT = {"UNAVAILABLE", "DEADLINE_EXCEEDED", "RESOURCE_EXHAUSTED", "CANCELLED"}


class Refused(Exception):
    """A call's last word. If it is `in_doubt`, an earlier try may yet take effect."""

    def __init__(self, reason, in_doubt):
        self.reason, self.in_doubt = reason, in_doubt


class Network:
    """A channel to each public replica, which all the users share."""

    def __init__(self, links):
        self.retries = Counter()  # Of unary calls, by the status that caused them.
        self._channels = {
            endpoint: [grpc.aio.insecure_channel(link.address, channel_options()) for link in links[endpoint]]
            for endpoint in ("gateway", "ride")
        }
        self.methods = {
            name: [getattr(method.stub(channel), name) for channel in self._channels[method.endpoint]]
            for name, method in METHODS.items()
            if method.endpoint in self._channels
        }

    async def aclose(self):
        for channels in self._channels.values():
            for channel in channels:
                await channel.close()


class Phone:
    def __init__(self, network, record, user_id, token, chance):
        self.user_id = user_id
        self._network, self._record, self._chance = network, record, chance
        self._metadata = (("authorization", f"Bearer {token}"),)

    def replicas(self, name):
        """The method at each replica in turn, without end."""
        methods = [functools.partial(m, metadata=self._metadata) for m in self._network.methods[name]]
        self._chance.shuffle(methods)
        return itertools.cycle(methods)

    async def call(self, name, allowed=(), **fields):
        """Returns the answer, or raises Refused. A reason that is not `allowed` is also a surprise."""
        request = METHODS[name].request(**fields)
        give_up_at = time.monotonic() + GIVE_UP_AFTER_S
        for tries, method in enumerate(self.replicas(name)):
            try:
                return await method(request, timeout=CALL_TIMEOUT_S)
            except grpc.aio.AioRpcError as error:
                if error.code().name in TRANSIENT and time.monotonic() < give_up_at:
                    self._network.retries[error.code().name] += 1
                    await self.back_off(tries)
                    continue
                if reason_of(error) not in allowed:
                    self.complain(name, error)
                raise Refused(reason_of(error), in_doubt=tries > 0) from None

    async def back_off(self, tries):
        await asyncio.sleep(self._chance.uniform(0.5, 1) * min(0.05 * 2 ** min(tries, 8), LONGEST_BACKOFF_S))

    def complain(self, name, error):
        message = f"{name} ended {error.code().name}: {error.details()}"
        self._record.surprises.append(Surprise(self.user_id, message))
