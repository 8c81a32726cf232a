"""The programs that the checks run."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FLAGFALL_BUILD", ROOT / "build")).absolute()
TOOLS = BUILD / "deps/deploy/bin"
PROMTOOL = os.environ.get("PROMTOOL", BUILD / "deps/promtool/promtool")
COMMAND_LIMIT_S = 300

type Json = dict[str, Any]


class Refused(Exception):
    """A program failed. The text is what it said."""


def run(*command: str | Path, given: str = "", environment: Mapping[str, str] | None = None) -> str:
    """Returns its output. It inherits no variable, so no kubeconfig, proxy or user's setting counts."""
    result = subprocess.run(
        command, input=given, env=environment or {}, capture_output=True, text=True, timeout=COMMAND_LIMIT_S
    )
    if result.returncode != 0:
        raise Refused(result.stderr.strip() or result.stdout.strip())
    return result.stdout
