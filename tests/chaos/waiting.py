import asyncio
import inspect
import time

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
