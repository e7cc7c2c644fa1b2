/* Keeps the kernel cache under its size limit, by removing the least recently used programs.
 *
 * Processes need no lock to trim one folder: an entry is read whole, and one that is gone is a
 * miss. Tunings and verdicts are tiny and slow to make, so they stay. */
#include "device/cache_cap.h"

#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "base/variables.h"

hp_status hp_cache_cap(int64_t *bytes, hp_error *error) {
    *bytes = 256000000;
    return hp_read_megabytes("HPDEV_CACHE_MB", bytes, error);
}

/* Whether a file has the name that hp_cache_locate gives a program, or is a draft of such a file,
 * which a killed process may have left. */
static bool is_program(const char *name) {
    const size_t digits = 16, suffix = strlen(".kernel"), mark = strlen(HP_DRAFT_MARK);
    if (strspn(name, "0123456789abcdef") != digits ||
        (strncmp(name + digits, ".kernel", suffix) != 0 &&
         strncmp(name + digits, ".helper", suffix) != 0))
        return false;
    const char *rest = name + digits + suffix;
    return !*rest || (strncmp(rest, HP_DRAFT_MARK, mark) == 0 && strlen(rest) == mark + 6);
}

static int by_age(const void *a, const void *b) {
    const int64_t first = ((const hp_os_file *)a)->changed,
                  second = ((const hp_os_file *)b)->changed;
    return (first > second) - (first < second);
}

static void remove_excess(const char *folder, hp_os_file *files, size_t count, int64_t cap,
                          const char *newest) {
    int64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += files[i].bytes;
    qsort(files, count, sizeof *files, by_age);
    for (size_t i = 0; i < count && total > cap; i++) {
        char path[HP_PATH_SIZE];
        if (strcmp(files[i].name, newest) == 0 || hp_os_join(path, folder, files[i].name) != 0)
            continue;
        hp_os_remove_file(path);
        total -= files[i].bytes;
    }
}

void hp_cache_trim(const char *folder, const char *newest) {
    int64_t cap = 0;
    hp_error ignored; /* hp_program_load reports it */
    hp_text files = {0};
    if (hp_cache_cap(&cap, &ignored) == HP_OK &&
        hp_os_list_files(folder, is_program, &files) == 0 && files.length > 0)
        remove_excess(folder, (hp_os_file *)files.data, files.length / sizeof(hp_os_file), cap,
                      newest);
    hp_text_free(&files);
}
