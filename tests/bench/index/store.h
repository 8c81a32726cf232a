/* Something that keeps cars and finds the nearest. Each client is for one thread, and aborts on a failure. */
#pragma once

#include "tests/bench/index/world.h"

typedef void send_pings(void *client, struct pings pings, int64_t now_ms);

struct store {
    void *(*connect)(const char *address);
    void (*disconnect)(void *client);
    send_pings *load;  /* As fast as it can. */
    send_pings *write; /* As it is measured. */
    /* Returns how many cars it found. Flagfall leaves them in `hits` until the client's next search. */
    size_t (*search)(void *client, const struct geoindex_query *query, int64_t now_ms,
                     struct geoindex_hit *hits);
};

extern const struct store flagfall_store, geo_store, tuned_geo_store, tile38_store;
