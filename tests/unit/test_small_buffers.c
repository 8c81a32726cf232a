#include "common/rpc/small_buffers.h"
#include "tests/unit/support/unit.h"

#include <dlfcn.h>
#include <openssl/ssl.h>

enum { MOST_BYTES = 20000 };

static void start(void) {
    small_buffers_start();
}

START_TEST(a_pair_does_what_openssls_does) {
    __typeof__(BIO_new_bio_pair) *new_real_pair = dlsym(RTLD_NEXT, "BIO_new_bio_pair");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    static uint8_t noise[2 * MOST_BYTES], got[MOST_BYTES], wanted[MOST_BYTES];
    for (size_t i = 0; i < sizeof noise; i++) {
        noise[i] = (uint8_t)g_rand_int(random);
    }
    BIO *ours[2], *real[2];
    BIO_new_bio_pair(&ours[0], 0, &ours[1], 3000);
    new_real_pair(&real[0], 0, &real[1], 3000);
    ck_assert_int_ne(BIO_method_type(ours[0]), BIO_method_type(real[0]));

    for (int step = 0; step < 5000; step++) {
        int end = g_rand_boolean(random);
        int size = g_rand_int_range(random, 1, g_rand_boolean(random) ? 50 : MOST_BYTES);
        if (g_rand_boolean(random)) {
            const uint8_t *bytes = noise + g_rand_int_range(random, 0, MOST_BYTES);
            ck_assert_int_eq(BIO_write(ours[end], bytes, size), BIO_write(real[end], bytes, size));
        } else {
            int taken = BIO_read(real[end], wanted, size);
            ck_assert_int_eq(BIO_read(ours[end], got, size), taken);
            ck_assert(memcmp(got, wanted, MAX(taken, 0)) == 0);
        }
        ck_assert_int_eq(BIO_get_retry_flags(ours[end]), BIO_get_retry_flags(real[end]));
        ck_assert_int_eq(BIO_pending(ours[end]), BIO_pending(real[end]));
    }

    BIO_free(ours[0]);
    ck_assert(BIO_write(ours[1], noise, 1) <= 0 && !BIO_should_retry(ours[1]));
    BIO_free(ours[1]);
    BIO_free(real[0]);
    BIO_free(real[1]);
}
END_TEST

static SSL *new_end(int version, BIO *bio) {
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    SSL_CTX_set_max_proto_version(context, version);
    SSL *end = SSL_new(context);
    SSL_CTX_free(context);
    SSL_set_bio(end, bio, bio);
    return end;
}

static void certify(SSL *server) {
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    X509_gmtime_adj(X509_getm_notBefore(certificate), 0);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 60);
    X509_set_pubkey(certificate, key);
    X509_sign(certificate, key, EVP_sha256());
    ck_assert(SSL_use_cert_and_key(server, certificate, key, NULL, true));
    X509_free(certificate);
    EVP_PKEY_free(key);
}

static void send_largest_record(SSL *from, SSL *to) {
    static char sent[SSL3_RT_MAX_PLAIN_LENGTH] = "ping", got[sizeof sent];
    memset(got, 1, sizeof got);
    ck_assert_int_eq(SSL_write(from, sent, sizeof sent), sizeof sent);
    ck_assert_int_eq(SSL_read(to, got, sizeof got), sizeof got);
    ck_assert(memcmp(got, sent, sizeof sent) == 0);
}

static const int versions[] = {TLS1_2_VERSION, TLS1_3_VERSION};

START_TEST(tls_goes_on_without_the_clients_share) {
    int version = versions[_i];
    BIO *bios[2];
    BIO_new_bio_pair(&bios[0], MOST_BYTES, &bios[1], MOST_BYTES);
    SSL *client = new_end(version, bios[0]), *server = new_end(version, bios[1]);
    certify(server);
    for (int flight = 0; flight < 3; flight++) {
        SSL_connect(client);
        SSL_accept(server);
    }
    ck_assert(SSL_is_init_finished(client) && SSL_is_init_finished(server));
    ck_assert_int_eq(SSL_version(server), version);
    ck_assert(SSL_get_mode(server) & SSL_MODE_RELEASE_BUFFERS);
    if (version == TLS1_3_VERSION) { /* Before that, a server keeps no share. */
        EVP_PKEY *share = NULL;
        ck_assert(SSL_get_peer_tmp_key(server, &share));
        ck_assert_ptr_null(EVP_PKEY_get0_provider(share));
        EVP_PKEY_free(share);
        ck_assert_str_eq(SSL_get0_group_name(server), "X25519MLKEM768");
        ck_assert(SSL_key_update(client, SSL_KEY_UPDATE_REQUESTED));
    }
    send_largest_record(client, server);
    send_largest_record(server, client);
    SSL_free(client);
    SSL_free(server);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, NULL);
    tcase_add_test(tests, a_pair_does_what_openssls_does);
    add_row_test(tests, tls_goes_on_without_the_clients_share, versions);
}
