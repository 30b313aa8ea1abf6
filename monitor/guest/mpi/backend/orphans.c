#include "monitor/guest/mpi/backend/orphans.h"

#include "monitor/guest/mpi/backend/pending.h"

struct orphan {
	MPI_Request handle;
	struct mpi_request *request;
};

static struct buffer orphans;

static bool settle(struct call *call, struct orphan *orphan, bool finally)
{
	MPI_Status status;
	int arrived = 0;
	int error = REAL(Request_get_status)(orphan->handle, &arrived, &status);
	if (!arrived && !finally)
		return false;
	if (arrived)
		request_complete(call, orphan->request, &status, error);
	else
		request_abandon(call, orphan->request);
	REAL(Request_free)(&orphan->handle);
	return true;
}

/* Returns how many there are now. */
static size_t keep(const struct orphan *orphan)
{
	state_lock();
	buffer_add(&orphans, orphan, sizeof *orphan);
	size_t count = BUFFER_COUNT(&orphans, struct orphan);
	state_unlock();
	return count;
}

/* `finally` holds for those on `comm`, or without one for all. */
static void sweep(struct call *call, bool finally, const struct mpi_comm *comm)
{
	state_lock();
	struct buffer taken = orphans;
	orphans = (struct buffer){0};
	state_unlock();
	BUFFER_EACH (&taken, struct orphan, orphan)
		if (!settle(call, orphan, finally && (!comm || orphan->request->transfer.comm == comm)))
			keep(orphan);
	buffer_free(&taken);
}

void orphans_release(struct call *call, const struct mpi_comm *comm)
{
	sweep(call, true, comm);
}

/* They are looked at whenever their number has doubled. */
bool orphan_adopt(struct call *call, MPI_Request *handle)
{
	KEEP_ERRNO;
	struct mpi_request *request = handle ? request_take(HANDLE(*handle), handle) : NULL;
	if (!request)
		return false;
	if (!request->active || request->transfer.kind != KIND_POST) {
		request_abandon(call, request);
		return false;
	}
	struct orphan orphan = {*handle, request};
	*handle = MPI_REQUEST_NULL;
	request->persistent = false;
	size_t count = settle(call, &orphan, false) ? 0 : keep(&orphan);
	if (count > 1 && !(count & (count - 1)))
		sweep(call, false, NULL);
	return true;
}
