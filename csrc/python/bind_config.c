/* Devices and the configuration. */
#include "python/binding.h"

#include "base/threads.h"
#include "device/cache.h"
#include "device/host.h"

static PyObject *describe_device(const char *id) {
    hp_device device;
    hp_device_info info;
    hp_error error;
    if (hp_device_select(id, &device, &error) != HP_OK)
        return hp_py_raise(&error);
    device.driver->info(&device, &info);
    return Py_BuildValue("ssssLN", device.id, device.driver->name, info.name,
                         info.is_gpu ? "gpu" : "cpu", (long long)info.memory,
                         PyBool_FromLong(info.has_fp64));
}

static PyObject *devices(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    PyObject *list = PyList_New(0);
    for (int i = 0; list && hp_device_id(i); i++) {
        PyObject *row = describe_device(hp_device_id(i));
        if (!row || PyList_Append(list, row) < 0)
            Py_CLEAR(list);
        Py_XDECREF(row);
    }
    return list;
}

static PyObject *select_device(PyObject *module, PyObject *name) {
    (void)module;
    hp_device device;
    return hp_py_to_device(name, &device) ? PyUnicode_FromString(device.id) : NULL;
}

static PyObject *configuration(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    hp_isa isa;
    hp_error error;
    char compiler[HP_PATH_SIZE], cache[HP_PATH_SIZE];
    if (hp_isa_select(&isa, &error) != HP_OK)
        return hp_py_raise(&error);
    const bool found = hp_host_find_compiler(compiler, &error) == HP_OK;
#ifdef __clang__
    const char *built_by = __VERSION__;
#else
    const char *built_by = "GCC " __VERSION__;
#endif
    return Py_BuildValue("{ss sN ss si sN sN sN}", "built_by", built_by, "openmp",
                         PyBool_FromLong(hp_has_openmp()), "isa", hp_isa_name(isa), "threads",
                         hp_thread_limit(), "has_compiler", PyBool_FromLong(found), "compiler",
                         PyUnicode_DecodeFSDefault(found ? compiler : error.message), "cache",
                         PyUnicode_DecodeFSDefault(hp_cache_folder(cache) ? cache : ""));
}

PyMethodDef hp_py_config_methods[] = {
    {"devices", devices, METH_NOARGS, NULL},
    {"select_device", select_device, METH_O, NULL},
    {"configuration", configuration, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};
