"""Backups, and restores from them. The tests share one stack and its backup, and run in order."""

import contextlib
import csv
import json
import os
import shutil
import threading
import time
from datetime import UTC, datetime
from types import SimpleNamespace

import grpc
import pytest

from chaos.disk import SmallDisk
from launcher import city, programs, user_settings
from launcher.backup.catalog import DAY_S, Base, Catalog, Mark, segment_of
from launcher.backup.database import Database
from launcher.backup.keeper import Keeper, home_of
from launcher.backup.place import Access
from launcher.failure import Failure
from launcher.layout import Build, Folder
from launcher.plan import Plan
from support import SERVICES, Point, flagfall, pb, refused, shared, wait_until
from support.by_hand import SLOW_TIMERS, from_now, offer, snapshot
from support.doctor import QUICK_STEWARD, examine
from support.money import at_rest, audited, await_payment, steps_of
from support.places import in_city
from support.programs import BUILD, FLAGFALL, environment, run
from support.seaweed import ACCESS_KEY, BUCKET, REGION, SECRET_KEY, seaweed
from support.server import Server
from support.sign_ins import invite, redeem, sign_in, stranger
from support.stack import TARIFF
from support.stripe import Stripe
from support.trails import stored

PLACE = Point.anywhere(seed="backup")


@pytest.fixture(scope="module")
def stripe():
    with contextlib.closing(Stripe()) as server:
        yield server
    assert server.complaints == []


@pytest.fixture(scope="module")
def old(start_module_stack, stripe, tmp_path_factory):
    """The stack that is backed up."""
    folder = tmp_path_factory.mktemp("backup")
    tariff = shutil.copy(TARIFF["TARIFF_FILE"], folder / "our [own] prices.json")
    settings = SLOW_TIMERS | QUICK_STEWARD | stripe.settings | {"TARIFF_FILE": tariff}
    stack = start_module_stack(without=["matching"], **settings)
    stack.place = folder / "a place: it's ours"
    flagfall("backup", "--dir", stack.folder, "--to", stack.place)
    return stack


def state_of(stack):
    return json.loads((stack.folder / "backup/state.json").read_text())


def await_backup(stack):
    now = time.time()
    wait_until(lambda: state_of(stack)["whole_time"] > now, "a round of the backup")


def catalog_in(place):
    return json.loads((place / "catalog.json").read_text())


def contents_of(place):
    return {path: path.read_bytes() for path in place.rglob("*") if path.is_file()}


def refusal(*arguments, **options):
    result = flagfall(*arguments, check=False, **options)
    assert (result.returncode, result.stdout) == (1, "") and "Traceback" not in result.stderr
    return result.stderr


def usd(cents):
    return pb.Money(currency_code="USD", minor_units=cents)


def card_ride(stack):
    """Accepted, by a driver who is paid by Stripe."""
    rider, driver, operator = stack.rider(), stack.driver_app(PLACE), stack.operator()
    card = pb.Card(stripe_customer_id="cus_1", stripe_payment_method_id="pm_good")
    operator.SetRiderCard(rider_id=rider.id, card=card)
    operator.SetPayoutAccount(driver_id=driver.id, stripe_account_id="acct_good")
    ride = rider.request(rider.quote(PLACE, PLACE.moved(north_m=900)), payment_method=pb.PAYMENT_METHOD_CARD)
    return driver.accept(offer(stack, ride, driver))


def pay(stack, ride, **fields):
    stack.operator().ResolveRide(ride_id=ride.ride_id, resolution=pb.RESOLUTION_COMPLETE, **fields)
    return at_rest(stack, ride)


def tip_and_refund(stack, ride, key):
    stack.rider(ride.rider_id).TipRide(ride_id=ride.ride_id, amount=usd(100))
    stack.operator().RefundRide(ride_id=ride.ride_id, amount=usd(50), idempotency_key=key)
    wait_until(lambda: stack.sql("SELECT count(*) FROM payment_timers") == [["0"]], "the payments")


def driven_ride(stack):
    """Paid in cash, and with its trail stored."""
    rider, driver = stack.rider(), stack.driver(PLACE)
    ride = rider.book(PLACE, PLACE.moved(north_m=400))
    driver.accept(offer(stack, ride, driver))
    ride = driver.carry(ride)
    driver.ping()
    at_rest(stack, ride)
    wait_until(lambda: ride.ride_id in trails_in(stack.trails), "the trail")
    driver.disconnect()
    return ride


def trails_in(folder):
    def read():
        with contextlib.suppress(OSError, ValueError):  # A file was replaced meanwhile.
            return [{ride_id for ride_id, *_ in stored(folder)}]

    return wait_until(read, "a reading of the trails")[0]


def test_a_place_is_private_and_the_doctor_knows_of_it(old):
    assert old.place.stat().st_mode & 0o077 == 0
    assert {path.stat().st_mode & 0o077 for path in old.place.rglob("*")} == {0}
    assert str(old.place) in examine(old.folder)["backup_same_disk"]["summary"]


def test_a_backups_password_goes_to_its_next_place_and_never_to_the_services(monkeypatch):
    assert Access.given("/new", Access("/old", password="kept")).password == "kept"
    monkeypatch.setenv("FLAGFALL_BACKUP_PASSWORD", "exported")
    assert "exported" not in user_settings.given({}).values()


def test_mistakes_are_refused_and_change_nothing(old, tmp_path):
    (tmp_path / "theirs").write_text("kept")
    backup, restore = (
        ("backup", "--dir", old.folder, "--to"),
        ("restore", "--dir", tmp_path / "new", "--from"),
    )
    for arguments, complaint in {
        (*backup, tmp_path): "has other things in it",
        (*backup, tmp_path / "theirs"): "is not a folder",
        (*backup, old.folder / "inside"): "would be lost with it",
        (*backup, "ftp://host/x"): "s3://bucket/prefix",
        (*backup, "s3://bucket/x"): "FLAGFALL_BACKUP_S3_ACCESS_KEY",
        ("backup", "--dir", tmp_path, "--to", tmp_path / "x"): "there is no stack",
        (*restore, tmp_path / "x"): "there is no finished backup",
        (*restore, old.place, "--at", "noon"): "must be a time such as",
        (*restore, old.place, "--at", "2999-01-01T00:00Z"): "has not come yet",
        (*restore, old.place, "--at", "2020-01-01T00:00Z"): "lacks that moment. It has those from",
        ("restore", "--dir", tmp_path, "--from", old.place): "is not empty",
        ("restore", "--dir", old.place / "new", "--from", old.place): "is inside the backup",
    }.items():
        assert complaint in refusal(*arguments)
    assert os.listdir(tmp_path) == ["theirs"] and state_of(old)["access"]["address"] == str(old.place)


@pytest.fixture(scope="module")
def rewound(old, stripe, start_module_stack, tmp_path_factory):
    """A stack that was restored to a moment, more than a day after it as far as Stripe's keys go."""
    rides = SimpleNamespace(same=card_ride(old), dearer=card_ride(old), tipped=card_ride(old))
    rides.erased, rides.kept, rides.unbilled = driven_ride(old), driven_ride(old), card_ride(old)
    pay(old, rides.tipped)
    rides.waiting = old.rider().book(PLACE.moved(east_m=50_000))
    people = SimpleNamespace(stays=sign_in(old, "rider"), ended=sign_in(old, "dispatcher"))
    people.link, people.tracked = invite(old, "operator"), [old.driver_app(PLACE) for _ in range(2)]
    for driver in people.tracked:
        driver.MakeTrackerKey()
    moment = datetime.now(UTC)

    old.operator().EndSessions(session_id=people.ended.session.session_id)
    people.newcomer = redeem(old, people.link)
    people.tracked[1].RevokeTrackerKey()
    rides.later = card_ride(old)
    for ride in (rides.same, rides.dearer, rides.later):
        pay(old, ride)
    tip_and_refund(old, rides.tipped, "first")
    old.operator().ErasePerson(rider_id=rides.erased.rider_id)
    await_backup(old)
    stripe.forget_keys()

    folder = tmp_path_factory.mktemp("rewound")
    told = flagfall("restore", "--dir", folder, "--from", old.place, "--at", moment.isoformat()).stdout
    stack = start_module_stack(folder=folder, **old.settings | {"KAFKA_PREFIX": f"2{old.topic('')}"})
    return SimpleNamespace(stack=stack, rides=rides, people=people, told=" ".join(told.split()))


def test_a_restore_goes_back_to_the_moment_and_lists_what_stripe_has_done_since(rewound, old):
    stack, rides = rewound.stack, rewound.rides
    assert (
        stack.status["jwt"] == old.status["jwt"] and stack.endpoints["postgres"] != old.endpoints["postgres"]
    )
    assert stack.operator().get(rides.same).state == pb.RIDE_STATE_ACCEPTED
    with refused("NOT_FOUND"):
        stack.operator().get(rides.later)
    rows = list(csv.DictReader((stack.folder / "lost-payments.csv").read_text().splitlines()))
    strangers = [(row["ride_id"], row["kind"]) for row in rows if row["ride_is_known"] == "false"]
    assert strangers == [(rides.later.ride_id, "CHARGE"), (rides.later.ride_id, "PAYOUT")]
    assert len(rows) == 9 and "9 payments that these books lack" in rewound.told
    audited(stack)


def test_what_stripe_did_is_taken_into_the_books_and_not_done_again(rewound, stripe, old):
    stack, rides = rewound.stack, rewound.rides
    before = {name: stripe.made(ride) for name, ride in vars(rides).items()}
    payment = pay(stack, rides.same)
    assert steps_of(payment) == ["CHARGE CARD DONE", "PAYOUT CARD DONE"]
    assert payment.steps[0].stripe_id == stripe.charge_id(rides.same)
    tip_and_refund(stack, rides.tipped, "typed again")
    payment = pay(stack, rides.dearer, final_price=usd(9999))
    assert steps_of(payment) == ["CHARGE CARD IN_DOUBT"] and payment.needs_attention
    assert payment.steps[0].stripe_id == stripe.charge_id(rides.dearer)
    assert {name: stripe.made(ride) for name, ride in vars(rides).items()} == before

    # What is new still happens.
    assert pay(stack, rides.unbilled).state == pb.PAYMENT_STATE_PAID and len(stripe.made(rides.unbilled)) == 2
    stack.operator().RefundRide(ride_id=rides.tipped.ride_id, amount=usd(50), idempotency_key="another")
    await_payment(stack, rides.tipped, lambda p: p.refunded == usd(100), "a second refund")
    assert stripe.made(rides.tipped) == [*before["tipped"], ("refund", 50)]
    number = stack.operator().GetReceipt(ride_id=rides.same.ride_id).number
    assert number > old.operator().GetReceipt(ride_id=rides.later.ride_id).number
    audited(stack)


def test_a_waiting_ride_gets_a_car_though_kafka_has_lost_its_request(rewound, old):
    stack, ride = rewound.stack, rewound.rides.waiting
    driver = stack.driver(Point.of(ride.pickup.location))
    assert driver.accept(driver.await_offer()).ride_id == ride.ride_id
    assert driver.carry(ride).state == pb.RIDE_STATE_COMPLETED
    known = SimpleNamespace(id=rewound.rides.same.driver.driver_id)
    assert snapshot(stack, known).state.version > snapshot(old, known).state.version


def test_who_was_erased_since_is_erased_again_and_their_trail_leaves_the_backup(rewound, old):
    stack, rides = rewound.stack, rewound.rides
    wait_until(lambda: not (stack.folder / "erase-again.json").exists(), "the erasure")
    with refused("FAILED_PRECONDITION", "TRAIL_ERASED"):
        stack.operator().GetTrail(ride_id=rides.erased.ride_id)
    assert stack.operator().GetTrail(ride_id=rides.kept.ride_id).points
    wait_until(
        lambda: trails_in(old.place / "trails") == {rides.kept.ride_id}, "the backup's trail to go", 60
    )


def test_sign_ins_and_keys_that_were_ended_since_stay_ended(rewound):
    stack, people = rewound.stack, rewound.people
    for person in (people.stays, people.newcomer):
        renewed = stranger(stack).RenewSession(session_secret=person.session.session_secret)
        assert renewed.identity.subject == person.id
    with refused("UNAUTHENTICATED"):
        stranger(stack).RenewSession(session_secret=people.ended.session.session_secret)
    with refused("UNAUTHENTICATED"):
        type(people.ended)(stack, people.ended.id, people.ended.session.token, 0).GetIdentity()
    with refused("NOT_FOUND"):
        redeem(stack, people.link)
    assert stack.sql("SELECT driver_id FROM tracker_keys") == [[people.tracked[0].id]]


def test_a_restored_stack_cannot_write_to_the_backup_that_it_came_from(rewound, old):
    assert "backup_none" in examine(rewound.stack.folder)
    assert "holds another stack's backup" in refusal(
        "backup", "--dir", rewound.stack.folder, "--to", old.place
    )
    rewound.stack.down()
    await_backup(old)


def test_a_place_that_is_away_is_reported_and_a_gap_begins_the_backup_again(old, tmp_path):
    def fails():
        old.driver_app(PLACE)
        return state_of(old)["errors"]

    away = old.place.rename(old.place.with_name("unmounted"))
    wait_until(fails, "the backup to fail")
    assert "mount it" in examine(old.folder)["backup_failing"]["summary"] and not old.place.exists()
    assert len(os.listdir(old.folder / "backup/wal")) <= 2

    in_gap = datetime.now(UTC)
    assert (
        0
        < int(old.sql("SELECT setting FROM pg_settings WHERE name = 'max_slot_wal_keep_size'")[0][0])
        <= 10240
    )
    old.sql("ALTER SYSTEM SET max_slot_wal_keep_size = '1MB'")
    old.sql("SELECT pg_reload_conf()")

    def is_lost():
        old.driver_app(PLACE)
        old.sql("SELECT pg_switch_wal(); CHECKPOINT")
        return old.sql("SELECT wal_status FROM pg_replication_slots") == [["lost"]]

    wait_until(is_lost, "PostgreSQL to let go of the WAL")
    folder = Folder(old.folder)
    keeper = Keeper(folder, Database.of(Build(BUILD), Plan.load(folder)), home_of(folder))
    with keeper._state() as state, pytest.raises(Failure, match="never sent"):
        # As a round does that looked at the slot just before it was lost.
        away.rename(old.place)
        place = keeper._place(state)
        keeper._send_wal(state, place, Catalog.read(place))
    wait_until(lambda: len(catalog_in(old.place)["bases"]) == 2, "a new base")
    wait_until(lambda: not state_of(old)["errors"], "the backup to be well")
    restore = ("restore", "--dir", tmp_path, "--from", old.place, "--at", in_gap.isoformat())
    assert "lacks that moment" in refusal(*restore)


def test_old_bases_and_their_wal_are_removed(old):
    old.down()
    aged = catalog_in(old.place)
    for base in aged["bases"]:
        base["first"]["time"] -= 3 * DAY_S
    (old.place / "catalog.json").write_text(json.dumps(aged))
    oldest_wal = min(os.listdir(old.place / "wal"))
    flagfall("backup", "--dir", old.folder, "--keep-days", 2)
    bases = catalog_in(old.place)["bases"]
    assert sorted(os.listdir(old.place / "base")) == [aged["bases"][1]["name"], bases[1]["name"]]
    assert (
        segment_of(oldest_wal)
        < min(map(segment_of, os.listdir(old.place / "wal")))
        == bases[0]["first_segment"]
    )


def test_of_two_copies_of_a_folder_only_one_can_write(old, tmp_path):
    state = (old.folder / "backup/state.json").read_text()
    flagfall("backup", "--dir", old.folder)
    (old.folder / "backup/state.json").rename(tmp_path / "state.json")
    (old.folder / "backup/state.json").write_text(state)  # As a clone of the machine would have it.
    before = contents_of(old.place)
    assert "holds another stack's backup" in refusal("backup", "--dir", old.folder)
    assert contents_of(old.place) == before
    (tmp_path / "state.json").rename(old.folder / "backup/state.json")


def test_after_the_machine_is_lost_its_rides_go_on_and_stripe_need_not_answer(
    old, stripe, start_stack, tmp_path
):
    old.up()
    soon, late = card_ride(old), card_ride(old)
    await_backup(old)
    programs.stop(Folder(old.folder), ["steward"])
    for ride in (soon, late):
        pay(old, ride)
    old.kill("postgres")
    old.down()
    tariff = old.settings["TARIFF_FILE"]
    prices, before = tariff.read_text(), contents_of(old.place)
    tariff.unlink()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stripe, "get", lambda _: (500, {}))
        assert "could not be asked" in flagfall("restore", "--dir", tmp_path, "--from", old.place).stdout
    stack = start_stack(folder=tmp_path, TARIFF_FILE=tmp_path / "files/FLAGFALL_TARIFF_FILE" / tariff.name)
    assert stack.settings["TARIFF_FILE"].read_text() == prices and contents_of(old.place) == before
    assert pay(stack, soon).state == pb.PAYMENT_STATE_PAID

    stripe.forget_keys()
    stack.sql("UPDATE lost_payments SET time = time - interval '1 day'")
    assert steps_of(pay(stack, late)) == ["CHARGE CARD IN_DOUBT"]
    assert [len(stripe.made(ride)) for ride in (soon, late)] == [2, 2]
    audited(stack)


@pytest.mark.long
def test_a_full_place_keeps_what_it_has_and_a_shorter_history_makes_room(start_stack, tmp_path_factory):
    stack, top = start_stack(without=["matching"]), tmp_path_factory.mktemp("full")
    stack.down()
    with contextlib.closing(SmallDisk(top / "disk")) as disk:

        def inside(*arguments):
            return run(*disk.entry, FLAGFALL, *arguments, env=environment(), check=False)

        backup, place = ("backup", "--dir", stack.folder, "--to", top / "disk/place"), disk.path / "place"
        assert [inside(*backup).returncode for _ in range(3)] == [0, 0, 0]
        aged = catalog_in(place)
        disk.fill()
        assert "disk space" in inside(*backup).stderr
        assert catalog_in(place)["bases"] == aged["bases"] and len(os.listdir(place / "base")) == 3
        assert inside("restore", "--dir", top / "new", "--from", top / "disk/place").returncode == 0

        disk.free()
        for base in aged["bases"]:
            base["first"]["time"] -= 3 * DAY_S
        (place / "catalog.json").write_text(json.dumps(catalog_in(place) | {"bases": aged["bases"]}))
        disk.fill()
        assert inside(*backup, "--keep-days", "2").returncode == 0
        assert len(catalog_in(place)["bases"]) == len(os.listdir(place / "base")) == 2


@pytest.mark.long
def test_a_public_server_is_upgraded_lost_and_restored_twice_with_its_map(tmp_path):
    (own_map := tmp_path / "city.osm").write_text(city.osm_xml())
    server = Server(shared.with_server_files(tmp_path / "0"), tmp_path, ["--map", own_map], QUICK_STEWARD)
    server._killed = set(SERVICES)
    try:
        server.up()
        person, rides = sign_in(server, "rider"), []
        server.operator().PutFleetPlace(place_id="depot", name="Depot", location=in_city(4, 4).lat_lng)
        for generation in ("1", "2"):
            place = tmp_path / f"place-{generation}"
            flagfall("backup", "--dir", server.folder, "--to", place)
            rides.append(server.rider().book(in_city(4, 4), in_city(8, 8), pickup_time=from_now(days=1)))
            flagfall("upgrade", "--dir", server.folder)
            server.refresh()
            assert {"certificate_ok", "processes_ok", "map_ok"} <= examine(server.folder).keys()
            await_backup(server)
            server.down()
            shutil.rmtree(server.folder)
            own_map.unlink(missing_ok=True)

            flagfall("restore", "--dir", server.folder, "--from", place)
            flagfall("up", "--dir", server.folder, "--owner-pid", os.getpid())
            server.refresh()
            stranger(server).RenewSession(session_secret=person.session.session_secret)
            assert not server.rider().quote(in_city(4, 4), in_city(8, 8)).estimated
            assert all(server.rider().SearchPlaces(query=name).places for name in ("depot", "high st"))
            assert {server.operator().get(ride).state for ride in rides} == {pb.RIDE_STATE_SCHEDULED}
            server.audit()
    finally:
        server.down()


def test_a_damaged_backup_is_refused_and_leaves_the_folder_empty(old, tmp_path):
    place, folder = shutil.copytree(old.place, tmp_path / "place"), tmp_path / "new"
    max((place / "wal").iterdir()).unlink()
    assert "a file in wal/ is missing or damaged" in refusal("restore", "--dir", folder, "--from", place)
    base = place / "base" / catalog_in(place)["bases"][-1]["name"] / "base.tar.gz"
    base.write_bytes(base.read_bytes()[:100_000])
    assert "cannot be restored" in refusal("restore", "--dir", folder, "--from", place)
    assert os.listdir(folder) == []


def test_what_is_kept_reaches_every_moment_of_the_last_days():
    def base(day, slot="a", until=30):
        return Base(str(day), slot, day, Mark(day, day * DAY_S, day), Mark(until, until * DAY_S, until))

    catalog = Catalog("", bases=[base(day) for day in range(20, 31)])
    catalog.prune(7, 30.5 * DAY_S)
    assert [base.name for base in catalog.bases] == [str(day) for day in range(23, 31)]
    assert catalog.base_for(23.5 * DAY_S).name == "23"
    assert catalog.last_segment_for(catalog.bases[0], 23.5 * DAY_S) == 24
    catalog.prune(7, 99 * DAY_S)
    assert [base.name for base in catalog.bases] == ["30"]
    with pytest.raises(Failure, match="lacks that moment"):
        Catalog("", bases=[base(1, until=2), base(5, "b")]).base_for(3 * DAY_S)


@pytest.mark.long
def test_an_encrypted_backup_in_s3_loses_under_a_minute_of_running_rides(
    start_stack, stripe, tmp_path_factory
):
    stack, folder = start_stack(**SLOW_TIMERS | stripe.settings), tmp_path_factory.mktemp("restored")
    stack.stop("matching")
    paid = []

    def work():
        with contextlib.suppress(grpc.RpcError):
            for _ in range(500):
                pay(stack, ride := card_ride(stack))
                paid.append((time.time(), ride))

    with seaweed(tmp_path_factory.mktemp("seaweed")) as s3:
        keys = {"ACCESS_KEY": ACCESS_KEY, "SECRET_KEY": SECRET_KEY, "REGION": REGION, "ENDPOINT": s3.url}
        keys, place = {f"BACKUP_S3_{name}": value for name, value in keys.items()}, f"s3://{BUCKET}/backup"
        sealed = keys | {"BACKUP_PASSWORD": "correct horse"}
        s3.await_ready()
        trailed = driven_ride(stack)
        (worker := threading.Thread(target=work)).start()
        flagfall("backup", "--dir", stack.folder, "--to", place, settings=sealed)
        assert "backup_ok" in examine(stack.folder)
        # The worst moment is just before a round.
        first = state_of(stack)["whole_time"]
        wait_until(lambda: time.time() - 18 > state_of(stack)["whole_time"] > first + 15, "two rounds", 120)
        stack.kill("postgres")
        lost_at = time.time()
        worker.join()
        stack.down()
        stripe.forget_keys()

        secret = stack.status["jwt"]["secret"].encode()
        assert secret not in s3.files.open_input_file(f"{BUCKET}/backup/settings/stack.json").read()
        restore = ("restore", "--dir", folder, "--from", place)
        assert "is encrypted" in refusal(*restore, settings=keys)
        assert "Check the password" in refusal(*restore, settings=keys | {"BACKUP_PASSWORD": "wrong"})
        flagfall(*restore, settings=sealed)

    restored = start_stack(folder=folder, **SLOW_TIMERS)
    states = dict(restored.sql("SELECT ride_id, state FROM rides"))
    lost = [when for when, ride in paid if states.get(ride.ride_id) != "COMPLETED"]
    print(f"{len(lost)} of {len(paid)} rides were lost, the first {lost_at - lost[0]:.1f} s before the end")
    assert lost_at - 60 < lost[0] and len(lost) < len(paid)
    for _, ride in paid:
        if states.get(ride.ride_id) == "ACCEPTED":
            pay(restored, ride)
    wait_until(lambda: restored.sql("SELECT count(*) FROM payment_timers") == [["0"]], "the payments")
    assert {len(stripe.made(ride)) for _, ride in paid} == {2}
    assert restored.operator().GetTrail(ride_id=trailed.ride_id).points
    audited(restored)
