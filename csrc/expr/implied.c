/* This file surveys how a text uses each name, which decides whether the name's spelling can imply
 * an equation or a start. */
#include "expr/implied.h"

#include <stdlib.h>

static void note_left_side(hp_usage *usage, const hp_statement *statement) {
    if (statement->kind == HP_STATEMENT_EQUATION ||
        (statement->kind == HP_STATEMENT_DEFINITION && !usage->definition))
        usage->definition = statement;
    usage->is_set |= statement->kind == HP_STATEMENT_START ||
                     statement->kind == HP_STATEMENT_PERIOD ||
                     statement->kind == HP_STATEMENT_ASSIGNMENT;
}

static void note_usage(hp_survey *survey, const hp_system_text *text) {
    const hp_syntax *syntax = survey->syntax;
    for (int i = 0; i < syntax->statement_count; i++) {
        const hp_statement *statement = &syntax->statements[i];
        if (statement->kind == HP_STATEMENT_PROBE)
            continue;
        note_left_side(&survey->usage[statement->name], statement);
        for (int k = statement->first_item; k < statement->end_item; k++)
            if (syntax->items[k].kind == HP_ITEM_NAME || syntax->items[k].kind == HP_ITEM_DELAY)
                survey->usage[syntax->items[k].token->name].is_used = true;
    }
    for (int i = 0; i < text->offered_count; i++) {
        const int name = hp_names_find(&syntax->names, text->offered[i]);
        if (name >= 0)
            survey->usage[name].is_offered = true;
    }
}

hp_status hp_read_implied(const hp_system_text *text, hp_syntax *syntax, hp_mistake *mistake) {
    /* Each statement may bring one new name, as dzdt brings z. */
    const size_t most_names = (size_t)syntax->names.count + (size_t)syntax->statement_count;
    hp_survey survey = {syntax, mistake, calloc(most_names, sizeof(hp_usage)), text->is_map};
    if (!survey.usage)
        return hp_fail_memory(&mistake->error, "the equations");
    note_usage(&survey, text);
    hp_status status = hp_imply_equations(&survey);
    if (status == HP_OK)
        status = hp_imply_starts(&survey);
    free(survey.usage);
    return status;
}
