/* The dispatch rules as settings, which the matcher and the replay share. */
#pragma once

#include "common/config/settings.h"
#include "domain/dispatch/rules.h"

/* For a struct dispatch_rules. Each program sets policy, max_pickup_s and travel_scale in its own way. */
extern const struct setting dispatch_setting_rows[];
