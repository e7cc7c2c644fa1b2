/* Elimination of a few contiguous columns by a team, which decides for each whether it has a pivot.
 *
 * Where column j is a combination, with weights v, of earlier pivot columns, rounding leaves under
 * it about eps (e_j + |(e_p v_p)|), in which e is a column's 1-norm in U. The weights are not known
 * until the end. So HP_PROBES rows lie under the matrix, never pivot, and are given random
 * multiples of e_p as each column p is reached: elimination then sums e_p v_p in them.
 *
 * The includer supplies HP_INFINITY. */
#ifndef HP_KERNELS_LINALG_ECHELON_H
#define HP_KERNELS_LINALG_ECHELON_H

#include "kernels/linalg/arithmetic.h"
#include "kernels/linalg/findings.h"
#include "kernels/linalg/team.h"

/* As hp_pivot_rule, on columns that are `step` elements apart. */
typedef struct {
    HP_GLOBAL element *data;
    hp_long step;
    int top, rows, columns; /* `rows` leaves out the probes */
    real floor, noise, most_noise;
} hp_echelon_leaf;

/* A summary of one column: the sum and the largest of the sizes above the next pivot's row, and the
 * largest size from there down, with the first row that has it. */
typedef struct {
    real sum_above, largest_above, largest;
    int row;
} hp_survey;

typedef struct {
    hp_survey at[HP_MEMBERS];
} hp_surveys;

HP_FUNCTION real hp_max_real(real a, real b) {
    return a > b ? a : b;
}

HP_FUNCTION hp_survey hp_survey_share(HP_GLOBAL const element *column, int top, int rows,
                                      int member) {
    hp_survey mine = {0, 0, 0, top};
    for (hp_long i = member; i < top; i += HP_MEMBERS) {
        mine.sum_above += hp_size(column[i]);
        mine.largest_above = hp_max_real(hp_size(column[i]), mine.largest_above);
    }
    for (hp_long i = (hp_long)top + member; i < rows; i += HP_MEMBERS) {
        const real size = hp_size(column[i]);
        if (!(size <= mine.largest)) {
            mine.largest = size >= 0 ? size : HP_INFINITY;
            mine.row = (int)i;
        }
    }
    return mine;
}

HP_FUNCTION hp_survey hp_join_surveys(hp_survey a, hp_survey b) {
    const int b_wins = (b.largest > a.largest) | ((b.largest == a.largest) & (b.row < a.row));
    const hp_survey both = {a.sum_above + b.sum_above,
                            hp_max_real(a.largest_above, b.largest_above),
                            hp_max_real(a.largest, b.largest), b_wins ? b.row : a.row};
    return both;
}

HP_FUNCTION hp_survey hp_survey_column(HP_GLOBAL const element *column, int top, int rows,
                                       int member, HP_SHARED hp_surveys *surveys) {
    surveys->at[member] = hp_survey_share(column, top, rows, member);
    HP_TEAM_BARRIER();
    HP_UNROLL
    for (int span = HP_MEMBERS / 2; span > 0; span /= 2) {
        if (member < span)
            surveys->at[member] = hp_join_surveys(surveys->at[member], surveys->at[member + span]);
        HP_TEAM_BARRIER();
    }
    return surveys->at[0];
}

/* The size in proportion to which a column's elimination rounds. The errors of many entries of like
 * size partly cancel, and single precision has no room to ignore that. */
HP_FUNCTION real hp_rounded_size(hp_survey survey) {
    const real sum = survey.sum_above + survey.largest;
    if (sizeof(real) == 8)
        return sum;
    const real largest = hp_max_real(survey.largest_above, survey.largest);
    return largest + (sum - largest) / 16;
}

/* The row of a column's pivot, HP_FREE_COLUMN or HP_COLUMN_NOT_FINITE. Probes may overflow. */
HP_FUNCTION int hp_choose_pivot(const hp_echelon_leaf *leaf, HP_GLOBAL const element *column,
                                hp_survey survey) {
    const real own = survey.sum_above + survey.largest;
    if (!(own < HP_INFINITY))
        return HP_COLUMN_NOT_FINITE;
    real inherited = 0;
    for (int i = 0; i < HP_PROBES; i++)
        inherited += hp_size(column[(hp_long)leaf->rows + i]) / HP_PROBES;
    const real noise = leaf->noise * (hp_rounded_size(survey) + inherited),
               most = leaf->most_noise * own;
    const real threshold = hp_max_real(leaf->floor, noise < most ? noise : most);
    return hp_modulus(column[survey.row]) > threshold ? survey.row : HP_FREE_COLUMN;
}

/* A pseudo-random weight between 0.5 and 1.5 in size, of either sign, and the same on every
 * device. */
HP_FUNCTION real hp_probe_weight(int pivot, int probe) {
    unsigned bits = ((unsigned)pivot * HP_PROBES + (unsigned)probe + 1) * 0x9E3779B9U;
    bits = (bits ^ bits >> 15) * 0x85EBCA6BU;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35U;
    const real size = HP_REAL(0.5F) + (real)(bits >> 12 & 0xFFFF) / 0x10000;
    return bits >> 31 ? size : -size;
}

HP_FUNCTION void hp_raise_row(const hp_echelon_leaf *leaf, int top, int row, int member) {
    for (int c = member; c < leaf->columns; c += HP_MEMBERS) {
        HP_GLOBAL element *const column = leaf->data + c * leaf->step;
        const element displaced = column[top];
        column[top] = column[row];
        column[row] = displaced;
    }
}

HP_FUNCTION void hp_feed_probes(HP_GLOBAL element *probes, int top, real norm, int member) {
    for (int i = member; i < HP_PROBES; i += HP_MEMBERS)
        probes[i] = hp_plus(probes[i], hp_from_real(norm * hp_probe_weight(top, i)));
}

/* Eliminates below a pivot. A member has the same rows in every column, so it waits for no
 * other. */
HP_FUNCTION void hp_eliminate_below(const hp_echelon_leaf *leaf, int top, int j, int member) {
    HP_GLOBAL element *const factors = leaf->data + j * leaf->step;
    const hp_long first = (hp_long)top + 1 + member, end = (hp_long)leaf->rows + HP_PROBES;
    const hp_divisor pivot = hp_divisor_of(factors[top]);
    for (hp_long i = first; i < end; i += HP_MEMBERS)
        factors[i] = hp_over(factors[i], pivot);
    for (int c = j + 1; c < leaf->columns; c++) {
        HP_GLOBAL element *const column = leaf->data + c * leaf->step;
        const element above = column[top];
        for (hp_long i = first; i < end; i += HP_MEMBERS)
            column[i] = hp_less_product(column[i], factors[i], above);
    }
}

/* Reduces all the columns of a leaf. Every member takes every turn of the loop, so all reach the
 * same barriers. */
HP_FUNCTION void hp_reduce_leaf(const hp_echelon_leaf *leaf, int member,
                                HP_SHARED hp_surveys *surveys, HP_GLOBAL int *choices) {
    int top = leaf->top;
    for (int j = 0; j < leaf->columns; j++) {
        HP_GLOBAL element *const column = leaf->data + j * leaf->step;
        const hp_survey survey = hp_survey_column(column, top, leaf->rows, member, surveys);
        const int choice =
            top < leaf->rows ? hp_choose_pivot(leaf, column, survey) : HP_FREE_COLUMN;
        const int pivots = choice >= 0;
        if (member == 0)
            choices[j] = choice;
        HP_TEAM_BARRIER();
        if (pivots) {
            hp_raise_row(leaf, top, choice, member);
            hp_feed_probes(column + leaf->rows, top, hp_rounded_size(survey), member);
        }
        HP_TEAM_BARRIER();
        if (pivots)
            hp_eliminate_below(leaf, top, j, member);
        else
            for (hp_long i = (hp_long)top + member; i < leaf->rows; i += HP_MEMBERS)
                column[i] = hp_zero();
        top += pivots;
        HP_TEAM_BARRIER();
    }
}

#endif
