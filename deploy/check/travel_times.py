"""That the file of travel times which services read is one that a job would write."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from check.tools import BUILD, run

SETTING = "FLAGFALL_TRAVEL_TIMES_FILE"


@dataclass(frozen=True)
class Party:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str]
    volumes: Mapping[str, str]  # By where each is mounted.

    def locate(self, path: str) -> tuple[str | None, str]:
        """A file's volume, and its name there."""
        folder, name = os.path.split(path)
        return self.volumes.get(folder), name


def is_job(command: Sequence[str]) -> bool:
    return list(command[:2]) == ["flagfall", "travel-times"]


def problems(parties: Sequence[Party]) -> Iterator[str]:
    known = re.findall(r"^  (--[\w-]+)", run(BUILD / "bin/flagfall", "travel-times", "--help"), re.MULTILINE)
    written = set()
    for job in (party for party in parties if is_job(party.command)):
        flags = {name: value for name, _, value in (word.partition("=") for word in job.command[2:])}
        yield from (f"{job.name}: {name} is not a flag of its command" for name in flags if name not in known)
        written.add(job.locate(flags.get("--out", "")))
    for party in parties:
        if path := party.environment.get(SETTING):
            volume, name = party.locate(path)
            if volume is None or (volume, name) not in written:
                yield f"{party.name}: {SETTING} names {path}, which no job writes to a volume that it has"
