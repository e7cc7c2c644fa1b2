/* Applies the rules of threshold.c to every point of a chart, on several threads. */
#include "chart/spectra.h"

#include <stdlib.h>

#include "base/float_mode.h"
#include "base/os.h"
#include "base/real.h"
#include "base/threads.h"
#include "chart/threshold.h"

/* Each thread's scratch space is a multiple of this many doubles, to avoid false sharing. */
enum { PADDING = 16 };

hp_status hp_spectra_interpret(const hp_spectra *spectra, double zero, int8_t *regimes,
                               void *dimensions, hp_error *error) {
    const int threads = hp_threads_for_points(spectra->points);
    const size_t stride = ((size_t)spectra->count + PADDING - 1) / PADDING * PADDING;
    double *room = hp_os_allocate((size_t)threads * stride * sizeof *room);
    if (!room)
        return hp_fail_memory(error, "a spectrum");
    const double shear_allowance = hp_shear_allowance(spectra->transient, spectra->time);
#pragma omp parallel for num_threads(threads)
    for (int64_t point = 0; point < spectra->points; point++) {
        HP_STANDARD_FLOATS();
        double *exponents = room + (size_t)hp_team_index() * stride;
        for (int k = 0; k < spectra->count; k++)
            exponents[k] =
                hp_real_get(spectra->exponents, spectra->real, point * spectra->count + k);
        const hp_spectrum spectrum = {.exponents = exponents,
                                      .count = spectra->count,
                                      .variables = spectra->variables,
                                      .is_autonomous_flow = spectra->is_autonomous_flow,
                                      .shear_allowance = shear_allowance,
                                      .motion = (hp_motion)spectra->motion[point]};
        if (regimes)
            regimes[point] = (int8_t)hp_regime_of(&spectrum, zero);
        if (dimensions)
            hp_real_set(dimensions, spectra->real, point,
                        hp_kaplan_yorke_dimension(&spectrum, zero));
    }
    hp_os_free(room);
    return HP_OK;
}
