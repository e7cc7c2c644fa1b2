/* This file binds each name of a text to its meaning: a variable, a parameter or an expression. */
#include "expr/scope.h"

#include <stdlib.h>

static void list_name(hp_scope *scope, hp_name_list list, int name, int primes) {
    hp_names_append(&scope->syntax->names, name, primes, &scope->system->names[list]);
    hp_text_append(&scope->system->names[list], " ", 1);
}

static void add_parameter(hp_scope *scope, int name) {
    scope->bindings[name].meaning = HP_MEANS_PARAMETER;
    scope->bindings[name].index = scope->system->shape.parameters++;
    list_name(scope, HP_PARAMETER_NAMES, name, 0);
}

static hp_status add_variables(hp_scope *scope, const hp_statement *equation) {
    int *count = &scope->system->shape.variables;
    if (equation->primes > HP_MAX_VARIABLES - *count) {
        hp_mistake_hint(scope->mistake, "an equation brings one variable for each of its primes");
        return hp_refuse(scope->mistake, equation->offset, "the system has more than %d variables",
                         HP_MAX_VARIABLES);
    }
    scope->bindings[equation->name].meaning = HP_MEANS_VARIABLE;
    scope->bindings[equation->name].index = *count;
    *count += equation->primes;
    for (int primes = 0; primes < equation->primes; primes++)
        list_name(scope, HP_VARIABLE_NAMES, equation->name, primes);
    return HP_OK;
}

static hp_status check_first_definition(hp_scope *scope, const hp_statement *statement) {
    const hp_binding *binding = &scope->bindings[statement->name];
    const hp_label name = hp_scope_label(scope, statement->name, 0);
    if (binding->meaning == HP_MEANS_NOTHING)
        return HP_OK;
    if (binding->meaning == HP_MEANS_RESERVED) {
        hp_mistake_hint(scope->mistake, "t is time and pi is 3.14159...; choose another name");
        return hp_refuse(scope->mistake, statement->offset, "%s is reserved", name.text);
    }
    if (binding->definition->offset == statement->offset)
        hp_mistake_hint(scope->mistake,
                        "a loop repeats this; give it the loop's index, as in x[i]");
    else if (statement[-1].kind == HP_STATEMENT_ASSIGNMENT)
        hp_mistake_hint(scope->mistake, "if this belongs to the when before it, join it to that "
                                        "with a comma");
    else if (binding->definition->kind != statement->kind &&
             (binding->meaning == HP_MEANS_VARIABLE || statement->kind == HP_STATEMENT_EQUATION))
        hp_mistake_hint(scope->mistake, "%s has an equation; for its start write %s(0) = ...",
                        name.text, name.text);
    else
        hp_mistake_hint(scope->mistake, "remove one of the two, or rename it");
    return hp_refuse(scope->mistake, statement->offset, "%s is defined twice", name.text);
}

static hp_status declare(hp_scope *scope, const hp_statement *statement) {
    if (statement->kind == HP_STATEMENT_PERIOD)
        list_name(scope, HP_ANGLE_NAMES, statement->name, statement->primes);
    if (statement->kind != HP_STATEMENT_EQUATION && statement->kind != HP_STATEMENT_DEFINITION &&
        statement->kind != HP_STATEMENT_FUNCTION)
        return HP_OK;
    HP_TRY(check_first_definition(scope, statement));
    scope->bindings[statement->name].definition = statement;
    if (statement->kind == HP_STATEMENT_EQUATION)
        return add_variables(scope, statement);
    if (statement->kind == HP_STATEMENT_FUNCTION) {
        scope->bindings[statement->name].meaning = HP_MEANS_FUNCTION;
    } else if (hp_mentions_names(scope->syntax, statement) ||
               statement->implies == HP_IMPLIES_START) {
        scope->bindings[statement->name].meaning = HP_MEANS_EXPRESSION;
        list_name(scope, HP_EXPRESSION_NAMES, statement->name, 0);
    } else {
        add_parameter(scope, statement->name);
    }
    return HP_OK;
}

/* Makes a parameter of each offered name that the text uses but does not define. They are numbered
 * in the order of their use, so that the order in which they were offered does not change the
 * system. */
static hp_status adopt(hp_scope *scope, const char *const *offered, int count) {
    hp_syntax *syntax = scope->syntax;
    for (int i = 0; i < count; i++) {
        const int name = hp_names_intern(&syntax->names, offered[i]);
        if (name < 0)
            return hp_fail_memory(&scope->mistake->error, "the equations");
        if (scope->bindings[name].meaning == HP_MEANS_NOTHING)
            scope->bindings[name].meaning = HP_MEANS_OFFERED;
    }
    for (const hp_item *item = syntax->items; item < syntax->items + syntax->item_count; item++)
        if (item->kind == HP_ITEM_NAME &&
            scope->bindings[item->token->name].meaning == HP_MEANS_OFFERED)
            add_parameter(scope, item->token->name);
    for (int name = 0; name < syntax->names.count; name++)
        if (syntax->forms[name].is_size && scope->bindings[name].meaning == HP_MEANS_OFFERED)
            add_parameter(scope, name);
    return HP_OK;
}

hp_status hp_scope_declare(hp_scope *scope, const char *const *offered, int offered_count) {
    const hp_syntax *syntax = scope->syntax;
    scope->bindings =
        calloc((size_t)syntax->names.count + (size_t)offered_count, sizeof *scope->bindings);
    if (!scope->bindings)
        return hp_fail_memory(&scope->mistake->error, "the equations");
    scope->bindings[HP_NAME_TIME].meaning = scope->bindings[HP_NAME_PI].meaning = HP_MEANS_RESERVED;
    for (int i = 0; i < syntax->statement_count; i++)
        HP_TRY(declare(scope, &syntax->statements[i]));
    if (scope->system->shape.variables == 0) {
        hp_mistake_hint(scope->mistake, "an equation has a prime on its left side: x' = ...");
        const hp_statement *first = syntax->statements;
        return hp_refuse(scope->mistake, first->kind == HP_STATEMENT_PROBE ? 0 : first->offset,
                         "there is no equation");
    }
    HP_TRY(adopt(scope, offered, offered_count));
    for (int name = 0; name < syntax->names.count; name++)
        if (syntax->forms[name].is_size || syntax->forms[name].is_array)
            list_name(scope, syntax->forms[name].is_size ? HP_SIZE_NAMES : HP_ARRAY_NAMES, name, 0);
    for (int list = 0; list < HP_NAME_LISTS; list++)
        if (scope->system->names[list].failed)
            return hp_fail_memory(&scope->mistake->error, "the equations");
    return HP_OK;
}
