/* This file finds what the indices of a network may refer to, before its loops are written out. */
#include <stdlib.h>
#include <string.h>

#include "expr/network.h"

static void note_given(hp_network *network) {
    const hp_system_text *text = network->text;
    for (int i = 0; text->given && i < text->offered_count; i++) {
        const int name = hp_names_find(&network->syntax->names, text->offered[i]);
        if (name >= 0)
            network->names[name].given = &text->given[i];
        network->offers_elements |= strchr(text->offered[i], '[') != NULL;
    }
}

static void note_definitions(hp_network *network, const hp_token *token) {
    for (bool begins = true, in_reset = false; token->kind != HP_TOKEN_END; token++) {
        if (begins && token->kind == HP_TOKEN_NAME && !token->primes &&
            token[1].kind == HP_TOKEN_ASSIGN && !network->names[token->name].definition)
            network->names[token->name].definition = token + 2;
        in_reset = token->kind == HP_TOKEN_COLON || (in_reset && token->kind != HP_TOKEN_BREAK);
        begins = token->kind == HP_TOKEN_BREAK || (token->kind == HP_TOKEN_COMMA && !in_reset);
        network->has_loops |= token->kind == HP_TOKEN_FOR;
    }
}

/* The n of a left side such as x[n+1] = ..., on a line that has no loop over n. Otherwise -1. */
static int find_time_index(const hp_token *token) {
    for (int found = -1;; token++) {
        if (hp_token_ends_statement(token) && (found >= 0 || token->kind == HP_TOKEN_END))
            return found;
        if (token->kind != HP_TOKEN_NAME)
            continue;
        if (token[1].kind == HP_TOKEN_PLUS && token[2].kind == HP_TOKEN_NUMBER &&
            (token[3].kind == HP_TOKEN_CLOSE || token[3].kind == HP_TOKEN_CLOSE_INDEX) &&
            !token[3].primes && token[4].kind == HP_TOKEN_ASSIGN)
            found = token->name;
        else if (token->name == found && token[1].kind == HP_TOKEN_IN)
            found = -1;
    }
}

hp_status hp_network_survey(hp_network *network, const hp_token *tokens) {
    network->name_count = network->syntax->names.count;
    network->names = calloc((size_t)network->name_count, sizeof *network->names);
    if (!network->names)
        return hp_fail_memory(&network->mistake->error, "the equations");
    note_given(network);
    note_definitions(network, tokens);
    network->time_index = network->text->is_map ? find_time_index(tokens) : -1;
    return HP_OK;
}
