"""Links, the sessions that they become, and the list of staff."""

import json
import re
import signal
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import grpc
import pytest

from support import User, flagfall, pb, reason_of, refused, wait_until
from support.rest import Rest
from support.sign_ins import invite, redeem, secret_of, sign_in, stranger

ENDED = ("UNAUTHENTICATED", "SESSION_ENDED")
GONE = ("NOT_FOUND", "INVITATION_GONE")


def refusal_of(call, **fields):
    try:
        call(**fields)
    except grpc.RpcError as error:
        return reason_of(error)
    return None


def renew(user):
    return stranger(user.stack).RenewSession(session_secret=user.session.session_secret)


def assert_ended(user):
    with refused(*ENDED):
        user.GetIdentity()
    with refused(*ENDED):
        renew(user)


def sessions_of(stack, subject):
    return list(stack.operator().ListSessions(subject=subject).sessions)


@pytest.mark.parametrize(
    ("role", "page"),
    [("rider", "ride"), ("driver", "driver"), ("dispatcher", "console"), ("operator", "console")],
)
def test_a_link_leads_to_its_roles_page_and_signs_in_once(world, role, page):
    invitation = invite(world, role)
    assert re.fullmatch(rf".*/{page}/#invite=[0-9a-f]{{32}}", invitation.url)
    for _ in range(2):
        assert stranger(world).ReadInvitation(secret=secret_of(invitation)) == invitation.identity
    user = redeem(world, invitation)
    assert user.GetIdentity() == pb.Identity(role=role, subject=invitation.identity.subject)
    assert User(world, user.id, renew(user).token).GetIdentity().role == role
    assert refusal_of(user.CreateInvitation, role="rider", subject=user.id) == (
        None if role == "operator" else "ROLE_NOT_ALLOWED"
    )
    for call in (stranger(world).ReadInvitation, stranger(world).RedeemInvitation):
        with refused(*GONE):
            call(secret=secret_of(invitation))


def test_racing_redemptions_give_one_session(world):
    invitation = invite(world, "driver")

    def attempt(number):
        key = uuid.uuid4().hex if number % 2 else ""
        return refusal_of(stranger(world).RedeemInvitation, secret=secret_of(invitation), idempotency_key=key)

    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(attempt, range(8)))
    assert sorted(outcomes, key=str) == ["INVITATION_GONE"] * 7 + [None]
    assert len(sessions_of(world, invitation.identity.subject)) == 1


def test_a_redemption_whose_answer_was_lost_is_repeated_only_with_its_key(world):
    invitation, key = invite(world, "driver"), uuid.uuid4().hex
    lost = redeem(world, invitation, idempotency_key=key)
    for other in ("", uuid.uuid4().hex):
        with refused(*GONE):
            redeem(world, invitation, idempotency_key=other)
    user = redeem(world, invitation, idempotency_key=key)
    with refused(*ENDED):
        renew(lost)
    assert renew(user).session_id == invitation.session_id
    with refused(*GONE):
        redeem(world, invitation, idempotency_key=key)


def test_links_and_idle_sessions_lapse_and_a_session_in_use_does_not(world):
    def pass_time(subject, span):
        world.sql(
            f"UPDATE sessions SET expire_time = expire_time - interval '{span}' WHERE subject = '{subject}'"
        )

    invitation = invite(world, "rider", lifetime=timedelta(hours=2))
    left = invitation.expire_time.ToDatetime(UTC) - datetime.now(UTC)
    assert timedelta(hours=1) < left <= timedelta(hours=2)
    pass_time(invitation.identity.subject, "2 hours")
    with refused(*GONE):
        redeem(world, invitation)

    user = sign_in(world, "driver")
    for _ in range(3):
        pass_time(user.id, "29 days")
        renew(user)
    pass_time(user.id, "30 days 1 hour")
    with refused(*ENDED):
        renew(user)
    assert sessions_of(world, user.id) == []
    invite(world, "rider")
    assert world.sql(f"SELECT count(*) FROM sessions WHERE subject = '{user.id}'") == [["0"]]


def test_secrets_are_neither_stored_nor_logged(world):
    invitation = invite(world, "rider")
    user = redeem(world, invitation)
    ((row,),) = world.sql(f"SELECT sessions::text FROM sessions WHERE subject = '{user.id}'")
    for secret in (secret_of(invitation), user.session.session_secret):
        assert secret not in row and secret not in world.log("ride")
    # Neither is of any use in the other's place.
    with refused(*ENDED):
        stranger(world).RenewSession(session_secret=secret_of(invitation))
    with refused(*GONE):
        stranger(world).RedeemInvitation(secret=user.session.session_secret)


@pytest.mark.parametrize(
    ("method", "fields", "naming"),
    [
        ("CreateInvitation", {"role": "gateway", "subject": "x"}, "role"),
        ("CreateInvitation", {"role": "rider"}, "subject"),
        ("CreateInvitation", {"role": "rider", "subject": "s" * 129}, "subject"),
        ("CreateInvitation", {"role": "rider", "subject": "x", "lifetime": timedelta(days=31)}, "lifetime"),
        ("CreateInvitation", {"role": "rider", "subject": "x", "lifetime": timedelta(0)}, "lifetime"),
        ("RedeemInvitation", {"secret": "x", "idempotency_key": "1"}, "idempotency_key"),
        ("RedeemInvitation", {"secret": "x", "device": "one\ntwo"}, "device"),
        ("RenewSession", {}, "session_secret"),
        ("EndSessions", {}, "session_id"),
        ("EndSessions", {"role": "driver"}, "subject"),
        ("EndSessions", {"session_id": "x"}, "session_id"),
        ("ListSessions", {"page_token": "x"}, "page_token"),
        ("PutStaffMember", {"staff_id": "x", "role": "driver"}, "role"),
    ],
)
def test_a_bad_request_is_told_why(world, method, fields, naming):
    with refused("INVALID_ARGUMENT", "INVALID_FIELD", naming=naming):
        getattr(world.operator(), method)(**fields)


def test_an_operator_lists_sessions_and_ends_one_or_all_of_a_persons(world):
    operator, name = sign_in(world, "operator"), f"Zoé {uuid.uuid4().hex}"
    phone = sign_in(world, "rider", device="A phone")
    tablet, namesake = sign_in(world, "rider", phone.id), sign_in(world, "driver", phone.id)
    unused = invite(world, "rider", phone.id)
    phone.PutRider(display_name=name)
    renew(phone)

    first = operator.ListSessions(query=name[-20:].upper(), page_size=2)
    rest = operator.ListSessions(query=name, page_token=first.next_page_token)
    listed = {session.session_id: session for session in [*first.sessions, *rest.sessions]}
    assert len(listed) == 3 and not rest.next_page_token
    assert not listed[unused.session_id].HasField("start_time")
    shown = listed[phone.session.session_id]
    assert (shown.identity.display_name, shown.device, shown.is_current) == (name, "A phone", False)
    assert shown.last_use_time.ToMilliseconds() >= shown.start_time.ToMilliseconds() > 0
    assert operator.ListSessions(subject=operator.id).sessions[0].is_current

    assert operator.EndSessions(session_id=shown.session_id).count == 1
    assert_ended(phone)
    tablet.GetIdentity()
    assert operator.EndSessions(role="rider", subject=phone.id).count == 2
    assert_ended(tablet)
    with refused(*GONE):
        redeem(world, unused)
    namesake.GetIdentity()


def test_signing_out_ends_only_that_session(world):
    phone = sign_in(world, "driver")
    tablet = sign_in(world, "driver", phone.id)
    anyone, body = Rest(world.endpoints["http"]), {"sessionSecret": phone.session.session_secret}
    assert anyone.call("POST", "/v1/public/session:signOut", body).ok == {"count": 1}
    assert anyone.call("POST", "/v1/public/session:signOut", body).ok == {}
    assert Rest.of(phone).get("/v1/identity").refusal == (401, "SESSION_ENDED")
    assert Rest.of(tablet).get("/v1/identity").ok["subject"] == phone.id


def test_erasing_a_person_ends_their_sessions(world, here):
    for role, subject in {"rider": None, "driver": world.driver_app(here).id}.items():
        user = sign_in(world, role, subject)
        invite(world, role, user.id)
        world.operator().ErasePerson(**{f"{role}_id": user.id})
        assert_ended(user)
        assert sessions_of(world, user.id) == []


def member_of(stack, staff_id, **fields):
    listed = stack.user("dispatcher").ListStaff(page_token=staff_id[:-1], page_size=5, **fields).staff
    return next((member for member in listed if member.staff_id == staff_id), None)


def test_staff_are_named_demoted_and_removed(world):
    boss, user = world.operator(), sign_in(world, "operator")
    assert member_of(world, user.id).role == "operator"
    for call, fields in [(user.PutStaffMember, {"role": "dispatcher"}), (user.RemoveStaffMember, {})]:
        with refused("FAILED_PRECONDITION", "OWN_ROLE"):
            call(staff_id=user.id, **fields)
    user.PutStaffMember(staff_id=user.id, display_name="Marie", role="operator")
    assert user.GetIdentity().display_name == "Marie"

    driver = redeem(world, user.CreateInvitation(role="driver", subject=f"for-{user.id}"))
    spare = user.CreateInvitation(role="operator", subject=f"spare-{user.id}")
    boss.PutStaffMember(staff_id=user.id, display_name="Marie", role="dispatcher")
    assert_ended(user)
    with refused(*GONE):
        redeem(world, spare)
    driver.GetIdentity()

    user = sign_in(world, "dispatcher", user.id)
    boss.RemoveStaffMember(staff_id=user.id)
    assert_ended(user)
    assert member_of(world, user.id) is None
    assert member_of(world, user.id, include_removed=True).display_name == "Marie"
    boss.RemoveStaffMember(staff_id=user.id, erase_name=True)
    assert member_of(world, user.id, include_removed=True).display_name == ""
    with refused("NOT_FOUND", "STAFF_NOT_FOUND"):
        boss.RemoveStaffMember(staff_id=f"not-{user.id}")


def test_the_list_of_staff_shows_the_most_that_a_link_lets_anyone_do(world):
    subject = sign_in(world, "dispatcher").id
    operator = sign_in(world, "operator", subject)
    assert sign_in(world, "dispatcher", subject).GetIdentity().role == "dispatcher"
    assert member_of(world, subject).role == operator.GetIdentity().role == "operator"
    world.operator().RemoveStaffMember(staff_id=subject)
    sign_in(world, "dispatcher", subject)
    assert member_of(world, subject).role == "dispatcher"


@pytest.fixture(scope="module")
def pair(start_module_stack):
    return start_module_stack(
        replicas=2, without=["matching", "trail-writer"], PUBLIC_URL="https://taxi.example"
    )


def open_streams(stack, here):
    """A rider and a driver on the second replicas, with their streams."""
    rider, app = sign_in(stack, "rider", replica=1), stack.driver_app(here, replica=1)
    driver = sign_in(stack, "driver", app.id, replica=1)
    app.token = driver.token
    watch = rider.watch(rider.book(here))
    app.connect()
    wait_until(lambda: watch.messages and app.states, "the streams to open")
    return {rider: watch, driver: app.inbox}


def assert_streams_end(streams):
    for user, inbox in streams.items():
        assert (inbox.await_end(), reason_of(inbox.call)) == ENDED
        for call in (user.GetIdentity, user.ReportLocation):
            wait_until(lambda c=call: refusal_of(c) == "SESSION_ENDED", "each server to refuse")


def test_ending_a_session_closes_its_streams_on_every_server_and_no_others(pair, here):
    def publishes():
        return int(re.search(r"cmdstat_publish:calls=(\d+)", pair.redis("INFO", "commandstats"))[1])

    ending, staying = open_streams(pair, here), open_streams(pair, here)
    wait_until(lambda: pair.redis("PUBSUB", "NUMSUB", "ride:sign-outs").endswith("4"), "all four to listen")
    before = publishes()
    for user in ending:
        pair.operator().EndSessions(session_id=user.session.session_id)
    assert publishes() >= before + len(ending)
    assert_streams_end(ending)
    assert [inbox.ended for inbox in staying.values()] == [None, None]


def test_a_session_ends_though_redis_says_nothing_and_stays_ended_through_a_wipe_and_restarts(pair, here):
    streams = open_streams(pair, here)
    pair.sql(f"DELETE FROM sessions WHERE subject IN {tuple(user.id for user in streams)}")
    assert_streams_end(streams)

    pair.redis("FLUSHALL")
    for name in ("ride", "location-gateway"):
        pair.kill(name, 1)
    pair.up()
    for user in streams:
        for call in (user.GetIdentity, user.ReportLocation):
            wait_until(lambda c=call: refusal_of(c) != "SESSIONS_UNKNOWN", "the list to be read")
            assert refusal_of(call) == "SESSION_ENDED"


def test_a_token_is_checked_without_asking_anyone(pair, here):
    ended, live = sign_in(pair, "rider"), sign_in(pair, "rider")
    pair.operator().EndSessions(session_id=ended.session.session_id)
    wait_until(lambda: refusal_of(ended.ReportLocation) == "SESSION_ENDED", "the gateway to know")
    servers = [("redis", 0), ("ride", 0), ("ride", 1)]
    try:
        for name, replica in servers:
            pair.send_signal(name, signal.SIGSTOP, replica)
        assert refusal_of(ended.ReportLocation) == "SESSION_ENDED"
        assert refusal_of(live.ReportLocation) == "ROLE_NOT_ALLOWED"
    finally:
        for name, replica in servers:
            pair.send_signal(name, signal.SIGCONT, replica)


def test_the_command_prints_a_link_at_the_public_address(pair):
    command = ["invite", "--role", "driver", "--subject", "car 7"]
    link = flagfall(*command, "--dir", pair.folder).stdout
    assert link.startswith("https://taxi.example/driver/#invite=")
    assert redeem(pair, link).GetIdentity() == pb.Identity(role="driver", subject="car 7")

    deployment = {"RIDE_ADDRESS": pair.process("ride")["address"], "JWT_SECRET": pair.status["jwt"]["secret"]}
    printed = json.loads(flagfall(*command, "--json", "--lifetime-s=600", settings=deployment).stdout)
    assert datetime.fromisoformat(printed["expire_time"]) < datetime.now(UTC) + timedelta(seconds=601)
    assert redeem(pair, printed["url"]).id == "car 7"

    failed = flagfall(*command, settings=deployment | {"JWT_SECRET": "x" * 32}, check=False)
    assert failed.returncode == 1 and "not signed" in failed.stderr and failed.stdout == ""


def test_a_server_that_cannot_learn_what_has_ended_takes_no_session(pair):
    user = sign_in(pair, "driver")
    pair.without += ["ride"]
    for name, replica in [("ride", 0), ("ride", 1), ("location-gateway", 0)]:
        pair.kill(name, replica)
    pair.up()
    with refused("UNAVAILABLE", "SESSIONS_UNKNOWN"):
        user.ReportLocation()
    failed = flagfall("invite", "--dir", pair.folder, "--role=rider", "--subject=x", check=False)
    assert failed.returncode == 1 and "flagfall up" in failed.stderr
