/* The memory of device arrays, and copies into it, out of it and within it. */
#include "python/memory.h"

#include "device/registry.h"
#include "linalg/linalg.h"

static void release(const hp_memory *memory) {
    if (!memory->give_back) {
        HP_WITHOUT_GIL(hp_device_release(&memory->device, memory->buffer));
        return;
    }
    /* A pending exception is put aside, since the lender may run Python code. */
    PyObject *type = NULL, *value = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    memory->give_back(memory->loan);
    PyErr_Restore(type, value, traceback);
}

static void destroy_capsule(PyObject *capsule) {
    hp_memory *memory = PyCapsule_GetPointer(capsule, HP_MEMORY_CAPSULE);
    release(memory);
    PyMem_Free(memory);
}

PyObject *hp_py_wrap_memory(hp_memory memory) {
    memory.device.journal = NULL;
    hp_memory *kept = PyMem_Malloc(sizeof *kept);
    PyObject *capsule =
        kept ? PyCapsule_New(kept, HP_MEMORY_CAPSULE, destroy_capsule) : PyErr_NoMemory();
    if (kept && capsule) {
        *kept = memory;
        return capsule;
    }
    release(&memory);
    PyMem_Free(kept);
    return NULL;
}

static PyObject *allocate(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_memory memory = {0};
    hp_dtype dtype = HP_BOOL;
    Py_ssize_t bytes = 0;
    if (!PyArg_ParseTuple(arguments, "nO&O&", &bytes, hp_py_to_dtype, &dtype, hp_py_to_device,
                          &memory.device))
        return NULL;
    hp_error error;
    hp_status status = hp_device_require_type(&memory.device, dtype, &error);
    if (status == HP_OK)
        HP_WITHOUT_GIL(status = hp_device_allocate(&memory.device, bytes, &memory.buffer, &error));
    return status == HP_OK ? hp_py_wrap_memory(memory) : hp_py_raise(&error);
}

/* Copies between a dense device array and a host array that has its bytes in the same order. */
static PyObject *transfer(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_view resident;
    PyArrayObject *host = NULL;
    int downloads = 0;
    hp_device device;
    if (!PyArg_ParseTuple(arguments, "O&O!pO&", hp_py_to_view, &resident, &PyArray_Type, &host,
                          &downloads, hp_py_to_device, &device))
        return NULL;
    const size_t bytes = hp_view_count(&resident, resident.ndim) * hp_dtype_size(resident.dtype);
    if (!PyArray_IS_C_CONTIGUOUS(host) || (downloads && !PyArray_ISWRITEABLE(host)) ||
        (size_t)PyArray_NBYTES(host) != bytes)
        return PyErr_Format(PyExc_TypeError, "expected a contiguous array of %zu bytes", bytes);
    void *data = PyArray_DATA(host);
    hp_error error;
    hp_status status;
    HP_ON_DEVICE(status, &device, &error,
                 downloads ? hp_device_download(&device, data, resident.buffer, bytes, &error)
                           : hp_device_upload(&device, resident.buffer, data, bytes, &error));
    return hp_py_none_or_raise(status, &error);
}

static PyObject *assign(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_view from, to;
    hp_device device;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", hp_py_to_view, &from, hp_py_to_view, &to,
                          hp_py_to_device, &device))
        return NULL;
    hp_error error;
    hp_status status;
    HP_ON_DEVICE(status, &device, &error, hp_assign(&device, &from, &to, &error));
    return hp_py_none_or_raise(status, &error);
}

static PyObject *empty_pools(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    bool had_any = false;
    HP_WITHOUT_GIL(had_any = hp_registry_empty_pools());
    return PyBool_FromLong(had_any);
}

static PyObject *free_bytes(PyObject *module, PyObject *place) {
    (void)module;
    hp_device device;
    int64_t bytes = 0;
    hp_error error;
    hp_status status;
    if (!hp_py_to_device(place, &device))
        return NULL;
    HP_WITHOUT_GIL(status = hp_device_find_free(&device, &bytes, &error));
    return status == HP_OK ? PyLong_FromLongLong(bytes) : hp_py_raise(&error);
}

PyMethodDef hp_py_memory_methods[] = {
    {"free_bytes", free_bytes, METH_O, NULL},   {"empty_pools", empty_pools, METH_NOARGS, NULL},
    {"allocate", allocate, METH_VARARGS, NULL}, {"transfer", transfer, METH_VARARGS, NULL},
    {"assign", assign, METH_VARARGS, NULL},     {NULL, NULL, 0, NULL},
};
