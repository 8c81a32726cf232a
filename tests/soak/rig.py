"""A local stack with two replicas of each service, and its faults.

A service's first replica is never killed, so that it has time to show a leak.
"""

import contextlib
import signal
import time

from chaos.nodes import signal_family
from support import SERVICES, Stack

SERVERS = ("postgres", "redis", "kafka")
FAULTS = [f"{action} {name}" for action in ("kill", "freeze") for name in (*SERVICES, *SERVERS)]
FAULTS += ["wipe redis"]
FAULT_PERIOD_S = 36
LONGEST_FREEZE_S = 9  # Past the services' timeouts, and a consumer's session.


class OneMachine:
    pause_limit_s = 60  # A server that is killed has to start again, where a region has another.

    def __init__(self, folder, flags, settings):
        self.stack = Stack(folder, flags, settings)

    @contextlib.contextmanager
    def running(self):
        try:
            self.stack.up()
            yield
        finally:
            self.stack.down()

    def programme(self, _, chance, seconds):
        """Gives each fault at its time, or as soon as the last is over."""
        began, count = time.monotonic(), max(1, round(seconds / FAULT_PERIOD_S))
        for number, name in enumerate(chance.choices(FAULTS, k=count)):
            _sleep_until(began + (number + chance.uniform(0.1, 0.4)) * seconds / count)
            yield name
        _sleep_until(began + seconds)

    def strike(self, fault, chance, _):
        action, name = fault.split()
        replica = 0 if name in SERVERS else 1 if action == "kill" else chance.randrange(2)
        if action == "wipe":
            assert self.stack.redis("FLUSHALL") == "OK"
        elif action == "kill":
            self.stack.kill(name, replica)
            time.sleep(chance.uniform(0, 2))
            self.stack.up()
        else:
            pid = self.stack.process(name, replica)["pid"]
            try:
                signal_family(pid, signal.SIGSTOP)
                time.sleep(chance.uniform(1, LONGEST_FREEZE_S))
            finally:
                signal_family(pid, signal.SIGCONT)


def _sleep_until(moment):
    time.sleep(max(0, moment - time.monotonic()))
