/* This file gives advice on a number that the lexer has split into several tokens, such as 1 000,
 * 0,5, 1.0d-3 or 5x10^3. The usual advice, to add a *, would lead the user to a wrong value. */
#include <string.h>

#include "expr/syntax.h"

enum { EXPONENT_LIMIT = 1000 }; /* an exponent has at most three digits */

static bool has_point(const hp_parser *parser, const hp_token *number) {
    return memchr(hp_token_text(parser, number), '.', (size_t)number->length);
}

bool hp_token_is_decimal_comma(const hp_token *token) {
    return token->kind == HP_TOKEN_COMMA && token[-1].kind == HP_TOKEN_NUMBER &&
           token[1].kind == HP_TOKEN_NUMBER && hp_token_touches_next(token - 1) &&
           hp_token_touches_next(token);
}

hp_status hp_parser_refuse_decimal_comma(hp_parser *parser, const hp_token *comma) {
    const hp_token *before = comma - 1, *after = comma + 1;
    const char *arguments = "between two arguments, put a space after the comma";
    if (has_point(parser, before) || has_point(parser, after) ||
        hp_token_is_decimal_comma(after + 1))
        hp_mistake_hint(parser->mistake,
                        "a number has one decimal point and no other mark, as in 1000000.5; %s",
                        arguments);
    else if (after->length == 3 && before->value != 0)
        hp_mistake_hint(parser->mistake,
                        "write %.*s%.*s for thousands, or %.*s.%.*s with a decimal point; %s",
                        HP_QUOTE(parser, before), HP_QUOTE(parser, after), HP_QUOTE(parser, before),
                        HP_QUOTE(parser, after), arguments);
    else
        hp_mistake_hint(parser->mistake, "write %.*s.%.*s with a decimal point; %s",
                        HP_QUOTE(parser, before), HP_QUOTE(parser, after), arguments);
    return hp_refuse(parser->mistake, comma->offset, "a number with a decimal comma");
}

/* Whether the token is a group of digits. The lexer reads the _000 of 1_000 as a name. */
static bool is_digit_group(const hp_parser *parser, const hp_token *token) {
    const char *text = hp_token_text(parser, token);
    return token->kind == HP_TOKEN_NUMBER ||
           (token->kind == HP_TOKEN_NAME && text[0] == '_' && text[1] >= '0' && text[1] <= '9');
}

/* Joins the groups of digits that begin here, without their separators, in up to `room` bytes. */
static void join_groups(const hp_parser *parser, const hp_token *group, char *joined, size_t room) {
    for (size_t length = 0; is_digit_group(parser, group); group++) {
        const char *text = hp_token_text(parser, group);
        for (int i = 0; i < group->length && length < room; i++)
            if (text[i] != '_')
                joined[length++] = text[i];
    }
}

static hp_status refuse_digit_groups(hp_parser *parser, const hp_token *first) {
    char joined[96] = {0};
    join_groups(parser, first, joined, sizeof joined - 1);
    if (strchr(joined, '.') != strrchr(joined, '.'))
        hp_mistake_hint(parser->mistake, "a number has one decimal point and no other mark, as in "
                                         "1000000.5; between two numbers, put a sign");
    else
        hp_mistake_hint(parser->mistake,
                        "write %.*s if it is one number; between two, put a sign such as + * or ^",
                        hp_quoted_size(joined, strlen(joined)), joined);
    return hp_refuse(parser->mistake, first[1].offset, "a number in several pieces");
}

/* Reads the exponent in ^-3, ^(-3), ⁻³, -3 or 3, and tells whether there is one. */
static bool read_exponent(const hp_token *token, double *exponent) {
    token += token->kind == HP_TOKEN_POWER;
    token += token->kind == HP_TOKEN_OPEN;
    const int sign = token->kind == HP_TOKEN_MINUS ? -1 : 1;
    token += token->kind == HP_TOKEN_MINUS || token->kind == HP_TOKEN_PLUS;
    *exponent = sign * token->value;
    return (token->kind == HP_TOKEN_NUMBER || token->kind == HP_TOKEN_SUPERSCRIPT) &&
           token->value > -EXPONENT_LIMIT && token->value < EXPONENT_LIMIT &&
           token->value == (int)token->value;
}

/* Reads a power of ten that the lexer took for a name, and tells whether there is one. The forms
 * are Fortran's d-3 and d0, an e with a space or a ^ beside it, and x10^3 typed for ×10^3. */
static bool read_power_of_ten(const hp_parser *parser, const hp_token *name, double *exponent) {
    const char *spelling = hp_syntax_spelling(parser->syntax, name->name);
    const bool is_times = spelling[0] == 'x' || spelling[0] == 'X';
    if (is_times && !spelling[1])
        return name[1].kind == HP_TOKEN_NUMBER && name[1].value == 10 &&
               read_exponent(name + 2, exponent);
    if (is_times ? strncmp(spelling + 1, "10", 2) != 0 : !strchr("dDeE", spelling[0]))
        return false;
    const char *digits = spelling + (is_times ? 3 : 1);
    if (!*digits)
        return read_exponent(name + 1, exponent);
    *exponent = 0;
    for (; *digits >= '0' && *digits <= '9' && 10 * *exponent < EXPONENT_LIMIT; digits++)
        *exponent = 10 * *exponent + (*digits - '0');
    return !*digits;
}

/* Whether the parentheses that open here hold only a number, with or without a sign. */
static bool is_one_number(const hp_token *open) {
    return open[open[1].kind == HP_TOKEN_NUMBER ? 2 : 3].kind == HP_TOKEN_CLOSE;
}

/* Refuses 10(-3) and 10 3, which are what abstracts and PDF files make of a power of ten. */
static hp_status refuse_missing_caret(hp_parser *parser, double exponent) {
    hp_mistake_hint(parser->mistake, "write 10^%d for a power of ten; for a product, put * here",
                    (int)exponent);
    return hp_refuse(parser->mistake, parser->at->offset, "a sign is missing after 10");
}

hp_status hp_parser_check_broken_number(hp_parser *parser) {
    const hp_token *after = parser->at, *number = after - 1;
    double exponent;
    if (number->kind != HP_TOKEN_NUMBER)
        return HP_OK;
    if (number->value == 10 && read_exponent(after, &exponent) && exponent != 0 &&
        (after->kind == HP_TOKEN_OPEN ? is_one_number(after) : after->length < 3))
        return refuse_missing_caret(parser, exponent);
    if (is_digit_group(parser, after))
        return refuse_digit_groups(parser, number);
    if (after->kind != HP_TOKEN_NAME || !read_power_of_ten(parser, after, &exponent))
        return HP_OK;
    hp_mistake_hint(parser->mistake,
                    "write %.*se%d for a power of ten; if %.*s is a factor, put * before it",
                    HP_QUOTE(parser, number), (int)exponent, HP_QUOTE(parser, after));
    return hp_refuse(parser->mistake, after->offset,
                     "a power of ten is written with e and no spaces");
}
