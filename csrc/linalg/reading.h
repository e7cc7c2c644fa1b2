/* One reading of a system of any shape: a scaling, the elimination under it, and its verdict. */
#ifndef HP_LINALG_READING_H
#define HP_LINALG_READING_H

#include "linalg/echelon.h"
#include "linalg/lost_digits.h"
#include "linalg/units/system.h"

typedef struct {
    hp_scaling_kind scaling;
    double tol;       /* as in hp_eliminate */
    bool is_wary;     /* takes only pivots that are far over the rounding errors */
    bool is_eager;    /* takes any that is not 0 */
    bool drops_noise; /* takes entries for 0 that might be rounding errors of the largest */
    /* Errors beside those of rounding, if it has losses. Then the most that may count as error in a
     * column is this share of its 1-norm. */
    hp_allowance allowed;
    double most_noise;
    const bool *struck;  /* NULL, or for each column whether it is known to be free */
    const bool *cleared; /* the same, for columns that are taken for 0 */
} hp_reading_rules;

typedef struct {
    hp_scaled_system system;
    hp_echelon form;
    hp_basis basis;
    hp_view work, free_columns; /* on the device, as in hp_echelon_forward */
    bool is_borderline;         /* a small change of threshold would turn `consistent` */
    bool has_sides;             /* that are not all 0 */
    bool has_noise;             /* has entries that the last rule would drop, and that count */
    hp_scaling_kind scaling;
    double most_remainder; /* the share of its side over which a remainder is no rounding error */
    /* The most that errors of 1 in the scaled entries would change a pivot, as a share of it. */
    double weakness;
    double contrast; /* its ratio to the harmonic mean of all the pivots' */
    /* What is left of b, in roundings. The residuals keep the part that those do not explain. */
    double remainder;
} hp_reading;

/* The reading must be freed, after a failure too. */
hp_status hp_read_system(const hp_device *device, const hp_system_views *system,
                         hp_reading_rules rules, hp_reading *reading, hp_error *error);
void hp_reading_free(const hp_device *device, hp_reading *reading);

/* Fewer pivots, or no contradiction. */
static inline bool hp_is_milder(const hp_echelon *form, const hp_echelon *than) {
    return form->rank < than->rank ||
           (form->rank == than->rank && form->consistent > than->consistent);
}

#endif
