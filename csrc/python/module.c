/* The module hpdev._core. It keeps no state of its own. */
#define HP_OWNS_NUMPY_API
#include "python/binding.h"

static int execute(PyObject *module) {
    PyMethodDef *const tables[] = {
        hp_py_linalg_methods, hp_py_system_methods,   hp_py_sweep_methods,  hp_py_chart_methods,
        hp_py_config_methods, hp_py_call_methods,     hp_py_memory_methods, hp_py_dlpack_methods,
        hp_py_tune_methods,   hp_py_conveyor_methods, hp_py_plain_methods,  NULL};
    if (PyArray_ImportNumPyAPI() < 0)
        return -1;
    for (PyMethodDef *const *table = tables; *table; table++)
        if (PyModule_AddFunctions(module, *table) < 0)
            return -1;
    return 0;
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
