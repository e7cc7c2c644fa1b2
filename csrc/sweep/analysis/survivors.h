/* The tangent directions that a map's Jacobians leave alive, found by Gaussian elimination of their
 * product. Unlike a kernel's frame, a direction that has been wiped out is not replaced. */
#ifndef HP_SWEEP_SURVIVORS_H
#define HP_SWEEP_SURVIVORS_H

#include <stddef.h>
#include <stdint.h>

enum { HP_MOST_SURVIVORS = 64 };

typedef struct {
    size_t n;
    /* Those of which more than rounding is left, and the last factor by which each has grown. */
    size_t count;
    double vectors[HP_MOST_SURVIVORS][HP_MOST_SURVIVORS], factors[HP_MOST_SURVIVORS];
    /* Those that are not exactly 0, modulo a prime. */
    size_t exact_count;
    uint32_t residues[HP_MOST_SURVIVORS][HP_MOST_SURVIVORS];
} hp_survivors;

void hp_survivors_start(hp_survivors *survivors, size_t n);
/* The Jacobian is finite, and stored by rows. */
void hp_survivors_advance(hp_survivors *survivors, const double *jacobian);

#endif
