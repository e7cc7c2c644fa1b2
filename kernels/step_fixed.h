/* Blocks of equal steps, which the file before this one takes. */

enum { HP_STEPS_PER_DIP_CHECK = 32 }; /* of a flow */

HP_FUNCTION void hp_steps_start(hp_orbit *orbit, const hp_sweep_arguments *arguments) {
    orbit->common_segment = 0;
    orbit->steps_left = arguments->steps[0];
#if HP_METHOD == HP_METHOD_MAP
    hp_digits_start(orbit);
#endif
}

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
    if (HP_KEEPS_SPAN)
        orbit->span.taken = hp_all_if(0);
    hp_orbit_count_turns(orbit);
#if HP_METHOD != HP_METHOD_MAP
    if (orbit->steps_taken % HP_STEPS_PER_DIP_CHECK < HP_BLOCK_STEPS)
        hp_dips_check(orbit);
#endif
    hp_orbit_take_steps(orbit, (int)steps, h);
    orbit->steps_taken += steps;
    orbit->steps_left -= steps;
    if (HP_METHOD == HP_METHOD_MAP && HP_RARELY(orbit->steps_left == 0))
        hp_dips_check(orbit);
    if (HP_RARELY(stalls))
        hp_orbit_end(orbit, hp_all_if(1), HP_POINT_STALLED);
    return hp_all_if(orbit->steps_left == 0);
}
