"""One line on a terminal that names what is still being waited for."""

import contextlib
import os
import sys
from collections.abc import Iterable

ERASE_LINE = "\r\033[K"


class Progress:
    def __init__(self, verb: str, labels: Iterable[str]) -> None:
        self._verb = verb
        self.pending = list(labels)

    def __enter__(self) -> "Progress":
        self._draw()
        return self

    def __exit__(self, *_: object) -> None:
        self.pending = []
        self._draw()

    def finish(self, label: str) -> None:
        self.pending.remove(label)
        self._draw()

    def _draw(self) -> None:
        line = f"{self._verb} {', '.join(self.pending)}" if self.pending else ""
        with contextlib.suppress(OSError):  # There is no terminal, or no longer.
            columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            print(ERASE_LINE + line[: columns - 1], end="", file=sys.stderr, flush=True)
