/* Systems of equations. Text crosses as UTF-8 bytes, and numbers as C-contiguous float64 arrays. */
#include "python/binding.h"

#include "base/integer.h"
#include "expr/lexer.h"
#include "expr/nearest.h"
#include "expr/system.h"

static void free_capsule(PyObject *capsule) {
    hp_system_free(PyCapsule_GetPointer(capsule, HP_SYSTEM_CAPSULE));
}

/* The hp_name_folder: names follow Python's own rules, so lexing keeps the GIL. */
static bool fold_name(const char *bytes, size_t length, bool continues, hp_text *folded) {
    static PyObject *module; /* kept, since importing takes longer than all the rest */
    if (!module && !PyErr_Occurred())
        module = PyImport_ImportModule("unicodedata");
    PyObject *normal = PyErr_Occurred() ? NULL
                                        : PyObject_CallMethod(module, "normalize", "ss#", "NFKC",
                                                              bytes, (Py_ssize_t)length);
    PyObject *name = normal ? PyUnicode_FromFormat(continues ? "_%U" : "%U", normal) : NULL;
    const char *spelling = name ? PyUnicode_AsUTF8AndSize(normal, NULL) : NULL;
    const bool is_name = spelling && PyUnicode_IsIdentifier(name) == 1;
    if (is_name)
        hp_text_printf(folded, "%s", spelling);
    folded->failed |= !spelling;
    Py_XDECREF(normal);
    Py_XDECREF(name);
    return is_name;
}

static int to_source(PyObject *bytes, void *source) {
    char *text;
    Py_ssize_t length;
    if (PyBytes_AsStringAndSize(bytes, &text, &length) < 0)
        return 0;
    *(hp_source *)source = (hp_source){text, (size_t)length, fold_name};
    return 1;
}

/* The strings of a tuple of bytes, which keeps them alive. Release the list with PyMem_Free. */
static const char **list_strings(PyObject *tuple) {
    const char **strings = PyMem_Calloc((size_t)PyTuple_Size(tuple) + 1, sizeof *strings);
    if (!strings)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; strings && i < PyTuple_Size(tuple); i++)
        if (!(strings[i] = PyBytes_AsString(PyTuple_GetItem(tuple, i)))) {
            PyMem_Free(strings);
            strings = NULL;
        }
    return strings;
}

/* `labels` says how a message names each probe. */
static PyObject *raise_mistake(const hp_system_text *text, PyObject *labels,
                               const hp_mistake *mistake) {
    if (PyErr_Occurred()) /* in fold_name */
        return NULL;
    if (mistake->error.status != HP_ERROR_EQUATION)
        return hp_py_raise(&mistake->error);
    const hp_source *source = mistake->probe < 0 ? &text->source : &text->probes[mistake->probe];
    PyObject *label = mistake->probe < 0 ? Py_None : PyTuple_GetItem(labels, mistake->probe);
    PyObject *module = label ? PyImport_ImportModule("hpdev._language.mistakes") : NULL;
    PyObject *error = module ? PyObject_CallMethod(module, "locate", "y#iyyO", source->text,
                                                   (Py_ssize_t)source->length, mistake->offset,
                                                   mistake->error.message, mistake->hint, label)
                             : NULL;
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(module);
    Py_XDECREF(error);
    return NULL;
}

/* A tuple of bytes, with None for a probe that is absent. Returns their number, or -1. */
static int list_probes(PyObject *tuple, hp_source probes[HP_MAX_PROBES]) {
    const Py_ssize_t count = tuple ? PyTuple_Size(tuple) : 0;
    if (count > HP_MAX_PROBES) {
        hp_error error;
        hp_error_set(&error, HP_ERROR_EQUATION, "observe takes at most %d expressions",
                     HP_MAX_OBSERVED);
        hp_py_raise(&error);
        return -1;
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *probe = PyTuple_GetItem(tuple, i);
        probes[i] = (hp_source){0};
        if (probe != Py_None && !to_source(probe, &probes[i]))
            return -1;
    }
    return (int)count;
}

/* The values of the offered names, from a tuple of float64 arrays. Release them with PyMem_Free. */
static hp_given *list_given(PyObject *tuple, Py_ssize_t count) {
    hp_given *given = PyMem_Calloc((size_t)count + 1, sizeof *given);
    if (!given)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; given && i < count; i++) {
        PyArrayObject *array = (PyArrayObject *)PyTuple_GetItem(tuple, i);
        if (!array || !PyArray_Check((PyObject *)array) || !PyArray_ISCARRAY_RO(array) ||
            PyArray_TYPE(array) != NPY_DOUBLE || PyArray_NDIM(array) > HP_MAX_INDICES) {
            PyErr_SetString(PyExc_TypeError,
                            "expected a contiguous array of float64 for each name");
            PyMem_Free(given);
            return NULL;
        }
        given[i] = (hp_given){PyArray_DATA(array), .axes = PyArray_NDIM(array)};
        for (int k = 0; k < given[i].axes; k++)
            given[i].shape[k] = PyArray_DIM(array, k);
    }
    return given;
}

static PyObject *system_parse(PyObject *module, PyObject *args) {
    (void)module;
    hp_source sources[HP_MAX_PROBES];
    hp_system_text text = {.probes = sources};
    PyObject *offered, *values = NULL, *probes = NULL, *labels = NULL;
    int is_map, is_literal = false;
    if (!PyArg_ParseTuple(args, "O&pO!|(O!O!)pO!", to_source, &text.source, &is_map, &PyTuple_Type,
                          &offered, &PyTuple_Type, &probes, &PyTuple_Type, &labels, &is_literal,
                          &PyTuple_Type, &values))
        return NULL;
    text.probe_count = list_probes(probes, sources);
    const char **names = text.probe_count < 0 ? NULL : list_strings(offered);
    hp_given *given = names && values ? list_given(values, PyTuple_Size(offered)) : NULL;
    if (!names || (values && !given)) {
        PyMem_Free(names);
        return NULL;
    }
    text.given = given;
    text.is_map = is_map;
    text.is_literal = is_literal;
    text.offered = names;
    text.offered_count = (int)PyTuple_Size(offered);
    hp_system *system;
    hp_mistake mistake;
    HP_STANDARD_FLOATS(); /* for literals, and terms that are folded */
    const hp_status status = hp_system_create(&text, &system, &mistake);
    PyMem_Free(names);
    PyMem_Free(given);
    if (status != HP_OK)
        return raise_mistake(&text, labels, &mistake);
    PyObject *capsule = PyCapsule_New(system, HP_SYSTEM_CAPSULE, free_capsule);
    if (!capsule)
        hp_system_free(system);
    return capsule;
}

static PyObject *system_describe(PyObject *module, PyObject *capsule) {
    (void)module;
    const hp_system *system;
    if (!hp_py_to_system(capsule, &system))
        return NULL;
    const hp_system_shape shape = hp_system_describe(system);
    return Py_BuildValue(
        "ssssssy#NNi", hp_system_names(system, HP_VARIABLE_NAMES),
        hp_system_names(system, HP_PARAMETER_NAMES), hp_system_names(system, HP_EXPRESSION_NAMES),
        hp_system_names(system, HP_ANGLE_NAMES), hp_system_names(system, HP_SIZE_NAMES),
        hp_system_names(system, HP_ARRAY_NAMES), hp_system_defaults(system),
        (Py_ssize_t)(shape.parameters * sizeof(double)), PyBool_FromLong(shape.is_forced),
        PyBool_FromLong(shape.jumps), shape.delayed);
}

/* The numbers of an array that must hold `count` of them; NULL with an exception set if not. */
static double *numbers_of(PyObject *object, int64_t count) {
    PyArrayObject *array = (PyArrayObject *)object;
    if (PyArray_Check(object) && PyArray_ISCARRAY_RO(array) && PyArray_TYPE(array) == NPY_DOUBLE &&
        PyArray_SIZE(array) == count)
        return PyArray_DATA(array);
    PyErr_Format(PyExc_TypeError, "expected a contiguous array of %lld float64", (long long)count);
    return NULL;
}

/* Takes the points in batches, between which Ctrl-C is seen. */
static PyObject *evaluate(const hp_system *system, hp_points left, bool wants_jacobian,
                          double *results) {
    enum { STEPS_PER_BATCH = 1 << 22 };
    const int64_t n = hp_system_describe(system).variables, columns = wants_jacobian ? n : 1;
    const int64_t most =
        1 + STEPS_PER_BATCH / (columns * (n + (int64_t)hp_system_scratch_count(system)));
    while (left.count > 0) {
        hp_points batch = left;
        batch.count = hp_min(left.count, most);
        hp_error error;
        hp_status status;
        HP_WITHOUT_GIL(status = (wants_jacobian ? hp_system_jacobian
                                                : hp_system_rhs)(system, &batch, results, &error));
        if (status != HP_OK)
            return hp_py_raise(&error);
        if (PyErr_CheckSignals() < 0)
            return NULL;
        left.count -= batch.count;
        left.states += batch.count * n;
        left.times += batch.count;
        results += batch.count * n * columns;
    }
    return Py_NewRef(Py_None);
}

static PyObject *system_evaluate(PyObject *module, PyObject *args) {
    (void)module;
    const hp_system *system;
    PyObject *parameters, *states, *times, *out;
    int wants_jacobian;
    if (!PyArg_ParseTuple(args, "O&OOO!Op", hp_py_to_system, &system, &parameters, &states,
                          &PyArray_Type, &times, &out, &wants_jacobian))
        return NULL;
    const hp_system_shape shape = hp_system_describe(system);
    hp_points points = {.count = PyArray_SIZE((PyArrayObject *)times)};
    const int64_t size = points.count * shape.variables;
    double *results = numbers_of(out, wants_jacobian ? size * shape.variables : size);
    if (!results || !(points.parameters = numbers_of(parameters, shape.parameters)) ||
        !(points.states = numbers_of(states, size)) ||
        !(points.times = numbers_of(times, points.count)))
        return NULL;
    return evaluate(system, points, wants_jacobian, results);
}

static PyObject *system_leading_variable(PyObject *module, PyObject *capsule) {
    (void)module;
    const hp_system *system;
    return hp_py_to_system(capsule, &system) ? PyLong_FromLong(hp_system_describe(system).leading)
                                             : NULL;
}

static PyObject *system_is_driven(PyObject *module, PyObject *capsule) {
    (void)module;
    const hp_system *system;
    return hp_py_to_system(capsule, &system) ? PyBool_FromLong(hp_system_describe(system).is_driven)
                                             : NULL;
}

static PyObject *system_start(PyObject *module, PyObject *args) {
    (void)module;
    const hp_system *system;
    PyObject *parameters, *out;
    hp_error error;
    if (!PyArg_ParseTuple(args, "O&OO", hp_py_to_system, &system, &parameters, &out))
        return NULL;
    const hp_system_shape shape = hp_system_describe(system);
    const double *values = numbers_of(parameters, shape.parameters);
    double *start = values ? numbers_of(out, shape.variables) : NULL;
    if (!start)
        return NULL;
    return hp_system_start(system, values, start, &error) == HP_OK ? Py_NewRef(Py_None)
                                                                   : hp_py_raise(&error);
}

static PyObject *system_delays(PyObject *module, PyObject *args) {
    (void)module;
    const hp_system *system;
    PyObject *parameters;
    if (!PyArg_ParseTuple(args, "O&O", hp_py_to_system, &system, &parameters))
        return NULL;
    const double *values = numbers_of(parameters, hp_system_describe(system).parameters);
    if (!values)
        return NULL;
    double *scratch = PyMem_Calloc(hp_system_scratch_count(system), sizeof *scratch);
    if (!scratch)
        return PyErr_NoMemory();
    const hp_delay_range range = hp_model_delays(&(hp_model){system, values, scratch, NULL});
    PyMem_Free(scratch);
    return Py_BuildValue("dd", range.shortest, range.longest);
}

/* Frees the text. */
static PyObject *string_of(hp_text *text) {
    PyObject *string = PyErr_Occurred() ? NULL
                       : text->failed   ? PyErr_NoMemory()
                                        : PyUnicode_FromStringAndSize(text->data ? text->data : "",
                                                                    (Py_ssize_t)text->length);
    hp_text_free(text);
    return string;
}

static PyObject *canonical_name(PyObject *module, PyObject *bytes) {
    (void)module;
    hp_source source;
    hp_text spelling = {0};
    if (!to_source(bytes, &source))
        return NULL;
    hp_canonical_name(&source, &spelling);
    return string_of(&spelling);
}

static PyObject *suggest_name(PyObject *module, PyObject *args) {
    (void)module;
    hp_nearest nearest = {0};
    PyObject *known;
    char question[256];
    if (!PyArg_ParseTuple(args, "yO!", &nearest.typed, &PyTuple_Type, &known))
        return NULL;
    const char **names = list_strings(known);
    if (!names)
        return NULL;
    for (const char **name = names; *name; name++)
        hp_nearest_offer(&nearest, *name);
    hp_nearest_describe(&nearest, question, sizeof question);
    PyMem_Free(names);
    return PyUnicode_FromFormat("%s", question);
}

PyMethodDef hp_py_system_methods[] = {
    {"system_parse", system_parse, METH_VARARGS, NULL},
    {"system_delays", system_delays, METH_VARARGS, NULL},
    {"system_describe", system_describe, METH_O, NULL},
    {"system_evaluate", system_evaluate, METH_VARARGS, NULL},
    {"system_leading_variable", system_leading_variable, METH_O, NULL},
    {"system_is_driven", system_is_driven, METH_O, NULL},
    {"system_start", system_start, METH_VARARGS, NULL},
    {"canonical_name", canonical_name, METH_O, NULL},
    {"suggest_name", suggest_name, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
