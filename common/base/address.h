#pragma once

#include "common/base/err.h"

struct address {
    char host[256];
    int port;
};

/* Reads "host:port" or "[IPv6]:port". */
MUST_USE enum err address_parse(const char *text, struct address *out);
