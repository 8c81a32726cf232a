#include "services/ride/administering/map_settings.h"

#include <glib.h>

#define FIELD(name) .offset = offsetof(struct map_settings, name)
const struct setting map_setting_rows[] = {
    {"map-tile-url", SETTING_TEXT, FIELD(tile_url), .fallback = "",
     .help = "A server of map images for the console, with {z}, {x} and {y}. Without it, the imported "
             "map is drawn."},
    {"map-tile-attribution", SETTING_TEXT, FIELD(tile_attribution), .fallback = "", .needs = {"map-tile-url"},
     .help = "The credit that those tiles ask for, as plain text."},
    {0},
};

enum err map_settings_check(const struct map_settings *settings) {
    const char *url = settings->tile_url;
    if (!g_utf8_validate(url, -1, NULL) || !g_utf8_validate(settings->tile_attribution, -1, NULL)) {
        return INVALID_SETTING("map-tile-url and map-tile-attribution must be UTF-8");
    }
    bool is_web = g_str_has_prefix(url, "https://") || g_str_has_prefix(url, "http://");
    bool names_tile = strstr(url, "{z}") != NULL && strstr(url, "{x}") != NULL && strstr(url, "{y}") != NULL;
    if (*url != '\0' && !(is_web && names_tile)) {
        return INVALID_SETTING("map-tile-url must be like https://tiles.example.com/{z}/{x}/{y}.png");
    }
    return ERR_OK;
}
