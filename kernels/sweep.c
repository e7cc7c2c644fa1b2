/* The kernels of a sweep. The analysis before this file supplies hp_record (which holds `orbit`,
 * and HP_FIELDS output `fields`), hp_start_record and hp_advance_record. */

/* Tells the host what only the compiler knows: the width of a lane and the size of a record. */
HP_KERNEL(hp_describe, hp_sweep_arguments) {
    HP_GLOBAL hp_long *const sizes = HP_BUFFER(hp_long, 0);
    sizes[0] = HP_WIDTH;
    sizes[1] = sizeof(hp_record);
}

HP_KERNEL(hp_init, hp_sweep_arguments) {
    HP_GLOBAL hp_record *const place = HP_BUFFER(hp_record, 0) + item;
    HP_OPEN_RECORD(hp_record, record, place);
    record->orbit.input = HP_BUFFER(const hp_input, 1)[item];
    hp_start_record(record, arguments);
    HP_CLOSE_RECORD(record, place);
}

HP_KERNEL(hp_advance, hp_sweep_arguments) {
    HP_GLOBAL hp_record *const place = HP_BUFFER(hp_record, 0) + item;
    HP_OPEN_RECORD(hp_record, record, place);
    for (hp_long left = arguments->blocks; left > 0 && hp_any(hp_orbit_running(&record->orbit));
         left--)
        hp_advance_record(record, arguments);
    HP_BUFFER(lane, 1)[item] = hp_orbit_progress(&record->orbit);
    HP_CLOSE_RECORD(record, place);
}

HP_KERNEL(hp_finish, hp_sweep_arguments) {
    HP_GLOBAL const hp_record *const record = HP_BUFFER(const hp_record, 0) + item;
    HP_GLOBAL lane *const fields = hp_orbit_report(
        &record->orbit, HP_BUFFER(lane, 1) + item * (HP_OUT_FINAL + HP_VARIABLES + HP_FIELDS));
    for (int field = 0; field < HP_FIELDS; field++)
        fields[field] = record->fields[field];
}
