/* Cuts a primitive's stack into pieces that kernels can take, and manages its workspaces. */
#include "linalg/gpu/job.h"

#include <string.h>

#include "linalg/tuning.h"

/* The type that kernels compute in for a result's type. Integers wrap, so the low bits of a wider
 * unsigned type give the result of any of them. */
static hp_dtype working_type_of(hp_dtype dtype) {
    if (hp_dtype_is_float(dtype))
        return dtype;
    return hp_dtype_size(dtype) == 8 ? HP_UINT64 : HP_UINT32;
}

int64_t hp_gpu_space_limit(const hp_device_info *info) {
    return hp_min(hp_gpu_style_of(info)->workspace_bytes,
                  hp_min(info->largest_buffer / 2, info->memory / 32));
}

/* A display's watchdog ends a long launch: Linux's i915 after 640 ms, and Windows after 2 s. In
 * float64, a unit of the slowest card does 2.8e9 real multiply-adds a second, and one of an
 * integrated GPU 1e9. These limits then take 0.4 s and 0.3 s. */
static int64_t work_limit_of(const hp_device_info *info, hp_dtype working) {
    const int64_t of_unit = info->is_gpu && info->is_integrated ? 1 << 28 : 1 << 30;
    return info->units * of_unit / (hp_dtype_is_complex(working) ? 4 : 1);
}

hp_gpu_job hp_gpu_job_of(const hp_device *device, hp_dtype dtype, hp_error *error) {
    hp_gpu_job job = {.device = device,
                      .error = error,
                      .info = hp_device_describe(device),
                      .working = working_type_of(dtype)};
    job.style = hp_gpu_style_of(&job.info);
    job.size = hp_dtype_size(job.working);
    job.lanes = (int)hp_max(job.info.vector_bytes / job.size, 1);
    job.tiling = hp_tuning_tiling(device, job.working);
    job.space_limit = hp_gpu_space_limit(&job.info);
    job.work_limit = work_limit_of(&job.info, job.working);
    return job;
}

hp_gpu_matrix hp_gpu_first_matrix(const hp_gpu_job *job, const hp_view *view, int stack_ndim) {
    const int last = view->ndim - 1;
    const bool is_vector = last == stack_ndim;
    const bool holds_elements =
        working_type_of(view->dtype) == job->working && hp_dtype_size(view->dtype) == job->size;
    return (hp_gpu_matrix){view->buffer,
                           {.rows = is_vector ? 1 : view->shape[last - 1],
                            .columns = view->shape[last],
                            .row_step = is_vector ? 0 : view->strides[last - 1],
                            .column_step = view->strides[last],
                            .type = holds_elements ? HP_AS_ELEMENT : (int)view->dtype}};
}

/* Whether `axis` of every view goes on where the outermost axis so far ends. */
static bool continues(const hp_stack *stack, const hp_gpu_matrix *operands,
                      const hp_view *const *views, int axis) {
    const int64_t outer = stack->axes - 1;
    for (int i = 0; outer >= 0 && i < HP_GPU_OPERANDS && views[i]; i++)
        if (views[i]->strides[axis] != stack->lengths[outer] * operands[i].layout.item_steps[outer])
            return false;
    return outer >= 0;
}

/* Takes the last axes of the stack, merged where they can be, until they hold `capacity` items or a
 * kernel can take no more. Returns the number of items in all but the outermost. */
static int64_t gather_axes(hp_stack *stack, hp_gpu_matrix *operands, const hp_view *const *views,
                           int64_t capacity) {
    int64_t inner = 1, items = 1;
    *stack = (hp_stack){.lengths = {1}};
    for (int axis = views[0]->ndim - 3; axis >= 0; axis--) {
        const int64_t length = views[0]->shape[axis];
        if (length == 1)
            continue;
        if (!continues(stack, operands, views, axis)) {
            if (stack->axes == HP_STACK_AXES || items > capacity)
                break;
            for (int i = 0; i < HP_GPU_OPERANDS && views[i]; i++)
                operands[i].layout.item_steps[stack->axes] = views[i]->strides[axis];
            stack->lengths[stack->axes++] = 1;
            inner = items;
        }
        stack->lengths[stack->axes - 1] *= length;
        items *= length;
    }
    stack->axes = hp_max(stack->axes, 1);
    return inner;
}

static hp_status run_pieces(hp_gpu_job *job, const hp_view *const *views, int64_t capacity,
                            hp_gpu_task task, const void *context) {
    const int stack_ndim = views[0]->ndim - 2;
    hp_gpu_matrix operands[HP_GPU_OPERANDS] = {0};
    for (int i = 0; i < HP_GPU_OPERANDS && views[i]; i++)
        operands[i] = hp_gpu_first_matrix(job, views[i], stack_ndim);
    const int64_t inner = gather_axes(&job->stack, operands, views, capacity);
    int64_t *const outer = &job->stack.lengths[job->stack.axes - 1];
    const int64_t length = *outer, total = hp_view_count(views[0], stack_ndim);
    for (job->first_item = 0; job->first_item < total; job->first_item += job->items) {
        *outer = hp_min(capacity / inner, length - job->first_item / inner % length);
        job->items = *outer * inner;
        for (int i = 0; i < HP_GPU_OPERANDS && views[i]; i++)
            operands[i].buffer = hp_view_locate(views[i], stack_ndim, job->first_item);
        HP_TRY(task(job, operands, context));
    }
    return HP_OK;
}

/* The most matrices that one launch may take. Some OpenCL drivers count a launch's work items in 32
 * bits. No kernel spends more than 16 of them on an element, and one more group on a matrix. */
static int64_t launchable_matrices(const hp_view *view) {
    const int64_t elements = view->shape[view->ndim - 2] * view->shape[view->ndim - 1];
    return UINT32_MAX / 16 / (elements + 64);
}

hp_status hp_gpu_job_run(hp_gpu_job *job, const hp_view *const views[HP_GPU_OPERANDS],
                         int64_t capacity, hp_gpu_task task, const void *context) {
    for (int i = 0; i == 0 || (i < HP_GPU_OPERANDS && views[i]); i++) {
        HP_TRY(hp_device_require_type(job->device, views[i]->dtype, job->error));
        if (hp_view_count(views[i], views[i]->ndim) == 0)
            return HP_OK;
        job->reads_float64 |= hp_dtype_real(views[i]->dtype) == HP_FLOAT64;
        if (views[i]->ndim == views[0]->ndim)
            capacity = hp_min(capacity, launchable_matrices(views[i]));
    }
    hp_workspaces *const kept = job->device->workspaces;
    if (kept)
        job->spaces = *kept;
    const hp_status status = run_pieces(job, views, hp_max(capacity, 1), task, context);
    if (kept)
        *kept = job->spaces;
    else
        hp_gpu_free_workspaces(job->device, &job->spaces);
    return status;
}

void hp_gpu_free_workspaces(const hp_device *device, const hp_workspaces *spaces) {
    for (int space = 0; space < HP_SPACES; space++)
        hp_device_release(device, spaces->at[space].buffer);
}

hp_status hp_gpu_borrow(hp_gpu_job *job, hp_gpu_space space, int64_t rows, int64_t columns,
                        int64_t item_bytes, hp_gpu_matrix *matrix) {
    hp_buffer *const buffer = &job->spaces.at[space].buffer;
    if (job->items * item_bytes > job->spaces.at[space].bytes) {
        const int64_t bytes = hp_max(job->items * item_bytes, job->spaces.at[space].expected_bytes);
        hp_device_release(job->device, *buffer);
        job->spaces.at[space].bytes = 0;
        HP_TRY(hp_device_allocate(job->device, bytes, buffer, job->error));
        job->spaces.at[space].bytes = bytes;
    }
    *matrix = (hp_gpu_matrix){
        *buffer, {rows, columns, columns * job->size, job->size, .type = HP_AS_ELEMENT}};
    for (int64_t axis = 0, step = item_bytes; axis < job->stack.axes; axis++) {
        matrix->layout.item_steps[axis] = step;
        step *= job->stack.lengths[axis];
    }
    return HP_OK;
}

static hp_long bytes_of(hp_dtype working, double value) {
    const float narrow = (float)value;
    hp_long bytes = 0;
    if (hp_dtype_real(working) == HP_FLOAT64)
        memcpy(&bytes, &value, sizeof value);
    else if (hp_dtype_real(working) == HP_FLOAT32)
        memcpy(&bytes, &narrow, sizeof narrow);
    else
        bytes = (hp_long)value;
    return bytes;
}

hp_number_bytes hp_gpu_number(const hp_gpu_job *job, hp_scalar value) {
    return (hp_number_bytes){bytes_of(job->working, creal(value)),
                             bytes_of(job->working, cimag(value))};
}

hp_weight_bytes hp_gpu_weights(const hp_gpu_job *job, hp_scalar alpha, hp_scalar beta) {
    return (hp_weight_bytes){hp_gpu_number(job, alpha), hp_gpu_number(job, beta)};
}
