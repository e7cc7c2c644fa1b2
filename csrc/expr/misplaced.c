/* This file words the errors and hints for a token that the grammar does not allow where it is. */
#include <string.h>

#include "expr/syntax.h"

/* Refuses two operands with no operator between them, and guesses at what was meant. */
static hp_status refuse_juxtaposition(hp_parser *parser) {
    const hp_token *after = parser->at, *before = after - 1;
    hp_op op;
    HP_TRY(hp_parser_check_broken_number(parser));
    if (before->kind == HP_TOKEN_NAME &&
        hp_op_find_function(hp_syntax_spelling(parser->syntax, before->name), &op)) {
        hp_mistake_hint(parser->mistake, "write %.*s(...), or * for a product",
                        HP_QUOTE(parser, before));
        return hp_refuse(parser->mistake, after->offset, "%.*s needs parentheses",
                         HP_QUOTE(parser, before));
    }
    if (after->kind == HP_TOKEN_NAME &&
        hp_op_find_function(hp_syntax_spelling(parser->syntax, after->name), &op) &&
        op == HP_OP_MOD) {
        hp_mistake_hint(parser->mistake,
                        "write mod(a, b) for a mod b, or *mod(a, b) for a product");
        return hp_refuse(parser->mistake, after->offset, "mod is a function, not an operator");
    }
    if (after->kind == HP_TOKEN_NAME && after[1].kind == HP_TOKEN_ASSIGN) {
        hp_mistake_hint(parser->mistake, "separate statements with ; or a new line, and the "
                                         "assignments of a when with commas");
        return hp_refuse(parser->mistake, after->offset, "two statements run together");
    }
    hp_mistake_hint(parser->mistake, "a product needs a *: write %.*s*%.*s",
                    HP_QUOTE(parser, before), HP_QUOTE(parser, after));
    return hp_refuse(parser->mistake, after->offset, "missing * between %.*s and %.*s",
                     HP_QUOTE(parser, before), HP_QUOTE(parser, after));
}

hp_status hp_parser_refuse_leftover(hp_parser *parser) {
    const hp_token *token = parser->at;
    const char *hint = "each statement has one =; separate statements with ; or a new line";
    const bool joins = hp_parser_connective(parser, token);
    if (!joins && (token->kind == HP_TOKEN_NUMBER || token->kind == HP_TOKEN_NAME ||
                   token->kind == HP_TOKEN_OPEN))
        return refuse_juxtaposition(parser);
    if (hp_token_is_decimal_comma(token))
        return hp_parser_refuse_decimal_comma(parser, token);
    if (token->kind == HP_TOKEN_COMMA)
        hint = "commas separate a function's arguments; separate statements with ; or a new line";
    else if (token->kind == HP_TOKEN_CLOSE)
        hint = "no ( is open here";
    else if (token->kind == HP_TOKEN_SUPERSCRIPT)
        hint = "write the power with ^ and parentheses";
    else if (parser->in_probe && (hp_token_is_comparison(token) || token->kind == HP_TOKEN_ASSIGN))
        hint = "write a difference: z - 27 is zero at z = 27, and positive where z > 27";
    else if (joins || hp_token_is_comparison(token))
        hint = "comparisons go straight after where(, as in where(0 < x and x < 1, a, b)";
    hp_mistake_hint(parser->mistake, "%s", hint);
    return hp_refuse(parser->mistake, token->offset, "unexpected %.*s", HP_QUOTE(parser, token));
}

hp_status hp_parser_refuse_missing_operand(hp_parser *parser) {
    const hp_token *token = parser->at, *before = token - 1;
    const bool is_double_slash = token->kind == HP_TOKEN_DIVIDE && before->kind == token->kind;
    hp_mistake_hint(parser->mistake, "%s",
                    is_double_slash ? "a comment begins with #; floor(a/b) divides and rounds down"
                    : token->kind == HP_TOKEN_OR ? "write abs(x) for |x|"
                    : hp_token_ends_statement(token)
                        ? "to go on in the next line, put the right side in parentheses"
                        : "a number, a name or ( belongs here");
    if (hp_token_ends_statement(token))
        return hp_refuse(parser->mistake, before->offset, "nothing follows this %.*s",
                         HP_QUOTE(parser, before));
    if (hp_token_ends_statement(before))
        return hp_refuse(parser->mistake, token->offset, "unexpected %.*s",
                         HP_QUOTE(parser, token));
    return hp_refuse(parser->mistake, token->offset, "unexpected %.*s after %.*s",
                     HP_QUOTE(parser, token), HP_QUOTE(parser, before));
}

hp_status hp_parser_check_power_of_function(hp_parser *parser) {
    const hp_token *name = parser->at, *after = name + 1;
    hp_op op;
    if (name->kind != HP_TOKEN_NAME)
        return HP_OK;
    if (after->kind == HP_TOKEN_POWER && after[1].kind == HP_TOKEN_NUMBER)
        after++;
    else if (after->kind != HP_TOKEN_SUPERSCRIPT)
        return HP_OK;
    if (after[1].kind != HP_TOKEN_OPEN ||
        !hp_op_find_function(hp_syntax_spelling(parser->syntax, name->name), &op))
        return HP_OK;
    hp_mistake_hint(parser->mistake, "write the power last, as in %.*s(x)^2",
                    HP_QUOTE(parser, name));
    return hp_refuse(parser->mistake, name[1].offset, "a power between %.*s and its argument",
                     HP_QUOTE(parser, name));
}

void hp_explain_title(const hp_source *source, hp_mistake *mistake) {
    const bool has_null = strlen(source->text) < source->length; /* as UTF-16 has */
    if (mistake->error.status != HP_ERROR_EQUATION || mistake->offset < 0 || has_null)
        return;
    const char *line = source->text + mistake->offset;
    while (line > source->text && !strchr("\n\r", line[-1]))
        line--;
    line += strspn(line, " \t");
    const size_t length = strcspn(line, "\n\r#");
    if (length == 0 || strchr("-(),", *line) || strcspn(line, "=+*/^<>\\$;") < length ||
        strncmp(line, "when", 4) == 0 || strstr(line, "＝"))
        return;
    hp_mistake_hint(mistake, "put # before a title or a remark; an equation is written x' = ...");
    (void)hp_refuse(mistake, (int)(line - source->text),
                    "this line has no =, and looks like a title");
}
