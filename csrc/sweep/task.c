#include "sweep/task.h"

#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "base/real.h"
#include "base/threads.h"

int hp_task_input_fields(const hp_task *task, const hp_code *code) {
    return HP_IN_CONSTANTS + hp_code_constant_count(code) + task->analysis.variables;
}

int hp_task_output_fields(const hp_task *task) {
    return HP_OUT_FINAL + task->analysis.variables + task->analysis.fields;
}

/* Room for `count` numbers in each thread, with no cache line shared. */
typedef struct {
    double *memory;
    size_t stride;
    int threads;
} scratch;

static scratch scratch_create(const hp_wave *wave, size_t count) {
    scratch room = {.stride = (count + 15) / 16 * 16};
    room.threads = wave->points >= 256 ? hp_thread_limit() : 1;
    room.memory = hp_os_allocate(room.stride * (size_t)room.threads * sizeof(double));
    return room;
}

static double *scratch_of_thread(const scratch *room) {
    return room->memory + room->stride * (size_t)hp_team_index();
}

/* Where a point's first field lies; the others follow a whole lane apart. */
static int64_t place_of_slot(const hp_wave *wave, int64_t slot, int fields) {
    return slot / wave->width * fields * wave->width + slot % wave->width;
}

static double read_input(const hp_view *view, int64_t point) {
    return *(const double *)hp_host_address(hp_view_locate(view, view->ndim, point));
}

static void gather_point(const hp_task *task, const hp_code *code, int64_t point, double *constants,
                         double *spare) {
    const hp_system_shape shape = hp_system_describe(task->system);
    double *start = constants + hp_code_constant_count(code);
    for (int p = 0; p < shape.parameters; p++)
        spare[p] = read_input(&task->inputs[p], point);
    hp_code_prepare(code, spare, constants, start, spare + shape.parameters);
    const hp_view *starts = task->inputs + shape.parameters;
    for (int i = 0; i < shape.variables; i++)
        if (starts[i].buffer.handle)
            start[i] = read_input(&starts[i], point);
}

hp_status hp_task_pack(const hp_task *task, const hp_code *code, const hp_schedule *schedule,
                       const hp_wave *wave, void *inputs, hp_error *error) {
    const int count = hp_task_input_fields(task, code);
    const int parameters = hp_system_describe(task->system).parameters;
    const scratch room = scratch_create(wave, count + parameters + hp_code_scratch_count(code));
    if (!room.memory)
        return hp_fail_memory(error, "the inputs of a sweep");
    const int64_t slots = hp_wave_items(wave) * wave->width;
#pragma omp parallel for num_threads(room.threads)
    for (int64_t slot = 0; slot < slots; slot++) {
        double *fields = scratch_of_thread(&room);
        const int64_t point = wave->first + (slot < wave->points ? slot : wave->points - 1);
        memcpy(fields, schedule->settings, sizeof schedule->settings);
        gather_point(task, code, point, fields + HP_IN_CONSTANTS, fields + count);
        const int64_t place = place_of_slot(wave, slot, count);
        for (int64_t field = 0; field < count; field++)
            hp_real_set(inputs, task->run.real, place + field * wave->width, fields[field]);
    }
    free(room.memory);
    return HP_OK;
}

static void scatter_point(const hp_task *task, const hp_schedule *schedule, int64_t index,
                          double *fields) {
    const int variables = task->analysis.variables;
    const hp_point point = {
        .index = index,
        .status = (int)fields[HP_OUT_STATUS],
        .step = fields[HP_OUT_STEP],
        .final = fields + HP_OUT_FINAL,
        .fields = fields + HP_OUT_FINAL + variables,
        .scratch = fields + hp_task_output_fields(task),
    };
    task->status[index] = (int8_t)point.status;
    for (int i = 0; i < variables; i++)
        hp_real_set(task->final, task->run.real, index * variables + i, point.final[i]);
    task->analysis.store(&task->analysis, &task->run, schedule, &point);
}

hp_status hp_task_unpack(const hp_task *task, const hp_schedule *schedule, const hp_wave *wave,
                         const void *outputs, hp_error *error) {
    const int count = hp_task_output_fields(task);
    const scratch room = scratch_create(wave, (size_t)count + (size_t)task->analysis.fields);
    if (!room.memory)
        return hp_fail_memory(error, "the results of a sweep");
#pragma omp parallel for num_threads(room.threads)
    for (int64_t slot = 0; slot < wave->points; slot++) {
        double *fields = scratch_of_thread(&room);
        const int64_t place = place_of_slot(wave, slot, count);
        for (int64_t field = 0; field < count; field++)
            fields[field] = hp_real_get(outputs, task->run.real, place + field * wave->width);
        scatter_point(task, schedule, wave->first + slot, fields);
    }
    free(room.memory);
    return HP_OK;
}
