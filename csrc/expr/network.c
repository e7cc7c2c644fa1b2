/* This file writes out the loops of a network.
 *
 *   line    = statements loops?
 *   sum     = "sum" "(" expression loops ")"
 *   loops   = "for" loop (("for" | ",") loop)* ("if" index comparison index)?
 *   loop    = name "in" index ".." index
 *   element = name "[" index ("," index)* "]"
 *
 * Each new token keeps the place of the one that it came from, so mistakes point into the text. */
#include "expr/network.h"

#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(misc-no-recursion): no deeper than HP_MAX_LOOPS */

/* What a loop repeats. */
typedef struct {
    const hp_token *first, *end;
    const hp_token *last;   /* the token after the loops, which follow the body */
    const hp_token *weight; /* an array's entry that is a factor of a whole term, or NULL */
    bool is_sum;
    int copies;
} body;

static hp_status copy_tokens(hp_network *network, const hp_token *token, const hp_token *end);

static hp_status append(hp_network *network, hp_token token) {
    hp_syntax *syntax = network->syntax;
    if ((size_t)syntax->token_count == network->capacity) {
        if (network->capacity >= HP_MAX_TOKENS) {
            hp_mistake_hint(
                network->mistake,
                "make the network smaller, or couple it through a mean: m = sum(...)/N");
            return hp_refuse(network->mistake, token.offset,
                             "written out, the loops have more than %d names, numbers and signs",
                             HP_MAX_TOKENS);
        }
        network->capacity = network->capacity ? 2 * network->capacity : 64;
        hp_token *tokens = realloc(syntax->tokens, network->capacity * sizeof *tokens);
        if (!tokens)
            return hp_fail_memory(&network->mistake->error, "the equations");
        syntax->tokens = tokens;
    }
    syntax->tokens[syntax->token_count++] = token;
    return HP_OK;
}

static hp_status append_sign(hp_network *network, hp_token_kind kind, const hp_token *place) {
    return append(network, (hp_token){kind, place->offset, .length = place->length});
}

static int nesting_of(const hp_token *token) {
    return (token->kind == HP_TOKEN_OPEN || token->kind == HP_TOKEN_OPEN_INDEX) -
           (token->kind == HP_TOKEN_CLOSE || token->kind == HP_TOKEN_CLOSE_INDEX);
}

/* The first token of this kind outside any brackets that open on the way, or else the end. */
static const hp_token *find_sign(const hp_token *token, const hp_token *end, hp_token_kind kind) {
    for (int open = 0; token < end && (open > 0 || token->kind != kind); token++)
        open += nesting_of(token);
    return token;
}

static bool is_word(const hp_network *network, const hp_token *token, const char *word) {
    return token->kind == HP_TOKEN_NAME && !token->primes &&
           hp_is_spelt(hp_syntax_spelling(network->syntax, token->name), word);
}

static hp_status refuse_loop(hp_network *network, const hp_token *token, const char *problem) {
    hp_mistake_hint(network->mistake, "a loop is written for i in 1..N, at the end of its line or "
                                      "as in sum(x[j] for j in 1..N if j != i)");
    return hp_refuse(network->mistake, token->offset, "%s", problem);
}

/* The x of x_{i} is the name too. */
static hp_element_name name_of(const hp_network *network, const hp_token *name,
                               const hp_indices *indices) {
    const char *stem = hp_syntax_spelling(network->syntax, name->name);
    const size_t length = strlen(stem);
    return hp_name_element(stem, length - (length > 1 && stem[length - 1] == '_'), indices);
}

/* Whether the caller has a value of its own for one entry of an array, as a sweep over it has. */
static bool is_offered(hp_network *network, const hp_token *array, const hp_indices *indices) {
    if (!network->offers_elements)
        return false;
    const hp_element_name name = name_of(network, array, indices);
    network->work += network->text->offered_count;
    for (int i = 0; i < network->text->offered_count; i++)
        if (strcmp(network->text->offered[i], name.text) == 0)
            return true;
    return false;
}

/* Makes one token of a name and its indices. An array's entry is a number. */
static hp_status read_element(hp_network *network, const hp_token **at, hp_token *element) {
    const hp_token *name = (*at)++;
    hp_names *names = &network->syntax->names;
    hp_indices indices;
    HP_TRY(hp_read_indices(network, at, &indices));
    *element = *name;
    element->primes += (*at)[-1].primes;
    element->length = (*at)[-1].offset + (*at)[-1].length - name->offset;
    if (hp_is_given_array(network, name) && !element->primes) {
        HP_TRY(hp_look_up_entry(network, name, &indices, &element->value));
        if ((element->is_number = !is_offered(network, name, &indices)))
            return HP_OK;
    }
    if (names->count >= network->name_count + HP_MAX_ELEMENTS) {
        hp_mistake_hint(network->mistake, "give a matrix as an array in params=");
        return hp_refuse(network->mistake, name->offset,
                         "the text has more than %d names with indices", HP_MAX_ELEMENTS);
    }
    element->name = hp_names_intern(names, name_of(network, name, &indices).text);
    return element->name < 0 ? hp_fail_memory(&network->mistake->error, "the equations") : HP_OK;
}

/* The index of a map's x[n+1], and its x[0], are left to arguments.c. */
static bool at_element(const hp_network *network, const hp_token *token) {
    if (token->kind != HP_TOKEN_NAME || token[1].kind != HP_TOKEN_OPEN_INDEX)
        return false;
    if (network->time_index < 0 || hp_is_given_array(network, token))
        return true;
    const bool names_time = token[2].kind == HP_TOKEN_NAME &&
                            token[2].name == network->time_index &&
                            !hp_find_loop(network, network->time_index);
    return network->has_loops && !names_time;
}

/* A sparse matrix leaves out most terms of a sum, which then take no room. */
static const hp_token *find_weight(const hp_network *network, const hp_token *first,
                                   const hp_token *end) {
    if (find_sign(first + 1, end, HP_TOKEN_PLUS) < end ||
        find_sign(first + 1, end, HP_TOKEN_MINUS) < end || nesting_of(first) != 0)
        return NULL;
    for (const hp_token *at = first; at < end; at = find_sign(at, end, HP_TOKEN_TIMES) + 1) {
        if (!hp_is_given_array(network, at))
            continue;
        const hp_token *after = find_sign(at + 2, end, HP_TOKEN_CLOSE_INDEX) + 1;
        if (after == end || after->kind == HP_TOKEN_TIMES || after->kind == HP_TOKEN_DIVIDE)
            return at;
    }
    return NULL;
}

static hp_status copy_body(hp_network *network, body *repeated) {
    if (!repeated->is_sum) {
        HP_TRY(copy_tokens(network, repeated->first, repeated->end));
        return append_sign(network, HP_TOKEN_BREAK, repeated->end);
    }
    const hp_token *at = repeated->weight;
    hp_token weight = {0};
    if (at)
        HP_TRY(read_element(network, &at, &weight));
    if (weight.is_number && weight.value == 0)
        return HP_OK;
    if (repeated->copies++ > 0)
        HP_TRY(append_sign(network, HP_TOKEN_PLUS, repeated->end));
    HP_TRY(append_sign(network, HP_TOKEN_OPEN, repeated->first - 1));
    HP_TRY(copy_tokens(network, repeated->first, repeated->end));
    return append_sign(network, HP_TOKEN_CLOSE, repeated->end);
}

static hp_status read_filter(hp_network *network, const hp_token **at, bool *holds) {
    double left = 0, right = 0;
    HP_TRY(hp_read_index_sum(network, at, &left));
    const hp_token_kind sign = (*at)->kind;
    if (!hp_token_is_comparison(*at))
        return refuse_loop(network, *at, "if needs a comparison of indices here");
    ++*at;
    HP_TRY(hp_read_index_sum(network, at, &right));
    const bool if_less = sign == HP_TOKEN_LT || sign == HP_TOKEN_LE || sign == HP_TOKEN_NE;
    const bool if_more = sign == HP_TOKEN_GT || sign == HP_TOKEN_GE || sign == HP_TOKEN_NE;
    const bool if_equal = sign == HP_TOKEN_LE || sign == HP_TOKEN_GE || sign == HP_TOKEN_EQ;
    *holds = left < right ? if_less : left > right ? if_more : if_equal;
    return HP_OK;
}

static hp_status run_loop(hp_network *network, const hp_token *at, body *repeated);

/* Takes up what follows a loop's range, for one value of its index. */
static hp_status run_round(hp_network *network, const hp_token *at, body *repeated) {
    bool holds = true;
    while (holds && at < repeated->last && is_word(network, at, "if")) {
        at++;
        HP_TRY(read_filter(network, &at, &holds));
    }
    at += at + 1 == repeated->last && at->kind == HP_TOKEN_COMMA;
    if (!holds)
        return HP_OK;
    if (at == repeated->last)
        return copy_body(network, repeated);
    if (at->kind != HP_TOKEN_FOR && at->kind != HP_TOKEN_COMMA)
        return refuse_loop(network, at, "nothing but another loop, or an if, may follow a range");
    return run_loop(network, at + 1, repeated);
}

/* `at` is the name of the loop's index. */
static hp_status run_loop(hp_network *network, const hp_token *at, body *repeated) {
    const hp_token *name = at;
    int64_t first = 0, last = 0;
    if (name->kind != HP_TOKEN_NAME || name->primes || name[1].kind != HP_TOKEN_IN)
        return refuse_loop(network, name, "expected an index, and then the word in");
    if (network->loop_count == HP_MAX_LOOPS)
        return refuse_loop(network, name, "more than 8 loops lie inside one another");
    if (hp_find_loop(network, name->name) || name->name < HP_RESERVED_NAMES)
        return refuse_loop(network, name, "this name is in use, so the index needs another");
    at += 2;
    if (is_word(network, at, "range"))
        return refuse_loop(network, at, "a range is given by its first and last index");
    HP_TRY(hp_read_whole_number(network, &at, &first));
    if (at->kind != HP_TOKEN_RANGE)
        return refuse_loop(network, at, "expected .. and the last index");
    at++;
    HP_TRY(hp_read_whole_number(network, &at, &last));
    HP_TRY(hp_spend_work(network, name + 2, (double)(last < first ? 1 : last - first + 1)));
    const int place = network->loop_count++;
    for (int64_t value = first; value <= last; value++) {
        network->loops[place] = (hp_loop){name->name, (double)value};
        HP_TRY(run_round(network, at, repeated));
    }
    network->loop_count--;
    return HP_OK;
}

/* Writes out the sum that begins here, if it is one, and moves `at` past it. */
static hp_status copy_sum(hp_network *network, const hp_token **at, const hp_token *end) {
    const hp_token *word = *at, *first = word + 2, *close = find_sign(first, end, HP_TOKEN_CLOSE);
    const hp_token *loops = find_sign(first, close, HP_TOKEN_FOR);
    HP_TRY(hp_spend_work(network, word, (double)(close - first)));
    if (loops == close)
        return append(network, *(*at)++);
    if (close == end || loops == first)
        return refuse_loop(network, word, close == end ? "this sum is never closed" : "empty sum");
    body terms = {first, loops, close, find_weight(network, first, loops), .is_sum = true};
    HP_TRY(append_sign(network, HP_TOKEN_OPEN, word + 1));
    HP_TRY(run_loop(network, loops + 1, &terms));
    if (terms.copies == 0)
        HP_TRY(append(network, (hp_token){HP_TOKEN_NAME, word->offset, word->length, word->name,
                                          .is_number = true}));
    *at = close + 1;
    return append(network, *close);
}

/* An array overrides the text's own definitions of its entries, as any parameter does. */
static hp_status copy_element(hp_network *network, const hp_token **at, const hp_token *end) {
    hp_token element;
    HP_TRY(read_element(network, at, &element));
    if (!element.is_number || (*at)->kind != HP_TOKEN_ASSIGN)
        return append(network, element);
    *at = find_sign(*at, end, HP_TOKEN_COMMA);
    *at += *at < end;
    return HP_OK;
}

static hp_status copy_token(hp_network *network, const hp_token *token) {
    const hp_loop *loop =
        token->kind == HP_TOKEN_NAME && !token->primes ? hp_find_loop(network, token->name) : NULL;
    hp_token copy = *token;
    if (token->kind == HP_TOKEN_FOR)
        return refuse_loop(network, token, "this loop is not in a sum, nor at the end of its line");
    if (loop)
        copy.is_number = true, copy.value = loop->value;
    return append(network, copy);
}

static hp_status copy_tokens(hp_network *network, const hp_token *token, const hp_token *end) {
    while (token < end) {
        if (at_element(network, token))
            HP_TRY(copy_element(network, &token, end));
        else if (network->has_loops && token[1].kind == HP_TOKEN_OPEN &&
                 is_word(network, token, "sum"))
            HP_TRY(copy_sum(network, &token, end));
        else
            HP_TRY(copy_token(network, token++));
    }
    return HP_OK;
}

/* NOLINTEND(misc-no-recursion) */

/* A reset goes on after a colon or a comma. */
static const hp_token *end_of_line(const hp_token *token) {
    bool in_reset = false, goes_on = false;
    for (; token->kind != HP_TOKEN_END && (token->kind != HP_TOKEN_BREAK || goes_on); token++) {
        in_reset |= token->kind == HP_TOKEN_COLON;
        if (token->kind != HP_TOKEN_BREAK)
            goes_on = in_reset && (token->kind == HP_TOKEN_COLON || token->kind == HP_TOKEN_COMMA);
    }
    return token;
}

hp_status hp_network_expand(hp_network *network, const hp_token *tokens) {
    for (const hp_token *token = tokens; token->kind != HP_TOKEN_END; token++)
        network->has_loops |= token->kind == HP_TOKEN_FOR;
    for (const hp_token *first = tokens, *end = NULL; !end || end->kind != HP_TOKEN_END;
         first = end + 1) {
        end = end_of_line(first);
        const hp_token *loops = find_sign(first, end, HP_TOKEN_FOR);
        const bool has_comma = loops > first && loops[-1].kind == HP_TOKEN_COMMA;
        if (loops == first && loops < end)
            return refuse_loop(network, loops, "a loop comes after what it repeats");
        if (loops == end)
            HP_TRY(copy_tokens(network, first, end));
        else
            HP_TRY(run_loop(network, loops + 1, &(body){first, loops - has_comma, .last = end}));
        HP_TRY(append(network, *end));
    }
    return HP_OK;
}
