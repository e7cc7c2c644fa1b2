/* This file turns definitions such as x0 = 1 into the starts that they spell.
 *
 * Such a definition is a start only if nothing but other starts uses it, and if the text has no
 * explicit x(0) = ... for that variable. So R0 = beta/gamma may stand beside R(0) = 0. */
#include <stdlib.h>

#include "expr/implied.h"

enum { MOST_PRIMES_NOTED = 16 }; /* each takes one bit of hp_usage's `started` */

static bool find_variable(const hp_survey *survey, const char *spelling, int primes,
                          hp_primed_name *variable) {
    *variable = (hp_primed_name){hp_names_find(&survey->syntax->names, spelling), primes};
    return primes < hp_order_of(survey, variable->name) && primes < MOST_PRIMES_NOTED;
}

bool hp_find_started(const hp_survey *survey, int name, int primes, hp_primed_name *variable) {
    const unsigned derivatives = HP_NOTATION_RATE | HP_NOTATION_PRIME | HP_NOTATION_VAGUE;
    const char *spelling = hp_syntax_spelling(survey->syntax, name);
    for (hp_reading start = {0}; hp_next_reading(spelling, HP_NOTATION_START, &start);) {
        if (find_variable(survey, start.stem, primes, variable))
            return true;
        for (hp_reading rate = {0}; hp_next_reading(start.stem, derivatives, &rate);)
            if (find_variable(survey, rate.stem, primes + rate.primes, variable))
                return true;
    }
    return false;
}

/* Reads x0' = 1 as the start of x' if the text has x'' = ..., and no other use for x0. Taken
 * literally, it would be the equation of a new variable x0. */
static void read_primed_start(const hp_survey *survey, hp_statement *equation) {
    const hp_usage *usage = &survey->usage[equation->name];
    hp_primed_name variable;
    if (usage->is_used || usage->is_set || usage->has_implied_equation ||
        hp_mentions_names(survey->syntax, equation) ||
        !hp_find_started(survey, equation->name, equation->primes, &variable))
        return;
    equation->kind = HP_STATEMENT_START;
    equation->name = variable.name;
    equation->primes = variable.primes;
}

static void note_starts(const hp_survey *survey) {
    for (int i = 0; i < survey->syntax->statement_count; i++) {
        hp_statement *statement = &survey->syntax->statements[i];
        if (statement->kind == HP_STATEMENT_EQUATION)
            read_primed_start(survey, statement);
        if (statement->kind == HP_STATEMENT_START && statement->primes < MOST_PRIMES_NOTED)
            survey->usage[statement->name].started |= 1u << statement->primes;
    }
}

/* Marks every definition that is spelt as the start of a variable that lacks one. */
static void mark_candidates(const hp_survey *survey) {
    for (int i = 0; i < survey->syntax->statement_count; i++) {
        hp_statement *statement = &survey->syntax->statements[i];
        hp_primed_name variable;
        if (statement->kind != HP_STATEMENT_DEFINITION ||
            !hp_find_started(survey, statement->name, 0, &variable) ||
            (survey->usage[variable.name].started >> variable.primes & 1u))
            continue;
        const hp_usage *usage = &survey->usage[statement->name];
        statement->implies =
            usage->is_used || usage->is_offered ? HP_IMPLIES_START_TOO : HP_IMPLIES_START;
        statement->subject = variable;
    }
}

static bool is_candidate(const hp_statement *statement) {
    return statement->implies == HP_IMPLIES_START || statement->implies == HP_IMPLIES_START_TOO;
}

/* Unmarks each candidate that a statement other than a start or a probe uses, and then the
 * candidates that it uses in turn: they are ordinary names. `waiting` is the work list, with room
 * for the index of every statement. */
static void unmark_used(const hp_survey *survey, int *waiting) {
    hp_syntax *syntax = survey->syntax;
    int count = 0;
    for (int i = 0; i < syntax->statement_count; i++) {
        const hp_statement *statement = &syntax->statements[i];
        if (statement->kind != HP_STATEMENT_START && statement->kind != HP_STATEMENT_PROBE &&
            !is_candidate(statement))
            waiting[count++] = i;
    }
    while (count > 0) {
        const hp_statement *user = &syntax->statements[waiting[--count]];
        for (int k = user->first_item; k < user->end_item; k++) {
            const hp_item *item = &syntax->items[k];
            const hp_statement *used =
                item->kind == HP_ITEM_NAME ? survey->usage[item->token->name].definition : NULL;
            if (used && is_candidate(used)) {
                waiting[count] = (int)(used - syntax->statements);
                syntax->statements[waiting[count++]].implies = HP_IMPLIES_NOTHING;
            }
        }
    }
}

hp_status hp_imply_starts(hp_survey *survey) {
    int *waiting = calloc((size_t)survey->syntax->statement_count + 1, sizeof *waiting);
    if (!waiting)
        return hp_fail_memory(&survey->mistake->error, "the equations");
    note_starts(survey);
    mark_candidates(survey);
    unmark_used(survey, waiting);
    free(waiting);
    return HP_OK;
}
