"""What a stack needs besides its database: settings and keys, the files that they name, and trails."""

import filecmp
import os
import shutil
from pathlib import Path
from typing import Any

from launcher import osrm
from launcher.backup.place import pattern
from launcher.layout import Folder
from launcher.plan import Plan

MAP = "map"
# In the stack's folder. The rest of it is the database, or can be made again.
OWN_FOLDERS = ("certificates",)
# They lead to the servers of the stack that was backed up, which the restored one must not touch.
NOT_RESTORED = ("FLAGFALL_BACKUP_", "FLAGFALL_KAFKA_", "FLAGFALL_REDIS_")
MOST_RULES = 200


def named_files(plan: Plan) -> dict[str, Path]:
    """By the setting that names each."""
    named = {
        name: Path(value)
        for name, value in plan.settings.items()
        if name.endswith("_FILE") and os.path.isabs(value) and not name.startswith(NOT_RESTORED)
    }
    return named | ({MAP: Path(plan.map_file)} if plan.map_file and plan.router == "osrm" else {})


def settings_files(folder: Folder, plan: Plan) -> dict[str, Path]:
    """By their names in the backup."""
    own = [folder.plan, *(path for name in OWN_FOLDERS for path in sorted((folder.root / name).rglob("*")))]
    return {
        **{str(path.relative_to(folder.root)): path for path in own if path.is_file()},
        **{f"files/{name}/{path.name}": path for name, path in named_files(plan).items()},
    }


def versions(files: dict[str, Path]) -> dict[str, int]:
    return {name: path.stat().st_ctime_ns for name, path in files.items() if path.is_file()}


def link(files: dict[str, Path], stage: Path) -> list[str]:
    """Gathers them for rclone. Returns its rules, by which the backup keeps a file that has gone."""
    shutil.rmtree(stage, ignore_errors=True)
    for name in versions(files):
        (stage / name).parent.mkdir(parents=True, exist_ok=True)
        (stage / name).symlink_to(files[name])
    return [f"- {pattern(name)}" for name, path in files.items() if not path.is_file()]


def rehome(plan: dict[str, Any], folder: Folder) -> None:
    """Points a restored plan at the restored files. It stays JSON, so that its own release can still read it.

    A file that is still in its place is used there, since something may be renewing it."""

    def home(name: str, old: str) -> str:
        copy = folder.root / "files" / name / Path(old).name
        # What an earlier restore put there goes with its folder, and may be this very copy.
        is_in_place = os.path.isfile(old) and Path(old).parts[-3:] != copy.parts[-3:]
        if is_in_place and copy.is_file() and filecmp.cmp(copy, old, shallow=False):
            shutil.rmtree(copy.parent)
        return str(copy) if copy.is_file() else old

    plan["settings"] = {
        name: home(name, value) if name.endswith("_FILE") else value
        for name, value in plan["settings"].items()
        if not name.startswith(NOT_RESTORED) and not (name == "FLAGFALL_TRAIL_DIR" and "://" not in value)
    }
    if plan["map_file"]:
        plan["map_file"] = home(MAP, plan["map_file"])
        if os.path.isfile(plan["map_file"]):
            plan["map_fingerprint"] = osrm.fingerprint(Path(plan["map_file"]))
    # On the same machine, the two stacks' services must never find each other's servers.
    plan["ports"] = {}


def trail_folder(folder: Folder, plan: Plan) -> Path | None:
    """None if they are in a bucket of their own."""
    where = plan.lasting_settings(folder)["FLAGFALL_TRAIL_DIR"]
    return None if "://" in where else folder.root / where


def trail_versions(trails: Path | None) -> dict[str, int]:
    """Of each day's folder, whose time moves when a file in it is added, replaced or removed."""
    if trails is None:
        return {}
    found = {}
    for path in [*trails.glob("[!._]*"), *trails.glob("_*/[!.]*"), *filter(Path.is_file, trails.glob("_*"))]:
        if path.exists():
            found[str(path.relative_to(trails))] = path.stat().st_mtime_ns
    return found


def trail_rules(changed: list[str] | None = None) -> list[str]:
    """For all of them, or those parts. Names with a dot are a writer's claims and drafts."""
    if changed is None or len(changed) > MOST_RULES:
        return ["- .*", "- .*/**"]
    return ["- .*", *(f"+ {pattern(name)}{below}" for name in changed for below in ("", "/**")), "- **"]
