/* The fast path's tests: whether a call can skip the choice of a device, the check of memory, the
 * staging and the journal. In Python these few tests would take as long as a small product. */
#include "python/operand.h"

#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "base/text.h"

static bool is_off(const char *value) {
    static const char blanks[] = " \t\n\v\f\r", *const words[] = {"", "0", "false", "no", "off"};
    char word[8] = {0};
    value += strspn(value, blanks);
    const size_t length = strcspn(value, blanks);
    if (length >= sizeof word || value[length + strspn(value + length, blanks)])
        return false;
    memcpy(word, value, length);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (hp_is_spelt(word, words[i]))
            return true;
    return false;
}

static bool is_notifying(void) {
    const char *value = hp_os_variable("HPDEV_NOTIFY");
    return value && !is_off(value);
}

static PyObject *notifies(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return PyBool_FromLong(is_notifying());
}

static bool is_named(PyObject *device, const char *name) {
    return PyUnicode_Check(device) && PyUnicode_CompareWithASCIIString(device, name) == 0;
}

static double larger(double a, double b) {
    return a > b ? a : b;
}

/* The length of an axis, counted from the last. It is at least 1, also where the array has no such
 * axis, so that an empty axis cannot hide a huge one. */
static double length_from_end(PyObject *object, int from_last) {
    PyArrayObject *array = (PyArrayObject *)object;
    const int axis = PyArray_NDIM(array) - 1 - from_last;
    return axis >= 0 ? larger((double)PyArray_DIM(array, axis), 1) : 1;
}

typedef struct {
    double operations, elements;
} bounds;

/* Upper bounds on the cost of any call on a and b. None takes more than to factor each complex
 * matrix of a, and to multiply it by its b. */
static bounds bounds_of(PyObject *a, PyObject *b) {
    const int a_axes = PyArray_NDIM((PyArrayObject *)a), b_axes = PyArray_NDIM((PyArrayObject *)b);
    const double rows = length_from_end(a, 1), columns = length_from_end(a, 0);
    const double sides = b_axes > 1 ? length_from_end(b, 0) : 1;
    double items = 1;
    for (int axis = 2; axis < a_axes || axis < b_axes; axis++)
        items *= larger(length_from_end(a, axis), length_from_end(b, axis));
    return (bounds){4 * items * rows * columns * ((rows < columns ? rows : columns) + 2 * sides),
                    items * (rows * columns + (rows + columns) * sides)};
}

typedef enum { HOST, AUTOMATIC, ANOTHER } request;

/* Classifies the argument `device`, for which None stands for HPDEV_DEVICE. */
static request read_request(PyObject *device) {
    if (device != Py_None)
        return is_named(device, "cpu") ? HOST : is_named(device, "auto") ? AUTOMATIC : ANOTHER;
    const char *name = hp_os_variable("HPDEV_DEVICE");
    if (!name || !*name || strcmp(name, "auto") == 0)
        return AUTOMATIC;
    return strcmp(name, "cpu") == 0 ? HOST : ANOTHER;
}

/* Whether a call surely runs on the host and reports nothing. The arguments are a device, two
 * operands, and the fewest operations for which "auto" may leave the host. */
static PyObject *is_plain(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    if (!hp_py_has_arguments("is_plain", count, 4))
        return NULL;
    PyObject *const a = arguments[1], *const b = arguments[2];
    if (!PyArray_CheckExact(a) || !PyArray_CheckExact(b) || is_notifying())
        return Py_NewRef(Py_False);
    const request asked = read_request(arguments[0]);
    if (asked != AUTOMATIC)
        return PyBool_FromLong(asked == HOST);
    const double least = PyFloat_AsDouble(arguments[3]);
    return least < 0 && PyErr_Occurred() ? NULL
                                         : PyBool_FromLong(bounds_of(a, b).operations < least);
}

/* Whether two NumPy arrays are so small that no call on them needs a check of memory. */
static PyObject *is_small(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    if (!hp_py_has_arguments("is_small", count, 2))
        return NULL;
    PyObject *const a = arguments[0], *const b = arguments[1];
    return PyBool_FromLong(PyArray_Check(a) && PyArray_Check(b) &&
                           bounds_of(a, b).elements <= HP_MOST_UNCHECKED_ELEMENTS);
}

PyMethodDef hp_py_plain_methods[] = {
    {"is_small", HP_FAST_FUNCTION(is_small), METH_FASTCALL, NULL},
    {"notifies", notifies, METH_NOARGS, NULL},
    {"is_plain", HP_FAST_FUNCTION(is_plain), METH_FASTCALL, NULL},
    {NULL, NULL, 0, NULL},
};
