"""What release 0c47d06 stored opens whole: its database, its trails and a local stack's folder.

stored/0c47d06 was written by that release's own programs, built from its own toolchain, and is never edited:

    mkdir /tmp/release && git archive 0c47d06 | tar -x -C /tmp/release && make -C /tmp/release build
    PYTHONPATH=/tmp/release/tests/integration:/tmp/release/deploy/local /tmp/release/.deps/main/bin/python \\
        tests/integration/stored/record.py /tmp/release/fleet tests/integration/stored/0c47d06

| File           | What it is                                                                              |
|----------------|-----------------------------------------------------------------------------------------|
| `stack/`       | The folder after `down`, with its trails, and without servers' data, the map or logs.   |
|                | Its two secrets and the path of the release have been replaced.                         |
| `database.sql` | pg_dump's copy of the folder's database.                                                |
| `answers.json` | The ids of the rides, by name, and the release's answers to some calls, at the very end. |

The tests share the folder, and run in order. With RELEASE=/tmp/release/build, a long one upgrades the release
itself while it runs.
"""

import contextlib
import json
import os
import shlex
import shutil
import urllib.request
from pathlib import Path

import pyarrow
import pytest
from google.protobuf.json_format import MessageToDict, ParseDict

from launcher.backup import database
from launcher.layout import Build, Folder
from launcher.plan import Plan
from support import BUILD, SERVICES, Point, Stack, flagfall, pb, refused, tool, wait_until
from support.api import METHODS
from support.by_hand import SLOW_TIMERS, offer, propose, snapshot
from support.money import at_rest, audited, balance
from support.places import in_city
from support.programs import environment, run
from support.trails import stored

STORED = Path(__file__).parent / "stored/0c47d06"
ANSWERS = json.loads((STORED / "answers.json").read_text())
RIDES = ANSWERS["rides"]
# The timers of an open ride came due long ago.
MOVED_BY_TIME = {"version", "attention"}
WAITING = {RIDES["requested"], RIDES["offered"]}


@pytest.fixture(scope="module")
def servers(start_module_stack, tmp_path_factory):
    """The folder, with its database as the release left it."""
    folder = shutil.copytree(STORED / "stack", tmp_path_factory.mktemp("release") / "fleet")
    stack = start_module_stack(folder=folder, own_kafka=True, router="osrm", without=SERVICES, **SLOW_TIMERS)
    dump = f"--file={STORED / 'database.sql'}"
    tool("psql", "-Xq1", "--set=ON_ERROR_STOP=1", dump, stack.endpoints["postgres"])
    # As if the upgrade had come while the driver was still thinking.
    times = (
        "(offer_expire_time, deadline_time, due_time) = (SELECT t, t, t FROM (SELECT now() + '1 h') AS _ (t))"
    )
    stack.sql(f"UPDATE rides SET {times} WHERE ride_id = '{RIDES['offered']}'")
    return stack


@pytest.fixture(scope="module")
def upgrade(servers):
    """What the command printed."""
    plan = servers.folder / "stack.json"
    then, now = json.loads((STORED / "stack/stack.json").read_text()), json.loads(plan.read_text())
    plan.write_text(json.dumps({name: now[name] for name in then}))
    servers.redis("SET", "a fix", "kept")
    return flagfall("upgrade", "--dir", servers.folder).stdout


@pytest.fixture(scope="module")
def stack(servers, upgrade):
    before = servers.status["pids"]
    assert servers.refresh()["running"]
    assert [name for name, pids in servers.status["pids"].items() if pids == before[name]] == []
    servers.stop("matching")
    return servers


def known_to(then, now):
    """Today's answer, without the fields that the release's did not have."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: known_to(then[key], now.get(key)) for key in then}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(known_to, then, now))
    return now


def lasting(ride):
    if ride.get("ended"):
        return ride
    moved = MOVED_BY_TIME | ({"state"} if ride["rideId"] in WAITING else set())
    return {key: value for key, value in ride.items() if key not in moved}


def ride_ids_in(trails):
    """The reading begins again if an erasure replaces a file under it."""

    def read():
        with contextlib.suppress(OSError, pyarrow.ArrowInvalid):
            return {ride_id for ride_id, *_ in stored(trails)}

    return wait_until(read, "a reading of the trails")


def test_an_audit_asks_for_the_migration_first(servers):
    assert "has not migrated" in flagfall("audit", "--dir", servers.folder, check=False).stderr


def test_an_upgrade_keeps_what_redis_has_and_its_way_back_leads_to_the_releases_own_data(stack, upgrade):
    assert stack.redis("GET", "a fix") == "kept" and not (stack.folder / "dump.rdb").exists()
    assert stack.sql("SELECT count(*) FROM pg_replication_slots") == [["0"]]
    (command,) = [shlex.split(line) for line in upgrade.splitlines() if " restore " in line]
    run(*command)
    folder = Folder(Path(command[command.index("--dir") + 1]))
    plan = json.loads(folder.plan.read_text())
    assert plan.keys() == json.loads((STORED / "stack/stack.json").read_text()).keys()
    with database.reached(Build(BUILD), folder, Plan(**plan)) as restored:
        counts = restored.sql("SELECT max(number) FROM migrations; SELECT count(*) FROM rides")
    assert counts == [["6"], [str(len(RIDES))]] and ride_ids_in(folder.root / "trails") >= {RIDES["cash"]}


def test_the_folder_keeps_its_key_its_settings_and_its_trails(stack):
    plan = json.loads((STORED / "stack/stack.json").read_text())
    assert stack.status["jwt"]["secret"] == plan["jwt_secret"]
    assert plan["postgres_password"] in stack.endpoints["postgres"]
    assert plan["settings"] and plan["settings"].items() <= stack.status["settings"].items()
    for file in STORED.glob("stack/trails/**/part-*.parquet"):
        assert (stack.folder / file.relative_to(STORED / "stack")).read_bytes() == file.read_bytes()

    # The folder still has Envoy's files.
    bearer = {"Authorization": f"Bearer {stack.token('rider', 'ada')}"}
    request = urllib.request.Request(f"{stack.endpoints['http']}/v1/rides/{RIDES['cash']}", headers=bearer)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        assert json.load(response)["state"] == "RIDE_STATE_COMPLETED"


def test_the_folder_gains_addresses_and_a_street_map(stack):
    operator = stack.operator()
    assert operator.SearchPlaces(query="central sta").places[0].address.startswith("Central Station")
    assert operator.GetMap().version


def test_a_database_with_money_and_people_gives_the_answers_that_it_gave(stack):
    for call in ANSWERS["calls"]:
        user = stack.rider(call["rider"]) if call["rider"] else stack.operator("operator-1")
        request = ParseDict(call["request"], METHODS[call["method"]].request())
        then, now = call["answer"], MessageToDict(getattr(user, call["method"])(request))
        if call["method"] == "ListRides":
            then = {"rides": list(map(lasting, then["rides"]))}
        assert known_to(then, now) == then, call["method"]
    assert audited(stack)["rides"] == len(RIDES)


def test_a_bill_from_before_there_were_lines_has_one(stack):
    ada = stack.rider("ada")
    ride = ada.get(RIDES["cash"])
    whole = [pb.FareLine(kind="fare", amount=ride.final_price)]
    assert list(ride.fare.lines) == list(ride.bill_lines) == whole
    assert list(ada.GetReceipt(ride_id=ride.ride_id).lines) == whole


def test_a_request_that_the_release_took_is_not_taken_twice(stack):
    ada, operator = stack.rider("ada"), stack.operator("operator-1")
    cash, debt = ada.get(RIDES["cash"]), balance(stack.rider("bo"))
    assert ada.RequestRide(fare_id=cash.fare.fare_id, idempotency_key="cash").ride_id == cash.ride_id

    refund = {"ride_id": RIDES["disputed"], "amount": pb.Money(currency_code="USD", minor_units=200)}
    assert operator.RefundRide(**refund, idempotency_key="r", note="A detour").refunded == refund["amount"]
    paid = {"account": "LEDGER_ACCOUNT_RIDER", "amount": pb.Money(currency_code="USD", minor_units=300)}
    operator.RecordSettlement(**paid, holder_id="bo", idempotency_key="invoice-1", note="Part of an invoice")
    assert balance(stack.rider("bo")) == debt


def test_a_ride_that_was_waiting_ends_at_its_deadline(stack):
    stack.operator().await_state(RIDES["requested"], pb.RIDE_STATE_UNMATCHED)


def test_each_ride_that_was_under_way_is_its_drivers_whole_plan(stack):
    operator, fetch, drop = stack.operator(), pb.VISIT_KIND_PICKUP, pb.VISIT_KIND_DROP_OFF
    another = operator.book(Point.of(operator.get(RIDES["accepted"]).pickup.location))
    for name, kinds in {"accepted": [fetch, drop], "arrived": [fetch, drop], "in_progress": [drop]}.items():
        driver = stack.user("driver", operator.get(RIDES[name]).driver.driver_id)
        now = snapshot(stack, driver)
        assert [(visit.ride_id, visit.kind) for visit in now.state.plan] == [(RIDES[name], k) for k in kinds]
        assert now.plan_version > 0
        assert propose(stack, another, driver, plan_version=now.plan_version)[0] == "DRIVER_UNAVAILABLE"
    operator.CancelRide(ride_id=another.ride_id)


def test_an_offer_that_was_open_is_accepted_changed_followed_by_a_next_job_and_driven(stack):
    rider, operator = stack.rider("rider-5"), stack.operator()
    old = rider.get(RIDES["offered"])
    pickup, stop = Point.of(old.pickup.location), Point.of(old.destination.location)
    driver = stack.driver_app(pickup, "car-5", max_rides=2)
    assert driver.accept(snapshot(stack, driver).state.offer).HasField("promised_pickup_time")
    with refused("FAILED_PRECONDITION", "RIDER_HAS_OPEN_RIDE"):
        rider.book(pickup)

    fare = rider.quote(pickup, pickup, [stop])
    ride = rider.change(old, fare)
    assert rider.request(old.fare, idempotency_key="offered") == ride
    following = operator.book(pickup, stop)
    version = snapshot(stack, driver).plan_version
    driver.accept(offer(stack, following, driver, plan_version=version, pickup_eta_ms=3_600_000))

    driver.advance(driver.fetch(ride), "START")
    driver.drive_to(stop)
    driver.advance(ride, "REACH_STOP")
    driver.drive_to(pickup)
    assert driver.advance(ride, "COMPLETE").final_price == fare.price != old.fare.price
    assert driver.carry(following).final_price == following.fare.price
    driver.disconnect()
    audited(stack)


@pytest.mark.parametrize(
    ("name", "actions"),
    [("accepted", ["ARRIVE", "START"]), ("arrived", ["START"]), ("in_progress", [])],
)
def test_a_ride_that_was_under_way_goes_on_to_its_end_and_is_paid(stack, name, actions):
    operator = stack.operator()
    ride = operator.get(RIDES[name])
    pickup = Point.of(ride.pickup.location)
    driver = stack.driver_app(pickup, ride.driver.driver_id)
    driver.await_ride(ride)
    if name == "in_progress":
        driver.drive_to(pickup)
        fare = (rider := stack.rider(ride.rider_id)).quote(pickup, pickup.moved(500, 500))
        ride = rider.change(ride, fare)
        assert (ride.state, ride.fare) == (pb.RIDE_STATE_IN_PROGRESS, fare)
    for action in actions:
        driver.drive_to(pickup)
        driver.advance(ride, action)
    driver.drive_to(Point.of(ride.destination.location))
    ended = driver.advance(ride, "COMPLETE")
    driver.disconnect()

    assert (ended.state, ended.final_price) == (pb.RIDE_STATE_COMPLETED, ride.fare.price)
    assert at_rest(stack, ended).state == pb.PAYMENT_STATE_PAID
    assert operator.GetReceipt(ride_id=ride.ride_id).number > 4  # The release gave out four.
    audited(stack)


def test_an_old_debt_counts_against_a_new_account(stack):
    bo, operator = stack.rider("bo"), stack.operator()
    old = bo.get(RIDES["on_account"])
    fare = bo.QuoteFare(pickup=old.pickup, destination=old.destination)
    with refused("FAILED_PRECONDITION", "PAYMENT_METHOD_UNAVAILABLE"):
        bo.request(fare, payment_method=pb.PAYMENT_METHOD_ACCOUNT)
    operator.SetRiderAccount(rider_id="bo", credit_limit=fare.price)
    with refused("FAILED_PRECONDITION", "CREDIT_LIMIT_EXCEEDED"):
        bo.request(fare, payment_method=pb.PAYMENT_METHOD_ACCOUNT)

    debt = pb.Money(currency_code="USD", minor_units=old.final_price.minor_units - 300)
    operator.RecordSettlement(
        account="LEDGER_ACCOUNT_RIDER", holder_id="bo", amount=debt, idempotency_key="2"
    )
    assert balance(bo) == 0
    ride = bo.request(fare, payment_method=pb.PAYMENT_METHOD_ACCOUNT)
    driver = stack.driver_app(Point.of(old.pickup.location), "car-1")
    assert driver.accept(offer(stack, ride, driver)).state == pb.RIDE_STATE_ACCEPTED
    audited(stack)


def test_an_erasure_reaches_the_releases_trails_and_waits_for_its_promotion(stack):
    operator, promoted = stack.operator(), stack.trails / "_promoted" / RIDES["disputed"]
    others = {RIDES["on_account"], RIDES["guest"]}
    assert stack.sql("SELECT subject FROM devices") == [["ada"]]
    assert ride_ids_in(stack.trails) >= {RIDES["cash"], RIDES["disputed"], *others}

    assert operator.ErasePerson(rider_id="ada").held_ride_ids == [RIDES["disputed"]]
    with refused("FAILED_PRECONDITION", "TRAIL_ERASED"):
        operator.GetTrail(ride_id=RIDES["cash"])
    wait_until(lambda: RIDES["cash"] not in ride_ids_in(stack.trails), "the points to go")
    assert operator.GetTrail(ride_id=RIDES["disputed"]).points
    assert stack.sql("SELECT subject FROM devices") == []

    operator.ReleaseRide(ride_id=RIDES["disputed"])
    wait_until(lambda: not list(promoted.glob("*.parquet")), "the promoted copy to go")
    wait_until(lambda: RIDES["disputed"] not in ride_ids_in(stack.trails), "the held points to go")
    assert ride_ids_in(stack.trails) >= others
    audited(stack)


@pytest.mark.long
@pytest.mark.skipif("RELEASE" not in os.environ, reason="needs RELEASE, the build folder of release 0c47d06")
def test_the_running_release_is_upgraded_under_open_rides_and_can_be_gone_back_to(tmp_path):
    def up_by_the_release(folder):
        flags = ["--dir", folder, "--owner-pid", os.getpid()]
        run(Path(os.environ["RELEASE"], "bin/flagfall"), "up", *flags, env=environment(**SLOW_TIMERS))
        stacks.callback((started := Stack(folder)).down)
        started.refresh()
        return started

    with contextlib.ExitStack() as stacks:
        stack, pickup, destination = up_by_the_release(tmp_path / "fleet"), in_city(4, 4), in_city(8, 8)
        drivers, rides = [], []
        for _ in range(2):
            drivers.append(driver := stack.driver(pickup))
            stack.rider().book(pickup, destination)
            rides.append(driver.accept(driver.await_offer()))
        drivers[0].advance(drivers[0].fetch(rides[0]), "START")
        rides.append(stack.rider().book(pickup, destination))

        told = flagfall("upgrade", "--dir", stack.folder).stdout
        stack.close()
        pids = [process["pid"] for process in stack.refresh()["processes"]]
        old_programs = Path(os.environ["RELEASE"]).resolve().parent
        assert not any(Path(f"/proc/{pid}/exe").resolve().is_relative_to(old_programs) for pid in pids)

        drivers.append(stack.driver(pickup))
        assert drivers[2].accept(drivers[2].await_offer()).ride_id == rides[2].ride_id
        drivers[0].connect().await_ride(rides[0])
        drivers[0].drive_to(destination)
        ended = [drivers[0].advance(rides[0], "COMPLETE"), drivers[1].connect().carry(rides[1])]
        for ride in [*ended, drivers[2].carry(rides[2])]:
            assert ride.final_price == ride.fare.price and at_rest(stack, ride).state == pb.PAYMENT_STATE_PAID
        audited(stack)

        stack.close()
        down, restore, up = map(shlex.split, told.splitlines()[-3:])
        run(*down)
        run(*restore)
        operator = up_by_the_release(up[-1]).operator()
        states = [pb.RIDE_STATE_IN_PROGRESS, pb.RIDE_STATE_ACCEPTED, pb.RIDE_STATE_REQUESTED]
        assert [operator.get(ride).state for ride in rides] == states
