"""The register of drivers."""

import math

import pytest
from google.protobuf.field_mask_pb2 import FieldMask

from support import pb, refused, wait_until
from support.by_hand import accepted_ride


def test_a_new_driver_gets_the_defaults(world, here):
    driver = world.driver_app(here)
    assert world.operator().GetDriver(driver_id=driver.id) == pb.Driver(
        driver_id=driver.id,
        vehicle_type="standard",
        seats=4,
        availability=pb.AVAILABILITY_AVAILABLE,
        max_rides=1,
        revision=1,
    )
    with refused("NOT_FOUND", "DRIVER_NOT_REGISTERED"):
        world.operator().GetDriver(driver_id="nobody")


def test_an_update_writes_only_the_chosen_fields(world, here):
    driver = world.driver_app(here, vehicle_type="xl", seats=6, rating=4.9, plate="T-1", suspended=True)

    def put(*paths, **fields):
        changes = pb.Driver(driver_id=driver.id, **fields)
        return world.operator().PutDriver(driver=changes, update_mask=FieldMask(paths=paths))

    renamed = put(plate="T-2")
    assert (renamed.plate, renamed.seats, renamed.suspended) == ("T-2", 6, True)
    assert renamed.rating == pytest.approx(4.9)
    lifted = put("suspended", plate="ignored")
    assert (lifted.plate, lifted.vehicle_type, lifted.suspended) == ("T-2", "xl", False)
    replaced = put("*", display_name="Car 2")
    assert (replaced.plate, replaced.seats, replaced.display_name) == ("", 4, "Car 2")
    with refused("INVALID_ARGUMENT", naming="update_mask"):
        put("colour")


@pytest.mark.parametrize(
    "bad",
    [
        {"driver_id": ""},
        {"driver_id": "d" * 129},
        {"vehicle_type": "zeppelin"},
        {"seats": 65},
        {"rating": 5.5},
        {"rating": math.nan},
        {"availability": 12},
    ],
)
def test_a_bad_driver_names_its_field(world, bad):
    operator = world.operator()
    with refused("INVALID_ARGUMENT", "INVALID_FIELD", naming=f"driver.{next(iter(bad))}"):
        operator.PutDriver(driver=pb.Driver(**{"driver_id": operator.id} | bad))
    with refused("NOT_FOUND"):
        operator.GetDriver(driver_id=operator.id)


def test_going_off_duty_leaves_the_ride_alone(world, here):
    _, driver, ride = accepted_ride(world, here)
    state = driver.SetAvailability(availability=pb.AVAILABILITY_OFF_DUTY)
    assert (state.availability, state.ride) == (pb.AVAILABILITY_OFF_DUTY, ride)
    assert driver.advance(ride, "ARRIVE", "START", "COMPLETE").ended


def test_only_an_operator_sets_another_drivers_availability(world, here):
    driver, other = world.driver_app(here), world.driver_app(here)
    pause = {"availability": pb.AVAILABILITY_PAUSED}
    with refused("PERMISSION_DENIED", naming="driver_id"):
        other.SetAvailability(driver_id=driver.id, **pause)
    with refused("PERMISSION_DENIED", "DRIVER_NOT_REGISTERED"):
        world.user("driver").SetAvailability(**pause)
    with refused("INVALID_ARGUMENT", naming="driver_id"):
        world.operator().SetAvailability(**pause)
    with refused("INVALID_ARGUMENT", naming="availability"):
        driver.SetAvailability()
    assert (
        world.operator().SetAvailability(driver_id=driver.id, **pause).availability == pb.AVAILABILITY_PAUSED
    )


def test_a_search_finds_the_nearest_available_drivers(world, here):
    operator = world.operator()
    near, middle, far = world.drivers(here.moved(100), here.moved(-400), here.moved(east_m=3500))
    assert operator.drivers_near(here) == [near.id, middle.id]
    assert operator.drivers_near(here, radius_meters=4000) == [near.id, middle.id, far.id]
    assert operator.drivers_near(here, limit=1) == [near.id]
    near.SetAvailability(availability=pb.AVAILABILITY_PAUSED)
    wait_until(lambda: operator.drivers_near(here) == [middle.id])
    assert operator.drivers_near(here, include_busy=True) == [near.id, middle.id]


@pytest.mark.parametrize(
    "bad", [{"center": None}, {"radius_meters": 100_001}, {"radius_meters": math.nan}, {"limit": -1}]
)
def test_a_bad_search_names_its_field(world, here, bad):
    with refused("INVALID_ARGUMENT", naming=next(iter(bad))):
        world.operator().SearchDrivers(**{"center": here.lat_lng} | bad)


def test_a_made_up_page_token_is_refused(world):
    with refused("INVALID_ARGUMENT", naming="page_token"):
        world.operator().ListDrivers(page_token="made-up")
