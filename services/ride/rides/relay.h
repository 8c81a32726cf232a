/* Moves the outbox to Kafka, in order and at least once. Of all replicas, the one with the lock does it. */
#pragma once

#include "common/kafka/kafka.h"
#include "services/ride/db/db.h"

struct relay *relay_start(struct db *db, struct kafka *kafka);
/* There are new rows. Another replica's rows wait for the next poll. From any thread. */
void relay_wake(struct relay *relay);
void relay_stop(struct relay *relay);
