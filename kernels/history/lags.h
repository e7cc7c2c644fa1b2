/* Reads the history. The generated equations find their lags among the constants, so with delays
 * each call of them takes a copy of those, in which the lags are set:
 *
 *   HP_DECLARE_CONSTANTS(c, orbit)        makes the copy
 *   HP_CONSTANTS_AT(c, orbit, t, x)       also sets the state's lags, for a time in the last step
 *                                         or the next
 *   hp_recall_vector(orbit, t, k, v, c)   sets those of tangent vector k, which is now v
 *
 * A delay of 0 reads the present. Without delays, c is just the orbit's own constants. */

#include "kernels/history/slots.h"

#define HP_NO_VECTOR (-2) /* in place of k, for a direction that has no past */

#if HP_LAGS == 0

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares that name */
#define HP_DECLARE_CONSTANTS(name, orbit) const lane *const name = (orbit)->input.constants
#define HP_CONSTANTS_AT(name, orbit, t, x) HP_DECLARE_CONSTANTS(name, orbit)
#define hp_recall_vector(orbit, t, k, vector, c) ((void)(k))
#define hp_recall_as_present(vector, c) ((void)0)

#else

/* As hp_lag_part, in csrc/expr/operators.h. */
enum { HP_LAG_VALUE, HP_LAG_RATE, HP_LAG_TANGENT, HP_LAG_TANGENT_RATE, HP_LAG_PARTS };
#define HP_LAG(c, lag, part) ((c)[HP_FIRST_LAG + HP_LAG_PARTS * (lag) + (part)])

#define HP_DECLARE_CONSTANTS(name, orbit)                                                          \
    lane name[HP_CONSTANTS];                                                                       \
    hp_copy_constants(orbit, name)
#define HP_CONSTANTS_AT(name, orbit, t, x)                                                         \
    HP_DECLARE_CONSTANTS(name, orbit);                                                             \
    hp_recall_state(orbit, t, x, name)

HP_FUNCTION void hp_copy_constants(const hp_orbit *orbit, lane *c) {
    for (int k = 0; k < HP_CONSTANTS; k++)
        c[k] = orbit->input.constants[k];
}

/* Walks one point's ring from the cursor, to the rising times that lie `aheads` after `earlier`. It
 * leaves times in the moments' shares, and lengths in their inverses. */
HP_FUNCTION void hp_walk_ring(const hp_orbit *orbit, const hp_earlier *earlier, int delay,
                              int point, const hp_lanes *aheads, int count, hp_moments *moments) {
    int slot = (int)orbit->past.cursors[delay].lanes[point];
    real since = hp_time_in_slot(orbit, earlier, point, slot);
    real since_next = hp_time_in_next(orbit, earlier, point, slot);
    HP_EACH_OF (s, count) {
        while (since_next + aheads[s].lanes[point] >= 0) {
            slot = hp_around(orbit, slot + 1);
            since = since_next;
            since_next = hp_time_in_next(orbit, earlier, point, slot);
        }
        hp_moment *const moment = &moments[s][delay];
        HP_GLOBAL const real *const cells = hp_slot_of(orbit, point, slot);
        moment->places[point] = cells - orbit->rings;
        moment->shares.lanes[point] = since;
        moment->per_length.lanes[point] = HP_CELL(orbit, cells, HP_SLOT_LENGTH);
    }
}

/* Finds where each delay leads from those times after t. Before the oldest slot, the history stands
 * still. */
HP_FUNCTION void hp_find_moments(const hp_orbit *orbit, hp_sum t, const hp_lanes *aheads, int count,
                                 hp_moments *moments) {
    for (int delay = 0; delay < HP_DELAYS; delay++) {
        hp_earlier earlier;
        hp_earlier_set(&earlier, orbit, t, delay);
        HP_EACH_POINT (point)
            hp_walk_ring(orbit, &earlier, delay, point, aheads, count, moments);
        for (int s = 0; s < count; s++) {
            hp_moment *const moment = &moments[s][delay];
            moment->per_length.whole = HP_ONE / moment->per_length.whole;
            const lane share = (moment->shares.whole + aheads[s].whole) * moment->per_length.whole;
            moment->shares.whole = hp_fast_min(hp_fast_max(share, HP_ZERO), hp_splat(2));
        }
    }
}

HP_FUNCTION void hp_read_lag(const hp_orbit *orbit, const hp_moment *moment, int first_term,
                             int with_rate, lane *value_and_rate) {
    hp_lanes values = {HP_ZERO}, slopes = {HP_ZERO};
    HP_EACH_OF (point, HP_WIDTH) {
        HP_GLOBAL const real *const cells = orbit->rings + moment->places[point];
        const real share = moment->shares.lanes[point];
        real value = HP_CELL(orbit, cells, first_term + HP_TERMS - 1), slope = 0;
        HP_EACH_OF (k, HP_TERMS - 1) {
            slope = with_rate ? slope * share + value : 0;
            value = value * share + HP_CELL(orbit, cells, first_term + HP_TERMS - 2 - k);
        }
        values.lanes[point] = value;
        if (with_rate)
            slopes.lanes[point] = slope;
    }
    value_and_rate[0] = values.whole;
    value_and_rate[1] = slopes.whole * moment->per_length.whole;
}

HP_FUNCTION mask hp_is_undelayed(const hp_orbit *orbit, int lag) {
    return hp_eq(hp_delay_of(orbit, hp_lag_delay(lag)), HP_ZERO);
}

HP_FUNCTION int hp_lag_variable(int lag) {
    return hp_delayed_variable(hp_lag_row(lag));
}

/* Where c has the value and the rate of a lag of vector k, or of the state. */
HP_FUNCTION lane *hp_lag_in(lane *c, int lag, int k) {
    return &HP_LAG(c, lag, k == HP_THE_STATE ? HP_LAG_VALUE : HP_LAG_TANGENT);
}

HP_FUNCTION void hp_read_past(const hp_orbit *orbit, const hp_moment *moments, int k,
                              int with_rates, lane *c) {
    for (int lag = 0; lag < HP_LAGS; lag++) {
        lane *const read = hp_lag_in(c, lag, k);
        read[0] = read[1] = HP_ZERO;
        if (k != HP_NO_VECTOR)
            hp_read_lag(orbit, &moments[hp_lag_delay(lag)], HP_PART(k) + HP_TERMS * hp_lag_row(lag),
                        with_rates, read);
    }
}

/* Follows hp_read_past, for the delays that are 0. */
HP_FUNCTION void hp_read_present(const hp_orbit *orbit, int k, const lane *present, lane *c) {
    for (int lag = 0; lag < HP_LAGS; lag++)
        hp_set_where(hp_is_undelayed(orbit, lag), hp_lag_in(c, lag, k),
                     present[hp_lag_variable(lag)]);
}

HP_OUT_OF_LINE void hp_recall_vector(const hp_orbit *orbit, hp_sum t, int k, const lane *vector,
                                     lane *c) {
    const hp_lanes now = {HP_ZERO};
    hp_moments moments;
    hp_find_moments(orbit, t, &now, 1, &moments);
    hp_read_past(orbit, moments, k, 1, c);
    hp_read_present(orbit, k, vector, c);
}

HP_OUT_OF_LINE void hp_recall_state(const hp_orbit *orbit, hp_sum t, const lane *x, lane *c) {
    hp_recall_vector(orbit, t, HP_THE_STATE, x, c);
    if (!HP_RARELY(hp_any(orbit->past.has_no_delay)))
        return;
    lane linear[HP_LINEAR];
    hp_vector slope;
    hp_rhs(c, t, x, slope, linear);
    for (int lag = 0; lag < HP_LAGS; lag++)
        hp_set_where(hp_is_undelayed(orbit, lag), &HP_LAG(c, lag, HP_LAG_RATE),
                     slope[hp_lag_variable(lag)]);
}

/* For a tangent vector that has always been as it is now. */
HP_FUNCTION void hp_recall_as_present(const lane *vector, lane *c) {
    for (int lag = 0; lag < HP_LAGS; lag++)
        HP_LAG(c, lag, HP_LAG_TANGENT) = vector[hp_lag_variable(lag)];
}

#endif
