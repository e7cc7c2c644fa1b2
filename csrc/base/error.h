/* A function that can fail returns a status and fills the caller's error record. */
#ifndef HP_BASE_ERROR_H
#define HP_BASE_ERROR_H

typedef enum {
    HP_OK = 0,
    HP_ERROR_VALUE,
    HP_ERROR_TYPE,
    HP_ERROR_MEMORY,
    HP_ERROR_DEVICE,
    HP_ERROR_DEVICE_MEMORY,
    HP_ERROR_MISCOMPILE,
    HP_ERROR_EQUATION,
    HP_ERROR_SINGULAR,
    HP_ERROR_INTERRUPTED,
} hp_status;

typedef struct {
    hp_status status;
    char message[2048]; /* UTF-8 */
} hp_error;

void hp_error_set(hp_error *error, hp_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fills the record and evaluates to the status. A macro, so that static analysis sees the value. */
#define hp_fail(error, status, ...) (hp_error_set(error, status, __VA_ARGS__), (status))
#define hp_fail_memory(error, what) hp_fail(error, HP_ERROR_MEMORY, "out of memory for %s", what)

/* Returns early on failure: for functions that hold nothing to release. */
#define HP_TRY(call)                                                                               \
    do {                                                                                           \
        const hp_status tried = (call);                                                            \
        if (tried != HP_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

#endif
