/* What the files of the Python layer share. Each converts, releases the GIL, and calls the core. */
#ifndef HP_PYTHON_BINDING_H
#define HP_PYTHON_BINDING_H

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL hp_numpy_api
#ifndef HP_OWNS_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include "base/error.h"
#include "base/float_mode.h"
#include "base/interruption.h"
#include "base/view.h"
#include "device/device.h"

/* Runs a statement without the GIL, and in the standard floating-point mode. */
#define HP_WITHOUT_GIL(statement)                                                                  \
    do {                                                                                           \
        HP_STANDARD_FLOATS();                                                                      \
        PyThreadState *thread = PyEval_SaveThread();                                               \
        statement;                                                                                 \
        PyEval_RestoreThread(thread);                                                              \
    } while (0)

/* A stretch without the GIL in which the core heeds interruptions. In Python's main thread those
 * are signals whose handlers raise. */
typedef struct {
    PyThreadState *thread;
    hp_interruption interruption;
    hp_heed earlier;
} hp_py_stretch;

void hp_py_begin_stretch(hp_py_stretch *stretch);
/* Returns the status that the stretch ends with, given that of its work. */
hp_status hp_py_end_stretch(hp_py_stretch *stretch, hp_status status, hp_error *error);

/* Runs a call of the core in such a stretch. */
#define HP_INTERRUPTIBLY(status, error, call)                                                      \
    do {                                                                                           \
        HP_STANDARD_FLOATS();                                                                      \
        hp_py_stretch stretch;                                                                     \
        hp_py_begin_stretch(&stretch);                                                             \
        (status) = hp_py_end_stretch(&stretch, call, error);                                       \
    } while (0)

/* The same, and waits for the device to finish it. */
#define HP_ON_DEVICE(status, device, error, call)                                                  \
    HP_INTERRUPTIBLY(status, error, hp_device_finish(device, call, error))

/* Raises the exception that stands for a failure of the core, and returns NULL. */
PyObject *hp_py_raise(const hp_error *error);

/* These macros are replaced because those of Python 3.12 take no reference, while 3.11, which loads
 * the same wheel, needs one. */
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NONE
#define Py_RETURN_NONE return Py_NewRef(Py_None)

static inline PyObject *hp_py_none_or_raise(hp_status status, const hp_error *error) {
    return status == HP_OK ? Py_NewRef(Py_None) : hp_py_raise(error);
}

/* Helpers for METH_FASTCALL: the cast of a function for a method table, and a check of the number
 * of arguments, which raises if it is wrong. */
#define HP_FAST_FUNCTION(function) ((PyCFunction)(void (*)(void))(function))
bool hp_py_has_arguments(const char *function, Py_ssize_t given, int wanted);

/* Converters for PyArg_ParseTuple's "O&": 1 on success, 0 with an exception set. */
int hp_py_to_device(PyObject *place, void *device);  /* a call, or a bare id, to an hp_device */
int hp_py_to_view(PyObject *array, void *view);      /* an aligned, native ndarray, or a Resident */
int hp_py_to_shape(PyObject *tuple, void *view);     /* sets only the shape of an hp_view */
int hp_py_to_dtype(PyObject *dtype, void *type);     /* NumPy's to an hp_dtype */
int hp_py_to_scalar(PyObject *number, void *scalar); /* to an hp_scalar */
int hp_py_to_system(PyObject *capsule, void *system); /* a system's handle to an hp_system * */

PyObject *hp_py_tuple_of(const int64_t *numbers, int count);

#define HP_SYSTEM_CAPSULE "hpdev.system"

extern PyMethodDef hp_py_product_methods[], hp_py_solve_methods[], hp_py_shape_methods[],
    hp_py_system_methods[], hp_py_sweep_methods[], hp_py_chart_methods[], hp_py_config_methods[],
    hp_py_call_methods[], hp_py_memory_methods[], hp_py_dlpack_methods[], hp_py_tune_methods[],
    hp_py_pipeline_methods[], hp_py_plain_methods[], hp_py_task_methods[], hp_py_verdict_methods[],
    hp_py_interruption_methods[], hp_py_echelon_methods[], hp_py_curve_methods[];

#endif
