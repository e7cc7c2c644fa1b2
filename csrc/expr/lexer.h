/* The lexer splits a text into tokens. Every typographic form of a sign gives the same token as its
 * ASCII form. */
#ifndef HP_EXPR_LEXER_H
#define HP_EXPR_LEXER_H

#include "expr/names.h"
#include "expr/source.h"

typedef enum {
    HP_TOKEN_END,
    HP_TOKEN_BREAK, /* a semicolon, or a new line outside parentheses */
    HP_TOKEN_NUMBER,
    HP_TOKEN_NAME,
    HP_TOKEN_SUPERSCRIPT,
    HP_TOKEN_PLUS,
    HP_TOKEN_MINUS,
    HP_TOKEN_TIMES,
    HP_TOKEN_DIVIDE,
    HP_TOKEN_POWER,
    HP_TOKEN_OPEN,
    HP_TOKEN_CLOSE,
    HP_TOKEN_OPEN_INDEX, /* a square bracket or a brace */
    HP_TOKEN_CLOSE_INDEX,
    HP_TOKEN_AND,
    HP_TOKEN_OR,
    HP_TOKEN_COMMA,
    HP_TOKEN_ASSIGN,
    HP_TOKEN_COLON, /* only in a statement that begins with `when` */
    /* These three occur only in a loop, and network.h takes them out. */
    HP_TOKEN_FOR,
    HP_TOKEN_IN,
    HP_TOKEN_RANGE,
    /* The comparisons come last, which hp_token_is_comparison relies on. */
    HP_TOKEN_LT,
    HP_TOKEN_LE,
    HP_TOKEN_GT,
    HP_TOKEN_GE,
    HP_TOKEN_EQ,
    HP_TOKEN_NE,
} hp_token_kind;

typedef struct {
    hp_token_kind kind;
    int offset, length; /* in bytes */
    int name, primes;   /* a name's number in hp_names, and the primes after it or after a ] */
    bool is_number;     /* a name stands for its `value`, as the index of a loop does */
    bool names_time;    /* a name was followed by (t), which its length includes */
    double value;       /* of a number or a superscript */
} hp_token;

/* Fills `tokens`, ending with an HP_TOKEN_END, and adds the text's names to `names`. Both need room
 * for one entry per byte of the text, and `tokens` for one more. */
hp_status hp_tokenize(const hp_source *source, hp_names *names, hp_token *tokens,
                      hp_mistake *mistake);

/* Appends the spelling that the text would have as a name in equations, or the text itself if it is
 * not one name. A failure is recorded in `spelling`. */
void hp_canonical_name(const hp_source *source, hp_text *spelling);

#endif
