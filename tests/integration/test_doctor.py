"""The doctor, and the alerts that come of its checks. The tests share one stack, and run in order."""

import contextlib
import json
import os
import re
import shutil
import signal
import socket
import ssl
import string
import threading
import time
from datetime import datetime
from pathlib import Path

import pytest

from launcher.health import certificate, doctor, machine
from launcher.health.findings import WORDS
from launcher.health.machine import DAY_S, HOUR_S, History
from launcher.layout import Folder
from launcher.plan import Plan
from support import flagfall, pb, wait_until
from support.doctor import QUICK_STEWARD, examine
from support.keys import Certificate
from support.programs import ROOT
from support.receiver import Answer, Receiver
from support.stack import TARIFF

GB = 10**9


@pytest.fixture(scope="module")
def hook():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def stack(start_module_stack, hook, tmp_path_factory):
    tariff = shutil.copy(TARIFF["TARIFF_FILE"], tmp_path_factory.mktemp("tariff") / "tariff.json")
    return start_module_stack(ALERT_URL=f"{hook.url}/a-secret", TARIFF_FILE=tariff, **QUICK_STEWARD)


def told(hook, check):
    """For each message, the codes of an alert, or "cleared". One that was sent again counts once."""
    messages = {post.headers["webhook-id"]: post.json for post in list(hook.posts)}.values()
    return [
        [finding["code"] for finding in each["data"]["findings"]]
        if each["type"] == "server.alert"
        else "cleared"
        for each in messages
        if each["data"]["check"] == check
    ]


def steward_of(stack):
    return json.loads((stack.folder / "run/steward.json").read_text())["process"][0]


def await_checks(stack, count):
    def latest():
        return json.loads((stack.folder / "health.json").read_text())["check_unix_ms"]

    for _ in range(count):
        seen = latest()
        wait_until(lambda seen=seen: latest() > seen, "a check")


def test_a_trial_has_no_steward(world):
    assert not (world.folder / "run/steward.json").exists()


def test_a_working_stack_has_only_warnings_and_the_api_gives_them(stack, hook):
    findings = examine(stack.folder)
    assert {"processes_ok", "backup_none", "map_none", "lag_ok", "alerts_ok"} <= findings.keys()
    assert "problem" not in {finding["severity"] for finding in findings.values()}
    text = flagfall("doctor", "--dir", stack.folder).stdout
    assert f"flagfall backup --dir {stack.folder} --to" in text and "a-secret" not in text

    health = stack.operator().GetServerHealth()
    (backup,) = (finding for finding in health.findings if finding.check == "backup")
    assert (health.stale, backup.severity) == (False, pb.SEVERITY_WARNING)
    assert backup.advice == findings["backup_none"]["advice"]
    wait_until(lambda: told(hook, "backup") == [["backup_none"]], "an alert")
    assert [post.json["type"] for post in hook.posts].count("server.hello") == 1


def test_an_address_for_alerts_must_be_a_url(tmp_path):
    result = flagfall("up", "--dir", tmp_path, settings={"ALERT_URL": "chat.test/a-secret"}, check=False)
    assert "must be a URL" in result.stderr and "a-secret" not in result.stderr


def test_dead_servers_are_told_once_through_a_restart_of_the_steward_and_then_cleared(stack, hook):
    stack.kill("postgres")
    wait_until(lambda: told(hook, "processes"), "an alert")
    assert "postgres is not running" in hook.posts[-1].json["text"]
    assert "postgres.log" in examine(stack.folder)["processes_dead"]["advice"]
    stack.kill("ride")
    wait_until(lambda: len(told(hook, "processes")) == 2, "another alert")

    await_checks(stack, 1)
    os.kill(steward_of(stack), signal.SIGKILL)
    await_checks(stack, 3)
    stack.up()
    wait_until(lambda: "cleared" in told(hook, "processes"), "the clearing")
    assert told(hook, "processes") == [["processes_dead"], ["processes_dead"] * 2, "cleared"]
    assert len({post.headers["webhook-id"] for post in hook.posts}) == len(hook.posts)
    assert told(hook, "backup") == [["backup_none"]]


def test_an_alert_waits_for_a_webhook_that_is_away(stack, hook):
    hook.answer = lambda _: Answer(503)
    away = stack.settings["TARIFF_FILE"].rename(stack.settings["TARIFF_FILE"].with_suffix(".away"))

    def is_kept():
        alerts = json.loads((stack.folder / "alerts.json").read_text())
        return alerts["error"] and "settings" in alerts["told"]

    wait_until(is_kept, "a refusal")
    findings = examine(stack.folder)
    assert (
        "503" in findings["alerts_failing"]["summary"]
        and findings["settings_file_gone"]["severity"] == "problem"
    )
    away.rename(stack.settings["TARIFF_FILE"])
    hook.answer = lambda _: Answer()
    wait_until(lambda: told(hook, "settings") == [["settings_file_gone"], "cleared"], "both messages")


def test_a_frozen_process_and_a_stopped_stack_are_problems(stack):
    stack.send_signal("redis", signal.SIGSTOP)
    try:
        assert examine(stack.folder)["processes_silent"]["values"]["name"] == "redis"
    finally:
        stack.send_signal("redis", signal.SIGCONT)
    steward = steward_of(stack)
    stack.down()
    assert "processes_stopped" in examine(stack.folder) and not Path(f"/proc/{steward}").exists()


def test_restarts_are_counted_for_a_quarter_of_an_hour():
    history = History()
    counts = [
        doctor.note_starts(history, {"ride-1": pid}, 1000 + 30 * n) for n, pid in enumerate([7, 7, 8, 9, 10])
    ]
    assert [each["ride-1"] for each in counts] == [0, 0, 1, 2, 3]
    assert [doctor.note_starts(history, {"ride-1": 10}, now) for now in (3000, 3030)] == [{"ride-1": 0}] * 2


@pytest.mark.parametrize(
    ("hours", "gb_a_day", "free_gb", "code", "days_left"),
    [
        (2, 5, 50, "disk_ok", None),
        (48, 0, 50, "disk_steady", None),
        (48, 1, 50.5, "disk_lasting", 50),
        (300, 5, 50.5, "disk_filling", 10),
        (48, -1, 1.5, "disk_low", None),
        (48, 0, 0.4, "disk_full", None),
    ],
)
def test_the_disks_forecast_is_not_moved_by_passing_files(hours, gb_a_day, free_gb, code, days_left):
    history = History()
    for hour in range(hours + 1):
        passing = 20 * GB if hour % 24 == 0 else 0
        finding = machine.disk(
            history, hour * gb_a_day * GB // 24 + passing, int(free_gb * GB), hour * HOUR_S
        )
    assert finding.code == code and len(history.used_bytes) <= 7 * 24
    if days_left:
        full = datetime.fromisoformat(finding.values["full_time"]).timestamp()
        assert full == pytest.approx(hours * HOUR_S + days_left * DAY_S, abs=60)


def test_a_clock_that_goes_back_or_drifts():
    history = History()
    moments = [(True, 9000), (False, 9030), (True, 5000), (True, 5030), (True, 5000 + HOUR_S)]
    codes = [machine.clock(history, *moment).code.removeprefix("clock_") for moment in moments]
    assert codes == ["ok", "unsynchronised", "went_back", "went_back", "ok"]


def test_a_map_that_is_old_gone_or_not_taken_up(tmp_path):
    folder, file = Folder(tmp_path), tmp_path / "city.osm"

    def code(days=0, metrics=""):
        return doctor.examine_map(
            folder, Plan(map_file=str(file)), [metrics], time.time() + days * DAY_S
        ).code

    assert code() == "map_gone"
    file.touch()
    assert (code(179), code(182)) == ("map_ok", "map_old")
    failing = "flagfall_travel_times_file_failing 1\nflagfall_travel_times_loaded_unix_seconds"
    assert [code(metrics=f"{failing} {loaded}") for loaded in (0, 9)] == ["map_unreadable", "map_ok"]
    folder.import_failure.write_text('"PostgreSQL did not take the map"')
    assert code() == "map_unimported"


def test_lag_is_read_from_the_services_own_metrics(world):
    names = ("ride", "matching", "trail-writer")

    def pages():
        return "\n".join(world.http_get(name, "/metrics")[1] for name in names)

    wait_until(lambda: pages().count("\nflagfall_kafka_consumer_lag{") >= 2, "the consumers to report")
    calm = re.sub(r"^(flagfall_\S+) \S+$", r"\1 0", pages(), flags=re.M)
    for series, code in {
        "nothing": "lag_ok",
        "_outbox_age_seconds": "lag_dispatch",
        'flagfall-matching"': "lag_dispatch",
        'flagfall-trail-writer"': "lag_behind",
    }.items():
        raised = re.sub(rf"^(flagfall\S*{series}\S*) 0$", r"\1 99999", calm, flags=re.M)
        assert [finding.code for finding in doctor.lag([raised])] == [code], series


@contextlib.contextmanager
def presenting(leaf):
    """Yields a port."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    if leaf:
        context.load_cert_chain(*leaf)

    def serve():
        for _ in range(2):
            with contextlib.suppress(OSError):
                context.wrap_socket(listener.accept()[0], server_side=True).close()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]


@pytest.mark.parametrize(
    ("name", "days", "code"),
    [
        ("taxi.test", (-30, 60), "certificate_ok"),
        ("taxi.test", (-1, 5), "certificate_ok"),
        ("taxi.test", (-80, 10), "certificate_expiring"),
        ("taxi.test", (-91, -1), "certificate_refused"),
        ("other.test", (-30, 60), "certificate_refused"),
        (None, None, "certificate_missing"),
    ],
)
def test_the_certificate_is_judged_as_it_is_served(tmp_path, name, days, code):
    start, end = (
        time.strftime("%Y%m%d%H%M%SZ", time.gmtime(time.time() + n * DAY_S)) for n in days or (0, 0)
    )
    leaf = name and Certificate.authority(tmp_path).issue(
        f"DNS:{name}", "-not_before", start, "-not_after", end
    )
    with presenting(leaf) as port:
        plan = Plan(settings={"FLAGFALL_DOMAIN": "taxi.test", "FLAGFALL_PUBLIC_LISTEN": f"127.0.0.1:{port}"})
        assert [finding.code for finding in certificate.examine(plan, tmp_path, time.time())] == [code]


@pytest.mark.parametrize("language", ["en", "fr"])
def test_the_console_has_words_for_every_finding(language):
    def blanks(text):
        return {name for _, name, _, _ in string.Formatter().parse(text) if name}

    words = json.loads((ROOT / f"console/src/words/{language}.json").read_text())["server"]
    for code, (_, summary, advice) in WORDS.items():
        assert code.partition("_")[0] in words and (f"{code}_advice" in words) == bool(advice), code
        assert blanks(words[code] + words.get(f"{code}_advice", "")) == blanks(summary + advice), code
