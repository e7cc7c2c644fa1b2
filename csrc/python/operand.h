/* The arrays that linear algebra reads and writes. */
#ifndef HP_PYTHON_OPERAND_H
#define HP_PYTHON_OPERAND_H

#include "python/binding.h"

/* A call with more elements goes by way of Python, which first sees whether it fits in memory. */
enum { HP_MOST_UNCHECKED_ELEMENTS = 1 << 23 };

typedef struct {
    PyObject *array; /* owned */
    hp_view view;
} hp_py_operand;

/* A converter for "O&" that cleans up after itself. It copies an array only if the core cannot read
 * it in place: unaligned, byte-swapped or of half precision. */
int hp_py_to_operand(PyObject *object, void *operand);

/* Whether it is a plain NumPy array that the core reads in place. */
bool hp_py_is_ready(PyObject *object);

/* Returns the array for a result, and makes the view describe it. `target` is an array to write
 * into, or the dtype of a new one on the host, of the view's shape. */
PyObject *hp_py_result_in(PyObject *target, hp_view *view);

#endif
