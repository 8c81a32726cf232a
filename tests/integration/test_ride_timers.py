"""What happens to a ride when nobody acts."""

from support import pb, refused, stays_true, wait_until
from support.by_hand import accepted_ride, history, offer


def test_an_offer_without_a_receipt_is_withdrawn_and_is_no_refusal(world, here):
    rider, driver = world.rider(), world.driver_app(here)
    ride = rider.book(here)
    made = offer(world, ride, driver, needs_receipt=True)
    wait_until(lambda: rider.get(ride).version > 2)
    assert history(world, ride)[:3] == ["requested", "offered", "offer_undelivered"]
    with refused("FAILED_PRECONDITION", "OFFER_CLOSED", naming="UNDELIVERED"):
        driver.accept(made)


def test_only_a_silent_driver_loses_a_ride_and_a_trip_is_only_flagged(world, here):
    _, pinging, kept = accepted_ride(world, here.moved(east_m=9000))
    pinging.connect()
    _, carrying, flagged = accepted_ride(world, here)
    carrying.advance(flagged, "ARRIVE", "START")
    _, _, lost = accepted_ride(world, here)
    operator = world.operator()

    wait_until(lambda: operator.get(lost).version > lost.version, "the silent driver to lose the ride")
    assert history(world, lost)[3] == "driver_silent"
    wait_until(lambda: operator.get(flagged).attention == pb.ATTENTION_DRIVER_SILENT)
    assert operator.get(flagged).state == pb.RIDE_STATE_IN_PROGRESS
    stays_true(lambda: operator.get(kept) == kept, 1, "the pinging driver's ride")
    assert carrying.advance(flagged, "COMPLETE").attention == pb.ATTENTION_UNSPECIFIED
    operator.CancelRide(ride_id=kept.ride_id)


def test_a_no_show_ends_the_ride_after_the_wait(world, here):
    _, driver, ride = accepted_ride(world, here)
    driver.advance(ride, "ARRIVE")
    world.sql(f"UPDATE rides SET arrive_time = now() - interval '2 s' WHERE ride_id = '{ride.ride_id}'")
    ended = driver.advance(ride, "NO_SHOW")
    assert (ended.state, ended.end_reason) == (pb.RIDE_STATE_CANCELLED, pb.END_REASON_NO_SHOW)
    assert driver.advance(ride, "NO_SHOW") == ended
