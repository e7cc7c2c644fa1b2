/* Compiled programs, tunings and the verdicts on devices, on disk, each under its key. */
#ifndef HP_DEVICE_CACHE_H
#define HP_DEVICE_CACHE_H

#include "base/os.h"

typedef struct {
    const hp_text *key;
    char folder[HP_PATH_SIZE], path[HP_PATH_SIZE];
    int problem; /* the errno value that keeps it from being written, or 0 */
} hp_cache_entry;

/* HPDEV_CACHE_DIR, else hpdev under XDG_CACHE_HOME or ~/.cache. False if none of them is set. */
bool hp_cache_folder(char path[HP_PATH_SIZE]);

/* Whether the cache's folder exists. A reader asks first, so as not to create it. */
bool hp_cache_exists(void);

/* Finds the path of a key's entry, and makes the folder if need be. The key must outlive the
 * entry. */
void hp_cache_locate(const hp_text *key, const char *suffix, hp_cache_entry *entry);

/* Reads an entry's binary. Returns false if the entry is missing or damaged. */
bool hp_cache_read(const hp_cache_entry *entry, hp_text *binary);
bool hp_cache_write(hp_cache_entry *entry, const hp_text *binary);

/* Writes a notice for the user: why the entry could not be written, and what follows from that. */
void hp_cache_explain(const hp_cache_entry *entry, const char *consequence, hp_text *notice);

#endif
