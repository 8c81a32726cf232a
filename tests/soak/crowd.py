"""What the soak's drivers and riders share."""

import threading
import time
from collections import Counter, deque

import grpc

from launcher.city import COLUMNS, ROWS
from support import in_city, pb
from support.api import open_channel

REGULARS = 200


class Crowd:
    def __init__(self, stack):
        self.stack = stack
        self.operator = stack.operator()
        self.closing = threading.Event()
        self._lock = threading.Lock()
        self._counts = Counter()
        self._resting = deque(maxlen=REGULARS)

    def count(self, what):
        with self._lock:
            self._counts[what] += 1

    def counts(self):
        with self._lock:
            return self._counts.copy()

    def repeat(self, visit, chance):
        """Calls visit(self, chance) until closing time."""
        while not self.closing.is_set():
            try:
                visit(self, chance)
            except grpc.RpcError as error:
                self.count(f"failed_{error.code().name.lower()}")
                time.sleep(0.5)

    def hire(self, chance):
        """A driver who is not at work: one who has worked before, or as often a new one."""
        with self._lock:
            driver_id = self._resting.popleft() if self._resting and chance.random() < 0.5 else None
        driver = self.stack.user("driver", driver_id)
        if driver_id is None:
            self.operator.PutDriver(driver=pb.Driver(driver_id=driver.id, plate="SOAK 1"))
            self.count("new_drivers")
        return driver

    def send_home(self, driver):
        with self._lock:
            self._resting.append(driver.id)


class Handset:
    """Stands in for a user's stack, to give them connections of their own."""

    def __init__(self, user, **addresses):
        self._addresses = user.stack.endpoints | addresses
        self._channels = {}
        user.stack = self

    def channel(self, endpoint, _replica):
        if endpoint not in self._channels:
            self._channels[endpoint] = open_channel(self._addresses[endpoint])
        return self._channels[endpoint]

    def close(self):
        for channel in self._channels.values():
            channel.close()


def somewhere(chance):
    return in_city(chance.randrange(ROWS), chance.randrange(COLUMNS))
