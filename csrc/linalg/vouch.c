/* The evidence is all norms. A zero pivot needs none of its own, since it spoils the solution. */
#include "linalg/vouch.h"

#include <float.h>
#include <stdlib.h>

#include "base/real.h"
#include "linalg/checks.h"
#include "linalg/primitives.h"
#include "linalg/residuals.h"
#include "linalg/scratch.h"

/* Whose norms make up the evidence. Without `check` it has only the first two. */
typedef enum { DIAGONALS, SOLUTIONS, MATRICES, RIGHT_SIDES, IMAGES, MISFITS, SUBJECTS } subject;

typedef struct {
    const hp_device *device;
    const hp_queued_solve *solve;
    hp_buffer buffer;
    int64_t starts[SUBJECTS + 1]; /* in elements */
} evidence;

static hp_status note_norms(const evidence *self, subject of, const hp_view *stack, double weight,
                            hp_error *error) {
    hp_view norms;
    hp_view_copy(&norms, stack);
    norms.shape[norms.ndim - 2] = norms.shape[norms.ndim - 1] = 1;
    hp_view_make_dense(&norms);
    norms.buffer = self->buffer;
    norms.buffer.offset += self->starts[of] * hp_dtype_size(stack->dtype);
    return hp_primitives_of(self->device)->queue_norm(self->device, stack, weight, &norms, error);
}

/* Single precision has no room for the margin of one probe, so several share the risk. */
static int64_t count_probes(hp_dtype dtype) {
    return hp_dtype_real(dtype) == HP_FLOAT64 ? 1 : 16;
}

/* Applies the inverse to random probes, as condition.c does first. */
static hp_status note_images(const evidence *self, hp_error *error) {
    const hp_view *lu = self->solve->lu;
    const double order = (double)lu->shape[lu->ndim - 1];
    hp_view probes;
    hp_view_copy(&probes, lu);
    probes.shape[probes.ndim - 1] = count_probes(lu->dtype);
    HP_TRY(hp_scratch_allocate(self->device, &probes, error));
    hp_status status =
        hp_primitives_of(self->device)->scramble(self->device, 1 / order, &probes, error);
    if (status == HP_OK)
        status = hp_factors_substitute(self->device, lu, false, &probes, error);
    if (status == HP_OK)
        status = note_norms(self, IMAGES, &probes, 1, error);
    hp_device_release(self->device, probes.buffer);
    return status;
}

static hp_status note_misfits(const evidence *self, hp_error *error) {
    hp_view marks;
    hp_status status =
        hp_mark_misfits(self->device, self->solve->a, self->solve->sides, &marks, error);
    if (status == HP_OK)
        status = note_norms(self, MISFITS, &marks, 1, error);
    hp_device_release(self->device, marks.buffer);
    return status;
}

static hp_status queue_work(const evidence *self, hp_error *error) {
    const hp_view *lu = self->solve->lu, *x = &self->solve->sides->x;
    const double weight = hp_norm_weight(lu);
    if (self->solve->check) {
        HP_TRY(note_norms(self, MATRICES, lu, weight, error));
        HP_TRY(note_norms(self, RIGHT_SIDES, x, weight, error));
    }
    HP_TRY(hp_primitives_of(self->device)->factor(self->device, lu, self->solve->pivots, error));
    hp_view diagonal;
    hp_view_copy(&diagonal, lu);
    hp_view_take_diagonal(&diagonal);
    HP_TRY(note_norms(self, DIAGONALS, &diagonal, weight, error));
    if (self->solve->check)
        HP_TRY(note_images(self, error));
    HP_TRY(hp_factors_solve(self->device, lu, self->solve->pivots, false, x, error));
    if (self->solve->check)
        HP_TRY(note_misfits(self, error));
    return note_norms(self, SOLUTIONS, x, weight, error);
}

/* An image that may have lost its digits to underflow shows nothing. */
static bool is_well_conditioned(const hp_view *lu, double norm, double image) {
    const hp_dtype real = hp_dtype_real(lu->dtype);
    const double epsilon = hp_real_epsilon(real), order = (double)lu->shape[lu->ndim - 1];
    const double margin = order / pow(HP_SCREEN_RISK, 1 / (double)count_probes(lu->dtype));
    return image > (real == HP_FLOAT32 ? FLT_MIN : DBL_MIN) / epsilon &&
           hp_norm_weight(lu) / (norm * image) > margin * epsilon;
}

static hp_status judge(const evidence *self, const double *found, bool *is_sound, hp_error *error) {
    const int64_t *starts = self->starts, items = hp_view_items(self->solve->lu);
    *is_sound = true;
    for (int64_t i = starts[DIAGONALS]; i < starts[SOLUTIONS + 1]; i++)
        *is_sound &= isfinite(found[i]) != 0;
    if (!self->solve->check)
        return HP_OK;
    HP_TRY(hp_require_finite_norms(found + starts[RIGHT_SIDES],
                                   hp_view_items(&self->solve->sides->x), HP_BAD_B, error));
    HP_TRY(hp_require_finite_norms(found + starts[MATRICES], items, HP_BAD_A, error));
    for (int64_t i = starts[MISFITS]; i < starts[MISFITS + 1]; i++)
        *is_sound &= found[i] == 0;
    for (int64_t item = 0; item < items; item++) {
        const double norm = self->solve->norms[item] = found[starts[MATRICES] + item];
        *is_sound &= is_well_conditioned(self->solve->lu, norm, found[starts[IMAGES] + item]);
    }
    return HP_OK;
}

hp_status hp_solve_and_vouch(const hp_device *device, const hp_queued_solve *solve, bool *is_sound,
                             hp_error *error) {
    evidence self = {.device = device, .solve = solve};
    for (subject of = 0; of < SUBJECTS; of++) {
        const hp_view *stack =
            of == SOLUTIONS || of == RIGHT_SIDES || of == MISFITS ? &solve->sides->x : solve->lu;
        self.starts[of + 1] = self.starts[of] + hp_view_items(stack);
    }
    const hp_dtype dtype = solve->lu->dtype;
    const int64_t count = self.starts[solve->check ? SUBJECTS : SOLUTIONS + 1];
    HP_TRY(hp_device_allocate(device, count * hp_dtype_size(dtype), &self.buffer, error));
    double *found = malloc(count * sizeof *found);
    hp_status status = found ? queue_work(&self, error) : hp_fail_memory(error, "the checks");
    if (status == HP_OK)
        status = hp_scratch_download(device, self.buffer, dtype, count, found, error);
    if (status == HP_OK)
        status = judge(&self, found, is_sound, error);
    free(found);
    hp_device_release(device, self.buffer);
    return status;
}
