/* This file lists every operation that an expression can hold, with its value, its derivative and
 * its name.
 *
 * A new function takes a member of hp_op, a row of hp_operators, and hp_<name> in kernels/:
 * docs/architecture.md lists the steps. */
#ifndef HP_EXPR_OPERATORS_H
#define HP_EXPR_OPERATORS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    /* Leaves */
    HP_OP_NUMBER,
    HP_OP_PARAMETER,
    HP_OP_TIME,
    HP_OP_VARIABLE,
    HP_OP_TANGENT,
    HP_OP_MODE, /* a number that the kernel sets between steps (watch.h); in kernel source only */
    HP_OP_LAG,  /* a variable's earlier value (delays.h), or in kernel source another part of it */
    HP_OP_LAG_OF_TANGENT,
    /* Arithmetic */
    HP_OP_NEG,
    HP_OP_ADD,
    HP_OP_SUB,
    HP_OP_MUL,
    HP_OP_DIV,
    HP_OP_WHOLE_POWER, /* the exponent is a small whole number, 2 or more */
    HP_OP_PHASE,       /* a*t, up to a multiple of 2 pi; in kernel source only */
    HP_OP_FLUSH,       /* a, or 0 if a is within b's rounding error; in kernel source only */
    /* Choices: with the arguments (a, b, p, q), the value is p where the comparison of a with b
     * holds, and q elsewhere. */
    HP_OP_IF_LT,
    HP_OP_IF_LE,
    HP_OP_IF_EQ,
    /* Functions */
    HP_OP_SIN,
    HP_OP_COS,
    HP_OP_TAN,
    HP_OP_ASIN,
    HP_OP_ACOS,
    HP_OP_ATAN,
    HP_OP_ATAN2,
    HP_OP_SINH,
    HP_OP_COSH,
    HP_OP_TANH,
    HP_OP_EXP,
    HP_OP_LOG,
    HP_OP_LOG10,
    HP_OP_SQRT,
    HP_OP_CBRT,
    HP_OP_POW,
    HP_OP_ABS,
    HP_OP_SIGN,
    HP_OP_HEAVISIDE,
    HP_OP_FLOOR,
    HP_OP_MOD,
    HP_OP_MIN,
    HP_OP_MAX,
    HP_OP_COUNT,
    HP_OP_FIRST_FUNCTION = HP_OP_SIN,
} hp_op;

enum { HP_MAX_ARITY = 4 };

/* The index of a lag's leaf is its number times HP_LAG_PARTS, plus one of these. The last two
 * belong to a tangent vector. kernels/history/lags.h has the same list. */
typedef enum {
    HP_LAG_VALUE,
    HP_LAG_RATE,
    HP_LAG_TANGENT,
    HP_LAG_TANGENT_RATE,
    HP_LAG_PARTS
} hp_lag_part;

/* Traits of an operation. A node also inherits those under HP_INHERITED from its arguments. */
enum {
    HP_USES_TIME = 1 << 0,
    HP_USES_STATE = 1 << 1,
    HP_USES_TANGENT = 1 << 2,
    HP_STEEP = 1 << 3, /* the slope can be infinite where the value is finite */
    HP_GROWS = 1 << 4, /* overflows for moderate arguments */
    HP_USES_MODE = 1 << 5,
    HP_USES_PAST = 1 << 6,
    HP_INHERITED = (1 << 7) - 1,
    HP_SATURATES = 1 << 7, /* stays finite when its last argument overflows */
    HP_JUMPS = 1 << 8,     /* the value can be discontinuous */
    HP_PERIODIC = 1 << 9,  /* repeats after 2 pi */
};

typedef struct hp_graph hp_graph;
typedef int32_t hp_id; /* a node of a graph */

/* A node whose slope is wanted, with value = op(a, b). A slope is the partial derivative of the
 * value with respect to one argument. */
typedef struct {
    hp_graph *graph;
    hp_id a, b, value;
} hp_site;

typedef struct {
    const char *name; /* as users type it; for a function, hp_<name> in kernel source */
    int arity;
    unsigned traits;
    double (*unary)(double);
    double (*binary)(double, double);
    hp_id (*slope[2])(hp_site site); /* along a and along b; NULL stands for zero */
} hp_operator;

extern const hp_operator hp_operators[HP_OP_COUNT];

static inline bool hp_op_is_choice(hp_op op) {
    return op == HP_OP_IF_LT || op == HP_OP_IF_LE || op == HP_OP_IF_EQ;
}

/* Whether a small error in argument k causes a small error in the value. It does not where the
 * argument only selects a branch or a step, as in floor: there it causes no error, or a jump. */
static inline bool hp_op_passes_rounding(hp_op op, int k) {
    return hp_op_is_choice(op) ? k >= 2 : op == HP_OP_MOD || !(hp_operators[op].traits & HP_JUMPS);
}

/* Whether a choice takes its first branch. */
bool hp_op_holds(hp_op op, double a, double b);
double hp_op_evaluate(hp_op op, const double arguments[HP_MAX_ARITY]);

/* Finds a function in any letter case; `where` gives HP_OP_IF_LT. */
bool hp_op_find_function(const char *name, hp_op *op);

#endif
