/* The steps of a blocked LU, each on the calling thread. Matrices have contiguous rows, and pivots
 * count from the first row of the matrix that they come with. */
#ifndef HP_LINALG_CPU_PANEL_H
#define HP_LINALG_CPU_PANEL_H

#include "linalg/cpu/kernels.h"

typedef struct {
    hp_kernels kernels;
    char *left;  /* hp_panel_left_bytes: a factored panel's L, packed */
    char *right; /* hp_panel_right_bytes: the calling thread's own */
} hp_panel_space;

int64_t hp_panel_left_bytes(hp_kernels kernels, int64_t rows, int64_t columns);
int64_t hp_panel_right_bytes(hp_kernels kernels, int64_t columns);

/* LU with partial pivoting, in place. Uses both buffers as scratch. */
void hp_panel_factor(hp_panel_space space, hp_matrix panel, int32_t *pivots);

/* Packs a factored panel into space.left. */
void hp_panel_pack(hp_panel_space space, hp_matrix panel);

/* Does to `block` what the packed panel's `count` eliminations did to the panel's own rows. */
void hp_panel_apply(hp_panel_space space, const int32_t *pivots, int64_t count, hp_matrix block);

#endif
