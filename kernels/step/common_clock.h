/* The bookkeeping of runs in which all lanes take the same steps: those of fixed.h and iterated.h.
 * The host has counted each segment's steps beforehand. */

#include "kernels/sweep/status.h"

/* The steps of one block. */
typedef struct {
    int steps;
    int stalls; /* whether max_steps ends the run after them */
    lane h;
} hp_block;

HP_FUNCTION void hp_common_clock_start(hp_orbit *orbit, const hp_sweep_arguments *arguments) {
    orbit->common_segment = 0;
    orbit->steps_left = arguments->steps[0];
}

HP_FUNCTION hp_block hp_block_open(hp_orbit *orbit, const hp_sweep_arguments *arguments,
                                   int most_steps) {
    /* A segment's last step may be shorter, so it is a block of its own. */
    const int is_last = orbit->steps_left == 1;
    const lane h =
        is_last ? orbit->input.settings[HP_IN_SEGMENT + orbit->common_segment] : orbit->step;
    hp_long steps = orbit->steps_left > 1 ? orbit->steps_left - 1 : orbit->steps_left;
    steps = steps < most_steps ? steps : most_steps;
    if (HP_IS_ON_DEVICE)
        steps = steps < arguments->longest_block ? steps : arguments->longest_block;
    const hp_long allowed = arguments->max_steps - orbit->steps_taken;
    const hp_block block = {(int)(steps > allowed ? allowed : steps), steps > allowed, h};
    if (HP_KEEPS_SPAN)
        orbit->span.taken = hp_all_if(0);
    hp_orbit_count_turns(orbit);
    return block;
}

/* Returns the orbits that are at the end of their segment, which is all or none. */
HP_FUNCTION mask hp_block_close(hp_orbit *orbit, hp_block block) {
    orbit->steps_taken += block.steps;
    orbit->steps_left -= block.steps;
    if (HP_RARELY(block.stalls))
        hp_orbit_end(orbit, hp_all_if(1), HP_POINT_STALLED);
    return hp_all_if(orbit->steps_left == 0);
}
