/* The stepper (stepper.h) of stiffly accurate Rosenbrock methods. Each stage s solves
 *
 *   (I / (h gamma) - J) k_s = f(t + node_s h, x + sum a_sj k_j) + sum c_sj k_j / h + h d_s df/dt
 *
 * with one factorisation and no iteration, so lanes stay together. The last k is the error, and
 * takes the last stage's point to the solution. hp_tableau has the rows of a, then those of c, and
 * then d, whose first entry is gamma.
 *
 * Tangent vectors and volumes are further variables of the same method. Their rows of the Jacobian
 * are second derivatives, which hp_stiff_tangent applies. */

#include "kernels/step/tableau.h"
#include "kernels/step/totals.h"
#include "kernels/sweep/status.h"

#define HP_C_ROW(s) (HP_STAGES + (s))
enum { HP_D_ROW = 2 * HP_STAGES };
#define HP_LAST_STAGE (HP_STAGES - 1)
#define HP_EACH_STAGE(s)                                                                           \
    HP_UNROLL_SMALL                                                                                \
    for (int(s) = 0; (s) < HP_STAGES; (s)++)
#define HP_EACH_FROM(i, first, end)                                                                \
    HP_UNROLL_SMALL                                                                                \
    for (int(i) = (first); (i) < (end); (i)++)

/* A long step would damp a growing direction. Volumes may grow by this many factors e in one. */
#define HP_MOST_EXPANSION HP_LITERAL(2.0)

HP_FUNCTION lane hp_error_unit(lane h) {
    (void)h;
    return HP_ONE;
}

/* Sets the columns of I / (h gamma) - J, and returns the trace of J. */
HP_FUNCTION lane hp_set_matrix(const hp_orbit *orbit, hp_workspace *work, lane h) {
    const lane shift = HP_ONE / (h * hp_splat(hp_tableau[HP_D_ROW][0]));
    lane trace = HP_ZERO;
    work->fastest_rate = HP_ZERO;
    HP_EACH_VARIABLE (j) {
        hp_vector axis;
        HP_EACH_VARIABLE (i)
            axis[i] = i == j ? -HP_ONE : HP_ZERO;
        lane *const column = work->matrix[j];
        hp_stage_tangent(orbit->input.constants, work->linear[0], axis, column);
        /* A slope that is infinite, as that of a root at 0, holds only at that point. */
        HP_EACH_VARIABLE (i)
            column[i] = hp_finite_or_zero(column[i]);
        trace -= column[j];
        work->fastest_rate = hp_fast_max(hp_abs(column[j]), work->fastest_rate);
        column[j] += shift;
    }
    return trace;
}

/* An LDU factorisation in place, with the inverse of D. It exchanges no rows, which would
 * depend on the units and differ from lane to lane. A bad pivot shows in the step's error, and a
 * shorter step has a larger diagonal. Returns the orbits whose determinant is negative. */
HP_FUNCTION mask hp_factor_matrix(hp_vector *columns) {
    mask is_negative = hp_all_if(0);
    HP_EACH_VARIABLE (j) {
        const lane inverse = columns[j][j] = HP_ONE / columns[j][j];
        is_negative = hp_xor(is_negative, hp_lt(inverse, HP_ZERO));
        HP_EACH_FROM (i, j + 1, HP_VARIABLES)
            columns[j][i] *= inverse;
        HP_EACH_FROM (later, j + 1, HP_VARIABLES) {
            HP_EACH_FROM (i, j + 1, HP_VARIABLES)
                columns[later][i] -= columns[j][i] * columns[later][j];
            columns[later][j] *= inverse;
        }
    }
    return is_negative;
}

HP_FUNCTION void hp_solve(const hp_vector *columns, lane *vector) {
    HP_EACH_VARIABLE (j)
        HP_EACH_FROM (i, j + 1, HP_VARIABLES)
            vector[i] -= columns[j][i] * vector[j];
    HP_EACH_VARIABLE (j)
        vector[j] *= columns[j][j];
    HP_EACH_VARIABLE (back) {
        const int j = HP_VARIABLES - 1 - back;
        HP_EACH_FROM (i, 0, j)
            vector[i] -= columns[j][i] * vector[j];
    }
}

/* One row of the tableau times component i of the stages before s. */
HP_FUNCTION lane hp_earlier_sum(int row, int s, const hp_vector *stages, int i) {
    lane sum = s > 0 ? hp_splat(hp_tableau[row][0]) * stages[0][i] : HP_ZERO;
    HP_EACH_FROM (j, 1, s)
        sum += hp_splat(hp_tableau[row][j]) * stages[j][i];
    return sum;
}

/* Component i of where stage s takes the slope. The newest stage comes last, as the next one waits
 * for it. */
HP_FUNCTION lane hp_stage_point(int s, const lane *from, const hp_vector *stages, int i) {
    lane sum = from[i];
    HP_EACH_FROM (j, 0, s)
        sum += hp_splat(hp_tableau[s][j]) * stages[j][i];
    return sum;
}

HP_FUNCTION lane hp_increment(const hp_vector *stages, int i) {
    return hp_earlier_sum(HP_LAST_STAGE, HP_LAST_STAGE, stages, i) + stages[HP_LAST_STAGE][i];
}

/* A step that would hide an instability gets an infinite error. */
HP_FUNCTION void hp_step_state(const hp_orbit *orbit, hp_workspace *work, hp_sum t, lane h,
                               const lane *from, lane *to, lane *error) {
    h = hp_fast_max(h, HP_TINY); /* a look inside a step may be at its very start */
    const lane *const constants = orbit->input.constants, per_h = HP_ONE / h;
    hp_vector *const stages = work->stages;
    lane drift[HP_VARIABLES + 1]; /* df/dt */
    hp_stage_rhs(constants, t, from, stages[0], work->linear[0]);
    hp_stiff_rhs(constants, t, from, drift, work->curvature);
    const lane trace = hp_set_matrix(orbit, work, h);
    const mask hides = hp_or(hp_factor_matrix(work->matrix), hp_lt(HP_MOST_EXPANSION, h * trace));
    HP_EACH_STAGE (s) {
        hp_vector point;
        HP_EACH_VARIABLE (i)
            point[i] = hp_stage_point(s, from, stages, i);
        hp_keep_middle(work, s, point);
        if (s > 0)
            hp_stage_rhs(constants, hp_time_plus(t, hp_splat(hp_nodes[s]) * h), point, stages[s],
                         work->linear[s]);
        HP_EACH_VARIABLE (i) {
            if (s > 0)
                stages[s][i] += per_h * hp_earlier_sum(HP_C_ROW(s), s, stages, i);
            if (HP_IS_DRIVEN)
                stages[s][i] +=
                    (h * hp_splat(hp_tableau[HP_D_ROW][s])) * hp_finite_or_zero(drift[i]);
        }
        hp_solve(work->matrix, stages[s]);
    }
    HP_EACH_VARIABLE (i) {
        error[i] = hp_select(hides, HP_INFINITE, stages[HP_LAST_STAGE][i]);
        to[i] = hp_variable_plus(orbit, work, i, from[i], hp_increment(stages, i));
    }
}

/* How J times a vector, and then the trace, change along stage s of the state. */
HP_STAGE_FUNCTION void hp_stage_curvature(const hp_orbit *orbit, const hp_workspace *work, int s,
                                          lane h, const lane *vector, lane *changes) {
    lane input[2 * HP_VARIABLES + 1];
    hp_copy(input, vector);
    hp_copy(input + HP_VARIABLES, work->stages[s]);
    input[HP_VARIABLES + HP_VARIABLES] = h * hp_splat(hp_tableau[HP_D_ROW][s]);
    hp_stiff_tangent(orbit->input.constants, work->curvature, input, changes);
}

HP_FUNCTION void hp_step_tangent_and_error(const hp_orbit *orbit, const hp_workspace *work, lane h,
                                           const lane *from, lane *to, lane *error) {
    const lane per_h = HP_ONE / hp_fast_max(h, HP_TINY);
    hp_vector stages[HP_STAGES];
    HP_EACH_STAGE (s) {
        hp_vector point;
        lane changes[HP_VARIABLES + 1];
        HP_EACH_VARIABLE (i)
            point[i] = hp_stage_point(s, from, stages, i);
        hp_stage_tangent(orbit->input.constants, work->linear[s], point, stages[s]);
        hp_stage_curvature(orbit, work, s, h, from, changes);
        HP_EACH_VARIABLE (i)
            stages[s][i] += changes[i] + per_h * hp_earlier_sum(HP_C_ROW(s), s, stages, i);
        hp_solve(work->matrix, stages[s]);
    }
    HP_EACH_VARIABLE (i) {
        error[i] = stages[HP_LAST_STAGE][i];
        to[i] = from[i] + hp_increment(stages, i);
    }
}

HP_FUNCTION void hp_step_tangent(const hp_orbit *orbit, const hp_workspace *work, lane h,
                                 const lane *from, lane *to) {
    hp_vector error;
    hp_step_tangent_and_error(orbit, work, h, from, to, error);
}

/* A step may take many factors e off a volume, so the error is given beside what it adds. */
HP_FUNCTION lane hp_step_log_volume(const hp_orbit *orbit, const hp_workspace *work, lane h,
                                    lane *error) {
    const lane gamma = hp_splat(hp_tableau[HP_D_ROW][0]);
    hp_vector stages[HP_STAGES];
    HP_EACH_STAGE (s) {
        lane changes[HP_VARIABLES + 1];
        hp_stage_curvature(orbit, work, s, h, work->stages[s], changes);
        const lane slope =
            hp_trace(orbit->input.constants, work->linear[s]) + changes[HP_VARIABLES];
        stages[s][0] = gamma * (h * slope + hp_earlier_sum(HP_C_ROW(s), s, stages, 0));
    }
    const lane increment = hp_increment(stages, 0);
    *error = stages[HP_LAST_STAGE][0] / (HP_ONE + hp_abs(increment));
    return increment;
}
