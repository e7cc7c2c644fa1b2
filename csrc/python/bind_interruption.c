/* What interrupts a call: a signal in Python's main thread, and a flag in a team's helper. */
#include "python/binding.h"

#include "base/threads.h"

/* Other threads must not ask for signals. They get none, and Python ends a daemon thread that asks
 * for the GIL at exit, even if the members of its team still use its stack. */
static unsigned long main_thread;
static _Thread_local const volatile char *cancelled;

static bool ask_python(void *context) {
    hp_py_stretch *stretch = context;
    PyEval_RestoreThread(stretch->thread);
    const bool has_raised = PyErr_CheckSignals() < 0;
    stretch->thread = PyEval_SaveThread();
    return has_raised;
}

static bool ask_flag(void *context) {
    (void)context;
    return *cancelled;
}

void hp_py_begin_stretch(hp_py_stretch *stretch) {
    const bool is_main = PyThread_get_thread_ident() == main_thread;
    stretch->interruption = (hp_interruption){is_main ? ask_python : ask_flag, stretch, 0, false};
    stretch->earlier = hp_heed_replace((hp_heed){&stretch->interruption, is_main || cancelled});
    stretch->thread = PyEval_SaveThread();
}

/* A handler's exception must be raised, even if the work has got through or has failed. */
hp_status hp_py_end_stretch(hp_py_stretch *stretch, hp_status status, hp_error *error) {
    if (stretch->interruption.has_come)
        status = hp_check_interruption(0, error);
    hp_heed_replace(stretch->earlier);
    PyEval_RestoreThread(stretch->thread);
    return status;
}

static PyObject *name_main_thread(PyObject *module, PyObject *ident) {
    (void)module;
    main_thread = PyLong_AsUnsignedLong(ident);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

/* Makes this thread a helper, which leaves the host's threads to the caller, and whose calls stop
 * once the boolean array is set. That array must outlive the thread. */
static PyObject *become_helper(PyObject *module, PyObject *array) {
    (void)module;
    hp_view flag;
    if (!hp_py_to_view(array, &flag))
        return NULL;
    hp_set_thread_limit(1);
    cancelled = hp_host_address(flag.buffer);
    return Py_NewRef(Py_None);
}

PyMethodDef hp_py_interruption_methods[] = {
    {"name_main_thread", name_main_thread, METH_O, NULL},
    {"become_helper", become_helper, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};
