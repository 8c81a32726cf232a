"""One stack, as a test sees it."""

import http.client
import json
import os
import re
import signal
import time
import uuid
from pathlib import Path

import grpc

from launcher import supervision
from launcher.layout import Folder
from support.api import open_channel, pb, sign_token
from support.apps import DriverApp, Operator, Rider, User
from support.programs import flagfall, tool
from support.waiting import PATIENCE_S, wait_until

SERVICES = ("location-gateway", "matching", "ride", "trail-writer")
TIMERS = {
    "OFFER_WINDOW_MS": 3000,
    "RECEIPT_WINDOW_MS": 1500,
    "DISPATCH_DEADLINE_MS": 10000,
    "NO_SHOW_WAIT_MS": 1000,
    "DRIVER_SILENCE_MS": 6000,
    "INDEX_REFILL_MS": 2000,
    "TRAIL_FLUSH_MS": 1000,
}
# The built-in prices, with a commission.
TARIFF = {"TARIFF_FILE": Path(__file__).with_name("tariff.json")}
SANITIZER_REPORT = re.compile(r"^.*(?:(?:ERROR|WARNING): \w+Sanitizer|: runtime error: )", re.MULTILINE)


class StackFaults(AssertionError):
    pass


class Stack:
    """A `name` is one of the keys of `pids` in the status, and replicas count from 0."""

    def __init__(self, folder, flags=(), settings=None, without=(), owner_pid=None, brokers=None):
        """With `brokers`, it uses those and starts no Kafka."""
        self._path = folder
        self.shares_kafka = brokers is not None
        self.settings = TIMERS | TARIFF | (settings or {})
        self.without = list(without)
        self.status = {}
        self.booked = []  # The ids of the rides that its riders have requested.
        self._flags = [*flags, "--owner-pid", owner_pid or os.getpid()]
        if brokers:
            self.settings["KAFKA_BROKERS"] = brokers
            self._flags.append("--without=kafka")
        self._killed = set()
        self._channels = {}
        self._drivers = []

    # Its processes

    @property
    def folder(self):
        return Path(self._path)

    def up(self):
        """Starts whatever is dead, with the `settings` and `without` of now, and waits until all is ready."""
        if self.status:
            self._check(self.refresh()["processes"])
        flags = [*self._flags, *(f"--without={name}" for name in self.without)]
        self.status = self._command("up", *flags, settings=self.settings)
        # A channel that saw a service die fails its calls until it has reconnected.
        for process in self.status["processes"]:
            if process["pid"] and process["address"] in self._channels:
                grpc.channel_ready_future(self._channels[process["address"]]).result(PATIENCE_S)

    def refresh(self):
        self.status = self._command("status")
        return self.status

    def down(self):
        self.close()
        if self.status:
            self._check(self._command("down")["stopped"])

    def close(self):
        """Ends its users' calls, and leaves it running."""
        for driver in self._drivers:
            driver.disconnect()
        while self._channels:
            self._channels.popitem()[1].close()

    def process(self, name, replica=0):
        return [process for process in self.status["processes"] if process["name"] == name][replica]

    def send_signal(self, name, number, replica=0):
        """For SIGSTOP and SIGCONT."""
        assert not (name == "kafka" and self.shares_kafka), "others use that Kafka: start with own_kafka=True"
        if not Path(f"/proc/{self.process(name, replica)['pid']}").exists():
            self.refresh()  # Something else has restarted it.
        os.kill(self.process(name, replica)["pid"], number)

    def kill(self, name, replica=0, number=signal.SIGKILL):
        """Waits until it has gone. up() starts it again."""
        self.send_signal(name, number, replica)
        pid = self.process(name, replica)["pid"]
        if number == signal.SIGKILL:
            self._killed.add(name)
        wait_until(lambda: not Path(f"/proc/{pid}").exists(), f"{name} to end")

    def stop(self, name, replica=0):
        self.kill(name, replica, signal.SIGINT if name == "postgres" else signal.SIGTERM)

    def _command(self, command, *flags, **options):
        return json.loads(flagfall(command, "--dir", self.folder, "--json", *flags, **options).stdout)

    def _check(self, processes):
        faults = [
            f"{name} ended with status {status}"
            for name, status in ((process["name"], process["exit_status"]) for process in processes)
            if name in SERVICES and status and not (name in self._killed and status == -signal.SIGKILL)
        ]
        for log in sorted(self.folder.glob("logs/*.log")):
            if report := SANITIZER_REPORT.search(text := log.read_text(errors="replace")):
                faults.append(f"{log.name} has a sanitizer's report:\n{text[report.start() :][:4000]}")
        if faults:
            raise StackFaults("\n".join([f"In {self.folder}:", *faults]))

    # What they show

    @property
    def endpoints(self):
        endpoints = self.status["endpoints"]
        # `flagfall demo` starts the folder's own Kafka, which the services then do not use.
        return endpoints | {"kafka": self.settings["KAFKA_BROKERS"]} if self.shares_kafka else endpoints

    def topic(self, name):
        """What its Kafka calls "ride.events", or another."""
        return self.settings.get("KAFKA_PREFIX", "") + name

    @property
    def kafka_settings(self):
        """For a service that a test starts beside it."""
        return {"KAFKA_BROKERS": self.endpoints["kafka"], "KAFKA_PREFIX": self.topic("")}

    @property
    def trails(self):
        return Path(self.status["trails"])

    def require_commission(self):
        assert self.settings["TARIFF_FILE"]

    def http_get(self, name, path, replica=0):
        """The status and the body, from a service's metrics port."""
        address = self.process(name, replica)["metrics"].removeprefix("http://")
        connection = http.client.HTTPConnection(address, timeout=PATIENCE_S)
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def metrics(self, name, replica=0):
        """{'flagfall_pings_refused_total{reason="JUMP"}': 1.0, ...}"""
        lines = self.http_get(name, "/metrics", replica)[1].splitlines()
        return {series: float(value) for series, value in (s.rsplit(" ", 1) for s in lines if s[0] != "#")}

    def log(self, name, replica=0):
        supervision.is_running(Folder(self.folder))  # It has then written what the process has said.
        return Path(self.process(name, replica)["log"]).read_text(errors="replace")

    def recent_warnings(self):
        logs = [log for name in SERVICES for log in sorted(self.folder.glob(f"logs/{name}-*.log"))]
        texts = [log.read_text(errors="replace").splitlines() for log in logs]
        return "\n".join(s for text in texts for s in [s for s in text if '"level":"info"' not in s][-10:])

    def sql(self, statement):
        """The rows, as lists of text."""
        result = tool("psql", "-XAtq", "-F\t", "-c", statement, self.endpoints["postgres"])
        return [line.split("\t") for line in result.stdout.splitlines()]

    def redis(self, *command, check=True):
        url = f"redis://{self.endpoints['redis']}"
        return tool("redis-cli", "-c", "-u", url, *command, check=check).stdout.strip()

    # Its users

    def channel(self, endpoint, replica=0):
        """To "ride" or "gateway", or to any service by its name."""
        address = self.process("location-gateway" if endpoint == "gateway" else endpoint, replica)["address"]
        if address not in self._channels:
            self._channels.setdefault(address, open_channel(address))
        return self._channels[address]

    def token(self, role, subject, *, secret=None, **claims):
        """Claims can be overridden, or left out with None."""
        jwt = self.status["jwt"]
        usual = {"sub": subject, "role": role, "iss": jwt["issuer"], "aud": jwt["audience"]}
        return sign_token(secret or jwt["secret"], usual | {"exp": int(time.time()) + 3600} | claims)

    def user(self, role, subject=None, *, replica=0, **claims):
        """Of any role, the services' own included, with an id that no other test has."""
        subject = subject or f"{role}-{uuid.uuid4().hex[:12]}"
        kind = {"rider": Rider, "operator": Operator, "dispatcher": Operator}.get(role, User)
        return kind(self, subject, self.token(role, subject, **claims), replica)

    def rider(self, subject=None, **options):
        return self.user("rider", subject, **options)

    def operator(self, subject=None, **options):
        return self.user("operator", subject, **options)

    def driver_app(self, position, subject=None, *, replica=0, pinging=True, sending_receipts=True, **fields):
        """Registered, with any fields of Driver, but not connected."""
        user = self.user("driver", subject)
        self.operator(replica=replica).PutDriver(driver=pb.Driver(driver_id=user.id, **fields))
        habits = {"replica": replica, "pinging": pinging, "sending_receipts": sending_receipts}
        self._drivers.append(app := DriverApp(self, user.id, user.token, position, **habits))
        return app

    def drivers(self, *positions, **options):
        """Registered, connected, pinging, and in the index."""
        apps = [self.driver_app(position, **options).connect() for position in positions]
        operator = self.operator(replica=options.get("replica", 0))
        for app in apps:
            if not app.pinging:
                app.ping()
            self._await_indexed(operator, app)
        return apps

    def driver(self, position, subject=None, **options):
        return self.drivers(position, subject=subject, **options)[0]

    @staticmethod
    def _await_indexed(operator, app):
        search = {"radius_meters": 50, "limit": 10_000, "include_busy": True}
        wait_until(lambda: app.id in operator.drivers_near(app.position, **search), f"{app.id} in the index")

    def clear_streets(self):
        """Ends this test's rides, and takes its drivers off duty, so that the next test meets none."""
        operator = self.operator()
        for driver in self._drivers:
            operator.SetAvailability(driver_id=driver.id, availability=pb.AVAILABILITY_OFF_DUTY)
        for ride_id in set(self.booked):
            if not operator.get(ride_id).ended:
                operator.CancelRide(ride_id=ride_id)
        for driver in self._drivers:
            wait_until(lambda d=driver: d.id not in operator.drivers_near(d.position), "drivers to leave", 45)
