#include "python/binding.h"

PyMethodDef hp_py_system_methods[] = {{NULL, NULL, 0, NULL}};
