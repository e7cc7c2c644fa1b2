/* Errors, arrays and systems across the boundary. */
#include "python/memory.h"

#include "linalg/scalar.h"

static PyObject *exception_class(hp_status status) {
    if (status == HP_ERROR_TYPE)
        return Py_NewRef(PyExc_TypeError);
    if (status == HP_ERROR_INTERRUPTED)
        return Py_NewRef(PyExc_InterruptedError);
    if (status == HP_ERROR_MEMORY)
        return Py_NewRef(PyExc_MemoryError);
    const char *name = status == HP_ERROR_DEVICE          ? "DeviceError"
                       : status == HP_ERROR_DEVICE_MEMORY ? "DeviceMemoryError"
                       : status == HP_ERROR_MISCOMPILE    ? "MiscompileError"
                       : status == HP_ERROR_EQUATION      ? "EquationError"
                                                          : NULL;
    if (!name)
        return Py_NewRef(PyExc_ValueError);
    PyObject *module = PyImport_ImportModule("hpdev._base.errors");
    PyObject *found = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return found;
}

PyObject *hp_py_raise(const hp_error *error) {
    /* Ctrl-C also stops the compiler: report the interrupt, not the failure that it caused. */
    if (PyErr_Occurred() || PyErr_CheckSignals() < 0)
        return NULL;
    PyObject *class = exception_class(error->status);
    if (class)
        PyErr_Format(class, "%s", error->message);
    Py_XDECREF(class);
    return NULL;
}

bool hp_py_has_arguments(const char *function, Py_ssize_t given, int wanted) {
    if (given != wanted)
        PyErr_Format(PyExc_TypeError, "%s takes %d arguments (%zd given)", function, wanted, given);
    return given == wanted;
}

int hp_py_to_dtype(PyObject *object, void *result) {
    static const char kinds[HP_DTYPE_COUNT + 1] = "biiiiuuuuffcc--";
    const PyArray_Descr *descr = (PyArray_Descr *)object;
    const bool is_dtype = PyArray_DescrCheck(object);
    for (hp_dtype dtype = 0; is_dtype && dtype < HP_DTYPE_COUNT; dtype++) {
        if (kinds[dtype] == descr->kind && hp_dtype_size(dtype) == PyDataType_ELSIZE(descr)) {
            *(hp_dtype *)result = dtype;
            return 1;
        }
    }
    PyErr_Format(PyExc_TypeError, "the core has no type %R", object);
    return 0;
}

int hp_py_to_scalar(PyObject *number, void *result) {
    *(hp_scalar *)result =
        hp_scalar_of(PyComplex_RealAsDouble(number), PyComplex_ImagAsDouble(number));
    return !PyErr_Occurred();
}

static int read_numbers(PyObject *tuple, int64_t numbers[HP_MAX_DIMS], int *count) {
    *count = (int)PyTuple_Size(tuple);
    if (*count > HP_MAX_DIMS)
        PyErr_Format(PyExc_ValueError, "an array has %d axes, over %d", *count, HP_MAX_DIMS);
    for (int i = 0; i < *count && !PyErr_Occurred(); i++)
        numbers[i] = PyLong_AsLongLong(PyTuple_GetItem(tuple, i));
    return !PyErr_Occurred();
}

PyObject *hp_py_tuple_of(const int64_t *numbers, int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *number = PyLong_FromLongLong(numbers[i]);
        if (!number || PyTuple_SetItem(tuple, i, number) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

int hp_py_to_shape(PyObject *tuple, void *result) {
    hp_view *view = result;
    return read_numbers(tuple, view->shape, &view->ndim);
}

static int view_resident(PyObject *resident, hp_view *view) {
    PyObject *capsule = NULL, *strides = NULL;
    if (!PyArg_ParseTuple(resident, "OO&O&O", &capsule, hp_py_to_dtype, &view->dtype,
                          hp_py_to_shape, view, &strides))
        return 0;
    const hp_memory *memory = PyCapsule_GetPointer(capsule, HP_MEMORY_CAPSULE);
    if (!memory)
        return 0;
    view->buffer = memory->buffer;
    return read_numbers(strides, view->strides, &view->ndim);
}

int hp_py_to_view(PyObject *object, void *result) {
    PyArrayObject *array = (PyArrayObject *)object;
    hp_view *view = result;
    if (!PyArray_Check(object) && PyTuple_Check(object))
        return view_resident(object, view);
    if (!PyArray_Check(object) || !PyArray_ISBEHAVED_RO(array)) {
        PyErr_SetString(PyExc_TypeError, "expected an aligned array of a native type");
        return 0;
    }
    if (!hp_py_to_dtype((PyObject *)PyArray_DESCR(array), &view->dtype))
        return 0;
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
