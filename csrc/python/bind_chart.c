/* Functions over a finished chart's arrays. */
#include "python/binding.h"

#include "chart/spectra.h"

/* A contiguous array of this type with `size` elements; None stands for no array. */
static bool data_of(PyObject *object, int type, npy_intp size, void **data) {
    PyArrayObject *array = (PyArrayObject *)object;
    *data = NULL;
    if (object == Py_None)
        return true;
    if (!PyArray_Check(object) || !PyArray_ISCARRAY_RO(array) || PyArray_TYPE(array) != type ||
        PyArray_SIZE(array) != size) {
        PyErr_SetString(PyExc_ValueError, "the chart's arrays do not match each other");
        return false;
    }
    *data = PyArray_DATA(array);
    return true;
}

static PyObject *interpret_spectra(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *exponents = NULL, *motion = NULL, *regimes = NULL, *dimensions = NULL;
    hp_spectra spectra = {0};
    int is_autonomous_flow = 0;
    double zero = 0;
    if (!PyArg_ParseTuple(arguments, "O!O!iipdddOO", &PyArray_Type, &exponents, &PyArray_Type,
                          &motion, &spectra.count, &spectra.variables, &is_autonomous_flow,
                          &spectra.transient, &spectra.time, &zero, &regimes, &dimensions))
        return NULL;
    const int type = PyArray_TYPE((PyArrayObject *)exponents) == NPY_FLOAT ? NPY_FLOAT : NPY_DOUBLE;
    spectra.points = PyArray_SIZE((PyArrayObject *)motion);
    spectra.real = type == NPY_FLOAT ? HP_FLOAT32 : HP_FLOAT64;
    spectra.is_autonomous_flow = is_autonomous_flow;
    void *data[4];
    if (!data_of(exponents, type, spectra.points * spectra.count, &data[0]) ||
        !data_of(motion, NPY_INT8, spectra.points, &data[1]) ||
        !data_of(regimes, NPY_INT8, spectra.points, &data[2]) ||
        !data_of(dimensions, type, spectra.points, &data[3]))
        return NULL;
    spectra.exponents = data[0];
    spectra.motion = data[1];
    hp_error error;
    hp_status status;
    HP_WITHOUT_GIL(status = hp_spectra_interpret(&spectra, zero, data[2], data[3], &error));
    return status == HP_OK ? Py_NewRef(Py_None) : hp_py_raise(&error);
}

PyMethodDef hp_py_chart_methods[] = {
    {"interpret_spectra", interpret_spectra, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
