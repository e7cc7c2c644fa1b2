/* The host's half of kernels/kneadings.h. */
#include <string.h>

#include "base/integer.h"
#include "base/real.h"
#include "sweep/analysis.h"

enum { LENGTH, SKIP, BY_EXTREMES }; /* options */
enum { PACKED, REACHED };           /* results, as chart/words.h describes them */

static void store(const hp_analysis *analysis, const hp_run *run, const hp_schedule *schedule,
                  const hp_point *point) {
    (void)schedule;
    const int64_t length = analysis->counts[HP_WORD_LENGTH], bytes = hp_divide_up(length, 8);
    const int64_t written = hp_max((int64_t)point->fields[HP_WORD_WRITTEN], 0);
    uint8_t *packed = (uint8_t *)analysis->results[PACKED] + point->index * bytes;
    memset(packed, 0, (size_t)bytes);
    for (int64_t first = 0; first < written; first += 8) {
        const int64_t number = first / HP_SYMBOLS_PER_REAL;
        const double bits = number < written / HP_SYMBOLS_PER_REAL
                                ? hp_real_get(point->store, run->real, number)
                                : point->fields[HP_WORD_BITS];
        packed[first / 8] = (uint8_t)((unsigned)bits >> first % HP_SYMBOLS_PER_REAL);
    }
    const bool repeats = point->fields[HP_WORD_RESTS] > 0 && point->fields[HP_WORD_LAST] >= 0;
    if (repeats && point->fields[HP_WORD_LAST] > 0)
        for (int64_t place = written; place < length; place++)
            packed[place / 8] |= 1U << place % 8;
    ((int32_t *)analysis->results[REACHED])[point->index] = (int32_t)(repeats ? length : written);
}

hp_analysis hp_kneadings_analysis(const hp_system *system, const hp_run *run,
                                  const double *options) {
    (void)run;
    const char *const files[] = {"kneadings.h", NULL};
    hp_analysis analysis = hp_analysis_of_hits(
        system, files, options[BY_EXTREMES] != 0 ? HP_HITS_BOTH_WAYS : HP_HITS_UPWARD);
    analysis.name = "kneadings";
    analysis.fields = HP_WORD_FIELDS;
    analysis.counts[HP_WORD_LENGTH] = (int64_t)options[LENGTH];
    analysis.counts[HP_WORD_SKIP] = (int64_t)options[SKIP];
    analysis.store_length = (int64_t)options[LENGTH] / HP_SYMBOLS_PER_REAL;
    analysis.store = store;
    return analysis;
}
