/* The entry points of a chart's program. The host calls hp_describe once, and then for each wave of
 * points hp_init, hp_advance until they have ended, and hp_finish. Between two launches,
 * hp_exchange gathers the running points into fewer records. On a device, hp_reorder tells where
 * those are, hp_copy_stores frees the stores of ended points, and a spot check of a new program
 * also calls hp_inspect.
 *
 * HP_ANALYSIS is the file of one kind of chart. It supplies:
 *
 *   hp_record            all that a lane of points needs to go on. It begins with `orbit`, and has
 *                        `fields`, an array of lanes that holds the analysis' results, and with
 *                        HP_TRACE also `spectrum`. Without a tape, all else is lanes and masks
 *   hp_start_record      starts the rest of a record, once its orbit has started
 *   hp_advance_record    takes one block of steps, and measures it
 *   HP_HAS_BACKLOG       optional: whether a record still has work, though its orbits have ended
 *   HP_CONCLUDES         optional: 1 if hp_conclude_record completes the fields, after all orbits
 *                        have ended */

#include "kernels/history/past_frame.h"
#include "kernels/history/recording.h"
#include "kernels/measure/observe.h"
#include "kernels/step/steps.h"
#include "kernels/sweep/inputs.h"
#include "kernels/sweep/launch.h"
#include "kernels/sweep/status.h"
#include "kernels/tangent/balance.h"
#include "kernels/tangent/frame.h"

#include HP_ANALYSIS

#define HP_FIELDS ((int)(sizeof(((hp_record *)0)->fields) / sizeof(lane)))
#ifndef HP_OPEN_NEW_RECORD
#define HP_OPEN_NEW_RECORD HP_OPEN_RECORD
#endif
#ifndef HP_CONCLUDES
#define HP_CONCLUDES 0
#endif
#ifndef HP_HAS_BACKLOG
#define HP_HAS_BACKLOG(record) 0
#endif

/* A launch has a budget of effort, counted in steps of one vector. This is the cost of a plain
 * block. Other work, such as looking inside a step, is charged as it happens: a launch that was
 * sized in the transient would otherwise take up to a thousand times as long after it. */
#define HP_BLOCK_EFFORT ((hp_long)HP_BLOCK_STEPS * (1 + HP_VECTORS))

/* Tells the host what only the compiler knows: the width of a lane, and the sizes of a record. */
HP_KERNEL(hp_describe, hp_sweep_arguments) {
    HP_GLOBAL hp_long *const sizes = HP_BUFFER(hp_long, 1);
    sizes[HP_SIZE_OF_LANE] = HP_WIDTH;
    sizes[HP_SIZE_OF_RECORD] = sizeof(hp_record);
    sizes[HP_SIZE_OF_FIELDS] = HP_FIELDS;
}

/* The number of an item's record. */
HP_FUNCTION hp_long hp_record_of(hp_long item, HP_GLOBAL const hp_record *records,
                                 const hp_sweep_arguments *arguments) {
    return ((HP_GLOBAL const int *)(records + arguments->records))[arguments->first + item];
}

HP_FUNCTION void hp_read_input(hp_input *input, hp_long item, HP_GLOBAL const lane *fields,
                               hp_input_layout layout) {
    enum { OWN = sizeof(hp_input) / sizeof(lane) - HP_IN_SHARED };
    enum { CONSTANTS = sizeof input->constants / sizeof(lane) };
    hp_input_reader reader = hp_open_inputs(layout, item, OWN);
    HP_NO_UNROLL
    for (int field = 0; field < HP_IN_CONSTANTS; field++)
        input->settings[field] = fields[field < HP_IN_SHARED ? field : hp_next_input(&reader)];
    HP_NO_UNROLL
    for (int k = 0; k < CONSTANTS; k++)
        input->constants[k] = fields[hp_next_input(&reader)];
    HP_NO_UNROLL
    for (int i = 0; i < HP_VARIABLES; i++)
        input->start[i] = fields[hp_next_input(&reader)];
}

HP_KERNEL(hp_init, hp_sweep_arguments) {
    const hp_long number = hp_record_of(item, HP_BUFFER(hp_record, 0), arguments);
    HP_GLOBAL hp_record *const place = HP_BUFFER(hp_record, 0) + number;
    HP_OPEN_NEW_RECORD(hp_record, record, place);
    hp_read_input(&record->orbit.input, item, HP_BUFFER(const lane, 1), arguments->inputs);
    if (HP_WIDTH == 1) /* a point then stays in its record, and has that record's store */
        record->orbit.input.settings[HP_IN_HOME] = hp_splat((real)number);
    hp_launch launch;
    hp_launch_set(&launch, number, record->orbit.input.settings[HP_IN_HOME], arguments,
                  HP_BUFFER(real, 2), HP_BUFFER(lane, 3));
    hp_orbit_start(&record->orbit);
    hp_history_open(&record->orbit, &launch);
    hp_history_start(&record->orbit);
    hp_steps_start(&record->orbit, arguments);
    hp_observer_start(&record->orbit);
#if HP_VECTORS > 0
    hp_balance_start(&record->orbit);
    hp_frame_start(&record->orbit);
    hp_past_frame_start(&record->orbit);
    hp_closure_start(&record->orbit);
#endif
    /* The host fetches a device's stores whole, and a memory checker wants all of that written. */
    if (HP_IS_ON_DEVICE)
        hp_store_clear(&launch);
    hp_start_record(record, &launch);
    HP_CLOSE_RECORD(record, place);
}

/* The record may have other lanes than in the last launch. */
HP_FUNCTION void hp_orbit_resume(hp_orbit *orbit, const hp_sweep_arguments *arguments) {
    orbit->effort_left = arguments->effort * HP_BLOCK_EFFORT;
#if HP_VECTORS > 0
    orbit->watches_closure = hp_any(orbit->closure.watching);
#endif
#if HP_IS_MAP && HP_FOLDS
    orbit->refills_digits = hp_any(orbit->digits.chosen);
#endif
}

HP_KERNEL(hp_advance, hp_sweep_arguments) {
    const hp_long number = hp_record_of(item, HP_BUFFER(hp_record, 0), arguments);
    HP_GLOBAL hp_record *const place = HP_BUFFER(hp_record, 0) + number;
    HP_OPEN_RECORD(hp_record, record, place);
    hp_orbit *const orbit = &record->orbit;
    hp_launch launch;
    hp_launch_set(&launch, number, orbit->input.settings[HP_IN_HOME], arguments, HP_BUFFER(real, 2),
                  HP_BUFFER(lane, 3));
    hp_orbit_resume(orbit, arguments);
    hp_history_open(orbit, &launch);
    hp_long blocks = 0;
    for (; blocks < arguments->blocks && orbit->effort_left > 0 &&
           (hp_any(hp_orbit_running(orbit)) || HP_HAS_BACKLOG(record));
         blocks++, orbit->effort_left -= HP_BLOCK_EFFORT)
        hp_advance_record(record, &launch);
    orbit->blocks_taken += blocks;
    hp_history_close(orbit);
    const lane progress = hp_orbit_progress(orbit);
    const hp_lanes shares = {HP_HAS_BACKLOG(record) ? hp_fast_min(hp_abs(progress), HP_ONE)
                                                    : progress};
    HP_GLOBAL float *const reports = HP_BUFFER(float, 1);
    for (int point = 0; point < HP_WIDTH; point++)
        reports[item * HP_WIDTH + point] = (float)shares.lanes[point];
    if (HP_WIDTH > 1)
        ((HP_GLOBAL hp_long *)(reports + arguments->items * HP_WIDTH))[item] = orbit->blocks_taken;
    HP_CLOSE_RECORD(record, place);
}

#if HP_WIDTH > 1
/* Each item exchanges the points in a pair of seats. */
HP_KERNEL(hp_exchange, hp_sweep_arguments) {
    HP_GLOBAL const int *const seats = HP_BUFFER(const int, 1) + 2 * item;
    HP_GLOBAL hp_record *const one = HP_BUFFER(hp_record, 0) + seats[0] / HP_WIDTH;
    HP_GLOBAL hp_record *const other = HP_BUFFER(hp_record, 0) + seats[1] / HP_WIDTH;
    HP_GLOBAL hp_word *a = (HP_GLOBAL hp_word *)&one->orbit.input + seats[0] % HP_WIDTH;
    HP_GLOBAL hp_word *b = (HP_GLOBAL hp_word *)&other->orbit.input + seats[1] % HP_WIDTH;
    const hp_long words = (HP_GLOBAL hp_word *)(one + 1) - (HP_GLOBAL hp_word *)&one->orbit.input;
    for (hp_long i = 0; i < words; i += HP_WIDTH) {
        const hp_word kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}
#endif

HP_KERNEL(hp_finish, hp_sweep_arguments) {
    const hp_long number = hp_record_of(item, HP_BUFFER(hp_record, 0), arguments);
#if HP_CONCLUDES
    HP_OPEN_RECORD(hp_record, record, HP_BUFFER(hp_record, 0) + number);
    hp_launch launch;
    hp_launch_set(&launch, number, record->orbit.input.settings[HP_IN_HOME], arguments,
                  HP_BUFFER(real, 2), HP_BUFFER(lane, 3));
    hp_conclude_record(record, &launch);
#else
    HP_GLOBAL const hp_record *const record = HP_BUFFER(const hp_record, 0) + number;
#endif
    const int count = HP_OUT_FINAL + HP_VARIABLES + HP_OBSERVED_FIELDS * HP_OBSERVED + HP_FIELDS;
    HP_GLOBAL lane *output = HP_BUFFER(lane, 1) + item * count;
    output[HP_OUT_STATUS] = record->orbit.status;
    output += HP_OUT_FINAL;
    for (int i = 0; i < HP_VARIABLES; i++)
        *output++ = record->orbit.final[i];
    const hp_observer observer = record->orbit.observer;
    for (int k = 0; k < HP_OBSERVED; k++, output += HP_OBSERVED_FIELDS) {
        output[HP_OBSERVED_MEAN] = hp_value(observer.integral[k]) / hp_value(observer.time);
        output[HP_OBSERVED_MIN] = observer.least[k];
        output[HP_OBSERVED_MAX] = observer.most[k];
    }
    for (int field = 0; field < HP_FIELDS; field++)
        output[field] = record->fields[field];
}

#if HP_IS_ON_DEVICE
/* Puts the order of the records in its place after them. */
HP_KERNEL(hp_reorder, hp_sweep_arguments) {
    HP_GLOBAL int *const order = (HP_GLOBAL int *)(HP_BUFFER(hp_record, 0) + arguments->records);
    order[item] = HP_BUFFER(const int, 1)[item];
}

/* Copies the stores of an item's points to their slots, so that new points can have them. */
HP_KERNEL(hp_copy_stores, hp_sweep_arguments) {
    HP_GLOBAL const hp_record *const record =
        HP_BUFFER(const hp_record, 0) + hp_record_of(item, HP_BUFFER(hp_record, 0), arguments);
    const hp_lanes homes = {record->orbit.input.settings[HP_IN_HOME]};
    const hp_long length = arguments->store_length;
    HP_GLOBAL real *const to = HP_BUFFER(real, 1) + item * HP_WIDTH * length;
    for (int point = 0; point < HP_WIDTH; point++)
        for (hp_long i = 0, home = (hp_long)homes.lanes[point]; i < length; i++)
            to[point * length + i] = home < 0 ? 0 : HP_BUFFER(const real, 2)[home * length + i];
}

/* Shows an orbit between two blocks. Each adaptive step may be twice the last, and this takes back
 * all those doublings of a block but one. */
HP_KERNEL(hp_inspect, hp_sweep_arguments) {
    HP_GLOBAL hp_record *const place = HP_BUFFER(hp_record, 0) + item;
    HP_OPEN_RECORD(hp_record, record, place);
    const hp_orbit *const orbit = &record->orbit;
#if HP_ADAPTIVE
    place->orbit.step = orbit->step / hp_splat(1 << (HP_BLOCK_STEPS - 1));
#endif
    HP_GLOBAL lane *const seen = HP_BUFFER(lane, 1);
    for (int field = 0; field < HP_SEEN_FIELDS(HP_VARIABLES, HP_VECTORS); field++)
        seen[field] = HP_ZERO;
    seen[HP_SEEN_STATUS] = orbit->status;
    seen[HP_SEEN_SEGMENT] = orbit->segment;
    seen[HP_SEEN_TIME] = seen[HP_SEEN_CALM] = orbit->t.high;
    seen[HP_SEEN_TIME_LOW] = orbit->t.low;
#if HP_ADAPTIVE && HP_SWITCHES > 0
    seen[HP_SEEN_CALM] = orbit->watch.since;
#endif
#if HP_TRACE
    seen[HP_SEEN_LOG_VOLUME] = hp_spectrum_log(&record->spectrum, orbit, HP_VECTORS);
#endif
    for (int i = 0; i < HP_VARIABLES; i++)
        seen[HP_SEEN_STATE + i] = hp_user_value(orbit, i, orbit->t, orbit->x[i]);
#if HP_VECTORS > 0
    for (int i = 0; i < HP_VARIABLES; i++)
        seen[HP_SEEN_STATE + HP_VARIABLES + i] = orbit->metric[i];
    for (int k = 0; k < HP_SEEN_VECTORS(HP_VECTORS); k++) {
        for (int i = 0; i < HP_VARIABLES; i++)
            seen[HP_SEEN_VECTOR(HP_VARIABLES, k) + i] = orbit->frame[k][i];
        seen[HP_SEEN_VECTOR(HP_VARIABLES, k) + HP_VARIABLES] =
            hp_product_log(orbit->growth[k].stretch);
    }
#endif
}
#endif
