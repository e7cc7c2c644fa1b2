/* A call: one open device with a journal, which the other bindings take as their place of work. */
#include "python/binding.h"

#include <string.h>

#include "base/os.h"
#include "device/journal.h"
#include "device/registry.h"

static const char call_name[] = "hpdev.call";

typedef struct {
    hp_device device;
    hp_journal journal;
} call;

static void destroy_capsule(PyObject *capsule) {
    call *self = PyCapsule_GetPointer(capsule, call_name);
    hp_journal_free(&self->device);
    PyMem_Free(self);
}

static int open_device(PyObject *id, void *device) {
    const char *text = NULL;
    hp_error error;
    hp_status status;
    if (!PyArg_Parse(id, "s", &text))
        return 0;
    if (strcmp(text, "cpu") == 0)
        status = hp_registry_open(text, device, &error);
    else
        HP_WITHOUT_GIL(status = hp_registry_open(text, device, &error));
    if (status != HP_OK)
        hp_py_raise(&error);
    return status == HP_OK;
}

int hp_py_to_device(PyObject *place, void *device) {
    if (PyUnicode_Check(place))
        return open_device(place, device);
    const call *self = PyCapsule_GetPointer(place, call_name);
    if (self)
        *(hp_device *)device = self->device;
    return self != NULL;
}

static PyObject *begin_call(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_device device;
    int keeps_events = 0;
    if (!PyArg_ParseTuple(arguments, "O&p", open_device, &device, &keeps_events))
        return NULL;
    call *self = PyMem_Malloc(sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    *self = (call){device, {.keeps_events = keeps_events}};
    self->device.journal = &self->journal;
    PyObject *capsule = PyCapsule_New(self, call_name, destroy_capsule);
    if (!capsule)
        PyMem_Free(self);
    return capsule;
}

static PyObject *describe_event(const hp_event *event) {
    return Py_BuildValue("isLddN", (int)event->phase, event->name, (long long)event->bytes,
                         event->host_start, event->host_seconds,
                         event->was_timed
                             ? Py_BuildValue("dd", event->device_start, event->device_seconds)
                             : Py_NewRef(Py_None));
}

static PyObject *call_events(PyObject *module, PyObject *capsule) {
    (void)module;
    const call *self = PyCapsule_GetPointer(capsule, call_name);
    if (!self)
        return NULL;
    if (self->journal.events.failed)
        return PyErr_NoMemory();
    PyObject *events = PyList_New(0);
    for (size_t i = 0; events && i < hp_journal_count(&self->journal); i++) {
        PyObject *event = describe_event(hp_journal_event(&self->journal, i));
        if (!event || PyList_Append(events, event) < 0)
            Py_CLEAR(events);
        Py_XDECREF(event);
    }
    return events;
}

static PyObject *call_notice(PyObject *module, PyObject *capsule) {
    (void)module;
    const call *self = PyCapsule_GetPointer(capsule, call_name);
    if (!self)
        return NULL;
    const hp_text *notice = &self->journal.notice;
    return notice->length ? PyUnicode_DecodeFSDefault(notice->data) : Py_NewRef(Py_None);
}

static PyObject *seconds(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return PyFloat_FromDouble(hp_os_seconds());
}

PyMethodDef hp_py_call_methods[] = {
    {"begin_call", begin_call, METH_VARARGS, NULL},
    {"call_events", call_events, METH_O, NULL},
    {"call_notice", call_notice, METH_O, NULL},
    {"seconds", seconds, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};
