"""A service with missing or bad keys does not start, and says which setting is wrong and why."""

import os
import socket

import pytest

from launcher import ports
from support import BUILD, flagfall, tool
from support.keys import Certificate, new_key
from support.programs import environment, run
from support.waiting import PATIENCE_S

SERVER = {"TLS_CERT_FILE": "good.pem", "TLS_KEY_FILE": "good.key"}
CLIENT = {"RIDE_CA_FILE": "good.pem", "RIDE_CERT_FILE": "good.pem", "RIDE_KEY_FILE": "good.key"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    authority = Certificate.authority(folder)
    dates = {
        "good": [],
        "old": ["-not_before", "20010101000000Z", "-not_after", "20020101000000Z"],
        "early": ["-not_before", "29010101000000Z", "-not_after", "29020101000000Z"],
    }
    for name, options in dates.items():
        authority.issue("DNS:x.example", *options).copy_to([folder / f"{name}.pem", folder / f"{name}.key"])
    new_key(folder, "-algorithm", "RSA", "-pkeyopt", "rsa_keygen_bits:512").rename(folder / "weak.key")
    tool("openssl", "req", "-x509", "-key", "weak.key", "-subj", "/CN=x", "-out", "weak.pem", cwd=folder)
    tool("openssl", "x509", "-in", "good.pem", "-outform", "DER", "-out", "good.der", cwd=folder)
    tool(
        "openssl",
        "pkey",
        "-in",
        "good.key",
        "-aes128",
        "-passout",
        "pass:abcd",
        "-out",
        "locked.key",
        cwd=folder,
    )
    (folder / "cut.pem").write_text((folder / "good.pem").read_text()[:-100])
    (folder / "empty").write_text("")
    (folder / "no-keys.json").write_text('{"keys": [{"kty": "oct", "k": "c2VjcmV0"}]}')
    return folder


@pytest.fixture(scope="module")
def usual_settings():
    """All that a gateway depends on is at a port of ours that refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{closed.getsockname()[1]}"
        yield {
            **dict.fromkeys(["REDIS_ADDRESS", "KAFKA_BROKERS", "RIDE_ADDRESS"], nowhere),
            **{name: f"127.0.0.1:{ports.choose()}" for name in ("LISTEN", "METRICS_LISTEN")},
            "JWT_SECRET": "a secret that is long enough for HS256",
        }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"JWT_SECRET": ""}, "FLAGFALL_JWT_SECRET"),
        ({"JWT_SECRET": "short"}, "at least 32 bytes"),
        ({"JWT_AUDIENCE": "riders,,drivers"}, "jwt-audience must be one name"),
        ({"JWT_AUDIENCE": "riders, "}, "jwt-audience must be one name"),
        ({"JWT_ALGORITHMS": "HS256,none"}, 'jwt-algorithms has \\"none\\"'),
        ({"JWKS_URL": "https://127.0.0.1:1/keys", "JWKS_CA_FILE": "good.der"}, "jwks-ca-file has no PEM"),
        ({"REDIS_ADDRESS": "default:secret@127.0.0.1:1"}, "must be host:port, without a login"),
        ({"JWT_ALGORITHMS": "RS256"}, "need jwks-url or jwks-file"),
        ({"JWT_ALGORITHMS": "HS256", "JWKS_FILE": "empty"}, "needs RS256 or ES256 in jwt-algorithms"),
        ({"JWKS_URL": "keys.json"}, "jwks-url must start with https://"),
        ({"JWKS_URL": "keys.json", "JWKS_FILE": "empty"}, "jwks-url or jwks-file, not both"),
        ({"JWKS_URL": "https://", "JWKS_CA_FILE": "absent"}, "FLAGFALL_JWKS_CA_FILE"),
        ({"JWKS_URL": "http://", "JWKS_CA_FILE": "good.pem"}, "jwks-ca-file needs"),
        ({"JWKS_FILE": "absent"}, "FLAGFALL_JWKS_FILE"),
        ({"JWKS_FILE": "empty"}, "jwks-file is not a key set: it is not JSON"),
        ({"JWKS_FILE": "good.key"}, "jwks-file is not a key set: it is not JSON"),
        ({"JWKS_FILE": "no-keys.json"}, "jwks-file has no key that can be used"),
        ({"TLS_CERT_FILE": "good.pem"}, "so tls-key-file must be too"),
        ({"TLS_KEY_FILE": "good.key"}, "so tls-cert-file must be too"),
        ({"TLS_CLIENT_CA_FILE": "good.pem"}, "so tls-cert-file must be too"),
        (SERVER | {"TLS_CERT_FILE": "absent"}, "FLAGFALL_TLS_CERT_FILE"),
        (SERVER | {"TLS_CERT_FILE": "."}, "cannot read tls-cert-file"),
        (SERVER | {"TLS_CERT_FILE": "empty"}, "tls-cert-file empty has no PEM certificate"),
        (SERVER | {"TLS_CERT_FILE": "good.der"}, "tls-cert-file good.der has no PEM certificate"),
        (SERVER | {"TLS_CERT_FILE": "cut.pem"}, "tls-cert-file cut.pem has a certificate that is damaged"),
        (SERVER | {"TLS_KEY_FILE": "good.pem"}, "tls-key-file good.pem has no whole PEM private key"),
        (SERVER | {"TLS_KEY_FILE": "locked.key"}, "needs a passphrase"),
        (SERVER | {"TLS_KEY_FILE": "old.key"}, "tls-key-file old.key is not the key of"),
        (SERVER | {"TLS_CLIENT_CA_FILE": "good.key"}, "tls-client-ca-file good.key has no PEM certificate"),
        ({"TLS_CERT_FILE": "old.pem", "TLS_KEY_FILE": "old.key"}, "tls-cert-file old.pem has expired"),
        ({"TLS_CERT_FILE": "early.pem", "TLS_KEY_FILE": "early.key"}, "early.pem is not valid yet"),
        ({"TLS_CERT_FILE": "weak.pem", "TLS_KEY_FILE": "weak.key"}, "key too small"),
        (CLIENT | {"RIDE_CA_FILE": ""}, "so ride-ca-file must be too"),
        (CLIENT | {"RIDE_KEY_FILE": ""}, "so ride-key-file must be too"),
        (CLIENT | {"RIDE_CERT_FILE": ""}, "so ride-cert-file must be too"),
        (CLIENT | {"RIDE_KEY_FILE": "old.key"}, "ride-key-file old.key is not the key of"),
    ],
)
def test_a_service_refuses_to_start(folder, usual_settings, settings, message):
    options = {"env": environment(**usual_settings | settings), "cwd": folder, "timeout": PATIENCE_S}
    result = run(BUILD / "bin/flagfall-location-gateway", check=False, **options)
    assert result.returncode in (1, 2) and message in result.stderr
    assert "Sanitizer" not in result.stderr
    assert (folder / "good.key").read_text().splitlines()[1] not in result.stderr


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"OIDC_CLIENT_ID": ""}, "so oidc-client-id must be too"),
        ({"OIDC_ISSUER": "http://127.0.0.1.example"}, "oidc-issuer must be an https URL"),
        ({"OIDC_SCOPE": "profile"}, "oidc-scope must have openid"),
    ],
)
def test_the_ride_service_refuses_a_provider_that_could_not_work(usual_settings, settings, message):
    nowhere = usual_settings["RIDE_ADDRESS"]
    usual = {
        "POSTGRES_URL": f"postgresql://{nowhere}/x",
        "OIDC_ISSUER": f"https://{nowhere}",
        "OIDC_CLIENT_ID": "x",
    }
    options = {"env": environment(**usual_settings | usual | settings), "timeout": PATIENCE_S}
    result = run(BUILD / "bin/flagfall-ride", check=False, **options)
    assert result.returncode in (1, 2) and message in result.stderr


@pytest.mark.parametrize(
    ("settings", "missing"),
    [(SERVER, "RIDE_CA_FILE"), (SERVER | {"RIDE_CA_FILE": "x", "TLS_CLIENT_CA_FILE": "x"}, "RIDE_CERT_FILE")],
)
def test_up_refuses_a_stack_whose_services_could_not_call_each_other(tmp_path, settings, missing):
    flags = ["--dir", tmp_path, "--router", "none", "--owner-pid", os.getpid()]
    result = flagfall("up", *flags, settings=settings, check=False)
    assert result.returncode == 1 and f"needs FLAGFALL_{missing}" in result.stderr
