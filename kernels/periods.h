/* Keeps an orbit's last hits, which have had the most time to converge, for returns.h. An analysis
 * for events.h. */

#define HP_STATUS_IN_VAIN HP_POINT_OK

typedef struct {
    hp_orbit orbit;
    hp_watch watch;
    lane next_row, rows; /* of the ring; how many are filled */
    lane travel;         /* of a leading angle, in this batch */
    hp_trend trend;
    hp_vector match; /* how near each variable must come back */
    lane fields[HP_PERIODS_TREND + HP_TREND_FIELDS];
} hp_record;

HP_FUNCTION void hp_tally_start(hp_record *record, const hp_launch *launch) {
    (void)launch;
    record->next_row = record->rows = record->travel = HP_ZERO;
    record->fields[HP_PERIODS_PERIOD] = HP_ZERO;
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

/* The default hits are the maxima of the leading variable. An angle that has gone round for a whole
 * batch without one is rotating, and from then on its turns are the hits. */
HP_FUNCTION void hp_follow_rotation(hp_record *record, mask arrived) {
#if HP_TAKES_TURNS
    hp_orbit *const orbit = &record->orbit;
    hp_watch *const watch = &record->watch;
    record->travel += hp_select(orbit->span.taken, hp_abs(watch->value) * orbit->span.h, HP_ZERO);
    if (!HP_RARELY(hp_any(arrived)))
        return;
    const lane batch = orbit->input.settings[HP_IN_BATCH];
    const mask rotates = hp_and(hp_lt(hp_period_of(orbit, HP_LEADING), record->travel),
                                hp_lt(HP_LITERAL(0.9) * batch, orbit->t.high - watch->last_hit));
    const mask begins = hp_unless(hp_and(arrived, rotates), orbit->takes_turns);
    orbit->takes_turns = hp_or(orbit->takes_turns, begins);
    hp_watch_take_up_section(watch, orbit, begins);
    hp_set_where(begins, &record->rows, HP_ZERO);
    hp_set_where(arrived, &record->travel, HP_ZERO);
#else
    (void)record, (void)arrived;
#endif
}

HP_FUNCTION void hp_tally_step(hp_record *record, mask arrived) {
    hp_trend_sample(&record->orbit);
    hp_follow_rotation(record, arrived);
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
