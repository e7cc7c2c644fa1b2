/* The kernels of a sweep. The analysis before this file supplies hp_record (which holds `orbit`,
 * and HP_FIELDS output `fields`), hp_start_record and hp_advance_record. */

/* Tells the host what only the compiler knows: the width of a lane and the size of a record. */
HP_FUNCTION void hp_describe_item(hp_long item, const hp_sweep_arguments *arguments,
                                  HP_GLOBAL hp_long *sizes, HP_GLOBAL lane *unused) {
    (void)item, (void)arguments, (void)unused;
    sizes[0] = HP_WIDTH;
    sizes[1] = sizeof(hp_record);
}

HP_FUNCTION void hp_init_item(hp_long item, const hp_sweep_arguments *arguments,
                              HP_GLOBAL hp_record *records, HP_GLOBAL const hp_input *inputs) {
    HP_OPEN_RECORD(hp_record, record, records + item);
    record->orbit.input = inputs[item];
    hp_start_record(record, arguments);
    HP_CLOSE_RECORD(record, records + item);
}

HP_FUNCTION void hp_advance_item(hp_long item, const hp_sweep_arguments *arguments,
                                 HP_GLOBAL hp_record *records, HP_GLOBAL lane *progress) {
    HP_OPEN_RECORD(hp_record, record, records + item);
    for (hp_long left = arguments->blocks; left > 0 && hp_any(hp_orbit_running(&record->orbit));
         left--)
        hp_advance_record(record, arguments);
    progress[item] = hp_orbit_progress(&record->orbit);
    HP_CLOSE_RECORD(record, records + item);
}

HP_FUNCTION void hp_finish_item(hp_long item, const hp_sweep_arguments *arguments,
                                HP_GLOBAL hp_record *records, HP_GLOBAL lane *outputs) {
    (void)arguments;
    HP_OPEN_RECORD(hp_record, record, records + item);
    HP_GLOBAL lane *const fields =
        hp_orbit_report(&record->orbit, outputs + item * (HP_OUT_FINAL + HP_VARIABLES + HP_FIELDS));
    for (int field = 0; field < HP_FIELDS; field++)
        fields[field] = record->fields[field];
}

HP_KERNEL(hp_describe, hp_describe_item, hp_sweep_arguments, hp_long, lane)
HP_KERNEL(hp_init, hp_init_item, hp_sweep_arguments, hp_record, const hp_input)
HP_KERNEL(hp_advance, hp_advance_item, hp_sweep_arguments, hp_record, lane)
HP_KERNEL(hp_finish, hp_finish_item, hp_sweep_arguments, hp_record, lane)
