"""Brings a database's map up to date, doing only what has not been done."""

import asyncio
import contextlib
import hashlib
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from launcher.failure import Failure
from launcher.layout import Build
from launcher.osrm import fingerprint
from launcher.progress import Progress

HERE = Path(__file__).parent
KEEP_S = 7 * 86_400  # The database has the map by then. The cache serves only new stacks.
URL_PASSWORD = re.compile(r"(postgres(?:ql)?://[^:@/]*):([^@/]*)(@.*)", re.DOTALL)


async def _run(complaint: str, *command: str | Path, cwd: Path, environment: dict[str, str]) -> str:
    pipe = asyncio.subprocess.PIPE
    program = await asyncio.create_subprocess_exec(
        *command, cwd=cwd, env=environment, stdin=asyncio.subprocess.DEVNULL, stdout=pipe, stderr=pipe
    )
    try:
        output, errors = await program.communicate()
    finally:
        if program.returncode is None:
            program.terminate()
            await program.wait()
    if program.returncode != 0:
        raise Failure(complaint + " ".join(errors.decode(errors="replace").split())[-600:])
    return output.decode().strip()


def postgres_url(settings: Mapping[str, str]) -> str | None:
    if file := settings.get("FLAGFALL_POSTGRES_URL_FILE"):
        return Path(file).read_text().strip()
    return settings.get("FLAGFALL_POSTGRES_URL")


async def _psql(build: Build, url: str, cwd: Path, *arguments: str) -> str:
    environment = {"HOME": os.environ.get("HOME", ""), "PGCONNECT_TIMEOUT": "10", "PGCLIENTENCODING": "UTF8"}
    if parts := URL_PASSWORD.fullmatch(url):  # Any user can read a command line.
        url, environment["PGPASSWORD"] = parts[1] + parts[3], unquote(parts[2])
    options = [
        "--no-psqlrc",
        "--no-password",
        "--quiet",
        "--tuples-only",
        "--no-align",
        "--set=ON_ERROR_STOP=1",
    ]
    command: list[str | Path] = [build.tool("psql"), *options, f"--dbname={url}", *arguments]
    return await _run("PostgreSQL did not take the map: ", *command, cwd=cwd, environment=environment)


@dataclass(frozen=True)
class MapImport:
    build: Build
    file: Path | None  # None is the generated city.
    fingerprint: str

    @property
    def cache(self) -> Path:
        return self.build.map_cache / "imports"

    @property
    def version(self) -> str:
        """A release that reads maps in another way imports them again."""
        rules = b"".join(path.read_bytes() for path in sorted(HERE.iterdir()) if path.is_file())
        return f"{self.fingerprint}-{hashlib.sha256(rules).hexdigest()[:8]}"

    def _has_source(self) -> bool:
        return self.file is None or (self.file.is_file() and fingerprint(self.file) == self.fingerprint)

    async def _prepare(self, folder: Path) -> None:
        """In a process of its own, so that an interruption need not wait for it."""
        self.cache.mkdir(parents=True, exist_ok=True)
        for old in self.cache.iterdir():
            with contextlib.suppress(FileNotFoundError):
                if old.stat().st_mtime < time.time() - KEEP_S:
                    shutil.rmtree(old)
        with tempfile.TemporaryDirectory(dir=self.cache) as scratch:
            (out := Path(scratch, "out")).mkdir()
            python = [sys.executable, "-E", "-S", "-Xutf8", "-m", "importer.preparing"]
            tools, source = self.build.root / "deps/maps", [self.file.absolute()] if self.file else []
            await _run("", *python, tools, self.version, out, *source, cwd=HERE.parent, environment={})
            try:
                out.rename(folder)
            except OSError:
                if not folder.exists():  # Otherwise another stack was quicker.
                    raise

    async def into(self, url: str, cwd: Path) -> bool:
        """False if the database has it already. The URL's certificates are looked for from `cwd`."""
        try:
            imported = await _psql(self.build, url, cwd, "--command=SELECT version FROM street_map")
        except Failure as failure:
            if '"street_map" does not exist' in str(failure):
                raise Failure(
                    "the database is not ready for a map. Start this release's ride service"
                ) from None
            raise
        if imported == self.version:
            return False
        folder = self.cache / self.version
        with Progress("Importing", ["addresses and tiles"]):
            if not folder.exists() and not self._has_source():
                if imported.startswith(self.fingerprint):
                    return False
                raise Failure(f"the map {self.file} has gone or changed. Give its place with --map")
            if not folder.exists():
                await self._prepare(folder)
            await _psql(self.build, url, cwd, f"--set=files={folder}", f"--file={HERE / 'load.sql'}")
        return True
