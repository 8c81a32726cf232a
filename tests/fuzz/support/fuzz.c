#include "tests/fuzz/support/fuzz.h"

#include "common/wire/wire.h"

#include <sys/mman.h>
#include <unistd.h>

char *fuzz_text(const uint8_t *bytes, size_t size) {
    return size == 0 ? g_strdup("") : g_strndup((const char *)bytes, size);
}

const char *fuzz_file(const uint8_t *bytes, size_t size) {
    static int fd = -1;
    static char path[32];
    if (fd < 0) {
        fd = memfd_create("input", MFD_CLOEXEC);
        g_snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    }
    g_assert_no_errno(ftruncate(fd, (off_t)size));
    g_assert_cmpint(pwrite(fd, bytes, size, 0), ==, size);
    return path;
}

void assert_refusal(enum err err, enum err expected) {
    g_assert_cmpint(err, ==, expected);
    g_assert(*err_reason() != '\0' && *err_message() != '\0');
    g_assert(g_utf8_validate(err_message(), -1, NULL));
}

void assert_same_message(const void *left, const void *right) {
    g_auto(Arena) arena = {0};
    ProtobufCBinaryData left_bytes = wire_pack(&arena, left), right_bytes = wire_pack(&arena, right);
    g_assert_cmpmem(left_bytes.data, left_bytes.len, right_bytes.data, right_bytes.len);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz(bytes, size);
    return 0;
}
