/* Connecting to PostgreSQL, with failures that name the cause and never quote the password. TLS and
 * credentials are libpq's, from the URL. */
#pragma once

#include "common/base/err.h"

#include <libpq-fe.h>

/* Once, before postgres_connect and before other threads use libpq. Fails if `url` is not a sound
 * connection string. */
MUST_USE enum err postgres_prepare(const char *url);
/* Blocks for a few seconds at most for each host, unless the URL has its own connect_timeout. Of several
 * hosts it takes the primary, unless the URL has target_session_attrs. It begins with the one that it took
 * last, or a frozen host early in the list would hold up every connection. Free it with PQfinish. */
MUST_USE enum err postgres_connect(const char *url, const char *application_name, PGconn **out);
/* Has the next connection begin with the host after this one's, which took it and then did not serve. */
void postgres_pass_over(const char *url, const PGconn *pg);
