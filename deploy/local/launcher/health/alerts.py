"""Tells a webhook when a check finds trouble, and when it is well again. It needs no other process."""

import contextlib
import dataclasses
import hashlib
import json
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from launcher import notes, web
from launcher.failure import Failure
from launcher.health.findings import OK, Finding, found
from launcher.layout import Folder

MOST_WAITING = 100


def _file(folder: Folder) -> Path:
    return folder.root / "alerts.json"


@dataclass
class Alerts:
    told: dict[str, list[str]] = field(default_factory=dict)  # By check, since it was last well.
    waiting: list[dict[str, Any]] = field(default_factory=list)  # In order.
    error: str = ""
    greeted: str = ""  # A hash of the address.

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
        self._queue("alert" if troubles else "cleared", troubles or its, server, now)

    def greet(self, url: str, server: str, now: float) -> None:
        """A new address gets a message at once, so that a wrong one shows before it is needed."""
        if self.greeted != (digest := hashlib.sha256(url.encode()).hexdigest()):
            self.greeted = digest
            self._queue("hello", [found("alerts_ok")], server, now)

    def _queue(self, kind: str, findings: list[Finding], server: str, now: float) -> None:
        described = [finding.described() for finding in findings]
        words = " ".join(f"{each['summary']} {each['advice']}".strip() for each in described)
        message = {
            "id": str(uuid.uuid4()),
            "type": f"server.{kind}",
            "timestamp": notes.time_text(now),
            "text": f"{server}: {'Cleared. ' if kind == 'cleared' else ''}{words}",  # What a chat shows.
            "data": {"server": server, "check": findings[0].check, "findings": described},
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
