"""What the tests do to a server, whether it is a build's or an archive's."""

import contextlib
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

from launcher import ports
from launcher.records import Identity
from support.api import pb
from support.places import Point
from support.programs import run, tool
from support.server import DOMAIN
from support.stack import SERVICES
from support.waiting import wait_until

RECOVERY_LIMIT_S = 60
HERE = Point(48.85, 2.35)


def take_a_ride(server, where=HERE):
    """Returns the completed ride."""
    driver, rider = server.driver(where), server.rider()
    try:
        ride = rider.book(where)
        watch = rider.watch(ride)
        driver.accept(driver.await_offer())
        wait_until(lambda: watch.all("driver_position"), "the car's position")
        return driver.advance(ride, "ARRIVE", "START", "COMPLETE")
    finally:
        driver.disconnect()


def grpcurl(server, *arguments, flags=(), **options):
    flags = ["-cacert", server.roots_file, "-servername", DOMAIN, *flags]
    return tool("grpcurl", *flags, f"{ports.HOST}:{server.port}", *arguments, **options)


def await_rides(server, since, where):
    """A whole ride, within the limit, with no `up`."""

    def is_ready():
        status = server.refresh()
        with contextlib.suppress(OSError):
            return status["running"] and all(server.http_get(name, "/readyz")[0] == 200 for name in SERVICES)

    wait_until(is_ready, "the server to recover", RECOVERY_LIMIT_S)
    server.close()
    wait_until(lambda: '"SERVING"' in grpcurl(server, "grpc.health.v1.Health/Check", check=False).stdout)
    ride = take_a_ride(server, where)
    print(f"A ride was completed after {time.monotonic() - since:.1f} s")
    assert time.monotonic() - since < RECOVERY_LIMIT_S
    return ride


def kill(*pids):
    """Returns when they died."""
    victims = [Identity.of(pid) for pid in pids]
    for victim in victims:
        victim.send(signal.SIGKILL)
    wait_until(lambda: not any(victim.is_alive() for victim in victims), "them to die")
    return time.monotonic()


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def assert_kept(server, rides):
    assert {server.operator().get(ride).state for ride in rides} == {pb.RIDE_STATE_COMPLETED}
    server.audit()


def unit_of(server):
    unit = re.findall(r"^(\w+)=(.*)$", (server.folder / "flagfall.service").read_text(), re.MULTILINE)
    return {name: value.replace("%%", "%").replace("$$", "$") for name, value in unit}


def as_systemd(server, *steps, entry=()):
    """Runs the unit's commands of these names, each after the words of `entry`."""
    unit = unit_of(server)
    variables = ["PATH=/usr/sbin:/usr/bin:/sbin:/bin", f"PIDFILE={unit['PIDFile']}"]
    options = {"stdin": subprocess.DEVNULL, "start_new_session": True, "umask": 0o077}
    for step in steps:
        run(
            *entry,
            "env",
            "--ignore-environment",
            "--chdir=/",
            *variables,
            *shlex.split(unit[step]),
            **options,
        )
