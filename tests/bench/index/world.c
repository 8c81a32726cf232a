/* Of a million drivers, 50,000 are in the countryside, 40,000 in ten crowds, and the rest in the city. A
 * crowd is 4,000 cars in one square kilometre. Five stand in the city, as at a stadium, and five alone. A
 * smaller fleet has smaller places and fewer crowds, at the same densities. */
#include "tests/bench/index/world.h"

#include "tests/unit/support/fleet.h"

#include <math.h>

enum {
    CROWD_SIZE = 4000,
    DRIVERS_PER_CROWD = 200000, /* Of each kind. */
    DRIVERS_PER_COUNTRY_DRIVER = 20,
    STEP_M = 40,          /* Between pings: 36 km/h. */
    PINGS_PER_RIDE = 225, /* Fifteen minutes, and then as long without one. */
    CITY_SEARCH_M = 3000,
    CLEAR_OF_CROWDS_M = 12000, /* GEOSEARCH reads a box far wider than its radius. */
};

struct disc {
    struct point center;
    double radius_m;
};

static size_t crowd_count(const struct world *world) {
    return MAX(world->size / DRIVERS_PER_CROWD, 1);
}

static size_t population(const struct world *world, enum place place) {
    size_t country = world->size / DRIVERS_PER_COUNTRY_DRIVER, crowds = crowd_count(world) * CROWD_SIZE;
    return place == COUNTRYSIDE ? country : place == CITY ? world->size - country - 2 * crowds : crowds;
}

static struct disc disc_of(struct point center, size_t drivers, double drivers_per_km2) {
    return (struct disc){center, 1000 * sqrt((double)drivers / drivers_per_km2 / M_PI)};
}

/* `which` picks among the crowds. */
static struct disc extent(const struct world *world, enum place place, size_t which) {
    static const struct point outback = {-25, 134}, town = {40.75, -73.98}, plain = {48.2, 2.1};
    if (place == COUNTRYSIDE) {
        return disc_of(outback, population(world, place), 0.1);
    }
    struct disc city = disc_of(town, population(world, CITY), 33);
    if (place == CITY) {
        return city;
    }
    double bearing_rad = (double)(which % crowd_count(world)) * 2 * M_PI / (double)crowd_count(world);
    return disc_of(point_toward(place == CROWD ? town : plain, bearing_rad, city.radius_m / 2), CROWD_SIZE,
                   4000);
}

/* Ids are as long as the UUIDs that most fleets use. */
static struct car new_car(struct world *world, struct disc home) {
    GRand *random = world->random;
    struct car car = car_at(0, point_within(random, home.center, home.radius_m), world->now_ms);
    uint32_t first = g_rand_int(random), second = g_rand_int(random);
    snprintf(car.driver_id, sizeof car.driver_id, "%08x-0000-4000-8000-0000%08x", first, second);
    car.heading_deg = (float)g_rand_double_range(random, 0, 360);
    car.engaged = g_rand_boolean(random);
    return car;
}

void world_init(struct world *world, size_t size) {
    *world = (struct world){.cars = g_new0(struct car, size),
                            .homes = g_new0(struct disc, size),
                            .size = size,
                            .now_ms = 1800000000000,
                            .random = g_rand_new_with_seed(1)};
    int32_t made = 0;
    for (enum place place = 0; place < PLACES; place++) {
        for (size_t i = 0; i < population(world, place); i++, made++) {
            int32_t shuffled = g_rand_int_range(world->random, 0, made + 1);
            world->cars[made] = world->cars[shuffled];
            world->homes[made] = world->homes[shuffled];
            world->homes[shuffled] = extent(world, place, i);
            world->cars[shuffled] = new_car(world, world->homes[shuffled]);
        }
    }
}

void world_clear(struct world *world) {
    g_free(world->cars);
    g_free(world->homes);
    g_rand_free(world->random);
}

/* Straight on, and back again at the edge, which keeps the density even. */
static void drive(struct world *world, struct car *car, struct disc home) {
    struct point next = point_toward(car->position, car->heading_deg * M_PI / 180, STEP_M);
    if (point_distance_m(home.center, next) > home.radius_m) {
        car->heading_deg = fmodf(car->heading_deg + 180, 360);
    } else {
        car->position = point_as_indexed(next);
    }
    car->engaged ^= g_rand_int_range(world->random, 0, PINGS_PER_RIDE) == 0;
    car->seen_ms = world->now_ms;
}

struct pings world_tick(struct world *world) {
    size_t turn = world->ticks++ % TICKS_PER_PING;
    size_t first = world->size * turn / TICKS_PER_PING, end = world->size * (turn + 1) / TICKS_PER_PING;
    world->now_ms += TICK_MS;
    for (size_t i = first; i < end; i++) {
        drive(world, &world->cars[i], world->homes[i]);
    }
    return (struct pings){world->cars + first, end - first};
}

static bool is_available(const struct car *car, void *world) {
    return car_is_available(car, ((const struct world *)world)->now_ms);
}

static bool is_near_a_crowd(const struct world *world, struct point point) {
    for (size_t i = 0; i < crowd_count(world); i++) {
        if (point_distance_m(extent(world, CROWD, i).center, point) < CLEAR_OF_CROWDS_M) {
            return true;
        }
    }
    return false;
}

struct geoindex_query world_query(struct world *world, enum place place) {
    struct disc disc = extent(world, place, g_rand_int(world->random));
    struct point center;
    do {
        center = point_within(world->random, disc.center, disc.radius_m);
    } while (place == CITY && is_near_a_crowd(world, center));
    return (struct geoindex_query){
        .center = center,
        .radius_m = place == COUNTRYSIDE ? GEOINDEX_MAX_RADIUS_M : CITY_SEARCH_M,
        .limit = NEAREST,
        .accepts = is_available,
        .context = world,
    };
}

static int compare_hits(const void *a, const void *b) {
    const struct geoindex_hit *left = a, *right = b;
    if (left->distance_m != right->distance_m) {
        return left->distance_m < right->distance_m ? -1 : 1;
    }
    return strcmp(left->car->driver_id, right->car->driver_id);
}

size_t world_brute_force(const struct world *world, const struct geoindex_query *query,
                         struct geoindex_hit *hits) {
    g_autoptr(GArray) within = g_array_new(false, false, sizeof *hits);
    double radius_deg = query->radius_m / EARTH_RADIUS_M * 180 / M_PI;
    for (const struct car *car = world->cars; car < world->cars + world->size; car++) {
        if (fabs(car->position.lat_deg - query->center.lat_deg) <= radius_deg) {
            struct geoindex_hit hit = {car, point_distance_m(query->center, car->position)};
            if (hit.distance_m <= query->radius_m && query->accepts(car, query->context)) {
                g_array_append_val(within, hit);
            }
        }
    }
    g_array_sort(within, compare_hits);
    size_t count = MIN(within->len, query->limit);
    for (size_t i = 0; i < count; i++) {
        hits[i] = g_array_index(within, struct geoindex_hit, i);
    }
    return count;
}
