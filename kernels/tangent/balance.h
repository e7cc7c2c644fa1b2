/* Finds the unit in which each component of a tangent vector is measured.
 *
 * Exponents do not depend on the norm, but their digits do: beside a component of 1e24, one of 1 is
 * lost. So the units are changed until the Jacobian is balanced, with each variable driven about as
 * strongly as it drives (Osborne, 1960). That takes no account of the state, and so works at rest
 * and from any origin too. Units are powers of two, and stay 1 unless the imbalance is large. */

#include "kernels/sweep/equations.h"

#if HP_VECTORS > 0

enum { HP_MOST_BALANCINGS = 24 };
/* An imbalance is the ratio of a row's sum to its column's. Units change once it passes the first
 * two limits, and until it is under the third. The limit is high after the transient, because a
 * change of norm would then add to the measured growth. */
#define HP_IMBALANCE_IN_TRANSIENT HP_LITERAL(0x1p8)
#define HP_IMBALANCE_IN_RUN HP_LITERAL(0x1p20)
#define HP_IMBALANCE_LEFT HP_LITERAL(8.0)

/* The power of two that is nearest to the fourth root. */
HP_FUNCTION lane hp_fourth_root_in_twos(lane a) {
    const hp_word unit = (hp_word)1 << HP_MANTISSA_BITS;
    const hp_bits one = hp_to_bits(HP_ONE);
    return hp_from_bits(((hp_to_bits(a) >> 2) + (one - (one >> 2)) + unit / 2) & ~(unit - 1));
}

/* Each variable's ratio, in the present units. Couplings that are weak beside the system's fastest
 * rate do no harm, and count as that rate. */
HP_FUNCTION void hp_find_imbalances(const hp_orbit *orbit, const lane *linear, lane *ratios) {
    hp_vector rows, columns, axis, image;
    for (int i = 0; i < HP_VARIABLES; i++)
        rows[i] = columns[i] = axis[i] = HP_ZERO;
    lane rate = HP_ONE / orbit->input.settings[HP_IN_BATCH];
    HP_DECLARE_CONSTANTS(c, orbit);
    HP_NO_UNROLL
    for (int j = 0; j < HP_VARIABLES; j++) {
        axis[j] = orbit->units[j];
        hp_recall_as_present(axis, c);
        hp_stage_tangent(c, linear, axis, image);
        axis[j] = HP_ZERO;
        for (int i = 0; i < HP_VARIABLES; i++) {
            const lane entry = hp_abs(image[i]) * (orbit->units[i] * orbit->metric[i]);
            rate = hp_fast_max(i == j ? entry : HP_ZERO, rate);
            rows[i] += i == j ? HP_ZERO : entry;
            columns[j] += i == j ? HP_ZERO : entry;
        }
    }
    for (int i = 0; i < HP_VARIABLES; i++)
        rate = hp_fast_max(hp_sqrt(rows[i]) * hp_sqrt(columns[i]), rate);
    for (int i = 0; i < HP_VARIABLES; i++) {
        const lane floor = HP_LITERAL(0.25) * rate;
        const lane ratio = (rows[i] + floor) / (columns[i] + floor);
        ratios[i] = hp_select(hp_and(hp_lt(HP_ZERO, ratio), hp_is_finite(ratio)), ratio, HP_ONE);
    }
}

HP_OUT_OF_LINE void hp_orbit_balance(hp_orbit *orbit) {
    HP_DECLARE_WORKSPACE(work, orbit);
    hp_vector ratios;
    HP_CONSTANTS_AT(c, orbit, orbit->t, orbit->x);
    hp_stage_rhs(c, orbit->t, orbit->x, ratios, work->linear[0]);
    lane allowed =
        hp_select(hp_eq(orbit->segment, HP_ZERO), HP_IMBALANCE_IN_TRANSIENT, HP_IMBALANCE_IN_RUN);
    mask chosen = hp_orbit_running(orbit);
    for (int round = 0; round < HP_MOST_BALANCINGS && hp_any(chosen); round++) {
        hp_find_imbalances(orbit, work->linear[0], ratios);
        mask is_off = hp_all_if(0);
        for (int i = 0; i < HP_VARIABLES; i++)
            is_off = hp_or(is_off, hp_lt(allowed, hp_fast_max(ratios[i], HP_ONE / ratios[i])));
        chosen = hp_and(chosen, is_off);
        for (int i = 0; i < HP_VARIABLES; i++) {
            orbit->units[i] *= hp_select(chosen, hp_fourth_root_in_twos(ratios[i]), HP_ONE);
            orbit->metric[i] = HP_ONE / (orbit->units[i] * orbit->units[i]);
        }
        orbit->has_units = hp_or(orbit->has_units, chosen);
        allowed = HP_IMBALANCE_LEFT;
    }
    /* The start may be a special place, so it is done again, at ever longer intervals. */
    orbit->next_balance = 4 * orbit->steps_taken + 16;
}

HP_FUNCTION void hp_balance_start(hp_orbit *orbit) {
    HP_EACH_VARIABLE (i)
        orbit->units[i] = orbit->metric[i] = HP_ONE;
    orbit->has_units = hp_all_if(0);
    orbit->next_balance = 0;
    if (HP_VARIABLES > 1)
        hp_orbit_balance(orbit);
}

/* Comes before Gram-Schmidt, which then measures the frame in the new units. */
HP_FUNCTION void hp_balance_follow(hp_orbit *orbit) {
    if (HP_RARELY(HP_VARIABLES > 1 && orbit->steps_taken >= orbit->next_balance))
        hp_orbit_balance(orbit);
}

#endif
