#include "chart/spectra.h"

#include <stdlib.h>

#include "base/real.h"
#include "chart/regime.h"

hp_status hp_spectra_interpret(const hp_spectra *spectra, double zero, int8_t *regimes,
                               void *dimensions, hp_error *error) {
    double *exponents = calloc((size_t)spectra->count, sizeof *exponents);
    if (!exponents)
        return hp_fail_memory(error, "a spectrum");
    hp_spectrum spectrum = {.exponents = exponents,
                            .count = spectra->count,
                            .variables = spectra->variables,
                            .is_autonomous_flow = spectra->is_autonomous_flow,
                            .shear_allowance =
                                hp_shear_allowance(spectra->transient, spectra->time)};
    for (int64_t point = 0; point < spectra->points; point++) {
        for (int k = 0; k < spectra->count; k++)
            exponents[k] =
                hp_real_get(spectra->exponents, spectra->real, point * spectra->count + k);
        spectrum.motion = (hp_motion)spectra->motion[point];
        if (regimes)
            regimes[point] = (int8_t)hp_regime_of(&spectrum, zero);
        if (dimensions)
            hp_real_set(dimensions, spectra->real, point,
                        hp_kaplan_yorke_dimension(&spectrum, zero));
    }
    free(exponents);
    return HP_OK;
}
