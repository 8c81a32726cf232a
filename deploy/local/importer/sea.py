"""The sea. OpenStreetMap has only coastlines, with the water on their right, and an extract cuts them short.

Each loose end is carried to the nearest side of a box. The sea is then what lies clockwise along the box,
from where one coast leaves it to where the next comes in.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from importer.shapes import Box, Line, Point, joined


def _on_box(point: Point, box: Box) -> tuple[float, Point]:
    """The nearest point of the box, and how far round it that is: 0 to 4, clockwise from the south-west."""
    x, y = point
    across, up = (x - box.west) / (box.east - box.west), (y - box.south) / (box.north - box.south)
    sides = [
        (x - box.west, up, (box.west, y)),
        (box.north - y, 1 + across, (x, box.north)),
        (box.east - x, 3 - up, (box.east, y)),
        (y - box.south, 4 - across, (x, box.south)),
    ]
    return min(sides)[1:]


def _corners(box: Box) -> Line:
    return [(box.west, box.south), (box.west, box.north), (box.east, box.north), (box.east, box.south)]


def _closed_along_box(coasts: list[Line], box: Box) -> Iterator[Line]:
    while coasts:
        first = coast = coasts[0]
        ring: Line = []
        while not ring or coast is not first:
            left_at, exit_point = _on_box(coast[-1], box)
            ring += [_on_box(coast[0], box)[1], *coast, exit_point]
            gaps = [(_on_box(each[0], box)[0] - left_at) % 4 for each in coasts]
            coast = coasts.pop(gaps.index(min(gaps)))
            passed = range(int(left_at) + 1, int(left_at + min(gaps)) + 1)
            ring += [_corners(box)[corner % 4] for corner in passed]
        yield [*ring, ring[0]]


def _is_clockwise(ring: Line) -> bool:
    return sum((b[0] - a[0]) * (b[1] + a[1]) for a, b in pairwise(ring)) > 0


def sea_and_islands(coastlines: Sequence[Line], box: Box) -> tuple[list[Line], list[Line]]:
    """Rings of each. The box must hold all of the coastlines."""
    chains = list(joined(coastlines))
    rings = [chain for chain in chains if chain[0] == chain[-1]]
    islands = [ring for ring in rings if not _is_clockwise(ring)]
    sea = list(_closed_along_box([chain for chain in chains if chain[0] != chain[-1]], box))
    if islands and not sea:
        sea = [[*_corners(box), (box.west, box.south)]]
    return sea + [ring for ring in rings if _is_clockwise(ring)], islands
