#include "common/base/id.h"
#include "tests/unit/support/unit.h"

#define SIXTEEN "0123456789abcdef"

static const struct {
    const char *text;
    bool is_valid;
} ids[] = {
    {"6f1c0a52-3b7e-4c1d-9a55-0d2f8e7b4c10", true},
    {"Root=1-67891233-abc/+_.:", true},
    {SIXTEEN SIXTEEN SIXTEEN SIXTEEN, true},
    {SIXTEEN SIXTEEN SIXTEEN SIXTEEN "0", false},
    {"", false},
    {"Ann Smith", false},
    {"ann@example.com", false},
    {"a\"b", false},
    {"a\nb", false},
    {"zo\xc3\xab", false},
};

START_TEST(a_request_id_is_short_and_plain) {
    ck_assert_int_eq(request_id_is_valid(ids[_i].text), ids[_i].is_valid);
}
END_TEST

void add_tests(TCase *tests) {
    add_row_test(tests, a_request_id_is_short_and_plain, ids);
}
