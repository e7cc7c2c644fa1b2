/* One explicit Runge-Kutta step of the state and of a tangent vector, for any tableau. The loops
 * over stages unroll, so the tableau's zeros cost nothing. */

#define HP_EACH_STAGE(s)                                                                           \
    HP_UNROLL                                                                                      \
    for (int(s) = 0; (s) < HP_STAGES; (s)++)

/* A row's weights count in units of its first, which saves each component a multiplication. */
HP_FUNCTION lane hp_unit_of(int row) {
    return hp_splat(hp_tableau[row][0]);
}

/* The sum of one row's weights times component i of the slopes, in that row's unit. */
HP_FUNCTION lane hp_weigh(int row, const hp_vector *slopes, int i) {
    lane sum = slopes[0][i];
    HP_EACH_STAGE (s)
        if (s > 0 && hp_tableau[row][s] != 0)
            sum += hp_splat(hp_tableau[row][s] / hp_tableau[row][0]) * slopes[s][i];
    return sum;
}

/* The compiler would fuse this with the next sum, and multiply-adds are what limits RK4. Doubling
 * is exact, so the bits are the same either way, except that Clang then fuses other pairs. */
HP_FUNCTION lane hp_twice(lane a) {
    a *= hp_splat(2);
#if defined(HP_HAS_SEPARATE_ADDERS) && HP_HAS_FEW_VARIABLES && !defined(__clang__)
    __asm__("" : "+v"(a));
#endif
    return a;
}

/* What a step adds to component i. */
HP_FUNCTION lane hp_increment(lane h, const hp_vector *k, int i) {
#if HP_METHOD == HP_METHOD_RK4
    /* Pairing the equal weights turns multiplications into additions, which have units to spare. */
    return h / hp_splat(6) * ((k[0][i] + k[3][i]) + hp_twice(k[1][i] + k[2][i]));
#else
    return (h * hp_unit_of(HP_SOLUTION_ROW)) * hp_weigh(HP_SOLUTION_ROW, k, i);
#endif
}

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

/* `to` may be `from`. */
HP_FUNCTION void hp_conclude(lane h, const lane *from, const hp_vector *slopes, lane *to) {
    HP_EACH_VARIABLE (i)
        to[i] = from[i] + hp_increment(h, slopes, i);
}

/* A step of the state, for which `to` may be `from`. It leaves in the workspace each stage's
 * linearisation, and what rounding has kept from the totals. `error` is per unit of time, and in
 * its row's unit. */
HP_FUNCTION void hp_step_from(const hp_orbit *orbit, hp_workspace *work, hp_sum t, lane h,
                              const lane *from, lane *to, lane *error) {
    hp_vector slopes[HP_STAGES];
    HP_EACH_STAGE (s) {
        hp_vector point;
        hp_stage_point(s, h, from, slopes, point);
        hp_stage_rhs(orbit->input.constants, hp_soon_after(t, hp_splat(hp_nodes[s]) * h), point,
                     slopes[s], work->linear[s]);
    }
    HP_EACH_VARIABLE (i) {
        if (HP_ADAPTIVE)
            error[i] = hp_weigh(HP_ERROR_ROW, slopes, i);
        const lane increment = hp_increment(h, slopes, i);
        if (hp_role(i) == HP_ROLE_TOTAL) {
            const hp_sum before = {from[i], orbit->carry[i]}, total = hp_add(before, increment);
            to[i] = total.high;
            work->trial_carry[i] = total.low;
        } else {
            to[i] = from[i] + increment;
        }
    }
}

HP_FUNCTION void hp_keep_carry(hp_orbit *orbit, const hp_workspace *work, mask accepted) {
    HP_EACH_VARIABLE (i)
        if (hp_role(i) == HP_ROLE_TOTAL)
            orbit->carry[i] = hp_select(accepted, work->trial_carry[i], orbit->carry[i]);
}

#if HP_KEEPS_SPAN
/* The state at some time inside the last step, by a shorter step from its start. That is as exact
 * as the step itself, and leaves the orbit alone. Returns the turns of hp_wrap. */
HP_OUT_OF_LINE lane hp_state_inside(hp_orbit *orbit, lane offset, lane *x) {
    HP_DECLARE_WORKSPACE(work, orbit);
    hp_vector error;
    orbit->effort_left--;
    hp_step_from(orbit, work, orbit->span.t, offset, orbit->span.from, x, error);
    return hp_wrap(orbit, x);
}
#endif

HP_FUNCTION void hp_tangent_slopes(const hp_orbit *orbit, const hp_workspace *work, lane h,
                                   const lane *from, hp_vector *slopes) {
    HP_EACH_STAGE (s) {
        hp_vector point;
        if (s > 0)
            hp_stage_point(s, h, from, slopes, point);
        hp_stage_tangent(orbit->input.constants, work->linear[s], s > 0 ? point : from, slopes[s]);
    }
}

/* The trace of the Jacobian is the slope of the log of a volume. Returns what the step adds. */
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
        *error = hp_weigh(HP_ERROR_ROW, slopes, 0);
    return hp_increment(h, slopes, 0);
}
