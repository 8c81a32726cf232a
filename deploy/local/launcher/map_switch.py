"""Gives a running OSRM a new map, with no moment at which nothing answers."""

import contextlib
import dataclasses
import shutil
from pathlib import Path

from launcher import osrm, programs
from launcher.layout import Folder
from launcher.programs import Program, Starter

STAND_IN = "osrm-stand-in"


def _beside_another(starter: Starter, program: Program, label: str) -> Program:
    """OSRM shares its port with another OSRM, so an answer proves nothing. It listens once it has its map."""

    async def has_opened_its_port() -> str | None:
        pid = programs.read_records(starter.folder)[label].process.pid
        with contextlib.suppress(OSError):
            if any(str(file.readlink()).startswith("socket:") for file in Path(f"/proc/{pid}/fd").iterdir()):
                return await program.probe()
        return "it is loading the map"

    return dataclasses.replace(program, label=label, ports=[], probe=has_opened_its_port)


async def switch(starter: Starter, new: Program) -> None:
    """A map that OSRM cannot load leaves the old one serving."""
    try:
        await starter.bring_up([_beside_another(starter, new, STAND_IN)])
        programs.stop(starter.folder, [new.label])
        await starter.bring_up([_beside_another(starter, new, new.label)])
    finally:
        programs.stop(starter.folder, [STAND_IN])
        programs.record_path(starter.folder, STAND_IN).unlink(missing_ok=True)


def remove_all_but(folder: Folder, kept: list[osrm.Map]) -> None:
    """A prepared map is many times the size of its file, and a fleet loads a few each year."""
    for prepared in folder.maps.glob("*"):
        if not any(prepared.name.startswith(roads.fingerprint) for roads in kept):
            shutil.rmtree(prepared, ignore_errors=True)
