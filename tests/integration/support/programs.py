"""The programs under test, and the tools beside them."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("FLAGFALL_BUILD", ROOT / "build")).absolute()
FLAGFALL = BUILD / "bin/flagfall"
COMMAND_LIMIT_S = 300


def environment(**settings):
    """This process's, with only these settings, which are named without their FLAGFALL_."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("FLAGFALL_")}
    return inherited | {f"FLAGFALL_{name}": str(value) for name, value in settings.items()}


def run(program, *arguments, check=True, **options):
    options = {"env": environment(), "timeout": COMMAND_LIMIT_S} | options
    result = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, **options)
    if check and result.returncode != 0:
        pytest.fail(f"{result.args} exited with {result.returncode}:\n{result.stderr}", pytrace=False)
    return result


def flagfall(*arguments, settings=None, **options):
    """Runs the command, and returns its CompletedProcess. It must succeed, unless check=False."""
    return run(FLAGFALL, *arguments, **{"env": environment(**settings or {})} | options)


def tool(name, *arguments, **options):
    """The same for a program of the toolchain, such as grpcurl or psql."""
    return run(BUILD / "deps/main/bin" / name, *arguments, **options)


def shared_file(name):
    """A file under $SHARED/data. The test is skipped if it is not there."""
    path = ROOT / os.environ.get("SHARED", "../shared") / "data" / name
    if not path.exists():
        pytest.skip(f"needs {path}")
    return path.resolve()
