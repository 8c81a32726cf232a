"""The load generator, as the benchmark drives it."""

import json
import subprocess
import time

from support.programs import BUILD
from support.waiting import wait_until

PROGRAMS = BUILD / "tests/bench/ingest"
PING_INTERVAL_S = 4
LANDING_S = 1  # For pings that are on their way to be read.


class Phones:
    def __init__(self, count, *arguments):
        self.count = count
        self.usual_rate = count / PING_INTERVAL_S
        command = [PROGRAMS / "ingest-phones", *map(str, arguments)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self._lags_ms = []

    def ask(self, command="status"):
        """Its counts, once it has carried out the command."""
        print(command, file=self.process.stdin, flush=True)
        counts = json.loads(self.process.stdout.readline())
        self._lags_ms += [lag_us / 1000 for lag_us in counts.pop("new_lags_us")]
        return counts

    def connect(self, per_second=None):
        """One by one, by default over a ping interval, and pinging from then on."""
        self.ask(f"rate {min(per_second or self.usual_rate, self.usual_rate)}")
        self._await_states()
        self.ask(f"rate {self.usual_rate}")

    def fall_silent(self):
        counts = self.ask("rate 0")
        time.sleep(LANDING_S)
        return counts | self.ask()

    def reconnect(self):
        """All at once. The seconds until the last has its state."""
        start = time.monotonic()
        self.ask("reconnect")
        self.ask(f"rate {self.usual_rate}")
        self._await_states()
        return time.monotonic() - start

    def lags_ms(self, seconds):
        """From sending a ping to finding it in the index, for a sample of those sent in the next seconds."""
        first = self.ask(f"watch {seconds}")["watched"]
        time.sleep(seconds)
        wait_until(lambda: self.ask()["watched"] == len(self._lags_ms), "the last searches")
        return self._lags_ms[first:]

    def close(self):
        self.process.communicate()

    def _await_states(self):
        wait_until(lambda: self.ask()["ready"] == self.count, "every phone's state", timeout_s=600)
