/* Locates the events in each step. This layer lies between the steps and the analyses.
 *
 * An event that an analysis takes note of is a hit. The file HP_DETECTOR finds one sort of them:
 * section.h the crossings of a section, clock.h the ticks of a clock, and iterations.h each
 * iteration of a map. It defines a hp_detector, which lasts from step to step in the record, a
 * hp_search, which lasts for one step, and these:
 *
 *   hp_detector_start
 *   hp_search_start    follows each step; `is_last` are the orbits whose run ends with it
 *   hp_search_next     sets search->hit.found, which may be empty, or returns 0 at the step's end
 *   hp_search_locate   sets the hit's time and state, for the chosen orbits
 *   hp_find_idle       returns whether some orbits will have no more hits, and if so, which
 *
 * An analysis calls hp_step_and_search, and then hp_next_hit until that returns 0. It may have
 * tangent vectors too. With adaptive steps, hp_cut_step takes an orbit and its vectors back to a
 * hit. */

#include "kernels/events/hit.h"
#include "kernels/step/steps.h"

#include HP_DETECTOR

/* Takes one step, which is a whole block here, and opens the search in it. Returns the orbits that
 * are at the end of their segment. */
HP_FUNCTION mask hp_step_and_search(hp_search *search, hp_detector *detector, hp_orbit *orbit,
                                    const hp_sweep_arguments *arguments) {
    const mask at_end = hp_run_block(orbit, arguments);
    const mask is_last = hp_and(at_end, hp_eq(orbit->segment, hp_splat(HP_BATCHES)));
    const mask taken = hp_and(orbit->span.taken, hp_orbit_running(orbit));
    hp_search_start(search, detector, orbit,
                    HP_SETTLES_FLOW ? hp_and_not(taken, orbit->is_aside) : taken, is_last);
    return at_end;
}

/* Whether some orbit has another hit in this step. search->hit.found then says which. */
HP_FUNCTION int hp_next_hit(hp_search *search, hp_detector *detector, hp_orbit *orbit) {
    while (hp_search_next(search, detector, orbit))
        if (hp_any(search->hit.found))
            return 1;
    return 0;
}

/* An orbit at rest ends as OK, and one that has waited too long ends with this status. */
HP_FUNCTION void hp_end_idle(hp_orbit *orbit, hp_idle idle, int status) {
    hp_orbit_end_early(orbit, idle.rests, orbit->t, orbit->x);
    hp_orbit_end(orbit, idle.has_timed_out, status);
}

/* Takes the orbits that were at the end of a segment, and still run, on to the next. */
HP_FUNCTION void hp_finish_step(hp_orbit *orbit, mask at_end, const hp_sweep_arguments *arguments) {
    const mask arrived = hp_and(at_end, hp_orbit_running(orbit));
    if (HP_RARELY(hp_any(arrived)))
        hp_orbit_next_segment(orbit, arrived, arguments);
}
