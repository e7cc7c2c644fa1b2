/* Tightens the tolerance of a flow that has next to no damping.
 *
 * Damping wipes out the error of each step. Without it the errors add up, and a pendulum loses its
 * energy. The host sees that at the system's own parameters, but a chart over the damping also has
 * such points. A full spectrum shows them, by a volume that does not shrink. */

#include "kernels/sweep/state.h"

#define HP_FOLLOWS_DAMPING                                                                         \
    (HP_ADAPTIVE && HP_LAGS == 0 && HP_VARIABLES > 1 && HP_VECTORS + HP_TRACE == HP_VARIABLES)
#define HP_WEAK_DAMPING HP_LITERAL(0.002) /* in a step */
enum { HP_STEPS_TO_SEE_DAMPING = 64 };

/* Comes at the end of each segment, in which the vectors and the volume have grown by `totals`.
 * `log_volume` is the sum over all segments, and `is_noted` becomes 1 where it had an effect. */
HP_FUNCTION void hp_damping_close_segment(hp_orbit *orbit, lane *log_volume, const lane *totals,
                                          lane *is_noted, mask arrived) {
    if (!HP_FOLLOWS_DAMPING)
        return;
    for (int k = HP_TRACE ? HP_VECTORS : 0; k < HP_VARIABLES; k++)
        *log_volume += hp_select(arrived, totals[k], HP_ZERO);
    if (orbit->steps_taken < HP_STEPS_TO_SEE_DAMPING)
        return;
    const lane *const settings = orbit->input.settings;
    const lane usual = settings[HP_IN_TOLERANCE], tight = settings[HP_IN_UNDAMPED_TOLERANCE];
    const lane least = HP_WEAK_DAMPING * hp_splat((real)orbit->steps_taken);
    lane change = hp_abs(*log_volume);
#if HP_SWITCHES > 0
    /* A neuron's resets may take back just what its spikes have added, and it is no pendulum for
     * that. */
    change += orbit->watch.squeeze;
#endif
    const mask is_undamped = hp_and(hp_lt(change, least), hp_lt(tight, usual));
    hp_set_where(arrived, &orbit->tolerance, hp_select(is_undamped, tight, usual));
    hp_set_where(hp_and(arrived, is_undamped), is_noted, HP_ONE);
}
