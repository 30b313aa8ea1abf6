/* Every collective, blocking and not, on three ranks. What the standard ignores on a rank is rubbish there. */
#include "ledger.h"

#define RUBBISH ((void *)8)
#define NO_TYPE MPI_DATATYPE_NULL
#define AT_ROOT(value, otherwise) (rank == 1 ? (value) : (otherwise))
#define BOTH(name, starting, root, given, got, ...) \
	MPI_##name(__VA_ARGS__); \
	took_part(#name, root, given, got); \
	MPI_##starting(__VA_ARGS__, &request); \
	MPI_Wait(&request, IGNORE); \
	took_part(#starting, root, given, got)

static MPI_Request request;
static const int counts[] = {1, 2, 3}, places[] = {0, 64, 128, 192};

static void with_a_root(void)
{
	long own = 4L * (rank + 1);
	BOTH(Bcast, Ibcast, 1, AT_ROOT(40, 0), AT_ROOT(0, 40), in, 5, MPI_DOUBLE, 1, WORLD);
	BOTH(Reduce, Ireduce, 1, 8, AT_ROOT(8, 0), AT_ROOT(MPI_IN_PLACE, out), AT_ROOT(in, RUBBISH), 2, MPI_INT,
	     MPI_SUM, 1, WORLD);
	BOTH(Gather, Igather, 1, 8, AT_ROOT(24, 0), AT_ROOT(MPI_IN_PLACE, out), AT_ROOT(-5, 2),
	     AT_ROOT(NO_TYPE, MPI_INT), AT_ROOT(in, RUBBISH), AT_ROOT(2, -5), AT_ROOT(MPI_INT, NO_TYPE), 1, WORLD);
	BOTH(Gatherv, Igatherv, 1, own, AT_ROOT(24, 0), out, rank + 1, MPI_INT, AT_ROOT(in, RUBBISH),
	     AT_ROOT(counts, RUBBISH), AT_ROOT(places, RUBBISH), AT_ROOT(MPI_INT, NO_TYPE), 1, WORLD);
	BOTH(Scatter, Iscatter, 1, AT_ROOT(24, 0), 8, AT_ROOT(out, RUBBISH), AT_ROOT(2, -5), AT_ROOT(MPI_INT, NO_TYPE),
	     in, 2, MPI_INT, 1, WORLD);
	BOTH(Scatterv, Iscatterv, 1, AT_ROOT(24, 0), own, AT_ROOT(out, RUBBISH), AT_ROOT(counts, RUBBISH),
	     AT_ROOT(places, RUBBISH), AT_ROOT(MPI_INT, NO_TYPE), AT_ROOT(MPI_IN_PLACE, in), AT_ROOT(-5, rank + 1),
	     AT_ROOT(NO_TYPE, MPI_INT), 1, WORLD);
}

static void among_all(void)
{
	long own = 4L * (rank + 1);
	int same[] = {rank + 1, rank + 1, rank + 1}, ones[] = {1, 1, 1};
	MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_DOUBLE}, mine[] = {types[rank], types[rank], types[rank]};
	BOTH(Barrier, Ibarrier, -1, 0, 0, WORLD);
	BOTH(Allreduce, Iallreduce, -1, 12, 12, MPI_IN_PLACE, in, 3, MPI_INT, MPI_MAX, WORLD);
	BOTH(Scan, Iscan, -1, 4, 4, out, in, 1, MPI_INT, MPI_SUM, WORLD);
	BOTH(Exscan, Iexscan, -1, 4, rank ? 4 : 0, out, in, 1, MPI_INT, MPI_SUM, WORLD);
	BOTH(Reduce_scatter, Ireduce_scatter, -1, 24, own, out, in, counts, MPI_INT, MPI_SUM, WORLD);
	BOTH(Reduce_scatter_block, Ireduce_scatter_block, -1, 24, 8, out, in, 2, MPI_INT, MPI_SUM, WORLD);
	BOTH(Allgather, Iallgather, -1, 8, 24, out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
	BOTH(Allgatherv, Iallgatherv, -1, own, 24, MPI_IN_PLACE, -5, NO_TYPE, in, counts, places, MPI_INT, WORLD);
	BOTH(Alltoall, Ialltoall, -1, 24, 24, MPI_IN_PLACE, -5, NO_TYPE, in, 2, MPI_INT, WORLD);
	BOTH(Alltoallv, Ialltoallv, -1, 24, 3 * own, out, counts, places, MPI_INT, in, same, places, MPI_INT, WORLD);
	BOTH(Alltoallv, Ialltoallv, -1, 12, 12, MPI_IN_PLACE, RUBBISH, RUBBISH, NO_TYPE, in, ones, places, MPI_INT,
	     WORLD);
	BOTH(Alltoallw, Ialltoallw, -1, 11, ((long[]){3, 6, 24})[rank], out, ones, places, types, in, ones, places,
	     mine, WORLD);
}

/* A row of three, whose ends have one neighbour; and a graph in which rank 0 feeds the others. */
static void among_neighbours(void)
{
	MPI_Comm row, fan;
	long sides = rank == 1 ? 2 : 1;
	int twos[] = {2, 2}, others[] = {1, 2}, first[] = {0};
	MPI_Aint addresses[] = {0, 64};
	MPI_Datatype types[] = {MPI_INT, MPI_INT};
	MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &row);
	BOTH(Neighbor_allgather, Ineighbor_allgather, -1, 8, 8 * sides, out, 2, MPI_INT, in, 2, MPI_INT, row);
	BOTH(Neighbor_allgatherv, Ineighbor_allgatherv, -1, 8, 8 * sides, out, 2, MPI_INT, in, twos, places, MPI_INT,
	     row);
	BOTH(Neighbor_alltoallw, Ineighbor_alltoallw, -1, 8 * sides, 8 * sides, out, twos, addresses, types, in, twos,
	     addresses, types, row);
	MPI_Dist_graph_create_adjacent(WORLD, rank > 0, first, twos, rank ? 0 : 2, others, twos, MPI_INFO_NULL, 0,
				       &fan);
	BOTH(Neighbor_alltoall, Ineighbor_alltoall, -1, rank ? 0 : 16, rank ? 8 : 0, out, 2, MPI_INT, in, 2, MPI_INT,
	     fan);
	BOTH(Neighbor_alltoallv, Ineighbor_alltoallv, -1, rank ? 0 : 12, 4L * rank, out, others, places, MPI_INT, in,
	     &rank, places, MPI_INT, fan);
}

int main(void)
{
	begin();
	with_a_root();
	among_all();
	among_neighbours();
	MPI_Finalize();
}
