/* How wrong the diagonal of a matrix such as A - lambda I or P - I may be. Its entries keep the
 * errors of the larger numbers that they came from, and their last bits show that. */
#ifndef HP_LINALG_LOST_DIGITS_H
#define HP_LINALG_LOST_DIGITS_H

#include "base/view.h"

typedef enum {
    HP_NO_LOSS,       /* each entry was rounded once */
    HP_LIKELY_LOSS,   /* what the bits show */
    HP_POSSIBLE_LOSS, /* what they do not rule out */
} hp_loss;

/* Gives each diagonal entry's error, for a matrix on the host in C order and in its own units.
 * Returns whether the bits leave no doubt that digits were lost. */
bool hp_find_lost_digits(const hp_view *a, hp_loss loss, double *errors);

#endif
