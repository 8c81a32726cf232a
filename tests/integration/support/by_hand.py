"""Dispatch with the test as the matcher, and drivers who need no stream."""

import contextlib
import subprocess
import uuid
from datetime import UTC, datetime, timedelta

from support.api import pb
from support.programs import BUILD
from support.waiting import wait_until

# No timer fires during a test unless the test moves it.
SLOW_TIMERS = {"OFFER_WINDOW_MS": 300_000, "DISPATCH_DEADLINE_MS": 600_000, "DRIVER_SILENCE_MS": 600_000}


def propose(stack, ride, driver, *, replica=0, **fields):
    """Returns the outcome's name, such as "OFFERED", and the offer."""
    usual = {"ride_version": ride.version, "offer_id": str(uuid.uuid4()), "pickup_eta_ms": 90_000}
    request = pb.ProposeOfferRequest(ride_id=ride.ride_id, driver_id=driver.id, **usual | fields)
    outcome = stack.user("matcher", replica=replica).ProposeOffers(proposals=[request]).outcomes[0]
    offer = pb.Offer(ride_id=ride.ride_id, offer_id=request.offer_id)
    return pb.ProposalOutcome.Name(outcome).removeprefix("PROPOSAL_OUTCOME_"), offer


def offer(stack, ride, driver, **fields):
    outcome, made = propose(stack, ride, driver, **fields)
    assert outcome == "OFFERED"
    return made


def accepted_ride(stack, place, **request_fields):
    """Returns the rider, the driver and the ride."""
    rider, driver = stack.rider(), stack.driver_app(place)
    ride = rider.request(rider.quote(place, place.moved(north_m=900)), **request_fields)
    return rider, driver, driver.accept(offer(stack, ride, driver))


def history(stack, ride):
    """The kinds of the ride's stored events, in order."""
    rows = stack.sql(f"SELECT kind FROM ride_events WHERE ride_id = '{ride.ride_id}' ORDER BY version")
    return [kind for (kind,) in rows]


def snapshot(stack, driver):
    return stack.user("gateway").ReadDrivers(driver_ids=[driver.id]).drivers[0]


@contextlib.contextmanager
def holding(stack, lock):
    """Keeps a statement's locks, and commits it at the end."""
    psql = [BUILD / "deps/main/bin/psql", "-XAtq", stack.endpoints["postgres"]]
    with subprocess.Popen(psql, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as session:
        print(f"BEGIN; {lock}; SELECT 'held';", file=session.stdin, flush=True)
        assert "held\n" in session.stdout
        yield
        print("COMMIT;", file=session.stdin)


def direct(operator, place, driver, **fields):
    """Books a short ride for the driver."""
    fare = operator.quote(place, place.moved(north_m=900))
    return operator.request(fare, driver_id=driver.id, **fields)


def from_now(**span):
    return datetime.now(UTC).replace(microsecond=0) + timedelta(**span)


def bring_forward(stack, ride, minutes):
    """As if so much time had passed that a booking ahead were this near, with its timer due."""
    its = f"ride_id = '{ride.ride_id}' AND state = 'SCHEDULED'"
    times = f"'{from_now(minutes=minutes)}', '{datetime.now(UTC)}'"
    write = f"UPDATE rides SET (pickup_time, due_time) = ({times}) WHERE {its}"
    is_unseen = f"SELECT 1 FROM rides WHERE {its} AND (pickup_time, due_time) = ({times})"
    # This leaves the version alone, so a look that is under way can undo it. Looks come one after another.
    stack.sql(write)
    wait_until(lambda: not stack.sql(is_unseen), "the timer to look")
    stack.sql(write)
