/* Proves that a flow has settled (settling.h) without tangent vectors, by pushing it off its orbit.
 *
 * An orbit whose hits have begun to repeat counts one more lap, from an anchor to its image. It is
 * then set aside: it starts from the anchor with a small kick, and after a lap, what is left beside
 * the image is the next kick. Afterwards it goes back to where it was. A rest is tested likewise.
 */

#include "kernels/events/hit.h"
#include "kernels/measure/ring.h"
#include "kernels/settle/settling.h"

#if HP_SETTLES_FLOW

/* The orbit must lie within this many tolerances of the cycle. The first earlier hit that is within
 * the second number of those is taken for the same, so that no multiple of the period is. */
#define HP_NEAR_CYCLE HP_LITERAL(100.0)
#define HP_SAME_HIT HP_LITERAL(1000.0)
#define HP_NEAR_IN_DIP HP_LITERAL(1e4) /* tolerances of a variable's own size */
#define HP_MOST_KICKS HP_LITERAL(8.0)

typedef struct {
    hp_settling settling;
    lane period, hits; /* in a lap; since the try, of which the first is the anchor */
    lane miss, total;  /* of that lap, in the distances allowed; the growth of all kicks */
    hp_vector image, allowed, kick_sizes;
    /* Where the orbit was set aside. */
    hp_sum t, time_left;
    lane segment;
    hp_vector x, turns, depth;
    lane has_rested; /* 1 if events/rest.h would have ended it */
} hp_kicks;

HP_FUNCTION void hp_kicks_start(hp_kicks *kicks) {
    HP_NO_UNROLL
    for (int k = 0; k < (int)(sizeof *kicks / sizeof(lane)); k++)
        ((lane *)kicks)[k] = HP_ZERO;
}

/* The largest difference of two states, in the distances allowed. All the states of a deep dip are
 * near each other, so in the strict one a variable must also agree beside its own size. */
typedef struct {
    lane plain, strict;
} hp_distances;

HP_OUT_OF_LINE hp_distances hp_kicks_distances(const hp_kicks *kicks, hp_orbit *orbit,
                                               const lane *a, const lane *b) {
    hp_distances found = {HP_ZERO, HP_ZERO};
    hp_vector slope;
    hp_rhs_at(orbit, orbit->t, a, slope);
    HP_NO_UNROLL
    for (int i = 0; i < HP_VARIABLES; i++) {
        const lane miss = hp_must_return(i) ? hp_abs(hp_difference(orbit, i, a[i], b[i])) : HP_ZERO;
        const lane size = hp_size_of(orbit, i, a[i]) + orbit->scales.usual_step * hp_abs(slope[i]);
        const lane in_dip = HP_NEAR_IN_DIP * orbit->tolerance * size + HP_TINY;
        found.plain = hp_max(miss / kicks->allowed[i], found.plain);
        found.strict = hp_max(miss / hp_fast_min(in_dip, kicks->allowed[i]), found.strict);
    }
    return found;
}

/* Starts to count a lap where the last hit repeats an earlier one. Motion that is hardly more than
 * the errors is no cycle. */
HP_OUT_OF_LINE void hp_kicks_try(hp_kicks *kicks, const hp_returns *ring, hp_orbit *orbit,
                                 const hp_launch *launch) {
    mask open = hp_and(hp_may_settle(orbit), hp_is_in_stage(&kicks->settling, HP_WAITING)),
         moves = hp_all_if(0);
    hp_vector jitter;
    hp_orbit_jitter(orbit, jitter);
    HP_EACH_VARIABLE (i) {
        const lane extent = orbit->box.most[i] - orbit->box.least[i];
        hp_set_where(open, &kicks->allowed[i],
                     HP_NEAR_CYCLE * orbit->tolerance * extent + jitter[i]);
        moves = hp_or(moves,
                      hp_lt(HP_NEAR_CYCLE * kicks->allowed[i], hp_recent_range(&orbit->scales, i)));
    }
    if (HP_IS_DRIVEN)
        moves = hp_and(moves, hp_is_moving(orbit));
    hp_return last, earlier;
    open = hp_and(hp_and(open, moves), hp_look_back(ring, launch, HP_ZERO, last));
    for (hp_long count = 1; count <= launch->arguments->counts[HP_PERIODS_LONGEST] && hp_any(open);
         count++) {
        open = hp_and(open, hp_look_back(ring, launch, hp_splat((real)count), earlier));
        const hp_distances distance = hp_kicks_distances(kicks, orbit, last, earlier);
        const mask repeats = hp_and(open, hp_le(distance.strict, hp_splat(2)));
        hp_enter_stage(&kicks->settling, repeats, HP_COUNTING);
        hp_set_where(repeats, &kicks->period, hp_splat((real)count));
        hp_set_where(repeats, &kicks->hits, HP_ZERO);
        open = hp_and(open, hp_lt(HP_SAME_HIT, distance.plain));
    }
}

HP_OUT_OF_LINE void hp_kicks_count_hit(hp_kicks *kicks, const hp_orbit *orbit, mask chosen,
                                       const hp_hit *hit) {
    hp_settling *const settling = &kicks->settling;
    const mask is_first = hp_and(chosen, hp_eq(kicks->hits, HP_ZERO));
    const mask is_last = hp_and(chosen, hp_eq(kicks->hits, kicks->period));
    kicks->hits += hp_one_where(chosen);
    hp_copy_where(is_first, settling->anchor, hit->x);
    hp_copy_where(is_first, settling->turns, orbit->turns);
    settling->start = hp_select_sum(is_first, hit->t, settling->start);
    hp_copy_where(is_last, kicks->image, hit->x);
    hp_set_where(is_last, &settling->lap, hp_between(settling->start, hit->t));
    HP_EACH_VARIABLE (i)
        hp_set_where(is_last, &settling->turns[i],
                     orbit->turns[i] - settling->turns[i] +
                         hp_turns_between(orbit, i, settling->anchor[i], hit->x[i]));
}

/* Starts a lap from the anchor, with the newest direction as its kick. */
HP_FUNCTION void hp_kick(hp_kicks *kicks, hp_orbit *orbit, mask chosen) {
    const hp_settling *const settling = &kicks->settling;
    HP_EACH_VARIABLE (i)
        hp_set_where(chosen, &orbit->x[i],
                     settling->anchor[i] + kicks->kick_sizes[i] * settling->seen.frames[2][0][i]);
    orbit->t = hp_select_sum(chosen, settling->start, orbit->t);
    orbit->time_left = hp_select_sum(chosen, hp_sum_of(settling->lap), orbit->time_left);
}

/* A kick is as far above the errors as it is below the scale of each variable. The first keeps
 * every sign. */
HP_OUT_OF_LINE void hp_set_aside(hp_kicks *kicks, hp_orbit *orbit, mask chosen) {
    hp_settling *const settling = &kicks->settling;
    hp_vector direction[1], jitter, slope;
    hp_rhs_at(orbit, settling->start, settling->anchor, slope);
    hp_orbit_jitter(orbit, jitter);
    const lane share = HP_LITERAL(0.125) * hp_sqrt(orbit->tolerance);
    HP_NO_UNROLL
    for (int i = 0; i < HP_VARIABLES; i++) {
        const lane x = settling->anchor[i];
        const lane size = hp_size_of(orbit, i, x) + orbit->scales.usual_step * hp_abs(slope[i]);
        const lane in_cycle =
            hp_fast_min(hp_recent_range(&orbit->scales, i), HP_SIZES_IN_PASSAGE * size);
        const lane scale =
            hp_select(hp_eq(settling->cycles, HP_ZERO), hp_reach_of(orbit, i), in_cycle);
        hp_set_where(chosen, &kicks->kick_sizes[i], share * scale + hp_splat(256) * jitter[i]);
        direction[0][i] = hp_select(hp_lt(x, HP_ZERO), -HP_ONE, HP_ONE) *
                          hp_splat((real)hp_must_return(i) * hp_uneven_part(i));
    }
    const lane length = hp_sqrt(hp_dot(direction[0], direction[0]));
    HP_EACH_VARIABLE (i)
        direction[0][i] /= length;
    hp_see_lap(&settling->seen, chosen, direction, &length);
    hp_copy_where(chosen, kicks->x, orbit->x);
    hp_copy_where(chosen, kicks->depth, orbit->depth);
    hp_copy_where(chosen, kicks->turns, orbit->turns);
    kicks->t = hp_select_sum(chosen, orbit->t, kicks->t);
    kicks->time_left = hp_select_sum(chosen, orbit->time_left, kicks->time_left);
    hp_set_where(chosen, &kicks->segment, orbit->segment);
    hp_set_where(chosen, &orbit->share_done, orbit->t.high / orbit->input.settings[HP_IN_DURATION]);
    hp_set_where(chosen, &orbit->segment, HP_ZERO); /* in which nothing is measured */
    hp_set_where(chosen, &settling->laps, HP_ZERO);
    hp_set_where(chosen, &kicks->total, HP_ZERO);
    hp_enter_stage(settling, chosen, HP_TESTING);
    orbit->is_aside = hp_or(orbit->is_aside, chosen);
    hp_kick(kicks, orbit, chosen);
}

/* Sets aside the orbits that have counted a lap which closes, and those that rest. */
HP_OUT_OF_LINE void hp_kicks_begin(hp_kicks *kicks, hp_orbit *orbit, mask counted, mask rests) {
    hp_settling *const settling = &kicks->settling;
    const lane measured = settling->lap;
    hp_choose_lap(settling, orbit, counted, measured);
    hp_set_where(counted, &kicks->miss,
                 hp_kicks_distances(kicks, orbit, kicks->image, settling->anchor).strict);
    const lane offbeat = hp_abs(measured * settling->cycles - settling->lap);
    const mask is_in_phase =
        hp_le(offbeat, (HP_NEAR_CYCLE * orbit->tolerance + hp_splat(16) * HP_EPSILON) * measured);
    const mask closes = hp_and(hp_and(counted, is_in_phase), hp_le(kicks->miss, HP_ONE));
    hp_enter_stage(settling, counted, HP_WAITING);
    hp_copy_where(rests, settling->anchor, orbit->x);
    hp_copy_where(rests, kicks->image, orbit->x);
    settling->start = hp_select_sum(rests, orbit->t, settling->start);
    hp_set_where(rests, &settling->lap, HP_LITERAL(0.25) * orbit->t.high);
    hp_set_where(rests, &settling->cycles, HP_ZERO);
    hp_set_where(rests, &kicks->miss, HP_ZERO);
    hp_set_aside(kicks, orbit, hp_or(closes, rests));
}

/* Reads what a lap has left of the kick. A free cycle's phase is neutral, and is taken out. */
HP_FUNCTION void hp_read_kick(hp_kicks *kicks, hp_orbit *orbit, mask chosen) {
    hp_settling *const settling = &kicks->settling;
    hp_vector left[1], slope;
    hp_rhs_at(orbit, orbit->t, kicks->image, slope);
    HP_NO_UNROLL
    for (int i = 0; i < HP_VARIABLES; i++) {
        left[0][i] = hp_difference(orbit, i, orbit->x[i], kicks->image[i]) / kicks->kick_sizes[i];
        slope[i] /= kicks->kick_sizes[i];
    }
    const mask has_phase = hp_and(hp_all_if(!HP_IS_DRIVEN), hp_lt(HP_ZERO, settling->cycles));
    const lane along = hp_select(has_phase, hp_dot(left[0], slope) / hp_dot(slope, slope), HP_ZERO);
    HP_EACH_VARIABLE (i)
        left[0][i] -= along * slope[i];
    const lane length = hp_sqrt(hp_dot(left[0], left[0])) + HP_EPSILON, growth = hp_log(length);
    HP_EACH_VARIABLE (i)
        left[0][i] /= length;
    hp_see_lap(&settling->seen, chosen, left, &growth);
    kicks->total += hp_select(chosen, growth, HP_ZERO);
    settling->laps += hp_one_where(chosen);
}

/* For the orbits whose kicked lap is over, or has failed. Returns those that have rested but are
 * not stable, which are back where they were. */
HP_OUT_OF_LINE mask hp_kicks_examine(hp_kicks *kicks, hp_orbit *orbit, mask chosen, lane *fields) {
    hp_settling *const settling = &kicks->settling;
    hp_read_kick(kicks, orbit, chosen);
    const lane margin = hp_fast_max(hp_splat(30) * hp_sqrt(orbit->tolerance), HP_LEAST_CONTRACTION);
    const mask rests = hp_eq(settling->cycles, HP_ZERO),
               is_alive = hp_and(chosen, hp_orbit_running(orbit));
    const mask shrinks = hp_direction_shrinks(&settling->seen, kicks->total,
                                              hp_select(rests, HP_LITERAL(0.3), margin));
    const mask is_stable = hp_and(hp_and(is_alive, hp_lt(HP_ONE, settling->laps)), shrinks);
    /* A rest's laps are long. After the first, which turns the kick, each must shrink it. */
    const mask lingers = hp_and(hp_and(rests, hp_lt(HP_ONE, settling->laps)),
                                hp_lt(-HP_LITERAL(0.5), settling->seen.growths[1][0]));
    const mask has_promise = hp_and_not(
        hp_and(hp_lt(settling->laps, HP_MOST_KICKS), hp_lt(kicks->total, hp_splat(7))), lingers);
    const mask goes_on = hp_and_not(hp_and(is_alive, has_promise), is_stable),
               returns = hp_and_not(chosen, goes_on);
    hp_kick(kicks, orbit, goes_on);
    hp_copy_where(returns, orbit->x, kicks->x);
    hp_copy_where(returns, orbit->depth, kicks->depth);
    hp_copy_where(returns, orbit->turns, kicks->turns);
    orbit->t = hp_select_sum(returns, kicks->t, orbit->t);
    orbit->time_left = hp_select_sum(returns, kicks->time_left, orbit->time_left);
    hp_set_where(returns, &orbit->segment, kicks->segment);
    hp_set_where(returns, &orbit->status, hp_splat(HP_POINT_PENDING));
    hp_enter_stage(settling, returns, HP_WAITING);
    /* What is left of the approach is about the miss over the contraction. */
    const lane mean = kicks->total / settling->laps;
    const mask settles =
        hp_and(is_stable, hp_le(kicks->miss, hp_fast_max(mean / (mean - HP_ONE), margin)));
    orbit->is_aside = hp_and_not(orbit->is_aside, hp_and_not(returns, settles));
    hp_settle(settling, orbit, settles, settling->turns, fields);
    return hp_and_not(hp_and(returns, hp_lt(HP_ZERO, kicks->has_rested)), settles);
}

#endif
