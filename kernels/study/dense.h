/* Small dense matrices, by rows, for the work on one point. The includer may define
 * HP_VARIABLES, which is then the order of them all. */
#ifndef HP_KERNELS_STUDY_DENSE_H
#define HP_KERNELS_STUDY_DENSE_H

/* A matrix, and the room that its inverse takes. */
typedef struct {
    size_t n;
    double *entries, *inverse, *pivots;
} hp_dense;

/* A program for one system knows the order of its matrices, which lets the loops unroll. */
HP_FUNCTION size_t hp_order_of(const hp_dense *a) {
#ifdef HP_VARIABLES
    (void)a;
    return HP_VARIABLES;
#else
    return a->n;
#endif
}

/* A determinant may be far outside the range of a double. */
typedef struct {
    double mantissa;
    int power; /* of two */
} hp_determinant;

enum { HP_MOST_BALANCING_SWEEPS = 64, HP_MOST_SIGN_ROUNDS = 200 };

HP_FUNCTION double *hp_copy_numbers(double *to, const double *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
    return to;
}

/* NaN if any entry is. */
HP_FUNCTION double hp_largest_entry(const double *values, size_t count) {
    double largest = 0, sum = 0;
    for (size_t i = 0; i < count; i++) {
        largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
        sum += fabs(values[i]);
    }
    return isnan(sum) ? sum : largest;
}

HP_FUNCTION double hp_sum_of_sizes(const double *values, size_t count) {
    double parts[3] = {0, 0, 0}; /* so that each term need not wait for the last */
    for (size_t i = 0; i < count; i++)
        parts[i % 3] += fabs(values[i]);
    return parts[0] + parts[1] + parts[2];
}

/* Adds it to the diagonal. */
HP_FUNCTION void hp_dense_shift(const hp_dense *a, double value) {
    for (size_t i = 0; i < hp_order_of(a); i++)
        a->entries[i * hp_order_of(a) + i] += value;
}

/* How strongly variable i is driven by the others, and how strongly it drives them. */
typedef struct {
    double row, column;
} hp_coupling;

HP_OUT_OF_LINE hp_coupling hp_coupling_of(const hp_dense *a, size_t i) {
    hp_coupling sums = {0, 0};
    for (size_t j = 0; j < hp_order_of(a); j++) {
        sums.row += j == i ? 0 : fabs(a->entries[i * hp_order_of(a) + j]);
        sums.column += j == i ? 0 : fabs(a->entries[j * hp_order_of(a) + i]);
    }
    return sums;
}

HP_OUT_OF_LINE double hp_fastest_rate(const hp_dense *a) {
    double square = 0;
    for (size_t i = 0; i < hp_order_of(a); i++) {
        const hp_coupling sums = hp_coupling_of(a, i);
        const double own = a->entries[i * hp_order_of(a) + i], loop = sums.row * sums.column;
        square = own * own > square ? own * own : square;
        square = loop > square ? loop : square;
    }
    return sqrt(square);
}

/* The factor for a variable's unit. A coupling that goes one way is brought to the rate. */
HP_OUT_OF_LINE double hp_factor_for_unit(hp_coupling sums, double rate) {
    const double factor = sums.column == 0 ? sums.row / rate
                          : sums.row == 0  ? rate / sums.column
                                           : sqrt(sums.row / sums.column);
    const bool is_off = factor >= DBL_MIN && factor <= DBL_MAX && (factor > 4 || factor < 0.25);
    return is_off ? ldexp(1.0, ilogb(sqrt(2.0) * factor)) : 1;
}

HP_OUT_OF_LINE void hp_change_unit(const hp_dense *a, size_t i, double factor) {
    const double inverse = 1 / factor;
    for (size_t j = 0; j < hp_order_of(a); j++) {
        a->entries[i * hp_order_of(a) + j] *= j == i ? 1 : inverse;
        a->entries[j * hp_order_of(a) + i] *= j == i ? 1 : factor;
    }
}

HP_FUNCTION void hp_dense_take_units(const hp_dense *a, const double *units) {
    for (size_t i = 0; i < hp_order_of(a); i++)
        if (units[i] != 1)
            hp_change_unit(a, i, units[i]);
}

/* Changes the variables' units, by powers of two, until each is driven about as strongly as it
 * drives. `units` come as a first guess, and entry (i, j) is multiplied by units[j] / units[i]. The
 * largest entry is then a rate of the system itself, whatever units it came in. */
HP_OUT_OF_LINE void hp_dense_balance(const hp_dense *a, double *units) {
    hp_dense_take_units(a, units);
    bool has_changed = true;
    for (int sweep = 0; sweep < HP_MOST_BALANCING_SWEEPS && has_changed; sweep++) {
        const double rate = hp_fastest_rate(a);
        has_changed = false;
        for (size_t i = 0; i < hp_order_of(a); i++) {
            const double factor = hp_factor_for_unit(hp_coupling_of(a, i), rate),
                         unit = factor * units[i];
            /* The limits keep the products of units in range. */
            if (factor == 1 || unit > 0x1p300 || unit < 0x1p-300)
                continue;
            hp_change_unit(a, i, factor);
            units[i] = unit;
            has_changed = true;
        }
    }
}

HP_FUNCTION void hp_swap_lines(double *first, double *second, size_t count, size_t stride) {
    for (size_t i = 0; i < count * stride; i += stride) {
        const double held = first[i];
        first[i] = second[i];
        second[i] = held;
    }
}

/* Returns the row that had the largest entry of column k, from row k down. */
HP_FUNCTION size_t hp_raise_pivot(double *a, size_t n, size_t k) {
    size_t best = k;
    for (size_t i = k + 1; i < n; i++)
        best = fabs(a[i * n + k]) > fabs(a[best * n + k]) ? i : best;
    hp_swap_lines(a + k * n, a + best * n, n, 1);
    return best;
}

HP_FUNCTION void hp_clear_column(double *a, size_t n, size_t k) {
    double *pivot_row = a + k * n;
    const double scale = 1 / pivot_row[k];
    pivot_row[k] = 1;
    for (size_t j = 0; j < n; j++)
        pivot_row[j] *= scale;
    for (double *row = a; row < a + n * n; row += n) {
        if (row == pivot_row)
            continue;
        const double factor = row[k];
        row[k] = 0;
        for (size_t j = 0; j < n; j++)
            row[j] -= factor * pivot_row[j];
    }
}

/* By Gauss-Jordan elimination. Returns the inverse's largest entry. */
HP_FUNCTION double hp_invert_in_place(const hp_dense *matrix, size_t n) {
    double *a = hp_copy_numbers(matrix->inverse, matrix->entries, n * n);
    for (size_t k = 0; k < n; k++) {
        matrix->pivots[k] = (double)hp_raise_pivot(a, n, k);
        hp_clear_column(a, n, k);
    }
    for (size_t k = n; k-- > 0;)
        hp_swap_lines(a + k, a + (size_t)matrix->pivots[k], n, n);
    return hp_largest_entry(a, n * n);
}

/* Returns false for a singular matrix. */
HP_OUT_OF_LINE bool hp_dense_invert(const hp_dense *a) {
    return isfinite(hp_invert_in_place(a, hp_order_of(a)));
}

HP_FUNCTION void hp_apply_inverse(const hp_dense *a, const double *vector, double *image) {
    const size_t n = hp_order_of(a);
    for (size_t i = 0; i < n; i++) {
        double sum = 0;
        for (size_t j = 0; j < n; j++)
            sum += a->inverse[i * n + j] * vector[j];
        image[i] = sum;
    }
}

/* A 3 x 3 matrix's cofactors, transposed. Returns its determinant, or 0 if that has lost more than
 * a few digits to cancellation or to the range of numbers. */
HP_FUNCTION double hp_take_cofactors(const double *a, double *to) {
    const double cofactors[9] = {
        a[4] * a[8] - a[5] * a[7], a[2] * a[7] - a[1] * a[8], a[1] * a[5] - a[2] * a[4],
        a[5] * a[6] - a[3] * a[8], a[0] * a[8] - a[2] * a[6], a[2] * a[3] - a[0] * a[5],
        a[3] * a[7] - a[4] * a[6], a[1] * a[6] - a[0] * a[7], a[0] * a[4] - a[1] * a[3]};
    hp_copy_numbers(to, cofactors, 9);
    const double determinant = a[0] * cofactors[0] + a[1] * cofactors[3] + a[2] * cofactors[6];
    const double size = hp_sum_of_sizes(a, 9);
    return fabs(determinant) > 1e-5 * size * size * size + 0x1p-900 ? determinant : 0;
}

/* It overwrites the inverse. */
HP_OUT_OF_LINE hp_determinant hp_dense_determinant(const hp_dense *matrix) {
    const size_t n = hp_order_of(matrix);
    const hp_determinant direct = {n == 3 ? hp_take_cofactors(matrix->entries, matrix->inverse) : 0,
                                   0};
    if (fabs(direct.mantissa) > 0x1p-400 && fabs(direct.mantissa) < 0x1p400)
        return direct;
    double *a = hp_copy_numbers(matrix->inverse, matrix->entries, n * n);
    hp_determinant product = {1, 0};
    for (size_t k = 0; k < n && product.mantissa != 0; k++) {
        const double sign = hp_raise_pivot(a, n, k) == k ? 1 : -1, *pivot_row = a + k * n;
        int power = 0;
        product.mantissa = frexp(product.mantissa * sign * pivot_row[k], &power);
        product.power += power;
        for (double *row = a + (k + 1) * n; row < a + n * n; row += n) {
            const double factor = row[k] / pivot_row[k];
            for (size_t j = k + 1; j < n; j++)
                row[j] -= factor * pivot_row[j];
        }
    }
    return product;
}

/* Newton's iteration (Roberts, 1980), scaled for speed while it is far from its end. */
HP_FUNCTION bool hp_iterate_to_sign(const hp_dense *a, size_t n) {
    for (int round = 0; round < HP_MOST_SIGN_ROUNDS; round++) {
        double divisor = n == 3 ? hp_take_cofactors(a->entries, a->inverse) : 0;
        if (divisor == 0) {
            divisor = 1;
            if (!hp_dense_invert(a))
                return false;
        }
        const double size = hp_sum_of_sizes(a->entries, n * n),
                     inverse_size = hp_sum_of_sizes(a->inverse, n * n);
        const double scale = sqrt(inverse_size / (fabs(divisor) * size)),
                     inverse_scale = 1 / (scale * divisor);
        double change = 0;
        for (size_t i = 0; i < n * n; i++) {
            const double next = (scale * a->entries[i] + inverse_scale * a->inverse[i]) / 2;
            change += fabs(next - a->entries[i]);
            a->entries[i] = next;
        }
        if (change <= 1e-7 * size)
            return true;
    }
    return false;
}

/* Replaces the matrix by its sign function, whose eigenvalues are +1 or -1 as the real parts of the
 * matrix's are positive or negative. Returns false if one is too near the imaginary axis.
 * A short word takes hardly longer than the search for its saddle. So the loops get a copy with
 * constant bounds for three variables, the fewest with which a flow has anything to knead. */
HP_OUT_OF_LINE bool hp_dense_take_sign(const hp_dense *a) {
    return hp_order_of(a) == 3 ? hp_iterate_to_sign(a, 3) : hp_iterate_to_sign(a, hp_order_of(a));
}

#endif
