"""The stack's HTTP address: REST, gRPC-Web and the console's files."""

import base64
import gzip
import json
import math
import re
import struct
import uuid
import zlib
from urllib.parse import quote, urlencode

import pytest

from support import BUILD, in_city, pb
from support.api import METHODS
from support.by_hand import from_now
from support.rest import GRPC_WEB, Rest, framed, trip

# What curl -d sends.
FORM = {"content-type": "application/x-www-form-urlencoded"}


@pytest.fixture
def operator(world):
    return Rest.of(world.operator())


@pytest.fixture
def anyone(world):
    return Rest(world.endpoints["http"])


def read_frame(response):
    _, length = struct.unpack("!BI", response.read(5))
    return response.read(length)


def lines_of(response):
    """Without waiting for more than has come."""
    inflate = zlib.decompressobj(wbits=31).decompress if response.headers["content-encoding"] else bytes
    rest = b""
    while data := response.read1():
        *lines, rest = (rest + inflate(data)).split(b"\n")
        yield from lines


def test_a_booking_is_repeated_by_its_idempotency_key(world, here):
    rider = Rest.of(world.rider())
    first, second = (rider.call("POST", "/v1/fares", trip(here, here.moved(900)), FORM).ok for _ in range(2))
    assert int(first["price"]["minorUnits"]) > 0 and first["duration"].endswith("s")

    def book(fare, **headers):
        return rider.call("POST", "/v1/rides", {"fareId": fare["fareId"]}, FORM | headers)

    key = {"Idempotency-Key": "first tap"}
    assert book(first).refusal == (400, "INVALID_FIELD")
    ride = book(first, **key).ok
    assert "ended" not in ride, "default values are left out"
    assert book(first, **key).ok["rideId"] == ride["rideId"]
    assert book(second, **key).refusal == (400, "IDEMPOTENCY_KEY_REUSED")
    assert rider.call("POST", f"/v1/rides/{ride['rideId']}:cancel").ok["ended"]


def test_a_booking_ahead_is_changed_started_with_its_code_and_driven_by_way_of_its_stop(world, here):
    app, stop = world.driver(here), {"location": here.moved(east_m=500)._asdict(), "address": "Chemist"}
    rider, driver = Rest.of(world.rider()), Rest.of(app)

    def quote(north_m, **fields):
        body = trip(here, here.moved(north_m)) | {"stops": [stop]} | fields
        return {"fareId": rider.call("POST", "/v1/fares", body).ok["fareId"]}

    def act(user, verb, **body):
        return user.call("POST", f"/v1/rides/{ride['rideId']}:{verb}", body)

    tomorrow = from_now(days=1).strftime("%FT%TZ")
    options = {"idempotencyKey": "one", "usePickupCode": True, "maxWait": "600s"}
    ride = rider.call("POST", "/v1/rides", quote(900, pickupTime=tomorrow) | options).ok
    assert (ride["state"], ride["fare"]["pickupTime"]) == ("RIDE_STATE_SCHEDULED", tomorrow)
    changed = act(rider, "change", **quote(2000), expectedVersion=ride["version"]).ok
    assert changed["state"] == "RIDE_STATE_REQUESTED" and changed["fare"]["price"] != ride["fare"]["price"]

    app.fetch(app.accept(app.await_offer()))
    assert act(driver, "advance", action="RIDE_ACTION_START").refusal == (400, "PICKUP_CODE_REQUIRED")
    assert act(driver, "advance", action="RIDE_ACTION_START", pickupCode=ride["pickupCode"]).ok
    (reached,) = act(driver, "advance", action="RIDE_ACTION_REACH_STOP", stopIndex=0).ok["stops"]
    assert reached["place"] == stop and reached["reachTime"]
    assert act(driver, "advance", action="RIDE_ACTION_COMPLETE").ok["finalPrice"] == changed["fare"]["price"]
    assert act(rider, "change", **quote(3000)).refusal == (400, "WRONG_STATE")


def test_a_stop_that_is_off_the_map_is_named(city):
    rider, near, far = Rest.of(city.rider()), in_city(2, 2), in_city(0, 0).moved(north_m=-20_000)

    def refusal(pickup, *stops, destination=near):
        places = [{"location": stop._asdict()} for stop in stops]
        answer = rider.call("POST", "/v1/fares", trip(pickup, destination) | {"stops": places})
        return *answer.refusal, answer.json["message"]

    assert refusal(near, far, near) == (400, "STOP_OFF_MAP", "stops[0] is off the map")
    assert refusal(near, in_city(3, 3), far) == (400, "STOP_OFF_MAP", "stops[1] is off the map")
    assert refusal(far, near)[1] == "PICKUP_OFF_MAP"
    assert refusal(near, near, destination=far)[1] == "DESTINATION_OFF_MAP"


def test_the_services_refusals_have_http_codes(world, here, operator, anyone):
    rider = world.rider()
    ride = rider.book(here)
    assert anyone.get("/v1/rides").refusal == (401, "TOKEN_MISSING")
    assert Rest.of(rider).get("/v1/fleet/payments").refusal == (403, "ROLE_NOT_ALLOWED")
    for verb in ("", ":watch"):
        assert Rest.of(world.rider()).get(f"/v1/rides/{ride.ride_id}{verb}").refusal == (
            404,
            "RIDE_NOT_FOUND",
        )
    stale = {"resolution": "RESOLUTION_CANCEL", "expectedVersion": "99", "note": "too late"}
    resolved = operator.call("POST", f"/v1/fleet/rides/{ride.ride_id}:resolve", stale)
    assert resolved.refusal == (409, "RIDE_CHANGED")


@pytest.mark.parametrize(
    ("method", "path", "body", "refusal", "naming"),
    [
        ("GET", "/v1/taxis", None, (404, "UNKNOWN_ROUTE"), "/openapi.json"),
        ("DELETE", "/v1/rides/1", None, (404, "UNKNOWN_ROUTE"), "method"),
        ("POST", "/flagfall.v1.RideService/ListRides", {}, (404, "UNKNOWN_ROUTE"), "path"),
        ("POST", "/v1/fares", b'{"pickup": ', (400, "MALFORMED_REQUEST"), "EOF"),
        ("POST", "/v1/fares", b"pickup=here", (400, "MALFORMED_REQUEST"), "pickup"),
        ("POST", "/v1/fares", b'{"vehicleType": "\xff"}', (400, "MALFORMED_REQUEST"), "UTF-8"),
        ("POST", "/v1/fares", {"passengers": "two"}, (400, "MALFORMED_REQUEST"), "passengers"),
        ("POST", "/v1/rides", {"paymentMethod": "CRAD"}, (400, "MALFORMED_REQUEST"), "CRAD"),
        ("GET", "/v1/rides?pageSise=1", None, (400, "MALFORMED_REQUEST"), "pageSise"),
        ("POST", "/v1/fares", {"pasengers": 2}, (400, "MALFORMED_REQUEST"), "pasengers"),
        ("POST", "/v1/fares", {"pickup": {"location": {"lat": 1}}}, (400, "MALFORMED_REQUEST"), '"lat"'),
        (
            "POST",
            "/v1/drivers/location",
            {"backlog": {"pings": [{"tme": 1}]}},
            (400, "MALFORMED_REQUEST"),
            "tme",
        ),
        ("POST", "/v1/fares", b'{"passengers": 1, "passengers": 2}', (400, "MALFORMED_REQUEST"), "duplicate"),
        ("GET", "/v1/cars:nearby?center.lat=1", None, (400, "MALFORMED_REQUEST"), "center.lat"),
        ("GET", "/v1/rides?pageSize=1&pageSize=2", None, (400, "MALFORMED_REQUEST"), "more than once"),
        ("GET", "/v1/rides?pageSize=many", None, (400, "MALFORMED_REQUEST"), "many"),
        ("POST", "/v1/fares", {"vehicleType": "x" * (4 << 20)}, (413, "REQUEST_TOO_LARGE"), "4 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_its_own_refusals_look_the_same(operator, method, path, body, refusal, naming):
    answer = operator.call(method, path, body)
    assert answer.refusal == refusal and naming in answer.json["message"]
    assert answer.headers["x-request-id"]


def test_every_route_refuses_an_unknown_field_by_name(operator):
    paths = operator.get("/openapi.json").ok["paths"]
    routes = [(method.upper(), re.sub(r"{.*?}", "1", path)) for path in paths for method in paths[path]]
    assert ("POST", "/v1/fleet/rides/1:refund") in routes
    for method, path in routes:
        for answer in (operator.call(method, path, {"amuont": 1}), operator.call(method, f"{path}?amuont=1")):
            assert answer.refusal == (400, "MALFORMED_REQUEST") and "amuont" in answer.json["message"], path


@pytest.mark.parametrize("odd", ["a/b", "a b+c", "a:watch", "100%2F", "a?b#c&d", "../..", "車 é"])
def test_an_id_can_hold_any_character(world, operator, odd):
    driver_id = f"{uuid.uuid4().hex[:8]}{odd}"
    path = f"/v1/fleet/drivers/{quote(driver_id, safe='')}"
    assert operator.call("PUT", path, {"driverId": "the path wins", "plate": odd}).ok["driverId"] == driver_id
    assert operator.get(path).ok["plate"] == world.operator().GetDriver(driver_id=driver_id).plate == odd
    assert operator.get(f"/v1/drivers/earnings?{urlencode({'driverId': driver_id})}").status == 200


def test_a_query_can_hold_nested_fields_and_masks(world, here, operator):
    driver = world.driver(here, suspended=False, plate="T 1")
    query = urlencode({"center.latitude": here.latitude, "center.longitude": here.longitude, "limit": 5})
    assert [car["driverId"] for car in operator.get(f"/v1/fleet/drivers:search?{query}").ok["drivers"]] == [
        driver.id
    ]
    changed = operator.call("PUT", f"/v1/fleet/drivers/{driver.id}?updateMask=displayName,plate", {}).ok
    assert "plate" not in changed
    by_protos_names = f"/v1/fleet/drivers/{driver.id}?update_mask=display_name"
    assert operator.call("PUT", by_protos_names, {"display_name": "Ann"}).ok["displayName"] == "Ann"
    assert operator.get("/v1/rides?states=RIDE_STATE_COMPLETED&states=1").status == 200


@pytest.mark.parametrize("headers", [{}, {"accept-encoding": "gzip"}], ids=["plain", "gzip"])
def test_a_watch_is_a_line_for_each_message_as_it_comes(world, here, headers):
    driver, rider = world.driver(here), world.rider()
    ride = rider.book(here.moved(north_m=100))
    with Rest.of(rider).open("GET", f"/v1/rides/{ride.ride_id}:watch", headers=headers) as response:
        assert response.headers["content-encoding"] == headers.get("accept-encoding")
        messages = map(json.loads, lines_of(response))
        assert next(messages)["ride"]["rideId"] == ride.ride_id
        driver.accept(driver.await_offer())
        assert next(m for m in messages if "driverPosition" in m)["driverPosition"]["driverId"] == driver.id
        driver.advance(ride, "ARRIVE", "START", "COMPLETE")
        assert list(messages)[-1]["ride"]["state"] == "RIDE_STATE_COMPLETED"


def test_headers_that_grpc_would_refuse_cost_no_call(world, here, operator):
    rider = world.rider()
    ride = rider.book(here)
    with Rest.of(rider).open("GET", f"/v1/rides/{ride.ride_id}:watch") as watch:
        for headers in ({"cookie": "a=" + "b" * 30_000}, {"trace-bin": "!!"}, {"odd*name": "1"}):
            assert operator.get("/v1/rides?pageSize=1", headers).status == 200
        # These would fail their calls, on a connection to the service that the watch shares.
        for headers in ({"padding": "a" * 30_000}, {"grpc-timeout": "soon"}, {"grpc-encoding": "braille"}):
            assert "code" in operator.get("/v1/rides/none", headers).json
        rider.CancelRide(ride_id=ride.ride_id)
        assert json.loads(list(lines_of(watch))[-1])["ride"]["ended"]


def test_a_road_tile_comes_as_its_own_bytes(city):
    place, tiles = in_city(10, 10), 2**14
    x = int((place.longitude + 180) / 360 * tiles)
    y = int((1 - math.asinh(math.tan(math.radians(place.latitude))) / math.pi) / 2 * tiles)
    expected = city.operator().GetRoadTile(zoom=14, x=x, y=y)
    answer = Rest.of(city.operator()).get(f"/v1/fleet/roads/14/{x}/{y}", {"accept-encoding": "gzip"})
    assert (answer.status, answer.headers["content-type"]) == (200, expected.content_type)
    assert gzip.decompress(answer.body) == expected.data and b"speeds" in expected.data
    assert Rest.of(city.operator()).get("/v1/fleet/roads/2/0/0").refusal == (400, "INVALID_FIELD")


def test_grpc_web_calls_streams_and_fails(world, here):
    rider = world.rider()
    ride, web = rider.book(here), Rest.of(rider)
    request = framed(pb.GetRideRequest(ride_id=ride.ride_id))
    with web.open("POST", "/flagfall.v1.RideService/WatchRide", request, GRPC_WEB) as watch:
        assert pb.WatchRideResponse.FromString(read_frame(watch)).ride.ride_id == ride.ride_id
        with web.open("POST", "/flagfall.v1.RideService/CancelRide", request, GRPC_WEB) as cancel:
            assert pb.Ride.FromString(read_frame(cancel)).state == pb.RIDE_STATE_CANCELLED
        assert watch.read().endswith(b"grpc-status:0\r\n")

    as_text = {"content-type": "application/grpc-web-text"}
    refused = web.call("POST", "/flagfall.v1.FleetService/ExplainRide", base64.b64encode(request), as_text)
    assert refused.headers["grpc-status"] == "7"
    assert b"ROLE_NOT_ALLOWED" in base64.b64decode(refused.headers["grpc-status-details-bin"] + "==")


def test_no_path_or_content_type_leads_to_an_internal_method(world):
    paths = [method.path for method in METHODS.values() if ".internal." in method.path]
    assert "/flagfall.internal.v1.DispatchService/ProposeOffers" in paths
    matcher = Rest.of(world.user("matcher"))
    for path in [*paths, "/flagfall.v1.LocationService/Connect"]:
        for kind in ("application/json", "application/grpc", GRPC_WEB["content-type"]):
            answer = matcher.call("POST", path, bytes(5), {"content-type": kind, "te": "trailers"})
            assert "UNKNOWN_ROUTE" in answer.headers.get("grpc-message", answer.body.decode()), (path, kind)
        detour = matcher.call("POST", f"/flagfall.v1.RideService/..{path}", bytes(5), GRPC_WEB)
        assert detour.headers["grpc-status"] == "12"


def test_other_sites_may_call_with_a_token_but_never_with_cookies(anyone):
    origin = {"origin": "https://app.example"}
    asked = anyone.call("OPTIONS", "/v1/rides/1", headers=origin | {"access-control-request-method": "PATCH"})
    assert asked.status == 200 and "PATCH" in asked.headers["access-control-allow-methods"]
    assert {"authorization", "idempotency-key"} < set(
        asked.headers["access-control-allow-headers"].split(", ")
    )
    for answer in (asked, anyone.get("/v1/rides", origin), anyone.get("/v1/rides?a=1", origin)):
        assert answer.headers["access-control-allow-origin"] == origin["origin"]
        assert "access-control-allow-credentials" not in answer.headers


def test_the_console_is_served_whole_and_runs_only_its_own_scripts(anyone):
    assert [anyone.get(path).headers["location"] for path in ("/", "/console")] == ["/console/"] * 2
    folder = BUILD / "share/console"
    for file in filter(lambda file: file.is_file(), folder.rglob("*")):
        assert anyone.get(f"/console/{file.relative_to(folder)}").body == file.read_bytes()

    page = anyone.get("/console/")
    assert page.body == (folder / "index.html").read_bytes()
    assert page.headers["content-type"] == "text/html; charset=utf-8"
    policy = page.headers["content-security-policy"]
    assert "default-src 'self';" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert page.headers["x-content-type-options"] == "nosniff"
    assert anyone.get("/console/", {"if-none-match": page.headers["etag"]}).status == 304
    assert anyone.get("/console/../api.pb").refusal == (404, "UNKNOWN_ROUTE")


def test_it_logs_no_token_query_or_complaint(world, operator):
    operator.get("/v1/rides?secret=1")
    (line,) = map(json.loads, world.log("envoy").splitlines())
    assert (line["service"], line["level"], line["message"]) == ("http", "info", "listening")
