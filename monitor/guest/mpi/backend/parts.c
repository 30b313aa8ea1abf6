/* A rank stores its part itself where it can. The others' parts go up a tree, a parcel at a time. There a rank hears
 * one child at a time, and holds one parcel. */
#include <stdio.h>

#include "monitor/guest/core/parcel.h"
#include "monitor/guest/core/probe.h"
#include "monitor/guest/mpi/backend/collect.h"

enum { TAG_GO, TAG_PARCEL, TAG_END, TAG_PROOF };

static struct parcel room;

/* The drop of an earlier run does not lead to this rank's part. */
static bool leads_here(const char *drop)
{
	char local[PATH_MAX + sizeof LOCAL_LINK];
	snprintf(local, sizeof local, "%s/" LOCAL_LINK, drop);
	return part_is_in(local, probe.part);
}

/* A folder of the same name may be a host's own. So a rank's copy counts once its parent has seen it, if the parent's
 * own folder counts. The copy's name is the token, since no other process has it. */
static bool is_proven(MPI_Comm comm, bool away, const char *drop)
{
	int rank = 0, size = 1;
	REAL(Comm_rank)(comm, &rank);
	REAL(Comm_size)(comm, &size);
	int proven = rank == 0 && (away || leads_here(drop));
	if (rank) {
		REAL(Send)(&probe.part, sizeof probe.part, MPI_BYTE, tree_parent(rank), TAG_PROOF, comm);
		REAL(Recv)(&proven, 1, MPI_INT, tree_parent(rank), TAG_PROOF, comm, MPI_STATUS_IGNORE);
	}
	/* The largest subtree first, so that all levels work at once. */
	for (int step = 1 << 30; step; step /= 2) {
		if (step >= tree_reach(rank, size))
			continue;
		uint64_t part = 0;
		REAL(Recv)(&part, sizeof part, MPI_BYTE, rank + step, TAG_PROOF, comm, MPI_STATUS_IGNORE);
		int seen = proven && part_is_in(drop, part);
		REAL(Send)(&seen, 1, MPI_INT, rank + step, TAG_PROOF, comm);
	}
	return proven;
}

bool parts_deposit(MPI_Comm everyone, bool away, bool stores, const char *drop)
{
	bool tries = away && !stores && *drop, copied = tries && files_exist() && part_store(&room, drop);
	MPI_Comm depositors = MPI_COMM_NULL;
	REAL(Comm_split)(everyone, copied || stores ? 0 : MPI_UNDEFINED, !stores, &depositors);
	bool proven = depositors != MPI_COMM_NULL && is_proven(depositors, away, drop) && copied;
	if (depositors != MPI_COMM_NULL)
		REAL(Comm_free)(&depositors);
	if (tries && !proven)
		part_unstore(drop);
	return proven;
}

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

static void relay(struct route *route, int child)
{
	MPI_Status status;
	REAL(Send)(NULL, 0, MPI_BYTE, child, TAG_GO, route->comm);
	while (REAL(Recv)(&room, sizeof room, MPI_BYTE, child, MPI_ANY_TAG, route->comm, &status) == MPI_SUCCESS &&
	       status.MPI_TAG == TAG_PARCEL)
		route->whole &= pass_on(&room, route);
}

bool parts_send(MPI_Comm comm, bool away, const char *folder)
{
	struct route route = {.comm = comm, .folder = folder, .whole = true};
	int size = 1, all_whole = false;
	REAL(Comm_rank)(comm, &route.rank);
	REAL(Comm_size)(comm, &size);
	if (route.rank)
		REAL(Recv)(NULL, 0, MPI_BYTE, tree_parent(route.rank), TAG_GO, comm, MPI_STATUS_IGNORE);
	if (away && !parcels_each(&room, pass_on, &route))
		route.whole = false;
	for (int step = 1; step < tree_reach(route.rank, size); step *= 2)
		relay(&route, route.rank + step);
	if (route.rank)
		REAL(Send)(NULL, 0, MPI_BYTE, tree_parent(route.rank), TAG_END, comm);
	REAL(Allreduce)(&route.whole, &all_whole, 1, MPI_INT, MPI_MIN, comm);
	return all_whole;
}
