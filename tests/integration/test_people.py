"""Profiles, ratings and erasure."""

import uuid

import pytest

from support import Point, pb, refused, wait_until
from support.by_hand import from_now
from support.money import at_rest, balance, finished_ride, statement
from support.outcomes import at_once
from support.programs import tool

CARD = pb.Card(stripe_customer_id="cus_1", stripe_payment_method_id="pm_1")


def test_a_rider_keeps_a_profile_and_an_operator_its_card(world):
    rider, operator = world.rider(), world.operator()
    assert rider.GetRider() == pb.Rider(rider_id=rider.id)
    operator.SetRiderCard(rider_id=rider.id, card=CARD)
    expected = pb.Rider(rider_id=rider.id, display_name="Zoë", phone="+1 555 0100", card=CARD)
    assert rider.PutRider(display_name="Zoë", phone="+1 555 0100") == expected
    assert operator.GetRider(rider_id=rider.id) == expected
    with refused("PERMISSION_DENIED"):
        world.rider().GetRider(rider_id=rider.id)
    assert not operator.SetRiderCard(rider_id=rider.id).HasField("card")


@pytest.mark.parametrize("card_id", ["", "4242424242424242", "pm_1&amount=1", "pm_1\n"])
def test_what_is_not_a_stripe_id_is_refused_and_not_quoted(world, card_id):
    card = pb.Card(stripe_customer_id="cus_1", stripe_payment_method_id=card_id)
    with refused("INVALID_ARGUMENT", "INVALID_FIELD", naming="stripe_payment_method_id") as caught:
        world.operator().SetRiderCard(rider_id="someone", card=card)
    assert "4242" not in caught.value.details()


def test_a_payout_account_is_for_a_registered_driver(world, here):
    driver, operator = world.driver_app(here), world.operator()
    assert operator.GetPayoutAccount(driver_id=driver.id).stripe_account_id == ""
    operator.SetPayoutAccount(driver_id=driver.id, stripe_account_id="acct_1")
    assert operator.GetPayoutAccount(driver_id=driver.id).stripe_account_id == "acct_1"
    with refused("NOT_FOUND", "DRIVER_NOT_REGISTERED"):
        operator.SetPayoutAccount(driver_id="nobody", stripe_account_id="acct_1")
    with refused("INVALID_ARGUMENT", naming="acct_"):
        operator.SetPayoutAccount(driver_id=driver.id, stripe_account_id="DE89370400440532013000")


def test_both_sides_rate_a_ride_once(world, here):
    rider, driver, first = finished_ride(world, here)
    other, _, second = finished_ride(world, here, driver=driver)
    ratings = [lambda: rider.RateRide(ride_id=first.ride_id, stars=5)] * 3
    ratings += [lambda: other.RateRide(ride_id=second.ride_id, stars=2)] * 3
    assert at_once(*ratings) == [pb.RateRideResponse()] * 6
    driver.RateRide(ride_id=first.ride_id, stars=4)
    assert world.operator().GetDriver(driver_id=driver.id).rating == 3.5
    assert (rider.GetRider().rating, other.GetRider().rating) == (4, 0)

    with refused("FAILED_PRECONDITION", "ALREADY_RATED"):
        rider.RateRide(ride_id=first.ride_id, stars=1)
    with refused("NOT_FOUND"):
        other.RateRide(ride_id=first.ride_id, stars=1)
    with refused("INVALID_ARGUMENT", naming="stars"):
        driver.RateRide(ride_id=second.ride_id, stars=6)
    cancelled = rider.CancelRide(ride_id=rider.book(here.moved(east_m=50_000)).ride_id)
    with refused("FAILED_PRECONDITION", "WRONG_STATE"):
        rider.RateRide(ride_id=cancelled.ride_id, stars=1)


def stored(stack, canary):
    """How often it occurs anywhere in PostgreSQL."""
    return tool("pg_dump", "--data-only", stack.endpoints["postgres"]).stdout.count(canary)


def ends_of(ride):
    return [degrees for end in (ride.pickup, ride.destination) for degrees in Point.of(end.location)]


def test_erasing_people_leaves_nothing_of_them_but_balanced_books(world, here):
    of_rider, of_driver = uuid.uuid4().hex, uuid.uuid4().hex[-16:]
    rider, operator = world.rider(), world.operator()
    texts = dict.fromkeys(
        ["display_name", "plate", "phone", "vehicle_description", "licence_number"], of_driver
    )
    driver = world.driver(here, call_sign=of_driver, **texts)
    operator.SetPayoutAccount(driver_id=driver.id, stripe_account_id=f"acct_{of_driver}")
    rider.RegisterDevice(token=of_rider)
    driver.RegisterDevice(token=of_driver)
    rider.PutRider(display_name=of_rider, phone=of_rider)
    card = pb.Card(stripe_customer_id=f"cus_{of_rider}", stripe_payment_method_id=f"pm_{of_rider}")
    operator.SetRiderCard(rider_id=rider.id, card=card)
    places = {
        "pickup": pb.Place(location=here.lat_lng, address=of_rider, note=of_rider),
        "destination": pb.Place(location=here.moved(north_m=900).lat_lng, address=of_rider, note=of_rider),
    }
    operator.SetRiderAccount(rider_id=rider.id, credit_limit=rider.QuoteFare(**places).price)
    ride = operator.request(
        operator.QuoteFare(**places),
        rider_id=rider.id,
        passenger=pb.Passenger(name=of_rider, phone=of_rider),
        payment_method=pb.PAYMENT_METHOD_ACCOUNT,
    )
    driver.accept(driver.await_offer())
    for person in ({"rider_id": rider.id}, {"driver_id": driver.id}):
        with refused("FAILED_PRECONDITION", "PERSON_BUSY"):
            operator.ErasePerson(**person)
    assert (rider.get(ride).passenger.name, rider.get(ride).driver.plate) == (of_rider, of_driver)

    operator.ResolveRide(ride_id=ride.ride_id, resolution="RESOLUTION_COMPLETE", note=of_rider)
    at_rest(world, ride)
    cent = pb.Money(currency_code="USD", minor_units=1)
    operator.RefundRide(ride_id=ride.ride_id, amount=cent, idempotency_key="1", note=of_rider)
    for account, user, note in (("RIDER", rider, of_rider), ("DRIVER", driver, of_driver)):
        operator.RecordSettlement(
            account=f"LEDGER_ACCOUNT_{account}",
            holder_id=user.id,
            amount=cent,
            advance=True,
            idempotency_key="1",
            note=note,
        )
    balances = balance(rider), balance(driver)
    about = {"ride_id": ride.ride_id, "text": of_rider + of_driver, "idempotency_key": "1"}
    operator.AddRideNote(**about)
    complaint = operator.OpenCase(kind="CASE_KIND_COMPLAINT", **about)
    for person in ({"rider_id": rider.id}, {"driver_id": driver.id}):
        with refused("FAILED_PRECONDITION", "PERSON_BUSY", naming="complaint"):
            operator.ErasePerson(**person)
    assert operator.CloseCase(case_id=complaint.case_id, outcome=of_rider).text == about["text"]
    rider.RateRide(ride_id=ride.ride_id, stars=1, comment=of_rider)
    driver.RateRide(ride_id=ride.ride_id, stars=5, comment=of_rider)

    for _ in range(2):
        operator.ErasePerson(rider_id=rider.id)
    assert stored(world, of_rider) == 0
    assert stored(world, of_driver) > 0
    driver.await_state(lambda state: state.last_ride.ended and of_rider not in str(state))
    operator.ErasePerson(driver_id=driver.id)
    assert stored(world, of_driver) == 0
    assert operator.GetDriver(driver_id=driver.id).suspended
    cases = operator.ListCases(ride_id=ride.ride_id).cases
    assert [case.state for case in cases] == [pb.CASE_STATE_OPEN, pb.CASE_STATE_CLOSED]

    assert (balance(rider), balance(driver)) == balances
    assert rider.GetReceipt(ride_id=ride.ride_id).total == ride.fare.price
    rows = [row for row in statement(operator) if row["ride_id"] == ride.ride_id]
    assert sorted(row["debit"] for row in rows if row["debit"]) == ["0.01", "7.00", "7.00"]
    assert sorted(row["credit"] for row in rows if row["credit"]) == ["0.01", "1.40", "5.60", "7.00"]
    with refused("INVALID_ARGUMENT", naming="not both"):
        operator.ErasePerson(rider_id=rider.id, driver_id=driver.id)


def test_an_erased_riders_places_are_coarse_and_their_explanations_gone(world, here):
    rider, driver, ride = finished_ride(world, here)
    other, _, others_ride = finished_ride(world, here.moved(east_m=30), driver=driver)
    at_rest(world, ride)
    at_rest(world, others_ride)
    operator = world.operator()
    keys = [f"explain:{ride.ride_id}", f"trip:{ride.ride_id}", f"track:{ride.ride_id}:{driver.id}"]
    exact = [repr(degrees)[:-3] for degrees in (here.latitude, here.moved(north_m=4000).latitude)]
    wait_until(lambda: world.redis("EXISTS", keys[0]) == "1", "the explanation")
    world.redis("SET", keys[2], "a fix that came just after the end", "EX", "3600")
    assert world.redis("EXISTS", keys[1]) == "1"
    assert all(stored(world, degrees) for degrees in exact)

    assert not operator.ErasePerson(rider_id=rider.id).held_ride_ids
    assert ends_of(rider.get(ride)) == [round(degrees, 2) for degrees in ends_of(ride)]
    assert [world.redis("EXISTS", key) for key in keys] == ["0"] * 3
    assert world.redis("EXISTS", f"explain:{others_ride.ride_id}") == "1"
    operator.ErasePerson(driver_id=driver.id)
    assert ends_of(other.get(others_ride)) == ends_of(others_ride)  # They are the rider's.

    operator.ErasePerson(rider_id=other.id)
    wait_until(lambda: not any(stored(world, degrees) for degrees in exact), "no exact place in PostgreSQL")


def test_an_erased_rider_leaves_no_stop_address_or_need_even_in_a_fare_that_was_changed(world, here):
    rider, desk, need = world.rider(), world.operator(), "guide dog"
    world.driver_app(here, features=[need])
    spots = [here.moved(east_m=700), here.moved(north_m=4000)]
    stops = [pb.Place(location=spot.lat_lng, address="Clinic Road", note="Clinic door") for spot in spots]
    first, second = (
        desk.quote(here, here, stops, needs=[need], pickup_time=from_now(days=1)) for _ in range(2)
    )
    ride = desk.change(desk.request(first, rider_id=rider.id), second)
    desk.CancelRide(ride_id=ride.ride_id)

    def stored():
        rows = [f"{table} WHERE ride_id = '{ride.ride_id}'" for table in ("rides", "ride_details")]
        rows.append(f"fares WHERE fare_id IN ('{first.fare_id}', '{second.fare_id}')")
        text = str([world.sql(f"SELECT * FROM {each}") for each in rows])
        return [
            each in text for each in (need, "Clinic", str(spots[1].latitude)[:9], str(spots[0].longitude)[:9])
        ]

    assert all(stored())
    desk.ErasePerson(rider_id=rider.id)
    assert not any(stored())
    for stop, spot in zip(desk.get(ride).stops, spots, strict=True):
        assert Point.of(stop.place.location) == pytest.approx(spot, abs=0.005)


def test_every_position_that_a_ride_stores_is_erased_however_many_rides_there_are(world, here):
    """It finds the columns for itself, so one that is added later must be erased too."""
    rider = world.rider()
    ride = rider.CancelRide(ride_id=rider.book(here).ride_id)
    catalog = "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public'"
    found = world.sql(f"{catalog} AND column_name ~ '(lat|long)itude'")
    assert {table for table, _ in found} - {"places", "street_map"} == {"rides", "fares", "drivers"}
    assert all(column.startswith("advice_") for table, column in found if table == "drivers"), "a public kerb"
    columns = [column for table, column in found if table == "rides"]
    theirs = f"WHERE rider_id = '{rider.id}'"
    world.sql(f"UPDATE rides SET {', '.join(f'{column} = 12.3456' for column in columns)} {theirs}")
    copies = "INSERT INTO rides SELECT (jsonb_populate_record(rides, jsonb_build_object("
    copies += (
        "'ride_id', gen_random_uuid(), 'idempotency_key', n))).* FROM rides, generate_series(1, 450) AS n"
    )
    world.sql(f"{copies} {theirs}")
    try:
        world.operator().ErasePerson(rider_id=rider.id)
        rows = world.sql(f"SELECT {', '.join(columns)} FROM rides {theirs}")
    finally:  # They have no history, which an audit of this stack would mind.
        world.sql(f"DELETE FROM rides {theirs} AND ride_id <> '{ride.ride_id}'")
    assert len(rows) == 451 and {value for row in rows for value in row} == {"12.35", ""}
