#include "sweep/task.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/float_mode.h"
#include "base/os.h"
#include "base/real.h"
#include "base/threads.h"
#include "sweep/point.h"

hp_schedule hp_task_schedule(const hp_task *task) {
    const hp_analysis *analysis = &task->analysis;
    hp_schedule schedule = hp_schedule_plan(&task->run);
    schedule.arguments.store_length = analysis->store_length;
    schedule.settings[HP_IN_FIRST_TICK] = analysis->first_tick;
    schedule.settings[HP_IN_TICK] = analysis->tick;
    for (int i = 0; i < 2; i++) {
        schedule.arguments.counts[i] = analysis->counts[i];
        schedule.settings[HP_IN_OWN + i] = analysis->own_inputs[i];
    }
    return schedule;
}

int hp_task_input_fields(const hp_task *task, const hp_code *code) {
    return HP_IN_CONSTANTS - HP_IN_SHARED + hp_code_constant_count(code) + task->analysis.variables;
}

static int observed_fields(const hp_task *task) {
    return HP_OBSERVED_FIELDS * hp_system_describe(task->system).observed;
}

int hp_task_output_fields(const hp_task *task) {
    return HP_OUT_FINAL + task->analysis.variables + observed_fields(task) + task->own_fields;
}

/* Room for `count` numbers in each thread, with no cache line shared. */
typedef struct {
    double *memory;
    size_t stride;
    int threads;
} scratch;

static scratch scratch_create(const hp_wave *wave, size_t count) {
    scratch room = {.stride = (count + 15) / 16 * 16};
    room.threads = hp_threads_for_points(wave->items * wave->width);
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

/* How many points a thread prepares in some milliseconds. A saddle takes inverses. */
static int64_t points_at_once(const hp_task *task, const hp_code *code) {
    const int64_t n = task->analysis.variables;
    const int64_t terms = (int64_t)hp_point_scratch_count(task, code);
    const int64_t operations = hp_point_needs_jacobians(task) ? 12 * n * (n * n + terms) : terms;
    const int64_t operations_at_once = 1 << 23;
    return hp_max(operations_at_once / (operations + HP_IN_CONSTANTS), 1);
}

/* Fills the inputs of a seat, and of any spare ones after it. `fields` is room to work in. */
static void pack_point(const hp_task *task, const hp_code *code, const hp_schedule *schedule,
                       const hp_wave *wave, int64_t slot, double *fields, void *inputs) {
    HP_STANDARD_FLOATS();
    const int count = hp_task_input_fields(task, code);
    double *own = fields + HP_IN_SHARED;
    memcpy(own, schedule->settings + HP_IN_SHARED, (HP_IN_CONSTANTS - HP_IN_SHARED) * sizeof *own);
    hp_point_prepare(task, code, hp_wave_seat(wave, slot)->turn, fields, own + count);
    do {
        const int64_t place =
            (int64_t)HP_IN_SHARED * wave->width + place_of_slot(wave, slot, count);
        fields[HP_IN_HOME] = hp_wave_seat(wave, slot)->home;
        for (int64_t field = 0; field < count; field++)
            hp_real_set(inputs, task->run.real, place + field * wave->width, own[field]);
    } while (++slot % wave->width && hp_wave_seat(wave, slot)->home < 0);
}

hp_status hp_task_pack_more(const hp_task *task, const hp_code *code, const hp_schedule *schedule,
                            const hp_wave *wave, int64_t *packed, void *inputs, hp_error *error) {
    const int count = hp_task_input_fields(task, code);
    const scratch room =
        scratch_create(wave, HP_IN_SHARED + count + hp_point_scratch_count(task, code));
    if (!room.memory)
        return hp_fail_memory(error, "the inputs of a sweep");
    const int64_t first = *packed;
    const int64_t end =
        hp_min(first + room.threads * points_at_once(task, code), wave->items * wave->width);
    for (int64_t place = 0; place < (int64_t)HP_IN_SHARED * wave->width; place++)
        hp_real_set(inputs, task->run.real, place, schedule->settings[place / wave->width]);
#pragma omp parallel for num_threads(room.threads)
    for (int64_t slot = first; slot < end; slot++)
        if (hp_wave_seat(wave, slot)->home >= 0)
            pack_point(task, code, schedule, wave, slot, scratch_of_thread(&room), inputs);
    free(room.memory);
    *packed = end;
    return HP_OK;
}

static void scatter_point(const hp_task *task, const hp_schedule *schedule, int64_t index,
                          double *fields, const void *store) {
    const int variables = task->analysis.variables, observed = observed_fields(task);
    hp_point point = {
        .index = index,
        .status = (int)fields[HP_OUT_STATUS],
        .final = fields + HP_OUT_FINAL,
        .fields = fields + HP_OUT_FINAL + variables + observed,
        .store = store,
        .scratch = fields + hp_task_output_fields(task),
    };
    if (task->analysis.studies_end) {
        point.model = hp_point_model(task, index, point.scratch + task->own_fields);
        point.room = point.model.scratch + hp_system_scratch_count(task->system);
    }
    const hp_result *results = task->analysis.results;
    hp_result_set(&results[HP_RESULT_STATUS], &point, 0, point.status);
    for (int i = 0; i < variables; i++)
        hp_result_set(&results[HP_RESULT_FINAL], &point, i, point.final[i]);
    for (int i = 0; i < observed; i++)
        hp_result_set(&results[HP_RESULT_OBSERVED], &point, i,
                      point.status == HP_POINT_OK ? point.final[variables + i] : NAN);
    task->analysis.store(&task->analysis, &task->run, schedule, &point);
}

hp_status hp_task_unpack(const hp_task *task, const hp_schedule *schedule, const hp_wave *wave,
                         const void *outputs, const void *stores, hp_error *error) {
    const int count = hp_task_output_fields(task);
    const size_t for_end = task->analysis.studies_end ? hp_point_study_count(task) : 0;
    const scratch room = scratch_create(wave, (size_t)count + (size_t)task->own_fields + for_end);
    if (!room.memory)
        return hp_fail_memory(error, "the results of a sweep");
    const int64_t store_bytes = hp_task_store_bytes(task);
#pragma omp parallel for num_threads(room.threads) schedule(dynamic, 64)
    for (int64_t slot = 0; slot < wave->items * wave->width; slot++) {
        const hp_seat seat = *hp_wave_seat(wave, slot);
        if (seat.home < 0)
            continue;
        HP_STANDARD_FLOATS();
        double *fields = scratch_of_thread(&room);
        const int64_t place = place_of_slot(wave, slot, count);
        for (int64_t field = 0; field < count; field++)
            fields[field] = hp_real_get(outputs, task->run.real, place + field * wave->width);
        scatter_point(task, schedule, hp_task_point(task, seat.turn), fields,
                      (const char *)stores + seat.home * store_bytes);
    }
    free(room.memory);
    return HP_OK;
}
