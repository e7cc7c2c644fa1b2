/* The host's half of kernels/analysis/kneadings.h. */
#include <string.h>

#include "base/integer.h"
#include "base/real.h"
#include "chart/words.h"
#include "sweep/analysis.h"

typedef struct {
    int64_t length, skip;
    int64_t alphabet; /* or 0, if the symbol's sign is written */
    bool by_extremes; /* of the leading variable, and not by a section and a symbol */
} options;

enum { PACKED = HP_OWN_RESULTS, REACHED }; /* chart/words.h describes them */

static void store(const hp_analysis *analysis, const hp_run *run, const hp_schedule *schedule,
                  const hp_point *point) {
    (void)schedule;
    const options *chosen = (const options *)&analysis->options;
    const int64_t length = chosen->length, bytes = analysis->results[PACKED].shape[0];
    const int64_t written = hp_max((int64_t)point->fields[HP_WORD_WRITTEN], 0);
    const int width = hp_symbol_bits((int)chosen->alphabet);
    uint8_t *packed = (uint8_t *)analysis->results[PACKED].data + point->index * bytes;
    memset(packed, 0, (size_t)bytes);
    for (int64_t first = 0; first < written * width; first += 8) {
        const int64_t number = first / HP_BITS_PER_REAL;
        const double bits = number < written * width / HP_BITS_PER_REAL
                                ? hp_real_get(point->store, run->real, number)
                                : point->fields[HP_WORD_BITS];
        packed[first / 8] = (uint8_t)((unsigned)bits >> first % HP_BITS_PER_REAL);
    }
    const bool repeats = point->fields[HP_WORD_RESTS] > 0 && point->fields[HP_WORD_LAST] >= 0;
    if (repeats && point->fields[HP_WORD_LAST] > 0)
        for (int64_t bit = written * width; bit < length * width; bit += width)
            packed[bit / 8] |= (unsigned)point->fields[HP_WORD_LAST] << bit % 8;
    hp_result_set(&analysis->results[REACHED], point, 0, (double)(repeats ? length : written));
}

static hp_analysis plan(const hp_system *system, const hp_run *run, const void *given) {
    (void)run;
    const options *chosen = given;
    const int width = hp_symbol_bits((int)chosen->alphabet);
    hp_analysis analysis =
        hp_analysis_of_hits(system, chosen->by_extremes ? HP_HITS_BOTH_WAYS : HP_HITS_UPWARD);
    analysis.results[PACKED] =
        HP_VECTOR("packed", HP_UINT8, hp_divide_up(chosen->length * width, 8));
    analysis.results[REACHED] = HP_SCALAR("reached", HP_INT32);
    analysis.store = store;
    analysis.kernel = "analysis/kneadings.h";
    analysis.counts[HP_WORD_LENGTH] = chosen->length;
    analysis.counts[HP_WORD_SKIP] = chosen->skip;
    analysis.store_length = chosen->length * width / HP_BITS_PER_REAL;
    analysis.own_inputs[HP_WORD_ALPHABET - HP_IN_OWN] = (double)chosen->alphabet;
    hp_analysis_define(&analysis, "HP_HAS_ALPHABET", chosen->alphabet > 0 && !chosen->by_extremes);
    hp_analysis_define(&analysis, "HP_SYMBOL_BITS", width);
    return analysis;
}

static const hp_setting declared[] = {HP_SETTING(options, length),
                                      HP_SETTING(options, skip),
                                      HP_SETTING(options, alphabet),
                                      HP_SETTING(options, by_extremes),
                                      {0}};
const hp_kind hp_kneadings_kind = {"kneadings", declared, plan};
