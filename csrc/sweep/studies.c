#include "sweep/studies.h"

#include "device/program.h"
#include "sweep/source.h"

#include "kernels/study/saddle_arguments.h"

/* They are scalar code in float64. A device with vectors is a CPU, and no quicker than the host. */
static bool takes_studies(const hp_device *device) {
    const hp_device_info info = hp_device_describe(device);
    return !hp_device_is_host(device) && info.vector_bytes == 0 && info.has_fp64;
}

bool hp_fits_in_thread(const hp_system *system) {
    enum { MOST_TERMS = 512 }; /* that a thread may have to keep */
    return hp_system_describe(system).variables <= HP_MOST_SADDLE_VARIABLES &&
           hp_system_side_steps(system) <= MOST_TERMS;
}

/* Equations with switches keep each on the branch that the kernel of the steps has set. */
bool hp_can_leave_saddles(const hp_task *task, const hp_code *code, const hp_device *device) {
    return takes_studies(device) && task->separatrix.guess && task->chain_length == 1 &&
           hp_fits_in_thread(task->system) && !hp_code_has_switches(code);
}

static hp_status load(const hp_task *task, const hp_device *device, const char *name,
                      const char *file, const hp_code *code, void **program, hp_error *error) {
    hp_program_source source = {.name = name};
    hp_status status =
        hp_study_source(device, file, code, &task->analysis, &task->run, &source.text, error);
    if (status == HP_OK)
        status = hp_program_load(device, &source, program, error);
    hp_text_free(&source.text);
    return status;
}

hp_status hp_studies_load(const hp_task *task, const hp_code *code, hp_sweep_kernels *kernels,
                          hp_error *error) {
    const hp_device *device = &kernels->device;
    if (task->analysis.store_summary && takes_studies(device))
        HP_TRY(
            load(task, device, "summaries", "study/summaries.c", NULL, &kernels->summaries, error));
    return task->leaves_saddles
               ? load(task, device, "saddles", "study/saddles.c", code, &kernels->saddles, error)
               : HP_OK;
}

hp_status hp_launch_saddles(const hp_task *task, const hp_sweep_kernels *kernels, hp_buffer inputs,
                            hp_input_layout layout, int64_t items, hp_error *error) {
    const hp_sweep_workspace *workspace = &kernels->workspace;
    hp_saddle_arguments arguments = {layout, task->separatrix.branch,
                                     hp_system_describe(task->system).leading,
                                     .epsilon = hp_real_epsilon(task->run.real)};
    hp_copy_numbers(arguments.guess, task->separatrix.guess, (size_t)task->analysis.variables);
    const hp_launch launch = {"hp_find_saddles", items, .buffers = {inputs, workspace->starts},
                              &arguments, sizeof arguments};
    return hp_device_launch(&kernels->device, kernels->saddles, &launch, error);
}

hp_status hp_launch_summaries(const hp_task *task, const hp_sweep_kernels *kernels,
                              const char *kernel, int64_t items, hp_buffer outputs,
                              hp_buffer summaries, hp_error *error) {
    const hp_summary_arguments arguments = {task->analysis.spectrum, task->analysis.forcing,
                                            hp_task_common_fields(task),
                                            hp_task_output_fields(task)};
    const hp_launch launch = {kernel, items,
                              .buffers = {outputs, summaries, kernels->workspace.exchange.buffer},
                              &arguments, sizeof arguments};
    return hp_device_launch(&kernels->device, kernels->summaries, &launch, error);
}
