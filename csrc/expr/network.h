/* A network is written with indices: x[i]' = sum(A[i, j]*x[j] for j in 1..N) for i in 1..N.
 *
 * Its loops are written out on the tokens, before they are parsed, so that all later stages see
 * plain names such as x[3]. The kernel gets its loops back from the graph (loops.h). */
#ifndef HP_EXPR_NETWORK_H
#define HP_EXPR_NETWORK_H

#include "expr/syntax.h"

enum {
    HP_MAX_LOOPS = 8,          /* inside one another */
    HP_MAX_ELEMENTS = 1 << 16, /* the distinct names with indices */
    HP_MAX_TOKENS = 1 << 21,   /* once the loops are written out */
    HP_MAX_LOOP_WORK = 1 << 26 /* the rounds of all loops, and the terms of their indices */
};

/* What is known of a name that may stand in an index. */
typedef struct {
    const hp_token *definition; /* the right side of name = ... */
    const hp_given *given;
    double size; /* once its form says that it is one */
} hp_index_name;

typedef struct {
    int name;
    double value;
} hp_loop;

typedef struct {
    const hp_system_text *text;
    hp_syntax *syntax;
    hp_mistake *mistake;
    hp_index_name *names; /* one for each name of the text as it was typed */
    int name_count;
    hp_loop loops[HP_MAX_LOOPS]; /* those that are open, from the outermost */
    int loop_count, depth;
    int64_t work;
    int time_index; /* the n of a map's x[n+1], or -1 */
    bool has_loops, offers_elements;
    size_t capacity; /* of the syntax's tokens */
} hp_network;

/* `tokens` are those of the equations. All sources must have been read, so that their names are
 * known. The caller frees `names`. */
hp_status hp_network_survey(hp_network *network, const hp_token *tokens);

/* Appends the tokens of one source to the syntax's, with its loops written out. */
hp_status hp_network_expand(hp_network *network, const hp_token *tokens);

/* Turns each name such as x[0] that the text does not define into the one that it wraps around to.
 */
hp_status hp_wrap_indices(hp_syntax *syntax, hp_mistake *mistake);

/* The rest is in indices.c. Each function moves `at` past what it has read. */
typedef struct {
    int count;
    int64_t at[HP_MAX_INDICES];
} hp_indices;

typedef struct {
    char text[4 * HP_MAX_NAME_BYTES + 24 * HP_MAX_INDICES];
} hp_element_name;

hp_element_name hp_name_element(const char *stem, size_t length, const hp_indices *indices);

const hp_loop *hp_find_loop(const hp_network *network, int name); /* or NULL */
hp_status hp_spend_work(hp_network *network, const hp_token *token, double work);
hp_status hp_read_index_sum(hp_network *network, const hp_token **at, double *value);
hp_status hp_read_whole_number(hp_network *network, const hp_token **at, int64_t *value);
/* Reads the brackets that open here. */
hp_status hp_read_indices(hp_network *network, const hp_token **at, hp_indices *indices);
/* The entry of the caller's array that this token names. */
hp_status hp_look_up_entry(hp_network *network, const hp_token *array, const hp_indices *indices,
                           double *value);

static inline bool hp_is_given_array(const hp_network *network, const hp_token *token) {
    const hp_given *given = token->kind == HP_TOKEN_NAME ? network->names[token->name].given : NULL;
    return given && given->axes > 0 && token[1].kind == HP_TOKEN_OPEN_INDEX;
}

#endif
