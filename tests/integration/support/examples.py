"""The Python of toolchain/examples.in, which has stock clients and parsers that the tests' own does not."""

import json
import re

from support.programs import BUILD, ROOT, environment, run

READ_GEOJSON = """
import geojson, sys
document = geojson.load(sys.stdin)
assert isinstance(document, geojson.FeatureCollection) and document.is_valid, document.errors()
"""
READ_GPX = """
import gpxpy, json, sys
document = gpxpy.parse(sys.stdin)
assert document.version == "1.1"
def read(points):
    return [[p.latitude, p.longitude, p.time and round(p.time.timestamp() * 1000)] for p in points]
tracks = [[track.type, read(part.points)] for track in document.tracks for part in track.segments]
print(json.dumps([[mark.name, read([mark])] for mark in document.waypoints] + tracks))
"""


def python(*arguments, **options):
    variables = environment() | {"PYTHONPATH": str(BUILD / "python")}
    return run(BUILD / "deps/examples/bin/python", *arguments, cwd=ROOT, env=variables, **options)


def follow_readme(heading, stack, scratch):
    """Runs the commands under a heading of examples/README.md, and returns what they print."""
    section = (ROOT / "examples/README.md").read_text().split(f"## {heading}\n")[1]
    script = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]
    (scratch / "build").symlink_to(BUILD)
    (scratch / "examples").symlink_to(ROOT / "examples")
    variables = environment() | {"DIR": str(stack.folder), "no_proxy": "127.0.0.1"}
    # Whatever it has left in the background ends with it.
    guarded = f"trap 'jobs -pr | xargs -r kill' EXIT\n{script}"
    return run("bash", "-ec", guarded, cwd=scratch, env=variables).stdout


def read_geojson(text):
    """The features, once the package `geojson` has found them valid."""
    python("-c", READ_GEOJSON, input=text)
    return json.loads(text)["features"]


def read_gpx(text):
    """[name or type, [[latitude, longitude, Unix ms or None], ...]] for each waypoint and track, by gpxpy."""
    return json.loads(python("-c", READ_GPX, input=text).stdout)
