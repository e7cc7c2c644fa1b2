/* The contract of a stepper, which takes one step of a flow of a length that it is given.
 *
 * A stepper changes nothing in the orbit. The controller (adaptive.h or fixed.h) chooses each
 * length, and keeps or drops the result; it knows the method only by these functions and HP_ORDER.
 * The file HP_STEPPER defines them. In each, `to` may be `from`.
 *
 *   void hp_step_state(orbit, work, t, h, from, to, error)
 *       Steps the state. It leaves in `work` what the functions below need, the trial carry and the
 * middle. With adaptive steps it estimates each variable's error, in the unit of hp_error_unit.
 *   lane hp_error_unit(h)
 *       What such an estimate is to be multiplied by. The caller folds it into its own scale.
 *   void hp_step_tangent(orbit, work, h, from, to)
 *       Takes a tangent vector along the step of the last hp_step_state.
 *   lane hp_try_tangent(orbit, work, h, scale, k)
 *       The same for an adaptive step, from vector k of the frame to that of the trial frame. It
 *       returns the square of the error times `scale`, relative to the vector's new length. A stiff
 *       stepper has hp_step_tangent_and_error in its place.
 *   lane hp_step_log_volume(orbit, work, h, error)
 *       What that step adds to the logarithm of a volume, likewise with its error.
 *   mask hp_step_overflows(orbit, t, h, from)
 *       Whether the step passes the bound, or overflows, on its way. Only fixed.h needs it.
 *
 * This file builds on them to give the state and the tangent vectors inside the last step. */

#include "kernels/step/totals.h"

#include HP_STEPPER /* for a map, this is empty */

#if HP_KEEPS_SPAN && !HP_IS_MAP
/* The state at some time inside the last step, by a shorter step from its start. That is as exact
 * as the step itself, and leaves the orbit alone. Returns the turns of hp_wrap. */
HP_OUT_OF_LINE lane hp_state_inside(hp_orbit *orbit, lane offset, lane *x) {
    HP_DECLARE_WORKSPACE(work, orbit);
    hp_vector error;
    orbit->effort_left--;
    hp_step_state(orbit, work, orbit->span.t, offset, orbit->span.from, x, error);
    return hp_wrap(orbit, x);
}
#endif

#if HP_FOLLOWS_EVENTS && HP_VECTORS > 0 && !HP_IS_MAP
/* Replaces the chosen orbits' tangent vectors, and volumes, by those inside the last step. */
HP_OUT_OF_LINE void hp_tangents_inside(hp_orbit *orbit, mask chosen, lane offset) {
    HP_DECLARE_WORKSPACE(work, orbit);
    hp_vector image, error;
    orbit->effort_left -= 1 + HP_VECTORS;
    hp_step_state(orbit, work, orbit->span.t, offset, orbit->span.from, image, error);
    HP_NO_UNROLL
    for (int k = 0; k < HP_VECTORS; k++) {
        hp_step_tangent(orbit, work, offset, orbit->span.frame[k], image);
        hp_copy_where(chosen, orbit->frame[k], image);
    }
    if (HP_TRACE)
        hp_set_where(chosen, &orbit->log_volume,
                     orbit->span.log_volume + hp_step_log_volume(orbit, work, offset, error));
}
#else
#define hp_tangents_inside(orbit, chosen, offset) ((void)0)
#endif
