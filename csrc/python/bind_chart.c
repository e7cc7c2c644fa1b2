/* Functions over a finished chart's arrays. */
#include "python/binding.h"

#include "base/integer.h"
#include "chart/entropy.h"
#include "chart/grouping.h"
#include "chart/spectra.h"
#include "chart/words.h"
#include "expr/symbol.h"
#include "sweep/analysis/forcing.h"

/* A contiguous array of this type with `size` elements; None stands for no array. */
static bool data_of(PyObject *object, int type, npy_intp size, void **data) {
    PyArrayObject *array = (PyArrayObject *)object;
    *data = NULL;
    if (object == Py_None)
        return true;
    if (!PyArray_Check(object) || !PyArray_ISCARRAY_RO(array) ||
        !PyArray_EquivTypenums(PyArray_TYPE(array), type) || PyArray_SIZE(array) != size) {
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

/* (packed, reached, length, alphabet) */
static int to_words(PyObject *tuple, void *result) {
    hp_words *words = result;
    PyObject *packed = NULL, *reached = NULL;
    void *data[2];
    if (!PyArg_ParseTuple(tuple, "O!O!ii", &PyArray_Type, &packed, &PyArray_Type, &reached,
                          &words->length, &words->alphabet))
        return 0;
    words->points = PyArray_SIZE((PyArrayObject *)reached);
    const int bytes = (words->length * hp_symbol_bits(words->alphabet) + 7) / 8;
    if (!data_of(packed, NPY_UINT8, words->points * bytes, &data[0]) ||
        !data_of(reached, NPY_INT32, words->points, &data[1]))
        return 0;
    words->packed = data[0];
    words->reached = data[1];
    return 1;
}

static PyObject *word_invariants(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_words words;
    PyObject *result = NULL;
    void *data = NULL;
    double q = 0;
    int start = 0, stop = 0;
    if (!PyArg_ParseTuple(arguments, "O&diiO!", to_words, &words, &q, &start, &stop, &PyArray_Type,
                          &result) ||
        !data_of(result, NPY_DOUBLE, words.points, &data))
        return NULL;
    HP_WITHOUT_GIL(hp_words_invariants(&words, q, start, stop, data));
    Py_RETURN_NONE;
}

static PyObject *measure_words(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_words words;
    PyObject *periods = NULL, *complexities = NULL;
    void *data[2];
    if (!PyArg_ParseTuple(arguments, "O&OO", to_words, &words, &periods, &complexities) ||
        !data_of(periods, NPY_INT32, words.points, &data[0]) ||
        !data_of(complexities, NPY_DOUBLE, words.points, &data[1]))
        return NULL;
    hp_error error;
    hp_status status;
    HP_WITHOUT_GIL(status = hp_words_measure(&words, data[0], data[1], &error));
    return status == HP_OK ? Py_NewRef(Py_None) : hp_py_raise(&error);
}

static PyObject *symbol_bits(PyObject *module, PyObject *arguments) {
    (void)module;
    int alphabet = 0;
    return PyArg_ParseTuple(arguments, "i", &alphabet) ? PyLong_FromLong(hp_symbol_bits(alphabet))
                                                       : NULL;
}

static PyObject *symbol_needs_alphabet(PyObject *module, PyObject *arguments) {
    (void)module;
    const hp_system *system = NULL;
    PyObject *array = NULL;
    void *inputs = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O!", hp_py_to_system, &system, &PyArray_Type, &array))
        return NULL;
    const hp_system_shape shape = hp_system_describe(system);
    if (!data_of(array, NPY_DOUBLE, shape.parameters + shape.variables, &inputs))
        return NULL;
    bool needs = false;
    hp_error error;
    HP_STANDARD_FLOATS();
    return hp_symbol_needs_alphabet(system, inputs, &needs, &error) == HP_OK
               ? PyBool_FromLong(needs)
               : hp_py_raise(&error);
}

/* The sets, their size, the traits and the exponents of each orbit, and then hp_orbits' arrays. */
static int to_orbits(PyObject *tuple, void *result) {
    enum { CODES = 3, ARRAYS = 8 };
    PyObject *arrays[ARRAYS];
    long long sets = 0, size = 0, traits = 0, count = 0;
    if (!PyArg_ParseTuple(tuple, "LLLLOOOO!OOOO", &sets, &size, &traits, &count, &arrays[0],
                          &arrays[1], &arrays[2], &PyArray_Type, &arrays[3], &arrays[4], &arrays[5],
                          &arrays[6], &arrays[7]))
        return 0;
    const int type =
        PyArray_TYPE((PyArrayObject *)arrays[CODES]) == NPY_FLOAT ? NPY_FLOAT : NPY_DOUBLE;
    const npy_intp lengths[] = {1, 1, 1, 2 * traits, count, count, 1, 2};
    void *data[ARRAYS];
    for (int k = 0; k < ARRAYS; k++)
        if (!data_of(arrays[k], k < CODES ? NPY_INT8 : type, sets * size * lengths[k], &data[k]))
            return 0;
    const hp_dtype real = type == NPY_FLOAT ? HP_FLOAT32 : HP_FLOAT64;
    *(hp_orbits *)result =
        (hp_orbits){sets,    size,    traits,  count,   real,    data[0], data[1],
                    data[2], data[3], data[4], data[5], data[6], data[7]};
    return 1;
}

/* Returns whether some set has more attractors than room. */
static PyObject *group_orbits(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_orbits orbits;
    PyObject *labels = NULL, *members = NULL, *leaders = NULL, *regimes = NULL;
    if (!PyArg_ParseTuple(arguments, "O&OOOO", to_orbits, &orbits, &labels, &members, &leaders,
                          &regimes))
        return NULL;
    const npy_intp room = orbits.sets * hp_min(orbits.size, HP_MOST_ATTRACTORS);
    void *data[4];
    if (!data_of(labels, NPY_INT32, orbits.sets * orbits.size, &data[0]) ||
        !data_of(members, NPY_INT64, room, &data[1]) ||
        !data_of(leaders, NPY_INT64, room, &data[2]) || !data_of(regimes, NPY_INT8, room, &data[3]))
        return NULL;
    const hp_grouping grouping = {data[0], data[1], data[2], data[3]};
    bool is_crowded = false;
    hp_error error;
    hp_status status;
    HP_INTERRUPTIBLY(status, &error, hp_group_orbits(&orbits, grouping, &is_crowded, &error));
    return status == HP_OK ? PyBool_FromLong(is_crowded) : hp_py_raise(&error);
}

static PyObject *most_attractors(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return PyLong_FromLong(HP_MOST_ATTRACTORS);
}

static PyObject *basin_entropy(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *outcomes = NULL;
    long long boxes = 0, size = 0;
    void *data = NULL;
    if (!PyArg_ParseTuple(arguments, "O!LL", &PyArray_Type, &outcomes, &boxes, &size) ||
        !data_of(outcomes, NPY_INT32, boxes * size, &data))
        return NULL;
    hp_basin_entropy entropy;
    HP_WITHOUT_GIL(entropy = hp_entropy_of_boxes(data, boxes, size));
    return Py_BuildValue("dd", entropy.all, entropy.boundary);
}

/* Returns the period of a flow's forcing, which is 0 if it has none, or None for a flow without
 * forcing and for a map. */
static PyObject *forcing_period(PyObject *module, PyObject *arguments) {
    (void)module;
    const hp_system *system = NULL;
    PyObject *array = NULL;
    void *parameters = NULL;
    double time = 0;
    if (!PyArg_ParseTuple(arguments, "O&O!d", hp_py_to_system, &system, &PyArray_Type, &array,
                          &time))
        return NULL;
    const hp_system_shape shape = hp_system_describe(system);
    if (!data_of(array, NPY_DOUBLE, shape.parameters, &parameters))
        return NULL;
    if (shape.is_map || !shape.is_driven)
        Py_RETURN_NONE;
    const hp_model model = {system, parameters,
                            PyMem_Calloc(hp_system_scratch_count(system), sizeof(double)), NULL};
    if (!model.scratch)
        return PyErr_NoMemory();
    HP_STANDARD_FLOATS();
    const double period = shape.has_trend ? 0 : hp_forcing_period(&model, time);
    PyMem_Free(model.scratch);
    return PyFloat_FromDouble(period);
}

PyMethodDef hp_py_chart_methods[] = {
    {"interpret_spectra", interpret_spectra, METH_VARARGS, NULL},
    {"word_invariants", word_invariants, METH_VARARGS, NULL},
    {"measure_words", measure_words, METH_VARARGS, NULL},
    {"group_orbits", group_orbits, METH_VARARGS, NULL},
    {"most_attractors", most_attractors, METH_NOARGS, NULL},
    {"basin_entropy", basin_entropy, METH_VARARGS, NULL},
    {"forcing_period", forcing_period, METH_VARARGS, NULL},
    {"symbol_bits", symbol_bits, METH_VARARGS, NULL},
    {"symbol_needs_alphabet", symbol_needs_alphabet, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
