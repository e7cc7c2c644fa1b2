/* This file defines the value and the slopes of each operation, and the table that lists them. */
#include "expr/operators.h"

#include <math.h>
#include <stddef.h>

#include "base/text.h"
#include "expr/graph.h"

/* The values of the operations. They match the lane functions in kernels/, also for NaN. */

static double negate(double a) {
    return -a;
}
static double add(double a, double b) {
    return a + b;
}
static double subtract(double a, double b) {
    return a - b;
}
static double multiply(double a, double b) {
    return a * b;
}
static double divide(double a, double b) {
    return a / b;
}
static double keep_first(double a, double b) {
    (void)b;
    return a;
}
static double sign(double a) {
    return isnan(a) ? a : (double)((a > 0) - (a < 0));
}
static double heaviside(double a) {
    return 0.5 + 0.5 * sign(a);
}
static double minimum(double a, double b) {
    return a <= b || isnan(a) ? a : b;
}
static double maximum(double a, double b) {
    return a >= b || isnan(a) ? a : b;
}

static double modulo(double a, double b) {
    const double rest = fmod(a, b);
    if (rest == 0)
        return copysign(0, b);
    if ((rest < 0) == (b < 0))
        return rest;
    const bool rounds_to_b = rest + b == b && isfinite(b);
    return rounds_to_b ? copysign(0, b) : rest + b;
}

/* The slopes of the operations. Each function builds a partial derivative as nodes of the graph. */

static hp_id inverse(hp_site s, hp_id a) {
    return hp_div(s.graph, HP_ONE, a);
}
static hp_id square(hp_site s, hp_id a) {
    return hp_mul(s.graph, a, a);
}
static hp_id times(hp_site s, double factor, hp_id a) {
    return hp_mul(s.graph, hp_number(s.graph, factor), a);
}

static hp_id one(hp_site s) {
    return hp_number(s.graph, 1);
}
static hp_id minus_one(hp_site s) {
    return hp_number(s.graph, -1);
}
static hp_id first(hp_site s) {
    return s.a;
}
static hp_id second(hp_site s) {
    return s.b;
}
static hp_id itself(hp_site s) {
    return s.value;
}
static hp_id d_numerator(hp_site s) {
    return inverse(s, s.b);
}
static hp_id d_denominator(hp_site s) {
    return hp_neg(s.graph, hp_mul(s.graph, s.value, inverse(s, s.b)));
}

static hp_id d_sin(hp_site s) {
    return hp_unary(s.graph, HP_OP_COS, s.a);
}
static hp_id d_cos(hp_site s) {
    return hp_neg(s.graph, hp_unary(s.graph, HP_OP_SIN, s.a));
}
static hp_id d_tan(hp_site s) {
    return hp_add(s.graph, HP_ONE, square(s, s.value));
}
static hp_id d_atan(hp_site s) {
    return inverse(s, hp_add(s.graph, HP_ONE, square(s, s.a)));
}

/* The slope uses (1 - a)(1 + a), because 1 - a^2 loses digits near a = 1 and a = -1. */
static hp_id d_asin(hp_site s) {
    const hp_id below = hp_sub(s.graph, HP_ONE, s.a), above = hp_add(s.graph, HP_ONE, s.a);
    return inverse(s, hp_unary(s.graph, HP_OP_SQRT, hp_mul(s.graph, below, above)));
}
static hp_id d_acos(hp_site s) {
    return hp_neg(s.graph, d_asin(s));
}

static hp_id over_radius_squared(hp_site s, hp_id numerator) {
    const hp_id a2 = square(s, s.a), b2 = square(s, s.b);
    return hp_mul(s.graph, numerator, inverse(s, hp_add(s.graph, a2, b2)));
}
static hp_id d_atan2_y(hp_site s) {
    return over_radius_squared(s, s.b);
}
static hp_id d_atan2_x(hp_site s) {
    return over_radius_squared(s, hp_neg(s.graph, s.a));
}

static hp_id d_sinh(hp_site s) {
    return hp_unary(s.graph, HP_OP_COSH, s.a);
}
static hp_id d_cosh(hp_site s) {
    return hp_unary(s.graph, HP_OP_SINH, s.a);
}
/* The slope is 1/cosh^2, or 1 - tanh^2 where the graph allows it. The second form saves a call, but
 * it rounds to zero for arguments past 19, which would make a map's Lyapunov exponent minus
 * infinity. */
static hp_id d_tanh(hp_site s) {
    if (s.graph->may_round_slopes)
        return hp_sub(s.graph, HP_ONE, square(s, s.value));
    return square(s, inverse(s, d_sinh(s)));
}

static hp_id d_log(hp_site s) {
    return inverse(s, s.a);
}
static hp_id d_log10(hp_site s) {
    return hp_div(s.graph, hp_number(s.graph, M_LOG10E), s.a);
}
static hp_id d_sqrt(hp_site s) {
    return hp_div(s.graph, hp_number(s.graph, 0.5), s.value);
}
static hp_id d_cbrt(hp_site s) {
    return inverse(s, times(s, 3, square(s, s.value)));
}

/* The slope of a^b along a is written b a^(b-1), since b a^b / a is undefined at a = 0. */
static hp_id d_base(hp_site s) {
    const hp_id lower = hp_binary(s.graph, HP_OP_POW, s.a, hp_sub(s.graph, s.b, HP_ONE));
    return hp_zero_with(s.graph, s.b, hp_mul(s.graph, s.b, lower));
}
static hp_id d_exponent(hp_site s) {
    const hp_id slope = hp_mul(s.graph, s.value, hp_unary(s.graph, HP_OP_LOG, s.a));
    return hp_zero_with(s.graph, s.value, slope);
}

static hp_id d_abs(hp_site s) {
    return hp_unary(s.graph, HP_OP_SIGN, s.a);
}
static hp_id d_divisor(hp_site s) {
    return hp_div(s.graph, hp_sub(s.graph, s.value, s.a), s.b);
}

/* Choices, min and max have no slopes: derive.c passes on the derivative of the branch taken. */
const hp_operator hp_operators[HP_OP_COUNT] = {
    [HP_OP_NUMBER] = {.name = "number"},
    [HP_OP_PARAMETER] = {.name = "parameter"},
    [HP_OP_TIME] = {.name = "t", .traits = HP_USES_TIME},
    [HP_OP_VARIABLE] = {.name = "variable", .traits = HP_USES_STATE},
    [HP_OP_TANGENT] = {.name = "tangent", .traits = HP_USES_TANGENT},
    [HP_OP_MODE] = {.name = "mode", .traits = HP_USES_MODE},
    [HP_OP_LAG] = {.name = "lag", .traits = HP_USES_STATE | HP_USES_PAST},
    [HP_OP_LAG_OF_TANGENT] = {.name = "lag", .traits = HP_USES_TANGENT},
    [HP_OP_NEG] = {"-", 1, 0, negate, NULL, {minus_one}},
    [HP_OP_ADD] = {"+", 2, 0, NULL, add, {one, one}},
    [HP_OP_SUB] = {"-", 2, 0, NULL, subtract, {one, minus_one}},
    [HP_OP_MUL] = {"*", 2, 0, NULL, multiply, {second, first}},
    [HP_OP_DIV] = {"/", 2, HP_SATURATES, NULL, divide, {d_numerator, d_denominator}},
    [HP_OP_WHOLE_POWER] = {"^", 2, 0, NULL, pow, {d_base}},
    [HP_OP_PHASE] = {.name = "phase", .arity = 1, .traits = HP_USES_TIME},
    [HP_OP_FLUSH] = {"flush", 2, 0, NULL, keep_first, {one}},
    [HP_OP_IF_LT] = {.name = "where", .arity = 4, .traits = HP_JUMPS},
    [HP_OP_IF_LE] = {.name = "where", .arity = 4, .traits = HP_JUMPS},
    [HP_OP_IF_EQ] = {.name = "where", .arity = 4},
    [HP_OP_SIN] = {"sin", 1, HP_PERIODIC, sin, NULL, {d_sin}},
    [HP_OP_COS] = {"cos", 1, HP_PERIODIC, cos, NULL, {d_cos}},
    [HP_OP_TAN] = {"tan", 1, HP_PERIODIC, tan, NULL, {d_tan}},
    [HP_OP_ASIN] = {"asin", 1, HP_STEEP, asin, NULL, {d_asin}},
    [HP_OP_ACOS] = {"acos", 1, HP_STEEP, acos, NULL, {d_acos}},
    [HP_OP_ATAN] = {"atan", 1, HP_SATURATES, atan, NULL, {d_atan}},
    [HP_OP_ATAN2] = {"atan2", 2, 0, NULL, atan2, {d_atan2_y, d_atan2_x}},
    [HP_OP_SINH] = {"sinh", 1, HP_GROWS, sinh, NULL, {d_sinh}},
    [HP_OP_COSH] = {"cosh", 1, HP_GROWS, cosh, NULL, {d_cosh}},
    [HP_OP_TANH] = {"tanh", 1, HP_SATURATES, tanh, NULL, {d_tanh}},
    [HP_OP_EXP] = {"exp", 1, HP_GROWS | HP_SATURATES, exp, NULL, {itself}},
    [HP_OP_LOG] = {"log", 1, 0, log, NULL, {d_log}},
    [HP_OP_LOG10] = {"log10", 1, 0, log10, NULL, {d_log10}},
    [HP_OP_SQRT] = {"sqrt", 1, HP_STEEP, sqrt, NULL, {d_sqrt}},
    [HP_OP_CBRT] = {"cbrt", 1, HP_STEEP, cbrt, NULL, {d_cbrt}},
    [HP_OP_POW] = {"pow", 2, HP_STEEP | HP_GROWS, NULL, pow, {d_base, d_exponent}},
    [HP_OP_ABS] = {"abs", 1, 0, fabs, NULL, {d_abs}},
    [HP_OP_SIGN] = {"sign", 1, HP_JUMPS, sign, NULL, {NULL}},
    [HP_OP_HEAVISIDE] = {"heaviside", 1, HP_JUMPS, heaviside, NULL, {NULL}},
    [HP_OP_FLOOR] = {"floor", 1, HP_JUMPS, floor, NULL, {NULL}},
    [HP_OP_MOD] = {"mod", 2, HP_JUMPS, NULL, modulo, {one, d_divisor}},
    [HP_OP_MIN] = {"min", 2, 0, NULL, minimum, {NULL}},
    [HP_OP_MAX] = {"max", 2, 0, NULL, maximum, {NULL}},
};

bool hp_op_holds(hp_op op, double a, double b) {
    return op == HP_OP_IF_LT ? a < b : op == HP_OP_IF_LE ? a <= b : a == b;
}

double hp_op_evaluate(hp_op op, const double arguments[HP_MAX_ARITY]) {
    const hp_operator *row = &hp_operators[op];
    if (row->binary)
        return row->binary(arguments[0], arguments[1]);
    if (row->unary)
        return row->unary(arguments[0]);
    return hp_op_holds(op, arguments[0], arguments[1]) ? arguments[2] : arguments[3];
}

bool hp_op_find_function(const char *name, hp_op *op) {
    static const struct {
        const char *name;
        hp_op op;
    } others[] = {{"where", HP_OP_IF_LT}, {"ln", HP_OP_LOG},      {"arcsin", HP_OP_ASIN},
                  {"arccos", HP_OP_ACOS}, {"arctan", HP_OP_ATAN}, {"arctan2", HP_OP_ATAN2}};
    for (*op = HP_OP_FIRST_FUNCTION; *op < HP_OP_COUNT; ++*op)
        if (hp_is_spelt(name, hp_operators[*op].name))
            return true;
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        *op = others[i].op;
        if (hp_is_spelt(name, others[i].name))
            return true;
    }
    return false;
}
