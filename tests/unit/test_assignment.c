#include "domain/dispatch/assignment.h"
#include "tests/unit/support/unit.h"

#include <float.h>
#include <math.h>

enum { MOST_RIDES = 7, MOST_CARS = 6, SEEDS = 3000 };

struct problem {
    struct assignment_option options[MOST_RIDES][MOST_CARS];
    struct assignment_ride rides[MOST_RIDES];
    size_t ride_count, car_count;
};

/* Whole numbers add up exactly, and a small range makes many ties. */
static double random_cost(GRand *random, int range) {
    static const double forbidden[] = {NAN, INFINITY, -INFINITY};
    if (g_rand_int_range(random, 0, 6) == 0) {
        return forbidden[g_rand_int_range(random, 0, G_N_ELEMENTS(forbidden))];
    }
    return g_rand_int_range(random, -range / 4, range);
}

static void make_problem(uint32_t seed, struct problem *problem) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    int range = g_rand_boolean(random) ? 4 : 1000;
    problem->ride_count = (size_t)g_rand_int_range(random, 0, MOST_RIDES + 1);
    problem->car_count = (size_t)g_rand_int_range(random, 1, MOST_CARS + 1);
    for (size_t ride = 0; ride < problem->ride_count; ride++) {
        size_t count = (size_t)g_rand_int_range(random, 0, MOST_CARS + 1);
        for (size_t i = 0; i < count; i++) { /* A car may be listed twice. */
            problem->options[ride][i].car = (size_t)g_rand_int_range(random, 0, (int)problem->car_count);
            problem->options[ride][i].cost = random_cost(random, range);
        }
        problem->rides[ride] = (struct assignment_ride){
            problem->options[ride], count, .unserved_cost = g_rand_int_range(random, 0, 3 * range)};
    }
}

static double brute_force(const struct problem *problem, size_t first_ride, unsigned taken) {
    if (first_ride == problem->ride_count) {
        return 0;
    }
    const struct assignment_ride *ride = &problem->rides[first_ride];
    double least = ride->unserved_cost + brute_force(problem, first_ride + 1, taken);
    for (size_t i = 0; i < ride->option_count; i++) {
        unsigned car = 1U << ride->options[i].car;
        if (isfinite(ride->options[i].cost) && (taken & car) == 0) {
            least = fmin(least, ride->options[i].cost + brute_force(problem, first_ride + 1, taken | car));
        }
    }
    return least;
}

/* Also checks that no car is taken twice. */
static double total_cost(const struct problem *problem) {
    double total = 0;
    unsigned taken = 0;
    for (const struct assignment_ride *ride = problem->rides; ride < problem->rides + problem->ride_count;
         ride++) {
        if (ride->chosen == ASSIGNMENT_NONE) {
            total += ride->unserved_cost;
            continue;
        }
        unsigned car = 1U << ride->options[ride->chosen].car;
        ck_assert_uint_eq(taken & car, 0);
        taken |= car;
        total += ride->options[ride->chosen].cost;
    }
    return total;
}

START_TEST(equals_brute_force) {
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct problem problem;
        make_problem(seed, &problem);
        assignment_solve(problem.rides, problem.ride_count, problem.car_count);
        double found = total_cost(&problem), least = brute_force(&problem, 0, 0);
        ck_assert_msg(found == least, "seed %u: %g, but %g is possible", seed, found, least);
    }
}

START_TEST(three_riders_want_one_driver) {
    enum { A, B, C };
    const struct assignment_option options[] = {{B, 161}, {B, 1}, {B, 157}, {A, 37}, {C, 5}};
    struct assignment_ride rides[] = {
        {&options[0], 1, .unserved_cost = 600},
        {&options[1], 1, .unserved_cost = 600},
        {&options[2], 1, .unserved_cost = 600},
        {&options[3], 2, .unserved_cost = 600},
    };
    assignment_solve(rides, G_N_ELEMENTS(rides), 3);
    ck_assert_uint_eq(rides[0].chosen, ASSIGNMENT_NONE);
    ck_assert_uint_eq(rides[1].chosen, 0);
    ck_assert_uint_eq(rides[2].chosen, ASSIGNMENT_NONE);
    ck_assert_uint_eq(rides[3].options[rides[3].chosen].car, C);
}

START_TEST(serves_nobody_when_every_pair_is_forbidden) {
    const struct assignment_option options[] = {{0, NAN}, {1, INFINITY}, {2, -INFINITY}};
    struct assignment_ride rides[] = {{options, 3, .unserved_cost = 1}, {options, 3, .unserved_cost = 1}};
    assignment_solve(rides, G_N_ELEMENTS(rides), 3);
    ck_assert_uint_eq(rides[0].chosen, ASSIGNMENT_NONE);
    ck_assert_uint_eq(rides[1].chosen, ASSIGNMENT_NONE);
}

START_TEST(takes_no_car_twice_when_sums_overflow) {
    static const double extremes[] = {DBL_MAX, -DBL_MAX, DBL_MIN, 1e-300, 0.1, 1e17};
    for (uint32_t seed = 0; seed < SEEDS / 10; seed++) {
        struct problem problem;
        make_problem(seed, &problem);
        for (size_t ride = 0; ride < problem.ride_count; ride++) {
            problem.rides[ride].unserved_cost = DBL_MAX;
            for (size_t i = 0; i < problem.rides[ride].option_count; i++) {
                problem.options[ride][i].cost = extremes[(seed + ride * (i + 1)) % G_N_ELEMENTS(extremes)];
            }
        }
        assignment_solve(problem.rides, problem.ride_count, problem.car_count);
        total_cost(&problem);
    }
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, equals_brute_force);
    tcase_add_test(tests, three_riders_want_one_driver);
    tcase_add_test(tests, serves_nobody_when_every_pair_is_forbidden);
    tcase_add_test(tests, takes_no_car_twice_when_sums_overflow);
}
