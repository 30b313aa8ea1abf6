/* The generated wrappers, and the one symbol that a backend shows. */
#include "monitor/guest/core/parcel.h"
#include "monitor/guest/mpi/backend/collectives.h"
#include "monitor/guest/mpi/backend/io.h"
#include "monitor/guest/mpi/backend/links.h"
#include "monitor/guest/mpi/backend/orphans.h"
#include "monitor/guest/mpi/backend/waits.h"
#include "monitor/guest/mpi/backend/windows.h"
#include "monitor/guest/mpi/backend/world.h"
#include "monitor/guest/mpi/launcher/store.h"

#define WAIT(count, handles, statuses, form) \
	struct mpi_wait wait; \
	(statuses) = wait_begin(&wait, call, count, handles, statuses, form)

#include "wrappers.h"
/* It falls back on those. */
#include "monitor/guest/mpi/backend/shortcuts.h"

const struct backend BACKEND = {real_bind, {WRAPPERS}};
