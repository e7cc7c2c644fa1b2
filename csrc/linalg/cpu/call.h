/* One call of a primitive on the host: its stacks as the kernels of one type see them. */
#ifndef HP_LINALG_CPU_CALL_H
#define HP_LINALG_CPU_CALL_H

#include "linalg/cpu/kernels.h"
#include "linalg/primitives.h"

typedef struct {
    const hp_view *view; /* NULL if the call has no such stack */
    hp_matrix first;
} hp_cpu_stack;

/* `target` is the stack that it writes, or else the one it reads. */
typedef struct {
    hp_kernels kernels;
    hp_cpu_stack a, b, target, findings;
    int64_t items; /* of each stack */
    const hp_view *pivots;
    hp_weights weights;
    hp_triangle triangle;
    bool undo;
    double weight, *norms;
    _Atomic bool *is_sound; /* NULL if small systems are not examined; else cleared by a bad one */
} hp_cpu_call;

static inline hp_matrix hp_cpu_item(hp_cpu_stack matrices, int64_t item) {
    hp_matrix matrix = matrices.first;
    matrix.data = hp_host_address(hp_view_locate(matrices.view, matrices.view->ndim - 2, item));
    return matrix;
}

static inline int32_t *hp_cpu_pivots(const hp_cpu_call *call, int64_t item) {
    return hp_host_address(hp_view_locate(call->pivots, call->pivots->ndim - 1, item));
}

#endif
