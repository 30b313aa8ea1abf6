/* A routine's name as its author would write it. */
#pragma once

#include "monitor/base/routine.h"

/* Demangled, without parameters, a return type, or the suffix of a compiler's clone. NULL if it cannot be demangled.
 * A name that may be Fortran's loses its last underscore. */
const struct word *routine_of_symbol(const char *symbol, bool may_be_fortran);

/* Demangled, and without parameters or a version. */
const struct word *function_of_symbol(const char *symbol);
