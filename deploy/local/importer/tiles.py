"""Which of a map's features are drawn, and from which zoom. ogr2ogr cuts them into vector tiles.

console/src/map/style.ts gives them their look. It draws a tile two zooms closer than the tile's own.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TextIO

from importer import places, sea
from importer.shapes import Box, Feature, Line, Point, joined

MIN_ZOOM, MAX_ZOOM = 6, 14
SEA_MARGIN_DEG = 0.05

# Each `highway`, as the kind that it is drawn as and the zoom that it appears at.
ROADS = {
    **dict.fromkeys(("motorway", "trunk"), ("highway", MIN_ZOOM)),
    **dict.fromkeys(("motorway_link", "trunk_link", "primary_link", "secondary_link"), ("minor", 11)),
    "primary": ("major", 8),
    "secondary": ("major", 10),
    **dict.fromkeys(("tertiary", "tertiary_link"), ("minor", 11)),
    **dict.fromkeys(("residential", "unclassified", "living_street", "road"), ("minor", 12)),
    **dict.fromkeys(("service", "pedestrian"), ("service", 13)),
    **dict.fromkeys(places.FOR_WALKERS, ("path", 14)),
}
AREAS = {
    "water": {"natural": {"water"}, "waterway": {"riverbank", "dock"}, "landuse": {"reservoir", "basin"}},
    "green": {
        "leisure": {"park", "garden", "golf_course", "pitch", "recreation_ground", "common"},
        "landuse": {"forest", "grass", "cemetery", "recreation_ground", "village_green", "allotments"},
        "natural": {"wood", "scrub", "heath"},
    },
    "sand": {"natural": {"beach", "sand"}},
    "grounds": {"amenity": {"hospital", "school", "university", "college"}, "aeroway": {"aerodrome"}},
    "pier": {"man_made": {"pier", "breakwater"}},
}
LANDMARKS = {
    "transport": {
        "aeroway": {"aerodrome", "terminal", "heliport"},
        "railway": {"station", "halt"},
        "amenity": {"bus_station", "ferry_terminal"},
    },
    "health": {"amenity": {"hospital", "clinic"}},
    "green": {"leisure": {"park", "garden", "golf_course", "stadium"}},
    "water": {"natural": {"water", "bay"}, "leisure": {"marina"}},
    "hotel": {"tourism": {"hotel"}},
    "public": {
        "amenity": {"school", "university", "college", "townhall", "theatre", "cinema", "casino", "library"}
        | {"police", "place_of_worship", "marketplace", "conference_centre"},
        "tourism": {"museum", "attraction", "zoo"},
        "shop": {"mall", "supermarket"},
    },
}
TOWN_ZOOMS = {"city": MIN_ZOOM, "town": 8, "village": 10, "suburb": 11, "hamlet": 12}


def _kind(tags: dict[str, str], kinds: dict[str, dict[str, set[str]]]) -> str | None:
    for kind, wanted in kinds.items():
        if any(tags.get(key) in values for key, values in wanted.items()):
            return kind
    return None


def _zoom_of_area(span_m: float) -> int:
    """Where it is some pixels across."""
    return 8 if span_m > 3000 else 10 if span_m > 500 else 12 if span_m > 100 else 13


class Layers:
    """Writes a file of GeoJSON for each layer and least zoom."""

    def __init__(self, folder: Path, closer: ExitStack) -> None:
        self._folder, self._closer = folder, closer
        self._files: dict[tuple[str, int], TextIO] = {}
        self._coasts: list[Line] = []
        self._named_roads: dict[tuple[str, str, int], list[Line]] = defaultdict(list)
        self.road_ends: list[Point] = []

    def _write(self, layer: str, zoom: int, shape: str, coordinates: Any, /, **properties: str | int) -> None:
        if (layer, zoom) not in self._files:
            path = self._folder / f"{layer}-{zoom}.geojsonl"
            self._files[layer, zoom] = self._closer.enter_context(path.open("w", encoding="utf-8"))
        geometry = {"type": shape, "coordinates": coordinates}
        feature = {"type": "Feature", "properties": properties, "geometry": geometry}
        self._files[layer, zoom].write(json.dumps(feature) + "\n")

    def add(self, feature: Feature) -> None:
        tags, shape, coordinates = feature
        if shape == "LineString":
            self._add_line(tags, feature.line)
            return
        if shape != "Point" and "building" in tags:
            self._write("buildings", MAX_ZOOM, shape, coordinates)
        elif shape != "Point" and (kind := _kind(tags, AREAS)):
            self._write("areas", _zoom_of_area(feature.span_m), shape, coordinates, kind=kind)
        if "name" not in tags:
            return
        if shape == "Point" and (zoom := TOWN_ZOOMS.get(tags.get("place", ""))):
            self._write("landmarks", zoom, shape, coordinates, kind="town", name=tags["name"], zoom=zoom)
        elif kind := _kind(tags, LANDMARKS):
            zoom = 12 if places.is_major(tags) or feature.span_m > 400 else MAX_ZOOM
            self._write("landmarks", zoom, "Point", feature.middle, kind=kind, name=tags["name"], zoom=zoom)

    def _add_line(self, tags: dict[str, str], line: Line) -> None:
        is_buried = tags.get("tunnel", "no") != "no"
        if tags.get("highway") in ROADS:
            kind, zoom = ROADS[tags["highway"]]
            self.road_ends.append(line[0])
            self.road_ends.append(line[-1])
            if not (is_buried and kind in ("path", "service")):
                self._write("roads", zoom, "LineString", line, kind="tunnel" if is_buried else kind)
            if (name := tags.get("name") or tags.get("ref")) and not is_buried:
                self._named_roads[name, kind, min(zoom + 2, 13)].append(line)
        elif tags.get("natural") == "coastline":
            self._coasts.append(line)
        elif tags.get("railway") == "rail" and not is_buried:
            self._write("roads", 11, "LineString", line, kind="rail")
        elif tags.get("waterway") in ("river", "canal", "stream") and not is_buried:
            zoom = 13 if tags["waterway"] == "stream" else 9
            self._write(
                "waterways", zoom, "LineString", line, kind=tags["waterway"], name=tags.get("name", "")
            )

    def finish(self) -> None:
        """A street comes in short pieces, and its name fits only once they are joined."""
        for (name, kind, zoom), pieces in self._named_roads.items():
            for line in joined(pieces):
                self._write("road_names", zoom, "LineString", line, kind=kind, name=name)
        box = Box.around(
            [*self.road_ends, *(point for line in self._coasts for point in line)], SEA_MARGIN_DEG
        )
        for kind, rings in zip(("sea", "island"), sea.sea_and_islands(self._coasts, box), strict=True):
            for ring in rings:
                self._write("sea", MIN_ZOOM, "Polygon", [ring], kind=kind)


def cutting_arguments(folder: Path) -> list[str]:
    """For ogr2ogr, working in the folder of the layers. It leaves tiles/Z/X/Y.pbf there."""
    names = sorted(path.stem for path in folder.glob("*.geojsonl"))
    source = "<OGRVRTLayer name='{0}'><SrcDataSource>{0}.geojsonl</SrcDataSource></OGRVRTLayer>"
    (folder / "layers.vrt").write_text(
        f"<OGRVRTDataSource>{''.join(map(source.format, names))}</OGRVRTDataSource>"
    )
    zooms = {
        name: {"target_name": name.split("-")[0], "minzoom": int(name.split("-")[1]), "maxzoom": MAX_ZOOM}
        for name in names
    }
    options = {
        "MINZOOM": MIN_ZOOM,
        "MAXZOOM": MAX_ZOOM,
        "CONF": json.dumps(zooms),
        "COMPRESS": "NO",
        "EXTENT": 8192,
        "SIMPLIFICATION": 4,
        "SIMPLIFICATION_MAX_ZOOM": 1,
        "MAX_SIZE": 2_000_000,  # A tile is one message of gRPC's.
    }
    flags = [word for name, value in options.items() for word in ("-dsco", f"{name}={value}")]
    return ["-f", "MVT", *flags, "tiles", "layers.vrt"]


def rows(folder: Path) -> Iterator[str]:
    """The lines of tiles.tsv."""
    for tile in folder.glob("tiles/*/*/*.pbf"):
        yield f"{tile.parent.parent.name}\t{tile.parent.name}\t{tile.stem}\t\\\\x{tile.read_bytes().hex()}\n"
