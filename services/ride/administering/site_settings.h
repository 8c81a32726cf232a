/* How the fleet presents itself on its pages, and in its text messages. */
#pragma once

#include "common/runtime/settings.h"

struct site_settings {
    const char *name, *phone, *locale, *public_url;
    int64_t link_lifetime_ms;
    const char *oidc_issuer, *oidc_client_id, *oidc_scope, *oidc_resource;
};
extern const struct setting site_setting_rows[];

MUST_USE enum err site_settings_check(const struct site_settings *settings);
