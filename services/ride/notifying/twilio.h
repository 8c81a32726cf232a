/* Sends text messages by Twilio's API, which other carriers offer too. */
#pragma once

#include "domain/notify/delivery.h"
#include "services/ride/notifying/settings.h"

enum { TWILIO_TIMEOUT_MS = 15000 };

struct twilio;

MUST_USE enum err twilio_new(const struct notify_settings *settings, struct twilio **out);
void twilio_interrupt(struct twilio *twilio);
void twilio_free(struct twilio *twilio);

/* From any thread. The carrier drops a message that it has not sent within `lifetime_ms`. Unless it is taken,
 * the cause is left in err_message(). */
struct delivery_answer twilio_send(struct twilio *twilio, const char *to, const char *words,
                                   int64_t lifetime_ms);
