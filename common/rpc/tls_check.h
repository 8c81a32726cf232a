/* Whether PEM files would make a working handshake. gRPC finds out too late, and does not say why. */
#pragma once

#include "common/rpc/tls_files.h"

#include <stdint.h>

/* A failure names the setting and the cause. If there is a chain, `expire_s` is when its first one ends. */
MUST_USE enum err tls_check(const struct tls_files *files, const struct tls_pem *pem, int64_t *expire_s);
