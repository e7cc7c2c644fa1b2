#include "sweep/source.h"

#include "base/integer.h"
#include "device/embedded.h"
#include "device/program.h"
#include "sweep/stack.h"

static void define_options(hp_text *source, const hp_device *device, const hp_analysis *analysis,
                           const hp_run *run) {
    const hp_method *method = run->method;
    static const char *const roles[HP_ROLES] = {
        [HP_ROLE_PLAIN] = "HP_ROLE_PLAIN", [HP_ROLE_ANGLE] = "HP_ROLE_ANGLE",
        [HP_ROLE_PHASE] = "HP_ROLE_PHASE", [HP_ROLE_REMAINDER] = "HP_ROLE_REMAINDER",
        [HP_ROLE_CLOCK] = "HP_ROLE_CLOCK", [HP_ROLE_TOTAL] = "HP_ROLE_TOTAL"};
    for (int role = 0; role < HP_ROLES; role++)
        hp_program_define(source, roles[role], role);
    hp_program_define(source, "HP_IS_ON_DEVICE", !hp_device_is_host(device));
    hp_program_define(source, "HP_IS_MAP", method->control == HP_STEPS_ITERATED);
    hp_program_define(source, "HP_ADAPTIVE", method->control == HP_STEPS_ADAPTIVE);
    hp_program_define(source, "HP_CAPS_STEP", run->dt > 0);
    hp_program_define(source, "HP_IS_STIFF", method->is_stiff);
    /* Whether it is asked to is an input, so that it takes no other program. */
    hp_program_define(source, "HP_FINDS_STIFFNESS",
                      !method->is_stiff && run->dt == 0 && !analysis->has_delay &&
                          analysis->variables <= HP_MOST_STIFF_VARIABLES);
    hp_program_define(source, "HP_COORDINATES", analysis->coordinates);
    hp_program_define(source, "HP_STAGES", method->stages);
    hp_program_define(source, "HP_ORDER", method->order);
    hp_program_define(source, "HP_VECTORS", analysis->vectors);
    hp_program_define(source, "HP_TRACE", analysis->integrates_trace);
    hp_program_define(source, "HP_MAY_FOLLOW_FLOW", analysis->may_follow_flow);
    hp_program_define(source, "HP_MAY_SETTLE", analysis->may_settle);
    hp_program_define(source, "HP_FOLLOWS_EVENTS", analysis->detector != NULL);
    /* A stiff step needs an orthonormal frame to measure its error in. */
    if (analysis->block_steps || method->is_stiff)
        hp_program_define(source, "HP_BLOCK_STEPS", method->is_stiff ? 1 : analysis->block_steps);
    hp_program_define(source, "HP_HAS_TAIL", analysis->tape_length > 0 && !analysis->has_delay);
    /* A sine and its cosine can come from one call, but only tangent vectors need both. Fixed steps
     * make that call all the same, so that every kind of chart follows the same orbit. */
    hp_program_define(source, "HP_PAIRS_SINES",
                      analysis->vectors > 0 || method->control != HP_STEPS_ADAPTIVE);
    if (hp_device_is_host(device) && device->isa >= HP_ISA_AVX2 && hp_isa_has_separate_adders())
        hp_program_define(source, "HP_HAS_SEPARATE_ADDERS", 1);
    for (const hp_definition *own = analysis->definitions; own->name; own++)
        hp_program_define(source, own->name, own->value);
}

/* In vectors of 64 bytes, the many stages of a large system overflow the first-level cache, and
 * each tangent vector then waits for the second. Those of a network must also fit on the stack. */
int hp_sweep_width(const hp_device *device, const hp_analysis *analysis, const hp_run *run) {
    enum { BULKY_SLOPES = 200, BYTES_IF_BULKY = 32, MOST_BYTES_OF_STATE = 1 << 16 };
    const bool is_bulky = hp_run_is_adaptive(run) && analysis->vectors > 1 &&
                          run->method->stages * analysis->variables >= BULKY_SLOPES;
    const int widest = hp_device_describe(device).vector_bytes;
    int64_t bytes = is_bulky ? hp_min(widest, BYTES_IF_BULKY) : widest;
    while (bytes * analysis->variables > MOST_BYTES_OF_STATE)
        bytes /= 2;
    return (int)hp_max(bytes / hp_dtype_size(run->real), 1);
}

hp_status hp_sweep_code(const hp_system *system, const hp_run *run, hp_code **code,
                        hp_error *error) {
    const hp_code_options options = {hp_run_is_adaptive(run), run->method->is_stiff};
    HP_TRY(hp_sweep_check_stack_for_source(system, error));
    return hp_code_create(system, options, code, error);
}

static hp_status checked(const hp_text *source, hp_error *error) {
    return source->failed ? hp_fail_memory(error, "the kernel's source") : HP_OK;
}

hp_status hp_study_source(const hp_device *device, const char *file, const hp_code *code,
                          const hp_analysis *analysis, const hp_run *run, hp_text *source,
                          hp_error *error) {
    const hp_include_choice choices[] = {
        {.macro = "HP_SYSTEM", .name = "equations", .contents = code ? hp_code_source(code) : NULL},
        {0}};
    if (code)
        define_options(source, device, analysis, run);
    hp_program_define(source, "HP_STORED_BYTES", hp_dtype_size(run->real));
    hp_program_begin(device, true, source);
    hp_program_add_lanes(device, HP_FLOAT64, 1, source);
    hp_embedded_append(source, file, choices);
    return checked(source, error);
}

hp_status hp_sweep_source(const hp_device *device, const hp_code *code, const hp_analysis *analysis,
                          const hp_run *run, hp_text *source, hp_error *error) {
    static const char *const controllers[] = {[HP_STEPS_ITERATED] = "step/iterated.h",
                                              [HP_STEPS_FIXED] = "step/fixed.h",
                                              [HP_STEPS_ADAPTIVE] = "step/adaptive.h"};
    const hp_include_choice choices[] = {
        {.macro = "HP_SYSTEM", .name = "equations", .contents = hp_code_source(code)},
        {.macro = "HP_TABLEAU", .name = run->method->tableau},
        {.macro = "HP_STEPPER", .name = run->method->stepper},
        {.macro = "HP_CONTROLLER", .name = controllers[run->method->control]},
        {.macro = "HP_DETECTOR", .name = analysis->detector},
        {.macro = "HP_ANALYSIS", .name = analysis->kernel},
        {0}};
    define_options(source, device, analysis, run);
    hp_program_begin(device, run->real == HP_FLOAT64, source);
    hp_program_add_lanes(device, run->real, hp_sweep_width(device, analysis, run), source);
    hp_embedded_append(source, "sweep/entry.c", choices);
    return checked(source, error);
}
