/* The analysis (entry.c) of periods. It keeps an orbit's last hits, which have had the most time to
 * converge, and at the end looks back through them for the last state (returns.h). An orbit that
 * has settled before that has the period of its cycle. */

#include "kernels/events/events.h"
#include "kernels/measure/plateaus.h"
#include "kernels/measure/returns.h"
#include "kernels/measure/trend.h"
#include "kernels/settle/kicks.h"
#include "kernels/settle/map_laps.h"

enum { HP_LONGEST_CYCLE = 1024 }; /* on which a map may settle */

typedef struct {
    hp_orbit orbit;
    hp_detector detector;
    hp_returns returns;
    lane travel; /* of a leading angle, in this batch */
    hp_trend trend;
#if HP_SIFTS_MAXIMA
    hp_relief relief;
#endif
#if HP_SETTLES_FLOW
    hp_kicks kicks;
#endif
    lane fields[HP_PERIODS_TREND + HP_TREND_FIELDS];
} hp_record;

HP_FUNCTION void hp_start_record(hp_record *record, const hp_launch *launch) {
    (void)launch;
    hp_detector_start(&record->detector, &record->orbit);
    hp_returns_start(&record->returns);
#if HP_SIFTS_MAXIMA
    hp_relief_start(&record->relief);
#endif
    record->travel = HP_ZERO;
    for (int field = 0; field < HP_PERIODS_TREND; field++)
        record->fields[field] = hp_splat(HP_NOT_SETTLED);
#if HP_SETTLES_FLOW
    hp_kicks_start(&record->kicks);
#endif
    hp_trend_start(&record->trend, record->fields + HP_PERIODS_TREND);
}

HP_FUNCTION void hp_keep_hit(hp_record *record, hp_search *search, const hp_launch *launch) {
    hp_orbit *const orbit = &record->orbit;
    mask kept = search->hit.found;
    /* Only a map knows beforehand which hits are the last. The margin is for rounding. */
    if (HP_IS_MAP) {
        const lane nearly_all = HP_LITERAL(0.99999);
        const lane end = nearly_all * orbit->input.settings[HP_IN_DURATION];
        kept = hp_and(kept, hp_le(end - hp_count(launch, HP_PERIODS_RING), orbit->t.high));
        if (!hp_any(kept))
            return;
    }
    hp_search_locate(search, orbit, kept);
#if HP_SIFTS_MAXIMA
    kept = hp_sift_maxima(&record->relief, search, &record->returns, orbit, launch, kept);
#endif
    hp_returns_add(&record->returns, launch, kept, search->hit.t, search->hit.x);
#if HP_SETTLES_FLOW
    const mask counts = hp_and(kept, hp_is_in_stage(&record->kicks.settling, HP_COUNTING));
    if (HP_RARELY(hp_any(counts))) {
        const hp_hit hit = search->hit; /* a copy, so that the search can stay in registers */
        hp_kicks_count_hit(&record->kicks, orbit, counts, &hit);
    }
#endif
}

/* Sets how near each variable must come back: a share of its range, or the user's own number. */
HP_OUT_OF_LINE void hp_set_match(hp_record *record, mask chosen) {
    const lane *const settings = record->orbit.input.settings;
    const lane share = settings[HP_PERIODS_RELATIVE_MATCH];
    hp_vector match;
    hp_orbit_jitter(&record->orbit, match);
    hp_copy_where(chosen, record->returns.jitter, match);
    hp_copy_where(chosen, record->returns.extent,
                  record->fields + HP_PERIODS_TREND + HP_TREND_EXTENTS);
    for (int i = 0; i < HP_VARIABLES; i++)
        match[i] = hp_select(hp_lt(HP_ZERO, share), share * record->trend.range[i] + match[i],
                             settings[HP_PERIODS_MATCH]);
    hp_copy_where(chosen, record->returns.match, match);
}

/* The default hits are the maxima of the leading variable. An angle that has gone round for a whole
 * batch without one is rotating, and from then on its turns are the hits. */
HP_FUNCTION void hp_follow_rotation(hp_record *record, mask arrived) {
#if HP_MAY_COUNT_TURNS
    hp_orbit *const orbit = &record->orbit;
    hp_detector *const detector = &record->detector;
    record->travel +=
        hp_select(orbit->span.taken, hp_abs(detector->value) * orbit->span.h, HP_ZERO);
    if (!HP_RARELY(hp_any(arrived)))
        return;
    const lane most_of_batch = HP_LITERAL(0.9) * orbit->input.settings[HP_IN_BATCH];
    const mask rotates = hp_and(hp_lt(hp_period_of(orbit, HP_LEADING), record->travel),
                                hp_lt(most_of_batch, orbit->t.high - detector->last_hit));
    const mask begins = hp_and_not(hp_and(arrived, rotates), orbit->counts_turns);
    orbit->counts_turns = hp_or(orbit->counts_turns, begins);
    hp_detector_read_section(detector, orbit, begins);
    hp_set_where(begins, &record->returns.rows, HP_ZERO);
    hp_set_where(arrived, &record->travel, HP_ZERO);
#else
    (void)record, (void)arrived;
#endif
}

HP_FUNCTION void hp_follow_trend(hp_record *record, mask arrived) {
    hp_trend_sample(&record->orbit);
    hp_follow_rotation(record, arrived);
    if (!HP_RARELY(hp_any(arrived)))
        return;
    hp_trend_close_segment(&record->trend, &record->orbit, record->fields + HP_PERIODS_TREND,
                           arrived);
    hp_set_match(record, arrived);
}

/* The rest of the run would show nothing new, but it counts in the observables' means. */
HP_FUNCTION void hp_note_rest(hp_record *record, mask chosen) {
    hp_orbit *const orbit = &record->orbit;
    const lane time_left = orbit->input.settings[HP_IN_DURATION] - hp_value(orbit->t);
    hp_observe_still(orbit, chosen, orbit->t, hp_fast_max(time_left, HP_ZERO));
    hp_trend_note_rest(record->fields + HP_PERIODS_TREND, chosen);
}

#if HP_SETTLES_FLOW
/* Returns the orbits that are at the end of a true segment. A rest ends only after its test. */
HP_OUT_OF_LINE mask hp_attend_kicks(hp_record *record, mask at_end, mask rests, int tries) {
    hp_orbit *const orbit = &record->orbit;
    hp_kicks *const kicks = &record->kicks;
    const mask is_kicked = hp_is_in_stage(&kicks->settling, HP_TESTING);
    const mask has_lapped = hp_and(is_kicked, hp_or(at_end, hp_not(hp_orbit_running(orbit))));
    at_end = hp_end_settled(&kicks->settling, orbit,
                            hp_and(hp_and_not(at_end, is_kicked), hp_orbit_running(orbit)));
    /* One that is at the end of its segment begins after the next step. */
    const mask may_begin = hp_and_not(hp_orbit_running(orbit), at_end);
    const mask counted = hp_and(hp_and(may_begin, hp_is_in_stage(&kicks->settling, HP_COUNTING)),
                                hp_lt(kicks->period, kicks->hits));
    rests = hp_and(may_begin, rests);
    kicks->has_rested += hp_one_where(rests);
    if (tries) {
        const mask waits = hp_and(hp_and(may_begin, hp_may_settle(orbit)),
                                  hp_is_in_stage(&kicks->settling, HP_WAITING));
        rests =
            hp_or(rests, hp_and(waits, hp_stands_still(orbit, HP_NEAR_CYCLE * orbit->tolerance)));
    }
    if (hp_any(hp_or(counted, rests)))
        hp_kicks_begin(kicks, orbit, hp_and_not(counted, rests), rests);
    if (hp_any(has_lapped)) {
        const mask only_rests =
            hp_kicks_examine(kicks, orbit, has_lapped, record->fields + HP_PERIODS_SETTLED);
        hp_note_rest(record, only_rests);
        hp_orbit_end_early(orbit, only_rests, orbit->t, orbit->x);
    }
    return at_end;
}

HP_FUNCTION mask hp_follow_kicks(hp_record *record, mask at_end, mask rests,
                                 const hp_launch *launch) {
    hp_orbit *const orbit = &record->orbit;
    hp_kicks *const kicks = &record->kicks;
    const mask running = hp_orbit_running(orbit);
    const mask has_failed = hp_and_not(hp_is_in_stage(&kicks->settling, HP_TESTING), running);
    const mask has_counted =
        hp_and(hp_is_in_stage(&kicks->settling, HP_COUNTING), hp_lt(kicks->period, kicks->hits));
    const int tries = hp_is_time_to_try(orbit);
    if (HP_RARELY(tries || hp_any(hp_or(hp_or(has_failed, rests),
                                        hp_and(running, hp_or(at_end, has_counted))))))
        at_end = hp_attend_kicks(record, at_end, rests, tries);
    if (tries)
        hp_kicks_try(kicks, &record->returns, orbit, launch);
    return at_end;
}
#endif

HP_FUNCTION void hp_advance_record(hp_record *record, const hp_launch *launch) {
    hp_orbit *const orbit = &record->orbit;
    hp_search search;
    mask at_end = hp_step_and_search(&search, &record->detector, orbit, launch->arguments);
#if HP_SIFTS_MAXIMA
    hp_relief_follow(&record->relief, orbit);
#endif
    while (hp_next_hit(&search, &record->detector, orbit))
        hp_keep_hit(record, &search, launch);
    hp_idle idle;
    mask to_test = hp_all_if(0);
    if (hp_find_idle(&record->detector, orbit, &idle)) {
#if HP_SETTLES_FLOW
        idle.rests = hp_and_not(idle.rests, orbit->is_aside);
        to_test = hp_and(idle.rests, hp_may_settle(orbit));
#endif
        idle.rests = hp_and_not(idle.rests, to_test);
        hp_note_rest(record, idle.rests);
        hp_end_idle(orbit, idle, HP_POINT_OK);
    }
#if HP_SETTLES_FLOW
    at_end = hp_follow_kicks(record, at_end, to_test, launch);
#endif
    hp_follow_trend(record, hp_and(at_end, hp_orbit_running(orbit)));
    hp_finish_step(orbit, at_end, launch->arguments);
#if HP_SETTLES_MAP
    const hp_long longest = launch->arguments->counts[HP_PERIODS_LONGEST];
    if (hp_is_time_to_try(orbit))
        hp_try_map_laps(orbit, longest < HP_LONGEST_CYCLE ? longest : HP_LONGEST_CYCLE,
                        record->fields + HP_PERIODS_SETTLED, launch->arguments);
#endif
}

#define HP_CONCLUDES 1
HP_FUNCTION void hp_conclude_record(hp_record *record, const hp_launch *launch) {
    lane period = record->fields[HP_PERIODS_SETTLED + HP_SETTLED_CYCLE];
    const mask is_open = hp_eq(period, hp_splat(HP_NOT_SETTLED));
#if HP_SETTLES_FLOW
    period = record->kicks.period;
#endif
    hp_set_where(is_open, &period,
                 hp_find_period(&record->returns, &record->orbit, launch,
                                hp_and_not(is_open, hp_has_too_few_delays(&record->orbit))));
    record->fields[HP_PERIODS_PERIOD] = period;
}
