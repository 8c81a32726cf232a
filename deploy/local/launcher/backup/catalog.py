"""A backup's table of contents, and the rules of what it keeps. It is written after what it lists."""

import dataclasses
import json
from dataclasses import dataclass, field

from launcher.backup.place import Place
from launcher.failure import Failure
from launcher.notes import time_text

NAME = "catalog.json"
FORMAT = 1
DAY_S = 86_400
SEGMENT_BYTES = 16 << 20


@dataclass(frozen=True)
class Mark:
    """A transaction that only marks a moment. The place has all that was committed before it."""

    xid: int
    time: float
    segment: int  # Of the WAL. It ends in this one.


@dataclass(frozen=True)
class Base:
    """It can be restored to any moment from `first` to `last`."""

    name: str
    slot: str  # The WAL that one slot has carried has no gaps.
    first_segment: int
    first: Mark
    last: Mark


@dataclass
class Catalog:
    owner: str
    seal: str = ""  # New at each writing, so that a stack can tell when its copy has written here.
    receipts: int = 0  # The highest number that a receipt has had.
    bases: list[Base] = field(default_factory=list)  # Oldest first.

    @classmethod
    def read(cls, place: Place) -> "Catalog | None":
        where = place.access.address
        try:
            text = place.read(NAME)
        except Failure as failure:
            hint = "Check the password too. " if place.access.password else ""
            raise Failure(f"{where} cannot be read. {hint}{failure}") from None
        if not text:
            return None
        if text.startswith("RCLONE"):
            raise Failure(f"the backup in {where} is encrypted. Give FLAGFALL_BACKUP_PASSWORD")
        try:
            fields = json.loads(text)
            if fields.pop("format") != FORMAT:
                raise Failure(f"the backup in {where} was made by a later release of Flagfall")
            marked = [b | {end: Mark(**b[end]) for end in ("first", "last")} for b in fields.pop("bases")]
            return cls(**fields, bases=[Base(**base) for base in marked])
        except (ValueError, TypeError, KeyError, AttributeError):
            raise Failure(f"{where}/{NAME} is not a backup's catalog, or is damaged") from None

    def text(self) -> str:
        return json.dumps({"format": FORMAT, **dataclasses.asdict(self)}, indent=2)

    def extend(self, slot: str, mark: Mark) -> None:
        self.bases = [dataclasses.replace(b, last=mark) if b.slot == slot else b for b in self.bases]

    def prune(self, keep_days: int, now: float) -> bool:
        """Keeps what restores any moment of those days, and always the newest base. True if any went."""
        too_old = [base for base in self.bases if base.first.time <= now - keep_days * DAY_S]
        self.bases = [base for base in self.bases if base not in too_old[:-1]]
        return len(too_old) > 1

    def base_for(self, moment: float) -> Base:
        earlier = [base for base in self.bases if base.first.time <= moment]
        if earlier and (moment <= earlier[-1].last.time or earlier[-1] == self.bases[-1]):
            return earlier[-1]
        # A moment that is copied from here must be inside its span.
        starts = {base.slot: base for base in reversed(self.bases)}
        spans = [f"from {time_text(b.first.time + 1)} to {time_text(b.last.time)}" for b in starts.values()]
        raise Failure(f"the backup lacks that moment. It has those {', and '.join(sorted(spans))}")

    def last_segment_for(self, base: Base, moment: float) -> int:
        later = [b.first for b in self.bases if b.slot == base.slot and b.first.time > moment]
        return (later[0] if later else base.last).segment


def position(lsn: str) -> int:
    high, low = lsn.split("/")
    return int(high, 16) << 32 | int(low, 16)


def lsn_text(position: int) -> str:
    return f"{position >> 32:X}/{position & 0xFFFF_FFFF:X}"


def segment_of(file_name: str) -> int | None:
    """None for a timeline's history. A segment's name is its timeline, and its number in two halves."""
    if ".history" in file_name or not file_name.endswith(".gz"):
        return None
    return int(file_name[8:16], 16) * ((1 << 32) // SEGMENT_BYTES) + int(file_name[16:24], 16)
