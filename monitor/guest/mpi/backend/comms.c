#include "monitor/guest/mpi/backend/comms.h"

#include <inttypes.h>

#include "monitor/guest/core/notes.h"
#include "monitor/guest/mpi/backend/links.h"

MPI_Group world_group;
int world_rank;

int group_rank_in(MPI_Group from, int rank, MPI_Group to)
{
	int found = MPI_UNDEFINED;
	if (to)
		REAL(Group_translate_ranks)(from, 1, &rank, to, &found);
	return found;
}

/* One rank at a time, as they are used: Open MPI takes the square of the size to translate them all. */
int32_t comm_peer_slowly(struct mpi_comm *comm, int rank)
{
	int32_t number = __atomic_load_n(&comm->numbers[rank], __ATOMIC_RELAXED);
	if (!number) {
		int found = group_rank_in(comm->peers, rank, world_group);
		number = (found == MPI_UNDEFINED ? PEER_FOREIGN + rank : found) + 1;
		__atomic_store_n(&comm->numbers[rank], number, __ATOMIC_RELAXED);
	}
	return number - 1;
}

void comm_destroy(struct mpi_comm *comm)
{
	if (comm->numbers)
		REAL(Group_free)(&comm->peers);
	free(comm->numbers);
	free(comm);
}

static struct mpi_comm *describe(MPI_Comm handle, bool in_world_order)
{
	KEEP_ERRNO;
	struct mpi_comm *comm = calloc(1, sizeof *comm);
	int inter;
	if (!comm || REAL(Comm_test_inter)(handle, &inter) != MPI_SUCCESS) {
		free(comm);
		return NULL;
	}
	REAL(Comm_rank)(handle, &comm->rank);
	REAL(Comm_size)(handle, &comm->size);
	if (inter)
		REAL(Comm_remote_size)(handle, &comm->remote);
	if (!in_world_order) {
		comm->numbers = calloc((size_t)comm_peer_count(comm), sizeof *comm->numbers);
		if (!comm->numbers) {
			free(comm);
			return NULL;
		}
		(inter ? REAL(Comm_remote_group) : REAL(Comm_group))(handle, &comm->peers);
	}
	comm->label = labels_new(1);
	comm->holders = 1;
	return comm;
}

static void define(struct call *call, const struct mpi_comm *comm)
{
	struct line *line = call_defines(call, label_of("comm"));
	line->comm = comm->label;
	pairs_add(&line->pairs, KEY_RANK, comm->rank);
	pairs_add(&line->pairs, KEY_SIZE, comm->size);
	if (comm->remote) {
		pairs_add(&line->pairs, KEY_REMOTE, comm->remote);
		pairs_add(&line->pairs, KEY_SIDE, 0);
	}
}

/* Of two groups in one world, side 0 is the one whose first member comes first there. */
static int side_by_leaders(struct mpi_comm *comm, MPI_Comm handle)
{
	MPI_Group own;
	if (!comm->remote || REAL(Comm_group)(handle, &own) != MPI_SUCCESS)
		return 0;
	int side = group_rank_in(own, 0, world_group) > comm_peer(comm, 0);
	REAL(Group_free)(&own);
	return side;
}

struct mpi_comm *comm_add(struct call *call, MPI_Comm handle, MPI_Comm like, enum origin origin,
			  const struct mpi_comm *parent, uint64_t key)
{
	bool same_ranks = origin == ORIGIN_WORLD || (handle != like && parent && !parent->numbers);
	struct mpi_comm *comm = describe(like, same_ranks);
	if (!comm) {
		note_no_memory();
		return NULL;
	}
	if (!(probe.mode & MODE_SUMMARY))
		note("comm %" PRIu32 " %d %" PRIu32 " %" PRIu64 " %d %d %d %d", comm->label, origin,
		     parent ? parent->label : 0, key, comm->rank, comm->size, comm->remote,
		     origin == ORIGIN_GROUP ? side_by_leaders(comm, like) : 0);
	handle_keep(HANDLE_COMM, HANDLE(handle), (struct handle_info){.comm = comm, .label = comm->label});
	define(call, comm);
	return comm;
}

void comm_copied(struct call *call, MPI_Comm parent_handle, MPI_Comm copy)
{
	struct mpi_comm *parent = comm_of(call, parent_handle);
	if (parent)
		comm_add(call, copy, parent_handle, ORIGIN_CHILD, parent, (uint64_t)shared_add(&parent->children, 1));
}

static int leader_in(MPI_Comm child, MPI_Comm parent)
{
	MPI_Group inner, outer;
	REAL(Comm_group)(child, &inner);
	REAL(Comm_group)(parent, &outer);
	int leader = group_rank_in(inner, 0, outer);
	REAL(Group_free)(&inner);
	REAL(Group_free)(&outer);
	return leader;
}

/* One call may make several children. Their first members tell them apart; between two groups only colours can. */
void comm_derived(struct call *call, MPI_Comm parent_handle, MPI_Comm child, int colour)
{
	struct mpi_comm *parent = comm_of(call, parent_handle);
	if (!parent)
		return;
	uint64_t turn = (uint64_t)shared_add(&parent->children, 1);
	if (child != MPI_COMM_NULL)
		comm_add(call, child, child, ORIGIN_CHILD, parent,
			 turn << 32 | (uint32_t)(parent->remote ? colour : leader_in(child, parent_handle)));
}

/* Frees the group. False if a member is not in `within`. */
static bool hash_members(MPI_Group group, MPI_Group within, uint64_t *hash)
{
	int size = 0;
	bool inside = true;
	REAL(Group_size)(group, &size);
	*hash = (uint64_t)size;
	for (int rank = 0; rank < size; rank++) {
		int found = group_rank_in(group, rank, within);
		inside &= found != MPI_UNDEFINED;
		*hash = hash_with(*hash, (uint64_t)found);
	}
	REAL(Group_free)(&group);
	return inside;
}

static bool hash_groups(MPI_Comm handle, MPI_Group within, uint64_t *hash)
{
	MPI_Group group;
	int inter = 0;
	uint64_t other = 0;
	if (REAL(Comm_group)(handle, &group) != MPI_SUCCESS)
		return false;
	bool inside = hash_members(group, within, hash);
	REAL(Comm_test_inter)(handle, &inter);
	if (inter && REAL(Comm_remote_group)(handle, &group) == MPI_SUCCESS)
		inside &= hash_members(group, within, &other);
	*hash += other;
	return inside;
}

void comm_gathered(struct call *call, const struct mpi_comm *parent, MPI_Comm handle, uint64_t tag)
{
	uint64_t members = 0;
	if (handle == MPI_COMM_NULL)
		return;
	hash_groups(handle, parent && parent->numbers ? parent->peers : world_group, &members);
	comm_add(call, handle, handle, ORIGIN_GROUP, parent, hash_with(members, tag));
}

void comm_bridged(struct call *call, MPI_Comm local, int leader, MPI_Comm bridge, int tag)
{
	uint64_t members = 0;
	if (hash_groups(bridge, world_group, &members)) {
		comm_of(call, local);
		comm_add(call, bridge, bridge, ORIGIN_GROUP, NULL, members);
	} else {
		link_made(call, local, leader, bridge, ROLE_EITHER, (uint64_t)tag);
	}
}

/* MPI_COMM_SELF, or one from a call that this build does not know. */
struct mpi_comm *comm_meet(struct call *call, MPI_Comm handle)
{
	uint64_t members = 0;
	if (!world_group || !comm_is_plausible(handle))
		return NULL;
	hash_groups(handle, world_group, &members);
	return comm_add(call, handle, handle, ORIGIN_GROUP, NULL, ~members);
}

void comm_name(struct call *call, MPI_Comm handle, const char *name)
{
	struct mpi_comm *comm = comm_of(call, handle);
	if (comm)
		label_define(comm->label, name);
}

void comm_forget(struct mpi_comm *comm, MPI_Comm handle)
{
	if (!comm)
		return;
	handle_drop(HANDLE_COMM, HANDLE(handle), comm->label);
	comm_release(comm);
}
