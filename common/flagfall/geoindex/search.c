/* Opens cells nearest first, until the nearest unopened one is further than the last hit.
 *
 * A round trip costs as much as hundreds of records, so each round opens several cells, and guesses that an
 * unread cell is split if the center's own cell of that level is. The first round reads as far as the last
 * search in that area had to, or without one, the center's cell at every level. A wrong guess costs an empty
 * read or another round, never a wrong answer. */
#include "common/flagfall/geoindex/search.h"

#include "common/flagfall/geoindex/layout.h"
#include "common/flagfall/geoindex/sieve.h"

enum { HINTED_ROUND_CELLS = 32, SECOND_ROUND_CELLS = 8, MAX_ROUND_CELLS = 512 };
static const double hint_margin = 1.1; /* The distance to the 20th car varies by about a tenth. */

struct unopened {
    cell_id cell;
    double distance_m;
};

struct search {
    struct geoindex_view *view;
    const struct geoindex_query *query;
    struct sieve sieve;
    struct geoindex_hit *hits;
    size_t count;
    double away_m; /* To the nearest cell that could not be read. */

    GArray *frontier;   /* Of unopened cells, the nearest last. */
    int expected_level; /* Unread cells coarser than this are guessed to be split. */
    GArray *opened;     /* This round's cells. */
};

/* Nothing further away than this can be a hit. */
static double reach_m(const struct search *search) {
    bool full = search->count == search->query->limit;
    return full ? search->hits[search->count - 1].distance_m : search->query->radius_m;
}

/* Hits */

static bool comes_before(const struct geoindex_hit *hit, const struct geoindex_hit *other) {
    if (hit->distance_m != other->distance_m) {
        return hit->distance_m < other->distance_m;
    }
    return strcmp(hit->car->driver_id, other->car->driver_id) < 0;
}

static void insert_hit(struct search *search, struct geoindex_hit hit) {
    if (search->count < search->query->limit) {
        search->count++;
    } else if (!comes_before(&hit, &search->hits[search->count - 1])) {
        return;
    }
    size_t place = search->count - 1;
    for (; place > 0 && comes_before(&hit, &search->hits[place - 1]); place--) {
        search->hits[place] = search->hits[place - 1];
    }
    search->hits[place] = hit;
}

static void consider_cars(struct search *search, const struct cell_contents *contents) {
    const struct geoindex_query *query = search->query;
    for (size_t i = 0; i < contents->count; i++) {
        struct cell_listing *listing = &contents->listings[i];
        if (!sieve_passes(&search->sieve, listing->position, reach_m(search))) {
            continue;
        }
        const struct car *car = geoindex_view_car(search->view, listing);
        if (car == NULL || (query->accepts != NULL && !query->accepts(car, query->context))) {
            continue;
        }
        double distance_m =
            query->by_way ? car_way_m(car, query->center) : point_distance_m(query->center, car->position);
        if (distance_m <= reach_m(search)) {
            insert_hit(search, (struct geoindex_hit){.car = car, .distance_m = distance_m});
        }
    }
}

/* The frontier */

static void add_to_frontier(struct search *search, const cell_id *cells, size_t count) {
    double distances_m[CELL_COVER_LIMIT];
    cell_distances(search->query->center, cells, count, distances_m);
    for (size_t i = 0; i < count; i++) {
        if (distances_m[i] > reach_m(search)) {
            continue;
        }
        guint place = search->frontier->len;
        while (place > 0 &&
               g_array_index(search->frontier, struct unopened, place - 1).distance_m < distances_m[i]) {
            place--;
        }
        struct unopened unopened = {.cell = cells[i], .distance_m = distances_m[i]};
        g_array_insert_val(search->frontier, place, unopened);
    }
}

static void descend(struct search *search, cell_id cell) {
    cell_id children[CELL_CHILDREN];
    cell_children(cell, children);
    add_to_frontier(search, children, CELL_CHILDREN);
}

/* 0 when no cell is left that near. */
static cell_id take_nearest(struct search *search, double within_m) {
    GArray *frontier = search->frontier;
    if (frontier->len == 0) {
        return 0;
    }
    struct unopened nearest = g_array_index(frontier, struct unopened, frontier->len - 1);
    if (nearest.distance_m > reach_m(search)) {
        g_array_set_size(frontier, 0);
        return 0;
    }
    if (nearest.distance_m > within_m) {
        return 0;
    }
    g_array_set_size(frontier, frontier->len - 1);
    return nearest.cell;
}

/* Rounds */

static bool has_hash(int level) {
    return level >= COARSEST_LEVEL && (level - COARSEST_LEVEL) % LEVEL_STEP == 0;
}

/* Whether it came from a guess that its parent was split, which has proved wrong. */
static bool is_ruled_out(const struct search *search, cell_id cell, int level) {
    if (level <= COARSEST_LEVEL) {
        return false;
    }
    int parent_level = level - 1 - (level - 1 - COARSEST_LEVEL) % LEVEL_STEP;
    const struct cell_contents *parent = geoindex_view_cell(search->view, cell_ancestor(cell, parent_level));
    return parent != NULL && !parent->split;
}

/* Fills search->opened with the nearest `limit` cells that should hold cars, and the cells above them. */
static void choose_cells(struct search *search, size_t limit, double within_m) {
    g_array_set_size(search->opened, 0);
    for (cell_id cell; limit > 0 && (cell = take_nearest(search, within_m)) != 0;) {
        int level = cell_level(cell);
        if (is_ruled_out(search, cell, level)) {
            continue;
        }
        if (has_hash(level)) {
            g_array_append_val(search->opened, cell);
        }
        if (!has_hash(level) || level < search->expected_level) {
            descend(search, cell);
        } else {
            limit--;
        }
    }
}

static enum err run_round(struct search *search, size_t cell_limit, double within_m) {
    choose_cells(search, cell_limit, within_m);
    const cell_id *cells = (const cell_id *)search->opened->data;
    TRY(geoindex_view_read(search->view, cells, search->opened->len));

    for (size_t i = 0; i < search->opened->len; i++) {
        const struct cell_contents *contents = geoindex_view_cell(search->view, cells[i]);
        int level = cell_level(cells[i]);
        consider_cars(search, contents);
        if (contents->is_away) {
            double distance_m = 0;
            cell_distances(search->query->center, &cells[i], 1, &distance_m);
            search->away_m = fmin(search->away_m, distance_m);
        }
        if (contents->split && level >= search->expected_level && level < FINEST_LEVEL) {
            descend(search, cells[i]);
        }
    }
    return ERR_OK;
}

/* The level at which the cars around `center` are kept, as far as the view knows. */
static int level_at(const struct geoindex_view *view, cell_id center, int guess) {
    for (int level = COARSEST_LEVEL; level < FINEST_LEVEL; level += LEVEL_STEP) {
        const struct cell_contents *contents = geoindex_view_cell(view, cell_ancestor(center, level));
        if (contents == NULL ? level >= guess : !contents->split) {
            return level;
        }
    }
    return FINEST_LEVEL;
}

static enum err run_rounds(struct search *search) {
    const struct geoindex_query *query = search->query;
    search->count = 0;
    cell_id cover[CELL_COVER_LIMIT];
    add_to_frontier(search, cover, cell_cover(query->center, query->radius_m, COARSEST_LEVEL, cover));

    struct hints *hints = &search->view->reader->hints;
    cell_id center = cell_at(query->center, FINEST_LEVEL);
    struct hint hint = {.level = FINEST_LEVEL};
    bool hinted = hints_recall(hints, center, &hint);
    double spacings = sqrt((double)query->limit);
    search->expected_level = level_at(search->view, center, hint.level);
    TRY(hinted ? run_round(search, HINTED_ROUND_CELLS, hint_margin * spacings * hint.spacing_m)
               : run_round(search, 1, INFINITY));

    for (size_t cells = SECOND_ROUND_CELLS; search->frontier->len > 0;
         cells = MIN(2 * cells, MAX_ROUND_CELLS)) {
        search->expected_level = level_at(search->view, center, FINEST_LEVEL);
        TRY(run_round(search, cells, INFINITY));
    }
    hint = (struct hint){level_at(search->view, center, FINEST_LEVEL), (float)(reach_m(search) / spacings)};
    if (isinf(search->away_m)) {
        hints_remember(hints, center, hint);
    }
    return ERR_OK;
}

enum err geoindex_nearest(struct geoindex_view *view, const struct geoindex_query *query,
                          struct geoindex_hit *hits, size_t *count) {
    if (!(query->radius_m >= 0 && query->radius_m <= GEOINDEX_MAX_RADIUS_M)) {
        return FAIL(ERR_INVALID, "INVALID_FIELD", "a search's radius must be from 0 to %d m",
                    GEOINDEX_MAX_RADIUS_M);
    }
    if (query->limit == 0) {
        *count = 0;
        return ERR_OK;
    }
    g_autoptr(GArray) frontier = g_array_sized_new(false, false, sizeof(struct unopened), 64);
    g_autoptr(GArray) opened = g_array_sized_new(false, false, sizeof(cell_id), 32);
    struct search search = {.view = view,
                            .query = query,
                            .sieve = sieve_around(query->center, query->radius_m),
                            .hits = hits,
                            .away_m = INFINITY,
                            .frontier = frontier,
                            .opened = opened};

    /* A better record of a driver can displace a hit. Searching again reads only what has not been read. */
    size_t revisions;
    do {
        revisions = view->revisions;
        TRY(run_rounds(&search));
    } while (view->revisions != revisions);
    if (search.away_m <= (query->takes_part ? 0 : reach_m(&search))) {
        return failure_raise(&view->outage);
    }
    *count = search.count;
    return ERR_OK;
}
