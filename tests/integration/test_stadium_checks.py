"""The stadium benchmark's count of rides that were wrongly told that there was no car."""

import math

import pytest

from bench.harness.idle import count_false_no_cars, free_spells

IDLE_S = 2


@pytest.mark.parametrize(
    ("drivers_holds", "false_no_cars"),
    [
        ([[]], 2),
        ([[(0, math.inf)]], 0),
        ([[(0, 5), (15, math.inf)]], 1),
        ([[(0, 9), (15, math.inf)]], 0),  # It had only just come free.
        ([[(0, 5), (9, 30)]], 0),  # It had stood idle, but was taken by then.
        ([[(0, 5)], [(0, 6), (15, 30)]], 2),  # A ride counts once, however many cars stood by.
    ],
)
def test_rides_that_ended_at_10_and_20_s(drivers_holds, false_no_cars):
    spells = [spell for holds in drivers_holds for spell in free_spells(holds)]
    assert count_false_no_cars([20, 10], spells, IDLE_S) == false_no_cars
