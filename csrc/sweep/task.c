#include "sweep/task.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/float_mode.h"
#include "base/os.h"
#include "base/real.h"
#include "base/threads.h"
#include "sweep/point.h"
#include "sweep/scratch.h"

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

size_t hp_task_input_bytes(const hp_task *task, const hp_code *code, const hp_wave *wave,
                           hp_input_layout layout) {
    const int64_t lanes = HP_IN_SHARED + wave->items * hp_task_input_fields(task, code) -
                          (wave->items - 1) * layout.left_out;
    return (size_t)(lanes * wave->width * hp_dtype_size(hp_task_input_type(task)));
}

static int observed_fields(const hp_task *task) {
    return HP_OBSERVED_FIELDS * hp_system_describe(task->system).observed;
}

int hp_task_common_fields(const hp_task *task) {
    return HP_OUT_FINAL + task->analysis.variables + observed_fields(task);
}

int hp_task_output_fields(const hp_task *task) {
    return hp_task_common_fields(task) + task->own_fields;
}

/* How many points a thread prepares in some milliseconds. A saddle takes inverses. */
static int64_t points_at_once(const hp_task *task, const hp_code *code) {
    const int64_t n = task->analysis.variables;
    const int64_t terms = (int64_t)hp_point_scratch_count(task, code);
    const int64_t operations = hp_point_needs_jacobians(task) ? 12 * n * (n * n + terms) : terms;
    const int64_t operations_at_once = 1 << 23;
    return hp_max(operations_at_once / (operations + HP_IN_CONSTANTS), 1);
}

/* Fills an item's `count` inputs. A spare lane repeats the point before it. `fields` is room to
 * work in. Without stores, or without vectors, a point's home need not be sent. */
static void pack_item(const hp_task *task, const hp_code *code, const hp_schedule *schedule,
                      const hp_wave *wave, int64_t item, int count, double *fields, void *inputs) {
    double *own = fields + HP_IN_SHARED;
    for (int lane = 0; lane < wave->width; lane++) {
        const hp_seat seat = hp_wave_seat(wave, item, lane);
        if (seat.home >= 0) {
            memcpy(own, schedule->settings + HP_IN_SHARED,
                   (HP_IN_CONSTANTS - HP_IN_SHARED) * sizeof *own);
            hp_point_prepare(task, code, seat.turn, fields, own + count);
        }
        const bool names_home = task->analysis.store_length > 0 && wave->width > 1;
        fields[HP_IN_HOME] = names_home || seat.home < 0 ? seat.home : 0;
        const int64_t place = (HP_IN_SHARED + item * count) * wave->width + lane;
        for (int64_t field = 0; field < count; field++)
            hp_real_set(inputs, hp_task_input_type(task), place + field * wave->width, own[field]);
    }
}

hp_status hp_task_pack_more(const hp_task *task, const hp_code *code, const hp_schedule *schedule,
                            const hp_wave *wave, int64_t *packed, void *inputs, hp_error *error) {
    const int count = hp_task_input_fields(task, code);
    const hp_scratch room =
        hp_scratch_create(hp_threads_for_points(wave->items * wave->width),
                          HP_IN_SHARED + count + hp_point_scratch_count(task, code));
    if (!room.memory)
        return hp_fail_memory(error, "the inputs of a sweep");
    const int64_t first = *packed;
    const int64_t end = hp_min(
        first + room.threads * hp_divide_up(points_at_once(task, code), wave->width), wave->items);
    for (int64_t place = 0; place < (int64_t)HP_IN_SHARED * wave->width; place++)
        hp_real_set(inputs, hp_task_input_type(task), place,
                    schedule->settings[place / wave->width]);
#pragma omp parallel num_threads(room.threads)
    {
        HP_STANDARD_FLOATS();
        double *fields = hp_scratch_of_thread(&room);
#pragma omp for
        for (int64_t item = first; item < end; item++)
            pack_item(task, code, schedule, wave, item, count, fields, inputs);
    }
    hp_os_free(room.memory);
    *packed = end;
    return HP_OK;
}

/* It works on the bits, in words of 32. */
hp_input_layout hp_task_compact(const hp_task *task, const hp_code *code, const hp_wave *wave,
                                void *inputs) {
    enum { MOST_ALIKE = 63, MOST_WORDS = MOST_ALIKE * 16 };
    const int64_t words =
        (int64_t)wave->width * hp_dtype_size(hp_task_input_type(task)) / (int64_t)sizeof(uint32_t);
    const int64_t row = hp_task_input_fields(task, code) * words;
    const int64_t compared = hp_min(row, hp_min(MOST_ALIKE, MOST_WORDS / words) * words);
    uint32_t *const first = (uint32_t *)inputs + HP_IN_SHARED * words;
    uint32_t differences[MOST_WORDS] = {0};
    for (int64_t item = 1; item < wave->items; item++)
        for (int64_t k = 0; k < compared; k++)
            differences[k] |= first[item * row + k] ^ first[k];
    hp_input_layout layout = {0};
    int kept[MOST_WORDS], count = 0;
    for (int64_t field = 0; field < compared / words; field++) {
        uint32_t differs = 0;
        for (int64_t k = 0; k < words; k++)
            differs |= differences[field * words + k];
        for (int64_t k = 0; k < words && differs; k++)
            kept[count++] = (int)(field * words + k);
        layout.alike |= (hp_long)!differs << field;
        layout.left_out += !differs;
    }
    uint32_t *to = first + row;
    for (int64_t item = 1; item < wave->items; item++) {
        for (int k = 0; k < count; k++)
            *to++ = first[item * row + kept[k]];
        for (int64_t k = compared; k < row; k++)
            *to++ = first[item * row + k];
    }
    return layout;
}

/* `fields` has the point's row, and then room to work in. */
static void scatter_point(const hp_task *task, const hp_schedule *schedule, hp_parcel parcel,
                          const hp_rows *rows, int observed, double *fields) {
    const int variables = task->analysis.variables;
    hp_point point = {
        .index = hp_task_point(task, parcel.turn),
        .status = (int)fields[HP_OUT_STATUS],
        .final = fields + HP_OUT_FINAL,
        .fields = fields + HP_OUT_FINAL + variables + observed,
        .store = (const char *)rows->stores + parcel.home * hp_task_store_bytes(task),
        .scratch = fields + rows->fields,
    };
    if (task->analysis.studies_end) {
        point.model = hp_point_model(task, point.index, point.scratch + task->own_fields);
        point.room = point.model.scratch + hp_system_scratch_count(task->system);
    }
    const hp_result *results = task->analysis.results;
    hp_result_set(&results[HP_RESULT_STATUS], &point, 0, point.status);
    for (int i = 0; i < variables; i++)
        hp_result_set(&results[HP_RESULT_FINAL], &point, i, point.final[i]);
    for (int i = 0; i < observed; i++)
        hp_result_set(&results[HP_RESULT_OBSERVED], &point, i,
                      point.status == HP_POINT_OK ? point.final[variables + i] : NAN);
    if (rows->are_summaries)
        task->analysis.store_summary(&task->analysis, &point);
    else
        task->analysis.store(&task->analysis, &task->run, schedule, &point);
}

hp_status hp_task_unpack(const hp_task *task, const hp_schedule *schedule, const hp_parcel *parcels,
                         int64_t count, const hp_rows *rows, hp_error *error) {
    const size_t for_end = task->analysis.studies_end ? hp_point_study_count(task) : 0;
    const hp_scratch room = hp_scratch_create(
        hp_threads_for_points(count), (size_t)rows->fields + (size_t)task->own_fields + for_end);
    if (!room.memory)
        return hp_fail_memory(error, "the results of a sweep");
    const int observed = observed_fields(task), width = rows->width;
#pragma omp parallel num_threads(room.threads)
    {
        HP_STANDARD_FLOATS();
        double *fields = hp_scratch_of_thread(&room);
#pragma omp for schedule(dynamic, 64)
        for (int64_t k = 0; k < count; k++) {
            const int32_t slot = parcels[k].slot;
            const int64_t place = (int64_t)(slot / width) * rows->fields * width + slot % width;
            for (int64_t field = 0; field < rows->fields; field++)
                fields[field] = hp_real_get(rows->outputs, task->run.real, place + field * width);
            if (fields[HP_OUT_STATUS] != HP_POINT_IN_DOUBT)
                scatter_point(task, schedule, parcels[k], rows, observed, fields);
        }
    }
    hp_os_free(room.memory);
    return HP_OK;
}
