/* This file decides where two operands with no sign between them are a product, as in 2x, 2(x - y)
 * and (1 - x)(1 + x), and refuses those that have another reading. */
#include <string.h>

#include "expr/syntax.h"

static bool may_follow_factor(const hp_parser *parser, const hp_token *token) {
    hp_op op;
    if (token->kind != HP_TOKEN_NAME)
        return token->kind == HP_TOKEN_OPEN;
    return token[1].kind != HP_TOKEN_ASSIGN && !hp_parser_connective(parser, token) &&
           !(hp_op_find_function(hp_syntax_spelling(parser->syntax, token->name), &op) &&
             op == HP_OP_MOD);
}

/* Two names need a sign, or "sin x" and a line of prose would be products. */
bool hp_parser_at_juxtaposition(const hp_parser *parser) {
    const hp_token *after = parser->at, *before = after - 1;
    if (after == parser->limit || !may_follow_factor(parser, after))
        return false;
    return before->kind != HP_TOKEN_NAME || after->kind == HP_TOKEN_OPEN ||
           *(hp_token_text(parser, before) + before->length - 1) == ')';
}

/* Whether the parentheses that open here hold what may be an equation's number or a range: (3), and
 * at an end of a statement also (3a) or (1-2). */
static bool is_label(const hp_token *open, bool is_first) {
    if (open->kind != HP_TOKEN_OPEN || open[1].kind != HP_TOKEN_NUMBER)
        return false;
    const bool is_range = open[2].kind == HP_TOKEN_MINUS && open[3].kind == HP_TOKEN_NUMBER;
    const hp_token *close = open + (is_range ? 4 : open[2].kind == HP_TOKEN_NAME ? 3 : 2);
    return close->kind == HP_TOKEN_CLOSE &&
           (close == open + 2 || is_first || hp_token_ends_statement(close + 1));
}

static hp_status refuse_label(hp_parser *parser) {
    hp_mistake_hint(parser->mistake,
                    "leave out the number of an equation, or put # before it; give a factor a *");
    return hp_refuse(parser->mistake, parser->at->offset, "this number%s may be a label",
                     parser->at->kind == HP_TOKEN_OPEN ? " in parentheses" : "");
}

hp_status hp_parser_check_first_factor(hp_parser *parser) {
    const hp_token *first = parser->at;
    const bool stands_alone =
        first->kind == HP_TOKEN_NUMBER &&
        (first[1].kind == HP_TOKEN_NAME || first[1].kind == HP_TOKEN_OPEN) &&
        (!hp_token_touches_next(first) || hp_token_text(parser, first)[first->length - 1] == '.');
    return stands_alone || is_label(first, true) ? refuse_label(parser) : HP_OK;
}

/* Whether a unit may end here, or go on as in 0.5 s⁻¹ and 3 m/s. */
static bool ends_like_unit(const hp_token *name) {
    const hp_token *next = name + 1;
    if (next->kind == HP_TOKEN_SUPERSCRIPT || next->kind == HP_TOKEN_POWER)
        return !hp_token_touches_next(name - 1) ||
               (next->kind == HP_TOKEN_POWER ? next[1].kind == HP_TOKEN_MINUS : next->value < 0);
    if (next->kind == HP_TOKEN_DIVIDE)
        return !hp_token_touches_next(name - 1);
    return hp_token_ends_statement(next) || next->kind == HP_TOKEN_COMMA;
}

/* Returns the letter of a number such as the 16E-12 of 16E-12I, if the text has a name E too. */
static const char *letter_that_is_name(const hp_parser *parser, const hp_token *number) {
    const char *text = hp_token_text(parser, number);
    for (int i = 1; number->kind == HP_TOKEN_NUMBER && i < number->length; i++)
        if ((text[i] == 'e' || text[i] == 'E') &&
            hp_names_find(&parser->syntax->names, (char[]){text[i], 0}) >= 0)
            return text + i;
    return NULL;
}

/* Whether this is the k of R = 10k, which may be a prefix or a unit, whatever else k means. */
static bool may_be_unit(const hp_parser *parser, const hp_token *name) {
    static const char *const units[] = {"f", "p", "n", "u", "μ", "m", "k", "K", "M",
                                        "G", "s", "h", "A", "V", "F", "H", "N", "S"};
    const hp_token *first = name - 1;
    if (parser->in_equation || name->kind != HP_TOKEN_NAME || first->kind != HP_TOKEN_NUMBER ||
        parser->in_probe || !ends_like_unit(name))
        return false;
    first -= first != parser->syntax->tokens && first[-1].kind == HP_TOKEN_MINUS;
    if (first == parser->syntax->tokens || first[-1].kind != HP_TOKEN_ASSIGN)
        return false;
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strcmp(hp_syntax_spelling(parser->syntax, name->name), units[i]) == 0)
            return true;
    return false;
}

hp_status hp_parser_check_juxtaposition(hp_parser *parser) {
    const hp_token *after = parser->at, *before = after - 1;
    HP_TRY(hp_parser_check_broken_number(parser));
    if (is_label(after, false))
        return refuse_label(parser);
    const char *letter = letter_that_is_name(parser, before);
    if (letter) {
        hp_mistake_hint(parser->mistake, "put a * before %c if it is the name, and else after %.*s",
                        *letter, HP_QUOTE(parser, before));
        return hp_refuse(parser->mistake, before->offset,
                         "%.*s has two readings: a power of ten, or a term in %c",
                         HP_QUOTE(parser, before), *letter);
    }
    if (!may_be_unit(parser, after))
        return HP_OK;
    hp_mistake_hint(parser->mistake,
                    "a number takes no unit or suffix; for a product, write %.*s*%.*s",
                    HP_QUOTE(parser, before), HP_QUOTE(parser, after));
    return hp_refuse(parser->mistake, after->offset, "%.*s may be a unit here, or a factor",
                     HP_QUOTE(parser, after));
}

hp_status hp_parser_refuse_two_readings(hp_parser *parser, const hp_token *sign) {
    HP_TRY(hp_parser_check_broken_number(parser));
    const hp_token *first = sign + 1, *after = parser->at;
    const char *operand = hp_token_text(parser, first),
               mark = sign->kind == HP_TOKEN_DIVIDE ? '/' : '^';
    const int size =
        hp_quoted_size(operand, (size_t)(after[-1].offset + after[-1].length - first->offset));
    const char *more = after->kind == HP_TOKEN_OPEN ? "...)" : "";
    hp_mistake_hint(parser->mistake, "write %c(%.*s*%.*s%s) or %c%.*s*%.*s%s", mark, size, operand,
                    HP_QUOTE(parser, after), more, mark, size, operand, HP_QUOTE(parser, after),
                    more);
    return hp_refuse(parser->mistake, after->offset,
                     "this factor has two readings: %s the %s, or after it",
                     mark == '/' ? "under" : "in", mark == '/' ? "line" : "exponent");
}
