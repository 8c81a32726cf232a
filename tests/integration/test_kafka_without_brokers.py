"""A broker that has just restarted can answer that the cluster has none. Every client has to come back."""

import asyncio
import struct
import threading
import time

import pyarrow.dataset
import pytest

from chaos.proxy import KafkaLink
from support import SERVICES, wait_until

RESTARTS = 8


class FencedLink(KafkaLink):
    """While `fenced`, it takes the one broker out of each answer to a request for metadata."""

    fenced = False

    def restart_again_and_again(self):
        """From another thread. Whether a client is lost depends on a race, so it gets many chances."""
        self.fenced = True
        for _ in range(RESTARTS):
            self._server.get_loop().call_soon_threadsafe(self.cut)
            time.sleep(0.5)
            self.refusing = False
            time.sleep(1.5)
        self.fenced = False

    def _edit_reply(self, reply):
        host, port = self.target.split(":")
        broker = struct.pack("!iB", 1, len(host) + 1) + host.encode() + struct.pack("!iH", int(port), 0)
        is_one_answer = int.from_bytes(reply[:4]) == len(reply) - 4
        if not (self.fenced and is_one_answer and b"\x02" + broker in reply):
            return super()._edit_reply(reply)
        body = reply[4:].replace(b"\x02" + broker, b"\x01")  # A list's length is written plus one.
        return len(body).to_bytes(4) + body


@pytest.fixture
def link():
    loop, link = asyncio.new_event_loop(), FencedLink()
    loop.run_until_complete(link.__aenter__())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    yield link
    asyncio.run_coroutine_threadsafe(link.__aexit__(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


def complete_a_ride_with_its_trail(stack, driver):
    def has_trail():
        if not any(stack.trails.rglob("*.parquet")):
            return False
        return ride.ride_id in pyarrow.dataset.dataset(stack.trails).to_table()["ride_id"].to_pylist()

    ride = stack.rider().book(driver.position)
    driver.accept(driver.await_offer())
    wait_until(has_trail, "the trail", 60)
    driver.advance(ride, "ARRIVE", "START", "COMPLETE")


@pytest.mark.long
def test_rides_and_trails_go_on_afterwards(link, start_stack, here):
    stack = start_stack(
        own_kafka=True,
        without=SERVICES,
        DISPATCH_DEADLINE_MS=120_000,
        OFFER_WINDOW_MS=60_000,
        TRAIL_SETTLE_MS=0,
    )
    link.target = stack.endpoints["kafka"]
    stack.settings["KAFKA_BROKERS"], stack.without = link.address, []
    stack.up()
    driver = stack.driver(here)
    complete_a_ride_with_its_trail(stack, driver)

    link.restart_again_and_again()
    wait_until(lambda: all(stack.http_get(name, "/readyz")[0] == 200 for name in SERVICES), "Kafka", 60)
    complete_a_ride_with_its_trail(stack, driver)
