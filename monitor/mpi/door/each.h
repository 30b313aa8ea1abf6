/* Expands the generated rows with whichever of their macros are defined. Meant to be included more than once. */
#ifndef FUNCTION
#define FUNCTION(name, base, arguments, fortran_arguments, typed)
#endif
#ifndef C_DOORS
#define C_DOORS(name, parameters, arguments)
#endif
#ifndef FORTRAN_DOORS
#define FORTRAN_DOORS(name, lower_name, parameters, arguments)
#endif
#ifndef CPTR_DOOR
#define CPTR_DOOR(name, lower_name, parameters, arguments)
#endif
#include "mpi/functions.h"
#undef FUNCTION
#undef C_DOORS
#undef FORTRAN_DOORS
#undef CPTR_DOOR
