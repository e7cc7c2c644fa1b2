#include "device/piles.h"

#include <stdatomic.h>

void hp_piles_deal(hp_pile *piles, int count, int64_t items) {
    for (int i = 0; i < count; i++) {
        atomic_init(&piles[i].next, items * i / count);
        piles[i].end = items * (i + 1) / count;
    }
}

int64_t hp_piles_take(hp_pile_walk *walk) {
    for (; walk->emptied < walk->count; walk->emptied++) {
        hp_pile *pile = &walk->piles[(walk->own + walk->emptied) % walk->count];
        /* All threads pass every empty pile, which they can do side by side if they only read. */
        if (atomic_load_explicit(&pile->next, memory_order_relaxed) >= pile->end)
            continue;
        const int64_t item = atomic_fetch_add_explicit(&pile->next, 1, memory_order_relaxed);
        if (item < pile->end)
            return item;
    }
    return -1;
}
