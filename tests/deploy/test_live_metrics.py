"""A real Prometheus scrapes a demo, and is asked what the dashboard would ask."""

import json
import subprocess
import time
from contextlib import suppress

import pytest

from check import monitoring
from check.prometheus import prometheus
from check.tools import BUILD, ROOT

pytestmark = pytest.mark.long

FLAGFALL = BUILD / "bin/flagfall"
# A healthy demo has nothing for these to show.
QUIET_PANELS = {
    "Unmatched rides a minute",
    "Pings refused or dropped, a second",
    "Errors a second",
    "Calls to Stripe a minute",
    "Webhooks and pushes a minute",
}


def await_none(find_faults, limit_s=240):
    deadline = time.monotonic() + limit_s
    while (faults := find_faults()) and time.monotonic() < deadline:
        time.sleep(2)
    assert not faults


@pytest.fixture
def metrics_addresses(tmp_path):
    """Of a running demo, by service."""
    addresses = {}

    def find_missing():
        status = subprocess.run(
            [FLAGFALL, "status", "--dir", tmp_path / "stack", "--json"], capture_output=True
        )
        with suppress(ValueError):
            for process in json.loads(status.stdout)["processes"]:
                if process.get("metrics"):
                    addresses[process["name"]] = process["metrics"].removeprefix("http://")
        return {"ride", "location-gateway", "matching", "trail-writer"} - addresses.keys()

    with subprocess.Popen([FLAGFALL, "demo", "--dir", tmp_path / "stack", "--duration", "600"]) as demo:
        try:
            await_none(find_missing)
            yield addresses
        finally:
            demo.terminate()


def test_a_demo_fills_the_dashboard_and_fires_no_alert(metrics_addresses, tmp_path):
    targets = [
        {"targets": [address], "labels": {"component": service, "region": "demo"}}
        for service, address in metrics_addresses.items()
    ]
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(ROOT / "deploy/monitoring/alerts.yml")],
        "scrape_configs": [{"job_name": "flagfall", "static_configs": targets}],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))
    with prometheus(tmp_path / "prometheus.yml", tmp_path) as server:

        def has_data(query):
            return any(series["value"][1] != "NaN" for series in server.get("query", query=query)["result"])

        busy = [
            (title, query) for title, query in monitoring.dashboard_queries(ROOT) if title not in QUIET_PANELS
        ]
        await_none(lambda: [title for title, query in busy if not has_data(query)])
        rules = [rule for group in server.get("rules")["groups"] for rule in group["rules"]]
        assert {rule["name"]: (rule["health"], rule["state"] == "firing") for rule in rules} == dict.fromkeys(
            monitoring.alert_names(ROOT), ("ok", False)
        )
