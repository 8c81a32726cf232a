/* A series' terms and skipped dates, which are kept as the API's own messages. */
#pragma once

#include "domain/ride/series.h"
#include "services/ride/context.h"

#include <flagfall/v1/series_service.pb-c.h>

typedef Flagfall__V1__SeriesTerms Terms;
/* A Series with only its terms and its skipped dates. */
typedef Flagfall__V1__Series Content;

/* `text` is a request's field, and gives `usual` if it is empty. NO_DAY makes it required. */
MUST_USE enum err terms_read_day(const char *field, const char *text, int64_t usual, int64_t *out);
/* As terms_read_day, for a day from `earliest` up to as far ahead of `today` as a series goes. */
MUST_USE enum err terms_read_near_day(const char *field, const char *text, int64_t usual, int64_t earliest,
                                      int64_t today, int64_t *out);
char *terms_day_text(struct arena *arena, int64_t day);

/* Checks when a request's terms repeat, and copies them with their first date settled. */
MUST_USE enum err terms_read(const Terms *given, GTimeZone *zone, int64_t now_ms, struct arena *arena,
                             Terms **out);
struct repeat terms_repeat(const Terms *terms);
int64_t terms_pickup_ms(const Terms *terms, GTimeZone *zone, int64_t day);
/* The same for any terms that would book the same ride on a day that they share. */
char *terms_digest(const Terms *terms, struct arena *arena);
char *message_digest(const void *message, struct arena *arena);

/* The ride for one day, freshly priced, and without its rider or its series. */
MUST_USE enum err terms_make_ride(struct context *context, const Terms *terms, int64_t pickup_ms,
                                  struct arena *arena, struct ride *out);

/* Those that fall on the day, skipped or not. NULL if none do. */
const Terms *content_terms_on(const Content *content, int64_t day);
bool content_skips(const Content *content, int64_t day);
/* When its last date ends. */
int64_t content_end_ms(const Content *content, GTimeZone *zone);

/* These three edit it in place. */
void content_end_before(Content *content, int64_t day, struct arena *arena);
/* They replace all from their first date on. Terms that ended before `oldest_day` may be dropped to make
 * room. */
MUST_USE enum err content_add_terms(Content *content, Terms *terms, int64_t oldest_day, struct arena *arena);
void content_set_skipped(Content *content, int64_t first_day, int64_t last_day, bool is_skipped,
                         struct arena *arena);
