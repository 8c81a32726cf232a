"""Flagfall's assignment solver beside SciPy's sparse one, on the same problems in one process.

2,000 riders each list their 20 nearest cars. Both are scattered over 10 km by 10 km, half of them in five
hot spots. A rider may go without, at a cost: SciPy gets that as one more car for each rider.
"""

import ctypes
import json
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

RIDERS, CANDIDATES = 2000, 20
FLEET_SIZES = (1000, 2000, 4000)
SEEDS, REPEATS = 5, 5
TARGET_MS = 50

# As in domain/dispatch/assignment.h.
OPTION = np.dtype([("car", np.uintp), ("cost", np.double)])
RIDE = np.dtype(
    [("options", np.uintp), ("option_count", np.uintp), ("unserved_cost", np.double), ("chosen", np.intp)]
)
LIBRARY = Path(os.environ["FLAGFALL_BUILD"], "lib/libbench_assignment.so")


@dataclass
class Problem:
    car_count: int
    cars: NDArray[np.intp]  # [rider, candidate]
    costs: NDArray[np.double]
    unserved_costs: NDArray[np.double]


@dataclass
class Result:
    cpu_ms: float
    total_cost: float


def make_problem(car_count: int, seed: int) -> Problem:
    random = np.random.default_rng(seed)
    hot_spots = random.uniform(0, 10_000, (5, 2))

    def scatter(count: int) -> NDArray[np.double]:
        crowd = random.choice(hot_spots, count // 2) + random.normal(0, 600, (count // 2, 2))
        return random.permutation(np.vstack([crowd, random.uniform(0, 10_000, (count - count // 2, 2))]))

    distances_m, cars = KDTree(scatter(car_count)).query(scatter(RIDERS), CANDIDATES)
    # Whole seconds, so that the two totals can be compared exactly.
    seconds = np.ceil(distances_m * random.uniform(1.1, 1.8, distances_m.shape) / 7)
    return Problem(car_count, cars, seconds, 1800.0 + random.integers(0, 60, RIDERS))


def median_cpu_ms(solve: Callable[[], object]) -> float:
    times_ms = []
    for _ in range(REPEATS):
        start = time.thread_time()
        solve()
        times_ms.append((time.thread_time() - start) * 1000)
    return statistics.median(times_ms)


def solve_with_flagfall(problem: Problem) -> Result:
    options = np.zeros(problem.cars.shape, OPTION)
    options["car"], options["cost"] = problem.cars, problem.costs
    rides = np.zeros(RIDERS, RIDE)
    rides["options"] = options.ctypes.data + np.arange(RIDERS) * options.strides[0]
    rides["option_count"], rides["unserved_cost"] = CANDIDATES, problem.unserved_costs

    solve = ctypes.CDLL(str(LIBRARY)).assignment_solve
    solve.argtypes, solve.restype = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t], None
    cpu_ms = median_cpu_ms(lambda: solve(rides.ctypes.data, RIDERS, problem.car_count))

    served = rides["chosen"] >= 0
    chosen = options[served, rides["chosen"][served]]
    assert len(set(chosen["car"])) == len(chosen), "a car was taken twice"
    return Result(cpu_ms, chosen["cost"].sum() + problem.unserved_costs[~served].sum())


def solve_with_scipy(problem: Problem) -> Result:
    columns = np.column_stack([problem.cars, problem.car_count + np.arange(RIDERS)])
    costs = np.column_stack([problem.costs, problem.unserved_costs])
    matrix = csr_array((costs.ravel(), (np.arange(RIDERS).repeat(CANDIDATES + 1), columns.ravel())))
    cpu_ms = median_cpu_ms(lambda: min_weight_full_bipartite_matching(matrix))
    return Result(cpu_ms, matrix[min_weight_full_bipartite_matching(matrix)].sum())


def measure(car_count: int) -> dict[str, float]:
    problems = [make_problem(car_count, seed) for seed in range(SEEDS)]
    pairs = [(solve_with_flagfall(problem), solve_with_scipy(problem)) for problem in problems]
    return {
        "cars": car_count,
        "solve_ms": round(statistics.median(ours.cpu_ms for ours, _ in pairs), 2),
        "slowest_ms": round(max(ours.cpu_ms for ours, _ in pairs), 2),
        "scipy_ms": round(statistics.median(theirs.cpu_ms for _, theirs in pairs), 2),
        "mismatches": sum(bool(ours.total_cost != theirs.total_cost) for ours, theirs in pairs),
    }


def main() -> None:
    print(f"{RIDERS} riders with {CANDIDATES} candidates each. CPU time, over {SEEDS} seeds.")
    print(f"{'Cars':>6} {'Flagfall':>12} {'slowest':>12} {'SciPy':>12} {'Costs that differ':>19}")
    cases = [measure(car_count) for car_count in FLEET_SIZES]
    for case in cases:
        print(
            "{cars:6} {solve_ms:9.1f} ms {slowest_ms:9.1f} ms {scipy_ms:9.1f} ms {mismatches:19}".format(
                **case
            )
        )

    slowest_ms = max(case["slowest_ms"] for case in cases)
    summary = {
        "riders": RIDERS,
        "candidates": CANDIDATES,
        "slowest_ms": slowest_ms,
        "target_ms": TARGET_MS,
        "target_met": slowest_ms < TARGET_MS,
        "speed_vs_scipy": round(min(case["scipy_ms"] / case["solve_ms"] for case in cases), 2),
        "mismatches": sum(case["mismatches"] for case in cases),
        "scipy_version": scipy.__version__,
        "cases": cases,
    }
    print(json.dumps(summary))


if __name__ == "__main__":
    main()
