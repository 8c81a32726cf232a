"""When the ride service cannot keep up, new rides are refused and drivers' answers go through.

Locks held in PostgreSQL stand in for a database that has too much to do.
"""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import pb, wait_until
from support.by_hand import SLOW_TIMERS, accepted_ride, holding, offer
from support.outcomes import outcome

CROWD = 12


@pytest.fixture(scope="module")
def stack(start_module_stack):
    others = ["location-gateway", "matching", "trail-writer"]
    return start_module_stack(without=others, POOL_THREADS=1, **SLOW_TIMERS)


@contextlib.contextmanager
def crowd(call):
    """Keeps calls coming, and yields their outcomes so far."""
    outcomes, done = set(), threading.Event()

    def repeat():
        while not done.wait(0.05):
            outcomes.add(outcome(call))

    with ThreadPoolExecutor(CROWD) as threads:
        repeating = [threads.submit(repeat) for _ in range(CROWD)]
        try:
            yield outcomes
        finally:
            done.set()
    for thread in repeating:
        thread.result()


def test_bookings_that_pile_up_are_refused_and_a_trip_goes_on(stack, here):
    driver, operator = stack.driver_app(here), stack.operator()
    made = offer(stack, stack.rider().book(here), driver)
    fare = operator.quote(here, here.moved(north_m=900))
    # Only bookings write to this table.
    with crowd(lambda: operator.request(fare)) as outcomes, holding(stack, "LOCK ride_details IN SHARE MODE"):
        wait_until(lambda: "OVERLOADED" in outcomes, "bookings to be refused")
        ride = driver.advance(driver.accept(made), "ARRIVE", "START", "COMPLETE")
        assert ride.state == pb.RIDE_STATE_COMPLETED
    wait_until(lambda: outcome(lambda: operator.request(fare)) == "OK", "bookings to be taken again")


def test_new_rides_give_way_while_drivers_wait(stack, here):
    rider, driver, ride = accepted_ride(stack, here)
    operator = stack.operator()
    fare = operator.quote(here, here.moved(north_m=900))
    calls = {"QuoteFare": lambda: operator.quote(here, here.moved(north_m=900))}
    calls["RequestRide"] = lambda: operator.request(fare)

    lock = f"SELECT FROM rides WHERE ride_id = '{ride.ride_id}' FOR UPDATE"
    with contextlib.ExitStack() as held:
        held.enter_context(holding(stack, lock))
        with crowd(lambda: driver.advance(ride, "ARRIVE")) as answers:
            for name, call in calls.items():
                wait_until(lambda call=call: outcome(call) == "OVERLOADED", f"{name} to be refused")
            assert rider.get(ride).state == pb.RIDE_STATE_ACCEPTED
            held.close()
    assert "OVERLOADED" not in answers
    assert rider.get(ride).state == pb.RIDE_STATE_ARRIVED
    assert [outcome(call) for call in calls.values()] == ["OK", "OK"]
    assert stack.metrics("ride")['flagfall_calls_shed_total{lane="trips"}'] >= len(calls)
