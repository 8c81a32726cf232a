/* A BIO pair that holds memory only while bytes wait in it. It carries TLS records, and never their
 * plaintext.
 *
 * gRPC puts a pair between OpenSSL and each socket, and has no setting for its size. So a program that links
 * this has it as its BIO_new_bio_pair, in place of OpenSSL's. It reads, writes, fills up and counts what is
 * pending as that does, and has none of its other controls. */
#pragma once

/* Call it once, before the first pair is made. */
void bio_pair_start(void);
