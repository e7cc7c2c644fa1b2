/* Rows and columns are the nodes of a graph whose edges are the entries other than 0. Making the
 * entries of a spanning tree 1 removes every trace of the units, so that all that follows is the
 * same to the bit in any of them. Conjugate gradients then solve the normal equations. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/integer.h"
#include "base/interruption.h"
#include "base/text.h"
#include "linalg/units/logarithms.h"

/* Adjacent entries of a row that are not 0. Dense, banded and triangular rows are one stretch. */
typedef struct {
    int64_t row, first, end;
} stretch;

/* Vectors have the rows' numbers first, and then the columns'. */
enum { TREE, SHIFT, DEGREE, RESIDUAL, DIRECTION, IMAGE, SUMS, VECTORS };

typedef struct {
    const hp_logarithms *logs;
    int64_t nodes;
    double *at[VECTORS];
    hp_text stretches;
} fit;

static void list_stretches(fit *self) {
    const hp_logarithms *logs = self->logs;
    for (int64_t i = 0; i < logs->rows; i++) {
        const int32_t *row = logs->entries + i * logs->columns;
        for (int64_t j = 0; j < logs->columns; j++) {
            const int64_t first = j;
            while (j < logs->columns && row[j] != HP_LOG_OF_ZERO)
                j++;
            if (j > first)
                hp_text_append(&self->stretches, &(stretch){i, first, j}, sizeof(stretch));
        }
    }
}

/* Gives a shift to each neighbour of a node that has none, and queues it. Returns the queue's end.
 */
static int64_t reach_neighbours(const fit *self, int64_t node, int64_t *queue, int64_t end) {
    const int64_t m = self->logs->rows, n = self->logs->columns;
    const bool is_row = node < m;
    const int32_t *line = self->logs->entries + (is_row ? node * n : node - m);
    double *tree = self->at[TREE];
    for (int64_t k = 0; k < (is_row ? n : m); k++) {
        const int64_t other = is_row ? m + k : k;
        if (isnan(tree[other]) && line[is_row ? k : k * n] != HP_LOG_OF_ZERO) {
            tree[other] = -(tree[node] + line[is_row ? k : k * n]);
            queue[end++] = other;
        }
    }
    return end;
}

static void span(const fit *self, int64_t *queue) {
    double *tree = self->at[TREE];
    for (int64_t node = 0; node < self->nodes; node++)
        tree[node] = NAN;
    for (int64_t root = 0, next = 0, end = 0; end < self->nodes; root++) {
        if (!isnan(tree[root]))
            continue;
        tree[root] = 0;
        for (queue[end++] = root; next < end && end < self->nodes; next++)
            end = reach_neighbours(self, queue[next], queue, end);
    }
}

/* For each node, sums v of both ends over its edges. */
static void sum_over_edges(const fit *self, const double *v, double *out) {
    const int64_t m = self->logs->rows, n = self->logs->columns;
    const stretch *all = (const stretch *)self->stretches.data;
    double *before = self->at[SUMS]; /* the sum of v over the columns before each */
    before[0] = 0;
    for (int64_t j = 0; j < n; j++)
        before[j + 1] = before[j] + v[m + j];
    memset(out, 0, (self->nodes + 1) * sizeof *out);
    for (size_t k = 0; k < self->stretches.length / sizeof *all; k++) {
        out[all[k].row] += before[all[k].end] - before[all[k].first];
        out[m + all[k].first] += v[all[k].row];
        out[m + all[k].end] -= v[all[k].row];
    }
    for (int64_t j = 1; j < n; j++)
        out[m + j] += out[m + j - 1];
    for (int64_t node = 0; node < self->nodes; node++)
        out[node] += self->at[DEGREE][node] * v[node];
}

static void set_up_equations(const fit *self) {
    const int64_t m = self->logs->rows, n = self->logs->columns;
    const stretch *all = (const stretch *)self->stretches.data;
    const double *tree = self->at[TREE];
    double *residual = self->at[RESIDUAL], *degree = self->at[DEGREE];
    for (size_t k = 0; k < self->stretches.length / sizeof *all; k++) {
        const int64_t i = all[k].row;
        double total = 0; /* of whole numbers, so in any order */
#pragma omp simd reduction(+ : total)
        for (int64_t j = all[k].first; j < all[k].end; j++) {
            const double scaled = self->logs->entries[i * n + j] + tree[i] + tree[m + j];
            total += scaled;
            residual[m + j] -= scaled;
            degree[m + j]++;
        }
        residual[i] -= total;
        degree[i] += (double)(all[k].end - all[k].first);
    }
}

static double mean_residual(const fit *self, int64_t node) {
    return self->at[DEGREE][node] > 0 ? self->at[RESIDUAL][node] / self->at[DEGREE][node] : 0;
}

/* A residual of r at each node of a chain of k moves its end by r k^2, hence the small limit. */
static void descend(const fit *self) {
    const double enough = 1e-6;
    double *direction = self->at[DIRECTION], *image = self->at[IMAGE], earlier = INFINITY;
    for (int64_t step = 0; step < 2 * self->logs->rows + 8; step++) {
        double size = 0, bend = 0;
        for (int64_t node = 0; node < self->nodes; node++)
            size += self->at[RESIDUAL][node] * mean_residual(self, node);
        if (size < enough || hp_should_stop(1e-9 * (double)self->stretches.length))
            return;
        for (int64_t node = 0; node < self->nodes; node++)
            direction[node] = mean_residual(self, node) + size / earlier * direction[node];
        sum_over_edges(self, direction, image);
        for (int64_t node = 0; node < self->nodes; node++)
            bend += direction[node] * image[node];
        for (int64_t node = 0; bend > 0 && node < self->nodes; node++) {
            self->at[SHIFT][node] += size / bend * direction[node];
            self->at[RESIDUAL][node] -= size / bend * image[node];
        }
        earlier = size;
    }
}

static double shift_of(const fit *self, int64_t node) {
    return self->at[TREE][node] + floor(self->at[SHIFT][node] + 0.5);
}

/* A line of zeros has any shift, and does not count. */
static double spread_of(const fit *self, int64_t first, int64_t end) {
    double least = INFINITY, most = -INFINITY;
    for (int64_t node = first; node < end; node++)
        if (self->at[DEGREE][node] > 0)
            least = fmin(least, shift_of(self, node)), most = fmax(most, shift_of(self, node));
    return (most - least) / HP_BIT;
}

hp_status hp_fit_shifts(const hp_logarithms *logs, int most, hp_error *error) {
    const int64_t m = logs->rows, nodes = m + logs->columns;
    fit self = {logs, nodes, {calloc(VECTORS * (nodes + 1), sizeof(double))}, {0}};
    int64_t *queue = malloc(nodes * sizeof *queue);
    list_stretches(&self);
    const bool has_room = self.at[0] && queue && !self.stretches.failed;
    if (has_room) {
        for (int k = 1; k < VECTORS; k++)
            self.at[k] = self.at[k - 1] + nodes + 1;
        span(&self, queue);
        set_up_equations(&self);
        descend(&self);
        const bool fits = spread_of(&self, 0, m) <= most && spread_of(&self, m, nodes) <= most;
        for (int64_t node = 0; fits && node < nodes; node++)
            *(node < m ? &logs->row_shifts[node] : &logs->column_shifts[node - m]) =
                (int32_t)shift_of(&self, node);
    }
    free(self.at[0]);
    free(queue);
    hp_text_free(&self.stretches);
    return has_room ? HP_OK : hp_fail_memory(error, "the scaling");
}
