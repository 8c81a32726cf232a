"""Flagfall charges by itself only what the car's own fixes bear out, and leaves the rest to an operator."""

import json
import time

import pytest

from support import Point, pb, refused, wait_until
from support.by_hand import SLOW_TIMERS, history, offer
from support.gateway import late_ping
from support.money import at_rest, audited, balance

RATE = {"base": 300, "per_km": 200, "cancellation_fee": 400, "no_show_fee": 600}
TARIFF = {"currency": "USD", "free_cancellation_seconds": 600, "vehicle_types": {"standard": RATE}}
TRIP_M = 3000


@pytest.fixture(scope="module")
def stack(start_module_stack, tmp_path_factory):
    tariff = tmp_path_factory.mktemp("tariff") / "tariff.json"
    tariff.write_text(json.dumps(TARIFF))
    settings = SLOW_TIMERS | {"TARIFF_FILE": tariff, "NO_SHOW_WAIT_MS": 0}
    stack = start_module_stack(without=["matching", "trail-writer"], **settings)
    yield stack
    audited(stack)


def usd(minor_units):
    return pb.Money(currency_code="USD", minor_units=minor_units)


def on_account(stack, pickup, car_at):
    """The rider, the driver and the accepted ride. A car at None has a dead phone."""
    rider, driver = stack.rider(), stack.driver_app(car_at or pickup)
    stack.operator().SetRiderAccount(rider_id=rider.id, credit_limit=usd(10_000))
    fare = rider.quote(pickup, pickup.moved(north_m=TRIP_M))
    ride = driver.accept(offer(stack, rider.request(fare, payment_method=pb.PAYMENT_METHOD_ACCOUNT), driver))
    if car_at:
        driver.await_ride(ride)
        driver.drive_to(car_at)
    return rider, driver, ride


def under_way(stack, pickup, driven_m):
    rider, driver, ride = on_account(stack, pickup, pickup)
    driver.advance(ride, "ARRIVE", "START")
    driver.drive_to(pickup.moved(north_m=driven_m))
    return rider, driver, ride


def resolve(user, ride, resolution, **fields):
    return user.ResolveRide(ride_id=ride.ride_id, resolution=f"RESOLUTION_{resolution}", **fields)


def needs_attention(stack, ride):
    listed = stack.operator().ListRides(needs_attention=True, page_size=500).rides
    return ride.ride_id in [each.ride_id for each in listed]


def assert_held(stack, ride):
    seen = stack.operator().get(ride)
    assert (seen.ended, seen.bill_held, seen.attention) == (True, True, pb.ATTENTION_BILL_HELD)
    assert not seen.HasField("final_price") and needs_attention(stack, ride)
    for table in ("payments", "payment_timers"):
        assert stack.sql(f"SELECT 1 FROM {table} WHERE ride_id = '{ride.ride_id}'") == []


@pytest.mark.parametrize("away_m", [600, None])
def test_a_ride_that_the_car_never_made_is_not_charged_until_an_operator_decides(stack, here, away_m):
    rider, driver, ride = on_account(stack, here, away_m and here.moved(east_m=away_m))
    assert driver.advance(ride, "ARRIVE", "START", "COMPLETE").state == pb.RIDE_STATE_COMPLETED
    assert_held(stack, ride)

    with refused("PERMISSION_DENIED", naming="final_price"):
        resolve(stack.user("dispatcher"), ride, "COMPLETE", final_price=usd(0))
    assert resolve(stack.user("dispatcher"), ride, "COMPLETE").bill_held
    operator, held = stack.operator(), rider.get(ride)
    for _ in range(2):
        decided = resolve(operator, ride, "COMPLETE", final_price=usd(250), expected_version=held.version)
        assert (decided.final_price, decided.end_time) == (usd(250), held.end_time)
    with refused("FAILED_PRECONDITION", "WRONG_STATE"):
        resolve(operator, ride, "COMPLETE", final_price=usd(251))
    at_rest(stack, ride)
    assert (balance(rider), balance(driver), needs_attention(stack, ride)) == (-250, 250, False)
    assert history(stack, ride)[-2:] == ["completed", "bill_set"]


@pytest.mark.parametrize(
    ("driven_m", "is_whole"), [(TRIP_M // 3, False), (TRIP_M - 200, True), (TRIP_M, True)]
)
def test_the_part_that_was_driven_is_billed(stack, here, driven_m, is_whole):
    rider, driver, ride = under_way(stack, here, driven_m)
    bill, quote = driver.advance(ride, "COMPLETE").final_price.minor_units, ride.fare.price.minor_units
    assert bill == (quote if is_whole else pytest.approx(quote * driven_m / ride.fare.distance_meters, abs=5))
    at_rest(stack, ride)
    assert (balance(rider), needs_attention(stack, ride)) == (-bill, False)


@pytest.mark.parametrize("driven_m", [TRIP_M, TRIP_M // 2])
def test_a_trip_that_was_kept_offline_is_billed_as_it_was_driven(stack, here, driven_m):
    _, driver, ride = on_account(stack, here, None)
    stack.sql(f"UPDATE rides SET accept_time = now() - interval '600 s' WHERE ride_id = '{ride.ride_id}'")
    # At 10 m/s, and on past where the passenger got out.
    start_s = time.time() - 500
    end_s = start_s + driven_m / 10
    pings = [late_ping(i, here.moved(north_m=50 * i), start_s + 5 * i - 1) for i in range(90)]
    assert not driver.ReportLocation(backlog=pb.Backlog(pings=pings)).ping_refusals
    wait_until(lambda: int(stack.redis("STRLEN", f"track:{ride.ride_id}:{driver.id}")) == 24 * len(pings))

    def kept(action, at_s):
        age = {"seconds": round(time.time() - at_s)}
        return driver.AdvanceRide(ride_id=ride.ride_id, action=f"RIDE_ACTION_{action}", age=age)

    assert kept("ARRIVE", start_s - 9000).arrive_time == driver.GetRide(ride_id=ride.ride_id).accept_time
    kept("START", start_s)
    ended = kept("COMPLETE", end_s)
    assert [ended.start_time.seconds, ended.end_time.seconds] == pytest.approx([start_s, end_s], abs=3)
    share = 1 if driven_m == TRIP_M else driven_m / ride.fare.distance_meters
    assert ended.final_price.minor_units == pytest.approx(ride.fare.price.minor_units * share, rel=0.05)

    wait_until(lambda: driver.GetRide(ride_id=ride.ride_id).payment_state == pb.PAYMENT_STATE_PAID)
    assert driver.GetReceipt(ride_id=ride.ride_id).total == ended.final_price
    since = [len(driver.ListEarnings(start_time={"seconds": int(end_s) + s}).earnings) for s in (-9, 9)]
    assert since == [1, 0]
    with refused("NOT_FOUND"):
        stack.driver_app(here).GetReceipt(ride_id=ride.ride_id)


def test_a_trackers_fixes_bear_out_a_bill(stack, here):
    _, driver, ride = on_account(stack, here, None)
    tracker = {"key": driver.MakeTrackerKey().key}
    driver.advance(ride, "ARRIVE", "START")
    for spot in (here, *[here.moved(north_m=TRIP_M)] * 3):
        stack.rider().ReportTrackerFix(ping=pb.Ping(location=spot.lat_lng), **tracker)
    wait_until(lambda: stack.redis("STRLEN", f"track:{ride.ride_id}:{driver.id}") == "48", "both ends")
    assert driver.advance(ride, "COMPLETE").final_price == ride.fare.price


def test_a_coarse_fix_is_no_evidence(stack, here):
    _, driver, ride = on_account(stack, here, None)
    driver.pinging = False
    driver.await_ride(ride)
    driver.ping(accuracy_meters={"value": 3000})
    wait_until(lambda: stack.redis("EXISTS", f"trip:{ride.ride_id}") == "1")
    driver.advance(ride, "ARRIVE", "NO_SHOW")
    assert_held(stack, ride)


@pytest.mark.parametrize(("ending", "fee"), [("NO_SHOW", 600), ("CANCEL", 400)])
def test_a_fee_needs_a_car_that_came(stack, here, ending, fee):
    def end_with_car_at(place):
        rider, driver, ride = on_account(stack, here, place)
        driver.advance(ride, "ARRIVE")
        return rider.CancelRide(ride_id=ride.ride_id) if ending == "CANCEL" else driver.advance(ride, ending)

    assert end_with_car_at(here.moved(east_m=40)).final_price == usd(fee)
    assert_held(stack, unearned := end_with_car_at(here.moved(east_m=2000)))
    waived = resolve(stack.operator(), unearned, "CANCEL")
    assert (waived.final_price, waived.payment_state) == (usd(0), pb.PAYMENT_STATE_NOT_REQUIRED)


def test_a_dispatcher_cannot_bill_a_ride_by_completing_it(stack, here):
    _, _, ride = on_account(stack, here, None)
    assert resolve(stack.user("dispatcher"), ride, "COMPLETE").state == pb.RIDE_STATE_COMPLETED
    assert_held(stack, ride)


def test_a_ride_that_sits_in_arrived_is_flagged(stack, here):
    _, driver, ride = on_account(stack, here, here)
    driver.advance(ride, "ARRIVE")
    assert not needs_attention(stack, ride)
    earlier = "arrive_time = arrive_time - interval '6 min', due_time = now()"
    stack.sql(f"UPDATE rides SET {earlier} WHERE ride_id = '{ride.ride_id}'")
    wait_until(lambda: needs_attention(stack, ride))
    assert stack.operator().get(ride).attention == pb.ATTENTION_NOT_STARTED
    assert driver.advance(ride, "START").attention == pb.ATTENTION_UNSPECIFIED


def test_a_driver_can_end_a_trip_early_and_bill_nobody(stack, here):
    _, driver, ride = under_way(stack, here, 1000)
    with refused("INVALID_ARGUMENT", naming="reason"):
        driver.advance(ride, "END_EARLY")
    for _ in range(2):
        ended = driver.AdvanceRide(ride_id=ride.ride_id, action="RIDE_ACTION_END_EARLY", reason="Threatened")
        assert (ended.state, ended.end_reason) == (pb.RIDE_STATE_CANCELLED, pb.END_REASON_ENDED_EARLY)
    assert_held(stack, ride)
    assert stack.operator().ListRideEvents(ride_id=ride.ride_id).events[-1].note == "Threatened"
    offer(stack, stack.rider().book(here), driver)


def test_a_redispatch_in_mid_trip_sends_the_next_car_to_the_passenger(stack, here):
    rider, first, ride = under_way(stack, here, 1000)
    with refused("INVALID_ARGUMENT", naming="fare_so_far"):
        resolve(stack.operator(), ride, "REDISPATCH", fare_so_far=usd(ride.fare.price.minor_units + 1))
    again = resolve(stack.operator(), ride, "REDISPATCH", fare_so_far=usd(350))
    assert first.position.distance_m(again.pickup.location) < 20 and again.fare == ride.fare

    second = stack.driver(first.position.moved(east_m=300))
    made = offer(stack, again, second)
    assert second.await_offer().pickup == again.pickup
    assert second.carry(second.accept(made)).final_price == ride.fare.price
    at_rest(stack, ride)
    assert balance(rider) == -ride.fare.price.minor_units
    assert (balance(first), balance(second)) == (350, ride.fare.price.minor_units - 350)


def test_staff_say_where_the_passenger_of_a_dead_phone_is(stack, here):
    _, driver, ride = on_account(stack, here, None)
    driver.advance(ride, "ARRIVE", "START")
    dispatcher, kerb = stack.user("dispatcher"), here.moved(north_m=700)
    with refused("FAILED_PRECONDITION", "PICKUP_UNKNOWN"):
        resolve(dispatcher, ride, "REDISPATCH")
    assert Point.of(resolve(dispatcher, ride, "REDISPATCH", pickup=kerb.lat_lng).pickup.location) == kerb


def test_nobody_is_erased_while_their_ride_has_a_held_bill_or_an_alarm(stack, here):
    rider, driver, ride = on_account(stack, here, None)
    driver.advance(ride, "ARRIVE", "START", "COMPLETE")
    operator = stack.operator()

    def assert_both_busy():
        for person in ({"rider_id": rider.id}, {"driver_id": driver.id}):
            with refused("FAILED_PRECONDITION", "PERSON_BUSY", naming="held bill or an alarm"):
                operator.ErasePerson(**person)

    assert_both_busy()
    resolve(operator, ride, "COMPLETE", final_price=usd(0))
    rider.RaiseAlarm(ride_id=ride.ride_id)
    assert_both_busy()
