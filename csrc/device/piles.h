/* Shares a launch's items among the host's threads.
 *
 * Each thread has a pile of consecutive items, and helps with the others' once its own is empty.
 * With one counter for all, the threads would queue for it in a short launch, and an item's memory
 * would move to another core in each. */
#ifndef HP_DEVICE_PILES_H
#define HP_DEVICE_PILES_H

#include <stdint.h>

typedef struct {
    _Alignas(64) _Atomic int64_t next; /* alone in its cache line */
    int64_t end;
} hp_pile;

/* One thread's way through the piles. Start with `emptied` at 0. */
typedef struct {
    hp_pile *piles;
    int count, own, emptied;
} hp_pile_walk;

void hp_piles_deal(hp_pile *piles, int count, int64_t items);

/* An item that no other thread gets, or -1 once all are taken. */
int64_t hp_piles_take(hp_pile_walk *walk);

#endif
