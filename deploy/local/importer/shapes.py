"""Plane geometry, which is near enough within a city."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

METERS_PER_DEGREE = 111_195

type Point = tuple[float, float]  # Longitude and latitude, as in GeoJSON.
type Line = list[Point]


class Box(NamedTuple):
    west: float
    south: float
    east: float
    north: float

    @classmethod
    def around(cls, points: Iterable[Point], margin_deg: float = 0) -> "Box":
        xs, ys = zip(*points, strict=True)
        return cls(min(xs) - margin_deg, min(ys) - margin_deg, max(xs) + margin_deg, max(ys) + margin_deg)


class Feature(NamedTuple):
    """As `osmium export` gives it. A closed way comes twice: as a LineString, and as a MultiPolygon."""

    tags: dict[str, str]
    type: str
    coordinates: Any

    @property
    def line(self) -> Line:
        """An area's is its longest outer ring."""
        if self.type == "Point":
            return [tuple(self.coordinates)]
        if self.type == "LineString":
            return [(x, y) for x, y in self.coordinates]
        return [(x, y) for x, y in max((rings[0] for rings in self.coordinates), key=len)]

    @property
    def middle(self) -> Point:
        box = Box.around(self.line)
        return (box.west + box.east) / 2, (box.south + box.north) / 2

    @property
    def span_m(self) -> float:
        box = Box.around(self.line)
        return meters((box.west, box.south), (box.east, box.north))


def meters(a: Point, b: Point) -> float:
    return METERS_PER_DEGREE * math.hypot((a[0] - b[0]) * math.cos(math.radians(a[1])), a[1] - b[1])


def median_point(points: Sequence[Point]) -> Point:
    """One of them, among the many. The middle of their box may be at sea."""
    median = statistics.median(x for x, _ in points), statistics.median(y for _, y in points)
    return min(points, key=lambda point: meters(median, point))


def spaced_along(line: Line, step_m: float) -> Iterator[Point]:
    """At least one, and none at an end, where it would be on another street too."""
    length_m = sum(meters(a, b) for a, b in pairwise(line))
    step_m = length_m / max(1, round(length_m / step_m))
    next_m = step_m / 2
    for a, b in pairwise(line):
        piece_m = meters(a, b)
        while next_m < piece_m:
            yield a[0] + (b[0] - a[0]) * next_m / piece_m, a[1] + (b[1] - a[1]) * next_m / piece_m
            next_m += step_m
        next_m -= piece_m


def joined(lines: Sequence[Line]) -> Iterator[Line]:
    """Each line, continued by those that begin where it ends."""
    by_start = defaultdict(list)
    for line in lines:
        by_start[line[0]].append(line)
    ends = {line[-1] for line in lines}
    for start in sorted(by_start, key=ends.__contains__):  # What is left at the end is rings.
        while by_start[start]:
            chain = list(by_start[start].pop())
            while by_start.get(chain[-1]):
                chain += by_start[chain[-1]].pop()[1:]
            yield chain


class Grid[Value]:
    """Finds what is within `reach_m` of a point."""

    def __init__(self, reach_m: float) -> None:
        self._reach_m = reach_m
        self._size_deg = reach_m / METERS_PER_DEGREE
        self._cells: dict[tuple[int, int], list[tuple[Point, Value]]] = {}

    def _cell(self, point: Point) -> tuple[int, int]:
        return math.floor(point[0] / self._size_deg), math.floor(point[1] / self._size_deg)

    def add(self, point: Point, value: Value) -> None:
        self._cells.setdefault(self._cell(point), []).append((point, value))

    def around(self, point: Point) -> Iterator[tuple[float, Value]]:
        """Each with its distance."""
        column, row = self._cell(point)
        columns = math.ceil(1 / max(0.1, math.cos(math.radians(point[1]))))
        for x in range(column - columns, column + columns + 1):
            for y in range(row - 1, row + 2):
                for other, value in self._cells.get((x, y), ()):
                    if (distance_m := meters(point, other)) <= self._reach_m:
                        yield distance_m, value
