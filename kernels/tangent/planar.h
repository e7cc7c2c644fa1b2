/* Finds what rounding hides in a planar map, which has one tangent vector and a determinant.
 *
 * A Jacobian of rank one leaves only rounding of the determinant, and a nilpotent one also of the
 * vector. Each is a sum of two terms, one of which has an entry of the diagonal for a factor. */

#include "kernels/sweep/equations.h"

#define HP_IS_PLANAR_MAP (HP_IS_MAP && HP_VARIABLES == 2 && HP_VECTORS == 1)

#if HP_IS_PLANAR_MAP

HP_FUNCTION lane hp_diagonal_entry(const hp_orbit *orbit, const lane *linear, int i) {
    const hp_vector axis = {hp_splat((real)(i == 0)), hp_splat((real)(i == 1))};
    hp_vector column;
    hp_tangent(orbit->input.constants, linear, axis, column);
    return column[i];
}

/* The orbits whose determinant is less than this share of its terms. */
HP_FUNCTION mask hp_determinant_cancels(const hp_orbit *orbit, const lane *linear, lane share) {
    const lane term = hp_diagonal_entry(orbit, linear, 0) * hp_diagonal_entry(orbit, linear, 1);
    return hp_lt(hp_abs(hp_trace(orbit->input.constants, linear)), share * hp_abs(term));
}

/* The same for both components of a vector's image. */
HP_FUNCTION mask hp_image_cancels(const hp_orbit *orbit, const lane *linear, const lane *vector,
                                  const lane *image, lane share) {
    mask cancels = hp_all_if(1);
    HP_EACH_VARIABLE (i)
        cancels =
            hp_and(cancels, hp_lt(hp_abs(image[i]),
                                  share * hp_abs(hp_diagonal_entry(orbit, linear, i) * vector[i])));
    return cancels;
}

#endif
