#include "domain/places/ranking.h"
#include "tests/unit/support/unit.h"

#include <math.h>

/* Each word as typed, but for a typo, which is written TYPED>MEANT. */
static struct terms terms_of(const char *text, struct arena *arena) {
    struct terms terms = {0};
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word != NULL; word++) {
        g_auto(GStrv) parts = g_strsplit(*word, ">", 2);
        bool is_typo = parts[1] != NULL;
        struct spelling *spellings = arena_array(arena, struct spelling, 2);
        spellings[0] = (struct spelling){arena_text(arena, parts[0]), LIKE_SAME, !is_typo};
        spellings[1] = (struct spelling){arena_text(arena, parts[is_typo]), LIKE_TYPO, 1};
        terms.items[terms.count++] = (struct term){spellings, 1 + is_typo};
    }
    return terms;
}

static double cost_of(const char *query, struct candidate place) {
    g_auto(Arena) arena = {0};
    struct terms terms = terms_of(query, &arena);
    return place_cost(&terms, &place);
}

static const struct {
    const char *query;
    struct candidate better, worse;
} contests[] = {
    {"MILL", {PLACE_STREET, "MILL LANE", "", 100}, {PLACE_STREET, "MILL LANE", "", 900}},
    {"MILL", {PLACE_STREET, "MILL LANE", "", 900}, {PLACE_STREET, "MILLER LANE", "", 100}},
    {"MILL>HILL", {PLACE_STREET, "MILL LANE", "", 5000}, {PLACE_STREET, "HILL LANE", "", 0}},
    {"PARK LANE", {PLACE_STREET, "PARK LANE", "", 300}, {PLACE_STREET, "LANE PARK", "", 300}},
    {"COSTA LEEDS", {PLACE_NAMED, "COSTA", "LEEDS", 40000}, {PLACE_NAMED, "COSTA", "YORK", 5000}},
    {"STATION", {PLACE_OWN, "STATION RANK", "", 2000}, {PLACE_MAJOR, "STATION", "", 2000}},
};

START_TEST(the_likelier_place_costs_less) {
    ck_assert_double_lt(cost_of(contests[_i].query, contests[_i].better),
                        cost_of(contests[_i].query, contests[_i].worse));
}
END_TEST

static const struct {
    const char *query;
    struct candidate place;
} strangers[] = {
    {"NOWHERE LANE", {PLACE_STREET, "MILL LANE", "", 0}},
    {"42 STREET", {PLACE_HOUSE, "7 WEST 42 STREET", "", 0}},
    {"1 MILL", {PLACE_HOUSE, "12 MILL LANE", "", 0}},
    {"MILL LANE", {PLACE_JUNCTION, "HIGH STREET & MILL LANE", "", 0}},
    {"LEEDS", {PLACE_NAMED, "COSTA", "LEEDS", 0}},
};

START_TEST(what_was_not_asked_for_is_not_shown) {
    ck_assert(isinf(cost_of(strangers[_i].query, strangers[_i].place)));
}
END_TEST

static const struct {
    const char *query, *folded, *number;
    size_t street_terms;
} numbers[] = {
    {"12b, Mill Lane", "12 B MILL LANE", "12b", 2},
    {"Hauptstrasse 7 ", "HAUPTSTRASSE 7", "7", 1},
    {"350 5th Ave", "350 5 AVE", "350", 2},
    {"5th Ave", "5 AVE", NULL, 0},
    {"12", "12", NULL, 0},
    {"123456 Mill", "123456 MILL", NULL, 0},
};

START_TEST(a_house_number_is_first_or_last) {
    g_auto(Arena) arena = {0};
    struct terms terms = terms_of(numbers[_i].folded, &arena), street = {0};
    ck_assert_pstr_eq(terms_house_number(&terms, numbers[_i].query, &arena, &street), numbers[_i].number);
    ck_assert_uint_eq(street.count, numbers[_i].street_terms);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_likelier_place_costs_less, 0, G_N_ELEMENTS(contests));
    tcase_add_loop_test(tests, what_was_not_asked_for_is_not_shown, 0, G_N_ELEMENTS(strangers));
    tcase_add_loop_test(tests, a_house_number_is_first_or_last, 0, G_N_ELEMENTS(numbers));
}
