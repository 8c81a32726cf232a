"""Which of a map's features are places that a caller might name, and what their addresses are."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from importer.shapes import Box, Feature, Grid, Line, Point, meters, spaced_along

KERB_STEP_M = 40
STREET_REACH_M = 80  # How far from a street something can be and still have it as its address.
SAME_STREET_M = 300  # Stretches of one name that are further apart are different streets.
LONGEST_TEXT = 120

NAME_TAGS = ("alt_name", "short_name", "official_name", "loc_name", "old_name", "name:en", "int_name", "iata")
# The map often gives a station only its town's name. These are in the languages of the pages.
STATION_NAMES = ("{} Station", "Gare de {}")
TOWN_REACH_M = {"city": 10_000, "town": 5000, "village": 2000, "suburb": 2000, "hamlet": 500}
NOT_STREETS = {"proposed", "construction", "platform", "bus_stop", "corridor", "elevator", "raceway"}
FOR_WALKERS = {"footway", "path", "steps", "cycleway", "bridleway", "track"}
NO_STOPPING = {"motorway", "motorway_link"}
# Something that has a name and one of these is a place.
PLACE_TAGS = (
    *("amenity", "shop", "tourism", "leisure", "office", "craft", "healthcare", "historic", "building"),
    *("place", "aeroway", "public_transport", "man_made", "landuse", "club", "addr:housenumber"),
)
OTHER_PLACES = {("highway", "bus_stop"), ("natural", "beach"), ("railway", "halt"), ("railway", "tram_stop")}
# Those that are found from anywhere on the map, however many nearer places match.
MAJOR = {
    "aeroway": {"aerodrome", "terminal", "heliport"},
    "railway": {"station"},
    "amenity": {"hospital", "bus_station", "ferry_terminal", "university"},
    "leisure": {"stadium"},
    "place": set(TOWN_REACH_M),
}


class Row(NamedTuple):
    """A line of places.tsv, which load.sql reads."""

    latitude: float
    longitude: float
    kind: str
    address: str
    number: str = ""
    name: str = ""
    street: str = ""
    town: str = ""
    postcode: str = ""

    def as_text(self) -> str:
        texts = "\t".join(self[2:]).replace("\\", "\\\\")
        return f"{self.latitude:.7f}\t{self.longitude:.7f}\t{texts}\n"


class Spot(NamedTuple):
    """A house or a named place, until the streets and towns round it are known."""

    point: Point
    kind: str
    names: list[str]  # The first is shown.
    number: str
    street: str
    town: str
    postcode: str


def is_major(tags: dict[str, str]) -> bool:
    return any(tags.get(key) in values for key, values in MAJOR.items())


def is_street(feature: Feature) -> bool:
    """A square can be an area."""
    is_way = feature.type == "LineString" or (feature.type != "Point" and feature.tags.get("area") == "yes")
    return is_way and feature.tags.get("highway", "proposed") not in NOT_STREETS


def _clean(text: str) -> str:
    """One line, of a length that an address field takes."""
    if not text.isprintable():
        text = "".join(letter if letter.isprintable() else " " for letter in text)
    return " ".join(text.split())[:LONGEST_TEXT]


def _names(tags: dict[str, str], *more_tags: str) -> list[str]:
    others = (name for key in (*more_tags, *NAME_TAGS) if key in tags for name in tags[key].split(";"))
    return list(dict.fromkeys(filter(None, map(_clean, (tags.get("name", ""), *others)))))


def _address(*parts: str) -> str:
    return ", ".join(dict.fromkeys(filter(None, parts)))


def _stretches(points: list[Point]) -> Iterator[list[Point]]:
    """Those that are in touching squares are one stretch."""
    size_deg = SAME_STREET_M / 111_195
    squares = defaultdict(list)
    for point in points:
        squares[int(point[0] // size_deg), int(point[1] // size_deg)].append(point)
    while squares:
        stretch, waiting = [], [next(iter(squares))]
        while waiting:
            x, y = waiting.pop()
            if (x, y) in squares:
                stretch += squares.pop((x, y))
                waiting += [(x + east, y + north) for east in (-1, 0, 1) for north in (-1, 0, 1)]
        yield stretch


def _middle_of(points: list[Point]) -> Point:
    box = Box.around(points)
    return min(
        points, key=functools.partial(meters, ((box.west + box.east) / 2, (box.south + box.north) / 2))
    )


class Places:
    def __init__(self) -> None:
        self._spots: list[Spot] = []
        # By a street's name, and then a name that it is found by.
        self._points_of: dict[tuple[str, str], list[Point]] = defaultdict(list)
        self._streets_at: dict[Point, tuple[str, ...]] = {}
        self._kerbs = Grid[str](STREET_REACH_M)
        self._no_stopping: set[Point] = set()
        self._towns = Grid[tuple[str, int]](max(TOWN_REACH_M.values()))
        self._town_of_square = functools.cache(self._find_town)

    def add(self, feature: Feature) -> None:
        tags = feature.tags
        if is_street(feature):
            self._add_street(feature.line, tags)
        elif feature.type != "LineString" and ("name" in tags or "addr:housenumber" in tags):
            self._add_spot(feature, tags)

    def _add_street(self, line: Line, tags: dict[str, str]) -> None:
        if not (names := _names(tags, "ref")):
            return
        name, can_stop = names[0], tags["highway"] not in NO_STOPPING and tags.get("tunnel", "no") == "no"
        for point in spaced_along(line, KERB_STEP_M):
            for alias in names:
                self._points_of[name, alias].append(point)
            if can_stop:
                self._kerbs.add(point, name)
            else:
                self._no_stopping.add(point)
        if can_stop and tags["highway"] not in FOR_WALKERS:
            for point in line:
                if name not in (known := self._streets_at.get(point, ())):
                    self._streets_at[point] = (*known, name)

    def _add_spot(self, feature: Feature, tags: dict[str, str]) -> None:
        point, names = feature.middle, _names(tags) if "name" in tags else []
        if names and tags.get("railway") in ("station", "halt"):
            names += [form.format(names[0]) for form in STATION_NAMES]
        street = _clean(tags.get("addr:street", tags.get("addr:place", "")))
        town, postcode = _clean(tags.get("addr:city", "")), _clean(tags.get("addr:postcode", ""))
        numbers = list(filter(None, map(_clean, tags.get("addr:housenumber", "").split(";"))))
        self._spots += [Spot(point, "house", [], number, street, town, postcode) for number in numbers]
        is_place = any(key in tags for key in PLACE_TAGS) or not OTHER_PLACES.isdisjoint(tags.items())
        if names and (is_place or is_major(tags)):
            is_well_known = is_major(tags) or "wikipedia" in tags
            kind = "town" if "place" in tags and is_major(tags) else "major" if is_well_known else "named"
            self._spots.append(Spot(point, kind, names, "".join(numbers[:1]), street, town, postcode))
            if kind == "town" and feature.type == "Point":
                self._towns.add(point, (names[0], TOWN_REACH_M[tags["place"]]))

    def _find_town(self, point: Point) -> str:
        near = self._towns.around(point)
        return min(
            ((apart_m, name) for apart_m, (name, reach_m) in near if apart_m <= reach_m), default=(0, "")
        )[1]

    def _town(self, point: Point) -> str:
        """The nearest, since an extract seldom has whole boundaries."""
        return self._town_of_square((round(point[0] * 500) / 500, round(point[1] * 500) / 500))

    def _street_rows(self) -> Iterator[Row]:
        for (name, alias), points in self._points_of.items():
            for stretch in _stretches(points):
                kerbs = [point for point in stretch if point not in self._no_stopping]
                x, y = middle = _middle_of(kerbs or stretch)
                town = self._town(middle)
                yield Row(y, x, "street", _address(name, town), name=alias, town=town)
                if alias == name:
                    yield from (Row(y, x, "kerb", _address(name, self._town((x, y)))) for x, y in kerbs)

    def _junction_rows(self) -> Iterator[Row]:
        points_of = defaultdict(list)
        for point, streets in self._streets_at.items():
            for pair in combinations(sorted(streets), 2):
                points_of[" & ".join(pair)].append(point)
        for name, points in points_of.items():
            for stretch in _stretches(points):  # Two dual carriageways cross four times.
                x, y = middle = _middle_of(stretch)
                yield Row(
                    y, x, "junction", _address(name, self._town(middle)), name=name, town=self._town(middle)
                )

    def _spot_rows(self, spot: Spot) -> Iterable[Row]:
        x, y = spot.point
        if spot.kind == "town":
            return [Row(y, x, "major", spot.names[0], name=name) for name in spot.names]
        street = spot.street or min(self._kerbs.around(spot.point), default=(0, ""))[1]
        town, house = spot.town or self._town(spot.point), f"{spot.number} {street}".strip() if street else ""
        towns = _address(town, self._town(spot.point))
        if spot.kind == "house":
            row = Row(y, x, "house", _address(house, town), spot.number, street, "", towns, spot.postcode)
            return [row] if street else []
        address = _address(spot.names[0], house, town)
        return [Row(y, x, spot.kind, address, "", name, house, towns, spot.postcode) for name in spot.names]

    def rows(self) -> Iterator[Row]:
        yield from self._street_rows()
        yield from self._junction_rows()
        for spot in self._spots:
            yield from self._spot_rows(spot)
