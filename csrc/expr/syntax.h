/* The parser turns tokens into statements. It gives names no meaning yet, since a name may be
 * defined below the line that uses it. */
#ifndef HP_EXPR_SYNTAX_H
#define HP_EXPR_SYNTAX_H

#include "expr/lexer.h"
#include "expr/operators.h"

typedef enum {
    HP_ITEM_NUMBER,
    HP_ITEM_NAME,
    HP_ITEM_OPERATION,
    HP_ITEM_ARGUMENT, /* of the function whose body this is */
    HP_ITEM_CALL,     /* of one of the user's functions */
    HP_ITEM_START,    /* the x(0) of a right side */
    HP_ITEM_DELAY,    /* the value of a name at the time before it, as in x(t - 1) */
    HP_ITEM_FACTOR,   /* asks whether the name before it, which a ( follows, can only be a factor */
    /* The condition of a `where` has the value 1 or 0. A connective's op is MIN for "and". */
    HP_ITEM_COMPARISON,
    HP_ITEM_CONNECTIVE,
    HP_ITEM_CHOICE,
    /* A false call is a name that is followed by ( but is no function. It is refused only when
     * names are resolved, because the advice depends on what the name is. */
    HP_ITEM_FALSE_CALL,
} hp_item_kind;

/* A right side is a run of items in postfix order. */
typedef struct {
    hp_item_kind kind;
    hp_op op;
    const hp_token *token; /* for a `where` with one comparison, this is the token of that */
    int place;             /* of an argument */
} hp_item;

typedef enum {
    HP_STATEMENT_EQUATION,   /* x' = ... */
    HP_STATEMENT_DEFINITION, /* a = ... */
    HP_STATEMENT_START,      /* x(0) = ... */
    HP_STATEMENT_PERIOD,     /* period(x) = ... */
    HP_STATEMENT_CONDITION,  /* when a > b, kept as a - b, which is positive where it holds */
    HP_STATEMENT_ASSIGNMENT, /* x = ... after the colon of a `when` */
    HP_STATEMENT_FUNCTION,   /* f(x, y) = ... */
    HP_STATEMENT_PROBE,      /* a right side alone; `name` is its place among the probes */
} hp_statement_kind;

typedef struct {
    int name, primes;
} hp_primed_name;

/* What a definition implies by the spelling of its name. hp_read_implied (implied.h) sets it. */
typedef enum {
    HP_IMPLIES_NOTHING,
    HP_IMPLIES_START,     /* x0 = ... gives the start of x, and makes no parameter. */
    HP_IMPLIES_START_TOO, /* Likewise, but another start or the caller needs x0 by name. */
    HP_IMPLIES_RATE,      /* dxdt = ... must agree with the text's own definition of x. */
} hp_implication;

typedef struct {
    hp_statement_kind kind;
    int name, primes, offset; /* of the name on the left */
    int first_item, end_item;
    hp_implication implies;
    hp_primed_name subject; /* the start or derivative that is implied: x for x0, x' for dxdt */
    int reset;              /* the number of the `when` that this is a part of */
    bool is_strict;         /* whether a condition fails where its sides are equal */
    bool must_cross;        /* whether the word `crossing` follows it */
    bool is_of_time;        /* whether a function's one argument is t, or a map's index */
} hp_statement;

/* What the loops and the left sides show of a name, before any right side is parsed. */
typedef struct {
    int arguments;   /* of a function */
    bool is_indexed; /* it has an equation such as x[n+1] = ... */
    bool is_defined; /* by name = ..., or by the caller */
    bool is_size;    /* an index or a range uses it */
    bool is_array;   /* the text takes entries of the caller's array */
} hp_name_form;

typedef struct {
    hp_names names;
    hp_name_form *forms; /* one per name */
    int index;           /* the n of a map's x[n+1], or -1 */
    hp_token *tokens;
    hp_item *items;
    hp_statement *statements;
    int token_count, item_count, statement_count, reset_count;
} hp_syntax;

static inline const char *hp_syntax_spelling(const hp_syntax *syntax, int name) {
    return hp_names_spelling(&syntax->names, name);
}

/* Parses the equations and the probes, and leaves room in `names` for the offered names. The caller
 * must free the syntax even after a failure. */
hp_status hp_syntax_parse(const hp_system_text *text, hp_syntax *syntax, hp_mistake *mistake);
void hp_syntax_free(hp_syntax *syntax);

/* Whether a right side has any name but pi, be it only an index. */
bool hp_mentions_names(const hp_syntax *syntax, const hp_statement *statement);

/* The state of the parser. The rest of this header is only for the parser's own files. */
typedef struct {
    const hp_source *source;
    hp_syntax *syntax;
    hp_mistake *mistake;
    const hp_token *at;
    int depth;
    bool is_map, is_literal, in_probe, in_equation;
    const hp_token *function; /* the name of the one whose body this is, or NULL */
    const hp_token *limit;    /* where a factor on the left ends, or NULL */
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

static inline bool hp_token_touches_next(const hp_token *token) {
    return token->offset + token->length == token[1].offset;
}

static inline const char *hp_token_text(const hp_parser *parser, const hp_token *token) {
    return parser->source->text + token->offset;
}

/* The two arguments of "%.*s" that quote a token. */
#define HP_QUOTE(parser, token)                                                                    \
    hp_quoted_size(hp_token_text(parser, token), (size_t)(token)->length),                         \
        hp_token_text(parser, token)

/* Parses the tokens of the equations, or of the probe that has this place. */
hp_status hp_parse_source(hp_parser *parser, const hp_system_text *text, hp_token *tokens,
                          int place);

/* These two are in arguments.c. The second changes the tokens of one source. */
hp_status hp_note_left_sides(hp_parser *parser, const hp_system_text *text);
hp_status hp_drop_arguments(hp_parser *parser, hp_token *tokens);

static inline void hp_parser_emit(hp_parser *parser, hp_item_kind kind, hp_op op,
                                  const hp_token *token) {
    parser->syntax->items[parser->syntax->item_count++] = (hp_item){kind, op, token, 0};
}

typedef struct {
    bool is_reset;
    const hp_token *word;                 /* its `when` */
    hp_status (*check_sign)(hp_parser *); /* refuses a token that cannot compare here */
    int comparisons;
    bool is_strict;
} hp_condition;

/* Fills in the last two members. */
hp_status hp_parse_condition(hp_parser *parser, hp_condition *condition);
/* HP_TOKEN_AND or HP_TOKEN_OR, also for the words, and else HP_TOKEN_END, which is 0. */
hp_token_kind hp_parser_connective(const hp_parser *parser, const hp_token *token);

/* Whether the token may be a factor of the operand before it. */
bool hp_parser_at_juxtaposition(const hp_parser *parser);
hp_status hp_parser_check_juxtaposition(hp_parser *parser);
/* Refuses a factor on the left that may be the number of its line: (1), 1. or a 1 set apart. */
hp_status hp_parser_check_first_factor(hp_parser *parser);
/* Refuses the x of 1/2x or of e^2x. `sign` is the / or the ^. */
hp_status hp_parser_refuse_two_readings(hp_parser *parser, const hp_token *sign);

/* Goes one level of nesting deeper. The limit keeps the stack from overflowing. */
hp_status hp_parser_descend(hp_parser *parser);
hp_status hp_parse_close(hp_parser *parser, const hp_token *open);
hp_status hp_parse_nested_sum(hp_parser *parser);
hp_status hp_parse_product(hp_parser *parser);
/* Reads a `when` statement if one begins here, and sets `is_reset` to whether one did. */
hp_status hp_parse_reset(hp_parser *parser, bool *is_reset);
/* Reads an expression, and stops at the first token that cannot continue it. */
hp_status hp_parse_sum(hp_parser *parser);
/* Reads an expression that runs to the end of its statement, which may be a comma. */
hp_status hp_parse_right_side(hp_parser *parser);

/* Whether the token is a comma that touches a number on both sides, as in 0,5. */
bool hp_token_is_decimal_comma(const hp_token *token);
hp_status hp_parser_refuse_decimal_comma(hp_parser *parser, const hp_token *comma);
/* Refuses a number in several tokens, such as 1 000 or 1.0d-3. The parser is at the second one. */
hp_status hp_parser_check_broken_number(hp_parser *parser);
/* Refuses a number pasted from print, such as 0·5 or 5×10−3. The parser is at its first token. */
hp_status hp_parser_check_pasted_number(hp_parser *parser);
/* Refuses the current token, which follows a complete expression and cannot continue it. */
hp_status hp_parser_refuse_leftover(hp_parser *parser);
hp_status hp_parser_refuse_missing_operand(hp_parser *parser);
/* Refuses sin^2(x) and sin²(x), for which the usual "missing *" would be bad advice. */
hp_status hp_parser_check_power_of_function(hp_parser *parser);
/* Rewords a mistake whose line is no equation at all, but a title or a sentence. */
void hp_explain_title(const hp_source *source, hp_mistake *mistake);

#endif
