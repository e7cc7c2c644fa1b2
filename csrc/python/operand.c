/* Converts the operands and the results of linear algebra into views. */
#include "python/operand.h"

int hp_py_to_operand(PyObject *object, void *operand) {
    hp_py_operand *self = operand;
    if (!object) {
        Py_CLEAR(self->array);
        return 0;
    }
    const int type = PyArray_Check(object) ? PyArray_TYPE((PyArrayObject *)object) : NPY_NOTYPE;
    self->array =
        type == NPY_NOTYPE || (type != NPY_HALF && PyArray_ISBEHAVED_RO((PyArrayObject *)object))
            ? Py_NewRef(object)
            : PyArray_FROM_OTF(object, type == NPY_HALF ? NPY_FLOAT : type, NPY_ARRAY_ALIGNED);
    if (self->array && hp_py_to_view(self->array, &self->view))
        return Py_CLEANUP_SUPPORTED;
    Py_CLEAR(self->array);
    return 0;
}

bool hp_py_is_ready(PyObject *object) {
    PyArrayObject *array = (PyArrayObject *)object;
    const int type = PyArray_CheckExact(object) ? PyArray_TYPE(array) : NPY_NOTYPE;
    const bool is_native = PyTypeNum_ISBOOL(type) || PyTypeNum_ISINTEGER(type) ||
                           type == NPY_FLOAT || type == NPY_DOUBLE || type == NPY_CFLOAT ||
                           type == NPY_CDOUBLE;
    return is_native && PyArray_ISBEHAVED_RO(array);
}

PyObject *hp_py_result_in(PyObject *target, hp_view *view) {
    /* This check also gives NumPy's warning for a view from broadcast_arrays. */
    if (PyArray_Check(target) && PyArray_FailUnlessWriteable((PyArrayObject *)target, "the output"))
        return NULL;
    npy_intp shape[HP_MAX_DIMS];
    for (int axis = 0; axis < view->ndim; axis++)
        shape[axis] = view->shape[axis];
    PyObject *array =
        PyArray_DescrCheck(target)
            ? PyArray_SimpleNew(view->ndim, shape, ((PyArray_Descr *)target)->type_num)
            : Py_NewRef(target);
    if (array && !hp_py_to_view(array, view))
        Py_CLEAR(array);
    return array;
}
