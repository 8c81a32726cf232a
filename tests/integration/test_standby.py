"""PostgreSQL among several hosts, and with a synchronous standby that never answers.

`make chaos FAILOVER=1` has real standbys.
"""

import contextlib
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from launcher import ports
from support import wait_until
from support.by_hand import SLOW_TIMERS, accepted_ride, holding
from support.outcomes import outcome

WAITING = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
SAVING = "pid IN (SELECT pid FROM pg_locks WHERE relation = 'ride_events'::regclass)"


@pytest.fixture(scope="module")
def frozen_host():
    """As a frozen server does, it lets the kernel take connections, and reads none."""
    with socket.create_server((ports.HOST, 0)) as listener:
        listener.setblocking(False)
        yield listener


@pytest.fixture(scope="module")
def stack(start_module_stack, frozen_host):
    stack = start_module_stack(
        without=["location-gateway", "matching", "trail-writer", "ride"], **SLOW_TIMERS
    )
    url = urlsplit(stack.endpoints["postgres"])
    login, _, host = url.netloc.rpartition("@")
    hosts = f"{ports.HOST}:{frozen_host.getsockname()[1]},{host}"
    stack.settings["POSTGRES_URL"] = url._replace(netloc=f"{login}@{hosts}").geturl()
    stack.without.remove("ride")
    stack.up()
    return stack


def open_spare_connections(stack):
    """A new one would wait for the standby before it ran anything."""
    blocked = "SELECT count(*) >= 4 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
    with ThreadPoolExecutor(4) as threads, holding(stack, "LOCK rides"):
        for _ in range(4):
            threads.submit(stack.operator().ListRides)
        wait_until(lambda: stack.sql(blocked) == [["t"]], "four connections")


def name_standby(stack, name):
    stack.sql(f"ALTER SYSTEM SET synchronous_standby_names = '{name}'")
    stack.sql("SELECT pg_reload_conf()")


@contextlib.contextmanager
def standby_away(stack):
    name_standby(stack, "away")
    try:
        wait_until(lambda: stack.sql(f"SELECT 1 {WAITING}"), "a commit to wait for the standby")
        yield
    finally:
        name_standby(stack, "")


def test_a_frozen_host_holds_up_only_the_first_connection(stack, frozen_host):
    open_spare_connections(stack)
    frozen_host.accept()[0].close()
    with pytest.raises(BlockingIOError):
        frozen_host.accept()


@pytest.mark.parametrize("change", ["booking", "step"])
def test_what_the_standby_lacks_is_neither_acknowledged_nor_published(stack, here, change):
    """An interrupted wait leaves a commit that can be read, and that a failover would lose."""
    rider, (_, driver, held) = stack.rider(), accepted_ride(stack, here)
    fare = rider.quote(here, here.moved(north_m=900))
    wait_until(lambda: stack.sql("SELECT count(*) FROM outbox") == [["0"]], "an empty outbox")

    def call():
        if change == "step":
            return driver.advance(held, "ARRIVE")
        return rider.request(fare, idempotency_key="once")

    def relayed():
        return stack.metrics("ride")["flagfall_outbox_relayed_total"]

    def events():
        return int(stack.sql("SELECT count(*) FROM ride_events")[0][0])

    open_spare_connections(stack)
    relayed_before, events_before = relayed(), events()

    def is_interrupted():
        stack.sql(f"SELECT pg_cancel_backend(pid) {WAITING} AND {SAVING}")
        return events() > events_before

    with standby_away(stack), ThreadPoolExecutor(1) as thread:
        first_try = thread.submit(outcome, call)
        wait_until(is_interrupted, "the commit")
        assert [first_try.result(), outcome(call)] == ["POSTGRES_UNAVAILABLE"] * 2
        assert relayed() == relayed_before

    wait_until(lambda: outcome(call) == "OK", "the retry to succeed")
    wait_until(lambda: relayed() > relayed_before, "the records")
    assert events() == events_before + 1
