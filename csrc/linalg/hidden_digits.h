/* A factor that is no power of two wipes out the zeros that lost digits leave. But P - I still has
 * its sums, and A - lambda I its weak couplings, and these tell the size of the loss. */
#ifndef HP_LINALG_HIDDEN_DIGITS_H
#define HP_LINALG_HIDDEN_DIGITS_H

#include "linalg/lost_digits.h"

/* Adds the losses that leave no zeros to those that hp_find_losses has found. */
void hp_infer_losses(const hp_scaled_system *system, hp_losses *losses);

#endif
