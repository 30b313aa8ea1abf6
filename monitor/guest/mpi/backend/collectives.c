#include "monitor/guest/mpi/backend/collectives.h"

static int64_t count_for(const struct amount *amount, int rank)
{
	if (!amount->count_size)
		return amount->count;
	if (!amount->counts)
		return 0;
	return amount->count_size == sizeof(int) ? ((const int *)amount->counts)[rank]
						 : ((const MPI_Count *)amount->counts)[rank];
}

static int64_t bytes_of(int64_t count, MPI_Datatype type)
{
	uint32_t label;
	int64_t bytes = count > 0 ? type_bytes(count, type, &label) : 0;
	return GREATER(bytes, 0);
}

static int64_t share(const struct amount *amount, int rank)
{
	int64_t count = count_for(amount, rank);
	return count > 0 ? bytes_of(count, amount->types ? amount->types[rank] : amount->type) : 0;
}

static int64_t total(const struct amount *amount, int ranks)
{
	if (!amount->count_size)
		return bytes_of(amount->count * ranks, amount->type);
	int64_t sum = 0;
	for (int rank = 0; rank < ranks; rank++)
		sum += amount->types ? share(amount, rank) : count_for(amount, rank);
	return amount->types ? sum : bytes_of(sum, amount->type);
}

static struct transfer part_in(struct mpi_comm *comm, int64_t given, int64_t got)
{
	struct transfer transfer = with_pair(transfer_of(comm ? KIND_COLL : NOTHING, comm), KEY_IN, got);
	transfer.bytes = given;
	return transfer;
}

/* Between two groups, the root's own group takes no further part. */
struct roles {
	struct mpi_comm *comm;
	bool root, member;
	int32_t peer;
};

static struct roles roles_in(struct call *call, int root, MPI_Comm handle)
{
	struct mpi_comm *comm = comm_of(call, handle);
	if (!comm)
		return (struct roles){0};
	if (comm->remote && root == MPI_ROOT)
		return (struct roles){comm, .root = true, .peer = world_rank};
	int32_t peer = comm_peer(comm, root);
	return (struct roles){comm, !comm->remote && root == comm->rank, peer != NONE, peer};
}

static struct transfer rooted(struct roles roles, int64_t given, int64_t got)
{
	struct transfer transfer = part_in(roles.comm, given, got);
	transfer.peer = roles.peer;
	return transfer;
}

struct transfer barrier(struct call *call, MPI_Comm handle)
{
	return part_in(comm_of(call, handle), 0, 0);
}

struct transfer broadcast(struct call *call, const struct amount *amount, int root, MPI_Comm handle)
{
	struct roles roles = roles_in(call, root, handle);
	int64_t bytes = roles.root || roles.member ? share(amount, 0) : 0;
	return rooted(roles, roles.root ? bytes : 0, roles.root ? 0 : bytes);
}

struct transfer reduction(struct call *call, const struct amount *amount, int root, MPI_Comm handle)
{
	struct roles roles = roles_in(call, root, handle);
	int64_t bytes = roles.root || roles.member ? share(amount, 0) : 0;
	return rooted(roles, roles.member ? bytes : 0, roles.root ? bytes : 0);
}

struct transfer reduction_for_all(struct call *call, const struct amount *amount, MPI_Comm handle)
{
	int64_t bytes = share(amount, 0);
	return part_in(comm_of(call, handle), bytes, bytes);
}

struct transfer exclusive_scan(struct call *call, const struct amount *amount, MPI_Comm handle)
{
	struct mpi_comm *comm = comm_of(call, handle);
	int64_t bytes = share(amount, 0);
	return part_in(comm, bytes, comm && comm->rank ? bytes : 0);
}

struct transfer reduce_scatter(struct call *call, const struct amount *amount, MPI_Comm handle)
{
	struct mpi_comm *comm = comm_of(call, handle);
	return comm ? part_in(comm, total(amount, comm->size), share(amount, comm->rank)) : part_in(NULL, 0, 0);
}

static int64_t own_share(struct roles roles, const void *buffer, const struct amount *own, const struct amount *all)
{
	if (!roles.member)
		return 0;
	return roles.root && buffer == MPI_IN_PLACE ? share(all, roles.comm->rank) : share(own, 0);
}

static int64_t all_shares(struct roles roles, const struct amount *all)
{
	return roles.root ? total(all, comm_peer_count(roles.comm)) : 0;
}

struct transfer gathering(struct call *call, const void *buffer, const struct amount *sent,
			  const struct amount *received, int root, MPI_Comm handle)
{
	struct roles roles = roles_in(call, root, handle);
	return rooted(roles, own_share(roles, buffer, sent, received), all_shares(roles, received));
}

struct transfer scattering(struct call *call, const void *buffer, const struct amount *sent,
			   const struct amount *received, int root, MPI_Comm handle)
{
	struct roles roles = roles_in(call, root, handle);
	return rooted(roles, all_shares(roles, sent), own_share(roles, buffer, received, sent));
}

struct transfer all_gather(struct call *call, const void *buffer, const struct amount *sent,
			   const struct amount *received, MPI_Comm handle)
{
	struct mpi_comm *comm = comm_of(call, handle);
	if (!comm)
		return part_in(NULL, 0, 0);
	int64_t given = buffer == MPI_IN_PLACE ? share(received, comm->rank) : share(sent, 0);
	return part_in(comm, given, total(received, comm_peer_count(comm)));
}

struct transfer all_to_all(struct call *call, const void *buffer, const struct amount *sent,
			   const struct amount *received, MPI_Comm handle)
{
	struct mpi_comm *comm = comm_of(call, handle);
	if (!comm)
		return part_in(NULL, 0, 0);
	int64_t got = total(received, comm_peer_count(comm));
	return part_in(comm, buffer == MPI_IN_PLACE ? got : total(sent, comm_peer_count(comm)), got);
}

/* At the edge of a grid, a place in the arrays has no neighbour. */
static int64_t grid_total(const struct amount *amount, MPI_Comm handle)
{
	int dimensions = 0;
	int64_t sum = 0;
	REAL(Cartdim_get)(handle, &dimensions);
	for (int dimension = 0; dimension < dimensions; dimension++) {
		int neighbours[2];
		REAL(Cart_shift)(handle, dimension, 1, &neighbours[0], &neighbours[1]);
		for (int i = 0; i < 2; i++)
			sum += neighbours[i] == MPI_PROC_NULL ? 0 : share(amount, 2 * dimension + i);
	}
	return sum;
}

struct transfer neighbour_exchange(struct call *call, const struct amount *sent, const struct amount *received,
				   MPI_Comm handle)
{
	struct mpi_comm *comm = comm_of(call, handle);
	int topology = MPI_UNDEFINED, sources = 0, targets = 0, weighted;
	if (comm)
		REAL(Topo_test)(handle, &topology);
	if (topology == MPI_CART)
		return part_in(comm, grid_total(sent, handle), grid_total(received, handle));
	if (topology == MPI_GRAPH) {
		REAL(Graph_neighbors_count)(handle, comm->rank, &sources);
		targets = sources;
	} else if (topology == MPI_DIST_GRAPH) {
		REAL(Dist_graph_neighbors_count)(handle, &sources, &targets, &weighted);
	}
	return part_in(comm, total(sent, targets), total(received, sources));
}

struct transfer neighbour_gather(struct call *call, const struct amount *sent, const struct amount *received,
				 MPI_Comm handle)
{
	struct transfer transfer = neighbour_exchange(call, sent, received, handle);
	transfer.bytes = transfer.bytes ? share(sent, 0) : 0;
	return transfer;
}
