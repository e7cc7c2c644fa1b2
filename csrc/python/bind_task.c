/* What the core declares of a chart: its settings, options and results, and its kernel's source. */
#include "python/task.h"

#include "sweep/source.h"

/* A borrowed reference, or NULL with an exception set. */
static PyObject *item_of(PyObject *dict, const char *name) {
    PyObject *item = PyDict_GetItemString(dict, name);
    if (!item)
        PyErr_Format(PyExc_KeyError, "the core needs a value for %s", name);
    return item;
}

static bool read_setting(PyObject *dict, const hp_setting *setting, char *target) {
    PyObject *value = item_of(dict, setting->name);
    void *place = target + setting->offset;
    if (!value)
        return false;
    if (setting->type == HP_BOOL)
        *(bool *)place = PyObject_IsTrue(value) == 1;
    else if (setting->type == HP_INT64)
        *(int64_t *)place = PyLong_AsLongLong(value);
    else
        *(double *)place = PyFloat_AsDouble(value);
    return !PyErr_Occurred();
}

/* The dict may have this many other items. */
static bool read_settings(PyObject *dict, const hp_setting *settings, int others, void *target) {
    Py_ssize_t count = 0;
    for (; settings[count].name; count++)
        if (!read_setting(dict, &settings[count], target))
            return false;
    if (PyDict_Size(dict) != count + others)
        PyErr_Format(PyExc_KeyError, "the core does not know all the names in %R", dict);
    return !PyErr_Occurred();
}

static bool read_run(PyObject *dict, hp_run *run) {
    PyObject *dtype = item_of(dict, "dtype"), *method = dtype ? item_of(dict, "method") : NULL;
    const char *name = method ? PyUnicode_AsUTF8AndSize(method, NULL) : NULL;
    if (!name || !hp_py_to_dtype(dtype, &run->real))
        return false;
    if (!(run->method = hp_method_find(name))) {
        PyErr_Format(PyExc_ValueError, "the core has no such method: %s", name);
        return false;
    }
    return read_settings(dict, hp_run_settings, 2, run);
}

static bool plan_analysis(const char *name, PyObject *given, hp_task *task) {
    const hp_kind *kind = hp_kind_find(name);
    hp_options options = {0};
    if (!kind)
        PyErr_Format(PyExc_ValueError, "the core has no such kind of chart: %s", name);
    if (!kind || !read_settings(given, kind->options, 0, &options))
        return false;
    task->analysis = hp_analysis_plan(kind, task->system, &task->run, &options);
    return true;
}

int hp_py_to_task(PyObject *tuple, void *result) {
    hp_task *task = result;
    PyObject *run = NULL, *options = NULL;
    const char *kind = NULL;
    return PyArg_ParseTuple(tuple, "O&O!sO!", hp_py_to_system, &task->system, &PyDict_Type, &run,
                            &kind, &PyDict_Type, &options) &&
           read_run(run, &task->run) && plan_analysis(kind, options, task);
}

static bool bind_result(PyObject *object, int64_t points, hp_result *result) {
    PyArrayObject *array = (PyArrayObject *)object;
    hp_view view;
    if (!hp_py_to_view(object, &view))
        return false;
    if (!PyArray_Check(object) || !PyArray_ISCARRAY(array) || view.dtype != result->type ||
        PyArray_SIZE(array) != points * hp_result_length(result)) {
        PyErr_Format(PyExc_ValueError, "the array %s is not as the core declares it", result->name);
        return false;
    }
    result->data = PyArray_DATA(array);
    return true;
}

bool hp_py_bind_results(PyObject *arrays, hp_task *task) {
    for (hp_result *result = task->analysis.results; result->name; result++) {
        PyObject *array = item_of(arrays, result->name);
        if (!array || !bind_result(array, task->points, result))
            return false;
    }
    return true;
}

/* (name, shape at one point, NumPy's name of the type) */
static PyObject *describe_result(const hp_result *result) {
    static const char *const types[HP_DTYPE_COUNT] = {
        [HP_BOOL] = "bool",   [HP_INT8] = "int8",       [HP_UINT8] = "uint8",
        [HP_INT32] = "int32", [HP_FLOAT32] = "float32", [HP_FLOAT64] = "float64"};
    return Py_BuildValue("sNs", result->name, hp_py_tuple_of(result->shape, result->ndim),
                         types[result->type]);
}

/* A task's results, in the order that checkpoints keep them in. */
static PyObject *declared_results(PyObject *module, PyObject *described) {
    (void)module;
    hp_task task = {0};
    PyObject *list = hp_py_to_task(described, &task) ? PyList_New(0) : NULL;
    for (const hp_result *result = task.analysis.results; list && result->name; result++) {
        PyObject *item = describe_result(result);
        if (!item || PyList_Append(list, item) < 0)
            Py_CLEAR(list);
        Py_XDECREF(item);
    }
    return list;
}

static const hp_method *default_method_of(const hp_system *system) {
    const hp_system_shape shape = hp_system_describe(system);
    if (shape.delays > 0)
        return hp_method_find("dormand5");
    return hp_default_method(shape.is_map ? HP_STEPS_ITERATED : HP_STEPS_ADAPTIVE);
}

static PyObject *default_method(PyObject *module, PyObject *handle) {
    (void)module;
    const hp_system *system = NULL;
    return hp_py_to_system(handle, &system) ? PyUnicode_FromString(default_method_of(system)->name)
                                            : NULL;
}

/* Takes a system, a device, a kind and its options. The program has the default method and type. */
static PyObject *kernel_source(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_task task = {.run.real = HP_FLOAT64};
    hp_device device;
    const char *kind = NULL;
    PyObject *options = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&sO!", hp_py_to_system, &task.system, hp_py_to_device,
                          &device, &kind, &PyDict_Type, &options))
        return NULL;
    task.run.method = default_method_of(task.system);
    if (!plan_analysis(kind, options, &task))
        return NULL;
    hp_code *code = NULL;
    hp_text source = {0};
    hp_error error;
    hp_status status = hp_sweep_code(task.system, &task.run, &code, &error);
    if (status == HP_OK)
        status = hp_sweep_source(&device, code, &task.analysis, &task.run, &source, &error);
    PyObject *text = status == HP_OK ? PyUnicode_FromString(source.data) : hp_py_raise(&error);
    hp_code_free(code);
    hp_text_free(&source);
    return text;
}

PyMethodDef hp_py_task_methods[] = {
    {"declared_results", declared_results, METH_O, NULL},
    {"default_method", default_method, METH_O, NULL},
    {"kernel_source", kernel_source, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
