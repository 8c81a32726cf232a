/* Takes libFuzzer's place in an ordinary build: runs the target once on each file of a folder. */
#include "tests/fuzz/support/fuzz.h"

#include <stdio.h>

static void replay(const char *path) {
    g_autofree char *contents = NULL;
    size_t size = 0;
    fprintf(stderr, "%s\n", path);
    if (!g_file_get_contents(path, &contents, &size, NULL)) {
        g_error("cannot read it");
    }
    /* Without the NUL that GLib adds, so that ASan sees a read past the end. */
    g_autofree uint8_t *bytes = memcpy(g_malloc(MAX(size, 1)), contents, size);
    fuzz(bytes, size);
}

int main(int argc, char **argv) {
    g_autoptr(GDir) folder = argc == 2 ? g_dir_open(argv[1], 0, NULL) : NULL;
    size_t count = 0;
    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL; count++) {
        g_autofree char *path = g_build_filename(argv[1], name, NULL);
        replay(path);
    }
    if (count == 0) {
        fprintf(stderr, "usage: %s FOLDER, which holds at least one input\n", argv[0]);
    }
    return count == 0;
}
