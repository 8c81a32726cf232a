"""Each check fails on a mistake, and names it."""

import re

import pytest

from check import compose, dockerfile, manifests, monitoring

OVERLAY = "overlays/eu-west-1"
# The file, what is right in it, what is wrong, and what the check must say.
MANIFEST_MISTAKES = {
    "misspelt field": ("base/ride.yaml", "readinessProbe", "readynessProbe", "unknown field.*readynessProbe"),
    "misspelt setting": (
        f"{OVERLAY}/kustomization.yaml",
        "FLAGFALL_OSRM_URL",
        "FLAGFALL_ORSM_URL",
        "ride: FLAGFALL_ORSM_URL is not a setting of flagfall-ride. It belongs to no service",
    ),
    "another service's setting": (
        "base/kustomization.yaml",
        "FLAGFALL_MAX_STREAMS=50000",
        "FLAGFALL_POLICY=batch",
        "FLAGFALL_POLICY is not a setting of flagfall-location-gateway. It belongs to flagfall-matching",
    ),
    "value out of bounds": (
        "base/kustomization.yaml",
        "MAX_STREAMS=50000",
        "MAX_STREAMS=0",
        'FLAGFALL_MAX_STREAMS is "0", but must be',
    ),
    "wrong command": (
        "base/matching.yaml",
        "[flagfall-matching",
        "[flagfall-matcher",
        "no command flagfall-matcher",
    ),
    "wrong flag": ("base/migrate.yaml", "--migrate-only", "--migrate", "migrate: FLAGFALL_MIGRATE is not"),
    "privileged pod": (
        "base/every-pod.yaml",
        "allowPrivilegeEscalation: false",
        "privileged: true",
        'violates PodSecurity "restricted:latest": privileged',
    ),
    "unmounted secret": (
        "base/ride.yaml",
        "{name: postgres}",
        "{name: s3}",
        "postgres-url, which is not mounted",
    ),
    "unknown secret": ("base/ride.yaml", "{name: postgres}", "{name: pg}", "ride: there is no Secret pg"),
    "wrong probe": (
        "base/matching.yaml",
        "/healthz",
        "/livez",
        "matching: its livenessProbe asks for /livez",
    ),
    "listening on loopback": (
        "base/kustomization.yaml",
        "0.0.0.0:7401",
        "127.0.0.1:7401",
        "location-gateway: nothing listens for other pods on its port 7401",
    ),
    "service in plaintext": (
        "base/kustomization.yaml",
        "FRONT=true\n  - name: redis",
        "FRONT=false\n  - name: redis",
        "ride: .*tls-ends-in-front",
    ),
    "HTTP in plaintext": (
        "base/kustomization.yaml",
        "FRONT=true\n      # Each",
        "FRONT=false\n      # Each",
        "http: .*tls-ends-in-front",
    ),
    "unknown peer": ("base/kustomization.yaml", "///ride:", "///rides:", "rides:7400, which is no Service"),
    "drain cut short": ("base/kustomization.yaml", "DRAIN_MS=60000", "DRAIN_MS=90000", "take 140 s to stop"),
    "travel times that nobody makes": (
        f"{OVERLAY}/travel-times.yaml",
        "--out=/maps/",
        "--out=/tmp/",
        "matching: FLAGFALL_TRAVEL_TIMES_FILE names /maps/travel-times, which no job writes",
    ),
    "policy for nobody": (
        "base/network.yaml",
        "location-gateway, matching]",
        "location-gateway, matcher]",
        "NetworkPolicy into-ride: no pod has .*matcher",
    ),
}
COMPOSE_MISTAKES = {
    "misspelt field": ("stop_grace_period", "stop_grace", "'stop_grace' not allowed"),
    "misspelt setting": ("FLAGFALL_KAFKA_BROKERS", "FLAGFALL_KAFKA_BROKER", "FLAGFALL_KAFKA_BROKER is not a"),
    "misspelt setting of the tests": (
        "FLAGFALL_TEST_REDIS",
        "FLAGFALL_TEST_REDDIS",
        "tests: .*REDDIS is not",
    ),
    "wrong flag": ("--migrate-only", "--migrate", "migrate: FLAGFALL_MIGRATE is not"),
    "wrong command": ("[serve-map", "[serve-maps", "osrm: its image has no command serve-maps"),
    "wrong flag of a job": ("--osrm=", "--map=", "travel-times: --map is not a flag"),
    "wrong target": ("target: flagfall-http", "target: http", "http is not a target"),
    "unknown secret": ("secrets/postgres-url", "secrets/pg-url", "pg-url, which is not mounted"),
    "wrong health check": ('"9402", /readyz', '"9402", /ready', "matching: .* asks for /ready on"),
    "public plaintext": ('"127.0.0.1:${HTTP', '"${HTTP', "8080 is published beyond loopback, in plaintext"),
    "wrong port": ("ADDRESS: ride:7400", "ADDRESS: ride:7401", "calls ride:7401, where nothing listens"),
}
DOCKERFILE_MISTAKES = {
    "misspelt instruction": ("WORKDIR", "WORKDIRR", "WORKDIRR is not an instruction"),
    "unknown stage": ("--from=build", "--from=builder", "no earlier stage builder"),
    "missing file": ("compose/serve-map.sh", "compose/serve.sh", "no deploy/compose/serve.sh to copy"),
    "ignored file": ("COPY toolchain/", "COPY .ci/run toolchain/", "leaves out .ci/run"),
    "file that is not built": ("package/city.osm", "package/town.osm", "no .*town.osm to copy"),
    "unknown part": ("main s2", "main s3", "no toolchain/s3.lock"),
    "unknown make target": ("make image-files", "make images", "No rule to make target 'images'"),
    "command off the path": (
        "PATH=/opt/flagfall/bin",
        "PATH=/opt/bin",
        "flagfall-http: it has no command flagfall-http",
    ),
    "root": ("USER 10001:10001", "USER 0", "its user is 0"),
}
MONITORING_MISTAKES = {
    "unknown metric": (
        monitoring.metric_problems,
        (
            "dashboard.json",
            "flagfall_driver_streams",
            "flagfall_streams",
            "no service has .* flagfall_streams",
        ),
    ),
    "histogram without a suffix": (
        monitoring.metric_problems,
        ("alerts.yml", "round_seconds_bucket", "round_seconds", "metric flagfall_matching_round_seconds\\b"),
    ),
    "unknown label": (
        monitoring.label_problems,
        ("dashboard.json", "sum by (group)", "sum by (topic)", "Consumer lag: no metric has the label topic"),
    ),
    "unknown value": (
        monitoring.label_problems,
        ("alerts.yml", "flagfall-matching", "flagfall-matcher", "gives group the value flagfall-matcher"),
    ),
    "alert that cannot fire": (
        monitoring.alert_problems,
        ("alerts.yml", "}) > 1000", "}) > 100000", "FlagfallRequestsLagging"),
    ),
    "broken query": (
        monitoring.dashboard_problems,
        ("dashboard.json", "max(flagfall_outbox", "most(flagfall_outbox", "Outbox age.*unknown function"),
    ),
    "misspelt scrape key": (
        monitoring.scrape_problems,
        ("prometheus.yml", "relabel_configs", "relabel_config", "field relabel_config not found"),
    ),
}


def each(mistakes):
    return pytest.mark.parametrize("mistake", mistakes.values(), ids=mistakes.keys())


def expect(cause, problems):
    said = "\n".join(problems)
    assert re.search(cause, said), said


@each(MANIFEST_MISTAKES)
def test_in_the_manifests(mistake, spoil, server):
    path, right, wrong, cause = mistake
    root = spoil(f"deploy/k8s/{path}", right, wrong)
    expect(cause, manifests.problems(root, OVERLAY if path.startswith(OVERLAY) else "base", server))


@each(COMPOSE_MISTAKES)
def test_in_the_compose_file(mistake, spoil):
    right, wrong, cause = mistake
    expect(cause, compose.problems(spoil("docker-compose.yml", right, wrong), compose.VARIABLE_FILES[0]))


@each(DOCKERFILE_MISTAKES)
def test_in_the_dockerfile(mistake, spoil):
    right, wrong, cause = mistake
    expect(cause, dockerfile.problems(spoil("Dockerfile", right, wrong)))


@each(MONITORING_MISTAKES)
def test_in_the_monitoring(mistake, spoil):
    check, (path, right, wrong, cause) = mistake
    expect(cause, check(spoil(f"deploy/monitoring/{path}", right, wrong)))
