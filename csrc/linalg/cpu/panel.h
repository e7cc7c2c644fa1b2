/* The steps of a blocked LU, which stop at an interruption. Matrices have contiguous rows, and
 * pivots count from the first row of the matrix that they come with. */
#ifndef HP_LINALG_CPU_PANEL_H
#define HP_LINALG_CPU_PANEL_H

#include "linalg/cpu/errands.h"
#include "linalg/cpu/kernels.h"

typedef struct {
    hp_kernels kernels;
    char *leaf;   /* hp_panel_leaf_bytes: only factoring needs it */
    char *packed; /* hp_packed_bytes, of a square as wide as the panel */
    hp_errands *board;
    hp_errand_role role;
} hp_panel_space;

int64_t hp_panel_leaf_bytes(hp_kernels kernels, hp_matrix panel);

/* LU with partial pivoting, in place. */
void hp_panel_factor(hp_panel_space space, hp_matrix panel, int32_t *pivots);

/* Does to `block` what the eliminations of a factored panel did to the panel's own rows. */
void hp_panel_apply(hp_panel_space space, hp_matrix panel, const int32_t *pivots, hp_matrix block);

#endif
