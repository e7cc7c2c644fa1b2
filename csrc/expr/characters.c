/* This file has the tables of the language's signs, and advice on the characters that it lacks. */
#include "expr/characters.h"

#include <string.h>

#include "expr/lexer.h"

/* Each row lists single characters that mean the same. */
static const struct {
    const char *characters;
    hp_sign_kind kind;
    int value;
} signs[] = {
    {" \t\v\f\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
     "\u202f\u205f\u3000",
     HP_SIGN_SPACE, 0},
    {"+＋", HP_SIGN_TOKEN, HP_TOKEN_PLUS},
    {"-−‐‑‒–—－", HP_SIGN_TOKEN, HP_TOKEN_MINUS},
    {"*·×∗⋅∙•＊\u2062", HP_SIGN_TOKEN, HP_TOKEN_TIMES},
    {"/÷∕⁄／", HP_SIGN_TOKEN, HP_TOKEN_DIVIDE},
    {"^ˆ＾", HP_SIGN_TOKEN, HP_TOKEN_POWER},
    {"(（", HP_SIGN_TOKEN, HP_TOKEN_OPEN},
    {")）", HP_SIGN_TOKEN, HP_TOKEN_CLOSE},
    {"[{", HP_SIGN_TOKEN, HP_TOKEN_OPEN_INDEX},
    {"]}", HP_SIGN_TOKEN, HP_TOKEN_CLOSE_INDEX},
    {"&∧", HP_SIGN_TOKEN, HP_TOKEN_AND},
    {"|∨", HP_SIGN_TOKEN, HP_TOKEN_OR},
    {",，", HP_SIGN_TOKEN, HP_TOKEN_COMMA},
    {"=＝", HP_SIGN_TOKEN, HP_TOKEN_ASSIGN},
    {";；\u037e", HP_SIGN_TOKEN, HP_TOKEN_BREAK},
    {"<", HP_SIGN_TOKEN, HP_TOKEN_LT},
    {">", HP_SIGN_TOKEN, HP_TOKEN_GT},
    {"≤⩽", HP_SIGN_TOKEN, HP_TOKEN_LE},
    {"≥⩾", HP_SIGN_TOKEN, HP_TOKEN_GE},
    {"≠", HP_SIGN_TOKEN, HP_TOKEN_NE},
    {"\n\r\xc2\x85\u2028\u2029", HP_SIGN_NEWLINE, 0},
    {"#", HP_SIGN_COMMENT, 0},
    {"'′’‘´ʹʼ＇", HP_SIGN_PRIME, 1},
    {"\"″”“ʺ", HP_SIGN_PRIME, 2},
    {"‴", HP_SIGN_PRIME, 3},
    {"⁗", HP_SIGN_PRIME, 4},
    /* The soft hyphen is left out, because some documents use it for a minus sign. */
    {"\ufeff\u200b\u200c\u200d\u200e\u200f\u2060\u2061", HP_SIGN_INVISIBLE, 0},
    {"⁺", HP_SIGN_RAISED_SIGN, 1},
    {"⁻", HP_SIGN_RAISED_SIGN, -1},
};

static const struct {
    char text[3];
    hp_token_kind kind;
} pairs[] = {{"**", HP_TOKEN_POWER}, {"<=", HP_TOKEN_LE},    {">=", HP_TOKEN_GE},
             {"==", HP_TOKEN_EQ},    {"!=", HP_TOKEN_NE},    {"&&", HP_TOKEN_AND},
             {"||", HP_TOKEN_OR},    {".*", HP_TOKEN_TIMES}, {"./", HP_TOKEN_DIVIDE},
             {".^", HP_TOKEN_POWER}};

static const char *const raised_digits[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};

/* These characters come from other notations. Each row says what to write instead. */
static const struct {
    const char *characters, *advice;
} habits[] = {
    {"√", "write sqrt(x)"},
    {"%", "write 0.05 for 5%, and mod(a, b) for a remainder; a comment begins with #"},
    {"°", "a number takes no unit, and angles are in radians: write 90*pi/180 for 90°"},
    {"½⅓⅔¼¾⅛", "write a fraction with /, as in (1/2)"},
    {"±∓", "give one value, or one sign"},
    {"˙¨\u0307\u0308", "write x' for a dot over x, and x'' for two"},
    {"\\$", "write plain text, as in x' = alpha*x/(1 + x); to go on in the next line, put the "
            "right side in parentheses"},
    {".", "write * for a product; a decimal point goes with digits"},
    {":→←↦", "write x' = ... for an equation, a = ... for a definition, and when v > 30: v = c for "
             "a reset"},
    {"?!", "write where(x < 0, a, b) for a condition"},
    {"`", "write a prime as ', straight after the name"},
};

/* Whether the text's first character is one of `characters`. A search for its bytes is enough,
 * since in UTF-8 one character never matches a part of another. */
static bool is_among(const char *text, const char *characters) {
    char character[5] = {0};
    memcpy(character, text, (size_t)hp_character_size(*text));
    return *text && strstr(characters, character);
}

hp_sign hp_sign_at(const char *text) {
    const int size = hp_character_size(*text);
    if ((*text >= 'a' && *text <= 'z') || (*text >= 'A' && *text <= 'Z') ||
        (*text >= '0' && *text <= '9')) /* a shortcut for the commonest characters */
        return (hp_sign){HP_SIGN_NONE, 0, size};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (text[0] == pairs[i].text[0] && text[1] == pairs[i].text[1])
            return (hp_sign){HP_SIGN_TOKEN, (int)pairs[i].kind, 2};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (is_among(text, signs[i].characters))
            return (hp_sign){signs[i].kind, signs[i].value, size};
    for (int digit = 0; digit < 10; digit++)
        if (is_among(text, raised_digits[digit]))
            return (hp_sign){HP_SIGN_RAISED_DIGIT, digit, size};
    return (hp_sign){HP_SIGN_NONE, 0, size};
}

const char *hp_sign_advice(const char *text) {
    if (hp_sign_at(text).kind == HP_SIGN_PRIME)
        return "a prime goes straight after a variable's name, as in x'";
    if (!*text)
        return "this is not UTF-8 text, but perhaps UTF-16: save it with the encoding UTF-8";
    for (size_t i = 0; i < sizeof habits / sizeof *habits; i++)
        if (is_among(text, habits[i].characters))
            return habits[i].advice;
    return "equations hold names, numbers, + - * / ^ and parentheses; a comment begins with #";
}
