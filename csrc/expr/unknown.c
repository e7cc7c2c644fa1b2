/* This file words the errors and hints for a name that has no meaning where it stands. */
#include <string.h>

#include "base/text.h"
#include "expr/nearest.h"
#include "expr/notation.h"
#include "expr/scope.h"

static hp_meaning role_of(const hp_scope *scope, const char *spelling) {
    const int name = hp_names_find(&scope->syntax->names, spelling);
    return name < 0 ? HP_MEANS_NOTHING : scope->bindings[name].meaning;
}

/* Sets a hint that suggests the nearest name, if any is near, and then gives the advice. */
static void suggest(const hp_scope *scope, const hp_nearest *nearest, const char *advice) {
    char question[256];
    hp_nearest_describe(nearest, question, sizeof question);
    hp_mistake_hint(scope->mistake, "%s%s%s", question, nearest->best ? " Otherwise, " : "",
                    advice);
}

static hp_nearest nearest_name(const hp_scope *scope, int name, bool variables_only) {
    hp_nearest nearest = {.typed = hp_syntax_spelling(scope->syntax, name)};
    for (int other = scope->syntax->names.count - 1; other >= 0; other--) {
        const hp_meaning meaning = scope->bindings[other].meaning;
        if (other != name &&
            (variables_only ? meaning == HP_MEANS_VARIABLE : meaning != HP_MEANS_NOTHING))
            hp_nearest_offer(&nearest, hp_syntax_spelling(scope->syntax, other));
    }
    return nearest;
}

/* Recognises xz as x*z. */
static bool suggest_product(const hp_scope *scope, hp_label name) {
    for (size_t cut = 1; name.text[cut]; cut++) {
        hp_label head = name;
        head.text[cut] = '\0';
        if (role_of(scope, head.text) && role_of(scope, name.text + cut)) {
            hp_mistake_hint(scope->mistake, "a product needs a *: did you mean %s*%s?", head.text,
                            name.text + cut);
            return true;
        }
    }
    return false;
}

/* Recognises a definition such as dz = ... that may be meant as the equation of this name. */
static bool suggest_equation(const hp_scope *scope, int name) {
    for (int other = 0; other < scope->syntax->names.count; other++) {
        const hp_statement *definition = scope->bindings[other].definition;
        hp_reading reading = {0};
        while (definition && definition->kind == HP_STATEMENT_DEFINITION &&
               hp_next_reading(hp_syntax_spelling(scope->syntax, other),
                               ~(unsigned)HP_NOTATION_START, &reading))
            if (strcmp(reading.stem, hp_syntax_spelling(scope->syntax, name)) == 0) {
                hp_mistake_hint(
                    scope->mistake,
                    "if %s = ... is its equation, write %s for %s; otherwise, define it",
                    hp_scope_label(scope, other, 0).text,
                    hp_scope_label(scope, name, reading.primes).text,
                    hp_scope_label(scope, other, 0).text);
                return true;
            }
    }
    return false;
}

/* Sets the hint if the name comes from a habit of another notation. */
static bool suggest_notation(const hp_scope *scope, const hp_token *token) {
    const char *name = hp_syntax_spelling(scope->syntax, token->name);
    hp_op op;
    if (hp_op_find_function(name, &op))
        hp_mistake_hint(scope->mistake, "the function takes parentheses: %s(x)", name);
    else if (name[0] == 'd' && token[1].kind == HP_TOKEN_DIVIDE &&
             role_of(scope, name + 1) == HP_MEANS_VARIABLE)
        hp_mistake_hint(
            scope->mistake, "on a right side, write %s for the derivative",
            hp_scope_label(scope, hp_names_find(&scope->syntax->names, name + 1), 1).text);
    else if ((name[0] == 'e' || name[0] == 'E') && !name[1] && token[1].kind == HP_TOKEN_POWER)
        hp_mistake_hint(scope->mistake, "%s is an ordinary name; write exp(x) for e^x", name);
    else if (token != scope->syntax->tokens && token[-1].kind == HP_TOKEN_NUMBER)
        hp_mistake_hint(scope->mistake,
                        "a number takes no unit or suffix; if %s is a factor, give it a value",
                        hp_scope_label(scope, token->name, 0).text);
    else
        return false;
    return true;
}

static void explain_prime(const hp_scope *scope, const hp_token *token) {
    const hp_binding *binding = &scope->bindings[token->name];
    const hp_label name = hp_scope_label(scope, token->name, 0);
    if (binding->meaning == HP_MEANS_VARIABLE)
        hp_mistake_hint(scope->mistake, "the equation of %s goes up to %s", name.text,
                        hp_scope_label(scope, token->name, binding->definition->primes).text);
    else
        hp_mistake_hint(scope->mistake, "only a variable takes a prime, and %s has no equation",
                        name.text);
}

/* Sets the hint if the text has this name only with indices. */
static bool suggest_index(const hp_scope *scope, int name) {
    const char *stem = hp_syntax_spelling(scope->syntax, name);
    for (int other = 0; other < scope->syntax->names.count; other++) {
        const char *element = hp_syntax_spelling(scope->syntax, other);
        if (scope->bindings[other].definition && strncmp(element, stem, strlen(stem)) == 0 &&
            element[strlen(stem)] == '[') {
            hp_mistake_hint(scope->mistake, "give it an index, as in %s",
                            hp_scope_label(scope, other, 0).text);
            return true;
        }
    }
    return false;
}

void hp_scope_explain_unknown(const hp_scope *scope, const hp_token *token) {
    const hp_label name = hp_scope_label(scope, token->name, token->primes);
    if (scope->bindings[token->name].meaning == HP_MEANS_FUNCTION && !token->primes) {
        hp_mistake_hint(scope->mistake, "give it its arguments, as in %s(x)", name.text);
        (void)hp_refuse(scope->mistake, token->offset, "%s is a function", name.text);
        return;
    }
    if (scope->bindings[token->name].meaning != HP_MEANS_NOTHING) {
        explain_prime(scope, token);
    } else if (!suggest_index(scope, token->name) && !suggest_notation(scope, token) &&
               !suggest_equation(scope, token->name) && !suggest_product(scope, name)) {
        const hp_nearest nearest = nearest_name(scope, token->name, token->primes > 0);
        const bool in_probe = scope->mistake->probe >= 0;
        suggest(scope, &nearest,
                in_probe        ? "use the system's variables, parameters and named expressions"
                : token->primes ? "add its equation"
                                : "give this parameter a value, in the text or in params=");
    }
    (void)hp_refuse(scope->mistake, token->offset, "%s is not defined: it has no value or equation",
                    name.text);
}

/* Sets the hint if the name is a well-known function that the language lacks, and says how to write
 * it. Suggesting the nearest name would often lead to a different function. */
static bool suggest_equivalent(const hp_scope *scope, const hp_token *token) {
    static const char *const equivalents[][2] = {
        {"sgn", "sign(x)"},
        {"sec", "1/cos(x)"},
        {"csc", "1/sin(x)"},
        {"cot", "1/tan(x)"},
        {"sech", "1/cosh(x)"},
        {"csch", "1/sinh(x)"},
        {"coth", "1/tanh(x)"},
        {"asinh", "log(x + sqrt(x^2 + 1))"},
        {"acosh", "log(x + sqrt(x^2 - 1))"},
        {"atanh", "log((1 + x)/(1 - x))/2"},
        {"sinc", "where(x == 0, 1, sin(x)/x)"},
        {"log2", "log(x)/log(2)"},
        {"ceil", "-floor(-x)"},
        {"piecewise", "where(x < 0, a, b)"},
    };
    for (size_t i = 0; i < sizeof equivalents / sizeof *equivalents; i++)
        if (hp_is_spelt(hp_syntax_spelling(scope->syntax, token->name), equivalents[i][0])) {
            hp_mistake_hint(scope->mistake, "write it as %s", equivalents[i][1]);
            return true;
        }
    return false;
}

static void suggest_function(const hp_scope *scope, const hp_token *token) {
    hp_nearest nearest = nearest_name(scope, token->name, false);
    hp_text advice = {0};
    hp_text_printf(&advice, "write * for a product. The functions are");
    hp_nearest_offer(&nearest, "where");
    for (hp_op op = HP_OP_FIRST_FUNCTION; op < HP_OP_COUNT; op++) {
        hp_nearest_offer(&nearest, hp_operators[op].name);
        hp_text_printf(&advice, " %s", hp_operators[op].name);
    }
    hp_text_printf(&advice, " and where(x < 0, a, b)");
    suggest(scope, &nearest, advice.failed ? "write * for a product" : advice.data);
    hp_text_free(&advice);
}

static void explain_unknown_function(const hp_scope *scope, const hp_token *token) {
    if (!suggest_equivalent(scope, token))
        suggest_function(scope, token);
    (void)hp_refuse(scope->mistake, token->offset, "unknown function %s",
                    hp_scope_label(scope, token->name, token->primes).text);
}

/* Whether the parentheses after a variable look like x(t), x(n - 1) or x(0). */
static bool is_index(const hp_scope *scope, const hp_token *first) {
    if (first->kind == HP_TOKEN_NUMBER)
        return first[1].kind == HP_TOKEN_CLOSE;
    return first->kind == HP_TOKEN_NAME &&
           (first->name == HP_NAME_TIME ||
            scope->bindings[first->name].meaning == HP_MEANS_NOTHING);
}

void hp_scope_explain_false_call(const hp_scope *scope, const hp_token *token) {
    const hp_meaning meaning = scope->bindings[token->name].meaning;
    const hp_label name = hp_scope_label(scope, token->name, token->primes);
    if (meaning == HP_MEANS_NOTHING) {
        explain_unknown_function(scope, token);
    } else if (meaning == HP_MEANS_VARIABLE && is_index(scope, token + 2)) {
        hp_mistake_hint(scope->mistake,
                        "write %s alone for its present value, %s(t - tau) for a delay in a flow, "
                        "or %s*(...) for a product",
                        name.text, name.text, name.text);
        (void)hp_refuse(scope->mistake, token[1].offset, "the variable %s takes no argument",
                        name.text);
    } else {
        hp_mistake_hint(scope->mistake,
                        "write %s*(...) for a product, or define a function: %s(x) = ..., or for a "
                        "delay %s(t) = ...",
                        name.text, name.text, name.text);
        (void)hp_refuse(scope->mistake, token[1].offset,
                        "%s is not a function, and this may not be a product", name.text);
    }
}

void hp_scope_explain_needless_time(const hp_scope *scope, const hp_token *token) {
    const hp_label name = hp_scope_label(scope, token->name, 0);
    hp_mistake_hint(scope->mistake, "write %s alone for the constant, or %s*t for a product",
                    name.text, name.text);
    (void)hp_refuse(scope->mistake, token->offset, "%s does not change with t", name.text);
}

void hp_scope_explain_no_variable(const hp_scope *scope, const hp_statement *statement) {
    const hp_nearest nearest = nearest_name(scope, statement->name, true);
    if (scope->bindings[statement->name].meaning == HP_MEANS_VARIABLE)
        hp_mistake_hint(scope->mistake,
                        "a variable has fewer primes than its equation's left side");
    else if (!suggest_equation(scope, statement->name))
        suggest(scope, &nearest, "add its equation");
    (void)hp_refuse(scope->mistake, statement->offset, "%s is not a variable, so it has no %s",
                    hp_scope_label(scope, statement->name, statement->primes).text,
                    statement->kind == HP_STATEMENT_START    ? "start"
                    : statement->kind == HP_STATEMENT_PERIOD ? "period"
                                                             : "reset");
}

void hp_scope_explain_lost_equation(const hp_scope *scope, const hp_statement *definition) {
    const hp_primed_name rate = definition->subject;
    const hp_label name = hp_scope_label(scope, definition->name, 0);
    const hp_label stem = hp_scope_label(scope, rate.name, 0);
    const hp_label primed = hp_scope_label(scope, rate.name, rate.primes);
    const bool is_variable = scope->bindings[rate.name].meaning == HP_MEANS_VARIABLE;
    if (is_variable)
        hp_mistake_hint(scope->mistake,
                        "remove one of the two; to observe the derivative, write %s = %s",
                        name.text, primed.text);
    else
        hp_mistake_hint(scope->mistake, "for the start of %s write %s(0) = ..., or else rename %s",
                        stem.text, stem.text, name.text);
    (void)hp_refuse(scope->mistake, definition->offset, "%s reads as %s, but %s %s", name.text,
                    primed.text, stem.text,
                    is_variable ? "has another equation" : "is defined as a constant");
}
