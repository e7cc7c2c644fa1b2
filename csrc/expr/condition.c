/* This file parses the condition of a `where` or a `when`.
 *
 *   either = both (("|" | "or") both)*
 *   both   = test (("&" | "and") test)*
 *   test   = "(" either ")" | sum comparison sum */
#include "expr/syntax.h"

typedef struct {
    hp_parser *parser;
    hp_condition *found;
} reader;

static hp_status either(reader *self);

hp_token_kind hp_parser_connective(const hp_parser *parser, const hp_token *token) {
    if (token->kind == HP_TOKEN_AND || token->kind == HP_TOKEN_OR)
        return token->kind;
    if (token->kind != HP_TOKEN_NAME || token->primes)
        return HP_TOKEN_END;
    const char *word = hp_syntax_spelling(parser->syntax, token->name);
    return hp_is_spelt(word, "and")  ? HP_TOKEN_AND
           : hp_is_spelt(word, "or") ? HP_TOKEN_OR
                                     : HP_TOKEN_END;
}

/* Whether a ( here encloses a comparison, and not just a part of its left side. One in a `where`
 * inside it is followed by a comma, and does not count. */
static bool at_enclosed(const hp_token *token) {
    int open = 0, compared_in = 0;
    for (; !hp_token_ends_statement(token); token++) {
        open += (token->kind == HP_TOKEN_OPEN) - (token->kind == HP_TOKEN_CLOSE);
        if (open <= 0)
            break;
        if (hp_token_is_comparison(token) && !compared_in)
            compared_in = open;
        if (token->kind == HP_TOKEN_COMMA && open <= compared_in)
            compared_in = 0;
    }
    return compared_in > 0;
}

static hp_status refuse_at(const reader *self, const hp_token *token, const char *problem,
                           const char *hint) {
    hp_mistake_hint(self->parser->mistake, "%s", hint);
    return hp_refuse(self->parser->mistake, token->offset, "%s", problem);
}

/* A reset's comparison is kept as a - b, which is positive where it holds. */
static hp_status comparison(reader *self) {
    hp_parser *parser = self->parser;
    hp_condition *found = self->found;
    HP_TRY(hp_parse_nested_sum(parser));
    const hp_token *sign = parser->at;
    HP_TRY(found->check_sign(parser));
    if (++found->comparisons > HP_MAX_COMPARISONS)
        return refuse_at(self, sign, "a condition has more than 8 comparisons",
                         "use min and max, or nest two");
    const bool is_strict = sign->kind == HP_TOKEN_LT || sign->kind == HP_TOKEN_GT;
    if (found->is_reset && found->comparisons > 1 && is_strict != found->is_strict)
        return refuse_at(self, sign, "the comparisons of one when must be alike",
                         "use only < and >, or only <= and >=");
    found->is_strict = is_strict;
    parser->at++;
    HP_TRY(hp_parse_nested_sum(parser));
    if (!found->is_reset)
        hp_parser_emit(parser, HP_ITEM_COMPARISON,
                       sign->kind == HP_TOKEN_EQ || sign->kind == HP_TOKEN_NE ? HP_OP_IF_EQ
                       : is_strict                                            ? HP_OP_IF_LT
                                                                              : HP_OP_IF_LE,
                       sign);
    else
        hp_parser_emit(parser, HP_ITEM_OPERATION, HP_OP_SUB, found->word);
    if (found->is_reset && (sign->kind == HP_TOKEN_LT || sign->kind == HP_TOKEN_LE))
        hp_parser_emit(parser, HP_ITEM_OPERATION, HP_OP_NEG, found->word);
    return HP_OK;
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than HP_MAX_NESTING */

static hp_status test(reader *self) {
    hp_parser *parser = self->parser;
    if (!at_enclosed(parser->at))
        return comparison(self);
    const hp_token *open = parser->at++;
    HP_TRY(hp_parser_descend(parser));
    HP_TRY(either(self));
    parser->depth--;
    return hp_parse_close(parser, open);
}

/* Differences are all positive if their least is, and some is if their largest is. */
static hp_status joined(reader *self, hp_token_kind connective, hp_status part(reader *)) {
    hp_parser *parser = self->parser;
    HP_TRY(part(self));
    while (hp_parser_connective(parser, parser->at) == connective) {
        const hp_token *word = parser->at++;
        HP_TRY(part(self));
        hp_parser_emit(parser, self->found->is_reset ? HP_ITEM_OPERATION : HP_ITEM_CONNECTIVE,
                       connective == HP_TOKEN_AND ? HP_OP_MIN : HP_OP_MAX, word);
    }
    return HP_OK;
}

static hp_status both(reader *self) {
    return joined(self, HP_TOKEN_AND, test);
}

static hp_status either(reader *self) {
    return joined(self, HP_TOKEN_OR, both);
}

/* NOLINTEND(misc-no-recursion) */

hp_status hp_parse_condition(hp_parser *parser, hp_condition *condition) {
    return either(&(reader){parser, condition});
}
