/* Products. The Python side has chosen the type that the work is done in. */
#include "python/operand.h"

#include "device/registry.h"
#include "linalg/linalg.h"

typedef struct {
    hp_py_operand a, b;
    hp_scalar alpha, beta;
    hp_device device;
} product;

static PyObject *multiply(const product *call, PyObject *target) {
    hp_view c;
    hp_error error;
    hp_status status = hp_product_shape(&call->a.view, &call->b.view, &c, &error);
    if (status != HP_OK)
        return hp_py_raise(&error);
    PyObject *result = hp_py_result_in(target, &c);
    if (!result)
        return NULL;
    HP_ON_DEVICE(
        status, &call->device, &error,
        hp_gemm(&call->device, call->alpha, &call->a.view, &call->b.view, call->beta, &c, &error));
    if (status == HP_OK)
        return result;
    Py_DECREF(result);
    return hp_py_raise(&error);
}

static PyObject *gemm(PyObject *module, PyObject *arguments) {
    (void)module;
    product call;
    PyObject *target = NULL;
    int conjugates_a = 0, conjugates_b = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&OO&O&ppO&", hp_py_to_operand, &call.a, hp_py_to_operand,
                          &call.b, &target, hp_py_to_scalar, &call.alpha, hp_py_to_scalar,
                          &call.beta, &conjugates_a, &conjugates_b, hp_py_to_device, &call.device))
        return NULL;
    if (conjugates_a)
        hp_view_conjugate(&call.a.view);
    if (conjugates_b)
        hp_view_conjugate(&call.b.view);
    PyObject *result = multiply(&call, target);
    Py_DECREF(call.a.array);
    Py_DECREF(call.b.array);
    return result;
}

static bool is_plain_output(PyObject *object, const PyArray_Descr *type) {
    PyArrayObject *array = (PyArrayObject *)object;
    return hp_py_is_ready(object) && PyArray_TYPE(array) == type->type_num &&
           PyArray_ISWRITEABLE(array) && PyArray_SIZE(array) <= HP_MOST_UNCHECKED_ELEMENTS;
}

static bool has_large_result(const product *call) {
    hp_view c;
    hp_error ignored;
    double elements = 1;
    if (hp_product_shape(&call->a.view, &call->b.view, &c, &ignored) != HP_OK)
        return false;
    for (int axis = 0; axis < c.ndim; axis++)
        elements *= (double)c.shape[axis];
    return elements > HP_MOST_UNCHECKED_ELEMENTS;
}

static PyObject *multiply_plainly(PyObject *a, PyObject *b, PyObject *out, PyArray_Descr *type) {
    product call;
    hp_error error;
    call.alpha = 1, call.beta = 0;
    if (!hp_py_to_view(a, &call.a.view) || !hp_py_to_view(b, &call.b.view))
        return NULL;
    if (has_large_result(&call) || (out != Py_None && !is_plain_output(out, type)))
        return Py_NewRef(Py_None);
    if (hp_registry_open("cpu", &call.device, &error) != HP_OK)
        return hp_py_raise(&error);
    if (out != Py_None)
        return multiply(&call, out);
    PyObject *result = multiply(&call, (PyObject *)type);
    return result ? PyArray_Return((PyArrayObject *)result) : NULL;
}

/* numpy.matmul(a, b, out) on the host, or None for arrays that need a copy, a cast of the result or
 * a check of memory. */
static PyObject *plain_matmul(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    if (!hp_py_has_arguments("plain_matmul", count, 3))
        return NULL;
    PyObject *const a = arguments[0], *const b = arguments[1];
    if (!hp_py_is_ready(a) || !hp_py_is_ready(b))
        return Py_NewRef(Py_None);
    PyArray_Descr *type =
        PyArray_PromoteTypes(PyArray_DESCR((PyArrayObject *)a), PyArray_DESCR((PyArrayObject *)b));
    PyObject *result = type ? multiply_plainly(a, b, arguments[2], type) : NULL;
    Py_XDECREF((PyObject *)type);
    return result;
}

PyMethodDef hp_py_product_methods[] = {
    {"gemm", gemm, METH_VARARGS, NULL},
    {"plain_matmul", HP_FAST_FUNCTION(plain_matmul), METH_FASTCALL, NULL},
    {NULL, NULL, 0, NULL},
};
