"""The alerts, the scrape configuration and the dashboard."""

import json
import re
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from check.prometheus import prometheus
from check.tools import PROMTOOL, ROOT, Refused, run

SOURCE_FOLDERS = ("common", "domain", "services")
PROMETHEUS_LABELS = {"component", "instance", "job", "le", "region"}
DECLARATION = re.compile(r"^METRIC\(\s*(\w+),\s*(\w+),", re.MULTILINE)
# What Grafana would put in before it asks.
VARIABLES = {"$__rate_interval": "1m", "$region": ".*"}


@cache
def _source() -> str:
    return "".join(path.read_text() for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*.c"))


def declared_metrics() -> dict[str, str]:
    """The kind of each that the services have, by name."""
    return {f"flagfall_{name}": kind for kind, name in DECLARATION.findall(_source())}


def alert_names(root: Path) -> list[str]:
    return re.findall(r"- alert: (\w+)", (root / "deploy/monitoring/alerts.yml").read_text())


def dashboard_queries(root: Path) -> Iterator[tuple[str, str]]:
    """Each with its panel's title."""
    for panel in json.loads((root / "deploy/monitoring/dashboard.json").read_text())["panels"]:
        for target in panel.get("targets", []):
            yield (
                panel["title"],
                re.sub(r"\$\w+", lambda name: VARIABLES.get(name[0], name[0]), target["expr"]),
            )


def metric_problems(root: Path) -> Iterator[str]:
    series = {
        name + suffix
        for name, kind in declared_metrics().items()
        for suffix in (("_bucket", "_sum", "_count") if kind == "HISTOGRAM" else ("",))
    }
    for path in sorted((root / "deploy/monitoring").iterdir()):
        for name in sorted(set(re.findall(r"\bflagfall_\w+", path.read_text())) - series):
            yield f"{path.name}: no service has the metric {name}"


def label_problems(root: Path) -> Iterator[str]:
    """A query with a wrong label is valid, and finds nothing. So each must be in the source."""
    labels = set(re.findall(r'"(\w+)", ', "".join(re.findall(r"metric_with\(.*", _source()))))
    protos = "".join(path.read_text() for path in (ROOT / "proto").rglob("*.proto"))
    values = {"", *re.findall(r'"([\w -]+)"', _source()), *re.findall(r"rpc (\w+)", protos)}
    values.update(re.findall(r"\bCODE\((\w+)\)", _source()))  # gRPC's statuses.
    alerts = (root / "deploy/monitoring/alerts.yml").read_text()
    for place, text in [("alerts.yml", alerts), *dashboard_queries(root)]:
        matchers = re.findall(r'(\w+)(?:=~?|![=~])"(.*?)"', text)
        grouped = re.findall(r"\w+", " ".join(re.findall(r"\b(?:by|on|ignoring) \((.*?)\)", text)))
        for label in sorted({*grouped, *dict(matchers)} - labels - PROMETHEUS_LABELS):
            yield f"{place}: no metric has the label {label}"
        for label, choices in matchers:
            for choice in choices.split("|") if label in labels else ():
                if not any(re.fullmatch(choice, value) for value in values):
                    yield f"{place}: no service gives {label} the value {choice}"


def _promtool(*arguments: str | Path) -> Iterator[str]:
    try:
        run(PROMTOOL, *arguments)
    except Refused as refusal:
        yield str(refusal)


def alert_problems(root: Path) -> Iterator[str]:
    folder = root / "deploy/monitoring"
    yield from _promtool("check", "rules", "--lint-fatal", folder / "alerts.yml")
    yield from _promtool("test", "rules", folder / "alerts_test.yml")
    fired = re.findall(r"alertname=\"(\w+)\"", (folder / "alerts_test.yml").read_text())
    yield from (f"alerts_test.yml never fires {name}" for name in alert_names(root) if name not in fired)


def scrape_problems(root: Path) -> Iterator[str]:
    """Asks Prometheus itself, because Debian's promtool is built without discovery for Kubernetes. Outside a
    cluster, it loads the file and finds nothing to scrape."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            config = root / "deploy/monitoring/prometheus.yml"
            with prometheus(config, Path(folder)):
                pass
    except Refused as refusal:
        yield str(refusal)


def dashboard_problems(root: Path) -> Iterator[str]:
    """promtool parses the queries as rules, in a group that is named after each one's panel."""
    groups = [
        {
            "name": f"dashboard.json: {title} ({number})",
            "rules": [{"record": f"query{number}", "expr": query}],
        }
        for number, (title, query) in enumerate(dashboard_queries(root))
    ]
    with tempfile.NamedTemporaryFile("w") as rules:
        print(json.dumps({"groups": groups}), file=rules, flush=True)
        yield from _promtool("check", "rules", rules.name)
