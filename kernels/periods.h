/* Keeps an orbit's last hits, which have had the most time to converge, and at the end looks back
 * through them for the last state. An analysis for events.h. */

#define HP_STATUS_IN_VAIN HP_POINT_OK

typedef struct {
    hp_orbit orbit;
    hp_watch watch;
    lane next_row, rows; /* of the ring; how many are filled */
    hp_trend trend;
    hp_vector match; /* how near each variable must come back */
    lane fields[HP_PERIODS_TREND + HP_TREND_FIELDS];
} hp_record;

HP_FUNCTION void hp_tally_start(hp_record *record, const hp_launch *launch) {
    (void)launch;
    record->next_row = record->rows = record->fields[HP_PERIODS_PERIOD] = HP_ZERO;
    HP_EACH_VARIABLE (i)
        record->match[i] = HP_ZERO;
    hp_trend_start(&record->trend, record->fields + HP_PERIODS_TREND);
}

HP_FUNCTION void hp_tally_hit(hp_record *record, hp_search *search, const hp_launch *launch) {
    hp_orbit *const orbit = &record->orbit;
    const lane ring = hp_count(launch, HP_PERIODS_RING);
    mask kept = search->hit.found;
    /* Only a map knows beforehand which hits are the last. The margin is for rounding. */
    if (HP_METHOD == HP_METHOD_MAP) {
        const lane end = HP_LITERAL(0.99999) * orbit->input.settings[HP_IN_DURATION];
        kept = hp_and(kept, hp_le(end - ring, orbit->t.high));
        if (!hp_any(kept))
            return;
    }
    hp_search_locate(search, orbit, kept);
    hp_store_row(launch, kept, record->next_row, search->hit.x, HP_VARIABLES);
    const lane next_row = record->next_row + hp_one_where(kept);
    record->next_row = hp_select(hp_lt(next_row, ring), next_row, HP_ZERO);
    record->rows = hp_smaller(record->rows + hp_one_where(kept), ring);
}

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

HP_FUNCTION mask hp_states_match(const hp_record *record, const lane *a, const lane *b) {
    mask all = hp_all_if(1);
    HP_EACH_VARIABLE (i) {
        const lane distance = hp_abs(hp_difference(&record->orbit, i, a[i], b[i]));
        if (hp_must_return(i))
            all = hp_and(all, hp_le(distance, record->match[i]));
    }
    return all;
}

/* A chaotic orbit also comes near itself now and then, but hardly twice in a row. */
HP_OUT_OF_LINE void hp_tally_end(hp_record *record, const hp_launch *launch) {
    hp_vector last, earlier, earliest;
    mask open = hp_look_back(record, launch, HP_ZERO, last);
    for (hp_long count = 1; count <= launch->arguments->counts[HP_PERIODS_LONGEST] && hp_any(open);
         count++) {
        const lane period = hp_splat((real)count);
        open = hp_and(open, hp_look_back(record, launch, period, earlier));
        mask returns = hp_and(open, hp_states_match(record, last, earlier));
        if (!hp_any(returns))
            continue;
        const mask can_confirm = hp_look_back(record, launch, period + period, earliest);
        returns =
            hp_unless(returns, hp_unless(can_confirm, hp_states_match(record, earlier, earliest)));
        record->fields[HP_PERIODS_PERIOD] += hp_select(returns, period, HP_ZERO);
        open = hp_unless(open, returns);
    }
}

/* A match that the user gave stands alone. */
HP_OUT_OF_LINE void hp_set_match(hp_record *record, mask chosen) {
    const lane *const settings = record->orbit.input.settings;
    const lane share = settings[HP_PERIODS_RELATIVE_MATCH];
    hp_vector match;
    hp_orbit_jitter(&record->orbit, match);
    for (int i = 0; i < HP_VARIABLES; i++)
        match[i] = hp_select(hp_lt(HP_ZERO, share), share * record->trend.range[i] + match[i],
                             settings[HP_PERIODS_MATCH]);
    hp_copy_where(chosen, record->match, match);
}

HP_FUNCTION void hp_tally_step(hp_record *record, mask arrived) {
    hp_trend_sample(&record->orbit);
    if (!HP_RARELY(hp_any(arrived)))
        return;
    hp_trend_close_segment(&record->trend, &record->orbit, record->fields + HP_PERIODS_TREND,
                           arrived);
    hp_set_match(record, arrived);
}

/* The rest of the run would show nothing new, but it counts in the observables' means. */
HP_FUNCTION void hp_tally_rest(hp_record *record, mask chosen) {
    hp_orbit *const orbit = &record->orbit;
    const lane time_left = orbit->input.settings[HP_IN_DURATION] - hp_value(orbit->t);
    hp_observe_still(orbit, chosen, orbit->t, hp_larger(time_left, HP_ZERO));
    hp_trend_note_rest(record->fields + HP_PERIODS_TREND, chosen);
}
