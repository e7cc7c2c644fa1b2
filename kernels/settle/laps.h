/* Proves that a flow has settled (settling.h) by its own tangent vectors, and finds their
 * exponents.
 *
 * An orbit whose vectors have been shrinking is watched until it closes (closure.h), or is seen to
 * stand still. It then stops after each lap, at which its miss and its frame are read. It stays the
 * true orbit throughout, so a proof that fails has cost only a few shorter steps. */

#include "kernels/settle/settling.h"
#include "kernels/tangent/spectrum.h"

#if HP_SETTLES_FLOW

#define HP_LAP_TOLERANCE (HP_REAL_BYTES == 8 ? HP_LITERAL(3e-8) : HP_LITERAL(1e-6)) /* at most */
/* The orbit must lie within this many tolerances of the cycle, and its vectors within the second.
 */
#define HP_NEAR_CYCLE HP_LITERAL(100.0)
#define HP_NEAR_FRAME HP_LITERAL(300.0)
/* In more laps, an orbit might converge that had seemed to close only after two. */
#define HP_MOST_LAPS HP_LITERAL(6.0)
#define HP_MOST_STOPS HP_LITERAL(6.0) /* to land on the end of one */

typedef struct {
    hp_settling settling;
    hp_vector allowed; /* how far each variable may be from the cycle */
    /* The growth since the last lap or try, less what the spectrum has in this segment. */
    lane growths[HP_EXPONENTS];
    /* A stop comes before the segment's end, whose time is then held back. */
    lane stop; /* after the lap's start */
    lane stops;
    mask is_stopping;
    hp_sum held;
    lane tolerance; /* outside the laps */
} hp_laps;

HP_FUNCTION void hp_laps_start(hp_laps *laps) {
    hp_settling_start(&laps->settling);
    HP_EACH_VARIABLE (i)
        laps->allowed[i] = HP_ONE;
    for (int k = 0; k < HP_EXPONENTS; k++)
        laps->growths[k] = HP_ZERO;
    laps->stop = laps->stops = laps->tolerance = HP_ZERO;
    laps->is_stopping = hp_all_if(0);
    laps->held = hp_sum_of(HP_ZERO);
}

/* Gives the growths since they were last taken, and counts anew for the chosen orbits. Those that
 * have `arrived` are about to lose the spectrum's part. */
HP_OUT_OF_LINE void hp_take_growths(hp_laps *laps, const hp_spectrum *spectrum,
                                    const hp_orbit *orbit, mask chosen, mask arrived,
                                    lane *growths) {
    HP_NO_UNROLL
    for (int k = 0; k < HP_EXPONENTS; k++) {
        const lane in_segment = hp_spectrum_log(spectrum, orbit, k);
        growths[k] = laps->growths[k] + in_segment;
        hp_set_where(arrived, &laps->growths[k], growths[k]);
        hp_set_where(chosen, &laps->growths[k], -in_segment);
    }
}

HP_OUT_OF_LINE void hp_begin_lap(hp_laps *laps, const hp_spectrum *spectrum, hp_orbit *orbit,
                                 mask chosen) {
    hp_settling *const settling = &laps->settling;
    hp_vector frame[HP_VECTORS];
    lane growths[HP_EXPONENTS];
    HP_NO_UNROLL
    for (int k = 0; k < HP_VECTORS; k++)
        HP_EACH_VARIABLE (i)
            frame[k][i] = orbit->frame[k][i] * (orbit->units[i] * orbit->metric[i]);
    hp_take_growths(laps, spectrum, orbit, chosen, hp_all_if(0), growths);
    hp_see_lap(&settling->seen, chosen, frame, growths);
    hp_copy_where(chosen, settling->anchor, orbit->x);
    hp_copy_where(chosen, settling->turns, orbit->turns);
    settling->start = hp_select_sum(chosen, orbit->t, settling->start);
    hp_set_where(chosen, &laps->stop, settling->lap);
    hp_set_where(chosen, &laps->stops, HP_ZERO);
}

/* The exponents that are zero on any cycle: the flow's own, or those of its clocks. */
HP_FUNCTION lane hp_neutral_count(void) {
    int count = !HP_IS_DRIVEN;
    for (int i = 0; i < HP_VARIABLES; i++)
        count += !hp_must_return(i);
    return hp_splat((real)count);
}

/* How far the orbit is from the anchor, in the distances allowed: across the flow, and along it,
 * which the time `early` would make up. */
typedef struct {
    lane across, along, early;
} hp_lap_miss;

HP_FUNCTION hp_lap_miss hp_miss_of_lap(const hp_laps *laps, hp_orbit *orbit) {
    hp_vector miss, slope;
    hp_rhs_at(orbit, orbit->t, orbit->x, slope);
    HP_NO_UNROLL
    for (int i = 0; i < HP_VARIABLES; i++) {
        miss[i] = hp_difference(orbit, i, orbit->x[i], laps->settling.anchor[i]) / laps->allowed[i];
        slope[i] /= laps->allowed[i];
    }
    const lane square = hp_dot(slope, slope);
    const mask has_own_period =
        hp_and(hp_all_if(!HP_IS_DRIVEN), hp_lt(HP_ZERO, laps->settling.cycles));
    const lane early = hp_select(has_own_period, -hp_dot(miss, slope) / square, HP_ZERO);
    HP_EACH_VARIABLE (i)
        miss[i] += early * slope[i];
    const hp_lap_miss found = {hp_sqrt(hp_dot(miss, miss)),
                               hp_select(has_own_period, early * hp_sqrt(square), HP_ZERO), early};
    return found;
}

/* Returns the orbits that the last two laps prove to have settled, and writes their exponents. */
HP_FUNCTION mask hp_judge_laps(const hp_laps *laps, const hp_orbit *orbit, mask chosen, lane miss,
                               lane *fields) {
    const hp_settling *const settling = &laps->settling;
    const mask rests = hp_eq(settling->cycles, HP_ZERO);
    const lane neutral = hp_select(rests, HP_ZERO, hp_neutral_count());
    lane logs[HP_EXPONENTS], contraction;
    chosen = hp_and(chosen,
                    hp_find_multipliers(&settling->seen, HP_NEAR_FRAME * orbit->tolerance, logs));
    chosen = hp_and(chosen, hp_are_stable(logs, neutral, settling->lap, &contraction));
    /* What is left of the approach is about the miss over the contraction. The laps of a rest are
     * long, so it must shrink more. Where all exponents are neutral, stability is unknown. */
    const mask is_near =
        hp_and(hp_le(miss, contraction),
               hp_lt(neutral, hp_splat(HP_EXPONENTS + (HP_EXPONENTS == HP_VARIABLES))));
    chosen =
        hp_and_not(hp_and(chosen, is_near), hp_and(rests, hp_lt(contraction, HP_LITERAL(0.3))));
    for (int k = 0; k < HP_EXPONENTS; k++) {
        chosen = hp_and(chosen, hp_eq(orbit->growth[k].collapses, HP_ZERO));
        hp_set_where(chosen, &fields[HP_SETTLED_EXPONENTS + k], logs[k]);
    }
    return chosen;
}

/* A stop that comes too early is followed by another, and else ends the lap. */
HP_OUT_OF_LINE void hp_examine_stop(hp_laps *laps, const hp_spectrum *spectrum, hp_orbit *orbit,
                                    mask stopped, lane *fields) {
    hp_settling *const settling = &laps->settling;
    const hp_lap_miss miss = hp_miss_of_lap(laps, orbit);
    const lane elapsed = hp_between(settling->start, orbit->t);
    laps->stops += hp_one_where(stopped);
    const mask goes_on = hp_and(hp_and(stopped, hp_lt(HP_LITERAL(0.3), miss.along)),
                                hp_lt(laps->stops, HP_MOST_STOPS));
    hp_set_where(goes_on, &laps->stop, elapsed + HP_LITERAL(0.998) * miss.early);
    const mask has_lapped = hp_and_not(stopped, goes_on);
    if (!hp_any(has_lapped))
        return;
    hp_vector turns;
    HP_EACH_VARIABLE (i)
        turns[i] = orbit->turns[i] - settling->turns[i] +
                   hp_turns_between(orbit, i, settling->anchor[i], orbit->x[i]);
    if (!HP_IS_DRIVEN)
        hp_set_where(has_lapped, &settling->lap, elapsed + miss.early);
    settling->laps += hp_one_where(has_lapped);
    hp_begin_lap(laps, spectrum, orbit, has_lapped);
    const mask has_promise =
        hp_and(hp_lt(miss.across, HP_NEAR_CYCLE), hp_lt(hp_abs(miss.along), HP_NEAR_CYCLE));
    const mask has_room =
        hp_and(hp_lt(settling->laps, HP_MOST_LAPS), hp_lt(HP_ZERO, settling->lap));
    hp_enter_stage(settling, hp_and_not(has_lapped, hp_and(has_promise, has_room)), HP_WAITING);
    const mask may_be_done = hp_and(hp_and(has_lapped, hp_lt(HP_ONE, settling->laps)),
                                    hp_le(hp_max(miss.across, hp_abs(miss.along)), HP_ONE));
    if (hp_any(may_be_done))
        hp_settle(settling, orbit, hp_judge_laps(laps, orbit, may_be_done, miss.across, fields),
                  turns, fields);
}

/* Whether the growths since the last try leave room for a stable cycle. */
HP_FUNCTION mask hp_seems_stable(const hp_orbit *orbit, const lane *growths) {
    lane spare = hp_neutral_count(), sum = HP_ZERO;
    mask grows = hp_all_if(0);
    for (int k = 0; k < HP_EXPONENTS; k++) {
        const lane own = growths[k] - (k == HP_VECTORS ? sum : HP_ZERO);
        const mask is_flow = hp_and(hp_all_if(k == 0), orbit->follows_flow);
        sum += own;
        spare -= hp_one_where(hp_or(is_flow, hp_lt(-HP_ONE, own)));
        grows = hp_or(grows, hp_and_not(hp_lt(hp_splat(3), own), is_flow));
    }
    return hp_and_not(hp_le(HP_ZERO, spare), grows);
}

/* Sets the distances allowed, from these extents of the motion. */
HP_OUT_OF_LINE void hp_allow_distances(hp_laps *laps, hp_orbit *orbit, mask chosen,
                                       const lane *extents) {
    const lane usual = orbit->tolerance, tight = hp_fast_min(usual, HP_LAP_TOLERANCE);
    hp_vector jitter;
    orbit->tolerance = tight;
    hp_orbit_jitter(orbit, jitter);
    orbit->tolerance = usual;
    HP_EACH_VARIABLE (i)
        hp_set_where(chosen, &laps->allowed[i], HP_NEAR_CYCLE * tight * extents[i] + jitter[i]);
}

/* Starts to watch the orbits that seem stable. Returns those that stand still, and need no watch. A
 * watch that has gone on for as long as the run before it starts again. */
HP_OUT_OF_LINE mask hp_try_laps(hp_laps *laps, const hp_spectrum *spectrum, hp_orbit *orbit) {
    hp_settling *const settling = &laps->settling;
    const hp_closure *const closure = &orbit->closure;
    const mask is_stale = hp_and(
        closure->is_seeking, hp_lt(closure->anchor_t.high + closure->anchor_t.high, orbit->t.high));
    mask chosen = hp_and_not(hp_and(hp_may_settle(orbit), hp_is_in_stage(settling, HP_WAITING)),
                             hp_and_not(closure->watching, is_stale));
    lane growths[HP_EXPONENTS];
    hp_take_growths(laps, spectrum, orbit, chosen, hp_all_if(0), growths);
    hp_closure_set_watching(orbit, hp_and_not(closure->watching, is_stale));
    chosen = hp_and(chosen, hp_seems_stable(orbit, growths));
    if (!hp_any(chosen))
        return chosen;
    hp_vector ranges, reaches;
    HP_EACH_VARIABLE (i) {
        ranges[i] = hp_recent_range(&orbit->scales, i);
        reaches[i] = hp_reach_of(orbit, i);
    }
    hp_allow_distances(laps, orbit, chosen, reaches);
    const mask is_still =
        hp_and(chosen, hp_stands_still(orbit, HP_NEAR_CYCLE *
                                                  hp_fast_min(orbit->tolerance, HP_LAP_TOLERANCE)));
    const mask has_failed =
        hp_and(hp_eq(settling->cycles, HP_ZERO), hp_le(HP_MOST_LAPS, settling->laps));
    hp_along_abandon(orbit,
                     hp_and(hp_and(is_still, has_failed),
                            hp_lt(hp_fast_max(growths[0], growths[HP_VECTORS > 1]), -HP_ONE)));
    hp_set_where(is_still, &settling->lap, HP_LITERAL(0.125) * orbit->t.high);
    hp_set_where(is_still, &settling->cycles, HP_ZERO);
    hp_closure_open(orbit, hp_and_not(chosen, is_still), ranges, 1);
    return is_still;
}

/* Returns those of the orbits that have closed which are to be tested. Motion that is hardly more
 * than the errors is no cycle. */
HP_FUNCTION mask hp_take_closures(hp_laps *laps, hp_orbit *orbit, mask chosen) {
    hp_closure *const closure = &orbit->closure;
    hp_choose_lap(&laps->settling, orbit, chosen, closure->found);
    hp_set_where(chosen, &closure->found, HP_ZERO);
    hp_allow_distances(laps, orbit, chosen, closure->extent);
    mask moves = hp_all_if(0);
    HP_EACH_VARIABLE (i)
        moves = hp_or(moves, hp_lt(HP_NEAR_CYCLE * laps->allowed[i], closure->extent[i]));
    if (HP_IS_DRIVEN)
        moves = hp_and(moves, hp_is_moving(orbit));
    return hp_and(hp_and(chosen, moves), hp_lt(HP_ZERO, laps->settling.lap));
}

/* Has the chosen orbits stop where their laps ask, if their segments last so long. */
HP_FUNCTION void hp_plan_stops(hp_laps *laps, hp_orbit *orbit, mask chosen) {
    const lane ahead =
        hp_fast_max(laps->stop - hp_between(laps->settling.start, orbit->t), HP_ZERO);
    const mask stops = hp_and(chosen, hp_lt(ahead, orbit->time_left.high));
    laps->is_stopping = hp_or(laps->is_stopping, stops);
    laps->held = hp_select_sum(stops, hp_add(orbit->time_left, -ahead), laps->held);
    orbit->time_left = hp_select_sum(stops, hp_sum_of(ahead), orbit->time_left);
    hp_set_where(chosen, &laps->tolerance, orbit->tolerance);
    hp_set_where(chosen, &orbit->tolerance, hp_fast_min(orbit->tolerance, HP_LAP_TOLERANCE));
}

/* The watch's period is rough, so the first lap of a free cycle stops short, and then lands. */
HP_OUT_OF_LINE void hp_begin_laps(hp_laps *laps, const hp_spectrum *spectrum, hp_orbit *orbit,
                                  mask chosen) {
    hp_settling *const settling = &laps->settling;
    hp_enter_stage(settling, chosen, HP_TESTING);
    hp_set_where(chosen, &settling->laps, HP_ZERO);
    hp_begin_lap(laps, spectrum, orbit, chosen);
    const lane speed = hp_sqrt(hp_dot(orbit->closure.anchor_slope, orbit->closure.anchor_slope));
    const lane doubt = hp_fast_min(hp_splat(2) / speed, HP_LITERAL(0.01) * settling->lap);
    const mask is_free = hp_and(hp_all_if(!HP_IS_DRIVEN), hp_lt(HP_ZERO, settling->cycles));
    laps->stop -= hp_select(hp_and(chosen, is_free), doubt, HP_ZERO);
}

/* The work between two blocks in which some orbit's time has run out, one has closed, or all try.
 */
HP_OUT_OF_LINE void hp_laps_attend(hp_laps *laps, hp_spectrum *spectrum, hp_orbit *orbit,
                                   lane *fields, mask at_end, int tries,
                                   const hp_sweep_arguments *arguments) {
    hp_settling *const settling = &laps->settling;
    lane *const own = fields + HP_SPECTRUM_FIELDS, growths[HP_EXPONENTS];
    const mask was_testing = hp_and(at_end, hp_is_in_stage(settling, HP_TESTING));
    const mask stopped = hp_and(at_end, laps->is_stopping);
    const mask arrived = hp_end_settled(settling, orbit, hp_and_not(at_end, stopped));
    laps->is_stopping = hp_and_not(laps->is_stopping, stopped);
    orbit->time_left = hp_select_sum(stopped, laps->held, orbit->time_left);
    if (hp_any(stopped))
        hp_examine_stop(laps, spectrum, orbit, stopped, own);
    hp_set_where(was_testing, &orbit->tolerance, laps->tolerance);
    if (HP_COORDINATES > 0) /* a cycle's signature is as sharp as its proof */
        hp_set_where(hp_le(hp_splat(HP_ENDING), settling->stage), &orbit->tolerance,
                     hp_fast_min(orbit->tolerance, HP_LAP_TOLERANCE));
    if (hp_any(arrived)) {
        hp_take_growths(laps, spectrum, orbit, hp_all_if(0), arrived, growths);
        hp_spectrum_close_segment(spectrum, orbit, fields, arrived, arguments);
    }
    mask begins = hp_lt(HP_ZERO, orbit->closure.found);
    if (hp_any(begins)) {
        begins = hp_take_closures(laps, orbit, begins);
        hp_begin_laps(laps, spectrum, orbit, begins);
    }
    if (tries) {
        const mask is_still = hp_try_laps(laps, spectrum, orbit);
        hp_begin_laps(laps, spectrum, orbit, is_still);
        begins = hp_or(begins, is_still);
    }
    hp_plan_stops(laps, orbit,
                  hp_and(hp_or(was_testing, begins), hp_is_in_stage(settling, HP_TESTING)));
}

/* Takes the place of the end of hp_spectrum_advance. */
HP_FUNCTION void hp_laps_follow(hp_laps *laps, hp_spectrum *spectrum, hp_orbit *orbit, lane *fields,
                                mask at_end, const hp_sweep_arguments *arguments) {
    const int tries = hp_is_time_to_try(orbit);
    if (HP_RARELY(tries || hp_any(hp_or(at_end, hp_lt(HP_ZERO, orbit->closure.found)))))
        hp_laps_attend(laps, spectrum, orbit, fields, at_end, tries, arguments);
}

#endif
