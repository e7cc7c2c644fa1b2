/* Lyapunov exponents by Benettin's method: how much each tangent vector grew in each batch. */

#define HP_SPECTRUM_FIELDS (HP_SPECTRUM_GROWTH + (HP_VECTORS + HP_TRACE) * HP_BATCHES)
#define HP_INTEGRATES_TRACE (HP_TRACE && HP_METHOD != HP_METHOD_MAP)
#define HP_GROWTHS (HP_VECTORS + HP_TRACE - HP_INTEGRATES_TRACE) /* that are in use */

typedef struct {
    hp_sum log_volume; /* of a flow, in this segment */
    lane seed_speed;   /* squared: past it the frame starts again. 0 until the orbit has moved */
} hp_spectrum;

/* A collapse makes a map's exponent minus infinity. In float32 an orbit also lands on a critical
 * point by rounding alone, about once in 1e7 iterations, so there it takes a second one. A flow's
 * tangent map is never singular. */
HP_FUNCTION lane hp_growth_log(const hp_growth *growth) {
    const lane forgiven = hp_splat(HP_REAL_BYTES == 4);
    const mask singular =
        hp_and(hp_all_if(HP_METHOD == HP_METHOD_MAP), hp_lt(forgiven, growth->collapses));
    return hp_select(singular, -(HP_LARGEST + HP_LARGEST), hp_product_log(growth->stretch));
}

/* Writes the fields of one batch, which lie HP_BATCHES apart. */
HP_FUNCTION void hp_spectrum_note_batch(const hp_spectrum *spectrum, const hp_orbit *orbit,
                                        mask chosen, lane *fields) {
    lane *field = fields + HP_SPECTRUM_SPEED;
    *field = hp_select(chosen, orbit->top_speed, *field);
    field = fields + HP_SPECTRUM_GROWTH;
    for (int k = 0; k < HP_GROWTHS; k++, field += HP_BATCHES)
        *field = hp_select(chosen, hp_growth_log(&orbit->growth[k]), *field);
    if (HP_INTEGRATES_TRACE)
        *field = hp_select(chosen, hp_value(spectrum->log_volume), *field);
}

HP_OUT_OF_LINE void hp_spectrum_close_segment(hp_spectrum *spectrum, hp_orbit *orbit, lane *fields,
                                              mask arrived, const hp_sweep_arguments *arguments) {
    /* The transient is segment 0, and has no batch. */
    HP_NO_UNROLL
    for (int batch = 0; batch < HP_BATCHES; batch++) {
        const mask here = hp_and(arrived, hp_eq(orbit->segment, hp_splat((real)batch + 1)));
        if (hp_any(here))
            hp_spectrum_note_batch(spectrum, orbit, here, fields + batch);
    }
    const mask leaving_transient = hp_and(arrived, hp_eq(orbit->segment, HP_ZERO));
    for (int k = 0; k < HP_GROWTHS; k++) {
        hp_growth *const growth = &orbit->growth[k];
        hp_growth_clear(growth, arrived);
        growth->collapses = hp_select(leaving_transient, HP_ZERO, growth->collapses);
    }
    spectrum->log_volume = hp_select_sum(arrived, hp_sum_of(HP_ZERO), spectrum->log_volume);
    orbit->top_speed = hp_select(arrived, HP_ZERO, orbit->top_speed);
    hp_orbit_next_segment(orbit, arrived, arguments);
}

HP_OUT_OF_LINE void hp_spectrum_seed_again(hp_spectrum *spectrum, hp_orbit *orbit, mask faster) {
    const mask chosen = hp_and(faster, hp_lt(HP_ZERO, spectrum->seed_speed));
    const lane gain = hp_select(chosen, HP_LITERAL(2.0), HP_LITERAL(32.0));
    spectrum->seed_speed = hp_select(faster, gain * gain * orbit->top_speed, spectrum->seed_speed);
    for (int k = 0; k < HP_VECTORS; k++) {
        hp_vector seed;
        hp_frame_seed(k, seed);
        hp_copy_where(chosen, orbit->frame[k], seed);
    }
}

/* On the way out of a saddle, the first vector turns into the flow's own direction so exactly that
 * weak chaos needs hundreds of time units to turn it away, and meanwhile the second vector takes
 * its growth. So early in the transient, the frame starts again when the speed is 32 times that of
 * the first block, and at each doubling after that. */
HP_FUNCTION void hp_spectrum_forget_departure(hp_spectrum *spectrum, hp_orbit *orbit) {
    if (HP_METHOD == HP_METHOD_MAP)
        return;
    const mask is_early = hp_lt(orbit->t.high, orbit->input.settings[HP_IN_DEPARTURE]);
    const mask faster = hp_and(is_early, hp_lt(spectrum->seed_speed, orbit->top_speed));
    if (HP_RARELY(hp_any(faster)))
        hp_spectrum_seed_again(spectrum, orbit, faster);
}

HP_FUNCTION void hp_spectrum_start(hp_spectrum *spectrum, hp_orbit *orbit, lane *fields) {
    hp_frame_start(orbit);
    spectrum->log_volume = hp_sum_of(HP_ZERO);
    spectrum->seed_speed = HP_ZERO;
    for (int field = 0; field < HP_SPECTRUM_FIELDS; field++)
        fields[field] = HP_ZERO;
}

/* Takes one block of steps. `factor` is that of hp_frame_orthonormalise. */
HP_FUNCTION void hp_spectrum_advance(hp_spectrum *spectrum, hp_orbit *orbit, lane *fields,
                                     lane *factor, const hp_sweep_arguments *arguments) {
    const mask at_end = hp_orbit_run_block(orbit, arguments);
    hp_spectrum_forget_departure(spectrum, orbit);
    hp_frame_orthonormalise(orbit, factor);
    if (HP_INTEGRATES_TRACE) {
        spectrum->log_volume = hp_add(spectrum->log_volume, orbit->log_volume);
        orbit->log_volume = HP_ZERO;
    }
    const mask arrived = hp_and(at_end, hp_orbit_running(orbit));
    if (HP_RARELY(hp_any(arrived)))
        hp_spectrum_close_segment(spectrum, orbit, fields, arrived, arguments);
}
