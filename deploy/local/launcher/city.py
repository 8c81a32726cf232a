"""The city that a stack uses when it is given no map: 4 km by 3 km, in the middle of the Atlantic.

+--<--+--<--+   +--<--+--<--+     Streets are one-way, in turn. The ring road, the two banks
|     v     | ~ |     ^     |     and the avenues that cross the bridges are two-way.
+=====+=====+===+=====+=====+
|     v     | ~ |     ^     |     Midway between the bridges, the other bank is 150 m away
+-->--+-->--+ ~ +-->--+-->--+     in a straight line, and over 2 km away by road.
"""

import math
from collections.abc import Iterator

SOUTH_DEG, WEST_DEG = 44.0, -30.0
METERS_PER_DEGREE = 111_195
BLOCK_M = 150
ROWS, COLUMNS = 21, 28
WEST_BANK, EAST_BANK = 13, 14  # Columns.
BRIDGES = (3, 17)  # Rows.

type Junction = tuple[int, int]


def position(row: float, column: float) -> tuple[float, float]:
    """Latitude and longitude. Rows count from the south, and columns from the west."""
    block_deg = BLOCK_M / METERS_PER_DEGREE
    return SOUTH_DEG + row * block_deg, WEST_DEG + column * block_deg / math.cos(math.radians(SOUTH_DEG))


def _road(junctions: list[Junction], number: int, two_way: bool) -> tuple[list[Junction], dict[str, str]]:
    if two_way:
        return junctions, {"highway": "primary", "maxspeed": "50"}
    return junctions, {"highway": "tertiary", "maxspeed": "40", "oneway": "yes" if number % 2 else "-1"}


def _roads() -> Iterator[tuple[list[Junction], dict[str, str]]]:
    for row in range(ROWS):
        junctions = [(row, column) for column in range(COLUMNS)]
        for part in [junctions] if row in BRIDGES else [junctions[:EAST_BANK], junctions[EAST_BANK:]]:
            yield _road(part, row, two_way=row in (0, *BRIDGES, ROWS - 1))
    for column in range(COLUMNS):
        junctions = [(row, column) for row in range(ROWS)]
        yield _road(junctions, column, two_way=column in (0, WEST_BANK, EAST_BANK, COLUMNS - 1))


def _node_id(row: int, column: int) -> int:
    return 1 + row * COLUMNS + column


def osm_xml() -> str:
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<osm version="0.6" generator="flagfall">']
    for row in range(ROWS):
        for column in range(COLUMNS):
            latitude, longitude = position(row, column)
            lines.append(f'<node id="{_node_id(row, column)}" lat="{latitude:.7f}" lon="{longitude:.7f}"/>')
    for way_id, (junctions, tags) in enumerate(_roads(), start=1):
        lines.append(f'<way id="{way_id}">')
        lines += [f'  <nd ref="{_node_id(*junction)}"/>' for junction in junctions]
        lines += [f'  <tag k="{key}" v="{value}"/>' for key, value in tags.items()]
        lines.append("</way>")
    return "\n".join([*lines, "</osm>\n"])
