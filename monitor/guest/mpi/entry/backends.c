/* The MPIs that this build found. */
#include "monitor/guest/mpi/entry/entry.h"

#define DECLARE(flavor) extern const struct backend backend_##flavor;
#define POINT_TO(flavor) &backend_##flavor,

FLAVORS(DECLARE)
const struct backend *const backends[] = {FLAVORS(POINT_TO) NULL};
