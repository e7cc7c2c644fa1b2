/* Builds the graph from the right sides of the statements. */
#ifndef HP_EXPR_EVALUATE_H
#define HP_EXPR_EVALUATE_H

#include "expr/scope.h"

typedef struct {
    const hp_scope *scope;
    hp_graph *graph;
    struct hp_progress *progress; /* one per statement */
    const hp_statement *current;  /* the top of the stack of statements that wait for each other */
    hp_id *operands;
    int operand_count;
    int calls, expansion; /* how many functions are open; how many items all calls have taken */
    bool is_trying;       /* a function that nothing calls, whose arguments mean nothing */
} hp_evaluator;

/* A failure is recorded in the system's graph. Free it then too. */
hp_evaluator hp_evaluator_create(const hp_scope *scope);
void hp_evaluator_free(const hp_evaluator *self);

hp_status hp_evaluate(hp_evaluator *self, const hp_statement *statement, hp_id *value);
/* Finds the mistakes in a function that nothing has called. */
hp_status hp_try_function(hp_evaluator *self, const hp_statement *function);

#endif
