#include "sweep/separatrix.h"

#include <stdlib.h>

#include "base/os.h"
#include "base/real.h"

double hp_separatrix_find(const hp_separatrix *separatrix, const hp_linearisation *at,
                          hp_dtype real, double *saddle, double *start) {
    hp_copy_numbers(saddle, separatrix->guess, at->jacobian.n);
    return hp_find_separatrix(at, separatrix->branch, hp_real_epsilon(real), saddle, start);
}

hp_status hp_separatrix_start(const hp_separatrix *separatrix, const hp_system *system,
                              const double *parameters, double *start, hp_error *error) {
    const size_t n = (size_t)hp_system_describe(system).variables;
    const size_t for_model = hp_system_scratch_count(system);
    double *saddle =
        hp_os_allocate((n + for_model + hp_linearisation_count(system)) * sizeof *start);
    if (!saddle)
        return hp_fail_memory(error, "finding a saddle");
    const hp_linearisation at = hp_linearisation_create(
        (hp_model){system, parameters, saddle + n, NULL}, 0, saddle + n + for_model);
    if (isnan(hp_separatrix_find(separatrix, &at, HP_FLOAT64, saddle, start)))
        start[0] = NAN;
    hp_os_free(saddle);
    return HP_OK;
}
