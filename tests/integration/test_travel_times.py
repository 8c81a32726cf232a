"""`flagfall travel-times`. test_router.c checks its times, and test_kerbs.py a stack that changes them."""

import json
import os
import pty
import shutil
import subprocess

import pytest

from launcher import city
from support.programs import BUILD, FLAGFALL, flagfall

OSRM = BUILD / "deps/osrm/osrm"


def extract(folder, xml):
    (folder / "map.osm").write_text(xml)
    command = [OSRM / "bin/osrm-extract", "--verbosity=ERROR", "--profile=car.lua", folder / "map.osm"]
    subprocess.run(command, cwd=OSRM / "share/profiles", check=True)


@pytest.fixture(scope="module")
def extracted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("osrm")
    extract(folder, city.osm_xml())
    return folder


@pytest.fixture
def folder(extracted, tmp_path):
    return shutil.copytree(extracted, tmp_path / "maps")


def flags(folder):
    return ["travel-times", "--osrm", folder / "map.osrm", "--out", folder / "times"]


def test_the_file_is_made_again_only_if_it_is_damaged_or_stale(folder):
    def is_made():
        return json.loads(flagfall(*flags(folder), "--json").stdout)["made"]

    assert is_made() and not is_made()
    os.truncate(folder / "times", 100)
    assert is_made()
    extract(folder, city.osm_xml().replace('v="40"', 'v="30"'))
    assert is_made() and not is_made()


def test_a_terminal_is_shown_a_bar(folder):
    screen, terminal = pty.openpty()
    subprocess.run([FLAGFALL, *flags(folder)], stderr=terminal, check=True)
    assert b"Timing the roads [" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize(
    ("suffix", "damage", "complaint"),
    [
        ("ebg", None, "Give the name that osrm-routed takes"),
        ("ebg", lambda data: data.replace(b"OSRP\x1a", b"OSRP\x05"), "map.osrm.ebg was not made by OSRM 26"),
        ("geometry", lambda data: data[:5000], "map.osrm.geometry is damaged"),
        ("fileIndex", lambda data: b"", "map.osrm.fileIndex is damaged"),
        ("fileIndex", lambda data: b"\x7f" * 20 + data, "are not all of one map"),
    ],
    ids=["missing", "another release", "cut short", "empty", "another map"],
)
def test_bad_files_of_osrms_are_named(folder, suffix, damage, complaint):
    file = folder / f"map.osrm.{suffix}"
    if damage:
        file.write_bytes(damage(file.read_bytes()))
    else:
        file.unlink()
    result = flagfall(*flags(folder), check=False)
    assert result.returncode == 1 and complaint in result.stderr
    assert not list(folder.glob("times*"))


@pytest.mark.parametrize(("out", "complaint"), [(".", "not a plain file"), ("no/file", "cannot be written")])
def test_a_bad_place_for_the_file_is_named(folder, out, complaint):
    result = flagfall("travel-times", "--osrm", folder / "map.osrm", "--out", folder / out, check=False)
    assert result.returncode == 1 and complaint in result.stderr
