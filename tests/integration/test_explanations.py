"""The rounds of a search that is over leave Redis, and read the same."""

from support import wait_until


def test_rounds_move_to_postgres_until_they_expire_or_are_erased(start_stack, here):
    stack = start_stack(EXPLAIN_SETTLE_MS=1500)
    operator = stack.operator()
    near, _ = stack.drivers(here, here.moved(east_m=500))

    def explained_ride():
        rider = stack.rider()
        ride = rider.book(here)
        near.accept(near.await_offer())
        explanation = operator.ExplainRide(ride_id=ride.ride_id)
        assert len(explanation.rounds[0].candidates) == 2
        operator.CancelRide(ride_id=ride.ride_id)
        wait_until(lambda: stack.redis("EXISTS", f"explain:{ride.ride_id}") == "0", "the rounds to move")
        wait_until(lambda: near.id in operator.drivers_near(here), "the driver to be free")
        assert operator.ExplainRide(ride_id=ride.ride_id) == explanation
        return rider, ride, explanation

    _, ride, explanation = explained_ride()
    assert stack.sql(
        "SELECT DISTINCT expire_time - now() BETWEEN '359 min' AND '6 h' FROM dispatch_rounds"
    ) == [["t"]]
    stack.sql("INSERT INTO dispatch_rounds TABLE dispatch_rounds")  # As if two replicas had moved them.
    assert operator.ExplainRide(ride_id=ride.ride_id) == explanation
    stack.sql("UPDATE dispatch_rounds SET expire_time = now()")
    (only_the_offer,) = operator.ExplainRide(ride_id=ride.ride_id).rounds
    assert len(only_the_offer.candidates) == 1
    wait_until(lambda: not stack.sql("SELECT 1 FROM dispatch_rounds"), "the purge")

    rider, _, _ = explained_ride()
    operator.ErasePerson(rider_id=rider.id)
    assert stack.sql("SELECT 1 FROM dispatch_rounds") == []
