/* This file works out the indices and the ranges of a network, while its loops are written out.
 * They are made of numbers, the indices of open loops, sizes, and the entries of arrays. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "expr/network.h"

/* NOLINTBEGIN(misc-no-recursion): no deeper than HP_MAX_NESTING */

static const double largest_index = 1e9;

static hp_label label_of(const hp_network *network, const hp_token *token) {
    return hp_names_label(&network->syntax->names, token->name, token->primes);
}

static bool accept(const hp_token **at, hp_token_kind kind) {
    const bool matches = (*at)->kind == kind;
    *at += matches;
    return matches;
}

static hp_status refuse_form(hp_network *network, const hp_token *token) {
    hp_mistake_hint(network->mistake,
                    "write x[i + 1] or for i in 1..N, and group terms with round brackets");
    return hp_refuse(network->mistake, token->offset, "this cannot be part of an index or a range");
}

hp_element_name hp_name_element(const char *stem, size_t length, const hp_indices *indices) {
    hp_element_name name;
    const int most = 4 * HP_MAX_NAME_BYTES - 2;
    int used = snprintf(name.text, sizeof name.text, "%.*s",
                        length < (size_t)most ? (int)length : most, stem);
    for (int k = 0; k < indices->count; k++)
        used += snprintf(name.text + used, sizeof name.text - (size_t)used, "%c%" PRId64 "%s",
                         k ? ',' : '[', indices->at[k], k + 1 < indices->count ? "" : "]");
    return name;
}

const hp_loop *hp_find_loop(const hp_network *network, int name) {
    for (int k = network->loop_count - 1; k >= 0; k--)
        if (network->loops[k].name == name)
            return &network->loops[k];
    return NULL;
}

hp_status hp_spend_work(hp_network *network, const hp_token *token, double work) {
    if ((double)network->work + work <= HP_MAX_LOOP_WORK) {
        network->work += (int64_t)work;
        return HP_OK;
    }
    hp_mistake_hint(network->mistake, "make the network smaller, or sum only over the neighbours");
    return hp_refuse(network->mistake, token->offset,
                     "the loops take more than %d rounds and terms", HP_MAX_LOOP_WORK);
}

static hp_status refuse_name(hp_network *network, const hp_token *name) {
    hp_mistake_hint(network->mistake,
                    "end the line with for %s in 1..N, or give it a whole number. Terms are "
                    "grouped with round brackets, and x[n+1] = ... belongs to a Map",
                    label_of(network, name).text);
    return hp_refuse(network->mistake, name->offset, "%s is neither the index of a loop nor a size",
                     label_of(network, name).text);
}

/* A size's definition sees none of the open loops. A mistake in it is shown where the size is used,
 * since that may be in another source. */
static hp_status define_size(hp_network *network, const hp_token *name, double *size) {
    const hp_token *at = network->names[name->name].definition;
    const int loop_count = network->loop_count;
    network->loop_count = 0;
    const hp_status status = hp_read_index_sum(network, &at, size);
    network->loop_count = loop_count;
    if (status == HP_OK && (hp_token_ends_statement(at) || at->kind == HP_TOKEN_COMMA))
        return HP_OK;
    hp_mistake_hint(network->mistake, "give it in numbers and other sizes, as in N = 20");
    return hp_refuse(network->mistake, name->offset, "%s is used as a size, but is no fixed number",
                     label_of(network, name).text);
}

static hp_status read_name(hp_network *network, const hp_token *name, double *value) {
    const hp_loop *loop = name->primes ? NULL : hp_find_loop(network, name->name);
    hp_index_name *known = &network->names[name->name];
    const bool is_given = known->given && known->given->axes == 0 && !isnan(*known->given->values);
    if (loop) {
        *value = loop->value;
        return HP_OK;
    }
    if (name->primes || (!is_given && !known->definition))
        return refuse_name(network, name);
    if (is_given)
        known->size = *known->given->values;
    else if (!network->syntax->forms[name->name].is_size)
        HP_TRY(define_size(network, name, &known->size));
    network->syntax->forms[name->name].is_size = true;
    *value = known->size;
    return HP_OK;
}

static hp_status read_call(hp_network *network, const hp_token **at, hp_op op, double *value) {
    double arguments[HP_MAX_ARITY] = {0};
    for (int k = 0; k < hp_operators[op].arity; k++) {
        if (hp_op_is_choice(op) || !accept(at, k ? HP_TOKEN_COMMA : HP_TOKEN_OPEN))
            return refuse_form(network, *at);
        HP_TRY(hp_read_index_sum(network, at, &arguments[k]));
    }
    *value = hp_op_evaluate(op, arguments);
    return accept(at, HP_TOKEN_CLOSE) ? HP_OK : refuse_form(network, *at);
}

static hp_status read_primary(hp_network *network, const hp_token **at, double *value) {
    const hp_token *token = *at;
    hp_indices indices;
    hp_op op;
    HP_TRY(hp_spend_work(network, token, 1));
    *value = token->value;
    if (accept(at, HP_TOKEN_NUMBER))
        return HP_OK;
    if (accept(at, HP_TOKEN_OPEN)) {
        HP_TRY(hp_read_index_sum(network, at, value));
        return accept(at, HP_TOKEN_CLOSE) ? HP_OK : refuse_form(network, *at);
    }
    if (!accept(at, HP_TOKEN_NAME))
        return refuse_form(network, token);
    if (hp_is_given_array(network, token)) {
        HP_TRY(hp_read_indices(network, at, &indices));
        return hp_look_up_entry(network, token, &indices, value);
    }
    if ((*at)->kind == HP_TOKEN_OPEN &&
        hp_op_find_function(hp_syntax_spelling(network->syntax, token->name), &op))
        return read_call(network, at, op, value);
    return read_name(network, token, value);
}

/* Signs, and a power whose exponent is a primary. */
static hp_status read_factor(hp_network *network, const hp_token **at, double *value) {
    double sign = 1, exponent = 1;
    while (accept(at, HP_TOKEN_PLUS) || accept(at, HP_TOKEN_MINUS))
        sign = (*at)[-1].kind == HP_TOKEN_MINUS ? -sign : sign;
    HP_TRY(read_primary(network, at, value));
    if (accept(at, HP_TOKEN_SUPERSCRIPT))
        exponent = (*at)[-1].value;
    else if (accept(at, HP_TOKEN_POWER))
        HP_TRY(read_primary(network, at, &exponent));
    *value = sign * (exponent == 1 ? *value : pow(*value, exponent));
    return HP_OK;
}

/* Only a first number may do without its sign, as in 2i. */
static hp_status read_product(hp_network *network, const hp_token **at, double *value) {
    HP_TRY(read_factor(network, at, value));
    bool is_joined = (*at)[-1].kind == HP_TOKEN_NUMBER && hp_token_touches_next(*at - 1) &&
                     ((*at)->kind == HP_TOKEN_NAME || (*at)->kind == HP_TOKEN_OPEN);
    for (; is_joined || accept(at, HP_TOKEN_TIMES) || accept(at, HP_TOKEN_DIVIDE);
         is_joined = false) {
        const bool divides = (*at)[-1].kind == HP_TOKEN_DIVIDE;
        double factor = 1;
        HP_TRY(read_factor(network, at, &factor));
        *value = divides ? *value / factor : *value * factor;
    }
    return HP_OK;
}

hp_status hp_read_index_sum(hp_network *network, const hp_token **at, double *value) {
    if (network->depth >= HP_MAX_NESTING) {
        hp_mistake_hint(network->mistake, "give an inner part a name, on a line of its own");
        return hp_refuse(network->mistake, (*at)->offset, "the index is nested more than %d deep",
                         HP_MAX_NESTING);
    }
    network->depth++;
    hp_status status = read_product(network, at, value);
    while (status == HP_OK && ((*at)->kind == HP_TOKEN_PLUS || (*at)->kind == HP_TOKEN_MINUS)) {
        double term = 0;
        status = read_product(network, at, &term);
        *value += term;
    }
    network->depth--;
    return status;
}

hp_status hp_read_whole_number(hp_network *network, const hp_token **at, int64_t *value) {
    const hp_token *first = *at;
    double number = 0;
    HP_TRY(hp_read_index_sum(network, at, &number));
    if (fabs(number) <= largest_index && (double)(int64_t)number == number) {
        *value = (int64_t)number;
        return HP_OK;
    }
    hp_mistake_hint(network->mistake,
                    "indices and sizes are whole numbers; floor(N/2) rounds down");
    return hp_refuse(network->mistake, first->offset, "this is %g, which is %s", number,
                     fabs(number) > largest_index ? "too large" : "no whole number");
}

hp_status hp_read_indices(hp_network *network, const hp_token **at, hp_indices *indices) {
    indices->count = 0;
    do {
        ++*at;
        if (indices->count == HP_MAX_INDICES) {
            hp_mistake_hint(network->mistake, "number the units with fewer");
            return hp_refuse(network->mistake, (*at)->offset, "a name has at most %d indices",
                             HP_MAX_INDICES);
        }
        HP_TRY(hp_read_whole_number(network, at, &indices->at[indices->count++]));
    } while ((*at)->kind == HP_TOKEN_COMMA);
    return accept(at, HP_TOKEN_CLOSE_INDEX) ? HP_OK : refuse_form(network, *at);
}

/* NOLINTEND(misc-no-recursion) */

hp_status hp_look_up_entry(hp_network *network, const hp_token *array, const hp_indices *indices,
                           double *value) {
    const hp_given *given = network->names[array->name].given;
    int64_t place = 0;
    network->syntax->forms[array->name].is_array = true;
    if (indices->count != given->axes) {
        hp_mistake_hint(network->mistake, "give one index for each axis, as in A[i, j]");
        return hp_refuse(network->mistake, array->offset, "the array %s has %d %s",
                         label_of(network, array).text, given->axes,
                         given->axes == 1 ? "axis" : "axes");
    }
    for (int k = 0; k < given->axes; k++) {
        if (indices->at[k] < 1 || indices->at[k] > given->shape[k]) {
            hp_mistake_hint(network->mistake,
                            "an array's indices count from 1, and do not wrap around");
            return hp_refuse(network->mistake, array->offset,
                             "the index %" PRId64 " is outside the array %s, which has %" PRId64
                             " entries along that axis",
                             indices->at[k], label_of(network, array).text, given->shape[k]);
        }
        place = place * given->shape[k] + indices->at[k] - 1;
    }
    *value = given->values[place];
    return HP_OK;
}
