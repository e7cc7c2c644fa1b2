/* A libFuzzer target for the equation language, from text to kernel source.
 *
 * An input is a system's text and then its probes', with a byte 0x1e between two texts. A first
 * byte M makes it a map. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "expr/lexer.h"
#include "fuzz.h"

enum { SEPARATOR = 0x1e, MOST_TEXTS = 8 };
/* A short text can make a large network, whose checks would take up the whole run. */
enum { MOST_NODES_CHECKED = 5000, MOST_VARIABLES_CHECKED = 200 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The size of the character of UTF-8 that begins here, or zero. */
static size_t valid_size(const char *text, size_t left) {
    static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
    const size_t size = (size_t)hp_character_size(*text);
    const unsigned char lead = (unsigned char)*text;
    if (size > left || (lead & 0xc0) == 0x80 || lead > 0xf4)
        return 0;
    for (size_t i = 1; i < size; i++)
        if ((text[i] & 0xc0) != 0x80)
            return 0;
    const unsigned code = hp_character_code(text);
    return code >= least[size] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? size : 0;
}

static bool is_utf8(const char *text) {
    size_t left = strlen(text);
    for (size_t size; left && (size = valid_size(text, left)); left -= size)
        text += size;
    return left == 0;
}

/* Stands in for Unicode's tables, with a letter that folds to nothing shorter, one that folds to
 * ASCII, a subscript that cannot begin a name, and some letters and marks with dots. */
static bool fold(const char *bytes, size_t length, bool continues, hp_text *folded) {
    for (const char *at = bytes; at < bytes + length; at += hp_character_size(*at)) {
        const unsigned code = hp_character_code(at);
        const bool is_subscript = code >= 0x2080 && code <= 0x2089;
        const bool is_dotted = code == 0x17c || code == 0x1e8b || code == 0x1e8d ||
                               ((code == 0x307 || code == 0x20db) && (continues || at > bytes));
        if (is_subscript && (continues || at > bytes))
            hp_text_printf(folded, "%u", code - 0x2080);
        else if (code == 0x1d465)
            hp_text_printf(folded, "x");
        else if (code == 0x3300)
            hp_text_printf(folded, "アパート");
        else if (code < 0x80 || is_dotted || (code >= 0x391 && code <= 0x4ff) || code >= 0x3041)
            hp_text_append(folded, at, (size_t)hp_character_size(*at));
        else
            return false;
    }
    return true;
}

/* Python hands over valid UTF-8. The copy has no spare byte, so a read past its end is caught. */
static hp_source source_of(const uint8_t *data, size_t length) {
    char *text = calloc(length + 1, 1);
    memcpy(text, data, length);
    for (size_t i = 0; i < length; i += valid_size(text + i, length - i))
        if (!valid_size(text + i, length - i))
            text[i] = ' ';
    return (hp_source){text, length, fold};
}

/* Returns the number of texts. An empty section, symbol or strobe is absent. */
static int split(const uint8_t *data, size_t size, hp_source sources[MOST_TEXTS]) {
    int count = 0;
    for (size_t from = 0, to = 0; to <= size && count < MOST_TEXTS; to++)
        if (to == size || data[to] == SEPARATOR) {
            const bool is_absent = to == from && count > 0 && count <= HP_PROBE_OBSERVED;
            sources[count++] = is_absent ? (hp_source){0} : source_of(data + from, to - from);
            from = to + 1;
        }
    return count;
}

static void check_mistake(const hp_system_text *text, const hp_mistake *mistake) {
    REQUIRE(mistake->error.status == HP_ERROR_EQUATION);
    REQUIRE(mistake->error.message[0] && is_utf8(mistake->error.message));
    REQUIRE(mistake->hint[0] && is_utf8(mistake->hint));
    REQUIRE(mistake->probe >= -1 && mistake->probe < text->probe_count);
    const hp_source *source = mistake->probe < 0 ? &text->source : &text->probes[mistake->probe];
    if (strstr(mistake->error.message, "an angle has a delay")) /* which has no single place */
        return;
    REQUIRE(source->text && mistake->offset >= 0 && (size_t)mistake->offset <= source->length);
    REQUIRE((source->text[mistake->offset] & 0xc0) != 0x80);
}

static int count_names(const hp_system *system, hp_name_list list) {
    const char *names = hp_system_names(system, list);
    REQUIRE(is_utf8(names));
    int count = 0;
    for (; *names; names++)
        count += *names == ' ';
    return count;
}

static void interpret(const hp_system *system, hp_inputs inputs) {
    const size_t n = (size_t)system->shape.variables;
    const hp_points point = {1, inputs.state, &inputs.time, inputs.parameters};
    double *vector = calloc(n, sizeof *vector), *matrix = calloc(n * n, sizeof *matrix);
    double *scratch = calloc(hp_system_scratch_count(system), sizeof *scratch);
    hp_error error;
    REQUIRE(hp_system_rhs(system, &point, vector, &error) == HP_OK);
    REQUIRE(hp_system_jacobian(system, &point, matrix, &error) == HP_OK);
    vector[0] = NAN;
    REQUIRE(hp_system_start(system, inputs.parameters, vector, &error) == HP_OK);
    const hp_model model = {system, inputs.parameters, scratch, NULL};
    hp_model_sides(&model, 0, inputs.state, vector);
    hp_model_branches(&model);
    hp_model_moments(&model, inputs.state);
    bool holds[HP_MAX_RESETS];
    hp_model_conditions(&model, 0, inputs.state, holds);
    for (int reset = 0; reset < system->shape.resets; reset++)
        hp_model_reset(&model, reset, 0, vector);
    hp_model_magnitudes(&model, 0, inputs.state, vector);
    hp_model_jacobian(&model, 0, inputs.state, matrix);
    hp_model_role_values(&model);
    hp_model_strobe(&model);
    hp_model_delays(&model);
    free(vector);
    free(matrix);
    free(scratch);
}

/* The source for adaptive steps watches switches and features, and that for stiff ones has more. */
static void generate_for_flow(const hp_system *system, bool is_stiff) {
    hp_code *code;
    hp_error error;
    REQUIRE(hp_code_create(system, (hp_code_options){true, is_stiff}, &code, &error) == HP_OK);
    REQUIRE(strstr(hp_code_source(code), "#define HP_SWITCHES") != NULL);
    hp_code_free(code);
}

static void check_system(hp_system *system, size_t size) {
    const hp_system_shape shape = hp_system_describe(system);
    REQUIRE(count_names(system, HP_VARIABLE_NAMES) == shape.variables);
    REQUIRE(count_names(system, HP_PARAMETER_NAMES) == shape.parameters);
    if (system->graph.count > MOST_NODES_CHECKED || shape.variables > MOST_VARIABLES_CHECKED)
        return;
    double *parameters = calloc((size_t)shape.parameters + 1, sizeof *parameters);
    double *state = calloc((size_t)shape.variables, sizeof *state);
    for (int i = 0; i < shape.parameters; i++)
        parameters[i] = isnan(system->defaults[i]) ? 1.37 : system->defaults[i];
    for (int i = 0; i < shape.variables; i++)
        state[i] = cos(1 + 5 * i);
    const hp_inputs inputs = {parameters, state, 0.83,
                              .column = (int)(size % (size_t)shape.variables)};
    interpret(system, inputs);
    if (!shape.is_map)
        generate_for_flow(system, size % 2 && shape.delays == 0 &&
                                      shape.variables <= HP_MOST_STIFF_VARIABLES);
    hp_code *code;
    hp_error error;
    REQUIRE(hp_code_create(system, (hp_code_options){0}, &code, &error) == HP_OK);
    compare_with_kernel(system, code, inputs);
    hp_code_free(code);
    free(parameters);
    free(state);
}

static void check_as_name(const hp_source *source) {
    hp_text spelling = {0};
    hp_canonical_name(source, &spelling);
    REQUIRE(!spelling.failed && is_utf8(spelling.data));
    hp_text_free(&spelling);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const offered[] = {"k", "ω", "x", "t", "A"};
    static const double numbers[] = {NAN, 3, 0, 1, 2, 0.5, 0, 1, 0, 3, -1};
    static const hp_given given[] = {{numbers, 0, {0}},
                                     {numbers + 1, 0, {0}},
                                     {numbers, 0, {0}},
                                     {numbers, 0, {0}},
                                     {numbers + 2, 2, {3, 3}}};
    const bool is_map = size > 0 && data[0] == 'M';
    hp_source sources[MOST_TEXTS] = {0};
    const int count = split(data + is_map, size - is_map, sources);
    const bool is_literal = size % 16 == 15;
    const hp_system_text text = {sources[0], is_map,      offered,   5,
                                 given,      sources + 1, count - 1, is_literal};
    hp_system *system;
    hp_mistake mistake;
    if (hp_system_create(&text, &system, &mistake) == HP_OK)
        check_system(system, size);
    else
        check_mistake(&text, &mistake);
    hp_system_free(system);
    if (size < 32)
        check_as_name(&sources[0]);
    for (int i = 0; i < count; i++)
        free((char *)sources[i].text);
    return 0;
}
