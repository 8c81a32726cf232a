/* SearchPlaces. PostgreSQL says which words of the map a query may mean, and which places near by have them.
 * domain/places ranks those. A search that finds too little is made again, forgiving more. */
#include "common/flagfall/wire/values.h"
#include "common/wire/wire.h"
#include "domain/places/ranking.h"
#include "services/ride/context.h"
#include "services/ride/fields.h"
#include "services/ride/methods.h"
#include "services/ride/replies.h"

#include <flagfall/v1/ride_service.pb-c.h>
#include <math.h>

enum { MAX_QUERY_BYTES = 200, MAX_RESULTS = 10, ENOUGH = 5, MAX_TERMS_TO_DROP = 6 };
static const double UNMAPPED_NUMBER_COST = 1.2;

struct hit {
    double cost;
    struct point point;
    const char *address, *note, *words;
    const char *number; /* Set if this is a street, standing in for one of its houses. */
};

struct search {
    struct db *db;
    struct arena *arena;
    struct point near;
    struct terms terms;
    GArray *hits;
};

/* One look through the places of some kinds. */
struct look {
    const struct terms *required, *ranked_by;
    bool forgiving;
    const char *number;
};

static enum err read_terms(struct search *search, const char *query) {
    static const char *const likenesses[] = {"same", "synonym", "start", "typo", "similar", NULL};
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(search->db, "SELECT * FROM place_spellings(@query, @most::integer)",
               PARAMETERS(sql_text("query", query), sql_integer("most", MAX_TERMS)), &rows));
    struct spelling *spellings = arena_array(search->arena, struct spelling, rows_count(rows));
    for (int i = 0; i < rows_count(rows); i++) {
        struct row row = rows_at(rows, i);
        spellings[i] = (struct spelling){row_copy(row, "spelling", search->arena),
                                         row_choice(row, "likeness", likenesses), row_integer(row, "count")};
        search->terms.count = (size_t)row_integer(row, "term");
        struct term *term = &search->terms.items[search->terms.count - 1];
        if (term->count++ == 0) {
            term->spellings = &spellings[i];
        }
    }
    return ERR_OK;
}

static struct point point_of(struct row row) {
    return (struct point){row_real(row, "latitude"), row_real(row, "longitude")};
}

static void consider(struct search *search, const struct look *look, struct row row) {
    static const char *const kinds[] = {"own", "major", "named", "street", "house", "junction", NULL};
    struct candidate place = {row_choice(row, "kind", kinds), row_text(row, "words"),
                              row_text(row, "context"), point_distance_m(search->near, point_of(row))};
    double cost = place_cost(look->ranked_by, &place) + (look->number != NULL ? UNMAPPED_NUMBER_COST : 0);
    if (isfinite(cost)) {
        struct hit hit = {cost,
                          point_of(row),
                          row_copy(row, "address", search->arena),
                          row_copy(row, "note", search->arena),
                          row_copy(row, "words", search->arena),
                          look->number};
        g_array_append_val(search->hits, hit);
    }
}

static enum err look_among(struct search *search, const struct look *look, const char *kinds, bool are_many) {
    static const char sql[] = "SELECT DISTINCT latitude, longitude, kind, address, words, context, note"
                              " FROM places_matching(@kinds, @pattern, @many, @latitude, @longitude)";
    for (size_t i = 0; i < look->required->count; i++) {
        if (!term_is_known(&look->required->items[i])) {
            return ERR_OK;
        }
    }
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(search->db, sql,
               PARAMETERS(sql_text("kinds", kinds),
                          sql_text("pattern", terms_pattern(look->required, look->forgiving, search->arena)),
                          sql_boolean("many", are_many && terms_are_common(look->required, look->forgiving)),
                          sql_real("latitude", search->near.lat_deg),
                          sql_real("longitude", search->near.lng_deg)),
               &rows));
    for (int i = 0; i < rows_count(rows); i++) {
        consider(search, look, rows_at(rows, i));
    }
    return ERR_OK;
}

static bool has_any(const struct terms *terms, bool (*is_wanted)(const struct term *)) {
    for (size_t i = 0; i < terms->count; i++) {
        if (is_wanted(&terms->items[i])) {
            return true;
        }
    }
    return false;
}

static enum err look_for_names(struct search *search, const struct terms *required, bool forgiving) {
    struct look look = {required, &search->terms, forgiving, NULL};
    TRY(look_among(search, &look, "{own,major}", false));
    TRY(look_among(search, &look, "{named,street}", true));
    bool wants_house = required->count > 1 && has_any(required, term_is_number);
    return wants_house ? look_among(search, &look, "{house}", true) : ERR_OK;
}

static enum err look_everywhere(struct search *search, const char *query, bool forgiving) {
    const struct terms *terms = &search->terms;
    TRY(look_for_names(search, terms, forgiving));
    if (terms->count > 1 && (search->hits->len < ENOUGH || has_any(terms, term_is_and))) {
        TRY(look_among(search, &(struct look){terms, terms, forgiving, NULL}, "{junction}", true));
    }
    struct terms street = {0};
    const char *number = terms_house_number(terms, query, search->arena, &street);
    return number == NULL
               ? ERR_OK
               : look_among(search, &(struct look){&street, &street, forgiving, number}, "{street}", true);
}

static enum err gather(struct search *search, const char *query) {
    const struct terms *terms = &search->terms;
    TRY(look_everywhere(search, query, false));
    if (search->hits->len < ENOUGH && terms_may_hide_typo(terms)) {
        TRY(look_everywhere(search, query, true));
    }
    if (search->hits->len >= ENOUGH || terms->count < 2 || terms->count > MAX_TERMS_TO_DROP) {
        return ERR_OK;
    }
    /* Any one word may be too many. Once something has been found, only "the" in front may be. */
    size_t droppable = search->hits->len == 0 ? terms->count : term_is_article(&terms->items[0]);
    for (size_t i = 0; i < droppable; i++) {
        struct terms rest = terms_without(terms, i, 1);
        TRY(look_for_names(search, &rest, false));
    }
    return ERR_OK;
}

/* Moves a street's hit to the house whose number is nearest, on the same side if it can. */
static enum err place_by_number(const struct search *search, struct hit *hit) {
    static const char sql[] =
        "SELECT latitude, longitude, address, number = place_words(@number) AS is_same FROM ("
        "  SELECT *, left(words, -length(@words) - 1) AS number, substring(words FROM '^[0-9]{1,9}')::integer"
        "    - substring(@number FROM '^[0-9]+')::integer AS gap"
        "  FROM places WHERE kind = 'house' AND street = @words"
        "    AND latitude BETWEEN @latitude::float8 - 0.04 AND @latitude + 0.04"
        "    AND meters_apart(latitude, longitude, @latitude, @longitude) < 4000) AS houses "
        "WHERE number ~ '^[0-9]+( [^ ]{1,3})?$' ORDER BY abs(gap) + 10 * (gap & 1) +"
        "  meters_apart(latitude, longitude, @latitude, @longitude) / 100 LIMIT 1";
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(search->db, sql,
               PARAMETERS(sql_text("number", hit->number), sql_text("words", hit->words),
                          sql_real("latitude", hit->point.lat_deg),
                          sql_real("longitude", hit->point.lng_deg)),
               &rows));
    bool has_house = rows_count(rows) > 0;
    hit->point = has_house ? point_of(rows_at(rows, 0)) : hit->point;
    hit->address = has_house && row_boolean(rows_at(rows, 0), "is_same")
                       ? row_copy(rows_at(rows, 0), "address", search->arena)
                       : arena_printf(search->arena, "%s %s", hit->number, hit->address);
    return ERR_OK;
}

static int by_cost(const void *a, const void *b) {
    const struct hit *first = a, *second = b;
    return first->cost != second->cost ? (first->cost > second->cost ? 1 : -1)
                                       : strcmp(first->address, second->address);
}

static bool lists(const Flagfall__V1__SearchPlacesResponse *reply, const char *address) {
    for (size_t i = 0; i < reply->n_places; i++) {
        if (strcmp(reply->places[i]->address, address) == 0) {
            return true;
        }
    }
    return false;
}

static enum err reply_with_best(const struct search *search, Flagfall__V1__SearchPlacesResponse *reply) {
    g_array_sort(search->hits, by_cost);
    reply->places = arena_array(search->arena, Flagfall__V1__Place *, MAX_RESULTS);
    size_t numbered = 0;
    for (size_t i = 0; i < search->hits->len && reply->n_places < MAX_RESULTS; i++) {
        struct hit *hit = &g_array_index(search->hits, struct hit, i);
        if (hit->number != NULL && numbered++ >= ENOUGH) {
            continue; /* Each costs a statement. */
        }
        TRY(hit->number != NULL ? place_by_number(search, hit) : ERR_OK);
        if (!lists(reply, hit->address)) {
            Flagfall__V1__Place *place = wire_new(search->arena, &flagfall__v1__place__descriptor);
            place->location = wire_lat_lng(search->arena, hit->point);
            place->address = (char *)hit->address;
            place->note = (char *)hit->note;
            reply->places[reply->n_places++] = place;
        }
    }
    return ERR_OK;
}

/* A street's name is the answer only where no house or named place is about as near. */
static enum err reply_with_nearest(struct rpc_call *call, struct point point) {
    static const char sql[] =
        "SELECT latitude, longitude, address, note FROM ("
        "  SELECT *, meters_apart(latitude, longitude, @latitude, @longitude) AS meters FROM places"
        "  WHERE kind <> 'junction' ORDER BY point(longitude, latitude) <-> point(@longitude, @latitude) "
        "LIMIT 40"
        ") AS nearby WHERE meters <= 500 "
        "ORDER BY meters + CASE kind WHEN 'own' THEN -15 WHEN 'house' THEN 0 WHEN 'named' THEN 10"
        "  WHEN 'major' THEN 10 ELSE 30 END, address LIMIT 1";
    return reply_with_list(
        call, sql, PARAMETERS(sql_real("latitude", point.lat_deg), sql_real("longitude", point.lng_deg)), 1);
}

static enum err find_middle(struct db *db, struct point *out) {
    g_autoptr(Rows) rows = NULL;
    TRY(db_run(db, "SELECT latitude, longitude FROM street_map", NO_PARAMETERS, &rows));
    *out = rows_count(rows) > 0 ? point_of(rows_at(rows, 0)) : (struct point){0};
    return ERR_OK;
}

enum err handle_search_places(struct rpc_call *call) {
    const struct context *context = call->context;
    const Flagfall__V1__SearchPlacesRequest *request = call->request;
    if (strlen(request->query) > MAX_QUERY_BYTES) {
        return INVALID_FIELD("query must be at most %d bytes", MAX_QUERY_BYTES);
    }
    if (*request->query == '\0' && request->near == NULL) {
        return INVALID_FIELD("query or near is required");
    }
    g_autoptr(GArray) hits = g_array_new(FALSE, FALSE, sizeof(struct hit));
    struct search search = {.db = context->db, .arena = call->arena, .hits = hits};
    TRY(request->near != NULL ? wire_read_point(request->near, "near", &search.near)
                              : find_middle(search.db, &search.near));
    if (*request->query == '\0') {
        return reply_with_nearest(call, search.near);
    }
    TRY(read_terms(&search, request->query));
    TRY(search.terms.count > 0 ? gather(&search, request->query) : ERR_OK);
    return reply_with_best(&search, call->reply);
}
