#include "monitor/guest/mpi/backend/io.h"

#include "monitor/guest/core/notes.h"
#include "monitor/guest/mpi/backend/requests.h"

void file_opened(struct call *call, MPI_Comm comm, const char *name, MPI_File handle)
{
	const struct mpi_comm *members = comm_of(call, comm);
	handle_keep(HANDLE_FILE, HANDLE(handle),
		    (struct handle_info){.label = labels_of(&name, 1), .comm_label = members ? members->label : 0});
	file_of(call, handle);
}

uint32_t file_of(struct call *call, MPI_File handle)
{
	const struct handle_info *file = handle_find(HANDLE_FILE, HANDLE(handle));
	if (!file)
		return 0;
	pairs_add(&call->line->pairs, KEY_FILE, file->label);
	call->line->comm = file->comm_label;
	return file->label;
}

void file_closing(struct call *call, const MPI_File *handle)
{
	if (handle)
		handle_drop(HANDLE_FILE, HANDLE(*handle), file_of(call, *handle));
}

/* NULL if the call has none, or it has been flushed. */
static struct line *io_line(struct call *call)
{
	struct live_track *track = call->track;
	uint64_t place = call->ordinal + 1 - track->ordinal;
	struct line *line = place < track->count && call_is_detailed(call) ? &track->live->lines[place] : NULL;
	return line && line->kind == KIND_IO ? line : NULL;
}

static void remember_read(struct mpi_request *request, const struct line *line)
{
	KEEP_ERRNO;
	request->read = malloc(sizeof *line);
	if (request->read)
		*request->read = *line;
}

struct mpi_request *file_transfer(struct call *call, bool writes, int64_t count, MPI_Datatype type, MPI_File handle,
				  bool has_request)
{
	uint32_t file = file_of(call, handle), unused;
	struct transfer transfer = with_pair(transfer_of(KIND_IO, NULL), KEY_FILE, file);
	transfer.bytes = type_bytes(count, type, &unused);
	if (!file || transfer.bytes == NONE)
		return NULL;
	struct mpi_request *request = has_request ? request_begin(call, &transfer) : NULL;
	if (!has_request)
		transfer_begin(call, &transfer);
	struct line *line = io_line(call);
	if (line)
		pairs_add(&line->pairs, KEY_OP, label_of(writes ? "write" : "read"));
	if (line && request && !writes)
		remember_read(request, line);
	return request;
}

void file_was_read(struct call *call, const MPI_Status *status)
{
	struct line *line = call_is_detailed(call) ? io_line(call) : call->line;
	if (line && line->bytes > status_bytes(status))
		line->bytes = status_bytes(status);
}
