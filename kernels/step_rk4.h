/* Steps of classic RK4, for step_fixed.h. */

/* A decaying direction keeps at least 0.27 of its length in an RK4 step. In this many, the frame
 * loses its last digit only if the step is far too long for that direction anyway. */
#ifndef HP_BLOCK_STEPS
#define HP_BLOCK_STEPS (HP_REAL_BYTES == 8 ? 32 : 12)
#endif

HP_FUNCTION void hp_orbit_step(hp_orbit *orbit, hp_sum t, lane h) {
    HP_DECLARE_WORKSPACE(work, orbit);
    hp_step_from(orbit, work, t, h, orbit->x, orbit->x, 0);
    hp_keep_carry(orbit, work, hp_all_if(1));
    HP_UNROLL_SMALL
    for (int k = 0; k < HP_VECTORS; k++) {
        hp_vector slopes[HP_STAGES];
        hp_tangent_slopes(orbit, work, h, orbit->frame[k], slopes);
        hp_conclude(h, orbit->frame[k], slopes, orbit->frame[k]);
    }
    if (HP_TRACE)
        orbit->log_volume += hp_step_log_volume(orbit, work, h, 0);
}

/* A blow-up can pass the bound, overflow and turn to NaN within one step. Its stages, taken again,
 * tell it from an orbit that left the equations' domain. */
HP_OUT_OF_LINE void hp_orbit_end_blow_ups(hp_orbit *orbit, const lane *before, hp_sum t, lane h) {
    const mask lost = hp_and(hp_orbit_running(orbit), hp_orbit_is_lost(orbit));
    if (!hp_any(lost))
        return;
    hp_vector point, slope;
    hp_copy(point, before);
    for (int s = 0; s < HP_STAGES; s++) {
        const hp_sum time = hp_soon_after(t, hp_splat(hp_nodes[s]) * h);
        for (int i = 0; s > 0 && i < HP_VARIABLES; i++)
            point[i] = before[i] + h * hp_splat(hp_tableau[s][s - 1]) * slope[i];
        const mask has_left =
            hp_or(hp_orbit_beyond_bound(orbit, point), hp_orbit_overflows(orbit, time, point));
        hp_orbit_end(orbit, hp_and(lost, has_left), HP_POINT_ESCAPED);
        hp_rhs_at(orbit, time, point, slope);
    }
}

HP_FUNCTION void hp_orbit_take_steps(hp_orbit *orbit, int steps, lane h) {
    for (int taken = 0; taken < steps;) {
        hp_vector before;
        hp_sum t;
        int may_stray;
        const int is_watched = hp_closure_is_open(orbit);
        /* Without observables this loop calls nothing, so that the state stays in registers. */
        do {
            hp_copy(before, orbit->x);
            t = hp_soon_after(orbit->t, hp_splat((real)taken++) * h);
            hp_span_open(orbit, hp_orbit_running(orbit), t, h);
            hp_orbit_step(orbit, t, h);
            may_stray = hp_any(hp_orbit_settle(orbit));
            hp_observe_step(orbit);
        } while (!may_stray && !is_watched && taken < steps);
        if (HP_RARELY(may_stray)) {
            hp_orbit_end_blow_ups(orbit, before, t, h);
            hp_orbit_end_strays(orbit);
        }
        if (HP_RARELY(is_watched))
            hp_closure_follow(orbit, hp_soon_after(t, h));
    }
    orbit->t = hp_add(orbit->t, hp_splat((real)steps) * h);
}
