/* Starts the history, and adds each accepted step to it. */

#include "kernels/history/slots.h"
#include "kernels/sweep/launch.h"
#include "kernels/sweep/status.h"

#if HP_LAGS == 0

#define hp_history_open(orbit, launch) ((void)0)
#define hp_history_start(orbit) ((void)0)
#define hp_history_follow_landing(orbit, work, tried, h, x) ((void)0)
#define hp_history_append(orbit, work, accepted, h) ((void)0)
#define hp_history_keep_instant(orbit, chosen, vectors, shifts) ((void)(chosen))
#define hp_history_close(orbit) ((void)0)

#else

/* A vector beyond the number of variables swings within one delay, and hides that from the control
 * of the error. Each such vector therefore asks for this many more steps in a delay. */
#define HP_STEPS_PER_VECTOR HP_LITERAL(6.0)

/* Comes at the start of each launch. */
HP_FUNCTION void hp_history_open(hp_orbit *orbit, const hp_launch *launch) {
    orbit->rings = (HP_GLOBAL real *)launch->tape;
    orbit->ring_stride = launch->arguments->tape_stride;
    orbit->ring_slots = launch->arguments->history_slots;
}

/* Notes in the ring what the next link of a chain must know of it. */
HP_OUT_OF_LINE void hp_history_close(const hp_orbit *orbit) {
    const hp_lanes high = {orbit->past.end.high}, low = {orbit->past.end.low};
    HP_EACH_POINT (point) {
        HP_GLOBAL real *const ring = hp_ring_of(orbit, point);
        HP_CELL(orbit, ring, HP_RING_NEWEST) = orbit->past.newest.lanes[point];
        HP_CELL(orbit, ring, HP_RING_COUNT) = orbit->past.count.lanes[point];
        HP_CELL(orbit, ring, HP_RING_END) = high.lanes[point];
        HP_CELL(orbit, ring, HP_RING_END_LOW) = low.lanes[point];
    }
}

/* Before t = 0 the state is its start. That takes a slot for each tangent vector, and one more, so
 * that the vectors can differ there. */
HP_FUNCTION void hp_hold_start(hp_orbit *orbit, mask chosen) {
    const lane longest = hp_longest_delay(orbit);
    const hp_lanes lengths = {hp_select(hp_lt(HP_TINY, longest), longest, HP_ONE) /
                              hp_splat(HP_VECTORS + 1)};
    HP_EACH_CHOSEN (point, chosen) {
        for (int slot = 0; slot <= HP_VECTORS; slot++) {
            HP_GLOBAL real *const cells = hp_slot_of(orbit, point, slot);
            for (int k = 0; k < HP_SLOT_CELLS; k++)
                HP_CELL(orbit, cells, k) = 0;
            HP_CELL(orbit, cells, HP_SLOT_START) =
                (real)(slot - HP_VECTORS - 1) * lengths.lanes[point];
            HP_CELL(orbit, cells, HP_SLOT_LENGTH) = lengths.lanes[point];
            for (int row = 0; row < HP_DELAYED; row++) {
                const hp_lanes start = {orbit->x[hp_delayed_variable(row)]};
                HP_CELL(orbit, cells, HP_PART(HP_THE_STATE) + HP_TERMS * row) = start.lanes[point];
            }
        }
        orbit->past.newest.lanes[point] = HP_VECTORS;
        orbit->past.count.lanes[point] = HP_VECTORS + 1;
    }
}

/* The link before has left its history in this ring. Its end becomes t = 0. */
HP_FUNCTION void hp_inherit_history(hp_orbit *orbit, int point) {
    HP_GLOBAL const real *const ring = hp_ring_of(orbit, point);
    int newest = (int)HP_CELL(orbit, ring, HP_RING_NEWEST);
    int count = (int)HP_CELL(orbit, ring, HP_RING_COUNT);
    for (int age = 0; age < count; age++) {
        HP_GLOBAL real *const cells = hp_slot_of(orbit, point, hp_around(orbit, newest - age));
        HP_CELL(orbit, cells, HP_SLOT_START) -= HP_CELL(orbit, ring, HP_RING_END);
        HP_CELL(orbit, cells, HP_SLOT_START) +=
            HP_CELL(orbit, cells, HP_SLOT_START_LOW) - HP_CELL(orbit, ring, HP_RING_END_LOW);
        HP_CELL(orbit, cells, HP_SLOT_START_LOW) = 0;
    }
    for (; count > 1 && HP_CELL(orbit, hp_slot_of(orbit, point, newest), HP_SLOT_START) >= 0;
         count--)
        newest = hp_around(orbit, newest - 1);
    orbit->past.newest.lanes[point] = (real)newest;
    orbit->past.count.lanes[point] = (real)count;
}

HP_FUNCTION void hp_place_cursors(hp_orbit *orbit) {
    for (int delay = 0; delay < HP_DELAYS; delay++) {
        hp_earlier earlier;
        hp_earlier_set(&earlier, orbit, orbit->t, delay);
        orbit->past.cursors[delay].whole = HP_ZERO;
        HP_EACH_POINT (point) {
            int slot = (int)orbit->past.newest.lanes[point];
            for (int left = (int)orbit->past.count.lanes[point];
                 left > 1 && hp_time_in_slot(orbit, &earlier, point, slot) < 0; left--)
                slot = hp_around(orbit, slot - 1);
            orbit->past.cursors[delay].lanes[point] = (real)slot;
        }
    }
}

/* No step is longer than a delay, so that it reads only what is known. Tangent vectors whose steps
 * would use up a quarter of max_steps are not resolved. */
HP_FUNCTION void hp_plan_steps(hp_orbit *orbit) {
    hp_past *const past = &orbit->past;
    const lane longest = hp_longest_delay(orbit), variables = hp_splat(HP_VARIABLES);
    const lane further = hp_fast_max(hp_splat(HP_VECTORS) - variables, HP_ZERO);
    const lane wanted = longest / (HP_STEPS_PER_VECTOR * further + HP_ONE);
    const lane step = hp_fast_max(wanted, hp_splat(4) * orbit->input.settings[HP_IN_STALLING_STEP]);
    const lane afforded = hp_floor((longest / step - HP_ONE) / HP_STEPS_PER_VECTOR);
    past->resolved =
        hp_select(hp_le(step, wanted), hp_splat(HP_VECTORS),
                  hp_fast_min(variables + hp_fast_max(afforded, HP_ZERO), hp_splat(HP_VECTORS)));
    past->longest_step = hp_select(hp_lt(HP_ZERO, longest), step, HP_LARGEST);
    past->has_no_delay = hp_all_if(0);
    for (int delay = 0; delay < HP_DELAYS; delay++) {
        const lane own = hp_delay_of(orbit, delay);
        hp_orbit_end(orbit, hp_not(hp_and(hp_le(HP_ZERO, own), hp_is_finite(own))),
                     HP_POINT_INVALID);
        past->has_no_delay = hp_or(past->has_no_delay, hp_eq(own, HP_ZERO));
        hp_set_where(hp_lt(HP_ZERO, own), &past->longest_step,
                     hp_fast_min(own, past->longest_step));
    }
    /* Exponents take the whole run, so an orbit whose steps are too short for that need not try. */
    if (HP_VECTORS > 0)
        hp_orbit_end(orbit, hp_lt(past->longest_step, orbit->input.settings[HP_IN_STALLING_STEP]),
                     HP_POINT_STALLED);
}

HP_OUT_OF_LINE void hp_history_start(hp_orbit *orbit) {
    hp_past *const past = &orbit->past;
    const mask inherits = hp_lt(HP_ZERO, orbit->input.settings[HP_IN_IS_INHERITED]);
    past->newest.whole = past->count.whole = HP_ZERO;
    past->end = orbit->t;
    past->reach = HP_LARGEST;
    past->broke_at = orbit->t.high;
    past->next_break = hp_splat(HP_KINK);
    for (int k = 0; k < HP_ROOM_FOR(HP_VECTORS); k++)
        past->shifts[k] = HP_ZERO;
    hp_hold_start(orbit, hp_not(inherits));
    HP_EACH_CHOSEN (point, inherits)
        hp_inherit_history(orbit, point);
    hp_place_cursors(orbit);
    hp_plan_steps(orbit);
}

/* Moves on to a new slot. A point in which a delay still reads that one asks for another run with
 * a longer ring, if the host has that to give. */
HP_FUNCTION void hp_take_slot(hp_orbit *orbit, mask chosen) {
    hp_past *const past = &orbit->past;
    const lane slots = hp_splat((real)orbit->ring_slots), next = past->newest.whole + HP_ONE;
    hp_set_where(chosen, &past->newest.whole, hp_select(hp_lt(next, slots), next, HP_ZERO));
    hp_set_where(chosen, &past->count.whole, hp_fast_min(past->count.whole + HP_ONE, slots));
    mask is_full = hp_all_if(0);
    for (int delay = 0; delay < HP_DELAYS; delay++)
        is_full = hp_or(is_full, hp_eq(past->cursors[delay].whole, past->newest.whole));
    is_full = hp_and(chosen, is_full);
    if (!HP_RARELY(hp_any(is_full)))
        return;
    const mask may_retry = hp_lt(HP_ZERO, orbit->input.settings[HP_IN_COSTLY_STEP]);
    hp_orbit_end(orbit, hp_and(is_full, may_retry), HP_POINT_STIFF);
    hp_orbit_end(orbit, is_full, HP_POINT_STALLED);
}

/* A landing has changed a trial's length to h, and its end to x. Tilts the state's polynomials so
 * that they end there too, and a delay finds the switch's function on its level. */
HP_FUNCTION void hp_history_follow_landing(const hp_orbit *orbit, hp_workspace *work, lane tried,
                                           lane h, const lane *x) {
    const mask has_landed = hp_ne(h, tried);
    if (HP_SWITCHES == 0 || !hp_any(has_landed))
        return;
    const lane share = h / tried;
    for (int row = 0; row < HP_DELAYED; row++) {
        const int i = hp_delayed_variable(row);
        hp_lanes *const terms = &work->slot[HP_PART(HP_THE_STATE) + HP_TERMS * row];
        lane curve = HP_ZERO;
        for (int k = HP_TERMS - 1; k > 1; k--)
            curve = (curve + terms[k].whole) * share;
        hp_set_where(has_landed, &terms[1].whole, (x[i] - orbit->x[i]) / share - curve);
    }
}

/* Comes before the orbit moves on, by a trial of length h. */
HP_OUT_OF_LINE void hp_history_append(hp_orbit *orbit, hp_workspace *work, mask accepted, lane h) {
    hp_past *const past = &orbit->past;
    hp_lanes *const cells = work->slot;
    hp_take_slot(orbit, accepted);
    cells[HP_SLOT_START].whole = orbit->t.high;
    cells[HP_SLOT_START_LOW].whole = orbit->t.low;
    cells[HP_SLOT_LENGTH].whole = h;
    cells[HP_SLOT_BREAK].whole = past->next_break;
    cells[HP_SHIFT(HP_THE_STATE)].whole = HP_ZERO;
    hp_set_where(hp_ne(past->next_break, hp_splat(HP_SMOOTH)), &past->broke_at, orbit->t.high);
    hp_set_where(accepted, &past->next_break, hp_splat(HP_SMOOTH));
    for (int k = 0; k < HP_VECTORS; k++) {
        cells[HP_SHIFT(k)].whole = past->shifts[k];
        hp_set_where(accepted, &past->shifts[k], HP_ZERO);
    }
    HP_EACH_CHOSEN (point, accepted) {
        HP_GLOBAL real *const slot = hp_slot_of(orbit, point, (int)past->newest.lanes[point]);
        for (int k = 0; k < HP_SLOT_CELLS; k++)
            HP_CELL(orbit, slot, k) = cells[k].lanes[point];
    }
}

/* Sets one number of the newest slot. */
HP_FUNCTION void hp_set_cell(const hp_orbit *orbit, mask chosen, int cell, lane value) {
    const hp_lanes values = {value};
    HP_EACH_CHOSEN (point, chosen) {
        HP_GLOBAL real *const slot = hp_slot_of(orbit, point, (int)orbit->past.newest.lanes[point]);
        HP_CELL(orbit, slot, cell) = values.lanes[point];
    }
}

/* Keeps the state between two volleys of resets, in a slot that lasts no time. So a neuron that a
 * pulse has pushed over its threshold was there, for those who see it later. The tangent vectors
 * are those at the jump, which their orbits meet later by the shifts. */
HP_OUT_OF_LINE void hp_history_keep_instant(hp_orbit *orbit, mask chosen, hp_vector *vectors,
                                            const lane *shifts) {
    hp_take_slot(orbit, chosen);
    HP_NO_UNROLL
    for (int cell = 0; cell < HP_SLOT_CELLS; cell++)
        hp_set_cell(orbit, chosen, cell, HP_ZERO);
    hp_set_cell(orbit, chosen, HP_SLOT_START, orbit->t.high);
    hp_set_cell(orbit, chosen, HP_SLOT_START_LOW, orbit->t.low);
    hp_set_cell(orbit, chosen, HP_SLOT_LENGTH, HP_EPSILON * orbit->step);
    hp_set_cell(orbit, chosen, HP_SLOT_BREAK, hp_splat(HP_JUMP));
    for (int row = 0; row < HP_DELAYED; row++) {
        const int i = hp_delayed_variable(row);
        hp_set_cell(orbit, chosen, HP_PART(HP_THE_STATE) + HP_TERMS * row,
                    hp_recorded_value(orbit, i, orbit->x[i]));
        for (int k = 0; k < HP_VECTORS; k++)
            hp_set_cell(orbit, chosen, HP_PART(k) + HP_TERMS * row, vectors[k][i]);
    }
    hp_set_where(chosen, &orbit->past.next_break, hp_splat(HP_JUMP));
    hp_set_where(chosen, &orbit->past.broke_at, orbit->t.high);
    for (int k = 0; k < HP_VECTORS; k++) {
        hp_set_cell(orbit, chosen, HP_SHIFT(k), shifts[k]);
        hp_set_where(chosen, &orbit->past.shifts[k], shifts[k]);
    }
}

#endif
