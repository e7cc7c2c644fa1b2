/* Square systems. The Python side has chosen the type that the work is done in. */
#include "python/operand.h"

#include "device/registry.h"
#include "linalg/entries.h"
#include "linalg/linalg.h"
#include "linalg/primitives.h"

/* Takes over `result`, and returns it paired with the diagnosis, or with None. A singular matrix is
 * left to Python, which knows how to number the items of a stack. */
static PyObject *with_diagnosis(PyObject *result, hp_status status, const hp_diagnosis *diagnosis,
                                const hp_error *error) {
    if (status != HP_OK && status != HP_ERROR_SINGULAR) {
        Py_DECREF(result);
        return hp_py_raise(error);
    }
    if (diagnosis->item < 0)
        return Py_BuildValue("NO", result, Py_None);
    return Py_BuildValue("N(LLd)", result, (long long)diagnosis->item,
                         (long long)diagnosis->zero_column, diagnosis->rcond);
}

typedef struct {
    hp_py_operand a, b;
    hp_view pivots;
    bool is_factored;
    int check, mixed, transposition;
    PyObject *target;
    hp_device device;
} linear_system;

static PyObject *solve_system(const linear_system *call) {
    const hp_view *a = &call->a.view, *b = &call->b.view;
    hp_view x;
    hp_diagnosis diagnosis;
    hp_error error;
    hp_status status = hp_solution_shape(a, b, &x, &error);
    if (status != HP_OK)
        return hp_py_raise(&error);
    PyObject *result = hp_py_result_in(call->target, &x);
    if (!result)
        return NULL;
    if (call->is_factored)
        HP_ON_DEVICE(status, &call->device, &error,
                     hp_lu_solve(&call->device, a, &call->pivots, call->transposition, b, &x,
                                 &diagnosis, &error));
    else
        HP_ON_DEVICE(status, &call->device, &error,
                     hp_solve(&call->device, a, b, (hp_solve_options){call->check, call->mixed}, &x,
                              &diagnosis, &error));
    return with_diagnosis(result, status, &diagnosis, &error);
}

static PyObject *solve_and_release(linear_system *call) {
    PyObject *result = solve_system(call);
    Py_DECREF(call->a.array);
    Py_DECREF(call->b.array);
    return result;
}

static PyObject *solve(PyObject *module, PyObject *arguments) {
    (void)module;
    linear_system call;
    call.is_factored = false;
    if (!PyArg_ParseTuple(arguments, "O&O&OppO&", hp_py_to_operand, &call.a, hp_py_to_operand,
                          &call.b, &call.target, &call.check, &call.mixed, hp_py_to_device,
                          &call.device))
        return NULL;
    return solve_and_release(&call);
}

static PyObject *lu_solve(PyObject *module, PyObject *arguments) {
    (void)module;
    linear_system call;
    call.is_factored = true;
    if (!PyArg_ParseTuple(arguments, "O&O&O&OiO&", hp_py_to_operand, &call.a, hp_py_to_view,
                          &call.pivots, hp_py_to_operand, &call.b, &call.target,
                          &call.transposition, hp_py_to_device, &call.device))
        return NULL;
    return solve_and_release(&call);
}

static PyObject *lu_factor(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_py_operand a;
    hp_view lu, pivots;
    hp_device device;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", hp_py_to_operand, &a, hp_py_to_view, &lu,
                          hp_py_to_view, &pivots, hp_py_to_device, &device))
        return NULL;
    hp_diagnosis diagnosis;
    hp_error error;
    hp_status status = HP_OK;
    HP_ON_DEVICE(status, &device, &error,
                 hp_lu_factor(&device, &a.view, &lu, &pivots, &diagnosis, &error));
    Py_DECREF(a.array);
    return with_diagnosis(Py_NewRef(Py_None), status, &diagnosis, &error);
}

static PyObject *inv(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_py_operand a;
    hp_view x;
    int check = 0;
    hp_device device;
    if (!PyArg_ParseTuple(arguments, "O&O&pO&", hp_py_to_operand, &a, hp_py_to_view, &x, &check,
                          hp_py_to_device, &device))
        return NULL;
    hp_diagnosis diagnosis;
    hp_error error;
    hp_status status = HP_OK;
    HP_ON_DEVICE(status, &device, &error,
                 hp_invert(&device, &a.view, check, &x, &diagnosis, &error));
    Py_DECREF(a.array);
    return with_diagnosis(Py_NewRef(Py_None), status, &diagnosis, &error);
}

/* Computes determinants. The last argument, the array for logarithms, may be left out. */
static PyObject *det(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_py_operand a;
    hp_view results, logarithms = {.ndim = -1};
    hp_device device;
    if (!PyArg_ParseTuple(arguments, "O&O&O&|O&", hp_py_to_operand, &a, hp_py_to_device, &device,
                          hp_py_to_view, &results, hp_py_to_view, &logarithms))
        return NULL;
    hp_error error;
    hp_status status = HP_OK;
    HP_ON_DEVICE(status, &device, &error,
                 hp_determinant(&device, &a.view, &results,
                                logarithms.ndim < 0 ? NULL : &logarithms, &error));
    Py_DECREF(a.array);
    return hp_py_none_or_raise(status, &error);
}

/* The determinant of one small matrix on the host. None if it is no such matrix, or if the result
 * is 0 or not finite, which may need a warning. */
static PyObject *plain_det(PyObject *module, PyObject *a) {
    (void)module;
    PyArrayObject *array = (PyArrayObject *)a;
    if (!hp_py_is_ready(a) || PyArray_NDIM(array) != 2 ||
        PyArray_DIM(array, 0) != PyArray_DIM(array, 1) || PyArray_DIM(array, 0) > HP_SMALL)
        return Py_NewRef(Py_None);
    const int type = PyTypeNum_ISINTEGER(PyArray_TYPE(array)) || PyArray_ISBOOL(array)
                         ? NPY_DOUBLE
                         : PyArray_TYPE(array);
    PyObject *result = PyArray_SimpleNew(0, NULL, type);
    hp_view matrix, value;
    hp_device device;
    hp_error error;
    if (!result || !hp_py_to_view(a, &matrix) || !hp_py_to_view(result, &value)) {
        Py_XDECREF(result);
        return NULL;
    }
    hp_status status = hp_registry_open("cpu", &device, &error);
    if (status == HP_OK)
        HP_ON_DEVICE(status, &device, &error,
                     hp_determinant(&device, &matrix, &value, NULL, &error));
    value.strides[0] = value.strides[1] = 0;
    const hp_scalar found = status == HP_OK ? hp_entry(&value, 0, 0) : 0;
    if (found != 0 && hp_scalar_is_finite(found))
        return PyArray_Return((PyArrayObject *)result);
    Py_DECREF(result);
    return hp_py_none_or_raise(status, &error);
}

PyMethodDef hp_py_solve_methods[] = {
    {"solve", solve, METH_VARARGS, NULL},
    {"lu_factor", lu_factor, METH_VARARGS, NULL},
    {"lu_solve", lu_solve, METH_VARARGS, NULL},
    {"inv", inv, METH_VARARGS, NULL},
    {"det", det, METH_VARARGS, NULL},
    {"plain_det", plain_det, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};
