/* Cars in memory, to be searched by car_way_m anywhere on earth. It borrows them, and the end of a car's
 * plan must not move while it is listed. */
#pragma once

#include "domain/dispatch/decide.h"

struct car_list;

struct car_list *car_list_new(void);
void car_list_free(struct car_list *list);

void car_list_add(struct car_list *list, const struct car *car);
void car_list_remove(struct car_list *list, const struct car *car);
/* For a car that has come further along its plan. */
void car_list_update(struct car_list *list, const struct car *car);

/* Fills up to search->limit cars, nearest first, and returns how many. */
size_t car_list_find(const struct car_list *list, const struct car_search *search, const struct car **cars);
