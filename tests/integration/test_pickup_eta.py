"""The pickup ETA that comes with each position of a watched ride."""

import pytest

from support import in_city, wait_until


def fetching(stack, car, pickup, destination):
    rider, driver = stack.rider(), stack.driver(car)
    operator = stack.operator()
    operator.request(operator.quote(pickup, destination), rider_id=rider.id, driver_id=driver.id)
    return rider, driver, driver.accept(driver.await_offer())


def etas_s(watch):
    """One for each position so far, or None where it had none."""
    positions = [message for message in list(watch.messages) if message.HasField("driver_position")]
    return [
        each.pickup_eta.ToMilliseconds() / 1000 if each.HasField("pickup_eta") else None for each in positions
    ]


def drive_s(user, start, end):
    return pytest.approx(user.quote(start, end).duration.ToMilliseconds() / 1000, abs=1)


def await_eta(watch, seconds):
    wait_until(lambda: etas_s(watch)[-1:] == [seconds], f"an ETA of {seconds}")


def routes_asked(stack):
    return stack.metrics("ride")['flagfall_osrm_request_seconds_count{service="route"}']


def test_the_eta_follows_the_car_until_it_arrives(world, here):
    rider, driver, ride = fetching(world, here.moved(east_m=1500), here, here.moved(north_m=900))
    watch = rider.watch(ride)
    assert wait_until(lambda: etas_s(watch))[0] == drive_s(rider, driver.position, here)
    driver.move_to(here.moved(east_m=1450))
    await_eta(watch, drive_s(rider, driver.position, here))
    assert None not in etas_s(watch)

    driver.advance(ride, "ARRIVE")
    await_eta(watch, None)
    driver.advance(ride, "START", "COMPLETE")
    assert not any(message.HasField("pickup_eta") for message in watch.messages if message.HasField("ride"))


def test_watchers_get_the_time_by_road_without_asking_osrm(city):
    car, pickup = in_city(10, 13), in_city(10, 14)  # With the river between them.
    rider, _, ride = fetching(city, car, pickup, in_city(4, 4))
    by_road = drive_s(rider, car, pickup)
    asked_before = routes_asked(city)

    for watch in [rider.watch(ride) for _ in range(5)]:
        await_eta(watch, by_road)
    assert routes_asked(city) == asked_before
