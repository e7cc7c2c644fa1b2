/* What a Runge-Kutta step does for delays: each stage reads its lags, and the slopes of all stages
 * make the polynomials of the step's slot. The tableau may define HP_BULGE_ROW. */

#include "kernels/history/lags.h"
#include "kernels/step/tableau.h"

#if HP_LAGS == 0

#define hp_find_stages(orbit, work, t, h) ((void)0)
#define hp_recall_stage(orbit, work, stage, k, point, c) ((void)(k))
#define hp_keep_polynomials(orbit, work, k, h, from, slopes) ((void)0)

#else

/* Such a stage finds the past of the one before it in c. No stage goes back in time. */
HP_FUNCTION int hp_repeats_time(int stage) {
    return stage > 0 && hp_nodes[stage] == hp_nodes[stage - 1];
}

HP_OUT_OF_LINE void hp_find_stages(const hp_orbit *orbit, hp_workspace *work, hp_sum t, lane h) {
    hp_lanes aheads[HP_STAGES];
    HP_EACH_OF (s, HP_STAGES)
        aheads[s].whole = hp_splat(hp_nodes[s]) * h;
    const int count = HP_STAGES - hp_repeats_time(HP_STAGES - 1);
    hp_find_moments(orbit, t, aheads, count, work->moments);
}

/* Sets the lags of vector k, or of the state. Only the field of sliding has the rate of one in it.
 */
HP_FUNCTION void hp_recall_stage(const hp_orbit *orbit, const hp_workspace *work, int stage, int k,
                                 const lane *point, lane *c) {
    if (k == HP_NO_VECTOR)
        return;
    if (!hp_repeats_time(stage))
        hp_read_past(orbit, work->moments[stage], k, HP_MAY_SLIDE, c);
    hp_read_present(orbit, k, point, c);
}

HP_FUNCTION lane hp_row_times_slopes(int row, const hp_vector *slopes, int i) {
    lane sum = HP_ZERO;
    HP_EACH_OF (s, HP_STAGES)
        if (hp_tableau[row][s] != 0)
            sum += hp_splat(hp_tableau[row][s]) * slopes[s][i];
    return sum;
}

/* In the share u of the step, it is the cubic with the values and slopes of both ends, plus the
 * tableau's bulge times u^2 (1 - u)^2. */
HP_FUNCTION void hp_keep_polynomials(const hp_orbit *orbit, hp_workspace *work, int k, lane h,
                                     const lane *from, const hp_vector *slopes) {
    for (int row = 0; row < HP_DELAYED; row++) {
        const int i = hp_delayed_variable(row);
        const lane rise = h * hp_row_times_slopes(HP_SOLUTION_ROW, slopes, i);
        const lane first = h * slopes[0][i] - rise, last = h * slopes[HP_STAGES - 1][i] - rise;
#ifdef HP_BULGE_ROW
        const lane bulge = h * hp_row_times_slopes(HP_BULGE_ROW, slopes, i);
#else
        const lane bulge = HP_ZERO;
#endif
        hp_lanes *const terms = &work->slot[HP_PART(k) + HP_TERMS * row];
        terms[0].whole = k == HP_THE_STATE ? hp_recorded_value(orbit, i, from[i]) : from[i];
        terms[1].whole = first + rise;
        terms[2].whole = bulge - (first + first + last);
        terms[3].whole = (first + last) - (bulge + bulge);
        terms[4].whole = bulge;
    }
}

#endif
