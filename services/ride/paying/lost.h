/* Money that Stripe moved in the part of history that a restore has lost. */
#pragma once

#include "services/ride/paying/bill.h"

/* For a step by card, before its first try. If Stripe has already done the same, the step becomes a lookup of
 * that. If Stripe has done it for another amount, the step is in doubt. And if Stripe could not be asked, the
 * step counts as first tried at the restored moment, so it is sent only while Stripe would know its key. */
MUST_USE enum err lost_payments_recall(struct db *db, const struct bill *bill, struct step *step,
                                       struct arena *arena);
