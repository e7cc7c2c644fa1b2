/* Starts the frame again while an orbit leaves a saddle.
 *
 * On the way out, the first vector turns into the flow's own direction so exactly that weak chaos
 * needs hundreds of time units to turn it away, and meanwhile the second vector takes its growth.
 * So early in the transient, the frame starts again when the speed is 32 times the lowest so far,
 * and at each doubling after that. A frame that begins with the flow's direction has no such
 * trouble. */

#include "kernels/tangent/frame.h"

/* These are factors on the speed. One that has grown by the last is still on its way out, and then
 * "early" lasts a little longer. */
#define HP_FIRST_GAIN HP_LITERAL(32.0)
#define HP_NEXT_GAIN HP_LITERAL(2.0)
#define HP_LONG_GAIN HP_LITERAL(0x1p14)
#define HP_EXTENSION HP_LITERAL(0.0625) /* that little, as a share of the transient */

typedef struct {
    lane lowest, trigger; /* speeds */
    lane deadline;
} hp_departure;

HP_FUNCTION void hp_departure_start(hp_departure *departure, const hp_orbit *orbit) {
    departure->lowest = departure->trigger = HP_LARGEST;
    departure->deadline = HP_LITERAL(0.5) * orbit->input.settings[HP_IN_TRANSIENT];
}

HP_OUT_OF_LINE void hp_departure_check(hp_departure *departure, hp_orbit *orbit, mask is_early) {
    hp_vector slope;
    hp_rhs_at(orbit, orbit->t, orbit->x, slope);
    lane speed = HP_ZERO;
    HP_EACH_VARIABLE (i)
        speed += hp_abs(slope[i]) * (orbit->units[i] * orbit->metric[i]);
    const mask moves = hp_and(is_early, hp_lt(HP_ZERO, speed));
    const mask faster = hp_and(moves, hp_lt(departure->trigger, speed));
    hp_set_where(moves, &departure->lowest, hp_fast_min(speed, departure->lowest));
    hp_set_where(moves, &departure->trigger,
                 hp_fast_min(HP_FIRST_GAIN * speed, departure->trigger));
    if (!hp_any(faster))
        return;
    hp_set_where(faster, &departure->trigger, HP_NEXT_GAIN * speed);
    const lane transient = orbit->input.settings[HP_IN_TRANSIENT];
    const lane later = hp_fast_min(orbit->t.high + HP_EXTENSION * transient, transient);
    hp_set_where(hp_and(faster, hp_lt(HP_LONG_GAIN * departure->lowest, speed)),
                 &departure->deadline, hp_fast_max(later, departure->deadline));
    hp_frame_reseed(orbit, faster);
}

HP_FUNCTION void hp_departure_follow(hp_departure *departure, hp_orbit *orbit) {
    if (HP_LAGS + !HP_IS_AUTONOMOUS_FLOW > 0)
        return;
    const mask is_early = hp_and_not(
        hp_and(hp_eq(orbit->segment, HP_ZERO), hp_lt(orbit->t.high, departure->deadline)),
        orbit->follows_flow);
    if (HP_RARELY(hp_any(is_early)))
        hp_departure_check(departure, orbit, hp_and(is_early, hp_orbit_running(orbit)));
}
