/* An entry is the whole key (compiler and source), the binary, and a checksum of both. So neither a
 * collision of file names nor a damaged file can run the wrong code. */
#include "device/cache.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* 64-bit FNV-1a */
static uint64_t hash(const char *bytes, size_t length) {
    uint64_t value = 0xcbf29ce484222325U;
    for (size_t i = 0; i < length; i++)
        value = (value ^ (unsigned char)bytes[i]) * 0x100000001b3U;
    return value;
}

bool hp_cache_folder(char path[HP_PATH_SIZE]) {
    static const char *const places[][2] = {
        {"HPDEV_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/hpdev"}, {"HOME", "/.cache/hpdev"}};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *root = getenv(places[i][0]);
        if (!root || !*root)
            continue;
        /* No shell expands a value that a notebook sets. */
        const char *home = strncmp(root, "~/", 2) == 0 ? getenv("HOME") : NULL;
        return snprintf(path, HP_PATH_SIZE, "%s%s%s", home ? home : "", root + (home != NULL),
                        places[i][1]) < HP_PATH_SIZE;
    }
    return false;
}

static int locate_entry(const char *folder, const hp_text *key, char path[HP_PATH_SIZE]) {
    char name[32];
    snprintf(name, sizeof name, "%016" PRIx64 ".kernel", hash(key->data, key->length));
    const int problem = hp_os_make_private_folder(folder);
    return problem ? problem : hp_os_join(path, folder, name);
}

static bool read_entry(const char *path, const hp_text *key, hp_text *binary) {
    hp_text entry = {0};
    uint64_t checksum = 0;
    bool sound = hp_os_read_file(path, &entry) == 0 && entry.length > key->length + sizeof checksum;
    if (sound) {
        const size_t body = entry.length - sizeof checksum;
        memcpy(&checksum, entry.data + body, sizeof checksum);
        sound = checksum == hash(entry.data, body) && !memcmp(entry.data, key->data, key->length);
        if (sound)
            hp_text_append(binary, entry.data + key->length, body - key->length);
    }
    hp_text_free(&entry);
    return sound && !binary->failed;
}

static int write_entry(const char *path, const hp_text *key, const hp_text *binary) {
    hp_text entry = {0};
    hp_text_append(&entry, key->data, key->length);
    hp_text_append(&entry, binary->data, binary->length);
    const uint64_t checksum = hash(entry.data, entry.length);
    hp_text_append(&entry, &checksum, sizeof checksum);
    const int problem = entry.failed ? ENOMEM : hp_os_write_file(path, entry.data, entry.length);
    hp_text_free(&entry);
    return problem;
}

static void explain(const char *folder, int problem, hp_cache_notice *notice) {
    snprintf(notice->text, sizeof notice->text,
             "cannot use '%s' as the kernel cache (%s), so every chart compiles again. Set "
             "HPDEV_CACHE_DIR to a folder that only you can write to",
             folder, problem == EPERM ? "others can write to it" : strerror(problem));
}

static hp_status load_by_key(const hp_device *device, const hp_text *key, const hp_text *source,
                             hp_text *binary, void **program, hp_cache_notice *notice,
                             hp_error *error) {
    char folder[HP_PATH_SIZE] = "", path[HP_PATH_SIZE];
    int problem = hp_cache_folder(folder) ? locate_entry(folder, key, path) : ENOENT;
    if (!problem && read_entry(path, key, binary) &&
        device->driver->load(device, binary, program, error) == HP_OK)
        return HP_OK;
    hp_text_free(binary);
    HP_TRY(device->driver->compile(device, source, binary, error));
    HP_TRY(device->driver->load(device, binary, program, error));
    if (problem || (problem = write_entry(path, key, binary)))
        explain(folder, problem, notice);
    return HP_OK;
}

hp_status hp_cache_load_program(const hp_device *device, const hp_text *source, void **program,
                                hp_cache_notice *notice, hp_error *error) {
    hp_text key = {0}, binary = {0};
    notice->text[0] = '\0';
    hp_text_printf(&key, "hpdev kernel 1\n%s\n", device->driver->name);
    hp_status status = device->driver->describe_compiler(device, &key, error);
    hp_text_append(&key, source->data, source->length + 1); /* the NUL marks the key's end */
    if (status == HP_OK && key.failed)
        status = hp_fail_memory(error, "the kernel's source");
    if (status == HP_OK)
        status = load_by_key(device, &key, source, &binary, program, notice, error);
    hp_text_free(&key);
    hp_text_free(&binary);
    return status;
}
