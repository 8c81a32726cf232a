"""A real kube-apiserver and its etcd, on loopback. There are no nodes or controllers, so nothing runs."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from check.servers import free_ports, running
from check.tools import BUILD, TOOLS, Json, run


@dataclass(frozen=True)
class ApiServer:
    folder: Path
    # What it made of each document that it took. The tests of mistakes change only a few.
    taken: dict[str, Json] = field(default_factory=dict)

    def kubectl(self, *arguments: str | Path, given: str = "") -> str:
        own = [f"--kubeconfig={self.folder}/kubeconfig", f"--cache-dir={self.folder}/cache"]
        return run(TOOLS / "kubectl", *own, *arguments, given=given)

    def apply(self, documents: list[str]) -> list[Json]:
        return self._send(documents, "apply")

    def dry_run(self, documents: list[str]) -> list[Json]:
        """Returns the objects as they would be stored."""
        return self._send(documents, "create", "--dry-run=server")

    def _send(self, documents: list[str], *command: str) -> list[Json]:
        if new := [text for text in documents if text not in self.taken]:
            flags = ["--validate=strict", "--output=jsonpath={@}{'\\n'}", "--filename=-"]
            # The first line tells kubectl that this is YAML, even if a document is in JSON.
            answer = self.kubectl(*command, *flags, given="".join(f"---\n{text}\n" for text in new))
            self.taken.update(zip(new, map(json.loads, answer.splitlines()), strict=True))
        return [self.taken[text] for text in documents]


def _write_credentials(folder: Path, port: int) -> None:
    token = secrets.token_hex()
    (folder / "tokens.csv").write_text(f"{token},check,check,system:masters\n")
    run(
        *(BUILD / "deps/main/bin/openssl", "req", "-x509", "-noenc", "-subj", "/CN=check"),
        *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-addext", "subjectAltName=IP:127.0.0.1"),
        *("-keyout", folder / "key.pem", "-out", folder / "certificate.pem"),
    )
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "certificate.pem"}
    kubeconfig = {
        "clusters": [{"name": "check", "cluster": cluster}],
        "users": [{"name": "check", "user": {"token": token}}],
        "contexts": [{"name": "check", "context": {"cluster": "check", "user": "check"}}],
        "current-context": "check",
    }
    (folder / "kubeconfig").write_text(json.dumps(kubeconfig))


def _etcd_flags(url: str, peer_url: str) -> dict[str, str]:
    return {
        "data-dir": "etcd",
        "listen-client-urls": url,
        "advertise-client-urls": url,
        "listen-peer-urls": peer_url,
        "initial-advertise-peer-urls": peer_url,
        "initial-cluster": f"default={peer_url}",
    }


def _server_flags(port: int, etcd_url: str) -> dict[str, str]:
    return {
        "etcd-servers": etcd_url,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": str(port),
        "endpoint-reconciler-type": "none",  # It would refuse to advertise loopback.
        "tls-cert-file": "certificate.pem",
        "tls-private-key-file": "key.pem",
        "token-auth-file": "tokens.csv",
        "anonymous-auth": "false",
        "service-account-issuer": "https://127.0.0.1",
        "service-account-key-file": "certificate.pem",
        "service-account-signing-key-file": "key.pem",
        "service-cluster-ip-range": "192.0.2.0/24",
        "disable-admission-plugins": "ServiceAccount",  # No controller makes the default account.
        "allow-privileged": "true",  # As in most clusters, so that it is the namespace's level that refuses.
    }


@contextmanager
def api_server(folder: Path) -> Iterator[ApiServer]:
    port, etcd_port, peer_port = free_ports(3)
    etcd_url = f"http://127.0.0.1:{etcd_port}"
    _write_credentials(folder, port)
    with (
        running(folder, "etcd", _etcd_flags(etcd_url, f"http://127.0.0.1:{peer_port}")),
        running(folder, "kube-apiserver", _server_flags(port, etcd_url)) as process,
    ):
        server = ApiServer(folder)
        process.await_success(lambda: server.kubectl("get", "--raw=/readyz"))
        yield server
