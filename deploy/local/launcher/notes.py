"""Small private files of JSON, and the times that are in them."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from launcher.failure import Failure


def read(path: Path, otherwise: Any) -> Any:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return otherwise
    except ValueError as error:
        raise Failure(f"{path} is damaged: {error}") from None


def write(path: Path, contents: object) -> None:
    """Whole or not at all, even through a power cut or beside another writer."""
    unfinished = path.with_suffix(f".{os.getpid()}.unfinished")
    try:
        with open(os.open(unfinished, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            print(json.dumps(contents, indent=2), file=file, flush=True)
            os.fsync(file.fileno())
        unfinished.rename(path)
    finally:
        unfinished.unlink(missing_ok=True)
    flush(path.parent)


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def time_text(unix_s: float) -> str:
    return datetime.fromtimestamp(unix_s, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
