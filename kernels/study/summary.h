/* The results of one point of a Lyapunov chart, in a tenth of the room of its fields. */
#ifndef HP_KERNELS_STUDY_SUMMARY_H
#define HP_KERNELS_STUDY_SUMMARY_H

#include "kernels/study/verdict.h"

/* A summary has a code, the dimension, the fields of settling, the exponents and their errors. The
 * code is the regime, plus HP_CODE_UNDAMPED if damping.h has found that. */
enum {
    HP_SUMMARY_CODE,
    HP_SUMMARY_DIMENSION,
    HP_SUMMARY_SETTLING,
    HP_SUMMARY_EXPONENTS = HP_SUMMARY_SETTLING + HP_SETTLED_EXPONENTS
};
enum { HP_CODE_UNDAMPED = 8 };
#define HP_SUMMARY_FIELDS(count) (HP_SUMMARY_EXPONENTS + 2 * (count))

/* A device makes the summaries if a record has at most so many exponents. In place of the status of
 * a point that it cannot judge, it writes this. */
enum { HP_MOST_SUMMARISED = 8, HP_POINT_IN_DOUBT = -1 };

/* Of the kernels in summaries.c. A row of outputs has `ahead` fields before the analysis' own. */
typedef struct {
    hp_spectrum_plan plan;
    hp_long forcing;
    hp_long ahead, outputs;
} hp_summary_arguments;

/* Only the first `known` exponents are kept. */
HP_FUNCTION void hp_summarise(const hp_spectrum_plan *plan, const double *head,
                              const double *settling, hp_verdict verdict,
                              const hp_exponent *spectrum, int known, double *summary) {
    summary[HP_SUMMARY_CODE] =
        (int)verdict.regime + (head[HP_SPECTRUM_UNDAMPED] != 0) * HP_CODE_UNDAMPED;
    summary[HP_SUMMARY_DIMENSION] = verdict.dimension;
    for (int field = 0; field < HP_SETTLED_EXPONENTS; field++)
        summary[HP_SUMMARY_SETTLING + field] = settling[field];
    for (int k = 0; k < plan->count; k++) {
        summary[HP_SUMMARY_EXPONENTS + k] = k < known ? spectrum[k].value : NAN;
        summary[HP_SUMMARY_EXPONENTS + plan->count + k] = k < known ? spectrum[k].error : NAN;
    }
}

/* The exponents of a settled orbit are its cycle's own, and have no sampling error. Like them, the
 * dimension leaves out the phase of a map, and of a forcing that is written in t. */
HP_OUT_OF_LINE hp_verdict hp_read_cycle(const hp_spectrum_plan *plan, const double *settling,
                                        hp_exponent *spectrum) {
    for (int k = 0; k < hp_exponents_found(plan); k++) {
        spectrum[k].value = settling[HP_SETTLED_EXPONENTS + k];
        spectrum[k].error = isnan(spectrum[k].value) ? NAN : 0;
    }
    hp_spectrum_sort(spectrum, hp_exponents_found(plan));
    return settling[HP_SETTLED_CYCLE] > 0
               ? hp_verdict_of(HP_REGIME_PERIODIC, !plan->is_map && !plan->names_time)
               : hp_verdict_of(HP_REGIME_EQUILIBRIUM, 0);
}

/* Summarises a point that has failed or settled, and returns false for any other. */
HP_FUNCTION bool hp_summarise_at_once(const hp_spectrum_plan *plan, bool is_ok, const double *head,
                                      const double *settling, hp_exponent *spectrum,
                                      double *summary) {
    if (is_ok && settling[HP_SETTLED_CYCLE] == (int)HP_NOT_SETTLED)
        return false;
    const hp_verdict verdict =
        is_ok ? hp_read_cycle(plan, settling, spectrum) : hp_verdict_of(HP_REGIME_UNDEFINED, NAN);
    hp_summarise(plan, head, settling, verdict, spectrum, is_ok ? (int)plan->count : 0, summary);
    return true;
}

#endif
