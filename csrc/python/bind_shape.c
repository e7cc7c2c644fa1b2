/* The core's rules for shapes and layouts, which Python applies before it plans a call. */
#include "python/binding.h"

#include "linalg/linalg.h"

typedef hp_status (*shape_rule)(const hp_view *a, const hp_view *b, hp_view *result,
                                hp_error *error);

static PyObject *result_shape(shape_rule rule, PyObject *arguments) {
    hp_view a, b, result;
    hp_error error;
    if (!PyArg_ParseTuple(arguments, "O&O&", hp_py_to_shape, &a, hp_py_to_shape, &b))
        return NULL;
    return rule(&a, &b, &result, &error) == HP_OK ? hp_py_tuple_of(result.shape, result.ndim)
                                                  : hp_py_raise(&error);
}

static PyObject *product_shape(PyObject *module, PyObject *arguments) {
    (void)module;
    return result_shape(hp_product_shape, arguments);
}

static PyObject *solution_shape(PyObject *module, PyObject *arguments) {
    (void)module;
    return result_shape(hp_solution_shape, arguments);
}

static PyObject *may_overlap_itself(PyObject *module, PyObject *array) {
    (void)module;
    hp_view view;
    return hp_py_to_view(array, &view) ? PyBool_FromLong(hp_view_may_overlap_itself(&view)) : NULL;
}

PyMethodDef hp_py_shape_methods[] = {
    {"may_overlap_itself", may_overlap_itself, METH_O, NULL},
    {"product_shape", product_shape, METH_VARARGS, NULL},
    {"solution_shape", solution_shape, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
