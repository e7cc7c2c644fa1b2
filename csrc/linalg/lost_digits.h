/* How wrong the diagonal of a matrix such as A - lambda I or P - I may be. Its entries keep the
 * errors of the larger numbers that they came from, and their last bits show that. Matrices here
 * are on the host, and in their own units. */
#ifndef HP_LINALG_LOST_DIGITS_H
#define HP_LINALG_LOST_DIGITS_H

#include "base/view.h"

typedef enum {
    HP_NO_LOSS,       /* each entry was rounded once */
    HP_PLAIN_LOSS,    /* the few roundings that a subtraction brings */
    HP_LIKELY_LOSS,   /* those of a computed eigenvalue too */
    HP_POSSIBLE_LOSS, /* what the bits do not rule out */
} hp_loss;

/* The row in which the diagonal begins. Further equations may stand above a square matrix, as well
 * as below it. */
int64_t hp_first_row_of_diagonal(const hp_view *a);

/* Gives each diagonal entry's error. */
void hp_find_lost_digits(const hp_view *a, hp_loss loss, double *errors);

#endif
