"""What starts a server when its supervisor cannot: at boot, and when the supervisor has been killed."""

import os
import pwd
from pathlib import Path

from launcher.failure import Failure
from launcher.layout import Build, Folder
from launcher.programs import Command, Program

UNIT = """\
# Written by `flagfall up`. Copy it to /etc/systemd/system, and run: systemctl enable --now flagfall
[Unit]
Description=Flagfall
Wants=network-online.target
After=network-online.target
RequiresMountsFor="{folder}"
StartLimitIntervalSec=0

[Service]
Type=forking
User={user}
PIDFile={folder}/run/supervisor.pid
# What was started by hand is outside this unit.
ExecStartPre={flagfall} down --dir "{argument}"
ExecStart={flagfall} up --dir "{argument}"
ExecStop={flagfall} down --dir "{argument}"
Restart=on-failure
RestartSec=2
# A map may have to be prepared.
TimeoutStartSec=1h
TimeoutStopSec=3min
# The supervisor replaces one process that ran out of memory, so the rest need not stop.
OOMPolicy=continue
AmbientCapabilities=CAP_NET_BIND_SERVICE
LimitNOFILE=131072
UMask=0077

[Install]
WantedBy=multi-user.target
"""
WATCHDOG = "watchdog"


def check(folder: Folder) -> None:
    if set(str(folder.root)) & set("\"'\\"):
        raise Failure("systemd cannot take a quote or a backslash in the name of a server's folder")


def _flagfall(folder: Folder) -> Path:
    return folder.records / "release/bin/flagfall"


def write_unit(build: Build, folder: Folder) -> None:
    """It reaches the release through a link, and so stays right after an upgrade."""
    link = folder.records / "release.unfinished"
    link.unlink(missing_ok=True)
    link.symlink_to(build.root.resolve())
    link.rename(link.with_suffix(""))
    name = str(folder.root).replace("%", "%%")
    folder.unit.write_text(
        UNIT.format(
            user=pwd.getpwuid(os.geteuid()).pw_name,
            folder=name,
            argument=name.replace("$", "$$"),
            flagfall='"' + str(_flagfall(folder)).replace("%", "%%") + '"',
        )
    )


def is_under_systemd(folder: Folder) -> bool:
    return os.environ.get("PIDFILE") == str(folder.records / "supervisor.pid")


def watchdog(folder: Folder, owner_pid: int | None) -> Program:
    """Does systemd's part where there is none. Its input, a pipe from supervisord, ends with that."""
    up: Command = [_flagfall(folder), "up", "--dir", folder.root, "--owner-pid", str(owner_pid or 0)]

    async def is_ready() -> None:
        return None

    script = 'read -r _; exec "$@" >/dev/null 2>>logs/watchdog.log'
    return Program(WATCHDOG, ["sh", "-c", script, WATCHDOG, *up], [], is_ready, stops_first=True)
