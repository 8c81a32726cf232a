"""Push, to a stand-in for FCM that checks each request."""

import json
import time
import uuid

import pytest

from support import BUILD, pb, refused, wait_until
from support.by_hand import SLOW_TIMERS, accepted_ride, from_now, history, offer
from support.fcm import Fcm, error
from support.keys import P256, new_key
from support.programs import environment, run, tool
from support.receiver import NEVER, Answer, Receiver

UNAVAILABLE = error(503, "UNAVAILABLE", "UNAVAILABLE", retry_after="200")
RECEIPT_WINDOW_MS, THREADS = 1000, 2


@pytest.fixture(scope="module")
def fcm(tmp_path_factory):
    with Fcm(tmp_path_factory.mktemp("fcm")) as server:
        yield server


@pytest.fixture(scope="module")
def stack(start_module_stack, tmp_path_factory, fcm):
    """It also has a webhook endpoint that never answers."""
    folder = tmp_path_factory.mktemp("push")
    (folder / "key.json").write_text(json.dumps(fcm.credentials))
    with Receiver(lambda post: NEVER) as stuck:
        endpoint = {"name": "stuck", "url": stuck.url, "secrets": ["whsec_" + "A" * 32]}
        (folder / "webhooks.json").write_text(json.dumps({"endpoints": [endpoint]}))
        stack = start_module_stack(
            without=["trail-writer"],
            FCM_CREDENTIALS_FILE=folder / "key.json",
            FCM_URL=fcm.url,
            WEBHOOKS_FILE=folder / "webhooks.json",
            WEBHOOK_TIMEOUT_MS=120_000,
            NOTIFY_THREADS=THREADS,
            RECEIPT_WINDOW_MS=RECEIPT_WINDOW_MS,
            KAFKA_PARTITIONS=1,
            **SLOW_TIMERS,
        )
        wait_until(lambda: "got an access token" in stack.log("ride"))
        yield stack


@pytest.fixture(autouse=True)
def every_request_is_valid(fcm):
    yield
    assert fcm.complaints == []


def phone(user):
    user.RegisterDevice(token=(token := f"{uuid.uuid4().hex}:APA91b-_"))
    return token


def tokens_of(stack, user):
    return {token for (token,) in stack.sql(f"SELECT token FROM devices WHERE subject = '{user.id}'")}


def await_types(fcm, token, count):
    wait_until(lambda: len(fcm.taken(token)) >= count, f"{count} pushes")
    return [message["data"]["type"] for message in fcm.taken(token)]


def waiting(stack, user, condition="true"):
    return stack.sql(f"SELECT type FROM pushes WHERE subject = '{user.id}' AND {condition}")


def await_failure(stack, user):
    wait_until(lambda: waiting(stack, user, "attempts > 0"), "a push to fail")


def retry_now(stack, user):
    """Returns when nothing more waits for that user."""
    stack.sql(f"UPDATE pushes SET due_time = now() WHERE subject = '{user.id}'")
    wait_until(lambda: not waiting(stack, user), "the pushes to be settled")


def cancel_a_ride(stack, rider, here):
    stack.operator().CancelRide(ride_id=rider.book(here).ride_id)


def test_a_polling_driver_is_woken_and_takes_the_offer(stack, fcm, here):
    driver = stack.driver_app(here)
    token = phone(driver)
    ride = stack.rider().book(here)

    def poll():
        return driver.ReportLocation(ping=pb.Ping(location=here.lat_lng)).state

    wait_until(lambda: poll() and fcm.taken(token), "the matcher's offer to be pushed")
    (message,), (post,) = fcm.taken(token), fcm.tried(token)
    time.sleep(max(0, post.time + RECEIPT_WINDOW_MS / 1000 + 0.3 - time.time()))  # It sends no receipt.
    fetched = wait_until(lambda: [state.offer for state in [poll()] if state.offer.offer_id])[0]

    (expire_ms, offered_ms), *_ = stack.sql(
        f"SELECT unix_ms(offer_expire_time), unix_ms(update_time) FROM rides WHERE ride_id = '{ride.ride_id}'"
    )
    assert message["data"] == {
        "type": "offer",
        "ride_id": ride.ride_id,
        "ride_version": "2",
        "offer_id": fetched.offer_id,
        "expire_unix_ms": expire_ms,
    }
    assert message["android"]["priority"] == "HIGH"
    assert int(message["android"]["ttl"][:-1]) * 1000 <= int(expire_ms) - int(offered_ms)
    assert message["apns"]["headers"]["apns-expiration"] == expire_ms[:-3]
    assert message["apns"]["payload"]["aps"]["alert"] == {"loc-key": "flagfall_offer"}
    assert driver.accept(fetched).state == pb.RIDE_STATE_ACCEPTED


def test_a_chosen_driver_with_no_stream_is_woken(stack, fcm, here):
    driver, operator = stack.driver_app(here), stack.operator()
    token = phone(driver)
    operator.request(operator.quote(here, here.moved(north_m=900)), driver_id=driver.id)
    assert await_types(fcm, token, 1) == ["offer"]


def test_a_rider_hears_of_each_change_on_each_phone(stack, fcm, here):
    rider, quitter, driver = stack.rider(), stack.driver_app(here), stack.driver_app(here)
    tokens = [phone(rider), phone(rider)]
    ride = rider.book(here)
    steps = [
        lambda: quitter.accept(offer(stack, ride, quitter)),
        lambda: quitter.advance(ride, "ABANDON"),
        lambda: driver.accept(offer(stack, rider.get(ride), driver)),
        lambda: driver.advance(ride, "ARRIVE"),
        lambda: driver.advance(ride, "START"),
        lambda: driver.advance(ride, "COMPLETE"),
    ]
    for count, step in enumerate(steps, 1):
        step()
        heard = [await_types(fcm, token, count) for token in tokens]
    assert heard == 2 * [["accepted", "searching", "accepted", "arrived", "started", "completed"]]


@pytest.fixture
def queued_for(stack, fcm, here):
    """Gives every push that has been queued for some users, even one that was then found stale."""
    stack.sql("CREATE TABLE queued AS TABLE pushes WITH NO DATA")
    stack.sql(
        "CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql"
        " AS 'BEGIN INSERT INTO queued SELECT NEW.*; RETURN NULL; END'"
    )
    stack.sql("CREATE TRIGGER keep AFTER INSERT ON pushes FOR EACH ROW EXECUTE FUNCTION keep()")

    def types(*users):
        token = phone(last := stack.rider())
        cancel_a_ride(stack, last, here)  # There is one partition, so this comes after the others.
        assert await_types(fcm, token, 1) == ["cancelled"]
        rows = stack.sql("SELECT subject, type FROM queued ORDER BY ride_version")
        assert [last.id, "cancelled"] in rows
        return [[kind for subject, kind in rows if subject == user.id] for user in users]

    yield types
    stack.sql("DROP FUNCTION keep CASCADE; DROP TABLE queued")


def test_no_push_tells_people_what_they_know(stack, here, queued_for):
    rider, driver = stack.rider(), stack.driver_app(here)
    phone(rider), phone(driver)
    ride = rider.book(here)
    offer(stack, ride, driver, needs_receipt=True)  # As for a driver with a stream.
    rider.CancelRide(ride_id=ride.ride_id)
    assert queued_for(rider, driver) == [[], []]


def test_a_reservation_a_change_and_a_postponement_are_pushed(stack, here, queued_for):
    rider, driver, desk = stack.rider(), stack.driver_app(here), stack.operator()
    phone(rider), phone(driver)

    def quote(north_m, **fields):
        return desk.quote(here, here.moved(north_m), **fields)

    ride = desk.request(quote(900, pickup_time=from_now(days=1)), rider_id=rider.id, driver_id=driver.id)
    driver.accept(offer(stack, desk.change(ride, quote(900)), driver, needs_receipt=True))
    desk.change(ride, quote(2000))
    desk.change(ride, quote(2000, pickup_time=from_now(days=1)))
    assert queued_for(rider, driver) == [
        ["scheduled", "changed", "accepted", "changed", "scheduled"],
        ["plan_changed"] * 4,
    ]


def test_no_alarm_is_pushed_and_a_ride_ends_once(stack, here, queued_for):
    rider, driver, operator = stack.rider(), stack.driver_app(here), stack.operator()
    phone(rider), phone(driver)
    ride = rider.book(here)
    driver.accept(offer(stack, ride, driver, needs_receipt=True))

    def raise_and_clear_alarms():
        driver.RaiseAlarm(ride_id=ride.ride_id)
        rider.RaiseAlarm(ride_id=ride.ride_id)
        operator.ResolveRide(ride_id=ride.ride_id, resolution="RESOLUTION_CLEAR_ALARM")

    driver.advance(ride, "ARRIVE", "START")
    raise_and_clear_alarms()
    driver.AdvanceRide(ride_id=ride.ride_id, action="RIDE_ACTION_END_EARLY", reason="threatened")
    raise_and_clear_alarms()
    price = pb.Money(currency_code=ride.fare.price.currency_code, minor_units=100)
    operator.ResolveRide(ride_id=ride.ride_id, resolution="RESOLUTION_CANCEL", final_price=price)
    assert history(stack, ride)[-1] == "bill_set"
    assert queued_for(rider, driver) == [["accepted", "arrived", "started", "cancelled"], []]


def test_a_stranded_riders_alarm_does_not_stop_the_push_to_the_next_driver(stack, fcm, here):
    (rider, first, ride), second = accepted_ride(stack, here), stack.driver_app(here)
    first.advance(ride, "ARRIVE", "START")
    ride = stack.operator().ResolveRide(
        ride_id=ride.ride_id, resolution="RESOLUTION_REDISPATCH", pickup=here.moved(north_m=400).lat_lng
    )
    fcm.faults[token := phone(second)] = [UNAVAILABLE]
    made = offer(stack, ride, second)
    await_failure(stack, second)
    rider.RaiseAlarm(ride_id=ride.ride_id)
    retry_now(stack, second)
    assert [message["data"]["offer_id"] for message in fcm.taken(token)] == [made.offer_id]


@pytest.mark.parametrize("fate", ["open", "expired", "declined", "cancelled"])
def test_an_offer_is_pushed_again_only_while_it_is_open(stack, fcm, here, fate):
    rider, driver = stack.rider(), stack.driver_app(here)
    fcm.faults[token := phone(driver)] = [UNAVAILABLE]
    made = offer(stack, rider.book(here), driver)
    await_failure(stack, driver)
    if fate == "declined":
        driver.decline(made)
    elif fate == "cancelled":
        rider.CancelRide(ride_id=made.ride_id)
    else:  # The ride's timer is left alone, as if it were late.
        left_s = 100 if fate == "open" else 0
        stack.sql(
            f"UPDATE rides SET offer_expire_time = now() + interval '{left_s} s'"
            f" WHERE ride_id = '{made.ride_id}'"
        )

    retry_now(stack, driver)
    ttls_s = [int(post.json["message"]["android"]["ttl"][:-1]) for post in fcm.tried(token)]
    assert ttls_s[0] > 200
    assert [60 < ttl_s <= 100 for ttl_s in ttls_s[1:]] == ([True] if fate == "open" else [])


def installation(user):
    user.RegisterDevice(installation_id=(fid := f"c-_{uuid.uuid4().hex[:19]}"))
    return fid


def test_a_phone_is_reached_by_its_installation_id_until_that_is_unregistered(stack, fcm, here):
    rider = stack.rider()
    fid, token, dead = installation(rider), phone(rider), installation(rider)
    fcm.faults[dead] = [error(404, "NOT_FOUND", "UNREGISTERED")]
    cancel_a_ride(stack, rider, here)
    assert await_types(fcm, fid, 1) == await_types(fcm, token, 1) == ["cancelled"]
    assert (fcm.taken(fid)[0]["fid"], fcm.taken(token)[0]["token"]) == (fid, token)
    wait_until(lambda: tokens_of(stack, rider) == {fid, token}, "the dead one to be forgotten")
    stack.rider().RemoveDevice(installation_id=fid)
    assert tokens_of(stack, rider) == {fid, token}
    rider.RemoveDevice(installation_id=fid)
    assert tokens_of(stack, rider) == {token}


def test_a_phone_that_changes_its_kind_of_id_is_still_one_phone(stack):
    rider, heir = stack.rider(), stack.rider()
    *others, token = (phone(rider) for _ in range(10))
    fid = token.split(":")[0]
    rider.RegisterDevice(installation_id=fid)
    assert tokens_of(stack, rider) == {*others, fid}
    heir.RegisterDevice(token=token)
    assert (tokens_of(stack, rider), tokens_of(stack, heir)) == (set(others), {token})
    heir.RemoveDevice(installation_id=fid)
    assert tokens_of(stack, heir) == set()


@pytest.mark.parametrize(
    "ids",
    [
        {},
        {"token": "a:b", "installation_id": "a"},
        *({"installation_id": bad} for bad in ("a:b", "a\n", "é", "a" * 5000)),
    ],
    ids=["neither", "both", "token", "newline", "accent", "long"],
)
def test_a_device_needs_one_good_id(stack, ids):
    for call in (stack.rider().RegisterDevice, stack.rider().RemoveDevice):
        with refused("INVALID_ARGUMENT", naming="installation_id"):
            call(**ids)


def test_only_an_unregistered_token_is_forgotten(stack, fcm, here):
    rider = stack.rider()
    fcm.faults[dead := phone(rider)] = [error(404, "NOT_FOUND", "UNREGISTERED")]
    refusals = {
        phone(rider): [answer]
        for answer in (
            error(404, "NOT_FOUND"),
            error(400, "INVALID_ARGUMENT", "INVALID_ARGUMENT"),
            error(403, "PERMISSION_DENIED", "SENDER_ID_MISMATCH"),
            error(401, "UNAUTHENTICATED", "THIRD_PARTY_AUTH_ERROR"),
            Answer(404, ["not", "FCM"]),
        )
    }
    fcm.faults |= refusals
    cancel_a_ride(stack, rider, here)
    wait_until(lambda: fcm.tried(dead))
    wait_until(lambda: not waiting(stack, rider))
    assert tokens_of(stack, rider) == refusals.keys()
    assert [len(fcm.tried(token)) for token in refusals] == [1] * len(refusals)
    assert len(fcm.access_tokens) == 1


def test_a_push_over_the_quota_waits_a_minute(stack, fcm, here):
    rider = stack.rider()
    fcm.faults[token := phone(rider)] = [error(429, "RESOURCE_EXHAUSTED", "QUOTA_EXCEEDED")]
    cancel_a_ride(stack, rider, here)
    await_failure(stack, rider)
    assert waiting(stack, rider, "due_time > event_time + interval '60 s'")
    retry_now(stack, rider)
    assert await_types(fcm, token, 1) == ["cancelled"]


def test_the_access_token_is_renewed_when_refused_and_before_it_expires(stack, fcm, here):
    rider = stack.rider()
    token = phone(rider)
    fcm.access_tokens.clear()
    fcm.token_lifetime_s = 2
    cancel_a_ride(stack, rider, here)
    await_failure(stack, rider)
    wait_until(lambda: stack.log("ride").count("got an access token") >= 2)
    fcm.token_lifetime_s = 3599
    wait_until(lambda: stack.log("ride").count("got an access token") >= 3)
    retry_now(stack, rider)
    assert await_types(fcm, token, 1) == ["cancelled"]


def test_a_phone_that_changes_hands_gets_nothing_of_its_last_owners(stack, fcm, here):
    seller, buyer = stack.rider(), stack.rider()
    fcm.faults[token := phone(seller)] = [UNAVAILABLE]
    cancel_a_ride(stack, seller, here)
    await_failure(stack, seller)
    buyer.RegisterDevice(token=token)
    seller.RemoveDevice(token=token)
    stack.user("driver", buyer.id).RemoveDevice(token=token)
    retry_now(stack, seller)
    assert (tokens_of(stack, seller), tokens_of(stack, buyer), fcm.taken(token)) == (set(), {token}, [])

    buyer.RemoveDevice(token=token)
    assert tokens_of(stack, buyer) == set()


def test_erasing_a_person_leaves_no_token(stack, fcm, here):
    rider = stack.rider()
    fcm.faults[token := phone(rider)] = [UNAVAILABLE]
    cancel_a_ride(stack, rider, here)
    await_failure(stack, rider)
    stack.operator().ErasePerson(rider_id=rider.id)
    assert not waiting(stack, rider)
    dump = tool("pg_dump", "--data-only", stack.endpoints["postgres"]).stdout
    assert rider.id in dump and token not in dump
    log = stack.log("ride")
    assert "not delivered" in log
    assert [secret for secret in ("APA91b", "ya29.", "PRIVATE KEY") if secret in log] == []


def test_a_person_keeps_their_latest_ten_devices(stack):
    rider = stack.rider()
    tokens = [phone(rider) for _ in range(10)]
    rider.RegisterDevice(token=tokens[0])
    assert tokens_of(stack, rider) == set(tokens)
    tokens.append(phone(rider))
    assert tokens_of(stack, rider) == set(tokens) - {tokens[1]}
    for bad in ("", "two words", "line\n", "é", "x" * 1025):
        with refused("INVALID_ARGUMENT", naming="token"):
            rider.RegisterDevice(token=bad)


def test_a_wrong_key_file_stops_the_service_with_the_cause(stack, fcm, tmp_path):
    good = fcm.credentials
    cases = {
        "it has no project_id": json.dumps({"project_info": {}}),
        "not found: client_email": json.dumps({"project_id": "fleet-test"}),
        "its private_key is not an RSA key": json.dumps(
            good | {"private_key": new_key(tmp_path, *P256).read_text()}
        ),
        "it is not JSON, at line 1": good["private_key"],
    }
    for cause, text in cases.items():
        (file := tmp_path / "key.json").write_text(text)
        settings = environment(
            JWT_SECRET=stack.status["jwt"]["secret"],
            POSTGRES_URL=stack.endpoints["postgres"],
            **stack.kafka_settings,
            TRAIL_WRITER=stack.process("trail-writer")["address"],
            FCM_URL=fcm.url,
            FCM_CREDENTIALS_FILE=file,
        )
        result = run(BUILD / "bin/flagfall-ride", env=settings, check=False)
        assert result.returncode != 0
        assert cause in result.stderr and "BEGIN" not in result.stderr and "Sanitizer" not in result.stderr


def test_a_series_books_without_waking_its_rider(stack, fcm, here):
    rider, desk, date = stack.rider(), stack.operator(), str(from_now(days=3).date())
    token, trip = phone(rider), {"pickup": here.place, "destination": here.moved(north_m=900).place}
    terms = {"weekdays": range(1, 8), "local_time": "08:00", "first_date": date, "last_date": date}
    series = desk.CreateSeries(terms=terms | trip, rider_id=rider.id, idempotency_key="one")
    (occurrence,) = desk.ListOccurrences(series_id=series.series_id).occurrences
    # There is one partition, so the series' event has been read once this one has.
    ride = desk.request(desk.QuoteFare(**trip, pickup_time=from_now(days=1)), rider_id=rider.id)
    assert await_types(fcm, token, 1) == ["scheduled"]
    desk.CancelRide(ride_id=occurrence.ride.ride_id)
    assert await_types(fcm, token, 2) == ["scheduled", "cancelled"]
    assert fcm.taken(token)[0]["data"]["ride_id"] == ride.ride_id


def test_no_offer_waits_for_riders_pushes(stack, fcm, here):
    """It leaves the threads for riders' pushes stuck, so it comes last."""
    rider, driver = stack.rider(), stack.driver_app(here)
    held = {phone(rider): [NEVER] for _ in range(10)}
    fcm.faults |= held
    cancel_a_ride(stack, rider, here)
    wait_until(lambda: sum(len(fcm.tried(token)) for token in held) >= THREADS)
    token = phone(driver)
    offer(stack, stack.rider().book(here), driver)
    assert await_types(fcm, token, 1) == ["offer"]
