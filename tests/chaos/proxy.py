"""Loopback proxies, which can cut or stall what passes through them."""

import asyncio
import contextlib
import struct

from launcher import ports

CHUNK_BYTES = 65_536


class Link:
    """Carries connections from its own `address` to `target`, which may be set later."""

    def __init__(self):
        self._port = ports.choose()
        self.address = f"{ports.HOST}:{self._port}"
        self.target = None
        self.refusing = False
        self.bytes_held = 0  # In all, by stalls.
        self._requests_flow, self._replies_flow = asyncio.Event(), asyncio.Event()
        self._connections = set()
        self._tripwire = None
        self.resume()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._accept, ports.HOST, self._port)
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.cut()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def stall(self, only_replies=False):
        """Closes nothing. What is sent meanwhile arrives after resume(), however stale it is by then."""
        self._replies_flow.clear()
        if not only_replies:
            self._requests_flow.clear()

    def resume(self):
        self.refusing = False
        self._requests_flow.set()
        self._replies_flow.set()

    def cut(self):
        """Ends every connection, and refuses new ones until resume(). Returns how many it ended."""
        self.refusing = True
        return sum(connection.cancel() for connection in self._connections)

    def on_next_request(self, pattern, action):
        """A future of action(the client's port), which runs before the target sees that request."""
        self._tripwire = pattern, action, asyncio.get_running_loop().create_future()
        return self._tripwire[-1]

    def _accept(self, from_client, to_client):
        if self.refusing:
            to_client.transport.abort()
            return
        connection = asyncio.create_task(self._carry(from_client, to_client))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)
        connection.add_done_callback(lambda _: to_client.transport.abort())

    async def _carry(self, from_client, to_client):
        with contextlib.suppress(OSError):
            client_port = to_client.get_extra_info("socket").getpeername()[1]
            from_target, to_target = await asyncio.open_connection(*self.target.split(":"))
            try:
                await asyncio.gather(
                    self._pump(from_client, to_target, self._requests_flow, self._watcher(client_port)),
                    self._pump(from_target, to_client, self._replies_flow, self._edit_reply),
                )
            finally:
                to_target.transport.abort()

    async def _pump(self, source, sink, flowing, inspect):
        with contextlib.suppress(OSError):
            while chunk := await source.read(CHUNK_BYTES):
                if not flowing.is_set():
                    self.bytes_held += len(chunk)
                    await flowing.wait()
                sink.write(inspect(chunk))
                await sink.drain()
        await flowing.wait()
        sink.close()

    def _watcher(self, client_port):
        def watch(request):
            if self._tripwire and self._tripwire[0].search(request):
                (_, action, outcome), self._tripwire = self._tripwire, None
                if not outcome.cancelled():
                    outcome.set_result(action(client_port))
            return request

        return watch

    def _edit_reply(self, reply):
        return reply


class KafkaLink(Link):
    """A broker tells its clients where to find it, and they would go there. This tells them to come here."""

    def _edit_reply(self, reply):
        return reply.replace(_as_kafka_writes(self.target), _as_kafka_writes(self.address))


def _as_kafka_writes(address):
    host, port = address.split(":")
    return host.encode() + struct.pack("!i", int(port))
