/* Finds an orbit's period, by looking back through its last hits for its last state. */

#include "kernels/history/slots.h"
#include "kernels/measure/approach.h"
#include "kernels/measure/ring.h"

/* Intervals match within this many times the share of the states, or where the user has given the
 * match, within the second share. */
#define HP_SLACK_OF_INTERVALS HP_LITERAL(10.0)
#define HP_MATCH_OF_INTERVALS HP_LITERAL(1e-3)

#define HP_FAR_SHARE                                                                               \
    HP_LITERAL(0.01) /* of an extent or an interval: no hit of a cycle misses more */

/* A miss that has risen this many times in a row is more than noise. */
enum { HP_RISES_OF_DEPARTURE = 12 };

#if HP_TIMES_HITS
HP_FUNCTION mask hp_intervals_differ(const lane *a, const lane *b, lane share) {
    return hp_lt(share * a[HP_VARIABLES], hp_abs(a[HP_VARIABLES] - b[HP_VARIABLES]));
}
#endif

/* A reset may wipe out what a pulse has done, so the hits between two rare pulses are all alike.
 * Returns the orbits in which any recent interval is far from that a period before it. */
HP_FUNCTION mask hp_has_odd_interval(const hp_returns *ring, const hp_launch *launch, lane period,
                                     mask chosen) {
    mask has_one = hp_all_if(0);
#if HP_TIMES_HITS && HP_SWITCHES > 0
    const lane oldest = hp_splat(2) * hp_count(launch, HP_PERIODS_LONGEST) - period;
    for (hp_long back = 0; hp_any(chosen = hp_and(chosen, hp_le(hp_splat((real)back), oldest)));
         back++) {
        hp_return later, earlier;
        hp_look_back(ring, launch, hp_splat((real)back), later);
        chosen = hp_and(chosen, hp_look_back(ring, launch, hp_splat((real)back) + period, earlier));
        has_one = hp_or(has_one, hp_and(chosen, hp_intervals_differ(later, earlier,
                                                                    HP_SLACK_OF_INTERVALS *
                                                                        HP_MATCH_OF_INTERVALS)));
    }
#else
    (void)ring, (void)launch, (void)period, (void)chosen;
#endif
    return has_one;
}

/* Sets each variable's miss. Returns the orbits in which all are within the match. */
HP_FUNCTION mask hp_states_match(const hp_returns *ring, const hp_orbit *orbit, const lane *a,
                                 const lane *b, lane *misses) {
    mask all = hp_all_if(1);
    HP_EACH_VARIABLE (i) {
        const lane distance = hp_abs(hp_difference(orbit, i, a[i], b[i]));
        misses[i] = hp_must_return(i) ? distance : HP_ZERO;
        all = hp_and(all, hp_le(misses[i], ring->match[i]));
    }
#if HP_TIMES_HITS
    const lane share = HP_SLACK_OF_INTERVALS * orbit->input.settings[HP_PERIODS_RELATIVE_MATCH];
    all = hp_and_not(
        all,
        hp_intervals_differ(a, b, hp_select(hp_lt(HP_ZERO, share), share, HP_MATCH_OF_INTERVALS)));
#endif
    return all;
}

/* A saddle sends all that pass near it out along one way, so chaos may have the same hit again and
 * again. Returns the orbits in which another hit of the last lap is far from that a period before.
 * A history must return as a whole, so the hits of about two delays count too. */
HP_OUT_OF_LINE mask hp_has_odd_hit(const hp_returns *ring, const hp_orbit *orbit,
                                   const hp_launch *launch, lane period, mask chosen) {
    chosen = hp_and(chosen, hp_lt(HP_ZERO, orbit->input.settings[HP_PERIODS_RELATIVE_MATCH]));
    mask has_one = hp_all_if(0);
    const lane in_delay = ring->hits * hp_longest_delay(orbit) / orbit->t.high;
    const lane hits = hp_fast_max(in_delay + in_delay, period);
    for (lane back = HP_ONE; hp_any(chosen = hp_and(chosen, hp_lt(back, hits))); back += HP_ONE) {
        hp_return later, earlier;
        hp_look_back(ring, launch, back, later);
        chosen = hp_and(chosen, hp_look_back(ring, launch, back + period, earlier));
        HP_NO_UNROLL
        for (int i = 0; i < HP_VARIABLES; i++) {
            const lane far = HP_FAR_SHARE * ring->extent[i] + hp_splat(100) * ring->match[i];
            const lane miss = hp_abs(hp_difference(orbit, i, later[i], earlier[i]));
            if (hp_must_return(i))
                has_one = hp_or(has_one, hp_and(chosen, hp_lt(far, miss)));
        }
#if HP_TIMES_HITS && HP_LAGS > 0
        has_one = hp_or(has_one, hp_and(chosen, hp_intervals_differ(later, earlier, HP_FAR_SHARE)));
#endif
    }
    return has_one;
}

/* The orbits that only linger near a cycle: some variable's miss has risen from period to period,
 * ever since it came near. So it is with chaos beside an unstable cycle, and with a population that
 * is on its way back from a deep dip, whose misses are large only beside its own size. */
HP_OUT_OF_LINE mask hp_is_departing(const hp_returns *ring, const hp_orbit *orbit,
                                    const hp_launch *launch, lane period, mask chosen) {
    const lane share = orbit->input.settings[HP_PERIODS_RELATIVE_MATCH];
    hp_return last, later, earlier;
    hp_vector latest_misses, misses;
    hp_vector rising; /* the miss after this one, or 0 once the misses have failed to rise */
    hp_look_back(ring, launch, HP_ZERO, last);
    hp_look_back(ring, launch, period, later);
    hp_states_match(ring, orbit, last, later, latest_misses);
    hp_copy(rising, latest_misses);
    mask is_near = chosen, has_run_out = hp_all_if(0);
    HP_NO_UNROLL
    for (int back = 2; back < 2 + HP_RISES_OF_DEPARTURE && hp_any(is_near); back++) {
        const mask is_known = hp_look_back(ring, launch, hp_splat((real)back) * period, earlier);
        has_run_out = hp_or(has_run_out, hp_and_not(is_near, is_known));
        is_near =
            hp_and(hp_and(is_near, is_known), hp_states_match(ring, orbit, later, earlier, misses));
        for (int i = 0; i < HP_VARIABLES; i++)
            hp_set_where(is_near, &rising[i],
                         hp_select(hp_lt(misses[i], rising[i]), misses[i], HP_ZERO));
        for (int i = 0; i < HP_RETURN_LENGTH; i++)
            later[i] = earlier[i];
    }
    mask departs = hp_all_if(0);
    for (int i = 0; i < HP_VARIABLES; i++) {
        const mask is_large = hp_lt(HP_LITERAL(0.25) * ring->match[i], latest_misses[i]);
        const mask is_large_for_size = hp_lt(share * hp_abs(last[i]), latest_misses[i]);
        const mask matters = hp_or(is_large, hp_and_not(is_large_for_size, has_run_out));
        departs = hp_or(departs, hp_and(matters, hp_lt(HP_ZERO, rising[i])));
    }
    return hp_and(hp_and(chosen, departs), hp_lt(HP_ZERO, share));
}

/* A drift round a torus, or a slow spiral into a shorter cycle, may return within the match.
 * Returns the chosen orbits whose misses change so little that, by Aitken's rule, they have far to
 * go beside the flow's extent, or beside the distance to the lap's other hits. The host proves a
 * map's cycle. */
HP_OUT_OF_LINE mask hp_has_far_to_go(const hp_returns *ring, const hp_orbit *orbit,
                                     const hp_launch *launch, lane period, mask chosen) {
    chosen = hp_and(chosen, hp_lt(HP_ZERO, orbit->input.settings[HP_PERIODS_RELATIVE_MATCH]));
    hp_vector miss, change;
    lane most = HP_LITERAL(0.01), noise = HP_ZERO;
    for (lane lag = HP_ONE; hp_any(hp_and(chosen, hp_lt(lag, period))); lag += HP_ONE) {
        hp_read_miss(ring, orbit, launch, lag, HP_ZERO, miss);
        hp_set_where(hp_lt(lag, period), &most,
                     hp_fast_min(HP_LITERAL(0.25) * hp_sqrt(hp_dot(miss, miss)), most));
    }
    const lane laps = hp_fast_min(hp_floor((ring->rows - HP_ONE) / period) - HP_ONE, hp_splat(32));
    hp_read_miss(ring, orbit, launch, period, HP_ZERO, miss);
    hp_read_miss(ring, orbit, launch, period, laps * period, change);
    HP_NO_UNROLL
    for (int i = 0; i < HP_VARIABLES; i++) {
        change[i] -= miss[i];
        noise = hp_fast_max(hp_miss_weight(ring, i) * ring->jitter[i], noise);
    }
    return hp_and(
        chosen, hp_lt(most * (hp_sqrt(hp_dot(change, change)) + noise), laps * hp_dot(miss, miss)));
}

/* All the states of a deep dip would match. So a variable that keeps its sign, and has come back
 * from such a dip before, must return to within this share of its own size. */
#define HP_MATCH_IN_DIP HP_LITERAL(0.01)

/* Returns the orbits that are in one. */
HP_OUT_OF_LINE mask hp_narrow_match_in_dips(hp_returns *ring, const hp_orbit *orbit,
                                            const hp_launch *launch, const lane *last,
                                            mask chosen) {
    chosen = hp_and(chosen, hp_lt(HP_ZERO, orbit->input.settings[HP_PERIODS_RELATIVE_MATCH]));
    mask is_in_dip = hp_all_if(0);
    HP_NO_UNROLL
    for (int i = 0; i < HP_VARIABLES; i++) {
        const lane narrow = HP_MATCH_IN_DIP * hp_abs(last[i]);
        mask is_candidate = hp_and(chosen, hp_lt(narrow, ring->match[i]));
        mask was_up = hp_all_if(0), came_back = was_up;
        for (hp_long back = 1;
             back < launch->arguments->counts[HP_PERIODS_RING] && hp_any(is_candidate); back++) {
            hp_return x;
            const mask is_known = hp_look_back(ring, launch, hp_splat((real)back), x);
            const lane size = HP_MATCH_IN_DIP * hp_sign(last[i]) * x[i];
            is_candidate = hp_and_not(is_candidate, hp_and(is_known, hp_le(size, HP_ZERO)));
            came_back =
                hp_or(came_back, hp_and(hp_and(is_known, was_up), hp_le(size, ring->match[i])));
            was_up = hp_or(was_up, hp_and(is_known, hp_lt(ring->match[i], size)));
        }
        hp_set_where(hp_and(is_candidate, came_back), &ring->match[i], narrow);
        is_in_dip = hp_or(is_in_dip, hp_and(is_candidate, came_back));
    }
    return is_in_dip;
}

/* The fewest hits after which the state returns, or 0. The return before it must match too, since a
 * chaotic orbit also comes near itself now and then, but hardly twice in a row. */
HP_OUT_OF_LINE lane hp_find_period(hp_returns *ring, const hp_orbit *orbit, const hp_launch *launch,
                                   mask chosen) {
    hp_return last, earlier, earliest;
    hp_vector misses;
    lane found = HP_ZERO, nearest = HP_LARGEST;
    mask open = hp_and(chosen, hp_look_back(ring, launch, HP_ZERO, last));
    const mask may_approach =
        hp_and_not(hp_lt(HP_ZERO, orbit->input.settings[HP_PERIODS_RELATIVE_MATCH]),
                   hp_narrow_match_in_dips(ring, orbit, launch, last, open));
    for (hp_long count = 1; count <= launch->arguments->counts[HP_PERIODS_LONGEST] && hp_any(open);
         count++) {
        const lane period = hp_splat((real)count);
        open = hp_and(open, hp_look_back(ring, launch, period, earlier));
        mask returns = hp_and(open, hp_states_match(ring, orbit, last, earlier, misses));
        if (hp_any(returns)) {
            const mask can_confirm = hp_look_back(ring, launch, period + period, earliest);
            const mask confirms = hp_states_match(ring, orbit, earlier, earliest, misses);
            returns = hp_and_not(returns, hp_and_not(can_confirm, confirms));
            returns = hp_and_not(returns, hp_has_odd_interval(ring, launch, period, returns));
            returns = hp_and_not(returns, hp_has_odd_hit(ring, orbit, launch, period, returns));
            const mask confirmed = hp_and(returns, can_confirm);
            mask moves_on = hp_is_departing(ring, orbit, launch, period, confirmed);
            if (HP_ADAPTIVE)
                moves_on =
                    hp_or(moves_on, hp_has_far_to_go(ring, orbit, launch, period, confirmed));
            found += hp_select(hp_and_not(returns, moves_on), period, HP_ZERO);
            open = hp_and_not(open, returns);
        }
        const mask approaches = hp_is_approaching(
            ring, orbit, launch, period,
            hp_and(open, hp_and(may_approach, hp_all_if(HP_MAY_APPROACH))), &nearest);
        found += hp_select(approaches, period, HP_ZERO);
        open = hp_and_not(open, approaches);
    }
    return found;
}
