#include "sweep/source.h"

#include "base/integer.h"
#include "device/embedded.h"
#include "device/program.h"

static void define_options(hp_text *source, const hp_device *device, const hp_analysis *analysis,
                           int method) {
    static const char *const roles[HP_ROLES] = {
        [HP_ROLE_PLAIN] = "HP_ROLE_PLAIN", [HP_ROLE_ANGLE] = "HP_ROLE_ANGLE",
        [HP_ROLE_PHASE] = "HP_ROLE_PHASE", [HP_ROLE_REMAINDER] = "HP_ROLE_REMAINDER",
        [HP_ROLE_CLOCK] = "HP_ROLE_CLOCK", [HP_ROLE_TOTAL] = "HP_ROLE_TOTAL"};
    for (int role = 0; role < HP_ROLES; role++)
        hp_program_define(source, roles[role], role);
    hp_program_define(source, "HP_METHOD", method);
    hp_program_define(source, "HP_VECTORS", analysis->vectors);
    hp_program_define(source, "HP_TRACE", analysis->integrates_trace);
    hp_program_define(source, "HP_HAS_TAIL", analysis->tape_length > 0);
    /* Without tangent vectors half of each pair goes unused. Fixed steps take them all the same,
     * so that every kind of chart follows the same orbit. */
    hp_program_define(source, "HP_PAIRS_SINES",
                      analysis->vectors > 0 || method != HP_METHOD_VERNER);
    if (method == HP_METHOD_RK4 && hp_device_is_host(device) && device->isa >= HP_ISA_AVX2 &&
        hp_isa_has_separate_adders())
        hp_program_define(source, "HP_HAS_SEPARATE_ADDERS", 1);
    for (const hp_definition *own = analysis->definitions; own->name; own++)
        hp_program_define(source, own->name, own->value);
}

/* In vectors of 64 bytes, the ten stages of a large system overflow the first-level cache, and each
 * tangent vector then waits for the second. */
int hp_sweep_width(const hp_device *device, const hp_analysis *analysis, hp_dtype real,
                   int method) {
    const bool is_bulky =
        method == HP_METHOD_VERNER && analysis->variables >= 20 && analysis->vectors > 1;
    const int bytes = hp_device_describe(device).vector_bytes;
    return (int)hp_max((is_bulky ? hp_min(bytes, 32) : bytes) / hp_dtype_size(real), 1);
}

static void append_files(hp_text *source, const char *const *files) {
    for (; *files; files++)
        hp_embedded_append(source, *files);
}

#define APPEND_FILES(source, ...) append_files(source, (const char *const[]){__VA_ARGS__, NULL})

static void append_method(hp_text *source, int method) {
    if (method == HP_METHOD_VERNER)
        APPEND_FILES(source, "scales.h", "runaway.h", "step_adaptive.h");
    else if (method == HP_METHOD_RK4)
        APPEND_FILES(source, "step_rk4.h", "step_fixed.h");
    else
        APPEND_FILES(source, "digits.h", "step_map.h", "step_fixed.h");
}

hp_status hp_sweep_source(const hp_device *device, const hp_code *code, const hp_analysis *analysis,
                          hp_dtype real, int method, hp_text *source, hp_error *error) {
    define_options(source, device, analysis, method);
    hp_program_begin(device, real == HP_FLOAT64, source);
    hp_program_add_lanes(device, real, hp_sweep_width(device, analysis, real, method), source);
    hp_embedded_append(source, "lane.h");
    hp_text_printf(source, "#line 1 \"equations\"\n%s\n", hp_code_source(code));
    APPEND_FILES(source, "sweep_layout.h", "tableau.h", "orbit.h", "roles.h", "equations.h",
                 "course.h");
    if (method != HP_METHOD_MAP)
        hp_embedded_append(source, "runge_kutta.h");
    APPEND_FILES(source, "cubic.h", "observe.h", "closure.h", "dips.h");
    if (analysis->vectors > 0)
        APPEND_FILES(source, "balance.h", "frame.h");
    append_method(source, method);
    hp_embedded_append(source, "launch.h");
    append_files(source, analysis->kernel_files);
    hp_embedded_append(source, "sweep.c");
    return source->failed ? hp_fail_memory(error, "the kernel's source") : HP_OK;
}
