/* The generated wrappers, and the one symbol that a backend shows. */
#include "monitor/mpi/collectives.h"
#include "monitor/mpi/io.h"
#include "monitor/mpi/links.h"
#include "monitor/mpi/orphans.h"
#include "monitor/mpi/store/store.h"
#include "monitor/mpi/waits.h"
#include "monitor/mpi/windows.h"
#include "monitor/mpi/world.h"
#include "monitor/probe/parcel.h"

#define WAIT(count, handles, statuses, form) \
	struct wait wait; \
	(statuses) = wait_begin(&wait, call, count, handles, statuses, form)

#include "wrappers.h"

const struct backend BACKEND = {real_bind, {WRAPPERS}};
