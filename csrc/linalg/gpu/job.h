/* One call of a primitive: its device, its workspaces, and the piece of the stack in hand. */
#ifndef HP_LINALG_GPU_JOB_H
#define HP_LINALG_GPU_JOB_H

#include <inttypes.h>

#include "base/integer.h"
#include "linalg/gpu/layout.h"
#include "linalg/gpu/shapes.h"
#include "linalg/linalg.h"

/* A matrix for each item of the piece. */
typedef struct {
    hp_buffer buffer;
    hp_layout layout;
} hp_gpu_matrix;

typedef enum { HP_SPACE_A, HP_SPACE_B, HP_SPACE_PANEL, HP_SPACES } hp_gpu_space;

/* The temporary buffers of the primitives. They start as {0}, and grow on demand. */
struct hp_workspaces {
    struct {
        hp_buffer buffer;
        int64_t bytes;
        int64_t expected_bytes; /* asked for at once, since growing may wait for the queue */
    } at[HP_SPACES];
};

void hp_gpu_free_workspaces(const hp_device *device, const hp_workspaces *spaces);

typedef struct {
    const hp_device *device;
    hp_error *error;
    hp_device_info info;
    const hp_gpu_style *style;
    hp_dtype working;    /* a floating-point type, uint32 or uint64 */
    bool reads_float64;  /* even if it works in another type */
    int size, lanes;     /* of the working type */
    hp_tiling tiling;    /* the same throughout, even if another thread tunes the device */
    int64_t space_limit; /* bytes that a workspace should keep within */
    int64_t work_limit;  /* multiply-adds of the working type that a launch should keep within */
    void *queue;         /* of its launches, as in hp_launch */

    hp_stack stack;
    int64_t first_item, items;

    hp_workspaces spaces;
} hp_gpu_job;

int64_t hp_gpu_space_limit(const hp_device_info *info);

/* A job that works in the type that holds `dtype`. It owns nothing until hp_gpu_job_run. */
hp_gpu_job hp_gpu_job_of(const hp_device *device, hp_dtype dtype, hp_error *error);

enum { HP_GPU_OPERANDS = 3 };

typedef hp_status (*hp_gpu_task)(hp_gpu_job *job, const hp_gpu_matrix *operands,
                                 const void *context);

/* Runs the task on each piece of the views' stack in C order, and then frees the workspaces,
 * unless the device keeps them: freeing may wait for the queue. A piece has at most `capacity`
 * items, or else one. Unused views are NULL. A view with an axis less than the first is a stack of
 * vectors, which become rows. */
hp_status hp_gpu_job_run(hp_gpu_job *job, const hp_view *const views[HP_GPU_OPERANDS],
                         int64_t capacity, hp_gpu_task task, const void *context);

/* Comes before a launch of so many multiply-adds, as hp_device_pace does. The side queue runs
 * beside the device's own, and must not hold that up. */
static inline hp_status hp_gpu_pace(const hp_gpu_job *job, double work) {
    return job->queue ? HP_OK
                      : hp_device_pace(job->device, work / (double)job->work_limit, job->error);
}

/* The first matrix of a view, without the steps to the others. */
hp_gpu_matrix hp_gpu_first_matrix(const hp_gpu_job *job, const hp_view *view, int stack_ndim);

/* Gives dense matrices of the working type in a workspace, each `item_bytes` after the last. The
 * workspace's earlier contents are lost. */
hp_status hp_gpu_borrow(hp_gpu_job *job, hp_gpu_space space, int64_t rows, int64_t columns,
                        int64_t item_bytes, hp_gpu_matrix *matrix);

hp_number_bytes hp_gpu_number(const hp_gpu_job *job, hp_scalar value);
hp_weight_bytes hp_gpu_weights(const hp_gpu_job *job, hp_scalar alpha, hp_scalar beta);

/* A part of a matrix, cut at its edges. */
static inline hp_gpu_matrix hp_gpu_part(hp_gpu_matrix m, int64_t row, int64_t column, int64_t rows,
                                        int64_t columns) {
    m.buffer.offset += row * m.layout.row_step + column * m.layout.column_step;
    m.layout.rows = hp_min(rows, m.layout.rows - row);
    m.layout.columns = hp_min(columns, m.layout.columns - column);
    return m;
}

static inline hp_gpu_matrix hp_gpu_transposed(hp_gpu_matrix m) {
    const hp_layout before = m.layout;
    m.layout.rows = before.columns;
    m.layout.columns = before.rows;
    m.layout.row_step = before.column_step;
    m.layout.column_step = before.row_step;
    return m;
}

/* Whether neighbours in memory lie along its columns. Kernels are quickest with results whose
 * neighbours lie along the rows. */
static inline bool hp_gpu_runs_down(const hp_gpu_matrix *m) {
    const hp_layout *layout = &m->layout;
    return layout->rows > 1 &&
           (layout->columns == 1 || imaxabs(layout->row_step) < imaxabs(layout->column_step));
}

#endif
