#include "sweep/spot_check/reference.h"

#include <math.h>
#include <string.h>

#include "expr/hash.h"

/* A flow's volume changes by the trace, and a map's by the determinant. Such a map is planar. */
static void change_volume(const hp_reference *self, double t, const double *state, double *out) {
    const int n = self->n, place = hp_volume_place(self);
    double *jacobian = self->room + 2 * (size_t)hp_state_length(self);
    hp_model_jacobian(&self->model, t, state, jacobian);
    if (hp_system_describe(self->model.system).is_map) {
        const double first = jacobian[0] * jacobian[3], second = jacobian[1] * jacobian[2];
        out[place] = fabs(first - second);
        out[place + 1] = fabs(first) + fabs(second);
        return;
    }
    for (int i = 0; i < n; i++) {
        out[place] += jacobian[i * n + i] * state[place];
        out[place + 1] += fabs(jacobian[i * n + i]);
    }
}

/* Gives a flow's slope, or a map's image. Returns a hash of its branches and its conditions. */
static uint64_t evaluate(const hp_reference *self, double t, const double *state, double *out) {
    const size_t n = self->n;
    hp_model_sides(&self->model, t, state, out);
    uint64_t hash = hp_model_branches(&self->model);
    bool holds[HP_MAX_RESETS];
    hp_model_conditions(&self->model, t, state, holds);
    for (int k = 0; k < hp_system_describe(self->model.system).resets; k++)
        hash = hp_hash_mix(hash, holds[k]);
    for (int k = 1; k <= self->vectors; k++)
        hp_model_tangent(&self->model, t, state, state + k * n, out + k * n);
    out[hp_volume_place(self)] = out[hp_volume_place(self) + 1] = 0;
    if (self->has_volume)
        change_volume(self, t, state, out);
    return hash;
}

bool hp_reference_follow(const hp_reference *self, double t, double h, int steps, double *state) {
    const int length = hp_state_length(self);
    double *slope = self->room, *middle = slope + length;
    const uint64_t branches = evaluate(self, t, state, slope);
    if (hp_system_describe(self->model.system).is_map) {
        memcpy(state, slope, length * sizeof *state);
        return true;
    }
    bool is_smooth = true;
    const double step = h / steps;
    for (int taken = 0; taken < steps; taken++) {
        for (int i = 0; i < length; i++)
            middle[i] = state[i] + step / 2 * slope[i];
        is_smooth &= evaluate(self, t + (taken + 0.5) * step, middle, slope) == branches;
        for (int i = 0; i < length; i++)
            state[i] += step * slope[i];
        is_smooth &= evaluate(self, t + (taken + 1) * step, state, slope) == branches;
    }
    return is_smooth;
}
