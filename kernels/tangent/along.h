/* Lets the flow's own direction stand in for the first tangent vector.
 *
 * The right side of a smooth autonomous flow solves the tangent equations, so that vector need not
 * be integrated, and its exponent is known to be the zero one. Near an equilibrium the right side
 * becomes mere rounding. The vector is then integrated after all, from where it points, until the
 * orbit has sped up again. Otherwise chaos would turn it, and mix two exponents.
 *
 * With no transient the frame stays generic, since the exponents are to be those of that run. */

#include "kernels/step/steps.h"
#include "kernels/tangent/frame.h"

#if HP_MAY_FOLLOW_FLOW

/* Beside the terms of the right side. Two blocks may take the speed far down from there, and it
 * must still have digits then. */
#define HP_LEAST_SPEED (HP_REAL_BYTES == 8 ? HP_LITERAL(0x1p-20) : HP_LITERAL(0x1p-8))
/* An orbit first takes the flow up at this many times that speed, so that it seldom pauses. */
#define HP_FIRST_MARGIN hp_splat(HP_REAL_BYTES == 8 ? 256 : 2)

/* Decides which orbits follow the flow. One first takes it up only in the transient, as that
 * disturbs the growth of all its vectors. Returns those that follow it now, perhaps for the last
 * time. */
HP_OUT_OF_LINE mask hp_along_review(hp_orbit *orbit, mask chosen) {
    hp_vector slope, magnitudes;
    hp_rhs_at(orbit, orbit->t, orbit->x, slope);
    hp_magnitudes_at(orbit, orbit->t, orbit->x, magnitudes);
    lane speed = HP_ZERO, terms = HP_ZERO;
    HP_EACH_VARIABLE (i) {
        const lane inverse_unit = orbit->units[i] * orbit->metric[i];
        speed += inverse_unit * hp_abs(slope[i]);
        terms += inverse_unit * hp_finite_or_zero(magnitudes[i]);
    }
    const lane least = HP_LEAST_SPEED * terms + hp_sqrt(HP_TINY);
    const mask is_clear = hp_and(hp_lt(least, speed), hp_is_finite(speed));
    const mask is_early = hp_and(hp_eq(orbit->segment, HP_ZERO),
                                 hp_lt(HP_ZERO, orbit->input.settings[HP_IN_TRANSIENT]));
    const mask may_begin =
        hp_and_not(hp_or(hp_and(is_early, hp_lt(HP_FIRST_MARGIN * least, speed)),
                         hp_and(orbit->pauses_flow, hp_lt(least + least, speed))),
                   orbit->has_left_flow);
    const mask begins =
        hp_and(hp_and_not(hp_and(chosen, may_begin), orbit->follows_flow), is_clear);
    const mask takes = hp_or(orbit->follows_flow, begins);
    hp_set_where(begins, &orbit->slowness, HP_ONE / speed);
    hp_set_where(chosen, &orbit->most_slowness, HP_ONE / least);
    orbit->follows_flow = hp_and_not(takes, hp_and_not(chosen, is_clear));
    orbit->pauses_flow = hp_and_not(hp_or(orbit->pauses_flow, takes), orbit->follows_flow);
    return takes;
}

/* Comes before Gram-Schmidt. Orbits are reviewed now and then, and while they are slow. */
HP_FUNCTION void hp_along_follow(hp_orbit *orbit) {
    enum { STEPS_PER_REVIEW = 32 * HP_BLOCK_STEPS };
    const mask is_too_slow =
        hp_and(hp_lt(orbit->most_slowness, orbit->slowness), orbit->follows_flow);
    const mask has_slowed = hp_and(hp_or(is_too_slow, orbit->pauses_flow), hp_orbit_running(orbit));
    const int is_due = (orbit->steps_taken - 1) % STEPS_PER_REVIEW < HP_BLOCK_STEPS;
    mask takes = orbit->follows_flow;
    if (HP_RARELY(is_due || hp_any(has_slowed)))
        takes = hp_along_review(orbit, hp_or(hp_all_if(is_due), has_slowed));
    HP_DECLARE_WORKSPACE(work, orbit);
    hp_vector slope;
    hp_stage_rhs(orbit->input.constants, orbit->t, orbit->x, slope, work->linear[0]);
    HP_EACH_VARIABLE (i)
        hp_set_where(takes, &orbit->frame[0][i], orbit->slowness * slope[i]);
}

/* An orbit that comes to rest in an invariant plane has its direction in there, and so its frame
 * never converges. It gets a generic one, once. */
HP_FUNCTION void hp_along_abandon(hp_orbit *orbit, mask chosen) {
    chosen = hp_and_not(chosen, orbit->has_left_flow);
    orbit->has_left_flow = hp_or(orbit->has_left_flow, chosen);
    orbit->follows_flow = hp_and_not(orbit->follows_flow, chosen);
    orbit->pauses_flow = hp_and_not(orbit->pauses_flow, chosen);
    hp_frame_reseed(orbit, chosen);
}

/* A vector that has paused goes on shrinking as the true speed does, below the errors of the state.
 * Returns the orbits in which it has got so far down that any motion left is those errors. */
HP_FUNCTION mask hp_along_has_died(const hp_orbit *orbit) {
    const lane depth = hp_splat(HP_REAL_BYTES == 8 ? 1024 : 16);
    return hp_and(orbit->pauses_flow, hp_lt(depth * orbit->most_slowness, orbit->slowness));
}

#else

#define hp_along_has_died(orbit) hp_all_if(0)
#define hp_along_abandon(orbit, chosen) ((void)(chosen))
#define hp_along_follow(orbit) ((void)0)

#endif
