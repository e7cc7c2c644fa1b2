/* Tokens to statements. Names have no meaning yet, since lines come in any order. */
#ifndef HP_EXPR_SYNTAX_H
#define HP_EXPR_SYNTAX_H

#include "expr/lexer.h"
#include "expr/operators.h"

typedef enum {
    HP_ITEM_NUMBER,
    HP_ITEM_NAME,
    HP_ITEM_OPERATION,
    HP_ITEM_FALSE_CALL, /* name( where the name is no function; the advice depends on what it is */
} hp_item_kind;

/* A right side is a run of items in postfix order. */
typedef struct {
    hp_item_kind kind;
    hp_op op;
    const hp_token *token; /* for a choice, its comparison */
} hp_item;

typedef enum {
    HP_STATEMENT_EQUATION,   /* x' = ... */
    HP_STATEMENT_DEFINITION, /* a = ... */
    HP_STATEMENT_START,      /* x(0) = ... */
    HP_STATEMENT_PERIOD,     /* period(x) = ... */
    HP_STATEMENT_PROBE,      /* a right side alone; its `name` is its place among the probes */
} hp_statement_kind;

typedef struct {
    hp_statement_kind kind;
    int name, primes, offset; /* of the name on the left */
    int first_item, end_item;
} hp_statement;

typedef struct {
    hp_names names;
    hp_token *tokens;
    hp_item *items;
    hp_statement *statements;
    int item_count, statement_count;
} hp_syntax;

/* Leaves room in `names` for those offered. Free the syntax whatever the status. */
hp_status hp_syntax_parse(const hp_system_text *text, hp_syntax *syntax, hp_mistake *mistake);
void hp_syntax_free(hp_syntax *syntax);

/* What statement.c, expression.c and misplaced.c share. */
typedef struct {
    const hp_source *source;
    hp_syntax *syntax;
    hp_mistake *mistake;
    const hp_token *at;
    int depth;
    bool is_map, in_probe;
} hp_parser;

static inline bool hp_parser_accept(hp_parser *parser, hp_token_kind kind) {
    const bool matches = parser->at->kind == kind;
    parser->at += matches;
    return matches;
}

static inline bool hp_token_ends_statement(const hp_token *token) {
    return token->kind == HP_TOKEN_BREAK || token->kind == HP_TOKEN_END;
}

static inline bool hp_token_is_comparison(const hp_token *token) {
    return token->kind >= HP_TOKEN_LT;
}

/* Reads an expression that runs to the end of its statement. */
hp_status hp_parse_right_side(hp_parser *parser);

/* A comma that touches a number on either side. */
bool hp_token_is_decimal_comma(const hp_token *token);
hp_status hp_parser_refuse_decimal_comma(hp_parser *parser, const hp_token *comma);
/* For a token that follows a complete expression and cannot go on with it. */
hp_status hp_parser_refuse_leftover(hp_parser *parser);
hp_status hp_parser_refuse_missing_operand(hp_parser *parser);
/* Catches sin^2(x) and sin²(x), for which "missing *" would be bad advice. */
hp_status hp_parser_check_power_of_function(hp_parser *parser);

#endif
