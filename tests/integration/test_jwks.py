"""Users' tokens from an identity provider, whose keys change and whose server comes and goes."""

import contextlib
import http.server
import ssl
import subprocess
import threading
import time
from types import SimpleNamespace

import grpc
import pytest

from launcher import ports
from support import BUILD, Stack, User, flagfall, pb, reason_of, refused, wait_until
from support.api import sign_token
from support.apps import DriverApp, Operator, Rider
from support.keys import Certificate, SigningKey, key_set
from support.programs import environment
from support.waiting import PATIENCE_S

MAX_BYTES = 2**20


class Provider(http.server.ThreadingHTTPServer):
    """Serves `answer`, a status and a body, over TLS. With None, it leaves requests unanswered."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests += 1
            if not (answer := self.server.answer):
                self.rfile.read()
                return
            self.send_response(answer[0])
            if len(answer[1]) < MAX_BYTES:  # The limit must hold without being told the length.
                self.send_header("Content-Length", len(answer[1]))
            self.end_headers()
            self.wfile.write(answer[1].encode())

        def log_message(self, *arguments):
            pass

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.authority = Certificate.authority(folder)
        self.url = f"https://127.0.0.1:{self.server_port}/keys"
        self.answer, self.requests = (404, ""), 0
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self.authority.issue())
        self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def handle_error(self, request, client_address):
        pass  # A service hangs up on an answer that is too long, or a certificate that it does not trust.

    @property
    def settings(self):
        return {"JWKS_URL": self.url, "JWKS_CA_FILE": self.authority.file}

    def publish(self, *keys):
        self.answer = (200, key_set(*keys))


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    rsa, ec, spare = (SigningKey(folder, algorithm) for algorithm in ("RS256", "ES256", "ES256"))
    return SimpleNamespace(rsa=rsa, ec=ec, spare=spare, weak=SigningKey(folder, "RS256", bits=1024))


def serve(folder):
    with Provider(folder) as provider:
        threading.Thread(target=provider.serve_forever, args=(0.05,), daemon=True).start()
        yield provider
        provider.shutdown()


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    yield from serve(tmp_path_factory.mktemp("provider"))


@pytest.fixture(scope="module")
def module_stack(start_module_stack, provider, keys):
    provider.publish(keys.weak, keys.rsa, keys.ec)
    return start_module_stack(**provider.settings, JWKS_REFRESH_MS=1000, JWT_AUDIENCE="flagfall, driver-app")


@pytest.fixture
def stack(module_stack, provider, keys):
    """With the usual keys, whatever the last test published."""
    provider.publish(keys.weak, keys.rsa, keys.ec)
    await_verdict(module_stack, keys.ec.token("driver"), None)
    wait_until(lambda: module_stack.http_get("ride", "/readyz")[0] == 200, "the ride service to be ready")
    return module_stack


@contextlib.contextmanager
def another_ride_service(stack, **settings):
    """On the stack's servers, with other keys. Yields a stack of that one process, ready or not."""
    address, metrics = (f"127.0.0.1:{ports.choose()}" for _ in range(2))
    variables = environment(
        LISTEN=address,
        METRICS_LISTEN=metrics,
        JWT_SECRET=stack.status["jwt"]["secret"],
        POSTGRES_URL=stack.endpoints["postgres"],
        REDIS_ADDRESS=stack.endpoints["redis"],
        **stack.kafka_settings,
        TRAIL_WRITER=stack.process("trail-writer")["address"],
        **settings,
    )
    view = Stack(stack.folder)
    view.status = {"processes": [{"name": "ride", "address": address, "metrics": f"http://{metrics}"}]}

    def reaches_postgres():
        with contextlib.suppress(ConnectionError):
            return "PostgreSQL: up" in view.http_get("ride", "/readyz")[1]

    with subprocess.Popen(
        [BUILD / "bin/flagfall-ride"], env=variables | {"no_proxy": "127.0.0.1"}
    ) as process:
        try:
            wait_until(reaches_postgres, "another ride service")
            yield view
            process.terminate()
            assert process.wait(PATIENCE_S) == 0
        finally:
            view.close()
            process.kill()


def verdict(stack, token):
    """The reason that a user's token is refused with, or None."""
    try:
        User(stack, "someone", token).ListRides()
    except grpc.RpcError as error:
        return reason_of(error) or error.code().name
    return None


def await_verdict(stack, token, expected):
    wait_until(lambda: verdict(stack, token) == expected, f"the token to get {expected or 'in'}")


def await_trouble(stack, trouble):
    def has_trouble():
        status, text = stack.http_get("ride", "/readyz")
        return status == 503 and any(
            line.startswith("JWKS: ") and trouble in line for line in text.splitlines()
        )

    wait_until(has_trouble, f"readiness to say {trouble}")


def test_a_ride_completes_on_the_providers_tokens(stack, keys, here):
    operator = Operator(stack, "olga", keys.rsa.token("operator", "olga"))
    rider = Rider(stack, "ada", keys.rsa.token("rider", "ada"))
    operator.PutDriver(driver=pb.Driver(driver_id="car-7"))
    driver = DriverApp(stack, "car-7", keys.ec.token(["driver"], "car-7", aud="driver-app"), here).connect()
    ride = rider.book(here.moved(north_m=200))
    driver.accept(driver.await_offer())
    ride = driver.advance(ride, "ARRIVE", "START", "COMPLETE")
    driver.disconnect()
    assert (ride.state, ride.rider_id) == (pb.RIDE_STATE_COMPLETED, "ada")


@pytest.mark.parametrize("kind", ["rsa", "ec"])
@pytest.mark.parametrize(
    ("changes", "naming"),
    [
        ({"iss": "someone else"}, "iss"),
        ({"aud": "something else"}, "aud"),
        ({"exp": 1}, "expired"),
        ({"exp": None}, "exp"),
        ({"nbf": 4_000_000_000}, "nbf"),
        ({"header": {"alg": "none"}}, "algorithm"),
        ({"header": {"alg": None}}, "algorithm"),
        ({"header": {"alg": "RS512"}}, "algorithm"),
        ({"header": {"kid": "another"}}, "kid"),
        ({"header": {"crit": ["b64"]}}, "crit"),
    ],
)
def test_a_bad_token_is_told_why(stack, keys, kind, changes, naming):
    with refused("UNAUTHENTICATED", naming=naming):
        User(stack, "ada", getattr(keys, kind).token("rider", **changes)).ListRides()


def test_a_signature_must_be_the_named_keys_and_cover_the_claims(stack, keys):
    assert verdict(stack, keys.spare.token("rider", header={"kid": keys.ec.id})) == "TOKEN_INVALID"
    for key in (keys.rsa, keys.ec):
        signed, signature = key.token("operator").rsplit(".", 1)[0], key.token("rider").rsplit(".", 1)[1]
        assert verdict(stack, f"{signed}.{signature}") == "TOKEN_INVALID"
        assert verdict(stack, f"{signed}.") == "TOKEN_INVALID"


def test_a_keys_type_decides_its_algorithm(stack, keys):
    assert verdict(stack, keys.rsa.token("rider", header={"alg": "ES256"})) == "TOKEN_KEY_UNKNOWN"
    claims = {"sub": "ada", "role": "gateway", "iss": "flagfall", "aud": "flagfall", "exp": time.time() + 600}
    with refused("UNAUTHENTICATED", naming="not signed"):
        User(stack, "ada", sign_token(keys.rsa.public_pem, claims)).ReadDrivers()


def test_a_token_needs_no_kid_where_there_is_one_key_of_its_kind(stack, keys):
    assert verdict(stack, keys.rsa.token("rider", header={"kid": None})) is None


def test_a_weak_key_is_skipped_and_logged(stack, keys):
    assert verdict(stack, keys.weak.token("rider")) == "TOKEN_KEY_UNKNOWN"
    assert "keys[0]: it has 1024 bits" in stack.log("ride")


@pytest.mark.parametrize(("role", "method"), [("gateway", "ReadDrivers"), ("matcher", "GiveUpRides")])
def test_the_provider_cannot_vouch_for_a_service(stack, keys, role, method):
    with refused("UNAUTHENTICATED", "TOKEN_INVALID", naming="role"):
        getattr(User(stack, role, keys.rsa.token(role)), method)()


def test_users_cannot_use_hs256_and_the_commands_say_so(stack):
    with refused("UNAUTHENTICATED", "TOKEN_INVALID", naming="HS256"):
        stack.operator().ListRides()
    token = ["token", "--role", "rider", "--subject", "ada"]
    deployment = {"JWT_SECRET": stack.status["jwt"]["secret"], "JWT_ALGORITHMS": "RS256"}
    for result in (
        flagfall(*token, "--dir", stack.folder, check=False),
        flagfall(*token, settings=deployment, check=False),
        flagfall("demo", "--dir", stack.folder, "--speed", 1, check=False),
    ):
        assert (result.returncode, result.stdout) == (1, "")
        assert "FLAGFALL_JWT_ALGORITHMS must include HS256" in result.stderr


def test_a_removed_key_stops_working_even_if_it_was_the_last(stack, provider, keys):
    provider.publish(keys.rsa)
    await_verdict(stack, keys.ec.token("rider"), "TOKEN_KEY_UNKNOWN")
    assert verdict(stack, keys.rsa.token("rider")) is None
    provider.publish()
    await_verdict(stack, keys.rsa.token("rider"), "KEYS_UNAVAILABLE")


@pytest.mark.parametrize(
    ("answer", "trouble"),
    [
        ((503, '{"keys": []}'), "HTTP status 503"),
        ((200, "<html>Back soon</html>"), "not JSON"),
        ((200, '{"keys": []}' + " " * MAX_BYTES), "size"),
        (None, "Timeout"),
    ],
    ids=["error", "page", "huge", "silence"],
)
def test_the_last_keys_work_while_the_provider_is_away(stack, provider, keys, answer, trouble):
    provider.answer = answer
    await_trouble(stack, trouble)
    assert verdict(stack, keys.rsa.token("rider")) is None


@pytest.fixture
def own_provider(tmp_path):
    yield from serve(tmp_path)


def test_a_new_key_is_fetched_on_first_use_and_unknown_keys_cause_no_storm(stack, own_provider, keys):
    own_provider.publish(keys.ec)
    with another_ride_service(stack, **own_provider.settings, JWKS_REFRESH_MS=86_400_000) as other:
        await_verdict(other, keys.ec.token("rider"), None)
        began_s, before = time.monotonic(), own_provider.requests
        for number in range(50):
            assert verdict(other, keys.ec.token("rider", header={"kid": str(number)})) == "TOKEN_KEY_UNKNOWN"
        fetches = own_provider.requests - before
        assert fetches <= 1 + time.monotonic() - began_s

        own_provider.publish(keys.ec, keys.spare)
        await_verdict(other, keys.spare.token("rider"), None)


def test_calls_are_unavailable_until_the_first_keys_come(stack, own_provider, keys):
    with another_ride_service(stack, **own_provider.settings) as other:
        await_trouble(other, "HTTP status 404")
        with refused("UNAVAILABLE", "KEYS_UNAVAILABLE"):
            User(other, "ada", keys.ec.token("rider")).ListRides()
        own_provider.publish(keys.ec)
        await_verdict(other, keys.ec.token("rider"), None)


def test_keys_are_not_taken_from_a_server_that_is_not_trusted(stack, provider, keys, tmp_path):
    stranger = Certificate.authority(tmp_path)
    with another_ride_service(stack, JWKS_URL=provider.url, JWKS_CA_FILE=stranger.file) as other:
        await_trouble(other, "certificate")
        assert verdict(other, keys.ec.token("rider")) == "KEYS_UNAVAILABLE"


def test_only_the_algorithms_that_are_named_work(stack, provider, keys):
    with another_ride_service(stack, **provider.settings, JWT_ALGORITHMS="ES256") as other:
        await_verdict(other, keys.ec.token("rider"), None)
        assert verdict(other, keys.rsa.token("rider")) == "TOKEN_INVALID"


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ({"aud": "driver-app", "token_use": "id"}, None),
        ({"aud": ["other", "driver-app"]}, None),
        ({"aud": None, "token_use": "access", "client_id": "driver-app"}, None),
        ({"aud": None, "token_use": "access", "client_id": "other"}, "TOKEN_INVALID"),
        ({"aud": "other", "token_use": "access", "client_id": "driver-app"}, "TOKEN_INVALID"),
        ({"aud": None, "client_id": "driver-app"}, "TOKEN_INVALID"),
        ({"aud": "flagfall, driver-app"}, "TOKEN_INVALID"),
        ({"aud": "driver-app\0other"}, "TOKEN_INVALID"),
        ({"aud": []}, "TOKEN_INVALID"),
    ],
)
def test_a_token_names_any_of_the_audiences_as_cognitos_do(stack, keys, claims, expected):
    assert verdict(stack, keys.rsa.token("rider", **claims)) == expected


def test_the_status_has_the_audience_to_sign_for(stack):
    assert stack.status["jwt"]["audience"] == "flagfall"


@pytest.mark.parametrize("claim", ["roles", "cognito:groups"])
def test_the_role_comes_from_the_claim_that_the_settings_name(stack, provider, keys, claim):
    settings = {"JWT_ROLE_CLAIM": claim, "JWT_ALGORITHMS": "ES256,HS256"}
    with another_ride_service(stack, **provider.settings, **settings) as other:

        def holder(names, role=None):
            return User(other, "ada", keys.ec.token(role, "ada", **{claim: names}))

        await_verdict(other, keys.ec.token(None, **{claim: "rider"}), None)
        for names in (["operator"], ["dispatcher", "operator"], ["Files.Read", 7, "gateway", "operator"]):
            holder(names).ListDeadLetters()
        for names in (["dispatcher"], ["rider", "rider"], ["driver", "Operator", "operator\0"]):
            with refused("PERMISSION_DENIED"):
                holder(names, role="operator").ListDeadLetters()
        for names in (["rider", "driver"], ["rider", "operator"], ["driver", "dispatcher", "operator"]):
            with refused("UNAUTHENTICATED", "TOKEN_INVALID", naming="several roles"):
                holder(names).ListRides()
        for names in (None, [], ["admin"], ["gateway"], "matcher", [["operator"]], {"operator": True}):
            with refused("UNAUTHENTICATED", "TOKEN_INVALID", naming=f"{claim} claim"):
                holder(names, role="operator").ListRides()

        # The deployment's own tokens know nothing of the setting.
        User(other, "olga", stack.token("operator", "olga")).ListDeadLetters()
        User(other, "g", stack.token("gateway", "g")).ReadDrivers()
        with refused("PERMISSION_DENIED"):
            User(other, "ada", stack.token("operator", "ada", **{claim: ["rider"]})).ListDeadLetters()
