/* The generated equations, as the rest of the kernel calls them. */

#include "kernels/history/lags.h"

/* Equations of more operations than this are called, and not copied into every stage. */
#define HP_MOST_INLINED_OPERATIONS 100
#if HP_OPERATIONS <= HP_MOST_INLINED_OPERATIONS
#define HP_STAGE_FUNCTION HP_FUNCTION
#else
#define HP_STAGE_FUNCTION HP_OUT_OF_LINE
#endif

HP_STAGE_FUNCTION void hp_stage_rhs(const lane *c, hp_sum t, const lane *x, lane *f, lane *s) {
    hp_rhs(c, t, x, f, s);
}

HP_STAGE_FUNCTION void hp_stage_tangent(const lane *c, const lane *s, const lane *v, lane *w) {
    hp_tangent(c, s, v, w);
}

/* The right side, for work between the steps. Its lags are those of the orbit's own time. */
HP_OUT_OF_LINE void hp_rhs_at(hp_orbit *orbit, hp_sum t, const lane *x, lane *f) {
    HP_DECLARE_WORKSPACE(work, orbit);
    HP_CONSTANTS_AT(c, orbit, orbit->t, x);
    hp_stage_rhs(c, t, x, f, work->linear[0]);
}

/* The size of the terms that make up each right side, which sets its rounding error. */
HP_OUT_OF_LINE void hp_magnitudes_at(const hp_orbit *orbit, hp_sum t, const lane *x,
                                     lane *magnitudes) {
    HP_CONSTANTS_AT(c, orbit, orbit->t, x);
    hp_magnitudes(c, t, x, magnitudes);
}

/* For a change of all variables at once, whose effects must not cancel. */
HP_FUNCTION lane hp_uneven_weight(int i) {
    return hp_splat((real)(i % 2 ? -2 : 3) / (real)(3 + i % 7));
}

/* The jitter is how far each variable may move from errors alone, while the true orbit stands still
 * or repeats. The errors of many steps add up before the dynamics damps them, so one step's is
 * multiplied by a margin. float32 has fewer digits to spare for that. */
HP_OUT_OF_LINE void hp_orbit_jitter(const hp_orbit *orbit, lane *jitter) {
    const lane margin = hp_splat(HP_REAL_BYTES == 8 ? 256 : 16);
    const lane h = hp_fast_min(orbit->step, orbit->input.settings[HP_IN_BATCH]);
    hp_magnitudes_at(orbit, orbit->t, orbit->x, jitter);
    for (int i = 0; i < HP_VARIABLES; i++) {
        const lane terms = hp_size_of(orbit, i, orbit->x[i]) + hp_finite_or_zero(h * jitter[i]);
        jitter[i] = margin * HP_EPSILON * terms + HP_TINY;
#if HP_ADAPTIVE
        /* Where stability limits the steps, a variable hovers by about the error allowed. */
        const lane scale = hp_fast_min(orbit->scales.range[i], hp_abs(orbit->x[i]));
        jitter[i] += HP_LITERAL(4.0) * orbit->tolerance * scale;
        if (HP_LAGS > 0)
            jitter[i] += margin * h * orbit->scales.noise[i];
        else /* The terms already stand for a variable's own noise, but not for what is passed on.
              */
            jitter[i] =
                hp_fast_max(HP_LITERAL(0.25) * margin * h * orbit->scales.noise[i], jitter[i]);
#endif
    }
}
