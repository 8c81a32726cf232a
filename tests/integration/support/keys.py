"""Certificates and signing keys, made with the openssl command."""

import base64
import json
import time
import uuid
from pathlib import Path
from typing import NamedTuple

from support.programs import tool

P256 = ("-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256")


def new_key(folder, *options):
    path = folder / f"{uuid.uuid4().hex}.key"
    tool("openssl", "genpkey", "-quiet", *options, "-out", path)
    return path


class Certificate(NamedTuple):
    file: Path
    key_file: Path

    @classmethod
    def authority(cls, folder):
        return cls._create(folder, "-addext", "basicConstraints=critical,CA:TRUE")

    def issue(self, names="IP:127.0.0.1", *options):
        signer = ("-CA", self.file, "-CAkey", self.key_file)
        leaf = ("-addext", "basicConstraints=CA:FALSE", "-addext", f"subjectAltName={names}")
        return self._create(self.file.parent, *signer, *leaf, *options)

    @classmethod
    def _create(cls, folder, *options):
        key_file = new_key(folder, *P256)
        file = key_file.with_suffix(".pem")
        tool("openssl", "req", "-x509", "-key", key_file, "-subj", f"/CN={file.stem}", "-out", file, *options)
        return cls(file, key_file)

    def copy_to(self, other):
        """In place, as a renewal would."""
        for source, target in zip(self, other, strict=True):
            target.write_bytes(source.read_bytes())


def base64url(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


class SigningKey:
    """An identity provider's. `jwk` is its public half."""

    def __init__(self, folder, algorithm, bits=2048):
        self.algorithm, self.id = algorithm, uuid.uuid4().hex
        if algorithm == "RS256":
            self.file = new_key(folder, "-algorithm", "RSA", "-pkeyopt", f"rsa_keygen_bits:{bits}")
            modulus = tool("openssl", "rsa", "-in", self.file, "-modulus", "-noout").stdout.split("=")[1]
            numbers = {"kty": "RSA", "n": base64url(bytes.fromhex(modulus)), "e": "AQAB"}
        else:
            self.file = new_key(folder, *P256)
            point = base64.b64decode("".join(self.public_pem.splitlines()[1:-1]))[-64:]
            numbers = {"kty": "EC", "crv": "P-256", "x": base64url(point[:32]), "y": base64url(point[32:])}
        self.jwk = numbers | {"kid": self.id}

    @property
    def public_pem(self):
        return tool("openssl", "pkey", "-in", self.file, "-pubout").stdout

    def token(self, role, subject="someone", *, header=None, **claims):
        """Claims and the header's fields can be overridden, or left out with None."""
        usual = {
            "sub": subject,
            "role": role,
            "iss": "flagfall",
            "aud": "flagfall",
            "exp": time.time() + 3600,
        }
        parts = [{"alg": self.algorithm, "kid": self.id} | (header or {}), usual | claims]
        given = [{name: value for name, value in part.items() if value is not None} for part in parts]
        signed = ".".join(base64url(json.dumps(part).encode()) for part in given)
        output = tool("openssl", "dgst", "-sha256", "-hex", "-sign", self.file, input=signed).stdout
        signature = bytes.fromhex(output.split("=")[1])
        return f"{signed}.{base64url(signature if self.algorithm == 'RS256' else _side_by_side(signature))}"


def _side_by_side(der):
    """An ECDSA signature as a JWT has it. OpenSSL's is a sequence of two integers, each after its length."""
    r, s = der[4 : 4 + der[3]], der[6 + der[3] :]
    return b"".join(int.from_bytes(number).to_bytes(32) for number in (r, s))


def key_set(*keys):
    return json.dumps({"keys": [key.jwk for key in keys]})
