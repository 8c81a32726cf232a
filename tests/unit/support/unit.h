/* What every unit test includes. main() is in unit.c. */
#pragma once

#include "common/base/err.h"

#include <check.h>
#include <glib.h>
#include <stdbool.h>

/* Each test program defines this, to add its tests and fixtures. */
void add_tests(TCase *tests);

/* For add_tests: the path of a file under $SHARED/data, which the caller frees. If it is not there, the whole
 * program is reported as skipped. */
char *shared_file(const char *name);

/* Runs a test once for each row of a table, with the row's index in _i. */
#define add_row_test(tests, test, rows) tcase_add_loop_test(tests, test, 0, G_N_ELEMENTS(rows))

#define ck_assert_ok(call) ck_assert_msg((call) == ERR_OK, "%s failed: %s", #call, err_message())
#define ck_assert_contains(text, part)                                                                       \
    ck_assert_msg(strstr(text, part) != NULL, "\"%s\" lacks \"%s\"", text, part)
