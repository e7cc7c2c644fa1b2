/* The stepper (stepper.h) of explicit Runge-Kutta methods, for any tableau. The loops over stages
 * unroll, so the tableau's zeros cost nothing. */

#include "kernels/history/stages.h"
#include "kernels/step/tableau.h"
#include "kernels/step/totals.h"
#include "kernels/sweep/status.h"

#define HP_EACH_STAGE(s)                                                                           \
    HP_UNROLL                                                                                      \
    for (int(s) = 0; (s) < HP_STAGES; (s)++)

/* A row's weights count in units of its first, which saves each component a multiplication. */
HP_FUNCTION lane hp_row_unit(int row) {
    return hp_splat(hp_tableau[row][0]);
}

/* The sum of one row's weights times component i of the slopes, in that row's unit. */
HP_FUNCTION lane hp_weighted_sum(int row, const hp_vector *slopes, int i) {
    lane sum = slopes[0][i];
    HP_EACH_STAGE (s)
        if (s > 0 && hp_tableau[row][s] != 0)
            sum += hp_splat(hp_tableau[row][s] / hp_tableau[row][0]) * slopes[s][i];
    return sum;
}

HP_FUNCTION lane hp_error_unit(lane h) {
    return h * hp_row_unit(HP_ERROR_ROW);
}

#ifndef HP_HAS_OWN_INCREMENT
/* What a step adds to component i. */
HP_FUNCTION lane hp_increment(lane h, const hp_vector *slopes, int i) {
    return (h * hp_row_unit(HP_SOLUTION_ROW)) * hp_weighted_sum(HP_SOLUTION_ROW, slopes, i);
}
#endif

/* Where a stage evaluates the right side. Each slope costs one multiply-add, the newest last. */
HP_FUNCTION void hp_stage_point(int stage, lane h, const lane *from, const hp_vector *slopes,
                                lane *point) {
    HP_EACH_VARIABLE (i) {
        lane sum = from[i];
        HP_EACH_STAGE (s)
            if (s < stage && hp_tableau[stage][s] != 0)
                sum += (h * hp_splat(hp_tableau[stage][s])) * slopes[s][i];
        point[i] = sum;
    }
}

HP_FUNCTION void hp_step_state(const hp_orbit *orbit, hp_workspace *work, hp_sum t, lane h,
                               const lane *from, lane *to, lane *error) {
    hp_vector slopes[HP_STAGES];
    HP_DECLARE_CONSTANTS(c, orbit);
    hp_find_stages(orbit, work, t, h);
    HP_EACH_STAGE (s) {
        const hp_sum time = hp_time_plus(t, hp_splat(hp_nodes[s]) * h);
        hp_vector point;
        hp_stage_point(s, h, from, slopes, point);
        hp_keep_middle(work, s, point);
        hp_recall_stage(orbit, work, s, HP_THE_STATE, point, c);
        hp_stage_rhs(c, time, point, slopes[s], work->linear[s]);
    }
    hp_keep_polynomials(orbit, work, HP_THE_STATE, h, from, slopes);
    HP_EACH_VARIABLE (i) {
        if (HP_ADAPTIVE)
            error[i] = hp_weighted_sum(HP_ERROR_ROW, slopes, i);
        to[i] = hp_variable_plus(orbit, work, i, from[i], hp_increment(h, slopes, i));
    }
}

/* `from` is vector k of the frame, which only matters with delays. */
HP_FUNCTION void hp_tangent_slopes(const hp_orbit *orbit, const hp_workspace *work, lane h, int k,
                                   const lane *from, hp_vector *slopes) {
    HP_DECLARE_CONSTANTS(c, orbit);
    HP_EACH_STAGE (s) {
        hp_vector point;
        if (s > 0)
            hp_stage_point(s, h, from, slopes, point);
        hp_recall_stage(orbit, work, s, k, s > 0 ? point : from, c);
        hp_stage_tangent(c, work->linear[s], s > 0 ? point : from, slopes[s]);
    }
}

HP_FUNCTION void hp_step_tangent(const hp_orbit *orbit, const hp_workspace *work, lane h,
                                 const lane *from, lane *to) {
    hp_vector slopes[HP_STAGES];
    hp_tangent_slopes(orbit, work, h, HP_NO_VECTOR, from, slopes);
    HP_EACH_VARIABLE (i)
        to[i] = from[i] + hp_increment(h, slopes, i);
}

#if HP_ADAPTIVE && HP_VECTORS > 0
/* One pass gives the vector, its error and its length, since a large system's slopes are slow to
 * read. */
HP_FUNCTION lane hp_try_tangent(const hp_orbit *orbit, hp_workspace *work, lane h, lane scale,
                                int k) {
    const lane *const from = orbit->frame[k];
    lane *const to = work->trial_frame[k];
    hp_vector slopes[HP_STAGES];
    hp_tangent_slopes(orbit, work, h, k, from, slopes);
    hp_keep_polynomials(orbit, work, k, h, from, slopes);
    lane squared_error = HP_ZERO, squared_length = HP_ZERO;
    HP_EACH_VARIABLE (i) {
        const lane error = scale * hp_weighted_sum(HP_ERROR_ROW, slopes, i);
        const lane trial = from[i] + hp_increment(h, slopes, i);
        to[i] = trial;
        squared_error += (orbit->metric[i] * error) * error;
        squared_length += (orbit->metric[i] * trial) * trial;
    }
    /* With delays the present is only a part of the vector, and may pass through 0. */
    if (HP_LAGS > 0)
        squared_length += hp_splat(HP_REAL_BYTES == 8 ? HP_REAL(1e-4) : HP_REAL(1e-2));
    return squared_error / (HP_MAY_COLLAPSE ? squared_length + HP_TINY : squared_length);
}
#endif

/* The trace of the Jacobian is the slope of the logarithm of a volume. */
HP_FUNCTION lane hp_step_log_volume(const hp_orbit *orbit, const hp_workspace *work, lane h,
                                    lane *error) {
    if (HP_TRACE_IS_CONSTANT) {
        if (HP_ADAPTIVE)
            *error = HP_ZERO;
        return h * hp_trace(orbit->input.constants, work->linear[0]);
    }
    hp_vector slopes[HP_STAGES];
    HP_EACH_STAGE (s)
        slopes[s][0] = hp_trace(orbit->input.constants, work->linear[s]);
    if (HP_ADAPTIVE)
        *error = hp_weighted_sum(HP_ERROR_ROW, slopes, 0);
    return hp_increment(h, slopes, 0);
}

HP_FUNCTION mask hp_step_overflows(hp_orbit *orbit, hp_sum t, lane h, const lane *from) {
    hp_vector point, slopes[HP_STAGES];
    mask overflows = hp_all_if(0);
    HP_NO_UNROLL
    for (int s = 0; s < HP_STAGES; s++) {
        const hp_sum time = hp_time_plus(t, hp_splat(hp_nodes[s]) * h);
        hp_stage_point(s, h, from, slopes, point);
        overflows = hp_or(overflows, hp_or(hp_orbit_beyond_bound(orbit, point),
                                           hp_orbit_overflows(orbit, time, point)));
        hp_rhs_at(orbit, time, point, slopes[s]);
    }
    return overflows;
}
