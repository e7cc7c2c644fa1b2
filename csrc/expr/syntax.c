/* This file takes a text and its probes through the stages of parsing: tokens, the loops of a
 * network, statements, and what the names imply. */
#include <stdlib.h>
#include <string.h>

#include "expr/implied.h"
#include "expr/network.h"

/* The sources are the equations, at place -1, and then the probes. */
typedef struct {
    const hp_system_text *text;
    hp_syntax *syntax;
    hp_mistake *mistake;
    hp_network network;
    hp_token *typed; /* the tokens before the loops are written out */
    int typed_count;
    int firsts[1 + HP_MAX_PROBES]; /* each source's first token */
} reader;

static const hp_source *source_at(const hp_system_text *text, int place) {
    return place < 0 ? &text->source : &text->probes[place];
}

static hp_status count_bytes(const hp_system_text *text, size_t *bytes, hp_mistake *mistake) {
    size_t in_probes = 0;
    for (int i = 0; i < text->probe_count; i++)
        in_probes += text->probes[i].length;
    *bytes = text->source.length + in_probes;
    if (text->source.length <= HP_MAX_TEXT_BYTES && in_probes <= HP_MAX_TEXT_BYTES)
        return HP_OK;
    const bool in_text = text->source.length > HP_MAX_TEXT_BYTES;
    hp_mistake_hint(mistake, "give a part that repeats a name, and write it once");
    return hp_refuse(mistake, in_text ? HP_MAX_TEXT_BYTES : -1,
                     "the %s are longer than 1 MB (%d bytes)",
                     in_text ? "equations" : "chart's expressions", HP_MAX_TEXT_BYTES);
}

/* Only a name such as dx or x_ gives two names, and that takes at least two bytes. An element such
 * as dẋ[1] gives three. */
static size_t most_names(const hp_system_text *text, size_t bytes) {
    bool has_indices = false;
    for (int place = -1; place < text->probe_count; place++) {
        const hp_source *source = source_at(text, place);
        has_indices |= source->text && strpbrk(source->text, "[{");
    }
    return bytes + (size_t)text->offered_count + (has_indices ? 3 * (size_t)HP_MAX_ELEMENTS : 0);
}

static hp_status tokenize(reader *self, int place) {
    hp_token *tokens = self->typed + self->typed_count;
    self->firsts[place + 1] = self->typed_count;
    HP_TRY(hp_tokenize(source_at(self->text, place), &self->syntax->names, tokens, self->mistake));
    while (self->typed[self->typed_count++].kind != HP_TOKEN_END)
        continue;
    return HP_OK;
}

static hp_status expand(reader *self, int place) {
    const hp_token *tokens = self->typed + self->firsts[place + 1];
    self->firsts[place + 1] = self->syntax->token_count;
    if (place < 0)
        HP_TRY(hp_network_survey(&self->network, tokens));
    return hp_network_expand(&self->network, tokens);
}

static hp_status parse(reader *self, int place) {
    hp_token *tokens = self->syntax->tokens + self->firsts[place + 1];
    hp_parser parser = {source_at(self->text, place),
                        self->syntax,
                        self->mistake,
                        tokens,
                        .is_map = self->text->is_map,
                        .is_literal = self->text->is_literal,
                        .in_probe = place >= 0};
    return hp_parse_source(&parser, self->text, tokens, place);
}

/* Takes each source through one stage. */
static hp_status run_stage(reader *self, hp_status stage(reader *, int)) {
    for (int place = -1; place < self->text->probe_count; place++) {
        self->mistake->probe = place;
        const hp_status status = source_at(self->text, place)->text ? stage(self, place) : HP_OK;
        if (status != HP_OK && place < 0)
            hp_explain_title(&self->text->source, self->mistake);
        HP_TRY(status);
    }
    self->mistake->probe = -1;
    return HP_OK;
}

/* A token takes at least one byte. */
static hp_status read_tokens(reader *self, size_t bytes) {
    self->typed = calloc(bytes + 1 + (size_t)self->text->probe_count, sizeof *self->typed);
    hp_status status = HP_OK;
    const size_t names = most_names(self->text, bytes);
    self->syntax->forms = calloc(names + HP_RESERVED_NAMES, sizeof *self->syntax->forms);
    if (!self->typed || !self->syntax->forms || !hp_names_init(&self->syntax->names, names))
        status = hp_fail_memory(&self->mistake->error, "the equations");
    if (status == HP_OK)
        status = run_stage(self, tokenize);
    if (status == HP_OK)
        status = run_stage(self, expand);
    free(self->network.names);
    free(self->typed);
    return status;
}

/* Allocates the syntax for the worst case, so that no array has to grow. A token gives at most two
 * items, and a statement takes at least two tokens. */
static bool allocate(hp_syntax *syntax) {
    const size_t tokens = (size_t)syntax->token_count;
    syntax->items = calloc(2 * tokens, sizeof *syntax->items);
    syntax->statements = calloc(tokens / 2 + 1, sizeof *syntax->statements);
    return syntax->items && syntax->statements;
}

hp_status hp_syntax_parse(const hp_system_text *text, hp_syntax *syntax, hp_mistake *mistake) {
    *syntax = (hp_syntax){.index = -1};
    reader self = {text, syntax, mistake, .network = {text, syntax, .mistake = mistake}};
    size_t bytes = 0;
    HP_TRY(count_bytes(text, &bytes, mistake));
    HP_TRY(read_tokens(&self, bytes));
    if (!allocate(syntax))
        return hp_fail_memory(&mistake->error, "the equations");
    HP_TRY(run_stage(&self, parse));
    if (!text->is_literal)
        HP_TRY(hp_read_implied(text, syntax, mistake));
    return hp_wrap_indices(syntax, mistake);
}

bool hp_mentions_names(const hp_syntax *syntax, const hp_statement *statement) {
    for (int i = statement->first_item; i < statement->end_item; i++) {
        const hp_item *item = &syntax->items[i];
        if (item->kind == HP_ITEM_CALL || item->kind == HP_ITEM_START || item->token->is_number ||
            (item->kind == HP_ITEM_NAME && item->token->name != HP_NAME_PI))
            return true;
    }
    return false;
}

void hp_syntax_free(hp_syntax *syntax) {
    hp_names_free(&syntax->names);
    free(syntax->tokens);
    free(syntax->items);
    free(syntax->forms);
    free(syntax->statements);
    *syntax = (hp_syntax){0};
}
