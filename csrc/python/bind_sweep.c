#include "python/binding.h"

PyMethodDef hp_py_sweep_methods[] = {{NULL, NULL, 0, NULL}};
