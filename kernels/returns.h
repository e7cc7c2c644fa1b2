/* Looks back through an orbit's last hits for its last state. A part of periods.h. */

/* This many misses in a row that rise are no noise. */
enum { HP_RISES_OF_DEPARTURE = 12 };

/* The state this many hits before the last. Returns the orbits that have had that many. */
HP_OUT_OF_LINE mask hp_look_back(const hp_record *record, const hp_launch *launch, lane hits,
                                 lane *x) {
    const mask is_known = hp_lt(hits, record->rows);
    const lane row = record->next_row - HP_ONE - hits;
    const lane wrapped =
        row + hp_select(hp_lt(row, HP_ZERO), hp_count(launch, HP_PERIODS_RING), HP_ZERO);
    hp_load_row(launch, is_known, wrapped, x, HP_VARIABLES);
    return is_known;
}

/* Sets each variable's miss. Returns the orbits in which all are within the match. */
HP_FUNCTION mask hp_states_match(const hp_record *record, const lane *a, const lane *b,
                                 lane *misses) {
    mask all = hp_all_if(1);
    HP_EACH_VARIABLE (i) {
        const lane distance = hp_abs(hp_difference(&record->orbit, i, a[i], b[i]));
        misses[i] = hp_must_return(i) ? distance : HP_ZERO;
        all = hp_and(all, hp_le(misses[i], record->match[i]));
    }
    return all;
}

/* The orbits that only linger near a cycle: some variable's miss has risen from period to period,
 * ever since it came near. So it is with chaos beside an unstable cycle, and with a population that
 * is on its way back from a deep dip, whose misses are large only beside its own size. */
HP_OUT_OF_LINE mask hp_is_departing(const hp_record *record, const hp_launch *launch, lane period,
                                    mask chosen) {
    const lane share = record->orbit.input.settings[HP_PERIODS_RELATIVE_MATCH];
    hp_vector last, later, earlier, latest_misses, misses;
    hp_vector rising; /* the miss after this one, or 0 once the misses have failed to rise */
    hp_look_back(record, launch, HP_ZERO, last);
    hp_look_back(record, launch, period, later);
    hp_states_match(record, last, later, latest_misses);
    hp_copy(rising, latest_misses);
    mask is_near = chosen, has_run_out = hp_all_if(0);
    HP_NO_UNROLL
    for (int back = 2; back < 2 + HP_RISES_OF_DEPARTURE && hp_any(is_near); back++) {
        const mask is_known = hp_look_back(record, launch, hp_splat((real)back) * period, earlier);
        has_run_out = hp_or(has_run_out, hp_unless(is_near, is_known));
        is_near =
            hp_and(hp_and(is_near, is_known), hp_states_match(record, later, earlier, misses));
        for (int i = 0; i < HP_VARIABLES; i++)
            hp_set_where(is_near, &rising[i],
                         hp_select(hp_lt(misses[i], rising[i]), misses[i], HP_ZERO));
        hp_copy(later, earlier);
    }
    mask departs = hp_all_if(0);
    for (int i = 0; i < HP_VARIABLES; i++) {
        const mask is_large = hp_lt(HP_LITERAL(0.25) * record->match[i], latest_misses[i]);
        const mask is_large_for_size = hp_lt(share * hp_abs(last[i]), latest_misses[i]);
        const mask matters = hp_or(is_large, hp_unless(is_large_for_size, has_run_out));
        departs = hp_or(departs, hp_and(matters, hp_lt(HP_ZERO, rising[i])));
    }
    return hp_and(hp_and(chosen, departs), hp_lt(HP_ZERO, share));
}

/* All the states of a deep dip would match. So a variable that keeps its sign, and has come back
 * from such a dip before, must return to within this share of its own size. */
#define HP_MATCH_IN_DIP HP_LITERAL(0.01)

HP_OUT_OF_LINE void hp_narrow_match_in_dips(hp_record *record, const hp_launch *launch,
                                            const lane *last, mask chosen) {
    chosen =
        hp_and(chosen, hp_lt(HP_ZERO, record->orbit.input.settings[HP_PERIODS_RELATIVE_MATCH]));
    HP_NO_UNROLL
    for (int i = 0; i < HP_VARIABLES; i++) {
        const lane narrow = HP_MATCH_IN_DIP * hp_abs(last[i]);
        mask is_candidate = hp_and(chosen, hp_lt(narrow, record->match[i]));
        mask was_up = hp_all_if(0), came_back = was_up;
        for (hp_long back = 1;
             back < launch->arguments->counts[HP_PERIODS_RING] && hp_any(is_candidate); back++) {
            hp_vector x;
            const mask is_known = hp_look_back(record, launch, hp_splat((real)back), x);
            const lane size = HP_MATCH_IN_DIP * hp_sign(last[i]) * x[i];
            is_candidate = hp_unless(is_candidate, hp_and(is_known, hp_le(size, HP_ZERO)));
            came_back =
                hp_or(came_back, hp_and(hp_and(is_known, was_up), hp_le(size, record->match[i])));
            was_up = hp_or(was_up, hp_and(is_known, hp_lt(record->match[i], size)));
        }
        hp_set_where(hp_and(is_candidate, came_back), &record->match[i], narrow);
    }
}

/* A chaotic orbit also comes near itself now and then, but hardly twice in a row. */
HP_OUT_OF_LINE void hp_tally_end(hp_record *record, const hp_launch *launch) {
    hp_vector last, earlier, earliest, misses;
    mask open = hp_look_back(record, launch, HP_ZERO, last);
    hp_narrow_match_in_dips(record, launch, last, open);
    for (hp_long count = 1; count <= launch->arguments->counts[HP_PERIODS_LONGEST] && hp_any(open);
         count++) {
        const lane period = hp_splat((real)count);
        open = hp_and(open, hp_look_back(record, launch, period, earlier));
        mask returns = hp_and(open, hp_states_match(record, last, earlier, misses));
        if (!hp_any(returns))
            continue;
        const mask can_confirm = hp_look_back(record, launch, period + period, earliest);
        const mask confirms = hp_states_match(record, earlier, earliest, misses);
        returns = hp_unless(returns, hp_unless(can_confirm, confirms));
        const mask departs = hp_is_departing(record, launch, period, hp_and(returns, can_confirm));
        record->fields[HP_PERIODS_PERIOD] +=
            hp_select(hp_unless(returns, departs), period, HP_ZERO);
        open = hp_unless(open, returns);
    }
}
