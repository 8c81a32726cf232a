#include "domain/notify/text.h"

#include <glib.h>

enum { LEAST_DIGITS = 7, MOST_DIGITS = 15 };

/* Only in the letters of GSM's own alphabet, since one other letter would halve the room in a message. The
 * first language is for any that is not here. */
static const struct language {
    const char *code;
    const char *words[PUSH_CHANGED];
} languages[] = {
    {"en",
     {
         [PUSH_NONE] = "Follow your ride:",
         [PUSH_SCHEDULED] = "Your ride is booked.",
         [PUSH_ACCEPTED] = "Your car{plate} is on its way.",
         [PUSH_ARRIVED] = "Your car{plate} is here.",
         [PUSH_UNMATCHED] = "Sorry, we could not find you a car.",
     }},
    {"fr",
     {
         [PUSH_NONE] = "Suivez votre course :",
         [PUSH_SCHEDULED] = "Votre course est réservée.",
         [PUSH_ACCEPTED] = "Votre voiture{plate} est en route.",
         [PUSH_ARRIVED] = "Votre voiture{plate} est là.",
         [PUSH_UNMATCHED] = "Désolés, aucune voiture n'est disponible.",
     }},
};

bool text_has_words(enum push_type type) {
    return type < PUSH_CHANGED && languages[0].words[type] != NULL;
}

static const struct language *language_of(const char *locale) {
    g_autofree char *code = g_strndup(locale, strcspn(locale, "-"));
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
        if (strcmp(languages[i].code, code) == 0) {
            return &languages[i];
        }
    }
    return &languages[0];
}

char *text_write(enum push_type type, struct text_facts facts, struct arena *arena) {
    g_autoptr(GString) words = g_string_new(language_of(facts.locale)->words[type]);
    g_string_replace(words, "{plate}", *facts.plate != '\0' ? arena_printf(arena, " %s", facts.plate) : "",
                     1);
    return arena_printf(arena, "%s%s%s %s", facts.fleet_name, *facts.fleet_name != '\0' ? ": " : "",
                        words->str, facts.link);
}

char *text_address(const char *phone, struct arena *arena) {
    g_autoptr(GString) number = g_string_new(phone);
    g_string_replace(number, "(0)", "", 1); /* As in +44 (0)20, it is dialled only at home. */
    for (const char *mark = " -./()"; *mark != '\0'; mark++) {
        g_string_replace(number, (char[]){*mark, '\0'}, "", 0);
    }
    size_t start = g_str_has_prefix(number->str, "00") ? 2 : *number->str == '+';
    const char *digits = number->str + start;
    size_t count = strspn(digits, "0123456789");
    bool is_whole = start > 0 && digits[count] == '\0' && count >= LEAST_DIGITS && count <= MOST_DIGITS;
    return is_whole ? arena_printf(arena, "+%s", digits) : NULL;
}
