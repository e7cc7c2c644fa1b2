/* The program with which a GPU judges the points of a Lyapunov chart, so that only their results
 * have to go to the host. It is the same for every system. Buffer 0 has the outputs of hp_finish.
 */

#include "kernels/study/library.h"
#include "kernels/study/summary.h"

HP_OUT_OF_LINE void hp_widen(double *to, HP_GLOBAL const hp_stored *from, int count) {
    HP_NO_UNROLL
    for (int field = 0; field < count; field++)
        to[field] = from[field];
}

/* Returns false for a point that only the host can judge. */
HP_FUNCTION bool hp_summarise_fields(const hp_summary_arguments *arguments, bool is_ok,
                                     HP_GLOBAL const hp_stored *fields, double *summary) {
    const hp_spectrum_plan *const plan = &arguments->plan;
    const int found = hp_exponents_found(plan);
    HP_GLOBAL const hp_stored *const rest = fields + hp_first_growth_field(plan);
    double head[HP_SPECTRUM_HEAD + HP_TREND_EXTENTS], growth[HP_GROWTH_FIELDS(HP_MOST_SUMMARISED)];
    double settling[HP_SETTLED_EXPONENTS + HP_MOST_SUMMARISED];
    hp_exponent spectrum[HP_MOST_SUMMARISED] = {{0}};
    hp_widen(head, fields, HP_SPECTRUM_HEAD + HP_TREND_EXTENTS);
    hp_widen(settling, rest + HP_GROWTH_FIELDS(found), HP_SETTLED_EXPONENTS + found);
    if (hp_summarise_at_once(plan, is_ok, head, settling, spectrum, summary))
        return true;
    hp_widen(growth, rest, HP_GROWTH_FIELDS(found));
    hp_read_spectrum(plan, head, growth, spectrum);
    const hp_evidence evidence =
        hp_gather_evidence(plan, head, spectrum, (hp_forcing)arguments->forcing);
    const bool is_in_doubt = hp_needs_proof_of_rest(&evidence);
    const hp_verdict verdict = hp_conclude_spectrum(plan, head, &evidence, spectrum);
    hp_summarise(plan, head, settling, verdict, spectrum, hp_exponents_known(plan, head), summary);
    return !is_in_doubt;
}

/* Buffer 1 gets each point's row, with a summary in place of the analysis' own fields. */
HP_KERNEL(hp_summarise_points, hp_summary_arguments) {
    const hp_summary_arguments own = *arguments;
    const hp_long length = HP_SUMMARY_FIELDS(own.plan.count);
    HP_GLOBAL const hp_stored *const row = HP_BUFFER(const hp_stored, 0) + item * own.outputs;
    HP_GLOBAL hp_stored *const to = HP_BUFFER(hp_stored, 1) + item * (own.ahead + length);
    double summary[HP_SUMMARY_FIELDS(HP_MOST_SUMMARISED)];
    const bool is_judged =
        hp_summarise_fields(&own, row[HP_OUT_STATUS] == (int)HP_POINT_OK, row + own.ahead, summary);
    to[HP_OUT_STATUS] = is_judged ? row[HP_OUT_STATUS] : (hp_stored)HP_POINT_IN_DOUBT;
    for (hp_long field = HP_OUT_FINAL; field < own.ahead; field++)
        to[field] = row[field];
    for (hp_long field = 0; field < length; field++)
        to[own.ahead + field] = (hp_stored)summary[field];
}

/* Buffer 1 gets the whole rows whose numbers are in buffer 2. */
HP_KERNEL(hp_gather_rows, hp_summary_arguments) {
    const hp_long length = arguments->outputs, row = HP_BUFFER(const int, 2)[item];
    for (hp_long field = 0; field < length; field++)
        HP_BUFFER(hp_stored, 1)
    [item * length + field] = HP_BUFFER(const hp_stored, 0)[row * length + field];
}
