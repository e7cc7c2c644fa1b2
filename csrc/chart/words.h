/* What is derived from the words of a finished kneading chart. */
#ifndef HP_CHART_WORDS_H
#define HP_CHART_WORDS_H

#include <stdint.h>

#include "base/error.h"

/* The bits that a symbol takes: 1, 2, 4 or 8, so that none lies in two bytes. */
static inline int hp_symbol_bits(int alphabet) {
    return alphabet <= 2 ? 1 : alphabet <= 4 ? 2 : alphabet <= 16 ? 4 : 8;
}

/* A chart's words, as contiguous arrays on the host. Each word takes whole bytes, and its first
 * symbol is in the lowest bits of its first byte. */
typedef struct {
    int64_t points;
    int length, alphabet;
    const uint8_t *packed;
    const int32_t *reached; /* how many of each word's symbols are known */
} hp_words;

/* The sum of s[n] q^(n - start + 1) for start <= n < stop <= length; NaN where one is unknown. */
void hp_words_invariants(const hp_words *words, double q, int start, int stop, double *invariants);

/* Each word's shortest period that fits twice, or 0; and its number of phrases (Lempel and Ziv,
 * 1976) over its length. An incomplete word has 0 and NaN. Either output may be NULL. */
hp_status hp_words_measure(const hp_words *words, int32_t *periods, double *complexities,
                           hp_error *error);

#endif
