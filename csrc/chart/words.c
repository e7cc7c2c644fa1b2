/* The kneading invariant, the period and the Lempel-Ziv complexity of words of packed bits. */
#include "chart/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/float_mode.h"
#include "base/threads.h"

enum {
    SYMBOLS_PER_POINT = 400, /* measuring these is as much work as a point of another chart */
    SYMBOLS_PER_CHUNK = 256, /* a thread takes words of about this total length at a time */
};

typedef struct {
    const uint8_t *bytes;
    int bits, largest; /* of a symbol */
} packed_word;

static packed_word word_of(const hp_words *words, int64_t point) {
    const int bits = hp_symbol_bits(words->alphabet);
    return (packed_word){words->packed + point * ((words->length * bits + 7) / 8), bits,
                         words->alphabet - 1};
}

/* Bits that are no symbol can only come from a damaged file. They must not index past a table. */
static int symbol_at(packed_word word, int place) {
    const unsigned first = (unsigned)(place * word.bits);
    const int symbol = word.bytes[first / 8] >> first % 8 & ((1 << word.bits) - 1);
    return symbol < word.largest ? symbol : word.largest;
}

static int threads_for(const hp_words *words) {
    return words->points > 1
               ? hp_threads_for_points(words->points * words->length / SYMBOLS_PER_POINT)
               : 1;
}

void hp_words_invariants(const hp_words *words, double q, int start, int stop, double *invariants) {
#pragma omp parallel for num_threads(threads_for(words))
    for (int64_t point = 0; point < words->points; point++) {
        HP_STANDARD_FLOATS();
        const packed_word word = word_of(words, point);
        double sum = 0;
        for (int place = stop - 1; place >= start; place--)
            sum = (sum + symbol_at(word, place)) * q;
        invariants[point] = words->reached[point] < stop ? NAN : sum;
    }
}

/* A word's period is its length less its longest border: a proper prefix that is also a suffix.
 * `borders` gets that of each prefix, as in the search of Knuth, Morris and Pratt. */
static int32_t period_of(packed_word word, int length, int32_t *borders) {
    int32_t border = borders[0] = 0;
    for (int place = 1; place < length; place++) {
        while (border > 0 && symbol_at(word, place) != symbol_at(word, border))
            border = borders[border - 1];
        border += symbol_at(word, place) == symbol_at(word, border);
        borders[place] = border;
    }
    return 2 * border >= length ? length - border : 0;
}

/* A state of the suffix automaton, which accepts the parts of the word so far (Blumer and others,
 * 1985). It makes the count of phrases linear in the length, where a search would be quadratic. */
typedef struct {
    int32_t link, length;
    int32_t next[]; /* by symbol; 0, the start, is no state's successor, and so stands for none */
} state;

typedef struct {
    char *states; /* up to twice the word's length */
    size_t state_bytes;
    int32_t count, last;
} automaton;

static size_t state_bytes(int alphabet) {
    return sizeof(state) + (size_t)alphabet * sizeof(int32_t);
}

static state *state_at(const automaton *a, int32_t index) {
    return (state *)(a->states + (size_t)index * a->state_bytes);
}

/* The new state has the link and the successors of `model`, or none. */
static int32_t add_state(automaton *a, const state *model, int32_t length) {
    state *added = state_at(a, a->count);
    if (model)
        memcpy(added, model, a->state_bytes);
    else
        memset(added, 0, a->state_bytes);
    added->length = length;
    return a->count++;
}

static void append_symbol(automaton *a, int symbol) {
    int32_t from = a->last;
    const int32_t added = a->last = add_state(a, NULL, state_at(a, from)->length + 1);
    for (; from >= 0 && !state_at(a, from)->next[symbol]; from = state_at(a, from)->link)
        state_at(a, from)->next[symbol] = added;
    if (from < 0)
        return;
    const int32_t target = state_at(a, added)->link = state_at(a, from)->next[symbol];
    const int32_t length = state_at(a, from)->length + 1;
    if (state_at(a, target)->length == length)
        return;
    const int32_t copy = add_state(a, state_at(a, target), length);
    state_at(a, added)->link = state_at(a, target)->link = copy;
    for (; from >= 0 && state_at(a, from)->next[symbol] == target; from = state_at(a, from)->link)
        state_at(a, from)->next[symbol] = copy;
}

/* Counts the phrases of Lempel and Ziv. A phrase ends with the symbol that makes it new, and the
 * newest state's link leads to the longest suffix that has occurred before. */
static int count_phrases(packed_word word, int length, void *room) {
    automaton a = {.states = room, .state_bytes = state_bytes(word.largest + 1)};
    state_at(&a, add_state(&a, NULL, 0))->link = -1;
    int phrases = 0, open = 0;
    for (int place = 0; place < length; place++) {
        append_symbol(&a, symbol_at(word, place));
        if (++open > state_at(&a, state_at(&a, a.last)->link)->length) {
            phrases++;
            open = 0;
        }
    }
    return phrases + (open > 0);
}

hp_status hp_words_measure(const hp_words *words, int32_t *periods, double *complexities,
                           hp_error *error) {
    const int length = words->length, threads = threads_for(words);
    const size_t each = complexities ? state_bytes(words->alphabet) : sizeof(int32_t);
    const size_t bytes = (2 * (size_t)length + 32) * each;
    char *memory = malloc((size_t)threads * bytes);
    if (!memory)
        return hp_fail_memory(error, "measuring the words");
#pragma omp parallel for schedule(dynamic, 1 + SYMBOLS_PER_CHUNK / length) num_threads(threads)
    for (int64_t point = 0; point < words->points; point++) {
        HP_STANDARD_FLOATS();
        void *room = memory + (size_t)hp_team_index() * bytes;
        const packed_word word = word_of(words, point);
        const bool is_complete = words->reached[point] >= length;
        if (periods)
            periods[point] = is_complete ? period_of(word, length, room) : 0;
        if (complexities)
            complexities[point] =
                is_complete ? (double)count_phrases(word, length, room) / length : NAN;
    }
    free(memory);
    return HP_OK;
}
