/* This file decides where two operands with no sign between them are a product, as in 2x, 2(x - y)
 * and (1 - x)(1 + x), and refuses those that have another reading. */
#include <string.h>

#include "expr/syntax.h"

static const char *spelling_of(const hp_parser *parser, const hp_token *name) {
    return hp_names_spelling(&parser->syntax->names, name->name);
}

static bool may_follow_factor(const hp_parser *parser, const hp_token *token) {
    hp_op op;
    if (token->kind != HP_TOKEN_NAME)
        return token->kind == HP_TOKEN_OPEN;
    return token[1].kind != HP_TOKEN_ASSIGN && !hp_parser_connective(parser, token) &&
           !(hp_op_find_function(spelling_of(parser, token), &op) && op == HP_OP_MOD);
}

/* Two names need a sign, or "sin x" and a line of prose would be products. */
bool hp_parser_at_juxtaposition(const hp_parser *parser) {
    const hp_token *after = parser->at, *before = after - 1;
    if (after == parser->limit || !may_follow_factor(parser, after))
        return false;
    return before->kind != HP_TOKEN_NAME || after->kind == HP_TOKEN_OPEN ||
           *(hp_token_text(parser, before) + before->length - 1) == ')';
}

/* Whether the parentheses that open here hold what may be an equation's number: (3) or (3a). */
static bool is_label(const hp_token *open) {
    return open->kind == HP_TOKEN_OPEN && open[1].kind == HP_TOKEN_NUMBER &&
           (open[2].kind == HP_TOKEN_CLOSE ||
            (open[2].kind == HP_TOKEN_NAME && open[3].kind == HP_TOKEN_CLOSE &&
             hp_token_ends_statement(open + 4)));
}

/* Whether this is the k of R = 10k, which may be a prefix or a unit, whatever else k means. */
static bool may_be_unit(const hp_parser *parser, const hp_token *name) {
    static const char *const units[] = {"f", "p", "n", "u", "μ", "m", "k", "K", "M",
                                        "G", "s", "h", "A", "V", "F", "H", "N", "S"};
    const hp_token *first = name - 1;
    if (parser->in_equation || name->kind != HP_TOKEN_NAME || first->kind != HP_TOKEN_NUMBER ||
        parser->in_probe || !(hp_token_ends_statement(name + 1) || name[1].kind == HP_TOKEN_COMMA))
        return false;
    first -= first != parser->syntax->tokens && first[-1].kind == HP_TOKEN_MINUS;
    if (first == parser->syntax->tokens || first[-1].kind != HP_TOKEN_ASSIGN)
        return false;
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strcmp(spelling_of(parser, name), units[i]) == 0)
            return true;
    return false;
}

hp_status hp_parser_check_juxtaposition(hp_parser *parser) {
    const hp_token *after = parser->at, *before = after - 1;
    HP_TRY(hp_parser_check_broken_number(parser));
    if (is_label(after)) {
        hp_mistake_hint(parser->mistake,
                        "put # before the number of an equation, or * before a factor");
        return hp_refuse(parser->mistake, after->offset,
                         "this number in parentheses may be a label");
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
