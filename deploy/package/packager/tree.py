"""The folder being filled. It is laid out as a build is, so the programs find their parts in the same way."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from packager import prefixes

CHECKOUT = Path(__file__).resolve().parents[3]
# The only libraries that are left to the user's system.
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread|resolv|util)\.so\.\d")
LOADED = re.compile(r"^\t(\S+) => (.*?)(?: \(0x\w+\))?$", re.MULTILINE)


class PackagingError(Exception):
    pass


def files_under(folder: Path) -> Iterator[Path]:
    for parent, _, names in folder.walk(follow_symlinks=True):
        if parent.name != "__pycache__":
            yield from (parent / name for name in names)


def is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def _libraries_of(programs: Iterable[Path]) -> set[tuple[str, Path]]:
    """The name of each, and where the loader finds it."""
    # ldd fails on a static program, which is what Go makes.
    if not (dynamic := [program for program in programs if b".dynamic\0" in program.read_bytes()]):
        return set()
    listing = subprocess.check_output(["ldd", *dynamic], text=True, env={"PATH": os.defpath})
    return {(name, Path(path)) for name, path in LOADED.findall(listing) if not GLIBC.fullmatch(name)}


@dataclass(frozen=True)
class Tree:
    """Paths are relative to both the build and the root."""

    build: Path
    root: Path
    taken: set[Path] = field(default_factory=set)  # What has come from the build and its toolchain.

    @classmethod
    def afresh(cls, build: Path, root: Path) -> "Tree":
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir(parents=True)
        return cls(build, root)

    def find(self, *patterns: str) -> list[Path]:
        """The build's files that match, and those in the folders that do."""
        found = []
        for pattern in patterns:
            if not (matches := list(self.build.glob(pattern))):
                raise PackagingError(f"there is no {pattern} in {self.build}")
            found += [file for path in matches for file in (files_under(path) if path.is_dir() else [path])]
        return [file.relative_to(self.build) for file in found]

    def copy(self, source: Path, path: Path | str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, self.root / path)
        (self.root / path).chmod(0o755 if source.stat().st_mode & 0o100 else 0o644)

    def add(self, paths: Iterable[Path]) -> None:
        """With the libraries that they load."""
        wanted = set(paths)
        if programs := [self.build / path for path in wanted if is_elf(self.build / path)]:
            wanted.update(self._bundled(library for _, library in _libraries_of(programs)))
        for path in wanted - self.taken:
            self.copy(self.build / path, path)
            if is_elf(self.root / path):
                self._strip(path)
            if path.is_relative_to("deps"):
                prefixes.replace(self.root / path, self.build / "deps")
        self.taken.update(wanted)

    def add_built(self, programs: Sequence[Path], *library_folders: str) -> None:
        """For programs that conda did not make, and that so do not find its libraries from their own path."""
        self.add(programs)
        self.set_library_path(programs, *library_folders)

    def _bundled(self, libraries: Iterable[Path]) -> Iterator[Path]:
        folders = ("lib", *(f"deps/{part}/lib" for part in prefixes.PARTS))
        homes = {(self.build / home).resolve(): Path(home) for home in folders}
        for library in libraries:
            if home := homes.get(library.parent.resolve()):
                yield home / library.name

    def _strip(self, path: Path) -> None:
        """Symbols stay, so that a crash still names its functions."""
        if path.is_relative_to("deps/rclone"):  # conda has moved its sections in a way that strip refuses.
            return
        if b".debug_info\0" in (self.root / path).read_bytes():
            strip = self.build / "deps/main/bin/x86_64-conda-linux-gnu-strip"
            subprocess.run([strip, "--strip-debug", self.root / path], check=True)

    def set_library_path(self, programs: Iterable[Path], *folders: str) -> None:
        for program in programs:
            path = ":".join(f"$ORIGIN/{os.path.relpath(folder, program.parent)}" for folder in folders)
            # An RPATH, unlike a RUNPATH, is searched before the user's LD_LIBRARY_PATH.
            patchelf = self.build / "deps/package/bin/patchelf"
            subprocess.run([patchelf, "--force-rpath", "--set-rpath", path, self.root / program], check=True)

    def finish(self) -> None:
        """Checks that it needs nothing of this machine's, and lets every user read it."""
        libraries = _libraries_of(file for file in files_under(self.root) if is_elf(file))
        if strays := sorted({name for name, path in libraries if not path.is_relative_to(self.root)}):
            raise PackagingError(f"it would lack the libraries {', '.join(strays)}")
        subprocess.run(["chmod", "-R", "u+w,go=u-w", self.root], check=True)
