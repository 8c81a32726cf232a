"""A failure that the user can act on."""

import os
import sys
from pathlib import Path

TAIL_LINES = 15
TAIL_BYTES = 16_384


class Failure(Exception):
    def __init__(self, message: str, log: Path | None = None) -> None:
        super().__init__(message)
        # Read now, because stopping the rest of the stack adds to the logs, and deletes a scratch folder's.
        self._tail = [f"The end of {log}:", *_last_lines(log)] if log else []

    def show_log(self) -> None:
        if self._tail:
            print(*self._tail, sep="\n  ", file=sys.stderr)


def _last_lines(log: Path) -> list[str]:
    with log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
        lines = file.read().decode(errors="replace").splitlines()
    # Java's stack frames would push out the line that gives the reason.
    return [line for line in lines if not line.startswith("\tat ")][-TAIL_LINES:]
