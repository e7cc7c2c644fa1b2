/* Errors, arrays and systems across the boundary. */
#include "python/binding.h"

static PyObject *exception_class(hp_status status) {
    if (status == HP_ERROR_TYPE)
        return Py_NewRef(PyExc_TypeError);
    if (status == HP_ERROR_MEMORY)
        return Py_NewRef(PyExc_MemoryError);
    if (status != HP_ERROR_DEVICE && status != HP_ERROR_DEVICE_MEMORY)
        return Py_NewRef(PyExc_ValueError);
    const char *name = status == HP_ERROR_DEVICE ? "DeviceError" : "DeviceMemoryError";
    PyObject *module = PyImport_ImportModule("hpdev._errors");
    PyObject *found = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return found;
}

PyObject *hp_py_raise(const hp_error *error) {
    /* Ctrl-C also stops the compiler: report the interrupt, not the failure that it caused. */
    if (PyErr_CheckSignals() < 0)
        return NULL;
    PyObject *class = exception_class(error->status);
    if (class)
        PyErr_Format(class, "%s", error->message);
    Py_XDECREF(class);
    return NULL;
}

static hp_dtype dtype_of(PyArrayObject *array) {
    static const char kinds[HP_DTYPE_COUNT + 1] = "biiiiuuuuff";
    hp_dtype dtype = 0;
    while (dtype < HP_DTYPE_COUNT && (kinds[dtype] != PyArray_DESCR(array)->kind ||
                                      hp_dtype_size(dtype) != PyArray_ITEMSIZE(array)))
        dtype++;
    return dtype;
}

int hp_py_to_view(PyObject *object, void *result) {
    PyArrayObject *array = (PyArrayObject *)object;
    hp_view *view = result;
    if (!PyArray_Check(object) || !PyArray_ISBEHAVED_RO(array) ||
        (view->dtype = dtype_of(array)) == HP_DTYPE_COUNT) {
        PyErr_SetString(PyExc_TypeError, "expected an aligned array of a native real type");
        return 0;
    }
    view->buffer = (hp_buffer){.handle = PyArray_DATA(array)};
    view->ndim = PyArray_NDIM(array);
    for (int axis = 0; axis < view->ndim; axis++) {
        view->shape[axis] = PyArray_DIM(array, axis);
        view->strides[axis] = PyArray_STRIDE(array, axis);
    }
    return 1;
}

int hp_py_to_system(PyObject *capsule, void *system) {
    *(void **)system = PyCapsule_GetPointer(capsule, HP_SYSTEM_CAPSULE);
    return *(void **)system != NULL;
}
