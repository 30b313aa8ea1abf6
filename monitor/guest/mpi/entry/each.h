/* Expands the generated rows with whichever of their macros are defined. Meant to be included more than once. */
#ifndef FUNCTION
#define FUNCTION(name, base, arguments, fortran_arguments, typed)
#endif
#ifndef C_ENTRIES
#define C_ENTRIES(name, parameters, arguments)
#endif
#ifndef FORTRAN_ENTRIES
#define FORTRAN_ENTRIES(name, lower_name, parameters, arguments)
#endif
#ifndef CPTR_ENTRY
#define CPTR_ENTRY(name, lower_name, parameters, arguments)
#endif
#include "mpi/functions.h"
#undef FUNCTION
#undef C_ENTRIES
#undef FORTRAN_ENTRIES
#undef CPTR_ENTRY
