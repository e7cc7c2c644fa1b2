/* The verdicts on devices: what one depends on, its place in the cache, and its effect. */
#include "python/binding.h"

#include <stdatomic.h>
#include <string.h>

#include "device/cache.h"
#include "device/embedded.h"
#include "device/registry.h"

static const char SUFFIX[] = "verdict";

static hp_status identify(const char *id, hp_text *key, hp_error *error) {
    hp_device device;
    HP_TRY(hp_registry_find(id, &device, error));
    HP_TRY(hp_registry_check(&device, error));
    HP_TRY(hp_device_identify(&device, key, error));
    for (const hp_embedded_file *file = hp_embedded_files; file->name; file++)
        hp_text_append(key, file->contents, strlen(file->contents));
    return key->failed ? hp_fail_memory(error, "the description of a device") : HP_OK;
}

/* Returns the device, its driver and all kernels as bytes, without opening the device. */
static PyObject *identify_device(PyObject *module, PyObject *argument) {
    (void)module;
    const char *id = NULL;
    hp_text key = {0};
    hp_error error;
    hp_status status;
    if (!PyArg_Parse(argument, "s", &id))
        return NULL;
    HP_WITHOUT_GIL(status = identify(id, &key, &error));
    PyObject *result = status == HP_OK ? PyBytes_FromStringAndSize(key.data, (Py_ssize_t)key.length)
                                       : hp_py_raise(&error);
    hp_text_free(&key);
    return result;
}

static bool read_entry(const hp_text *key, hp_text *contents) {
    hp_cache_entry entry;
    hp_cache_locate(key, SUFFIX, &entry);
    return hp_cache_read(&entry, contents);
}

/* Returns the text that is kept under a key, or None. */
static PyObject *read_verdict(PyObject *module, PyObject *argument) {
    (void)module;
    const char *name = NULL;
    hp_text contents = {0};
    bool is_found = false;
    if (!PyArg_Parse(argument, "s", &name))
        return NULL;
    const hp_text key = {.data = (char *)name, .length = strlen(name)};
    HP_WITHOUT_GIL(is_found = read_entry(&key, &contents));
    PyObject *result = Py_BuildValue("z", is_found ? contents.data : NULL);
    hp_text_free(&contents);
    return result;
}

/* A cache that cannot be written is left for the first compile to report. */
static PyObject *write_verdict(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *name = NULL, *text = NULL;
    if (!PyArg_ParseTuple(arguments, "ss", &name, &text))
        return NULL;
    const hp_text key = {.data = (char *)name, .length = strlen(name)};
    const hp_text contents = {.data = (char *)text, .length = strlen(text)};
    hp_cache_entry entry;
    HP_WITHOUT_GIL(hp_cache_locate(&key, SUFFIX, &entry); hp_cache_write(&entry, &contents));
    Py_RETURN_NONE;
}

/* Sets whether a device's float64 tiles take the matrix instructions, and returns whether they did.
 */
static PyObject *use_matrix_instructions(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *id = NULL;
    int uses = 0;
    hp_device device;
    hp_error error;
    hp_status status;
    if (!PyArg_ParseTuple(arguments, "sp", &id, &uses))
        return NULL;
    HP_WITHOUT_GIL(status = hp_registry_find(id, &device, &error));
    if (status != HP_OK)
        return hp_py_raise(&error);
    return PyBool_FromLong(!hp_device_is_host(&device) &&
                           atomic_exchange(&hp_registry_state(&device)->uses_mma, uses));
}

PyMethodDef hp_py_verdict_methods[] = {
    {"identify_device", identify_device, METH_O, NULL},
    {"read_verdict", read_verdict, METH_O, NULL},
    {"write_verdict", write_verdict, METH_VARARGS, NULL},
    {"use_matrix_instructions", use_matrix_instructions, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
