/* Devices and the configuration. */
#include "python/binding.h"

#include <stdlib.h>

#include "base/os.h"
#include "base/threads.h"
#include "device/cache.h"
#include "device/host.h"
#include "device/registry.h"
#include "device/zig.h"

static PyObject *count_devices(PyObject *module, PyObject *argument) {
    (void)module;
    const char *backend = NULL;
    int count = 0;
    hp_error error;
    hp_status status;
    if (!PyArg_Parse(argument, "s", &backend))
        return NULL;
    HP_WITHOUT_GIL(status = hp_registry_count(backend, &count, &error));
    return status == HP_OK ? PyLong_FromLong(count) : hp_py_raise(&error);
}

static PyObject *describe_device(PyObject *module, PyObject *argument) {
    (void)module;
    const char *id = NULL;
    hp_device device;
    hp_error error;
    hp_status status;
    if (!PyArg_Parse(argument, "s", &id))
        return NULL;
    HP_WITHOUT_GIL(status = hp_registry_find(id, &device, &error));
    if (status != HP_OK)
        return hp_py_raise(&error);
    const hp_device_info info = hp_device_describe(&device);
    const bool is_usable = hp_registry_check(&device, &error) == HP_OK;
    return Py_BuildValue(
        "(ssNsLN)(NLLNi)", device.id, device.driver->name, PyUnicode_DecodeFSDefault(info.name),
        info.is_gpu ? "gpu" : "cpu", (long long)info.memory, PyBool_FromLong(info.has_fp64),
        PyBool_FromLong(info.is_integrated), (long long)info.largest_buffer, (long long)info.units,
        PyUnicode_DecodeFSDefault(is_usable ? "" : error.message), info.architecture);
}

/* Reads an environment variable. This is several times quicker than os.environ, which matters in a
 * call that takes a microsecond. */
static PyObject *variable(PyObject *module, PyObject *argument) {
    (void)module;
    const char *name = PyUnicode_AsUTF8AndSize(argument, NULL);
    if (!name)
        return NULL;
    const char *value = hp_os_variable(name);
    return value ? PyUnicode_DecodeFSDefault(value) : Py_NewRef(Py_None);
}

static PyObject *offer_zig(PyObject *module, PyObject *argument) {
    (void)module;
    const char *path = NULL;
    hp_error error;
    if (!PyArg_Parse(argument, "y", &path))
        return NULL;
    return hp_zig_offer(path, &error) == HP_OK ? Py_NewRef(Py_None) : hp_py_raise(&error);
}

static PyObject *cgroup_memory_left(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *membership = NULL, *mount = NULL;
    hp_os_memory_limit limit;
    if (!PyArg_ParseTuple(arguments, "yy", &membership, &mount))
        return NULL;
    HP_WITHOUT_GIL(limit = hp_os_cgroup_memory(membership, mount));
    return PyLong_FromLongLong(limit.left);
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
    {"count_devices", count_devices, METH_O, NULL},
    {"describe_device", describe_device, METH_O, NULL},
    {"variable", variable, METH_O, NULL},
    {"offer_zig", offer_zig, METH_O, NULL},
    {"cgroup_memory_left", cgroup_memory_left, METH_VARARGS, NULL},
    {"configuration", configuration, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};
