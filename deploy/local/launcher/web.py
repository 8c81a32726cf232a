"""Calls by HTTP: to Stripe, to the address for alerts, and to the stack's own services."""

import http.client
import os
import ssl
import urllib.error
import urllib.request
from collections.abc import Mapping
from urllib.parse import urlsplit

from launcher.failure import Failure
from launcher.ports import HOST

MAX_REPLY_BYTES = 16 << 20


def environment() -> dict[str, str]:
    """What a child needs to reach the network as this process does."""
    names = ("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE")
    return {name: os.environ[name] for name in names if name in os.environ}


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """One would carry a key to another host, or turn a POST into a GET that seems to have worked."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def _tls(scheme: str) -> ssl.SSLContext:
    """To read the system's authorities costs more than a whole check of the stack."""
    return ssl.create_default_context() if scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def call(url: str, headers: Mapping[str, str] = {}, body: bytes | None = None, limit_s: float = 15) -> bytes:
    """A failure does not quote the address, which can be a secret."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            raise ValueError
        proxies = urllib.request.ProxyHandler({} if parts.hostname == HOST else None)
        request = urllib.request.Request(url, body, {"User-Agent": "flagfall", **headers})
        secure = urllib.request.HTTPSHandler(context=_tls(parts.scheme))
        with urllib.request.build_opener(proxies, secure, _NoRedirects).open(
            request, timeout=limit_s
        ) as reply:
            return bytes(reply.read(MAX_REPLY_BYTES))
    except urllib.error.HTTPError as error:
        error.close()
        raise Failure(f"it answered with HTTP status {error.code}") from None
    except OSError as error:
        raise Failure(f"it did not answer: {getattr(error, 'reason', error)}") from None
    except (ValueError, http.client.InvalidURL):
        raise Failure("its address is not a URL that starts with https:// or http://") from None
    except http.client.HTTPException:
        raise Failure("its answer was not HTTP") from None
