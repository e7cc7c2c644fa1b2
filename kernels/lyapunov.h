/* Lyapunov exponents by Benettin's method: how much each tangent vector grew in each batch. */

#define HP_SERIES (HP_VECTORS + HP_TRACE)

typedef struct {
    hp_orbit orbit;
    hp_growth growth[HP_VECTORS]; /* in this segment */
    hp_sum log_volume;
    lane fields[HP_LYAPUNOV_GROWTH + HP_SERIES * HP_BATCHES];
} hp_record;

#define HP_FIELDS ((int)(sizeof(((hp_record *)0)->fields) / sizeof(lane)))

/* A collapse makes a map's exponent minus infinity. In float32 an orbit also lands on a critical
 * point by rounding alone, about once in 1e7 iterations, so there it takes a second one. A flow's
 * tangent map is never singular. */
HP_FUNCTION lane hp_growth_log(const hp_growth *growth) {
    const lane forgiven = hp_splat(HP_REAL_BYTES == 4);
    const mask singular =
        hp_and(hp_all_if(HP_METHOD == HP_METHOD_MAP), hp_lt(forgiven, growth->collapses));
    return hp_select(singular, -(HP_LARGEST + HP_LARGEST), hp_product_log(growth->stretch));
}

/* The transient is segment 0, and has no batch. */
HP_FUNCTION void hp_record_batch(hp_record *record, mask arrived, int field, lane value) {
    for (int batch = 0; batch < HP_BATCHES; batch++) {
        const mask here = hp_and(arrived, hp_eq(record->orbit.segment, hp_splat((real)batch + 1)));
        if (hp_any(here))
            record->fields[field + batch] = hp_select(here, value, record->fields[field + batch]);
    }
}

HP_OUT_OF_LINE void hp_close_segment(hp_record *record, mask arrived,
                                     const hp_sweep_arguments *arguments) {
    hp_orbit *const orbit = &record->orbit;
    const mask leaving_transient = hp_and(arrived, hp_eq(orbit->segment, HP_ZERO));
    for (int k = 0; k < HP_VECTORS; k++) {
        hp_growth *const growth = &record->growth[k];
        hp_record_batch(record, arrived, HP_LYAPUNOV_GROWTH + k * HP_BATCHES,
                        hp_growth_log(growth));
        hp_growth_clear(growth, arrived);
        growth->collapses = hp_select(leaving_transient, HP_ZERO, growth->collapses);
    }
    if (HP_TRACE)
        hp_record_batch(record, arrived, HP_LYAPUNOV_GROWTH + HP_VECTORS * HP_BATCHES,
                        hp_value(record->log_volume));
    record->log_volume = hp_select_sum(arrived, hp_sum_of(HP_ZERO), record->log_volume);
    hp_record_batch(record, arrived, HP_LYAPUNOV_SPEED, orbit->top_speed);
    orbit->top_speed = hp_select(arrived, HP_ZERO, orbit->top_speed);
    hp_orbit_next_segment(orbit, arrived, arguments);
}

HP_FUNCTION void hp_start_record(hp_record *record, const hp_sweep_arguments *arguments) {
    hp_orbit_start(&record->orbit, arguments);
    hp_frame_start(&record->orbit, record->growth);
    record->log_volume = hp_sum_of(HP_ZERO);
    for (int field = 0; field < HP_FIELDS; field++)
        record->fields[field] = HP_ZERO;
}

HP_FUNCTION void hp_advance_record(hp_record *record, const hp_sweep_arguments *arguments) {
    hp_orbit *const orbit = &record->orbit;
    const mask at_end = hp_orbit_run_block(orbit, arguments);
    hp_frame_orthonormalise(orbit, record->growth);
    if (HP_TRACE) {
        record->log_volume = hp_add(record->log_volume, orbit->log_volume);
        orbit->log_volume = HP_ZERO;
    }
    const mask arrived = hp_and(at_end, hp_orbit_running(orbit));
    if (HP_RARELY(hp_any(arrived)))
        hp_close_segment(record, arrived, arguments);
}
