#include "sweep/source.h"

#include "device/embedded.h"
#include "device/program.h"

hp_status hp_sweep_source(const hp_device *device, const hp_code *code, const hp_analysis *analysis,
                          hp_dtype real, int method, hp_text *source, hp_error *error) {
    hp_text_printf(source, "#define HP_METHOD %d\n#define HP_VECTORS %d\n#define HP_TRACE %d\n",
                   method, analysis->vectors, analysis->integrates_trace);
    hp_program_begin(device, real == HP_FLOAT64, source);
    hp_program_add_lanes(device, real, source);
    hp_embedded_append(source, "lane.h");
    hp_text_printf(source, "#line 1 \"equations\"\n%s\n", hp_code_source(code));
    hp_embedded_append(source, "sweep_layout.h");
    hp_embedded_append(source, "tableau.h");
    hp_embedded_append(source, "orbit.h");
    if (method != HP_METHOD_MAP)
        hp_embedded_append(source, "runge_kutta.h");
    hp_embedded_append(source, method == HP_METHOD_VERNER ? "step_adaptive.h" : "step_fixed.h");
    hp_embedded_append(source, "frame.h");
    hp_embedded_append(source, analysis->kernel_file);
    hp_embedded_append(source, "sweep.c");
    return source->failed ? hp_fail_memory(error, "the kernel's source") : HP_OK;
}
