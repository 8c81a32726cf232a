"""No ride starts or ends in a tunnel, though a car can drive in one. test_router.c has the other roads."""

import hashlib
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from launcher import city, osrm
from support import Point, in_city, stays_true, wait_until
from support.programs import BUILD, flagfall, shared_file

# A tunnel runs east from MOUTH, under the city and out beyond it. It has no other way in or out.
MOUTH, DEEP_INSIDE = in_city(0, 0), in_city(0, 0).moved(north_m=80, east_m=6000)
# The shop is right above the tunnel, and 21 m from the street.
SHOP, KERB = MOUTH.moved(north_m=21, east_m=1575), MOUTH.moved(east_m=1575)


@pytest.fixture(scope="module")
def map_file(tmp_path_factory):
    head, ways = city.osm_xml().split("<way", 1)
    node = f'<node id="9000" lat="{DEEP_INSIDE.latitude:.7f}" lon="{DEEP_INSIDE.longitude:.7f}"/>'
    tags = '<tag k="highway" v="primary"/><tag k="tunnel" v="yes"/><tag k="maxspeed" v="120"/>'
    tunnel = f'<way id="9000"><nd ref="1"/><nd ref="9000"/>{tags}</way></osm>'
    path = tmp_path_factory.mktemp("map") / "tunnel.osm"
    path.write_text(f"{head}{node}<way{ways.replace('</osm>', tunnel)}")
    return path


def in_release_without_profiles(map_file):
    """What that release called the folder of a prepared map."""
    release = hashlib.sha256((BUILD / "deps/osrm/.installed").read_bytes()).hexdigest()[:8]
    return f"{osrm.fingerprint(map_file)}-{release}"


@pytest.fixture(scope="module")
def stack(start_module_stack, tmp_path_factory, map_file):
    """In a folder where the map was prepared by another profile, which must not be used."""
    folder = tmp_path_factory.mktemp("stack")
    (folder / "maps" / in_release_without_profiles(map_file)).mkdir(parents=True)
    own_copy = shutil.copy(map_file, tmp_path_factory.mktemp("map"))
    return start_module_stack(map=own_copy, folder=folder, without=["trail-writer"], OFFER_WINDOW_MS=30_000)


def seconds(duration):
    return duration.ToMilliseconds() / 1000


def test_a_quote_keeps_to_the_street(stack):
    rider, away = stack.rider(), in_city(5, 10)
    assert rider.quote(away, SHOP).distance_meters == pytest.approx(
        rider.quote(away, KERB).distance_meters, abs=5
    )
    assert rider.quote(SHOP, away).distance_meters == pytest.approx(
        rider.quote(KERB, away).distance_meters, abs=5
    )


@pytest.mark.parametrize("directed", [False, True])
def test_a_car_in_the_tunnel_is_timed_to_the_street(stack, directed):
    """The car is 1.9 km from any street. By the tunnel alone it would take under half the time."""
    rider, operator, driver = stack.rider(), stack.operator(), stack.driver(DEEP_INSIDE)
    tunnel_s = 6000 / (0.8 * 120 / 3.6)  # OSRM drives at 80% of the limit.
    hairpin_s = 20 + 7.5  # car.lua's u_turn_penalty and turn_penalty.
    expected_s = pytest.approx(tunnel_s + hairpin_s + seconds(rider.quote(MOUTH, KERB).duration), abs=10)
    fare = operator.quote(SHOP, in_city(5, 10))
    ride = operator.request(fare, rider_id=rider.id, driver_id=driver.id if directed else "")

    offer = driver.await_offer()
    assert seconds(offer.pickup_eta) == expected_s
    driver.accept(offer)
    watch = rider.watch(ride)
    wait_until(lambda: any(seconds(each.pickup_eta) == expected_s for each in list(watch.messages)), "an ETA")
    operator.CancelRide(ride_id=ride.ride_id)
    driver.disconnect()


def up(stack, *flags):
    usual = ["--without=trail-writer", "--without=kafka", "--owner-pid", os.getpid()]
    return flagfall("up", "--dir", stack.folder, *usual, *flags, settings=stack.kafka_settings)


def test_a_new_map_and_a_damaged_file_need_no_restart_of_the_services(stack, map_file, tmp_path):
    def await_loads(count):
        wait_until(lambda: stack.log("matching").count("travel times loaded") == count, f"load {count}")

    source, pids = stack.status["map"], stack.refresh()["pids"]
    bridged = tmp_path / "bridged.osm"
    banks = "".join(f'<nd ref="{1 + 10 * city.COLUMNS + column}"/>' for column in (13, 14))
    bridge = (
        f'<way id="9001">{banks}<tag k="highway" v="primary"/><tag k="name" v="Toll Bridge"/></way></osm>'
    )
    (forgotten := stack.folder / "maps/0123456789abcdef-1-1").mkdir()
    bridged.write_text(map_file.read_text().replace("</osm>", bridge))
    quoter, fares = stack.rider(), []
    with ThreadPoolExecutor() as thread:
        loading = thread.submit(up, stack, "--map", bridged)
        while not wait([loading], timeout=0.05).done:
            fares.append(quoter.quote(in_city(10, 13), in_city(10, 14)))
    loading.result()
    assert fares and not any(fare.estimated for fare in fares)
    assert quoter.SearchPlaces(query="toll bridge").places[0].address.startswith("Toll Bridge")
    assert Path(stack.status["places"]).exists() and not forgotten.exists()
    await_loads(2)
    assert [name for name, now in stack.refresh()["pids"].items() if now != pids[name]] == ["osrm"]

    rider, driver = stack.rider(), stack.driver(in_city(10, 13))
    ride = rider.book(in_city(10, 14), in_city(4, 4))
    assert seconds(driver.await_offer().pickup_eta) < 20  # By the old bridges it takes minutes.
    assert seconds(rider.quote(driver.position, in_city(10, 14)).duration) < 20
    rider.CancelRide(ride_id=ride.ride_id)
    driver.disconnect()

    os.truncate(stack.folder / "travel-times", 1000)
    wait_until(lambda: "damaged or cut short" in stack.log("matching"), "a complaint")
    up(stack, "--map", source)
    await_loads(3)
    stack.refresh()


@pytest.mark.parametrize("replacement", [None, "another map"])
def test_an_older_map_serves_on_when_its_file_is_lost(stack, map_file, replacement):
    source, prepared = Path(stack.status["map"]), Path(stack.status["places"]).parent
    older = prepared.with_name(in_release_without_profiles(map_file))
    stack.stop("osrm")
    prepared.replace(older)
    source.unlink(missing_ok=True)
    if replacement:
        source.write_text(replacement)

    assert f"{source} has gone or changed" in up(stack).stderr
    assert stack.refresh()["pids"]["osrm"] and Path(stack.status["places"]).parent == older


def test_the_replay_keeps_to_the_street(map_file, tmp_path):
    """Its one car starts at the pickup, and the trip's 300 s are fitted to the route."""

    def replay(place):
        ends = ",".join(map(str, [*place, *in_city(5, 10)]))
        trips = tmp_path / "trips.csv"
        trips.write_text(f"time,duration_s,from_lat,from_lng,to_lat,to_lng\n1700000000,300,{ends}\n")
        return json.loads(flagfall("replay", "--json", "--map", map_file, "--trips", trips).stdout)

    at_shop = replay(SHOP)
    assert at_shop["travel_scale"] == pytest.approx(replay(KERB)["travel_scale"], rel=0.01)
    assert at_shop["mean_wait_s"] < 1


def test_a_shop_above_a_tunnel_in_monaco(start_stack):
    stack = start_stack(map=shared_file("roads/monaco.osm.pbf"), without=["matching", "trail-writer"])
    fare = stack.rider().quote(Point(43.7347, 7.4206), Point(43.7342605, 7.4179639))
    assert fare.distance_meters == pytest.approx(1065, abs=15)
    # Some of the points at which the travel times are compared with OSRM's map are in tunnels.
    stays_true(lambda: "another map" not in stack.log("ride"), 2)
