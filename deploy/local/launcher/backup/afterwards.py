"""What a restore to an earlier moment must not undo: sign-ins that were ended, and people who were erased."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from launcher import notes, web
from launcher.backup import tools
from launcher.backup.database import Database, literal
from launcher.failure import Failure
from launcher.layout import Build, Folder
from launcher.plan import Plan

SIGN_IN_TABLES = ("sessions", "ended_sessions", "staff", "tracker_keys")
ERASED = """
SELECT coalesce(json_agg(json_build_array(role, subject)), '[]') FROM (
    SELECT role, subject FROM ride_erasures UNION
    SELECT 'driver', driver_id FROM drivers WHERE suspended AND display_name = '' AND plate = '') AS erased
"""
# Nobody gains by it: a session that began later is not brought back, and nor is a promotion.
KEEP_ENDED = """
BEGIN;
CREATE TEMPORARY TABLE later AS SELECT * FROM json_populate_recordset(NULL::sessions, {sessions});
DELETE FROM sessions WHERE session_id NOT IN (SELECT session_id FROM later);
UPDATE sessions
SET (expire_time, link_hash, redeemer_hash, secret_hash, start_time, last_use_time, device) = (
    SELECT expire_time, link_hash, redeemer_hash, secret_hash, start_time, last_use_time, device
    FROM later WHERE session_id = sessions.session_id);
INSERT INTO ended_sessions (session_id)
SELECT session_id FROM json_populate_recordset(NULL::ended_sessions, {ended_sessions}) UNION
SELECT session_id FROM later WHERE session_id NOT IN (SELECT session_id FROM sessions)
ON CONFLICT DO NOTHING;
UPDATE staff SET removed = staff.removed OR last.removed,
                 role = CASE last.role WHEN 'dispatcher' THEN last.role ELSE staff.role END
FROM json_populate_recordset(NULL::staff, {staff}) AS last WHERE last.staff_id = staff.staff_id;
DELETE FROM tracker_keys
WHERE key_hash NOT IN (SELECT key_hash FROM json_populate_recordset(NULL::tracker_keys, {tracker_keys}));
COMMIT;
"""


@dataclass(frozen=True)
class Facts:
    """As the backup ends. Left empty, they end every sign-in and erase nobody."""

    sign_ins: dict[str, Any] = field(default_factory=dict)  # Each table's rows.
    erased: set[tuple[str, str]] = field(default_factory=set)
    riders: set[str] | None = None


def _json(database: Database, query: str) -> Any:
    return json.loads("".join(text for (text,) in database.sql(query, tools.SLOW_LIMIT_S)) or "[]")


def read(database: Database) -> Facts:
    if not database.has("ride_erasures"):
        return Facts()
    tables = [name for name in SIGN_IN_TABLES if database.has(name)]
    return Facts(
        {name: _json(database, f"SELECT json_agg({name}) FROM {name}") for name in tables},
        {(role, subject) for role, subject in _json(database, ERASED)},
        set(_json(database, "SELECT json_agg(rider_id) FROM riders")),
    )


def erasures_file(folder: Folder) -> Path:
    return folder.root / "erase-again.json"


def apply(database: Database, later: Facts | None, folder: Folder) -> list[str]:
    """`later` is None if the backup's end was restored. Returns what to tell the user."""
    told = []
    if database.has("sessions"):
        if later:
            rows = {name: literal(json.dumps(later.sign_ins.get(name, []))) for name in SIGN_IN_TABLES}
            database.sql(KEEP_ENDED.format(**rows), tools.SLOW_LIMIT_S)
        database.sql("DELETE FROM sessions WHERE start_time IS NULL")  # It may have been used since.
        told.append(
            "Sign-ins and trackers' keys that the backup saw end stay ended, and unused links no longer "
            "work. End again any sign-in that was ended in the old server's last minute."
        )
    if later and later.riders is not None:
        then = read(database)
        # Only an erasure deletes a rider's record, and one who never rode leaves no other trace of it.
        gone = {("rider", rider) for rider in (then.riders or set()) - later.riders}
        if people := sorted(later.erased - then.erased | gone):
            notes.write(erasures_file(folder), people)
            told.append(
                f"People who were erased after that moment ({len(people)}) are erased again once the stack "
                f"runs. To keep them, first delete {erasures_file(folder)}."
            )
    return told


def erase_again(build: Build, folder: Folder) -> None:
    """Those who are in a ride that the restore has reopened stay listed, for the next time."""
    if not (people := notes.read(erasures_file(folder), [])):
        return
    signing = ["token", "--dir", folder.root, "--role=operator", "--subject=restore"]
    token = tools.run([build.root / "bin/flagfall", *map(str, signing)], limit_s=tools.QUICK_LIMIT_S).strip()
    url = f"http://{Plan.load(folder).address('envoy')}/v1/fleet/people:erase"
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    left = []
    for role, subject in people:
        try:
            web.call(url, headers, json.dumps({f"{role}_id": subject}).encode(), limit_s=60)
        except Failure as failure:
            if not str(failure).endswith("status 404"):  # A driver who joined after the restored moment.
                left.append([role, subject])
    if left:
        notes.write(erasures_file(folder), left)
    else:
        erasures_file(folder).unlink()
