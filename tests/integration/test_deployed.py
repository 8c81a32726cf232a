"""The tests can be pointed at a stack that is already running. Here, the shared one stands for it."""

import sys
from xml.etree import ElementTree

import pytest

from support.programs import BUILD, ROOT, environment, run
from support.stack import TIMERS

A_RIDE = "test_scenarios.py::test_a_whole_ride_with_live_positions"
SKIPPED = {
    "test_scenarios.py::test_a_far_car_on_the_same_bank_beats_a_near_one_across_the_river": "no router",
    "test_operations.py::test_logs_are_json_and_hold_nothing_personal": "needs FLAGFALL_TEST_POSTGRES",
    "test_operations.py::test_grpcurl_quotes_a_fare_with_a_token_from_the_command": "a local stack's folder",
    "test_frozen_replica.py": "a stack of its own",
    "test_docs.py::test_links_lead_somewhere": "does not use the deployed stack",
}


def compose_timers():
    lines = (ROOT / "deploy/compose/timers.env").read_text().splitlines()
    return dict(line.split("=") for line in lines if not line.startswith("#"))


def run_tests(variables, *arguments):
    options = {"cwd": ROOT / "tests/integration", "env": environment(BUILD=BUILD) | variables, "check": False}
    return run(sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *arguments, **options)


def test_compose_gives_the_services_the_timers_that_the_tests_expect():
    assert compose_timers() == {f"FLAGFALL_{name}": str(value) for name, value in TIMERS.items()}


def test_a_ride_is_tested_on_the_named_stack_and_the_rest_say_why_not(world, tmp_path):
    jwt = world.status["jwt"]
    (tmp_path / "key").write_text(jwt["secret"] + "\n")
    named = {
        "FLAGFALL_TEST_RIDE": world.endpoints["ride"],
        "FLAGFALL_TEST_GATEWAY": world.endpoints["gateway"],
        "FLAGFALL_TEST_JWT_SECRET_FILE": str(tmp_path / "key"),
        "FLAGFALL_TEST_JWT_ISSUER": jwt["issuer"],
        "FLAGFALL_TEST_JWT_AUDIENCE": jwt["audience"],
    }
    result = run_tests(named | compose_timers(), f"--junitxml={tmp_path}/report.xml", A_RIDE, *SKIPPED)
    assert result.returncode == 0 and "1 passed" in result.stdout, result.stdout
    reasons = [skip.get("message") for skip in ElementTree.parse(tmp_path / "report.xml").iter("skipped")]
    assert all(any(part in reason for reason in reasons) for part in SKIPPED.values()), reasons

    # Had it started a stack of its own, the key would not matter.
    (tmp_path / "key").write_text("another key, which is just as long as it has to be")
    assert "UNAUTHENTICATED" in run_tests(named | compose_timers(), A_RIDE).stdout


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        (["RIDE"], "also set FLAGFALL_TEST_GATEWAY and FLAGFALL_TEST_JWT_SECRET"),
        (["RIDE", "GATEWAY", "JWT_SECRET"], "deploy/compose/timers.env"),
    ],
)
def test_half_an_environment_is_refused(given, complaint):
    result = run_tests({f"FLAGFALL_TEST_{name}": "127.0.0.1:1" for name in given}, A_RIDE)
    assert result.returncode == pytest.ExitCode.USAGE_ERROR and complaint in result.stderr
