/* What the ways to settle have in common. An orbit has settled once it has come back to one of its
 * states to within its errors, and the multipliers of that cycle or rest are inside the unit
 * circle. Its results are then those of that cycle, and whole laps are skipped up to the end of the
 * run.
 *
 * laps.h proves that with tangent vectors, kicks.h without them, and map_laps.h for a map. The host
 * sets HP_MAY_SETTLE for the methods and the roles of variables that allow it. */

#include "kernels/analysis/fields.h"
#include "kernels/measure/observe.h"
#include "kernels/settle/multipliers.h"
#include "kernels/step/scales.h"
#include "kernels/sweep/status.h"

/* The least contraction in a lap that counts as stable. Less might be the error of the steps. */
#define HP_LEAST_CONTRACTION HP_LITERAL(0.01)

/* Proofs are tried at ever longer intervals, so that the failed ones cost little. */
HP_FUNCTION int hp_is_time_to_try(hp_orbit *orbit) {
    enum { LEAST_INTERVAL = 128, PARTS = HP_IS_MAP ? 1 : 4 };
    if (!HP_RARELY(orbit->steps_taken >= orbit->next_try + LEAST_INTERVAL))
        return 0;
    orbit->next_try = orbit->steps_taken + orbit->steps_taken / PARTS;
    return 1;
}

/* With no transient, results are to be those of the finite run. A probe that counts a phase's turns
 * has no cycle. */
HP_FUNCTION mask hp_may_settle(const hp_orbit *orbit) {
    int repeats = 1;
    for (int i = 0; i < HP_VARIABLES; i++)
        repeats &= !hp_probes_count_turns(i);
    const lane *const settings = orbit->input.settings;
    const mask has_period =
        HP_IS_DRIVEN ? hp_lt(HP_ZERO, settings[HP_IN_FORCING_PERIOD]) : hp_all_if(1);
    return hp_and(hp_and(hp_orbit_running(orbit), hp_all_if(repeats)),
                  hp_and(has_period, hp_lt(HP_ZERO, settings[HP_IN_TRANSIENT])));
}

/* Makes the logarithms of multipliers into exponents, if all contract but `neutral` of them, which
 * must be 0. Returns those orbits, and sets how much the weakest of the others shrinks in a lap. */
HP_FUNCTION mask hp_are_stable(lane *logs, lane neutral, lane lap, lane *contraction) {
    lane weakest = -HP_INFINITE;
    HP_NO_UNROLL
    for (int k = 0; k < HP_LAP_GROWTHS; k++) {
        const mask is_zero = hp_lt(hp_abs(logs[k]), HP_LITERAL(0.1) * HP_LEAST_CONTRACTION);
        neutral -= hp_one_where(is_zero);
        weakest = hp_select(is_zero, weakest, hp_max(logs[k], weakest));
        logs[k] = hp_select(is_zero, HP_ZERO, logs[k] / lap);
    }
    *contraction = weakest / (weakest - HP_ONE); /* a little under 1 - exp(weakest) */
    hp_set_where(hp_lt(weakest, -HP_LARGEST), contraction, HP_ONE);
    return hp_and(hp_eq(neutral, HP_ZERO), hp_lt(weakest, -HP_LEAST_CONTRACTION));
}

/* Part i of a first direction. No two are alike, so that it breaks any symmetry. */
HP_FUNCTION real hp_uneven_part(int i) {
    const real turns = HP_REAL(0.6180339887) * (real)i;
    return 1 / (HP_REAL(1.37) + 4 * (turns - (real)(int)turns));
}

/* How many whole turns a phase has made between two of its values, as the user knows them. */
HP_FUNCTION lane hp_turns_between(const hp_orbit *orbit, int i, lane from, lane to) {
    return hp_role(i) == HP_ROLE_PHASE
               ? hp_floor((to - from) / hp_period_of(orbit, i) + HP_LITERAL(0.5))
               : HP_ZERO;
}

#if HP_SETTLES_FLOW

/* The stages of a flow's orbit. After its proof it runs what is left beside whole laps, and then,
 * past the end of the run, one more lap for its observables and its signature. */
enum { HP_WAITING, HP_COUNTING, HP_TESTING, HP_ENDING, HP_TOURING };

typedef struct {
    lane stage, laps;
    lane lap;                /* its length in time */
    lane cycles;             /* in a lap, which under a forcing may have two; 0 at rest */
    hp_sum start;            /* of this lap */
    hp_vector anchor, turns; /* the state then, and the turns of each phase */
    hp_laps_seen seen;
} hp_settling;

HP_FUNCTION void hp_settling_start(hp_settling *settling) {
    HP_NO_UNROLL
    for (int k = 0; k < (int)(sizeof *settling / sizeof(lane)); k++)
        ((lane *)settling)[k] = HP_ZERO;
}

HP_FUNCTION mask hp_is_in_stage(const hp_settling *settling, int stage) {
    return hp_eq(settling->stage, hp_splat((real)stage));
}

HP_FUNCTION void hp_enter_stage(hp_settling *settling, mask chosen, int stage) {
    hp_set_where(chosen, &settling->stage, hp_splat((real)stage));
}

/* Takes a lap of about this length. Under a forcing it must be a whole number of its periods. */
HP_FUNCTION void hp_choose_lap(hp_settling *settling, const hp_orbit *orbit, mask chosen,
                               lane length) {
    lane cycles = HP_ONE;
    if (HP_IS_DRIVEN) {
        const lane period = orbit->input.settings[HP_IN_FORCING_PERIOD];
        const lane halves = hp_floor(hp_splat(2) * length / period + HP_LITERAL(0.5));
        cycles += halves - hp_splat(2) * hp_floor(HP_LITERAL(0.5) * halves);
        length = HP_LITERAL(0.5) * halves * cycles * period;
    }
    hp_set_where(chosen, &settling->lap, length);
    hp_set_where(chosen, &settling->cycles, cycles);
}

/* The scale of a variable at rest: about the farthest that it has been from its start. */
HP_FUNCTION lane hp_reach_of(const hp_orbit *orbit, int i) {
    const lane way = hp_abs(hp_difference(orbit, i, orbit->x[i], orbit->input.start[i]));
    return hp_fast_max(hp_fast_max(way, orbit->runaway.record[i]),
                       hp_recent_range(&orbit->scales, i));
}

/* The orbits in which variable i has kept its sign, and grows by more than `share` of its own size
 * in a step. A population on its way back from a deep dip is tiny, but not at rest. */
HP_FUNCTION mask hp_is_reviving(const hp_orbit *orbit, int i, lane slope, lane share, lane jitter) {
    const hp_box *const box = &orbit->box;
    const lane rounding = hp_splat(16) * HP_EPSILON * (box->most[i] - box->least[i]);
    const mask has_crossed = hp_and(hp_lt(box->origin[i] + box->least[i], -rounding),
                                    hp_lt(rounding, box->origin[i] + box->most[i]));
    const lane gain = orbit->scales.usual_step * hp_sign(orbit->x[i]) * slope;
    return hp_and_not(hp_lt(share * hp_abs(orbit->x[i]) + jitter, gain), has_crossed);
}

/* The orbits that move less in a step than this share of their reach. Under a forcing or a switch,
 * that might be so only for a while. */
HP_OUT_OF_LINE mask hp_stands_still(hp_orbit *orbit, lane share) {
    hp_vector slope, jitter;
    hp_rhs_at(orbit, orbit->t, orbit->x, slope);
    hp_orbit_jitter(orbit, jitter);
    mask is_still = hp_all_if(!HP_IS_DRIVEN && HP_SWITCHES == 0);
    HP_NO_UNROLL
    for (int i = 0; i < HP_VARIABLES; i++) {
        const mask is_slow = hp_le(orbit->scales.usual_step * hp_abs(slope[i]),
                                   share * hp_reach_of(orbit, i) + jitter[i]);
        const lane of_size = hp_fast_min(hp_splat(100) * share, HP_LITERAL(1e-3));
        is_still = hp_and_not(hp_and(is_still, is_slow),
                              hp_is_reviving(orbit, i, slope[i], of_size, jitter[i]));
    }
    return is_still;
}

/* The orbits that plainly move. Under a forcing of no amplitude, a rest repeats like a cycle. */
HP_OUT_OF_LINE mask hp_is_moving(hp_orbit *orbit) {
    hp_vector slope, jitter;
    hp_rhs_at(orbit, orbit->t, orbit->x, slope);
    hp_orbit_jitter(orbit, jitter);
    mask moves = hp_all_if(0);
    HP_NO_UNROLL
    for (int i = 0; i < HP_VARIABLES; i++) {
        const lane least = HP_LITERAL(1e-4) * hp_reach_of(orbit, i) + hp_splat(100) * jitter[i];
        if (hp_must_return(i))
            moves = hp_or(moves, hp_lt(least, orbit->scales.usual_step * hp_abs(slope[i])));
    }
    return moves;
}

HP_FUNCTION lane hp_time_to_end(const hp_orbit *orbit) {
    return hp_between(orbit->t, hp_sum_of(orbit->input.settings[HP_IN_DURATION]));
}

/* Skips the whole laps that are left, in each of which the phases make `turns`. An orbit at rest
 * ends at once, and the host carries its approach on. */
HP_OUT_OF_LINE void hp_settle(hp_settling *settling, hp_orbit *orbit, mask chosen,
                              const lane *turns, lane *fields) {
    const lane left = hp_fast_max(hp_time_to_end(orbit), HP_ZERO),
               laps = hp_floor(left / settling->lap);
    const lane rest = hp_fast_max(hp_fma(-laps, settling->lap, left), HP_ZERO);
    const mask rests = hp_and(chosen, hp_eq(settling->cycles, HP_ZERO));
    hp_set_where(chosen, &fields[HP_SETTLED_CYCLE],
                 hp_select(rests, HP_ZERO, settling->lap / settling->cycles));
    hp_set_where(chosen, &fields[HP_SETTLED_TIME_LEFT], left);
    hp_observer_clear(orbit, rests);
    hp_observe_still(orbit, rests, orbit->t, HP_ONE);
    hp_orbit_end(orbit, rests, HP_POINT_OK);
    HP_EACH_VARIABLE (i)
        if (hp_role(i) == HP_ROLE_PHASE)
            orbit->turns[i] += hp_select(chosen, laps * turns[i], HP_ZERO);
    orbit->t = hp_select_sum(
        chosen, hp_add(hp_sum_of(orbit->input.settings[HP_IN_DURATION]), -rest), orbit->t);
    orbit->time_left = hp_select_sum(chosen, hp_sum_of(rest), orbit->time_left);
    hp_set_where(chosen, &orbit->segment, hp_splat(HP_BATCHES));
    hp_enter_stage(settling, chosen, HP_ENDING);
}

/* For orbits whose time has run out. Returns those that had not settled. */
HP_OUT_OF_LINE mask hp_end_settled(hp_settling *settling, hp_orbit *orbit, mask arrived) {
    const mask ends = hp_and(arrived, hp_is_in_stage(settling, HP_ENDING));
    const mask has_toured = hp_and(arrived, hp_is_in_stage(settling, HP_TOURING));
    hp_orbit_end(orbit, hp_or(ends, has_toured), HP_POINT_OK);
    if (HP_OBSERVED + HP_COORDINATES > 0) {
        hp_copy_where(has_toured, orbit->final, settling->anchor);
        hp_copy_where(ends, settling->anchor, orbit->final);
        hp_set_where(ends, &orbit->status, hp_splat(HP_POINT_PENDING));
        orbit->time_left = hp_select_sum(ends, hp_sum_of(settling->lap), orbit->time_left);
        hp_observer_clear(orbit, ends);
        hp_enter_stage(settling, ends, HP_TOURING);
    }
    return hp_and_not(arrived, hp_or(ends, has_toured));
}

#endif
