"""How well SearchPlaces does on a real map, for names as people type them. For a test and a benchmark."""

import json
import random
import string
import unicodedata

from support.programs import BUILD, run

STREETS = "w/highway=primary,secondary,tertiary,residential,unclassified,living_street,pedestrian"
PLACES = ("nw/amenity", "nw/tourism", "nw/shop")


def plain(text):
    return "".join(c for c in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(c))


def names_in(map_file, scratch):
    """Of its streets and businesses. The importer has no say in which."""
    osmium, kept = BUILD / "deps/maps/bin/osmium", scratch / "named.pbf"
    run(osmium, "tags-filter", "--remove-tags", "--overwrite", "--output", kept, map_file, STREETS, *PLACES)
    features = json.loads(run(osmium, "export", "--output-format=geojson", kept).stdout)["features"]
    names = {" ".join(feature["properties"].get("name", "").split()) for feature in features}
    return sorted(name for name in names if len(name) >= 5)


def begun(name, _):
    """Its first two thirds."""
    return name[: max(4, len(name) * 2 // 3)]


def clipped(name, _):
    """The first four letters of each word."""
    return " ".join(word[:4] for word in name.split())


def mistyped(name, chance):
    """One key, spaces included, is missed, added, wrong, or swapped with the next."""
    at, letter = chance.randrange(len(name) - 1), chance.choice(string.ascii_lowercase)
    middle = chance.choice(
        [name[at + 1], letter + name[at : at + 2], letter + name[at + 1], name[at + 1] + name[at]]
    )
    return name[:at] + middle + name[at + 2 :]


WAYS = (begun, clipped, mistyped)


def misses(user, names, way, seed):
    """The queries whose first five answers lack the name. Each is in lower case, with no accent."""
    chance = random.Random(seed)
    for name in names:
        query = way(plain(name), chance)
        found = [plain(place.address) + "," for place in user.SearchPlaces(query=query).places[:5]]
        if not any(address.startswith(plain(name) + ",") for address in found):
            yield query, name
