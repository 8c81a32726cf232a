"""Runs a small fleet on a release, and keeps what that stored and answered. See test_upgrade.py.

It imports the release's own `support`, and so speaks that release's API.
"""

import datetime
import json
import shutil
import sys
import uuid
from pathlib import Path

from google.protobuf.json_format import MessageToDict

from support import Stack, in_city, pb, tool, wait_until
from support.api import METHODS
from support.by_hand import offer
from support.money import at_rest, audited
from support.producer import produce
from support.programs import ROOT

SETTINGS = {
    "OFFER_WINDOW_MS": 60_000,
    "DISPATCH_DEADLINE_MS": 60_000,
    "DRIVER_SILENCE_MS": 600_000,
    "KAFKA_PARTITIONS": 2,
    "TRAIL_FLUSH_MS": 100,
    "TRAIL_SETTLE_MS": 0,
    "TRAIL_HISTORY": "true",
    "TRAIL_RETENTION_DAYS": 0,
}
PICKUP, DESTINATION = in_city(1, 1), in_city(8, 6)
BULKY = shutil.ignore_patterns("postgres", "kafka", "maps", "logs", "run")


def dollars(cents):
    return pb.Money(currency_code="USD", minor_units=cents)


def drive_long_ago(stack, day):
    """Four minutes of fixes, straight into Kafka, which leave 13 points in several files."""
    start_ms = int(datetime.datetime.fromisoformat(f"{day}T12:00Z").timestamp() * 1000)
    ride_id, folder = str(uuid.uuid4()), stack.trails / f"date={day}"

    def send(numbers, **fields):
        before = set(folder.glob("part-*"))
        fixes = [
            pb.Fix(driver_id="early-driver", unix_ms=start_ms + 2000 * n, latitude=45 + n / 5000, **fields)
            for n in numbers
        ]
        batch = pb.PingBatch(fixes=fixes).SerializeToString()
        produce(stack, "location.pings", 1, [batch])
        wait_until(lambda: set(folder.glob("part-*")) - before, "a file", 120)

    for first in (0, 40, 80):
        send(range(first, first + 40), ride_id=ride_id, longitude=7.0)
    send([120], longitude=7.0)
    return folder


class Fleet:
    def __init__(self, stack):
        self.stack, self.operator = stack, stack.operator("operator-1")
        self.rides, self.calls = {}, []

    def book(self, name, booker, **fields):
        pickup = pb.Place(location=PICKUP.lat_lng, address="1 Rue de l'Église", note='By the "blue" door')
        fare = booker.QuoteFare(pickup=pickup, destination=DESTINATION.place)
        ride = booker.request(fare, idempotency_key=name, **fields)
        self.rides[name] = ride.ride_id
        return ride

    def take(self, driver, ride, *actions):
        driver.accept(offer(self.stack, ride, driver))
        driver.await_state(lambda state: state.ride.ride_id == ride.ride_id)
        self.drive(driver, ride)
        return driver.advance(ride, *actions)

    def drive(self, driver, ride):
        for _ in range(3):
            driver.move_to(driver.position.moved(north_m=3))
        wait_until(lambda: self.operator.GetTrail(ride_id=ride.ride_id).points, "a trail", 120)

    def car(self, number):
        looks = {"display_name": f"Driver {number}", "plate": f"FF-{number}", "seats": 4}
        return self.stack.driver(PICKUP, f"car-{number}", **looks)

    def finish_rides(self):
        ada, bo, car, operator = self.stack.rider("ada"), self.stack.rider("bo"), self.car(1), self.operator
        ada.PutRider(display_name="Ada Núñez", phone="+12125550101")
        bo.PutRider(display_name="Bo 李", phone="+12125550102")
        ada.RegisterDevice(token="ada-phone:APA91b")
        guest = pb.Passenger(name="Gus Guest", phone="+12125550103")
        for name, booker, fields in (
            ("cash", ada, {}),
            ("disputed", ada, {"payment_method": "PAYMENT_METHOD_ACCOUNT"}),
            ("on_account", bo, {"payment_method": "PAYMENT_METHOD_ACCOUNT"}),
            ("guest", operator, {"passenger": guest}),
        ):
            at_rest(
                self.stack, self.take(car, self.book(name, booker, **fields), "ARRIVE", "START", "COMPLETE")
            )
        bo.CancelRide(ride_id=self.book("cancelled", bo).ride_id)
        ada.RateRide(ride_id=self.rides["cash"], stars=4)
        car.RateRide(ride_id=self.rides["cash"], stars=5)

        disputed = pb.Ride(ride_id=self.rides["disputed"])
        operator.RefundRide(
            ride_id=disputed.ride_id, amount=dollars(200), idempotency_key="r", note="A detour"
        )
        at_rest(self.stack, disputed)
        paid = {"account": "LEDGER_ACCOUNT_RIDER", "holder_id": "bo", "amount": dollars(300)}
        operator.RecordSettlement(**paid, idempotency_key="invoice-1", note="Part of an invoice")
        wait_until(lambda: not operator.PromoteRide(ride_id=disputed.ride_id).copying, "a promotion", 120)
        car.disconnect()

    def begin_rides(self):
        stages = {"accepted": [], "arrived": ["ARRIVE"], "in_progress": ["ARRIVE", "START"]}
        for number, (name, actions) in enumerate(stages.items(), 2):
            method = "PAYMENT_METHOD_ACCOUNT" if name == "arrived" else "PAYMENT_METHOD_CASH"
            car = self.car(number)
            self.take(
                car, self.book(name, self.stack.rider(f"rider-{number}"), payment_method=method), *actions
            )
            car.disconnect()
        self.stack.stop("location-gateway")
        self.stack.stop("trail-writer")  # It stores all that it holds, so that no trail grows any more.
        self.stack.without.append("location-gateway")
        self.stack.up()
        idle = self.stack.driver_app(PICKUP, "car-5")
        offer(self.stack, self.book("offered", self.stack.rider("rider-5")), idle)
        self.book("requested", self.stack.rider("rider-6"))

    def ask(self, method, rider=None, **fields):
        request = METHODS[method].request(**fields)
        answer = getattr(self.stack.rider(rider) if rider else self.operator, method)(request)
        call = {"method": method, "rider": rider, "request": MessageToDict(request)}
        self.calls.append(call | {"answer": MessageToDict(answer)})

    def ask_everything(self):
        for method in ("ListRides", "ListPayments", "ExportStatement"):
            self.ask(method)
        self.ask("GetDriver", driver_id="car-1")
        self.ask("ListEarnings", driver_id="car-1")
        self.ask("GetBalance", account="LEDGER_ACCOUNT_DRIVER", holder_id="car-1")
        self.ask("GetRide", "ada", ride_id=self.rides["disputed"])
        for rider in ("ada", "bo"):
            self.ask("GetRider", rider)
            self.ask("GetBalance", rider)
        for name in ("cash", "disputed", "on_account", "guest"):
            for method in ("GetReceipt", "ListRideEvents", "GetTrail"):
                self.ask(method, ride_id=self.rides[name])


def record(folder, target):
    stack = Stack(folder, settings=SETTINGS, without=["matching"])
    try:
        stack.up()
        merged = drive_long_ago(stack, "2026-03-09")
        wait_until(lambda: list(merged.glob("part-*-*-*.parquet")), "a merge", 120)
        stack.stop("trail-writer")
        stack.settings["TRAIL_MERGE_AFTER_MS"] = 0
        stack.up()
        drive_long_ago(stack, "2026-03-10")

        fleet = Fleet(stack)
        fleet.finish_rides()
        fleet.begin_rides()
        fleet.ask_everything()
        stack.stop("ride")
        audited(stack)
        dump = tool("pg_dump", "--no-owner", "--no-privileges", stack.endpoints["postgres"]).stdout
    finally:
        stack.down()

    shutil.copytree(folder, target / "stack", ignore=BULKY)
    plan = json.loads((folder / "stack.json").read_text())
    plan |= {"jwt_secret": "0123456789abcdef" * 4, "postgres_password": "0123456789abcdef" * 2}
    (target / "stack/stack.json").write_text(json.dumps(plan, indent=2) + "\n")
    for file in target.glob("stack/envoy/*"):
        file.write_text(file.read_text().replace(str(ROOT), "/opt/flagfall"))
    (target / "database.sql").write_text(dump)
    answers = {"rides": fleet.rides, "calls": fleet.calls}
    (target / "answers.json").write_text(json.dumps(answers, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]), Path(sys.argv[2]))
