#include "sweep/analysis/survivors.h"

#include <math.h>
#include <stdbool.h>

static const double lost_share = 1e-12; /* of its terms, below which a component is rounding */
static const uint64_t prime = 4294967291, half = (4294967291 + 1) / 2;

void hp_survivors_start(hp_survivors *survivors, size_t n) {
    survivors->n = survivors->count = survivors->exact_count = n;
    for (size_t k = 0; k < n; k++)
        for (size_t i = 0; i < n; i++)
            survivors->vectors[k][i] = survivors->residues[k][i] = i == k;
}

/* Takes vector k through the Jacobian, and eliminates the pivots of the first `kept` from it.
 * Returns whether anything is left, which then becomes the next of those. */
static bool advance_vector(hp_survivors *self, const double *jacobian, size_t k, size_t kept,
                           size_t *pivots) {
    const size_t n = self->n;
    double image[HP_MOST_SURVIVORS] = {0}, terms[HP_MOST_SURVIVORS] = {0}, pivot = 0;
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            image[i] += jacobian[i * n + j] * self->vectors[k][j];
            terms[i] += fabs(jacobian[i * n + j] * self->vectors[k][j]);
        }
    }
    for (size_t earlier = 0; earlier < kept; earlier++) {
        const double part = image[pivots[earlier]], terms_of_part = terms[pivots[earlier]];
        for (size_t i = 0; i < n && fabs(part) > lost_share * terms_of_part; i++) {
            image[i] -= part * self->vectors[earlier][i];
            terms[i] += fabs(part * self->vectors[earlier][i]);
        }
    }
    for (size_t i = 0; i < n; i++) {
        image[i] = fabs(image[i]) > lost_share * terms[i] ? image[i] : 0;
        if (fabs(image[i]) > fabs(pivot))
            pivot = image[i], pivots[kept] = i;
    }
    for (size_t i = 0; i < n && pivot != 0; i++)
        self->vectors[kept][i] = image[i] / pivot;
    self->factors[kept] = fabs(pivot);
    return pivot != 0;
}

/* A double is a whole number times a power of two. */
static uint64_t residue_of(double value) {
    int power = 0;
    uint64_t residue = (uint64_t)ldexp(frexp(fabs(value), &power), 53) % prime;
    uint64_t base = power < 53 ? half : 2;
    for (int left = power < 53 ? 53 - power : power - 53; left > 0 && residue > 0; left /= 2) {
        residue = left % 2 ? residue * base % prime : residue;
        base = base * base % prime;
    }
    return value < 0 ? (prime - residue) % prime : residue;
}

/* The same as advance_vector, for a vector that has been taken through the Jacobian. */
static bool reduce_residues(hp_survivors *self, uint64_t *image, size_t kept, size_t *pivots) {
    for (size_t earlier = 0; earlier < kept; earlier++) {
        const uint32_t *other = self->residues[earlier];
        const uint64_t part = prime - image[pivots[earlier]], pivot = other[pivots[earlier]];
        for (size_t i = 0; i < self->n; i++)
            image[i] = (image[i] * pivot % prime + part * other[i]) % prime;
    }
    bool is_left = false;
    for (size_t i = 0; i < self->n; i++) {
        self->residues[kept][i] = (uint32_t)image[i];
        if (image[i] != 0)
            pivots[kept] = i, is_left = true;
    }
    return is_left;
}

static void advance_residues(hp_survivors *self, const double *jacobian) {
    const size_t n = self->n;
    uint32_t matrix[HP_MOST_SURVIVORS][HP_MOST_SURVIVORS];
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            matrix[i][j] = (uint32_t)residue_of(jacobian[i * n + j]);
    size_t kept = 0, pivots[HP_MOST_SURVIVORS] = {0};
    for (size_t k = 0; k < self->exact_count; k++) {
        uint64_t image[HP_MOST_SURVIVORS] = {0};
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j < n; j++)
                image[i] = (image[i] + (uint64_t)matrix[i][j] * self->residues[k][j]) % prime;
        kept += reduce_residues(self, image, kept, pivots);
    }
    self->exact_count = kept;
}

void hp_survivors_advance(hp_survivors *survivors, const double *jacobian) {
    size_t kept = 0, pivots[HP_MOST_SURVIVORS] = {0};
    for (size_t k = 0; k < survivors->count; k++)
        kept += advance_vector(survivors, jacobian, k, kept, pivots);
    survivors->count = kept;
    /* The residues cost more, so they begin with the first Jacobian that seems singular. */
    if (kept < survivors->n)
        advance_residues(survivors, jacobian);
    if (survivors->count > survivors->exact_count)
        survivors->count = survivors->exact_count;
}
