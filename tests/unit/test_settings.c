#include "common/config/settings.h"
#include "tests/unit/support/unit.h"

struct values {
    int64_t count;
    double ratio;
    int colour;
    bool loud;
    const char *address, *secret;
};

#define FIELD(name) .offset = offsetof(struct values, name)
static const struct setting rows[] = {
    {"test-count", SETTING_INTEGER, FIELD(count), .fallback = "3", .min = 1, .max = 10},
    {"test-ratio", SETTING_NUMBER, FIELD(ratio), .fallback = "0.5", .min = 0, .max = 1},
    {"test-colour", SETTING_CHOICE, FIELD(colour), .fallback = "red",
     .choices = (const char *const[]){"red", "green", NULL}},
    {"test-loud", SETTING_SWITCH, FIELD(loud)},
    {"test-address", SETTING_ADDRESS, FIELD(address), .fallback = "[::1]:80"},
    {"test-secret", SETTING_TEXT, FIELD(secret)},
    {0},
};

static enum err parse(char **argv, struct values *out) {
    const struct setting_table tables[] = {{rows, .values = out}, {0}};
    return settings_parse(&(struct command_line){.tables = tables}, (int)g_strv_length(argv), argv);
}

START_TEST(a_flag_beats_the_environment_which_beats_the_fallback) {
    g_setenv("FLAGFALL_TEST_COUNT", "4", true);
    g_setenv("FLAGFALL_TEST_COLOUR", "green", true);
    struct values values = {0};
    ck_assert_ok(
        parse((char *[]){"test", "--test-count=5", "--test-loud", "--test-secret", "s", NULL}, &values));
    ck_assert_int_eq(values.count, 5);
    ck_assert_int_eq(values.colour, 1);
    ck_assert_double_eq(values.ratio, 0.5);
    ck_assert(values.loud);
    ck_assert_str_eq(values.secret, "s");
}
END_TEST

static const struct {
    char *argument;
    const char *message;
} mistakes[] = {
    {"--test-count=11", "--test-count is \"11\", but must be a whole number from 1 to 10"},
    {"--test-count=3s", "a whole number"},
    {"--test-ratio=nan", "a number from 0 to 1"},
    {"--test-colour=blue", "red | green"},
    {"--test-address=localhost", "host:port"},
    {"--test-count", "--test-count needs a value"},
    {"--tset-count=1", "there is no flag --tset-count"},
    {"stray", "did not expect \"stray\""},
    {"--test-loud", "FLAGFALL_TEST_SECRET (or --test-secret) is required"},
};

START_TEST(a_mistake_names_its_setting) {
    struct values values = {0};
    ck_assert_int_eq(parse((char *[]){"test", mistakes[_i].argument, NULL}, &values), ERR_INVALID);
    ck_assert_contains(err_message(), mistakes[_i].message);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_flag_beats_the_environment_which_beats_the_fallback);
    add_row_test(tests, a_mistake_names_its_setting, mistakes);
}
