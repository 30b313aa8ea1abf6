/* A message round each kind of communicator, on four ranks. A tag under 100 is used on just one communicator. */
#include "ledger.h"

/* `nodes` lists the members in the order of their ranks. */
static void ring_on(MPI_Comm comm, int tag, int count, const int *nodes)
{
	int own, members;
	MPI_Request requests[2];
	MPI_Comm_rank(comm, &own);
	MPI_Comm_size(comm, &members);
	CLAIM(members == count && nodes[own] == rank);
	MPI_Irecv(in, 100, MPI_BYTE, MPI_ANY_SOURCE, tag, comm, &requests[0]);
	MPI_Isend(out, tag, MPI_BYTE, (own + 1) % count, tag, comm, &requests[1]);
	if (tag == 1)
		MPI_Comm_set_name(comm, "back wards");
	MPI_Comm_free(&comm);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	sent(nodes[(own + 1) % count], tag, tag);
	received(nodes[(own + count - 1) % count], tag, tag);
}

static const int in_order[] = {0, 1, 2, 3};

static void copies_and_splits(void)
{
	MPI_Comm comm, copy;
	MPI_Request request;
	MPI_Comm_split(WORLD, 0, -rank, &comm);
	MPI_Comm_idup(comm, &copy, &request);
	MPI_Wait(&request, IGNORE);
	ring_on(comm, 1, 4, (int[]){3, 2, 1, 0});
	ring_on(copy, 2, 4, (int[]){3, 2, 1, 0});
	MPI_Comm_split(WORLD, rank % 2, 0, &comm);
	ring_on(comm, 3 + rank % 2, 2, (int[]){rank % 2, rank % 2 + 2});
	MPI_Comm_split(WORLD, rank ? 7 : MPI_UNDEFINED, 0, &comm);
	if (rank)
		ring_on(comm, 5, 3, in_order + 1);
	for (int tag = 6; tag <= 7; tag++) {
		MPI_Comm_dup(WORLD, &comm);
		ring_on(comm, tag, 4, in_order);
	}
	MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
	int sharers;
	MPI_Comm_size(comm, &sharers);
	ring_on(comm, 8 + rank / sharers, sharers, in_order + rank / sharers * sharers);
}

static void from_groups(void)
{
	MPI_Group all, pair;
	MPI_Comm comm;
	int nodes[] = {rank | 1, rank & 2};
	MPI_Comm_group(WORLD, &all);
	MPI_Group_incl(all, 2, nodes, &pair);
	MPI_Comm_create(WORLD, pair, &comm);
	ring_on(comm, 10 + rank / 2, 2, nodes);
	for (int tag = 12; rank < 2 && tag <= 13; tag++) {
		MPI_Comm_create_group(WORLD, pair, 0, &comm);
		ring_on(comm, tag, 2, nodes);
	}
}

static void topologies(void)
{
	MPI_Comm grid, comm;
	MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){0, 0}, 0, &grid);
	MPI_Cart_sub(grid, (int[]){1, 0}, &comm);
	ring_on(comm, 20 + rank % 2, 2, (int[]){rank % 2, rank % 2 + 2});
	ring_on(grid, 22, 4, in_order);
	MPI_Graph_create(WORLD, 3, (int[]){1, 3, 4}, (int[]){1, 0, 2, 1}, 0, &comm);
	if (rank < 3)
		ring_on(comm, 23, 3, in_order);
	MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, &size, 1, &next, &size, MPI_INFO_NULL, 0, &comm);
	ring_on(comm, 24, 4, in_order);
}

static void across(MPI_Comm inter, int remote_rank, int tag)
{
	MPI_Sendrecv(out, tag, MPI_BYTE, remote_rank, tag, in, 100, MPI_BYTE, MPI_ANY_SOURCE, tag, inter, IGNORE);
	sent(rank ^ 1, tag, tag);
	received(rank ^ 1, tag, tag);
}

/* The even ranks face the odd ones. */
static void two_groups(void)
{
	MPI_Comm half, inter, comm;
	MPI_Comm_split(WORLD, rank % 2, 0, &half);
	MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 99, &inter);
	across(inter, rank / 2, 30);
	MPI_Comm_dup(inter, &comm);
	across(comm, rank / 2, 31);
	MPI_Comm_split(inter, rank / 2, 0, &comm);
	across(comm, 0, 32 + rank / 2);
	int root = rank % 2 ? 1 : rank == 2 ? MPI_ROOT : MPI_PROC_NULL;
	MPI_Bcast(in, 5, MPI_INT, root, inter);
	took_part("Bcast", rank ? 2 : -1, rank == 2 ? 20 : 0, rank % 2 ? 20 : 0);
	MPI_Gather(out, 3, MPI_INT, in, 3, MPI_INT, root, inter);
	took_part("Gather", rank ? 2 : -1, rank % 2 ? 12 : 0, rank == 2 ? 24 : 0);
	MPI_Intercomm_merge(inter, !(rank % 2), &comm);
	ring_on(comm, 34, 4, (int[]){1, 3, 0, 2});
}

int main(void)
{
	begin();
	copies_and_splits();
	from_groups();
	topologies();
	two_groups();
	MPI_Finalize();
}
