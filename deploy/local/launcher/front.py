"""flagfall-http, the stack's HTTP address. It reads the replicas from files, and so follows a change."""

import asyncio
import errno
import re
import socket
import sys
import time
from pathlib import Path

from launcher import probes
from launcher.failure import Failure
from launcher.layout import Build, Folder
from launcher.plan import Plan
from launcher.ports import HOST
from launcher.programs import Program, bare_environment

# What the status calls it, and so what scripts look for.
LABEL = "envoy"
# By flag, and relative to the stack's folder, where it works.
REPLICA_LISTS = {"--ride": Path(LABEL, "ride"), "--gateway": Path(LABEL, "location-gateway")}
OWN_SETTINGS = [
    f"FLAGFALL_{name}"
    for name in (
        *("TRUSTED_PROXIES", "MAX_CONNECTIONS", "DOMAIN", "PUBLIC_LISTEN", "PUBLIC_CERT_FILE"),
        *("PUBLIC_KEY_FILE", "ACME_URL", "ACME_CA_FILE", "ACME_EMAIL", "OIDC_ISSUER", "OIDC_TOKEN_ORIGIN"),
    )
]
DOMAIN_NAME = re.compile(
    r"(?=.{1,253}$)([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)*[a-z]([a-z0-9-]{0,61}[a-z0-9])?"
)
PRIVATE_NAME = re.compile(
    r"[^.]+|.*\.(test|example|invalid|localhost|local|internal)|(.*\.)?example\.(com|net|org)"
)
CERTIFICATE_WAIT_S = 20
BINDING_ADVICE = {
    errno.EADDRINUSE: "Stop the program that has it, or give another port with --public-listen",
    errno.EACCES: "Allow it with `sudo sysctl net.ipv4.ip_unprivileged_port_start={port}`, "
    "or give a port over 1023 with --public-listen",
}


def check_public(plan: Plan, is_listening: bool) -> None:
    """Before the map is prepared, which can take minutes."""
    domain, settings = plan.domain or "", plan.settings
    if not DOMAIN_NAME.fullmatch(domain):
        raise Failure(f'--domain is "{domain}", but must be a name in lower case, such as taxi.example.com')
    if plan.redis_cluster:
        raise Failure("--redis-cluster is for trials, and cannot go with --domain. Give --single-redis")
    has_files = "FLAGFALL_PUBLIC_CERT_FILE" in settings
    if has_files != ("FLAGFALL_PUBLIC_KEY_FILE" in settings):
        raise Failure("--public-cert-file and --public-key-file need each other")
    if PRIVATE_NAME.fullmatch(domain) and not has_files and "FLAGFALL_ACME_URL" not in settings:
        raise Failure(
            f"no public authority gives a certificate for {domain}. "
            "Give --public-cert-file and --public-key-file, or your own authority's --acme-url"
        )
    host, port = plan.public_listen
    try:
        if not is_listening:
            socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            ).close()
    except OSError as error:
        advice = BINDING_ADVICE.get(error.errno or 0, "Give --public-listen an address of this machine")
        cause = str(error.strerror).partition(" (")[0]
        raise Failure(f"cannot listen on {host}:{port}: {cause}. {advice.format(port=port)}") from None


async def await_certificate(folder: Folder, plan: Plan) -> None:
    """The server stays up without one, since it goes on asking, and the domain may only not lead here yet."""
    host, port = plan.public_listen
    deadline = time.monotonic() + CERTIFICATE_WAIT_S
    while await probes.tls(host or HOST, port):
        if time.monotonic() > deadline:
            print(
                f"{plan.domain} has no certificate yet, so nobody can connect. The name must lead to this "
                f"machine, with port 443 open. The server goes on asking: see {folder.log(LABEL)}",
                file=sys.stderr,
            )
            return
        await asyncio.sleep(0.25)


def list_replicas(folder: Folder, plan: Plan) -> None:
    for path in REPLICA_LISTS.values():
        addresses = [plan.address(member.label) for member in plan.members() if member.name == path.name]
        unfinished = folder.root / path.with_suffix(".unfinished")
        unfinished.parent.mkdir(exist_ok=True)
        unfinished.write_text(",".join(addresses))
        unfinished.rename(folder.root / path)


def program(build: Build, plan: Plan) -> Program:
    executable = build.service("http")
    flags = {"--listen": plan.address(LABEL), "--metrics-listen": "", "--share": str(build.share)}
    flags |= {flag: f"file:{path}" for flag, path in REPLICA_LISTS.items()}
    # The stack's services share one certificate, so they are all called in the same way.
    if "FLAGFALL_TLS_CERT_FILE" in plan.settings:
        flags["--ca-file"] = plan.settings["FLAGFALL_RIDE_CA_FILE"]
        flags["--server-name"] = plan.settings.get("FLAGFALL_RIDE_SERVER_NAME", "")
    own = {name: plan.settings[name] for name in OWN_SETTINGS if name in plan.settings}
    if plan.domain:  # Go would let its heap double between collections.
        own["GOGC"] = "50"
    port = plan.ports[LABEL]
    return Program(
        label=LABEL,
        command=[executable, *(f"{flag}={value}" for flag, value in flags.items())],
        ports=[port],
        probe=lambda: probes.http(port, "/healthz"),
        environment=bare_environment() | own,
    )
