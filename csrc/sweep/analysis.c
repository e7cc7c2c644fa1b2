#include "sweep/analysis.h"

#include <math.h>
#include <string.h>

#include "base/real.h"
#include "chart/spectrum.h"

hp_analysis hp_analysis_of_hits(const hp_system *system, const char *kernel_file, bool both_ways) {
    const hp_system_shape shape = hp_system_describe(system);
    const char *hits = shape.is_map        ? "hits_map.h"
                       : shape.has_section ? "hits_section.h"
                                           : "hits_clock.h";
    return (hp_analysis){
        .kernel_files = {"hit.h", "rest.h", hits, kernel_file, "events.h"},
        .definitions = {{"HP_BLOCK_STEPS", 1},
                        {"HP_BOTH_WAYS", both_ways},
                        {"HP_STROBES", shape.has_strobe}},
        .variables = shape.variables,
    };
}

/* The growth that the vectors leave of the volume's. A map's can outgrow its vector for long only
 * if both are rounding errors, or collapsed; it is then as small as the vector's. */
static void subtract_vectors(const double *volume, const double *vectors, bool is_map,
                             double *rest) {
    double lead = 0;
    for (int batch = 0; batch < HP_BATCHES; batch++) {
        rest[batch] = volume[batch] - vectors[batch];
        lead += rest[batch] - vectors[batch];
    }
    if (is_map && !(lead < 72))
        memcpy(rest, vectors, HP_BATCHES * sizeof *rest);
}

static void compute_spectrum(const hp_analysis *analysis, const hp_schedule *schedule,
                             const double *growth, hp_exponent *spectrum) {
    const double *lengths = schedule->lengths + 1;
    double all_vectors[HP_BATCHES] = {0};
    for (int k = 0; k < analysis->vectors; k++, growth += HP_BATCHES) {
        spectrum[k] = hp_exponent_from_batches(growth, lengths, HP_BATCHES);
        for (int batch = 0; batch < HP_BATCHES; batch++)
            all_vectors[batch] += growth[batch];
    }
    if (analysis->integrates_trace) {
        double rest[HP_BATCHES];
        subtract_vectors(growth, all_vectors, schedule->method == HP_METHOD_MAP, rest);
        spectrum[analysis->vectors] = hp_exponent_from_batches(rest, lengths, HP_BATCHES);
    }
    hp_spectrum_sort(spectrum, analysis->vectors + analysis->integrates_trace);
}

void hp_store_spectrum(const hp_analysis *analysis, const hp_run *run, const hp_schedule *schedule,
                       const hp_point *point, const double *fields, void *exponents, void *errors) {
    const bool ok = point->status == HP_POINT_OK;
    const int count = analysis->vectors + analysis->integrates_trace;
    hp_exponent *spectrum = (hp_exponent *)point->scratch;
    if (ok)
        compute_spectrum(analysis, schedule, fields + HP_SPECTRUM_GROWTH, spectrum);
    for (int k = 0; k < count; k++) {
        const hp_exponent exponent = ok ? spectrum[k] : (hp_exponent){NAN, NAN};
        const int64_t place = point->index * count + k;
        hp_real_set(exponents, run->real, place, exponent.value);
        if (errors)
            hp_real_set(errors, run->real, place, exponent.error);
    }
}
