/* Keeps the time and the state of an orbit's first hits. An analysis for events.h. */

#define HP_STATUS_IN_VAIN HP_POINT_OK

typedef struct {
    hp_orbit orbit;
    hp_watch watch;
    lane fields[HP_SAMPLES_FIELDS];
} hp_record;

HP_FUNCTION void hp_tally_start(hp_record *record, const hp_launch *launch) {
    (void)launch;
    record->fields[HP_SAMPLES_TAKEN] = HP_ZERO;
}

HP_FUNCTION void hp_tally_hit(hp_record *record, hp_search *search, const hp_launch *launch) {
    hp_orbit *const orbit = &record->orbit;
    const hp_hit *const hit = &search->hit;
    hp_search_locate(search, orbit, hit->found);
    lane row[1 + HP_VARIABLES];
    row[0] = hp_value(hit->t);
    HP_EACH_VARIABLE (i)
        row[1 + i] = hp_shown(orbit, i, hit->t, hit->x[i]);
    lane *const taken = &record->fields[HP_SAMPLES_TAKEN];
    hp_store_row(launch, hit->found, *taken, row, 1 + HP_VARIABLES);
    *taken += hp_one_where(hit->found);
    const lane wanted = hp_count(launch, HP_SAMPLES_WANTED);
    orbit->share_done = *taken / wanted;
    hp_orbit_end_at(orbit, hp_le(wanted, *taken), hit);
}

#define hp_tally_step(record, arrived) ((void)0)
#define hp_tally_end(record, launch) ((void)0)
#define hp_tally_rest(record, chosen) ((void)0)
