/* Blocks of equal steps: iterations of a map, or classic RK4. */

#if HP_METHOD == HP_METHOD_MAP

/* One iteration can collapse the frame, so each is a block. */
#define HP_BLOCK_STEPS 1

HP_FUNCTION void hp_orbit_step(hp_orbit *orbit, lane h) {
    (void)h;
    hp_vector image;
    hp_rhs(orbit->input.constants, orbit->t, orbit->x, image, orbit->linear[0]);
    hp_copy(orbit->x, image);
    HP_UNROLL_SMALL
    for (int k = 0; k < HP_VECTORS; k++) {
        hp_tangent(orbit->input.constants, orbit->linear[0], orbit->frame[k], image);
        hp_copy(orbit->frame[k], image);
    }
}

#else

/* A decaying direction keeps at least 0.27 of its length in an RK4 step. In this many, the frame
 * loses its last digit only if the step is far too long for that direction anyway. */
#define HP_BLOCK_STEPS (HP_REAL_BYTES == 8 ? 32 : 12)

HP_FUNCTION void hp_orbit_step(hp_orbit *orbit, lane h) {
    hp_step_state(orbit, h, orbit->x, 0);
    HP_UNROLL_SMALL
    for (int k = 0; k < HP_VECTORS; k++)
        hp_step_tangent(orbit, h, orbit->frame[k], orbit->frame[k], 0);
    if (HP_TRACE)
        orbit->log_volume += h * hp_weigh_trace(orbit, HP_SOLUTION_ROW);
}

#endif

/* Takes one block of steps. Returns the orbits that are at the end of their segment. */
HP_FUNCTION mask hp_orbit_run_block(hp_orbit *orbit, const hp_sweep_arguments *arguments) {
    /* A segment's last step may be shorter, so it is a block of its own. */
    const int is_last = orbit->steps_left == 1;
    const lane h =
        is_last ? orbit->input.settings[HP_IN_SEGMENT + orbit->common_segment] : orbit->step;
    hp_long steps = orbit->steps_left > 1 ? orbit->steps_left - 1 : orbit->steps_left;
    steps = steps < HP_BLOCK_STEPS ? steps : HP_BLOCK_STEPS;
    const hp_long allowed = arguments->max_steps - orbit->steps_taken;
    const int stalls = steps > allowed;
    steps = stalls ? allowed : steps;
    for (hp_long i = 0; i < steps; i++) {
        hp_orbit_step(orbit, h);
        orbit->t = hp_add(orbit->t, h);
        hp_orbit_check(orbit);
    }
    orbit->steps_taken += steps;
    orbit->steps_left -= steps;
    if (HP_RARELY(stalls))
        hp_orbit_end(orbit, hp_all_if(1), HP_POINT_STALLED);
    return hp_all_if(orbit->steps_left == 0);
}
