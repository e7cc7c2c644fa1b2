/* This file parses a `when` statement, which resets variables. It yields one hp_statement for the
 * condition, and one for each assignment.
 *
 *   reset      = "when" condition ["," "crossing"] ":" assignment ("," assignment)*
 *   assignment = name "=" sum
 *
 * A new line may follow the colon or a comma. */
#include "expr/syntax.h"

static const char example[] = "a reset is written when v > 30: v = c, u = u + d";

static hp_status refuse(hp_parser *parser, const char *problem, const char *hint) {
    hp_mistake_hint(parser->mistake, "%s", hint);
    const hp_token *token = parser->at - hp_token_ends_statement(parser->at);
    return hp_refuse(parser->mistake, token->offset, "%s", problem);
}

static bool is_word(const hp_parser *parser, const hp_token *token, const char *word) {
    return token->kind == HP_TOKEN_NAME && token->primes == 0 &&
           hp_is_spelt(hp_syntax_spelling(parser->syntax, token->name), word);
}

/* Whether a `when` statement begins here. The word is not reserved, so `when = 3` and `when(0) = 1`
 * use it as an ordinary name. */
static bool at_reset(const hp_parser *parser) {
    const hp_token *at = parser->at;
    if (!is_word(parser, at, "when") || at[1].kind == HP_TOKEN_ASSIGN)
        return false;
    return !(at[1].kind == HP_TOKEN_OPEN && at[2].kind == HP_TOKEN_NUMBER &&
             at[3].kind == HP_TOKEN_CLOSE && at[4].kind == HP_TOKEN_ASSIGN);
}

static hp_status check_comparison(hp_parser *parser) {
    const hp_token_kind kind = parser->at->kind;
    if (kind == HP_TOKEN_ASSIGN || kind == HP_TOKEN_EQ || kind == HP_TOKEN_NE)
        return refuse(parser, "a reset needs a direction, and not an equality",
                      "write v > 30 to fire on the way up, or v < 30 on the way down");
    if (kind == HP_TOKEN_COLON || hp_token_ends_statement(parser->at))
        return refuse(parser, "when needs a comparison", example);
    return hp_token_is_comparison(parser->at) ? HP_OK : hp_parser_refuse_leftover(parser);
}

static hp_status crossing(hp_parser *parser, hp_statement *parsed) {
    if (parser->at->kind != HP_TOKEN_COMMA || !is_word(parser, parser->at + 1, "crossing"))
        return HP_OK;
    parser->at++;
    if (!parsed->is_strict)
        return refuse(parser, "a crossing must pass its level", "write < or >");
    parser->at++;
    parsed->must_cross = true;
    return HP_OK;
}

static hp_status condition(hp_parser *parser, hp_statement *parsed) {
    hp_condition found = {true, parser->at - 1, .check_sign = check_comparison};
    if (hp_token_ends_statement(parser->at) || parser->at->kind == HP_TOKEN_COLON)
        return refuse(parser, "when needs a comparison", example);
    HP_TRY(hp_parse_condition(parser, &found));
    parsed->is_strict = found.is_strict;
    if (hp_token_is_comparison(parser->at))
        return refuse(parser, "comparisons cannot be chained",
                      "write 0 < x and x < 1 for 0 < x < 1");
    HP_TRY(crossing(parser, parsed));
    return hp_parser_accept(parser, HP_TOKEN_COLON)
               ? HP_OK
               : refuse(parser, "expected a : after the condition", example);
}

static hp_status assignment(hp_parser *parser, hp_statement *parsed) {
    const hp_token *after = parser->at;
    while (after->kind == HP_TOKEN_BREAK && *hp_token_text(parser, after) != ';')
        after++;
    parser->at = after->kind == HP_TOKEN_END ? parser->at : after;
    parsed->name = parser->at->name;
    parsed->primes = parser->at->primes;
    parsed->offset = parser->at->offset;
    if (!hp_parser_accept(parser, HP_TOKEN_NAME))
        return refuse(parser, "expected a variable to reset", example);
    if (!hp_parser_accept(parser, HP_TOKEN_ASSIGN))
        return refuse(parser, "expected a single = here", "write u = u + d to add to u");
    return hp_parse_sum(parser);
}

static hp_status add_statement(hp_parser *parser, hp_statement_kind kind,
                               hp_status rule(hp_parser *, hp_statement *)) {
    hp_syntax *syntax = parser->syntax;
    hp_statement parsed = {.kind = kind,
                           .name = HP_NAME_TIME, /* a condition has no name on its left */
                           .offset = parser->at[-1].offset,
                           .first_item = syntax->item_count,
                           .reset = syntax->reset_count};
    HP_TRY(rule(parser, &parsed));
    parsed.end_item = syntax->item_count;
    syntax->statements[syntax->statement_count++] = parsed;
    return HP_OK;
}

hp_status hp_parse_reset(hp_parser *parser, bool *is_reset) {
    if (!(*is_reset = at_reset(parser)))
        return HP_OK;
    if (parser->syntax->reset_count == HP_MAX_RESETS) {
        hp_mistake_hint(parser->mistake, "one when can reset several variables");
        return hp_refuse(parser->mistake, parser->at->offset, "the system has more than %d resets",
                         HP_MAX_RESETS);
    }
    parser->at++;
    HP_TRY(add_statement(parser, HP_STATEMENT_CONDITION, condition));
    do {
        HP_TRY(add_statement(parser, HP_STATEMENT_ASSIGNMENT, assignment));
        if (hp_token_is_decimal_comma(parser->at))
            return hp_parser_refuse_decimal_comma(parser, parser->at);
    } while (hp_parser_accept(parser, HP_TOKEN_COMMA));
    parser->syntax->reset_count++;
    return hp_token_ends_statement(parser->at) ? HP_OK : hp_parser_refuse_leftover(parser);
}
