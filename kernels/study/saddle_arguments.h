/* What the host tells the kernel of saddles.c. */
#ifndef HP_KERNELS_STUDY_SADDLE_ARGUMENTS_H
#define HP_KERNELS_STUDY_SADDLE_ARGUMENTS_H

#include "kernels/sweep/layout.h"

enum { HP_MOST_SADDLE_VARIABLES = 8 }; /* each thread keeps two matrices */

typedef struct {
    hp_input_layout inputs;
    hp_long branch, leading;
    double epsilon, guess[HP_MOST_SADDLE_VARIABLES];
} hp_saddle_arguments;

#endif
