#include "tests/unit/support/unit.h"

#include <stdio.h>

enum { TIMEOUT_S = 120 }; /* Only to end a hang: no test judges speed. */

enum { EXIT_SKIPPED = 77 };

char *shared_file(const char *name) {
    const char *shared = g_getenv("SHARED");
    char *path = g_build_filename(shared == NULL ? "../shared" : shared, "data", name, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        printf("Skipped: needs %s\n", path);
        exit(EXIT_SKIPPED);
    }
    return path;
}

int main(G_GNUC_UNUSED int argc, char **argv) {
    g_autofree char *name = g_path_get_basename(argv[0]);
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, TIMEOUT_S);
    add_tests(tests);

    Suite *suite = suite_create(name);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? 0 : 1;
}
