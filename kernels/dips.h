/* Finds a population that has dipped below the range of numbers, and would have come back.
 *
 * Left alone it would stay at 0, and the orbit would seem to have died out. When it returns cannot
 * be known, so the point is INVALID. A variable that stays down, or that something else revives,
 * has lost nothing. */

/* A variable that grows from HP_TINY to this size is coming back. It is then still tiny. */
#if HP_REAL_BYTES == 8
#define HP_COMEBACK HP_LITERAL(0x1p-600)
#define HP_STILL_TINY HP_LITERAL(0x1p-300)
#else
#define HP_COMEBACK HP_LITERAL(0x1p-70)
#define HP_STILL_TINY HP_LITERAL(0x1p-28)
#endif

HP_FUNCTION mask hp_has_sunk(const hp_orbit *orbit, int i) {
    const mask was_up = hp_lt(HP_TINY, hp_abs(orbit->input.start[i]));
    const mask is_down = hp_lt(hp_abs(orbit->x[i]), HP_TINY);
    return hp_and(hp_all_if(hp_role(i) == HP_ROLE_PLAIN), hp_and(was_up, is_down));
}

#if HP_METHOD == HP_METHOD_MAP

enum { HP_ITERATIONS_TO_COME_BACK = 256 };

/* A map can sink in one iteration. So at the end of each segment it is tried, from its state and
 * from one in which the sunk variables are tiny. A round start may reach 0 exactly. */
HP_OUT_OF_LINE void hp_dips_check(hp_orbit *orbit) {
    hp_vector exact, raised, image;
    mask chosen = hp_all_if(0), comes_back = chosen;
    for (int i = 0; i < HP_VARIABLES; i++) {
        const mask has_sunk = hp_unless(hp_has_sunk(orbit, i), hp_is_round(orbit->input.start[i]));
        exact[i] = orbit->x[i];
        raised[i] = hp_select(has_sunk, hp_sign(orbit->input.start[i]) * HP_TINY, exact[i]);
        chosen = hp_or(chosen, hp_and(has_sunk, hp_orbit_running(orbit)));
    }
    for (int iteration = 0; iteration < HP_ITERATIONS_TO_COME_BACK && hp_any(chosen); iteration++) {
        const hp_sum t = hp_soon_after(orbit->t, hp_splat((real)iteration));
        hp_rhs_at(orbit, t, exact, image);
        hp_copy(exact, image);
        hp_rhs_at(orbit, t, raised, image);
        hp_copy(raised, image);
        for (int i = 0; i < HP_VARIABLES; i++)
            comes_back = hp_or(comes_back, hp_and(hp_lt(hp_abs(exact[i]), HP_TINY),
                                                  hp_and(hp_has_sunk(orbit, i),
                                                         hp_lt(HP_COMEBACK, hp_abs(raised[i])))));
    }
    hp_orbit_end(orbit, hp_and(chosen, comes_back), HP_POINT_INVALID);
}

#else

/* A flow holds a sunk variable at HP_TINY, from where it can grow. */
HP_OUT_OF_LINE void hp_dips_hold(hp_orbit *orbit) {
    hp_vector without, slope, slope_without;
    mask may_be_back = hp_all_if(0);
    for (int i = 0; i < HP_VARIABLES; i++) {
        const mask has_sunk = hp_has_sunk(orbit, i);
        orbit->x[i] = hp_select(has_sunk, hp_sign(orbit->input.start[i]) * HP_TINY, orbit->x[i]);
        orbit->is_down[i] = hp_and(hp_or(orbit->is_down[i], has_sunk),
                                   hp_lt(hp_abs(orbit->x[i]), HP_STILL_TINY));
        without[i] = hp_select(orbit->is_down[i], HP_ZERO, orbit->x[i]);
        may_be_back =
            hp_or(may_be_back, hp_and(orbit->is_down[i], hp_lt(HP_COMEBACK, hp_abs(orbit->x[i]))));
    }
    if (!hp_any(hp_and(may_be_back, hp_orbit_running(orbit))))
        return;
    hp_rhs_at(orbit, orbit->t, orbit->x, slope);
    hp_rhs_at(orbit, orbit->t, without, slope_without);
    for (int i = 0; i < HP_VARIABLES; i++) {
        const mask is_back = hp_and(orbit->is_down[i], hp_lt(HP_COMEBACK, hp_abs(orbit->x[i])));
        const mask by_itself = hp_and(hp_eq(slope_without[i], HP_ZERO),
                                      hp_lt(HP_ZERO, hp_sign(orbit->x[i]) * slope[i]));
        hp_orbit_end(orbit, hp_and(is_back, by_itself), HP_POINT_INVALID);
        orbit->is_down[i] =
            hp_unless(orbit->is_down[i], hp_and(is_back, hp_ne(slope_without[i], HP_ZERO)));
    }
}

HP_FUNCTION void hp_dips_check(hp_orbit *orbit) {
    mask is_down = hp_all_if(0);
    HP_EACH_VARIABLE (i)
        is_down = hp_or(is_down, hp_or(orbit->is_down[i], hp_has_sunk(orbit, i)));
    if (HP_RARELY(hp_any(is_down)))
        hp_dips_hold(orbit);
}

#endif
