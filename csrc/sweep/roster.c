#include "sweep/roster.h"

#include <stdlib.h>

#include "base/integer.h"

/* A running record in which some lanes are idle. */
typedef struct hp_gap {
    hp_long blocks;
    int32_t record, busy;
} gap;

static int64_t count_records(const hp_roster *self) {
    return hp_divide_up(self->points, self->width);
}

static hp_seat *seats_of(const hp_roster *self, int32_t record) {
    return self->seats + (int64_t)record * self->width;
}

hp_status hp_roster_create(int64_t points, int width, int32_t *order, hp_roster *roster,
                           hp_error *error) {
    const size_t records = (size_t)hp_divide_up(points, width);
    *roster = (hp_roster){.width = width,
                          .points = points,
                          .seats = malloc(records * width * sizeof(hp_seat)),
                          .order = order,
                          .gaps = malloc((width > 1 ? records : 1) * sizeof(gap))};
    return roster->seats && roster->gaps ? HP_OK : hp_fail_memory(error, "a sweep");
}

void hp_roster_free(const hp_roster *roster) {
    free(roster->seats);
    free(roster->gaps);
}

hp_wave hp_roster_wave(const hp_roster *roster, int64_t first, int64_t items) {
    return (hp_wave){roster->seats, roster->order + first, items, .width = roster->width};
}

/* Spare lanes have lost their stores, and the last record may have lanes without any. */
static void start_afresh(hp_roster *self) {
    for (int32_t record = 0; record < count_records(self); record++) {
        self->order[record] = record;
        for (int lane = 0; lane < self->width; lane++)
            seats_of(self, record)[lane].home = record * self->width + lane;
    }
}

int64_t hp_roster_admit(hp_roster *roster, int64_t turn, int64_t count) {
    if (roster->running == 0)
        start_afresh(roster);
    count = hp_min(count, roster->points - roster->running * roster->width);
    for (int64_t seated = 0; seated < count; roster->running++) {
        hp_seat *seats = seats_of(roster, roster->order[roster->running]);
        for (int lane = 0; lane < roster->width; lane++, seated++)
            seats[lane] = seated < count ? (hp_seat){turn + seated, seats[lane].home, 0}
                                         : (hp_seat){turn + count - 1, -1, 0};
    }
    return count;
}

void hp_roster_note(hp_roster *roster, const float *shares) {
    for (int64_t item = 0; item < roster->running; item++)
        for (int lane = 0; lane < roster->width; lane++)
            seats_of(roster, roster->order[item])[lane].share = *shares++;
}

static bool is_busy(hp_seat seat) {
    return seat.home >= 0 && !(seat.share < 0);
}

static int32_t count_busy(const hp_roster *self, int32_t record) {
    int32_t busy = 0;
    for (int lane = 0; lane < self->width; lane++)
        busy += is_busy(seats_of(self, record)[lane]);
    return busy;
}

/* Those of one age come together, with the fullest first. */
static int compare_gaps(const void *first, const void *second) {
    const gap *a = first, *b = second;
    if (a->blocks != b->blocks)
        return a->blocks < b->blocks ? -1 : 1;
    return a->busy != b->busy ? b->busy - a->busy : a->record - b->record;
}

static int32_t find_seat(const hp_roster *self, int32_t record, bool busy) {
    int32_t seat = record * self->width;
    while (is_busy(self->seats[seat]) != busy)
        seat++;
    return seat;
}

/* Empties the last records into the first. Returns the end of the exchanges. */
static int32_t *fill_gaps(hp_roster *self, gap *gaps, int64_t count, int32_t *exchanges) {
    int64_t busy = 0;
    for (int64_t k = 0; k < count; k++)
        busy += gaps[k].busy;
    gap *taker = gaps;
    for (gap *giver = gaps + hp_divide_up(busy, self->width); giver < gaps + count; giver++)
        for (; giver->busy > 0; giver->busy--, taker->busy++) {
            taker += taker->busy == self->width;
            const int32_t from = *exchanges++ = find_seat(self, giver->record, true);
            const int32_t to = *exchanges++ = find_seat(self, taker->record, false);
            const hp_seat moved = self->seats[from];
            self->seats[from] = self->seats[to];
            self->seats[to] = moved;
        }
    return exchanges;
}

int64_t hp_roster_gather(hp_roster *roster, const hp_long *blocks, int32_t *exchanges) {
    gap *const gaps = roster->gaps;
    int64_t count = 0;
    for (int64_t item = 0; item < roster->running; item++) {
        const int32_t busy = count_busy(roster, roster->order[item]);
        if (busy > 0 && busy < roster->width)
            gaps[count++] = (gap){blocks[item], roster->order[item], busy};
    }
    qsort(gaps, count, sizeof *gaps, compare_gaps);
    int32_t *next = exchanges;
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && gaps[end].blocks == gaps[first].blocks)
            end++;
        next = fill_gaps(roster, gaps + first, end - first, next);
    }
    return (next - exchanges) / 2;
}

/* How many of a record's points are done. One that has ended as stiff is not. */
static double share_done(const hp_roster *self, int32_t record) {
    double sum = 0;
    for (int lane = 0; lane < self->width; lane++) {
        const hp_seat seat = seats_of(self, record)[lane];
        sum +=
            is_busy(seat) ? (double)seat.share : seat.home >= 0 && seat.share == HP_PROGRESS_ENDED;
    }
    return sum;
}

bool hp_roster_retire(hp_roster *roster) {
    const int64_t before = roster->running;
    roster->running = 0;
    roster->reached = 0;
    bool has_moved = false;
    for (int64_t item = 0; item < before; item++) {
        const int32_t record = roster->order[item];
        if (count_busy(roster, record) == 0) {
            roster->retired += (int64_t)share_done(roster, record);
            continue;
        }
        roster->reached += share_done(roster, record);
        has_moved |= item != roster->running;
        roster->order[item] = roster->order[roster->running];
        roster->order[roster->running++] = record;
    }
    roster->ended += before - roster->running;
    return has_moved;
}
