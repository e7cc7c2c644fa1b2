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
    bool drops_noise; /* takes entries for 0 that might be rounding errors of the largest */
    hp_loss loss;     /* of the diagonal's digits, that it allows for */
} hp_reading_rules;

typedef struct {
    hp_scaled_system system;
    hp_echelon form;
    hp_basis basis;
    hp_view work, free_columns; /* on the device, as in hp_echelon_forward */
    bool is_borderline;         /* a small change of threshold would turn `consistent` */
    bool has_noise;             /* has entries that the last rule would drop, and that count */
    bool is_fragile;            /* lost digits might give another verdict */
    /* The diagonal's scaled errors, and the largest. Rules without a loss get the possible ones. */
    double *losses, largest_loss;
    int64_t first_row; /* of that diagonal */
} hp_reading;

/* The reading must be freed, after a failure too. */
hp_status hp_read_system(const hp_device *device, const hp_system_views *system,
                         hp_reading_rules rules, hp_reading *reading, hp_error *error);
void hp_reading_free(const hp_device *device, hp_reading *reading);

#endif
