/* The analysis (entry.c) of Lyapunov charts, which measures a spectrum until the orbit has settled.
 */

#include "kernels/settle/laps.h"
#include "kernels/settle/map_laps.h"
#include "kernels/sweep/launch.h"
#include "kernels/tangent/spectrum.h"

enum { HP_LONGEST_CYCLE = 64 }; /* of a map */

typedef struct {
    hp_orbit orbit;
    hp_spectrum spectrum;
#if HP_SETTLES_FLOW
    hp_laps laps;
#endif
    lane fields[HP_SPECTRUM_FIELDS + HP_SETTLED_EXPONENTS + HP_EXPONENTS];
} hp_record;

HP_FUNCTION void hp_start_record(hp_record *record, const hp_launch *launch) {
    (void)launch;
    hp_spectrum_start(&record->spectrum, &record->orbit, record->fields);
    for (int field = 0; field < HP_SETTLED_EXPONENTS + HP_EXPONENTS; field++)
        record->fields[HP_SPECTRUM_FIELDS + field] = hp_splat(HP_NOT_SETTLED);
#if HP_SETTLES_FLOW
    hp_laps_start(&record->laps);
#endif
}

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
}
