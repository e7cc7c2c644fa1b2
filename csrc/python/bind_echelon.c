/* Echelon forms. Pivots come as an int64 array on the host, with room for all. */
#include "python/operand.h"

#include "linalg/linalg.h"

/* A vector becomes a column. */
static hp_view as_matrix(hp_view view) {
    if (view.ndim == 1)
        hp_view_insert_axis(&view, 1);
    return view;
}

/* Reduces a system. Returns its rank, whether it is consistent, and the fields of hp_doubt. */
static PyObject *eliminate(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_py_operand a, b;
    hp_view rref, solution, pivots;
    double tol = 0;
    int seeks_doubt = 0;
    hp_device device;
    if (!PyArg_ParseTuple(arguments, "O&O&dpO&O&O&O&", hp_py_to_operand, &a, hp_py_to_operand, &b,
                          &tol, &seeks_doubt, hp_py_to_view, &rref, hp_py_to_view, &solution,
                          hp_py_to_view, &pivots, hp_py_to_device, &device))
        return NULL;
    const hp_system_views system = {a.view, as_matrix(b.view), rref, as_matrix(solution)};
    hp_echelon form = {.pivots = hp_host_address(pivots.buffer)};
    hp_doubt doubt = {HP_NO_DOUBT, 0, false};
    hp_error error;
    hp_status status = HP_OK;
    HP_ON_DEVICE(status, &device, &error,
                 hp_eliminate(&device, &system, tol, &form, seeks_doubt ? &doubt : NULL, &error));
    Py_DECREF(a.array);
    Py_DECREF(b.array);
    if (status != HP_OK)
        return hp_py_raise(&error);
    return Py_BuildValue("LN(iLN)", (long long)form.rank, PyBool_FromLong(form.consistent),
                         (int)doubt.reason, (long long)doubt.rank,
                         PyBool_FromLong(doubt.consistent));
}

/* Corrects a rank, a verdict and pivots. Returns the first two, and whether it has written values.
 */
static PyObject *eliminate_exactly(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_whole_system system;
    hp_view pivots;
    long long rank = 0;
    int only_judges = 0, consistent = 0;
    hp_device device;
    if (!PyArg_ParseTuple(arguments, "O&pLpO&O&O&O&", hp_py_to_view, &system.limbs, &only_judges,
                          &rank, &consistent, hp_py_to_view, &system.rref, hp_py_to_view,
                          &system.solution, hp_py_to_view, &pivots, hp_py_to_device, &device))
        return NULL;
    system.only_judges = only_judges;
    hp_echelon form = {rank, hp_host_address(pivots.buffer), consistent};
    bool has_values = false;
    hp_error error;
    hp_status status = HP_OK;
    HP_ON_DEVICE(status, &device, &error,
                 hp_eliminate_exactly(&device, &system, &form, &has_values, &error));
    if (status != HP_OK)
        return hp_py_raise(&error);
    return Py_BuildValue("LNN", (long long)form.rank, PyBool_FromLong(form.consistent),
                         PyBool_FromLong(has_values));
}

static PyObject *null_space(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_view rref, pivots, basis;
    hp_device device;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", hp_py_to_view, &rref, hp_py_to_view, &pivots,
                          hp_py_to_view, &basis, hp_py_to_device, &device))
        return NULL;
    const hp_echelon form = {.rank = pivots.shape[0], .pivots = hp_host_address(pivots.buffer)};
    hp_error error;
    hp_status status = HP_OK;
    HP_ON_DEVICE(status, &device, &error, hp_null_space(&device, &rref, &form, &basis, &error));
    return hp_py_none_or_raise(status, &error);
}

PyMethodDef hp_py_echelon_methods[] = {
    {"eliminate", eliminate, METH_VARARGS, NULL},
    {"eliminate_exactly", eliminate_exactly, METH_VARARGS, NULL},
    {"null_space", null_space, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
