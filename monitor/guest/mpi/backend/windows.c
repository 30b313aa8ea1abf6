#include "monitor/guest/mpi/backend/windows.h"

#include <inttypes.h>

#include "monitor/guest/core/notes.h"

static struct line *define(struct line *line, const char *name, struct handle_info window)
{
	line->name = label_of(name);
	line->site = 0;
	line->comm = window.comm->label;
	pairs_add(&line->pairs, KEY_WIN, window.label);
	return line;
}

void window_made(struct call *call, MPI_Comm comm_handle, MPI_Win handle, int64_t bytes)
{
	struct mpi_comm *comm = comm_of(call, comm_handle);
	if (!comm)
		return;
	struct handle_info window = {.comm = comm, .label = labels_new(1)};
	comm_hold(comm);
	if (!(probe.mode & MODE_SUMMARY))
		note("comm %" PRIu32 " %d %" PRIu32 " %" PRId64 " %d %d 0 0", window.label, ORIGIN_WINDOW, comm->label,
		     shared_add(&comm->children, 1), comm->rank, comm->size);
	handle_keep(HANDLE_WINDOW, HANDLE(handle), window);
	pairs_add(&call->line->pairs, KEY_WIN, window.label);
	define(call_defines(call, 0), "window", window)->bytes = bytes;
}

struct handle_info window_of(struct call *call, MPI_Win handle)
{
	const struct handle_info *window = handle_find(HANDLE_WINDOW, HANDLE(handle));
	if (!window)
		return (struct handle_info){0};
	call->line->comm = window->comm->label;
	pairs_add(&call->line->pairs, KEY_WIN, window->label);
	return *window;
}

void window_forget(struct handle_info window, MPI_Win handle)
{
	handle_drop(HANDLE_WINDOW, HANDLE(handle), window.label);
	comm_release(window.comm);
}

void window_name(struct call *call, MPI_Win handle, const char *name)
{
	struct handle_info window = window_of(call, handle);
	if (window.comm)
		label_define(window.label, name);
}

struct transfer one_sided(struct call *call, enum kind kind, int64_t count, MPI_Datatype type, int rank, MPI_Win handle)
{
	struct handle_info window = window_of(call, handle);
	struct transfer transfer = with_pair(transfer_of(NOTHING, window.comm), KEY_WIN, window.label);
	if (!window.comm || (transfer.peer = comm_peer(window.comm, rank)) == NONE)
		return transfer;
	transfer.bytes = type_bytes(count, type, &transfer.type);
	transfer.kind = transfer.bytes == NONE ? NOTHING : kind;
	return transfer;
}

int32_t window_target(struct call *call, MPI_Win handle, int rank)
{
	struct handle_info window = window_of(call, handle);
	return call->line->peer = window.comm ? comm_peer(window.comm, rank) : NONE;
}

void window_lock(struct call *call, int lock_type)
{
	static uint32_t labels[2];
	bool shared = lock_type == MPI_LOCK_SHARED;
	if (!__atomic_load_n(&labels[shared], __ATOMIC_RELAXED))
		__atomic_store_n(&labels[shared], label_of(shared ? "shared" : "exclusive"), __ATOMIC_RELAXED);
	pairs_add(&call->line->pairs, KEY_LOCK, labels[shared]);
}

void window_epoch(struct call *call, MPI_Win handle, MPI_Group group, const char *name)
{
	struct handle_info window = window_of(call, handle);
	int size = 0;
	if (!window.comm || probe.mode & MODE_SUMMARY || !group || group == MPI_GROUP_NULL)
		return;
	REAL(Group_size)(group, &size);
	MPI_Group members = window.comm->numbers ? window.comm->peers : world_group;
	for (int rank = 0; rank < size; rank++) {
		int32_t peer = comm_peer(window.comm, group_rank_in(group, rank, members));
		define(call_starts(call, KIND_DEF, NONE), name, window)->peer = peer;
	}
}
