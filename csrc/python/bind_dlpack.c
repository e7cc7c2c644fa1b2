/* DLPack 1.0 and its unversioned forerunner: tensors lent to other libraries, and borrowed from
 * them. The Python side has negotiated devices and streams. */
#include "python/memory.h"

#include <stdlib.h>

typedef struct {
    void *data;
    int32_t device_type, device_id;
    int32_t ndim;
    uint8_t type_code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* strides count elements; NULL means C order */
    uint64_t byte_offset;
} tensor;

typedef struct plain_tensor {
    tensor tensor;
    void *context;
    void (*deleter)(struct plain_tensor *);
} plain_tensor;

typedef struct versioned_tensor {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct versioned_tensor *);
    uint64_t flags;
    tensor tensor;
} versioned_tensor;

static const char plain_name[] = "dltensor", versioned_name[] = "dltensor_versioned";

/* Lending */

typedef struct {
    plain_tensor plain; /* the consumer gets one of these two */
    versioned_tensor versioned;
    PyObject *memory;
    int64_t shape[HP_MAX_DIMS], strides[HP_MAX_DIMS];
} loan;

/* Releases a lent tensor. The consumer may call it on any thread, with or without the GIL, and even
 * after Python has ended. */
static void end_loan(loan *self) {
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(self->memory);
        PyGILState_Release(state);
    }
    free(self);
}

static void end_plain_loan(plain_tensor *lent) {
    end_loan(lent->context);
}

static void end_versioned_loan(versioned_tensor *lent) {
    end_loan(lent->context);
}

/* Ends the loan of a capsule that nobody took. A consumer renames the capsule, and then ends the
 * loan itself. */
static void destroy_unused(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, plain_name))
        end_plain_loan(PyCapsule_GetPointer(capsule, plain_name));
    else if (PyCapsule_IsValid(capsule, versioned_name))
        end_versioned_loan(PyCapsule_GetPointer(capsule, versioned_name));
}

static void describe(const hp_view *view, loan *self, tensor *lent) {
    const int size = hp_dtype_size(view->dtype);
    lent->data = hp_view_is_empty(view) ? NULL : hp_host_address(view->buffer);
    lent->ndim = view->ndim;
    lent->bits = (uint8_t)(8 * size);
    lent->lanes = 1;
    lent->shape = self->shape;
    lent->strides = self->strides;
    for (int axis = 0; axis < view->ndim; axis++) {
        self->shape[axis] = view->shape[axis];
        self->strides[axis] = view->strides[axis] / size;
    }
}

static PyObject *lend(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *resident = NULL;
    hp_view view;
    tensor lent = {0};
    int is_versioned = 0, flags = 0;
    if (!PyArg_ParseTuple(arguments, "O!(ii)bpi", &PyTuple_Type, &resident, &lent.device_type,
                          &lent.device_id, &lent.type_code, &is_versioned, &flags) ||
        !hp_py_to_view(resident, &view))
        return NULL;
    loan *self = malloc(sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    describe(&view, self, &lent);
    self->plain = (plain_tensor){lent, self, end_plain_loan};
    self->versioned = (versioned_tensor){1, 0, self, end_versioned_loan, flags, lent};
    self->memory = Py_NewRef(PyTuple_GetItem(resident, 0));
    /* The borrower's work may still be queued when it lets go. Freeing waits for that, and the pool
     * would not. */
    ((hp_memory *)PyCapsule_GetPointer(self->memory, HP_MEMORY_CAPSULE))->buffer.bytes = 0;
    PyObject *capsule = is_versioned
                            ? PyCapsule_New(&self->versioned, versioned_name, destroy_unused)
                            : PyCapsule_New(&self->plain, plain_name, destroy_unused);
    if (!capsule)
        end_loan(self);
    return capsule;
}

/* Borrowing */

static void give_back_plain(void *borrowed) {
    plain_tensor *self = borrowed;
    if (self->deleter)
        self->deleter(self);
}

static void give_back_versioned(void *borrowed) {
    versioned_tensor *self = borrowed;
    if (self->deleter)
        self->deleter(self);
}

static bool has_shape(const tensor *borrowed) {
    bool is_valid = borrowed->ndim >= 0 && borrowed->ndim <= HP_MAX_DIMS;
    for (int axis = 0; is_valid && axis < borrowed->ndim; axis++)
        is_valid = borrowed->shape[axis] >= 0;
    if (!is_valid)
        PyErr_Format(PyExc_BufferError, "a tensor must have 0 to %d axes, of no negative length",
                     HP_MAX_DIMS);
    return is_valid;
}

/* Takes ownership of a borrowed tensor, and describes it for Python. `flags` is NULL for a tensor
 * with no version. */
static PyObject *take_over(const tensor *borrowed, const uint64_t *flags, hp_memory memory) {
    memory.buffer = (hp_buffer){.handle = borrowed->data, .offset = (int64_t)borrowed->byte_offset};
    PyObject *capsule = hp_py_wrap_memory(memory);
    PyObject *shape =
        capsule && has_shape(borrowed) ? hp_py_tuple_of(borrowed->shape, borrowed->ndim) : NULL;
    PyObject *strides = !shape              ? NULL
                        : borrowed->strides ? hp_py_tuple_of(borrowed->strides, borrowed->ndim)
                                            : Py_NewRef(Py_None);
    PyObject *result = NULL;
    if (strides)
        result =
            Py_BuildValue("OK(ii)(iii)OON", capsule,
                          (unsigned long long)(uintptr_t)borrowed->data + borrowed->byte_offset,
                          borrowed->device_type, borrowed->device_id, borrowed->type_code,
                          borrowed->bits, borrowed->lanes, shape, strides,
                          flags ? PyLong_FromUnsignedLongLong(*flags) : Py_NewRef(Py_None));
    Py_XDECREF(capsule);
    Py_XDECREF(shape);
    Py_XDECREF(strides);
    return result;
}

static PyObject *borrow(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsule = NULL;
    hp_memory memory = {0};
    if (!PyArg_ParseTuple(arguments, "OO&", &capsule, hp_py_to_device, &memory.device))
        return NULL;
    if (PyCapsule_IsValid(capsule, plain_name)) {
        const plain_tensor *plain = memory.loan = PyCapsule_GetPointer(capsule, plain_name);
        memory.give_back = give_back_plain;
        PyCapsule_SetName(capsule, "used_dltensor");
        return take_over(&plain->tensor, NULL, memory);
    }
    if (!PyCapsule_IsValid(capsule, versioned_name))
        return PyErr_Format(PyExc_BufferError, "__dlpack__ gave %R, not a new tensor", capsule);
    const versioned_tensor *versioned = memory.loan = PyCapsule_GetPointer(capsule, versioned_name);
    const unsigned major = versioned->major;
    memory.give_back = give_back_versioned;
    PyCapsule_SetName(capsule, "used_dltensor_versioned");
    if (major == 1)
        return take_over(&versioned->tensor, &versioned->flags, memory);
    give_back_versioned(memory.loan); /* the deleter is all that other versions have in common */
    return PyErr_Format(PyExc_BufferError, "hpdev reads DLPack 1, and this tensor is DLPack %u",
                        major);
}

PyMethodDef hp_py_dlpack_methods[] = {
    {"lend", lend, METH_VARARGS, NULL},
    {"borrow", borrow, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
