"""Where a backup is kept: a folder or an S3 address, reached through rclone."""

import dataclasses
import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from launcher import notes, web
from launcher.backup import tools
from launcher.failure import Failure
from launcher.layout import Build

S3_ADDRESS = re.compile(r"s3://[a-z0-9][a-z0-9.-]*(/[\w./=-]*)?")
NOT_FOUND = (3, 4)  # rclone's statuses for a folder and for a file.
# Few tries, because the next round is another.
FLAGS = ("--config=", "--quiet", "--log-format=", "--retries=1", "--low-level-retries=2")
LIMITS = ("--contimeout=10s", "--timeout=60s", "--buffer-size=0")


@dataclass(frozen=True)
class Access:
    """Each field after the first is a setting of the command, such as FLAGFALL_BACKUP_S3_REGION."""

    address: str
    s3_endpoint: str = ""
    s3_region: str = ""
    s3_access_key: str = ""
    s3_secret_key: str = ""
    password: str = ""

    @classmethod
    def given(cls, address: str, remembered: "Access | None" = None) -> "Access":
        """The command's settings, over those that are remembered for the same address.

        The password goes with the stack, so that a move to another place never bares its keys."""
        if "://" not in address:
            address = os.path.realpath(address)
            if not address.isprintable():
                raise Failure(f"the place's name must be printable UTF-8, which {address!r} is not")
        elif not S3_ADDRESS.fullmatch(address):
            raise Failure("the place must be a folder, or an address such as s3://bucket/prefix")
        address = address.rstrip("/") or "/"
        names = [field.name for field in dataclasses.fields(cls)[1:]]
        settings = {name: os.environ.get(f"FLAGFALL_BACKUP_{name.upper()}", "") for name in names}
        old = remembered or cls(address)
        old = old if old.address == address else cls(address, password=old.password)
        access = dataclasses.replace(old, **{name: value for name, value in settings.items() if value})
        if access.folder is None and not (access.s3_access_key and access.s3_secret_key):
            raise Failure("S3 needs FLAGFALL_BACKUP_S3_ACCESS_KEY and FLAGFALL_BACKUP_S3_SECRET_KEY")
        return access

    @property
    def folder(self) -> Path | None:
        return None if self.address.startswith("s3://") else Path(self.address)


def pattern(path: str) -> str:
    """For rclone's filters: that path from the top, and no other."""
    return "/" + re.sub(r"([\\*?\[\]{}])", r"\\\1", path)


class Place:
    """Names are relative to its top. Keys reach rclone by its environment, which other users cannot read."""

    def __init__(self, build: Build, access: Access) -> None:
        self.access = access
        self._rclone = build.root / "deps/rclone/bin/rclone"
        self._environment = web.environment()
        self._top = f"{access.folder or access.address.replace('://', ':')}/"
        if access.folder is None:
            self._add_remote(
                "s3",
                provider="Other" if access.s3_endpoint else "AWS",
                endpoint=access.s3_endpoint,
                region=access.s3_region,
                access_key_id=access.s3_access_key,
                secret_access_key=access.s3_secret_key,
                no_check_bucket="true",
            )
        if access.password:
            password = self._run("obscure", "-", given=access.password).strip()
            self._add_remote(
                "crypt", remote=self._top, password=password, filename_encryption="off", suffix="none"
            )
            self._top = "crypt:"

    def _add_remote(self, kind: str, **options: str) -> None:
        for name, value in {"type": kind, **options}.items():
            self._environment[f"RCLONE_CONFIG_{kind}_{name}".upper()] = value

    def _run(self, *arguments: str | Path, given: str = "", harmless: Collection[int] = ()) -> str:
        limit_s = tools.QUICK_LIMIT_S if arguments[0] == "cat" else tools.SLOW_LIMIT_S
        command = [self._rclone, *FLAGS, *LIMITS, *arguments]
        return tools.run(command, self._environment, given, limit_s, harmless)

    def read(self, name: str) -> str:
        """Empty if it is not there."""
        return self._run("cat", self._top + name, harmless=NOT_FOUND)

    def names_in(self, folder: str) -> list[str]:
        listing = self._run("lsf", "--dir-slash=false", self._top + folder, harmless=NOT_FOUND)
        return sorted(listing.splitlines())

    def put(self, source: Path, folder: str) -> None:
        """Moves what is in the source, and returns once it would outlast a power cut."""
        names = os.listdir(source)
        self._run("copy", "--no-check-dest", source, self._top + folder)
        for name in [*names, "."] if self.access.folder else []:
            notes.flush(Path(self.access.address, folder, name))
        for name in names:
            (source / name).unlink()

    def mirror(self, source: Path, folder: str, rules: Iterable[str], *flags: str) -> None:
        """Also removes what the source no longer has, unless the rules leave it out."""
        self._run("sync", "--filter-from=-", *flags, source, self._top + folder, given="\n".join(rules))

    def get(self, folder: str, target: Path, names: Iterable[str] | None = None) -> None:
        target.mkdir(mode=0o700, parents=True, exist_ok=True)
        only = [] if names is None else ["--files-from-raw=-"]
        given = "\n".join(names or [])
        self._run("copy", *only, self._top + folder, target, given=given, harmless=NOT_FOUND)

    def remove(self, folder: str, names: Collection[str]) -> None:
        if names:
            self._run("delete", "--files-from-raw=-", self._top + folder, given="\n".join(names))

    def remove_folder(self, folder: str) -> None:
        self._run("purge", self._top + folder)
