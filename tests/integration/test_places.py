"""Addresses and the street map: SearchPlaces, the fleet's own places, the tiles and their import."""

import math
import os
import shutil
import threading
import uuid
from urllib.parse import urlsplit

import pytest

from importer.sea import sea_and_islands
from importer.shapes import Box
from support import Point, in_city, mistyping, pb, refused
from support.programs import BUILD, flagfall, shared_file, tool
from support.rest import Rest

HOME = Point(55.75, 37.6)


def found(user, query, near=None):
    return [place.address for place in user.SearchPlaces(query=query, near=near and near.lat_lng).places]


def tile_of(point, zoom):
    y = (1 - math.asinh(math.tan(math.radians(point.latitude))) / math.pi) / 2
    return {"zoom": zoom, "x": int((point.longitude + 180) / 360 * 2**zoom), "y": int(y * 2**zoom)}


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("Central Station", "Central Station, Station Road, Eastbank"),
        ("cent sta", "Central Station,"),
        ("station central", "Central Station,"),
        ("centrl station", "Central Station,"),
        ("centralstation", "Central Station,"),
        ("supermra", "Harvest Supermarket,"),
        ("airport", "Atlantic Airport,"),
        ("CAFE MERIDIEN", "Café Méridien,"),
        ("saint brendans", "St Brendan's Hospital,"),
        ("the grand hotel", "Grand Hotel,"),
        ("hotel high street", "Grand Hotel,"),
        ("harbour rd", "Harbour Road,"),
        ("mlil ln", "Mill Lane,"),
        ("9 High Street", "9 High Street, Westbank"),
        ("high st 9", "9 High Street, Westbank"),
        ("westbank, 9 hihg st", "9 High Street, Westbank"),
        ("oak & king", "King Street & Oak Avenue,"),
        ("King St and Oak Ave", "King Street & Oak Avenue,"),
        ("king oak", "King Street & Oak Avenue,"),
    ],
)
def test_a_place_is_found_however_it_is_typed(city, query, wanted):
    assert found(city.rider(), query)[0].startswith(wanted)


def test_a_street_s_name_lists_none_of_its_houses_or_junctions(city):
    assert not [each for each in found(city.rider(), "weaver street") if "&" in each or each[0].isdigit()]


@pytest.mark.parametrize(
    "query", ["Nowhere Road", "zzzz", " ", "'); DROP TABLE places; --", "\\ | ! :*", "🚕"]
)
def test_nothing_is_offered_for_what_the_map_lacks(city, query):
    assert found(city.rider(), query) == []


def test_the_nearer_of_two_comes_first(city):
    rider = city.rider()
    assert found(rider, "hotel", in_city(3, 9))[0].startswith("Seafarers' Hotel")
    assert found(rider, "hotel", in_city(8, 16))[0].startswith("Grand Hotel")


def test_a_number_that_the_map_lacks_is_kept_and_placed_by_its_neighbour(city):
    neighbour, guessed = (city.rider().SearchPlaces(query=f"{n} high st").places[0] for n in ("89", "91b"))
    assert guessed.address.startswith("91b High Street") and guessed.location == neighbour.location
    assert in_city(8, 22.5).distance_m(neighbour.location) < 20


def test_a_point_gets_its_nearest_address(city):
    rider = city.rider()
    assert found(rider, "", in_city(8.05, 2.45)) == ["9 High Street, Westbank"]
    assert found(rider, "", in_city(11.5, 18)) == ["Linden Avenue, Eastbank"]
    assert found(rider, "", in_city(30, 30)) == []


def test_a_bad_search_is_refused(world):
    rider = world.rider()
    with refused("INVALID_ARGUMENT", naming="query or near"):
        rider.SearchPlaces()
    with refused("INVALID_ARGUMENT", naming="200 bytes"):
        rider.SearchPlaces(query="a" * 201)
    with refused("INVALID_ARGUMENT", naming="near"):
        rider.SearchPlaces(query="a", near=pb.LatLng(latitude=91))
    assert found(rider, "q1 " * 66) == []


def test_the_fleet_s_own_place_comes_first_until_it_is_deleted(city):
    operator, place = city.operator(), {"place_id": uuid.uuid4().hex, "location": in_city(20, 27).lat_lng}
    operator.PutFleetPlace(name="Quokka Yard", **place)
    assert found(operator, "quoka") == ["Quokka Yard"]
    try:
        put = operator.PutFleetPlace(name=" Hotel rank ", address="Wombat Mews", note="Side door", **place)
        assert put.name == "Hotel rank" and put in operator.ListFleetPlaces().places
        first = city.rider().SearchPlaces(query="hotel", near=in_city(8, 15).lat_lng).places[0]
        assert (first.address, first.note, first.location) == (
            "Hotel rank, Wombat Mews",
            "Side door",
            put.location,
        )
        assert found(operator, "rank wombat") == found(operator, "", in_city(20, 27)) == [first.address]
        assert found(operator, "quokka") == []
    finally:
        operator.DeleteFleetPlace(place_id=place["place_id"])
    operator.DeleteFleetPlace(place_id=place["place_id"])
    assert found(operator, "rank wombat") == []


def test_own_places_are_checked_and_listed_in_pages(world, here):
    operator, ids = world.operator(), [f"{uuid.uuid4().hex}" for _ in range(3)]
    good = {"place_id": ids[0], "name": "Depot", "location": here.lat_lng}
    for field, bad in [("name", ""), ("name", "--"), ("name", "a\nb"), ("place_id", ""), ("location", None)]:
        with refused("INVALID_ARGUMENT", naming=field):
            operator.PutFleetPlace(**good | {field: bad})
    for place_id in ids:
        operator.PutFleetPlace(**good | {"place_id": place_id})
    listed = (page := operator.ListFleetPlaces(page_size=2)).places[:]
    while page.next_page_token:
        listed += (page := operator.ListFleetPlaces(page_size=2, page_token=page.next_page_token)).places
    assert [place.place_id for place in listed if place.place_id in ids] == sorted(ids)


def test_the_generated_city_s_tiles_need_no_token_and_credit_nobody(city):
    anyone = Rest(city.endpoints["http"])
    about = anyone.get("/v1/public/map").json
    assert "attribution" not in about and about["southWest"] == {"latitude": 44, "longitude": -30}

    def tile(point, query=""):
        return anyone.get(
            "/v1/public/map/tiles/{zoom}/{x}/{y}".format(**tile_of(point, about["maxZoom"])) + query
        )

    kept = tile(in_city(10, 13.5), f"?version={about['version']}")
    assert all(word in kept.body for word in (b"Market Street", b"water", b"River Fare"))
    assert "max-age" in kept.headers["cache-control"]
    assert (tile(HOME).status, tile(HOME).body) == (200, b"")
    assert anyone.get("/v1/public/map/tiles/3/8/0").status == 400


def test_the_sea_is_on_the_right_of_a_coast_that_comes_in_pieces():
    box, island = Box(0, 0, 10, 10), [(4, 1), (5, 1), (5, 2), (4, 1)]
    eastward = [[(5, 6), (9, 5)], [(1, 5), (5, 6)]]
    [sea], islands = sea_and_islands([*eastward, island], box)
    assert sea == [(0, 5), (1, 5), (5, 6), (9, 5), (10, 5), (10, 0), (0, 0), (0, 5)] and islands == [island]
    [strait], _ = sea_and_islands([*eastward, [(9, 3), (1, 3)]], box)
    assert {y for _, y in strait} == {3, 5, 6}
    assert len(sea_and_islands([island], box)[0]) == 1 and sea_and_islands([], box) == ([], [])


def write_town(path, street):
    """Out of order, as an editor may leave a file."""
    ends = [HOME, HOME.moved(east_m=600), HOME.moved(north_m=15, east_m=100)]
    tags = [
        "",
        "",
        '<tag k="addr:housenumber" v="7"/><tag k="shop" v="x"/><tag k="name" v="A\\N&#9;&amp;B"/>',
    ]
    nodes = [
        f'<node id="{i}" lat="{at[0]}" lon="{at[1]}">{tags[i - 1]}</node>' for i, at in enumerate(ends, 1)
    ]
    road = f'<tag k="highway" v="primary"/><tag k="name" v="{street}"/>'
    way = f'<way id="1"><nd ref="1"/><nd ref="2"/>{road}</way>'
    path.write_text(f'<osm version="0.6">{"".join(reversed(nodes))}{way}</osm>')
    return path


@pytest.fixture(scope="module")
def town(start_module_stack, tmp_path_factory):
    first = write_town(tmp_path_factory.mktemp("map") / "town.osm", "Тверская улица")
    return start_module_stack(map=first, without=["matching", "location-gateway", "trail-writer"]), first


def import_map(url, map_file, **options):
    return flagfall("import-map", "--map", map_file, settings={"POSTGRES_URL": url}, **options)


def test_a_new_map_replaces_the_old_at_once_and_the_fleet_s_places_stay(town):
    (stack, map_file), seen, done = town, set(), threading.Event()
    operator = stack.operator()
    operator.PutFleetPlace(place_id="depot", name="Depot", location=HOME.lat_lng)
    before = operator.GetMap()
    assert before.attribution == "© OpenStreetMap contributors"
    for typed in ("тверская", "твреская", "тферскоя"):
        assert found(operator, typed) == ["Тверская улица"]
    assert found(operator, "a n b") == ["A\\N &B, 7 Тверская улица"]

    def keep_searching():
        while not done.wait(0.02):
            seen.add(tuple(found(operator, "7 улица")))

    (searching := threading.Thread(target=keep_searching)).start()
    try:
        write_town(map_file, "Новая улица")
        stack.up()
    finally:
        done.set()
        searching.join()
    # A search is several statements, so one may see both maps. None sees neither.
    assert all(seen) and set().union(*seen) - {"7 Новая улица"} == {"7 Тверская улица"}
    assert found(operator, "улица") == ["Новая улица"] and found(operator, "depot") == ["Depot"]
    assert operator.GetMap().version != before.version
    assert "Новая улица".encode() in operator.GetMapTile(**tile_of(HOME, 14)).data


def test_an_older_folder_whose_map_has_moved_says_how_to_get_addresses(town, tmp_path):
    stack, map_file = town
    write_town(map_file, f"Quay {uuid.uuid4().hex}")  # So that no other test has it in the cache.
    stack.up()
    shutil.rmtree(BUILD / "maps/imports" / stack.operator().GetMap().version)
    stack.sql("TRUNCATE street_map, places")
    moved = map_file.rename(tmp_path / "moved.osm")

    def up(*flags):
        usual = [*(f"--without={name}" for name in (*stack.without, "kafka")), "--owner-pid", os.getpid()]
        return flagfall("up", "--dir", stack.folder, *usual, *flags, settings=stack.kafka_settings)

    assert f"{map_file} has gone or changed. Give its place with --map" in up().stderr
    assert found(stack.operator(), "quay") == []
    up("--map", moved)
    assert len(found(stack.operator(), "quay")) == 1


def test_a_map_that_cannot_be_imported_changes_nothing(town, tmp_path):
    stack, _ = town
    before = stack.operator().GetMap()
    bad = {"junk.osm.pbf": ("junk", "osmium cannot"), "bare.osm": ('<osm version="0.6"/>', "no roads")}
    for name, (contents, complaint) in bad.items():
        (tmp_path / name).write_text(contents)
        result = import_map(stack.endpoints["postgres"], tmp_path / name, check=False)
        assert result.returncode == 1 and complaint in result.stderr and "Traceback" not in result.stderr
    assert stack.operator().GetMap() == before
    assert (
        "FLAGFALL_POSTGRES_URL" in flagfall("import-map", "--map", tmp_path / "bare.osm", check=False).stderr
    )


def test_a_role_that_is_no_superuser_can_restore_a_dump_and_import(town, tmp_path):
    stack, _ = town
    stack.sql("CREATE ROLE tenant LOGIN PASSWORD 'a@b'")
    stack.sql("CREATE DATABASE rented OWNER tenant")
    url = f"postgresql://tenant:a%40b@127.0.0.1:{urlsplit(stack.endpoints['postgres']).port}/rented"
    map_file = write_town(tmp_path / "other.osm", "Rue Étroite")
    assert "Start this release's ride service" in import_map(url, map_file, check=False).stderr

    tool("pg_dump", "--format=custom", "--file", tmp_path / "dump", stack.endpoints["postgres"])
    tool("pg_restore", "--no-owner", "--exit-on-error", "--dbname", url, tmp_path / "dump")
    assert "has been imported" in import_map(url, map_file).stdout
    assert "already" in import_map(url, map_file).stdout
    assert "ETROITE" in tool("psql", "-Xc", "SELECT * FROM place_spellings('etrote', 1)", url).stdout


@pytest.mark.parametrize("way", mistyping.WAYS)
def test_on_monaco_95_percent_of_names_are_in_the_first_five(town, tmp_path, way):
    stack, monaco = town[0], shared_file("roads/monaco.osm.pbf")
    import_map(stack.endpoints["postgres"], monaco)
    names = mistyping.names_in(monaco, tmp_path)
    missed = list(mistyping.misses(stack.operator(), names, way, seed=1))
    assert len(names) > 700 and len(missed) <= 0.05 * len(names), missed


def test_on_monaco_a_new_fleet_starts_in_town_and_finds_what_callers_say(town):
    operator = town[0].operator()
    import_map(town[0].endpoints["postgres"], shared_file("roads/monaco.osm.pbf"))
    assert Point(43.738, 7.424).distance_m(operator.GetFleet().center) < 1500
    said = {"casino": "Casino de Monte Carlo", "l'hermitage": "Hermitage", "st devote": "Sainte-Dévote"}
    said |= dict.fromkeys(("monaco gare", "monte carlo station"), "Monaco - Monte Carlo")
    for query, name in said.items():
        assert any(address.startswith(name) for address in found(operator, query)[:5]), found(operator, query)
