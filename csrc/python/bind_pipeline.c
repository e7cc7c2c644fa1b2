/* A pipeline for the blocks of a large product. One thread uses it, and closes it. */
#include "python/binding.h"

#include "linalg/pipeline.h"

static const char pipeline_name[] = "hpdev.pipeline";

typedef struct {
    hp_pipeline *pipeline; /* NULL once it is closed */
    PyObject *place;       /* owned, for the sake of its journal */
} holder;

static hp_status close_held(holder *self, hp_error *error) {
    hp_pipeline *pipeline = self->pipeline;
    hp_status status = HP_OK;
    self->pipeline = NULL;
    if (pipeline)
        HP_WITHOUT_GIL(status = hp_pipeline_close(pipeline, error));
    return status;
}

static void destroy_capsule(PyObject *capsule) {
    holder *self = PyCapsule_GetPointer(capsule, pipeline_name);
    hp_error ignored;
    close_held(self, &ignored);
    Py_DECREF(self->place);
    PyMem_Free(self);
}

static PyObject *new_holder(PyObject *place, holder **self) {
    *self = PyMem_Malloc(sizeof **self);
    PyObject *capsule =
        *self ? PyCapsule_New(*self, pipeline_name, destroy_capsule) : PyErr_NoMemory();
    if (*self && capsule) {
        **self = (holder){.place = Py_NewRef(place)};
        return capsule;
    }
    PyMem_Free(*self);
    return NULL;
}

static int to_pipeline(PyObject *capsule, void *pipeline) {
    const holder *self = PyCapsule_GetPointer(capsule, pipeline_name);
    if (self && !self->pipeline)
        PyErr_SetString(PyExc_ValueError, "the pipeline is closed");
    *(hp_pipeline **)pipeline = self ? self->pipeline : NULL;
    return self && self->pipeline;
}

/* Opens a pipeline. The slots' sizes come as a contiguous vector of int64. */
static PyObject *open_pipeline(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_view sizes;
    long long staging_bytes = 0;
    PyObject *place = NULL;
    hp_device device;
    if (!PyArg_ParseTuple(arguments, "O&LO", hp_py_to_view, &sizes, &staging_bytes, &place) ||
        !hp_py_to_device(place, &device))
        return NULL;
    holder *self = NULL;
    PyObject *capsule = new_holder(place, &self);
    if (!capsule)
        return NULL;
    hp_error error;
    hp_status status;
    HP_WITHOUT_GIL(status =
                       hp_pipeline_open(&device, hp_host_address(sizes.buffer), (int)sizes.shape[0],
                                        staging_bytes, &self->pipeline, &error));
    if (status == HP_OK)
        return capsule;
    Py_DECREF(capsule);
    return hp_py_raise(&error);
}

static PyObject *close_pipeline(PyObject *module, PyObject *capsule) {
    (void)module;
    holder *self = PyCapsule_GetPointer(capsule, pipeline_name);
    hp_error error;
    return self ? hp_py_none_or_raise(close_held(self, &error), &error) : NULL;
}

static PyObject *move_block(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_pipeline *pipeline = NULL;
    int slot = 0, downloads = 0;
    hp_view host;
    if (!PyArg_ParseTuple(arguments, "O&iO&p", to_pipeline, &pipeline, &slot, hp_py_to_view, &host,
                          &downloads))
        return NULL;
    hp_error error;
    hp_status status;
    HP_INTERRUPTIBLY(status, &error, hp_pipeline_move(pipeline, slot, &host, downloads, &error));
    return hp_py_none_or_raise(status, &error);
}

/* Converts a Resident that has a slot's number in place of its memory. */
static int to_slot_view(PyObject *resident, void *result) {
    hp_slot_view *self = result;
    hp_view strides;
    if (!PyArg_ParseTuple(resident, "iO&O&O&", &self->slot, hp_py_to_dtype, &self->view.dtype,
                          hp_py_to_shape, &self->view, hp_py_to_shape, &strides))
        return 0;
    for (int axis = 0; axis < strides.ndim; axis++)
        self->view.strides[axis] = strides.shape[axis];
    return 1;
}

static PyObject *multiply_slots(PyObject *module, PyObject *arguments) {
    (void)module;
    hp_pipeline *pipeline = NULL;
    hp_slot_view operands[3];
    hp_scalar alpha = 0, beta = 0;
    int conjugates[2] = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&O&O&pp", to_pipeline, &pipeline, to_slot_view,
                          &operands[0], to_slot_view, &operands[1], to_slot_view, &operands[2],
                          hp_py_to_scalar, &alpha, hp_py_to_scalar, &beta, &conjugates[0],
                          &conjugates[1]))
        return NULL;
    for (int i = 0; i < 2; i++)
        if (conjugates[i])
            hp_view_conjugate(&operands[i].view);
    hp_error error;
    hp_status status;
    HP_INTERRUPTIBLY(status, &error, hp_pipeline_multiply(pipeline, alpha, operands, beta, &error));
    return hp_py_none_or_raise(status, &error);
}

PyMethodDef hp_py_pipeline_methods[] = {
    {"open_pipeline", open_pipeline, METH_VARARGS, NULL},
    {"close_pipeline", close_pipeline, METH_O, NULL},
    {"move_block", move_block, METH_VARARGS, NULL},
    {"multiply_slots", multiply_slots, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
