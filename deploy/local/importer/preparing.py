"""Reads a map once, and leaves the three files that load.sql takes.

python -m importer.preparing PREFIX VERSION OUT [MAP]
"""

import json
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from importer import tiles
from importer.places import Places
from importer.shapes import Box, Feature, median_point
from launcher import city
from launcher.failure import Failure

OSM_CREDIT = "© OpenStreetMap contributors"


class Tools:
    def __init__(self, prefix: Path, folder: Path) -> None:
        self._prefix, self._folder = prefix, folder

    def output(self, name: str, *arguments: str | Path) -> Iterator[bytes]:
        data = {"GDAL_DATA": f"{self._prefix}/share/gdal", "PROJ_DATA": f"{self._prefix}/share/proj"}
        environment = {**data, "PROJ_NETWORK": "OFF", "GDAL_DRIVER_PATH": "disable", "CPL_TMPDIR": "."}
        command = [self._prefix / "bin" / name, *arguments]
        with tempfile.TemporaryFile(dir=self._folder) as log:
            with subprocess.Popen(
                command, cwd=self._folder, env=environment, stdout=subprocess.PIPE, stderr=log
            ) as program:
                try:
                    yield from program.stdout or ()
                except BaseException:
                    program.kill()
                    raise
            if program.returncode != 0:
                log.seek(0)
                raise Failure(
                    f"{name} cannot use the map: {log.read()[-500:].decode(errors='replace').strip()}"
                )

    def run(self, name: str, *arguments: str | Path) -> bytes:
        return b"".join(self.output(name, *arguments))


def _features(tools: Tools, map_file: Path) -> Iterator[Feature]:
    # Export needs the order that an editor's or a converter's file may lack.
    tools.run("osmium", "sort", "--strategy=multipass", "--output=sorted.pbf", map_file)
    options = ["--output-format=geojsonseq", "--format-option=print_record_separator=false"]
    for line in filter(bytes.strip, tools.output("osmium", "export", *options, "sorted.pbf")):
        feature = json.loads(line.decode(errors="replace"))
        yield Feature(feature["properties"], feature["geometry"]["type"], feature["geometry"]["coordinates"])


def prepare(prefix: Path, map_file: Path | None, version: str, out: Path) -> None:
    """`prefix` is where osmium and GDAL are installed. No file means the generated city."""
    with tempfile.TemporaryDirectory(dir=out) as name:
        scratch = Path(name)
        tools = Tools(prefix, scratch)
        if map_file is None:
            map_file = scratch / "city.osm"
            map_file.write_text(city.osm_xml(), encoding="utf-8")
        map_file = map_file.absolute()
        generator = tools.run("osmium", "fileinfo", "--get=header.option.generator", map_file).strip()

        places = Places()
        with ExitStack() as files:
            layers = tiles.Layers(scratch, files)
            for feature in _features(tools, map_file):
                places.add(feature)
                layers.add(feature)
            if not layers.road_ends:
                raise Failure(f"the map {map_file} has no roads")
            layers.finish()
        with (out / "places.tsv").open("w", encoding="utf-8") as file:
            file.writelines(row.as_text() for row in places.rows())
        tools.run("ogr2ogr", *tiles.cutting_arguments(scratch))
        with (out / "tiles.tsv").open("w") as file:
            file.writelines(tiles.rows(scratch))

    credit = "" if generator == city.GENERATOR.encode() else OSM_CREDIT
    extent = [*Box.around(layers.road_ends), *median_point(layers.road_ends)]
    about = [version, credit, *extent, tiles.MIN_ZOOM, tiles.MAX_ZOOM]
    (out / "map.tsv").write_text("\t".join(map(str, about)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        prepare(
            Path(sys.argv[1]), Path(sys.argv[4]) if sys.argv[4:] else None, sys.argv[2], Path(sys.argv[3])
        )
    except Failure as failure:
        sys.exit(str(failure))
