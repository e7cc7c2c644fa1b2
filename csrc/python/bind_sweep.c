/* Sweeps: jobs, and the source of their kernels. The Python side has checked the arguments. */
#include "python/binding.h"

#include "device/journal.h"
#include "sweep/job.h"
#include "sweep/pilot.h"
#include "sweep/source.h"

static const char job_name[] = "hpdev.job";

/* A call may end while another thread still advances its job. So the job has a journal of its own,
 * and the GIL guards the rest. */
typedef struct {
    hp_job *job;
    bool is_advancing, is_abandoned;
    hp_device device;
    hp_journal journal, *call_journal;
    hp_view *inputs;
    PyObject *arguments; /* keeps the call, the system and the arrays alive */
} job_holder;

static void holder_free(job_holder *holder) {
    if (!holder)
        return;
    hp_job_free(holder->job);
    if (holder->device.journal)
        hp_journal_free(&holder->device);
    PyMem_Free(holder->inputs);
    Py_XDECREF(holder->arguments);
    PyMem_Free(holder);
}

static void destroy_capsule(PyObject *capsule) {
    holder_free(PyCapsule_GetPointer(capsule, job_name));
}

static int to_address(PyObject *array, void *result) {
    if (!PyArray_Check(array) || !PyArray_ISCARRAY((PyArrayObject *)array)) {
        PyErr_SetString(PyExc_TypeError, "expected a contiguous, writable array");
        return 0;
    }
    *(void **)result = PyArray_DATA((PyArrayObject *)array);
    return 1;
}

static int to_run(PyObject *tuple, void *result) {
    hp_run *run = result;
    int is_single = 0;
    long long max_steps = 0;
    const int parsed =
        PyArg_ParseTuple(tuple, "pdddddddLddd", &is_single, &run->time, &run->transient, &run->tail,
                         &run->tolerance, &run->undamped_tolerance, &run->dt, &run->bound,
                         &max_steps, &run->step_rate, &run->usual_time, &run->spare_bytes);
    run->real = is_single ? HP_FLOAT32 : HP_FLOAT64;
    run->max_steps = max_steps;
    return parsed;
}

static hp_view *views_of(PyObject *inputs) {
    const Py_ssize_t count = PyTuple_Size(inputs);
    hp_view *views = PyMem_Calloc((size_t)count, sizeof *views);
    if (!views)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; views && i < count; i++) {
        PyObject *input = PyTuple_GetItem(inputs, i);
        if (input != Py_None && !hp_py_to_view(input, &views[i])) {
            PyMem_Free(views);
            views = NULL;
        }
    }
    return views;
}

static PyObject *wrap_job(job_holder *holder, hp_task *task, const hp_device *device) {
    task->inputs = holder->inputs;
    holder->device = *device;
    if ((holder->call_journal = device->journal)) {
        holder->journal.keeps_events = device->journal->keeps_events;
        holder->device.journal = &holder->journal;
    }
    hp_error error;
    if (hp_job_create(task, &holder->device, &holder->job, &error) != HP_OK)
        return hp_py_raise(&error);
    return PyCapsule_New(holder, job_name, destroy_capsule);
}

/* None, or (guess, branch). */
static int to_separatrix(PyObject *object, void *result) {
    hp_separatrix *separatrix = result;
    return object == Py_None ||
           PyArg_ParseTuple(object, "O&i", to_address, &separatrix->guess, &separatrix->branch);
}

/* (points, chain length, chain stride, inputs, separatrix) */
static bool read_grid(PyObject *grid, hp_task *task, PyObject **inputs) {
    long long points = 0, length = 1, stride = 1;
    const bool parsed = PyArg_ParseTuple(grid, "LLLO!O&", &points, &length, &stride, &PyTuple_Type,
                                         inputs, to_separatrix, &task->separatrix);
    task->points = points;
    task->chain_length = length;
    task->chain_stride = stride;
    return parsed;
}

/* (name, options, results) */
static bool read_analysis(PyObject *tuple, hp_task *task) {
    const char *name = NULL;
    PyObject *given = NULL, *results = NULL;
    double options[HP_MAX_OPTIONS] = {0};
    if (!PyArg_ParseTuple(tuple, "sO!O!", &name, &PyTuple_Type, &given, &PyTuple_Type, &results) ||
        !PyArg_ParseTuple(given, "|dddd", options, options + 1, options + 2, options + 3))
        return false;
    hp_analysis_maker *make = hp_analysis_find(name);
    if (!make || PyTuple_Size(results) > HP_MAX_RESULTS) {
        PyErr_Format(PyExc_ValueError, "the core has no such analysis: %s", name);
        return false;
    }
    task->analysis = make(task->system, &task->run, options);
    for (Py_ssize_t i = 0; i < PyTuple_Size(results); i++)
        if (!to_address(PyTuple_GetItem(results, i), &task->analysis.results[i]))
            return false;
    return true;
}

static PyObject *create_job(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_task task = {0};
    hp_device device;
    PyObject *grid = NULL, *analysis = NULL, *inputs = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O!O!O&O&O&", hp_py_to_device, &device, hp_py_to_system,
                          &task.system, to_run, &task.run, &PyTuple_Type, &grid, &PyTuple_Type,
                          &analysis, to_address, &task.status, to_address, &task.final, to_address,
                          &task.observed) ||
        !read_grid(grid, &task, &inputs) || !read_analysis(analysis, &task))
        return NULL;
    job_holder *holder = PyMem_Calloc(1, sizeof *holder);
    if (!holder)
        return PyErr_NoMemory();
    holder->arguments = Py_NewRef(arguments);
    holder->inputs = views_of(inputs);
    PyObject *capsule = holder->inputs ? wrap_job(holder, &task, &device) : NULL;
    if (!capsule)
        holder_free(holder);
    return capsule;
}

static void report_to_call(job_holder *holder) {
    hp_journal *own = &holder->journal, *call = holder->call_journal;
    if (!call)
        return;
    if (own->events.length)
        hp_text_append(&call->events, own->events.data, own->events.length);
    call->events.failed |= own->events.failed;
    if (own->notice.length && !call->notice.length)
        hp_text_append(&call->notice, own->notice.data, own->notice.length);
    hp_journal_free(&holder->device);
    *own = (hp_journal){.keeps_events = call->keeps_events};
}

static void release_job(job_holder *holder) {
    hp_job *job = holder->job;
    holder->job = NULL;
    HP_WITHOUT_GIL(hp_job_free(job));
}

/* (whether it is done, the points reached). A job that is freed, or abandoned, counts as done. */
static PyObject *advance_job(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsule = NULL;
    double seconds = 0;
    if (!PyArg_ParseTuple(arguments, "Od", &capsule, &seconds))
        return NULL;
    job_holder *holder = PyCapsule_GetPointer(capsule, job_name);
    if (!holder)
        return NULL;
    hp_error error;
    hp_status status = HP_OK;
    if (holder->job) {
        holder->is_advancing = true;
        HP_WITHOUT_GIL(status = hp_job_advance(holder->job, seconds, &error));
        holder->is_advancing = false;
        report_to_call(holder);
    }
    if (holder->is_abandoned)
        release_job(holder);
    if (status != HP_OK)
        return hp_py_raise(&error);
    const hp_job *job = holder->job;
    return Py_BuildValue("Nd", PyBool_FromLong(!job || hp_job_is_done(job)),
                         job ? hp_job_progress(job) : 0.0);
}

/* Never waits: a thread that is advancing the job frees it when it returns. */
static PyObject *free_job(PyObject *module, PyObject *capsule) {
    (void)module;
    job_holder *holder = PyCapsule_GetPointer(capsule, job_name);
    if (!holder)
        return NULL;
    holder->is_abandoned = holder->is_advancing;
    if (!holder->is_advancing)
        release_job(holder);
    Py_RETURN_NONE;
}

/* The program of `lyapunov` at its default settings. */
static PyObject *kernel_source(PyObject *module, PyObject *arguments) {
    (void)module;
    const hp_system *system = NULL;
    hp_device device;
    if (!PyArg_ParseTuple(arguments, "O&O&", hp_py_to_system, &system, hp_py_to_device, &device))
        return NULL;
    const hp_system_shape shape = hp_system_describe(system);
    const hp_analysis analysis =
        hp_lyapunov_analysis(system, &(hp_run){0}, (const double[]){shape.variables});
    hp_code *code = NULL;
    hp_text source = {0};
    hp_error error;
    hp_status status = hp_code_create(system, &code, &error);
    if (status == HP_OK)
        status = hp_sweep_source(&device, code, &analysis, HP_FLOAT64,
                                 shape.is_map ? HP_METHOD_MAP : HP_METHOD_VERNER, &source, &error);
    PyObject *text = status == HP_OK ? PyUnicode_FromString(source.data) : hp_py_raise(&error);
    hp_code_free(code);
    hp_text_free(&source);
    return text;
}

/* (time, step, is_conservative), from a system, its parameters and its start. */
static PyObject *run_pilot(PyObject *module, PyObject *arguments) {
    (void)module;
    const hp_system *system = NULL;
    const double *parameters = NULL, *start = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", hp_py_to_system, &system, to_address, &parameters,
                          to_address, &start))
        return NULL;
    hp_pace pace;
    hp_error error;
    hp_status status;
    HP_WITHOUT_GIL(status = hp_pilot(system, parameters, start, &pace, &error));
    if (status != HP_OK)
        return hp_py_raise(&error);
    return Py_BuildValue("ddN", pace.time, pace.step, PyBool_FromLong(pace.is_conservative));
}

/* Takes a system, its parameters, (guess, branch), and an array for the start. */
static PyObject *find_separatrix(PyObject *module, PyObject *arguments) {
    (void)module;
    const hp_system *system = NULL;
    const double *parameters = NULL;
    double *start = NULL;
    hp_separatrix separatrix = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", hp_py_to_system, &system, to_address, &parameters,
                          to_separatrix, &separatrix, to_address, &start))
        return NULL;
    hp_error error;
    hp_status status;
    HP_WITHOUT_GIL(status = hp_separatrix_start(&separatrix, system, parameters, start, &error));
    return hp_py_none_or_raise(status, &error);
}

PyMethodDef hp_py_sweep_methods[] = {
    {"create_job", create_job, METH_VARARGS, NULL},
    {"advance_job", advance_job, METH_VARARGS, NULL},
    {"free_job", free_job, METH_O, NULL},
    {"run_pilot", run_pilot, METH_VARARGS, NULL},
    {"find_separatrix", find_separatrix, METH_VARARGS, NULL},
    {"kernel_source", kernel_source, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
