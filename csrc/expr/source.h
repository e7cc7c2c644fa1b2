/* This file declares the text that a user typed, its limits, and the report of a mistake in it. */
#ifndef HP_EXPR_SOURCE_H
#define HP_EXPR_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/text.h"

enum {
    HP_MAX_TEXT_BYTES = 1 << 20,
    HP_MAX_NAME_BYTES = 256,
    HP_MAX_VARIABLES = 4096,
    HP_MAX_OBSERVED = 512,
    HP_MAX_RESETS = 512,
    HP_MAX_INDICES = 4, /* of one name */
    HP_MAX_DELAYS = 256,
    HP_MAX_LAGS = 4096, /* the pairs of a variable and a delay */
    HP_MAX_NESTING = 200,
    HP_MAX_ARGUMENTS = 64,
    HP_MAX_COMPARISONS = 8,     /* in one condition */
    HP_MAX_START_CHAIN = 32,    /* of starts that use each other */
    HP_MAX_EXPANSION = 4000000, /* the numbers, names and operations in all calls of functions */
    HP_MAX_OPERATIONS = 500000,
    HP_MAX_KERNEL_OPERATIONS = 100000,
};

/* A callback that appends the NFKC form of some UTF-8 text and returns true, if that form can begin
 * a name or, with `continues`, follow a name's first letter. The core has no Unicode tables, so its
 * caller supplies this function. */
typedef bool hp_name_folder(const char *bytes, size_t length, bool continues, hp_text *folded);

typedef struct {
    const char *text; /* valid UTF-8, with a NUL at `length` */
    size_t length;
    hp_name_folder *fold;
} hp_source;

/* A probe is an expression in a system's names that a chart evaluates along its orbits. These are
 * their places in a list, in which the observables come last. */
enum {
    HP_PROBE_SECTION,
    HP_PROBE_SYMBOL,
    HP_PROBE_STROBE,
    HP_PROBE_OBSERVED,
    HP_MAX_PROBES = HP_PROBE_OBSERVED + HP_MAX_OBSERVED
};

/* The caller's value of a name: a number, which may be NaN for one that is not known yet, or an
 * array in C order. Only arrays and sizes shape the system. */
typedef struct {
    const double *values;
    int axes;
    int64_t shape[HP_MAX_INDICES];
} hp_given;

typedef struct {
    hp_source source;
    bool is_map;
    /* The offered names are those that the caller has values for. One that the text uses but does
     * not define becomes a parameter; the caller deals with the others. */
    const char *const *offered;
    int offered_count;
    const hp_given *given;   /* their values, or NULL */
    const hp_source *probes; /* a probe is absent if its text is NULL */
    int probe_count;
    /* Whether to read x0 and dzdt as ordinary names, and 0·5 as a product. Version 0.1.0 read them
     * so, and the results that it saved are only right under that reading. */
    bool is_literal;
} hp_system_text;

typedef struct {
    hp_error error;
    /* The other members are set only for an HP_ERROR_EQUATION. */
    int probe;  /* the probe whose text has the mistake, or -1 for the equations */
    int offset; /* the byte at which the mistake is, or -1 if it has no place */
    char hint[512];
} hp_mistake;

void hp_mistake_hint(hp_mistake *mistake, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Reports a mistake at the byte offset `place`, and evaluates to HP_ERROR_EQUATION. The report
 * carries the hint that hp_mistake_hint set last. */
#define hp_refuse(mistake, place, ...)                                                             \
    ((mistake)->offset = (place), hp_fail(&(mistake)->error, HP_ERROR_EQUATION, __VA_ARGS__))

/* Returns the size in bytes of the UTF-8 character whose first byte is `lead`. */
static inline int hp_character_size(char lead) {
    const unsigned char byte = (unsigned char)lead;
    return 1 + (byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
}

/* Returns the Unicode code point of the text's first character. */
unsigned hp_character_code(const char *text);

/* Returns how many bytes of a name or a number a message should quote. A long one is cut short, but
 * never in the middle of a character. */
int hp_quoted_size(const char *text, size_t length);

#endif
