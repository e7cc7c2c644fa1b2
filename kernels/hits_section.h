/* The hits of a section: its upward zero crossings, or with HP_BOTH_WAYS all of them. events.h
 * describes the parts.
 *
 * Adaptive steps are kept so short that a cubic follows the section through each. A step whose
 * cubic may have several zeros is cut into parts that have at most one. */

#define HP_WATCHES_SECTION 1

/* The section at some time inside the last step. */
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
} hp_watch;

typedef struct {
    hp_hit hit;
    mask rising;
    hp_cubic whole;      /* over the step */
    hp_knot left, right; /* of the part that has the hit */
    hp_knot end;
    mask walking, passed;
    lane stride;
    int parts_tried;
} hp_search;

/* Replaces the reading of the section -x' by that of sin(x), which rises through 0 once a turn. */
HP_OUT_OF_LINE void hp_read_turns(const hp_orbit *orbit, lane angle, lane *reading) {
    const lane frequency = HP_LITERAL(6.283185307179586) / hp_period_of(orbit, HP_LEADING);
    lane cosine;
    const lane sine = hp_sincos(frequency * angle, &cosine);
    hp_set_where(orbit->takes_turns, &reading[1], -frequency * cosine * reading[0]);
    hp_set_where(orbit->takes_turns, &reading[0], sine);
}

HP_FUNCTION hp_knot hp_knot_of(const hp_orbit *orbit, lane offset, const lane *x, lane turns) {
    lane reading[2];
    hp_vector state;
    hp_state_for_probes(orbit, x, state);
    hp_section(orbit->input.constants, hp_soon_after(orbit->span.t, offset), state, reading);
    if (HP_TAKES_TURNS && hp_any(orbit->takes_turns))
        hp_read_turns(orbit, x[HP_LEADING], reading);
    const hp_knot knot = {offset, reading[0], hp_usable_rate(reading[1]), turns};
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

/* At the start, and when the section changes. */
HP_FUNCTION void hp_watch_take_up_section(hp_watch *watch, const hp_orbit *orbit, mask chosen) {
    const hp_knot now = hp_knot_of(orbit, orbit->span.h, orbit->x, HP_ZERO);
    /* A start on the section is on the side that it heads for. */
    const lane value = hp_select(hp_eq(now.value, HP_ZERO), hp_sign(now.rate) * HP_TINY, now.value);
    hp_set_where(chosen, &watch->value, value);
    hp_set_where(chosen, &watch->heeded_value, value);
    hp_set_where(chosen, &watch->rate, now.rate);
    hp_set_where(chosen, &watch->earlier_step, HP_ZERO);
    hp_set_where(chosen, &watch->noise, HP_ZERO);
}

HP_FUNCTION void hp_watch_start(hp_watch *watch, const hp_orbit *orbit) {
    watch->value = watch->heeded_value = watch->rate = watch->noise = HP_ZERO;
    watch->earlier_value = watch->earlier_step = watch->last_hit = HP_ZERO;
    hp_watch_take_up_section(watch, orbit, hp_all_if(1));
    hp_rest_start(&watch->rest, orbit);
}

/* How far the section, which reads `value`, moves with the state's jitter. Where its own variables
 * rest while others still move, it shows nothing else. The weights keep the terms from cancelling.
 */
HP_OUT_OF_LINE lane hp_section_noise(const hp_orbit *orbit, lane value) {
    hp_vector x;
    hp_orbit_jitter(orbit, x);
    for (int i = 0; i < HP_VARIABLES; i++)
        x[i] = orbit->x[i] + x[i] * hp_splat((real)(i % 2 ? -2 : 3) / (real)(3 + i % 7));
    return hp_finite_or_zero(hp_abs(hp_knot_of(orbit, orbit->span.h, x, HP_ZERO).value - value));
}

HP_FUNCTION mask hp_is_noise(const hp_watch *watch, hp_cubic cubic) {
    return hp_lt(hp_larger(hp_abs(cubic.start), hp_abs(cubic.end)), watch->noise);
}

/* What the cubic misses at the start of the step before tells what it misses inside this one. The
 * steps stop growing well before that reaches 1% of the cubic's size. */
HP_FUNCTION void hp_watch_limit_step(hp_watch *watch, hp_orbit *orbit, mask taken, hp_cubic cubic) {
    const lane h = orbit->span.h, back = watch->earlier_step / h, lever = back * (HP_ONE + back);
    const lane miss = hp_abs(watch->earlier_value - hp_cubic_at(cubic, -back));
    const lane size = hp_larger(hp_abs(cubic.start), hp_abs(cubic.end)) +
                      HP_LITERAL(0.25) * hp_abs(cubic.start_slope);
    const lane allowed = HP_LITERAL(0.16) * lever * lever * size;
    mask near_limit =
        hp_and(hp_and(taken, hp_lt(HP_ZERO, back)), hp_lt(allowed, hp_splat(16) * miss));
    watch->earlier_value = hp_select(taken, cubic.start, watch->earlier_value);
    watch->earlier_step = hp_select(taken, h, watch->earlier_step);
    const mask seems_noise = hp_and(taken, hp_le(hp_abs(cubic.end), watch->noise));
    if (!HP_RARELY(hp_any(hp_or(near_limit, seems_noise))))
        return;
    const mask in_doubt = hp_or(hp_and(near_limit, hp_lt(allowed, miss)), seems_noise);
    if (hp_any(in_doubt))
        hp_set_where(in_doubt, &watch->noise, hp_section_noise(orbit, cubic.end));
    /* No step is short enough for noise, or for a state that stands still. */
    near_limit = hp_unless(near_limit, hp_is_noise(watch, cubic));
    const mask shrinks = hp_and(hp_lt(allowed, miss), hp_eq(watch->rest.steps, HP_ZERO));
    const lane longest =
        hp_larger(hp_select(shrinks, HP_LITERAL(0.5) * h, h), HP_LITERAL(0.25) * orbit->step);
    orbit->step = hp_select(near_limit, hp_smaller(longest, orbit->step), orbit->step);
}

/* A jump can hide a zero beside it. One where an angle wraps is itself no crossing; a section in
 * the angle's sine does not jump there. */
HP_FUNCTION hp_signs hp_signs_between(hp_knot left, hp_knot right) {
    const hp_cubic cubic = hp_cubic_between(left, right);
    hp_signs signs = hp_cubic_signs(cubic);
    const lane steepest = hp_larger(hp_abs(cubic.start_slope), hp_abs(cubic.end_slope));
    const lane expected = cubic.start + HP_LITERAL(0.5) * (cubic.start_slope + cubic.end_slope);
    const mask jumps = hp_lt(steepest, hp_splat(4) * hp_abs(cubic.end - expected));
    if (!HP_RARELY(hp_any(jumps)))
        return signs;
    const mask near =
        hp_le(hp_smaller(hp_abs(cubic.start), hp_abs(cubic.end)), steepest + steepest);
    const mask wraps = hp_and(jumps, hp_ne(left.turns, right.turns));
    signs.changes = hp_unless(signs.changes, wraps);
    signs.tangled = hp_or(hp_unless(signs.tangled, wraps), hp_and(jumps, near));
    return signs;
}

HP_FUNCTION void hp_search_start(hp_search *search, hp_watch *watch, hp_orbit *orbit, mask taken,
                                 mask is_last) {
    (void)is_last;
    hp_knot start = {HP_ZERO, watch->value, watch->rate, HP_ZERO};
    const hp_knot end = hp_knot_of(orbit, orbit->span.h, orbit->x, orbit->span.turns);
    watch->value = hp_select(taken, end.value, watch->value);
    watch->rate = hp_select(taken, end.rate, watch->rate);
    search->whole = hp_cubic_between(start, end);
    hp_rest_follow(&watch->rest, orbit, taken);
    if (HP_ADAPTIVE)
        hp_watch_limit_step(watch, orbit, taken, search->whole);

    /* An orbit that crept across while it was quiet has its hit now, which is within the box. */
    const mask heeded =
        hp_unless(taken, hp_or(hp_rest_is_quiet(&watch->rest), hp_is_noise(watch, search->whole)));
    const mask crept = hp_differ(hp_lt(watch->heeded_value, HP_ZERO), hp_lt(start.value, HP_ZERO));
    start.value = hp_select(crept, watch->heeded_value, start.value);
    watch->heeded_value = hp_select(heeded, end.value, watch->heeded_value);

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
HP_FUNCTION int hp_search_on(hp_search *search, hp_watch *watch, hp_orbit *orbit) {
    if (!hp_any(search->walking))
        return 0;
    const mask walking = hp_and(search->walking, hp_orbit_running(orbit));
    search->left = hp_select_knot(search->passed, search->right, search->left);
    const lane reach = search->left.offset + search->stride;
    const mask is_last = hp_le(orbit->span.h, reach);
    search->right = search->end;
    if (HP_RARELY(hp_any(hp_unless(walking, is_last)))) {
        hp_vector x;
        search->right = hp_select_knot(is_last, search->end, hp_knot_inside(orbit, reach, x));
    }
    const hp_signs signs = hp_signs_between(search->left, search->right);
    const lane length = search->right.offset - search->left.offset;
    /* Noise is tangled at every scale, so the cutting has to end. */
    const lane shortest = ++search->parts_tried > 400
                              ? HP_LARGEST
                              : orbit->input.settings[HP_IN_PRECISION] * orbit->span.h;
    search->passed = hp_unless(walking, hp_and(signs.tangled, hp_lt(shortest, length)));
    search->stride = hp_select(search->passed, length + length, HP_LITERAL(0.5) * length);
    search->walking = hp_unless(walking, hp_and(search->passed, is_last));

    search->rising = hp_lt(search->left.value, HP_ZERO);
    const mask crosses = hp_and(search->passed, signs.changes);
    search->hit.found = HP_BOTH_WAYS ? crosses : hp_and(crosses, search->rising);
    watch->last_hit = hp_select(search->hit.found, orbit->t.high, watch->last_hit);
    return 1;
}

/* Newton's method, which falls back on bisection. */
HP_FUNCTION void hp_search_locate(hp_search *search, hp_orbit *orbit, mask chosen) {
    const lane precision = orbit->input.settings[HP_IN_PRECISION] * orbit->span.h;
    lane low = search->left.offset, high = search->right.offset, best = low;
    lane guess = low + (high - low) * hp_cubic_zero(hp_cubic_between(search->left, search->right));
    hp_copy(search->hit.x, orbit->x);
    for (int round = 0; round < 64 && hp_any(chosen); round++) {
        hp_vector x;
        const hp_knot knot = hp_knot_inside(orbit, guess, x);
        hp_copy_where(chosen, search->hit.x, x);
        best = hp_select(chosen, guess, best);
        const mask is_past = hp_differ(hp_lt(knot.value, HP_ZERO), search->rising);
        low = hp_select(is_past, low, guess);
        high = hp_select(is_past, guess, high);
        const lane next = guess - knot.value / knot.rate;
        chosen = hp_unless(chosen, hp_le(hp_smaller(hp_abs(next - guess), high - low), precision));
        const mask is_inside = hp_and(hp_lt(low, next), hp_lt(next, high));
        guess = hp_select(is_inside, next, HP_LITERAL(0.5) * (low + high));
    }
    search->hit.t = hp_soon_after(orbit->span.t, best);
}
