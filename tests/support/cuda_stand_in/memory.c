/* Device memory. An allocation is mapped as
 *
 *     addresses | guard | margin, contents, margin | guard
 *
 * and only the third part can be read or written. The caller gets an address in the first, so the
 * host crashes if it follows one. A margin is what alignment leaves between contents and guard. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "stand_in.h"

enum { ALIGNMENT = 256, PAGE = 1 << 16, GUARD = 1 << 20 };
enum { MARGIN = 0xfe }; /* not POISON, which a stray write may well copy */

struct allocation {
    object base;
    CUdeviceptr address;
    char *mapping, *contents;
    size_t bytes, span; /* of the contents, and of their whole pages */
    char *is_written;   /* for each byte, if reads are checked */
};

static size_t round_up(size_t bytes, size_t grain) {
    return (bytes + grain - 1) / grain * grain;
}

static size_t mapped_bytes(size_t span) {
    return 2 * (span + GUARD);
}

static bool map(allocation *self, size_t bytes) {
    const size_t padded = round_up(bytes, ALIGNMENT), span = round_up(padded + ALIGNMENT, PAGE);
    char *mapping = mmap(NULL, mapped_bytes(span), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) /* NOLINT(performance-no-int-to-ptr) */
        return false;
    char *pages = mapping + span + GUARD;
    if (mprotect(pages, span, PROT_READ | PROT_WRITE) != 0) {
        munmap(mapping, mapped_bytes(span));
        return false;
    }
    *self = (allocation){
        self->base, (uintptr_t)mapping + ALIGNMENT,          mapping, pages + span - padded, bytes,
        span,       checks_reads() ? calloc(bytes, 1) : NULL};
    memset(self->contents - ALIGNMENT, MARGIN, ALIGNMENT);
    if (!is_dry())
        memset(self->contents, POISON, bytes);
    memset(self->contents + bytes, MARGIN, padded - bytes);
    return true;
}

static bool is_margin(const char *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (bytes[i] != (char)MARGIN)
            return false;
    return true;
}

bool has_clean_margins(const allocation *self) {
    return is_margin(self->contents - ALIGNMENT, ALIGNMENT) &&
           is_margin(self->contents + self->bytes, round_up(self->bytes, ALIGNMENT) - self->bytes);
}

void note_access(const char *who, const void *contents, size_t bytes, bool writes) {
    for (const object *each = objects[ALLOCATION]; each; each = each->next) {
        const allocation *self = (const allocation *)each;
        const size_t offset = (uintptr_t)contents - (uintptr_t)self->contents;
        if (!self->is_written || offset >= self->bytes || bytes > self->bytes - offset)
            continue;
        if (!writes && memchr(self->is_written + offset, false, bytes))
            complain("%s reads unwritten memory: %zu bytes at offset %zu of %zu", who, bytes,
                     offset, self->bytes);
        memset(self->is_written + offset, true, bytes);
        return;
    }
}

char *resolve(CUdeviceptr address, size_t bytes, const allocation **owner) {
    for (const object *each = objects[ALLOCATION]; each; each = each->next) {
        const allocation *self = *owner = (const allocation *)each;
        const size_t offset = address - self->address;
        if (offset > self->bytes)
            continue;
        if (each->context != current_context())
            complain("%#llx is another device's memory", address);
        else if (bytes > self->bytes - offset)
            complain("%zu bytes at offset %zu pass the end of an allocation of %zu", bytes, offset,
                     self->bytes);
        else
            return self->contents + offset;
        return NULL;
    }
    complain("%#llx is not in any allocation", address);
    return NULL;
}

uint32_t cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
    ENTER(NEEDS_CONTEXT);
    CUcontext context = current_context();
    if (bytes == 0)
        return REFUSE(INVALID_VALUE, "the size is 0");
    if (bytes > context->memory - context->used)
        return HP_CUDA_ERROR_OUT_OF_MEMORY;
    allocation *self = create_object(ALLOCATION, sizeof *self);
    if (!map(self, bytes)) {
        destroy_object(ALLOCATION, self);
        return HP_CUDA_ERROR_OUT_OF_MEMORY;
    }
    context->used += bytes;
    *address = self->address;
    return 0;
}

uint32_t cuMemFree_v2(CUdeviceptr address) {
    ENTER(NEEDS_CONTEXT | FAILS_LATE);
    const allocation *self = NULL;
    if (!resolve(address, 0, &self))
        return INVALID_VALUE;
    if (address != self->address)
        return REFUSE(INVALID_VALUE, "%#llx is not the start of its allocation", address);
    if (is_in_use(self))
        return REFUSE(INVALID_VALUE, "queued work still uses this allocation");
    current_context()->used -= self->bytes;
    free(self->is_written);
    munmap(self->mapping, mapped_bytes(self->span));
    destroy_object(ALLOCATION, (void *)self);
    return late_failure;
}

uint32_t cuMemGetInfo_v2(size_t *left, size_t *total) {
    ENTER(NEEDS_CONTEXT);
    *total = current_context()->memory;
    *left = *total - current_context()->used;
    return 0;
}

typedef struct {
    object base;
    char *contents;
    size_t bytes;
} pinned;

static const pinned *pinned_at(const void *address, size_t bytes) {
    for (const object *each = objects[PINNED]; each; each = each->next) {
        const pinned *self = (const pinned *)each;
        const size_t offset = (uintptr_t)address - (uintptr_t)self->contents;
        if (each->context == current_context() && offset < self->bytes &&
            bytes <= self->bytes - offset)
            return self;
    }
    return NULL;
}

uint32_t cuMemHostAlloc(void **address, size_t bytes, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    if (bytes == 0 || flags)
        return REFUSE(INVALID_VALUE, "the stand-in takes a size over 0, and no flags");
    char *contents = malloc(bytes);
    if (!contents)
        return HP_CUDA_ERROR_OUT_OF_MEMORY;
    pinned *self = create_object(PINNED, sizeof *self);
    *address = self->contents = memset(contents, POISON, bytes);
    self->bytes = bytes;
    return 0;
}

uint32_t cuMemFreeHost(void *address) {
    ENTER(NEEDS_CONTEXT | FAILS_LATE);
    const pinned *self = pinned_at(address, 1);
    if (!self || self->contents != address)
        return REFUSE(INVALID_VALUE, "%p is not the start of pinned memory", address);
    if (is_in_use(self))
        return REFUSE(INVALID_VALUE, "queued work still uses this pinned memory");
    free(self->contents);
    destroy_object(PINNED, (void *)self);
    return late_failure;
}

typedef struct {
    work base;
    void *to;
    const void *from;
    size_t bytes;
} copy;

static uint32_t run_copy(const work *queued) {
    const copy *self = (const copy *)queued;
    note_access("a copy", self->from, self->bytes, false);
    note_access("a copy", self->to, self->bytes, true);
    memcpy(self->to, self->from, self->bytes);
    return 0;
}

/* All the host's memory acts as pinned: it is not touched until a wait needs the copy. */
static uint32_t enqueue_copy(void *to, const void *from, size_t bytes, const allocation *owner,
                             CUstream stream) {
    if (!to || !from)
        return INVALID_VALUE;
    if (!is_valid_stream(stream))
        return INVALID_HANDLE;
    const pinned *staging = pinned_at(to, bytes) ? pinned_at(to, bytes) : pinned_at(from, bytes);
    if (!staging && !is_blocking(stream))
        complain("the host's memory is not pinned, so this copy would not overlap with a kernel");
    copy *self = enqueue(stream, run_copy, sizeof *self);
    *self = (copy){self->base, to, from, bytes};
    self->base.uses[0] = owner;
    self->base.uses[1] = staging;
    check_order(owner);
    return 0;
}

uint32_t cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
    ENTER(NEEDS_CONTEXT);
    const allocation *owner = NULL;
    char *contents = resolve(to, bytes, &owner);
    return enqueue_copy(contents, from, bytes, owner, stream);
}

uint32_t cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    ENTER(NEEDS_CONTEXT);
    const allocation *owner = NULL;
    const char *contents = resolve(from, bytes, &owner);
    return enqueue_copy(to, contents, bytes, owner, stream);
}
