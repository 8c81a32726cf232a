/* The car that a person can take. The demo moves it and reports it as a tracker would, and the person does
 * the rest on the driver's page. It gets no offers unless that page is open. */
#pragma once

#include "cli/demo/world.h"

#define OWN_CAR_DRIVER "demo-driver-you"

struct own_car;

struct own_car *own_car_new(struct world *world, struct point stand);
/* Once the loop has stopped. */
void own_car_free(struct own_car *car);

void own_car_tick(struct own_car *car, int64_t now_ms);
