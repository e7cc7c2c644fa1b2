#include "sweep/stack.h"

#include "base/os.h"
#include "base/threads.h"

/* OpenMP gives all its threads the same, so one is asked, once. */
static int64_t stack_of_team(void) {
    static _Atomic int64_t known;
    if (hp_thread_limit() == 1)
        return INT64_MAX;
    if (!known) {
#pragma omp parallel num_threads(hp_threads_for_points(INT64_MAX))
        if (hp_team_index() == 1)
            known = hp_os_stack_left();
    }
    return known ? known : INT64_MAX;
}

/* A bound, since only the compiler knows. Two steps may be open at once, when one looks inside the
 * other. Each term that is spilled has another that reads it, in the right side or in its
 * derivative, so at most a third of all terms are. Loops keep only their spares. */
static int64_t kernel_stack(const hp_task *task, const hp_code *code, int width) {
    enum {
        LANES_PER_OBSERVABLE = 12,
        LANES_PER_WATCHED = 10,
        LANES_PER_SIGNED = 8,
        BYTES_OF_CALLS = 8192
    };
    const hp_system_shape shape = hp_system_describe(task->system);
    const int64_t terms = hp_system_side_steps(task->system) + hp_system_column_steps(task->system);
    const int64_t n = shape.variables;
    const int64_t workspace = hp_min(5 * terms + task->analysis.vectors * n, HP_MOST_LOCAL_LANES);
    const int64_t steps = 2 * n * task->run.method->workspace;
    const int64_t readings =
        LANES_PER_OBSERVABLE * (int64_t)shape.observed + LANES_PER_WATCHED * (int64_t)shape.watched;
    const int64_t jumps =
        shape.watched ? (task->analysis.vectors + HP_MOST_VARIABLES_WITH_TRACE) * (n + 1) : 0;
    const hp_source_size size = hp_code_size(code);
    const int64_t spilled = hp_min(terms, size.lines) / 3 + size.spares;
    const int64_t lags = shape.lags ? 4 * (int64_t)hp_code_constant_count(code) + terms : 0;
    const int64_t signature = task->analysis.coordinates ? LANES_PER_SIGNED * n : 0;
    const int64_t lanes = signature + steps + readings + jumps + workspace + spilled + lags;
    return lanes * width * hp_dtype_size(task->run.real) + BYTES_OF_CALLS;
}

static hp_status require_stack(int64_t needed, int64_t left, const char *owner, const char *remedy,
                               hp_error *error) {
    if (needed <= left)
        return HP_OK;
    return hp_fail(error, HP_ERROR_MEMORY,
                   "this system may need %lld KiB of stack, and %s %lld KiB: raise %s",
                   (long long)hp_divide_up(needed, 1024), owner, (long long)left / 1024, remedy);
}

hp_status hp_sweep_check_stack_for_source(const hp_system *system, hp_error *error) {
    enum { BYTES_PER_VARIABLE = 32, BYTES_OF_CALLS = 20 * 1024 };
    const int64_t n = hp_system_describe(system).variables;
    return require_stack(BYTES_PER_VARIABLE * n + BYTES_OF_CALLS, hp_os_stack_left(),
                         "this thread has", "its stack's size", error);
}

hp_status hp_sweep_check_stacks(const hp_task *task, const hp_code *code, int width,
                                hp_error *error) {
    const int64_t needed = kernel_stack(task, code, width);
    HP_TRY(require_stack(needed, hp_os_stack_left(), "this thread has", "its stack's size", error));
    if (hp_task_chains(task) <= width)
        return HP_OK;
    return require_stack(needed, stack_of_team(), "OpenMP's threads have", "OMP_STACKSIZE", error);
}
