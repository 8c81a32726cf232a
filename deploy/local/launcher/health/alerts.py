"""Tells a webhook when a check finds trouble, and when it is well again. It needs no other process."""

import contextlib
import dataclasses
import json
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from launcher import notes, web
from launcher.failure import Failure
from launcher.health.findings import OK, Finding
from launcher.layout import Folder

URL_SETTING = "FLAGFALL_ALERT_URL"
MOST_WAITING = 100


def _file(folder: Folder) -> Path:
    return folder.root / "alerts.json"


@dataclass
class Alerts:
    told: dict[str, list[str]] = field(default_factory=dict)  # By check, since it was last well.
    waiting: list[dict[str, Any]] = field(default_factory=list)  # In order.
    error: str = ""

    @classmethod
    def load(cls, folder: Folder) -> "Alerts":
        return cls(**notes.read(_file(folder), {}))

    def save(self, folder: Folder) -> None:
        with contextlib.suppress(OSError):  # A full disk is one of the things to tell.
            notes.write(_file(folder), dataclasses.asdict(self))

    def news(self, findings: list[Finding]) -> set[str]:
        """The checks that have found new trouble, or are well again. One that was not made says nothing."""
        troubles = [finding for finding in findings if finding.severity != OK and finding.check != "alerts"]
        well = {finding.check for finding in findings} - {finding.check for finding in troubles}
        worse = {finding.check for finding in troubles if finding.key not in self.told.get(finding.check, [])}
        return worse | (well & self.told.keys())

    def add(self, check: str, findings: list[Finding], server: str, now: float) -> None:
        its = [finding for finding in findings if finding.check == check]
        troubles = [finding for finding in its if finding.severity != OK]
        if troubles:
            self.told[check] = sorted({*self.told.get(check, []), *(finding.key for finding in troubles)})
        else:
            del self.told[check]
        described = [finding.described() for finding in troubles or its]
        words = " ".join(f"{each['summary']} {each['advice']}".strip() for each in described)
        message = {
            "id": str(uuid.uuid4()),
            "type": "server.alert" if troubles else "server.cleared",
            "timestamp": notes.time_text(now),
            "text": f"{server}: {words if troubles else f'Cleared. {words}'}",  # What a chat's webhook shows.
            "data": {"server": server, "check": check, "findings": described},
        }
        self.waiting = [*self.waiting, message][-MOST_WAITING:]

    def send(self, folder: Folder, url: str) -> None:
        """A message whose answer was lost comes again, with the same id."""
        while self.waiting:
            self.save(folder)
            headers = {"Content-Type": "application/json", "webhook-id": self.waiting[0]["id"]}
            try:
                web.call(url, headers, json.dumps(self.waiting[0]).encode())
                self.waiting, self.error = self.waiting[1:], ""
            except Failure as failure:
                self.error = str(failure)
                return
            finally:
                self.save(folder)
