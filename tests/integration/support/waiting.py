import time

# Generous, because only a failing test waits this long.
PATIENCE_S = 30


def wait_until(condition, what="the condition", timeout_s=PATIENCE_S):
    """Returns the first true value of condition()."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout_s
    pause_s = 0.01
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout_s} s for {what}"
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.5, 0.1)
    return value


def stays_true(condition, for_s, what="the condition"):
    __tracebackhide__ = True
    deadline = time.monotonic() + for_s
    while time.monotonic() < deadline:
        assert condition(), f"{what} did not last {for_s} s"
        time.sleep(0.05)
