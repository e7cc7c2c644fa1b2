/* Equations and starts that a text gives only by the spelling of a name: ż = x*y, or x0 = 1. */
#ifndef HP_EXPR_IMPLIED_H
#define HP_EXPR_IMPLIED_H

#include "expr/notation.h"
#include "expr/syntax.h"

/* Turns such statements into equations and starts, or notes in them what they imply. A chart's
 * expressions have no say in this, so that every chart sees the same system. */
hp_status hp_read_implied(const hp_system_text *text, hp_syntax *syntax, hp_mistake *mistake);

/* What implied.c, implied_equations.c and implied_starts.c share. */
typedef struct {
    const hp_statement *definition; /* It is the name's equation, if it has one. */
    bool is_used;                   /* A right side has it. */
    bool is_set;                    /* It has a start or a period. */
    bool is_offered;
    unsigned started; /* Bit k tells that the name with k primes has a start. */
    bool has_implied_equation;
    hp_primed_name stands_for; /* For ẋ this is x', and for an ordinary name it has no primes. */
} hp_usage;

typedef struct {
    hp_syntax *syntax;
    hp_mistake *mistake;
    hp_usage *usage; /* There is one for each name. */
    bool is_map;
} hp_survey;

hp_status hp_imply_equations(hp_survey *survey);
hp_status hp_imply_starts(hp_survey *survey);

/* Finds the variable that a name such as x0 or ẋ₀ is the start of. `primes` stand on the name. */
bool hp_find_started(const hp_survey *survey, int name, int primes, hp_primed_name *variable);

/* The number of primes in a name's equation, or zero if it has none or if `name` is -1. */
static inline int hp_order_of(const hp_survey *survey, int name) {
    const hp_statement *definition = name < 0 ? NULL : survey->usage[name].definition;
    return definition && definition->kind == HP_STATEMENT_EQUATION ? definition->primes : 0;
}

#endif
