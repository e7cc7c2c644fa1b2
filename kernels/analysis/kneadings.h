/* The analysis (entry.c) of kneading sequences: it writes an orbit's word, a symbol for each hit.
 *
 * With HP_BOTH_WAYS the section is -x' and the symbol x, for the leading variable x. A maximum
 * above the saddle then writes 1, a minimum below it writes 0, and other extremes write nothing.
 * Otherwise a hit writes whether the symbol is positive, or with HP_HAS_ALPHABET its whole part.
 * Each takes HP_SYMBOL_BITS bits, which divides HP_BITS_PER_REAL. */

#include "kernels/analysis/fields.h"
#include "kernels/events/events.h"
#include "kernels/sweep/launch.h"

typedef struct {
    hp_orbit orbit;
    hp_detector detector;
    lane next_bit;
    lane fields[HP_WORD_FIELDS];
} hp_record;

/* Where the equations are linear, an error only moves a separatrix along itself, which changes no
 * symbol. So it leaves its saddle with a tolerance that is this much looser. */
#define HP_SLACK_AT_SADDLE HP_LITERAL(1e4)
#define HP_LOOSEST_AT_SADDLE HP_LITERAL(1e-4)

HP_FUNCTION void hp_loosen_near_saddle(hp_orbit *orbit) {
    const lane own = orbit->input.settings[HP_IN_TOLERANCE];
    const mask is_linear =
        hp_lt(orbit->t.high + orbit->step, orbit->input.settings[HP_IN_LINEAR_TIME]);
    const lane loose =
        hp_fast_max(hp_fast_min(HP_SLACK_AT_SADDLE * own, HP_LOOSEST_AT_SADDLE), own);
    orbit->tolerance = hp_select(is_linear, loose, own);
}

HP_FUNCTION void hp_start_record(hp_record *record, const hp_launch *launch) {
    hp_detector_start(&record->detector, &record->orbit);
    record->next_bit = HP_ONE;
    record->fields[HP_WORD_BITS] = HP_ZERO;
    record->fields[HP_WORD_WRITTEN] = -hp_count(launch, HP_WORD_SKIP);
    record->fields[HP_WORD_LAST] = -HP_ONE;
    record->fields[HP_WORD_RESTS] = HP_ZERO;
}

HP_FUNCTION void hp_word_append(hp_record *record, mask chosen, lane digit,
                                const hp_launch *launch) {
    lane *const written = &record->fields[HP_WORD_WRITTEN];
    lane *const bits = &record->fields[HP_WORD_BITS];
    const mask kept = hp_and(chosen, hp_le(HP_ZERO, *written));
    *bits += hp_select(kept, digit * record->next_bit, HP_ZERO);
    record->next_bit *= hp_select(kept, hp_splat(1 << HP_SYMBOL_BITS), HP_ONE);
    const mask is_full = hp_eq(record->next_bit, hp_splat(1 << HP_BITS_PER_REAL));
    if (HP_RARELY(hp_any(is_full))) {
        const lane row = hp_floor(*written * hp_splat((real)HP_SYMBOL_BITS / HP_BITS_PER_REAL));
        hp_store_row(launch, is_full, row, bits, 1);
        *bits = hp_select(is_full, HP_ZERO, *bits);
        record->next_bit = hp_select(is_full, HP_ONE, record->next_bit);
    }
    record->fields[HP_WORD_LAST] = hp_select(chosen, digit, record->fields[HP_WORD_LAST]);
    *written += hp_one_where(chosen);
}

#if HP_BOTH_WAYS

/* How far the leading variable is above the saddle. */
HP_FUNCTION lane hp_height(const hp_orbit *orbit, const lane *x) {
    const lane centre = orbit->input.settings[HP_IN_CENTRE];
    if (hp_role(HP_LEADING) == HP_ROLE_ANGLE)
        return hp_difference(orbit, HP_LEADING, x[HP_LEADING], centre);
    return hp_user_value(orbit, HP_LEADING, orbit->t, x[HP_LEADING]) - centre;
}

/* Most steps stay on one side of the saddle. Extremes are located only to end a word there. */
HP_FUNCTION lane hp_symbol_of_hit(hp_search *search, hp_orbit *orbit, mask may_end) {
    const hp_cubic height = {hp_height(orbit, orbit->span.from), hp_height(orbit, orbit->x),
                             -orbit->span.h * search->whole.start,
                             -orbit->span.h * search->whole.end};
    const hp_signs signs = hp_cubic_signs(height);
    const mask writes = hp_xor(search->rising, hp_lt(height.end, HP_ZERO));
    const mask unsure = hp_or(hp_or(signs.changes, signs.tangled), hp_all_if(HP_SWITCHES > 0));
    const mask needed = hp_and(search->hit.found, hp_or(unsure, hp_and(writes, may_end)));
    hp_copy(search->hit.x, orbit->x);
    search->hit.t = orbit->t;
    if (HP_RARELY(hp_any(needed)))
        hp_search_locate(search, orbit, needed);
    return hp_height(orbit, search->hit.x);
}

HP_FUNCTION mask hp_hit_writes(const hp_search *search, const hp_orbit *orbit, lane symbol) {
    (void)orbit;
    return hp_or(hp_and(search->rising, hp_lt(HP_ZERO, symbol)),
                 hp_and_not(hp_lt(symbol, HP_ZERO), search->rising));
}

#else

HP_FUNCTION mask hp_is_symbol(const hp_orbit *orbit, lane value) {
    if (HP_HAS_ALPHABET)
        return hp_and(hp_le(HP_ZERO, value), hp_lt(value, orbit->input.settings[HP_WORD_ALPHABET]));
    return hp_not(hp_is_nan(value));
}

HP_FUNCTION lane hp_symbol_of_hit(hp_search *search, hp_orbit *orbit, mask may_end) {
    (void)may_end;
    hp_search_locate(search, orbit, search->hit.found);
    lane reading[2];
    hp_vector state;
    hp_state_for_probes(orbit, search->hit.x, state);
    hp_symbol(orbit->input.constants, search->hit.t, state, reading);
    hp_orbit_end(orbit, hp_and_not(search->hit.found, hp_is_symbol(orbit, reading[0])),
                 HP_POINT_INVALID);
    return reading[0];
}

HP_FUNCTION mask hp_hit_writes(const hp_search *search, const hp_orbit *orbit, lane symbol) {
    (void)search;
    return hp_is_symbol(orbit, symbol);
}

#endif

HP_FUNCTION void hp_write_symbol(hp_record *record, hp_search *search, const hp_launch *launch) {
    hp_orbit *const orbit = &record->orbit;
    const lane length = hp_count(launch, HP_WORD_LENGTH), skip = hp_count(launch, HP_WORD_SKIP);
    const mask may_end = hp_le(length, record->fields[HP_WORD_WRITTEN] + HP_ONE);
    const lane symbol = hp_symbol_of_hit(search, orbit, may_end);
    const mask writes = hp_and(search->hit.found, hp_hit_writes(search, orbit, symbol));
    const lane digit = HP_HAS_ALPHABET ? hp_floor(symbol) : hp_one_where(hp_lt(HP_ZERO, symbol));
    hp_word_append(record, writes, digit, launch);
    orbit->share_done = (skip + record->fields[HP_WORD_WRITTEN]) * (HP_ONE / (skip + length));
    hp_orbit_end_at(orbit, hp_and(writes, may_end), &search->hit);
}

/* The host then repeats the last symbol to the end of the word. */
HP_FUNCTION void hp_note_rest(hp_record *record, mask chosen) {
    record->fields[HP_WORD_RESTS] += hp_one_where(chosen);
#if HP_BOTH_WAYS
    /* An orbit that creeps to its rest has its one extreme there. */
    lane *const last = &record->fields[HP_WORD_LAST];
    const lane side = hp_one_where(hp_lt(HP_ZERO, hp_height(&record->orbit, record->orbit.x)));
    *last = hp_select(hp_and(chosen, hp_lt(*last, HP_ZERO)), side, *last);
#endif
}

HP_FUNCTION void hp_advance_record(hp_record *record, const hp_launch *launch) {
    hp_orbit *const orbit = &record->orbit;
    hp_search search;
    const mask at_end = hp_step_and_search(&search, &record->detector, orbit, launch->arguments);
    while (hp_next_hit(&search, &record->detector, orbit))
        hp_write_symbol(record, &search, launch);
    hp_idle idle;
    if (hp_find_idle(&record->detector, orbit, &idle)) {
        hp_note_rest(record, idle.rests);
        hp_end_idle(orbit, idle, HP_POINT_STALLED);
    }
    hp_loosen_near_saddle(orbit);
    hp_finish_step(orbit, at_end, launch->arguments);
}
