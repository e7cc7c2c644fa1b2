/* The search for an equilibrium from a guess that may be far from it.
 *
 * hp_find_root is for a guess that is near, such as an orbit's end. Here each of Newton's steps is
 * damped until it brings the state closer, and a root must hold to the rounding of its own terms.
 * The includer supplies hp_model_jacobian and hp_model_role, as for equilibrium.h. */
#ifndef HP_KERNELS_STUDY_DESCENT_H
#define HP_KERNELS_STUDY_DESCENT_H

#include "kernels/study/equilibrium.h"

enum { HP_DESCENT_VECTORS = 5 };
enum { HP_MOST_DESCENT_ROUNDS = 100, HP_ROUNDS_IN_STRETCH = 50, HP_MOST_STRETCHES = 8 };
/* A search has stalled after so many steps that were cut by 2 to this power or more. */
enum { HP_MOST_CRAWLS = 6, HP_CRAWLING_POWER = 8, HP_MOST_DAMPING_POWER = 2048 };
HP_CONSTANT double hp_fast_shrinking = 0.003;
HP_CONSTANT double hp_running_away = 1e7; /* the growth of the fastest rate along the flow */

/* Steps are in the linearisation's units, and lead away from the root. */
typedef struct {
    const hp_linearisation *at;
    double *x, *step, *trial, *next_step, *peaks; /* the last are the largest |x| so far */
    double filter;                                /* see hp_find_step */
    double length, next_length, left; /* the largest entries of the steps and the last residual */
} hp_descent;

/* Finds the residual, without what is mere rounding. Its largest entry is 0 at a root. */
HP_OUT_OF_LINE double hp_residual_left(const hp_linearisation *at, const double *x) {
    hp_find_residual(at, x);
    hp_drop_rounding(at, x);
    return hp_largest_entry(at->residual, hp_order_of(&at->jacobian));
}

/* Newton's step for the last residual, and its length. Where equilibria form a line, the matrix is
 * singular but for its shift. A filter that equals the shift takes out the step's part along that
 * line, so that a conserved total keeps the value that it has at the guess. */
HP_OUT_OF_LINE double hp_find_step(const hp_linearisation *at, double filter, double *step) {
    const size_t n = hp_order_of(&at->jacobian);
    double *const vector = at->spare[1];
    for (size_t i = 0; i < n; i++)
        vector[i] = at->residual[i] / at->units[i];
    hp_apply_inverse(&at->jacobian, vector, step);
    if (filter != 0) {
        hp_apply_inverse(&at->jacobian, step, vector);
        for (size_t i = 0; i < n; i++)
            step[i] += filter * vector[i];
    }
    return hp_largest_entry(step, n);
}

HP_FUNCTION void hp_place_trial(const hp_descent *search, double share) {
    for (size_t i = 0; i < hp_order_of(&search->at->jacobian); i++)
        search->trial[i] = search->x[i] - share * search->step[i] * search->at->units[i];
}

/* Deuflhard's test, which no scaling of the equations changes: the same matrix must give a shorter
 * step from the trial. */
HP_OUT_OF_LINE bool hp_trial_is_closer(hp_descent *search, double share) {
    search->left = hp_residual_left(search->at, search->trial);
    search->next_length = hp_find_step(search->at, search->filter, search->next_step);
    return search->next_length <= (1 - share / 4) * search->length;
}

HP_OUT_OF_LINE bool hp_try_damping(hp_descent *search, int power) {
    const double share = ldexp(1.0, -power);
    hp_place_trial(search, share);
    return hp_trial_is_closer(search, share);
}

/* No component can reach 0 by steps that are only relatively exact, so one that has all but
 * vanished is tried there. Returns whether there is such a one. */
HP_FUNCTION bool hp_zero_vanished(const hp_descent *search, double share_of_peak) {
    bool any = false;
    for (size_t i = 0; i < hp_order_of(&search->at->jacobian); i++) {
        const double size = fabs(search->trial[i]), peak = search->peaks[i];
        const bool has_vanished =
            size > 0 && size <= hp_cancelled_share * fabs(search->x[i]) + share_of_peak * peak;
        search->peaks[i] = size > peak ? size : peak;
        search->trial[i] = has_vanished ? 0 : search->trial[i];
        any |= has_vanished;
    }
    return any;
}

/* Puts the trial at the longest part of the step that brings it closer, and returns the power of
 * 1/2 that this is. A singular guess needs a power of hundreds, so it is found by bisection. */
HP_OUT_OF_LINE int hp_damp(hp_descent *search) {
    hp_place_trial(search, 1);
    const bool has_zeros = hp_zero_vanished(search, 1e-20);
    if (hp_trial_is_closer(search, 1) || (has_zeros && hp_try_damping(search, 0)))
        return 0;
    int too_little = 0, power = 1;
    for (; !hp_try_damping(search, power) && power < HP_MOST_DAMPING_POWER; power *= 2)
        too_little = power;
    bool is_placed = true;
    while (power - too_little > 1) {
        const int middle = (power + too_little) / 2;
        is_placed = hp_try_damping(search, middle);
        too_little = is_placed ? too_little : middle;
        power = is_placed ? middle : power;
    }
    if (!is_placed)
        hp_try_damping(search, power);
    return power;
}

/* Towards a multiple root the steps converge slowly, and some terms round worse than most. */
HP_OUT_OF_LINE bool hp_has_all_but_converged(const hp_descent *search) {
    const size_t n = hp_order_of(&search->at->jacobian);
    hp_copy_numbers(search->trial, search->x, n);
    if (hp_zero_vanished(search, 1e-3) && hp_residual_left(search->at, search->trial) == 0) {
        hp_copy_numbers(search->x, search->trial, n);
        return true;
    }
    return hp_is_root(search->at, search->x, 64 * hp_root_share, 0);
}

/* Inverts the Jacobian at x, and finds the step for the last residual. */
HP_OUT_OF_LINE void hp_renew_step(hp_descent *search, bool keeps_totals) {
    const hp_linearisation *const at = search->at;
    hp_linearize_at(at, search->x);
    const double shift = (keeps_totals ? 1 : 1e-3) * hp_neutral_margin(at);
    hp_dense_shift(&at->jacobian, -shift);
    const double largest = hp_invert_in_place(&at->jacobian, hp_order_of(&at->jacobian));
    search->filter = keeps_totals && shift * largest > 1e-6 ? shift : 0;
    search->length = isfinite(largest) ? hp_find_step(at, search->filter, search->step) : NAN;
}

/* Damped Newton. With `keeps_totals` its steps are filtered. Without, it can leave a guess at which
 * the Jacobian is singular, and follow rates down to 1e-13 of the fastest. A matrix is kept while
 * its steps shrink fast. */
HP_OUT_OF_LINE bool hp_descend(hp_descent *search, bool keeps_totals) {
    const size_t n = hp_order_of(&search->at->jacobian);
    bool keeps_matrix = false;
    for (size_t i = 0; i < n; i++)
        search->peaks[i] = fabs(search->x[i]);
    search->left = hp_residual_left(search->at, search->x);
    for (int round = 0, crawls = 0;
         search->left > 0 && round < HP_MOST_DESCENT_ROUNDS && crawls < HP_MOST_CRAWLS; round++) {
        if (keeps_matrix) {
            hp_copy_numbers(search->step, search->next_step, n);
            search->length = search->next_length;
        } else {
            hp_renew_step(search, keeps_totals);
        }
        if (!(search->length > 0 && isfinite(search->length)))
            break;
        const int power = hp_damp(search);
        crawls += power >= HP_CRAWLING_POWER;
        keeps_matrix = power == 0 && search->next_length <= hp_fast_shrinking * search->length;
        hp_copy_numbers(search->x, search->trial, n);
    }
    return search->left == 0 || hp_has_all_but_converged(search);
}

/* Takes one implicit Euler step of length 1 / rate to the trial. Returns its error, as a share of
 * the step. */
HP_FUNCTION double hp_try_relaxing(const hp_descent *search, double rate) {
    const hp_linearisation *const at = search->at;
    hp_dense_shift(&at->jacobian, -rate);
    if (!hp_dense_invert(&at->jacobian))
        return NAN;
    const double length = hp_find_step(at, 0, search->step);
    hp_place_trial(search, 1);
    hp_residual_left(at, search->trial);
    for (size_t i = 0; i < hp_order_of(&at->jacobian); i++)
        at->residual[i] += rate * search->step[i] * at->units[i];
    return hp_find_step(at, 0, search->next_step) / length;
}

/* Newton's method stalls where two equilibria have just vanished in a fold. This follows the flow
 * for a stretch, in implicit steps that grow until they are all but Newton's. Returns the fastest
 * rate at the end, as a multiple of that at the beginning. */
HP_OUT_OF_LINE double hp_relax(const hp_descent *search) {
    const hp_linearisation *const at = search->at;
    double rate = 0, first = 1, fastest = 1;
    for (int round = 0; round < HP_ROUNDS_IN_STRETCH && hp_residual_left(at, search->x) > 0;
         round++) {
        hp_linearize_at(at, search->x);
        fastest = hp_neutral_margin(at) / hp_neutral_share;
        if (round == 0)
            rate = first = fastest;
        if (!(rate > 1e-6 * fastest))
            break;
        const double error = hp_try_relaxing(search, rate);
        if (error <= 0.5)
            hp_copy_numbers(search->x, search->trial, hp_order_of(&at->jacobian));
        rate *= error <= 0.5 ? fmax(sqrt(4 * error), 0.25) : 4;
    }
    return fastest / first;
}

/* What wrapping takes off a value of variable i. It leaves one that is below 0 by mere rounding. */
HP_FUNCTION double hp_whole_turns(const hp_linearisation *at, size_t i, double value) {
    const double turn = at->roles.turns[i];
    const int role = hp_model_role(&at->model, (int)i);
    const bool wraps = turn > 0 && (role == HP_ROLE_ANGLE || role == HP_ROLE_REMAINDER);
    return wraps ? turn * floor(value / turn + 1e-13) : 0;
}

/* Wraps the angles, and brings each phase within half a turn of its guess. Returns whether that has
 * moved the state. */
HP_FUNCTION bool hp_take_off_turns(const hp_linearisation *at, const double *guess, double *x) {
    bool has_moved = false;
    for (size_t i = 0; i < hp_order_of(&at->jacobian); i++) {
        const double turn = at->roles.turns[i];
        const double turns = hp_model_role(&at->model, (int)i) == HP_ROLE_PHASE && turn > 0
                                 ? turn * floor((x[i] - guess[i]) / turn + 0.5)
                                 : hp_whole_turns(at, i, x[i]);
        x[i] -= turns;
        has_moved |= turns != 0;
    }
    return has_moved;
}

/* Equations need not repeat with an angle, so a root that had to be wrapped is sought again. */
HP_OUT_OF_LINE bool hp_descend_within_turn(hp_descent *search, const double *guess,
                                           bool keeps_totals) {
    for (int attempt = 0; attempt < 2; attempt++) {
        if (!hp_descend(search, keeps_totals))
            return false;
        if (!hp_take_off_turns(search->at, guess, search->x))
            return isfinite(hp_largest_entry(search->x, hp_order_of(&search->at->jacobian)));
    }
    return false;
}

HP_FUNCTION void hp_restart_search(const hp_descent *search, const double *state) {
    for (size_t i = 0; i < hp_order_of(&search->at->jacobian); i++) {
        search->x[i] = state[i];
        search->at->units[i] = 1;
    }
}

/* Puts an equilibrium in x, or returns false. `room` has HP_DESCENT_VECTORS vectors.
 * If Newton's method fails from the guess, it tries again from points along the flow, until that
 * runs away. The flow starts off 0 if a root or a logarithm has no slope there. */
HP_OUT_OF_LINE bool hp_seek_equilibrium(const hp_linearisation *at, const double *guess, double *x,
                                        double *room) {
    const size_t n = hp_order_of(&at->jacobian);
    hp_descent search = {at, x, room, room + n, room + 2 * n, room + 3 * n, 0, 0, 0, 0};
    for (int attempt = 0; attempt < 2; attempt++) {
        hp_restart_search(&search, guess);
        if (hp_descend_within_turn(&search, guess, attempt == 0))
            return true;
    }
    double *const reached = room + 4 * n, speeding = 1;
    hp_model_jacobian(&at->model, at->t, guess, at->jacobian.entries);
    const bool has_slopes = isfinite(hp_largest_entry(at->jacobian.entries, n * n));
    for (size_t i = 0; i < n; i++)
        reached[i] = has_slopes || guess[i] != 0 ? guess[i] : 1e-20;
    for (int stretch = 0; stretch < HP_MOST_STRETCHES && speeding < hp_running_away; stretch++) {
        hp_restart_search(&search, reached);
        speeding *= hp_relax(&search);
        hp_copy_numbers(reached, x, n);
        if (hp_descend_within_turn(&search, guess, true))
            return true;
        hp_restart_search(&search, reached); /* undamped steps can leap over a fold */
        if (hp_find_root(at, x, search.peaks) && hp_descend_within_turn(&search, guess, true))
            return true;
    }
    return false;
}

#endif
