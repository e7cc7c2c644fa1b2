/* For the tables of names and of nodes. Each starts a hash from its own address, which a text
 * cannot know, so none can be written to crowd a table. No result depends on where an entry lies.
 */
#ifndef HP_EXPR_HASH_H
#define HP_EXPR_HASH_H

#include <stdint.h>

static inline uint64_t hp_hash_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
    return hash ^ (hash >> 32);
}

static inline uint64_t hp_hash_start(const void *table) {
    return hp_hash_mix(0, (uintptr_t)table);
}

#endif
