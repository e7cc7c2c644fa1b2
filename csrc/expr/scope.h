/* Two passes turn statements into a system: scope.c finds what each name means, and resolve.c
 * builds the graph. */
#ifndef HP_EXPR_SCOPE_H
#define HP_EXPR_SCOPE_H

#include "expr/model.h"
#include "expr/syntax.h"

typedef enum {
    HP_MEANS_NOTHING,
    HP_MEANS_RESERVED,
    HP_MEANS_OFFERED, /* the caller has a value for it, but the text does not use it */
    HP_MEANS_VARIABLE,
    HP_MEANS_PARAMETER,
    HP_MEANS_EXPRESSION,
    HP_MEANS_FUNCTION,
} hp_meaning;

typedef struct {
    hp_meaning meaning;
    int index;                      /* among the variables or the parameters */
    const hp_statement *definition; /* for a variable, its equation, whose primes are its order */
} hp_binding;

typedef struct {
    hp_syntax *syntax;
    hp_system *system;
    hp_mistake *mistake;
    hp_binding *bindings; /* one per name */
} hp_scope;

/* Fills the bindings, and the system's counts and names. */
hp_status hp_scope_declare(hp_scope *scope, const char *const *offered, int offered_count);
/* Fills the system's graph, right sides, starts, periods and defaults. */
hp_status hp_scope_resolve(const hp_scope *scope);

/* These functions of unknown.c write an error and its hint into the scope's mistake. */
void hp_scope_explain_unknown(const hp_scope *scope, const hp_token *token);
void hp_scope_explain_false_call(const hp_scope *scope, const hp_token *token);
void hp_scope_explain_needless_time(const hp_scope *scope, const hp_token *token);
void hp_scope_explain_no_variable(const hp_scope *scope, const hp_statement *statement);
void hp_scope_explain_lost_equation(const hp_scope *scope, const hp_statement *definition);

static inline hp_label hp_scope_label(const hp_scope *scope, int name, int primes) {
    return hp_names_label(&scope->syntax->names, name, primes);
}

#endif
