/* This file turns definitions such as ż = x*y and dzdt = x*y into the equations that they spell.
 *
 * If no right side uses such a name, it would have no effect as a definition, so it is taken for an
 * equation. That also shows that the text writes its equations in this style. In such a text, a
 * name like dSdt is an equation even if it is used, provided that the text needs S and does not
 * define it otherwise. */
#include <stdio.h>

#include "expr/implied.h"

static int find_stem(const hp_survey *survey, const hp_reading *reading) {
    return hp_names_find(&survey->syntax->names, reading->stem);
}

static bool lacks_definition(const hp_survey *survey, int name) {
    const hp_usage *usage = name < HP_RESERVED_NAMES ? NULL : &survey->usage[name];
    return usage && !usage->definition && (usage->is_used || usage->is_set);
}

/* Chooses how to read a name as a derivative, and returns whether it can be read so. A name may
 * have several readings: iddot is i'' or id'. The best is one whose stem the text needs but does
 * not define, then one whose stem occurs in the text, and then the first. */
static bool read_derivative(const hp_survey *survey, int name, hp_reading *best) {
    const unsigned notations =
        HP_NOTATION_RATE | HP_NOTATION_PRIME | (survey->is_map ? HP_NOTATION_NEXT : 0);
    int best_rank = 0;
    for (hp_reading each = {0};
         hp_next_reading(hp_syntax_spelling(survey->syntax, name), notations, &each);) {
        const int stem = find_stem(survey, &each);
        const int rank = 1 + (stem >= 0) + lacks_definition(survey, stem);
        if (rank > best_rank) {
            *best = each;
            best_rank = rank;
        }
    }
    return best_rank > 0;
}

static hp_status refuse_rate_in_map(const hp_survey *survey, const hp_statement *definition,
                                    int stem) {
    const hp_names *names = &survey->syntax->names;
    hp_mistake_hint(
        survey->mistake, "write %s = ... for the next value, or choose another name than %s",
        hp_names_label(names, stem, 1).text, hp_names_label(names, definition->name, 0).text);
    return hp_refuse(survey->mistake, definition->offset,
                     "a map has no derivative in time; use ODE for a flow");
}

static hp_status make_equation(hp_survey *survey, hp_statement *definition,
                               const hp_reading *reading) {
    const int stem = hp_names_intern(&survey->syntax->names, reading->stem);
    if (stem < 0)
        return hp_fail_memory(&survey->mistake->error, "the equations");
    if (survey->is_map && reading->notation == HP_NOTATION_RATE)
        return refuse_rate_in_map(survey, definition, stem);
    survey->usage[definition->name].stands_for = (hp_primed_name){stem, reading->primes};
    survey->usage[definition->name].definition = NULL;
    survey->usage[stem].definition = definition;
    survey->usage[stem].has_implied_equation = true;
    definition->kind = HP_STATEMENT_EQUATION;
    definition->name = stem;
    definition->primes = reading->primes;
    return HP_OK;
}

/* Refuses an unused τż = ..., whose name is another of the text's with a dotted letter after it. */
static hp_status check_touching_factor(const hp_survey *survey, const hp_statement *definition) {
    const char *spelling = hp_syntax_spelling(survey->syntax, definition->name);
    for (const char *rest = spelling; *(rest += hp_character_size(*rest));) {
        char factor[4 * HP_MAX_NAME_BYTES];
        hp_reading reading = {0};
        const bool may_have_dot = hp_character_size(rest[0]) > 1 || hp_character_size(rest[1]) > 1;
        (void)snprintf(factor, sizeof factor, "%.*s", (int)(rest - spelling), spelling);
        if (may_have_dot && hp_next_reading(rest, HP_NOTATION_RATE, &reading) &&
            hp_names_find(&survey->syntax->names, factor) >= 0) {
            hp_mistake_hint(survey->mistake, "write %s*%s, or choose another name", factor, rest);
            return hp_refuse(survey->mistake, definition->offset,
                             "this name may be a factor and a derivative");
        }
    }
    return HP_OK;
}

/* Makes a definition an equation if its name spells a derivative that the text does not define
 * otherwise. A second implied equation for one variable is made too, so that it is later refused
 * like any other duplicate. */
static hp_status read_definition(hp_survey *survey, hp_statement *definition) {
    hp_reading reading;
    const bool is_idle = !survey->usage[definition->name].is_used;
    if (!read_derivative(survey, definition->name, &reading))
        return is_idle ? check_touching_factor(survey, definition) : HP_OK;
    const int stem = find_stem(survey, &reading);
    if (stem >= 0 && survey->usage[stem].has_implied_equation &&
        (is_idle || reading.primes <= hp_order_of(survey, stem)))
        return make_equation(survey, definition, &reading);
    if (stem < 0 || !survey->usage[stem].definition)
        return is_idle || lacks_definition(survey, stem)
                   ? make_equation(survey, definition, &reading)
                   : HP_OK;
    if (is_idle && reading.notation == HP_NOTATION_RATE && !survey->is_map) {
        definition->implies = HP_IMPLIES_RATE;
        definition->subject = (hp_primed_name){stem, reading.primes};
    }
    return HP_OK;
}

/* Definitions are read in three turns: the names that no right side uses, then those that are used,
 * and last those that look like a start. The last must wait until the other variables are known,
 * because ẋ0 is the start of x' if that is a variable, and otherwise the derivative of x0. */
typedef enum { IDLE, USED, LIKE_A_START } turn;

static turn turn_of(const hp_survey *survey, int name) {
    hp_reading reading = {0};
    if (survey->usage[name].is_used)
        return USED;
    return hp_next_reading(hp_syntax_spelling(survey->syntax, name), HP_NOTATION_START, &reading)
               ? LIKE_A_START
               : IDLE;
}

/* Reads the definitions whose turn it is, and adds the number of new equations to `made`. */
static hp_status read_definitions(hp_survey *survey, turn now, int *made) {
    for (int i = 0; i < survey->syntax->statement_count; i++) {
        hp_statement *statement = &survey->syntax->statements[i];
        hp_primed_name started;
        if (statement->kind != HP_STATEMENT_DEFINITION || turn_of(survey, statement->name) != now ||
            hp_order_of(survey, statement->name) > 0 ||
            hp_find_started(survey, statement->name, 0, &started))
            continue;
        HP_TRY(read_definition(survey, statement));
        *made += statement->kind == HP_STATEMENT_EQUATION;
    }
    return HP_OK;
}

/* Reads an undefined name, such as the ẋ of ẍ = -ẋ, as a derivative of a variable. If the
 * variable's equation is written with primes and the caller has a value for the name, it stays a
 * parameter. */
static void read_undefined(hp_survey *survey, int name) {
    hp_usage *usage = &survey->usage[name];
    const char *spelling = hp_syntax_spelling(survey->syntax, name);
    for (hp_reading reading = {0}; hp_next_reading(spelling, HP_NOTATION_RATE, &reading);) {
        const int stem = find_stem(survey, &reading);
        if (hp_order_of(survey, stem) >= reading.primes &&
            (!usage->is_offered || survey->usage[stem].has_implied_equation)) {
            usage->stands_for = (hp_primed_name){stem, reading.primes};
            return;
        }
    }
}

static void respell(const hp_survey *survey, int *name, int *primes) {
    const hp_primed_name meant = survey->usage[*name].stands_for;
    if (meant.primes) {
        *name = meant.name;
        *primes += meant.primes;
    }
}

/* Writes x' for ẋ on the right sides, and on the left of starts, periods and assignments. */
static void respell_all(const hp_survey *survey) {
    hp_syntax *syntax = survey->syntax;
    for (const hp_item *item = syntax->items; item < syntax->items + syntax->item_count; item++)
        if (item->kind == HP_ITEM_NAME || item->kind == HP_ITEM_FALSE_CALL ||
            item->kind == HP_ITEM_DELAY || item->kind == HP_ITEM_START) {
            hp_token *token = &syntax->tokens[item->token - syntax->tokens];
            respell(survey, &token->name, &token->primes);
        }
    for (int i = 0; i < syntax->statement_count; i++) {
        hp_statement *statement = &syntax->statements[i];
        if (statement->kind == HP_STATEMENT_START || statement->kind == HP_STATEMENT_PERIOD ||
            statement->kind == HP_STATEMENT_ASSIGNMENT)
            respell(survey, &statement->name, &statement->primes);
    }
}

hp_status hp_imply_equations(hp_survey *survey) {
    int made = 0;
    HP_TRY(read_definitions(survey, IDLE, &made));
    if (made)
        HP_TRY(read_definitions(survey, USED, &made));
    HP_TRY(read_definitions(survey, LIKE_A_START, &made));
    for (int name = 0; !survey->is_map && name < survey->syntax->names.count; name++)
        if (!survey->usage[name].definition && !survey->usage[name].stands_for.primes)
            read_undefined(survey, name);
    respell_all(survey);
    return HP_OK;
}
