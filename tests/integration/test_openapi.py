"""openapi.json, against the protos, a stock validator and the running API."""

import json
import re

import pytest

from support import BUILD
from support.api import METHODS
from support.programs import run
from support.rest import Rest, trip

FILE = BUILD / "share/openapi.json"
VALIDATORS = BUILD / "deps/openapi/bin"
# Reads [schema, value] pairs. A field that the description lacks is a fault here, though not for a client.
CHECK_VALUES = """
import json, sys
from openapi_schema_validator import validate
components, pairs = json.load(sys.stdin)
for schema in components["schemas"].values():
    schema["additionalProperties"] = False
for schema, value in pairs:
    validate(value, schema | {"components": components})
"""


@pytest.fixture(scope="module")
def description():
    return json.loads(FILE.read_text())


@pytest.fixture(scope="module")
def operations(description):
    """(HTTP method, path, operation), by the name of the gRPC method."""
    paths = description["paths"].items()
    return {it["operationId"]: (verb.upper(), path, it) for path, item in paths for verb, it in item.items()}


def test_it_is_valid_and_is_served(world):
    assert run(VALIDATORS / "openapi-spec-validator", FILE).stdout.endswith("OK\n")
    assert Rest(world.endpoints["http"]).get("/openapi.json").body == FILE.read_bytes()


def test_it_has_every_public_method_but_the_drivers_stream(operations):
    public = {name: method for name, method in METHODS.items() if method.path.startswith("/flagfall.v1.")}
    assert operations.keys() == public.keys() - {"Connect"}

    verb, path, booking = operations["RequestRide"]
    assert (verb, path) == ("POST", "/v1/rides") and booking["description"].startswith("Books a fare.")
    assert [(it["name"], it["in"]) for it in booking["parameters"]] == [("Idempotency-Key", "header")]


FROM_PUBLIC_METHODS = "LINK_NOT_FOUND|TRACKER_KEY_INVALID|secret is required"


def sample(schema, description):
    if "$ref" in schema:
        return description["components"]["schemas"][schema["$ref"].rpartition("/")[2]]["enum"][1]
    if schema["type"] == "array":
        return sample(schema["items"], description)
    by_format = {"date-time": "2026-03-10T07:00:00Z"}.get(schema.get("format"))
    return by_format or schema.get("examples", ["true" if schema["type"] == "boolean" else "1"])[0]


def test_each_operation_reaches_its_own_method_with_all_its_parameters(world, description, operations):
    # No public method is for this role, and the refusal names the one that was called.
    matcher = Rest.of(world.user("matcher"))
    for name, (verb, path, operation) in operations.items():
        in_query = [it for it in operation["parameters"] if it["in"] == "query"]
        query = "&".join(f"{it['name']}={sample(it['schema'], description)}" for it in in_query)
        body = {} if "requestBody" in operation else None
        answer = matcher.call(verb, f"{re.sub(r'{\w+}', '1', path)}?{query}", body)
        if path.startswith("/v1/public/"):
            # These look at no token, so it is the method itself that answers.
            assert answer.status == 200 or re.search(FROM_PUBLIC_METHODS, answer.body.decode()), name
        else:
            assert answer.json["message"] == f"the role matcher may not call {name}"


def test_real_requests_and_answers_fit_their_schemas(world, here, description, operations):
    operator, driver = Rest.of(world.operator()), world.driver(here, rating=4.5)
    pairs = []

    def schema_in(part):
        return part["content"]["application/json"]["schema"]

    def call(name, body=None, **variables):
        verb, path, operation = operations[name]
        answer = operator.call(verb, path.format(**variables), body).ok
        pairs.append((schema_in(operation["responses"]["200"]), answer))
        pairs.extend([(schema_in(operation["requestBody"]), body)] if body else [])
        return answer

    fare = call("QuoteFare", trip(here, here.moved(north_m=900)))
    ride_id = call("RequestRide", {"fareId": fare["fareId"], "idempotencyKey": "one"})["rideId"]
    driver.accept(driver.await_offer())
    driver.advance(ride_id, "ARRIVE", "START", "COMPLETE")
    for name in ("GetRide", "WatchRide", "ListRideEvents", "ExplainRide", "GetDriver"):
        assert call(name, rideId=ride_id, driverId=driver.id)
    pairs.append(
        (schema_in(description["components"]["responses"]["Error"]), operator.get("/v1/rides/1").json)
    )
    run(VALIDATORS / "python", "-c", CHECK_VALUES, input=json.dumps([description["components"], pairs]))
