/* A statement that needs the value of another, or of a function, waits on an explicit stack, so a
 * chain of definitions may have any length. */
#include "expr/evaluate.h"

#include <math.h>
#include <stdlib.h>

#include "expr/delays.h"

/* Delaying an expression takes a pass over the graph, in which so many nodes cost about a term. */
enum { NODES_PER_TERM = 16 };

/* How far the evaluation of one statement has come. */
typedef struct hp_progress {
    enum { UNTOUCHED, WAITING, DONE } stage;
    int next_item;
    const hp_statement *needed_by;
    hp_id value;
    int first_argument; /* of a function, among the operands */
    bool was_called;
    bool varies; /* a function's body has t or the state in it, beside its arguments */
    bool is_delayed;
    hp_id moment; /* the t - 1 of u(t - 1), while that body is evaluated for the present */
} progress;

/* Each statement is open once at most, and a comparison takes two operands more than it has items.
 */
hp_evaluator hp_evaluator_create(const hp_scope *scope) {
    hp_graph *graph = &scope->system->graph;
    const size_t operands = (size_t)scope->syntax->item_count + HP_MAX_ARGUMENTS + 2;
    return (hp_evaluator){
        scope, graph,
        hp_graph_allocate(graph, (size_t)scope->syntax->statement_count, sizeof(progress)),
        .operands = hp_graph_allocate(graph, operands, sizeof(hp_id))};
}

void hp_evaluator_free(const hp_evaluator *self) {
    free(self->progress);
    free(self->operands);
}

static progress *progress_of(const hp_evaluator *self, const hp_statement *statement) {
    return &self->progress[statement - self->scope->syntax->statements];
}

static void begin(hp_evaluator *self, const hp_statement *statement) {
    *progress_of(self, statement) =
        (progress){WAITING, statement->first_item, self->current, .value = HP_ZERO};
    self->current = statement;
}

static void push(hp_evaluator *self, hp_id value) {
    self->operands[self->operand_count++] = value;
}

static hp_label label_of(const hp_evaluator *self, const hp_statement *statement) {
    return hp_scope_label(self->scope, statement->name, statement->primes);
}

static hp_status refuse_circle(const hp_evaluator *self, const hp_statement *needed, int offset) {
    enum { MOST_SHOWN = 6 };
    hp_mistake *mistake = self->scope->mistake;
    hp_text circle = {0};
    const hp_statement *link = self->current;
    for (int shown = 0; link != needed && shown < MOST_SHOWN; shown++) {
        hp_text_printf(&circle, "%s <- ", label_of(self, link).text);
        link = progress_of(self, link)->needed_by;
    }
    hp_text_printf(&circle, "%s", link == needed ? "" : "... <- ");
    const hp_label name = label_of(self, needed);
    hp_mistake_hint(mistake,
                    needed->kind == HP_STATEMENT_FUNCTION
                        ? "a function cannot call itself; a map is written x[n+1] = ... or x' = ..."
                        : "no right side may need its own value; a quantity that changes step by "
                          "step needs an equation, x' = ...");
    const hp_status status =
        hp_refuse(mistake, offset, "%s is defined in a circle: %s <- %s%s", name.text, name.text,
                  circle.failed ? "" : circle.data, name.text);
    hp_text_free(&circle);
    return status;
}

/* Pushes a name's value, or begins the statement that gives it. */
static hp_status push_name(hp_evaluator *self, const hp_token *token) {
    const hp_binding *binding = &self->scope->bindings[token->name];
    const int order = binding->meaning == HP_MEANS_VARIABLE ? binding->definition->primes : 0;
    if (binding->meaning == HP_MEANS_NOTHING && token[1].kind == HP_TOKEN_OPEN &&
        !token->names_time) {
        hp_scope_explain_false_call(self->scope, token);
        return HP_ERROR_EQUATION;
    }
    if (binding->meaning == HP_MEANS_NOTHING || binding->meaning == HP_MEANS_FUNCTION ||
        token->primes > order) {
        hp_scope_explain_unknown(self->scope, token);
        return HP_ERROR_EQUATION;
    }
    if (token->names_time &&
        (binding->meaning == HP_MEANS_PARAMETER || binding->meaning == HP_MEANS_RESERVED)) {
        hp_scope_explain_needless_time(self->scope, token);
        return HP_ERROR_EQUATION;
    }
    if (binding->meaning == HP_MEANS_RESERVED)
        push(self, token->name == HP_NAME_PI ? hp_number(self->graph, M_PI)
                                             : hp_leaf(self->graph, HP_OP_TIME, 0));
    else if (binding->meaning == HP_MEANS_PARAMETER)
        push(self, hp_leaf(self->graph, HP_OP_PARAMETER, binding->index));
    else if (token->primes < order)
        push(self, hp_leaf(self->graph, HP_OP_VARIABLE, binding->index + token->primes));
    else if (progress_of(self, binding->definition)->stage == DONE)
        push(self, progress_of(self, binding->definition)->value);
    else if (progress_of(self, binding->definition)->stage == WAITING)
        return refuse_circle(self, binding->definition, token->offset);
    else
        begin(self, binding->definition);
    return HP_OK;
}

/* A function's body is evaluated anew for each call, above its arguments. */
static hp_status begin_call(hp_evaluator *self, const hp_token *name) {
    const hp_statement *function = self->scope->bindings[name->name].definition;
    if (self->scope->bindings[name->name].meaning != HP_MEANS_FUNCTION) {
        hp_scope_explain_false_call(self->scope, name);
        return HP_ERROR_EQUATION;
    }
    if (progress_of(self, function)->stage == WAITING)
        return refuse_circle(self, function, name->offset);
    self->expansion += function->end_item - function->first_item;
    if (self->expansion > HP_MAX_EXPANSION) {
        hp_mistake_hint(self->scope->mistake, "give a value that is needed twice a name: a = f(x)");
        return hp_refuse(self->scope->mistake, name->offset,
                         "the calls of functions expand to more than %d terms", HP_MAX_EXPANSION);
    }
    begin(self, function);
    progress_of(self, function)->first_argument =
        self->operand_count - self->scope->syntax->forms[name->name].arguments;
    progress_of(self, function)->was_called = true;
    self->calls++;
    return HP_OK;
}

static hp_status push_start(hp_evaluator *self, const hp_token *name) {
    const hp_binding *binding = &self->scope->bindings[name->name];
    if (binding->meaning != HP_MEANS_VARIABLE || name->primes >= binding->definition->primes) {
        hp_scope_explain_false_call(self->scope, name);
        return HP_ERROR_EQUATION;
    }
    push(self,
         hp_leaf(self->graph, HP_OP_TANGENT, binding->index + name->primes)); /* see starts.c */
    return HP_OK;
}

static hp_status refuse_delay(const hp_evaluator *self, const hp_token *name, const char *problem,
                              const char *hint) {
    hp_mistake_hint(self->scope->mistake, "%s", hint);
    return hp_refuse(self->scope->mistake, name->offset, "%s %s",
                     hp_scope_label(self->scope, name->name, name->primes).text, problem);
}

/* Pushes what a value was at some moment. */
static hp_status push_earlier(hp_evaluator *self, const hp_token *name, hp_id value, hp_id moment) {
    const hp_id delay = self->is_trying ? HP_ZERO : hp_delay_before(self->graph, moment);
    if (delay < 0 || self->scope->system->shape.is_map)
        return refuse_delay(self, name, "can be taken only at t, or in a flow at t less a delay",
                            "write x(t - tau), with a delay in numbers and parameters, or x*(...) "
                            "for a product");
    if (self->graph->nodes[delay].op == HP_OP_NUMBER && self->graph->nodes[delay].value < 0)
        return refuse_delay(self, name, "is taken in the future", "a delay is written x(t - 1)");
    const hp_id earlier = hp_delayed(self->scope->system, value, delay);
    if (earlier < 0)
        return refuse_delay(self, name, "takes the system past 256 delays, or 4096 delayed values",
                            "let several links share a delay");
    push(self, earlier);
    return HP_OK;
}

static hp_status push_lag(hp_evaluator *self, const hp_token *name) {
    const hp_binding *binding = &self->scope->bindings[name->name];
    if (binding->meaning == HP_MEANS_NOTHING) {
        hp_scope_explain_false_call(self->scope, name);
        return HP_ERROR_EQUATION;
    }
    if (binding->meaning != HP_MEANS_VARIABLE || name->primes >= binding->definition->primes)
        return refuse_delay(self, name, "is no variable, and cannot be delayed",
                            "neutral equations, which delay the highest derivative, are not read");
    const hp_id moment = self->operands[--self->operand_count];
    return push_earlier(
        self, name, hp_leaf(self->graph, HP_OP_VARIABLE, binding->index + name->primes), moment);
}

/* Whether the parentheses that open here have a variable, and no t: x(1 - x), but not x(t - 1). */
static bool holds_state_alone(const hp_evaluator *self, const hp_token *token) {
    bool has_variable = false;
    for (int open = 0;
         (open += (token->kind == HP_TOKEN_OPEN) - (token->kind == HP_TOKEN_CLOSE)) > 0; token++) {
        if (token->kind == HP_TOKEN_NAME && token->name == HP_NAME_TIME && open == 1)
            return false;
        has_variable |= token->kind == HP_TOKEN_NAME &&
                        self->scope->bindings[token->name].meaning == HP_MEANS_VARIABLE;
    }
    return has_variable;
}

/* A constant before a parenthesis is a factor. What varies might be meant as a function. */
static hp_status check_factor(const hp_evaluator *self, const hp_item *item) {
    const hp_token *name = item->token;
    const bool is_own = item[-1].kind == HP_ITEM_ARGUMENT || name->names_time;
    if (is_own ||
        hp_graph_level(self->graph, self->operands[self->operand_count - 1]) <= HP_LEVEL_CONSTANT ||
        (self->scope->bindings[name->name].meaning == HP_MEANS_VARIABLE &&
         holds_state_alone(self, name + 1)))
        return HP_OK;
    hp_scope_explain_false_call(self->scope, name);
    return HP_ERROR_EQUATION;
}

/* A condition is a tree of choices whose leaves are 1 and 0. This puts p and q in their places, so
 * that each comparison stays a switch of its own. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than HP_MAX_COMPARISONS */
static hp_id choose(hp_graph *graph, hp_id condition, hp_id p, hp_id q) {
    if (condition == HP_ONE || condition == HP_ZERO)
        return condition == HP_ONE ? p : q;
    const hp_node node = graph->nodes[condition];
    const hp_id holds = choose(graph, node.args[2], p, q),
                fails = choose(graph, node.args[3], p, q);
    return hp_apply(graph, node.op, (hp_id[]){node.args[0], node.args[1], holds, fails});
}

static void push_choice(hp_evaluator *self, const hp_item *item) {
    const bool is_whole = item->kind == HP_ITEM_CHOICE;
    const hp_id *taken = self->operands + (self->operand_count -= 2 + is_whole);
    self->expansion += 1 << HP_MAX_COMPARISONS;
    if (is_whole)
        push(self, choose(self->graph, taken[0], taken[1], taken[2]));
    else if (item->op == HP_OP_MIN)
        push(self, choose(self->graph, taken[0], taken[1], HP_ZERO));
    else
        push(self, choose(self->graph, taken[0], HP_ONE, taken[1]));
}

static void swap(hp_id *pair) {
    const hp_id first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
}

static hp_status push_operation(hp_evaluator *self, const hp_item *item) {
    const int arity = hp_operators[item->op].arity;
    hp_id args[HP_MAX_ARITY] = {HP_ZERO};
    bool all_numbers = true;
    for (int k = arity - 1; k >= 0; k--) {
        args[k] = self->operands[--self->operand_count];
        all_numbers &= hp_graph_level(self->graph, args[k]) == HP_LEVEL_NUMBER;
    }
    /* The graph has only <, <= and ==. So > and >= swap the sides of the comparison, and != swaps
     * the branches. */
    if (item->token->kind == HP_TOKEN_GT || item->token->kind == HP_TOKEN_GE)
        swap(args);
    if (item->token->kind == HP_TOKEN_NE)
        swap(args + 2);
    const hp_id value = hp_apply(self->graph, item->op, args);
    push(self, value);
    /* In a function, it may lie in a branch that these arguments do not take. */
    if (!all_numbers || self->calls > 0 || hp_graph_level(self->graph, value) == HP_LEVEL_NUMBER)
        return HP_OK;
    hp_mistake_hint(self->scope->mistake,
                    "look for a division by zero, an overflow, or an argument "
                    "outside the function's domain");
    return hp_refuse(self->scope->mistake, item->token->offset, "this gives no finite real number");
}

static hp_status take_item(hp_evaluator *self, const hp_item *item) {
    if (self->graph->count > HP_MAX_OPERATIONS) {
        hp_mistake_hint(self->scope->mistake,
                        "equal subexpressions count once; simplify the others");
        return hp_refuse(self->scope->mistake, item->token->offset,
                         "the equations have more than %d operations", HP_MAX_OPERATIONS);
    }
    switch (item->kind) {
    case HP_ITEM_NUMBER:
        push(self, hp_number(self->graph, item->token->value));
        return HP_OK;
    case HP_ITEM_NAME:
        return push_name(self, item->token);
    case HP_ITEM_OPERATION:
        return push_operation(self, item);
    case HP_ITEM_ARGUMENT:
        push(self, self->operands[progress_of(self, self->current)->first_argument + item->place]);
        return HP_OK;
    case HP_ITEM_CALL:
        return begin_call(self, item->token);
    case HP_ITEM_START:
        return push_start(self, item->token);
    case HP_ITEM_DELAY:
        return push_lag(self, item->token);
    case HP_ITEM_FACTOR:
        return check_factor(self, item);
    case HP_ITEM_COMPARISON:
        push(self, HP_ONE);
        push(self, HP_ZERO);
        return push_operation(self, item);
    case HP_ITEM_CONNECTIVE:
    case HP_ITEM_CHOICE:
        push_choice(self, item);
        return HP_OK;
    default:
        hp_scope_explain_false_call(self->scope, item->token);
        return HP_ERROR_EQUATION;
    }
}

static bool brings_variation(const hp_evaluator *self, const hp_item *item) {
    if (item->kind != HP_ITEM_NAME && item->kind != HP_ITEM_CALL && item->kind != HP_ITEM_DELAY)
        return false;
    const hp_binding *binding = &self->scope->bindings[item->token->name];
    if (binding->meaning == HP_MEANS_FUNCTION)
        return progress_of(self, binding->definition)->varies;
    if (binding->meaning == HP_MEANS_EXPRESSION)
        return hp_graph_level(self->graph, progress_of(self, binding->definition)->value) >
               HP_LEVEL_CONSTANT;
    return binding->meaning == HP_MEANS_VARIABLE || item->token->name == HP_NAME_TIME;
}

/* Puts the value in place of the arguments. After u(t) = tanh(x(t)), u(t - 1) is a delay: the body
 * is then evaluated again, for the present, and that value is delayed as a whole. */
static hp_status end_call(hp_evaluator *self, progress *call) {
    const hp_syntax *syntax = self->scope->syntax;
    const hp_statement *function = self->current;
    hp_id *first = &self->operands[call->first_argument];
    for (int i = function->first_item; i < function->end_item; i++)
        call->varies |= brings_variation(self, &syntax->items[i]);
    if (function->is_of_time && call->varies && self->graph->nodes[*first].op != HP_OP_TIME) {
        call->moment = *first;
        *first = hp_leaf(self->graph, HP_OP_TIME, 0);
        call->stage = WAITING, call->next_item = function->first_item, call->is_delayed = true;
        self->operand_count--;
        self->expansion += self->graph->count / NODES_PER_TERM;
        return hp_graph_check(self->graph, &self->scope->mistake->error);
    }
    self->operand_count = call->first_argument;
    self->calls--;
    if (!call->is_delayed) {
        push(self, call->value);
        return HP_OK;
    }
    const hp_item *item = &syntax->items[progress_of(self, call->needed_by)->next_item - 1];
    return push_earlier(self, item->token, call->value, call->moment);
}

/* Takes items until no statement waits. */
static hp_status run(hp_evaluator *self) {
    while (self->current) {
        progress *top = progress_of(self, self->current);
        if (top->next_item < self->current->end_item) {
            HP_TRY(take_item(self, &self->scope->syntax->items[top->next_item++]));
        } else {
            top->stage = DONE;
            top->value = self->operands[self->operand_count - 1];
            if (self->current->kind == HP_STATEMENT_FUNCTION)
                HP_TRY(end_call(self, top));
            self->current = top->stage == DONE ? top->needed_by : self->current;
        }
    }
    return hp_graph_check(self->graph, &self->scope->mistake->error);
}

/* Builds the node for a statement's right side, and for the definitions that it needs. A finished
 * definition leaves its value on top of the operands, which is where the waiting statement expects
 * it. */
hp_status hp_evaluate(hp_evaluator *self, const hp_statement *statement, hp_id *value) {
    self->operand_count = 0;
    if (progress_of(self, statement)->stage == UNTOUCHED)
        begin(self, statement);
    HP_TRY(run(self));
    *value = progress_of(self, statement)->value;
    return HP_OK;
}

hp_status hp_try_function(hp_evaluator *self, const hp_statement *function) {
    const hp_token name = {.name = function->name, .offset = function->offset};
    if (progress_of(self, function)->was_called)
        return HP_OK;
    for (self->operand_count = 0;
         self->operand_count < self->scope->syntax->forms[name.name].arguments;)
        push(self, hp_leaf(self->graph, HP_OP_TIME, 0));
    self->is_trying = true;
    const hp_status status = begin_call(self, &name) == HP_OK ? run(self) : HP_ERROR_EQUATION;
    self->is_trying = false;
    return status;
}
