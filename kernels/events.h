/* Runs an analysis of hits, one step in each block.
 *
 * A hits_*.h finds them. Its hp_watch lasts from step to step, and its hp_search for one step:
 *
 *   hp_search_start   follows each step; `is_last` are the orbits whose run ends with it
 *   hp_search_on      sets hit.found, which may be empty, or returns 0 once the step has no more
 *   hp_search_locate  sets the hit's time and state
 *
 * The analysis supplies hp_record (with `orbit`, `watch` and `fields`), HP_STATUS_IN_VAIN for an
 * orbit whose next hit never comes, and:
 *
 *   hp_tally_start
 *   hp_tally_hit      for each hit in turn
 *   hp_tally_step     after the hits of each step; `arrived` are at the end of a segment
 *   hp_tally_rest     for flows that have come to rest, just before they end
 *   hp_tally_end      once all the orbits have ended */

HP_FUNCTION void hp_start_record(hp_record *record, const hp_launch *launch) {
    hp_watch_start(&record->watch, &record->orbit);
    hp_tally_start(record, launch);
}

/* Ends the orbits that will cross no more. */
HP_FUNCTION void hp_end_idle(hp_record *record) {
#ifdef HP_WATCHES_SECTION
    hp_orbit *const orbit = &record->orbit;
    hp_watch *const watch = &record->watch;
    watch->last_hit = hp_select(hp_orbit_measuring(orbit), watch->last_hit, orbit->t.high);
    const mask rests = hp_and(hp_orbit_running(orbit), hp_rest_is_final(&watch->rest, orbit));
    const mask in_vain =
        hp_and(hp_orbit_running(orbit),
               hp_lt(orbit->input.settings[HP_IN_PATIENCE], orbit->t.high - watch->last_hit));
    if (!HP_RARELY(hp_any(hp_or(rests, in_vain))))
        return;
    hp_tally_rest(record, rests);
    hp_orbit_end_early(orbit, rests, orbit->t, orbit->x);
    hp_orbit_end(orbit, in_vain, HP_STATUS_IN_VAIN);
#else
    (void)record;
#endif
}

HP_FUNCTION void hp_advance_record(hp_record *record, const hp_launch *launch) {
    hp_orbit *const orbit = &record->orbit;
    const mask at_end = hp_orbit_run_block(orbit, launch->arguments);
    const mask is_last = hp_and(at_end, hp_eq(orbit->segment, hp_splat(HP_BATCHES)));
    hp_search search;
    hp_search_start(&search, &record->watch, orbit,
                    hp_and(orbit->span.taken, hp_orbit_running(orbit)), is_last);
    while (hp_search_on(&search, &record->watch, orbit))
        if (hp_any(search.hit.found))
            hp_tally_hit(record, &search, launch);
    hp_end_idle(record);
    const mask arrived = hp_and(at_end, hp_orbit_running(orbit));
    hp_tally_step(record, arrived);
    if (HP_RARELY(hp_any(arrived)))
        hp_orbit_next_segment(orbit, arrived, launch->arguments);
    if (HP_RARELY(!hp_any(hp_orbit_running(orbit))))
        hp_tally_end(record, launch);
}
