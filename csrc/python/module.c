/* The module hpdev._core. It ties the core to the forks, signals and exit of the interpreter. */
#define HP_OWNS_NUMPY_API
#include "python/binding.h"

#include "base/os.h"
#include "base/os/process_state.h"
#include "chart/grouping.h"
#include "device/host.h"
#include "device/registry.h"
#include "sweep/task.h"

static PyObject *before_fork(PyObject *self, PyObject *unused) {
    (void)self, (void)unused;
    HP_WITHOUT_GIL(hp_os_loader_pause());
    Py_RETURN_NONE;
}

static PyObject *after_fork(PyObject *self, PyObject *unused) {
    (void)self, (void)unused;
    hp_os_loader_resume();
    Py_RETURN_NONE;
}

static bool watch_forks(void) {
    static PyMethodDef before = {"before_fork", before_fork, METH_NOARGS, NULL},
                       after = {"after_fork", after_fork, METH_NOARGS, NULL};
    PyObject *os = PyImport_ImportModule("os");
    if (os && !PyObject_HasAttrString(os, "fork")) {
        Py_DECREF(os);
        return true;
    }
    PyObject *function = os ? PyObject_GetAttrString(os, "register_at_fork") : NULL;
    PyObject *none = function ? PyTuple_New(0) : NULL;
    PyObject *hooks = none ? Py_BuildValue("{sN sN}", "before", PyCFunction_New(&before, NULL),
                                           "after_in_parent", PyCFunction_New(&after, NULL))
                           : NULL;
    PyObject *result = hooks ? PyObject_Call(function, none, hooks) : NULL;
    PyObject *const used[] = {os, function, none, hooks, result};
    for (size_t i = 0; i < sizeof used / sizeof(PyObject *); i++)
        Py_XDECREF(used[i]);
    return result != NULL;
}

/* Runs after the interpreter has ended, and before the destructors of any library. */
static void at_exit(void) {
    hp_registry_close();
    hp_host_close_idle();
    hp_os_scratch_end_all();
}

/* Installs the hooks for forks and for exit, once however often the module is imported. C's own
 * atexit would not do: after an uncaught KeyboardInterrupt, Python ends by a signal. */
static bool watch_process(void) {
    static bool is_watched;
    if (!is_watched && (is_watched = watch_forks())) {
        hp_os_start_openmp();
        hp_os_trust_handlers_beside((const void *)PyOS_setsig);
        Py_AtExit(at_exit);
    }
    return is_watched;
}

static int execute(PyObject *module) {
    PyMethodDef *const tables[] = {hp_py_product_methods,
                                   hp_py_solve_methods,
                                   hp_py_shape_methods,
                                   hp_py_system_methods,
                                   hp_py_sweep_methods,
                                   hp_py_task_methods,
                                   hp_py_chart_methods,
                                   hp_py_config_methods,
                                   hp_py_call_methods,
                                   hp_py_memory_methods,
                                   hp_py_dlpack_methods,
                                   hp_py_tune_methods,
                                   hp_py_pipeline_methods,
                                   hp_py_plain_methods,
                                   hp_py_verdict_methods,
                                   hp_py_interruption_methods,
                                   hp_py_echelon_methods,
                                   hp_py_curve_methods,
                                   NULL};
    if (PyArray_ImportNumPyAPI() < 0 || !watch_process())
        return -1;
    for (PyMethodDef *const *table = tables; *table; table++)
        if (PyModule_AddFunctions(module, *table) < 0)
            return -1;
    if (PyModule_AddIntConstant(module, "MOST_STIFF_VARIABLES", HP_MOST_STIFF_VARIABLES) < 0)
        return -1;
    if (PyModule_AddIntConstant(module, "DOUBTFUL_STANDING", HP_STANDING_UNJUDGED) < 0)
        return -1;
    return PyModule_AddIntConstant(module, "STIFF_STATUS", HP_POINT_STIFF);
}

static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)execute}, {0, NULL}};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "hpdev._core",
    .m_doc = "The C core of hpdev. Private: use the functions of the package.",
    .m_slots = slots,
};

PyMODINIT_FUNC PyInit__core(void) {
    return PyModuleDef_Init(&definition);
}
