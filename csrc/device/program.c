/* Compiles programs through the cache, and keeps those that all threads share. */
#include "device/program.h"

#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "device/cache.h"
#include "device/cache_cap.h"
#include "device/embedded.h"
#include "device/journal.h"
#include "device/registry.h"

void hp_program_define(hp_text *text, const char *name, int value) {
    hp_text_printf(text, "#define %s %d\n", name, value);
}

void hp_program_begin(const hp_device *device, bool uses_float64, hp_text *text) {
    hp_program_define(text, "HP_HAS_FLOAT64", uses_float64);
    hp_embedded_append(text, device->driver->prelude, NULL);
}

void hp_program_add_lanes(const hp_device *device, hp_dtype real, int width, hp_text *text) {
    hp_program_define(text, "HP_REAL_BYTES", hp_dtype_size(real));
    hp_program_define(text, "HP_WIDTH", width);
    hp_embedded_append(text, device->driver->lanes, NULL);
}

/* Loads a program from the cache, and leaves `program` NULL on a miss. A lack of memory is an error
 * and not a miss, since a compiler would need far more. */
static hp_status load_from_cache(const hp_device *device, const char *name, hp_cache_entry *entry,
                                 void **program, hp_error *error) {
    hp_event event = hp_journal_begin(device, HP_EVENT_CACHE, name, 0);
    hp_text binary = {0};
    hp_status status = HP_ERROR_DEVICE; /* as when the driver refuses a sound entry */
    if (hp_cache_read(entry, &binary))
        status = device->driver->load(device, &binary, program, error);
    else if (binary.failed)
        status = hp_fail_memory(error, "a cached kernel");
    event.bytes = (int64_t)binary.length;
    if (status == HP_OK)
        hp_journal_add(device, &event);
    else
        *program = NULL;
    hp_text_free(&binary);
    return status == HP_ERROR_MEMORY ? status : HP_OK;
}

static void keep(const hp_device *device, hp_cache_entry *entry, const hp_text *binary) {
    if (binary->failed || binary->length == 0)
        return;
    if (!hp_cache_write(entry, binary) && device->journal && !device->journal->notice.length)
        hp_cache_explain(entry, "kernels are compiled again and again", &device->journal->notice);
}

static hp_status compile_and_keep(const hp_device *device, const hp_program_source *source,
                                  hp_cache_entry *entry, void **program, hp_error *error) {
    hp_event event = hp_journal_begin(device, HP_EVENT_COMPILE, source->name, 0);
    hp_compiled compiled = {0};
    hp_status status = device->driver->compile(device, source, &compiled, error);
    *program = compiled.program;
    if (status == HP_OK && !*program)
        status = compiled.binary.failed
                     ? hp_fail_memory(error, "the compiled kernel")
                     : device->driver->load(device, &compiled.binary, program, error);
    event.bytes = (int64_t)compiled.binary.length;
    bool was_tried = true;
    if (hp_journal_end(device, &event, status) == HP_OK && source->try_out)
        status = source->try_out(source->context, &was_tried, error);
    if (status == HP_OK && was_tried)
        keep(device, entry, &compiled.binary);
    hp_text_free(&compiled.binary);
    return status;
}

static hp_status write_key(const hp_device *device, const hp_program_source *source, hp_text *key,
                           hp_error *error) {
    hp_text_printf(key, "hpdev kernel 2\n%s\nflushes %d\n", device->driver->name,
                   source->flushes_subnormals);
    HP_TRY(device->driver->describe_compiler(device, key, error));
    if (!source->text.failed) /* the NUL marks the key's end */
        hp_text_append(key, source->text.data, source->text.length + 1);
    return source->text.failed || key->failed ? hp_fail_memory(error, "the kernel's source")
                                              : HP_OK;
}

hp_status hp_program_load(const hp_device *device, const hp_program_source *source, void **program,
                          hp_error *error) {
    hp_text key = {0};
    int64_t cap = 0;
    *program = NULL;
    HP_TRY(hp_cache_cap(&cap, error));
    hp_status status = write_key(device, source, &key, error);
    if (status == HP_OK) {
        hp_cache_entry entry;
        hp_cache_locate(&key, "kernel", &entry);
        status = load_from_cache(device, source->name, &entry, program, error);
        if (status == HP_OK && !*program && !source->is_only_looked_up)
            status = compile_and_keep(device, source, &entry, program, error);
    }
    hp_text_free(&key);
    return status;
}

void hp_program_unload(const hp_device *device, void *program) {
    if (program && !hp_registry_is_inherited(device->driver))
        device->driver->unload(device, program);
}

hp_status hp_program_group_limit(const hp_device *device, void *program, const char *kernel,
                                 int *limit, hp_error *error) {
    return device->driver->group_limit(device, program, kernel, limit, error);
}

typedef struct shared_program {
    struct shared_program *next;
    const hp_driver *driver;
    int index;
    void *program;
    char name[];
} shared_program;

/* The list only grows, at its head, so it is read without the lock. */
static shared_program *_Atomic shared_programs;
static hp_os_lock adding;

static void *find_shared(const hp_device *device, const char *name) {
    for (const shared_program *each = shared_programs; each; each = each->next)
        if (each->driver == device->driver && each->index == device->index &&
            strcmp(each->name, name) == 0)
            return each->program;
    return NULL;
}

static hp_status add_shared(const hp_device *device, const hp_program_source *source,
                            void **program, hp_error *error) {
    const size_t name_bytes = strlen(source->name) + 1;
    shared_program *added = malloc(sizeof *added + name_bytes);
    const hp_status status =
        added ? hp_program_load(device, source, program, error) : hp_fail_memory(error, "a kernel");
    if (status != HP_OK) {
        free(added);
        return status;
    }
    *added = (shared_program){shared_programs, device->driver, device->index, *program};
    memcpy(added->name, source->name, name_bytes);
    shared_programs = added;
    return HP_OK;
}

hp_status hp_program_share(const hp_device *device, const char *name, hp_program_writer write,
                           const void *context, void **program, hp_error *error) {
    if ((*program = find_shared(device, name)))
        return HP_OK;
    hp_program_source source = {.name = name};
    write(device, context, &source.text);
    hp_os_lock_take(&adding);
    *program = find_shared(device, name);
    const hp_status status = *program ? HP_OK : add_shared(device, &source, program, error);
    hp_os_lock_release(&adding);
    hp_text_free(&source.text);
    return status;
}
