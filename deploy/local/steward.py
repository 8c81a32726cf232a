"""A stack's periodic work: its backup, its checks and their alerts. launcher/steward.py starts this.

Each job has a thread, so that a slow upload delays neither the WAL nor an alert.
"""

import contextlib
import os
import shutil
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from launcher import notes, upgrade
from launcher.backup import afterwards, keeper
from launcher.backup.database import Database
from launcher.failure import Failure
from launcher.health import doctor
from launcher.health.alerts import Alerts
from launcher.layout import Build, Folder, is_locked
from launcher.plan import Plan
from launcher.user_settings import ALERT_URL

ROUND_SETTING = "FLAGFALL_STEWARD_ROUND_MS"  # For tests. At 20 s, a restore loses under a minute.
SLOW_RETRY_ROUNDS, MOST_RETRY_ROUNDS = 15, 180
FAILURES_TO_TELL = 2
LAST_ROUND_LIMIT_S = 15
# A command that is at work on the stack may have stopped these on purpose.
MOVED_BY_COMMANDS = ("processes", "certificate", "lag", "map")


def log(text: str) -> None:
    with contextlib.suppress(OSError):
        print(notes.time_text(time.time()), text, flush=True)


class Steward:
    """Each job returns how many rounds to wait."""

    def __init__(self, build: Build, folder: Folder) -> None:
        self.build, self.folder = build, folder
        self.round_s = int(Plan.load(folder).settings.get(ROUND_SETTING, 20_000)) / 1000
        self.alerts = Alerts.load(folder)
        self.suspected: set[str] = set()
        self.failures: dict[str, int] = {}

    def _back_up(self, job: str, work: Callable[[keeper.Keeper], None]) -> bool:
        plan, home = Plan.load(self.folder), keeper.home_of(self.folder)
        if (state := keeper.State.load(home)) is None:
            return True
        backup = keeper.Keeper(self.folder, Database.of(self.build, plan), home)
        try:
            work(backup)
        except (Failure, OSError) as error:
            log(f"The backup's {job} failed: {error}")
            self.failures[job] = self.failures.get(job, 0) + 1
            if self.failures[job] >= FAILURES_TO_TELL and backup.database.is_up():
                backup.note(job, str(error))
            return False
        self.failures[job] = 0
        if job in state.errors:
            backup.note(job, None)
        return True

    def send_changes(self) -> float:
        self._back_up("round", keeper.Keeper.send_changes)
        return 1

    def send_slow_things(self) -> float:
        """Each try reads the whole database, so those that fail come less and less often."""
        if self._back_up("daily copy", keeper.Keeper.send_slow_things):
            return 1
        return min(SLOW_RETRY_ROUNDS * self.failures["daily copy"], MOST_RETRY_ROUNDS)

    def tidy(self) -> float:
        for path in upgrade.old_backups(self.folder, time.time()):
            shutil.rmtree(path)
        afterwards.erase_again(self.build, self.folder)
        return 3

    def check(self) -> float:
        """News is told once two checks in a row have found it, so the second comes soon."""
        was_busy = is_locked(self.folder.root)
        findings, plan = doctor.examine(self.build, self.folder), Plan.load(self.folder)
        if ALERT_URL not in plan.settings:
            return 1.5
        server = plan.domain or socket.gethostname()
        self.alerts.greet(plan.settings[ALERT_URL], server, time.time())
        news = self.alerts.news(findings)
        if was_busy or is_locked(self.folder.root):
            news -= set(MOVED_BY_COMMANDS)
        for check in sorted(news & self.suspected):
            self.alerts.add(check, findings, server, time.time())
            log(self.alerts.waiting[-1]["text"])
        self.suspected = news - self.suspected
        self.alerts.send(self.folder, plan.settings[ALERT_URL])
        return 0.5 if self.suspected else 1.5

    def repeat(self, job: Callable[[], float]) -> None:
        while True:
            started, rounds = time.monotonic(), 1.0
            try:
                rounds = job()
            except Exception:  # The next round may do better, and the other jobs must go on.
                log(traceback.format_exc())
            time.sleep(max(self.round_s / 4, started + rounds * self.round_s - time.monotonic()))


def main(build: str, folder: str) -> None:
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    steward = Steward(Build(Path(build)), Folder(Path(folder)))
    for job in (steward.send_changes, steward.send_slow_things, steward.tidy, steward.check):
        threading.Thread(target=steward.repeat, args=(job,), daemon=True).start()
    stopping.wait()
    # The services have stopped and PostgreSQL has not, so this leaves the backup whole.
    last_round = threading.Thread(target=steward.send_changes, daemon=True)
    last_round.start()
    last_round.join(LAST_ROUND_LIMIT_S)
    os.killpg(os.getpid(), signal.SIGTERM)  # Its own group, in which an upload may be under way.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
