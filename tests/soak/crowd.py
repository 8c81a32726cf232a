"""The drivers and riders of one part, played through the public API by the program in crowd/."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

from support import BUILD, pb

TOWNS = 12  # As in crowd/crowd.h.
MAX_RIDES = (1, 2, 3, 4, 4)  # Drivers take these in turn.


def head_count(rate):
    """Drivers and riders. Cars are scarce enough for many rides to join a plan."""
    return TOWNS * (2 + rate * 3 // 2 // TOWNS), TOWNS * (4 + rate * 4 // TOWNS)


def register(stack, rate):
    """Every part has the same people, so their tables must not grow."""
    operator = stack.operator()

    def add_driver(number):
        driver_id = f"soak-driver-{number}"
        operator.PutDriver(
            driver=pb.Driver(driver_id=driver_id, max_rides=MAX_RIDES[number % len(MAX_RIDES)])
        )
        operator.SetPayoutAccount(driver_id=driver_id, stripe_account_id=f"acct_{number}")

    def add_rider(number):
        card = pb.Card(stripe_customer_id=f"cus_{number}", stripe_payment_method_id=f"pm_{number}")
        operator.SetRiderCard(rider_id=f"soak-rider-{number}", card=card)

    with ThreadPoolExecutor(2) as threads:
        for add, count in zip((add_driver, add_rider), head_count(rate), strict=True):
            list(threads.map(add, range(count)))


class Crowd:
    """A context manager. The program ends when its input does, so it cannot outlive this process."""

    def __init__(self, stack, seed, rate, folder):
        def replicas(name):
            return "ipv4:" + ",".join(p["address"] for p in stack.status["processes"] if p["name"] == name)

        self.told = folder / "told.tsv"
        flags = {"gateway": replicas("location-gateway"), "ride": replicas("ride"), "told": self.told}
        flags |= {"seed": seed, "rate": rate} | dict(
            zip(("drivers", "riders"), head_count(rate), strict=True)
        )
        settings = {f"JWT_{key.upper()}": value for key, value in stack.status["jwt"].items()}
        with (folder / "crowd.log").open("w") as log:
            self._process = subprocess.Popen(
                [BUILD / "tests/soak/crowd", *(f"--{name}={value}" for name, value in flags.items())],
                env={f"FLAGFALL_{name}": value for name, value in (settings | stack.kafka_settings).items()},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.communicate(timeout=60)

    def ask(self, command="status"):
        """crowd/main.c lists the commands."""
        print(command, file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        assert answer, "the crowd has ended: see crowd.log"
        return json.loads(answer)
