/* S2 cells, for C. */
#pragma once

#include "domain/point.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Unsigned, because the ids on faces 4 and 5 are negative as int64. */
typedef uint64_t cell_id;

enum { CELL_TOKEN_SIZE = 17 };

cell_id cell_at(struct point point, int level);
/* S2's own short hexadecimal name for the cell. */
void cell_token(cell_id cell, char out[CELL_TOKEN_SIZE]);

#ifdef __cplusplus
}
#endif
