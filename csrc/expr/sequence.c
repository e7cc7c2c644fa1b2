#include "expr/sequence.h"

#include <inttypes.h>
#include <math.h>

/* A ring's ends leave the line that its other indices lie on. */
enum { MOST_EXCEPTIONS = 4, NUMBERS_IN_LINE = 16 };

/* As a hexadecimal literal. It avoids printf's %a, which would write the locale's decimal mark. */
static void write_size(hp_text *out, const char *macro, double value) {
    enum { FRACTION_BITS = 52 }; /* of a double, after its leading 1 */
    int exponent, digits = FRACTION_BITS / 4;
    const double fraction = frexp(fabs(value), &exponent);
    uint64_t bits =
        (uint64_t)ldexp(fraction, FRACTION_BITS + 1) & ((UINT64_C(1) << FRACTION_BITS) - 1);
    for (; digits > 1 && bits % 16 == 0; digits--)
        bits /= 16;
    hp_text_printf(out, "%s%s(0x%d.%0*" PRIx64 "p%+d)%s", value < 0 ? "(-" : "", macro, value != 0,
                   digits, bits, value != 0 ? exponent - 1 : 0, value < 0 ? ")" : "");
}

void hp_write_literal(hp_text *out, double value) {
    write_size(out, "HP_LITERAL", value);
}

/* Returns the table's number. A GPU has little room for constants, so small indices are short. */
static int add_table(hp_tables *tables, hp_sequence sequence, bool is_real) {
    hp_text *out = &tables->text;
    bool is_short = true;
    for (int i = 0; i < sequence.count; i++)
        is_short &= fabs(sequence.values[i]) <= INT16_MAX;
    hp_text_printf(out, "\nHP_CONSTANT %s hp_table%d[] = {",
                   is_real    ? "real"
                   : is_short ? "short"
                              : "int",
                   tables->count);
    for (int i = 0; i < sequence.count; i++) {
        if (is_real)
            write_size(out, "HP_REAL", sequence.values[i]);
        else
            hp_text_printf(out, "%d", (int)sequence.values[i]);
        hp_text_printf(out, (i + 1) % NUMBERS_IN_LINE ? "," : ",\n");
    }
    hp_text_printf(
        out, "};\n#ifdef HP_MAY_BE_OFFLOADED\n#pragma omp declare target(hp_table%d)\n#endif\n",
        tables->count);
    return tables->count++;
}

static int count_exceptions(hp_sequence sequence, double first, double step) {
    int exceptions = 0;
    for (int i = 0; i < sequence.count; i++)
        exceptions += sequence.values[i] != first + step * i;
    return exceptions;
}

void hp_write_indices(hp_text *out, hp_tables *tables, hp_sequence indices) {
    const int middle = (indices.count - 1) / 2;
    const double step = indices.count > 1 ? indices.values[middle + 1] - indices.values[middle] : 0;
    const double first = indices.values[middle] - step * middle;
    if (count_exceptions(indices, first, step) > MOST_EXCEPTIONS) {
        hp_text_printf(out, "hp_table%d[i]", add_table(tables, indices, false));
        return;
    }
    for (int i = 0; i < indices.count; i++)
        if (indices.values[i] != first + step * i)
            hp_text_printf(out, "i == %d ? %d : ", i, (int)indices.values[i]);
    if (step != 0)
        hp_text_printf(out, step == 1 ? "i + " : "%d * i + ", (int)step);
    hp_text_printf(out, "%d", (int)first);
}

void hp_write_literals(hp_text *out, hp_tables *tables, hp_sequence literals) {
    if (count_exceptions(literals, literals.values[0], 0) == 0)
        hp_write_literal(out, literals.values[0]);
    else
        hp_text_printf(out, "hp_splat(hp_table%d[i])", add_table(tables, literals, true));
}
