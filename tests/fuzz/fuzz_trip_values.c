/* One cell of a trip file, as a number, a time and a quotation. */
#include "cli/trips/cell.h"
#include "cli/trips/moment.h"
#include "tests/fuzz/support/fuzz.h"

#include <math.h>

static void read_numbers(const char *text) {
    const double numbers[] = {cell_decimal(text), cell_quantity(text, '.'), cell_quantity(text, ',')};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        char spelled[G_ASCII_DTOSTR_BUF_SIZE];
        g_assert(isnan(numbers[i]) ||
                 cell_decimal(g_ascii_dtostr(spelled, sizeof spelled, numbers[i])) == numbers[i]);
    }
}

/* GLib spells the time, and it must read back the same. A zone can push it a day past the years allowed. */
static void assert_is_time(int64_t unix_ms) {
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc_usec(unix_ms * 1000);
    int year = g_date_time_get_year(time);
    g_assert(year >= 1989 && year <= 2100);
    g_autofree char *spelled = g_date_time_format_iso8601(time);
    g_assert(year == 1989 || year == 2100 || moment_parse(spelled).unix_ms[READING_DAY_FIRST] == unix_ms);
}

static void read_times(const char *text) {
    struct moment moment = moment_parse(text);
    for (enum reading reading = 0; reading < READING_COUNT; reading++) {
        if (moment.unix_ms[reading] != 0) {
            assert_is_time(moment.unix_ms[reading]);
        }
    }
    int64_t clock_ms = moment_parse_clock_ms(text);
    g_assert(clock_ms >= -1 && clock_ms < DAY_MS + 1000); /* With a leap second. */
}

static void assert_safe_to_show(const char *text) {
    g_assert(g_utf8_validate(text, -1, NULL) && g_str_has_prefix(text, "\"") && g_str_has_suffix(text, "\""));
    for (const char *at = text; *at != '\0'; at = g_utf8_next_char(at)) {
        g_assert(!g_unichar_iscntrl(g_utf8_get_char(at)));
    }
}

void fuzz(const uint8_t *bytes, size_t size) {
    g_autofree char *raw = fuzz_text(bytes, size);
    struct cell cell = cell_clean(raw), quoted = cell_quote(raw);
    read_numbers(cell.text);
    read_times(cell.text);
    assert_safe_to_show(quoted.text);
}
