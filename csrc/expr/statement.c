/* This file parses a text's statements by recursive descent, with one function for each rule.
 *
 *   statement  = reset | (factor? derivative | period | start | function | name) "=" right side
 *   factor     = product "*"?
 *   function   = name "(" name ("," name)* ")"
 *   derivative = "d"name "/" "dt" | "d" order name "/" "dt" order
 *   period     = "period" "(" name ")"
 *   start      = name "(" "0" ")" */
#include <math.h>
#include <string.h>

#include "expr/notation.h"
#include "expr/syntax.h"

static const char *spelling_of(const hp_parser *parser, const hp_token *token) {
    return token->kind == HP_TOKEN_NAME ? hp_syntax_spelling(parser->syntax, token->name) : "";
}

static bool accept_word(hp_parser *parser, const char *word) {
    return strcmp(spelling_of(parser, parser->at), word) == 0 && parser->at->primes == 0 &&
           hp_parser_accept(parser, HP_TOKEN_NAME);
}

static hp_status refuse_left_side(hp_parser *parser, const hp_token *token, const char *problem) {
    hp_mistake_hint(parser->mistake, "%s",
                    parser->is_map
                        ? "a map is written x' = r*x*(1 - x): x is the old value and x' the new "
                          "one; a = ... defines a name, and x(0) = ... a start"
                        : "write x' = ... or dx/dt = ... with the highest derivative alone on the "
                          "left; a = ... defines a name, and x(0) = ... a start");
    return hp_refuse(parser->mistake, token->offset, "%s", problem);
}

/* Reads the ^2 or ² of a higher derivative, and returns its value, or zero if there is none. */
static double order(hp_parser *parser) {
    if (parser->at->kind == HP_TOKEN_POWER && parser->at[1].kind == HP_TOKEN_NUMBER)
        parser->at += 2;
    else if (!hp_parser_accept(parser, HP_TOKEN_SUPERSCRIPT))
        return 0;
    return parser->at[-1].value;
}

/* Interns the x of the token dx, and returns its number, or -1 if memory ran out. */
static int name_after_d(hp_parser *parser, const hp_token *token) {
    hp_text rest = {0}; /* a copy, since interning may move the spellings */
    hp_text_printf(&rest, "%s", spelling_of(parser, token) + 1);
    const int name = rest.failed ? -1 : hp_names_intern(&parser->syntax->names, rest.data);
    hp_text_free(&rest);
    return name;
}

static hp_status derivative(hp_parser *parser, hp_statement *statement) {
    const hp_token *first = parser->at++, *name = first;
    const char after_d = spelling_of(parser, first)[1];
    const double above = after_d ? 0 : order(parser);
    if (!after_d)
        name = parser->at;
    const bool has_name =
        after_d ? after_d < '0' || after_d > '9' : hp_parser_accept(parser, HP_TOKEN_NAME);
    if (!has_name || name->primes || !hp_parser_accept(parser, HP_TOKEN_DIVIDE) ||
        !accept_word(parser, "dt") || order(parser) != above || above != floor(above) || above < 0)
        return refuse_left_side(parser, first, "a derivative is written dx/dt or d^2x/dt^2");
    if (parser->is_map)
        return refuse_left_side(parser, first,
                                "a map has no derivative in time; use ODE for a flow");
    statement->kind = HP_STATEMENT_EQUATION;
    /* An order past the limit is refused later, with the other variables. */
    statement->primes = (int)fmax(1, fmin(above, HP_MAX_VARIABLES + 1));
    statement->name = after_d ? name_after_d(parser, first) : name->name;
    return statement->name < 0 ? hp_fail_memory(&parser->mistake->error, "the equations") : HP_OK;
}

static bool at_derivative(const hp_parser *parser) {
    const char *spelling = spelling_of(parser, parser->at);
    const hp_token_kind next = parser->at[1].kind;
    if (strcmp(spelling, "d") == 0 &&
        (next == HP_TOKEN_POWER || next == HP_TOKEN_SUPERSCRIPT || next == HP_TOKEN_NAME))
        return true;
    return spelling[0] == 'd' && next == HP_TOKEN_DIVIDE;
}

static bool at_period(const hp_parser *parser) {
    const hp_token *at = parser->at;
    return strcmp(spelling_of(parser, at), "period") == 0 && at[1].kind == HP_TOKEN_OPEN &&
           at[2].kind == HP_TOKEN_NAME && at[3].kind == HP_TOKEN_CLOSE;
}

static hp_status start(hp_parser *parser, hp_statement *statement) {
    const hp_token *time = parser->at;
    statement->kind = HP_STATEMENT_START;
    if (hp_parser_accept(parser, HP_TOKEN_NUMBER) && time->value == 0 &&
        hp_parser_accept(parser, HP_TOKEN_CLOSE))
        return HP_OK;
    return refuse_left_side(parser, time,
                            "only a start, x(0), has a number here; a function's arguments are "
                            "names, and x(n+1) belongs to a Map");
}

static hp_status refuse_function(hp_parser *parser, const hp_token *name, const char *problem,
                                 const char *hint) {
    hp_mistake_hint(parser->mistake, "%s", hint);
    return hp_refuse(parser->mistake, name->offset, "%.*s %s", HP_QUOTE(parser, name), problem);
}

static bool at_function(const hp_parser *parser) {
    const hp_token *name = parser->at;
    const int count = name->primes ? 0 : parser->syntax->forms[name->name].arguments;
    for (int k = 0; k < count; k++)
        if (name[1 + 2 * k].kind != (k ? HP_TOKEN_COMMA : HP_TOKEN_OPEN) ||
            name[2 + 2 * k].kind != HP_TOKEN_NAME)
            return false;
    return count > 0 && name[1 + 2 * count].kind == HP_TOKEN_CLOSE;
}

static hp_status function(hp_parser *parser, hp_statement *statement) {
    const hp_token *name = parser->function = parser->at;
    const int count = parser->syntax->forms[name->name].arguments;
    hp_op op;
    if (hp_op_find_function(spelling_of(parser, name), &op))
        return refuse_function(parser, name, "is a function already", "choose another name");
    if (count > HP_MAX_ARGUMENTS)
        return refuse_function(parser, name, "has more than 64 arguments",
                               "its body can use the system's own names");
    for (int k = 0; k < count; k++)
        for (int earlier = 0; earlier < k; earlier++)
            if (name[2 + 2 * k].name == name[2 + 2 * earlier].name)
                return refuse_function(parser, name + 2 + 2 * (ptrdiff_t)k, "is an argument twice",
                                       "rename one of the two");
    statement->kind = HP_STATEMENT_FUNCTION, statement->name = name->name;
    statement->is_of_time = count == 1 && name[2].name == HP_NAME_TIME;
    parser->at += 2 + 2 * (ptrdiff_t)count;
    return HP_OK;
}

static bool spells_rate(const hp_parser *parser, const hp_token *name) {
    hp_reading reading = {0};
    return name->kind == HP_TOKEN_NAME &&
           (name->primes || hp_next_reading(spelling_of(parser, name), HP_NOTATION_RATE, &reading));
}

/* Returns the first token of the derivative that the left side ends in, or else of that side. */
static const hp_token *find_derivative(const hp_parser *parser) {
    enum { LONGEST = 8 }; /* d^2x/dt^2 */
    const hp_token *first = parser->at, *end = first;
    for (int open = 0; !hp_token_ends_statement(end) && (open > 0 || end->kind != HP_TOKEN_ASSIGN);
         end++)
        open += (end->kind == HP_TOKEN_OPEN) - (end->kind == HP_TOKEN_CLOSE);
    if (end->kind != HP_TOKEN_ASSIGN || end == first)
        return first;
    if (spells_rate(parser, end - 1))
        return end - 1;
    hp_parser trial = *parser;
    for (trial.at = end - first > LONGEST ? end - LONGEST : first; trial.at < end; trial.at++) {
        const hp_token *slash = trial.at;
        while (slash < end && slash->kind != HP_TOKEN_DIVIDE && slash->kind != HP_TOKEN_TIMES)
            slash++;
        if (at_derivative(&trial) && slash->kind == HP_TOKEN_DIVIDE &&
            strcmp(spelling_of(parser, slash + 1), "dt") == 0)
            return trial.at;
    }
    return first;
}

/* Divides the right side by the tokens from `first` up to the derivative. */
static hp_status factor(hp_parser *parser, const hp_token *first, const hp_token *derivative) {
    const hp_token *next = parser->at;
    parser->limit = derivative - (derivative[-1].kind == HP_TOKEN_TIMES);
    parser->at = first;
    HP_TRY(hp_parser_check_first_factor(parser));
    HP_TRY(hp_parse_product(parser));
    if (parser->at != parser->limit)
        return refuse_left_side(parser, parser->at, "expected a single = here");
    hp_parser_emit(parser, HP_ITEM_OPERATION, HP_OP_DIV, derivative);
    parser->at = next, parser->limit = NULL;
    return HP_OK;
}

static hp_status left_side(hp_parser *parser, hp_statement *statement) {
    const hp_token *name = parser->at;
    if (name->kind == HP_TOKEN_PLUS || name->kind == HP_TOKEN_MINUS) {
        hp_mistake_hint(parser->mistake, "to go on from the line above, put the whole right side "
                                         "in parentheses");
        return hp_refuse(parser->mistake, name->offset, "a statement begins with a name");
    }
    if (name->is_number)
        return refuse_left_side(parser, name, "an index or an array's entry cannot be defined");
    if (name->kind != HP_TOKEN_NAME)
        return refuse_left_side(parser, name, "a statement begins with a name");
    statement->offset = name->offset;
    if (at_derivative(parser))
        return derivative(parser, statement);
    if (at_function(parser))
        return function(parser, statement);
    if (at_period(parser)) {
        name += 2;
        *statement = (hp_statement){.kind = HP_STATEMENT_PERIOD,
                                    .name = name->name,
                                    .primes = name->primes,
                                    .offset = name->offset};
        parser->at += 4;
        return HP_OK;
    }
    statement->kind = name->primes ? HP_STATEMENT_EQUATION : HP_STATEMENT_DEFINITION;
    statement->name = name->name;
    statement->primes = name->primes;
    parser->at++;
    return hp_parser_accept(parser, HP_TOKEN_OPEN) ? start(parser, statement) : HP_OK;
}

static hp_status statement(hp_parser *parser) {
    hp_syntax *syntax = parser->syntax;
    hp_statement parsed = {0};
    bool is_reset = false;
    parser->function = NULL, parser->in_equation = true;
    HP_TRY(hp_parse_reset(parser, &is_reset));
    if (is_reset)
        return HP_OK;
    const hp_token *first = parser->at;
    const bool may_be_factor = first->kind == HP_TOKEN_NAME || first->kind == HP_TOKEN_NUMBER ||
                               first->kind == HP_TOKEN_OPEN;
    const hp_token *name = parser->at = may_be_factor ? find_derivative(parser) : first;
    HP_TRY(left_side(parser, &parsed));
    parser->in_equation = parsed.kind == HP_STATEMENT_EQUATION ||
                          parsed.kind == HP_STATEMENT_FUNCTION || spells_rate(parser, name);
    if (!hp_parser_accept(parser, HP_TOKEN_ASSIGN))
        return refuse_left_side(parser, parser->at, "expected a single = here");
    parsed.first_item = syntax->item_count;
    HP_TRY(hp_parse_right_side(parser));
    if (name != first)
        HP_TRY(factor(parser, first, name));
    parsed.end_item = syntax->item_count;
    syntax->statements[syntax->statement_count++] = parsed;
    return HP_OK;
}

static void skip_breaks(hp_parser *parser) {
    while (hp_parser_accept(parser, HP_TOKEN_BREAK))
        continue;
}

static hp_status equations(hp_parser *parser) {
    for (skip_breaks(parser); parser->at->kind != HP_TOKEN_END; skip_breaks(parser))
        HP_TRY(statement(parser));
    return HP_OK;
}

static hp_status probe(hp_parser *parser, int place) {
    hp_syntax *syntax = parser->syntax;
    skip_breaks(parser);
    hp_mistake_hint(parser->mistake, "write one expression, such as z - 27");
    if (parser->at->kind == HP_TOKEN_END)
        return hp_refuse(parser->mistake, 0, "the expression is empty");
    hp_statement parsed = {.kind = HP_STATEMENT_PROBE,
                           .name = place,
                           .offset = parser->at->offset,
                           .first_item = syntax->item_count};
    HP_TRY(hp_parse_right_side(parser));
    parsed.end_item = syntax->item_count;
    syntax->statements[syntax->statement_count++] = parsed;
    skip_breaks(parser);
    if (parser->at->kind != HP_TOKEN_END)
        return hp_refuse(parser->mistake, parser->at->offset, "a second expression begins here");
    return HP_OK;
}

hp_status hp_parse_source(hp_parser *parser, const hp_system_text *text, hp_token *tokens,
                          int place) {
    if (place < 0)
        HP_TRY(hp_note_left_sides(parser, text));
    HP_TRY(hp_drop_arguments(parser, tokens));
    return place < 0 ? equations(parser) : probe(parser, place);
}
