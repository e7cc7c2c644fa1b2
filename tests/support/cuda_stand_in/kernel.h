/* What the stand-in's driver and a kernel that its NVRTC has compiled agree on. */
#ifndef CUDA_STAND_IN_KERNEL_H
#define CUDA_STAND_IN_KERNEL_H

enum { MAX_THREADS = 1024, MAX_SHARED_BYTES = 48 << 10, MAX_PARAMETER_BYTES = 4096 };
enum { MAX_PARAMETERS = 16 };

typedef struct {
    unsigned x, y, z;
} stand_in_index;

/* What a kernel sees of the thread that is running. */
typedef struct {
    stand_in_index thread, block, block_size, grid_size;
    void (*barrier)(int site);
    void *(*shared)(int site, unsigned long bytes);
    void (*access)(const void *address, unsigned long bytes, int writes);
} stand_in_thread;

/* Exported as stand_in_kernel_<name>. */
typedef struct {
    void (*run)(const stand_in_thread *thread, void *const *parameters);
    int thread_limit;
    int flushes_subnormals;
    int parameter_count;
    struct {
        unsigned bytes;
        int is_pointer;
    } parameters[MAX_PARAMETERS];
} stand_in_kernel;

#endif
