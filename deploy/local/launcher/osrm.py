"""OSRM, and the preparation of a map for it."""

import hashlib
import json
import math
import os
import shutil
import struct
import sys
import tarfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from launcher import city, probes
from launcher.failure import Failure
from launcher.layout import Build, staged
from launcher.ports import HOST
from launcher.programs import Command, Program, Starter
from launcher.progress import Progress

PROFILE = Path(__file__).parent.parent / "taxi.lua"
PLACES_FILE = "places.json"
PLACES_LIMIT = 2000


def fingerprint(map_file: Path | None) -> str:
    """Of the map's contents. None is the generated city."""
    if map_file is None:
        return hashlib.sha256(city.osm_xml().encode()).hexdigest()[:16]
    if not map_file.is_file():
        raise Failure(f"the map {map_file} {'is not a file' if map_file.exists() else 'does not exist'}")
    with map_file.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _short_hash(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()[:8]


@dataclass(frozen=True)
class Map:
    build: Build
    file: Path | None
    fingerprint: str
    cache: Path

    @property
    def _current(self) -> Path:
        """One release of OSRM cannot read another's files, and the profile is built into them."""
        release = _short_hash(self.build.osrm.parent / ".installed")
        return self.cache / f"{self.fingerprint}-{release}-{_short_hash(PROFILE)}"

    @cached_property
    def prepared(self) -> Path:
        """A map that another profile prepared still serves, once its file has gone or holds another map."""
        if self._current.exists() or self.file is None:
            return self._current
        any_profile = self._current.name.rpartition("-")[0] + "*"
        others = [folder for folder in self.cache.glob(any_profile) if folder.suffix != ".unfinished"]
        if not others or (self.file.is_file() and fingerprint(self.file) == self.fingerprint):
            return self._current
        return max(others, key=lambda folder: folder.stat().st_mtime)

    async def prepare(self, starter: Starter, travel_times: Path) -> None:
        """Does what is left to do. The builder replaces travel times that are damaged or of another map."""
        await self._prepare_for_osrm(starter)
        builder = self.build.root / "libexec/flagfall-travel-times"
        command: Command = [builder, "--osrm=map.osrm", f"--out={travel_times}"]
        complaint = f"the travel times could not be made from {self.prepared}"
        await starter.run_step("osrm", complaint, command, cwd=self.prepared, shows_progress=True)

    def is_served_by(self, pid: int) -> bool:
        return os.path.realpath(f"/proc/{pid}/cwd") == os.path.realpath(self.prepared)

    async def _prepare_for_osrm(self, starter: Starter) -> None:
        if self.prepared != self._current:
            print(
                "The map keeps an older release's rules on where rides can start and end, because "
                f"{self.file} has gone or changed. To renew them, run `flagfall up` with --map.",
                file=sys.stderr,
            )
        if self.prepared.exists():
            return
        if self.file is not None and not self.file.is_file():
            raise Failure(
                f"the map must be prepared again, and {self.file} is gone. Give its place with --map"
            )
        self.cache.mkdir(exist_ok=True)
        complaint = (
            f"OSRM cannot use the map {self.file or 'of the generated city'}. It must be a whole "
            "OpenStreetMap file with roads for cars, and its name must end in .osm.pbf, .osm or .osm.bz2"
        )
        with staged(self.prepared) as folder, Progress("Preparing", ["the map"]):
            extract = [
                "osrm-extract",
                f"--profile={PROFILE.name}",
                "--output=map",
                self._link_inputs(folder),
            ]
            for tool, *arguments in [extract, ["osrm-partition", "map.osrm"], ["osrm-customize", "map.osrm"]]:
                command: Command = [self.build.osrm / "bin" / tool, "--verbosity=WARNING", *arguments]
                await starter.run_step("osrm", complaint, command, cwd=folder)
            (folder / PLACES_FILE).write_text(json.dumps(_sample_places(folder)))

    def _link_inputs(self, folder: Path) -> str:
        """OSRM refuses any path with a space in it, so it gets short names. Returns the map's."""
        # Lua looks in the working folder, even if OSRM cannot add its odd path to package.path.
        for name in ("car.lua", "lib"):
            (folder / name).symlink_to(self.build.osrm / "share/profiles" / name)
        shutil.copyfile(PROFILE, folder / PROFILE.name)
        if self.file is None:
            (folder / "city.osm").write_text(city.osm_xml())
            return "city.osm"
        name = "source" + "".join(suffix for suffix in self.file.suffixes[-2:] if suffix[1:].isalnum())
        (folder / name).symlink_to(self.file.absolute())
        return name


def _sample_places(folder: Path) -> list[tuple[float, float]]:
    """Latitudes and longitudes of road nodes, which OSRM keeps in a tar file, in millionths of a degree."""
    with tarfile.open(folder / "map.osrm.nbg_nodes") as archive:
        member = archive.extractfile("/common/nbn_data/coordinates")
        assert member is not None
        packed = member.read()
    node = struct.Struct("<ii")
    stride = node.size * math.ceil(len(packed) / node.size / PLACES_LIMIT)
    nodes = (node.unpack_from(packed, offset) for offset in range(0, len(packed), stride))
    return [(latitude / 1e6, longitude / 1e6) for longitude, latitude in nodes]


def program(roads: Map, port: int) -> Program:
    return Program(
        label="osrm",
        command=[
            roads.build.osrm / "bin/osrm-routed",
            f"--ip={HOST}",
            f"--port={port}",
            "--algorithm=MLD",
            "--verbosity=WARNING",  # Any more, and it logs every rider's coordinates.
            "map.osrm",
        ],
        cwd=roads.prepared,
        ports=[port],
        probe=lambda: probes.http(port, "/nearest/v1/car/0,0"),
    )
