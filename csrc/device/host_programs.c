/* Loads and unloads the host's programs. Loading takes longer than a small chart, so the last few
 * stay loaded while no job uses them. A program is recognised by its whole binary, which the cache
 * has checked. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "device/host.h"
#include "device/toolchain.h"

typedef struct {
    void *library;
    size_t length;
    char binary[];
} host_program;

/* These places hold the idle programs. A thread owns a program once it has atomically taken it out,
 * so there is no lock for a fork to inherit. */
enum { IDLE_PLACES = 8 };
static host_program *_Atomic idle[IDLE_PLACES];
static atomic_uint evictions;

static void close_program(host_program *program) {
    if (program)
        hp_os_library_close(program->library);
    free(program);
}

static void keep_idle(host_program *program) {
    for (int i = 0; i < IDLE_PLACES; i++) {
        host_program *none = NULL;
        if (atomic_compare_exchange_strong(&idle[i], &none, program))
            return;
    }
    close_program(atomic_exchange(&idle[evictions++ % IDLE_PLACES], program));
}

static host_program *take_idle(const hp_text *binary) {
    for (int i = 0; i < IDLE_PLACES; i++) {
        host_program *each = atomic_exchange(&idle[i], NULL);
        if (!each)
            continue;
        if (each->length == binary->length && !memcmp(each->binary, binary->data, each->length))
            return each;
        keep_idle(each);
    }
    return NULL;
}

hp_status hp_host_load(const hp_device *device, const hp_text *binary, void **program,
                       hp_error *error) {
    (void)device;
    if ((*program = take_idle(binary)))
        return HP_OK;
    host_program *loaded = malloc(sizeof *loaded + binary->length);
    const hp_status status = loaded ? hp_toolchain_load(binary, &loaded->library, error)
                                    : hp_fail_memory(error, "a kernel");
    if (status != HP_OK) {
        free(loaded);
        return status;
    }
    loaded->length = binary->length;
    memcpy(loaded->binary, binary->data, binary->length);
    *program = loaded;
    return HP_OK;
}

void hp_host_unload(const hp_device *device, void *program) {
    (void)device;
    keep_idle(program);
}

void hp_host_close_idle(void) {
    for (int i = 0; i < IDLE_PLACES; i++)
        close_program(atomic_exchange(&idle[i], NULL));
}

void *hp_host_find_kernel(const void *program, const char *name) {
    return hp_os_library_symbol(((const host_program *)program)->library, name);
}
