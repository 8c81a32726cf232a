"""Runs the programs that backups are made with."""

import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path

from launcher.failure import Failure
from launcher.programs import Command, bare_environment

QUICK_LIMIT_S = 60
SLOW_LIMIT_S = 6 * 3600


def run(
    command: Command,
    environment: Mapping[str, str] = {},
    given: str = "",
    limit_s: float = SLOW_LIMIT_S,
    harmless: Collection[int] = (),
) -> str:
    """Returns its output. A failure has the end of its complaint."""
    name = Path(command[0]).name
    try:
        result = subprocess.run(
            command,
            env={**bare_environment(), **environment},
            input=given,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=limit_s,
            umask=0o077,
        )
    except subprocess.TimeoutExpired:
        raise Failure(f"{name} did not finish in {limit_s} s") from None
    if result.returncode != 0 and result.returncode not in harmless:
        lines = result.stderr.strip().splitlines()[-1 if name == "rclone" else -3 :]
        complaint = " ".join(" ".join(lines).split())[-400:] or f"it ended with status {result.returncode}"
        raise Failure(f"{name} failed: {complaint}")
    return result.stdout
