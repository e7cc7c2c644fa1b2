/* Lets the flow's own direction stand in for the first tangent vector.
 *
 * The right side of a smooth autonomous flow solves the tangent equations, so that vector need not
 * be integrated, and its exponent is known to be the zero one. Near an equilibrium the right side
 * becomes mere rounding. The vector is then integrated after all, from where it points.
 *
 * With no transient the frame stays generic, since the exponents are to be those of that run. */

#include "kernels/sweep/equations.h"

#if HP_MAY_FOLLOW_FLOW

/* The first vector that some orbit must integrate. */
HP_FUNCTION int hp_first_integrated(const hp_orbit *orbit) {
    return !hp_any(hp_and_not(hp_orbit_running(orbit), orbit->follows_flow));
}

/* Comes before Gram-Schmidt. An orbit takes up the flow's direction only in the transient, as that
 * disturbs the growth of all its vectors. */
HP_FUNCTION void hp_along_follow(hp_orbit *orbit) {
    const mask may_begin = hp_and(hp_eq(orbit->segment, HP_ZERO),
                                  hp_lt(HP_ZERO, orbit->input.settings[HP_IN_TRANSIENT]));
    HP_DECLARE_WORKSPACE(work, orbit);
    hp_vector slope, magnitudes;
    hp_stage_rhs(orbit->input.constants, orbit->t, orbit->x, slope, work->linear[0]);
    hp_magnitudes_at(orbit, orbit->t, orbit->x, magnitudes);
    lane speed = HP_ZERO, terms = HP_ZERO;
    HP_EACH_VARIABLE (i) {
        const lane inverse_unit = orbit->units[i] * orbit->metric[i];
        speed += inverse_unit * hp_abs(slope[i]);
        terms += inverse_unit * hp_finite_or_zero(magnitudes[i]);
    }
    /* A block may take the speed far down, and it must still have digits then. */
    const lane least_share = HP_REAL_BYTES == 8 ? HP_LITERAL(0x1p-24) : HP_LITERAL(0x1p-10);
    const mask is_clear =
        hp_and(hp_lt(least_share * terms + hp_sqrt(HP_TINY), speed), hp_is_finite(speed));
    const mask begins = hp_and(hp_and_not(may_begin, orbit->follows_flow), is_clear);
    const mask takes = hp_or(orbit->follows_flow, begins);
    if (HP_RARELY(hp_any(begins)))
        hp_set_where(begins, &orbit->slowness, HP_ONE / speed);
    HP_EACH_VARIABLE (i)
        hp_set_where(takes, &orbit->frame[0][i], orbit->slowness * slope[i]);
    orbit->follows_flow = hp_and(takes, is_clear);
}

#else

#define hp_first_integrated(orbit) 0
#define hp_along_follow(orbit) ((void)0)

#endif
