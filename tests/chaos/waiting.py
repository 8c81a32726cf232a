import asyncio
import inspect
import time

from support import wait_until

# Generous, because only a failing run waits this long, and a sanitized one on a busy machine must not.
PATIENCE_S = 120


async def eventually(condition, period_s=0.2):
    """The first true value of condition(), which may be a coroutine. A false one if none came in time."""
    deadline = time.monotonic() + PATIENCE_S
    while True:
        value = condition()
        value = await value if inspect.isawaitable(value) else value
        if value or time.monotonic() > deadline:
            return value
        await asyncio.sleep(period_s)


def patiently(condition, what):
    """The same outside asyncio, for a condition that is dear to ask. Raises AssertionError in the end."""

    def unhurried():
        time.sleep(0.4)
        return condition()

    return wait_until(unhurried, what, PATIENCE_S)


def await_flow(crowd):
    """Until a driver in every town of a soak's crowd has accepted a ride."""
    since_ms = time.time() * 1000
    patiently(lambda: crowd.ask()["every_town_accepted_since_ms"] > since_ms, "rides to flow in every town")
