/* The signs of the language, in every form that keyboards, word processors and papers give them. */
#ifndef HP_EXPR_CHARACTERS_H
#define HP_EXPR_CHARACTERS_H

typedef enum {
    HP_SIGN_NONE,
    HP_SIGN_SPACE,
    HP_SIGN_INVISIBLE, /* takes no room, so it may stand inside a name */
    HP_SIGN_NEWLINE,
    HP_SIGN_COMMENT,
    HP_SIGN_PRIME,        /* value: how many */
    HP_SIGN_RAISED_DIGIT, /* value: the digit */
    HP_SIGN_RAISED_SIGN,  /* value: 1 or -1 */
    HP_SIGN_TOKEN,        /* value: its hp_token_kind */
} hp_sign_kind;

typedef struct {
    hp_sign_kind kind;
    int value;
    int size; /* in bytes */
} hp_sign;

/* The sign at the start of the text. */
hp_sign hp_sign_at(const char *text);

/* What to write in place of the character at the start of the text, which is no part of the
 * language. */
const char *hp_sign_advice(const char *text);

#endif
