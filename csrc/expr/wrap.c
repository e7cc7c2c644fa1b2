/* This file wraps indices around, so that x[0] is x[N] in a ring of x[1] to x[N]. An element that
 * the text defines stays itself, which gives a chain its fixed ends. An axis that has such an end
 * is no ring, and does not wrap. */
#include <stdlib.h>
#include <string.h>

#include "base/integer.h"
#include "expr/network.h"

/* The indices that the equations of one name span, or without equations its definitions. */
typedef struct {
    hp_indices least, most;
    bool has_equation;
    bool has_end[HP_MAX_INDICES]; /* along each axis, whether a definition lies beyond them */
} span;

typedef struct {
    hp_syntax *syntax;
    span *spans; /* by the name without indices */
    int *wrapped;
    bool *is_defined;
} wrapper;

/* Splits a name such as x[2,-1]. Returns the number of its stem, or -1 if it has no indices. */
static int split(const hp_syntax *syntax, int name, hp_indices *indices) {
    const char *spelling = hp_syntax_spelling(syntax, name);
    char *at = strchr(spelling, '[');
    if (!at)
        return -1;
    hp_element_name stem = hp_name_element(spelling, (size_t)(at - spelling), &(hp_indices){0});
    for (indices->count = 0; *at != ']' && indices->count < HP_MAX_INDICES;)
        indices->at[indices->count++] = strtoll(at + 1, &at, 10);
    const int found = hp_names_find(&syntax->names, stem.text);
    const size_t length = strlen(stem.text);
    memcpy(stem.text + length, "_", 2); /* as in x_{i} */
    return found >= 0 ? found : hp_names_find(&syntax->names, stem.text);
}

static void note_statement(const wrapper *w, const hp_statement *statement) {
    const bool is_equation = statement->kind == HP_STATEMENT_EQUATION;
    if (!is_equation && statement->kind != HP_STATEMENT_DEFINITION)
        return;
    hp_indices indices;
    const int stem = split(w->syntax, statement->name, &indices);
    w->is_defined[statement->name] = true;
    if (stem < 0 || (w->spans[stem].has_equation && !is_equation))
        return;
    span *own = &w->spans[stem];
    if (own->least.count == 0 || own->has_equation != is_equation)
        *own = (span){.least = indices, .most = indices, .has_equation = is_equation};
    for (int k = 0; k < indices.count && indices.count == own->least.count; k++) {
        own->least.at[k] = hp_min(own->least.at[k], indices.at[k]);
        own->most.at[k] = hp_max(own->most.at[k], indices.at[k]);
    }
}

static void note_ends(const wrapper *w, const hp_statement *statement) {
    if (statement->kind != HP_STATEMENT_DEFINITION)
        return;
    hp_indices indices;
    const int stem = split(w->syntax, statement->name, &indices);
    if (stem < 0)
        return;
    span *own = &w->spans[stem];
    for (int k = 0; k < indices.count && indices.count == own->least.count; k++)
        own->has_end[k] |= indices.at[k] < own->least.at[k] || indices.at[k] > own->most.at[k];
}

static int wrap(const wrapper *w, int name) {
    hp_indices indices;
    const int stem = w->is_defined[name] ? -1 : split(w->syntax, name, &indices);
    if (stem < 0 || w->spans[stem].least.count != indices.count)
        return name;
    const span *own = &w->spans[stem];
    for (int k = 0; k < indices.count; k++) {
        if (own->has_end[k])
            continue;
        const int64_t length = own->most.at[k] - own->least.at[k] + 1;
        const int64_t rest = (indices.at[k] - own->least.at[k]) % length;
        indices.at[k] = own->least.at[k] + rest + (rest < 0 ? length : 0);
    }
    const char *spelling = hp_syntax_spelling(w->syntax, name);
    const int found = hp_names_find(
        &w->syntax->names, hp_name_element(spelling, strcspn(spelling, "["), &indices).text);
    return found < 0 ? name : found;
}

/* The left side of a start does not wrap: x[0](0) = 1 in a network that counts from 1 is a slip. */
static void wrap_all(const wrapper *w) {
    hp_syntax *syntax = w->syntax;
    for (int i = 0; i < syntax->statement_count; i++)
        note_statement(w, &syntax->statements[i]);
    for (int i = 0; i < syntax->statement_count; i++)
        note_ends(w, &syntax->statements[i]);
    for (int name = 0; name < syntax->names.count; name++)
        w->wrapped[name] = wrap(w, name);
    for (hp_token *token = syntax->tokens; token < syntax->tokens + syntax->token_count; token++)
        token->name = w->wrapped[token->name];
    for (int i = 0; i < syntax->statement_count; i++)
        if (syntax->statements[i].kind == HP_STATEMENT_ASSIGNMENT)
            syntax->statements[i].name = w->wrapped[syntax->statements[i].name];
}

hp_status hp_wrap_indices(hp_syntax *syntax, hp_mistake *mistake) {
    const size_t count = (size_t)syntax->names.count;
    if (!memchr(syntax->names.pool.data, '[', syntax->names.pool.length))
        return HP_OK;
    const wrapper w = {syntax, calloc(count, sizeof(span)), calloc(count, sizeof(int)),
                       calloc(count, sizeof(bool))};
    const bool has_room = w.spans && w.wrapped && w.is_defined;
    if (has_room)
        wrap_all(&w);
    free(w.spans);
    free(w.wrapped);
    free(w.is_defined);
    return has_room ? HP_OK : hp_fail_memory(&mistake->error, "the equations");
}
