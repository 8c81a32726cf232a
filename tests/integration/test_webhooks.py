"""Webhooks, from two replicas to four endpoints. One of them never answers, all through these tests."""

import base64
import contextlib
import itertools
import json
import os
import sys
import time
import uuid
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from support import BUILD, Point, pb, refused, stays_true, wait_until
from support.by_hand import SLOW_TIMERS, accepted_ride, from_now, history, offer
from support.keys import Certificate
from support.producer import produce
from support.receiver import HANG_UP, NEVER, Answer, Receiver
from support.topics import Topic

sys.path.append(str(BUILD / "deps/webhooks"))
from standardwebhooks import Webhook, WebhookVerificationError

THREADS, RETRY_MS = 4, 100


def new_secret(size=32):
    return f"whsec_{base64.b64encode(os.urandom(size)).decode()}"


SECRETS = {
    "office": [new_secret(24), new_secret(64)],
    "books": [new_secret()],
    "moody": [new_secret()],
    "stuck": [new_secret()],
}
TYPES = {"books": ["payment.*", "ride.completed"], "moody": ["payment.failed"]}


def thread_names(stack):
    tasks = Path(f"/proc/{stack.process('ride')['pid']}/task")
    return {name.read_text().strip() for name in tasks.glob("*/comm")}


@pytest.fixture(scope="module")
def fleet(start_module_stack, tmp_path_factory):
    """A stack that had a ride before it had webhooks."""
    folder = tmp_path_factory.mktemp("webhooks")
    authority = Certificate.authority(folder)
    stack = start_module_stack(
        replicas=2,
        without=["location-gateway", "matching", "trail-writer"],
        KAFKA_PARTITIONS=2,
        **SLOW_TIMERS,
    )
    rider = stack.rider()
    older = SimpleNamespace(rider=rider, ride=rider.book(Point(1, 1)), threads=thread_names(stack))

    with contextlib.ExitStack() as servers:
        receivers = {
            "office": servers.enter_context(Receiver(certificate=authority.issue())),
            "books": servers.enter_context(Receiver(lambda post: Answer(202, "long" * 100_000))),
            "moody": servers.enter_context(Receiver()),
            "stuck": servers.enter_context(Receiver(lambda post: NEVER)),
        }
        endpoints = [
            {"name": name, "url": f"{receiver.url}/hook?key=in-the-url", "secrets": SECRETS[name]}
            | ({"types": TYPES[name]} if name in TYPES else {})
            for name, receiver in receivers.items()
        ]
        file = folder / "webhooks.json"
        file.write_text(json.dumps({"endpoints": endpoints}, indent=2), "utf-8-sig", newline="\r\n")
        stack.settings |= {
            "WEBHOOKS_FILE": file,
            "WEBHOOK_CA_FILE": authority.file,
            "WEBHOOK_TIMEOUT_MS": 120_000,
            "WEBHOOK_RETRY_MS": RETRY_MS,
            "NOTIFY_THREADS": THREADS,
        }
        stop_both(stack)
        stack.up()
        yield SimpleNamespace(stack=stack, older=older, **receivers)


@pytest.fixture
def stack(fleet):
    return fleet.stack


def stop_both(stack):
    for replica in (0, 1):
        stack.stop("ride", replica)


def posts_about(receiver, ride_id):
    return [post for post in receiver.posts if post.json["data"]["ride_id"] == ride_id]


def await_posts(receiver, ride_id, count=1):
    wait_until(lambda: len(posts_about(receiver, ride_id)) >= count, f"{count} webhooks")
    return posts_about(receiver, ride_id)


def payment(kind="failed", **fields):
    usual = {"ride_id": str(uuid.uuid4()), "payment_version": 1, "unix_ms": int(time.time() * 1000)}
    return pb.PaymentEvent(kind=kind, **usual | fields)


def publish(stack, *events):
    """Returns their rides' ids."""
    produce(stack, "payment.events", 0, [event.SerializeToString() for event in events])
    return [event.ride_id for event in events]


def queued(stack, endpoint):
    return int(stack.sql(f"SELECT count(*) FROM webhooks WHERE endpoint = '{endpoint}'")[0][0])


def await_dead_letters(stack, count):
    def listed():
        letters = stack.operator().ListDeadLetters(endpoint="moody").dead_letters
        return len(letters) == count and letters

    return wait_until(listed, f"{count} dead letters")


def test_nothing_runs_until_it_is_configured_and_older_events_are_not_sent(fleet, stack):
    assert {"event-feed", "courier"} & fleet.older.threads == set()
    assert {"event-feed", "courier"} <= thread_names(stack)

    ride_id = fleet.older.ride.ride_id
    fleet.older.rider.CancelRide(ride_id=ride_id)
    await_posts(fleet.office, ride_id)
    wait_until(lambda: queued(stack, "office") == 0)
    types = {post.json["type"] for post in posts_about(fleet.office, ride_id)}
    assert "ride.cancelled" in types and "ride.requested" not in types


def test_a_directed_booking_is_told_as_a_request_and_an_offer(fleet, stack, here):
    driver, operator = stack.driver_app(here), stack.operator()
    ride = operator.request(operator.quote(here, here.moved(north_m=900)), driver_id=driver.id)
    wait_until(lambda: len({post.body for post in posts_about(fleet.office, ride.ride_id)}) == 2)
    posts = posts_about(fleet.office, ride.ride_id)
    told = {post.json["type"]: post.json["data"]["driver_id"] for post in posts}
    assert told == {"ride.requested": None, "ride.offered": driver.id}


def test_alarms_are_told_and_a_ride_ends_once(fleet, stack, here):
    (rider, driver, ride), operator = accepted_ride(stack, here), stack.operator()
    driver.advance(ride, "ARRIVE", "START")
    driver.RaiseAlarm(ride_id=ride.ride_id, note="a private note")
    driver.AdvanceRide(ride_id=ride.ride_id, action="RIDE_ACTION_END_EARLY", reason="a private reason")
    rider.RaiseAlarm(ride_id=ride.ride_id)
    operator.ResolveRide(ride_id=ride.ride_id, resolution="RESOLUTION_CLEAR_ALARM")
    price = pb.Money(currency_code=ride.fare.price.currency_code, minor_units=100)
    last = operator.ResolveRide(ride_id=ride.ride_id, resolution="RESOLUTION_CANCEL", final_price=price)

    def told():
        events = (post.json for post in posts_about(fleet.office, ride.ride_id))
        return {event["data"]["ride_version"]: event for event in events if event["type"].startswith("ride.")}

    wait_until(lambda: len(told()) == last.version, "a webhook for each version")
    events = [event for _, event in sorted(told().items())][-5:]
    assert [
        (event["type"], event["data"]["end_reason"], event["data"].get("raised_by")) for event in events
    ] == [
        ("ride.alarm_raised", None, "driver"),
        ("ride.ended_early", "END_REASON_ENDED_EARLY", None),
        ("ride.alarm_raised", None, "rider"),
        ("ride.alarm_cleared", None, None),
        ("ride.bill_set", None, None),
    ]
    assert {(event["data"]["rider_id"], event["data"]["driver_id"]) for event in events} == {
        (rider.id, driver.id)
    }
    assert "private" not in str(events)


def test_the_stock_library_verifies_each_event_of_a_ride(fleet, stack, here):
    rider, driver, ride = accepted_ride(stack, here)
    ride = driver.advance(ride, "ARRIVE", "START", "COMPLETE")
    wait_until(lambda: len({post.body for post in posts_about(fleet.office, ride.ride_id)}) == 7)

    payloads = {}
    for post in posts_about(fleet.office, ride.ride_id):
        assert (post.path, post.headers["content-type"]) == ("/hook?key=in-the-url", "application/json")
        for secret in SECRETS["office"]:
            payloads[post.headers["webhook-id"]] = Webhook(secret).verify(post.body, post.headers)
        for secret, body in ((SECRETS["books"][0], post.body), (SECRETS["office"][0], post.body + b" ")):
            with pytest.raises(WebhookVerificationError):
                Webhook(secret).verify(body, post.headers)

    assert payloads[f"payment_{ride.ride_id}_1"]["type"] == "payment.paid"
    in_order = [payloads[f"ride_{ride.ride_id}_{version}"] for version in range(1, 7)]
    assert [payload["type"] for payload in in_order] == [f"ride.{kind}" for kind in history(stack, ride)]
    assert datetime.fromisoformat(in_order[0]["timestamp"]).timestamp() * 1000 == pytest.approx(
        ride.create_time.ToMilliseconds(), abs=0.5, rel=0
    )
    assert in_order[0]["data"]["driver_id"] is None
    assert in_order[-1]["data"] == {
        "ride_id": ride.ride_id,
        "ride_version": 6,
        "state": "RIDE_STATE_COMPLETED",
        "end_reason": "END_REASON_DROPPED_OFF",
        "rider_id": rider.id,
        "driver_id": driver.id,
        "offer_id": stack.sql(f"SELECT offer_id FROM offers WHERE ride_id = '{ride.ride_id}'")[0][0],
        "series_id": None,
        "pickup_time": None,
        "stop_count": 0,
        "stops_reached": 0,
        "price": {"currency_code": "USD", "minor_units": ride.fare.price.minor_units},
        "attention": None,
    }

    wait_until(lambda: "ride.completed" in [post.json["type"] for post in fleet.books.posts])
    wait_until(lambda: queued(stack, "books") == 0, "a long reply to count as a success")
    assert {post.json["type"] for post in fleet.books.posts if b'"ride.' in post.body} == {"ride.completed"}


def test_a_changed_booking_is_told_and_billed_once_without_its_code_needs_or_addresses(fleet, stack, here):
    rider, driver, when = stack.rider(), stack.driver_app(here, features=["oxygen"]), from_now(days=2)
    stop = pb.Place(location=here.moved(east_m=500).lat_lng, address="Clinic Road", note="Clinic door")

    def quote(north_m, **fields):
        return rider.quote(here, here.moved(north_m), [stop], needs=["oxygen"], **fields)

    booked = rider.request(quote(900, pickup_time=when), use_pickup_code=True)
    ride_id, code = booked.ride_id, "open sesame"  # Four digits could be anywhere by chance.
    stack.sql(f"UPDATE rides SET pickup_code = '{code}' WHERE ride_id = '{ride_id}'")
    driver.advance(driver.accept(offer(stack, rider.change(booked, quote(900)), driver)), "ARRIVE")
    with refused("INVALID_ARGUMENT", "PICKUP_CODE_WRONG"):
        driver.AdvanceRide(ride_id=ride_id, action="RIDE_ACTION_START", pickup_code=f"{code}?")
    driver.AdvanceRide(ride_id=ride_id, action="RIDE_ACTION_START", pickup_code=code)
    driver.advance(ride_id, "REACH_STOP")
    price = rider.change(ride_id, quote(5000)).fare.price.minor_units
    last = driver.advance(ride_id, "COMPLETE")

    def told():
        return {post.headers["webhook-id"]: post.json for post in posts_about(fleet.office, ride_id)}

    wait_until(lambda: len(told()) == last.version + 1, "a webhook for each version, and the payment's")
    events = [told()[f"ride_{ride_id}_{version + 1}"] for version in range(last.version)]
    assert [event["type"] for event in events] == [f"ride.{kind}" for kind in history(stack, booked)]
    first, changed = events[0]["data"], events[-2]["data"]
    assert (first["state"], datetime.fromisoformat(first["pickup_time"])) == ("RIDE_STATE_SCHEDULED", when)
    assert (changed["pickup_time"], changed["stop_count"], changed["stops_reached"]) == (None, 1, 1)
    assert changed["price"]["minor_units"] == price > first["price"]["minor_units"]

    receipt, (earning,) = rider.GetReceipt(ride_id=ride_id), driver.ListEarnings().earnings
    assert (receipt.total.minor_units, earning.price.minor_units) == (price, price)
    assert (receipt.stops, receipt.stops[0].place, earning.end_time) == (last.stops, stop, last.end_time)

    with contextlib.closing(Topic(stack, "ride.events", 2)) as topic:
        records = b"".join(value for _, value in topic.records_to_end())
    for text in (records.decode("latin-1"), str(told()), stack.log("ride")):
        assert (
            ride_id in text and [secret for secret in ("sesame", "oxygen", "Clinic") if secret in text] == []
        )


def test_a_payment_is_sent_past_records_that_are_not_events(fleet, stack):
    rider_id = 'Zoë "\\\r\n'
    paid = payment("paid", state=pb.PAYMENT_STATE_PAID, rider_id=rider_id)
    produce(stack, "payment.events", 0, [b"\xff\xff", b""])
    publish(stack, payment(ride_id="no\r\nuuid"), payment(unix_ms=2**62), paid, paid)

    post = await_posts(fleet.books, paid.ride_id)[0]
    payload = Webhook(SECRETS["books"][0]).verify(post.body, post.headers)
    assert (post.headers["webhook-id"], payload["type"]) == (f"payment_{paid.ride_id}_1", "payment.paid")
    assert payload["data"] == {
        "ride_id": paid.ride_id,
        "payment_version": 1,
        "state": "PAYMENT_STATE_PAID",
        "reason": None,
        "rider_id": rider_id,
        "driver_id": None,
    }
    assert stack.sql(f"SELECT endpoint FROM webhooks WHERE payload ~ '{paid.ride_id}'").count(["stuck"]) == 1
    assert fleet.moody.posts == []


def test_a_failure_is_tried_again_later_each_time_with_the_same_id(fleet, stack):
    answers = [
        HANG_UP,
        Answer(500),
        Answer(307, headers={"location": "/elsewhere"}),
        Answer(401),
        Answer(204),
    ]
    fleet.moody.answer = lambda post: answers.pop(0)
    (ride_id,) = publish(stack, payment())

    posts = await_posts(fleet.moody, ride_id, 5)
    wait_until(lambda: queued(stack, "moody") == 0)
    assert len({(post.path, post.headers["webhook-id"], post.body) for post in posts}) == 1
    for failures, (earlier, later) in enumerate(itertools.pairwise(posts)):
        assert later.time - earlier.time >= 0.7 * 2**failures * RETRY_MS / 1000
        Webhook(SECRETS["moody"][0]).verify(later.body, later.headers)
    assert int(posts[0].headers["webhook-timestamp"]) < int(posts[-1].headers["webhook-timestamp"])


def test_retry_after_pauses_the_whole_endpoint_and_no_other(fleet, stack):
    fleet.moody.answer = lambda post: Answer(429, headers={"retry-after": "900"})
    (first,) = publish(stack, payment())
    paused = "SELECT endpoint FROM webhook_endpoints WHERE resume_time > now() + interval '800 s'"
    assert wait_until(lambda: stack.sql(paused)) == [["moody"]]

    fleet.moody.answer = lambda post: Answer()
    (second,) = publish(stack, payment())
    await_posts(fleet.books, second)
    stays_true(lambda: not posts_about(fleet.moody, second), 0.4)

    stack.sql("UPDATE webhook_endpoints SET resume_time = now()")
    await_posts(fleet.moody, second)
    assert len(posts_about(fleet.moody, first)) == 1
    stack.sql("UPDATE webhooks SET due_time = now() WHERE endpoint = 'moody'")
    wait_until(lambda: queued(stack, "moody") == 0)


def test_an_endpoint_that_is_gone_gets_nothing_until_an_operator_says(fleet, stack):
    fleet.moody.answer = lambda post: Answer(410)
    (first,) = publish(stack, payment())
    await_dead_letters(stack, 1)
    (second,) = publish(stack, payment())
    letters = await_dead_letters(stack, 2)
    assert [(each.attempts, each.error) for each in letters] == [
        (1, "HTTP status 410"),
        (0, "the endpoint is gone"),
    ]
    assert posts_about(fleet.moody, second) == []

    fleet.moody.answer = lambda post: Answer()
    assert stack.operator().RetryDeadLetters(endpoint="moody").retried == 2
    await_posts(fleet.moody, first, 2)
    await_posts(fleet.moody, second)
    wait_until(lambda: queued(stack, "moody") == 0)


def test_dead_letters_are_listed_retried_and_in_the_end_deleted(fleet, stack):
    operator = stack.operator()
    fleet.moody.answer = lambda post: Answer(500)
    ride_ids = publish(stack, payment(), payment(), payment())
    posts = [await_posts(fleet.moody, ride_id, 2)[0] for ride_id in ride_ids]
    assert not operator.ListDeadLetters().dead_letters
    stack.sql("UPDATE webhooks SET queue_time = now() - interval '73 hours' WHERE endpoint = 'moody'")
    await_dead_letters(stack, 3)

    page = operator.ListDeadLetters(page_size=2)
    last_page = operator.ListDeadLetters(page_size=2, page_token=page.next_page_token)
    letters = [*page.dead_letters, *last_page.dead_letters]
    assert [(each.endpoint, each.webhook_id, each.payload.encode(), each.error) for each in letters] == [
        ("moody", post.headers["webhook-id"], post.body, "HTTP status 500") for post in posts
    ]
    assert not last_page.next_page_token
    assert not operator.ListDeadLetters(endpoint="office").dead_letters

    fleet.moody.answer = lambda post: Answer()
    assert operator.RetryDeadLetters(endpoint="moody", webhook_id=letters[1].webhook_id).retried == 1
    assert operator.RetryDeadLetters(endpoint="moody", webhook_id=letters[1].webhook_id).retried == 0
    wait_until(lambda: queued(stack, "moody") == 2)

    for letter, days in ((letters[0], 31), (letters[2], 29)):
        stack.sql(
            f"UPDATE webhooks SET give_up_time = now() - interval '{days} days'"
            f" WHERE endpoint = 'moody' AND webhook_id = '{letter.webhook_id}'"
        )
    assert await_dead_letters(stack, 1)[0].webhook_id == letters[2].webhook_id


def test_a_bad_request_about_dead_letters_is_told_why(stack):
    operator = stack.operator()
    with refused("INVALID_ARGUMENT", naming="page_token"):
        operator.ListDeadLetters(page_token="1; DROP")
    with refused("INVALID_ARGUMENT", naming="page_size"):
        operator.ListDeadLetters(page_size=-1)
    with refused("INVALID_ARGUMENT", naming="endpoint"):
        operator.RetryDeadLetters()
    with refused("NOT_FOUND", "ENDPOINT_NOT_FOUND"):
        operator.RetryDeadLetters(endpoint="nobody's")


def test_two_replicas_send_each_webhook_once(fleet, stack):
    ride_ids = set(publish(stack, *(payment("refunded") for _ in range(200))))
    wait_until(lambda: ride_ids <= {post.json["data"]["ride_id"] for post in fleet.office.posts})
    assert sum(post.json["data"]["ride_id"] in ride_ids for post in fleet.office.posts) == len(ride_ids)


def test_a_restart_loses_nothing_and_waits_for_no_endpoint(fleet, stack):
    wait_until(lambda: len(fleet.stuck.posts) >= 2 * THREADS, "every thread to be held")
    held = {post.headers["webhook-id"] for post in fleet.stuck.posts}
    unstored = payment("paid")
    stack.sql(f"ALTER TABLE webhooks ADD CONSTRAINT fault CHECK (payload !~ '{unstored.ride_id}')")
    publish(stack, unstored)
    wait_until(lambda: "cannot store events" in stack.log("ride", 0) + stack.log("ride", 1))

    stop_both(stack)  # It waits for less time than the requests may take.
    stack.sql("ALTER TABLE webhooks DROP CONSTRAINT fault")
    fleet.stuck.posts.clear()
    fleet.stuck.answer = lambda post: Answer()
    stack.up()
    await_posts(fleet.office, unstored.ride_id)
    wait_until(lambda: queued(stack, "stuck") == 0, "the backlog to be sent")
    assert held <= {post.headers["webhook-id"] for post in fleet.stuck.posts}


def test_a_dead_replicas_webhook_is_sent_when_its_lease_ends(fleet, stack):
    fleet.moody.answer = lambda post: NEVER
    (ride_id,) = publish(stack, payment())
    await_posts(fleet.moody, ride_id)
    fleet.moody.answer = lambda post: Answer()
    for replica in (0, 1):
        stack.kill("ride", replica)
    stack.up()

    leased = f"endpoint = 'moody' AND payload ~ '{ride_id}' AND due_time > now()"
    assert stack.sql(f"UPDATE webhooks SET due_time = now() WHERE {leased} RETURNING attempts") == [["0"]]
    await_posts(fleet.moody, ride_id, 2)


def test_no_secret_or_url_is_logged_or_stored(stack):
    seen = stack.log("ride", 0) + stack.log("ride", 1) + stack.http_get("ride", "/metrics")[1]
    seen += str(stack.sql("TABLE webhooks") + stack.sql("TABLE webhook_endpoints"))
    assert "answered 410" in seen
    secrets = [secret.removeprefix("whsec_") for each in SECRETS.values() for secret in each]
    assert [secret for secret in [*secrets, "in-the-url"] if secret in seen] == []
