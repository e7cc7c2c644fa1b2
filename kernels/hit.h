/* A moment of an orbit that an analysis takes note of. */
typedef struct {
    mask found;
    /* Both are set once the hit is located. */
    hp_sum t;
    hp_vector x;
} hp_hit;

/* Ends orbits that have all that was wanted of them, even if they have observed nothing yet. */
HP_OUT_OF_LINE void hp_orbit_end_early(hp_orbit *orbit, mask chosen, hp_sum t, const lane *final) {
    chosen = hp_and(chosen, hp_orbit_running(orbit));
    hp_observe_still(orbit, hp_and(chosen, hp_eq(orbit->observer.time.high, HP_ZERO)), orbit->t,
                     HP_ONE);
    hp_orbit_end_in(orbit, chosen, HP_POINT_OK, t, final);
}

/* The hit has been located. */
HP_FUNCTION void hp_orbit_end_at(hp_orbit *orbit, mask chosen, const hp_hit *hit) {
    if (!HP_RARELY(hp_any(chosen)))
        return;
    hp_vector final; /* a copy, so that the hit can stay in registers */
    hp_copy(final, hit->x);
    hp_orbit_end_early(orbit, chosen, hit->t, final);
}
