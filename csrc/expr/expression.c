/* This file parses a right side by recursive descent, with one function for each rule.
 *
 *   sum     = product (("+" | "-") product)*
 *   product = unary (("*" | "/") unary | power)*
 *   unary   = ("+" | "-")* power
 *   power   = primary superscript? ("^" unary)?
 *   primary = number | name | "(" sum ")" | name "(" sum ("," sum)* ")"
 *           | "where" "(" condition "," sum "," sum ")"
 *
 * condition.c has the conditions, and juxtaposition.c says where a product needs no sign. */
#include "expr/syntax.h"

static hp_status sum(hp_parser *parser);
static hp_status unary(hp_parser *parser);

hp_status hp_parser_descend(hp_parser *parser) {
    if (parser->depth++ < HP_MAX_NESTING)
        return HP_OK;
    hp_mistake_hint(parser->mistake, "give an inner part a name, on a line of its own");
    return hp_refuse(parser->mistake, parser->at[-1].offset,
                     "the expression is nested more than %d deep", HP_MAX_NESTING);
}

static hp_status nested(hp_parser *parser, hp_status rule(hp_parser *)) {
    HP_TRY(hp_parser_descend(parser));
    const hp_status status = rule(parser);
    parser->depth--;
    return status;
}

/* Returns the ) that closes the parentheses around a token, or else the end of the statement. */
static const hp_token *find_close(const hp_token *token) {
    for (int open = 1; !hp_token_ends_statement(token); token++) {
        open += (token->kind == HP_TOKEN_OPEN) - (token->kind == HP_TOKEN_CLOSE);
        if (open == 0)
            break;
    }
    return token;
}

hp_status hp_parse_close(hp_parser *parser, const hp_token *open) {
    if (hp_parser_accept(parser, HP_TOKEN_CLOSE))
        return HP_OK;
    if (find_close(parser->at)->kind == HP_TOKEN_CLOSE)
        return hp_parser_refuse_leftover(parser);
    hp_mistake_hint(parser->mistake, "add the matching )");
    return hp_refuse(parser->mistake, open->offset, "this ( is never closed");
}

typedef struct {
    int count;
    const hp_token *decimal_comma; /* the last comma that may be a decimal one, or NULL */
} argument_list;

/* Reads the arguments after the first, and the closing parenthesis. min and max take any number of
 * arguments, and become a chain of operations with two each. */
static hp_status more_arguments(hp_parser *parser, const hp_token *name, hp_op op,
                                argument_list *list) {
    for (*list = (argument_list){.count = 1}; parser->at->kind == HP_TOKEN_COMMA; list->count++) {
        if (hp_token_is_decimal_comma(parser->at))
            list->decimal_comma = parser->at;
        parser->at++;
        HP_TRY(nested(parser, sum));
        if (op == HP_OP_MIN || op == HP_OP_MAX)
            hp_parser_emit(parser, HP_ITEM_OPERATION, op, name);
    }
    return hp_parse_close(parser, name + 1);
}

static hp_status check_count(hp_parser *parser, const hp_token *name, hp_op op,
                             argument_list list) {
    const int wanted = hp_op_is_choice(op) ? 3 : hp_operators[op].arity;
    const char *function = hp_operators[op].name;
    if (list.count > wanted && list.decimal_comma)
        return hp_parser_refuse_decimal_comma(parser, list.decimal_comma);
    if (list.count == wanted || (list.count > wanted && (op == HP_OP_MIN || op == HP_OP_MAX)))
        return HP_OK;
    hp_mistake_hint(parser->mistake, "write %s(%s)", function,
                    wanted == 3   ? "x < 0, a, b"
                    : wanted == 2 ? "a, b"
                                  : "x");
    return hp_refuse(parser->mistake, name->offset, "%s takes %d argument%s, not %d", function,
                     wanted, wanted == 1 ? "" : "s", list.count);
}

static hp_status check_comparison(hp_parser *parser) {
    if (hp_token_is_comparison(parser->at))
        return HP_OK;
    hp_mistake_hint(parser->mistake, "write where(x < 0, a, b), with one of < <= > >= == !=");
    return hp_refuse(parser->mistake, parser->at->offset, "where needs a comparison here");
}

/* One comparison and its branches are a single operation. */
static hp_status choice(hp_parser *parser, const hp_token *name) {
    hp_syntax *syntax = parser->syntax;
    hp_condition condition = {.check_sign = check_comparison};
    argument_list list;
    HP_TRY(hp_parse_condition(parser, &condition));
    const bool is_single = condition.comparisons == 1;
    syntax->item_count -= is_single;
    const hp_item last = syntax->items[syntax->item_count - !is_single];
    HP_TRY(more_arguments(parser, name, HP_OP_IF_LT, &list));
    HP_TRY(check_count(parser, name, HP_OP_IF_LT, list));
    hp_parser_emit(parser, is_single ? HP_ITEM_OPERATION : HP_ITEM_CHOICE, last.op, last.token);
    return HP_OK;
}

static hp_status call(hp_parser *parser, const hp_token *name, hp_op op) {
    argument_list list;
    HP_TRY(nested(parser, sum));
    HP_TRY(more_arguments(parser, name, op, &list));
    HP_TRY(check_count(parser, name, op, list));
    if (op != HP_OP_MIN && op != HP_OP_MAX)
        hp_parser_emit(parser, HP_ITEM_OPERATION, op, name);
    return HP_OK;
}

static hp_status own_call(hp_parser *parser, const hp_token *name) {
    const int wanted = parser->syntax->forms[name->name].arguments;
    argument_list list;
    HP_TRY(nested(parser, sum));
    HP_TRY(more_arguments(parser, name, HP_OP_NUMBER, &list));
    hp_parser_emit(parser, HP_ITEM_CALL, HP_OP_NUMBER, name);
    if (list.count > wanted && list.decimal_comma)
        return hp_parser_refuse_decimal_comma(parser, list.decimal_comma);
    if (list.count == wanted)
        return HP_OK;
    hp_mistake_hint(parser->mistake, "give it as many as its definition has");
    return hp_refuse(parser->mistake, name->offset, "%.*s takes %d argument%s, not %d",
                     HP_QUOTE(parser, name), wanted, wanted == 1 ? "" : "s", list.count);
}

/* Notes a call of a name that is no function, and skips its arguments. They do not matter, since
 * resolving the name will fail. */
static hp_status false_call(hp_parser *parser, const hp_token *name) {
    hp_parser_emit(parser, HP_ITEM_FALSE_CALL, HP_OP_NUMBER, name);
    parser->at = find_close(parser->at);
    return hp_parse_close(parser, name + 1);
}

/* Whether the parentheses that open here hold arguments, and so no factor: several, or one name or
 * number alone. */
static bool holds_arguments(const hp_token *open) {
    const hp_token *token = open + 1;
    for (int depth = 1; depth > 0 && !hp_token_ends_statement(token); token++) {
        if (depth == 1 && token->kind == HP_TOKEN_COMMA)
            return true;
        depth += (token->kind == HP_TOKEN_OPEN) - (token->kind == HP_TOKEN_CLOSE);
    }
    return token - open <= 3;
}

/* The place of a name among the arguments of the function that is being defined, or -1. */
static int find_argument(const hp_parser *parser, const hp_token *name) {
    const hp_token *function = parser->function;
    for (int place = 0;
         function && !name->primes && place < parser->syntax->forms[function->name].arguments;
         place++)
        if (function[2 + 2 * place].name == name->name)
            return place;
    return -1;
}

static void name_alone(hp_parser *parser, const hp_token *name) {
    const int place = find_argument(parser, name);
    const hp_item_kind kind = place < 0 ? HP_ITEM_NAME : HP_ITEM_ARGUMENT;
    hp_parser_emit(parser, name->is_number ? HP_ITEM_NUMBER : kind, HP_OP_NUMBER, name);
    parser->syntax->items[parser->syntax->item_count - 1].place = place;
}

/* Whether this is x(t - 1). A name that the text or the caller defines is a factor instead. */
static bool is_delayed(const hp_parser *parser, const hp_token *name) {
    const hp_token *token = name + 2;
    if (parser->is_map || name->is_number || name->names_time || name->name < HP_RESERVED_NAMES ||
        parser->syntax->forms[name->name].is_defined || find_argument(parser, name) >= 0)
        return false;
    for (int depth = 1; depth > 0 && !hp_token_ends_statement(token); token++) {
        if (depth == 1 && token->kind == HP_TOKEN_NAME && token->name == HP_NAME_TIME)
            return true;
        depth += (token->kind == HP_TOKEN_OPEN) - (token->kind == HP_TOKEN_CLOSE);
    }
    return false;
}

static hp_status delayed(hp_parser *parser, const hp_token *name) {
    HP_TRY(nested(parser, sum));
    hp_parser_emit(parser, HP_ITEM_DELAY, HP_OP_NUMBER, name);
    return hp_parse_close(parser, name + 1);
}

/* The parser is at the parenthesis. A factor leaves it there, for `product`. */
static hp_status name_with_parenthesis(hp_parser *parser, const hp_token *name) {
    const hp_token *open = parser->at++;
    hp_op op;
    if (!name->primes && !name->names_time &&
        hp_op_find_function(hp_syntax_spelling(parser->syntax, name->name), &op))
        return hp_op_is_choice(op) ? choice(parser, name) : call(parser, name, op);
    if (!name->primes && parser->syntax->forms[name->name].arguments &&
        find_argument(parser, name) < 0)
        return own_call(parser, name);
    if (open[1].kind == HP_TOKEN_NUMBER && open[1].value == 0 && open[2].kind == HP_TOKEN_CLOSE &&
        find_argument(parser, name) < 0) {
        hp_parser_emit(parser, HP_ITEM_START, HP_OP_NUMBER, name);
        parser->at += 2;
        return HP_OK;
    }
    if (holds_arguments(open))
        return false_call(parser, name);
    if (is_delayed(parser, name))
        return delayed(parser, name);
    parser->at = open;
    name_alone(parser, name);
    hp_parser_emit(parser, HP_ITEM_FACTOR, HP_OP_NUMBER, name);
    return HP_OK;
}

static hp_status primary(hp_parser *parser) {
    const hp_token *token = parser->at;
    if (hp_parser_accept(parser, HP_TOKEN_OPEN)) {
        HP_TRY(nested(parser, sum));
        return hp_parse_close(parser, token);
    }
    if (token->kind != HP_TOKEN_NUMBER && token->kind != HP_TOKEN_NAME)
        return hp_parser_refuse_missing_operand(parser);
    parser->at++;
    if (token->kind == HP_TOKEN_NUMBER)
        hp_parser_emit(parser, HP_ITEM_NUMBER, HP_OP_NUMBER, token);
    else if (parser->at->kind == HP_TOKEN_OPEN)
        return name_with_parenthesis(parser, token);
    else
        name_alone(parser, token);
    return HP_OK;
}

static hp_status power(hp_parser *parser) {
    HP_TRY(hp_parser_check_power_of_function(parser));
    HP_TRY(hp_parser_check_pasted_number(parser));
    HP_TRY(primary(parser));
    const hp_token *token = parser->at;
    if (hp_parser_accept(parser, HP_TOKEN_SUPERSCRIPT)) {
        hp_parser_emit(parser, HP_ITEM_NUMBER, HP_OP_NUMBER, token);
        hp_parser_emit(parser, HP_ITEM_OPERATION, HP_OP_POW, token);
    }
    token = parser->at;
    if (hp_parser_accept(parser, HP_TOKEN_POWER)) {
        HP_TRY(nested(parser, unary));
        hp_parser_emit(parser, HP_ITEM_OPERATION, HP_OP_POW, token);
        if (hp_parser_at_juxtaposition(parser))
            return hp_parser_refuse_two_readings(parser, token);
    }
    return HP_OK;
}

static hp_status unary(hp_parser *parser) {
    const hp_token *token = parser->at;
    bool is_negative = false;
    while (hp_parser_accept(parser, HP_TOKEN_PLUS) || hp_parser_accept(parser, HP_TOKEN_MINUS))
        is_negative ^= parser->at[-1].kind == HP_TOKEN_MINUS;
    HP_TRY(power(parser));
    if (is_negative)
        hp_parser_emit(parser, HP_ITEM_OPERATION, HP_OP_NEG, token);
    return HP_OK;
}

static hp_status product(hp_parser *parser) {
    HP_TRY(unary(parser));
    for (const hp_token *sign; (sign = parser->at) != parser->limit;) {
        if (hp_parser_at_juxtaposition(parser)) {
            HP_TRY(hp_parser_check_juxtaposition(parser));
            HP_TRY(power(parser));
        } else if (hp_parser_accept(parser, HP_TOKEN_TIMES) ||
                   hp_parser_accept(parser, HP_TOKEN_DIVIDE)) {
            HP_TRY(unary(parser));
        } else {
            break;
        }
        if (sign->kind == HP_TOKEN_DIVIDE && hp_parser_at_juxtaposition(parser))
            return hp_parser_refuse_two_readings(parser, sign);
        hp_parser_emit(parser, HP_ITEM_OPERATION,
                       sign->kind == HP_TOKEN_DIVIDE ? HP_OP_DIV : HP_OP_MUL, sign);
    }
    return HP_OK;
}

static hp_status sum(hp_parser *parser) {
    HP_TRY(product(parser));
    while (parser->at->kind == HP_TOKEN_PLUS || parser->at->kind == HP_TOKEN_MINUS) {
        const hp_token *sign = parser->at++;
        HP_TRY(product(parser));
        hp_parser_emit(parser, HP_ITEM_OPERATION,
                       sign->kind == HP_TOKEN_PLUS ? HP_OP_ADD : HP_OP_SUB, sign);
    }
    return HP_OK;
}

hp_status hp_parse_nested_sum(hp_parser *parser) {
    return nested(parser, sum);
}

hp_status hp_parse_product(hp_parser *parser) {
    return product(parser);
}

hp_status hp_parse_sum(hp_parser *parser) {
    return sum(parser);
}

/* Whether this is a comma that ends the line, or that another statement follows. */
static bool at_last_comma(const hp_parser *parser) {
    const hp_token *token = parser->at;
    if (token->kind != HP_TOKEN_COMMA || parser->in_probe || hp_token_is_decimal_comma(token))
        return false;
    while (!hp_token_ends_statement(++token) && token->kind != HP_TOKEN_ASSIGN)
        continue;
    return token == parser->at + 1 ? hp_token_ends_statement(token)
                                   : token->kind == HP_TOKEN_ASSIGN;
}

hp_status hp_parse_right_side(hp_parser *parser) {
    HP_TRY(sum(parser));
    if (at_last_comma(parser)) {
        parser->at++;
        return HP_OK;
    }
    return hp_token_ends_statement(parser->at) ? HP_OK : hp_parser_refuse_leftover(parser);
}
