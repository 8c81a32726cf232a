#include "common/rpc/bio_pair.h"

#include <glib.h>
#include <openssl/bio.h>
#include <stdbool.h>
#include <stdint.h>

enum { USUAL_CAPACITY = 17 * 1024 };

/* One end, with what the other has written to it. */
struct end {
    BIO *other;     /* NULL once that has been freed. */
    uint8_t *bytes; /* NULL while nothing waits. */
    size_t start, waiting, capacity;
};

static BIO_METHOD *method;

static int write_bytes(BIO *bio, const char *bytes, size_t size, size_t *written) {
    const struct end *from = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    if (from->other == NULL || size == 0) {
        return 0;
    }
    struct end *to = BIO_get_data(from->other);
    if (to->waiting == to->capacity) {
        BIO_set_retry_write(bio);
        return -1;
    }
    if (to->start > 0) {
        memmove(to->bytes, to->bytes + to->start, to->waiting);
        to->start = 0;
    }
    *written = MIN(size, to->capacity - to->waiting);
    to->bytes = g_realloc(to->bytes, to->waiting + *written);
    memcpy(to->bytes + to->waiting, bytes, *written);
    to->waiting += *written;
    return 1;
}

static int read_bytes(BIO *bio, char *bytes, size_t room, size_t *taken) {
    struct end *end = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    if (end->other == NULL || room == 0) {
        return 0;
    }
    if (end->waiting == 0) {
        BIO_set_retry_read(bio);
        return -1;
    }
    *taken = MIN(room, end->waiting);
    memcpy(bytes, end->bytes + end->start, *taken);
    end->start += *taken;
    end->waiting -= *taken;
    if (end->waiting == 0) {
        g_clear_pointer(&end->bytes, g_free);
        end->start = 0;
    }
    return 1;
}

static long control(BIO *bio, int command, G_GNUC_UNUSED long number, G_GNUC_UNUSED void *pointer) {
    const struct end *end = BIO_get_data(bio);
    return command == BIO_CTRL_PENDING ? (long)end->waiting : command == BIO_CTRL_FLUSH;
}

static int destroy(BIO *bio) {
    struct end *end = BIO_get_data(bio);
    if (end->other != NULL) {
        ((struct end *)BIO_get_data(end->other))->other = NULL;
    }
    g_free(end->bytes);
    g_free(end);
    return 1;
}

static void join(BIO *bio, BIO *other, size_t capacity) {
    struct end *end = g_new(struct end, 1);
    *end = (struct end){.other = other, .capacity = capacity > 0 ? capacity : USUAL_CAPACITY};
    BIO_set_data(bio, end);
    BIO_set_init(bio, true);
}

int BIO_new_bio_pair(BIO **bio1, size_t writebuf1, BIO **bio2, size_t writebuf2) {
    *bio1 = BIO_new(method);
    *bio2 = BIO_new(method);
    if (*bio1 == NULL || *bio2 == NULL) {
        g_error("there is no memory for a BIO pair");
    }
    join(*bio1, *bio2, writebuf2);
    join(*bio2, *bio1, writebuf1);
    return 1;
}

void bio_pair_start(void) {
    method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "elastic pair");
    BIO_meth_set_write_ex(method, write_bytes);
    BIO_meth_set_read_ex(method, read_bytes);
    BIO_meth_set_ctrl(method, control);
    BIO_meth_set_destroy(method, destroy);
}
