/* The moments of an orbit's coordinates, by which the host tells attractors apart
 * (csrc/sweep/analysis/signature.c). Its coordinates are its variables, but an angle has its cosine
 * and its sine, and clocks and totals have none. Oscillators that know only the differences of
 * their angles count those from the first.
 *
 * Each late batch is a window, whose weight rises and falls smoothly, so that it hardly matters at
 * which phase of an oscillation it ends. Two windows of a flow lean to either side: a cycle as long
 * as a batch would else look the same in all, and equally wrong. One lap of a settled cycle, with
 * an even weight, takes the place of the last window. */

#include "kernels/analysis/fields.h"
#include "kernels/events/cubic.h"
#include "kernels/measure/subspace.h"
#include "kernels/sweep/equations.h"
#include "kernels/sweep/roles.h"

#if HP_COORDINATES == 0

#define hp_signature_open_lap(orbit, chosen) ((void)0)
#define hp_signature_see_state(orbit, duration) ((void)0)
#define hp_signature_see_iterate(orbit) ((void)0)
#define hp_signature_see_step(orbit) ((void)0)

#else

enum { HP_WHOLE_LAP = HP_TAIL }; /* in place of a window's segment */
/* A step may turn an angle by this share of its period, although the equations may allow more. */
#define HP_LONGEST_TURN HP_LITERAL(0.125)
#define HP_TILT HP_LITERAL(1.2)

#if HP_COORDINATES <= 8
#define HP_EACH_COORDINATE(k) HP_EACH_OF (k, HP_COORDINATES)
#else
#define HP_EACH_COORDINATE(k) for (int(k) = 0; (k) < HP_COORDINATES; (k)++)
#endif

/* The first angle of a flow that has several, or -1. */
HP_FUNCTION int hp_first_of_angles(void) {
    int first = -1, angles = 0;
    HP_EACH_VARIABLE (i)
        if (!HP_IS_MAP && hp_period_slot(i) >= 0 && angles++ == 0)
            first = i;
    return angles > 1 ? first : -1;
}

/* Whether the right side stays as it is when all the angles turn together. */
HP_FUNCTION mask hp_turns_freely(hp_orbit *orbit, int first) {
    const lane period = hp_period_of(orbit, first);
    hp_vector turned, slope, turned_slope, terms;
    mask is_free = hp_all_if(1);
    HP_EACH_VARIABLE (i) {
        turned[i] = orbit->x[i];
        if (hp_period_slot(i) >= 0) {
            turned[i] += hp_splat(HP_UNEVEN_TURN(real)) * period;
            is_free = hp_and(is_free, hp_eq(hp_period_of(orbit, i), period));
        }
    }
    hp_rhs_at(orbit, orbit->t, orbit->x, slope);
    hp_rhs_at(orbit, orbit->t, turned, turned_slope);
    hp_magnitudes_at(orbit, orbit->t, turned, terms);
    HP_EACH_VARIABLE (i)
        is_free = hp_and(is_free, hp_le(hp_abs(turned_slope[i] - slope[i]),
                                        HP_LITERAL(32.0) * HP_EPSILON * terms[i]));
    return is_free;
}

HP_FUNCTION void hp_coordinates_of(const hp_orbit *orbit, const lane *x, lane *coordinates) {
    HP_EACH_COORDINATE(k) /* a checker cannot see that the roles fill them all */
    coordinates[k] = HP_ZERO;
    const int first = hp_first_of_angles();
    const lane origin =
        first < 0 ? HP_ZERO : orbit->signature.turns_freely * x[first < 0 ? 0 : first];
    int k = 0;
    HP_EACH_VARIABLE (i) {
        if (hp_period_slot(i) >= 0) {
            const lane angle = (x[i] - origin) * (HP_TWO_PI / hp_period_of(orbit, i));
            coordinates[k + 1] = hp_sincos(angle, &coordinates[k]);
            k += 2;
        } else if (hp_must_return(i))
            coordinates[k++] = x[i];
    }
}

/* Adds the state x, which the orbit has for this long at this place in its window. */
HP_FUNCTION void hp_signature_add(hp_orbit *orbit, const lane *x, lane place, lane duration) {
    hp_signature *const signature = &orbit->signature;
    lane bump = place - place * place;
    if (!HP_IS_MAP)
        bump *= HP_ONE + signature->tilt * (place - HP_LITERAL(0.5));
    const lane weight = duration * (bump * bump);
    lane u[HP_COORDINATES];
    hp_coordinates_of(orbit, x, u);
    HP_EACH_COORDINATE(k) {
        u[k] -= signature->sums[k][HP_SUM_ORIGIN];
        if (HP_REAL_BYTES == 4)
            u[k] *= signature->sums[k][HP_SUM_SCALE];
    }
    signature->weight += weight;
    HP_EACH_COORDINATE(k) {
        lane *const sums = signature->sums[k];
        const lane first = weight * u[k], second = first * u[k];
        sums[HP_SUM_FIRST] += first;
        sums[HP_SUM_SECOND] += second;
        sums[HP_SUM_THIRD] += second * u[(k + 1) % HP_COORDINATES];
        HP_EACH_OF (j, HP_PARTNERS(HP_COORDINATES))
            sums[HP_SUM_MIXED + j] += first * u[(k + 1 + j) % HP_COORDINATES];
    }
}

HP_FUNCTION mask hp_is_in_window(const hp_orbit *orbit) {
    return hp_lt(HP_ZERO, orbit->signature.window);
}

HP_FUNCTION void hp_limit_turns(hp_orbit *orbit, mask chosen, const lane *slope) {
    HP_EACH_VARIABLE (i)
        if (HP_ADAPTIVE && hp_period_slot(i) >= 0) {
            const lane longest = HP_LONGEST_TURN * hp_period_of(orbit, i) / hp_abs(slope[i]);
            hp_set_where(hp_and(chosen, hp_lt(longest, orbit->step)), &orbit->step, longest);
        }
}

/* Begins a window. Cubes in float32 need a scale that keeps them in range. */
HP_OUT_OF_LINE void hp_signature_open(hp_orbit *orbit, mask chosen, lane window) {
    hp_signature *const signature = &orbit->signature;
    const mask is_lap = hp_eq(window, hp_splat(HP_WHOLE_LAP));
    const lane pace = HP_ONE / orbit->input.settings[HP_IN_BATCH];
    hp_set_where(chosen, &signature->window, window);
    hp_set_where(chosen, &signature->place, hp_select(is_lap, HP_LITERAL(0.5), HP_ZERO));
    hp_set_where(chosen, &signature->pace, hp_select(is_lap, HP_ZERO, pace));
    const lane from_end = hp_splat(HP_BATCHES) - window;
    hp_set_where(chosen, &signature->tilt,
                 hp_select(hp_eq(from_end, HP_ONE), HP_TILT,
                           hp_select(hp_eq(from_end, hp_splat(2)), -HP_TILT, HP_ZERO)));
    hp_set_where(chosen, &signature->weight, HP_ZERO);
    if (hp_first_of_angles() >= 0)
        hp_set_where(chosen, &signature->turns_freely,
                     hp_one_where(hp_turns_freely(orbit, hp_first_of_angles())));
    lane origin[HP_COORDINATES], start[HP_COORDINATES];
    hp_coordinates_of(orbit, orbit->x, origin);
    if (HP_REAL_BYTES == 4)
        hp_coordinates_of(orbit, orbit->input.start, start);
    HP_NO_UNROLL
    for (int k = 0; k < HP_COORDINATES; k++) {
        const lane size = HP_REAL_BYTES == 4 ? hp_abs(origin[k]) + hp_abs(start[k]) : HP_ONE;
        const lane scale = hp_select(hp_lt(HP_LITERAL(1e-20), size), HP_ONE / size, HP_ONE);
        for (int sum = 0; sum < HP_SUMS(HP_COORDINATES); sum++)
            hp_set_where(chosen, &signature->sums[k][sum], HP_ZERO);
        hp_set_where(chosen, &signature->sums[k][HP_SUM_ORIGIN], origin[k]);
        hp_set_where(chosen, &signature->sums[k][HP_SUM_SCALE], scale);
    }
#if !HP_IS_MAP
    hp_vector slope;
    hp_rhs_at(orbit, orbit->t, orbit->x, slope);
    hp_copy_where(chosen, signature->slope, slope);
    hp_limit_turns(orbit, hp_and(chosen, hp_is_in_window(orbit)), slope);
#endif
}

HP_FUNCTION void hp_signature_start(hp_orbit *orbit, lane *fields) {
    HP_NO_UNROLL
    for (int k = 0; k < (int)(sizeof(hp_signature) / sizeof(lane)); k++)
        ((lane *)&orbit->signature)[k] = HP_ZERO;
    HP_NO_UNROLL
    for (int field = 0; field < HP_SIGNATURE_FIELDS(HP_VARIABLES, HP_COORDINATES); field++)
        fields[field] = HP_ZERO;
    hp_copy(fields + (hp_long)2 * HP_VARIABLES, orbit->input.start);
}

/* Writes the window of the chosen orbits, with their present jitter and their state. */
HP_OUT_OF_LINE void hp_signature_close(hp_orbit *orbit, mask chosen, lane *fields) {
    const hp_signature *const signature = &orbit->signature;
    hp_vector jitter;
    hp_orbit_jitter(orbit, jitter);
    hp_copy_where(chosen, fields, jitter);
    hp_copy_where(chosen, fields + HP_VARIABLES, signature->state);
    fields += HP_SIGNATURE_HEAD(HP_VARIABLES);
    hp_set_where(chosen, fields - 1, signature->turns_freely);
    const lane segment = hp_fast_min(signature->window, hp_splat(HP_BATCHES));
    HP_NO_UNROLL
    for (int batch = HP_EARLY_BATCHES; batch < HP_BATCHES; batch++) {
        const mask here = hp_and(chosen, hp_eq(segment, hp_splat((real)batch + 1)));
        if (hp_any(here)) {
            hp_set_where(here, fields, signature->weight);
            HP_NO_UNROLL
            for (int k = 0; k < HP_COORDINATES; k++)
                for (int sum = 0; sum < HP_SUMS(HP_COORDINATES); sum++)
                    hp_set_where(here, &fields[1 + k * HP_SUMS(HP_COORDINATES) + sum],
                                 signature->sums[k][sum]);
        }
        fields += HP_WINDOW_FIELDS(HP_COORDINATES);
    }
}

/* Comes after each block. `window` is the one that each running orbit is in now, or 0. */
HP_FUNCTION void hp_signature_follow(hp_orbit *orbit, lane window, lane *fields) {
    window = hp_select(hp_orbit_running(orbit), window, -HP_ONE);
    const mask changes = hp_ne(window, orbit->signature.window);
    if (!HP_RARELY(hp_any(changes)))
        return;
    const mask closes = hp_and(changes, hp_eq(orbit->status, hp_splat(HP_POINT_OK)));
    const mask opens = hp_and(changes, hp_lt(HP_ZERO, window));
    const mask goes_on = hp_and(hp_and(changes, hp_orbit_running(orbit)), hp_is_in_window(orbit));
    if (hp_any(hp_or(closes, goes_on)))
        hp_signature_close(orbit, hp_or(closes, goes_on), fields);
    if (hp_any(closes))
        hp_set_where(closes, &fields[HP_SIGNATURE_HEAD(HP_VARIABLES) - 2],
                     hp_first_vector_across(orbit));
    if (hp_any(opens))
        hp_signature_open(orbit, opens, window);
    orbit->signature.window = window;
}

#if HP_IS_MAP

HP_FUNCTION void hp_signature_open_lap(hp_orbit *orbit, mask chosen) {
    if (hp_any(chosen))
        hp_signature_open(orbit, chosen, hp_splat(HP_WHOLE_LAP));
}

HP_FUNCTION void hp_signature_see_state(hp_orbit *orbit, lane duration) {
    hp_signature *const signature = &orbit->signature;
    signature->place += duration * signature->pace;
    hp_signature_add(orbit, orbit->x, signature->place, duration);
}

/* All lanes keep in step. What an orbit adds after its end is never written. */
HP_FUNCTION void hp_signature_see_iterate(hp_orbit *orbit) {
    if (orbit->common_segment > HP_EARLY_BATCHES)
        hp_signature_see_state(orbit, HP_ONE);
}

#else

/* Keeps the state at the last whole period of the forcing, which is then a start for t = 0. */
HP_FUNCTION void hp_note_whole_period(hp_orbit *orbit, mask chosen, const hp_cubic *path) {
    const lane period = orbit->input.settings[HP_IN_FORCING_PERIOD], h = orbit->span.h;
    const hp_sum t = orbit->span.t;
    const lane turns = hp_floor((hp_value(t) + h) / period);
    const lane offset = hp_fma(turns, period, -t.high) - t.low;
    chosen = hp_and(chosen, hp_le(HP_ZERO, offset));
    HP_EACH_VARIABLE (i)
        hp_set_where(chosen, &orbit->signature.state[i], hp_cubic_at(path[i], offset / h));
}

/* Gauss's rule of three points, along a cubic through the step. The right side of a stiff system
 * magnifies the errors of the state, so its steps are taken as straight. */
HP_OUT_OF_LINE void hp_signature_add_step(hp_orbit *orbit, mask chosen) {
    hp_signature *const signature = &orbit->signature;
    const hp_span *const span = &orbit->span;
    const lane h = hp_select(chosen, span->h, HP_ZERO);
    if (HP_SWITCHES > 0)
        hp_rhs_at(orbit, span->t, span->from, signature->slope);
    hp_vector slope, x;
    hp_cubic path[HP_VARIABLES];
    hp_rhs_at(orbit, hp_time_plus(span->t, h), orbit->x, slope);
    HP_EACH_VARIABLE (i) {
        const lane rise = hp_difference(orbit, i, orbit->x[i], span->from[i]);
        const int is_straight = HP_IS_STIFF || !hp_must_return(i);
        path[i].start = span->from[i];
        path[i].end = span->from[i] + rise;
        path[i].start_slope = is_straight ? rise : h * hp_finite_or_zero(signature->slope[i]);
        path[i].end_slope = is_straight ? rise : h * hp_finite_or_zero(slope[i]);
    }
    HP_EACH_OF (node, 3) {
        const lane u = hp_splat(HP_REAL(0.5) + (real)(node - 1) * HP_REAL(0.3872983346207417));
        HP_EACH_VARIABLE (i)
            x[i] = hp_cubic_at(path[i], u);
        hp_signature_add(orbit, x, signature->place + u * h * signature->pace,
                         h * hp_splat((real)(node == 1 ? 8 : 5) / 18));
    }
    signature->place += h * signature->pace;
    hp_copy_where(chosen, signature->slope, slope);
    hp_limit_turns(orbit, chosen, slope);
    if (HP_IS_DRIVEN)
        hp_note_whole_period(orbit, chosen, path);
}

HP_FUNCTION void hp_signature_see_step(hp_orbit *orbit) {
    const mask chosen = hp_and(orbit->span.taken, hp_is_in_window(orbit));
    if (hp_any(chosen))
        hp_signature_add_step(orbit, chosen);
}

#endif
#endif
