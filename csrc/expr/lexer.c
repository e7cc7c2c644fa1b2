/* This file reads the tokens of a text: its numbers, names, superscripts and signs. */
#include "expr/lexer.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "expr/characters.h"
#include "expr/operators.h"

enum { LETTER_CACHE_SIZE = 251 };

typedef struct {
    const hp_source *source;
    hp_names *names;
    hp_mistake *mistake;
    const char *at;
    int depth;             /* of parentheses */
    hp_text typed, folded; /* the current token as it was typed, and in NFKC form */
    /* A cache of the non-ASCII letters that `source->fold` has accepted, since that call is
     * slow. */
    uint64_t letters[LETTER_CACHE_SIZE];
    bool in_when;   /* whether the current statement began with `when` */
    int loop_depth; /* that of the `for` whose ranges are being read, or -1 */
} lexer;

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}
static bool is_ascii(char c) {
    return (unsigned char)c < 0x80;
}
static int offset_of(const lexer *lex) {
    return (int)(lex->at - lex->source->text);
}
static bool at_end(const lexer *lex) {
    return (size_t)offset_of(lex) == lex->source->length;
}

static hp_status check_memory(lexer *lex) {
    if (lex->typed.failed || lex->folded.failed || lex->names->pool.failed)
        return hp_fail_memory(&lex->mistake->error, "the equations");
    return HP_OK;
}

/* Whether a colon or a prime stands here between two digits. Text copied from some PDF files has
 * 0:5 for 0.5, and the Swiss write a thousand as 1'000. */
static bool at_mark_in_number(const lexer *lex) {
    return (*lex->at == ':' || hp_sign_at(lex->at).kind == HP_SIGN_PRIME) && offset_of(lex) > 0 &&
           is_digit(lex->at[-1]) && is_digit(lex->at[hp_character_size(*lex->at)]);
}

static hp_status refuse_character(lexer *lex) {
    const int size = hp_character_size(*lex->at);
    enum { ASCII_DELETE = 0x7f, NO_BREAK_SPACE = 0xa0 }; /* nothing between these two is visible */
    const unsigned code = hp_character_code(lex->at);
    HP_TRY(check_memory(lex));
    hp_mistake_hint(lex->mistake, "%s",
                    at_mark_in_number(lex) ? "a number has one decimal point and no other mark, as "
                                             "in 0.5 or 1000; a range of values goes in the sweep"
                                           : hp_sign_advice(lex->at));
    if (*lex->at == '$' || (*lex->at == '\\' && lex->at[1] > ' '))
        return hp_refuse(lex->mistake, offset_of(lex), "this looks like LaTeX, which is not read");
    if (code > ' ' && code < ASCII_DELETE)
        return hp_refuse(lex->mistake, offset_of(lex), "unexpected character %c", *lex->at);
    return hp_refuse(lex->mistake, offset_of(lex), "unexpected character %.*s%sU+%04X",
                     code > NO_BREAK_SPACE ? size : 0, lex->at, code > NO_BREAK_SPACE ? ", " : "",
                     code);
}

static int copy_digits(lexer *lex) {
    const size_t count = strspn(lex->at, "0123456789");
    hp_text_append(&lex->typed, lex->at, count);
    lex->at += count;
    return (int)count;
}

/* Reads the e-3 of 1e-3, if there is one. */
static long read_exponent(lexer *lex) {
    enum { BEYOND_ANY_DOUBLE = 10 * HP_MAX_TEXT_BYTES };
    if (*lex->at != 'e' && *lex->at != 'E')
        return 0;
    const hp_sign sign = hp_sign_at(lex->at + 1);
    const bool is_signed =
        sign.kind == HP_SIGN_TOKEN && (sign.value == HP_TOKEN_MINUS || sign.value == HP_TOKEN_PLUS);
    const char *digits = lex->at + 1 + (is_signed ? sign.size : 0);
    if (!is_digit(*digits))
        return 0;
    long exponent = 0;
    for (lex->at = digits; is_digit(*lex->at); lex->at++)
        if (exponent < BEYOND_ANY_DOUBLE)
            exponent = 10 * exponent + (*lex->at - '0');
    return is_signed && sign.value == HP_TOKEN_MINUS ? -exponent : exponent;
}

/* Reads a number. It hands 1.25 to strtod as 125e-2, because the decimal point that strtod expects
 * depends on the locale. */
static hp_status read_number(lexer *lex, hp_token *token) {
    int decimals = 0;
    lex->typed.length = 0;
    copy_digits(lex);
    if (*lex->at == '.' && !(lex->loop_depth >= 0 && lex->at[1] == '.')) {
        lex->at++;
        decimals = copy_digits(lex);
    }
    hp_text_printf(&lex->typed, "e%ld", read_exponent(lex) - decimals);
    HP_TRY(check_memory(lex));
    token->kind = HP_TOKEN_NUMBER;
    token->value = strtod(lex->typed.data, NULL);
    return HP_OK;
}

static hp_status read_superscript(lexer *lex, hp_token *token) {
    hp_sign sign = hp_sign_at(lex->at);
    const int factor = sign.kind == HP_SIGN_RAISED_SIGN ? sign.value : 1;
    if (sign.kind == HP_SIGN_RAISED_SIGN) {
        if (hp_sign_at(lex->at + sign.size).kind != HP_SIGN_RAISED_DIGIT) {
            hp_mistake_hint(lex->mistake, "write the power with ^, as in x^-n");
            return hp_refuse(lex->mistake, token->offset, "a raised sign with no digit after it");
        }
        lex->at += sign.size;
    }
    for (; (sign = hp_sign_at(lex->at)).kind == HP_SIGN_RAISED_DIGIT; lex->at += sign.size)
        token->value = 10 * token->value + factor * sign.value;
    token->kind = HP_TOKEN_SUPERSCRIPT;
    return HP_OK;
}

/* Whether the next character can begin a name or, with `continues`, follow its first letter. */
static bool at_letter(lexer *lex, bool continues) {
    const char c = *lex->at;
    if (is_ascii(c))
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
               (continues && is_digit(c));
    const uint64_t key = 2 * (uint64_t)hp_character_code(lex->at) + continues;
    uint64_t *kept = &lex->letters[key % LETTER_CACHE_SIZE];
    lex->folded.length = 0;
    if (*kept != key && hp_sign_at(lex->at).kind == HP_SIGN_NONE &&
        lex->source->fold(lex->at, (size_t)hp_character_size(c), continues, &lex->folded))
        *kept = key;
    return *kept == key;
}

/* Copies a name's letters into `typed`, and returns whether all of them are ASCII. */
static bool copy_letters(lexer *lex) {
    bool all_ascii = true;
    lex->typed.length = 0;
    for (; lex->typed.length <= HP_MAX_NAME_BYTES; lex->at += hp_character_size(*lex->at)) {
        if (at_letter(lex, true)) {
            hp_text_append(&lex->typed, lex->at, (size_t)hp_character_size(*lex->at));
            all_ascii &= is_ascii(*lex->at);
        } else if (is_ascii(*lex->at) || hp_sign_at(lex->at).kind != HP_SIGN_INVISIBLE) {
            break;
        }
    }
    return all_ascii;
}

static void read_primes(lexer *lex, hp_token *token) {
    for (hp_sign sign; (sign = hp_sign_at(lex->at)).kind == HP_SIGN_PRIME; lex->at += sign.size)
        token->primes += sign.value;
}

static hp_status read_name(lexer *lex, hp_token *token) {
    const bool all_ascii = copy_letters(lex);
    HP_TRY(check_memory(lex));
    if (lex->typed.length > HP_MAX_NAME_BYTES) {
        hp_mistake_hint(lex->mistake, "choose a shorter one");
        return hp_refuse(lex->mistake, token->offset, "this name is longer than %d bytes",
                         HP_MAX_NAME_BYTES);
    }
    lex->folded.length = 0;
    const bool is_folded =
        !all_ascii && hp_names_find(lex->names, lex->typed.data) < 0 &&
        lex->source->fold(lex->typed.data, lex->typed.length, false, &lex->folded);
    HP_TRY(check_memory(lex));
    const char *spelling = is_folded ? lex->folded.data : lex->typed.data;
    token->kind = HP_TOKEN_NAME;
    token->name = hp_names_intern(lex->names, spelling);
    read_primes(lex, token);
    return check_memory(lex);
}

/* The length of np., numpy. or math. if a name follows it here, and otherwise 0. */
static size_t module_at(const char *text) {
    static const char *const modules[] = {"np.", "numpy.", "math."};
    for (size_t i = 0; i < sizeof modules / sizeof *modules; i++) {
        const size_t length = strlen(modules[i]);
        if (strncmp(text, modules[i], length) == 0 && text[length] >= 'a' && text[length] <= 'z')
            return length;
    }
    return 0;
}

/* It must be one of our functions, pi or e: a name of the user's own is not the module's. */
static hp_status read_member(lexer *lex, hp_token *token) {
    static const char *const renamed[][2] = {{"maximum", "max"},
                                             {"minimum", "min"},
                                             {"power", "pow"},
                                             {"fabs", "abs"},
                                             {"absolute", "abs"}};
    lex->at += module_at(lex->at);
    copy_letters(lex);
    HP_TRY(check_memory(lex));
    const char *name = lex->typed.data;
    hp_op op;
    for (size_t i = 0; i < sizeof renamed / sizeof *renamed; i++)
        name = strcmp(name, renamed[i][0]) == 0 ? renamed[i][1] : name;
    if (strcmp(name, "e") == 0) {
        token->kind = HP_TOKEN_NUMBER, token->value = M_E;
        return HP_OK;
    }
    if (strcmp(name, "pi") != 0 && !(hp_op_find_function(name, &op) && *lex->at == '(')) {
        hp_mistake_hint(lex->mistake,
                        "of Python's modules, only pi, e and functions such as sin(x) are known");
        return hp_refuse(lex->mistake, token->offset, "unknown function %.*s",
                         hp_quoted_size(name, strlen(name)), name);
    }
    token->kind = HP_TOKEN_NAME, token->name = hp_names_intern(lex->names, name);
    return check_memory(lex);
}

/* Whether a full stop ends a statement here, as it ends a sentence in print. */
static bool at_full_stop(const lexer *lex) {
    if (*lex->at != '.' || lex->depth > 0)
        return false;
    const char *next = lex->at + 1;
    hp_sign sign;
    for (; (sign = hp_sign_at(next)).kind == HP_SIGN_SPACE; next += sign.size)
        continue;
    return !*next || *next == ';' || sign.kind == HP_SIGN_NEWLINE || sign.kind == HP_SIGN_COMMENT;
}

static void skip_blanks(lexer *lex) {
    bool in_comment = false;
    while (!at_end(lex)) {
        const hp_sign sign = hp_sign_at(lex->at);
        if (sign.kind == HP_SIGN_NEWLINE) {
            if (lex->depth == 0)
                break;
            in_comment = false;
        } else if (sign.kind == HP_SIGN_COMMENT) {
            in_comment = true;
        } else if (!in_comment && sign.kind != HP_SIGN_SPACE && sign.kind != HP_SIGN_INVISIBLE &&
                   !at_full_stop(lex)) {
            break;
        }
        lex->at += sign.size;
    }
}

/* Reads one of the signs that only a loop has, and returns whether there is one. */
static bool read_loop_sign(lexer *lex, hp_token *token) {
    static const struct {
        const char *text;
        hp_token_kind kind;
    } signs[] = {{"...", HP_TOKEN_RANGE}, {"..", HP_TOKEN_RANGE}, {"…", HP_TOKEN_RANGE},
                 {":", HP_TOKEN_RANGE},   {"∈", HP_TOKEN_IN},     {"in ", HP_TOKEN_IN}};
    for (size_t i = 0; lex->loop_depth >= 0 && i < sizeof signs / sizeof *signs; i++)
        if (strncmp(lex->at, signs[i].text, strlen(signs[i].text)) == 0) {
            token->kind = signs[i].kind;
            lex->at += strlen(signs[i].text);
            return true;
        }
    return false;
}

/* Two names never stand side by side otherwise, so `for` stays free as a name. Its loop ends with
 * the line, or with the sum. */
static void follow_loop(lexer *lex, hp_token *before, const hp_token *token) {
    if (token->kind == HP_TOKEN_BREAK || lex->depth < lex->loop_depth)
        lex->loop_depth = -1;
    if (!before || token->kind != HP_TOKEN_NAME || before->kind != HP_TOKEN_NAME ||
        before->primes || !hp_is_spelt(hp_names_spelling(lex->names, before->name), "for") ||
        hp_is_spelt(hp_names_spelling(lex->names, token->name), "and") ||
        hp_is_spelt(hp_names_spelling(lex->names, token->name), "or"))
        return;
    before->kind = HP_TOKEN_FOR;
    lex->loop_depth = lex->depth;
}

static hp_status read_token(lexer *lex, hp_token *token) {
    if (read_loop_sign(lex, token))
        return HP_OK;
    if (is_digit(lex->at[0]) || (lex->at[0] == '.' && is_digit(lex->at[1])))
        return read_number(lex, token);
    if (module_at(lex->at))
        return read_member(lex, token);
    if (at_letter(lex, false))
        return read_name(lex, token);
    const hp_sign sign = hp_sign_at(lex->at);
    if (sign.kind == HP_SIGN_RAISED_DIGIT || sign.kind == HP_SIGN_RAISED_SIGN)
        return read_superscript(lex, token);
    if (*lex->at == ':' && lex->in_when) {
        token->kind = HP_TOKEN_COLON;
        lex->at++;
        return HP_OK;
    }
    if (sign.kind != HP_SIGN_TOKEN && sign.kind != HP_SIGN_NEWLINE)
        return refuse_character(lex);
    token->kind = sign.kind == HP_SIGN_NEWLINE ? HP_TOKEN_BREAK : (hp_token_kind)sign.value;
    lex->depth += (token->kind == HP_TOKEN_OPEN) - (token->kind == HP_TOKEN_CLOSE && lex->depth);
    lex->at += sign.size;
    if (token->kind == HP_TOKEN_CLOSE_INDEX)
        read_primes(lex, token);
    return HP_OK;
}

static hp_status read_tokens(lexer *lex, hp_token *token) {
    for (bool is_first = true;; is_first = token++->kind == HP_TOKEN_BREAK) {
        skip_blanks(lex);
        *token = (hp_token){.offset = offset_of(lex)};
        if (at_end(lex))
            return HP_OK;
        HP_TRY(read_token(lex, token));
        token->length = offset_of(lex) - token->offset;
        follow_loop(lex, is_first ? NULL : token - 1, token);
        if (is_first)
            lex->in_when = token->kind == HP_TOKEN_NAME &&
                           hp_is_spelt(hp_names_spelling(lex->names, token->name), "when");
        if (!isfinite(token->value)) {
            hp_mistake_hint(lex->mistake, "numbers go up to about 1.8e308");
            return hp_refuse(lex->mistake, token->offset, "this number is too large");
        }
    }
}

hp_status hp_tokenize(const hp_source *source, hp_names *names, hp_token *tokens,
                      hp_mistake *mistake) {
    lexer lex = {
        .source = source, .names = names, .mistake = mistake, .at = source->text, .loop_depth = -1};
    const hp_status status = read_tokens(&lex, tokens);
    hp_text_free(&lex.typed);
    hp_text_free(&lex.folded);
    return status;
}

static hp_status append_name(const hp_source *source, hp_text *spelling) {
    hp_names names;
    hp_mistake mistake;
    hp_token *tokens = calloc(source->length + 2, sizeof *tokens);
    hp_status status = hp_names_init(&names, source->length) && tokens ? HP_OK : HP_ERROR_MEMORY;
    if (status == HP_OK)
        status = hp_tokenize(source, &names, tokens, &mistake);
    if (status == HP_OK && (tokens[0].kind != HP_TOKEN_NAME || tokens[1].kind != HP_TOKEN_END))
        status = HP_ERROR_EQUATION;
    if (status == HP_OK)
        hp_names_append(&names, tokens[0].name, tokens[0].primes, spelling);
    hp_names_free(&names);
    free(tokens);
    return status;
}

void hp_canonical_name(const hp_source *source, hp_text *spelling) {
    const hp_status status =
        source->length > HP_MAX_TEXT_BYTES ? HP_ERROR_EQUATION : append_name(source, spelling);
    if (status == HP_ERROR_EQUATION)
        hp_text_append(spelling, source->text, source->length);
    spelling->failed |= status == HP_ERROR_MEMORY;
}
