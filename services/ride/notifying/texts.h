/* Text messages to passengers, each with their ride's link.
 *
 * Only a ride that staff booked gets them by itself. A rider could otherwise have the fleet pay for messages
 * to any number. A message is queued without its number or its words, which are read as it is sent. */
#pragma once

#include "common/clients/kafka/kafka.h"
#include "services/ride/context.h"
#include "services/ride/notifying/settings.h"

/* Leaves `out` NULL if texts are not set up. Stop it even if this fails. */
MUST_USE enum err texts_start(const struct notify_settings *settings, const struct context *context,
                              struct kafka *kafka, struct texts_queue **out);
void texts_stop(struct texts_queue *texts);

/* These take NULL, and fail with CANNOT_TEXT. */
MUST_USE enum err texts_check(struct texts_queue *texts, const char *ride_id);
MUST_USE enum err texts_send_link(struct texts_queue *texts, const char *ride_id);
