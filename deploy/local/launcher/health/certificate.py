"""The certificate that the public port presents, wherever it came from."""

import socket
import ssl
from pathlib import Path

from launcher.health.findings import Finding, found
from launcher.health.machine import DAY_S
from launcher.notes import time_text
from launcher.plan import Plan
from launcher.ports import HOST

LIMIT_S = 10
WARNING_S = 14 * DAY_S
EVERY_ADDRESS = {"": HOST, "0.0.0.0": HOST, "::": "::1"}


def _connect(address: tuple[str, int], name: str, context: ssl.SSLContext) -> ssl.SSLSocket:
    with socket.create_connection(address, LIMIT_S) as plain:
        return context.wrap_socket(plain, server_hostname=name)


def _lifetime(address: tuple[str, int], name: str) -> tuple[float, float]:
    """A fleet may have an authority of its own, so only the certificate's name and dates are judged."""
    trusting, judging = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trusting.check_hostname, trusting.verify_mode = False, ssl.CERT_NONE
    with _connect(address, name, trusting) as connection:
        judging.load_verify_locations(cadata=connection.getpeercert(binary_form=True))
    judging.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    with _connect(address, name, judging) as connection:
        fields = connection.getpeercert() or {}
    start, end = (ssl.cert_time_to_seconds(str(fields[key])) for key in ("notBefore", "notAfter"))
    return start, end


def examine(plan: Plan, log: Path, now: float) -> list[Finding]:
    """Nothing, if the port is closed: the check of processes says why."""
    if not plan.domain:
        return [found("certificate_none")]
    (host, port), about = plan.public_listen, {"name": plan.domain, "log": log}
    try:
        start, end = _lifetime((EVERY_ADDRESS.get(host, host), port), plan.domain)
    except ConnectionRefusedError:
        return []
    except ssl.SSLCertVerificationError as error:
        return [found("certificate_refused", **about, reason=error.verify_message.rstrip("."))]
    except OSError:
        return [found("certificate_missing", **about)]
    # One that lives only days is renewed with a third of them left.
    is_expiring = end - now < min(WARNING_S, (end - start) / 4)
    if "FLAGFALL_PUBLIC_CERT_FILE" in plan.settings:
        is_expiring = end - now < WARNING_S
    return [
        found("certificate_expiring" if is_expiring else "certificate_ok", **about, end_time=time_text(end))
    ]
