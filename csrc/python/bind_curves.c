/* Bifurcation curves. The Python side has checked the arguments. */
#include "python/binding.h"

#include "sweep/curves/curves.h"

static PyObject *bytes_of(const hp_text *list) {
    return PyBytes_FromStringAndSize(list->data ? list->data : "", (Py_ssize_t)list->length);
}

static bool fits(const hp_window *window, Py_ssize_t parameter_bytes, Py_ssize_t guess_bytes) {
    const hp_system_shape shape = hp_system_describe(window->system);
    bool does_fit = shape.variables <= HP_MOST_CURVE_VARIABLES && shape.delays == 0 &&
                    parameter_bytes == shape.parameters * (Py_ssize_t)sizeof(double) &&
                    guess_bytes == shape.variables * (Py_ssize_t)sizeof(double);
    for (int axis = 0; axis < 2; axis++)
        does_fit &= window->varied[axis] >= 0 && window->varied[axis] < shape.parameters;
    return does_fit;
}

/* Takes a system, its parameters, (number, low, high) for two of them, a guess, and whether to look
 * further. Gives the members of hp_curves. Numbers cross as bytes. */
static PyObject *find_curves(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_window window = {0};
    Py_ssize_t parameter_bytes = 0, guess_bytes = 0;
    int looks_further = 0;
    if (!PyArg_ParseTuple(arguments, "O&y#(idd)(idd)y#p", hp_py_to_system, &window.system,
                          &window.parameters, &parameter_bytes, &window.varied[0], &window.low[0],
                          &window.high[0], &window.varied[1], &window.low[1], &window.high[1],
                          &window.guess, &guess_bytes, &looks_further))
        return NULL;
    if (!fits(&window, parameter_bytes, guess_bytes))
        return PyErr_Format(PyExc_ValueError, "the window does not fit the system");
    window.looks_further = looks_further;
    hp_curves found = {0};
    hp_error error;
    hp_status status;
    HP_INTERRUPTIBLY(status, &error, hp_curves_find(&window, &found, &error));
    PyObject *result =
        status != HP_OK ? hp_py_raise(&error)
                        : Py_BuildValue("NNNLLLN", bytes_of(&found.curves), bytes_of(&found.rows),
                                        bytes_of(&found.misses), (long long)found.isolated,
                                        (long long)found.in_lines, (long long)found.on_switches,
                                        PyBool_FromLong(found.is_crowded));
    hp_curves_free(&found);
    return result;
}

PyMethodDef hp_py_curve_methods[] = {
    {"find_curves", find_curves, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
