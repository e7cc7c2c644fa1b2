/* This file reads the parentheses and brackets after a name, before the text is parsed. It notes
 * the user's functions, and takes out what only says "at this time": the (t) of x(t) in a flow, and
 * the index of x[n], x(n+1), x_{n+1} or x_n in a map. */
#include <string.h>

#include "expr/notation.h"
#include "expr/syntax.h"

static bool is_plain_name(const hp_token *token) {
    return token->kind == HP_TOKEN_NAME && token->primes == 0;
}

/* An index, such as [n+1], and how many tokens it takes. */
typedef struct {
    int name, length;
    double shift;
} subscript;

static subscript subscript_at(const hp_token *open) {
    const bool is_round = open->kind == HP_TOKEN_OPEN;
    if ((!is_round && open->kind != HP_TOKEN_OPEN_INDEX) || !is_plain_name(open + 1))
        return (subscript){0};
    const bool is_shifted = (open[2].kind == HP_TOKEN_PLUS || open[2].kind == HP_TOKEN_MINUS) &&
                            open[3].kind == HP_TOKEN_NUMBER;
    const int length = is_shifted ? 5 : 3;
    if (open[length - 1].kind != (is_round ? HP_TOKEN_CLOSE : HP_TOKEN_CLOSE_INDEX) ||
        open[length - 1].primes)
        return (subscript){0};
    const double sign = open[2].kind == HP_TOKEN_MINUS ? -1 : 1;
    return (subscript){open[1].name, length, is_shifted ? sign * open[3].value : 0};
}

/* The spelling without the last `cut` bytes. */
typedef struct {
    char text[4 * HP_MAX_NAME_BYTES];
} stem;

static stem stem_of(const char *spelling, size_t cut) {
    stem found = {{0}};
    const size_t length = strlen(spelling) - cut;
    memcpy(found.text, spelling, length < sizeof found.text ? length : 0);
    return found;
}

/* The x of the x_ in x_{n}. */
static stem stem_before_index(const char *spelling) {
    return stem_of(spelling, spelling[1] && spelling[strlen(spelling) - 1] == '_');
}

/* The number of a function's arguments, if its definition begins here, and otherwise 0. */
static int count_arguments(const hp_token *name) {
    int count = 0;
    const hp_token *at = name + 1;
    for (; at->kind == (count ? HP_TOKEN_COMMA : HP_TOKEN_OPEN) && is_plain_name(at + 1); at += 2)
        count++;
    return at->kind == HP_TOKEN_CLOSE && at[1].kind == HP_TOKEN_ASSIGN ? count : 0;
}

/* period(x) = ... is no function, and neither is ẋ(t) = ... */
static bool may_be_function(const hp_syntax *syntax, const hp_token *name, int count) {
    const char *spelling = hp_syntax_spelling(syntax, name->name);
    hp_reading reading = {0};
    return count > 1 || (strcmp(spelling, "period") != 0 &&
                         !(name[2].name == HP_NAME_TIME &&
                           hp_next_reading(spelling, HP_NOTATION_RATE, &reading)));
}

static hp_status note_left_side(hp_parser *parser, const hp_token *name) {
    hp_syntax *syntax = parser->syntax;
    const subscript index = subscript_at(name + 1);
    const int count = count_arguments(name);
    if (count > 0 && may_be_function(syntax, name, count))
        syntax->forms[name->name].arguments = count;
    syntax->forms[name->name].is_defined |= name[1].kind == HP_TOKEN_ASSIGN;
    if (!parser->is_map || index.shift != 1 || name[1 + index.length].kind != HP_TOKEN_ASSIGN)
        return HP_OK;
    const int variable = hp_names_intern(
        &syntax->names, stem_before_index(hp_syntax_spelling(syntax, name->name)).text);
    if (variable < 0)
        return hp_fail_memory(&parser->mistake->error, "the equations");
    syntax->forms[variable].is_indexed = true;
    syntax->index = syntax->index < 0 ? index.name : syntax->index;
    return HP_OK;
}

hp_status hp_note_left_sides(hp_parser *parser, const hp_system_text *text) {
    hp_syntax *syntax = parser->syntax;
    bool begins = true, in_reset = false;
    for (const hp_token *token = parser->at; token->kind != HP_TOKEN_END; token++) {
        if (begins && is_plain_name(token))
            HP_TRY(note_left_side(parser, token));
        in_reset = token->kind == HP_TOKEN_COLON || (in_reset && token->kind != HP_TOKEN_BREAK);
        begins = token->kind == HP_TOKEN_BREAK || (token->kind == HP_TOKEN_COMMA && !in_reset);
    }
    for (int i = 0; i < text->offered_count; i++) {
        const int name = hp_names_find(&syntax->names, text->offered[i]);
        if (name >= 0)
            syntax->forms[name].is_defined = true;
    }
    return HP_OK;
}

static int find_indexed(const hp_syntax *syntax, stem spelling) {
    const int name = hp_names_find(&syntax->names, spelling.text);
    const bool may_wrap = strchr(spelling.text, '['); /* around to an element that is indexed */
    return name >= 0 && (syntax->forms[name].is_indexed || may_wrap) ? name : -1;
}

/* Reads x_n as x, and n alone as t, unless the text or the caller defines them. */
static void respell_without_index(const hp_syntax *syntax, hp_token *token) {
    const char *spelling = hp_syntax_spelling(syntax, token->name),
               *index = hp_syntax_spelling(syntax, syntax->index);
    const size_t length = strlen(spelling), cut = strlen(index) + 1;
    const hp_name_form form = syntax->forms[token->name];
    if (form.is_defined || form.is_indexed)
        return;
    if (token->name == syntax->index)
        token->name = HP_NAME_TIME;
    else if (length > cut && spelling[length - cut] == '_' &&
             strcmp(spelling + length - cut + 1, index) == 0 &&
             find_indexed(syntax, stem_of(spelling, cut)) >= 0)
        token->name = find_indexed(syntax, stem_of(spelling, cut));
}

/* Each of the next two reads the name in `token`, and sets how many more tokens it has taken. */
static hp_status read_index(hp_parser *parser, hp_token *token, int *taken) {
    const hp_syntax *syntax = parser->syntax;
    const int variable =
        find_indexed(syntax, stem_before_index(hp_syntax_spelling(syntax, token->name)));
    const subscript index = subscript_at(token + 1);
    if (variable >= 0 && token[1].kind == HP_TOKEN_OPEN_INDEX && token[2].kind == HP_TOKEN_NUMBER &&
        token[2].value == 0 && token[3].kind == HP_TOKEN_CLOSE_INDEX) {
        token->name = variable;
        token[1].kind = HP_TOKEN_OPEN, token[3].kind = HP_TOKEN_CLOSE;
    } else if (variable >= 0 && index.length > 0 && index.name == syntax->index) {
        if (token->primes || (index.shift != 0 && index.shift != 1)) {
            hp_mistake_hint(
                parser->mistake,
                "give an earlier value a variable of its own: y[n+1] = x[n] makes y[n] the x[n-1]");
            return hp_refuse(parser->mistake, token[2].offset,
                             "a map knows only its old values and its new ones");
        }
        token->name = variable, token->primes = (int)index.shift;
        *taken = index.length;
    } else {
        respell_without_index(syntax, token);
    }
    return HP_OK;
}

static void read_time(const hp_parser *parser, hp_token *token, int *taken) {
    const char *spelling = hp_syntax_spelling(parser->syntax, token->name);
    const subscript time = subscript_at(token + 1);
    hp_op op;
    if (token[1].kind != HP_TOKEN_OPEN || time.length != 3 || time.name != HP_NAME_TIME ||
        !hp_token_touches_next(token) || parser->syntax->forms[token->name].arguments ||
        hp_op_find_function(spelling, &op) || hp_is_spelt(spelling, "when"))
        return;
    token->names_time = true;
    *taken = time.length;
}

hp_status hp_drop_arguments(hp_parser *parser, hp_token *tokens) {
    hp_token *kept = tokens;
    for (hp_token *token = tokens; token->kind != HP_TOKEN_END; tokens = ++token) {
        int taken = 0;
        if (token->kind == HP_TOKEN_OPEN_INDEX || token->kind == HP_TOKEN_CLOSE_INDEX) {
            hp_mistake_hint(parser->mistake, "use round brackets; square ones hold the indices of "
                                             "a name, as in x[i] or A[i, j]");
            return hp_refuse(parser->mistake, token->offset, "unexpected character %.*s",
                             HP_QUOTE(parser, token));
        }
        if (token->kind == HP_TOKEN_NAME && parser->syntax->index >= 0)
            HP_TRY(read_index(parser, token, &taken));
        else if (token->kind == HP_TOKEN_NAME && !parser->is_map)
            read_time(parser, token, &taken);
        token->length = token[taken].offset + token[taken].length - token->offset;
        *kept++ = *token;
        token += taken;
    }
    const hp_token end = *tokens;
    while (kept <= tokens)
        *kept++ = end;
    return HP_OK;
}
