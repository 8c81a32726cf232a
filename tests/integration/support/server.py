"""A stack with a domain, as its users reach it: through its one public port."""

import contextlib
import http.client
import json
import os
import socket
import ssl
import subprocess

import grpc

from launcher import ports
from support.api import channel_options
from support.keys import Certificate
from support.programs import BUILD
from support.stack import Stack
from support.waiting import PATIENCE_S, wait_until

DOMAIN = "localhost"  # No public authority certifies it, so `flagfall up` would never ask one.


class Server(Stack):
    """Its certificate is from files, made in `keys`, unless it is given a Pebble."""

    def __init__(self, folder, keys, flags=("--router", "none"), settings=None, pebble=None):
        self.port = pebble.validation_port if pebble else ports.choose()
        flags = [*flags, "--domain", DOMAIN, "--public-listen", f"{ports.HOST}:{self.port}"]
        if pebble:
            self.roots = pebble.root()
            flags += ["--acme-url", pebble.url, "--acme-ca-file", pebble.authority.file]
        else:
            self.authority = Certificate.authority(keys)
            self.roots = self.authority.file.read_text()
            self.certificate = self.authority.issue(f"DNS:{DOMAIN}")
            flags += ["--public-cert-file", self.certificate.file]
            flags += ["--public-key-file", self.certificate.key_file]
        self.roots_file = keys / "roots.pem"
        self.roots_file.write_text(self.roots)
        # A ride that is booked just as Kafka dies has to outlast its restart.
        super().__init__(folder, flags, {"DISPATCH_DEADLINE_MS": 60_000} | (settings or {}))

    def channel(self, endpoint=None, replica=0):
        if "public" not in self._channels:
            self._channels["public"] = grpc.secure_channel(*self.channel_arguments())
        return self._channels["public"]

    def channel_arguments(self):
        options = [*channel_options(), ("grpc.ssl_target_name_override", DOMAIN)]
        return f"{ports.HOST}:{self.port}", grpc.ssl_channel_credentials(self.roots.encode()), options

    def audit(self):
        """Fails the test if it finds anything."""
        self._command("audit")

    def https(self, method, path, body=None, headers=None):
        """The status and the body."""
        return _https(DOMAIN, self.port, self.roots, method, path, body, headers or {})

    def shown_certificate(self):
        """Checked against the roots, as ssl.getpeercert gives it."""
        context = ssl.create_default_context(cadata=self.roots)
        plain = socket.create_connection((ports.HOST, self.port), PATIENCE_S)
        with plain, context.wrap_socket(plain, server_hostname=DOMAIN) as secured:
            return secured.getpeercert()


def _https(host, port, roots, method, path, body=None, headers=None):
    context = ssl.create_default_context(cadata=roots)
    connection = http.client.HTTPSConnection(host, port, timeout=PATIENCE_S, context=context)
    with contextlib.closing(connection):
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        return response.status, response.read()


class Pebble:
    """Let's Encrypt's own test authority. It checks a domain by a real handshake at `validation_port`."""

    def __init__(self, folder, lifetime_s):
        self.authority = Certificate.authority(folder)
        own = self.authority.issue()
        port, self._management_port, self.validation_port, http_port = (ports.choose() for _ in range(4))
        self.url = f"https://{ports.HOST}:{port}/dir"
        settings = {
            "listenAddress": f"{ports.HOST}:{port}",
            "managementListenAddress": f"{ports.HOST}:{self._management_port}",
            "certificate": str(own.file),
            "privateKey": str(own.key_file),
            "tlsPort": self.validation_port,
            "httpPort": http_port,
            "retryAfter": {"authz": 1, "order": 1},
            "profiles": {"default": {"description": "brief", "validityPeriod": lifetime_s}},
        }
        (folder / "pebble.json").write_text(json.dumps({"pebble": settings}))
        self.log = folder / "pebble.log"
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                [BUILD / "deps/pebble/pebble", "-config", folder / "pebble.json"],
                env={"PATH": os.defpath, "PEBBLE_VA_NOSLEEP": "1", "PEBBLE_WFE_NONCEREJECT": "0"},
                stdout=log,
                stderr=log,
            )

    def root(self):
        def ask():
            with contextlib.suppress(ConnectionError):
                roots = self.authority.file.read_text()
                return _https(ports.HOST, self._management_port, roots, "GET", "/roots/0")[1].decode()

        return wait_until(ask, "Pebble to listen")

    def close(self):
        self._process.kill()
        self._process.wait()
