"""Taking calls at the desk, by keyboard."""

import os
import random
import re
import time
import uuid

from console.desk_steps import Typist
from console.steps import assert_accessible
from support import pb
from support.browser import expect

# To time a booking: SECONDS_A_KEY=0.3 pytest -s, which is 40 words a minute.
SECONDS_A_KEY = float(os.environ.get("SECONDS_A_KEY", "0"))


def new_number():
    return f"212{random.randrange(2_000_000, 10_000_000)}"


def test_a_new_caller_and_then_a_regular_are_booked_by_keyboard_alone(open_console, city):
    console, number = open_console(city, role="dispatcher"), new_number()
    page = console.page

    def booked(most_keys, steps):
        typist, began = Typist(console, SECONDS_A_KEY), time.monotonic()
        city.booked.append(ride_id := steps(typist))
        print(f"{typist.keys} keys in {time.monotonic() - began:.1f} s")
        assert typist.keys <= most_keys
        ride = console.operator.get(ride_id)
        assert ride.pickup.address.startswith("9 High Street")
        assert ride.destination.address.startswith("Central Station")
        assert (ride.passenger.name, ride.passenger.phone[-10:]) == ("Maria Rossi", number)
        return ride

    first = booked(44, lambda keys: keys.book_new_caller(number, "Maria Rossi", "9 high st", "central s"))
    second = booked(13, lambda keys: keys.book_usual_trip(number))
    assert second.rider_id == first.rider_id
    console.visit(f"/desk?phone=+1{number}")
    expect(console.field("Phone")).to_have_value(re.compile(rf"^\+1 {number[:3]}"))
    booked(2, lambda keys: keys.book_usual_trip())

    # The way back, in another spelling: a letter leaves the usual trips, and their addresses come first.
    keys = Typist(console)
    keys.type(f"001 ({number[:3]}) {number[3:6]}-{number[6:]}")
    keys.press("Enter")
    expect(console.group("Caller").get_by_role("link")).to_contain_text(["9 High Street"] * 3)
    expect(page.get_by_role("toolbar").get_by_role("button").first).to_be_focused()
    assert_accessible(page)
    keys.type("c")
    keys.press("Enter")
    keys.address("Destination", "")
    back = console.operator.get(keys.book())
    city.booked.append(back.ride_id)
    assert (back.pickup, back.destination) == (first.destination, first.pickup)


def test_a_half_typed_booking_outlasts_another_call_and_another_page(open_console, world, here):
    console = open_console(world, role="dispatcher")
    page, keys, customer = console.page, Typist(console), world.rider()
    known = f"+1{new_number()}"
    world.operator().PutRider(rider_id=customer.id, display_name="Lee Chan", phone=known)
    keys.type(known)
    expect(console.field("Name")).to_have_value("Lee Chan")
    # A wrong digit must not leave the booking on this customer.
    keys.press("Backspace")
    keys.type(str((int(known[-1]) + 1) % 10))
    expect(console.group("Caller")).to_contain_text("New caller")
    expect(console.field("Name")).to_be_empty()
    keys.press("Enter")
    keys.type(name := uuid.uuid4().hex[:8])
    keys.press("Enter")
    keys.address("Pickup", "{:.5f}, {:.5f}".format(*here))
    start, rest = f"{here.moved(900).latitude:.5f},", f" {here.longitude:.5f}"
    keys.type(start)

    console.visit(f"/desk?phone={known.replace('+', '%2B')}")
    expect(page.get_by_role("button", name="Call from +1")).to_be_visible()
    keys.address("Destination", rest)
    keys.press("F2")
    expect(console.field("Name")).to_have_value("Lee Chan")
    keys.address("Pickup", "{:.5f}, {:.5f}".format(*here.moved(east_m=500)))
    keys.address("Destination", "{:.5f}, {:.5f}".format(*here))
    theirs = keys.book()
    assert console.operator.get(theirs).rider_id == customer.id

    console.button(f"On hold: {name}").click()
    console.link("Rides").click()
    console.link("Desk").click()
    ride = console.operator.get(keys.book())
    world.booked += [theirs, ride.ride_id]
    assert ride.passenger.name == name and ride.rider_id.startswith("guest-")
    assert round(here.distance_m(ride.destination.location), -1) == 900
    assert ride.state == pb.RIDE_STATE_REQUESTED
