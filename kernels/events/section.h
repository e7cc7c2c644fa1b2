/* The detector (events.h) of a section's upward zero crossings, or with HP_BOTH_WAYS of all of
 * them.
 *
 * Adaptive steps are kept so short that a cubic follows the section through each. A step whose
 * cubic may have several zeros is cut into parts that have at most one. */

#include "kernels/events/hit.h"
#include "kernels/events/rest.h"

/* Noise has zeros at every scale, so a step is cut into no more parts than this. */
enum { HP_MOST_PARTS = 400, HP_MOST_NEWTON_ROUNDS = 64 };
/* What a cubic may miss of the section, beside its own size, when it is extended by a step. */
#define HP_SECTION_MISS HP_LITERAL(0.16)

/* A knot is the section's value and rate at some time inside the last step. */
typedef struct {
    lane offset, value, rate, turns;
} hp_knot;

typedef struct {
    lane value, rate;                 /* at the orbit's state */
    lane earlier_value, earlier_step; /* of the step that led there, or 0 */
    lane heeded_value;                /* when the orbit was last not quiet */
    lane noise;                       /* of the section, when that was last in doubt */
    lane last_hit;
    hp_rest rest;
} hp_detector;

typedef struct {
    hp_hit hit;
    mask rising;
    hp_cubic whole;      /* over the step */
    hp_knot left, right; /* of the part that has the hit */
    hp_knot end;
    mask walking; /* the orbits that have parts left to try */
    mask passed;  /* those whose last part needed no cutting */
    lane stride;  /* the length of the next part */
    /* The orbits that have a hit at the jump before the step, until that is reported, and its
     * sense. */
    mask at_jump, rises_at_jump;
    int parts_tried;
    int is_at_jump; /* whether the present hits are those */
} hp_search;

/* Replaces the reading of the section -x' by that of sin(x), which rises through 0 once a turn. */
HP_OUT_OF_LINE void hp_read_turns(const hp_orbit *orbit, lane angle, lane *reading) {
    const lane frequency = HP_TWO_PI / hp_period_of(orbit, HP_LEADING);
    lane cosine;
    const lane sine = hp_sincos(frequency * angle, &cosine);
    hp_set_where(orbit->counts_turns, &reading[1], -frequency * cosine * reading[0]);
    hp_set_where(orbit->counts_turns, &reading[0], sine);
}

HP_FUNCTION hp_knot hp_knot_of(const hp_orbit *orbit, lane offset, const lane *x, lane turns) {
    lane reading[2];
    hp_vector state;
    hp_state_for_probes(orbit, x, state);
    const hp_sum t = hp_time_plus(orbit->span.t, offset);
    HP_CONSTANTS_AT(c, orbit, t, state);
    hp_section(c, t, state, reading);
    if (HP_MAY_COUNT_TURNS && hp_any(orbit->counts_turns))
        hp_read_turns(orbit, x[HP_LEADING], reading);
    const hp_knot knot = {offset, reading[0], hp_finite_or_zero(reading[1]), turns};
    return knot;
}

HP_FUNCTION hp_knot hp_knot_inside(hp_orbit *orbit, lane offset, lane *x) {
    const lane turns = hp_state_inside(orbit, offset, x);
    return hp_knot_of(orbit, offset, x, turns);
}

HP_FUNCTION hp_knot hp_select_knot(mask chosen, hp_knot a, hp_knot b) {
    const hp_knot knot = {hp_select(chosen, a.offset, b.offset),
                          hp_select(chosen, a.value, b.value), hp_select(chosen, a.rate, b.rate),
                          hp_select(chosen, a.turns, b.turns)};
    return knot;
}

HP_FUNCTION hp_cubic hp_cubic_between(hp_knot left, hp_knot right) {
    const lane length = right.offset - left.offset;
    const hp_cubic cubic = {left.value, right.value, length * left.rate, length * right.rate};
    return cubic;
}

/* Reads the section afresh: at the start, and when another one takes its place. */
HP_FUNCTION void hp_detector_read_section(hp_detector *detector, const hp_orbit *orbit,
                                          mask chosen) {
    const hp_knot now = hp_knot_of(orbit, orbit->span.h, orbit->x, HP_ZERO);
    /* A start on the section is on the side that it heads for. */
    const lane value = hp_select(hp_eq(now.value, HP_ZERO), hp_sign(now.rate) * HP_TINY, now.value);
    hp_set_where(chosen, &detector->value, value);
    hp_set_where(chosen, &detector->heeded_value, value);
    hp_set_where(chosen, &detector->rate, now.rate);
    hp_set_where(chosen, &detector->earlier_step, HP_ZERO);
    hp_set_where(chosen, &detector->noise, HP_ZERO);
}

HP_FUNCTION void hp_detector_start(hp_detector *detector, const hp_orbit *orbit) {
    detector->value = detector->heeded_value = detector->rate = detector->noise = HP_ZERO;
    detector->earlier_value = detector->earlier_step = detector->last_hit = HP_ZERO;
    hp_detector_read_section(detector, orbit, hp_all_if(1));
    hp_rest_start(&detector->rest, orbit);
}

/* How far the section, which reads `value`, moves with the state's jitter. Where its own variables
 * rest while others still move, that noise is all that it shows. */
HP_OUT_OF_LINE lane hp_section_noise(const hp_orbit *orbit, lane value) {
    hp_vector x;
    hp_orbit_jitter(orbit, x);
    for (int i = 0; i < HP_VARIABLES; i++)
        x[i] = orbit->x[i] + x[i] * hp_uneven_weight(i);
    return hp_finite_or_zero(hp_abs(hp_knot_of(orbit, orbit->span.h, x, HP_ZERO).value - value));
}

HP_FUNCTION mask hp_is_noise(const hp_detector *detector, hp_cubic cubic) {
    return hp_lt(hp_fast_max(hp_abs(cubic.start), hp_abs(cubic.end)), detector->noise);
}

/* Keeps the steps so short that a cubic follows the section. The cubic is extended back to the
 * start of the step before, and its miss there tells how much it misses inside this one. The steps
 * stop growing well before that reaches 1% of the cubic's size. */
HP_FUNCTION void hp_detector_limit_step(hp_detector *detector, hp_orbit *orbit, mask taken,
                                        hp_cubic cubic) {
    const lane h = orbit->span.h, back = detector->earlier_step / h, lever = back * (HP_ONE + back);
    const lane miss = hp_abs(detector->earlier_value - hp_cubic_at(cubic, -back));
    const lane size = hp_fast_max(hp_abs(cubic.start), hp_abs(cubic.end)) +
                      HP_LITERAL(0.25) * hp_abs(cubic.start_slope);
    const lane allowed = HP_SECTION_MISS * lever * lever * size;
    mask near_limit =
        hp_and(hp_and(taken, hp_lt(HP_ZERO, back)), hp_lt(allowed, hp_splat(16) * miss));
    detector->earlier_value = hp_select(taken, cubic.start, detector->earlier_value);
    detector->earlier_step = hp_select(taken, h, detector->earlier_step);
    const mask seems_noise = hp_and(taken, hp_le(hp_abs(cubic.end), detector->noise));
    if (!HP_RARELY(hp_any(hp_or(near_limit, seems_noise))))
        return;
    const mask in_doubt = hp_or(hp_and(near_limit, hp_lt(allowed, miss)), seems_noise);
    if (hp_any(in_doubt))
        hp_set_where(in_doubt, &detector->noise, hp_section_noise(orbit, cubic.end));
    /* No step is short enough for noise, or for a state that stands still. */
    near_limit = hp_and_not(near_limit, hp_is_noise(detector, cubic));
    const mask shrinks = hp_and(hp_lt(allowed, miss), hp_eq(detector->rest.steps, HP_ZERO));
    const lane longest =
        hp_fast_max(hp_select(shrinks, HP_LITERAL(0.5) * h, h), HP_LITERAL(0.25) * orbit->step);
    orbit->step = hp_select(near_limit, hp_fast_min(longest, orbit->step), orbit->step);
}

/* A jump can hide a zero beside it. One where an angle wraps is itself no crossing; a section in
 * the angle's sine does not jump there. */
HP_FUNCTION hp_signs hp_signs_between(hp_knot left, hp_knot right) {
    const hp_cubic cubic = hp_cubic_between(left, right);
    hp_signs signs = hp_cubic_signs(cubic);
    const lane steepest = hp_fast_max(hp_abs(cubic.start_slope), hp_abs(cubic.end_slope));
    const lane expected = cubic.start + HP_LITERAL(0.5) * (cubic.start_slope + cubic.end_slope);
    const mask jumps = hp_lt(steepest, hp_splat(4) * hp_abs(cubic.end - expected));
    if (!HP_RARELY(hp_any(jumps)))
        return signs;
    const mask near =
        hp_le(hp_fast_min(hp_abs(cubic.start), hp_abs(cubic.end)), steepest + steepest);
    const mask wraps = hp_and(jumps, hp_ne(left.turns, right.turns));
    signs.changes = hp_and_not(signs.changes, wraps);
    signs.tangled = hp_or(hp_and_not(signs.tangled, wraps), hp_and(jumps, near));
    return signs;
}

#if HP_SWITCHES > 0
/* Reads the section again after a jump. One that takes the orbit across it is a hit, in the state
 * before, unless it only wraps an angle. So is a reset that lowers the leading variable while it
 * rises, if the hits are its maxima. */
HP_OUT_OF_LINE void hp_search_jump(hp_search *search, hp_detector *detector, hp_orbit *orbit) {
    const hp_watch *const watch = &orbit->watch;
    const hp_knot after = hp_knot_of(orbit, HP_ZERO, orbit->span.from, HP_ZERO);
    const lane before = detector->value, value = hp_select(hp_eq(after.value, HP_ZERO),
                                                           hp_sign(before) * HP_TINY, after.value);
    const lane hair = HP_LITERAL(1e-6) * orbit->step * hp_abs(after.rate);
    const mask leaps = hp_and(watch->has_wrapped, hp_lt(hair, hp_abs(value - before)));
    const mask rises = hp_lt(before, HP_ZERO), crosses = hp_xor(rises, hp_lt(value, HP_ZERO));
    const lane top = watch->before[HP_LEADING], drop = top - orbit->span.from[HP_LEADING];
    const mask is_lowered = hp_lt(hp_sqrt(HP_EPSILON) * orbit->scales.range[HP_LEADING], drop);
    const mask peaks = hp_and_not(
        hp_and(hp_all_if(HP_HITS_ARE_MAXIMA && HP_RESETS > 0), hp_and(rises, is_lowered)),
        orbit->counts_turns);
    const mask counts = hp_and(hp_and_not(watch->has_jumped, leaps),
                               hp_and(hp_orbit_running(orbit), hp_orbit_measuring(orbit)));
    search->at_jump = hp_and(hp_and(counts, hp_or(crosses, peaks)), HP_BOTH_WAYS ? counts : rises);
    search->rises_at_jump = rises;
    hp_set_where(watch->has_jumped, &detector->value, value);
    hp_set_where(watch->has_jumped, &detector->heeded_value, value);
    hp_set_where(watch->has_jumped, &detector->rate, after.rate);
    hp_set_where(watch->has_jumped, &detector->earlier_step, HP_ZERO);
}
#endif

HP_FUNCTION void hp_search_start(hp_search *search, hp_detector *detector, hp_orbit *orbit,
                                 mask taken, mask is_last) {
    (void)is_last;
    search->at_jump = search->rises_at_jump = hp_all_if(0);
    search->is_at_jump = 0;
#if HP_SWITCHES > 0
    if (hp_any(orbit->watch.has_jumped))
        hp_search_jump(search, detector, orbit);
#endif
    hp_knot start = {HP_ZERO, detector->value, detector->rate, HP_ZERO};
    hp_knot end = hp_knot_of(orbit, orbit->span.h, orbit->x, orbit->span.turns);
    if (HP_MAY_SLIDE) /* An orbit that sticks on the section stays on its side. */
        hp_set_where(hp_eq(end.value, HP_ZERO), &end.value, hp_sign(start.value) * HP_TINY);
    detector->value = hp_select(taken, end.value, detector->value);
    detector->rate = hp_select(taken, end.rate, detector->rate);
    search->whole = hp_cubic_between(start, end);
    hp_rest_follow(&detector->rest, orbit, taken);
    if (HP_ADAPTIVE)
        hp_detector_limit_step(detector, orbit, taken, search->whole);

    /* An orbit that crept across while it was quiet has its hit now, which is within the box. */
    const mask heeded = hp_and_not(
        taken, hp_or(hp_rest_is_quiet(&detector->rest), hp_is_noise(detector, search->whole)));
    const mask crept = hp_xor(hp_lt(detector->heeded_value, HP_ZERO), hp_lt(start.value, HP_ZERO));
    start.value = hp_select(crept, detector->heeded_value, start.value);
    detector->heeded_value = hp_select(heeded, end.value, detector->heeded_value);

    const mask counts = hp_and(heeded, hp_orbit_measuring(orbit));
    if (HP_RARELY(hp_any(hp_and(counts, hp_is_nan(end.value)))))
        hp_orbit_end(orbit, hp_and(counts, hp_is_nan(end.value)), HP_POINT_INVALID);
    const hp_signs signs = hp_signs_between(start, end);
    search->walking = hp_and(counts, hp_or(signs.changes, signs.tangled));
    search->left = search->right = start;
    search->end = end;
    search->passed = hp_all_if(0);
    search->stride = orbit->span.h;
    search->parts_tried = 0;
}

/* Tries the next part of the step. */
HP_FUNCTION int hp_search_next(hp_search *search, hp_detector *detector, hp_orbit *orbit) {
    search->is_at_jump = HP_SWITCHES > 0 && hp_any(search->at_jump);
    if (search->is_at_jump) {
        search->hit.found = search->at_jump;
        search->rising = search->rises_at_jump;
        search->at_jump = hp_all_if(0);
        hp_set_where(search->hit.found, &detector->last_hit, orbit->t.high);
        return 1;
    }
    if (!hp_any(search->walking))
        return 0;
    const mask walking = hp_and(search->walking, hp_orbit_running(orbit));
    search->left = hp_select_knot(search->passed, search->right, search->left);
    const lane reach = search->left.offset + search->stride;
    const mask is_last = hp_le(orbit->span.h, reach);
    search->right = search->end;
    if (HP_RARELY(hp_any(hp_and_not(walking, is_last)))) {
        hp_vector x;
        search->right = hp_select_knot(is_last, search->end, hp_knot_inside(orbit, reach, x));
    }
    const hp_signs signs = hp_signs_between(search->left, search->right);
    const lane length = search->right.offset - search->left.offset;
    const lane shortest = ++search->parts_tried > HP_MOST_PARTS
                              ? HP_LARGEST
                              : orbit->input.settings[HP_IN_EVENT_TOLERANCE] * orbit->span.h;
    search->passed = hp_and_not(walking, hp_and(signs.tangled, hp_lt(shortest, length)));
    search->stride = hp_select(search->passed, length + length, HP_LITERAL(0.5) * length);
    search->walking = hp_and_not(walking, hp_and(search->passed, is_last));

    search->rising = hp_lt(search->left.value, HP_ZERO);
    const mask crosses = hp_and(search->passed, signs.changes);
    search->hit.found = HP_BOTH_WAYS ? crosses : hp_and(crosses, search->rising);
    detector->last_hit = hp_select(search->hit.found, orbit->t.high, detector->last_hit);
    return 1;
}

/* Newton's method, which falls back on bisection. */
HP_FUNCTION void hp_search_locate(hp_search *search, hp_orbit *orbit, mask chosen) {
#if HP_SWITCHES > 0
    if (search->is_at_jump) {
        hp_copy(search->hit.x, orbit->watch.before);
        search->hit.t = orbit->span.t;
        return;
    }
#endif
    const lane precision = orbit->input.settings[HP_IN_EVENT_TOLERANCE] * orbit->span.h;
    lane low = search->left.offset, high = search->right.offset, best = low;
    lane guess = low + (high - low) * hp_cubic_zero(hp_cubic_between(search->left, search->right));
    hp_copy(search->hit.x, orbit->x);
    for (int round = 0; round < HP_MOST_NEWTON_ROUNDS && hp_any(chosen); round++) {
        hp_vector x;
        const hp_knot knot = hp_knot_inside(orbit, guess, x);
        hp_copy_where(chosen, search->hit.x, x);
        best = hp_select(chosen, guess, best);
        const mask is_past = hp_xor(hp_lt(knot.value, HP_ZERO), search->rising);
        low = hp_select(is_past, low, guess);
        high = hp_select(is_past, guess, high);
        const lane next = guess - knot.value / knot.rate;
        chosen =
            hp_and_not(chosen, hp_le(hp_fast_min(hp_abs(next - guess), high - low), precision));
        const mask is_inside = hp_and(hp_lt(low, next), hp_lt(next, high));
        guess = hp_select(is_inside, next, HP_LITERAL(0.5) * (low + high));
    }
    search->hit.t = hp_time_plus(orbit->span.t, best);
}

/* The wait for a crossing begins after the transient. */
HP_FUNCTION int hp_find_idle(hp_detector *detector, const hp_orbit *orbit, hp_idle *idle) {
    detector->last_hit = hp_select(hp_orbit_measuring(orbit), detector->last_hit, orbit->t.high);
    const lane wait = orbit->t.high - detector->last_hit;
    idle->rests = hp_and(hp_orbit_running(orbit), hp_rest_is_final(&detector->rest, orbit));
    idle->has_timed_out =
        hp_and(hp_orbit_running(orbit), hp_lt(orbit->input.settings[HP_IN_LONGEST_WAIT], wait));
    return HP_RARELY(hp_any(hp_or(idle->rests, idle->has_timed_out)));
}
