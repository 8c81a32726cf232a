"""The city that a stack uses when it is given no map: 4 km by 3 km, in the middle of the Atlantic.

+--<--+--<--+   +--<--+--<--+     Streets are one-way, in turn. The ring road, the two banks
|     v     | ~ |     ^     |     and the avenues that cross the bridges are two-way.
+=====+=====+===+=====+=====+
|     v     | ~ |     ^     |     Midway between the bridges, the other bank is 150 m away
+-->--+-->--+ ~ +-->--+-->--+     in a straight line, and over 2 km away by road.
"""

import functools
import math
from collections.abc import Iterator, Sequence

SOUTH_DEG, WEST_DEG = 44.0, -30.0
METERS_PER_DEGREE = 111_195
BLOCK_M = 150
ROWS, COLUMNS = 21, 28
WEST_BANK, EAST_BANK = 13, 14  # Columns.
BRIDGES = (3, 17)  # Rows.

GENERATOR = "flagfall"

# By row from the south, and by column from the west. Houses are numbered along the streets, from the west.
STREETS = (
    *("Harbour Road", "Anchor Street", "Chandler Street", "Bridge Street", "Cooper Street", "Dock Lane"),
    *("Ferry Street", "Garden Street", "High Street", "King Street", "Market Street", "Mill Lane"),
    *("Orchard Street", "Park Street", "Queen Street", "Rope Walk", "School Lane", "Station Road"),
    *("Tanner Street", "Weaver Street", "North Road"),
)
TREES = (
    *("Alder", "Ash", "Beech", "Birch", "Cedar", "Cherry", "Chestnut", "Elm", "Fir", "Hawthorn", "Hazel"),
    *("Holly", "Juniper", "Larch", "Laurel", "Linden", "Maple", "Oak", "Olive", "Pine", "Poplar", "Rowan"),
    *("Walnut", "Willow"),
)
AVENUES = (
    *("West Way", *(f"{tree} Avenue" for tree in TREES[:12]), "West Quay"),
    *("East Quay", *(f"{tree} Avenue" for tree in TREES[12:]), "East Way"),
)
# Each is beside a street, at a row and a column.
LANDMARKS = (
    (17.2, 16.5, "Central Station", "railway", "station"),
    (1.2, 25.5, "Atlantic Airport", "aeroway", "terminal"),
    (15.2, 4.5, "St Brendan's Hospital", "amenity", "hospital"),
    (0.2, 12.5, "Ferry Terminal", "amenity", "ferry_terminal"),
    (19.2, 22.5, "City Stadium", "leisure", "stadium"),
    (5.2, 3.5, "Atlantic University", "amenity", "university"),
    (10.2, 11.5, "Town Hall", "amenity", "townhall"),
    (8.2, 15.5, "Grand Hotel", "tourism", "hotel"),
    (3.2, 9.5, "Seafarers' Hotel", "tourism", "hotel"),
    (10.2, 17.5, "Covered Market", "amenity", "marketplace"),
    (9.2, 8.5, "Theatre Royal", "amenity", "theatre"),
    (4.2, 14.5, "Maritime Museum", "tourism", "museum"),
    (16.2, 9.5, "Westbank School", "amenity", "school"),
    (7.2, 21.5, "Harvest Supermarket", "shop", "supermarket"),
    (14.2, 12.5, "The Mermaid", "amenity", "pub"),
    (8.2, 12.5, "Café Méridien", "amenity", "cafe"),
    (10.5, 6.5, "Westbank", "place", "suburb"),
    (10.5, 20.5, "Eastbank", "place", "suburb"),
)
# Each is a box, from its south-west corner to its north-east.
AREAS = (
    ((-1.5, 13.12), (21.5, 13.88), {"natural": "water", "water": "river", "name": "River Fare"}),
    ((-9, -8), (-0.6, 35), {"natural": "water", "name": "The Sound"}),
    ((12.08, 18.08), (14.92, 21.92), {"leisure": "park", "name": "Victoria Park"}),
    ((13.25, 19.2), (13.75, 19.85), {"natural": "water"}),
    ((6.08, 6.08), (6.92, 7.92), {"leisure": "park", "name": "Botanic Garden"}),
    ((15.08, 4.08), (15.92, 4.92), {"amenity": "hospital"}),
    ((0.08, 24.08), (1.92, 26.92), {"aeroway": "aerodrome"}),
)

type Junction = tuple[int, int]
type Spot = tuple[float, float]


def position(row: float, column: float) -> tuple[float, float]:
    """Latitude and longitude. Rows count from the south, and columns from the west."""
    block_deg = BLOCK_M / METERS_PER_DEGREE
    return SOUTH_DEG + row * block_deg, WEST_DEG + column * block_deg / math.cos(math.radians(SOUTH_DEG))


def _road(
    junctions: list[Junction], number: int, name: str, two_way: bool
) -> tuple[list[Junction], dict[str, str]]:
    if two_way:
        return junctions, {"highway": "primary", "maxspeed": "50", "name": name}
    direction = "yes" if number % 2 else "-1"
    return junctions, {"highway": "tertiary", "maxspeed": "40", "oneway": direction, "name": name}


def _roads() -> Iterator[tuple[list[Junction], dict[str, str]]]:
    for row in range(ROWS):
        junctions = [(row, column) for column in range(COLUMNS)]
        for part in [junctions] if row in BRIDGES else [junctions[:EAST_BANK], junctions[EAST_BANK:]]:
            yield _road(part, row, STREETS[row], two_way=row in (0, *BRIDGES, ROWS - 1))
    for column in range(COLUMNS):
        junctions = [(row, column) for row in range(ROWS)]
        yield _road(
            junctions, column, AVENUES[column], two_way=column in (0, WEST_BANK, EAST_BANK, COLUMNS - 1)
        )


def _houses() -> Iterator[tuple[Spot, dict[str, str]]]:
    """One to a block, on alternate sides: 1, 6, 9, 14 and so on. Those between are left to be guessed."""
    for row, street in enumerate(STREETS):
        for block in range(COLUMNS - 1):
            if block != WEST_BANK:
                tags = {"addr:housenumber": str(4 * block + 1 + block % 2), "addr:street": street}
                yield (row + (-0.1 if block % 2 else 0.1), block + 0.5), tags


def _tags(tags: dict[str, str]) -> str:
    return "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())


@functools.cache
def osm_xml() -> str:
    nodes: dict[Spot, dict[str, str]] = {
        (row, column): {} for row in range(ROWS) for column in range(COLUMNS)
    }
    nodes.update(_houses())
    nodes.update(((row, column), {key: value, "name": name}) for row, column, name, key, value in LANDMARKS)
    ways: list[tuple[Sequence[Spot], dict[str, str]]] = list(_roads())
    for (south, west), (north, east), tags in AREAS:
        ring = [(south, west), (south, east), (north, east), (north, west), (south, west)]
        nodes.update((corner, {}) for corner in ring)
        ways.append((ring, tags))

    ids = {spot: number for number, spot in enumerate(nodes, start=1)}
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', f'<osm version="0.6" generator="{GENERATOR}">']
    for spot, tags in nodes.items():
        latitude, longitude = position(*spot)
        lines.append(
            f'<node id="{ids[spot]}" lat="{latitude:.7f}" lon="{longitude:.7f}">{_tags(tags)}</node>'
        )
    for way_id, (spots, tags) in enumerate(ways, start=1):
        members = "".join(f'<nd ref="{ids[spot]}"/>' for spot in spots)
        lines.append(f'<way id="{way_id}">{members}{_tags(tags)}</way>')
    return "\n".join([*lines, "</osm>\n"]).encode("ascii", "xmlcharrefreplace").decode()
