#include "monitor/guest/mpi/backend/waits.h"

#include "monitor/guest/core/notes.h"
#include "monitor/guest/mpi/backend/pending.h"

static bool make_room(struct mpi_wait *wait, size_t count, size_t status_count)
{
	KEEP_ERRNO;
	wait->memory = malloc(count * sizeof *wait->awaited + status_count * sizeof *wait->statuses);
	if (!wait->memory) {
		note_no_memory();
		return false;
	}
	wait->awaited = wait->memory;
	wait->statuses = (MPI_Status *)(wait->awaited + count);
	return true;
}

static struct mpi_request *take(const struct mpi_wait *wait, int i)
{
	MPI_Request handle = wait->awaited[i].handle;
	return handle == MPI_REQUEST_NULL ? NULL : request_take(HANDLE(handle), &wait->handles[i]);
}

/* Until the call returns, its line has the count and the range of its requests, unless some have no lines. */
static void show_requests(struct mpi_wait *wait, struct call *call)
{
	int64_t count = 0, first = INT64_MAX, last = 0;
	for (const struct awaited *each = wait->awaited; each < wait->awaited + wait->count; each++) {
		const struct mpi_request *request = each->request;
		if (request ? !request->active || request->transfer.kind == NOTHING : each->handle == MPI_REQUEST_NULL)
			continue;
		if (!request || !request->number || request->transfer.kind == KIND_CALL || request->twin)
			return;
		count++;
		first = LESSER(first, request->number);
		last = GREATER(last, request->number);
	}
	wait->shown = count;
	if (count)
		call->line->pairs = (struct pairs){{KEY_AWAITS, KEY_FIRST, KEY_LAST}, {count, first, last}};
}

/* An error may have come after them. */
static void hide_requests(struct pairs *pairs)
{
	*pairs = (struct pairs){{pairs->keys[EVENT_VALUES - 1]}, {pairs->values[EVENT_VALUES - 1]}};
}

MPI_Status *wait_begin(struct mpi_wait *wait, struct call *call, int count, const MPI_Request *handles,
		       MPI_Status *statuses, unsigned form)
{
	bool ignored = statuses == MPI_STATUS_IGNORE;
	wait_of_few(wait, 0, handles, wait->few_statuses);
	size_t status_count = !ignored ? 0 : form & WAIT_ONE_STATUS ? 1 : (size_t)count;
	if (!handles || count <= 0 || (count > WAIT_FEW && !make_room(wait, (size_t)count, status_count)))
		return statuses;
	wait->count = count;
	if (!ignored)
		wait->statuses = statuses;
	/* A poll looks up only what has completed, unless another thread could be given those handles meanwhile. */
	bool early = form & WAIT_BLOCKS_FOR_ALL || mpi_threaded;
	for (int i = 0; i < count; i++) {
		wait->awaited[i].handle = handles[i];
		wait->awaited[i].request = early ? take(wait, i) : NULL;
	}
	if (count == 1 && wait->awaited->request)
		waits_for(call, &wait->awaited->request->transfer);
	if (form & WAIT_BLOCKS_FOR_ALL)
		show_requests(wait, call);
	return wait->statuses;
}

static void complete(struct mpi_wait *wait, struct call *call, int i, const MPI_Status *status, int error)
{
	struct awaited *awaited = &wait->awaited[i];
	if (error && wait->handles[i] != MPI_REQUEST_NULL && !was_delivered(error))
		return;
	struct mpi_request *request = awaited->request ? awaited->request : take(wait, i);
	awaited->request = NULL;
	if (!request)
		return;
	request->persistent &= wait->handles[i] != MPI_REQUEST_NULL; /* Open MPI frees one that has failed */
	request_complete(call, request, status, error);
}

void wait_end(struct mpi_wait *wait, struct call *call, int result, int done, const int *indices)
{
	bool in_status = UNLIKELY(result) && error_class(result) == MPI_ERR_IN_STATUS;
	if (wait->shown)
		hide_requests(&call->line->pairs);
	if (in_status && !indices)
		done = wait->count;
	call->fruitless = !done;
	for (int k = 0; k < done && k < wait->count; k++) {
		int i = indices ? indices[k] : k;
		if (i >= 0 && i < wait->count)
			complete(wait, call, i, &wait->statuses[k], in_status ? wait->statuses[k].MPI_ERROR : result);
	}
	for (int i = wait->count; i--;)
		if (wait->awaited[i].request)
			request_return(wait->awaited[i].request);
	if (wait->memory)
		free(wait->memory);
}
