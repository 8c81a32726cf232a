/* What a passenger who has no app is told by text message. */
#pragma once

#include "common/base/arena.h"
#include "domain/notify/push.h"

/* Whether there are words for it. PUSH_NONE stands for the link alone, which staff send by hand. */
bool text_has_words(enum push_type type);

struct text_facts {
    const char *locale, *fleet_name, *plate, *link;
};
char *text_write(enum push_type type, struct text_facts facts, struct arena *arena);

/* As E.164 has it, such as "+37799000000". NULL unless the phone starts with its country's code. */
char *text_address(const char *phone, struct arena *arena);
