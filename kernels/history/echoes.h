/* An echo is the moment, one delay after a break in the history, at which the right side meets it.
 *
 * A step ends at each echo, and reads only one side of the break until then. The orbit has a break
 * of its own there, one degree smoother. The echo of a jump is a jump of the right side, which can
 * set off switches, and which a neighbouring orbit meets later by the shift that the slot keeps. */

#include "kernels/events/watch.h"
#include "kernels/history/recording.h"

#if HP_LAGS == 0

#define hp_history_prepare(orbit, active) (active)
#define hp_history_limit(orbit, h) (h)

#else

/* Each break has an echo for each delay. So with many delays, the smoother breaks are left to the
 * control of the error. */
#define HP_FAINTEST_BREAK (HP_DELAYS <= 3 ? 1 : HP_DELAYS <= 12 ? HP_KINK - 1 : HP_KINK)

/* Moves a delay's cursor up to the present. Returns the break that is due there, and otherwise
 * shortens the reach to the next that a step could meet. */
HP_FUNCTION lane hp_seek_echo(hp_orbit *orbit, mask chosen, int delay) {
    hp_past *const past = &orbit->past;
    hp_earlier earlier;
    hp_earlier_set(&earlier, orbit, orbit->t, delay);
    const hp_lanes ahead = {hp_splat(2) * orbit->step};
    hp_lanes breaks = {HP_ZERO}, waits = {HP_LARGEST};
    const mask is_delayed = hp_lt(HP_ZERO, earlier.delay.whole);
    hp_set_where(hp_not(is_delayed), &past->cursors[delay].whole, past->newest.whole);
    const lane since_break = orbit->t.high - past->broke_at;
    const hp_lanes is_quiet = {hp_one_where(hp_lt(hp_splat(2) * earlier.delay.whole, since_break))};
    HP_EACH_CHOSEN (point, hp_and(chosen, is_delayed)) {
        past->cursors[delay].lanes[point] = (real)hp_find_slot(orbit, &earlier, delay, point, 0);
        if (is_quiet.lanes[point] != 0)
            continue;
        const int last = hp_find_slot(orbit, &earlier, delay, point, ahead.lanes[point]);
        const int next = hp_around(orbit, last + 1);
        if (last == (int)past->newest.lanes[point] ||
            hp_break_before(orbit, point, next) == HP_SMOOTH)
            continue;
        breaks.lanes[point] = hp_break_before(orbit, point, next);
        waits.lanes[point] = -hp_time_in_slot(orbit, &earlier, point, next);
    }
    const mask is_due = hp_le(waits.whole, HP_ECHO_SLACK * earlier.delay.whole);
    hp_set_where(hp_not(is_due), &past->reach, hp_fast_min(waits.whole, past->reach));
    return hp_select(is_due, breaks.whole, HP_ZERO);
}

/* The slot after the next break. */
HP_FUNCTION int hp_slot_of_echo(const hp_orbit *orbit, int delay, int point) {
    int slot = (int)orbit->past.cursors[delay].lanes[point];
    do
        slot = hp_around(orbit, slot + 1);
    while (hp_break_before(orbit, point, slot) == HP_SMOOTH);
    return slot;
}

HP_FUNCTION void hp_pass_break(hp_orbit *orbit, mask chosen, int delay) {
    HP_EACH_CHOSEN (point, chosen)
        orbit->past.cursors[delay].lanes[point] = (real)hp_slot_of_echo(orbit, delay, point);
}

#if HP_SWITCHES > 0
HP_FUNCTION void hp_delay_neighbours(hp_orbit *orbit, hp_neighbours *neighbours, mask chosen,
                                     int delay) {
    hp_copy(neighbours->vectors[0], orbit->x); /* for a chart that has no vectors */
    neighbours->delays[0] = neighbours->number = HP_ZERO;
    for (int k = 0; k < HP_VECTORS; k++) {
        hp_lanes shifts = {HP_ZERO};
        HP_EACH_CHOSEN (point, chosen) {
            const int slot = hp_slot_of_echo(orbit, delay, point);
            shifts.lanes[point] = HP_CELL(orbit, hp_slot_of(orbit, point, slot), HP_SHIFT(k));
        }
        hp_copy(neighbours->vectors[k], orbit->frame[k]);
        neighbours->delays[k] = shifts.whole;
    }
    if (HP_VECTORS > 0)
        hp_carry_neighbours(orbit, neighbours, HP_ONE);
}

/* As hp_jump, which the same orbit may just have taken. */
HP_OUT_OF_LINE void hp_jump_at_echo(hp_orbit *orbit, mask chosen, int delay) {
    hp_watch *const watch = &orbit->watch;
    const mask had_wrapped = hp_and(watch->has_jumped, watch->has_wrapped);
    hp_copy_where(hp_and_not(chosen, watch->has_jumped), watch->before, orbit->x);
    watch->has_jumped = hp_or(watch->has_jumped, chosen);
    watch->has_jumped_in_stretch = hp_or(watch->has_jumped_in_stretch, chosen);
    watch->was_kink = hp_and_not(watch->was_kink, chosen);
    hp_vector before;
    hp_copy(before, orbit->x);
    hp_cascade cascade;
    hp_cascade_start(&cascade, orbit, chosen);
    hp_neighbours neighbours;
    hp_delay_neighbours(orbit, &neighbours, chosen, delay);
    hp_pass_break(orbit, chosen, delay);
    hp_run_cascade(orbit, &cascade, &neighbours, chosen, HP_ZERO);
    hp_saltation_close(orbit, &neighbours, chosen);
    hp_note_break(orbit, &neighbours, chosen, before);
    hp_settle_after_jump(orbit, chosen);
    watch->has_wrapped = hp_or(watch->has_wrapped, had_wrapped);
}
#endif

HP_OUT_OF_LINE void hp_pass_echo(hp_orbit *orbit, lane breaks, int delay) {
    mask chosen = hp_lt(HP_ZERO, breaks);
    hp_set_where(hp_lt(hp_splat(HP_FAINTEST_BREAK), breaks), &orbit->past.next_break,
                 hp_fast_max(breaks - HP_ONE, orbit->past.next_break));
#if HP_SWITCHES > 0
    const mask jumps = hp_eq(breaks, hp_splat(HP_JUMP));
    if (hp_any(jumps))
        hp_jump_at_echo(orbit, jumps, delay);
    chosen = hp_and_not(chosen, jumps);
#endif
    hp_pass_break(orbit, chosen, delay);
#if HP_WATCHED > 0
    hp_watch_read(orbit, chosen);
#endif
}

/* Comes before each trial. Returns those of the active orbits that still run. */
HP_OUT_OF_LINE mask hp_history_prepare(hp_orbit *orbit, mask active) {
    orbit->past.reach = HP_LARGEST;
    for (int delay = 0; delay < HP_DELAYS; delay++)
        for (mask chosen = active; hp_any(chosen);) {
            const lane breaks = hp_seek_echo(orbit, chosen, delay);
            chosen = hp_lt(HP_ZERO, breaks);
            if (HP_RARELY(hp_any(chosen)))
                hp_pass_echo(orbit, breaks, delay);
        }
    return hp_and(active, hp_orbit_running(orbit));
}

HP_FUNCTION lane hp_history_limit(const hp_orbit *orbit, lane h) {
    return hp_fast_min(orbit->past.longest_step, h);
}

#endif
