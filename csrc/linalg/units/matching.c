/* The Hungarian method. An entry costs the amount by which it is under 1, and the dual variables of
 * the cheapest matching are the changes of the shifts. */
#include <stdlib.h>

#include "base/integer.h"
#include "base/interruption.h"
#include "linalg/units/logarithms.h"

/* An entry this near to 1 costs nothing, so that most rows find a column at the first look. */
enum { SLACK = 3 * HP_BIT, NOBODY = -1 };
static const int64_t FAR = INT64_MAX / 4;

typedef struct {
    int64_t owner, dual;    /* the row that has it, and its own dual variable */
    int64_t distance, from; /* in the search: how far it is, and by way of which column */
    bool is_settled;
    bool is_dead_end; /* a search has failed through it, and so will every later one */
} column;

typedef struct {
    const hp_logarithms *logs;
    column *columns;
    int64_t *row_duals;
} matching;

/* Offers each column the way through a row at this distance, and returns the nearest open one. */
static int64_t relax(const matching *self, int64_t row, int64_t via, int64_t distance) {
    const hp_logarithms *logs = self->logs;
    const int32_t *entries = logs->entries + row * logs->columns;
    int64_t nearest = NOBODY, least = FAR;
    for (int64_t j = 0; j < logs->columns; j++) {
        column *each = &self->columns[j];
        if (each->is_settled)
            continue;
        const int64_t cost =
            hp_max(-(entries[j] + logs->row_shifts[row] + logs->column_shifts[j]) - SLACK, 0);
        const int64_t way = distance + cost - self->row_duals[row] - each->dual;
        if (entries[j] != HP_LOG_OF_ZERO && way < each->distance)
            each->distance = way, each->from = via;
        if (each->distance < least ||
            (each->distance == least && least < FAR && each->owner == NOBODY))
            least = each->distance, nearest = j;
    }
    return nearest;
}

/* Gives a row a column, by the cheapest chain of exchanges, if there is any. */
static void augment(const matching *self, int64_t row) {
    column *all = self->columns;
    const int64_t count = self->logs->columns;
    for (int64_t j = 0; j < count; j++)
        all[j].distance = FAR, all[j].is_settled = false;
    int64_t end = relax(self, row, NOBODY, 0);
    while (end != NOBODY && all[end].owner != NOBODY && !hp_should_stop(2e-9 * (double)count)) {
        all[end].is_settled = true;
        end = relax(self, all[end].owner, end, all[end].distance);
    }
    for (int64_t j = 0; end == NOBODY && j < count; j++)
        all[j].is_dead_end |= all[j].is_settled;
    if (end == NOBODY || all[end].owner != NOBODY)
        return;
    self->row_duals[row] += all[end].distance;
    for (int64_t j = 0; j < count; j++)
        if (all[j].is_settled) {
            all[j].dual -= all[end].distance - all[j].distance;
            self->row_duals[all[j].owner] += all[end].distance - all[j].distance;
        }
    for (; all[end].from != NOBODY; end = all[end].from)
        all[end].owner = all[all[end].from].owner;
    all[end].owner = row;
}

/* Without this, each spare row of a tall matrix would search all of it in vain. */
static bool has_hope(const matching *self, int64_t row) {
    const hp_logarithms *logs = self->logs;
    for (int64_t j = 0; j < logs->columns; j++)
        if (logs->entries[row * logs->columns + j] != HP_LOG_OF_ZERO &&
            !self->columns[j].is_dead_end)
            return true;
    return false;
}

/* Looks from the diagonal on, where a column is most likely to be free. */
static bool take_free_column(const matching *self, int64_t row) {
    const hp_logarithms *logs = self->logs;
    for (int64_t k = 0; k < logs->columns; k++) {
        const int64_t j = (row + k) % logs->columns;
        if (self->columns[j].owner == NOBODY && logs->entries[row * logs->columns + j] +
                                                        logs->row_shifts[row] +
                                                        logs->column_shifts[j] >=
                                                    -SLACK) {
            self->columns[j].owner = row;
            return true;
        }
    }
    return false;
}

static void match(const matching *self, bool *is_matched) {
    const hp_logarithms *logs = self->logs;
    for (int64_t j = 0; j < logs->columns; j++)
        self->columns[j].owner = NOBODY;
    for (int64_t i = 0; i < logs->rows; i++)
        is_matched[i] = take_free_column(self, i);
    for (int64_t i = 0; i < logs->rows; i++)
        if (!is_matched[i] && has_hope(self, i))
            augment(self, i);
    int64_t largest = 0;
    for (int64_t i = 0; i < logs->rows; i++)
        largest = hp_max(largest, self->row_duals[i]);
    if (largest > -HP_LEAST_LOG / 4) /* such shifts are of no use to any type */
        return;
    for (int64_t i = 0; i < logs->rows; i++)
        logs->row_shifts[i] += (int32_t)self->row_duals[i];
    for (int64_t j = 0; j < logs->columns; j++)
        logs->column_shifts[j] += (int32_t)self->columns[j].dual;
}

hp_status hp_match_rows(const hp_logarithms *logs, hp_error *error) {
    const matching self = {logs, calloc(logs->columns, sizeof(column)),
                           calloc(logs->rows, sizeof(int64_t))};
    bool *is_matched = calloc(logs->rows, sizeof *is_matched);
    const bool has_room = self.columns && self.row_duals && is_matched;
    if (has_room)
        match(&self, is_matched);
    free(self.columns);
    free(self.row_duals);
    free(is_matched);
    return has_room ? hp_check_interruption(0, error) : hp_fail_memory(error, "the scaling");
}
