/* The cache of compiled programs on disk.
 *
 * An entry is the whole key (compiler and source), the binary, and a checksum of both. So neither a
 * collision of file names nor a damaged file can run the wrong code. */
#include "device/cache.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "base/os/names.h"
#include "device/cache_cap.h"

/* 64-bit FNV-1a */
static uint64_t hash(const char *bytes, size_t length) {
    uint64_t value = 0xcbf29ce484222325U;
    for (size_t i = 0; i < length; i++)
        value = (value ^ (unsigned char)bytes[i]) * 0x100000001b3U;
    return value;
}

bool hp_cache_folder(char path[HP_PATH_SIZE]) {
    static const char *const places[][2] = {{"HPDEV_CACHE_DIR", ""}, HP_CACHE_PLACES};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *root = hp_os_variable(places[i][0]);
        if (!root || !*root)
            continue;
        /* A leading ~ is expanded here, since no shell sees a value that a notebook sets. */
        const bool is_at_home = *root == '~' && strspn(root + 1, HP_SEPARATORS) > 0;
        const char *home = is_at_home ? hp_os_variable(HP_HOME_VARIABLE) : NULL;
        return snprintf(path, HP_PATH_SIZE, "%s%s%s", home ? home : "", root + (home != NULL),
                        places[i][1]) < HP_PATH_SIZE;
    }
    return false;
}

bool hp_cache_exists(void) {
    char folder[HP_PATH_SIZE];
    hp_text description = {0};
    const bool exists = hp_cache_folder(folder) && hp_os_describe_file(folder, &description) == 0;
    hp_text_free(&description);
    return exists;
}

void hp_cache_locate(const hp_text *key, const char *suffix, hp_cache_entry *entry) {
    char name[32];
    snprintf(name, sizeof name, "%016" PRIx64 ".%s", hash(key->data, key->length), suffix);
    *entry = (hp_cache_entry){.key = key, .problem = ENOENT};
    if (hp_cache_folder(entry->folder))
        entry->problem = hp_os_make_private_folder(entry->folder);
    if (!entry->problem)
        entry->problem = hp_os_join(entry->path, entry->folder, name);
}

bool hp_cache_read(const hp_cache_entry *entry, hp_text *binary) {
    const hp_text *key = entry->key;
    hp_text file = {0};
    uint64_t checksum = 0;
    bool sound = !entry->problem && hp_os_use_private_file(entry->path, &file) == 0 &&
                 file.length > key->length + sizeof checksum;
    if (sound) {
        const size_t body = file.length - sizeof checksum;
        memcpy(&checksum, file.data + body, sizeof checksum);
        sound = checksum == hash(file.data, body) && !memcmp(file.data, key->data, key->length);
        if (sound)
            hp_text_append(binary, file.data + key->length, body - key->length);
    }
    binary->failed |= file.failed;
    hp_text_free(&file);
    return sound && !binary->failed;
}

bool hp_cache_write(hp_cache_entry *entry, const hp_text *binary) {
    if (entry->problem)
        return false;
    hp_text file = {0};
    hp_text_append(&file, entry->key->data, entry->key->length);
    hp_text_append(&file, binary->data, binary->length);
    const uint64_t checksum = hash(file.data, file.length);
    hp_text_append(&file, &checksum, sizeof checksum);
    entry->problem = file.failed ? ENOMEM : hp_os_write_file(entry->path, file.data, file.length);
    hp_text_free(&file);
    hp_cache_trim(entry->folder, hp_os_file_name(entry->path));
    return !entry->problem;
}

void hp_cache_explain(const hp_cache_entry *entry, const char *consequence, hp_text *notice) {
    hp_text_printf(notice,
                   "cannot use '%s' as the kernel cache (%s), so %s. Set HPDEV_CACHE_DIR to a "
                   "folder that only you can write to",
                   entry->folder,
                   entry->problem == EPERM ? "others can write to it, or own it"
                                           : strerror(entry->problem),
                   consequence);
}
