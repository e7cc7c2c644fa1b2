/* Exact elimination of whole numbers, by way of their residues.
 *
 * Modulo a prime, a pivot can vanish but never appear. So of two primes that disagree, the one
 * whose first different pivot comes later is unlucky, and is dropped. Times the determinant of the
 * pivots, the reduced form and the solution are whole numbers, which the other primes give. */
#include <stdlib.h>
#include <string.h>

#include "base/float_mode.h"
#include "base/integer.h"
#include "base/interruption.h"
#include "linalg/echelon.h"
#include "linalg/entries.h"
#include "linalg/exact/remainders.h"
#include "linalg/scratch.h"

/* Up to this many multiply-adds, primes are taken until their product proves the result. Beyond it
 * they are taken until two in a row change nothing, which happens by chance once in 10^12 times. */
static const double WORK_OF_PROOF = 1 << 20;
enum { IDLE_PRIMES = 2 };

typedef struct {
    const hp_whole_system *system;
    int64_t m, n, k;
    hp_field field;
    hp_primitives primitives;
    hp_view work, free_columns, sides;
    hp_echelon form; /* for this prime */
    hp_basis basis;
    int64_t *best; /* the column and the row of each pivot, from the luckiest prime, and then -1 */
    int64_t lucky_primes;
    bool consistent;
    hp_whole_numbers
        numbers; /* the determinant, and then each pivot's row of free columns and sides */
} solver;

static void take_residues(const solver *self, int64_t first, const hp_view *to) {
    const hp_view *limbs = &self->system->limbs;
    const int64_t prime = (int64_t)self->field.prime, columns = self->n + self->k;
    const int64_t *values = hp_host_address(limbs->buffer);
    for (int64_t i = 0; i < self->m && !hp_should_stop(2e-9 * (double)columns); i++) {
        double *row = hp_entry_address(to, i, 0);
        for (int64_t j = 0; j < to->shape[1]; j++) {
            int64_t rest = 0;
            for (int64_t limb = 0; limb < limbs->shape[0]; limb++) {
                const int64_t value = values[(limb * self->m + i) * columns + first + j];
                rest = rest == 0 && value > -prime && value < prime
                           ? value
                           : (rest * ((int64_t)1 << HP_LIMB_BITS) + value % prime) % prime;
            }
            row[j] = hp_modulo((double)rest, self->field.prime);
        }
    }
}

/* Gives 1, 0 or -1 if this prime's pivots come before the best, with them, or after them. */
static int compare_with_best(const solver *self) {
    const int32_t *rows = hp_host_address(self->basis.swaps.buffer);
    for (int64_t i = 0; i < self->form.rank; i++) {
        const int64_t column = self->form.pivots[i], *best = self->best + 2 * i;
        if (best[0] != column || best[1] != rows[i])
            return best[0] < 0 || column < best[0] || (column == best[0] && rows[i] < best[1]) ? 1
                                                                                               : -1;
    }
    return self->best[2 * self->form.rank] < 0 ? 0 : -1;
}

static void keep_as_best(solver *self) {
    const int32_t *rows = hp_host_address(self->basis.swaps.buffer);
    for (int64_t i = 0; i < self->form.rank; i++)
        self->best[2 * i] = self->form.pivots[i], self->best[2 * i + 1] = rows[i];
    self->best[2 * self->form.rank] = -1;
    self->lucky_primes = 0, self->consistent = true;
    hp_whole_numbers_clear(&self->numbers);
}

/* Eliminates modulo the next prime that is not unlucky. */
static hp_status eliminate_once(solver *self, hp_error *error) {
    int luck = -1;
    while (luck < 0) {
        if (!(self->field.prime = hp_next_prime(self->field.prime)))
            return hp_fail(error, HP_ERROR_VALUE,
                           "the exact numbers have over a million bits: give floats");
        take_residues(self, 0, &self->work);
        HP_TRY(hp_check_interruption(0, error));
        hp_device_release(&self->field.host, self->basis.swaps.buffer);
        HP_TRY(hp_echelon_forward(&self->work, &self->free_columns, (hp_pivot_rule){0}, NULL,
                                  &self->form, &self->basis, error));
        luck = compare_with_best(self);
    }
    if (luck > 0)
        keep_as_best(self);
    self->lucky_primes++;
    take_residues(self, self->n, &self->sides);
    HP_TRY(hp_basis_eliminate(&self->basis, &self->sides, true, error));
    for (int64_t i = self->form.rank; i < self->m; i++)
        for (int64_t side = 0; side < self->k; side++)
            self->consistent &= hp_entry_size(&self->sides, i, side) == 0;
    return HP_OK;
}

static hp_status gather_residues(solver *self, hp_error *error) {
    const int64_t rank = self->form.rank, free_count = self->n - rank, width = free_count + self->k;
    const double prime = self->field.prime;
    const hp_view upper = hp_block(&self->work, 0, rank, 0, rank);
    const hp_view reduced = hp_block(&self->free_columns, 0, rank, 0, free_count);
    if (free_count > 0)
        HP_TRY(self->primitives.substitute(&self->field.host, &upper, (hp_triangle){.upper = true},
                                           &reduced, error));
    self->numbers.count = 1 + rank * width;
    double *residues = malloc(self->numbers.count * sizeof *residues), determinant = 1;
    if (!residues)
        return hp_fail_memory(error, "exact numbers");
    for (int64_t i = 0; i < rank; i++)
        determinant = hp_modulo(determinant * creal(hp_entry(&upper, i, i)), prime);
    residues[0] = determinant;
    for (int64_t i = 0; i < rank; i++)
        for (int64_t j = 0; j < width; j++) {
            const hp_scalar value = j < free_count ? hp_entry(&reduced, i, j)
                                                   : hp_entry(&self->sides, i, j - free_count);
            residues[1 + i * width + j] = hp_modulo(determinant * creal(value), prime);
        }
    const hp_status status = hp_add_residues(&self->numbers, &self->field, residues, error);
    free(residues);
    return status;
}

static void write_values(const solver *self) {
    const hp_whole_system *system = self->system;
    const int64_t rank = self->form.rank, *pivots = self->form.pivots;
    const unsigned mode = hp_long_doubles_enter();
    for (int64_t i = 0, e = 1; i < rank; i++) {
        for (int64_t j = 0, passed = 0; j < self->n; j++)
            if (passed < rank && pivots[passed] == j)
                hp_set_entry(&system->rref, i, j, passed++ == i);
            else
                hp_set_entry(&system->rref, i, j, hp_ratio_of(&self->numbers, e++, 0));
        for (int64_t side = 0; side < self->k; side++)
            hp_set_entry(&system->solution, pivots[i], side, hp_ratio_of(&self->numbers, e++, 0));
    }
    hp_long_doubles_leave(mode);
}

static double bits_of_entries(const hp_view *limbs) {
    const int64_t *leading = hp_host_address(limbs->buffer);
    uint64_t all = 0;
    for (int64_t i = 0; i < limbs->shape[1] * limbs->shape[2]; i++)
        all |= leading[i] < 0 ? -(uint64_t)leading[i] : (uint64_t)leading[i];
    return log2((double)all + 1) + (double)((limbs->shape[0] - 1) * HP_LIMB_BITS);
}

static bool confirms(const solver *self, const hp_echelon *claim) {
    return claim->rank == self->form.rank && (claim->consistent || !self->consistent) &&
           memcmp(claim->pivots, self->form.pivots, claim->rank * sizeof *claim->pivots) == 0;
}

/* No minor is larger than the product of its rows' lengths (Hadamard). Even without a proof, the
 * primes' product must be larger than any entry. */
static hp_status settle(solver *self, hp_echelon *form, bool *has_values, hp_error *error) {
    const double order = (double)hp_min(self->m, self->n + 1),
                 bits = bits_of_entries(&self->system->limbs);
    const double for_proof = ceil((order * (bits + log2(order + 1) / 2) + 2) / HP_PRIME_BITS);
    const bool proves =
        for_proof * order * (double)self->m * (double)(self->n + self->k) <= WORK_OF_PROOF;
    const int64_t least = (int64_t)(proves ? for_proof : ceil((bits + 1) / HP_PRIME_BITS));
    *has_values = proves && !self->system->only_judges;
    do {
        HP_TRY(eliminate_once(self, error));
        *has_values |= !self->system->only_judges && !confirms(self, form);
        if (*has_values)
            HP_TRY(gather_residues(self, error));
    } while (self->lucky_primes < least ||
             (*has_values && !proves && self->numbers.idle_primes < IDLE_PRIMES));
    form->rank = self->form.rank, form->consistent = self->consistent;
    memcpy(form->pivots, self->form.pivots, form->rank * sizeof *form->pivots);
    if (*has_values)
        write_values(self);
    return HP_OK;
}

hp_status hp_eliminate_exactly(const hp_device *host, const hp_whole_system *system,
                               hp_echelon *form, bool *has_values, hp_error *error) {
    const int64_t m = system->rref.shape[0], n = system->rref.shape[1],
                  k = system->solution.shape[1];
    solver self = {system,
                   m,
                   n,
                   k,
                   {*host, 0},
                   hp_modular_primitives(),
                   .sides = {.dtype = HP_FLOAT64, .ndim = 2, .shape = {m, k}},
                   .best = malloc(3 * (hp_min(m, n) + 1) * sizeof(int64_t)),
                   .consistent = true};
    if (!self.best)
        return hp_fail_memory(error, "the pivots");
    self.best[0] = -1;
    self.form.pivots = self.best + 2 * (hp_min(m, n) + 1);
    self.basis = (hp_basis){.device = &self.field.host, .primitives = &self.primitives};
    hp_status status =
        hp_echelon_allocate(host, &system->rref, &self.work, &self.free_columns, error);
    if (status == HP_OK)
        status = hp_scratch_allocate(host, &self.sides, error);
    if (status == HP_OK)
        status = settle(&self, form, has_values, error);
    const hp_view *all[] = {&self.work, &self.free_columns, &self.sides, &self.basis.swaps};
    for (size_t i = 0; i < sizeof all / sizeof(const hp_view *); i++)
        hp_device_release(host, all[i]->buffer);
    hp_whole_numbers_clear(&self.numbers);
    free(self.best);
    return status;
}
