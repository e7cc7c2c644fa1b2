/* Tells when a flow has come to rest: its state stays in a box that is as small, beside each
 * variable's travels, as the integrator's error. What a section does in there is noise. */

#include "kernels/sweep/equations.h"

enum { HP_STEPS_TO_QUIET = 8, HP_STEPS_TO_REST = 256, HP_STEPS_PER_RADIUS = 32 };
/* Shares of the run for which an orbit must be quiet, for its rest to be final. */
#define HP_QUIET_SHARE HP_LITERAL(0.5)
#define HP_QUIET_SHARE_AFTER_MANY_STEPS HP_LITERAL(0.01)

typedef struct {
    hp_vector centre, radius;
    hp_vector reach; /* the farthest that each variable has been from its start */
    lane steps;      /* in a row, inside the box */
    lane since;      /* the time when it came there */
} hp_rest;

HP_FUNCTION void hp_rest_start(hp_rest *rest, const hp_orbit *orbit) {
    hp_copy(rest->centre, orbit->x);
    HP_EACH_VARIABLE (i)
        rest->radius[i] = rest->reach[i] = HP_ZERO;
    rest->steps = rest->since = HP_ZERO;
}

/* Sizes the box. Returns the orbits in which a variable has doubled inside it: a population that
 * is on its way back from a deep dip is tiny, but not at rest. */
HP_OUT_OF_LINE mask hp_rest_size_box(hp_rest *rest, const hp_orbit *orbit) {
    hp_vector jitter;
    hp_orbit_jitter(orbit, jitter);
    mask grows = hp_all_if(0);
    HP_EACH_VARIABLE (i) {
        const lane x = orbit->x[i], centre = hp_abs(rest->centre[i]);
        const lane distance = hp_abs(hp_difference(orbit, i, x, orbit->input.start[i]));
        rest->reach[i] = hp_fast_max(distance, rest->reach[i]);
        rest->radius[i] = orbit->input.settings[HP_IN_REST_TOLERANCE] * rest->reach[i] + jitter[i];
        if (hp_role(i) != HP_ROLE_ANGLE)
            grows = hp_or(grows, hp_lt(centre + centre + jitter[i], hp_abs(x)));
    }
    return grows;
}

HP_FUNCTION void hp_rest_follow(hp_rest *rest, const hp_orbit *orbit, mask taken) {
    /* Such a section is crossed even if the state stands still. */
    if (HP_SECTION_USES_TIME)
        return;
    mask left = hp_all_if(0);
    if (HP_RARELY(orbit->steps_taken % HP_STEPS_PER_RADIUS == 1))
        left = hp_rest_size_box(rest, orbit);
#if HP_SWITCHES > 0
    /* Every step may end at the same switch, in the same state. */
    left = hp_or(left, hp_and_not(orbit->watch.has_jumped, orbit->watch.was_kink));
#endif
    HP_EACH_VARIABLE (i) {
        const lane moved = hp_difference(orbit, i, orbit->x[i], rest->centre[i]);
        left = hp_or(left, hp_lt(rest->radius[i], hp_abs(moved)));
    }
    hp_copy_where(left, rest->centre, orbit->x);
    rest->steps = hp_select(left, HP_ZERO, rest->steps + hp_one_where(taken));
    rest->since = hp_select(left, orbit->t.high, rest->since);
}

HP_FUNCTION mask hp_rest_is_quiet(const hp_rest *rest) {
    return hp_le(hp_splat(HP_STEPS_TO_QUIET), rest->steps);
}

/* Whether the orbit has been quiet for so long that it may end. A count of steps alone would not
 * do: a stiff flow creeps for many steps, and where the right side is exactly 0 the steps grow so
 * long that they are few. So it takes a share of the run too. A forcing may always start it again,
 * and so may an echo.
 */
HP_FUNCTION mask hp_rest_is_final(const hp_rest *rest, const hp_orbit *orbit) {
    const lane *const settings = orbit->input.settings;
    const lane horizon = hp_fast_min(settings[HP_IN_DURATION], settings[HP_IN_LONGEST_WAIT]);
    const lane share = hp_select(hp_le(hp_splat(HP_STEPS_TO_REST), rest->steps),
                                 HP_QUIET_SHARE_AFTER_MANY_STEPS, HP_QUIET_SHARE);
    const lane least = hp_fast_max(share * horizon, hp_splat(2) * hp_longest_delay(orbit));
    const mask has_lasted =
        hp_and(hp_rest_is_quiet(rest), hp_le(least, orbit->t.high - rest->since));
    return hp_and(hp_all_if(!HP_IS_DRIVEN), has_lasted);
}
