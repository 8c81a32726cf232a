"""Keeps a backup up to date.

A replication slot holds the WAL in PostgreSQL until a round has taken it. Each round commits a mark, ends the
WAL's segment, and sends the new segments and trails, and then the catalog. While the place is away,
PostgreSQL holds WAL only up to a limit. Past that the slot is lost, and the backup begins with a new base.
"""

import dataclasses
import fcntl
import json
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from launcher import notes
from launcher.backup import belongings, catalog, tools
from launcher.backup.catalog import DAY_S, SEGMENT_BYTES, Base, Catalog, Mark
from launcher.backup.database import Database
from launcher.backup.place import Access, Place
from launcher.failure import Failure
from launcher.layout import Folder
from launcher.plan import Plan

QUIET_ROUND_S = 600  # Even with nothing to send, so that a place which has gone is noticed.
MOST_HELD_WAL_BYTES = 10 << 30
SPARE_BYTES = 256 << 20


@dataclass
class State:
    """What the stack's folder remembers. It is not backed up, so a restored stack starts without it."""

    access: Access
    keep_days: int
    folder: str
    owner: str = field(default_factory=lambda: secrets.token_hex(16))
    seals: list[str] = field(default_factory=list)  # The catalog has one: a writing may not have arrived.
    slot: str = ""
    received: int = 0  # A position in the WAL.
    quiet_snapshot: str = ""  # PostgreSQL's, for as long as nothing is committed.
    trails: dict[str, int] = field(default_factory=dict)
    settings: dict[str, int] = field(default_factory=dict)
    base_time: float = 0
    sent_time: float = 0
    whole_time: float = 0  # When the place was last known to lack nothing.
    errors: dict[str, str] = field(default_factory=dict)  # By job.

    @classmethod
    def load(cls, home: Path) -> "State | None":
        fields = notes.read(home / "state.json", None)
        return cls(**fields | {"access": Access(**fields["access"])}) if fields else None

    def save(self, home: Path) -> None:
        notes.write(home / "state.json", dataclasses.asdict(self))


def home_of(folder: Folder) -> Path:
    return folder.root / "backup"


class Keeper:
    """Any number can work on one backup, from threads or from processes."""

    def __init__(self, folder: Folder, database: Database, home: Path) -> None:
        self.folder, self.database, self.home = folder, database, home

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        """The holder's every step has a limit."""
        self.home.mkdir(mode=0o700, exist_ok=True)
        with (self.home / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    @contextmanager
    def _state(self) -> Iterator[State]:
        with self._locked("round"):
            state = State.load(self.home)
            if state is None:
                raise Failure("the backup has been stopped")
            before = dataclasses.asdict(state)
            try:
                yield state
            finally:
                if dataclasses.asdict(state) != before:
                    state.save(self.home)

    def _scratch(self, name: str) -> Path:
        shutil.rmtree(self.home / name, ignore_errors=True)
        (self.home / name).mkdir()
        return self.home / name

    def _place(self, state: State) -> Place:
        return Place(self.database.build, state.access)

    def begin(self, access: Access, keep_days: int) -> None:
        """Claims a new place, or goes on with the one that it has. A refusal changes nothing."""
        place = Place(self.database.build, access)
        with self._locked("base"), self._locked("round"):
            state, found = State.load(self.home), Catalog.read(place)
            if state and found and found.owner == state.owner and found.seal in state.seals:
                state.access, state.keep_days, state.folder = access, keep_days, str(self.folder.root)
                state.save(self.home)
                return
            if found:
                raise Failure(
                    f"{access.address} holds another stack's backup, or an earlier one of this stack, and is "
                    "left as it is. A restored stack is another stack. Give an empty place"
                )
            if set(place.names_in("")) - {"lost+found"}:
                raise Failure(f"{access.address} has other things in it. Give an empty place")
            if access.folder:
                access.folder.mkdir(parents=True, exist_ok=True)
                access.folder.chmod(0o700)
            fresh = State(access, keep_days, str(self.folder.root), seals=[secrets.token_hex(8)])
            self._put_catalog(place, Catalog(fresh.owner, fresh.seals[0]))
            fresh.save(self.home)

    def end(self) -> None:
        """The place keeps what it has."""
        with self._locked("base"), self._locked("round"):
            self.database.sql(self._drop_slots())
            shutil.rmtree(self.home)

    def note(self, job: str, error: str | None) -> None:
        """For the doctor."""
        with self._state() as state:
            state.errors = {name: text for name, text in (state.errors | {job: error}).items() if text}

    def _own_catalog(self, state: State, place: Place) -> Catalog:
        where = state.access.address
        if state.folder != str(self.folder.root):
            raise Failure(f"the stack's folder was copied or moved from {state.folder}")
        found = Catalog.read(place)
        if found is None:
            raise Failure(f"the backup has gone from {where}. If that is a disk, mount it")
        if found.owner != state.owner or found.seal not in state.seals:
            raise Failure(f"another stack, or a copy of this one, has written to {where}")
        return found

    def _put_catalog(self, place: Place, contents: Catalog) -> None:
        stage = self._scratch("catalog")
        (stage / catalog.NAME).write_text(contents.text())
        place.put(stage, "")

    def _seal(self, state: State, place: Place, contents: Catalog) -> None:
        state.seals = [contents.seal, secrets.token_hex(8)]
        state.save(self.home)
        contents.seal = state.seals[1]
        self._put_catalog(place, contents)
        state.seals = [contents.seal]

    def _drop_slots(self) -> str:
        ours = f"starts_with(slot_name, 'flagfall_{self.home.name}_')"
        return f"SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE {ours};"

    def _look(self, state: State) -> str:
        """Lets go of the WAL that has been taken. Returns the snapshot, or "" if the slot is lost."""
        slot = f"FROM pg_replication_slots WHERE slot_name = '{state.slot}' AND wal_status <> 'lost'"
        received = catalog.lsn_text(state.received)
        rows = self.database.sql(
            f"SELECT pg_replication_slot_advance(slot_name, '{received}') {slot}"
            f" AND NOT active AND restart_lsn < '{received}'; SELECT pg_current_snapshot() {slot};"
        )
        return rows[-1][0] if rows else ""

    def _renew_slot(self, state: State) -> None:
        state.slot, state.received, state.base_time = (
            f"flagfall_{self.home.name}_{secrets.token_hex(4)}",
            0,
            0,
        )
        self._scratch("wal")
        limit_bytes = min(MOST_HELD_WAL_BYTES, shutil.disk_usage(self.folder.root).free // 4)
        self.database.sql(
            f"ALTER SYSTEM SET max_slot_wal_keep_size = '{limit_bytes >> 20}MB'; SELECT pg_reload_conf();"
            f"{self._drop_slots()} SELECT pg_create_physical_replication_slot('{state.slot}', true);"
        )

    def _send_wal(self, state: State, place: Place, contents: Catalog) -> tuple[Mark, str]:
        """Returns a mark that the place now has, and the snapshot that shows that nothing has followed."""
        spool = self.home / "wal"
        self._empty_spool(spool, place)  # Before another segment is ended, so that they do not pile up here.
        (snapshot, xid, now, receipts), (end,) = self.database.sql(
            "SELECT pg_current_snapshot(), pg_current_xact_id(), extract(epoch FROM clock_timestamp()),"
            "  (SELECT last_value FROM pg_sequences WHERE sequencename = 'receipt_numbers');"
            "SELECT pg_switch_wal();"
        )
        mark = Mark(int(xid), float(now), (catalog.position(end) - 1) // SEGMENT_BYTES)
        boundary = (mark.segment + 1) * SEGMENT_BYTES
        options = [f"--slot={state.slot}", f"--endpos={catalog.lsn_text(boundary - 1)}", "--no-loop"]
        self.database.run("pg_receivewal", f"--directory={spool}", "--compress=gzip:1", *options)
        if not self._look(state):  # From a lost slot, pg_receivewal takes what is left and says nothing.
            raise Failure("PostgreSQL has let go of changes that were never sent, so the backup begins again")
        self._empty_spool(spool, place)
        state.received, contents.receipts = boundary, int(receipts or 0)
        contents.extend(state.slot, mark)
        return mark, f"{mark.xid + 1}:{mark.xid + 1}:" if snapshot == f"{xid}:{xid}:" else ""

    @staticmethod
    def _empty_spool(spool: Path, place: Place) -> None:
        spool.mkdir(exist_ok=True)
        for unfinished in [*spool.glob("*.partial"), *spool.glob("*.tmp")]:
            unfinished.unlink()
        if any(spool.iterdir()):
            place.put(spool, "wal")

    def send_changes(self) -> None:
        """One round. It costs one query while nothing changes."""
        with self._state() as state:
            now, snapshot = time.time(), self._look(state)
            trails = belongings.trail_folder(self.folder, Plan.load(self.folder))
            versions = belongings.trail_versions(trails)
            # Trails that have all gone at once are a disk that has gone, and the backup must keep them.
            changed = (
                sorted({name for name, _ in versions.items() ^ state.trails.items()}) if versions else []
            )
            is_quiet = snapshot == state.quiet_snapshot != "" and 0 <= now - state.sent_time < QUIET_ROUND_S
            if changed or not is_quiet:
                place = self._place(state)
                contents = self._own_catalog(state, place)
            if not is_quiet:
                if not snapshot:
                    self._renew_slot(state)
                _, quiet_snapshot = self._send_wal(state, place, contents)
                self._seal(state, place, contents)
                state.quiet_snapshot, state.sent_time = quiet_snapshot, now
            if trails and changed:
                # To compare times, S3 would be asked about each file. The daily copy does that.
                place.mirror(trails, "trails", belongings.trail_rules(changed), "--size-only")
                state.trails = versions
            state.whole_time = now if state.base_time else state.whole_time

    def send_slow_things(self, with_base: bool = False) -> None:
        """Settings if they have changed, and a base once a day. Rounds go on meanwhile."""
        with self._locked("base"):
            plan = Plan.load(self.folder)
            files = belongings.settings_files(self.folder, plan)
            versions = belongings.versions(files)
            with self._state() as state:
                with_base = with_base or not 0 <= time.time() - state.base_time < DAY_S
                if not with_base and versions == state.settings:
                    return
                place = self._place(state)
                self._own_catalog(state, place)
                if with_base and not self._look(state):
                    self._renew_slot(state)
            if with_base:
                self._clear_out(place)
            rules = belongings.link(files, self.home / "settings")
            place.mirror(self.home / "settings", "settings", rules, "--copy-links")
            shutil.rmtree(self.home / "settings")
            with self._state() as state:
                state.settings = versions
            if with_base:
                self._send_base(place, state.slot)
                self._clear_out(place)
                trails = belongings.trail_folder(self.folder, plan)
                if trails and belongings.trail_versions(trails):
                    place.mirror(trails, "trails", belongings.trail_rules(), "--retries=3")

    def _take_base(self, stage: Path) -> int:
        """Returns the first segment of WAL that it needs."""
        ((size,),) = self.database.sql("SELECT pg_database_size('postgres')")
        needed = int(size) // 2 + SPARE_BYTES
        if shutil.disk_usage(stage).free < needed:
            raise Failure(f"a copy of the database needs {needed >> 20} MB free in {self.folder.root}")
        options = ["--format=tar", "--compress=client-gzip:1", "--wal-method=none", "--checkpoint=fast"]
        self.database.run("pg_basebackup", f"--pgdata={stage}", *options)
        tools.run([self.database.build.tool("pg_verifybackup"), "--no-parse-wal", stage])
        start = json.loads((stage / "backup_manifest").read_bytes())["WAL-Ranges"][0]["Start-LSN"]
        return catalog.position(start) // SEGMENT_BYTES

    def _send_base(self, place: Place, slot: str) -> None:
        name = f"{notes.time_text(time.time()).replace(':', '')}-{secrets.token_hex(2)}"
        stage = self._scratch("base")
        try:
            first_segment = self._take_base(stage)
            with self._state() as state:
                first, _ = self._send_wal(state, place, self._own_catalog(state, place))
            place.put(stage, f"base/{name}")
        except Failure:
            with suppress(Failure):  # If it has filled the place, the WAL needs the room.
                place.remove_folder(f"base/{name}")
            raise
        finally:
            shutil.rmtree(stage)
        with self._state() as state:
            if state.slot != slot:
                raise Failure("the place was away for too long while the database was being copied")
            contents = self._own_catalog(state, place)
            last = max([first, *(b.last for b in contents.bases if b.slot == slot)], key=lambda m: m.xid)
            contents.bases.append(Base(name, slot, first_segment, first, last))
            contents.extend(slot, last)
            self._seal(state, place, contents)
            state.base_time, state.quiet_snapshot = first.time, ""

    def _clear_out(self, place: Place) -> None:
        """Removes what is too old or unfinished. The catalog comes last, since the place may be full."""
        with self._state() as state:
            now, contents = time.time(), self._own_catalog(state, place)
        if not contents.bases:
            return
        has_pruned = contents.prune(state.keep_days, now)
        for unlisted in set(place.names_in("base")) - {base.name for base in contents.bases}:
            place.remove_folder(f"base/{unlisted}")
        segments = {file: catalog.segment_of(file) for file in place.names_in("wal")}
        oldest = contents.bases[0].first_segment
        place.remove("wal", [file for file, number in segments.items() if number and number < oldest])
        if has_pruned:
            with self._state() as state:
                contents = self._own_catalog(state, place)
                contents.prune(state.keep_days, now)
                self._seal(state, place, contents)

    def take(self) -> None:
        """All of it, now."""
        self.send_slow_things(with_base=True)
        self.send_changes()
        with self._state() as state:
            state.errors = {}
