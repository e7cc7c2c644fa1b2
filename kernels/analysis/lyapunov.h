/* The analysis (entry.c) of Lyapunov charts, which measures a spectrum until the orbit has settled.
 * For basins it also takes a signature. */

#include "kernels/measure/signature.h"
#include "kernels/settle/laps.h"
#include "kernels/settle/map_laps.h"
#include "kernels/sweep/launch.h"
#include "kernels/tangent/spectrum.h"

enum { HP_LONGEST_CYCLE = 64 }; /* of a map */
enum { HP_LYAPUNOV_FIELDS = HP_SPECTRUM_FIELDS + HP_SETTLED_EXPONENTS + HP_EXPONENTS };

typedef struct {
    hp_orbit orbit;
    hp_spectrum spectrum;
#if HP_SETTLES_FLOW
    hp_laps laps;
#endif
    lane fields[HP_LYAPUNOV_FIELDS + HP_SIGNATURE_FIELDS(HP_VARIABLES, HP_COORDINATES)];
} hp_record;

HP_FUNCTION void hp_start_record(hp_record *record, const hp_launch *launch) {
    (void)launch;
    hp_spectrum_start(&record->spectrum, &record->orbit, record->fields);
    for (int field = 0; field < HP_SETTLED_EXPONENTS + HP_EXPONENTS; field++)
        record->fields[HP_SPECTRUM_FIELDS + field] = hp_splat(HP_NOT_SETTLED);
#if HP_SETTLES_FLOW
    hp_laps_start(&record->laps);
#endif
#if HP_COORDINATES > 0
    hp_signature_start(&record->orbit, record->fields + HP_LYAPUNOV_FIELDS);
#endif
}

#if HP_COORDINATES > 0
/* The window of the signature that each orbit is in, or 0. */
HP_FUNCTION lane hp_window_of(const hp_record *record) {
    const lane segment = record->orbit.segment;
    lane window = hp_select(hp_lt(hp_splat(HP_EARLY_BATCHES), segment), segment, HP_ZERO);
#if HP_SETTLES_FLOW
    const hp_settling *const settling = &record->laps.settling;
    hp_set_where(hp_is_in_stage(settling, HP_ENDING), &window, HP_ZERO);
    hp_set_where(hp_is_in_stage(settling, HP_TOURING), &window, hp_splat(HP_WHOLE_LAP));
#endif
    return window;
}
#endif

HP_FUNCTION void hp_advance_record(hp_record *record, const hp_launch *launch) {
    hp_orbit *const orbit = &record->orbit;
#if HP_SETTLES_FLOW
    const mask at_end = hp_spectrum_take_block(&record->spectrum, orbit, 0, launch->arguments);
    hp_laps_follow(&record->laps, &record->spectrum, orbit, record->fields, at_end,
                   launch->arguments);
#else
    hp_spectrum_advance(&record->spectrum, orbit, record->fields, 0, launch->arguments);
#endif
#if HP_SETTLES_MAP
    if (hp_is_time_to_try(orbit))
        hp_try_map_laps(orbit, HP_LONGEST_CYCLE, record->fields + HP_SPECTRUM_FIELDS,
                        launch->arguments);
#endif
#if HP_COORDINATES > 0
    hp_signature_follow(orbit, hp_window_of(record), record->fields + HP_LYAPUNOV_FIELDS);
#endif
}
