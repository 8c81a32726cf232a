/* Which ride gets which car, and whether now. */
#pragma once

#include "domain/dispatch/round.h"

/* Chooses among the candidates that are still ELIGIBLE, and gives each of those its outcome. */
void policy_choose(struct round *round);
