/* Reads and writes tunings in the cache, and holds those that this process uses. */
#include "linalg/tuning.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "device/cache.h"
#include "device/driver.h"
#include "linalg/gpu/programs.h"

static const char SUFFIX[] = "tuning";

/* The cache */

/* Describes the host's kernels for a tuning's key. They are part of the build, so their compiler
 * and their sizes identify them. */
static void describe_host_kernels(hp_isa isa, hp_text *key) {
    hp_text_printf(key, "%s\n", __VERSION__);
    for (hp_dtype real = HP_FLOAT32; real <= HP_FLOAT64; real++) {
        const hp_product_kernels *usual = hp_kernels_select(real, isa).product;
        hp_text_printf(key, "%d %d %d %d %d\n", (int)usual->tile_rows, (int)usual->tile_columns,
                       (int)usual->block_rows, (int)usual->block_columns, (int)usual->block_depth);
    }
}

/* Writes the key of a device's tuning. The version number in it goes up when hp_tiling changes, or
 * when a change to the host's product moves its best blocks. */
static bool write_key(const hp_device *device, hp_text *key) {
    const hp_device_info info = hp_device_describe(device);
    hp_text_printf(key, "hpdev tuning 2\n%s\n%s\n%s\n", device->driver->name, info.name,
                   hp_isa_name(device->isa));
    if (hp_device_is_host(device)) {
        describe_host_kernels(device->isa, key);
        return !key->failed;
    }
    hp_error ignored;
    hp_gpu_describe_tile_kernels(device, key);
    return hp_device_identify(device, key, &ignored) == HP_OK && !key->failed;
}

static bool read_tilings(const hp_device *device, hp_tiling tilings[HP_TUNED_REALS]) {
    hp_text key = {0}, contents = {0};
    bool is_sound = hp_cache_exists() && write_key(device, &key);
    if (is_sound) {
        hp_cache_entry entry;
        hp_cache_locate(&key, SUFFIX, &entry);
        is_sound =
            hp_cache_read(&entry, &contents) && contents.length == HP_TUNED_REALS * sizeof *tilings;
    }
    if (is_sound)
        memcpy(tilings, contents.data, contents.length);
    hp_text_free(&key);
    hp_text_free(&contents);
    return is_sound;
}

/* Reads a device's tuning from the cache. An entry that is missing, damaged or out of range leaves
 * the built-in choice. */
static hp_tuning read_tuning(const hp_device *device) {
    hp_tuning tuning = {0};
    hp_tiling stored[HP_TUNED_REALS];
    hp_error ignored;
    if (read_tilings(device, stored))
        for (int i = 0; i < HP_TUNED_REALS; i++)
            hp_tuning_set(&tuning, device, HP_FLOAT32 + i, stored[i], &ignored);
    return tuning;
}

static hp_status write_tuning(const hp_device *device, const hp_tuning *tuning, hp_text *notice,
                              hp_error *error) {
    hp_text key = {0}, contents = {0};
    hp_text_append(&contents, tuning->tilings, sizeof tuning->tilings);
    const bool is_ready = write_key(device, &key) && !contents.failed;
    if (is_ready) {
        hp_cache_entry entry;
        hp_cache_locate(&key, SUFFIX, &entry);
        if (!hp_cache_write(&entry, &contents))
            hp_cache_explain(&entry, "the tuning serves only this process", notice);
    }
    hp_text_free(&key);
    hp_text_free(&contents);
    return is_ready && !notice->failed ? HP_OK : hp_fail_memory(error, "the tuning");
}

/* This process */

typedef struct record {
    const struct record *next;
    const hp_driver *driver;
    int index;
    hp_isa isa;
    bool is_unwritten;
    hp_tuning tuning;
} record;

/* The list of this process's tunings. A new record goes to the head and hides older ones, which
 * running calls may still use. With no lock, a reader never waits, and a fork leaves none taken. */
static const record *_Atomic records;

static const record *find(const record *each, const hp_device *device) {
    while (each && (each->driver != device->driver || each->index != device->index ||
                    each->isa != device->isa))
        each = each->next;
    return each;
}

/* Adds a record to the list and returns the one in force, or NULL if memory is short. With
 * `gives_way`, a record other than `known` stays in force, since another thread may have kept a
 * tuning after the cache was read. */
static const record *publish(const hp_device *device, record contents, bool gives_way,
                             const record *known) {
    record *added = malloc(sizeof *added);
    if (!added)
        return NULL;
    *added = contents;
    added->driver = device->driver, added->index = device->index, added->isa = device->isa;
    added->next = records;
    do {
        const record *newest = find(added->next, device);
        if (gives_way && newest != known) {
            free(added);
            return newest;
        }
    } while (!atomic_compare_exchange_weak(&records, &added->next, added));
    return added; /* NOLINT(clang-analyzer-unix.Malloc): the list has it */
}

/* Reads a device's tuning on first use. It is not inlined, so that later calls do not pay for its
 * stack frame. */
static __attribute__((noinline)) const hp_tuning *read_first(const hp_device *device) {
    static const hp_tuning built_in;
    const record *read = publish(device, (record){.tuning = read_tuning(device)}, true, NULL);
    return read ? &read->tuning : &built_in;
}

const hp_tuning *hp_tuning_of(const hp_device *device) {
    if (device->trial)
        return device->trial;
    const record *known = find(records, device);
    return known ? &known->tuning : read_first(device);
}

void hp_tuning_refresh(const hp_device *device) {
    const record *known = find(records, device);
    if (!known || known->is_unwritten)
        return;
    const hp_tuning stored = read_tuning(device);
    if (memcmp(stored.tilings, known->tuning.tilings, sizeof stored.tilings) != 0)
        publish(device, (record){.tuning = stored}, true, known);
}

hp_status hp_tuning_keep(const hp_device *device, const hp_tuning *tuning, hp_text *notice,
                         hp_error *error) {
    HP_TRY(write_tuning(device, tuning, notice, error));
    const record kept = {.is_unwritten = notice->length > 0, .tuning = *tuning};
    return publish(device, kept, false, NULL) ? HP_OK : hp_fail_memory(error, "the tuning");
}

hp_tiling hp_tuning_tiling(const hp_device *device, hp_dtype dtype) {
    if (!hp_dtype_is_float(dtype))
        return (hp_tiling){0};
    return hp_tuning_of(device)->tilings[hp_dtype_real(dtype) - HP_FLOAT32];
}

hp_kernels hp_tuning_kernels(const hp_device *device, hp_dtype dtype) {
    hp_kernels kernels = hp_kernels_select(dtype, device->isa);
    if (hp_dtype_is_float(dtype)) {
        const hp_tuning *tuning = hp_tuning_of(device);
        if (tuning->tilings[hp_dtype_real(dtype) - HP_FLOAT32].rows)
            kernels.product = &tuning->products[dtype - HP_FLOAT32];
    }
    return kernels;
}
