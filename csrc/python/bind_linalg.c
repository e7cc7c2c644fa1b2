#include "python/binding.h"

PyMethodDef hp_py_linalg_methods[] = {{NULL, NULL, 0, NULL}};
