"""Signing in by a link or through an identity provider, and the page of staff and sign-ins."""

import contextlib
import re
import subprocess
import uuid

import pytest

from console.steps import assert_accessible, markup
from support import flagfall, refused, wait_until
from support.browser import expect
from support.programs import BUILD, ROOT
from support.sign_ins import invite, redeem, sign_in

KEY = "flagfall.signIn.console"
STORED = f"JSON.parse(localStorage.getItem('{KEY}'))"


def sign_in_by_link(open_console, stack, role="operator", subject=None):
    console, invitation = open_console(stack, signed_in=False), invite(stack, role, subject)
    console.page.goto(invitation.url)
    console.button("Sign in").click()
    expect(console.button("Sign out")).to_be_visible()
    return console, invitation


def sessions_of(stack, invitation):
    return stack.operator().ListSessions(subject=invitation.identity.subject).sessions


def change_stored(page, **changes):
    page.evaluate(f"changes => localStorage['{KEY}'] = JSON.stringify({{...{STORED}, ...changes}})", changes)


def test_a_link_is_used_only_by_a_press_and_its_session_outlasts_the_tab(open_console, world):
    subject = f"staff-{uuid.uuid4().hex}"
    world.operator().PutStaffMember(staff_id=subject, display_name=markup("Marie"), role="dispatcher")
    invitation = invite(world, "dispatcher", subject)
    scanner, console = open_console(world, signed_in=False), open_console(world, signed_in=False)
    for each in (scanner, console):
        each.page.goto(invitation.url)
        expect(each.page.get_by_role("main")).to_contain_text(f"{markup('Marie')} as a dispatcher")
    assert_accessible(console.page)

    # The first answer is lost, which must not cost the person their link.
    console.page.route("**/invitations:redeem", lambda route: route.fetch() and route.abort(), times=1)
    console.button("Sign in").click()
    expect(console.page.get_by_role("banner")).to_contain_text(markup("Marie"))
    assert "invite" not in console.page.url
    scanner.button("Sign in").click()
    expect(scanner.alert("has been used")).to_be_visible()
    assert_accessible(scanner.page)

    # Coming back by the same message, in another tab, finds the session.
    tab = console.page.context.new_page()
    tab.goto(invitation.url)
    tab.get_by_role("button", name="Sign out").click()
    expect(console.alert("signed out")).to_be_visible()
    wait_until(lambda: tab.wait_for_timeout(10) or not sessions_of(world, invitation), "the session to end")


def test_being_offline_signs_nobody_out_and_an_ended_session_does(open_console, world):
    console, invitation = sign_in_by_link(open_console, world)
    page = console.page
    change_stored(page, token="long.since.expired", renewAt=0, expireAt=0)
    for trouble in (lambda route: route.abort(), lambda route: route.fulfill(status=401, body="Hotel wifi")):
        page.route("**/v1/**", trouble)
        page.reload()
        expect(console.alert("Trying again")).to_be_visible()
        page.unroute("**/v1/**")
    expect(console.button("Sign out")).to_be_visible()

    # Between a quarter of its life and the end, a token is renewed while it is still in use.
    change_stored(page, renewAt=0)
    with page.expect_response("**/session:renew") as renewal:
        page.reload()
    assert renewal.value.ok
    page.wait_for_function(f"() => {STORED}.renewAt > Date.now() + 600_000")

    # A token that the page takes for good, as after a change of the server's key.
    change_stored(page, token="no.longer.good")
    page.reload()
    expect(console.button("Sign out")).to_be_visible()

    world.operator().EndSessions(session_id=invitation.session_id)
    expect(console.alert("has ended")).to_be_visible()
    assert KEY not in page.evaluate("Object.keys(localStorage)")


def test_signing_out_without_a_network_ends_the_session_once_there_is_one(open_console, world):
    console, invitation = sign_in_by_link(open_console, world)
    console.page.context.set_offline(True)
    console.button("Sign out").click()
    expect(console.alert("signed out")).to_be_visible()
    assert sessions_of(world, invitation)
    with console.page.expect_response("**/session:signOut"):
        console.page.context.set_offline(False)
    assert not sessions_of(world, invitation)


def test_an_operator_adds_staff_hands_out_a_link_and_ends_sign_ins(open_console, world):
    console, _ = sign_in_by_link(open_console, world)
    page, name = console.page, markup(uuid.uuid4().hex[:8])
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    console.visit("/admin/sign-ins")
    staff = console.region("Staff").get_by_role("row").filter(has_text=name)
    listed = console.region("Sign-ins").get_by_role("row").filter(has_text=name)
    expect(console.region("Sign-ins").get_by_role("row").filter(has_text="This device")).to_contain_text(
        "Linux"
    )

    console.button("Add someone…").click()
    console.field("Name").fill(name)
    assert_accessible(page)
    console.button("Add").click()
    expect(page.get_by_role("img", name="QR code")).to_be_visible()
    assert_accessible(page)
    console.button("Copy the link").click()
    expect(console.button("Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    assert link.startswith(f"{console.origin}/console/#invite=")
    console.button("Close").click()
    expect(listed).to_contain_text("Link not used yet")

    member = redeem(world, link, device=markup("app"))
    assert member.GetIdentity().role == "dispatcher"
    page.get_by_role("searchbox", name="Search by name or id").fill(name)
    expect(listed).to_contain_text(markup("app"))
    assert_accessible(page)
    listed.get_by_role("button", name="End…").click()
    console.button("End the sign-in").click()
    expect(listed).to_have_count(0)
    with refused("UNAUTHENTICATED", "SESSION_ENDED"):
        member.GetIdentity()

    staff.get_by_role("button", name="Edit…").click()
    page.get_by_role("radio", name="Operator").check()
    console.button("Save").click()
    expect(staff).to_contain_text("Operator")
    member = sign_in(world, "operator", member.id)
    staff.get_by_role("button", name="Remove…").click()
    console.button("Remove").click()
    expect(staff).to_have_count(0)
    with refused("UNAUTHENTICATED", "SESSION_ENDED"):
        member.GetIdentity()
    assert page.locator("img[src=planted]").count() == 0


def test_a_lost_phone_is_signed_out_with_its_tracker(open_console, world, here):
    driver = sign_in(world, "driver", world.driver_app(here).id)
    driver.MakeTrackerKey()
    console = open_console(world)
    console.visit(f"/admin/sign-ins?q={driver.id}")
    console.button("End…").click()
    console.page.get_by_label("revoke their tracker").check()
    console.button("End the sign-in").click()
    expect(console.page.get_by_role("dialog")).to_have_count(0)
    assert not console.operator.ListSessions(subject=driver.id).sessions
    assert not console.operator.GetTrackerKey(driver_id=driver.id).HasField("create_time")


@contextlib.contextmanager
def oidc_provider():
    """Yields its issuer, and a function that registers a page with it."""
    script = (ROOT / "tests/integration/support/provider.js").read_text()
    command = [BUILD / "deps/node/bin/node", "--input-type=module", "--eval", script]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=ROOT / "console", **pipes) as process:

        def await_ready():
            return next(line for line in process.stdout if line.startswith("ready")).split()[-1]

        def register(page):
            print(page, file=process.stdin, flush=True)
            await_ready()

        yield await_ready(), register


@pytest.fixture
def fleet_with_provider(start_stack):
    with oidc_provider() as (issuer, register):
        stack = start_stack(
            without=["matching", "trail-writer", "location-gateway"],
            OIDC_ISSUER=issuer,
            OIDC_CLIENT_ID="flagfall-pages",
            OIDC_SCOPE="openid rides",
            OIDC_RESOURCE="urn:flagfall",
            JWT_ISSUER=issuer,
            JWKS_URL=f"{issuer}/jwks",
            JWT_ROLE_CLAIM="groups",
        )
        register(f"{stack.endpoints['http']}/console/")
        yield stack, issuer


def log_in_at_provider(console, name):
    console.button("Sign in with your account").click()
    console.page.get_by_placeholder("Enter any login").fill(name)
    console.page.get_by_placeholder("and password").fill("anything")
    console.button("Sign-in").click()
    console.button("Continue").click()


def test_staff_sign_in_through_the_fleets_provider(open_console, fleet_with_provider):
    stack, issuer = fleet_with_provider
    console = open_console(stack, signed_in=False)
    page, banner = console.page, console.page.get_by_role("banner")
    console.visit()
    console.button("Sign in with your account").click()
    console.link("[ Cancel ]").click()
    expect(console.alert(re.compile("did not finish.*End-User aborted"))).to_be_visible()
    assert_accessible(page)
    log_in_at_provider(console, "driver-dan")
    expect(console.alert("another role")).to_be_visible()

    console.visit("/rides")
    log_in_at_provider(console, "dispatcher-dora")
    expect(banner).to_contain_text("dispatcher-dora")
    assert page.url == f"{console.origin}/console/#/rides"
    assert any(re.match(rf"{issuer}/auth\?.*code_challenge_method=S256", url) for url in console.requests)

    # Its token runs out while the provider is away, and is renewed when that is back.
    first = page.evaluate(STORED)
    change_stored(page, token="long.since.expired", renewAt=0, expireAt=0)
    page.route(f"{issuer}/**", lambda route: route.abort())
    page.reload()
    expect(console.alert("Trying again")).to_be_visible()
    page.unroute(f"{issuer}/**")
    expect(banner).to_contain_text("dispatcher-dora")
    assert page.evaluate(STORED)["secret"] != first["secret"]

    last = page.evaluate(STORED)
    with page.expect_response(f"{issuer}/token/revocation"):
        console.button("Sign out").click()
    page.goto(f"{console.origin}/console/icon.svg")
    change_stored(page, **last | {"renewAt": 0, "expireAt": 0})
    console.visit()
    expect(console.alert("has ended")).to_be_visible()

    # Links work beside the provider, where other tokens of the deployment's own do not.
    with refused("UNAUTHENTICATED", "TOKEN_INVALID"):
        stack.operator().GetIdentity()
    console.page.goto(
        flagfall("invite", "--dir", stack.folder, "--role=operator", "--subject=me").stdout.strip()
    )
    console.button("Sign in").click()
    expect(banner).to_contain_text("me · Operator")
