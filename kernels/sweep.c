/* The kernels of a sweep. The analysis before this file supplies hp_record (which holds `orbit` and
 * its output `fields`), hp_start_record and hp_advance_record. One that may have work left after
 * its orbits have ended defines HP_HAS_BACKLOG. */

#define HP_FIELDS ((int)(sizeof(((hp_record *)0)->fields) / sizeof(lane)))
#ifndef HP_OPEN_NEW_RECORD
#define HP_OPEN_NEW_RECORD HP_OPEN_RECORD
#endif
#ifndef HP_HAS_BACKLOG
#define HP_HAS_BACKLOG(record) 0
#endif

/* What else a block does, such as looking inside its steps, is charged as it happens. A launch that
 * was sized in the transient would otherwise take up to a thousand times as long after it. */
#define HP_BLOCK_EFFORT ((hp_long)HP_BLOCK_STEPS * (1 + HP_VECTORS))

/* Tells the host what only the compiler knows: the width of a lane and the size of a record. */
HP_KERNEL(hp_describe, hp_sweep_arguments) {
    HP_GLOBAL hp_long *const sizes = HP_BUFFER(hp_long, 0);
    sizes[0] = HP_WIDTH;
    sizes[1] = sizeof(hp_record);
}

HP_KERNEL(hp_init, hp_sweep_arguments) {
    hp_launch launch;
    hp_launch_set(&launch, item, arguments, HP_BUFFER(real, 2), HP_BUFFER(lane, 3));
    HP_GLOBAL hp_record *const place = HP_BUFFER(hp_record, 0) + item;
    HP_OPEN_NEW_RECORD(hp_record, record, place);
    record->orbit.input = HP_BUFFER(const hp_input, 1)[item];
    hp_orbit_start(&record->orbit);
    hp_steps_start(&record->orbit, arguments);
    hp_observer_start(&record->orbit);
    hp_start_record(record, &launch);
    HP_CLOSE_RECORD(record, place);
}

HP_KERNEL(hp_advance, hp_sweep_arguments) {
    hp_launch launch;
    hp_launch_set(&launch, item, arguments, HP_BUFFER(real, 2), HP_BUFFER(lane, 3));
    HP_GLOBAL hp_record *const place = HP_BUFFER(hp_record, 0) + item;
    HP_OPEN_RECORD(hp_record, record, place);
    hp_orbit *const orbit = &record->orbit;
    for (orbit->effort_left = arguments->blocks * HP_BLOCK_EFFORT;
         orbit->effort_left > 0 && (hp_any(hp_orbit_running(orbit)) || HP_HAS_BACKLOG(record));
         orbit->effort_left -= HP_BLOCK_EFFORT)
        hp_advance_record(record, &launch);
    const lane progress = hp_orbit_progress(orbit);
    HP_BUFFER(lane, 1)[item] = HP_HAS_BACKLOG(record) ? hp_abs(progress) : progress;
    HP_CLOSE_RECORD(record, place);
}

HP_KERNEL(hp_finish, hp_sweep_arguments) {
    HP_GLOBAL const hp_record *const record = HP_BUFFER(const hp_record, 0) + item;
    const int count = HP_OUT_FINAL + HP_VARIABLES + HP_OBSERVED_FIELDS * HP_OBSERVED + HP_FIELDS;
    HP_GLOBAL lane *output = HP_BUFFER(lane, 1) + item * count;
    output[HP_OUT_STATUS] = record->orbit.status;
    output += HP_OUT_FINAL;
    for (int i = 0; i < HP_VARIABLES; i++)
        *output++ = record->orbit.final[i];
    HP_GLOBAL const hp_observer *const observer = &record->orbit.observer;
    for (int k = 0; k < HP_OBSERVED; k++, output += HP_OBSERVED_FIELDS) {
        output[HP_OBSERVED_MEAN] = hp_value(observer->integral[k]) / hp_value(observer->time);
        output[HP_OBSERVED_MIN] = observer->least[k];
        output[HP_OBSERVED_MAX] = observer->most[k];
    }
    for (int field = 0; field < HP_FIELDS; field++)
        output[field] = record->fields[field];
}
