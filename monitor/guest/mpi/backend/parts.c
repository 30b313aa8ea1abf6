/* Parts go up a tree, a parcel at a time. A rank hears one child at a time, and holds one parcel. */
#include "monitor/guest/core/parcel.h"
#include "monitor/guest/mpi/backend/collect.h"

enum { TAG_GO, TAG_PARCEL, TAG_END };

struct route {
	MPI_Comm comm;
	int rank;
	const char *folder;
	int whole;
};

static bool pass_on(const struct parcel *parcel, void *context)
{
	struct route *route = context;
	if (route->rank)
		return REAL(Ssend)(parcel, (int)parcel_size(parcel), MPI_BYTE, tree_parent(route->rank), TAG_PARCEL,
				   route->comm) == MPI_SUCCESS;
	if (route->whole && !parcel_store(parcel, (void *)route->folder)) {
		probe_say("cannot write in %s: %m; the other hosts keep their parts", route->folder);
		route->whole = false;
	}
	return true;
}

static void relay(struct route *route, int child, struct parcel *room)
{
	MPI_Status status;
	REAL(Send)(NULL, 0, MPI_BYTE, child, TAG_GO, route->comm);
	while (REAL(Recv)(room, sizeof *room, MPI_BYTE, child, MPI_ANY_TAG, route->comm, &status) == MPI_SUCCESS &&
	       status.MPI_TAG == TAG_PARCEL)
		route->whole &= pass_on(room, route);
}

bool parts_send(MPI_Comm comm, bool away, const char *folder)
{
	static struct parcel room;
	struct route route = {.comm = comm, .folder = folder, .whole = true};
	int size = 1, all_whole = false;
	REAL(Comm_rank)(comm, &route.rank);
	REAL(Comm_size)(comm, &size);
	if (route.rank)
		REAL(Recv)(NULL, 0, MPI_BYTE, tree_parent(route.rank), TAG_GO, comm, MPI_STATUS_IGNORE);
	if (away && !parcels_each(&room, pass_on, &route))
		route.whole = false;
	for (int step = 1; step < tree_reach(route.rank, size); step *= 2)
		relay(&route, route.rank + step, &room);
	if (route.rank)
		REAL(Send)(NULL, 0, MPI_BYTE, tree_parent(route.rank), TAG_END, comm);
	REAL(Allreduce)(&route.whole, &all_whole, 1, MPI_INT, MPI_MIN, comm);
	return all_whole;
}
